--!strict
-- The module `@test`, for the files `Scripts/**/*.test.luau` that `hylith test` runs.
-- Each case gets a new server with a flat world, whose grass is at y 0 and whose spawn point is at 0.5 1 0.5.

local hylith = require("@hylith")

local request: (name: string, args: any) -> any, cases: { any } = ...

-- A mock client. Its methods tick the server until it has answered.
export type Player = {
	name: string,
	-- Their entity in the default world.
	entity: (self: Player) -> hylith.Entity,
	-- Types a chat line or a command, and gives the lines that they are shown in answer.
	say: (self: Player, line: string) -> string,
	-- The lines that they have been shown since they last said something or were asked this.
	heard: (self: Player) -> string,
	-- Where their client thinks they are.
	position: (self: Player) -> hylith.Position,
	-- Reports one step.
	moveTo: (self: Player, to: hylith.Position) -> (),
	-- Puts an item of their hotbar into their hand.
	hold: (self: Player, item: string) -> (),
	-- Hits a block once.
	hit: (self: Player, at: hylith.Position) -> (),
	-- Uses what they hold on the top of the cell below, which places a block.
	place: (self: Player, at: hylith.Position) -> (),
	-- Presses the use key on a block.
	use: (self: Player, at: hylith.Position) -> (),
	-- Moves a stack into the first slot of the chest that they have open.
	store: (self: Player, item: string) -> (),
	-- Crafts a recipe once, at the bench that they have open.
	craft: (self: Player, recipe: string) -> (),
}

local test = {}

-- Adds a case.
function test.case(name: string, body: () -> ())
	local function run()
		body()
		request("finish", {})
	end
	table.insert(cases, { name = name, run = run })
end

-- Fails unless two values are equal. Tables are compared by identity.
function test.equal(actual: any, expected: any)
	if actual ~= expected then
		error(`expected {expected}, got {actual}`, 2)
	end
end

-- Fails unless a text holds another.
function test.contains(text: string, part: string)
	if not string.find(text, part, 1, true) then
		error(`expected "{part}" in "{text}"`, 2)
	end
end

-- Runs a console command, and gives its replies.
function test.console(line: string): string
	return request("console", { line = line })
end

-- Lets time pass, for timers and for `server.time`.
function test.advance(seconds: number)
	request("advance", { seconds = seconds })
end

-- Saves, stops and boots the server. Players have to join again.
function test.restart()
	request("restart", {})
end

-- Whether a script has asked for a restart.
function test.isStopping(): boolean
	return request("isStopping", {})
end

-- Connects a player.
function test.join(name: string): Player
	request("join", { player = name })
	local function act(action: string): (Player, any) -> any
		return function(_: Player, with: any): any
			return request(action, { player = name, with = with })
		end
	end
	local player: any = { name = name }
	for _, action in { "say", "heard", "position", "moveTo", "hold", "hit", "place", "use", "store", "craft" } do
		player[action] = act(action)
	end
	function player.entity(): hylith.Entity
		local online = hylith.players.find(name)
		if online and online.entity then
			return online.entity
		end
		error(`{name} is not in the default world`, 2)
	end
	return player
end

return test
