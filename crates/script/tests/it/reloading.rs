//! Loading scripts, and replacing them while the server runs.

use super::*;

#[test]
fn a_broken_edit_is_named_and_the_last_good_version_runs_on() {
    let mut server = boot(builder(&replying("which", "'first'")));
    edit(&mut server, "\n\nlocal x = = 1");
    let finding = server.server().findings().iter().find(|finding| finding.code == "script-syntax").cloned().unwrap();
    assert_has(finding.file.as_ref().unwrap(), "Scripts/main.luau");
    assert_eq!((finding.line, run(&mut server, "which")), (Some(3), "first".into()));

    edit(&mut server, &(replying("which", "'second'") + &replying("extra", "1") + "error('halfway')"));
    assert_eq!(run(&mut server, "which"), "first");
    assert_has(&run(&mut server, "extra"), "There is no command");
    assert_has(&usage(&mut server, "Main").last_error.unwrap(), "main.luau:3: halfway");

    edit(&mut server, &replying("extra", "'third'"));
    assert_eq!(run(&mut server, "extra"), "third");
    assert_has(&run(&mut server, "which"), "There is no command");
}

#[test]
fn a_guard_that_cannot_start_after_a_restart_denies_until_it_is_fixed_or_removed() {
    let guard = "hylith.events.on('InteractBlock', function() end)";
    let (_, builder) = boot(builder(guard)).stop();
    let mut server = boot(with_pack(builder, "Main", "this is no Luau"));
    server.join("Ada");
    assert!(!may_use(&mut server, 0));
    edit(&mut server, guard);
    assert!(may_use(&mut server, 0));

    edit(&mut server, "hylith.events.on('InteractBlock', function(event) event:cancel() end)");
    assert!(!may_use(&mut server, 0));
    std::fs::remove_dir_all(server.dir().join("mods/Main")).unwrap();
    server.server().reload();
    server.tick(1);
    assert!(may_use(&mut server, 0));
}

#[test]
fn a_pack_requires_its_own_files_and_its_dependencies_and_follows_their_edits() {
    let manifest = json!({"Group": "Test", "Name": "Main", "Dependencies": {"Test:Lib": "*"}});
    let packs =
        with_pack(builder(&format!("local sum = require('./parts/sum')\n{}", replying("sum", "sum"))), "Lib", "")
            .file("mods/Main/manifest.json", manifest)
            .file(
                "mods/Main/Scripts/parts/Sum.LUAU",
                "\u{feff}return require('../one') +\r\nrequire('@Test.Lib/two')\r\n",
            )
            .file("mods/Main/Scripts/one.luau", "return 1")
            .file("mods/Lib/Scripts/two.luau", "return 2");
    let mut server = boot(packs);
    assert_eq!(run(&mut server, "sum"), "3");
    std::fs::write(server.dir().join("mods/Lib/Scripts/two.luau"), "return 20").unwrap();
    server.server().reload();
    server.tick(1);
    assert_eq!(run(&mut server, "sum"), "21");

    edit(&mut server, "\nrequire('./onr')");
    assert_has(
        &usage(&mut server, "Main").last_error.unwrap(),
        "main.luau:2: there is no file Scripts/onr.luau; did you",
    );
    edit(&mut server, "require('./main')");
    assert_has(&usage(&mut server, "Main").last_error.unwrap(), "in a circle");
}

#[test]
fn deeply_nested_source_is_a_syntax_error() {
    for source in ["(".repeat(100_000), format!("return 1{}", "+1".repeat(100_000)), "{".repeat(100_000)] {
        let mut server = boot(builder(&format!("local _ = {source}")));
        assert_has(&usage(&mut server, "Main").stopped.unwrap(), "main.luau:1");
    }
}
