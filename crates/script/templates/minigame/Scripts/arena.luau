--!strict
-- Runs one match.

local hylith = require("@hylith")
local rules = require("./rules")

local world = hylith.world
-- A player can stand on the very edge of a block.
local TOES = { { x = -0.3, z = -0.3 }, { x = -0.3, z = 0.3 }, { x = 0.3, z = -0.3 }, { x = 0.3, z = 0.3 } }

local hasBegun = false
local cracked: { [string]: boolean } = {}

hylith.events.on("PlaceBlock", function(event: hylith.PlaceBlockEvent)
	event:cancel()
end)

hylith.events.on("BreakBlock", function(event: hylith.BreakBlockEvent)
	event:cancel()
end)

hylith.events.on("PlayerJoin", function(event: hylith.PlayerJoinEvent)
	if hasBegun then
		event.refusal = "That match has begun."
		event:cancel()
	end
end)

local function buildFloor()
	for x = -rules.RADIUS, rules.RADIUS do
		local reach = math.floor(math.sqrt(rules.RADIUS ^ 2 - x ^ 2))
		world.fill({ x = x, y = rules.FLOOR, z = -reach }, { x = x, y = rules.FLOOR, z = reach }, "Rock_Stone")
	end
end

-- Puts the players in a ring.
local function fetch(players: { string })
	for index, uuid in players do
		local angle = 2 * math.pi * index / #players
		local x, z = math.round(8 * math.cos(angle)) + 0.5, math.round(8 * math.sin(angle)) + 0.5
		hylith.players.teleport(uuid, { x = x, y = rules.FLOOR + 1, z = z })
	end
end

local function crackBelow(feet: hylith.Position)
	for _, toe in TOES do
		local cell = { x = math.floor(feet.x + toe.x), y = rules.FLOOR, z = math.floor(feet.z + toe.z) }
		local key = `{cell.x} {cell.z}`
		if not cracked[key] and world.block(cell) == "Rock_Stone" then
			cracked[key] = true
			hylith.task.delay(rules.CRUMBLE, function()
				world.setBlock(cell, "Empty")
			end)
		end
	end
end

-- Cracks the floor under everyone who is still up, and gives those players.
local function playTick(): { hylith.Entity }
	local standing: { hylith.Entity } = {}
	for _, player in hylith.players.here() do
		local feet = player:location()
		if feet.y >= rules.FLOOR - 3 then
			crackBelow(feet)
			table.insert(standing, player)
		else
			player:sendToWorld(hylith.worlds.default())
		end
	end
	return standing
end

local function reward(winner: hylith.Entity)
	local wins: number = (winner:getData("wins") or 0) + 1
	winner:setData("wins", wins)
	hylith.server.broadcast(`{winner:name()} wins, and has won {wins} in all.`)
end

hylith.task.spawn(function()
	-- After a reload there is no list, and the match goes on with whoever is here.
	local players: { string }? = hylith.memory.get(world.name())
	if players then
		hylith.memory.set(world.name(), nil)
		buildFloor()
		fetch(players)
		hylith.task.wait(rules.COUNTDOWN)
	end
	hasBegun = true

	local standing = playTick()
	while #standing > 1 do
		hylith.task.wait(0)
		standing = playTick()
	end
	if #standing == 1 then
		reward(standing[1])
		standing[1]:sendToWorld(hylith.worlds.default())
	else
		hylith.server.broadcast("Nobody wins.")
	end
	hylith.task.wait(1)
	hylith.worlds.close(world.name())
end)

return nil
