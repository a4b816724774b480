--!strict
-- /back, and asking to go to another player.
--
-- The two players may be in different worlds, each with its own copy of this script. So the requests are kept in
-- `hylith.memory`, which all worlds share.

local config = require("./config")
local hylith = require("@hylith")
local travel = require("./travel")

local back: hylith.CommandSpec = { name = "back", about = "Returns from a teleport or a death.", everyone = true }

hylith.commands.addForPlayers(back, function(call: hylith.PlayerCall)
	local place = call.player:getData("back")
	if place then
		travel.go(call, place, "You are back.")
	else
		call:fail("There is nowhere to go back to.")
	end
end)

hylith.events.observe("Death", function(event: hylith.DeathEvent)
	if event.victim:kind() == "player" then
		travel.rememberBack(event.victim)
	end
end)

-- The open requests to a player: when each ends, by the UUID of who has asked.
local function requestsTo(uuid: string): { [string]: number }
	local stored: { [string]: number } = hylith.memory.get(`requests {uuid}`) or {}
	local open: { [string]: number } = {}
	for asker, ends in stored do
		if ends > hylith.server.time() then
			open[asker] = ends
		end
	end
	return open
end

local function storeRequests(uuid: string, requests: { [string]: number })
	hylith.memory.set(`requests {uuid}`, if next(requests) then requests else nil)
end

local ask: hylith.CommandSpec = {
	name = "tpa",
	about = "Asks to go to a player.",
	everyone = true,
	args = { { name = "target", type = "player" } },
}

hylith.commands.addForPlayers(ask, function(call: hylith.PlayerCall)
	local target: hylith.OnlinePlayer = call.args.target
	local requests, uuid, name = requestsTo(target.uuid), call.player:uuid(), call.player:name()
	if target.uuid == uuid then
		call:fail("You are there already.")
	elseif requests[uuid] then
		call:fail(`You have asked {target.name} already.`)
	else
		requests[uuid] = hylith.server.time() + config.teleportRequestTime
		storeRequests(target.uuid, requests)
		hylith.players.send(target.uuid, `{name} asks to come to you. Answer with /tpaccept or /tpdeny.`)
		call:reply(`You have asked {target.name}.`)
	end
end)

-- Adds a command that answers a request. It needs a name only if several players have asked.
local function addAnswer(command: string, about: string, answer: (hylith.PlayerCall, hylith.OnlinePlayer) -> ())
	local spec: hylith.CommandSpec = {
		name = command,
		about = about,
		everyone = true,
		args = { { name = "asker", type = "player", optional = true } },
	}
	hylith.commands.addForPlayers(spec, function(call: hylith.PlayerCall)
		local requests = requestsTo(call.player:uuid())
		local askers: { hylith.OnlinePlayer } = {}
		for uuid in requests do
			local asker = hylith.players.find(uuid)
			if asker and (call.args.asker == nil or call.args.asker.uuid == uuid) then
				table.insert(askers, asker)
			end
		end
		if #askers == 0 then
			call:fail("There is no such request.")
		elseif #askers > 1 then
			call:fail(`Several players have asked. Name one, as in /{command} {askers[1].name}`)
		else
			requests[askers[1].uuid] = nil
			storeRequests(call.player:uuid(), requests)
			answer(call, askers[1])
		end
	end)
end

addAnswer("tpaccept", "Lets a player come to you.", function(call, asker)
	if asker.entity then
		travel.rememberBack(asker.entity)
	else
		-- Only their own world can reach their data, so it notes their place when they leave.
		hylith.memory.set(`leaving {asker.uuid}`, true)
	end
	hylith.players.teleport(asker.uuid, call.player:location())
	call:reply(`{asker.name} is on the way.`)
end)

addAnswer("tpdeny", "Turns a request down.", function(call, asker)
	hylith.players.send(asker.uuid, `{call.player:name()} has turned your request down.`)
	call:reply(`{asker.name} stays away.`)
end)

hylith.events.observe("PlayerLeave", function(event: hylith.PlayerLeaveEvent)
	local uuid = event.player:uuid()
	storeRequests(uuid, requestsTo(uuid))
	if hylith.memory.get(`leaving {uuid}`) then
		hylith.memory.set(`leaving {uuid}`, nil)
		travel.rememberBack(event.player)
	end
end)

return nil
