//! What scripts store.

use super::*;

const RESOURCE: &str = "universe/worlds/default/resources/HylithScripts.json";

#[test]
fn data_of_each_kind_comes_back_after_a_restart() {
    let script = "local value = {list = {1, 2.5, 'é'}, ['$date'] = true, big = 2 ^ 53}
        local function show(got) return got and `{table.concat(got.list, ' ')} {got['$date']} {got.big == 2 ^ 53}` end
        hylith.commands.add({name = 'store'}, function()
            for _, place in {hylith.worldData, hylith.packData, hylith.memory} do place.set('a.b', value) end
            hylith.players.here()[1]:setData('a.b', value)
        end)
        hylith.commands.add({name = 'show'}, function(call)
            for _, place in {hylith.worldData, hylith.packData, hylith.memory} do call:reply(`{show(place.get('a.b'))}`) end
            call:reply(`{show(hylith.players.here()[1]:getData('a.b'))}`)
        end)";
    let mut server = boot(builder(script));
    server.join("Ada");
    assert_eq!(run(&mut server, "store"), "");
    let mut server = server.restart();
    server.join("Ada");
    let kept = "1 2.5 é true true";
    assert_eq!(run(&mut server, "show"), [kept, kept, "nil", kept].join("\n"));
}

#[test]
fn a_value_that_would_lose_something_is_refused() {
    for (value, error) in [
        ("{1, nil, 3, x = 1}", "list without gaps"),
        ("{[5] = 1}", "list without gaps"),
        ("0 / 0", "NaN"),
        ("print", "function cannot be stored"),
        ("'\\xff'", "not UTF-8"),
    ] {
        let mut server = boot(builder(&format!("hylith.worldData.set('key', {value})")));
        assert_has(&usage(&mut server, "Main").stopped.unwrap(), error);
    }
}

#[test]
fn the_size_of_a_packs_data_is_limited() {
    let script = "local count = 0
        hylith.task.every(0, function() hylith.worldData.set(`{count}`, string.rep('x', 60000)) count += 1 end)";
    let mut server = boot(builder(script));
    server.tick(150);
    assert_has(&usage(&mut server, "Main").last_error.unwrap(), "may store 8192 KiB");
}

#[test]
fn data_of_a_later_version_is_neither_taken_for_empty_nor_overwritten() {
    let stored = json!({"Version": 2, "Packs": {"Test:Main": {"key": "1"}}, "Guards": {}}).to_string();
    let mut server = boot(builder("hylith.worldData.get('key')").file(RESOURCE, &stored));
    assert_has(&usage(&mut server, "Main").stopped.unwrap(), "cannot be read");
    let server = server.restart();
    assert_eq!(std::fs::read_to_string(server.dir().join(RESOURCE)).unwrap(), stored);
}

#[test]
fn a_server_without_scripts_stores_nothing_for_them() {
    let server = boot(Harness::builder().flat()).restart();
    let resources = server.dir().join("universe/worlds/default/resources");
    assert!(!resources.join("HylithScripts.json").exists() && !resources.join("HylithScriptsServer.json").exists());
}
