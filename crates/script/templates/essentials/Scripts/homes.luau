--!strict
-- /sethome, /home, /delhome and /homes. Homes are saved with the player.

local config = require("./config")
local hylith = require("@hylith")
local travel = require("./travel")

local MAX_NAME_LENGTH = 32

local function homesOf(player: hylith.Entity): { [string]: any }
	return player:getData("homes") or {}
end

local function namesOf(homes: { [string]: any }): { string }
	local names: { string } = {}
	for name in homes do
		table.insert(names, name)
	end
	table.sort(names)
	return names
end

-- Adds a command whose one argument is the name of a home.
local function add(command: string, about: string, handler: (hylith.PlayerCall, string, { [string]: any }) -> ())
	local spec: hylith.CommandSpec = {
		name = command,
		about = about,
		everyone = true,
		args = { { name = "name", optional = true } },
	}
	hylith.commands.addForPlayers(spec, function(call: hylith.PlayerCall)
		handler(call, string.lower(call.args.name or "home"), homesOf(call.player))
	end)
end

add("sethome", "Keeps this place as a home.", function(call, name, homes)
	if #name > MAX_NAME_LENGTH then
		call:fail(`A home's name has at most {MAX_NAME_LENGTH} letters.`)
	elseif homes[name] == nil and #namesOf(homes) >= config.maxHomes then
		call:fail(`You may have {config.maxHomes} homes. /delhome removes one.`)
	else
		homes[name] = travel.placeOf(call.player)
		call.player:setData("homes", homes)
		call:reply(`Your home "{name}" is here.`)
	end
end)

add("home", "Takes you home.", function(call, name, homes)
	if homes[name] then
		travel.go(call, homes[name], "Welcome home.")
	else
		call:fail(`You have no home "{name}". /sethome makes one, and /homes lists them.`)
	end
end)

add("delhome", "Forgets a home.", function(call, name, homes)
	if homes[name] then
		homes[name] = nil
		call.player:setData("homes", homes)
		call:reply(`Your home "{name}" is gone.`)
	else
		call:fail(`You have no home "{name}".`)
	end
end)

local list: hylith.CommandSpec = { name = "homes", about = "Lists your homes.", everyone = true }

hylith.commands.addForPlayers(list, function(call: hylith.PlayerCall)
	local names = namesOf(homesOf(call.player))
	call:reply(if #names == 0 then "You have no home." else `Your homes: {table.concat(names, ", ")}`)
end)

return nil
