//! The input is a role's file, or after a zero byte a component's, which the role may refer to.

use hylith_content::Content;
use hylith_npc_assets::Bestiary;
use hylith_npc_assets::tree::{Class, Instruction, Tree};
use hylith_packs::{Pack, PackOptions, Packs};

use crate::{expressions, packs, within};

pub(crate) fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let files = [
        ("manifest.json", packs::MANIFEST.as_bytes()),
        ("Common/NPC/Look.blockymodel", b"{}"),
        ("Common/NPC/Look.png", b""),
        ("Server/Models/Look.json", expressions::MODEL.as_bytes()),
        ("Server/NPC/Roles/Role.json", parts.next().unwrap_or_default()),
        ("Server/NPC/Roles/Part.json", parts.next().unwrap_or(COMPONENT.as_bytes())),
    ];
    let files = files.map(|(path, bytes)| (path.to_owned(), bytes.to_vec()));
    let packs = Packs::open(vec![Pack::from_files("mod", files).unwrap()], &PackOptions::default()).unwrap();
    let content = Content::examine(&packs).unwrap();
    let bestiary = within((64 << 20) + 4096 * input.len(), || Bestiary::load(&content));
    bestiary.diagnostics.iter().for_each(packs::show);

    let Ok(role) = bestiary.roles.get("Role") else { return false };
    let tree = role.tree();
    assert!(tree.faults.is_empty() || !bestiary.diagnostics.is_empty(), "a part was left out without a word");
    for node in &tree.nodes {
        assert!(node.place().contains(".json:"));
    }
    check_numbers(tree, &tree.instructions, 0..tree.nodes.len() as u32);
    tree.faults.is_empty()
}

/// What an NPC remembers is kept by these numbers, so each instruction's must lie within those of the one around it.
fn check_numbers(tree: &Tree, instructions: &[Instruction], mut free: std::ops::Range<u32>) {
    for instruction in instructions {
        assert!(free.start <= instruction.id && instruction.id < instruction.end && instruction.end <= free.end);
        assert_eq!(tree.nodes[instruction.id as usize].class, Class::Instruction);
        check_numbers(tree, instruction.children(), instruction.id + 1..instruction.end);
        free.start = instruction.end;
    }
}

const COMPONENT: &str = r#"{"Type": "Component", "Class": "Instruction",
    "Parameters": {"_ImportStates": ["Done"], "Range": {"Value": 5}},
    "Content": {"Sensor": {"Type": "Player", "Range": {"Compute": "Range"}, "Filters": [{"Type": "LineOfSight"}]},
        "Actions": [{"Type": "ParentState", "State": "Done"}]}}"#;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let instructions = [
        r#"{"Reference": "Part", "Modify": {"Range": 2, "_ExportStates": ["Idle"]}}"#,
        r#"{"Sensor": {"Type": "And", "Sensors": [{"Type": "Target", "Range": 9}, {"Type": "Flag", "Name": "f"}]},
            "HeadMotion": {"Type": "Aim"}, "BodyMotion": {"Type": "Seek", "StopDistance": 1, "SlowDownDistance": 2}}"#,
        r#"{"Type": "Random", "ExecuteFor": [1, 2], "Instructions": [
            {"Weight": 2, "ActionsBlocking": true, "Actions": [{"Type": "Timeout", "Delay": [1, 2]}, {"Type": "Log", "Message": "m"}]},
            {"BodyMotion": {"Type": "Sequence", "Motions": [{"Type": "Timer", "Time": [1, 2], "Motion": {"Type": "Wander"}}]}}]}"#,
    ];
    let seeds = instructions.map(|instruction| {
        format!(
            r#"{{"Type": "Generic", "Appearance": "Look", "MaxHealth": 9, "NameTranslationKey": "key", "StartState": "Idle",
            "MotionControllerList": [{{"Type": "Walk"}}],
            "Instructions": [{{"Sensor": {{"Type": "State", "State": "Idle"}}, "Instructions": [{instruction}]}}]}}{}{COMPONENT}"#,
            '\0'
        )
    });
    seeds.map(Into::into).into()
}
