//! Runs the readers of all types over some packs, while the files that are reported on are [traced](Trace).

use std::thread;

use hylith_content::Content;
use hylith_content::reading::{AssetKind, Reference};
use hylith_npc_assets::Bestiary;
use hylith_packs::{Detail, Diagnostic, Diagnostics, LeftOut, PackFile, Packs, Severity, Trace, Value, parallel};
use hylith_worldgen_zones::ParsedFiles;

use crate::files::FileType;
use crate::walk::{Link, walk};
use crate::{manifest, prefab, texts};

/// The stack of the threads that read generators, whose trees are deep.
const STACK_BYTES: usize = 16 << 20;

/// A JSON file, with what the readers asked of it.
pub(crate) struct Document {
    pub(crate) file: PackFile,
    pub(crate) file_type: FileType,
    pub(crate) json: Value,
    pub(crate) trace: Trace,
}

/// How much is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// The packs are whole, so generators are put together. With `keeps_rules`, so are the spawn rules.
    Whole { keeps_rules: bool },
    /// The packs have only some of their files.
    Part(Detail),
}

impl Extent {
    fn detail(self) -> Detail {
        if let Self::Part(detail) = self { detail } else { Detail::Keys }
    }
}

/// What the readers have found. References are not judged yet.
#[derive(Default)]
pub(crate) struct Reading {
    /// The findings in all packs, reported on or not.
    pub(crate) findings: Vec<Diagnostic>,
    /// The references that the readers have looked up themselves.
    pub(crate) references: Vec<Reference>,
    /// The links in the files that were asked for.
    pub(crate) links: Vec<Link>,
    /// Those of the files that have a reader and are JSON.
    pub(crate) documents: Vec<Document>,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) bestiary: Bestiary,
    /// How many of the adventure generator's files it has reached.
    pub(crate) reached_zone_files: usize,
}

/// Loads `packs`, and examines `files`, which must be theirs.
pub(crate) fn read(packs: &Packs, files: &[PackFile], extent: Extent) -> Reading {
    let mut reading = Reading::default();
    let (mut of_syntax, mut by_type) = (Vec::new(), Vec::new());
    for (file, (file_type, opened)) in files.iter().zip(parallel::map(files, |file| open(file, extent.detail()))) {
        of_syntax.extend(opened.findings);
        reading.links.extend(opened.links);
        reading.documents.extend(opened.document);
        by_type.push((file_type, file));
    }
    let of_type = |wanted| -> Vec<PackFile> {
        by_type.iter().filter(|(own, _)| *own == wanted).map(|&(_, file)| file.clone()).collect()
    };
    let parse_zones = || ParsedFiles::new(&of_type(FileType::Zones));
    let (content, zone_files) = side_by_side(|| Content::examine(packs), &parse_zones);
    match content {
        Ok(content) => {
            let read_zones = || match extent {
                Extent::Whole { .. } => hylith_worldgen_zones::examine(&content, &zone_files),
                Extent::Part(_) => (zone_files.syntax_errors(), 0),
            };
            let read_others = || read_the_rest(&content, &of_type(FileType::Prefab), extent, &mut reading);
            let ((), (of_zones, reached_count)) = side_by_side(read_others, &read_zones);
            reading.findings.extend(of_zones);
            reading.reached_zone_files = reached_count;
        }
        Err(error) => {
            reading.findings.push(Diagnostic::error("limit", error.to_string()).with_help("check fewer packs"));
        }
    }
    // The loaders have repeated most of these, and added what follows from them.
    reading.findings.extend(of_syntax);
    reading
}

/// What is known of a file before the packs are loaded.
#[derive(Default)]
struct Opened {
    findings: Vec<Diagnostic>,
    links: Vec<Link>,
    document: Option<Document>,
}

