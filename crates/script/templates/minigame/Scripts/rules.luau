--!strict
return {
	ARENA_PREFIX = "match-",
	-- The height of the floor, and how far it reaches from the middle.
	FLOOR = 64,
	RADIUS = 12,
	-- The seconds from the first player's arrival to the start.
	COUNTDOWN = 5,
	-- For how many seconds a block lasts once it has been stepped on.
	CRUMBLE = 1,
}
