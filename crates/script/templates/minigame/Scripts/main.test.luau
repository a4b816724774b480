--!strict
local hylith = require("@hylith")
local rules = require("./rules")
local test = require("@test")

test.case("each match has its own world, and wins are kept", function()
	for wins = 1, 2 do
		local ada, bob = test.join("Ada"), test.join("Bob")
		ada:say("/play")
		bob:say("/play")
		test.advance(6)
		test.equal(#hylith.worlds.list(), 2)
		local start = bob:position()
		test.equal(start.y, rules.FLOOR + 1)

		test.advance(6)
		bob:moveTo({ x = start.x, y = rules.FLOOR - 5, z = start.z })
		test.advance(3)
		test.contains(bob:heard(), `Ada wins, and has won {wins} in all.`)
		test.equal(#hylith.worlds.list(), 1)
		test.equal(ada:position().y, 1)
		test.equal(bob:position().y, 1)
		test.restart()
	end
end)
