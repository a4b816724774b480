--!strict
-- /claim, /unclaim, /claims, /trust and /untrust.

local claims = require("./claims")
local config = require("./config")
local hylith = require("@hylith")

-- Someone may have opened a chest before they lost the right to.
local function closeForbiddenWindows()
	for _, player in hylith.players.here() do
		local at = player:openBlock()
		local owner = if at then claims.ownerAt(at.x, at.z) else nil
		if owner and owner ~= claims.SPAWN and not claims.allows(owner, player) then
			player:closeWindow()
		end
	end
end

local function add(name: string, about: string, args: { hylith.Argument }, handler: (hylith.PlayerCall) -> ())
	hylith.commands.addForPlayers({ name = name, about = about, everyone = true, args = args }, handler)
end

add("claim", "Protects the plot that you stand on.", {}, function(call)
	local at, uuid = call.player:location(), call.player:uuid()
	local owner = claims.ownerAt(at.x, at.z)
	if owner then
		call:fail(`This land belongs to {claims.nameOf(owner)} already.`)
	elseif #claims.cornersOf(uuid) >= config.maxClaims then
		call:fail(`You may have {config.maxClaims} plots in a world. /unclaim gives one up.`)
	else
		claims.updateOwner(call.player, function() end)
		claims.set(at.x, at.z, uuid)
		closeForbiddenWindows()
		local x, z = at.x - at.x % claims.SIZE, at.z - at.z % claims.SIZE
		call:reply(`The land from {x} {z} to {x + claims.SIZE - 1} {z + claims.SIZE - 1} is yours.`)
	end
end)

add("unclaim", "Gives up the plot that you stand on.", {}, function(call)
	local at = call.player:location()
	local owner = claims.ownerAt(at.x, at.z)
	if owner == nil or owner == claims.SPAWN then
		call:fail("Nobody has claimed this land.")
	elseif owner == call.player:uuid() or call.player:hasPermission(claims.BYPASS) then
		claims.set(at.x, at.z, nil)
		call:reply("This land is free again.")
	else
		call:fail(`This land belongs to {claims.nameOf(owner)}.`)
	end
end)

add("claims", "Lists your plots in this world, and whom you trust.", {}, function(call)
	local corners = claims.cornersOf(call.player:uuid())
	call:reply(if #corners == 0 then "You have no plot here." else `Your plots: {table.concat(corners, ", ")}`)
	for _, name in claims.trustedBy(call.player:uuid()) do
		call:reply(`You trust {name}.`)
	end
end)

add("trust", "Lets a player build on your plots.", { { name = "friend", type = "player" } }, function(call)
	local friend: hylith.OnlinePlayer = call.args.friend
	claims.updateOwner(call.player, function(trusted)
		trusted[friend.uuid] = friend.name
	end)
	call:reply(`{friend.name} may build on your plots in this world.`)
end)

-- This takes a name rather than a player, who would have to be online.
add("untrust", "Takes that back.", { { name = "name" } }, function(call)
	for uuid, name in claims.trustedBy(call.player:uuid()) do
		if string.lower(name) == string.lower(call.args.name) then
			claims.updateOwner(call.player, function(trusted)
				trusted[uuid] = nil
			end)
			closeForbiddenWindows()
			call:reply(`{name} may no longer build on your plots.`)
			return
		end
	end
	call:fail("You trust nobody of that name. /claims lists them.")
end)

return nil
