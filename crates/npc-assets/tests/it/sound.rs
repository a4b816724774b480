//! Files that the game accepts, and the limits on what roles and flocks inherit.

use serde_json::json;

use crate::{codes, load};

#[test]
fn a_test_role_is_never_an_error() {
    let role = r#"{"Type": "Generic", "TestType": "Normal", "Parameters": {"On": {"Value": {"Compute": "true"}}}}"#;
    assert_eq!(codes(&load(&[("Roles/Test_Attributes", role)])), [""; 0]);
    assert_eq!(codes(&load(&[("Roles/Own", &role.replace("TestType", "Comment"))])), ["wrong-type"]);
}

#[test]
fn variants_and_inline_flocks_inherit_only_up_to_the_limit() {
    let comment = "x".repeat(1 << 20);
    let template = json!({"Type": "Variant", "Reference": "Woolback", "$Comment": comment}).to_string();
    let names: Vec<_> = (0..300).map(|number| format!("Roles/X{number:03}")).collect();
    let variants = names.iter().map(|name| (name.as_str(), r#"{"Type": "Variant", "Reference": "Large"}"#));
    let bestiary = load(&Vec::from_iter(variants.chain([("Roles/Large", template.as_str())])));
    assert!(bestiary.roles.get("X200").is_ok() && bestiary.roles.get("X256").is_err());
    assert!(codes(&bestiary).iter().all(|&code| code == "limit"));

    let entries = vec![json!({"Id": "Woolback", "Weight": 1, "Flock": {"Parent": "Large"}}); 300];
    let beacon = json!({"Environments": ["Env_Zone1_Shores"], "NPCs": entries}).to_string();
    let bestiary = load(&[("Flocks/Large", &json!({"$Comment": comment}).to_string()), ("Beacons/Many", &beacon)]);
    assert_eq!(codes(&bestiary), ["limit"]);
}
