//! The mods that `hylith new` writes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hylith_check::{self as check, Options, Template, TemplateError, Workspace};
use hylith_packs::{Diagnostics, Value};

use crate::Files;
use crate::editing::findings_in;
use crate::workbench::Workbench;

const ALL: [Template; 3] = [Template::Creature, Template::Item, Template::Terrain];

/// A base game with just what the templates name.
const BASE: Files<'_> = &[
    ("Items/Ingredient_Hide_Light", "{}"),
    ("Items/Ingredient_Stick", "{}"),
    ("Items/Rock_Stone", r#"{"BlockType": {}}"#),
    ("Items/Rock_Stone_Cobble", r#"{"BlockType": {}}"#),
    ("Items/Soil_Dirt", r#"{"BlockType": {}}"#),
    ("Items/Soil_Grass", r#"{"BlockType": {}}"#),
    ("Items/Bench", r#"{"BlockType": {"Bench": {"Id": "Workbench", "Categories": [{"Id": "Workbench_Crafting"}]}}}"#),
    ("Item/Block/Fluids/Water_Source", "{}"),
    ("Item/Category/Blocks", r#"{"Children": [{"Id": "Rocks"}]}"#),
    ("Item/Category/Items", r#"{"Children": [{"Id": "Weapons"}]}"#),
    ("Item/Unarmed/Gathering/Rocks", "{}"),
    ("Entity/Damage/Physical", "{}"),
    ("Sets/Soil", "{}"),
    ("Environments/Env_Zone1_Plains", r#"{"WeatherForecasts": {}, "SpawnDensity": 0.5}"#),
    ("Environments/Env_Zone1_Forests", r#"{"Parent": "Env_Zone1_Plains"}"#),
];

/// The keys whose strings are the author's own words, so that no spelling of them is wrong. The height that is named
/// `Water` is missed where it is used, and not where it is declared.
const FREE_TEXTS: [&str; 5] = ["Group", "Name", "Description", "Seed", "$Comment"];

fn assert_no_findings(template: Template, assets: Option<&Path>) {
    let folder = tempfile::tempdir().unwrap();
    let mut options = Options::default();
    (options.packs, options.assets) = (vec![folder.path().join("night-owls")], assets.map(Path::to_owned));
    assert_eq!(template.write(&options.packs[0]).unwrap().prefix, "Night_Owls");
    assert_eq!(check::run(&options).unwrap().findings, [], "{template:?} on {assets:?}");
}

#[test]
fn a_new_mod_has_no_findings() {
    for template in ALL {
        assert_no_findings(template, None);
        assert_no_findings(template, Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/starter")));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_new_mod_has_no_findings_on_the_base_game() {
    for template in ALL {
        assert_no_findings(template, Some(&crate::real::shared("data/base-game")));
    }
}

#[test]
fn nothing_is_written_over_and_a_name_must_give_an_id() {
    let bench = Workbench::new();
    let (taken, repository) =
        (bench.write("taken", &[("notes.txt", "")]), bench.write("repository", &[(".git/HEAD", "")]));
    assert!(matches!(Template::Item.write(&taken), Err(TemplateError::Occupied(_))));
    assert!(matches!(Template::Item.write(&taken.join("notes.txt")), Err(TemplateError::Occupied(_))));
    assert!(matches!(Template::Item.write(&bench.root().join("42")), Err(TemplateError::Name(_))));
    assert_eq!(Template::Item.write(&repository).unwrap().prefix, "Repository");
}

/// One way to break a file: the text to write in a place.
type Break = (Range<usize>, String);

/// Misspells each key and each name in and below a value, and gives each value another type.
fn breaks(value: &Value, key: &str, random: &mut fastrand::Rng, all: &mut Vec<Break>) {
    let mut misspell = |text: &Value| {
        let mut wrong = text.span().text().to_owned();
        wrong.insert(random.usize(2..wrong.len()), random.choice(['q', 'j']).unwrap());
        (text.span().range(), wrong)
    };
    let is_import_or_text = value.as_str().is_some_and(|text| text.starts_with("server."));
    if value.as_str().is_some() && (!FREE_TEXTS.contains(&key) || is_import_or_text) {
        all.push(misspell(value));
    }
    let members = value.as_object().unwrap_or_default().iter().filter(|(name, _)| name.as_str() != Some("$Comment"));
    // A model may give its sets of animations any names.
    if key != "AnimationSets" {
        all.extend(members.clone().map(|(name, _)| misspell(name)));
    }
    if !key.is_empty() {
        all.push((value.span().range(), if value.as_bool().is_some() { "[7]" } else { "true" }.to_owned()));
    }
    for (name, member) in members {
        breaks(member, name.as_str().unwrap(), random, all);
    }
    for item in value.as_array().unwrap_or_default() {
        breaks(item, key, random, all);
    }
}

#[test]
fn breaking_any_key_or_reference_of_a_template_gets_a_finding_in_that_place() {
    let (mut random, mut count, mut missed) = (fastrand::Rng::with_seed(18), 0, Vec::new());
    for template in ALL {
        let mut bench = Workbench::new().base(BASE);
        let root = bench.root().join("Mod");
        let made = template.write(&root).unwrap();
        bench.options.packs = vec![root.clone()];
        let sound = Workspace::open(&bench.options).unwrap();
        assert_eq!(sound.report().findings, []);
        for path in made.files.iter().filter(|path| Path::new(path).extension().is_some_and(|ending| ending == "json"))
        {
            let location = format!("{}/{path}", root.display());
            let (json, mut all) =
                (sound.file(&location).unwrap().read_json(&mut Diagnostics::new()).unwrap(), Vec::new());
            breaks(&json, "", &mut random, &mut all);
            for (range, wrong) in all {
                let mut text = json.span().source().text().to_owned();
                text.replace_range(range.clone(), &wrong);
                let broken = sound.reopen(&BTreeMap::from([(location.clone(), text.into())])).unwrap();
                let findings = findings_in(&broken, &location);
                if !findings.iter().any(|finding| finding.range.as_ref().is_some_and(|own| own.start == range.start)) {
                    let others: Vec<String> = findings.iter().map(ToString::to_string).collect();
                    missed.push(format!("{path}: {:.40} as {wrong}: {others:?}", &json.span().source().text()[range]));
                }
                count += 1;
            }
        }
    }
    assert!(missed.is_empty(), "{} of {count}: {missed:#?}", missed.len());
    assert!(count > 600, "{count}");
}
