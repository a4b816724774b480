--!strict
-- A whole minigame, with a world for each match: the floor crumbles where you step, and the last one up wins.
-- A match starts when two players have typed /play.
--
-- Each world runs its own copy of this script, and its name tells it which part to play.

local hylith = require("@hylith")
local rules = require("./rules")

if string.sub(hylith.world.name(), 1, #rules.ARENA_PREFIX) == rules.ARENA_PREFIX then
	require("./arena")
else
	require("./lobby")
end
