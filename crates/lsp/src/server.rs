//! The session with an editor: its messages, and when which check runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, select_biased};
use hylith_check::Workspace;
use hylith_packs::{OpenError, limits};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::document::{Document, Lines, path_of, uri_of};
use crate::navigation::{self, Extracted};
use crate::project::{self, Project};
use crate::{Error, Options, completion, diagnostics, hover};

/// How long typing must pause before the whole pack is checked again.
const PAUSE: Duration = Duration::from_millis(700);
/// The most packs that are edited in one session. Each keeps its own copy of the base game.
const MAX_PROJECTS: usize = 16;
/// The stack of the thread that checks whole packs. It is as large as a main thread's.
const STACK_BYTES: usize = 8 << 20;

/// Serves an editor until it ends the session.
///
/// # Errors
///
/// See [`Error`].
pub fn serve(connection: Connection, mut options: Options) -> Result<(), Error> {
    let (id, parameters) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": ["\""]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    });
    let server_info = json!({"name": "hylith", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": server_info}))?;

    let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let folders: Vec<PathBuf> =
        folders.chain([&parameters["rootUri"]]).filter_map(|uri| path_of(uri.as_str()?)).collect();
    let in_folder = |path: &Value| Some(folders.first().cloned().unwrap_or_default().join(path.as_str()?));
    let given = &parameters["initializationOptions"];
    options.assets = in_folder(&given["assets"]).or(options.assets);
    options.with.extend(given["with"].as_array().into_iter().flatten().filter_map(in_folder));

    let mut server = Server::new(connection, options);
    if parameters["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        server.watch_files();
    }
    for root in folders.iter().flat_map(|folder| project::packs_in(folder)) {
        server.open_project(&root);
    }
    server.run()
}

/// The outcome of checking the whole pack of the project with an index.
type Checked = (usize, Result<Workspace, OpenError>);

struct Server {
    connection: Connection,
    options: Options,
    projects: Vec<Project>,
    /// The packs that could not be opened. The editor is told once, and they are tried again after a save.
    failed: BTreeSet<PathBuf>,
    documents: BTreeMap<PathBuf, Document>,
    /// The documents whose latest text has not been checked.
    edited: BTreeSet<PathBuf>,
    /// When the stale projects are next checked whole.
    due: Option<Instant>,
    is_checking: bool,
    checked: (Sender<Checked>, Receiver<Checked>),
    extracted: Extracted,
}

impl Server {
    fn new(connection: Connection, options: Options) -> Self {
        let (projects, failed, documents, edited, extracted) = Default::default();
        let checked = crossbeam_channel::bounded(1);
        Self {
            connection,
            options,
            projects,
            failed,
            documents,
            edited,
            due: None,
            is_checking: false,
            checked,
            extracted,
        }
    }

    fn run(&mut self) -> Result<(), Error> {
        loop {
            // Of several edits that are waiting, only the last is checked.
            if self.connection.receiver.is_empty() {
                self.check_edits();
            }
            let timer = match self.due {
                Some(due) if !self.is_checking => crossbeam_channel::at(due),
                _ => crossbeam_channel::never(),
            };
            select_biased! {
                recv(self.connection.receiver) -> message => match message.map_err(|_| Error::Gone)? {
                    Message::Request(request) if self.connection.handle_shutdown(&request)? => return Ok(()),
                    Message::Request(request) => self.answer(request),
                    Message::Notification(note) if note.method == "exit" => return Err(Error::Gone),
                    Message::Notification(note) => self.take_notice(&note),
                    Message::Response(_) => {}
                },
                recv(self.checked.1) -> checked => {
                    if let Ok(checked) = checked {
                        self.finish_whole_check(checked);
                    }
                }
                recv(timer) -> _ => self.start_whole_check(),
            }
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        self.check_edits();
        let response = match method.strip_prefix("textDocument/") {
            Some(method @ ("completion" | "hover" | "definition" | "references" | "codeAction")) => {
                Response::new_ok(id, self.query(method, &params))
            }
            _ => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no method {method:.100}")),
        };
        self.send(response);
    }

    /// The answer to a request about a place in a document, if there is any.
    fn query(&mut self, method: &str, params: &Value) -> Option<Value> {
        let path = path_of(params["textDocument"]["uri"].as_str()?)?;
        let (index, location) = self.find(&path)?;
        let (workspace, Document { uri, text, .. }) = (&self.projects[index].workspace, self.documents.get(&path)?);
        let lines = Lines::new(text);
        if method == "codeAction" {
            let range = lines.offset(&params["range"]["start"])?..lines.offset(&params["range"]["end"])?;
            return Some(diagnostics::quick_fixes(workspace, &location, uri, text, range));
        }
        let offset = lines.offset(&params["position"])?;
        match method {
            "completion" => completion::complete(workspace, &location, text, offset),
            "hover" => hover::hover(workspace, &location, text, offset),
            "definition" => navigation::definition(workspace, &location, text, offset, &mut self.extracted),
            _ => {
                let declarations = (params["context"]["includeDeclaration"] == true).then_some(&mut self.extracted);
                navigation::references(workspace, &location, (text, offset), declarations)
            }
        }
    }

    fn take_notice(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let path = document["uri"].as_str().and_then(path_of);
        match (method.as_str(), path) {
            ("textDocument/didOpen", Some(path)) => {
                self.open_project_of(&path);
                if self.find(&path).is_none() {
                    // The file may be newer than the listing of its pack.
                    self.check_whole_after(Duration::ZERO);
                }
                self.set_text(path, document, &document["text"]);
            }
            ("textDocument/didChange", Some(path)) => {
                let last = params["contentChanges"].as_array().and_then(|changes| changes.last());
                self.set_text(path, document, last.map_or(&Value::Null, |change| &change["text"]));
                self.check_whole_after(PAUSE);
            }
            ("textDocument/didClose", Some(path)) => {
                self.documents.remove(&path);
                self.check_whole_after(PAUSE);
            }
            ("textDocument/didSave", Some(path)) => {
                self.failed.clear();
                self.open_project_of(&path);
                self.check_whole_after(Duration::ZERO);
            }
            ("workspace/didChangeWatchedFiles", _) => self.check_whole_after(PAUSE),
            _ => {}
        }
    }

    fn set_text(&mut self, path: PathBuf, document: &Value, text: &Value) {
        // A text beyond the limit is left to the check of the saved file, which reports it.
        let Some(text) = text.as_str().filter(|text| text.len() as u64 <= limits::TEXT_BYTES) else {
            self.documents.remove(&path);
            return;
        };
        let uri = document["uri"].as_str().unwrap_or_default().to_owned();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).into();
        self.documents.insert(path.clone(), Document { uri, version: document["version"].clone(), text });
        self.edited.insert(path);
    }

    /// The project that a file is best seen in, and the file's location there.
    fn find(&self, path: &Path) -> Option<(usize, String)> {
        let all =
            self.projects.iter().enumerate().filter_map(|(index, project)| Some((index, project.location_of(path)?)));
        all.min_by_key(|(index, location)| !self.projects[*index].workspace.is_reported(location))
    }

    fn open_project_of(&mut self, file: &Path) {
        let base_game = self.options.assets.as_ref().and_then(|path| path.canonicalize().ok());
        if let Some(root) = project::pack_root(file)
            && !self.extracted.contains(file)
            && (Some(&root) != base_game.as_ref() || self.projects.is_empty())
        {
            self.open_project(&root);
        }
    }

    fn open_project(&mut self, root: &Path) {
        if self.projects.iter().any(|project| project.root == root) || self.failed.contains(root) {
            return;
        }
        let opened = if self.projects.len() < MAX_PROJECTS {
            Project::open(root, &self.options)
        } else {
            Err(format!("at most {MAX_PROJECTS} packs can be open at once"))
        };
        match opened {
            Ok(project) => {
                self.projects.push(project);
                self.edited.extend(self.documents.keys().cloned());
                self.publish(self.projects.len() - 1, None);
            }
            Err(reason) => {
                self.failed.insert(root.to_owned());
                self.show_error(root, &reason);
            }
        }
    }

    /// Checks each edited file by itself.
    fn check_edits(&mut self) {
        for path in std::mem::take(&mut self.edited) {
            for index in 0..self.projects.len() {
                let project = &mut self.projects[index];
                let (Some(location), Some(document)) = (project.location_of(&path), self.documents.get(&path)) else {
                    continue;
                };
                project.workspace.edit(&location, &document.text);
                if project.workspace.is_reported(&location) {
                    self.publish(index, Some(&location));
                }
            }
        }
    }

    fn check_whole_after(&mut self, pause: Duration) {
        for project in &mut self.projects {
            project.is_stale = true;
        }
        self.due = Some(Instant::now() + pause);
    }

    /// Starts to check the next stale project whole, on another thread.
    fn start_whole_check(&mut self) {
        let Some(index) = self.projects.iter().position(|project| project.is_stale) else {
            self.due = None;
            return;
        };
        let project = &mut self.projects[index];
        project.is_stale = false;
        let (workspace, unsaved, done) =
            (project.workspace.clone(), project.unsaved(&self.documents), self.checked.0.clone());
        let builder = thread::Builder::new().name("lsp check".into()).stack_size(STACK_BYTES);
        self.is_checking = builder.spawn(move || _ = done.send((index, workspace.reopen(&unsaved)))).is_ok();
    }

    fn finish_whole_check(&mut self, (index, outcome): Checked) {
        self.is_checking = false;
        let project = &mut self.projects[index];
        match outcome {
            Ok(workspace) => {
                self.failed.remove(&project.root);
                project.workspace = workspace;
                // The editor may have gone on meanwhile.
                for (location, text) in project.unsaved(&self.documents) {
                    project.workspace.edit(&location, &text);
                }
                self.publish(index, None);
            }
            Err(error) => {
                let root = project.root.clone();
                if self.failed.insert(root.clone()) {
                    self.show_error(&root, &error.to_string());
                }
            }
        }
    }

    /// Sends the diagnostics of `only` one file, or else those of all files for which they have changed.
    fn publish(&mut self, index: usize, only: Option<&str>) {
        let project = &mut self.projects[index];
        let manifest = format!("{}/manifest.json", project.root.display());
        let mut current = diagnostics::by_location(&project.workspace, &manifest, only);
        let locations: BTreeSet<String> = match only {
            Some(location) => [location.to_owned()].into(),
            None => current.keys().chain(project.published.keys()).cloned().collect(),
        };
        for location in locations {
            let diagnostics = current.remove(&location).unwrap_or_default();
            if only.is_none() && project.published.get(&location) == Some(&diagnostics) {
                continue;
            }
            let params = match self.documents.get(Path::new(&location)) {
                Some(Document { uri, version, .. }) => {
                    json!({"uri": uri, "version": version, "diagnostics": diagnostics})
                }
                None => json!({"uri": uri_of(Path::new(&location)), "diagnostics": diagnostics}),
            };
            _ = self.connection.sender.send(Notification::new("textDocument/publishDiagnostics".into(), params).into());
            if diagnostics.is_empty() {
                project.published.remove(&location);
            } else {
                project.published.insert(location, diagnostics);
            }
        }
    }

    /// Asks the editor to tell of files that other programs add, change or remove.
    fn watch_files(&self) {
        let watchers =
            ["**/Server/**", "**/Common/**", "**/manifest.json"].map(|pattern| json!({"globPattern": pattern}));
        let watch = json!({"id": "packs", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": watchers}});
        self.send(Request::new(1.into(), "client/registerCapability".into(), json!({"registrations": [watch]})));
    }

    fn show_error(&self, root: &Path, reason: &str) {
        let message = format!("Hylith cannot check {}: {reason}", root.display());
        self.send(Notification::new("window/showMessage".into(), json!({"type": 1, "message": message})));
    }

    /// If the editor has gone, the next attempt to receive shows that.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }
}
