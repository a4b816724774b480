//! Finds packs on disk and decides which are enabled.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::pack::Fallback;
use crate::{Diagnostic, Diagnostics, OpenError, Pack, PackOptions, VersionRange, store};

/// What the mods folders hold.
#[derive(Default)]
pub(crate) struct Mods {
    pub(crate) enabled: Vec<Pack>,
    /// Jars without assets. They add nothing, but count as present for packs that depend on them.
    pub(crate) plugins: Vec<Pack>,
    pub(crate) disabled: Vec<Pack>,
}

pub(crate) fn base_game(path: &Path, diagnostics: &mut Diagnostics) -> Result<Pack, OpenError> {
    Pack::open(path, Fallback::BaseGame, diagnostics)
        .and_then(|pack| pack.ok_or_else(|| io::Error::other("it holds no assets")))
        .map_err(|error| unreadable(path, &error))
}

/// Opens the single packs and everything in the mods folders. On a reload, `earlier` holds the mods as they were last
/// opened.
pub(crate) fn mods(options: &PackOptions, earlier: &[Pack], diagnostics: &mut Diagnostics) -> Result<Mods, OpenError> {
    let mut mods = Mods::default();
    // One pack that is reached by two paths is not two packs with one id.
    let mut seen: HashSet<PathBuf> = options.assets.iter().flat_map(|path| path.canonicalize()).collect();
    let mut is_new = |path: &Path| path.canonicalize().map_or(true, |real| seen.insert(real));
    let fallback = if options.examine { Fallback::StandIn } else { Fallback::None };
    for path in options.packs.iter().filter(|path| is_new(path)) {
        if let Some(pack) = Pack::open(path, fallback, diagnostics).map_err(|error| unreadable(path, &error))? {
            mods.add_enabled(pack, path, options, diagnostics);
        }
    }
    for folder in &options.mod_folders {
        for path in children(folder, diagnostics).into_iter().filter(|path| is_new(path)) {
            let mut findings = Diagnostics::new();
            match Pack::open(&path, Fallback::Earlier(earlier), &mut findings) {
                Ok(Some(pack)) if !is_enabled(&pack, options) => {
                    mods.disabled.push(pack);
                    continue;
                }
                Ok(Some(pack)) => mods.add_enabled(pack, &path, options, &mut findings),
                Ok(None) => {}
                Err(error) => {
                    let finding = Diagnostic::error("unreadable", format!("the pack is skipped: {error}"));
                    findings.push(finding.in_file(path.to_string_lossy()));
                }
            }
            diagnostics.extend(findings);
        }
    }
    Ok(mods)
}

impl Mods {
    /// Adds an enabled pack, and reports Java code and mismatched versions.
    fn add_enabled(&mut self, pack: Pack, path: &Path, options: &PackOptions, diagnostics: &mut Diagnostics) {
        let manifest = pack.manifest();
        let mut report = |finding: Diagnostic| diagnostics.push(finding.in_file(path.to_string_lossy()));
        if manifest.main.is_some() {
            report(Diagnostic::note(
                "java-plugin",
                format!("`{}` has Java code, which Hylith does not run", pack.id()),
            ));
        }
        if has_extension(path, "jar") && !path.is_dir() && !manifest.includes_asset_pack {
            if pack.files_in("Server").len() + pack.files_in("Common").len() > 0 {
                let finding = Diagnostic::warning("jar-without-assets", "the assets in this jar are not loaded");
                report(finding.with_help(r#"add "IncludesAssetPack": true to its manifest.json"#));
            }
            if !options.examine {
                self.plugins.push(pack);
                return;
            }
        }
        if let Some(required) = options.mods.get(pack.id()).and_then(|setting| setting.required_version.as_deref()) {
            let subject = format!("`RequiredVersion` of `{}` in config.json", pack.id());
            match (required.parse::<VersionRange>(), &manifest.version) {
                (Err(error), _) => report(Diagnostic::warning("bad-range", format!("{subject}: {error}"))),
                (Ok(range), Some(version)) if !range.contains(version) => {
                    report(Diagnostic::warning("pack-version", format!("{subject} is {range}, but this is {version}")));
                }
                _ => {}
            }
        }
        if let (Some(range), Some(game), Some(span)) =
            (&manifest.server_version, &options.game_version, &manifest.server_version_span)
            && !range.contains(game)
        {
            let message = format!("`{}` was made for game version {range}, and this is {game}", pack.id());
            let finding = Diagnostic::warning("server-version", message).at(span);
            diagnostics.push(finding.with_help("it is loaded anyway; look for a newer release if it misbehaves"));
        }
        self.enabled.push(pack);
    }
}

fn is_enabled(pack: &Pack, options: &PackOptions) -> bool {
    let setting = options.mods.get(pack.id()).and_then(|setting| setting.enabled);
    setting.unwrap_or(options.default_mods_enabled && !pack.manifest().disabled_by_default)
}

/// The folders, zips and jars in a mods folder, sorted.
fn children(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let shown = folder.to_string_lossy();
    let listed = fs::read_dir(folder).and_then(|children| children.map(|child| Ok(child?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.unwrap_or_else(|error| {
        let make = if error.kind() == io::ErrorKind::NotFound { Diagnostic::note } else { Diagnostic::error };
        diagnostics.push(make("mods-folder", format!("the mods folder cannot be listed: {error}")).in_file(&shown));
        Vec::new()
    });
    if folder.join(store::MANIFEST).is_file() {
        let finding = Diagnostic::warning("mods-folder", "this mods folder has a manifest.json, as a pack does");
        diagnostics
            .push(finding.in_file(&shown).with_help("each pack needs a folder of its own inside the mods folder"));
    }
    paths.retain(|path| {
        !path.file_name().is_some_and(|name| store::is_clutter(&name.to_string_lossy()))
            && (path.is_dir() || (path.is_file() && (has_extension(path, "zip") || has_extension(path, "jar"))))
    });
    paths.sort();
    paths
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn unreadable(path: &Path, error: &io::Error) -> OpenError {
    OpenError::Unreadable { path: path.to_owned(), reason: error.to_string() }
}
