//! What a client knows of the server, and how it answers. There is no I/O here.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_protocol::{Packet, PacketInfo};
use hylith_voxel::{
    Block, BlockId, BlockPos, CellIndex, ChunkPos, Column, Filler, Fluid, FluidId, Rotation, SectionPos, wire,
};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::BotError;
use crate::chains::Chains;
use crate::inventory::Inventory;

/// How many chat lines are kept.
const MAX_MESSAGES: usize = 256;
/// How far above their feet a player's eyes are.
const EYE_HEIGHT: f64 = 1.6;

/// Who a bot is, and how it behaves.
#[derive(Clone)]
#[non_exhaustive]
pub struct Profile {
    /// The player's name.
    pub name: String,
    /// The player's UUID.
    pub uuid: Uuid,
    /// The answer to a password challenge.
    pub password: String,
    /// The view radius in chunks.
    pub view_radius: u8,
    /// Whether to fetch every common file during the setup.
    pub fetch_files: bool,
    /// Whether to decode blocks, entities and the player list. Without this only heights are known, which costs far less.
    pub observant: bool,
}

impl Profile {
    /// An observant bot with a view radius of 4, whose UUID follows from its name.
    pub fn named(name: &str) -> Self {
        let digest = ring::digest::digest(&ring::digest::SHA256, name.as_bytes());
        let uuid = Uuid::from_bytes(std::array::from_fn(|index| digest.as_ref()[index]));
        Self { name: name.into(), uuid, password: String::new(), view_radius: 4, fetch_files: false, observant: true }
    }
}

/// An entity in a client's view.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SeenEntity {
    /// The text on its nameplate.
    pub name: String,
    /// Where its feet are.
    pub position: DVec3,
    /// The flags that drive its animation.
    pub states: MovementStates,
    /// Whether it has stats, as players and NPCs do.
    has_stats: bool,
    is_player: bool,
    is_dead: bool,
}

impl SeenEntity {
    /// Whether it lives, and is no player.
    pub fn is_creature(&self) -> bool {
        self.has_stats && !self.is_player && !self.is_dead
    }

    /// Whether it is a living player.
    pub(crate) fn is_rival(&self) -> bool {
        self.is_player && !self.is_dead
    }
}

/// A client's copy of what the server has told it: the land, the entities, the chat and its own inventory.
pub struct Mirror {
    profile: Profile,
    world: Option<Uuid>,
    is_ready: bool,
    network_id: Option<i32>,
    position: Option<DVec3>,
    block_names: FxHashMap<u32, String>,
    columns: FxHashMap<ChunkPos, Column>,
    entities: BTreeMap<i32, SeenEntity>,
    players: BTreeMap<Uuid, String>,
    messages: VecDeque<String>,
    farewell: Option<String>,
    replies: Vec<AnyPacket>,
    pub(crate) inventory: Inventory,
    pub(crate) chains: Chains,
    /// Where the player looks.
    pub(crate) look: Direction,
    /// How the player moves, as the server was last told.
    pub(crate) movement_states: MovementStates,
}

impl Mirror {
    /// A client that has been told nothing.
    pub fn new(profile: Profile) -> Self {
        let (block_names, columns, entities, players, messages, replies) = Default::default();
        Self {
            profile,
            world: None,
            is_ready: false,
            network_id: None,
            position: None,
            block_names,
            columns,
            entities,
            players,
            messages,
            farewell: None,
            replies,
            inventory: Inventory::default(),
            chains: Chains::default(),
            look: Direction::default(),
            movement_states: MovementStates::default(),
        }
    }

    /// Who the client is.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The UUID of the world that the client is in.
    pub fn world(&self) -> Option<Uuid> {
        self.world
    }

    /// The player's own id among the entities.
    pub fn network_id(&self) -> Option<i32> {
        self.network_id
    }

    /// Where the player is, once the server has placed them.
    pub fn position(&self) -> Option<DVec3> {
        self.position
    }

    /// The name of the block at `pos`, if the client holds its column and has been told that name.
    pub fn block(&self, pos: BlockPos) -> Option<&str> {
        self.block_names.get(&self.column(pos.chunk())?.block_id(pos).0).map(String::as_str)
    }

    /// Where the player's eyes are.
    pub(crate) fn eye(&self) -> Option<DVec3> {
        Some(self.position? + DVec3::Y * EYE_HEIGHT)
    }

