--!strict
-- Runs in each new VM before its libraries are made read-only.

-- A script is interrupted only between calls. These library functions could run for minutes within one call, so the
-- work that they are given is bounded.
local MAX_SEARCH_STEPS = 2 ^ 27
local MAX_MOVED = 2 ^ 22

local strings: any = string
for _, name in { "find", "match", "gmatch", "gsub", "split" } do
	local search = strings[name]
	strings[name] = function(text: any, pattern: any, ...: any): ...any
		if type(text) == "string" and type(pattern) == "string" and #text * #pattern > MAX_SEARCH_STEPS then
			error(`the text and the pattern of string.{name} are too long`, 2)
		end
		return search(text, pattern, ...)
	end
end

local tables: any = table
local move, sort = tables.move, tables.sort

function tables.move(source: any, first: number, last: number, ...: any): any
	if last - first >= MAX_MOVED then
		error("too many elements to move", 2)
	end
	return move(source, first, last, ...)
end

local function isLess(left: any, right: any): boolean
	return left < right
end

-- With a comparison that is written in Luau, a sort can be interrupted.
function tables.sort(list: any, compare: any)
	if compare == nil then
		sort(list, isLess)
	else
		sort(list, function(left: any, right: any): any
			return compare(left, right)
		end)
	end
end

-- The server's functions return a value and an error. These wrappers raise the error as an ordinary string that starts
-- with the caller's file and line.
type Raw = (...any) -> (any, string?)

local function wrap(raw: Raw): (...any) -> any
	return function(...: any): any
		local value, problem = raw(...)
		if problem then
			error(problem, 2)
		end
		return value
	end
end

local function wrapWaiting(raw: Raw): (...any) -> any
	return function(...: any): any
		if not coroutine.isyieldable() then
			error("only a command, a timer or a task can wait; start one with task.spawn", 2)
		end
		local value, problem = raw(...)
		if not problem then
			value, problem = coroutine.yield()
		end
		if problem then
			error(problem, 2)
		end
		return value
	end
end

return { wrap = wrap, wrapWaiting = wrapWaiting }
