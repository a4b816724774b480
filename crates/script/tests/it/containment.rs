//! A script that misbehaves is contained.

use super::*;

/// Has a guard of `Test:Main` run `body`, beside a second pack. The guard must deny, and the other pack must go on.
fn stopped_by(body: &str) -> String {
    let guard = format!("hylith.events.on('InteractBlock', function(event) if event.x == 1 then {body} end end)");
    let mut server = boot(with_pack(builder(&guard), "Other", &replying("ping", "'pong'")));
    server.join("Ada");
    assert!(may_use(&mut server, 0));
    assert!(!may_use(&mut server, 1));
    let stopped = usage(&mut server, "Main");
    assert!(!may_use(&mut server, 0), "a stopped guard denies everything");
    assert!(stopped.memory < 2 << 20, "{} bytes are still held", stopped.memory);
    assert_eq!((usage(&mut server, "Other").stopped, run(&mut server, "ping")), (None, "pong".into()));
    assert_has(&run(&mut server, "scripts"), "Test:Main in default: stopped");
    run(&mut server, "scripts restart test:main");
    server.tick(1);
    assert!(may_use(&mut server, 0));
    stopped.stopped.unwrap()
}

#[test]
fn a_loop_is_stopped_and_its_line_is_named() {
    let why = stopped_by("\nwhile true do end");
    assert_has(&why, "over 50 ms in one tick");
    assert_has(&why, "Scripts/main.luau:2");
}

#[test]
fn a_loop_cannot_hide() {
    for body in [
        "while true do pcall(function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "xpcall(error, function() while true do end end)",
        "while true do hylith.task.spawn(function() end) end",
        "print(setmetatable({}, {__tostring = function() while true do end end}))",
        "string.find(string.rep('a', 200), string.rep('a-', 12) .. 'b')",
        "local a = string.rep('a', 4e6); local list = table.create(1e5, a .. 'b'); list[7] = a .. 'c'; table.sort(list)",
    ] {
        assert_has(&stopped_by(body), "ms in one tick");
    }
}

#[test]
fn a_hoard_is_stopped_and_freed() {
    let hoard = "local kept = {}
        hylith.task.every(0, function() table.insert(kept, buffer.create(1e6)) end)";
    let mut server = boot(builder(hoard));
    server.tick(70);
    let usage = usage(&mut server, "Main");
    assert_has(&usage.stopped.unwrap(), "over 64 MiB");
    assert!(usage.memory < 2 << 20, "{}", usage.memory);
    assert_has(&stopped_by("local all = string.rep('x', 1e9)"), "over 64 MiB");
}

#[test]
fn recursion_and_endless_library_calls_are_errors() {
    for (body, error) in [
        ("local function deep() return 1 + deep() end deep()", "stack overflow"),
        ("local function deep() return (string.gsub('a', 'a', deep)) end deep()", "stack overflow"),
        ("local function deep() coroutine.wrap(deep)() end deep()", "main.luau:1"),
        ("local function deep() hylith.task.spawn(deep) end deep() error('x')", "x"),
        ("string.find(string.rep('a', 1e6), string.rep('a', 5e5) .. 'b', 1, true)", "too long"),
        ("table.move({}, 1, 1e9, 2)", "too many"),
        ("local loop = {} loop.self = loop hylith.memory.set('a', loop)", "holds itself"),
        ("local t = {} for _ = 1, 30 do t = {t, t} end hylith.memory.set('a', t)", "64 KiB"),
        ("hylith.task.wait(1)", "task.spawn"),
    ] {
        let mut server = boot(builder(&format!("hylith.events.on('InteractBlock', function() {body} end)")));
        server.join("Ada");
        assert!(!may_use(&mut server, 0), "{body}");
        let usage = usage(&mut server, "Main");
        // On a slow machine, the time may run out first.
        if usage.stopped.is_none() {
            assert_has(&usage.last_error.unwrap(), error);
        }
    }
}

