--!strict
-- Keeps strangers from changing or using claimed land and the spawn.
--
-- These handlers come from `events.on`, so if one fails or the pack is stopped, the server refuses the action.

local claims = require("./claims")
local config = require("./config")
local hylith = require("@hylith")

-- The least seconds between two refusals that a player is told of. One explosion can cause hundreds.
local NOTICE_INTERVAL = 2

local lastNotice: { [hylith.Entity]: number } = {}

local function tell(entity: hylith.Entity, owner: string)
	local now = hylith.server.time()
	if now >= (lastNotice[entity] or 0) + NOTICE_INTERVAL and entity:kind() == "player" then
		lastNotice[entity] = now
		entity:send(`This land belongs to {claims.nameOf(owner)}.`, "#ff5555")
	end
end

-- Whether `by` is kept from a place, which they are then told. Without `by` it is the console or a script.
local function refusesAt(by: hylith.Entity?, x: number, z: number): boolean
	local owner = claims.ownerAt(x, z)
	if by == nil or owner == nil or claims.allows(owner, by) then
		return false
	end
	tell(by, owner)
	return true
end

-- The same for a box.
local function refuses(by: hylith.Entity?, minX: number, minZ: number, maxX: number, maxZ: number): boolean
	if by == nil then
		return false
	elseif minX == maxX and minZ == maxZ then
		return refusesAt(by, minX, minZ)
	end
	local owner = claims.findOwnerIn(minX, minZ, maxX, maxZ, function(owner: string): boolean
		return not claims.allows(owner, by)
	end)
	if owner then
		tell(by, owner)
	end
	return owner ~= nil
end

-- The same for the blocks in a box together with all that they hold up, such as a torch across the border.
local function refusesRemoval(by: hylith.Entity?, from: hylith.Position, to: hylith.Position): boolean
	if refuses(by, from.x, from.z, to.x, to.z) then
		return true
	end
	local held = hylith.world.heldBox(from, to)
	return refuses(by, held.min.x, held.min.z, held.max.x, held.max.z)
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
	if refusesAt(event.by, event.x, event.z) then
		event:cancel()
	end
end)

-- Hands, tools and explosions.
hylith.events.on("BreakBlock", function(event: hylith.BreakBlockEvent)
	if refusesRemoval(event.by, event, event) then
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
	local from, to =
		{ x = event.minX, y = event.minY, z = event.minZ }, { x = event.maxX, y = event.maxY, z = event.maxZ }
	if event.by and refusesRemoval(event.by, from, to) then
		event:cancel()
	end
end)

-- Doors, chests, crops, buckets, and benches that draw on the chests near them.
hylith.events.on("InteractBlock", function(event: hylith.InteractBlockEvent)
	local isPublic = claims.ownerAt(event.x, event.z) == claims.SPAWN and isUsableAtSpawn(event.block)
	if not isPublic and refusesAt(event.by, event.x, event.z) then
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

-- So does a tree grow, or a plant seed.
hylith.events.on("PlantSpread", function(event: hylith.PlantSpreadEvent)
	local own = claims.ownerAt(event.x, event.z)
	local function isForeign(owner: string): boolean
		return owner ~= own
	end
	if claims.findOwnerIn(event.minX, event.minZ, event.maxX, event.maxZ, isForeign) then
		event:cancel()
	end
end)

hylith.events.observe("PlayerLeave", function(event: hylith.PlayerLeaveEvent)
	lastNotice[event.player] = nil
end)

-- This comes after the handlers, so that they deny everything if the saved claims cannot be read.
claims.load()

return nil
