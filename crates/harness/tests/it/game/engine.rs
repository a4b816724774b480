//! How chains run: the worked examples of the game's rules, and clients that break them.

use hylith_bot::Click;
use hylith_combat::{Attack, Stats, hurt};
use hylith_content::Operation;
use hylith_interactions::{ChainCounts, ChainStart, InteractionTypes, Projectile, start_chain};
use hylith_npc::Scripted;
use hylith_protocol::packets::InteractionState::{Failed, Finished, NotFinished};
use hylith_protocol::packets::*;
use hylith_world::Transform;

use super::combat::npc;
use super::*;

/// Ada holds the item `Wand`. The interactions `A` to `D` only wait, and the roots `P`, `Q` and `S` are `A`, `B` and `C`.
pub(super) fn with_wand(wand: Value, more: &[(&str, Value)]) -> Game {
    let simple = json!({"Type": "Simple"});
    let mut files = vec![("Item/Items/Wand", wand)];
    files.extend(
        ["Item/Interactions/A", "Item/Interactions/B", "Item/Interactions/C", "Item/Interactions/D"]
            .map(|path| (path, simple.clone())),
    );
    let roots = [("Item/RootInteractions/P", "A"), ("Item/RootInteractions/Q", "B"), ("Item/RootInteractions/S", "C")];
    files.extend(roots.map(|(path, link)| (path, json!({"Interactions": [link]}))));
    files.extend(more.iter().cloned());
    let mut game = Game::on(with_mod(world_with(json!({})), &files));
    game.run("give Ada Wand");
    game
}

/// As `with_wand`, with the list of the wand's `Primary` root.
pub(super) fn with_primary(interactions: Value) -> Game {
    with_wand(json!({"Interactions": {"Primary": {"Interactions": interactions}}}), &[])
}

pub(super) fn primary() -> Click {
    Click::new(InteractionType::Primary)
}

pub(super) fn wand_root(game: &Game) -> i32 {
    game.server().content().item("Wand").unwrap().interactions.get(InteractionType::Primary).unwrap()
}

/// The wand's operations, with `self` for any that is not `A` to `D`, and the labels of the first.
fn listing(game: &Game) -> (String, Vec<i32>) {
    let content = game.server().content();
    let operations = &content.interactions().root(wand_root(game)).unwrap().operations;
    let name = |operation: &Operation| match operation {
        Operation::Jump(target) => format!("J{target}"),
        Operation::Run { interaction, .. } => match &*content.interactions().interaction(*interaction).unwrap().id {
            id if id.len() == 1 => id.to_owned(),
            _ => "self".to_owned(),
        },
    };
    let Operation::Run { labels, .. } = &operations[0] else { panic!("a root starts with an interaction") };
    (operations.iter().map(name).collect::<Vec<_>>().join(" "), labels.to_vec())
}

fn updates(game: &mut Game) -> Vec<SyncInteractionChain> {
    game.ada().received::<SyncInteractionChains>().into_iter().flat_map(|packet| packet.updates.clone()).collect()
}

/// Clicks, and gives the server's record of each step that has ended, in the chain or else in its forks. Both sides must
/// have run the same steps.
#[track_caller]
fn steps(game: &mut Game, click: Click, in_forks: bool) -> Vec<InteractionSyncData> {
    game.ada().forget();
    game.act(|ada| ada.click(click));
    game.tick(3);
    let counts = *game.world().resource::<ChainCounts>();
    assert_eq!((counts.cancelled, counts.desyncs, game.ada().chain_stats().corrected), (0, 0, 0));
    let own = updates(game).into_iter().filter(|update| update.forked_id.is_some() == in_forks);
    own.flat_map(|update| update.interaction_data.unwrap())
        .flatten()
        .filter(|record| record.state != NotFinished)
        .collect()
}

#[track_caller]
fn counters(game: &mut Game, click: Click) -> Vec<i32> {
    steps(game, click, false).iter().map(|record| record.operation_counter).collect()
}

