//! When a recording is refused, and when it is not.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use hylith_content::{Content, ContentError, PackOptions, Recording, RecordingFault};
use hylith_protocol::packets::{AnyPacket, CRC};

use crate::taking::take;
use crate::write;

const BRICK: &str = "mods/A/Server/Item/Items/Brick.json";
const CAVE: &str = "mods/A/Server/Environments/Cave.json";
const FILES: [(&str, &str); 6] = [
    ("mods/A/manifest.json", r#"{"Group": "Test", "Name": "A"}"#),
    (BRICK, r#"{"MaxStack": 5, "BlockType": {"Material": "Solid"}}"#),
    (CAVE, r#"{"Parent": "Default", "SpawnDensity": 0.5}"#),
    ("mods/A/Server/Languages/en-US/a.lang", "one = 1\ntwo = 2\n"),
    ("mods/A/Server/NPC/Spawn/World/Wolves.json", "{}"),
    ("mods/A/Common/Brick.png", "red"),
];

struct Folder {
    root: tempfile::TempDir,
    dir: PathBuf,
    options: PackOptions,
}

impl Folder {
    fn recorded() -> Self {
        let (root, mut options) = (tempfile::tempdir().unwrap(), PackOptions::default());
        FILES.iter().for_each(|(path, text)| write(root.path(), path, text));
        options.mod_folders = vec![root.path().join("mods")];
        let folder = Self { dir: root.path().join("my recording"), root, options };
        folder.take(|_| true).unwrap();
        folder
    }

    fn take(&self, change: impl FnMut(&mut AnyPacket) -> bool) -> std::io::Result<Recording> {
        take(&self.dir, &self.options, &Content::open(&self.options).unwrap(), change)
    }

    fn fault(&self) -> Option<RecordingFault> {
        Recording::check(&self.dir, &self.options).err().map(|error| match error {
            ContentError::Recording(error) => error.fault,
            other => panic!("{other}"),
        })
    }

    #[track_caller]
    fn is_stale_by(&self, cause: &str) {
        let fault = self.fault();
        assert!(matches!(&fault, Some(RecordingFault::Stale(text)) if text.contains(cause)), "{cause}: {fault:?}");
    }
}

#[test]
fn what_only_the_server_sees_keeps_it_fresh() {
    let folder = Folder::recorded();
    for (path, text) in [
        ("mods/A/Server/NPC/Spawn/World/Wolves.json", r#"{"NPCs": []}"#),
        ("mods/A/Server/NPC/Roles/Wolf.json", "{}"),
        ("mods/A/Server/Drops/Wolf.json", "{}"),
        ("mods/A/Server/Models/Wolf.json", "{}"),
        ("mods/A/Server/Item/Items/Brick.json.bak", "{}"),
        ("mods/A/manifest.json", r#"{"Group": "Test", "Name": "A", "Version": "2.0.0"}"#),
        ("mods/B/manifest.json", r#"{"Group": "Test", "Name": "B"}"#),
        ("mods/B/Server/NPC/Spawn/World/Bears.json", "{}"),
        (CAVE, r#"{"Parent": "Default", "SpawnDensity": 3}"#),
        (BRICK, "\u{feff}{\"$Comment\": \"x\",\r\n\"BlockType\": {\"Material\": \"Solid\"}, \"MaxStack\": 5}\r\n"),
        ("mods/A/Server/Languages/en-US/a.lang", "one = 1\r\n\r\ntwo = 2"),
    ] {
        write(folder.root.path(), path, text);
        assert_eq!(folder.fault(), None, "{path}");
    }
}

#[test]
fn a_pack_may_be_zipped_afterwards() {
    let folder = Folder::recorded();
    fs::remove_dir_all(folder.root.path().join("mods/A")).unwrap();
    let mut zip = zip::ZipWriter::new(fs::File::create(folder.root.path().join("mods/A.zip")).unwrap());
    for (path, text) in FILES {
        zip.start_file(&path["mods/A/".len()..], zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    assert_eq!(folder.fault(), None);
}

#[test]
fn what_clients_see_makes_it_stale_and_is_named() {
    let folder = Folder::recorded();
    let root = folder.root.path();
    for (path, text, cause) in [
        (BRICK, r#"{"MaxStack": 6, "BlockType": {"Material": "Solid"}}"#, "Brick.json\" has changed"),
        (CAVE, r##"{"Parent": "Default", "WaterTint": "#123"}"##, "Cave.json\" has changed"),
        ("mods/A/Common/Brick.png", "tan", "Brick.png\" has changed"),
        ("mods/A/Server/Languages/en-US/a.lang", "one = 1", "a.lang\" has changed"),
        ("mods/A/Server/Audio/SoundEvents/Bark.json", "{}", "Bark.json\" is new"),
    ] {
        write(root, path, text);
        folder.is_stale_by(cause);
    }
    folder.take(|_| true).unwrap();
    assert_eq!(folder.fault(), None);
    fs::remove_file(root.join(BRICK)).unwrap();
    folder.is_stale_by("Brick.json\" is gone");
    write(root, "mods/B/manifest.json", r#"{"Group": "Test", "Name": "B"}"#);
    write(root, "mods/B/Common/B.png", "b");
    folder.is_stale_by("\"Test:B\" has been added");
    fs::remove_dir_all(root.join("mods/A")).unwrap();
    folder.is_stale_by("\"Test:A\" is no longer loaded");

    let message = Content::open_recorded(&folder.options, &folder.dir).unwrap_err().to_string();
    let command = Recording::command(&folder.dir, &folder.options);
    assert!(message.contains("is stale") && message.contains(&command), "{message}");
    assert!(cfg!(windows) || command.contains("my recording' --mods "), "{command}");
}

#[test]
fn damage_another_version_and_another_build_are_told_apart() {
    let folder = Folder::recorded();
    let path = folder.dir.join("setup.bin");
    let whole = fs::read(&path).unwrap();
    let fault_of = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        folder.fault()
    };
    for at in [0, 5, 12, 30, 46, 100, whole.len() / 2, whole.len() - 1] {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for bytes in [&whole[..at], &flipped] {
            assert!(matches!(fault_of(bytes), Some(RecordingFault::Damaged(_))), "{at}");
        }
    }
    assert_eq!(fault_of(&[&whole[..8], &[2, 0, 0, 0], b"anything"].concat()), Some(RecordingFault::Newer(2)));

    let mut body = whole[44..].to_vec();
    let crc = CRC.to_string();
    let at = body.windows(crc.len()).position(|text| text == crc.as_bytes()).unwrap();
    body[at + crc.len() - 1] ^= 1;
    fault_of(&[&whole[..12], ring::digest::digest(&ring::digest::SHA256, &body).as_ref(), &body].concat());
    folder.is_stale_by("this Hylith speaks build");

    assert_eq!(fault_of(&whole), None);
    let stored = fs::read_dir(folder.dir.join("files")).unwrap().next().unwrap().unwrap().path();
    fs::write(&stored, vec![0; stored.metadata().unwrap().len() as usize]).unwrap();
    assert!(matches!(folder.fault(), Some(RecordingFault::Damaged(cause)) if cause.contains("has changed")));
    fs::remove_file(&path).unwrap();
    assert_eq!(folder.fault(), Some(RecordingFault::Missing));
}

#[test]
fn a_setup_that_clients_could_not_load_leaves_the_old_recording() {
    let folder = Folder::recorded();
    let before = fs::read(folder.dir.join("setup.bin")).unwrap();
    for lost in ["UpdateTrails", "ServerTags", "EntityUpdates", "WorldSettings"] {
        assert!(folder.take(|packet| packet.info().name != lost).is_err(), "{lost}");
    }
    for (max_id, index) in [(0, None), (i32::MAX, Some(0)), (1, Some(-1))] {
        let taken = folder.take(|packet| {
            if let AnyPacket::UpdateWeathers(update) = packet {
                update.max_id = max_id;
                update.weathers = Some(index.map(|index| (index, Default::default())).into_iter().collect());
            }
            true
        });
        assert!(taken.unwrap_err().to_string().contains("cannot be used"));
    }
    assert!(fs::read(folder.dir.join("setup.bin")).unwrap() == before && folder.fault().is_none());
}
