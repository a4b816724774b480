//! The input is the text of an expression, which a role computes its health and its flock from.

use hylith_content::Content;
use hylith_npc_assets::Bestiary;
use hylith_packs::{Pack, PackOptions, Packs};
use serde_json::json;

use crate::{packs, within};

pub(crate) fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let plain = json!({"MaxHealth": {"Compute": text}});
    let roles = [
        ("Plain", plain),
        ("Bracketed", json!({"MaxHealth": {"Compute": format!("({text})")}})),
        ("Flocking", json!({"MaxHealth": 1, "FlockSpawnTypes": {"Compute": text}})),
    ];
    let roles = roles.map(|(name, mut role)| {
        role["Type"] = "Generic".into();
        role["Appearance"] = "Look".into();
        role["NameTranslationKey"] = "key".into();
        role["MotionControllerList"] = json!([{"Type": "Walk"}]);
        role["Parameters"] = json!({
            "Ten": {"Value": 10}, "Tame": {"Value": false}, "Name": {"Value": "Plain"},
            "Names": {"Value": ["Plain"]}, "Range": {"Value": [1, 2]}, "None": {"Value": [], "TypeHint": "String"},
        });
        (format!("Server/NPC/Roles/{name}.json"), role.to_string().into_bytes())
    });
    let others = [
        ("manifest.json", packs::MANIFEST),
        ("Common/NPC/Look.blockymodel", "{}"),
        ("Common/NPC/Look.png", ""),
        ("Server/Models/Look.json", MODEL),
    ];
    let files = others.map(|(path, text)| (path.to_owned(), text.as_bytes().to_vec())).into_iter().chain(roles);
    let packs = Packs::open(vec![Pack::from_files("mod", files).unwrap()], &PackOptions::default()).unwrap();
    let content = Content::examine(&packs).unwrap();
    let bestiary = within((4 << 20) + 4096 * input.len(), || Bestiary::load(&content));
    bestiary.diagnostics.iter().for_each(packs::show);

    let health = |role| bestiary.roles.get(role).ok().map(|role| role.max_health);
    let Some(plain) = health("Plain") else {
        assert!(!bestiary.diagnostics.is_empty(), "a role was left out without a word");
        return false;
    };
    assert!(plain.is_finite() && plain > 0.0, "{plain}");
    let is_at_a_limit = bestiary.diagnostics.iter().any(|finding| finding.code == "limit");
    if !text.contains("random") && !is_at_a_limit {
        assert_eq!(health("Bracketed"), Some(plain));
    }
    true
}

pub(crate) const MODEL: &str = r#"{
    "Model": "NPC/Look.blockymodel", "Texture": "NPC/Look.png",
    "HitBox": {"Min": {"X": -0.5, "Y": 0, "Z": -0.5}, "Max": {"X": 0.5, "Y": 1, "Z": 0.5}}
}"#;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "Ten",
        "1 + 2 * (3 - -4) ** 2 / 5 * 10 % 100",
        "max(Ten, 1.5e1) + min(PI, 3)",
        "~-9 & 12 | 3 ^ 1",
        "randomInRange(1, 1) + random() * 0",
        "!Tame && Ten >= 3 || Name != 'a\\'b' == true",
        "isEmpty(\"\") ^ isEmptyStringArray(None) | isEmptyNumberArray(makeRange(2))",
        "[Name, 'Plain']",
    ];
    seeds.map(Into::into).into()
}