/// Sends a whole chain of the wand's whose first step is `first`, and gives the counters of the server's steps.
fn counters_for_report(game: &mut Game, first: InteractionSyncData) -> Vec<i32> {
    let record = InteractionSyncData { root_interaction: wand_root(game), ..first };
    let chain = game.ada().new_chain(InteractionType::Primary, None);
    game.wait(0.5);
    game.ada().forget();
    let updates_sent =
        vec![SyncInteractionChain { interaction_data: Some(vec![Some(record)]), state: Finished, ..chain }];
    game.act(|ada| ada.send(SyncInteractionChains { updates: updates_sent }));
    let records = updates(game).into_iter().flat_map(|update| update.interaction_data.unwrap()).flatten();
    records.filter(|record| record.state != NotFinished).map(|record| record.operation_counter).collect()
}

/// An NPC that stands still, with 100 health, facing north.
pub(super) fn dummy(game: &mut Game, position: DVec3) -> (Entity, i32) {
    let (entity, id) = npc(game, "Woolback", 2.0);
    game.world().entity_mut(entity).insert((Scripted, Health { value: 100.0, max: 100.0 }, Transform::at(position)));
    game.tick(3);
    (entity, id)
}

fn lost(game: &mut Game, entity: Entity) -> f32 {
    100.0 - game.world().get::<Health>(entity).unwrap().value
}

fn stat(game: &mut Game, name: &str) -> f32 {
    let ada = game.entity("Ada");
    game.world().get::<Stats>(ada).unwrap().get(name).unwrap().value
}

fn set_stat(game: &mut Game, name: &str, value: f32) {
    let ada = game.entity("Ada");
    game.world().get_mut::<Stats>(ada).unwrap().set(name, value, 10.0);
    game.tick(2);
}

fn sweep(hit: Value) -> Value {
    json!([{"Type": "Selector", "Selector": {"Id": "AOECircle", "Range": 5}, "HitEntity": {"Interactions": [hit]}}])
}

/// Stamina that does not come back, and may be overdrawn.
fn still_stamina() -> (&'static str, Value) {
    ("Entity/Stats/Stamina", json!({"InitialValue": 10, "Min": -4, "Max": 10}))
}

#[test]
fn inline_assets_get_their_ids_from_their_owners() {
    let game = with_primary(json!([{"Type": "Simple", "Next": {"Type": "Simple"}}]));
    let content = game.server().content();
    assert_eq!(content.interactions().root(wand_root(&game)).unwrap().id, "*Wand_Interactions_Primary");
    for id in ["**Wand_Interactions_Primary_Interactions_0", "***Wand_Interactions_Primary_Interactions_0_Next"] {
        assert!(content.interactions().interactions().iter().any(|interaction| interaction.id == id), "{id}");
    }
}

#[test]
fn a_failed_condition_takes_its_branch_and_the_chain_goes_on() {
    for (is_crouching, expected) in [(false, vec![0, 1, 2, 4]), (true, vec![0, 3, 4])] {
        let mut game =
            with_primary(json!([{"Type": "Condition", "Crouching": is_crouching, "Next": "A", "Failed": "B"}, "C"]));
        assert_eq!(listing(&game).0, "self A J4 B C");
        assert_eq!(counters(&mut game, primary()), expected);
        assert_eq!(updates(&mut game).last().unwrap().state, Finished);
    }
}