/// Parses a file. One that a reader will ask for is traced from now on, and any other is done with.
fn open(file: &PackFile, detail: Detail) -> (FileType, Opened) {
    let (file_type, mut findings, mut opened) = (FileType::of(file), Diagnostics::new(), Opened::default());
    let document = |json| Document { file: file.clone(), file_type, json, trace: Trace::default() };
    match file_type {
        FileType::NotOpened | FileType::Zones | FileType::Prefab => {}
        FileType::Texts => texts::examine(file, &mut findings),
        FileType::NotRead(_) | FileType::OtherJson => {
            // These are not kept, since there may be tens of thousands. Nor need they hold an object.
            let json = file.read_text(&mut findings).and_then(|source| Value::parse(&source, &mut findings));
            let document = json.map(document);
            if detail == Detail::Full {
                opened.document = document;
            } else if let Some(document) = document
                && !file.path().starts_with("Common/")
            {
                opened.links = walk(&document).links;
            }
        }
        FileType::Manifest | FileType::Asset(_) | FileType::NpcAsset(_) | FileType::Graph(_) => {
            let is_lenient = file_type == FileType::NpcAsset(AssetKind::ROLE);
            let json = if is_lenient { file.read_lenient_json(&mut findings) } else { file.read_json(&mut findings) };
            if let Some(json) = &json {
                json.span().source().start_trace(detail);
            }
            opened.document = json.map(document);
        }
    }
    opened.findings.extend(findings);
    if file_type == FileType::OtherJson {
        for finding in &mut opened.findings {
            finding.vanilla_refuses = false;
            // No server is known to read this folder, so an empty file is more likely a leftover than cut off.
            if finding.code == "json-syntax" && file.size() == 0 {
                finding.severity = Severity::Warning;
            }
        }
    }
    (file_type, opened)
}

/// Runs the other readers that need the content, and then looks at what all readers have left unread.
fn read_the_rest(content: &Content, prefabs: &[PackFile], extent: Extent, reading: &mut Reading) {
    let read_npcs = || Bestiary::examine(content, extent == Extent::Whole { keeps_rules: true });
    let read_graphs = || examine_graphs(content, &reading.documents, extent);
    let ((mut bestiary, references), of_graphs) = side_by_side(read_npcs, &read_graphs);
    reading.findings.extend(content.diagnostics().iter().cloned());
    reading.findings.extend(std::mem::take(&mut bestiary.diagnostics).into_iter().chain(of_graphs));
    reading.references = [&references, content.block_set_references()].concat();
    (reading.bestiary, reading.left_out) = (bestiary, content.left_out().to_vec());
    for document in &mut reading.documents {
        if document.file_type == FileType::Manifest {
            reading.findings.extend(manifest::examine(&document.json));
        }
        document.trace = document.json.span().source().finish_trace();
    }
    for examined in parallel::map(prefabs, |file| prefab::examine(file, content, extent.detail())) {
        reading.findings.extend(examined.findings);
        reading.links.extend(examined.links);
        reading.documents.extend(examined.document);
    }
    for walked in parallel::map(&reading.documents, walk) {
        reading.findings.extend(walked.findings);
        reading.links.extend(walked.links);
    }
}

/// Does `here` on this thread and `there` on another. If there is no thread to be had, it does one after the other.
pub(crate) fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, there: &(impl Fn() -> B + Sync)) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, there);
        let first = here();
        match thread {
            Ok(thread) => (first, thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            Err(_) => (first, there()),
        }
    })
}

fn examine_graphs(content: &Content, documents: &[Document], extent: Extent) -> Vec<Diagnostic> {
    let (mut findings, mut structures) = (Vec::new(), Vec::new());
    for Document { file, file_type, json, .. } in documents {
        let FileType::Graph(kind) = file_type else { continue };
        findings.extend(hylith_worldgen_graph::examine_file(content, file.path(), json));
        let is_base_games = content.packs().base_game().is_some_and(|base| base.id() == file.pack().id());
        if kind.name == "world structure" && !is_base_games {
            structures.push(file.stem());
        }
    }
    if matches!(extent, Extent::Whole { .. }) && !structures.is_empty() {
        findings.extend(hylith_worldgen_graph::examine_structures(content, &structures));
    }
    for finding in &mut findings {
        // The game has types of nodes that Hylith lacks, so only a misspelt one is certainly wrong.
        if finding.code == "unknown-type" && !crate::severity::is_misspelt(finding) {
            finding.severity = Severity::Warning;
        }
    }
    findings
}
