use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::*;

use crate::{Armor, Health, Log, health, note, noted, tick, world};

fn noting(name: &'static str) -> SystemSpec {
    SystemSpec::new(name, Phase::Simulate, move |world: &mut World| note(world, name))
}

#[test]
fn systems_run_per_store_per_entity_and_per_archetype() {
    let per_entity = |mut all: Query<&mut Health>| all.iter_mut().for_each(|mut health| health.current += 1.0);
    let per_archetype = |all: Query<&Health>, mut log: ResMut<Log>| {
        for table in all.contiguous_iter().unwrap() {
            log.0.push(format!("{:?}", table.iter().map(|health| health.current).collect::<Vec<_>>()));
        }
    };
    let [entity, archetype] = [
        SystemSpec::new("entity", Phase::Simulate, per_entity),
        SystemSpec::new("archetype", Phase::Send, per_archetype),
    ];
    let world = &mut world([noting("store"), entity, archetype]);
    world.spawn_batch([health(1.0), health(2.0)]);
    world.spawn((health(7.0), Armor));
    tick(world, 1);
    assert_eq!(noted(world), "store, [2.0, 3.0], [8.0]");
}

#[test]
fn commands_run_first_in_first_out_before_the_next_system() {
    let queue = |mut commands: Commands| {
        let entity = commands.add_entity(health(1.0), AddReason::Spawn);
        commands.entity(entity).insert(Armor);
        commands.queue(move |world: &mut World| note(world, world.entity(entity).contains::<Armor>()));
        commands.entity(entity).remove::<Armor>();
        commands.remove_entity(entity, RemoveReason::Remove);
        commands.queue(move |world: &mut World| note(world, world.get_entity(entity).is_ok()));
    };
    let world = &mut world([noting("next").after("queue"), SystemSpec::new("queue", Phase::Simulate, queue)]);
    tick(world, 1);
    assert_eq!(noted(world), "true, false, next");
}

#[test]
fn a_delayed_system_gets_the_summed_time() {
    let delayed = |delta: Res<Delta>, mut log: ResMut<Log>| log.0.push(format!("{:?}", delta.0));
    let world = &mut world([SystemSpec::new("delayed", Phase::Simulate, delayed).every(Duration::from_millis(100))]);
    tick(world, 7);
    assert_eq!(noted(world), "120ms, 120ms");
}

#[test]
fn pausing_rests_the_simulate_phase() {
    let send = SystemSpec::new("send", Phase::Send, |world: &mut World| note(world, "send"));
    let world = &mut world([noting("game"), noting("menu").even_when_paused(), send]);
    for (mode, ran) in
        [(RunMode::Paused, "menu, send"), (RunMode::Stopped, "send"), (RunMode::Running, "game, menu, send")]
    {
        world.insert_resource(mode);
        tick(world, 1);
        assert_eq!(noted(world), ran);
    }
}

#[test]
fn systems_come_and_go_at_run_time_with_their_hooks() {
    let swap = |world: &mut World| {
        world.add_systems([noting("new").on_add(|world| note(world, "added"))]).unwrap();
        ["old", "swap"].into_iter().for_each(|name| world.remove_system(name).unwrap());
    };
    let old = noting("old").after("swap").on_remove(|world| note(world, "removed"));
    let world = &mut world([old, SystemSpec::new("swap", Phase::Simulate, swap)]);
    assert_eq!(
        world.remove_system("swap"),
        Err(OrderError::MissingTarget { system: "old".into(), target: "swap".into() })
    );
    assert!(world.add_systems([noting("loop").after("old").before("swap")]).unwrap_err().to_string().contains("loop"));
    tick(world, 2);
    assert_eq!((noted(world), world.system_names()), ("added, removed, new".into(), vec!["new".into()]));
}

#[test]
fn a_system_that_keeps_panicking_is_switched_off_unless_it_is_essential() {
    fn fail() {
        panic!("on purpose");
    }
    let world = &mut world([SystemSpec::new("fail", Phase::Simulate, fail), noting("x")]);
    tick(world, 9);
    assert_eq!(world.system_names(), ["fail", "x"]);
    tick(world, 1);
    assert_eq!((world.system_names(), noted(world).matches('x').count()), (vec!["x".into()], 10));

    world.add_systems([SystemSpec::new("heart", Phase::Simulate, fail).essential()]).unwrap();
    tick(world, 9);
    assert_eq!(
        run_systems(world, Duration::ZERO).unwrap_err().to_string(),
        "the system heart keeps failing: panic: on purpose"
    );
}

struct Knock(u32);

impl GameEvent for Knock {}
impl Cancellable for Knock {}

#[test]
fn events_go_through_handlers_in_order_until_one_cancels() {
    let hears =
        |name| SystemSpec::on(name, move |world, knock: &mut Raised<Knock>| note(world, format!("{name} {}", knock.0)));
    let double = SystemSpec::on("double", |_, knock: &mut Raised<Knock>| {
        knock.0 *= 2;
        if knock.0 > 5 {
            knock.cancel();
        }
    });
    let world = &mut world([
        hears("late").after("double"),
        double,
        hears("early").before("double"),
        hears("audit").last().even_when_cancelled(),
    ]);
    assert_eq!(world.raise(Knock(1)).allowed().unwrap().0, 2);
    assert!(world.raise(Knock(3)).is_cancelled());
    assert_eq!(noted(world), "early 1, late 2, audit 2, early 3, audit 6");
}

#[test]
fn an_event_that_raises_itself_ends() {
    let echo = SystemSpec::on("echo", |world, knock: &mut Raised<Knock>| knock.0 = world.raise(Knock(knock.0 + 1)).0);
    assert_eq!(world([echo]).raise(Knock(0)).0, 64);
}

#[test]
fn a_handler_that_panics_cancels_the_event_however_often_it_has_failed() {
    let guard = SystemSpec::on("guard", |_, knock: &mut Raised<Knock>| assert_ne!(knock.0, 0, "on purpose"));
    let audit = SystemSpec::on("audit", |world, knock: &mut Raised<Knock>| note(world, knock.is_cancelled()));
    let world = &mut world([guard, audit.last()]);
    for _ in 0..30 {
        assert!(world.raise(Knock(0)).allowed().is_none());
        assert_eq!(noted(world), "true");
    }
    assert!(world.raise(Knock(1)).allowed().is_some());
    world.remove_system("guard").unwrap();
    assert!(world.raise(Knock(0)).allowed().is_some());
}

#[test]
fn names_can_be_made_at_run_time() {
    let name = |number: u32| format!("script::{number}");
    let system = |number| SystemSpec::new(name(number), Phase::Simulate, || {});
    let world = &mut world([system(1).after(name(2)), system(2)]);
    assert_eq!(world.system_names(), [name(2), name(1)]);
    world.remove_system(&name(1)).unwrap();
    assert_eq!(world.system_names(), [name(2)]);
}