#[test]
fn a_charge_takes_the_branch_of_the_longest_time_that_it_has_reached() {
    let mut game = with_primary(json!([{"Type": "Charging", "Next": {"0.5": "B", "0.2": "A"}, "Failed": "C"}]));
    assert_eq!(listing(&game), ("self J7 A J7 B J7 C".into(), vec![2, 4, 6]));
    for (seconds, expected) in [(0.3, vec![0, 2, 3]), (0.5, vec![0, 4, 5]), (0.1, vec![0, 1])] {
        assert_eq!(counters(&mut game, primary().held_for(seconds)), expected);
    }
    assert_eq!(
        counters_for_report(&mut game, InteractionSyncData { charge_value: -2.0, ..Default::default() }),
        [0, 1]
    );
    assert_eq!(counters_for_report(&mut game, InteractionSyncData { state: Failed, ..Default::default() }), [0, 6]);

    // A client that claims a full charge at once gets it only when that time has passed.
    assert_eq!(counters_for_report(&mut game, InteractionSyncData { charge_value: 0.5, ..Default::default() }), [0; 0]);
    game.tick(12);
    assert_eq!(updates(&mut game).last().unwrap().state, Finished);
}

#[test]
fn a_combo_follows_the_clients_index_and_a_flag_wins() {
    let mut game = with_primary(json!([{"Type": "Chaining", "Next": ["A", "B"], "Flags": {"z": "C", "a": "D"}}]));
    assert_eq!(listing(&game).0, "self A J9 B J9 D J9 C J9");
    assert_eq!([(); 3].map(|()| counters(&mut game, primary())), [[0, 1, 2], [0, 3, 4], [0, 1, 2]]);
    let flagged = InteractionSyncData { chaining_index: 0, flag_index: 1, ..Default::default() };
    assert_eq!(counters_for_report(&mut game, flagged), [0, 7, 8]);
}

#[test]
fn a_hit_from_behind_takes_the_branch_of_its_angle() {
    let hit = json!({"Type": "DamageEntity", "Next": "A", "AngledDamage": [{"Angle": 180, "AngleDistance": 45}],
        "DamageCalculator": {"BaseDamage": {"Physical": 5}}});
    assert_eq!(listing(&with_primary(json!([hit]))), ("self J7 A J7 J7 A J7".into(), vec![1, 2, 4, 5]));
    let mut game = with_primary(sweep(hit));
    for (victim_z, label, expected) in [(-1.5, 3, [0, 5, 6]), (2.5, 1, [0, 2, 3])] {
        let (victim, id) = dummy(&mut game, DVec3::new(0.5, 1.0, victim_z));
        let records = steps(&mut game, primary().on_entity(id), true);
        assert_eq!(records.iter().map(|record| record.operation_counter).collect::<Vec<_>>(), expected);
        assert_eq!((records[0].next_label, lost(&mut game, victim)), (label, 5.0));
    }
}

#[test]
fn forces_and_movement_conditions_compile_all_their_branches() {
    let force = with_primary(json!([{"Type": "ApplyForce", "Next": "A", "GroundNext": "B"}]));
    assert_eq!(listing(&force).0, "self A J7 B J7 A J7");
    let mut game = with_primary(json!([{"Type": "MovementCondition", "Back": "A"}]));
    assert_eq!(listing(&game), (format!("self J11 J11 A{}", " J11".repeat(7)), vec![1, 2, 3, 5, 6, 7, 8, 9, 10]));
    assert_eq!(counters(&mut game, primary()), [0, 1]);
}

