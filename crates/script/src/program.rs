//! Reads and compiles the scripts of all packs, and finds the file that a `require` means.

use std::collections::BTreeMap;
use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics, Pack, Packs, Source};
use mlua::chunk::Compiler;

use crate::limits;

/// The folder of a pack that holds its scripts.
const FOLDER: &str = "Scripts";
/// The module that runs first.
pub(crate) const MAIN: &str = "main";
/// Luau's parser recurses once for each level of nesting in the source, up to its own limit of 1,000.
const COMPILER_STACK_BYTES: usize = 16 << 20;

/// The compiled scripts of every pack that has any, in load order.
#[derive(Default)]
pub(crate) struct Programs(pub(crate) Vec<Arc<Program>>);

/// One pack's scripts, and those that they may require.
#[derive(PartialEq)]
pub(crate) struct Program {
    /// The pack's id.
    pub(crate) pack: String,
    /// The pack's own files come first.
    libraries: Vec<Arc<Library>>,
}

/// The script files of one pack.
#[derive(PartialEq)]
struct Library {
    /// The pack's name in a `require`, in lower case: `group.name`.
    alias: String,
    /// By path below [`FOLDER`], in lower case and without the extension.
    modules: BTreeMap<String, Module>,
}

#[derive(PartialEq)]
pub(crate) struct Module {
    /// The file as messages show it.
    pub(crate) location: String,
    /// The bytecode, or the syntax error with its file and line.
    pub(crate) bytecode: Result<Vec<u8>, String>,
}

/// Names one module of a [`Program`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ModuleId {
    library: usize,
    path: String,
}

/// Reports the mistakes that can be found in the packs' scripts without running them.
pub fn check(packs: &Packs, findings: &mut Diagnostics) {
    Programs::compile(packs, findings);
}

impl Programs {
    pub(crate) fn compile(packs: &Packs, findings: &mut Diagnostics) -> Self {
        let with_scripts: Vec<_> = packs.iter().filter(|pack| pack.files_in(FOLDER).len() > 0).collect();
        if with_scripts.is_empty() {
            return Self::default();
        }
        let compiled = std::thread::scope(|scope| {
            let read_all = || with_scripts.iter().map(|pack| Arc::new(Library::read(pack, findings))).collect();
            let thread = std::thread::Builder::new().name("compile".into()).stack_size(COMPILER_STACK_BYTES);
            thread.spawn_scoped(scope, read_all).ok()?.join().ok()
        });
        let Some::<Vec<_>>(libraries) = compiled else {
            findings.push(Diagnostic::error("script", "the thread that compiles scripts has failed"));
            return Self::default();
        };
        let program = |(pack, own): (&&Pack, &Arc<Library>)| {
            let mut usable = vec![own.clone()];
            for (other, library) in with_scripts.iter().zip(&libraries) {
                if other.id() != pack.id() && packs.can_rely_on(pack, other) {
                    usable.push(library.clone());
                }
            }
            Arc::new(Program { pack: pack.id().to_owned(), libraries: usable })
        };
        Self(with_scripts.iter().zip(&libraries).map(program).collect())
    }
}

impl Library {
    fn read(pack: &Pack, findings: &mut Diagnostics) -> Self {
        let mut modules = BTreeMap::new();
        for file in pack.files_in(FOLDER) {
            let (path, location) = (file.path()[FOLDER.len() + 1..].to_lowercase(), file.location());
            let Some(name) = path.strip_suffix(".luau") else {
                if path.ends_with(".lua") || path.ends_with(".luau.txt") {
                    let finding = Diagnostic::warning("script-extension", "this file is not read as a script");
                    findings.push(finding.in_file(location).with_help("end its name in `.luau`"));
                }
                continue;
            };
            if modules.len() == limits::FILES {
                let message = format!("a pack may have {} script files, so the rest are left out", limits::FILES);
                findings.push(Diagnostic::error("limit", message).in_file(location));
                break;
            }
            let bytecode = match file.read_text(findings) {
                Some(source) => compile(&source).map_err(|finding| {
                    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
                    let error = format!("{location}{line}: {}", finding.message);
                    findings.push(*finding);
                    error
                }),
                None => Err(format!("{location} cannot be read")),
            };
            modules.insert(name.to_owned(), Module { location, bytecode });
        }
        Self { alias: pack.id().replace(':', ".").to_lowercase(), modules }
    }
}

