//! The bindings.

use hylith_harness::run_pack_tests;
use hylith_protocol::packets::ShowEventTitle;

use super::*;

#[test]
fn the_cases_written_in_luau_pass() {
    let builder = || builder("").file("mods/Main/Scripts/api.test.luau", include_str!("api.test.luau"));
    assert_eq!(templates::failures(&builder, "Test:Main"), [""; 0]);
}

#[test]
fn a_failing_case_is_reported_with_its_line_and_so_is_a_failing_script() {
    let cases = "local test = require('@test')
        test.case('wrong', function() test.equal(1, 2) end)
        test.case('broken', function() test.console('broken') end)
        test.case('right', function() test.equal(1, 1) end)";
    let builder = || builder(&replying("broken", "error('a bug')")).file("mods/Main/Scripts/a.test.luau", cases);
    let mut failures = Vec::new();
    run_pack_tests(&builder, "Test:Main", &mut |result| failures.push(result.failure)).unwrap();
    assert_has(failures[0].as_ref().unwrap(), "a.test.luau:2: expected 2, got 1");
    assert_has(failures[1].as_ref().unwrap(), "main.luau:1: a bug");
    assert_eq!(failures[2..], [None]);
}

#[test]
fn arguments_are_typed_and_completed() {
    let script = "hylith.commands.add({name = 'Pay', args = {
            {name = 'to', type = 'player'}, {name = 'count', type = 'integer'}, {name = 'item', type = 'item'},
            {name = 'speed', choices = {'fast', 'slow'}, optional = true}, {name = 'note', type = 'text', optional = true},
        }}, function(call)
            local args = call.args
            call:reply(`{args.to.entity:name()} {args.count + 1} {args.item} {args.speed} {args.note}`)
        end)";
    let mut server = boot(builder(script));
    let player = server.join("Ada");
    for (line, reply) in [
        ("pay ada 2 Food_Bread", "Ada 3 Food_Bread nil nil"),
        ("pay Ada -1 Food_Bread FAST for  you", "Ada 0 Food_Bread fast for  you"),
        ("pay Bob 2 Food_Bread", "\"Bob\" is not online."),
        ("pay Ada 2.5 Food_Bread", "\"2.5\" is no whole number."),
        ("pay Ada 2 Cake", "\"Cake\" is no item."),
        ("pay Ada 2 Food_Bread now", "\"now\" is none of fast, slow."),
        ("pay Ada", "Usage: /pay PLAYER COUNT ITEM [fast|slow [NOTE...]]"),
    ] {
        assert_eq!(run(&mut server, line), reply);
    }
    assert_eq!(server.server().complete("pay A"), ["Ada"]);
    assert_eq!(server.server().complete("pay Ada 2 Food_Bread s"), ["slow"]);
    server[player].say("/pay Ada 1 Food_Bread");
    server.tick(2);
    assert!(server[player].heard("needs the permission hytale.command.pay"));
}

#[test]
fn a_command_for_everyone_can_be_denied_and_can_wait_without_holding_up_chat() {
    let script = "hylith.commands.addForPlayers({name = 'later', everyone = true}, function(call)
            hylith.task.wait(1)
            call:reply('now')
            call.player:showTitle('Title')
        end)";
    let mut server = boot(builder(script));
    let player = server.join("Ada");
    server[player].say("/later");
    server[player].say("meanwhile");
    server.tick(20);
    assert!(server[player].heard("meanwhile") && !server[player].heard("now"));
    server.tick(20);
    assert!(server[player].heard("now"));
    assert_eq!(server[player].received::<ShowEventTitle>().len(), 1);
    assert_has(&run(&mut server, "later"), "only for players");
    run(&mut server, "perm user add Ada -hytale.command.later");
    server[player].say("/later");
    server.tick(2);
    assert!(server[player].heard("You may not use /later"));
}

#[test]
fn a_script_cannot_take_over_a_command_or_a_type() {
    for script in ["hylith.commands.add({name = 'op'}, print)", "hylith.types.interaction('Explode', print)"] {
        assert_has(&usage(&mut boot(builder(script)), "Main").stopped.unwrap(), "already");
    }
}

#[test]
fn handlers_change_cancel_and_go() {
    let script = "hylith.events.on('Damage', function(event) event.amount *= 2 end)
        local id = hylith.events.on('InteractBlock', function(event) if event.x > 0 then event:cancel() end end)
        hylith.events.on('Chat', function(event) event.message = string.upper(event.message) end)\n"
        .to_owned()
        + &replying("hit", "hylith.players.here()[1]:hurt(3)")
        + &replying("free", "hylith.events.remove(id)");
    let mut server = boot(builder(&script));
    let player = server.join("Ada");
    server[player].say("quiet");
    server.tick(120);
    assert!(server[player].heard("QUIET"));
    assert_eq!(run(&mut server, "hit"), "6");
    assert_eq!([0, 1].map(|x| may_use(&mut server, x)), [true, false]);
    run(&mut server, "free");
    assert!(may_use(&mut server, 1));
}

#[test]
fn a_script_supplies_a_type_of_interaction() {
    let steps =
        json!([{"Type": "Bless", "Gift": "Food_Bread"}, {"Type": "ModifyInventory", "AdjustHeldItemQuantity": -1}]);
    let script = "hylith.types.interaction('Bless', function(step)
            step.owner:give(step.keys.Gift)
            return step.owner:count(step.keys.Gift) == 2
        end)";
    let wand = json!({"MaxStack": 1, "Interactions": {"Primary": {"Interactions": [{"Type": "Serial", "Interactions": steps}]}}});
    let mut server = boot(builder(script).file("mods/Main/Server/Item/Items/Wand.json", wand));
    let player = server.join("Ada");
    run(&mut server, "give Ada Wand");
    server.tick(2);
    server[player].hit_block(BlockPos::new(1, 0, 0));
    server.tick(60);
    assert_eq!(server[player].count("Food_Bread"), 1);
}

#[test]
fn a_script_supplies_a_sensor_and_an_action_of_npcs() {
    let role = json!({
        "Type": "Generic", "Appearance": "Woolback", "NameTranslationKey": "key", "MaxHealth": 10,
        "MotionControllerList": [{"Type": "Walk"}],
        "Instructions": [{"Sensor": {"Type": "Carries", "Item": "Food_Bread"}, "Actions": [{"Type": "Snatch"}]}],
    });
    let script = "hylith.types.sensor('Carries', function(call)
            local player = hylith.players.here()[1]
            return player:count(call.keys.Item) > 0 and player
        end)
        hylith.types.action('Snatch', function(call)
            call.target:send(`{call.npc:role()} snatches your bread`)
            return call.target:take('Food_Bread')
        end)\n"
        .to_owned()
        + &replying("thief", "hylith.npcs.spawn('Thief', {x = 3, y = 1, z = 3})");
    let mut server = boot(builder(&script).file("mods/Main/Server/NPC/Roles/Thief.json", role));
    let player = server.join("Ada");
    run(&mut server, "thief");
    server.tick(30);
    assert!(!server[player].heard("snatches"));
    run(&mut server, "give Ada Food_Bread 2");
    server.tick(60);
    assert!(server[player].heard("Thief snatches your bread"));
    assert_eq!((server[player].count("Food_Bread"), usage(&mut server, "Main").last_error), (0, None));
}
