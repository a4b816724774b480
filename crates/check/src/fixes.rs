//! Applies the fixes that are certain to the files on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hylith_packs::{Diagnostic, Edit};

use crate::Report;

/// A file that [`apply_fixes`] has written.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fixed {
    /// Its path.
    pub path: PathBuf,
    /// How many findings were fixed in it.
    pub count: usize,
}

/// Applies the certain fixes of a report. All other bytes of a file stay as they are, and each file is replaced in one
/// step. Files in archives, files that are not Unicode and files that have changed since the check are left alone.
///
/// A fix may uncover another finding, so check again afterwards.
///
/// # Errors
///
/// A file cannot be read or written. The error names it.
pub fn apply_fixes(report: &Report) -> io::Result<Vec<Fixed>> {
    let mut by_file: BTreeMap<&str, Vec<&Diagnostic>> = BTreeMap::new();
    for finding in report.findings.iter().filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.is_certain)) {
        by_file.entry(finding.file.as_deref().unwrap_or_default()).or_default().push(finding);
    }
    let mut fixed = Vec::new();
    for (file, findings) in by_file {
        let path = Path::new(file);
        let count =
            fix_file(path, &findings).map_err(|error| io::Error::new(error.kind(), format!("{file}: {error}")))?;
        if count > 0 {
            fixed.push(Fixed { path: path.to_owned(), count });
        }
    }
    Ok(fixed)
}

fn fix_file(path: &Path, findings: &[&Diagnostic]) -> io::Result<usize> {
    if !path.is_file() {
        return Ok(0);
    }
    let bytes = fs::read(path)?;
    let decoded = hylith_text::decode_lossy(&bytes);
    if decoded.fault.is_some() {
        return Ok(0);
    }
    let (mut edits, mut count): (Vec<&Edit>, usize) = (Vec::new(), 0);
    for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
        if fix.edits.iter().any(|edit| decoded.text.get(edit.range.clone()) != Some(&edit.old)) {
            return Ok(0);
        }
        edits.extend(&fix.edits);
        count += 1;
    }
    edits.sort_by_key(|edit| edit.range.start);
    let drops_mark = findings.iter().any(|finding| finding.code == "byte-order-mark");
    let mut text = String::from(if decoded.byte_order_mark.is_some() && !drops_mark { "\u{feff}" } else { "" });
    let mut copied = 0;
    for edit in edits {
        // An edit that overlaps an earlier one waits for the next check.
        if edit.range.start >= copied {
            text += &decoded.text[copied..edit.range.start];
            text += &edit.new;
            copied = edit.range.end;
        }
    }
    text += &decoded.text[copied..];
    // A link stays a link. The temporary file is hidden, so that neither a server nor a watch takes it for an asset.
    let target = path.canonicalize()?;
    let temporary = target.with_file_name(format!(".hylith-fix-{}", std::process::id()));
    hylith_storage::replace_file_through(&target, &temporary, text.as_bytes())?;
    Ok(count)
}
