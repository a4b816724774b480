//! Reads the generator's files for a checker, which wants every mistake in a file whether or not a world uses it.

use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, Value};

use crate::read::{Library, examine_json, read_structure};
use crate::seed::Prefix;

/// The mistakes in one file, whose path below its pack's root is `path`. The names in it are not looked up, but are
/// marked as links in the file's [trace](hylith_packs::Trace).
pub fn examine_file(content: &Content, path: &str, json: &Value) -> Vec<Diagnostic> {
    let mut findings = Diagnostics::new();
    examine_json(content, path, json, &mut findings);
    findings.into_iter().collect()
}

/// The mistakes that show only when whole structures are put together: cycles of imports, unknown base heights, and
/// limits. This reads all of the generator's files, and the prefabs of these structures.
pub fn examine_structures(content: &Content, ids: &[&str]) -> Vec<Diagnostic> {
    let library = match Library::open(content) {
        Ok(library) => library,
        Err(finding) => return vec![*finding],
    };
    let mut findings = Diagnostics::new();
    for id in ids {
        read_structure(content, &library, id, Prefix::of_world(0, None), &mut findings);
    }
    findings.into_iter().filter(|finding| matches!(finding.code, "cycle" | "missing-height" | "limit")).collect()
}
