//! The time from an edit to its diagnostics, beside a whole `check` of the same mod.
//!
//! The arguments are a base game and the folder of a mod. Without them, the starter pack and a new mod are used. Each
//! JSON file of the mod gets a key that no asset has, and the answer must name that file and version.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and may fail loudly")]

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use hylith_check::Template;
use hylith_lsp::{Connection, Message, Notification, Options, Request};
use serde_json::{Value, json};
use url::Url;

/// The edits of each file. The median counts, so that other load on the machine matters less.
const ROUNDS: usize = 3;

// The allocator of the `hylith` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let given: Vec<PathBuf> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).map(PathBuf::from).collect();
    let [assets, pack] = <[PathBuf; 2]>::try_from(given).unwrap_or_else(|_| {
        Template::Creature.write(&folder.path().join("Bench")).unwrap();
        [Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/starter"), folder.path().join("Bench")]
    });
    let pack = pack.canonicalize().unwrap();

    let mut options = hylith_check::Options::default();
    (options.assets, options.packs) = (Some(assets.clone()), vec![pack.clone()]);
    let whole = median((0..ROUNDS).map(|_| time(|| drop(hylith_check::run(&options).unwrap()))).collect());
    println!("a whole check: {whole:.0?}");

    let mut editor = Editor::start(assets, &pack);
    let mut files = Vec::new();
    find_files(&pack.join("Server"), &mut files);
    println!("the first diagnostics: {:.0?}", time(|| editor.edit(&files[0], "{}")));
    let mut times = Vec::new();
    for file in &files {
        let text = fs::read_to_string(file).unwrap();
        let edits = (0..ROUNDS).map(|round| text.replacen('{', &format!(r#"{{"Typed{round}": 1, "#), 1));
        times.push((median(edits.map(|edited| time(|| editor.edit(file, &edited))).collect()), file));
        editor.edit(file, &text);
    }
    times.sort();
    let ((longest, file), at) = (times[times.len() - 1], |percent: usize| times[times.len() * percent / 100].0);
    println!(
        "an edit to one of {} files: median {:.1?}, p99 {:.1?}, longest {longest:.1?}",
        times.len(),
        at(50),
        at(99)
    );
    println!("the longest is {}, of {} bytes", file.display(), file.metadata().unwrap().len());
}

struct Editor {
    connection: Connection,
    version: u32,
}

impl Editor {
    fn start(assets: PathBuf, pack: &Path) -> Self {
        let (connection, theirs) = Connection::memory();
        let mut options = Options::default();
        options.assets = Some(assets);
        thread::spawn(move || hylith_lsp::serve(theirs, options));
        let root = json!({"rootUri": Url::from_file_path(pack).unwrap().as_str()});
        connection.sender.send(Request::new(1.into(), "initialize".into(), root).into()).unwrap();
        let editor = Self { connection, version: 0 };
        editor.notify("initialized", json!({}));
        editor
    }

    /// Sends a text, and waits for its diagnostics.
    fn edit(&mut self, file: &Path, text: &str) {
        self.version += 1;
        let uri = Url::from_file_path(file).unwrap();
        let document = json!({"uri": uri.as_str(), "version": self.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        loop {
            if let Message::Notification(Notification { params, .. }) = self.connection.receiver.recv().unwrap()
                && params["uri"] == uri.as_str()
                && params["version"] == self.version
            {
                return;
            }
        }
    }

    fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }
}

fn find_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_files(&path, files);
        } else if path.extension().is_some_and(|ending| ending == "json") {
            files.push(path);
        }
    }
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
