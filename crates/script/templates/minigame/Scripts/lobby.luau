--!strict
-- Queues players, and opens a world for each match.

local hylith = require("@hylith")
local rules = require("./rules")

local queued: { [hylith.Entity]: boolean } = {}

local play: hylith.CommandSpec = { name = "play", about = "Enters you for the next match.", everyone = true }

hylith.commands.addForPlayers(play, function(call: hylith.PlayerCall)
	queued[call.player] = true
	call:reply("You are in the next match.")
end)

hylith.events.observe("PlayerLeave", function(event: hylith.PlayerLeaveEvent)
	queued[event.player] = nil
end)

hylith.task.every(3, function()
	local players: { string } = {}
	for player in queued do
		table.insert(players, player:uuid())
	end
	if #players < 2 then
		return
	end
	table.clear(queued)
	table.sort(players)

	local number: number = (hylith.memory.get("matches") or 0) + 1
	hylith.memory.set("matches", number)
	local arena = `{rules.ARENA_PREFIX}{hylith.world.name()}-{number}`
	-- The arena's copy of the script builds the floor, and then fetches these players.
	hylith.memory.set(arena, players)
	hylith.worlds.create(arena, { generator = "void", temporary = true })
end)

return nil
