//! The `hylith` binary as a child process.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

pub(crate) struct Finished {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A running `hylith serve`, which is killed when this is dropped.
pub(crate) struct Served {
    pub(crate) child: Child,
    pub(crate) address: SocketAddr,
    lines: Receiver<String>,
    boot_log: String,
}

pub(crate) fn command(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hylith"));
    command.current_dir(dir).args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
    // Tokens in a developer's environment would make the server call the real services.
    for name in [
        "HYTALE_SERVER_SESSION_TOKEN",
        "HYTALE_SERVER_IDENTITY_TOKEN",
        "HYLITH_DASHBOARD_TOKEN",
        "HYLITH_NETWORK",
        "P_SERVER_UUID",
    ] {
        command.env_remove(name);
    }
    command
}

/// Runs `hylith` to its end.
pub(crate) fn run(dir: &Path, args: &[&str], input: &str) -> Finished {
    let mut child = command(dir, args).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Served {
    /// Starts an insecure server on a free loopback port, and waits until it has booted.
    pub(crate) fn start(dir: &Path) -> Self {
        Self::start_with(dir, &["--dashboard", "off"])
    }

    pub(crate) fn start_with(dir: &Path, flags: &[&str]) -> Self {
        let mut served =
            Self::spawn(dir, &[&["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0"], flags].concat());
        while !served.boot_log.contains("Hytale Server Booted!") {
            let line = served.wait_for("");
            served.boot_log += &format!("{line}\n");
        }
        served.address =
            served.boot_log.split_once("Listening on ").unwrap().1.lines().next().unwrap().parse().unwrap();
        served
    }

    /// Starts any command that runs until it is stopped.
    pub(crate) fn spawn(dir: &Path, args: &[&str]) -> Self {
        Self::watch(command(dir, args).spawn().unwrap())
    }

    /// Takes over a process whose standard input and output are pipes.
    pub(crate) fn watch(mut child: Child) -> Self {
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).for_each(|line| _ = sender.send(line)));
        Self { child, address: ([127, 0, 0, 1], 0).into(), lines, boot_log: String::new() }
    }

    /// The next line of the log that holds `text`.
    pub(crate) fn wait_for(&self, text: &str) -> String {
        let mut passed = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(Duration::from_secs(60)) {
            if line.contains(text) {
                return line;
            }
            passed.push(line);
        }
        panic!("the log never said {text:?}, only {passed:#?}")
    }

    /// Waits for a line that may also have come during the boot.
    pub(crate) fn expect(&self, text: &str) {
        if !self.boot_log.contains(text) {
            self.wait_for(text);
        }
    }

    pub(crate) fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Sends a signal, by a name such as `TERM`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn stop(mut self) {
        self.type_line("stop");
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
