#![doc = include_str!("../README.md")]

mod catalog;
mod coverage;
mod declared;
mod files;
mod fixes;
mod gaps;
mod glossary;
mod index;
mod inspect;
mod layout;
mod manifest;
mod near_miss;
mod overrides;
mod prefab;
mod reading;
mod references;
mod report;
mod schema;
mod severity;
mod slice;
mod template;
mod texts;
mod walk;
mod well_known;
mod workspace;
mod world;

use std::path::{Path, PathBuf};

pub use coverage::Coverage;
pub use fixes::{Fixed, apply_fixes};
use hylith_packs::{Diagnostic, OpenError};
pub use index::Definition;
pub use inspect::{Inspection, KeyInfo, Step};
pub use overrides::identity;
pub use report::{Counts, Report};
pub use schema::Schema;
pub use template::{NewMod, Template, TemplateError};
pub use walk::Link;
pub use workspace::Workspace;

/// What to check, and what else is loaded.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folders, zips, jars or source trees to report on. They are loaded together.
    pub packs: Vec<PathBuf>,
    /// The base game.
    pub assets: Option<PathBuf>,
    /// Further packs that are loaded and not reported on, such as dependencies.
    pub with: Vec<PathBuf>,
    /// The folder of a world, whose switches may keep everything from spawning.
    pub world: Option<PathBuf>,
}

/// The reason why nothing was checked: a path in the [`Options`] is wrong. A pack's mistakes are in the [`Report`].
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {reason}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// The path that was given.
    pub path: PathBuf,
    /// What is wrong with it.
    pub reason: String,
}

/// Checks packs. This blocks on I/O, and changes nothing.
///
/// # Errors
///
/// See [`Error`].
pub fn run(options: &Options) -> Result<Report, Error> {
    options.packs.iter().chain(&options.with).try_for_each(|path| require_pack(path))?;
    let switches = options.world.as_deref().map(world::Switches::read).transpose()?;
    let mut report = Report::default();
    let mut pending = vec![options.clone()];
    while let Some(mut group) = pending.pop() {
        match catalog::Catalog::open(&group) {
            Ok(catalog) => report.add(Workspace::examine(catalog, None, switches.as_ref()).0.into_report()),
            Err(OpenError::Unreadable { path, reason }) if group.packs.contains(&path) => {
                let finding = Diagnostic::error("unreadable", format!("the pack cannot be opened: {reason}"));
                let help = "name each pack by itself, and pack a damaged archive again";
                report.findings.push(finding.in_file(path.to_string_lossy()).with_help(help));
                group.packs.retain(|other| *other != path);
                pending.push(group);
            }
            Err(OpenError::Unreadable { path, reason }) => return Err(Error { path, reason }),
            Err(conflict) => {
                report.findings.push(conflict_finding(&conflict, &group));
                pending.extend(split_group(&group));
            }
        }
    }
    report::sort(&mut report.findings);
    report.findings.dedup();
    Ok(report)
}

/// Refuses a path that cannot be a pack, and points to the pack that it lies in.
fn require_pack(path: &Path) -> Result<(), Error> {
    let wrong_path = |reason: String| Err(Error { path: path.to_owned(), reason });
    let is_archive =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip") || end.eq_ignore_ascii_case("jar"));
    let is_folder = match path.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) => return wrong_path(error.to_string()),
    };
    let is_inside = |root: &&Path| {
        let part = path.strip_prefix(root).ok().and_then(|below| below.iter().next());
        part.is_some_and(|part| ["Server", "Common", "manifest.json"].iter().any(|name| part == *name))
            && root.join("manifest.json").is_file()
    };
    match path.ancestors().find(is_inside) {
        Some(root) => {
            let root = if root.as_os_str().is_empty() { Path::new(".") } else { root };
            wrong_path(format!("it is only a part of a pack; name the whole, which is {}", root.display()))
        }
        None if is_folder || is_archive => Ok(()),
        None => wrong_path("a pack is a folder, a .zip or a .jar".to_owned()),
    }
}

fn conflict_finding(conflict: &OpenError, group: &Options) -> Diagnostic {
    let (code, file) = match conflict {
        OpenError::DuplicateId { second, .. } => ("duplicate-pack", second.clone()),
        _ => ("pack-cycle", group.packs.first().map(|path| path.to_string_lossy().into_owned()).unwrap_or_default()),
    };
    let text = conflict.to_string();
    let (message, help) = text.rsplit_once("; ").unwrap_or((&text, "check them one by one"));
    let mut finding = Diagnostic::error(code, message).in_file(file).with_help(help);
    finding.consequence = Some("a server does not start with them, so they are checked apart".to_owned());
    finding
}

/// Smaller groups to try in place of one that cannot be loaded together.
fn split_group(group: &Options) -> Vec<Options> {
    match &group.packs[..] {
        [_] if !group.with.is_empty() => vec![Options { with: Vec::new(), ..group.clone() }],
        [_] if group.assets.is_some() => vec![Options { assets: None, ..group.clone() }],
        [] | [_] => Vec::new(),
        packs => packs.iter().rev().map(|path| Options { packs: vec![path.clone()], ..group.clone() }).collect(),
    }
}
