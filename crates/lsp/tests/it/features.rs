//! Each feature of the server, from an editor's request to its answer.

use serde_json::{Value, json};
use url::Url;

use crate::editor::{Editor, write};

const ITEM: &str = "Server/Item/Items/Lamp.json";
const ROLE: &str = "Server/NPC/Roles/Vole.json";
const BIOME: &str = "Server/HytaleGenerator/Biomes/Dunes.json";
const DROPS: &str = "Server/Drops/Loot.json";
const TEXTS: &str = "Server/Languages/en-US/server.lang";

fn editor() -> Editor {
    let drops = r#"{"Container": {"Type": "Single", "Item": {"ItemId": "lamp"}}}"#;
    let role = r#"{"Type": "Variant", "Reference": "Template_Beast"}"#;
    Editor::start(&[(ITEM, "{}"), (ROLE, role), (BIOME, "{}"), (DROPS, drops), (TEXTS, "items.Lamp.name = Lamp")])
}

fn field<'a>(list: &'a Value, name: &str) -> Vec<&'a str> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|item| item[name].as_str().unwrap()).collect()
}

#[test]
fn unsaved_text_gets_diagnostics_in_utf_16_places() {
    let mut editor = editor();
    let found = editor.edit(ITEM, "{\r\n\"$Comment\": \"🐺\", \"MaxStak\": 1}");
    let range = json!({"start": {"line": 1, "character": 18}, "end": {"line": 1, "character": 27}});
    assert_eq!(
        (field(&found, "code"), &found[0]["range"], &found[0]["severity"]),
        (vec!["unknown-key"], &range, &json!(2))
    );
    assert_eq!(field(&editor.edit(ITEM, r#"{"MaxStack": "#), "code"), ["json-syntax"]);
    assert_eq!(field(&editor.edit(ITEM, r#"{"Parent": "Peble"}"#), "code"), ["missing-parent"]);
    assert_eq!(editor.edit(ITEM, r#"{"Parent": "Twine", "Icon": "Icons/Pebble.png"}"#), json!([]));
    assert_eq!(field(&editor.edit(TEXTS, "a = 1\na = 2"), "code"), ["lang-duplicate"]);
    assert_eq!(std::fs::read_to_string(editor.path(ITEM)).unwrap(), "{}");
    editor.quit();
}

#[test]
fn saving_finds_new_files_and_what_an_edit_does_to_others() {
    let editor = editor();
    let save = || editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri(TEXTS)}}));
    std::fs::remove_file(editor.path(ITEM)).unwrap();
    save();
    assert_eq!(field(&editor.published(DROPS, |_params| true), "code"), ["missing-reference"]);
    write(&editor.path("Server/Item/Items/Lights/Lamp.json"), "{}");
    save();
    assert_eq!(editor.published(DROPS, |_params| true), json!([]));
    editor.quit();
}

#[test]
fn keys_types_and_ids_are_completed() {
    let mut editor = editor();
    let chain = |inner: &str| format!(r#"{{"Interactions": {{"Use": {{"Interactions": [{inner}]}}}}}}"#);
    let role = |sensor: &str| format!(r#"{{"Type": "Abstract", "Instructions": [{{"Sensor": {sensor}}}]}}"#);
    for (file, marked, offered, not_offered) in [
        (ITEM, r#"{"Scale": 1, "Ma|}"#.to_owned(), &["MaxStack", "Quality", "Parent"][..], "Scale"),
        (ITEM, r#"{"BlockType": {|}}"#.to_owned(), &["Material", "BlockSoundSetId"], "MaxStack"),
        (ITEM, r#"{"BlockType": {"Material": |}}"#.to_owned(), &["Empty", "Solid"], "Pebble"),
        (ITEM, r#"{"DropOnDeath": t|}"#.to_owned(), &["true", "false"], "Pebble"),
        (ITEM, r#"{"Recipe": {"Input": [{"ItemId": "|"#.to_owned(), &["Lamp", "Twine", "Pebble"], "Wait"),
        (ITEM, r#"{"Icon": "|"}"#.to_owned(), &["Icons/Pebble.png"], "Pebble"),
        (ITEM, r#"{"TranslationProperties": {"Name": "|"}}"#.to_owned(), &["server.items.Lamp.name"], "Lamp"),
        (ITEM, r#"{"Interactions": {"|"}}"#.to_owned(), &["Primary", "Use"], "Interactions"),
        (ITEM, chain(r#""|""#), &["Wait"], "Pebble"),
        (ITEM, chain(r#"{"Type": "|"}"#), &["Simple", "Charging"], "Wait"),
        (ITEM, chain(r#"{"Type": "Repeat", |}"#), &["ForkInteractions", "RunTime"], "Selector"),
        (ITEM, chain(r#"{"Type": "DamageEntity", "DamageCalculator": {"BaseDamage": {|}}}"#), &["Physical"], "Type"),
        (BIOME, r#"{"TintProvider": {"Type": "|"}}"#.to_owned(), &["Constant", "DensityDelimited"], "Sum"),
        (ROLE, r#"{"Type": "Variant", "Reference": "Template_Beast", "Modify": {|}}"#.to_owned(), &["Health"], "Type"),
        (ROLE, r#"{"Type": "Variant", "Reference": "|"}"#.to_owned(), &["Template_Beast"], "Small"),
        (ROLE, r#"{"Type": "Generic", "Appearance": "|"}"#.to_owned(), &["Small"], "Pebble"),
        (ROLE, role(r#"{"Type": "|"}"#), &["Player", "State"], "Wander"),
        (ROLE, role(r#"{"Type": "Player", |}"#), &["Range", "Filters"], "State"),
    ] {
        let answer = editor.ask("completion", file, &marked);
        let labels = field(&answer["items"], "label");
        assert!(
            offered.iter().all(|label| labels.contains(label)) && !labels.contains(&not_offered),
            "{marked}: {labels:?}"
        );
    }
    let answer = editor.ask("completion", ITEM, r#"{"MaxS|}"#);
    let item = answer["items"].as_array().unwrap().iter().find(|item| item["label"] == "MaxStack").unwrap();
    let range = json!({"start": {"line": 0, "character": 1}, "end": {"line": 0, "character": 6}});
    assert_eq!(item["textEdit"], json!({"range": range, "newText": "\"MaxStack\": "}));
    editor.quit();
}

#[test]
fn hovering_gives_the_meaning_the_default_and_the_inherited_value() {
    let mut editor = editor();
    for (file, marked, says) in [
        (
            ITEM,
            r#"{"Parent": "Pebble", "Max|Stack": 3}"#,
            &["the most that one slot holds", "Default: `100`", "Pebble.json: `25`"][..],
        ),
        (
            ITEM,
            r#"{"Parent": "Pebble", "BlockType": {"Mat|erial": "Empty"}}"#,
            &["`Empty`, `Solid`", "Pebble.json: `\"Solid\"`"],
        ),
        (ITEM, r#"{"Fuel|Quality": 2}"#, &["the seconds for which it burns", "Default: `1`"]),
        (
            ITEM,
            r#"{"TranslationProperties": {"Name": "server.items.Pe|bble.name"}}"#,
            &["> A pebble", "`Hytale:Hytale`"],
        ),
        (
            ROLE,
            r#"{"Type": "Variant", "Reference": "Template_Beast", "Modify": {"He|alth": 9}}"#,
            &["its hit points", "`5`"],
        ),
    ] {
        let answer = editor.ask("hover", file, marked);
        let text = answer["contents"]["value"].as_str().unwrap_or_default();
        assert!(says.iter().all(|part| text.contains(part)), "{marked}: {text}");
    }
    editor.quit();
}

#[test]
fn definitions_are_found_in_the_pack_its_dependencies_and_a_zipped_base_game() {
    let mut editor = editor();
    for (marked, holds) in [
        (r#"{"Parent": "Peb|ble"}"#, "\"MaxStack\": 25"),
        (r#"{"Recipe": {"Input": [{"ItemId": "Tw|ine"}]}}"#, "{}"),
        (r#"{"TranslationProperties": {"Name": "server.items.La|mp.name"}}"#, "= Lamp"),
    ] {
        let answer = editor.ask("definition", ITEM, marked);
        let path = Url::parse(field(&answer, "uri")[0]).unwrap().to_file_path().unwrap();
        assert!(std::fs::read_to_string(path).unwrap().contains(holds), "{marked}");
    }
    editor.quit();
}

#[test]
fn references_are_found_across_files_and_in_unsaved_text() {
    let mut editor = editor();
    let text =
        r#"{"TranslationProperties": {"Name": "server.items.Lamp.name"}, "Recipe": {"Input": [{"ItemId": "La|mp"}]}}"#;
    let answer = editor.ask("references", ITEM, text);
    assert_eq!(field(&answer, "uri"), [editor.uri(DROPS), editor.uri(ITEM)]);
    assert_eq!(answer[0]["range"]["start"], json!({"line": 0, "character": 52}));
    assert_eq!(field(&editor.ask("references", TEXTS, "items.La|mp.name = Lamp"), "uri"), [editor.uri(ITEM)]);
    assert_eq!(field(&editor.ask("references", ITEM, "|{}"), "uri"), [editor.uri(DROPS)]);
    editor.quit();
}

#[test]
fn quick_fixes_write_what_was_meant() {
    let mut editor = editor();
    for (marked, new_text, is_certain) in [
        (r#"{"Max|Stak": 1}"#, "\"MaxStack\"", false),
        (r#"{"Parent": "Pe|ble"}"#, "\"Pebble\"", false),
        (r#"{"MaxStack": "|5"}"#, "5", true),
        (r#"{"Scale": 1 "Max|Stack": 5}"#, ",", false),
    ] {
        let actions = editor.ask("codeAction", ITEM, marked);
        assert_eq!(field(&actions[0]["edit"]["changes"][editor.uri(ITEM)], "newText"), [new_text], "{marked}");
        assert_eq!(actions[0]["isPreferred"], is_certain);
    }
    editor.quit();
}

#[test]
fn nonsense_gets_an_answer_and_does_no_harm() {
    let mut editor = editor();
    assert_eq!(editor.request("textDocument/rename", json!({})), json!({"error": -32601}));
    for params in [
        json!(null),
        json!({"textDocument": {"uri": "untitled:1"}}),
        json!({"textDocument": {"uri": editor.uri(ITEM)}}),
    ] {
        editor.notify("textDocument/didChange", params.clone());
        assert_eq!(editor.request("textDocument/hover", params), Value::Null);
    }
    assert_eq!(editor.edit(ITEM, "\u{feff}{ }"), json!([]));
    editor.quit();
}
