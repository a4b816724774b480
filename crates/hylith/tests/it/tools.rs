use std::path::Path;

use serde_json::{Value, json};

use crate::process::run;
use crate::{flat_folder, shared, write};

fn packet(command: &str, input: &str) -> (i32, Vec<Value>) {
    let finished = run(Path::new("."), &["packet", command], input);
    (finished.code, finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn a_bad_packet_line_gives_an_error_and_the_rest_go_on() {
    let input = "{\"packet\": \"SetGameMod\"}\nnot json\n{\"packet\": 101, \"hex\": \"07\"}\r\n{\"packet\": \"SetGameMode\", \"hex\": \"01\"}";
    let (code, lines) = packet("decode", input);
    assert_eq!(lines[0], json!({"error": "there is no packet \"SetGameMod\"; did you mean `SetGameMode`?"}));
    assert!(lines[1]["error"].as_str().unwrap().starts_with("the line is not JSON"));
    assert_eq!(lines[2], json!({"error": "GameMode, at byte 1: there is no member 7"}));
    assert_eq!((code, &lines[3]), (1, &json!({"packet": "SetGameMode", "value": {"gameMode": "Creative"}})));
    assert_eq!(packet("encode", &lines[3].to_string()), (0, vec![json!({"packet": "SetGameMode", "hex": "01"})]));
}

#[test]
#[ignore = "needs ../shared"]
fn every_vector_goes_through_the_packet_command() {
    let text = std::fs::read_to_string(shared("data/wire-vectors.jsonl")).unwrap();
    let vectors: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let only = |key: &str| {
        vectors.iter().map(|vector| json!({"packet": vector["packet"], key: vector[key]})).collect::<Vec<_>>()
    };
    let lines = |values: Vec<Value>| values.iter().map(|value| format!("{value}\n")).collect::<String>();
    assert!(packet("decode", &lines(only("hex"))) == (0, only("value")));
    assert!(packet("encode", &lines(only("value"))) == (0, only("hex")));
}

#[test]
#[ignore = "needs ../shared"]
fn world_stats_equal_the_expected_figures() {
    for name in ["adventure-2026-01", "adventure-2026-05", "converted-2026-04", "creative-2026-06", "flat-2026-03"] {
        let world = shared("data/worlds").join(name);
        let expected: Value = serde_json::from_slice(&std::fs::read(world.join("expected.json")).unwrap()).unwrap();
        let stats = run(&world, &["world", "stats", ".", "--json"], "");
        let wanted =
            json!({"chunks": expected["chunks"], "blocks": expected["blocks"], "entities": expected["entities"]});
        assert!(stats.code == 0 && serde_json::from_str::<Value>(&stats.stdout).unwrap() == wanted, "{name}");
    }
}

#[test]
fn world_stats_tell_a_wrong_folder_from_a_damaged_one() {
    let dir = flat_folder();
    write(dir.path(), "config.json", r#"{"Version": 4, "ServerName": "A server, not a world"}"#);
    for folder in [".", "universe"] {
        let wrong = run(dir.path(), &["world", "stats", folder], "");
        assert!(wrong.code == 2 && wrong.stderr.contains("worlds/default?"), "{}", wrong.stderr);
    }
    write(dir.path(), "universe/worlds/default/chunks/0.0.region.bin", [7; 5000]);
    let damaged = run(dir.path(), &["world", "stats", "universe/worlds/default", "--json"], "");
    assert!(damaged.code == 1 && damaged.stderr.contains("0.0.region.bin"), "{}", damaged.stderr);
    assert_eq!(serde_json::from_str::<Value>(&damaged.stdout).unwrap()["damaged"].as_array().unwrap().len(), 1);
}
