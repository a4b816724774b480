--!strict
-- Restarts at set times of day or on command, with warnings.

local config = require("./config")
local hylith = require("@hylith")
local times = require("./times")

local WARNING_COLOR = "#ff8855"

-- The moment that /restart has asked for is in `hylith.memory`, since the command may be typed in any world.
local PLANNED = "planned restart"

local plan: hylith.CommandSpec = {
	name = "restart",
	about = "Restarts the server after some seconds.",
	args = { { name = "seconds", type = "integer" } },
}

local function warn(seconds: number)
	hylith.server.broadcast(`The server restarts in {times.describe(seconds)}.`, WARNING_COLOR)
end

hylith.commands.add(plan, function(call: hylith.Call)
	local seconds = math.max(call.args.seconds, 0)
	hylith.memory.set(PLANNED, hylith.server.time() + seconds)
	warn(seconds)
	call:reply("The restart is planned. /restartcancel calls it off.")
end)

local cancel: hylith.CommandSpec = { name = "restartcancel", about = "Calls off a restart that /restart planned." }

hylith.commands.add(cancel, function(call: hylith.Call)
	if hylith.memory.get(PLANNED) then
		hylith.memory.set(PLANNED, nil)
		hylith.server.broadcast("The restart is called off.", WARNING_COLOR)
	else
		call:fail("No restart is planned.")
	end
end)

if hylith.world.isDefault() then
	local lastCheck = hylith.server.time()
	local scheduled = times.nextOf(config.restartTimes, lastCheck) or math.huge

	hylith.task.every(1, function()
		local now = hylith.server.time()
		local due = math.min(scheduled, hylith.memory.get(PLANNED) or math.huge)
		if now >= due then
			hylith.server.restart()
		end
		for _, warning in config.restartWarnings do
			if lastCheck < due - warning and due - warning <= now then
				warn(warning)
			end
		end
		lastCheck = now
	end)
end

return nil
