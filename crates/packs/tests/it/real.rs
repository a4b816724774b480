use std::path::Path;

use hylith_packs::{AssetType, Diagnostics, PackOptions, Packs, Severity, Version};

use crate::codes;

fn open(name: &str) -> Packs {
    let mut options = PackOptions::default();
    options.packs.push(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/packs").join(name));
    options.allow_missing_dependencies = true;
    Packs::open(Vec::new(), &options).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn public_mods_open_and_all_their_files_parse() {
    for (name, id, inside, outside) in [
        ("alecs-cats", "Alechilles:Alec's Cats!", "0.5.3", "0.6.0"),
        ("hydragon", "Alechilles:HyDragon", "0.6.0-pre.2", "0.7.0"),
        ("hydragon-broken-beacons", "Alechilles:HyDragon", "0.5.0", "0.4.0"),
        ("marker-test", "MarkerTest:MarkerTest", "0.7.7", "0.7.4"),
        ("raynor-npcs", "Raynor:Raynor NPCs", "0.6.0-pre.4", "0.7.0"),
    ] {
        let packs = open(name);
        let pack = packs.get(id).unwrap();
        let admits =
            |version| pack.manifest().server_version.as_ref().unwrap().contains(&Version::parse(version).unwrap());
        assert!(admits(inside) && !admits(outside), "{name}");
        assert!(packs.diagnostics().iter().all(|finding| finding.severity == Severity::Note), "{name}");

        let mut diagnostics = Diagnostics::new();
        let roles =
            packs.load(&AssetType::new("role", "NPC/Roles").without_parents(), &mut diagnostics, |_, _| Some(()));
        assert_eq!(roles.len(), pack.files_in("Server/NPC/Roles").len());
        assert!(pack.files_in("Server").all(|file| file.read_json(&mut diagnostics).is_some()));
        assert_eq!(codes(&diagnostics), [""; 0], "{name}");
    }
    assert_eq!(codes(open("tamework-scarecrow").diagnostics()), ["build-placeholder", "server-version", "java-plugin"]);
}
