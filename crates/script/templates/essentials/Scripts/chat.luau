--!strict
-- Whispers, prefixes by group, and announcements.

local config = require("./config")
local hylith = require("@hylith")

local WHISPER_COLOR = "#c8a2ff"
local ANNOUNCEMENT_COLOR = "#ffcc55"

local whisper: hylith.CommandSpec = {
	name = "msg",
	about = "Whispers to a player.",
	everyone = true,
	args = { { name = "target", type = "player" }, { name = "text", type = "text" } },
}

hylith.commands.add(whisper, function(call: hylith.Call)
	if call.player and call.player:isMuted() then
		call:fail("You are muted.")
		return
	end
	local target: hylith.OnlinePlayer = call.args.target
	local sender = if call.player then call.player:name() else "The console"
	hylith.players.send(target.uuid, `{sender} whispers: {call.args.text}`, WHISPER_COLOR)
	call:reply(`To {target.name}: {call.args.text}`)
end)

hylith.events.observe("Chat", function(event: hylith.ChatEvent)
	for _, entry in config.prefixes do
		if event.player:isInGroup(entry.group) then
			event.prefix = entry.prefix .. event.prefix
			return
		end
	end
end)

-- A broadcast reaches every world, so only one world's copy of this script makes them.
if hylith.world.isDefault() and #config.announcements > 0 then
	local shown = 0
	hylith.task.every(config.announcementInterval, function()
		hylith.server.broadcast(config.announcements[shown % #config.announcements + 1], ANNOUNCEMENT_COLOR)
		shown += 1
	end)
end

return nil
