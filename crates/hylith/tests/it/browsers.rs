//! The dashboard in Chromium. The scripts are in the folder `browser`.

use std::path::Path;
use std::process::Command;

use hylith_bot::{Connector, Profile};
use hylith_protocol::AnyPacket;

use crate::process::Served;

fn browse(dir: &Path, script: &str, args: &[&str]) {
    let mut python = Command::new("python3");
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/browser").join(script)).args(args);
    let output = python.current_dir(dir).env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium on PATH, and Python with playwright"]
async fn a_browser_sees_the_demo_live_and_chat_as_text() {
    let dir = tempfile::tempdir().unwrap();
    let served = Served::spawn(dir.path(), &["demo", "--port", "0", "--dashboard", "0", "--seed", "1", "--bots", "1"]);
    let address = served.wait_for("Listening on ").rsplit(' ').next().unwrap().parse().unwrap();
    let link = served.wait_for("Dashboard: ").rsplit(' ').next().unwrap().to_owned();
    let chat = "<img src=x onerror=alert(1)><b>bold</b> &amp; </li><script>alert(2)</script>";
    let mut ada = Connector::new(address).unwrap().join(Profile::named("Ada")).await.unwrap();
    ada.say(chat);
    while !matches!(ada.next().await.unwrap(), AnyPacket::ServerMessage(said) if format!("{said:?}").contains("onerror"))
    {
    }
    ada.leave().await;
    browse(dir.path(), "demo.py", &[&link, chat]);
}

#[test]
#[ignore = "needs Chromium on PATH, and Python with playwright"]
fn no_page_looks_current_through_a_hang_or_a_restart() {
    browse(tempfile::tempdir().unwrap().path(), "outages.py", &[env!("CARGO_BIN_EXE_hylith")]);
}

#[test]
#[ignore = "needs Chromium on PATH, and Python with playwright"]
fn an_operator_uses_two_worlds_and_moderates_at_a_desk_and_on_a_phone() {
    browse(tempfile::tempdir().unwrap().path(), "operator_day.py", &[env!("CARGO_BIN_EXE_hylith")]);
}
