//! The trees of the starter pack's creatures.

use bevy_ecs::prelude::*;
use hylith_bot::Click;
use hylith_combat::{Attack, Health, hurt};
use hylith_npc::{Mind, form_flock};
use hylith_protocol::packets::InteractionType;
use hylith_world::NetworkId;

use crate::scene::Scene;

fn state_of(scene: &mut Scene, npc: Entity) -> String {
    scene.world().get::<Mind>(npc).unwrap().state().to_owned()
}

fn lost_health(scene: &mut Scene, entity: Entity) -> f32 {
    scene.world().get::<Health>(entity).map(|health| health.max - health.value).unwrap()
}

fn distance(scene: &mut Scene, a: Entity, b: Entity) -> f64 {
    scene.at(a).distance(scene.at(b))
}

#[test]
fn a_herd_grazes_together_and_bolts_when_one_is_hit() {
    let mut scene = Scene::new(&[]);
    let herd = [0.5, 2.5, 4.5].map(|x| scene.spawn("Woolback", x, 61.0, 10.5));
    form_flock(scene.world(), &herd);
    let (player, start) = (scene.sturdy_visitor(-25.5, 61.0, -20.5), scene.at(herd[0]));
    scene.ticks(1200);
    assert!(scene.at(herd[0]) != start && herd.iter().all(|&npc| distance(&mut scene, npc, herd[0]) < 16.0));
    let at = scene.at(herd[1]);
    scene.put(player, at.x - 1.5, 61.0, at.z);
    hurt(scene.world(), herd[1], &Attack::new("Physical", 1.0), Some(player));
    scene.ticks(15);
    assert_eq!(herd.map(|npc| state_of(&mut scene, npc)), ["Flee"; 3]);
    scene.ticks(75);
    assert!(herd.iter().all(|&npc| distance(&mut scene, npc, player) > 8.0));
}

#[test]
fn a_pack_hunts_what_one_of_it_has_seen() {
    let mut scene = Scene::new(&[]);
    let pack = [8.5, 26.5].map(|x| scene.spawn("Moon_Hound", x, 61.0, 0.5));
    form_flock(scene.world(), &pack);
    let player = scene.sturdy_visitor(4.5, 61.0, 0.5);
    scene.ticks(300);
    assert!(pack.iter().all(|&npc| distance(&mut scene, npc, player) < 4.0));
    assert!(lost_health(&mut scene, player) > 10.0);
}

#[test]
fn an_archer_backs_off_and_hits_from_afar() {
    let mut scene = Scene::new(&[]);
    let (archer, player) = (scene.spawn("Brigand_Scout", 3.5, 61.0, 0.5), scene.sturdy_visitor(0.5, 61.0, 0.5));
    scene.ticks(450);
    assert!(distance(&mut scene, archer, player) > 6.0);
    assert!(lost_health(&mut scene, player) > 0.0);
}

#[test]
fn a_guard_calls_those_who_have_seen_nothing() {
    let mut scene = Scene::new(&[]);
    scene.fill([10, 61, -4], [10, 65, 4], "Rock_Stone");
    let guards = [3.5, 16.5].map(|x| scene.spawn("Ruin_Sentinel", x, 61.0, 0.5));
    let player = scene.sturdy_visitor(0.5, 61.0, 0.5);
    scene.ticks(90);
    assert_eq!(guards.map(|npc| scene.world().get::<Mind>(npc).unwrap().target("LockedTarget")), [Some(player); 2]);
}

#[test]
fn a_pup_follows_the_player_who_has_called_it() {
    let mut scene = Scene::new(&[]);
    let ada = scene.harness.join("Ada");
    let (pup, world) = (scene.spawn("Hearth_Pup", 2.5, 61.0, 0.5), scene.world());
    let player = world.query_filtered::<Entity, With<hylith_play::Player>>().single(world).unwrap();
    scene.ticks(90);
    let id = scene.world().get::<NetworkId>(pup).unwrap().get();
    scene.harness[ada].click(Click::new(InteractionType::Use).on_entity(id));
    scene.ticks(10);
    scene.run("tp Ada 20.5 61 10.5");
    scene.ticks(240);
    assert!(scene.at(player).x > 20.0 && distance(&mut scene, pup, player) < 5.0);
}
