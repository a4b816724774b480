--!strict
-- Who owns which plot of this world, and who may touch it.
--
-- A plot is 16 by 16 blocks, from the bottom of the world to its top. Each claim is saved under a key of its own, and
-- all are also kept in tables here, so that a check needs no call to the server.

local config = require("./config")
local hylith = require("@hylith")

local SIZE = 16
-- More than the number of plots across the world, so that each plot has a number of its own.
local STRIDE = 2 ^ 23

-- `trusted` has the name of each trusted player by their UUID.
type Owner = { name: string, trusted: { [string]: string } }

-- The UUID of each plot's owner.
local plots: { [number]: string } = {}
local owners: { [string]: Owner } = {}
local spawnPlots: { [number]: boolean } = {}
-- The UUID of each player who has been checked, until they leave.
local uuids: { [hylith.Entity]: string } = {}

local claims = { SIZE = SIZE, SPAWN = "spawn", BYPASS = "essentials.bypass" }

local function plotAt(x: number, z: number): number
	return (x // SIZE + STRIDE / 2) * STRIDE + z // SIZE + STRIDE / 2
end

-- The lowest x and z of a plot.
local function cornerOf(plot: number): (number, number)
	return (plot // STRIDE - STRIDE / 2) * SIZE, (plot % STRIDE - STRIDE / 2) * SIZE
end

local function findSpawnPlots()
	local spawn, radius = hylith.world.spawn(), config.spawnRadius
	table.clear(spawnPlots)
	for x = (spawn.x - radius) // SIZE, (spawn.x + radius) // SIZE do
		for z = (spawn.z - radius) // SIZE, (spawn.z + radius) // SIZE do
			spawnPlots[plotAt(x * SIZE, z * SIZE)] = true
		end
	end
end

function claims.load()
	for _, key in hylith.worldData.keys() do
		local x, z = string.match(key, "^plot (%S+) (%S+)$")
		local uuid = string.match(key, "^owner (%S+)$")
		if x and z then
			plots[plotAt(tonumber(x) or 0, tonumber(z) or 0)] = hylith.worldData.get(key)
		elseif uuid then
			owners[uuid] = hylith.worldData.get(key)
		end
	end
	hylith.events.observe("PlayerLeave", function(event: hylith.PlayerLeaveEvent)
		uuids[event.player] = nil
	end)
	if hylith.world.isDefault() and config.spawnRadius > 0 then
		findSpawnPlots()
		-- An operator may move the spawn point.
		hylith.task.every(5, findSpawnPlots)
	end
end

-- The UUID of the owner at a place, or SPAWN, or nil where the land is free.
function claims.ownerAt(x: number, z: number): string?
	local plot = plotAt(x, z)
	return plots[plot] or (if spawnPlots[plot] then claims.SPAWN else nil)
end

function claims.nameOf(owner: string): string
	return if owners[owner] then owners[owner].name else "the spawn"
end

-- Whether an entity may change or use what `owner` has.
function claims.allows(owner: string, entity: hylith.Entity): boolean
	if not uuids[entity] then
		if entity:kind() ~= "player" then
			return false
		end
		uuids[entity] = entity:uuid()
	end
	local uuid, record = uuids[entity], owners[owner]
	return uuid == owner or (record ~= nil and record.trusted[uuid] ~= nil) or entity:hasPermission(claims.BYPASS)
end

-- Changes and saves what is known of a player as an owner.
function claims.updateOwner(player: hylith.Entity, change: (trusted: { [string]: string }) -> ())
	local uuid = player:uuid()
	local record: Owner = { name = player:name(), trusted = table.clone(claims.trustedBy(uuid)) }
	change(record.trusted)
	hylith.worldData.set(`owner {uuid}`, record)
	owners[uuid] = record
end

function claims.trustedBy(uuid: string): { [string]: string }
	return if owners[uuid] then owners[uuid].trusted else {}
end

-- Gives the plot at a place to an owner, or with nil frees it.
function claims.set(x: number, z: number, owner: string?)
	local plot = plotAt(x, z)
	local cornerX, cornerZ = cornerOf(plot)
	hylith.worldData.set(`plot {cornerX} {cornerZ}`, owner)
	plots[plot] = owner :: any
end

-- The lowest corner of each of a player's plots, as text.
function claims.cornersOf(uuid: string): { string }
	local corners: { string } = {}
	for plot, owner in plots do
		if owner == uuid then
			local x, z = cornerOf(plot)
			table.insert(corners, `{x} {z}`)
		end
	end
	table.sort(corners)
	return corners
end

-- The owner of a plot that touches a box, if there is one who passes a test.
function claims.findOwnerIn(minX: number, minZ: number, maxX: number, maxZ: number, test: (string) -> boolean): string?
	for x = minX // SIZE, maxX // SIZE do
		for z = minZ // SIZE, maxZ // SIZE do
			local owner = claims.ownerAt(x * SIZE, z * SIZE)
			if owner and test(owner) then
				return owner
			end
		end
	end
	return nil
end

return claims
