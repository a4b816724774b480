//! Reading the `Prefab` prop and the prefab files that it names.

use std::borrow::Cow;
use std::error::Error;
use std::sync::Arc;

use glam::IVec3;
use hylith_content::Content;
use hylith_packs::{Diagnostic, Field as Json, PackFile};
use hylith_storage::{InternedNames, NameError, Names, Prefab};
use hylith_voxel::{BlockId, BlockPos, Cell, EnvironmentId, Filler, FluidId, Opacity, Region, Volume};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Object, Reader};
use crate::limits;
use crate::materials::Material;
use crate::props::{Extent, Molding, PrefabProp, Search, Template, TemplateCell};

/// The prefabs that are read so far.
#[derive(Default)]
pub(super) struct Loaded {
    /// By the path of a file or folder, in lower case.
    paths: FxHashMap<String, Arc<[Arc<Template>]>>,
    /// By the file's path, in lower case. An entry is `None` if the file is broken.
    files: FxHashMap<String, Option<Arc<Template>>>,
    /// The files that are being read, each a child of the one before.
    open_files: Vec<String>,
    cell_count: usize,
}

impl Reader<'_> {
    #[inline(never)]
    pub(super) fn prefab_prop(&mut self, node: &Object<'_>) -> PrefabProp {
        let root = if node.flag("LegacyPath", false) { "Server/World/Default/Prefabs" } else { "Server/Prefabs" };
        let mut paths = Vec::new();
        for entry in node.objects("WeightedPrefabPaths") {
            let (weight, templates) =
                (entry.number("Weight", 1.0), self.templates(root, entry.text("Path", ""), entry.get("Path")));
            self.charge(entry.json, 1 + templates.len(), 0);
            if !templates.is_empty() {
                paths.push((weight, templates));
            }
        }
        let (scanner, directionality) = (self.child(node, "Scanner"), self.child(node, "Directionality"));
        let search =
            if node.has("Scanner") && node.has("Directionality") { Some((scanner, directionality)) } else { None };
        let molding = Molding {
            search: Search { scanner: self.child(node, "MoldingScanner"), pattern: self.child(node, "MoldingPattern") },
            offset: 0,
            includes_children: node.flag("MoldingChildren", false),
        };
        let molding = match node.choice("MoldingDirection", &["NONE", "DOWN", "UP"]) {
            1 if search.is_some() => Some(molding),
            2 if search.is_some() => Some(Molding { offset: -1, ..molding }),
            _ => None,
        };
        let (mask, has_entities) = (self.mask(node.get("BlockMask")), node.flag("LoadEntities", true));
        PrefabProp { prefix: self.prefix, paths, search, mask, molding, has_entities }
    }

    /// The prefabs at or below a path. If there are none, that is reported once.
    fn templates(&mut self, root: &str, path: &str, place: Json<'_>) -> Arc<[Arc<Template>]> {
        if root == "Server/Prefabs" && self.is_listing_exports() {
            place.links_to("prefab");
        }
        if self.is_listing_exports() || self.is_over_limit {
            return Arc::default();
        }
        let path = format!("{root}/{}", path.replace('\\', "/").trim_matches('/'));
        if let Some(templates) = self.prefabs.paths.get(&path.to_lowercase()) {
            return Arc::clone(templates);
        }
        let files = prefab_files(self.content, &path);
        if files.is_empty() {
            self.warnings.once(format!("prefab {path}"), || {
                let warning =
                    Diagnostic::warning("missing-prefab", format!("there is no prefab at `{path}`, so it is left out"));
                warning.at(&place.span()).with_help(self.content.packs().missing_asset_help())
            });
        }
        let templates: Arc<[_]> = files.iter().filter_map(|file| self.template(root, file, place)).collect();
        self.prefabs.paths.insert(path.to_lowercase(), Arc::clone(&templates));
        templates
    }

    fn template(&mut self, root: &str, file: &PackFile, place: Json<'_>) -> Option<Arc<Template>> {
        let key = file.path().to_lowercase();
        let report = |code, problem: &str, help: &str| {
            place.report(Diagnostic::error(code, problem).in_file(file.location()).with_help(help));
        };
        if self.prefabs.open_files.contains(&key) {
            report("cycle", "this prefab is among its own children", "point its `PrefabSpawner` at another folder");
            return None;
        }
        if let Some(known) = self.prefabs.files.get(&key) {
            return known.clone();
        }
        if self.prefabs.open_files.len() >= limits::PREFAB_DEPTH {
            self.refuse_nesting(place);
        }
        if self.is_over_limit {
            return None;
        }
        let names = ChanceNames { content: self.content, local: InternedNames::new() };
        let template = match read_prefab(file, &names) {
            Ok(prefab) => {
                // A large box or a large file takes long to go through, even with few cells in it.
                let bulk = (prefab.cells.region().volume() / 16).max(file.size() / 128) as usize;
                self.prefabs.cell_count += prefab.cells.count(|cell| cell != Cell::KEEP).max(bulk);
                self.prefabs.open_files.push(key.clone());
                let template = self.prepare(root, prefab, &names, place);
                self.prefabs.open_files.pop();
                Some(Arc::new(template))
            }
            Err(problem) => {
                report("bad-prefab", &format!("the prefab cannot be read: {problem}"), "correct or remove the file");
                None
            }
        };
        self.prefabs.files.insert(key, template.clone());
        template
    }

    fn refuse_nesting(&mut self, place: Json<'_>) {
        let problem = format!("more than {} of these prefabs lie inside one another", limits::PREFAB_DEPTH);
        self.refuse(place, &problem, "nest fewer");
    }

    fn prepare(&mut self, root: &str, mut prefab: Prefab, names: &ChanceNames<'_>, place: Json<'_>) -> Template {
        let (anchor, region) = (prefab.anchor, prefab.cells.region());
        let extent = Extent::between(region.min() - anchor, region.max() - anchor);
        let mut template = Template { extent, full_extent: extent, ..Template::default() };
        if self.prefabs.cell_count > limits::PREFAB_CELLS {
            let problem = format!("with these prefabs, those of the structure pass {} cells", limits::PREFAB_CELLS);
            self.refuse(place, &problem, "use fewer or smaller ones");
            return template;
        }
        let mut resolved: FxHashMap<Cell, (Material, f32)> = FxHashMap::default();
        for (pos, cell) in prefab.cells.iter() {
            let offset = pos - anchor;
            let holder = prefab.block_entities.remove(&BlockPos::from(pos));
            let spawner = holder
                .as_ref()
                .and_then(|holder| holder.get_document("Components").ok()?.get_document("PrefabSpawner").ok());
            if let Some(spawner) = spawner {
                self.add_child(&mut template, root, spawner.get_str("PrefabPath").unwrap_or_default(), offset, place);
                continue;
            }
            if cell.block.is_some_and(|block| block.filler != Filler::NONE) {
                continue;
            }
            let (material, chance) = *resolved.entry(cell).or_insert_with(|| self.resolve(cell, names, place));
            template.has_chances |= chance < 1.0;
            if let Some(holder) = holder {
                template.block_entities.insert(offset, Arc::new(holder));
            }
            let cell = TemplateCell { y: offset.y, material, chance };
            match template.stacks.last_mut() {
                Some((stack, cells)) if *stack == offset.with_y(0) => cells.push(cell),
                _ => template.stacks.push((offset.with_y(0), vec![cell])),
            }
        }
        if !prefab.entities.is_empty()
            && let Ok(no_cells) = Volume::new(Region::new(anchor, anchor))
        {
            prefab.cells = no_cells;
            prefab.block_entities.clear();
            template.entities = Some(Arc::new(prefab));
        }
        template
    }

    /// Adds the child that a spawner block names. Dots in its path stand for folders, and a final `*` for all in one.
    fn add_child(&mut self, template: &mut Template, root: &str, dotted: &str, offset: IVec3, place: Json<'_>) {
        let mut path =
            dotted.trim_end_matches(".prefab.json").replace('.', "/").trim_end_matches(['*', '/']).to_owned();
        let file = format!("{path}.prefab.json");
        if self.content.packs().iter().any(|pack| pack.file(&format!("{root}/{file}")).is_some()) {
            path = file;
        }
        let templates = self.templates(root, &path, place);
        self.charge(place, 1 + templates.len(), 0);
        for child in templates.iter() {
            template.full_extent = template.full_extent.union(child.full_extent.moved(offset));
            template.generations = template.generations.max(child.generations + 1);
        }
        if template.generations >= limits::PREFAB_DEPTH {
            return self.refuse_nesting(place);
        }
        template.children.push((offset, templates));
    }

    fn resolve(&mut self, cell: Cell, names: &ChanceNames<'_>, place: Json<'_>) -> (Material, f32) {
        let (block, fluid) = (cell.block.unwrap_or_default(), cell.fluid.unwrap_or_default());
        let (block_name, fluid_name) =
            (names.block_name(block.id).unwrap_or_default(), names.fluid_name(fluid.id).unwrap_or_default());
        let (chance, block_name) = split_chance(&block_name);
        let (kind, _) = self.kind_of(block_name, &fluid_name, place);
        (Material::new(kind, block.rotation, fluid.level, cell.support), chance)
    }
}

