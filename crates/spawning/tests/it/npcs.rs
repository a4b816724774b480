use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Damage, Health, hurt};
use hylith_ecs::{Store, SystemSpec};
use hylith_npc::{Body, FlockMember, Flocks, Mind, NpcDeath, Pace, Scripted, form_flock};
use hylith_protocol::packets::*;
use serde_json::json;

use crate::scene::{Scene, role};

/// Where a scripted walker ends up that sets off east from 0.5 61 0.5.
fn walk_east(scene: &mut Scene, role: &str) -> DVec3 {
    let npc = scene.spawn(role, 0.5, 61.0, 0.5);
    scene
        .world()
        .entity_mut(npc)
        .insert(Scripted)
        .get_mut::<Body>()
        .unwrap()
        .go_to(DVec3::new(9.5, 61.0, 0.5), Pace::Run);
    scene.ticks(120);
    let end = scene.at(npc);
    scene.remove(npc);
    (end * 10.0).round() / 10.0
}

#[test]
fn an_npc_falls_onto_a_slab_and_again_when_that_goes() {
    let mut scene = Scene::new(&[]);
    scene.fill([3, 61, 3], [3, 61, 3], "Rock_Stone_Brick_Half");
    let npc = scene.spawn("Sheep", 3.5, 70.0, 3.5);
    scene.world().entity_mut(npc).insert(Scripted);
    scene.ticks(5);
    assert!((68.0..70.0).contains(&scene.at(npc).y));
    scene.ticks(60);
    assert_eq!(scene.at(npc).y, 61.5);
    scene.fill([3, 61, 3], [3, 61, 3], "Empty");
    scene.ticks(45);
    assert_eq!(scene.at(npc).y, 61.0);
}

#[test]
fn a_walker_takes_steps_and_stops_at_walls_cliffs_lava_and_deep_water() {
    let mut scene = Scene::new(&[]);
    let mut after = |edits: &[([i32; 3], [i32; 3], &str)]| {
        edits.iter().for_each(|&(from, to, name)| scene.fill(from, to, name));
        walk_east(&mut scene, "Guard")
    };
    assert_eq!(after(&[([4, 61, -3], [12, 61, 3], "Rock_Stone")]), DVec3::new(9.5, 62.0, 0.5));
    assert!(after(&[([4, 62, -3], [12, 62, 3], "Rock_Stone")]).x <= 3.7);
    assert_eq!(after(&[([4, 59, -3], [12, 62, 3], "Empty")]), DVec3::new(9.5, 59.0, 0.5));
    for obstacle in
        [([4, 59, -3], [12, 60, 3], "Water"), ([4, 59, -3], [12, 60, 3], "Lava"), ([4, 55, -3], [12, 58, 3], "Empty")]
    {
        let end = after(&[obstacle]);
        assert!(end.x <= 4.3 && end.y == 61.0, "{obstacle:?}: {end}");
    }
}

#[test]
fn wanderers_keep_to_their_element_and_near_their_home() {
    let mut scene = Scene::new(&[]);
    scene.fill([10, 55, 10], [16, 60, 16], "Empty");
    scene.fill([10, 55, 10], [16, 60, 16], "Water");
    let starts = [("Sheep", [-9.5, 61.0, 0.5]), ("Bird", [0.5, 64.0, 0.5]), ("Fish", [13.5, 58.0, 13.5])];
    let npcs = starts.map(|(role, [x, y, z])| scene.spawn(role, x, y, z));
    let mut travelled = [0.0; 3];
    for _ in 0..300 {
        let before = npcs.map(|npc| scene.at(npc));
        scene.ticks(6);
        let [sheep, bird, fish] = npcs.map(|npc| scene.at(npc));
        assert!(sheep.y == 61.0 && sheep.distance(starts[0].1.into()) <= 10.1, "{sheep}");
        assert!((61.5..=70.0).contains(&bird.y), "{bird}");
        assert!(
            fish.cmpgt(DVec3::new(10.0, 54.9, 10.0)).all() && fish.cmplt(DVec3::new(17.0, 60.7, 17.0)).all(),
            "{fish}"
        );
        (0..3).for_each(|index| travelled[index] += before[index].distance([sheep, bird, fish][index]));
    }
    assert!(travelled.iter().all(|&way| way > 15.0), "{travelled:?}");
}

#[test]
fn a_hostile_npc_notices_a_player_finds_its_way_round_a_wall_and_gives_up() {
    let mut scene = Scene::new(&[]);
    // A pocket that opens away from the player, which walking straight and sliding never leave.
    scene.fill([4, 61, -5], [4, 64, 5], "Rock_Stone");
    [-5, 5].into_iter().for_each(|z| scene.fill([-1, 61, z], [4, 64, z], "Rock_Stone"));
    let (wolf, sheep, player) =
        (scene.spawn("Wolf", 2.5, 61.0, 0.5), scene.spawn("Sheep", 9.5, 61.0, 3.5), scene.visitor(9.5, 61.0, 0.5));
    scene.ticks(300);
    let mind = scene.world().get::<Mind>(wolf).unwrap();
    assert_eq!((mind.state(), mind.target("LockedTarget")), ("Chase", Some(player)));
    assert!(scene.at(wolf).distance(scene.at(player)) < 1.5, "{}", scene.at(wolf));
    assert_eq!(scene.world().get::<Mind>(sheep).unwrap().state(), "start");
    scene.put(player, 62.0, 61.0, 62.0);
    scene.ticks(30);
    let mind = scene.world().get::<Mind>(wolf).unwrap();
    assert_eq!((mind.state(), mind.target("LockedTarget")), ("Idle", None));
}