fn compile(source: &Arc<Source>) -> Result<Vec<u8>, Box<Diagnostic>> {
    let text = source.text();
    if text.len() > limits::FILE_BYTES {
        let finding = Diagnostic::error("limit", format!("a script may have {} MiB", limits::FILE_BYTES >> 20));
        return Err(finding.in_file(source.name()).with_help("split it into several files").into());
    }
    Compiler::new().compile(text).map_err(|error| {
        let error = match error {
            mlua::Error::SyntaxError { message, .. } => message,
            other => other.to_string(),
        };
        // The compiler's messages have the form `LINE: WHAT`.
        let (line, message) = error.trim_start_matches(':').split_once(": ").unwrap_or(("1", &error));
        let earlier_lines = line.parse::<usize>().unwrap_or(1).saturating_sub(1);
        let start: usize = text.split_inclusive('\n').take(earlier_lines).map(str::len).sum();
        let line = text[start..].lines().next().unwrap_or_default().trim_end();
        let span = source.span(start + line.len() - line.trim_start().len()..start + line.len());
        Diagnostic::error("script-syntax", message).at(&span).into()
    })
}

impl ModuleId {
    /// One of the pack's own modules.
    pub(crate) fn own(path: &str) -> Self {
        Self { library: 0, path: path.to_owned() }
    }
}

impl Program {
    pub(crate) fn module(&self, id: &ModuleId) -> Option<&Module> {
        self.libraries.get(id.library)?.modules.get(&id.path)
    }

    /// The paths of the pack's own modules.
    pub(crate) fn own_paths(&self) -> impl Iterator<Item = &str> {
        self.libraries.iter().take(1).flat_map(|own| own.modules.keys()).map(String::as_str)
    }

    /// The module that `require(written)` means in the module `from`.
    pub(crate) fn resolve(&self, from: &ModuleId, written: &str) -> Result<ModuleId, String> {
        let lower = written.to_lowercase();
        let (library, mut parts, rest) = if let Some(aliased) = lower.strip_prefix('@') {
            let (alias, rest) = aliased.split_once('/').unwrap_or((aliased, ""));
            let library = self.libraries.iter().position(|library| library.alias == alias).ok_or_else(|| {
                format!("{written:?} names no pack with scripts that is among the Dependencies in manifest.json")
            })?;
            (library, Vec::new(), rest)
        } else if lower.starts_with("./") || lower.starts_with("../") {
            let mut folder: Vec<_> = from.path.split('/').collect();
            folder.pop();
            (from.library, folder, lower.as_str())
        } else {
            return Err(format!("{written:?} must start with \"./\", \"../\" or \"@\""));
        };
        for part in rest.strip_suffix(".luau").unwrap_or(rest).split('/') {
            match part {
                "." => {}
                ".." => _ = parts.pop().ok_or_else(|| format!("{written:?} lies outside the folder {FOLDER}"))?,
                name => parts.push(name),
            }
        }
        let id = ModuleId { library, path: parts.join("/") };
        if self.module(&id).is_some() {
            return Ok(id);
        }
        let near = hylith_packs::nearest(&id.path, self.libraries[library].modules.keys().map(String::as_str));
        let hint = near.map(|near| format!("; did you mean {near}.luau?")).unwrap_or_default();
        Err(format!("there is no file {FOLDER}/{}.luau{hint}", id.path))
    }
}
