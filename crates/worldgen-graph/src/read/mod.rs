//! From the files of packs to a [`Structure`](crate::structure::Structure).
//!
//! The family of a node follows from the key that holds it, so only the typed reader can tell what a file exports. It
//! therefore runs twice. First it goes through every file, skipped nodes included, only to list the exports: that is
//! the [`Library`]. Then it reads the one structure that is wanted, and follows its imports. Only mistakes that this
//! second run meets are errors, so a biome for a newer game does not stop the worlds that do not use it.

mod curves;
mod densities;
mod library;
mod materials;
mod names;
mod object;
mod patterns;
mod positions;
mod prefabs;
mod props;
mod structure;

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use hylith_content::Content;
use hylith_packs::{Diagnostic, Field as Json, Value};
pub(crate) use library::{Library, examine_json};
use names::Names;
use object::{Object, Warnings};
use rustc_hash::FxHashMap;
pub(crate) use structure::read_structure;

use crate::density::Density;
use crate::limits;
use crate::program::{Compiler, Field, Scope};
use crate::seed::{Prefix, Seed};

/// The nodes that can stand in one kind of place. Each family has its own types and its own exports.
trait Family: Any + Send + Sync + Sized {
    /// What messages call it.
    const NAME: &'static str;

    /// Its types, with spaces between them, for suggestions.
    const TYPES: &'static str;

    /// What a skipped node and an import of an unknown name stand for.
    fn nothing() -> Self;

    /// What a key that is left out stands for.
    fn absent() -> Self {
        Self::nothing()
    }

    /// Reads a node, unless the family has no such type.
    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>>;
}

