//! The set of packs that a server runs with.

mod reopen;
mod summary;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use reopen::Change;
use semver::Version;

use crate::{AssetType, Assets, Diagnostic, Diagnostics, Field, Pack, discover, order};

/// The enabled packs in load order, lowest layer first. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Packs {
    packs: Arc<[Pack]>,
    /// The number of packs below the mods: the built-in ones and the base game.
    below_mods: usize,
    has_base_game: bool,
    is_examined: bool,
    diagnostics: Arc<[Diagnostic]>,
    /// How many of the diagnostics are about the packs below the mods.
    findings_below_mods: usize,
    options: Arc<PackOptions>,
}

/// Where to look for packs, and what the server's config says about them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PackOptions {
    /// The base game: `Assets.zip`, or a folder that it was unpacked into.
    pub assets: Option<PathBuf>,
    /// Folders whose children are packs. One that does not exist gets a note.
    pub mod_folders: Vec<PathBuf>,
    /// Single packs, which are loaded whatever the config says.
    pub packs: Vec<PathBuf>,
    /// The config's `Mods`, by pack id.
    pub mods: BTreeMap<String, ModSetting>,
    /// The config's `ModLoadOrder`.
    pub load_order: Vec<String>,
    /// The config's `DefaultModsEnabled`. It is true by default.
    pub default_mods_enabled: bool,
    /// The game version that each pack's `ServerVersion` is checked against, if any.
    pub game_version: Option<Version>,
    /// Makes a missing dependency a note, for tools that examine a pack by itself.
    pub allow_missing_dependencies: bool,
    /// Keeps reading where a server would stop, for tools that report every mistake. It then also reads a single pack
    /// without a valid manifest, a jar without `IncludesAssetPack`, and the keys of a file whose `Parent` is missing or
    /// broken.
    pub examine: bool,
    /// Opens the packs for the checker, together with `examine`. Each file is then parsed once and kept, nothing is
    /// prepared for clients, and without `assets` a pack that is `Hytale:Hytale` is the base game.
    pub check: bool,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self {
            assets: None,
            mod_folders: Vec::new(),
            packs: Vec::new(),
            mods: BTreeMap::new(),
            load_order: Vec::new(),
            default_mods_enabled: true,
            game_version: None,
            allow_missing_dependencies: false,
            examine: false,
            check: false,
        }
    }
}

/// One entry of the config's `Mods`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModSetting {
    /// `Enabled`, which overrules the manifest and `DefaultModsEnabled`.
    pub enabled: Option<bool>,
    /// `RequiredVersion`, a range. A pack outside it gets a warning.
    pub required_version: Option<String>,
}

impl ModSetting {
    /// A setting from the config's `Enabled` and `RequiredVersion`.
    pub fn new(enabled: Option<bool>, required_version: Option<String>) -> Self {
        Self { enabled, required_version }
    }
}

/// The reason why a server cannot start with its packs. Anything less is a [`Diagnostic`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// A pack that was asked for by name cannot be opened.
    #[error(
        "cannot open the pack {path:?}: {reason}; give the path of a zip or folder that holds `Server` or `Common`"
    )]
    Unreadable {
        /// The path that was given.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// Two enabled packs have one id.
    #[error("{first:?} and {second:?} are both the pack {id:?}; remove one of them")]
    DuplicateId {
        /// The id that they share.
        id: String,
        /// Where one is.
        first: String,
        /// Where the other is.
        second: String,
    },
    /// A pack depends on one that is absent or disabled. The diagnostic points into its manifest.
    #[error("{0}")]
    MissingDependency(Box<Diagnostic>),
    /// Each of these packs must load after the next, and the last after the first.
    #[error(
        "these packs must each load after the next, in a cycle: {0:?}; remove one link from their `Dependencies`, \
         `OptionalDependencies` or `LoadBefore`, or from `ModLoadOrder` in config.json"
    )]
    Cycle(Vec<String>),
}

