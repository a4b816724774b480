//! `hylith serve` in a scratch folder, with its dashboard, and in a network if there is a store to start.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Result;
use crate::process::Owned;

pub(crate) struct Served {
    pub(crate) address: SocketAddr,
    dashboard: String,
    token: String,
    /// From the start of the process to its log line.
    pub(crate) boot: Duration,
    server: Owned,
    _store: Option<Owned>,
    dir: TempDir,
}

/// What a server is started with.
#[derive(Default)]
pub(crate) struct Setup {
    /// A mod lets this many spawn, in place of the starter pack's 500.
    pub(crate) npcs: Option<usize>,
    /// The base pack, in place of the starter pack.
    pub(crate) assets: Option<PathBuf>,
    pub(crate) flags: &'static [&'static str],
}

pub(crate) fn game_assets() -> Result<PathBuf> {
    let path = std::env::var_os("HYLITH_ASSETS").ok_or("set HYLITH_ASSETS to the whole path of the game's assets")?;
    Ok(path.into())
}

pub(crate) fn store_program() -> Option<&'static str> {
    ["valkey-server", "redis-server"].into_iter().find(|name| Command::new(name).arg("--version").output().is_ok())
}

impl Served {
    pub(crate) fn start(setup: &Setup) -> Result<Self> {
        let dir = tempfile::tempdir()?;
        std::fs::write(dir.path().join("config.json"), r#"{"MaxPlayers": 0}"#)?;
        setup.npcs.into_iter().try_for_each(|npcs| write_mod(&dir.path().join("mods/Bench"), npcs))?;
        Self::start_in(dir, setup)
    }

    pub(crate) fn start_in(dir: TempDir, setup: &Setup) -> Result<Self> {
        let token = uuid::Uuid::new_v4().to_string();
        let mut server = Command::new(env!("CARGO_BIN_EXE_hylith"));
        server.args(["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--dashboard", "0", "--seed", "1"]);
        setup.assets.iter().for_each(|assets| _ = server.arg("--assets").arg(assets));
        server.args(setup.flags).env("HYLITH_DASHBOARD_TOKEN", &token).env_remove("HYLITH_NETWORK");
        let store = store_program().map(|program| start_store(program, dir.path())).transpose()?;
        store.iter().for_each(|(_, url)| _ = server.args(["--network", url, "--name", "bench"]));

        let started = Instant::now();
        let mut server = Owned(server.current_dir(dir.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut log = BufReader::new(server.0.stdout.take().ok_or("no output")?).lines().map_while(|line| line.ok());
        let mut after = |text: &str| log.find_map(|line| Some(line.split_once(text)?.1.to_owned())).ok_or("no boot");
        let address = after("Listening on ")?.parse()?;
        let boot = after("Hytale Server Booted!").map(|_| started.elapsed())?;
        let dashboard = after("Dashboard: ")?.split(' ').next().unwrap_or_default().into();
        let is_trouble =
            |line: &String| line.contains("WARN") || line.contains("ERROR") || line.contains("view radius");
        std::thread::spawn(move || log.filter(is_trouble).for_each(|line| eprintln!("{line}")));
        Ok(Self { address, dashboard, token, boot, server, _store: store.map(|(store, _)| store), dir })
    }

    pub(crate) fn id(&self) -> u32 {
        self.server.0.id()
    }

    /// What the dashboard says at `/api/health`.
    pub(crate) async fn health(&self) -> Result<Value> {
        let (url, token) = (format!("{}api/health", self.dashboard), format!("Bearer {}", self.token));
        let ask = move || {
            let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
            Ok(serde_json::from_str(
                &agent.get(url).header("Authorization", token).call()?.body_mut().read_to_string()?,
            )?)
        };
        tokio::task::spawn_blocking(ask).await?
    }

    /// Types a line into its console.
    pub(crate) fn command(&self, line: &str) -> Result<()> {
        Ok(writeln!(self.server.0.stdin.as_ref().ok_or("no input")?, "{line}")?)
    }

    /// Has it save and stop, and gives its folder.
    pub(crate) fn stop(mut self) -> Result<TempDir> {
        self.command("stop")?;
        let status = self.server.0.wait()?;
        if status.success() { Ok(self.dir) } else { Err(format!("the server ended with {status}").into()) }
    }
}

/// Every environment gets one NPC a column, so that the cap is reached. Some are always leaving, so that is a little higher.
fn write_mod(dir: &Path, npcs: usize) -> Result<()> {
    let write = |path: &str, json: Value| {
        let path = dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(dir)).and_then(|()| std::fs::write(&path, json.to_string()))
    };
    write("manifest.json", json!({"Group": "Hylith", "Name": "Bench", "ServerVersion": "*"}))?;
    let cap = npcs + npcs / 40;
    write("Server/GameplayConfigs/Default.json", json!({"Parent": "super", "MaxEnvironmentalNPCSpawns": cap}))?;
    for name in hylith_content::Content::starter()?.environment_names().filter(|name| name.starts_with("Env_Zone")) {
        write(&format!("Server/Environments/{name}.json"), json!({"Parent": "super", "SpawnDensity": 1}))?;
    }
    Ok(())
}

fn start_store(program: &str, dir: &Path) -> Result<(Owned, String)> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut store = Command::new(program);
    store.args(["--bind", "127.0.0.1", "--port", &port, "--appendonly", "yes"]).current_dir(dir);
    let mut store = Owned(store.stdout(Stdio::piped()).spawn()?);
    let mut log = BufReader::new(store.0.stdout.take().ok_or("no output")?).lines().map_while(|line| line.ok());
    log.find(|line| line.contains("Ready to accept")).ok_or("the store did not start")?;
    std::thread::spawn(move || log.for_each(drop));
    Ok((store, format!("redis://127.0.0.1:{port}")))
}