struct Reader<'a> {
    content: &'a Content,
    /// It is `None` in the first run, which lists the exports in `exports` and builds nothing that lasts.
    library: Option<&'a Library>,
    exports: Vec<(&'static str, String, Value)>,
    warnings: Rc<Warnings>,
    names: Names,
    compiler: Compiler,
    prefabs: prefabs::Loaded,
    prefix: Prefix,
    base_heights: FxHashMap<String, f64>,
    /// The positions of the structure's `Framework`, by name.
    framework: FxHashMap<String, Value>,
    /// The trees that imports have led to, by family, name and prefix. An entry is `None` while it is being read.
    imported: FxHashMap<(&'static str, String, Prefix), Option<Imported>>,
    /// The inputs that a `Pipeline` hands to its next stage.
    piped: Option<Vec<densities::Input>>,
    /// The number of nodes above the one that is being read.
    depth: usize,
    /// The greatest depth so far.
    max_depth: usize,
    node_count: usize,
    /// Once a limit is passed, nothing more is read.
    is_over_limit: bool,
}

/// A tree that is shared by all that import it, with what each of them is charged for it.
#[derive(Clone)]
struct Imported {
    tree: Arc<dyn Any + Send + Sync>,
    node_count: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn new(content: &'a Content, library: Option<&'a Library>, prefix: Prefix) -> Self {
        Self {
            content,
            library,
            exports: Vec::new(),
            warnings: Rc::default(),
            names: Names::new(),
            compiler: Compiler::new(),
            prefabs: prefabs::Loaded::default(),
            prefix,
            base_heights: FxHashMap::default(),
            framework: FxHashMap::default(),
            imported: FxHashMap::default(),
            piped: None,
            depth: 0,
            max_depth: 0,
            node_count: 0,
            is_over_limit: false,
        }
    }

    fn is_listing_exports(&self) -> bool {
        self.library.is_none()
    }

    fn object<'j>(&self, json: Json<'j>) -> Object<'j> {
        Object::new(json, Rc::clone(&self.warnings))
    }

    /// Reads the node under a key.
    fn child<T: Family>(&mut self, parent: &Object<'_>, key: &'static str) -> Arc<T> {
        self.node(parent.get(key))
    }

    /// Reads the list of nodes under a key.
    fn children<T: Family>(&mut self, parent: &Object<'_>, key: &'static str) -> Vec<Arc<T>> {
        let mut children = Vec::new();
        for json in parent.get(key).items() {
            children.push(self.node(json));
        }
        children
    }

    /// Reads a list of `{Weight, key: node}`.
    fn weighted<T: Family>(
        &mut self,
        parent: &Object<'_>,
        list: &'static str,
        key: &'static str,
    ) -> Vec<(f64, Arc<T>)> {
        let mut entries = Vec::new();
        for entry in parent.objects(list) {
            entries.push((entry.number("Weight", 1.0), self.child(&entry, key)));
        }
        entries
    }

    fn node<T: Family>(&mut self, json: Json<'_>) -> Arc<T> {
        if !json.is_present() {
            return Arc::new(T::absent());
        }
        let node = self.object(json);
        json.is_a(T::NAME);
        json.describe_key("Type", || object::one_of(T::TYPES.split_whitespace()));
        let Some(type_name) = self.enter(&node, T::NAME) else { return Arc::new(T::nothing()) };
        let tree =
            if type_name == "Imported" { Some(self.import(node.get("Name"))) } else { T::read(self, &node, type_name) };
        self.depth -= 1;
        tree.unwrap_or_else(|| {
            node.reject_type(T::NAME, T::TYPES);
            Arc::new(T::nothing())
        })
    }

    /// Goes one level down into a node and gives its type, unless the node is not to be read.
    fn enter<'j>(&mut self, node: &Object<'j>, family: &'static str) -> Option<&'j str> {
        self.list_export(node, family);
        // The game's `Cache` and `YSampled` densities ignore their own `Skip`.
        let ignores_skip = family == Density::NAME && matches!(node.written_type(), Some("Cache" | "YSampled"));
        let is_skipped = node.flag("Skip", false) && !ignores_skip && !self.is_listing_exports();
        let type_name =
            if is_skipped || !self.charge(node.json, 1, 1) { None } else { node.get("Type").required().str() };
        if type_name.is_some() {
            self.depth += 1;
        } else {
            node.allow_other_keys();
        }
        type_name
    }

    fn list_export(&mut self, node: &Object<'_>, family: &'static str) {
        let name = node.text("ExportAs", "");
        if let Some(value) = node.json.value()
            && self.is_listing_exports()
            && !name.is_empty()
        {
            self.exports.push((family, name.to_owned(), value.clone()));
        }
    }

    /// Counts some nodes that reach `depth` levels below the current one, and tells whether that is within the limits.
    fn charge(&mut self, place: Json<'_>, node_count: usize, depth: usize) -> bool {
        self.node_count = self.node_count.saturating_add(node_count);
        self.max_depth = self.max_depth.max(self.depth + depth);
        if self.max_depth > limits::DEPTH {
            let problem = format!("more than {} nodes lie inside one another here, with imports", limits::DEPTH);
            self.refuse(place, &problem, "make the tree shallower");
        } else if self.node_count > limits::NODES {
            let problem =
                format!("here the structure passes {} nodes, with each import counted in full", limits::NODES);
            self.refuse(place, &problem, "import large trees less often, and scan smaller boxes");
        }
        !self.is_over_limit
    }

    /// Reports that a limit is passed, unless another was before.
    fn refuse(&mut self, place: Json<'_>, problem: &str, help: &str) {
        if !std::mem::replace(&mut self.is_over_limit, true) {
            place.report(Diagnostic::error("limit", problem).with_help(help));
        }
    }

    fn import<T: Family>(&mut self, name: Json<'_>) -> Arc<T> {
        name.links_to("export");
        let text = name.str().unwrap_or_default();
        match self.library.and_then(|library| library.export(T::NAME, text, name, &self.warnings)) {
            Some(value) => self.shared(T::NAME, name, value, Self::node),
            None => Arc::new(T::nothing()),
        }
    }

    /// Reads the tree that a name stands for, or takes it from an earlier use of that name.
    fn shared<T: Family>(
        &mut self,
        namespace: &'static str,
        name: Json<'_>,
        value: &Value,
        read: fn(&mut Self, Json<'_>) -> Arc<T>,
    ) -> Arc<T> {
        let key = (namespace, name.str().unwrap_or_default().to_owned(), self.prefix);
        match self.imported.get(&key).cloned() {
            Some(Some(known)) => {
                if self.charge(name, known.node_count, known.depth)
                    && let Ok(tree) = known.tree.downcast()
                {
                    return tree;
                }
            }
            Some(None) => {
                let problem = format!("the {} `{}` imports itself, directly or through others", T::NAME, key.1);
                name.report(Diagnostic::error("cycle", problem).with_help("remove one of the imports"));
            }
            None => {
                self.imported.insert(key.clone(), None);
                self.piped = None;
                let (count_before, max_before) = (self.node_count, std::mem::replace(&mut self.max_depth, self.depth));
                let tree = read(self, name.with_value(value));
                let (node_count, depth) = (self.node_count - count_before, self.max_depth - self.depth);
                self.max_depth = self.max_depth.max(max_before);
                self.imported.insert(key, Some(Imported { tree: tree.clone(), node_count, depth }));
                return tree;
            }
        }
        Arc::new(T::nothing())
    }

    /// Reads and compiles the density under a key.
    fn field(&mut self, parent: &Object<'_>, key: &'static str, scope: Scope) -> Field {
        let tree = self.child(parent, key);
        if self.is_listing_exports() || self.is_over_limit {
            return Field { tree, register: 0 };
        }
        let field = self.compiler.compile(tree, scope);
        if self.compiler.is_too_large() {
            let (count, depth) = (limits::INSTRUCTIONS, limits::INSTRUCTION_DEPTH);
            let problem =
                format!("with `{key}` the structure's densities pass {count} instructions, or {depth} in a chain");
            self.refuse(parent.get(key), &problem, "use fewer nodes, above all below gradients and `YSampled`");
        }
        field
    }

    fn seed(&self, node: &Object<'_>, default: &str) -> Seed {
        self.prefix.append(node.text("Seed", default)).seed()
    }

    /// The base height that a key names, if the structure has it.
    fn base_height(&self, node: &Object<'_>, key: &'static str) -> Option<f64> {
        let name = node.text(key, "");
        let height = self.base_heights.get(name).copied();
        if height.is_none() && !name.is_empty() && !self.is_listing_exports() {
            self.warnings.once(format!("height {name}"), || {
                let problem = format!("there is no base height `{name}` here, so it counts as 0");
                let help = "add it to the `DecimalConstants` of the structure's `Framework`; `SpawnPositions` see none";
                let warning = Diagnostic::warning("missing-height", problem).at(&node.get(key).span()).with_help(help);
                warning.with_suggestion(name, self.base_heights.keys().map(String::as_str))
            });
        }
        height
    }
}
