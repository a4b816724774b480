--!strict
-- Teleports that /back can undo, and places that a player's data keeps.

local hylith = require("@hylith")

-- A player's data follows them within a group of servers, so a place also names its server.
type Place = { location: hylith.Location, server: string? }

local travel = {}

function travel.placeOf(player: hylith.Entity): Place
	return { location = player:location(), server = hylith.network.name() }
end

function travel.rememberBack(player: hylith.Entity)
	player:setData("back", travel.placeOf(player))
end

-- Takes the sender of a command to a place, or tells them why not.
function travel.go(call: hylith.PlayerCall, place: Place, greeting: string)
	if place.server ~= nil and place.server ~= hylith.network.name() then
		call:fail(`That place is on the server {place.server}.`)
	elseif not table.find(hylith.worlds.list(), place.location.world or "") then
		call:fail(`The world {place.location.world} is not open.`)
	else
		travel.rememberBack(call.player)
		call.player:teleport(place.location)
		call:reply(greeting)
	end
end

return travel