fn read_prefab(file: &PackFile, names: &ChanceNames<'_>) -> Result<Prefab, Box<dyn Error>> {
    Ok(Prefab::from_json(&file.read()?, names)?)
}

/// The `.json` files at or below a path: the last pack's first, each pack's sorted, and none that a later pack hides.
fn prefab_files(content: &Content, path: &str) -> Vec<PackFile> {
    let is_json = |path: &str| path.to_ascii_lowercase().ends_with(".json");
    let (mut files, mut seen) = (Vec::new(), FxHashSet::default());
    for pack in content.packs().iter().rev() {
        let mut own: Vec<_> =
            if is_json(path) { pack.file(path).into_iter().collect() } else { pack.files_in(path).collect() };
        own.retain(|file| is_json(file.path()) && seen.insert(file.path().to_lowercase()));
        own.sort_by(|a, b| a.path().cmp(b.path()));
        files.extend(own);
    }
    files
}

/// Takes the chance off a block's name: `30%Rock_Stone` is written three times in ten.
fn split_chance(name: &str) -> (f32, &str) {
    match name.split_once('%').map(|(percent, rest)| (percent.parse::<f32>(), rest)) {
        Some((Ok(percent), rest)) => (percent / 100.0, rest),
        _ => (1.0, name),
    }
}

