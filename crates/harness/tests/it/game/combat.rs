//! Fights, effects, death and respawn.

use hylith_combat::{Dead, apply_effect};
use hylith_npc::{Npc, Scripted};
use hylith_protocol::packets::*;
use hylith_world::NetworkId;

use super::inventory::shift;
use super::*;

/// Spawns an NPC, and gives it with its network id.
pub(crate) fn npc(game: &mut Game, role: &str, x: f64) -> (Entity, i32) {
    game.run(&format!("npc spawn {role} {x} 1 0.5"));
    let world = game.world();
    world
        .query_filtered::<(Entity, &NetworkId), With<Npc>>()
        .iter(world)
        .map(|(npc, id)| (npc, id.get()))
        .max_by_key(|npc| npc.1)
        .unwrap()
}

pub(crate) fn parts(player: &MockPlayer, id: i32) -> Vec<&ComponentUpdate> {
    let updates = player.received::<EntityUpdates>().into_iter().flat_map(|all| all.updates.iter().flatten());
    updates.filter(|update| update.network_id == id).flat_map(|update| update.updates.iter().flatten()).collect()
}

fn animations(player: &MockPlayer) -> Vec<Option<&str>> {
    player.received::<PlayAnimation>().into_iter().map(|play| play.animation_id.as_deref()).collect()
}

#[test]
fn a_sword_knocks_an_npc_back_kills_it_and_it_leaves_loot() {
    let mut game = Game::new();
    game.run("give Ada Weapon_Sword_Iron");
    let (sheep, id) = npc(&mut game, "Woolback", 2.0);
    game.world().entity_mut(sheep).insert((Scripted, Health { value: 20.0, max: 20.0 }));
    game.act(|ada| ada.attack(id));
    game.tick(30);
    assert_eq!(game.world().get::<Health>(sheep).unwrap().value, 10.0, "a repeated step hits once");
    assert!((2.4..2.6).contains(&game.ada().entities()[&id].position.x), "{:?}", game.ada().entities()[&id]);
    assert!(
        parts(game.ada(), id)
            .iter()
            .any(|part| matches!(part, ComponentUpdate::CombatTextUpdate(shown) if shown.text == "10"))
    );
    game.act(|ada| ada.attack(id));
    assert_eq!(animations(game.ada()), [Some("Hurt"), Some("Death")]);
    assert_eq!((&*game.lying()[0].0, game.ada().items()[&(HOTBAR, 0)].durability), ("Ingredient_Hide_Light", 119.5));
    game.wait(5.2);
    assert!(!game.ada().entities().contains_key(&id));
}

#[test]
fn nothing_is_hit_from_afar_through_a_wall_or_in_a_flood() {
    let mut game = Game::new();
    let npcs = [9.0, 4.0, -2.0].map(|x| npc(&mut game, "Woolback", x));
    (1..4).for_each(|y| _ = game.run(&format!("setblock 2 {y} 0 Rock_Stone")));
    for (npc, _) in npcs {
        game.world().entity_mut(npc).insert((Scripted, Health { value: 100.0, max: 100.0 }));
    }
    let lost = npcs.map(|(npc, id)| {
        // Each hit would knock the NPC out of reach.
        game.world().entity_mut(npc).remove::<hylith_physics::Knockback>();
        game.wait(4.0);
        game.claim_swings(20, None, Some(id));
        game.tick(27);
        100.0 - game.world().get::<Health>(npc).unwrap().value
    });
    assert_eq!(lost, [0.0, 0.0, 8.0]);
}

#[test]
fn a_hostile_npc_hits_an_adventurer_whose_armour_helps() {
    let mut game = Game::new();
    game.run("give Ada Armor_Iron_Chest");
    game.act(|ada| ada.send(shift((HOTBAR, 0), (ARMOR, 1), 1)));
    let brigand = json!({"Type": "Variant", "Reference": "Brigand", "Modify": {"_InteractionVars": {"Melee_Damage": {"Interactions": [{"Type": "DamageEntity", "DamageCalculator": {"BaseDamage": {"Physical": 20}}}]}}}});
    let mut game = Game::on(with_mod(game.server.stop().1, &[("NPC/Roles/Captain", brigand)]));
    npc(&mut game, "Captain", 6.0);
    let player = game.ada;
    game.tick_until(|server| !server[player].received::<DamageInfo>().is_empty());
    let hit = game.ada().received::<DamageInfo>()[0].clone();
    assert_eq!((hit.damage_amount, hit.damage_source_position.is_some()), (18.0, true));
    let ada = game.entity("Ada");
    assert_eq!(game.world().get::<Health>(ada).unwrap().max, 110.0);
    game.run("gamemode creative Ada");
    game.wait(5.0);
    assert_eq!(game.health("Ada"), 82.0);
}

