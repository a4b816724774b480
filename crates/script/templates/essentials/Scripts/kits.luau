--!strict
-- /kit. When a player last took each kit is saved with them.

local config = require("./config")
local hylith = require("@hylith")
local times = require("./times")

local names: { string } = {}
for name in config.kits do
	table.insert(names, name)
end
table.sort(names)

local function isAllowed(player: hylith.Entity, name: string): boolean
	local permission = config.kits[name].permission
	return permission == nil or player:hasPermission(permission)
end

local function list(call: hylith.PlayerCall)
	local allowed: { string } = {}
	for _, name in names do
		if isAllowed(call.player, name) then
			table.insert(allowed, name)
		end
	end
	call:reply(if #allowed == 0 then "There is no kit for you." else `Kits: {table.concat(allowed, ", ")}`)
end

local function give(call: hylith.PlayerCall, name: string)
	local kit, now = config.kits[name], hylith.server.time()
	local taken: number? = call.player:getData(`kit {name}`)
	if not isAllowed(call.player, name) then
		call:fail(`That kit needs the permission {kit.permission}.`)
	elseif taken and now < taken + kit.cooldown then
		call:fail(`You can take that kit again in {times.describe(taken + kit.cooldown - now)}.`)
	else
		-- This comes first, so that a kit with a misspelt item cannot be taken again and again.
		call.player:setData(`kit {name}`, now)
		for _, stack in kit.items do
			call.player:give(stack.item, stack.count)
		end
		call:reply(`Here is the kit {name}.`)
	end
end

local spec: hylith.CommandSpec = {
	name = "kit",
	about = "Gives you a kit, or lists them.",
	everyone = true,
	args = { { name = "name", choices = names, optional = true } },
}

hylith.commands.addForPlayers(spec, function(call: hylith.PlayerCall)
	if call.args.name and #names > 0 then
		give(call, call.args.name)
	else
		list(call)
	end
end)

return nil
