//! Mistakes in `.lang` files.

use hylith_content::reading::lang;
use hylith_packs::{Diagnostic, Diagnostics, Edit, Fix, PackFile, Span, limits};
use rustc_hash::FxHashMap;

use crate::catalog::starts_with;

pub(crate) fn examine(file: &PackFile, findings: &mut Diagnostics) {
    let Some(source) = file.read_text(findings) else { return };
    let path = if starts_with(file.path(), lang::FOLDER) { lang::language_and_path(file) } else { None };
    let prefix = path.map(|(_, path)| lang::key_prefix(path));
    let entries = lang::parse(&source, findings);
    let mut first_places: FxHashMap<&str, &Span> = FxHashMap::default();
    let mut own = Vec::new();
    for lang::Entry { key: place, text, .. } in &entries {
        let key = place.text();
        if let Some(first) = first_places.get(key) {
            let message = format!("`{key}` is given on line {} too", first.position().0);
            own.push(dropping_the_file("lang-duplicate", message).at(place).with_help("remove one of the two lines"));
        } else {
            first_places.insert(key, place);
        }
        if text.is_empty() {
            let finding = dropping_the_file("lang-empty", format!("`{key}` has no text"));
            own.push(finding.at(place).with_help("write a text after the `=`, or remove the line"));
        }
        if let Some(prefix) = &prefix
            && let Some(rest) = key.strip_prefix(prefix)
        {
            let message = format!("this line gives the key `{prefix}{key}`, since the file's name comes first");
            let finding = Diagnostic::warning("lang-prefix", message).at(place).with_help(format!("write `{rest}`"));
            own.push(finding.with_fix(Fix::likely(vec![Edit::new(place, rest)])));
        }
        if own.len() >= limits::FINDINGS_PER_FILE {
            break;
        }
    }
    findings.extend(own);
}

/// Whether later servers still drop the file is not known, so these are warnings.
fn dropping_the_file(code: &'static str, message: String) -> Diagnostic {
    let mut finding = Diagnostic::warning(code, message);
    finding.consequence = Some("the game's server of February 2026 drops the whole file for this".to_owned());
    finding
}
