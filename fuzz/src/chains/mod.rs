//! The input's first bytes choose a mod's interactions. The rest is what a player and an NPC do with them on a real
//! server, and how the player's client garbles what it reports.

mod pack;

use arbitrary::{Result, Unstructured};
use bevy_ecs::entity::Entity;
use hylith_bot::Click;
use hylith_combat::Health;
use hylith_harness::{Harness, MockPlayer, PlayerId};
use hylith_interactions::{ChainCounts, ChainStart, InteractionsPlugin, start_chain};
use hylith_npc::{Npc, NpcPlugin};
use hylith_protocol::packets::{InteractionType, PacketType};
use hylith_voxel::BlockPos;
use hylith_world::Transform;

use crate::{packs, within};

/// How many bytes choose the mod.
const PACK_BYTES: usize = 64;
/// The most actions of one input.
const MAX_ACTIONS: usize = 24;
/// How many kinds of action there are.
const ACTION_KINDS: u8 = 8;
/// The most that one action may allocate in its ticks, freed or not.
const MAX_BYTES_PER_ACTION: usize = 256 << 20;
/// A block of the ground, within the player's reach.
const GROUND: BlockPos = BlockPos::new(1, 0, 1);

pub(crate) fn check(input: &[u8]) -> bool {
    let (for_pack, for_actions) = input.split_at(input.len().min(PACK_BYTES));
    let mut builder = Harness::minimal().plugin(NpcPlugin::default()).plugin(InteractionsPlugin::default());
    builder = builder.flat().file("mods/Fuzz/manifest.json", packs::MANIFEST);
    for (path, json) in pack::draw(&mut Unstructured::new(for_pack)).unwrap() {
        builder = builder.file(&format!("mods/Fuzz/Server/{path}.json"), json);
    }
    let mut server = builder.start();
    let ada = server.join("Ada");
    server.console("give Ada Wand 9");
    server.console("npc spawn Woolback 0.5 1 -1.5");
    server.tick(2);

    let mut choices = Unstructured::new(for_actions);
    for _ in 0..MAX_ACTIONS {
        if choices.is_empty() {
            break;
        }
        within(MAX_BYTES_PER_ACTION, || act(&mut server, ada, &mut choices)).unwrap();
        check_entities(&mut server);
    }
    let counts = *server.world().resource::<ChainCounts>();
    let (report, _) = server.stop();
    assert_eq!(report.failures, [""; 0]);
    counts.started > 0 && counts.desyncs == 0 && counts.cancelled == 0
}

/// Does one thing, and lets a few ticks pass.
fn act(server: &mut Harness, ada: PlayerId, choices: &mut Unstructured<'_>) -> Result<()> {
    let creature = server[ada].entities().iter().find(|(_, seen)| seen.is_creature()).map_or(0, |(&id, _)| id);
    let primary = Click::new(InteractionType::Primary);
    let mut is_garbling = false;
    match choices.int_in_range(0..=ACTION_KINDS - 1)? {
        0 => server[ada].attack(creature),
        1 => server[ada].click(primary.on_block(GROUND)),
        2 => server[ada].click(primary.held_for(f32::from(choices.arbitrary::<u8>()?) / 100.0)),
        3 => server[ada].click(Click::new(InteractionType::Secondary).on_block(GROUND)),
        4 => start_for_npcs(server),
        5 => server[ada].select_slot(choices.int_in_range(0..=1)?),
        6 => server.tick(20),
        _ => {
            server[ada].attack(creature);
            is_garbling = true;
        }
    }
    for _ in 0..10 {
        if is_garbling {
            garble(&mut server[ada], choices)?;
        }
        server.tick(1);
    }
    Ok(())
}

fn start_for_npcs(server: &mut Harness) {
    let content = server.server().content();
    let root = content.item("Wand").and_then(|wand| wand.interactions.get(InteractionType::Primary));
    let Some(root) = root else { return };
    let world = server.world();
    let npcs: Vec<_> = world.query::<(Entity, &Npc)>().iter(world).map(|(npc, _)| npc).collect();
    for npc in npcs {
        start_chain(world, npc, ChainStart::new(InteractionType::Primary, root));
    }
}

/// Overwrites a byte in each packet that the client is about to send. A packet that no longer decodes is lost.
fn garble(client: &mut MockPlayer, choices: &mut Unstructured<'_>) -> Result<()> {
    client.advance(hylith_world::TICK.as_secs_f64());
    for packet in client.take_outgoing() {
        let mut payload = packet.encode().unwrap();
        if !payload.is_empty() {
            let at = choices.int_in_range(0..=payload.len() - 1)?;
            payload[at] = choices.arbitrary()?;
        }
        if let Ok(garbled) = PacketType::by_id(packet.info().id).unwrap().decode(&payload) {
            client.send(garbled);
        }
    }
    Ok(())
}

/// A place or a health that is not a number would spread to others, and could not be saved.
fn check_entities(server: &mut Harness) {
    let world = server.world();
    for place in world.query::<&Transform>().iter(world) {
        assert!(place.position.is_finite() && place.look.yaw.is_finite(), "{place:?}");
    }
    for health in world.query::<&Health>().iter(world) {
        assert!(health.value.is_finite(), "a health of {}", health.value);
    }
}

/// Each sample interaction, with every action that an honest client takes, and mods that would run away.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for index in 0..pack::STEPS.len() {
        let mut seed = vec![0; PACK_BYTES];
        seed[0] = index as u8;
        seed.extend([0, 6, 1, 2, 40, 6, 3, 4]);
        seeds.push(seed);
    }
    // Nested `Parallel` steps lead back to their own start. An attack and a garbled one then make as many forks as are
    // allowed, and the client must match the server's updates to them within the limit on memory.
    let parallel = choice_of("Parallel");
    let mut forking = vec![parallel, 0, 0, parallel, parallel, parallel, parallel, parallel, parallel, parallel, 1];
    forking.resize(PACK_BYTES, 0);
    forking.extend([0, 7, 255, 121, 235, 6, 3, 4]);
    seeds.push(forking);
    // The wand launches a projectile, and each that hits launches four more. Bytes 15 to 18 choose the steps of a hit.
    let projectile = choice_of("Projectile");
    let mut multiplying = vec![0; PACK_BYTES];
    multiplying[0] = projectile;
    multiplying[15..19].fill(projectile);
    multiplying.extend([0, 0, 0, 0, 6, 6]);
    seeds.push(multiplying);
    seeds
}

/// The byte of input that draws the first sample interaction of a type.
fn choice_of(interaction_type: &str) -> u8 {
    pack::STEPS.iter().position(|step| step["Type"] == interaction_type).unwrap() as u8
}
