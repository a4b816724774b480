//! The real binary on a disk that takes no more. A limit on the size of files stands in for that, and can be lifted.

use std::fs;
use std::path::Path;

use hylith_bot::Profile;
use hylith_storage::{PlayerStore, UniverseDir, stats};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

use super::{WORLD, files};
use crate::flat_folder;
use crate::process::{Served, run};

fn limit_files(served: &Served, bytes: Option<u64>) {
    let maximum = getrlimit(Resource::Fsize).maximum;
    let limit = Rlimit { current: bytes.or(maximum), maximum };
    prlimit(Some(Pid::from_child(&served.child)), Resource::Fsize, limit).unwrap();
}

fn ask(served: &mut Served, line: &str, answer: &str) -> String {
    served.type_line(line);
    served.wait_for(answer)
}

fn stone(dir: &Path, world: &str) -> u64 {
    let world = dir.join("universe/worlds").join(world);
    assert!(hylith_care::verify(&world).unwrap().is_sound());
    stats(world).unwrap().blocks.get("Rock_Stone").copied().unwrap_or(0)
}

#[test]
fn a_full_disk_is_reported_harms_no_file_and_saving_resumes() {
    let dir = flat_folder();
    let mut served = Served::start(dir.path());
    ask(&mut served, "setblock 1 2 3 Rock_Stone\nwarp set old 0 1 0\nsave", "Saved.");
    let kept = || {
        let mut all = files(dir.path());
        all.retain(|path, _| !path.starts_with("logs"));
        all
    };
    limit_files(&served, Some(0));
    let before = kept();

    let port = served.address.port().to_string();
    assert_eq!(run(dir.path(), &["bot", "--server", &port, "--seconds", "0", "--radius", "1"], "").code, 0);
    ask(&mut served, "setblock 2 2 3 Rock_Stone\nsetblock -40 2 3 Rock_Stone", "-40");
    assert!(ask(&mut served, "spawn set 7 1 7", "config was not saved").contains("config.json"));
    ask(&mut served, "perm group add Helpers a.b", "permissions.json");
    ask(&mut served, "whitelist enable", "config.json");
    ask(&mut served, "warp set new 0 1 0", "warps.json");
    ask(&mut served, "warp remove old", "warps.json");
    ask(&mut served, &format!("ban {}", Profile::named("Eve").uuid), "bans.json");
    // All of these are in effect meanwhile, whatever the files say.
    ask(&mut served, "perm reload", "again.");
    ask(&mut served, "whitelist status", "The whitelist is on.");
    ask(&mut served, "unban", "1 banned");
    ask(&mut served, "perm group list", "a.b");
    assert!(ask(&mut served, "warp list", "new").ends_with(" new"));
    ask(&mut served, "backup", "No backup was made");
    let told = ask(&mut served, "save", "Not everything was saved");
    assert!(told.contains("hylith.journal") && told.contains("File too large"), "{told}");
    assert!(kept() == before, "{:?}", kept().keys());

    limit_files(&served, None);
    ask(&mut served, "save", "fully saved again");
    drop(served);
    assert_eq!(stone(dir.path(), "default"), 3);
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    assert!(
        read("permissions.json").contains("a.b") && read("config.json").contains("\"RequireJoinPermission\": true")
    );
    assert!(read("bans.json").contains(&Profile::named("Eve").uuid.to_string()));
    assert!(read("universe/warps.json").contains("\"new\"") && !read("universe/warps.json").contains("\"old\""));
    let universe = UniverseDir::open(dir.path().join("universe")).unwrap();
    let world = universe.open_world("default").unwrap().unwrap();
    assert_eq!(world.config().json()["SpawnProvider"]["SpawnPoint"]["X"], 7.0);
    assert!(universe.players().load(Profile::named("Bot0").uuid).unwrap().is_some(), "{:?}", kept().keys());
}

#[test]
fn a_stop_does_not_call_a_ban_saved_that_could_not_be_written() {
    let dir = flat_folder();
    // The file cannot be made while a file has its folder's name.
    crate::write(dir.path(), "config.json", r#"{"BanStorage": {"Path": "lists/bans.json"}}"#);
    let mut served = Served::start(dir.path());
    crate::write(dir.path(), "lists", "");
    ask(&mut served, &format!("ban {}", Profile::named("Eve").uuid), "not saved yet");
    ask(&mut served, "stop", "lists/bans.json");
    assert_eq!(served.child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_chunk_that_cannot_be_written_does_not_stop_the_rest_of_a_shutdown() {
    let dir = flat_folder();
    let mut served = Served::start(dir.path());
    ask(&mut served, "setblock 1 2 3 Rock_Stone\nsetblock 33 2 3 Rock_Stone\nsave", "Saved.");
    // This file cannot grow, and new ones can.
    let size = fs::metadata(dir.path().join(WORLD).join("chunks/0.0.region.bin")).unwrap().len();
    limit_files(&served, Some(size));
    served.type_line("setblock -40 2 3 Rock_Stone\nsetblock 2 2 3 Rock_Stone\nsetblock 2000 2 3 Rock_Stone");
    served.type_line("time pause\nstop");
    let told = served.wait_for("not fully saved");
    let expected = "the column (0, 0) of the world \"default\" is saved only in the journal";
    assert!(told.contains(expected) && !told.contains("more failures"), "{told}");
    assert_eq!(served.child.wait().unwrap().code(), Some(1));
    assert_eq!(stone(dir.path(), "default"), 4);
    assert!(hylith_storage::WorldDir::open(dir.path().join(WORLD)).unwrap().config().switches().is_game_time_paused);
    Served::start(dir.path()).stop();
    assert_eq!(stone(dir.path(), "default"), 5);
}
