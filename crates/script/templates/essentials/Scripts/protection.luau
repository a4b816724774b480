--!strict
-- Keeps strangers from changing or using claimed land and the spawn.
--
-- These handlers come from `events.on`, so if one fails or the pack is stopped, the server refuses the action.

local claims = require("./claims")
local config = require("./config")
local hylith = require("@hylith")

-- The least seconds between two refusals that a player is told of. One explosion can cause hundreds.
local NOTICE_INTERVAL = 2
local SIDES = { { x = 1, z = 0 }, { x = -1, z = 0 }, { x = 0, z = 1 }, { x = 0, z = -1 } }

local lastNotice: { [hylith.Entity]: number } = {}

local function tell(entity: hylith.Entity, owner: string)
	local now = hylith.server.time()
	if entity:kind() == "player" and now >= (lastNotice[entity] or 0) + NOTICE_INTERVAL then
		lastNotice[entity] = now
		entity:send(`This land belongs to {claims.nameOf(owner)}.`, "#ff5555")
	end
end

-- Whether `by` is kept from a box, which they are then told. Without `by` it is the console or a script.
local function refuses(by: hylith.Entity?, minX: number, minZ: number, maxX: number, maxZ: number): boolean
	if by == nil then
		return false
	end
	local owner = claims.refusingOwnerIn(by, minX, minZ, maxX, maxZ)
	if owner then
		tell(by, owner)
	end
	return owner ~= nil
end

-- Whether a block may be holding up one across the border, such as a torch on its side, that `by` may not break.
local function holdsProtectedBlock(by: hylith.Entity?, at: hylith.Position): boolean
	for _, side in SIDES do
		local x, z = at.x + side.x, at.z + side.z
		local isAcrossBorder = x // claims.SIZE ~= at.x // claims.SIZE or z // claims.SIZE ~= at.z // claims.SIZE
		if isAcrossBorder and hylith.world.needsSupport({ x = x, y = at.y, z = z }) and refuses(by, x, z, x, z) then
			return true
		end
	end
	return false
end

local function isUsableAtSpawn(block: string): boolean
	for _, part in config.usableAtSpawn do
		if string.find(block, part, 1, true) then
			return true
		end
	end
	return false
end

hylith.events.on("DamageBlock", function(event: hylith.DamageBlockEvent)
	if refuses(event.by, event.x, event.z, event.x, event.z) then
		event:cancel()
	end
end)

-- Hands, tools and explosions.
hylith.events.on("BreakBlock", function(event: hylith.BreakBlockEvent)
	if refuses(event.by, event.x, event.z, event.x, event.z) or holdsProtectedBlock(event.by, event) then
		event:cancel()
	end
end)

hylith.events.on("PlaceBlock", function(event: hylith.PlaceBlockEvent)
	if refuses(event.by, event.minX, event.minZ, event.maxX, event.maxZ) then
		event:cancel()
	end
end)

-- The builder tools.
hylith.events.on("BulkEdit", function(event: hylith.BulkEditEvent)
	if refuses(event.by, event.minX, event.minZ, event.maxX, event.maxZ) then
		event:cancel()
	end
end)

-- Doors, chests, crops, buckets, and benches that draw on the chests near them.
hylith.events.on("InteractBlock", function(event: hylith.InteractBlockEvent)
	local isPublic = claims.ownerAt(event.x, event.z) == claims.SPAWN and isUsableAtSpawn(event.block)
	if not isPublic and refuses(event.by, event.x, event.z, event.x, event.z) then
		event:cancel()
	end
end)

-- A fluid flows into a plot only from land of the same owner.
hylith.events.on("FluidSpread", function(event: hylith.FluidSpreadEvent)
	local owner = claims.ownerAt(event.x, event.z)
	if owner and owner ~= claims.ownerAt(event.fromX, event.fromZ) then
		event:cancel()
	end
end)

hylith.events.observe("PlayerLeave", function(event: hylith.PlayerLeaveEvent)
	lastNotice[event.player] = nil
end)

-- This comes after the handlers, so that they deny everything if the saved claims cannot be read.
claims.load()

return nil