#[test]
fn a_handler_that_causes_its_own_event_ends() {
    let script = "hylith.events.on('Damage', function(event) event.victim:hurt(1) end)\n";
    let mut server = boot(builder(&(script.to_owned() + &replying("hit", "hylith.players.here()[1]:hurt(1)"))));
    server.join("Ada");
    server.tick(120);
    assert_eq!(run(&mut server, "hit"), "1");
    assert_has(&usage(&mut server, "Main").last_error.unwrap(), "deep in one another");
}

#[test]
fn a_pack_is_not_charged_for_another_packs_loop() {
    let victim = builder(&replying("hit", "hylith.players.here()[1]:hurt(1)"));
    let mut server = boot(with_pack(victim, "Slow", "hylith.events.on('Damage', function() while true do end end)"));
    server.join("Ada");
    server.tick(120);
    assert_eq!(run(&mut server, "hit"), "0");
    assert!(usage(&mut server, "Slow").stopped.is_some());
    assert_eq!(usage(&mut server, "Main").stopped, None);
}

#[test]
fn a_pack_that_keeps_failing_is_stopped_but_its_observers_deny_nothing() {
    let script = "hylith.events.observe('InteractBlock', function(event) event:cancel() end)
        hylith.task.every(0, function() error('again') end)";
    let mut server = boot(builder(script));
    server.join("Ada");
    assert!(may_use(&mut server, 0));
    server.tick(120);
    assert_has(&usage(&mut server, "Main").stopped.unwrap(), "main.luau:2: again");
    assert!(may_use(&mut server, 0));
}

#[test]
fn a_player_cannot_stop_a_pack_by_repeating_a_broken_command() {
    let mut server = boot(builder(&replying("broken", "error('a bug')")));
    for _ in 0..300 {
        assert_has(&run(&mut server, "broken"), "/broken failed");
    }
    assert_eq!(usage(&mut server, "Main").stopped, None);
}

#[test]
fn there_is_no_way_out() {
    let attempts = [
        "io.open('config.json')",
        "os.execute('true')",
        "os.getenv('HOME')",
        "loadstring('return 1')",
        "getfenv(1)",
        "setfenv(1, {})",
        "debug.getregistry()",
        "require('../manifest')",
        "require('./../../Other/Scripts/secret')",
        "require('/etc/hostname')",
        "require('@Test.Other/secret')",
        "require('@test')",
        "rawset(string, 'len', 1)",
        "rawset(_G, 'print', 1)",
        "rawset(hylith.world, 'block', 1)",
        "rawset(getmetatable(''), '__index', 1)",
        "hylith.worlds.create('../outside')",
        "hylith.commands.add({name = 'op'}, print)",
    ];
    let mut script = String::new();
    for (index, attempt) in attempts.iter().enumerate() {
        script += &replying(&format!("try{index}"), &format!("(pcall(function() {attempt} end))"));
    }
    script += &replying("peek", "hylith.packData.get('secret') or hylith.worldData.get('secret')");
    let other = "hylith.packData.set('secret', 1) hylith.worldData.set('secret', 1)";
    let packs = with_pack(builder(&script), "Other", other).file("mods/Other/Scripts/secret.luau", "return 1");
    let mut server = boot(packs);
    let player = server.join("Ada");
    run(&mut server, "op add Ada");
    for (index, attempt) in attempts.iter().enumerate() {
        server[player].say(&format!("/try{index}"));
        server.tick(30);
        assert_eq!(server[player].messages().last(), Some("false"), "{attempt}");
        server[player].say("a line in between");
        server.tick(30);
    }
    assert_eq!(run(&mut server, "peek"), "nil");
    assert!(!server.dir().join("universe/outside").exists());
}

#[test]
fn a_stale_entity_is_an_ordinary_error() {
    let script = "local kept; hylith.events.on('PlayerReady', function(event) kept = event.player end)\n".to_owned()
        + &replying("ask", "`{kept:isValid()} {select(2, pcall(function() return kept:name() end))}`");
    let mut server = boot(builder(&script));
    server.join("Ada");
    assert_eq!(run(&mut server, "ask"), "true Ada");
    run(&mut server, "kick Ada");
    server.tick(5);
    let answer = run(&mut server, "ask");
    assert!(answer.starts_with("false "), "{answer}");
    assert_has(&answer, "main.luau:2: name: the entity was taken out");
}
