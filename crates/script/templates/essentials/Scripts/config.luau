--!strict
-- The settings. Times are in seconds.

type Kit = { cooldown: number, permission: string?, items: { { item: string, count: number } } }

local kits: { [string]: Kit } = {
	starter = {
		cooldown = 24 * 60 * 60,
		items = {
			{ item = "Tool_Pickaxe_Crude", count = 1 },
			{ item = "Food_Bread", count = 5 },
		},
	},
	builder = {
		cooldown = 60 * 60,
		permission = "essentials.kit.builder",
		items = { { item = "Rock_Stone", count = 100 } },
	},
}

-- A player gets the prefix of the first of these groups that permissions.json lists for them.
local prefixes: { { group: string, prefix: string } } = {
	{ group = "hytale:Admin", prefix = "[Admin] " },
	{ group = "hytale:Builder", prefix = "[Builder] " },
}

-- The times of day at which the server restarts, in UTC, such as { "04:00", "16:00" }.
local restartTimes: { string } = {}

return {
	maxHomes = 3,
	teleportRequestTime = 60,
	kits = kits,
	prefixes = prefixes,

	-- These are shown in turn.
	announcements = { "Protect your land with /claim.", "Keep your way home with /sethome." },
	announcementInterval = 10 * 60,

	restartTimes = restartTimes,
	-- How long before a restart players are warned.
	restartWarnings = { 600, 300, 60, 30, 10, 3 },

	-- How many plots a player may claim in each world.
	maxClaims = 9,
	-- The plots within this many blocks of the default world's spawn point are protected. 0 switches that off.
	spawnRadius = 15,
	-- Anyone may use a block at the spawn whose name has one of these in it.
	usableAtSpawn = { "Door", "Bench_WorkBench" },
}
