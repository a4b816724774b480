//! Scripts through the real binary: `new`, `check`, `test`, and a server that reloads them.

use serde_json::Value;

use crate::process::{Served, run};
use crate::{flat_folder, write};

#[test]
fn a_new_pack_is_checked_and_tested_and_its_mistakes_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let hylith = |args: &[&str]| run(dir.path(), args, "");
    assert_eq!(hylith(&["new", "Hello", "--template", "script"]).code, 0);
    assert_eq!(hylith(&["new", "Hello", "--template", "essentials"]).code, 2);
    let findings =
        || serde_json::from_str::<Value>(&hylith(&["check", "--json", "Hello"]).stdout).unwrap()["findings"].take();
    assert_eq!(findings(), Value::Array(Vec::new()));
    let passed = hylith(&["test", "Hello"]);
    assert!(passed.code == 0 && passed.stdout.ends_with("1 passed, 0 failed.\n"), "{}", passed.stdout);

    write(dir.path(), "Hello/Scripts/main.luau", "-- The command is gone.");
    let failed = hylith(&["test", "Hello"]);
    assert!(failed.code == 1 && failed.stdout.contains("main.test.luau:5: expected Hello"), "{}", failed.stdout);

    write(dir.path(), "Hello/Scripts/main.luau", "\nlocal = 1");
    assert_eq!((&findings()[0]["code"], &findings()[0]["line"]), (&"script-syntax".into(), &2.into()));
    assert_eq!((hylith(&["check", "Hello"]).code, hylith(&["test", "Hello"]).code), (1, 1));
}

#[test]
fn a_saved_script_is_reloaded_and_can_restart_the_server() {
    let dir = flat_folder();
    assert_eq!(run(dir.path(), &["new", "mods/Hello", "--template", "script"], "").code, 0);
    let mut served = Served::start(dir.path());
    let save = |script| write(dir.path(), "mods/Hello/Scripts/main.luau", script);
    save("print('first\\nline')");
    served.expect(":Hello] first\\nline");
    save("\nerror('a bug')");
    assert!(served.wait_for("the last good version runs on").ends_with("main.luau:2: a bug"));
    save("require('@hylith').server.restart()");
    assert_eq!(served.child.wait().unwrap().code(), Some(8));
}
