//! An editor that talks to the server in memory.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use hylith_lsp::{Connection, Message, Notification, Options, Request};
use serde_json::{Value, json};
use url::Url;

/// A small base game.
const BASE: [(&str, &str); 8] = [
    ("manifest.json", r#"{"Group": "Hytale", "Name": "Hytale"}"#),
    ("Server/Item/Items/Pebble.json", r#"{"MaxStack": 25, "BlockType": {"Material": "Solid"}}"#),
    ("Server/Item/Interactions/Wait.json", r#"{"Type": "Simple"}"#),
    ("Server/Entity/Damage/Physical.json", "{}"),
    ("Server/Models/Small.json", r#"{"HitBox": {"Max": {"X": 1, "Y": 1, "Z": 1}}}"#),
    (
        "Server/NPC/Roles/Template_Beast.json",
        r#"{"Type": "Abstract", "Parameters": {"Health": {"Value": 5, "Description": "its hit points"}},
        "Appearance": "Small", "MaxHealth": {"Compute": "Health"}, "NameTranslationKey": "name",
        "MotionControllerList": [{"Type": "Walk"}]}"#,
    ),
    ("Server/Languages/en-US/server.lang", "items.Pebble.name = A pebble"),
    ("Common/Icons/Pebble.png", ""),
];

pub(crate) struct Editor {
    folder: tempfile::TempDir,
    connection: Connection,
    server: thread::JoinHandle<Result<(), hylith_lsp::Error>>,
    version: i32,
}

impl Editor {
    /// Starts a session in the folder `my mod` with these files, on a zipped base game and the dependency `lib`.
    pub(crate) fn start(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut zip = zip::ZipWriter::new(fs::File::create(folder.path().join("Assets.zip")).unwrap());
        for (path, text) in BASE {
            zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        write(&folder.path().join("lib/manifest.json"), r#"{"Group": "Test", "Name": "Lib"}"#);
        write(&folder.path().join("lib/Server/Item/Items/Twine.json"), "{}");
        let manifest = r#"{"Group": "Test", "Name": "Mod", "ServerVersion": "*", "Dependencies": {"Test:Lib": "*"}}"#;
        for (path, text) in [("manifest.json", manifest)].iter().chain(files) {
            write(&folder.path().join("my mod").join(path), text);
        }
        let (connection, theirs) = Connection::memory();
        let server = thread::spawn(move || hylith_lsp::serve(theirs, Options::default()));
        let mut editor = Self { folder, connection, server, version: 0 };
        let options = json!({"assets": "../Assets.zip", "with": ["../lib"]});
        editor.request("initialize", json!({"rootUri": editor.uri(""), "initializationOptions": options}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join("my mod").join(file)
    }

    pub(crate) fn uri(&self, file: &str) -> String {
        Url::from_file_path(self.path(file)).unwrap().into()
    }

    /// Gives a file a text in the editor, and returns the diagnostics for that text.
    pub(crate) fn edit(&mut self, file: &str, text: &str) -> Value {
        self.version += 1;
        let document = json!({"uri": self.uri(file), "version": self.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        self.published(file, |params| params["version"] == self.version)
    }

    /// Waits for diagnostics of a file that pass a test.
    pub(crate) fn published(&self, file: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.receive()
                && params["uri"] == self.uri(file)
                && is_wanted(&params)
            {
                return params["diagnostics"].clone();
            }
        }
    }

    /// Gives a file a text of one line, and asks about the place of the `|` in it.
    pub(crate) fn ask(&mut self, method: &str, file: &str, marked: &str) -> Value {
        self.edit(file, &marked.replace('|', ""));
        let position = json!({"line": 0, "character": marked.split('|').next().unwrap().encode_utf16().count()});
        let range = json!({"start": position, "end": position});
        let params = json!({"textDocument": {"uri": self.uri(file)}, "position": position, "range": range});
        self.request(&format!("textDocument/{method}"), params)
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.connection.sender.send(Request::new(7.into(), method.into(), params).into()).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.unwrap_or_else(|error| json!({"error": error.code}));
            }
        }
    }

    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }

    pub(crate) fn quit(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.server.join().unwrap().unwrap();
    }

    fn receive(&self) -> Message {
        self.connection.receiver.recv_timeout(Duration::from_secs(60)).unwrap()
    }
}

pub(crate) fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
