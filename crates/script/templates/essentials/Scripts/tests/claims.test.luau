--!strict
local hylith = require("@hylith")
local test = require("@test")

local world = hylith.world

-- Ada's plot reaches from x 32 to 47 and from z 0 to 15. Bob stands just outside it.
local INSIDE = { x = 32, y = 1, z = 5 }
local OUTSIDE = { x = 30, y = 1, z = 3 }
local PLANT = "Plant_Grass_Lush"
local CHEST = "Furniture_Village_Chest_Small"

local function neighbours(): (test.Player, test.Player)
	local ada, bob = test.join("Ada"), test.join("Bob")
	ada:entity():teleport({ x = 34.5, y = 1, z = 5.5 })
	bob:entity():teleport({ x = 30.5, y = 1, z = 5.5 })
	test.advance(1)
	test.equal(ada:say("/claim"), "The land from 32 0 to 47 15 is yours.")
	return ada, bob
end

local function equip(player: test.Player, item: string, count: number)
	player:entity():give(item, count)
	test.advance(0.5)
	player:hold(item)
end

test.case("a stranger breaks and places only outside a claim, also after a restart", function()
	neighbours()
	test.restart()
	local bob = test.join("Bob")
	for _, at in { INSIDE, OUTSIDE } do
		world.setBlock(at, PLANT)
		test.advance(0.5)
		bob:hit(at)
	end
	test.equal(world.block(INSIDE), PLANT)
	test.equal(world.block(OUTSIDE), "Empty")
	test.contains(bob:heard(), "This land belongs to Ada.")

	world.setBlock(INSIDE, "Empty")
	equip(bob, "Rock_Stone", 2)
	bob:place(INSIDE)
	bob:place(OUTSIDE)
	test.equal(world.block(INSIDE), "Empty")
	test.equal(world.block(OUTSIDE), "Rock_Stone")
	test.equal(bob:entity():count("Rock_Stone"), 1)
end)

test.case("a hoe tills only outside a claim", function()
	local _, bob = neighbours()
	equip(bob, "Tool_Hoe_Crude", 1)
	bob:place(INSIDE)
	bob:place(OUTSIDE)
	test.equal(world.block({ x = INSIDE.x, y = 0, z = INSIDE.z }), "Soil_Grass")
	test.equal(world.block({ x = OUTSIDE.x, y = 0, z = OUTSIDE.z }), "Soil_Dirt_Tilled")
end)

test.case("trust opens a chest, and losing it closes the chest", function()
	local ada, bob = neighbours()
	world.setBlock(INSIDE, CHEST)
	test.advance(0.5)
	bob:use(INSIDE)
	test.equal(bob:entity():openBlock(), nil)
	ada:say("/trust Bob")
	bob:use(INSIDE)
	assert(bob:entity():openBlock(), "Bob has the chest open")
	ada:say("/untrust bob")
	test.equal(bob:entity():openBlock(), nil)
end)

test.case("a bench draws on a claimed chest only for the trusted", function()
	local ada, bob = neighbours()
	local bench = { x = 28, y = 1, z = 5 }
	world.setBlock(INSIDE, CHEST)
	world.setBlock(bench, "Bench_WorkBench")
	equip(ada, "Wood_Softwood_Planks", 16)
	ada:use(INSIDE)
	ada:store("Wood_Softwood_Planks")

	local function craftChest(): number
		bob:craft(`{CHEST}_Recipe_Generated_0`)
		test.advance(3)
		return bob:entity():count(CHEST)
	end
	bob:use(bench)
	test.equal(craftChest(), 0)
	ada:say("/trust Bob")
	bob:use(bench)
	test.equal(craftChest(), 1)
	ada:say("/untrust Bob")
	test.equal(craftChest(), 1)
end)

test.case("water stops at the border", function()
	neighbours()
	world.setBlock({ x = 30, y = 1, z = 10 }, "Water_Source")
	test.advance(10)
	test.equal(world.fluid({ x = 31, y = 1, z = 10 }), "Water")
	test.equal(world.fluid({ x = 28, y = 1, z = 10 }), "Water")
	test.equal(world.fluid({ x = 32, y = 1, z = 10 }), nil)
end)

test.case("a builder's edit may not touch a claim", function()
	local _, bob = neighbours()
	test.console("perm user group add Bob hytale:WorldEditor")
	bob:say("/gamemode creative")
	local function fillTo(x: number)
		for _, line in { "/pos1 28 5 5", `/pos2 {x} 5 5`, "/set Rock_Stone" } do
			bob:say(line)
		end
	end
	fillTo(32)
	test.equal(world.block({ x = 28, y = 5, z = 5 }), "Empty")
	fillTo(31)
	test.equal(world.block({ x = 28, y = 5, z = 5 }), "Rock_Stone")
end)

test.case("only its owner gives up a claim", function()
	local ada, bob = neighbours()
	bob:entity():teleport({ x = 40.5, y = 1, z = 5.5 })
	test.contains(bob:say("/claim"), "belongs to Ada")
	test.contains(bob:say("/unclaim"), "belongs to Ada")
	test.equal(ada:say("/claims"), "Your plots: 32 0")
	ada:say("/unclaim")
	test.contains(bob:say("/claim"), "is yours")
end)

test.case("the spawn is protected from all but operators", function()
	local ada, at = test.join("Ada"), { x = -2, y = 1, z = -1 }
	test.contains(ada:say("/claim"), "belongs to the spawn")
	world.setBlock(at, PLANT)
	test.advance(0.5)
	ada:hit(at)
	test.equal(world.block(at), PLANT)
	test.console("op add Ada")
	ada:hit(at)
	test.equal(world.block(at), "Empty")
end)
