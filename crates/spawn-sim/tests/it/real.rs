use std::path::{Path, PathBuf};

use hylith_spawn_sim::Setup;
use serde_json::json;

use crate::stored::snapshot;
use crate::{assert_says, explained, pack, rule, run, simulated};

fn data(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

#[test]
#[ignore = "needs the sample packs in ../shared"]
fn real_packs_give_no_zero_without_a_reason_and_only_the_broken_one_has_errors() {
    for name in
        ["alecs-cats", "hydragon", "hydragon-broken-beacons", "marker-test", "raynor-npcs", "tamework-scarecrow"]
    {
        let mut setup = Setup::default();
        (setup.packs, setup.radius) = (vec![data("packs").join(name)], 2);
        let report = simulated(&setup, &run(None, 0.02));
        assert_eq!(report["errors"].as_array().unwrap().len(), if name.contains("broken") { 3 } else { 0 }, "{name}");
        let rules = report["rules"].as_array().unwrap();
        assert!(!rules.is_empty(), "{name}");
        assert!(rules.iter().all(|rule| rule["spawned"].as_u64() > Some(0) || rule["reason"].is_string()), "{name}");
    }
}

#[test]
#[ignore = "needs the sample worlds in ../shared"]
fn a_real_world_is_left_as_it_was() {
    let world = data("worlds/adventure-2026-01");
    let (_dir, mut setup) = pack(&[("NPC/Spawn/World/Hares", rule("Hare", "Env_Zone1_Mountains", json!({})))]);
    (setup.world, setup.radius) = (Some(world.clone()), 3);
    let before = snapshot(&world);
    assert_eq!(explained(&setup, "Woolback")["verdict"], "blocked");
    assert_eq!(explained(&setup, "Hare")["verdict"], "spawns");
    let report = simulated(&setup, &run(Some("Hare"), 0.05));
    assert_eq!(report["rules"][0]["status"], "spawned");
    assert_says(&report["differs_on_vanilla"], "Stored blocks");
    assert!(snapshot(&world) == before);
}