    pub(crate) fn is_solid(&self, pos: BlockPos) -> bool {
        let block = self.column(pos.chunk()).and_then(|column| self.chains.known.blocks.get(&column.block_id(pos).0));
        block.is_some_and(|block| block.is_solid)
    }

    /// The ids of the blocks that have a wanted name.
    pub(crate) fn block_ids(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<BlockId> {
        self.block_names.iter().filter(|(_, name)| is_wanted(name)).map(|(&id, _)| BlockId(id)).collect()
    }

    /// A column that the client holds.
    pub fn column(&self, pos: ChunkPos) -> Option<&Column> {
        self.columns.get(&pos)
    }

    /// The positions of the columns that the client holds.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = ChunkPos> {
        self.columns.keys().copied()
    }

    /// The entities in view by network id, the player's own among them.
    pub fn entities(&self) -> &BTreeMap<i32, SeenEntity> {
        &self.entities
    }

    /// The entity in view that has this nameplate.
    pub fn entity(&self, name: &str) -> Option<&SeenEntity> {
        self.entities.values().find(|entity| entity.name == name)
    }

    /// The player list.
    pub fn players(&self) -> &BTreeMap<Uuid, String> {
        &self.players
    }

    /// The latest chat lines, oldest first. A translated line is its key and its values.
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.messages.iter().map(String::as_str)
    }

    /// Whether a recent chat line holds `text`.
    pub fn heard(&self, text: &str) -> bool {
        self.messages().any(|message| message.contains(text))
    }

    /// The reason that the server gave for ending the connection.
    pub fn farewell(&self) -> Option<&str> {
        self.farewell.as_deref()
    }

    /// Queues a packet for the server.
    pub fn send(&mut self, packet: impl Into<AnyPacket>) {
        self.replies.push(packet.into());
    }

    /// Queues a chat line, or a command if it starts with `/`.
    pub fn say(&mut self, line: &str) {
        self.send(ChatMessage { message: Some(line.into()) });
    }

    /// Queues the report of a step to `position`, facing the way it went.
    pub fn move_to(&mut self, position: DVec3) {
        let report = self.report_step(position);
        self.send(report);
    }

    /// Queues the report that the player has turned to a point.
    pub fn look_at(&mut self, point: DVec3) {
        let way = point - self.eye().unwrap_or_default();
        self.look =
            Direction { yaw: (-way.x).atan2(-way.z) as f32, pitch: way.y.atan2(way.x.hypot(way.z)) as f32, roll: 0.0 };
        let body_orientation = Some(Direction { pitch: 0.0, ..self.look });
        self.send(ClientMovement { look_orientation: Some(self.look), body_orientation, ..ClientMovement::default() });
    }

    pub(crate) fn report_step(&mut self, position: DVec3) -> ClientMovement {
        let step = position - self.position.replace(position).unwrap_or(position);
        self.look = Direction { yaw: (-step.x).atan2(-step.z) as f32, pitch: 0.0, roll: 0.0 };
        let (facing, idle) = (Some(self.look), step == DVec3::ZERO);
        self.movement_states = MovementStates { on_ground: true, idle, running: !idle, ..MovementStates::default() };
        ClientMovement {
            absolute_position: Some(Position { x: position.x, y: position.y, z: position.z }),
            body_orientation: facing,
            look_orientation: facing,
            movement_states: Some(self.movement_states),
            ..ClientMovement::default()
        }
    }

    /// Takes the queued packets.
    pub fn take_outgoing(&mut self) -> Vec<AnyPacket> {
        std::mem::take(&mut self.replies)
    }

    /// Whether a packet of this type is worth decoding.
    pub(crate) fn wants(&self, packet: &PacketInfo) -> bool {
        self.profile.observant
            || !packet.compressed && ![AddToServerPlayerList::INFO, UpdateServerPlayerListPing::INFO].contains(&packet)
            || [WorldSettings::INFO, SetColumn::INFO, UnloadChunks::INFO].contains(&packet)
    }

    /// Takes in a packet from the server, and queues what the game would answer.
    pub fn receive(&mut self, packet: &AnyPacket) -> Result<(), BotError> {
        self.answer(packet);
        self.track_people(packet);
        self.inventory.track(packet);
        self.track_chains(packet);
        self.track_terrain(packet).map_err(|error| BotError::Protocol(format!("{}: {error}", packet.info().name)))
    }

    fn answer(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::RequestInsecurePlayerOptions(_) => {
                self.send(InsecurePlayerOptions {
                    uuid: self.profile.uuid,
                    username: self.profile.name.clone(),
                    skin: None,
                });
            }
            AnyPacket::ConnectAccept(accept) => self.answer_password_challenge(accept.password_challenge.as_deref()),
            AnyPacket::ServerAuthToken(accept) => self.answer_password_challenge(accept.password_challenge.as_deref()),
            AnyPacket::PasswordRejected(rejected) => self.answer_password_challenge(rejected.new_challenge.as_deref()),
            AnyPacket::WorldSettings(_) => {
                self.send(RequestAssets { assets: if self.profile.fetch_files { None } else { Some(Vec::new()) } })
            }
            AnyPacket::WorldLoadFinished(_) => {
                self.send(ViewRadius { value: 32 * i32::from(self.profile.view_radius) });
                self.send(SetupFinalize {});
            }
            AnyPacket::JoinWorld(join) => {
                (self.world, self.position, self.is_ready) = (Some(join.world_uuid), None, false);
                self.entities.clear();
                self.send(ClientReady { ready_for_chunks: true, ready_for_gameplay: false });
            }
            AnyPacket::SetClientId(id) => self.network_id = Some(id.client_id),
            // The game is ready once it has land round it.
            AnyPacket::SetColumn(_) if !self.is_ready => {
                self.is_ready = true;
                self.send(ClientReady { ready_for_chunks: false, ready_for_gameplay: true });
            }
            AnyPacket::Ping(ping) => {
                for &r#type in PongType::ALL {
                    self.send(Pong { id: ping.id, time: ping.time, r#type, packet_queue_size: 0 });
                }
            }
            AnyPacket::ClientTeleport(teleport) => {
                let absolute_position = teleport.model_transform.position;
                self.position = absolute_position.map(vector).or(self.position);
                let teleport_ack = Some(TeleportAck { teleport_id: teleport.teleport_id });
                self.send(ClientMovement { absolute_position, teleport_ack, ..ClientMovement::default() });
            }
            AnyPacket::ServerDisconnect(disconnect) => {
                self.farewell = disconnect.reason.as_ref().map(ToString::to_string)
            }
            _ => {}
        }
    }

    fn answer_password_challenge(&mut self, challenge: Option<&[u8]>) {
        if let Some(challenge) = challenge {
            self.send(PasswordResponse { hash: Some(hylith_net::password_proof(challenge, &self.profile.password)) });
        }
    }

    fn track_people(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::ServerMessage(message) => {
                if self.messages.len() == MAX_MESSAGES {
                    self.messages.pop_front();
                }
                self.messages.extend(message.message.as_ref().map(ToString::to_string));
            }
            AnyPacket::AddToServerPlayerList(list) => {
                self.players.extend(
                    list.players.iter().map(|player| (player.uuid, player.username.clone().unwrap_or_default())),
                );
            }
            AnyPacket::PlayAnimation(play) if play.slot == AnimationSlot::Status => {
                if let Some(entity) = self.entities.get_mut(&play.entity_id) {
                    entity.is_dead = play.animation_id.as_deref() == Some("Death");
                }
            }
            AnyPacket::RemoveFromServerPlayerList(list) => self.players.retain(|uuid, _| !list.players.contains(uuid)),
            AnyPacket::EntityUpdates(updates) => {
                updates.removed.iter().flatten().for_each(|id| _ = self.entities.remove(id));
                for update in updates.updates.iter().flatten() {
                    let entity = self.entities.entry(update.network_id).or_default();
                    for component in update.updates.iter().flatten() {
                        match component {
                            ComponentUpdate::NameplateUpdate(plate) => entity.name.clone_from(&plate.text),
                            ComponentUpdate::MovementStatesUpdate(update) => entity.states = update.movement_states,
                            ComponentUpdate::EntityStatsUpdate(_) => entity.has_stats = true,
                            ComponentUpdate::PlayerSkinUpdate(_) => entity.is_player = true,
                            ComponentUpdate::TransformUpdate(update) => {
                                entity.position = update.transform.position.map_or(entity.position, vector);
                            }
                            _ => {}
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn track_terrain(&mut self, packet: &AnyPacket) -> Result<(), Box<dyn std::error::Error>> {
        match packet {
            AnyPacket::UpdateBlockTypes(update) => {
                let blocks = update.block_types.iter().flatten();
                self.block_names.extend(blocks.map(|(id, block)| (*id as u32, block.name.clone().unwrap_or_default())));
            }
            AnyPacket::SetColumn(set) => {
                _ = self.columns.insert(ChunkPos::new(set.x, set.z), wire::decode_column(set)?)
            }
            AnyPacket::UnloadChunk(unload) => _ = self.columns.remove(&ChunkPos::new(unload.chunk_x, unload.chunk_z)),
            AnyPacket::UnloadChunks(unload) => {
                let pairs = unload.columns.as_deref().unwrap_or_default().as_chunks().0;
                pairs.iter().for_each(|&[x, z]| _ = self.columns.remove(&ChunkPos::new(x, z)));
            }
            AnyPacket::ClearChunks(_) => self.columns.clear(),
            AnyPacket::SetChunk(set) => wire::decode_blocks(self.section(set.x, set.y, set.z)?, set.data.as_deref())?,
            AnyPacket::SetFluids(set) => wire::decode_fluids(self.section(set.x, set.y, set.z)?, set.data.as_deref())?,
            AnyPacket::SetChunkEnvironments(set) => {
                wire::decode_environments(self.section(set.x, set.y, set.z)?, &set.environments)?
            }
            AnyPacket::ServerSetBlock(set) => {
                let pos = BlockPos::new(set.x, set.y, set.z);
                self.loaded_column(pos.chunk())?.set_block(pos, block(set.block_id, set.filler, set.rotation)?);
            }
            AnyPacket::ServerSetBlocks(set) => {
                for edit in &set.cmds {
                    let block = block(edit.block_id, edit.filler, edit.rotation)?;
                    self.section(set.x, set.y, set.z)?.set_block(cell(edit.index)?, block);
                }
            }
            AnyPacket::ServerSetFluid(set) => {
                let pos = BlockPos::new(set.x, set.y, set.z);
                self.loaded_column(pos.chunk())?.set_fluid(pos, fluid(set.fluid_id, set.fluid_level));
            }
            AnyPacket::ServerSetFluids(set) => {
                for edit in &set.cmds {
                    self.section(set.x, set.y, set.z)?
                        .set_fluid(cell(edit.index)?, fluid(edit.fluid_id, edit.fluid_level));
                }
            }
            AnyPacket::ServerSetHeight(set) => {
                let pos = BlockPos::new(set.x, 0, set.z);
                self.set_heights(pos.chunk(), &[SetHeightCmd { index: pos.cell().get() as i16, height: set.height }])?;
            }
            AnyPacket::ServerSetHeights(set) => self.set_heights(ChunkPos::new(set.x, set.z), &set.heights)?,
            _ => {}
        }
        Ok(())
    }

    fn set_heights(&mut self, pos: ChunkPos, changes: &[SetHeightCmd]) -> Result<(), &'static str> {
        let column = self.loaded_column(pos)?;
        let before = column.clone();
        column.set_heights(|x, z| match changes.iter().find(|change| i32::from(change.index) == z << 5 | x) {
            Some(change) if change.height == wire::NO_HEIGHT => None,
            Some(change) => Some(change.height),
            None => before.height(x, z),
        });
        Ok(())
    }

    fn loaded_column(&mut self, pos: ChunkPos) -> Result<&mut Column, &'static str> {
        self.columns.get_mut(&pos).ok_or("it is for a column that the client does not hold")
    }

    fn section(&mut self, x: i32, y: i32, z: i32) -> Result<&mut hylith_voxel::Section, &'static str> {
        self.loaded_column(SectionPos::new(x, y, z).chunk())?
            .section_mut(y)
            .ok_or("it is for a section outside the world's height")
    }
}

fn vector(Position { x, y, z }: Position) -> DVec3 {
    DVec3::new(x, y, z)
}

fn cell(index: i16) -> Result<CellIndex, &'static str> {
    CellIndex::new(index as u16).ok_or("a cell index is out of range")
}

fn block(id: i32, filler: i16, rotation: i8) -> Result<Block, &'static str> {
    let mut block = Block::new(BlockId(id as u32));
    block.filler = Filler::from_bits(filler as u16).ok_or("a filler is out of range")?;
    block.rotation = Rotation::from_index(rotation as u8).ok_or("a rotation is out of range")?;
    Ok(block)
}

fn fluid(id: i32, level: i8) -> Fluid {
    Fluid::new(FluidId(id as u32), level as u8)
}
