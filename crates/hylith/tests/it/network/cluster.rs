//! A store, and the servers that use it, as child processes.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use hylith_bot::{Bot, BotError};
use tempfile::TempDir;

use super::visits::enter;
use crate::flat_folder;
use crate::process::Served;

const JOINED: &str = "Joined the network";

pub(super) struct Store {
    pub(super) dir: TempDir,
    pub(super) port: u16,
    is_durable: bool,
    child: Option<Child>,
}

pub(super) struct Member {
    pub(super) dir: TempDir,
    flags: Vec<String>,
    pub(super) served: Served,
}

impl Store {
    pub(super) fn new(is_durable: bool) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut store = Self { dir: tempfile::tempdir().unwrap(), port, is_durable, child: None };
        store.start();
        store
    }

    pub(super) fn start(&mut self) {
        let (port, appendonly) = (self.port.to_string(), if self.is_durable { "yes" } else { "no" });
        let flags = ["--bind", "127.0.0.1", "--port", &port, "--appendonly", appendonly, "--appendfsync", "always"];
        self.start_with(&flags);
    }

    pub(super) fn start_with(&mut self, flags: &[&str]) {
        let start = |name| Command::new(name).args(flags).current_dir(&self.dir).stdout(Stdio::null()).spawn().ok();
        self.child = ["valkey-server", "redis-server"].into_iter().find_map(start);
        assert!(self.child.is_some(), "neither valkey-server nor redis-server is on PATH");
    }

    pub(super) fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill().and(child.wait());
        }
    }

    pub(super) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(super) fn member(&self, name: &str, flags: &[&str]) -> Member {
        self.member_in(flat_folder(), name, flags)
    }

    pub(super) fn member_in(&self, dir: TempDir, name: &str, flags: &[&str]) -> Member {
        let url = self.url();
        let flags = [&["--dashboard", "off", "--network", &url, "--name", name], flags].concat();
        let served = Served::start_with(dir.path(), &flags);
        let member = Member { dir, flags: flags.into_iter().map(Into::into).collect(), served };
        if !self.is_durable {
            member.served.expect("has no append-only persistence");
        }
        member.served.expect(JOINED);
        member
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Member {
    pub(super) fn rejoined(&self) {
        self.served.wait_for(JOINED);
    }

    pub(super) fn restart(&mut self) {
        _ = self.served.child.kill().and(self.served.child.wait());
        self.served = Served::start_with(self.dir.path(), &Vec::from_iter(self.flags.iter().map(String::as_str)));
        self.served.expect(JOINED);
    }

    pub(super) async fn join(&self, name: &str) -> Result<Bot, BotError> {
        enter(self.served.address, name, None).await
    }

    pub(super) fn ask(&mut self, line: &str, answer: &str) -> String {
        self.served.type_line(line);
        self.served.wait_for(answer)
    }

    /// Chooses a kept state of Ada's, as soon as her last server has let her go.
    pub(super) fn choose(&mut self, number: u32) {
        loop {
            self.served.type_line(&format!("playerstate Ada use {number}"));
            let mut lines = std::iter::repeat_with(|| self.served.wait_for(""));
            if lines.find(|line| line.contains("log out") || line.contains("now has")).unwrap().contains("now has") {
                return;
            }
        }
    }
}
