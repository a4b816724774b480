//! Runs the game's own server for `hylith record`, in a scratch folder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use hylith_content::PackOptions;
use hylith_packs::{Diagnostics, Source, Value};
use serde_json::{Map, Value as Json, json};
use tempfile::TempDir;
use uuid::Uuid;

use crate::Failure;

/// The oldest Java on which the game's server runs.
pub(crate) const JAVA_VERSION: u32 = 25;
const JAR: &str = "HytaleServer.jar";
/// The file in the scratch folder that gets the server's output.
const OUTPUT: &str = "output.log";
/// How many lines of that are shown after a failure.
const LAST_LINES: usize = 20;
/// How long the server gets to stop before it is killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
/// The keys of `config.json` that say which mods are loaded. The others stay behind, since they may name a password, or
/// folders of the real server's.
const COPIED_KEYS: [&str; 4] = ["Version", "Mods", "ModLoadOrder", "DefaultModsEnabled"];

/// How to start the server. The files' paths are absolute.
pub(crate) struct Launch {
    java: PathBuf,
    pub(crate) jar: PathBuf,
    assets: PathBuf,
    mods: Vec<PathBuf>,
}

/// A server that has been started. Dropping it kills the server and deletes its folder.
pub(crate) struct GameServer {
    pub(crate) address: SocketAddr,
    process: Child,
    folder: TempDir,
}

/// The `permissions.json` that makes the recording bot an operator.
pub(crate) fn permissions(bot: Uuid) -> Json {
    json!({"users": {bot.to_string(): {"groups": ["hytale:Admin"]}}})
}

impl Launch {
    /// The game's download has `Assets.zip` at its root and the jar in `Server/`. Either may be the current folder.
    pub(crate) fn find(java: &Path, jar: Option<&Path>, packs: &PackOptions) -> io::Result<Self> {
        let first_existing = |paths: &[PathBuf]| paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone();
        let assets = packs.assets.clone();
        let assets =
            path::absolute(assets.unwrap_or_else(|| first_existing(&["Assets.zip", "../Assets.zip"].map(Into::into))))?;
        let in_server = Path::new("Server").join(JAR);
        let usual = [assets.with_file_name(&in_server), assets.with_file_name(JAR), in_server, JAR.into()];
        let mods = packs.mod_folders.iter().filter(|folder| folder.is_dir()).map(path::absolute);
        Ok(Self {
            // A bare name is looked up on PATH, and any other path must not depend on the current folder.
            java: if java.components().count() > 1 { path::absolute(java)? } else { java.into() },
            jar: path::absolute(jar.map_or_else(|| first_existing(&usual), Into::into))?,
            assets,
            mods: mods.collect::<io::Result<_>>()?,
        })
    }

    pub(crate) fn is_possible(&self) -> bool {
        self.jar.is_file() && self.assets.exists()
    }

    /// The command as an operator would type it.
    pub(crate) fn command_line(&self, port: u16) -> String {
        let quoted = |word: OsString| {
            if Path::new(&word).is_absolute() { format!("\"{}\"", word.display()) } else { word.display().to_string() }
        };
        let words = [self.java.clone().into()].into_iter().chain(self.arguments(port));
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// The server cannot parse an IPv6 address.
    fn arguments(&self, port: u16) -> Vec<OsString> {
        let mut words = vec!["-jar".into(), self.jar.clone().into(), "--assets".into(), self.assets.clone().into()];
        for folder in &self.mods {
            words.extend(["--mods".into(), folder.into()]);
        }
        let address = format!("127.0.0.1:{port}");
        words.extend(["--universe", "scratch", "--auth-mode", "insecure", "--bind", &address].map(Into::into));
        words
    }

    /// Starts it on a free loopback port, with `bot` as an operator.
    pub(crate) fn start(&self, bot: Uuid) -> Result<GameServer, Failure> {
        for (path, flag) in [(&self.jar, "--jar"), (&self.assets, "--assets")] {
            if !path.exists() {
                let download = "It is part of the download of the game's server";
                return Err(Failure::new(format!("there is no {}. {download}; name it with {flag}", path.display())));
            }
        }
        self.check_java()?;
        let folder = tempfile::Builder::new().prefix("hylith-record-").tempdir()?;
        fs::write(folder.path().join("permissions.json"), permissions(bot).to_string())?;
        if let Some(config) = mod_settings() {
            fs::write(folder.path().join("config.json"), config.to_string())?;
        }
        let address = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let output = File::create(folder.path().join(OUTPUT))?;
        let mut command = Command::new(&self.java);
        command.args(self.arguments(address.port())).current_dir(&folder);
        let process = command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output).spawn()?;
        Ok(GameServer { address, process, folder })
    }

    fn check_java(&self) -> Result<(), Failure> {
        let refuse = |problem: String| {
            let help =
                format!("The game's server needs Java {JAVA_VERSION} or later: install it, or name it with --java");
            Failure::new(format!("{} {problem}. {help}", self.java.display()))
        };
        let output = Command::new(&self.java).arg("-version").output();
        let said = output.map_err(|error| refuse(format!("cannot be run: {error}")))?.stderr;
        // It says, for one: openjdk version "25.0.1" 2025-10-21
        let said = String::from_utf8_lossy(&said);
        let version = said.split_once("version \"").and_then(|(_, rest)| rest.split(['.', '"', '-']).next());
        match version.and_then(|major| major.parse::<u32>().ok()) {
            Some(major) if major < JAVA_VERSION => Err(refuse(format!("is of version {major}"))),
            _ => Ok(()),
        }
    }
}

/// The part of this folder's `config.json` that is about mods. Its mistakes have been reported when the packs were found.
fn mod_settings() -> Option<Json> {
    let text = hylith_text::decode(&fs::read("config.json").ok()?).ok()?.into_owned();
    let config = Value::parse(&Source::new("config.json", text), &mut Diagnostics::new())?;
    let mut copied = Map::new();
    for (written, value) in config.as_object()? {
        if let Some(key) =
            COPIED_KEYS.into_iter().find(|key| written.as_str().is_some_and(|own| own.eq_ignore_ascii_case(key)))
        {
            copied.insert(key.into(), value.to_json());
        }
    }
    Some(copied.into())
}

impl GameServer {
    pub(crate) fn check_is_running(&mut self) -> Result<(), Failure> {
        match self.process.try_wait()? {
            Some(status) => Err(Failure::new(format!("the game's server has ended ({status}).{}", self.last_words()))),
            None => Ok(()),
        }
    }

    /// The end of its output, to be added to a message.
    pub(crate) fn last_words(&self) -> String {
        let output = fs::read(self.folder.path().join(OUTPUT)).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let lines = output.lines().skip(output.lines().count().saturating_sub(LAST_LINES));
        lines.fold("\nThe end of its output:".to_owned(), |text, line| text + "\n  " + line)
    }

    pub(crate) fn stop(mut self) {
        if let Some(input) = &mut self.process.stdin {
            _ = writeln!(input, "stop");
        }
        let give_up = Instant::now() + STOP_TIMEOUT;
        while self.check_is_running().is_ok() && Instant::now() < give_up {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for GameServer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
