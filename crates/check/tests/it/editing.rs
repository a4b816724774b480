//! Checking one edited file gives what checking its whole pack does.

use std::collections::BTreeMap;

use hylith_check::{Options, Workspace};
use hylith_packs::Diagnostic;

use crate::real::shared;
use crate::workbench::{BASE, Workbench, summary};

/// The findings in one file, as an editor shows them.
pub(crate) fn findings_in(workspace: &Workspace, location: &str) -> Vec<Diagnostic> {
    workspace.report().findings.iter().filter(|finding| finding.file.as_deref() == Some(location)).cloned().collect()
}

#[test]
fn an_edit_is_seen_by_its_own_file_at_once_and_by_others_after_a_whole_check() {
    let bench =
        Workbench::new().base(BASE).pack("mod", &[("Items/Lamp", "{}"), ("Items/Torch", r#"{"BlockType": "Lamp"}"#)]);
    let mut workspace = Workspace::open(&bench.options).unwrap();
    let [lamp, torch] =
        ["Lamp", "Torch"].map(|id| format!("{}/mod/Server/Item/Items/{id}.json", bench.root().display()));
    let text = r#"{"BlockType": {"Materal": "Solid"}}"#;
    workspace.edit(&lamp, text);
    assert_eq!((findings_in(&workspace, &lamp)[0].code, findings_in(&workspace, &torch).len()), ("unknown-key", 1));
    let whole = workspace.reopen(&BTreeMap::from([(lamp, text.into())])).unwrap();
    assert_eq!(summary(&whole.report().findings), [(hylith_packs::Severity::Warning, "unknown-key")]);
}

#[test]
#[ignore = "needs ../shared"]
fn files_of_the_public_mods_get_the_same_findings_alone() {
    for pack in
        ["packs-items/endgame", "packs-items/memento-mori", "packs-items/shimmer-shrubs", "packs-npcs/orbis-galactic"]
    {
        let mut options = Options::default();
        (options.packs, options.assets) = (vec![shared(&format!("data/{pack}"))], Some(shared("data/base-game")));
        let whole = Workspace::open(&options).unwrap();
        let files: Vec<_> =
            whole.file(&format!("{}/manifest.json", options.packs[0].display())).unwrap().pack().files().collect();
        // Without optimisation, every file would take minutes.
        for file in files.into_iter().step_by(11) {
            let (location, mut edited) = (file.location(), whole.clone());
            edited.edit(&location, &format!("{} ", String::from_utf8_lossy(&file.read().unwrap())));
            let shown = |workspace| {
                findings_in(workspace, &location).iter().map(|found| (found.code, found.line)).collect::<Vec<_>>()
            };
            assert_eq!(shown(&edited), shown(&whole), "{location}: {:#?}", findings_in(&edited, &location));
        }
    }
}
