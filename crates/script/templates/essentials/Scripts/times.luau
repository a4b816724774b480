--!strict
-- Working with times. Nothing here touches the server.

local DAY = 24 * 60 * 60

local times = {}

-- A time span in words, rounded up, such as "5 minutes".
function times.describe(seconds: number): string
	local count, unit = math.ceil(seconds), "second"
	if seconds >= 2 * 60 * 60 then
		count, unit = math.ceil(seconds / 3600), "hour"
	elseif seconds >= 60 then
		count, unit = math.ceil(seconds / 60), "minute"
	end
	return `{count} {unit}{if count == 1 then "" else "s"}`
end

-- The first moment after `now` that has one of some times of day, such as "04:00" in UTC.
function times.nextOf(timesOfDay: { string }, now: number): number?
	local soonest = math.huge
	for _, text in timesOfDay do
		local hourText, minuteText = string.match(text, "^(%d%d?):(%d%d)$")
		local hour, minute = tonumber(hourText) or math.huge, tonumber(minuteText) or math.huge
		assert(hour < 24 and minute < 60, `"{text}" is no time of day such as "04:00"`)
		local moment = now - now % DAY + hour * 3600 + minute * 60
		soonest = math.min(soonest, if moment > now then moment else moment + DAY)
	end
	return if soonest < math.huge then soonest else nil
end

return times
