//! Players and NPCs go through one pipeline of damage, effects and death.

use hylith_combat::{Attack, Damage, Dead, Death, apply_effect, hurt};
use hylith_ecs::bson::doc;
use hylith_ecs::{AddReason, Store, SystemSpec};
use hylith_npc::Scripted;
use hylith_world::Transform;

use super::*;

#[derive(Resource, Default)]
struct Deaths(Vec<(Entity, String)>);

/// Ada, and an NPC with as much health as she has.
fn ada_and_an_npc(stored: hylith_ecs::bson::Document) -> (Game, [Entity; 2]) {
    let role = json!({
        "Type": "Generic", "Appearance": "Dapple_Deer", "StartState": "Idle", "MaxHealth": 100, "NameTranslationKey": "test.twin",
        "MotionControllerList": [{"Type": "Walk"}],
    });
    let files = [
        ("NPC/Roles/Twin", role),
        ("Entity/Effects/Sting", json!({"Duration": 1, "StatModifiers": {"Health": -7}})),
        ("Entity/Effects/Mend", json!({"Duration": 1, "StatModifiers": {"Health": 3}})),
        ("Entity/Effects/Shield", json!({"Duration": 2, "Invulnerable": true})),
    ];
    let mut game = Game::on(with_mod(world_with(json!({"DisabledFluidTickers": ["Fluid"]})), &files));
    let mut components = doc! {"NPC": {"RoleName": "Twin"}};
    components.extend(stored);
    let parts = (Transform::at(DVec3::new(4.5, 1.0, 0.5)), Scripted);
    let npc = game.world().load_entity(doc! {"Components": components}, parts, AddReason::Spawn).unwrap();
    let ada = game.entity("Ada");
    (game, [ada, npc])
}

fn healths(game: &mut Game, entities: [Entity; 2]) -> [f32; 2] {
    entities.map(|entity| game.world().get::<Health>(entity).unwrap().value)
}

fn put_both_in_lava(game: &mut Game) {
    game.run_all(&["setblock 0 1 0 Lava_Source", "setblock 4 1 0 Lava_Source"]);
}

#[test]
fn a_player_and_an_npc_are_hurt_healed_shielded_and_killed_alike() {
    let (mut game, both) = ada_and_an_npc(doc! {});
    let halve = SystemSpec::on::<Damage>("test::halve", |_, damage| {
        if damage.cause == "Physical" {
            damage.amount /= 2.0;
        }
    });
    let note = SystemSpec::on::<Death>("test::note", |world, death| {
        world.resource_mut::<Deaths>().0.push((death.victim, death.cause.clone()));
    });
    game.world().init_resource::<Deaths>();
    game.world().add_systems([halve, note]).unwrap();
    let hit = |game: &mut Game, amount| both.map(|one| hurt(game.world(), one, &Attack::new("Physical", amount), None));
    let give = |game: &mut Game, effect| assert!(both.iter().all(|&one| apply_effect(game.world(), one, effect, None)));

    assert_eq!(hit(&mut game, 20.0), [10.0; 2]);
    give(&mut game, "Sting");
    assert_eq!(healths(&mut game, both), [83.0; 2]);
    give(&mut game, "Mend");
    assert_eq!(healths(&mut game, both), [86.0; 2]);

    give(&mut game, "Shield");
    put_both_in_lava(&mut game);
    game.wait(1.5);
    assert_eq!((hit(&mut game, 20.0), healths(&mut game, both)), ([0.0; 2], [86.0; 2]));
    // Each counts its own second, so the first burn after the shield comes in another tick for each.
    let mut after_first_burn = [86.0; 2];
    for _ in 0..20 {
        game.wait(0.1);
        for (first, now) in after_first_burn.iter_mut().zip(healths(&mut game, both)) {
            if *first == 86.0 {
                *first = now;
            }
        }
    }
    assert_eq!(after_first_burn, [66.0; 2]);

    hit(&mut game, 1000.0);
    assert_eq!(game.world().resource::<Deaths>().0, both.map(|one| (one, "Physical".to_owned())));
    assert!(both.iter().all(|&one| game.world().get::<Dead>(one).is_some()));
}

#[test]
fn lava_does_not_hurt_an_npc_that_was_stored_as_invulnerable() {
    let (mut game, both) = ada_and_an_npc(doc! {"Invulnerable": {}});
    put_both_in_lava(&mut game);
    game.wait(2.0);
    let [of_ada, of_npc] = healths(&mut game, both);
    assert!(of_ada < 100.0 && of_npc == 100.0, "{of_ada} and {of_npc}");
}

#[test]
fn an_npc_that_was_stored_with_an_enormous_scale_burns_without_stalling_the_world() {
    let (mut game, both) = ada_and_an_npc(doc! {"EntityScale": {"Scale": 1e7}});
    game.world().get_mut::<hylith_world::Model>(both[1]).unwrap().scale = 1e7;
    put_both_in_lava(&mut game);
    game.wait(1.5);
    assert_eq!(healths(&mut game, both)[1], 80.0);
}