#[test]
fn no_npc_walks_into_a_column_that_does_not_tick() {
    let mut scene = Scene::new(&[]);
    let wolf = scene.spawn("Wolf", 60.5, 61.0, 0.5);
    scene.visitor(68.5, 61.0, 0.5);
    scene.ticks(120);
    assert!((63.0..64.0).contains(&scene.at(wolf).x), "{}", scene.at(wolf));
}

#[test]
fn a_flock_passes_to_a_member_that_can_lead() {
    let mut scene = Scene::new(&[("NPC/Roles/Ram", role(json!({"FlockCanLead": true})))]);
    let npcs = [("Ram", 0.5), ("Sheep", 25.5), ("Ram", -25.5), ("Sheep", 1.5)]
        .map(|(role, x)| scene.spawn(role, x, 61.0, 0.5));
    form_flock(scene.world(), &npcs);
    scene.ticks(3);
    let leader =
        |world: &World| world.get::<FlockMember>(npcs[1]).and_then(|member| world.resource::<Flocks>().leader(member));
    scene.remove(npcs[0]);
    assert_eq!(leader(scene.world()), Some(npcs[2]));
    scene.remove(npcs[2]);
    assert!(scene.world().get::<FlockMember>(npcs[1]).is_none());
}

#[derive(Resource, Default)]
struct Deaths(Vec<Entity>);

#[test]
fn clients_see_an_npc_move_lose_health_and_die() {
    let mut scene = Scene::new(&[]);
    scene.world().init_resource::<Deaths>();
    let halve = SystemSpec::on::<Damage>("test::armour", |_, hit| hit.amount /= 2.0);
    let note =
        SystemSpec::on::<NpcDeath>("test::note", |world, death| world.resource_mut::<Deaths>().0.push(death.npc));
    scene.world().add_systems([halve, note]).unwrap();
    let (ada, sheep) = (scene.harness.join("Ada"), scene.spawn("Sheep", 5.5, 61.0, 5.5));
    scene.harness.tick_until(|harness| harness[ada].entities().values().any(|seen| seen.states.walking));
    let health = |scene: &mut Scene| {
        let updates = scene.harness[ada]
            .received::<EntityUpdates>()
            .into_iter()
            .flat_map(|packet| packet.updates.iter().flatten());
        let mut stats = updates.flat_map(|update| update.updates.iter().flatten()).filter_map(|part| match part {
            ComponentUpdate::EntityStatsUpdate(stats) => Some(&stats.entity_stat_updates),
            _ => None,
        });
        let last = stats.next_back().unwrap().iter().flat_map(|(_, operations)| operations);
        last.map(|op| (op.op, op.value)).filter(|&(op, _)| op != EntityStatOp::PutModifier).collect::<Vec<_>>()
    };
    assert!(health(&mut scene).contains(&(EntityStatOp::Init, 20.0)));
    hurt(scene.world(), sheep, &Attack::new("Physical", 10.0), None);
    scene.ticks(1);
    assert_eq!(health(&mut scene), [(EntityStatOp::Set, 15.0)]);
    hurt(scene.world(), sheep, &Attack::new("Physical", 100.0), None);
    scene.ticks(1);
    let animations =
        scene.harness[ada].received::<PlayAnimation>().into_iter().map(|play| play.animation_id.as_deref());
    assert_eq!(Vec::from_iter(animations), [Some("Hurt"), Some("Death")]);
    assert_eq!(scene.world().resource::<Deaths>().0, [sheep]);
    scene.ticks(30);
    let id = scene.world().get::<hylith_world::NetworkId>(sheep).unwrap().get();
    assert!(scene.harness[ada].entities().contains_key(&id));
    scene.seconds(2);
    assert!(!scene.exists(sheep) && !scene.harness[ada].entities().contains_key(&id));
}

#[test]
fn lava_and_the_void_kill_unless_the_role_is_invulnerable() {
    let mut scene = Scene::new(&[("NPC/Roles/Ghost", role(json!({"Invulnerable": true})))]);
    scene.fill([-15, 61, -15], [15, 61, 15], "Lava");
    let [sheep, ghost, faller] =
        [("Sheep", 61.0), ("Ghost", 61.0), ("Sheep", -5.0)].map(|(role, y)| scene.spawn(role, 0.5, y, 0.5));
    scene.seconds(30);
    assert!(!scene.exists(sheep) && !scene.exists(faller));
    assert_eq!(scene.world().get::<Health>(ghost).unwrap().value, 20.0);
}

#[test]
fn frozen_npcs_stand_still() {
    let mut scene = Scene::new(&[]);
    hylith_world::update_config(scene.world(), |config| {
        let mut switches = config.switches();
        switches.is_all_npc_frozen = true;
        config.set_switches(switches);
    });
    let sheep = scene.spawn("Sheep", 0.5, 65.0, 0.5);
    scene.seconds(20);
    assert_eq!(scene.at(sheep), DVec3::new(0.5, 65.0, 0.5));
}
