#![doc = include_str!("../README.md")]

mod catalog;
mod layout;
mod near_miss;
mod overrides;
mod references;
mod report;
mod schema;
mod world;

use std::path::{Path, PathBuf};

use catalog::Catalog;
use hylith_content::{Content, GAME_VERSION};
use hylith_packs::{Diagnostic, OpenError, PackOptions, Packs};
pub use overrides::identity;
pub use report::{Counts, Report};

use hylith_npc_assets::Bestiary;
pub use schema::Schema;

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
        let mut pack_options = PackOptions::default();
        pack_options.assets.clone_from(&group.assets);
        pack_options.packs = [&group.packs[..], &group.with].concat();
        pack_options.game_version = Some(GAME_VERSION);
        (pack_options.allow_missing_dependencies, pack_options.examine) = (true, true);
        match Packs::open(Vec::new(), &pack_options) {
            Ok(packs) => examine(&Catalog::new(&packs, &group), switches.as_ref(), &mut report),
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
    report.finalize();
    Ok(report)
}

fn examine(catalog: &Catalog<'_>, switches: Option<&world::Switches>, report: &mut Report) {
    report.counts.add(catalog);
    report.load_order.extend(catalog.packs.iter().map(|pack| pack.id().to_owned()));
    let mut findings = Vec::new();
    layout::examine(catalog, &mut findings);
    overrides::examine(catalog, &mut findings);
    match Content::examine(catalog.packs) {
        Ok(content) => {
            let (mut bestiary, mut references) = Bestiary::examine(&content, switches.is_some());
            references.extend_from_slice(content.block_set_references());
            let read = content.diagnostics().iter().cloned().chain(std::mem::take(&mut bestiary.diagnostics));
            references::check_references(catalog, read, &references, &mut findings);
            report.findings.extend(switches.into_iter().flat_map(|switches| switches.findings(&bestiary, catalog)));
        }
        Err(error) => findings.push(Diagnostic::error("limit", error.to_string()).with_help("check fewer packs")),
    }
    let is_ours = |finding: &Diagnostic| finding.file.as_deref().is_none_or(|file| catalog.is_reported(file));
    report.findings.extend(findings.into_iter().filter(is_ours));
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
