//! Variants, parameters and expressions.

use hylith_npc_assets::{Bestiary, MotionController, Unusable};
use serde_json::json;

use crate::{codes, load};

const TEMPLATE: &str = r#"{
    "Type": "Abstract",
    "Parameters": {
        "Health": {"Value": 10}, "Speed": {"Value": 2}, "Look": {"Value": "Woolback"}, "Tame": {"Value": false},
        "Mates": {"Value": [], "TypeHint": "String"}, "Secret": {"Value": 1, "Private": true}, "ViewRange": {"Value": 9}
    },
    "Appearance": {"Compute": "Look"}, "MaxHealth": {"Compute": "Health"}, "NameTranslationKey": "key",
    "Invulnerable": {"Compute": "Tame"}, "FlockSpawnTypes": {"Compute": "Mates"}, "DefaultPlayerAttitude": "Hostile",
    "InitialMotionController": "Fly",
    "MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": {"Compute": "Speed * 2"}}, {"Type": "Ride"}, {"Type": "Fly"}]
}"#;

fn variant(modify: &str) -> Bestiary {
    let variant = format!(r#"{{"Type": "Variant", "Reference": "Template", "Modify": {modify}}}"#);
    load(&[("Roles/Template", TEMPLATE), ("Roles/Test", &variant)])
}

fn computed(parameter: &str, expression: &str) -> Bestiary {
    variant(&json!({parameter: {"Compute": expression}}).to_string())
}

#[test]
fn a_variant_sets_the_parameters_of_its_template() {
    let bestiary = variant(r#"{"Health": 38, "Speed": 4, "Look": "brigand", "Mates": ["Test"], "_CombatConfig": {}}"#);
    let role = bestiary.roles.get("Test").unwrap();
    assert_eq!((role.max_health, &*role.model, &*role.flock_roles), (38.0, "Brigand", &["Test".to_owned()][..]));
    assert!(
        matches!(role.controllers[..], [MotionController::Fly(_), MotionController::Walk(walk)] if walk.speed == 8.0)
    );
    assert_eq!((role.player_attitude, role.despawn_time.as_secs_f64()), (hylith_npc_assets::Attitude::Hostile, 0.0));
    assert_eq!(bestiary.roles.get("Template").unwrap_err(), Unusable::Template);
    assert_eq!(codes(&bestiary), [""; 0]);
}

#[test]
fn a_middle_variant_passes_on_only_what_it_computes() {
    let middle = r#"{"Type": "Variant", "Reference": "Template", "Modify": {"Health": {"Compute": "Health + 1"}},
        "Parameters": {"Health": {"Value": 20}, "Tame": {"Value": false}}}"#;
    let top = r#"{"Type": "Variant", "Reference": "Middle", "Parameters": {"Own": {"Value": 15}},
        "Modify": {"Health": {"Compute": "Own * 2"}, "Tame": true}}"#;
    let skipping = r#"{"Type": "Variant", "Reference": "Middle", "Modify": {"Speed": 1}}"#;
    let files = [("Roles/Template", TEMPLATE), ("Roles/Middle", middle), ("Roles/Top", top), ("Roles/Skip", skipping)];
    let roles = load(&files).roles;
    let (middle, top) = (roles.get("Middle").unwrap(), roles.get("Top").unwrap());
    assert_eq!((middle.max_health, top.max_health, top.is_invulnerable), (21.0, 31.0, false));
    assert!(matches!(roles.get("Skip"), Err(Unusable::Broken(reason)) if reason.contains("`Middle` does not declare")));
}

