//! Draws a mod from the input. Mutated text would hardly ever be a sound interaction, and `packs` tries that already.

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

/// Sound interactions of most types. Each text `LINK` stands for another interaction.
pub(super) static STEPS: LazyLock<Vec<Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("steps.json")).unwrap());

/// What may take the place of a number.
const ODD_NUMBERS: [&str; 12] =
    ["0", "-1", "1", "0.001", "1e-30", "16", "1000", "65536", "2147483647", "-2147483648", "3e38", "-1e300"];
/// How deep drawn interactions nest.
const MAX_DEPTH: usize = 5;

/// The paths and contents of a mod's files. Its item `Wand` has the roots `First` and `Second`.
pub(super) fn draw(choices: &mut Unstructured<'_>) -> Result<Vec<(&'static str, Value)>> {
    let on_impact = json!({"Interactions": ["LINK"]});
    let mut files = vec![
        ("Item/Interactions/Named", json!("LINK")),
        ("Item/RootInteractions/First", json!({"Interactions": ["Named", "LINK"], "Cooldown": {"Cooldown": 0.2}})),
        ("Item/RootInteractions/Second", json!({"Interactions": ["LINK"]})),
        (
            "ProjectileConfigs/Shot",
            json!({
                "Parent": "Starter_Arrow",
                "LaunchForce": 20,
                "SpawnOffset": {"X": 0, "Y": 0, "Z": 0.5},
                "Physics": {"Type": "Standard", "Gravity": 10, "Bounciness": 0.5, "TerminalVelocityAir": 40},
                "Interactions": {"ProjectileHit": on_impact, "ProjectileMiss": on_impact},
            }),
        ),
    ];
    for (_, file) in &mut files {
        fill(file, choices, 0)?;
    }
    let roots = json!({"Primary": "First", "Secondary": "Second"});
    files.push(("Item/Items/Wand", json!({"Parent": "Weapon_Sword_Iron", "MaxStack": 9, "Interactions": roots})));
    Ok(files)
}

/// Draws an interaction for each `LINK`, and replaces some numbers. A choice of zero keeps a number as it is.
fn fill(value: &mut Value, choices: &mut Unstructured<'_>, depth: usize) -> Result<()> {
    match value {
        Value::String(text) if text == "LINK" => {
            let index = choices.int_in_range(0..=STEPS.len())?;
            match STEPS.get(index) {
                Some(step) if depth < MAX_DEPTH => {
                    *value = step.clone();
                    fill(value, choices, depth + 1)?;
                }
                // This may close a circle.
                _ => *value = json!("Named"),
            }
        }
        Value::Number(_) => {
            let choice = usize::from(choices.arbitrary::<u8>()?);
            if choice % 4 == 3 {
                *value = ODD_NUMBERS[choice / 4 % ODD_NUMBERS.len()].parse().unwrap();
            }
        }
        Value::Array(items) => {
            for item in items {
                fill(item, choices, depth)?;
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                fill(member, choices, depth)?;
            }
        }
        _ => {}
    }
    Ok(())
}