#[test]
fn players_hurt_each_other_only_where_the_world_allows_it() {
    for (is_allowed, left) in [(false, 100.0), (true, 90.0)] {
        let mut game = Game::on(world_with(json!({"IsPvpEnabled": is_allowed})));
        let bo = game.join("Bo");
        game[bo].move_to(DVec3::new(2.5, 1.0, 0.5));
        game.run("give Ada Weapon_Sword_Iron");
        let id = game[bo].network_id().unwrap();
        game.act(|ada| ada.attack(id));
        let pushes: Vec<_> =
            game[bo].received::<ChangeVelocity>().iter().map(|push| (push.x, push.y, push.z)).collect();
        assert_eq!((game.health("Bo"), pushes), (left, Vec::from_iter(is_allowed.then_some((6.0, 4.0, 0.0)))));
    }
}

#[test]
fn effects_are_timed_do_their_damage_and_reach_the_client() {
    let shield = json!({"Duration": 60, "Invulnerable": true});
    let mut game = Game::on(with_mod(world_with(json!({})), &[("Entity/Effects/Shield", shield)]));
    game.ada().forget();
    assert_eq!(game.run("effect give Ada poison"), "Ada is under Poison.");
    game.wait(7.0);
    assert_eq!(game.health("Ada"), 88.0);
    let id = game.ada().network_id().unwrap();
    let changes = parts(game.ada(), id).into_iter().filter_map(|part| match part {
        ComponentUpdate::EntityEffectsUpdate(effects) => Some(effects.entity_effect_updates[0].r#type),
        _ => None,
    });
    assert_eq!(changes.collect::<Vec<_>>(), [EffectOp::Add, EffectOp::Remove]);

    let ada = game.entity("Ada");
    [("Regeneration", 1.0), ("Regeneration", 2.0), ("Shield", 4.0), ("Shield", 50.0), ("Poison", 3.0)]
        .into_iter()
        .for_each(|(name, seconds)| assert!(apply_effect(game.world(), ada, name, Some(seconds))));
    assert_eq!(game.run("effect list Ada"), "Ada is under 3 effects.\nRegeneration: 3 s\nShield: 4 s\nPoison: 3 s");
    game.wait(3.5);
    assert_eq!(game.health("Ada"), 94.0);
}

#[test]
fn death_shows_the_games_screen_takes_its_toll_and_ends_on_a_click() {
    let death = json!({"ItemsLossMode": "Configured", "ItemsAmountLossPercentage": 50});
    let builder = with_mod(world_with(json!({"Death": death})), &[]);
    let mut game = Game::on(
        builder
            .file("mods/test/Common/UI/Custom/Pages/RespawnPage.ui", "Label #DeathReason {} Button #RespawnButton {}"),
    );
    game.run_all(&[
        "give Ada Weapon_Sword_Iron",
        "give Ada Ingredient_Hide_Light 9",
        "give Ada Rock_Stone 9",
        "tp Ada 20 1 0",
        "kill Ada",
    ]);
    let page = game.ada().received::<CustomPage>()[0].clone();
    let selectors: Vec<_> = page.commands.iter().flatten().map(|command| command.selector.as_deref()).collect();
    assert_eq!((page.lifetime, selectors), (CustomPageLifetime::CantClose, vec![None, Some("#DeathReason.TextSpans")]));
    game.act(|ada| ada.send(CustomPageEvent { r#type: CustomPageEventType::Acknowledge, data: None }));
    game.wait(5.0);
    assert_eq!((game.health("Ada"), game.lying()), (0.0, vec![("Ingredient_Hide_Light".into(), 4)]));
    assert_eq!((game.ada().count(STONE), game.ada().items()[&(HOTBAR, 0)].durability), (9, 108.0));

    game.act(|ada| ada.send(CustomPageEvent { r#type: CustomPageEventType::Data, data: None }));
    assert_eq!((game.health("Ada"), game.ada().position()), (100.0, Some(DVec3::new(0.5, 1.0, 0.5))));
    assert_eq!(animations(game.ada()), [Some("Death"), None]);
    assert_eq!(game.ada().received::<SetPage>()[0].page, Page::None);
    game.run("effect give Ada Poison 4");
    game.wait(5.0);
    assert_eq!(game.health("Ada"), 96.0, "the first three seconds are safe");
}

#[test]
fn without_the_screen_a_player_respawns_by_themselves_and_at_their_bed() {
    let point =
        |x| json!({"BlockPosition": {"X": x, "Y": 1, "Z": 0}, "RespawnPosition": {"X": x + 1, "Y": 1, "Z": 0.5}});
    let data = json!({"PerWorldData": {"default": {"RespawnPoints": [point(300), point(40)]}}});
    let mut game = Game::on(
        world_with(json!({})).file(&player_file("Ada"), json!({"Components": {"Player": {"PlayerData": data}}})),
    );
    game.run("kill Ada");
    game.wait(3.5);
    assert_eq!((game.health("Ada"), game.ada().position()), (100.0, Some(DVec3::new(41.0, 1.0, 0.5))));

    game.run_all(&["tp Ada 0 1 0", "kill Ada"]);
    let mut game = game.restart();
    let ada = game.entity("Ada");
    assert_eq!((game.health("Ada"), game.world().get::<Dead>(ada).is_none()), (100.0, true));
    assert_eq!(game.ada().position(), Some(DVec3::new(41.0, 1.0, 0.5)));
}
