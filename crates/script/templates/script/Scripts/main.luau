--!strict
-- This runs once in each world, and again whenever you save a file in this folder.

local hylith = require("@hylith")

local hello: hylith.CommandSpec = { name = "hello", about = "Greets you.", everyone = true }

hylith.commands.addForPlayers(hello, function(call: hylith.PlayerCall)
	local visits: number = (call.player:getData("visits") or 0) + 1
	call.player:setData("visits", visits)
	call:reply(`Hello, {call.player:name()}. This is greeting number {visits}.`)
end)