impl Packs {
    /// Finds, enables and orders packs. `built_in` are the lowest layers, then comes the base game, then the mods.
    ///
    /// # Errors
    ///
    /// See [`OpenError`]. A mod that cannot be read is skipped with a diagnostic instead.
    pub fn open(built_in: Vec<Pack>, options: &PackOptions) -> Result<Self, OpenError> {
        let mut diagnostics = Diagnostics::new();
        let mut packs = built_in;
        if let Some(path) = &options.assets {
            packs.push(discover::base_game(path, &mut diagnostics)?);
        }
        let findings_below_mods = diagnostics.len();
        let mut mods = discover::mods(options, &[], &mut diagnostics)?;
        let mut options = options.clone();
        if options.check
            && options.assets.is_none()
            && let Some(position) = mods.enabled.iter().position(|pack| pack.manifest().is_base_game())
        {
            let base_game = mods.enabled.remove(position);
            let paths = options.packs.iter().filter(|path| Path::new(base_game.location()).starts_with(path));
            options.assets = paths.max_by_key(|path| path.as_os_str().len()).cloned();
            packs.push(base_game);
        }
        let options = &options;
        let ordered = order::arrange(&packs, mods, options, &mut diagnostics)?;
        let below_mods = packs.len();
        packs.extend(ordered);
        if options.check {
            packs = packs.iter().map(Pack::caching).collect();
        }
        Ok(Self {
            packs: packs.into(),
            below_mods,
            findings_below_mods,
            options: Arc::new(options.clone()),
            has_base_game: options.assets.is_some(),
            is_examined: options.examine,
            diagnostics: diagnostics.into_iter().collect(),
        })
    }

    /// The packs in load order.
    pub fn iter(&self) -> std::slice::Iter<'_, Pack> {
        self.packs.iter()
    }

    /// The pack with exactly this id.
    pub fn get(&self, id: &str) -> Option<&Pack> {
        self.iter().find(|pack| pack.id() == id)
    }

    /// The pack that [`PackOptions::assets`] named.
    pub fn base_game(&self) -> Option<&Pack> {
        if self.has_base_game { self.packs[..self.below_mods].last() } else { None }
    }

    /// What to do about an asset that no pack has. It advises `--assets` only if there is no base game.
    pub fn missing_asset_help(&self) -> &'static str {
        if self.has_base_game {
            "correct the name, or add the pack that defines it"
        } else {
            "pass --assets Assets.zip if it is the base game's, or add the pack that defines it"
        }
    }

    /// The packs above the built-in ones and the base game, in load order.
    pub fn mods(&self) -> &[Pack] {
        &self.packs[self.below_mods..]
    }

    /// Whether `pack` may rely on the assets of `other`. That is so if it is the same pack, a built-in one or the base
    /// game, or if the manifests make it load earlier. Loading earlier only because of its name does not count.
    pub fn can_rely_on(&self, pack: &Pack, other: &Pack) -> bool {
        let is_mod = |pack: &Pack| self.mods().iter().any(|known| known.id() == pack.id());
        if pack.id() == other.id() || !is_mod(other) {
            return true;
        }
        let mut reached = vec![pack];
        let mut next = 0;
        while let Some(&later) = reached.get(next) {
            let manifest = later.manifest();
            for earlier in self.mods() {
                let mut needed = manifest.dependencies.iter().chain(&manifest.optional_dependencies);
                let is_linked = needed
                    .any(|link| link.id == earlier.id() || earlier.manifest().sub_plugins.contains(&link.id))
                    || earlier.manifest().load_before.iter().any(|link| link.id == later.id());
                if is_linked && reached.iter().all(|known| known.id() != earlier.id()) {
                    reached.push(earlier);
                }
            }
            next += 1;
        }
        reached.iter().any(|known| known.id() == other.id())
    }

    /// Whether the packs were opened with [`PackOptions::examine`], by a tool that reports every mistake.
    pub fn is_examined(&self) -> bool {
        self.is_examined
    }

    /// What was found while the packs were opened and ordered.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Reads every asset of one type, applying overrides and `Parent`.
    ///
    /// `decode` gets each file's id and its JSON after inheritance, parents first; it also sees files that a later
    /// pack overrides. A file for which it reports an error or gives `None` is left out with its children, and an
    /// earlier pack's asset of that id stays. A finding about an [absent](Diagnostic::about_absent) asset that has no
    /// help gets [`missing_asset_help`](Self::missing_asset_help).
    pub fn load<T>(
        &self,
        asset_type: &AssetType,
        diagnostics: &mut Diagnostics,
        mut decode: impl FnMut(&str, Field<'_>) -> Option<T>,
    ) -> Assets<T> {
        // The loader sees only each value's position, so that it is compiled once and not for every `T`.
        let mut values = Vec::new();
        let positions = crate::loader::load(self, asset_type, diagnostics, &mut |id, field| {
            values.push(Some(decode(id, field)?));
            Some(values.len() - 1)
        });
        positions.with_values(values)
    }
}

impl<'a> IntoIterator for &'a Packs {
    type Item = &'a Pack;
    type IntoIter = std::slice::Iter<'a, Pack>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