/// Numbers the names of one prefab by itself, so that a name with a chance gets no placeholder.
struct ChanceNames<'a> {
    content: &'a Content,
    local: InternedNames,
}

impl Names for ChanceNames<'_> {
    fn block_id(&self, name: &str) -> Result<BlockId, NameError> {
        self.local.block_id(name)
    }

    fn fluid_id(&self, name: &str) -> Result<FluidId, NameError> {
        self.local.fluid_id(name)
    }

    fn environment_id(&self, name: &str) -> Result<EnvironmentId, NameError> {
        self.local.environment_id(name)
    }

    fn block_name(&self, id: BlockId) -> Option<Cow<'_, str>> {
        self.local.block_name(id)
    }

    fn fluid_name(&self, id: FluidId) -> Option<Cow<'_, str>> {
        self.local.fluid_name(id)
    }

    fn environment_name(&self, id: EnvironmentId) -> Option<Cow<'_, str>> {
        self.local.environment_name(id)
    }

    fn opacity(&self, id: BlockId) -> Opacity {
        self.local.opacity(id)
    }

    fn migrate<'n>(&'n self, name: &'n str, from_count: u32) -> Cow<'n, str> {
        let (_, block) = split_chance(name);
        format!("{}{}", &name[..name.len() - block.len()], self.content.migrate_block(block, from_count)).into()
    }
}