#[test]
fn a_wrong_modify_breaks_the_role() {
    for (modify, code) in [
        (r#"{"Helth": 1}"#, "unknown-parameter"),
        (r#"{"Secret": 2}"#, "unknown-parameter"),
        (r#"{"Health": "5"}"#, "wrong-type"),
        (r#"{"Health": null}"#, "wrong-type"),
        (r#"{"Mates": [1]}"#, "wrong-type"),
        (r#"{"Health": 0}"#, "out-of-range"),
        ("[]", "wrong-type"),
    ] {
        let bestiary = variant(modify);
        assert!(matches!(bestiary.roles.get("Test"), Err(Unusable::Broken(_))), "{modify}");
        assert_eq!(codes(&bestiary), [code], "{modify}");
        assert!(bestiary.diagnostics[0].file.as_ref().unwrap().ends_with("/Test.json"), "{modify}");
    }
}

#[test]
fn operators_bind_in_the_documented_order() {
    for (expression, value) in [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("(1 + 2) * 3", 9.0),
        ("2 ** 3 ** 2", 512.0),
        ("-2 ** 2 + +1", 5.0),
        ("20 - 5 - 3", 12.0),
        ("17 % 5 * 2", 4.0),
        ("1 | 6 ^ 3 & 2", 5.0),
        ("~-4 + 1e1 + .5", 13.5),
        ("min(3, max(1, 2)) * PI / PI", 2.0),
        ("min(1 / 0, 7)", 7.0),
    ] {
        assert_eq!(computed("Health", expression).roles.get("Test").unwrap().max_health, value, "{expression}");
    }
    for (expression, value) in [
        ("true || false && false", true),
        ("1 < 2 == 2 >= 3", false),
        ("!(1 + 1 != 2) && 2 <= 2 && 3 > 2", true),
        (r#"isEmpty('') && !isEmpty("a\"") && 'a' == "a""#, true),
        ("isEmptyStringArray([]) && !isEmptyStringArray(['a', 'b'])", true),
        ("isEmptyNumberArray(makeRange(2))", false),
    ] {
        assert_eq!(computed("Tame", expression).roles.get("Test").unwrap().is_invulnerable, value, "{expression}");
    }
}

#[test]
fn wrong_expressions_are_errors() {
    let (deep, signs, long) = ("(".repeat(2000), "-".repeat(2000) + "1", "1+".repeat(3000) + "1");
    let wrong =
        ["", "1 +", "1 2", "(1", "1 = 1", "1 + 'a'", "!1", "'open", "[1, 'a']", "min(1)", "sin(1)", "1 / 0", "0 / 0"];
    let cases = wrong.map(|text| (text, "expression")).into_iter();
    for (text, code) in
        cases.chain([("Other", "unknown-parameter"), (&deep, "limit"), (&signs, "limit"), (&long, "limit")])
    {
        assert_eq!(codes(&computed("Health", text)), [code], "{text:.20}");
    }
}

#[test]
fn random_numbers_are_the_same_at_every_load() {
    let health = || computed("Health", "randomInRange(10, 20) + random()").roles.get("Test").unwrap().max_health;
    let first = health();
    assert!(first > 10.0 && first < 21.0 && first == health());
}

#[test]
fn a_role_says_what_it_lacks() {
    let bestiary = load(&[
        ("Roles/Template", TEMPLATE),
        ("Roles/Orphan", r#"{"Type": "Variant", "Reference": "Elsewhere"}"#),
        ("Roles/Grandchild", r#"{"Type": "Variant", "Reference": "Orphan"}"#),
        ("Roles/Unseen", r#"{"Type": "Variant", "Reference": "Template", "Modify": {"Look": "Heir"}}"#),
        ("Roles/Giant", r#"{"Type": "Variant", "Reference": "Template", "Modify": {"Look": "Giant"}}"#),
        ("Roles/Circle", r#"{"Type": "Variant", "Reference": "Circle"}"#),
        ("Roles/!Draft", "{"),
        ("Roles/Trial", r#"{"Type": "Generic", "TestType": "x"}"#),
        ("Models/Heir", r#"{"Parent": "Outlander"}"#),
        ("Models/Giant", r#"{"Parent": "Woolback", "MaxScale": 100}"#),
    ]);
    let reason = |id| bestiary.roles.get(id).unwrap_err();
    assert_eq!(reason("Grandchild"), Unusable::NeedsMissingAsset { kind: "role", id: "Elsewhere".into() });
    assert_eq!(reason("Unseen"), Unusable::NeedsMissingAsset { kind: "model", id: "Outlander".into() });
    assert_eq!([reason("!Draft"), reason("Trial")], [Unusable::Missing, Unusable::Missing]);
    assert_eq!(codes(&bestiary), ["reference-cycle", "limit", "missing-reference", "broken-reference"]);
}

#[test]
fn role_files_may_be_written_loosely_and_huge_speeds_are_lowered() {
    let role = "\u{feff}{ // A note.\n Type: Variant, 'Reference': 'Template', Modify: {Speed: 1e9}}";
    let bestiary = load(&[("Roles/Template", TEMPLATE), ("Roles/Test", role)]);
    let role = bestiary.roles.get("Test").unwrap();
    assert!(matches!(role.controllers[1], MotionController::Walk(walk) if walk.speed == 256.0));
    assert_eq!(role.origin.vanilla_differences, ["Hylith lowers `MaxWalkSpeed` to 256"]);
    assert_eq!(codes(&bestiary), ["limit"]);
}
