export type Position = { read x: number, read y: number, read z: number }

-- Without `world`, it is in the script's own.
export type Location = { read x: number, read y: number, read z: number, yaw: number?, pitch: number?, world: string? }
export type Destination = Location | Position

-- `entity` is there if they are in the script's own world.
export type OnlinePlayer = { uuid: string, name: string, world: string?, entity: Entity? }

export type EntityKind = "player" | "npc" | "item" | "other"
export type GameMode = "adventure" | "creative"
export type Stat = { value: number, max: number }
export type Stack = { item: string, count: number }

-- A temporary world stores no land, and is deleted when it closes.
export type WorldOptions = { generator: ("terrain" | "flat" | "void")?, seed: number?, temporary: boolean? }

-- "word" is the default, "text" takes the rest of the line, and "player" gives an OnlinePlayer.
export type ArgumentType = "word" | "text" | "integer" | "number" | "player" | "world" | "block" | "item"
export type Argument = { name: string, type: ArgumentType?, choices: { string }?, optional: boolean? }
export type CommandSpec = { name: string, about: string?, args: { Argument }?, everyone: boolean? }

-- `player` is nil for the console. `fail` shows its line as an error.
export type Call = {
	player: Entity?,
	args: { [string]: any },
	reply: (self: Call, text: string) -> (),
	fail: (self: Call, text: string) -> (),
}

export type PlayerCall = {
	player: Entity,
	args: { [string]: any },
	reply: (self: PlayerCall, text: string) -> (),
	fail: (self: PlayerCall, text: string) -> (),
}

export type NetworkMessage = { server: string, value: any }

-- `keys` are those of the asset. `block` is where the client says that it aims.
export type InteractionStep = { keys: { [string]: any }, owner: Entity, target: Entity?, block: Position? }

-- `target` is what the instruction's sensor has given, or for a filter the entity to test. `seconds` have passed since
-- the NPC last thought.
export type Behaviour = {
	keys: { [string]: any },
	npc: Entity,
	target: Entity?,
	targetPosition: Position?,
	player: Entity?,
	seconds: number,
}