#[test]
fn updates_go_out_only_when_a_step_has_changed_and_time_is_carried_over() {
    let mut game =
        with_primary(json!([{"Type": "Simple", "RunTime": 0.09, "Next": {"Type": "Simple", "RunTime": 0.05}}]));
    game.ada().click(primary());
    let mut seen = Vec::new();
    for tick in 0..10 {
        game.ada().forget();
        game.tick(1);
        for update in updates(&mut game) {
            let records = update.interaction_data.iter().flatten().flatten();
            let records: Vec<_> = records.map(|record| (record.state, (record.progress * 100.0).round())).collect();
            seen.push((tick, update.initial, update.operation_base_index, records, update.state));
        }
    }
    let expected = [
        (0, true, 0, vec![(NotFinished, 0.0)], NotFinished),
        (3, false, 0, vec![(Finished, 10.0), (NotFinished, 1.0)], NotFinished),
        (5, false, 1, vec![(Finished, 8.0)], Finished),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn parallel_enters_its_first_root_and_forks_the_others() {
    let mut game = with_primary(json!([{"Type": "Parallel", "Interactions": ["P", "Q"]}, "C"]));
    let [own, p, q] = [wand_root(&game), root(&game, "P"), root(&game, "Q")];
    let records = steps(&mut game, primary(), false);
    let places: Vec<_> = records.iter().map(|record| (record.root_interaction, record.operation_counter)).collect();
    assert_eq!(
        (places, records[0].entered_root_interaction, records[0].total_forks),
        (vec![(own, 0), (p, 0), (own, 1)], p, 1)
    );
    let fork = updates(&mut game)[0].new_forks.clone().unwrap().remove(0);
    assert_eq!((fork.forked_id, fork.override_root_interaction), (Some(ForkedChainId::default()), q));
    assert_eq!(steps(&mut game, primary(), true).iter().map(|record| record.root_interaction).collect::<Vec<_>>(), [q]);
}

pub(super) fn root(game: &Game, id: &str) -> i32 {
    game.server().content().interactions().root_index(id).unwrap()
}

#[test]
fn variables_merge_with_those_of_the_parent() {
    let replace = ["X", "Y", "Z"].map(|name| json!({"Type": "Replace", "Var": name, "DefaultOk": true}));
    let wand = json!({"Parent": "Staff", "InteractionVars": {"X": "S"}, "Interactions": {"Primary": {"Interactions": replace}}});
    let mut game = with_wand(wand, &[("Item/Items/Staff", json!({"InteractionVars": {"X": "P", "Y": "Q"}}))]);
    let own = wand_root(&game);
    let records = steps(&mut game, primary(), false).into_iter().filter(|record| record.root_interaction == own);
    let entered: Vec<_> = records.map(|record| (record.state, record.entered_root_interaction)).collect();
    assert_eq!(entered, [(Finished, root(&game, "S")), (Finished, root(&game, "Q")), (Failed, i32::MIN)]);
}

#[test]
fn a_start_waits_for_its_cooldown_and_for_a_charge() {
    for (interrupts, expected) in [(false, [0, 15, 60]), (true, [0, 15, 75])] {
        let cooldown = json!({"Cooldown": 0.5, "Charges": [2, 2], "InterruptRecharge": interrupts});
        let mut game =
            with_wand(json!({"Interactions": {"Primary": {"Cooldown": cooldown, "Interactions": ["A"]}}}), &[]);
        let mut starts = Vec::new();
        for tick in 0..80_i32 {
            if [0, 9, 36].contains(&tick) {
                let chain =
                    SyncInteractionChain { state: Finished, ..game.ada().new_chain(InteractionType::Primary, None) };
                game.ada().send(SyncInteractionChains { updates: vec![chain] });
            }
            game.ada().forget();
            game.tick(1);
            starts.extend(updates(&mut game).iter().map(|_| tick));
        }
        assert!(
            starts.len() == 3 && starts.iter().zip(expected).all(|(tick, due)| (tick - due).abs() <= 2),
            "{starts:?}"
        );
    }
}

#[test]
fn the_rules_say_whether_a_new_chain_waits_interrupts_or_runs_beside() {
    let cases =
        [(json!({}), (0, 0)), (json!({"Interrupting": ["Secondary"]}), (1, 1)), (json!({"BlockedBy": []}), (1, 0))];
    for (rules, expected) in cases {
        let slow = json!({"Interactions": [{"Type": "Simple", "RunTime": 1}]});
        let mut game = with_wand(
            json!({"Interactions": {"Secondary": slow, "Primary": {"Rules": rules, "Interactions": ["A"]}}}),
            &[],
        );
        game.ada().click(Click::new(InteractionType::Secondary));
        game.tick(2);
        let chain = SyncInteractionChain { state: Finished, ..game.ada().new_chain(InteractionType::Primary, None) };
        game.ada().send(SyncInteractionChains { updates: vec![chain] });
        game.tick(3);
        let started = |game: &mut Game| updates(game).iter().filter(|update| update.chain_id == 2).count();
        assert_eq!((started(&mut game), game.ada().received::<CancelInteractionChain>().len()), expected);
        game.tick(30);
        assert_eq!(started(&mut game), 1, "a start that has waited runs in the end");
    }
}

#[test]
fn a_lenient_condition_lets_a_stat_be_overdrawn() {
    for (extra, stamina, expected) in
        [("", 1.0, Failed), ("Lenient", 1.0, Finished), ("LessThan", 1.0, Finished), ("Lenient", 0.0, Failed)]
    {
        let condition = json!({"Type": "StatsCondition", "Costs": {"Stamina": 3}, "Lenient": extra == "Lenient", "LessThan": extra == "LessThan"});
        let mut game =
            with_wand(json!({"Interactions": {"Primary": {"Interactions": [condition]}}}), &[still_stamina()]);
        set_stat(&mut game, "Stamina", stamina);
        assert_eq!(steps(&mut game, primary(), false)[0].state, expected, "{extra} at {stamina}");
    }
}

#[test]
fn each_further_victim_of_a_swing_takes_less_and_gives_less() {
    let hit = json!({"Type": "DamageEntity", "EntityStatsOnHit": [{"EntityStatId": "Stamina", "Amount": 2}],
        "DamageCalculator": {"BaseDamage": {"Physical": 10}, "SequentialModifierStep": 0.2, "SequentialModifierMinimum": 0.5}});
    let mut game = with_wand(json!({"Interactions": {"Primary": {"Interactions": sweep(hit)}}}), &[still_stamina()]);
    set_stat(&mut game, "Stamina", 0.0);
    let victims = [-2.0, -1.0, 2.0, 3.0].map(|x| dummy(&mut game, DVec3::new(x, 1.0, 2.0)));
    steps(&mut game, victims.iter().fold(primary(), |click, &(_, id)| click.on_entity(id)), true);
    assert_eq!(victims.map(|(victim, _)| lost(&mut game, victim)), [10.0, 8.0, 6.0, 5.0]);
    assert!((stat(&mut game, "Stamina") - 4.4).abs() < 1e-4);
}

#[test]
fn a_guard_stops_a_hit_from_the_front_for_stamina_and_none_from_behind() {
    let guard = json!({"Type": "Wielding", "StaminaCost": {},
        "AngledWielding": {"Angle": 0, "AngleDistance": 90, "DamageModifiers": {"Physical": 0}}});
    let mut game = with_wand(json!({"Interactions": {"Primary": {"Interactions": [guard]}}}), &[still_stamina()]);
    let [front, behind] = [-1.5, 2.5].map(|z| dummy(&mut game, DVec3::new(0.5, 1.0, z)));
    game.ada().click(primary().on_entity(front.1).held_for(1.0));
    game.tick(3);
    let (ada, mut attack) = (game.entity("Ada"), Attack::default());
    attack.damage = vec![("Physical".into(), 10.0)];
    assert_eq!((hurt(game.world(), ada, &attack, Some(front.0)), stat(&mut game, "Stamina")), (0.0, 7.5));
    assert_eq!((hurt(game.world(), ada, &attack, Some(behind.0)), stat(&mut game, "Stamina")), (10.0, 7.5));
    game.tick(35);
    assert_eq!(hurt(game.world(), ada, &attack, Some(front.0)), 10.0, "the guard ends with the click");
}

/// Has Ada's client start the wand's chain, and report that the button is held. It says no more by itself.
fn claim_a_hold(game: &mut Game, state: InteractionState) -> SyncInteractionChain {
    let root_interaction = wand_root(game);
    let held = InteractionSyncData { root_interaction, state: NotFinished, charge_value: -1.0, ..Default::default() };
    let start = game.ada().new_chain(InteractionType::Primary, None);
    let start = SyncInteractionChain { interaction_data: Some(vec![Some(held)]), state, ..start };
    game.ada().send(SyncInteractionChains { updates: vec![start.clone()] });
    game.tick(2);
    start
}

#[test]
fn a_guard_ends_with_a_chain_that_has_timed_out() {
    let mut game = with_primary(json!([{"Type": "Wielding", "DamageModifiers": {"Physical": 0}}]));
    let ada = game.entity("Ada");
    let is_guarding = |game: &mut Game| game.world().get::<hylith_combat::Living>(ada).unwrap().guard.is_some();
    claim_a_hold(&mut game, Finished);
    assert!(is_guarding(&mut game));
    game.wait(4.0);
    assert!(!is_guarding(&mut game));
}

#[test]
fn an_update_for_a_fork_that_never_comes_is_cancelled_while_its_chain_goes_on() {
    let mut game = with_primary(json!([{"Type": "Wielding"}]));
    let start = claim_a_hold(&mut game, NotFinished);
    let forked_id = Some(ForkedChainId { entry_index: 5, ..Default::default() });
    game.ada()
        .send(SyncInteractionChains { updates: vec![SyncInteractionChain { forked_id: forked_id.clone(), ..start }] });
    game.wait(4.0);
    let cancels = game.ada().received::<CancelInteractionChain>();
    assert_eq!(Vec::from_iter(cancels.iter().map(|cancel| &cancel.forked_id)), [&forked_id]);
}

#[test]
fn a_client_cannot_end_a_chain_that_the_server_runs_alone() {
    let mut game = with_primary(json!([
        {"Type": "Simple", "RunTime": 5},
        {"Type": "ChangeStat", "StatModifiers": {"Health": -10}},
    ]));
    let (ada, root) = (game.entity("Ada"), wand_root(&game));
    start_chain(game.world(), ada, ChainStart::new(InteractionType::Collision, root));
    game.tick(2);
    let ended = SyncInteractionChain { chain_id: -1, state: Finished, ..Default::default() };
    game.ada().send(SyncInteractionChains { updates: vec![ended] });
    game.wait(5.2);
    assert_eq!(game.health("Ada"), 90.0);
}

#[test]
fn items_are_taken_whole_or_not_at_all() {
    let arrows = json!({"Id": "Weapon_Arrow_Crude", "Quantity": 2});
    let mut game =
        with_primary(json!([{"Type": "ModifyInventory", "ItemToRemove": arrows, "RequiredGameMode": "Adventure"}]));
    game.run("give Ada Weapon_Arrow_Crude");
    assert_eq!((steps(&mut game, primary(), false)[0].state, game.ada().count("Weapon_Arrow_Crude")), (Failed, 1));
    game.run("gamemode creative Ada");
    assert_eq!((steps(&mut game, primary(), false)[0].state, game.ada().count("Weapon_Arrow_Crude")), (Finished, 1));
}

#[test]
fn an_explosion_fades_with_the_distance() {
    for (config, expected) in [(json!({}), 30.0), (json!({"EntityDamageFalloff": 2}), 18.0)] {
        let mut game = with_primary(json!([{"Type": "Explode", "Config": config}]));
        let (victim, _) = dummy(&mut game, DVec3::new(2.5, 1.0, 0.5));
        game.run("setblock 0 1 1 Plant_Grass_Lush");
        steps(&mut game, primary(), false);
        assert_eq!((lost(&mut game, victim), game.health("Ada")), (expected, 50.0));
        assert_eq!(game.block(BlockPos::new(0, 1, 1)), "Empty");
    }
}

#[test]
fn an_unknown_type_uses_up_nothing_until_a_plugin_handles_it() {
    let mut game = with_primary(
        json!([{"Type": "Enchant", "Level": 3}, {"Type": "ModifyInventory", "AdjustHeldItemQuantity": -1}]),
    );
    steps(&mut game, primary(), false);
    assert_eq!(game.ada().count("Wand"), 1);
    InteractionTypes::add(game.world(), "Enchant", |world, step| {
        let hylith_content::Action::Other(keys) = &step.interaction.action else { return false };
        world.get_mut::<Health>(step.context.owner).unwrap().value = keys["Level"].as_f64().unwrap() as f32;
        true
    });
    steps(&mut game, primary(), false);
    assert_eq!((game.ada().count("Wand"), game.health("Ada")), (0, 3.0));
}

#[test]
fn an_npc_runs_the_same_chain_without_a_client_and_others_see_it() {
    let hit = json!({"Type": "DamageEntity", "DamageCalculator": {"BaseDamage": {"Physical": 7}}});
    let swing = json!({"Type": "Selector", "RunTime": 0.2, "HitEntity": {"Interactions": [hit]},
        "Selector": {"Id": "Horizontal", "Length": 90, "YawStartOffset": -45, "EndDistance": 3, "Direction": "ToLeft"}});
    let mut game = with_primary(json!([{"Type": "Charging", "Next": {"0.3": swing}}]));
    let [facing, turned_away] = [2.5, -1.5].map(|z| dummy(&mut game, DVec3::new(0.5, 1.0, z)));
    for (attacker, expected) in [(turned_away, 100.0), (facing, 93.0)] {
        let mut start = ChainStart::new(InteractionType::Primary, wand_root(&game));
        start.charge_seconds = 0.3;
        start_chain(game.world(), attacker.0, start);
        game.tick(20);
        assert_eq!(game.health("Ada"), expected);
        assert!(
            game.ada()
                .received::<PlayInteractionFor>()
                .iter()
                .any(|shown| shown.entity_id == attacker.1 && !shown.cancel)
        );
    }
}

#[test]
fn the_server_starts_the_chains_of_held_items_of_stats_and_of_collisions() {
    let change = |stat: &str, by: i32| json!({"Interactions": [{"Type": "ChangeStat", "StatModifiers": {stat: by}, "RunTime": 0.1}]});
    let stamina = json!({"InitialValue": 3, "Min": 0, "Max": 10,
        "MinValueEffects": {"Interactions": {"Interactions": change("Health", -20)["Interactions"]}}});
    let thorns = json!({"Parent": "Template_Starter_Plant", "BlockType": {"Interactions": {"CollisionEnter": change("Health", -5)}}});
    let more = [("Entity/Stats/Stamina", stamina), ("Item/Items/Thorns", thorns)];
    let mut game = with_wand(json!({"Interactions": {"Held": change("Stamina", -1)}}), &more);
    game.tick(60);
    assert_eq!((stat(&mut game, "Stamina"), game.health("Ada")), (0.0, 80.0));
    game.run("setblock 2 1 0 Thorns");
    game.walk_to(2.5, 0.5);
    game.tick(30);
    assert_eq!((game.health("Ada"), game.world().resource::<ChainCounts>().cancelled), (75.0, 0));
    for block in ["Empty", "Thorns"] {
        game.run(&format!("setblock 2 1 0 {block}"));
    }
    game.tick(2);
    assert_eq!(game.health("Ada"), 70.0, "one who stands still touches a new block too");
}

#[test]
fn an_arrow_hits_once_and_only_what_is_near_its_path() {
    let mut game = Game::new();
    game.run_all(&["give Ada Weapon_Shortbow_Crude", "give Ada Weapon_Arrow_Crude 3"]);
    let [target, bystander] = [0.5, 12.0].map(|z| dummy(&mut game, DVec3::new(14.0, 1.0, z)));
    game.act(|ada| ada.click(primary().on_entity(target.1).held_for(0.6)));
    game.tick(5);
    assert_eq!((lost(&mut game, target.0), game.ada().count("Weapon_Arrow_Crude")), (8.0, 2));
    let arrows = |game: &mut Game| {
        let world = game.world();
        world.query::<&Projectile>().iter(world).count()
    };
    assert_eq!((arrows(&mut game), game.world().resource::<ChainCounts>().cancelled), (0, 0));

    // The next arrow goes the same way, and the client claims that it has hit someone far from there.
    game.ada().forget();
    game.ada().click(primary().held_for(0.6));
    let predicted = |game: &mut Game| {
        let all = game.ada().received::<EntityUpdates>().into_iter().flat_map(|all| all.updates.iter().flatten());
        all.flat_map(|update| update.updates.iter().flatten()).find_map(|part| match part {
            ComponentUpdate::PredictionUpdate(update) => Some(update.prediction_id),
            _ => None,
        })
    };
    let proxy_id = (0..60).find_map(|_| {
        game.tick(1);
        predicted(&mut game)
    });
    let mut claim = game.ada().new_chain(InteractionType::ProjectileHit, None);
    claim.data =
        Some(InteractionChainData { proxy_id: proxy_id.unwrap(), entity_id: bystander.1, ..Default::default() });
    game.ada().send(SyncInteractionChains { updates: vec![claim.clone()] });
    game.tick(90);
    assert!(game.ada().received::<CancelInteractionChain>().iter().any(|cancel| cancel.chain_id == claim.chain_id));
    assert_eq!((lost(&mut game, bystander.0), arrows(&mut game)), (0.0, 0));
}

#[test]
fn a_projectile_of_the_older_kind_does_its_own_damage() {
    let dart = json!({"Appearance": "Starter_Arrow", "MuzzleVelocity": 40, "Gravity": 1, "Damage": 6, "DeadTime": 0});
    let wand =
        json!({"Interactions": {"Primary": {"Interactions": [{"Type": "LaunchProjectile", "ProjectileId": "Dart"}]}}});
    let mut game = with_wand(wand, &[("Projectiles/Dart", dart)]);
    let (victim, id) = dummy(&mut game, DVec3::new(8.0, 1.0, 0.5));
    steps(&mut game, primary().on_entity(id), false);
    game.tick(15);
    assert_eq!(lost(&mut game, victim), 6.0);
}

#[test]
fn a_bucket_takes_a_fluid_up_and_pours_it_out() {
    let fill = json!({"Type": "RefillContainer", "States": {"Full": {"AllowedFluids": ["Water_Source"], "TransformFluid": "Empty"}}});
    let empty = json!({"Type": "ModifyInventory", "AdjustHeldItemDurability": -1, "BrokenItem": "Wand"});
    let pour = json!({"Interactions": [{"Type": "PlaceFluid", "FluidToPlace": "Water_Source", "Next": empty}]});
    let full = json!({"MaxDurability": 1, "Interactions": {"Primary": pour}});
    let mut game = with_wand(
        json!({"MaxStack": 1, "Interactions": {"Primary": {"Interactions": [fill]}}, "State": {"Full": full}}),
        &[],
    );
    let pit = BlockPos::new(1, 0, 0);
    game.run_all(&["setblock 1 0 0 Empty", "setblock 1 0 0 Water_Source"]);
    let is_wet = |game: &mut Game, pos: BlockPos| !game.ada().column(pos.chunk()).unwrap().fluid(pos).is_empty();
    steps(&mut game, primary().on_block(pit), false);
    assert_eq!((is_wet(&mut game, pit), game.ada().count("*Wand_State_Full")), (false, 1));
    steps(&mut game, primary().on_block(BlockPos::new(-2, 0, 0)), false);
    assert_eq!((is_wet(&mut game, BlockPos::new(-2, 1, 0)), game.ada().count("Wand")), (true, 1));
}
