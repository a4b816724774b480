use std::fs;

use hylith_storage::{ReadError, read_json, write_json};
use serde_json::json;

#[test]
fn the_old_content_becomes_the_backup() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/config.json");
    assert!(read_json(&path).unwrap().is_none());
    write_json(&path, &json!({"A": 1})).unwrap();
    write_json(&path, &json!({"A": 2})).unwrap();
    let file = read_json(&path).unwrap().unwrap();
    assert!(file.value == json!({"A": 2}) && file.fallback.is_none());
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 2);

    // The game's server, which renames the old file away first, can leave only the backup.
    fs::remove_file(&path).unwrap();
    let file = read_json(&path).unwrap().unwrap();
    assert!(file.value == json!({"A": 1}) && file.fallback.is_some() && file.path.ends_with("config.json.bak"));
}

#[test]
fn a_mistyped_file_is_set_aside_and_the_backup_stays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.json");
    fs::write(folder.path().join("config.json.bak"), "\u{feff}{\r\n\"A\": 1\r\n}\r\n").unwrap();
    for (typed, aside) in [("{\n\"A\": 2,\n}", "config.json.corrupt"), ("[2]", "config.json.corrupt-2")] {
        fs::write(&path, typed).unwrap();
        assert!(read_json(&path).unwrap().unwrap().fallback.is_some());
        write_json(&path, &json!({"A": 3})).unwrap();
        assert_eq!(fs::read_to_string(folder.path().join(aside)).unwrap(), typed);
    }
    fs::write(&path, "").unwrap();
    let file = read_json(&path).unwrap().unwrap();
    assert!(file.value == json!({"A": 1}) && matches!(file.fallback, Some(ReadError::Empty { .. })));
}

#[test]
fn without_a_backup_the_error_names_file_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.json");
    for (bytes, cause) in [
        (b"{\n\"A\": 2,\n}".to_vec(), "at line 3"),
        (b" \n".to_vec(), "is empty"),
        (b"{\n\"A\": \"caf\xe9\"}".to_vec(), "line 2 is not UTF-8"),
        (b"[".repeat(9999), "recursion limit"),
        (vec![b' '; (16 << 20) + 1], "16 MiB"),
    ] {
        fs::write(&path, bytes).unwrap();
        let error = read_json(&path).unwrap_err().to_string();
        assert!(error.contains("config.json") && error.contains(cause), "{error}");
    }
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.json");
    write_json(&path, &json!({"A": 1})).unwrap();
    write_json(&path, &(0..200).fold(json!(1), |inner, _| json!({"In": inner}))).unwrap_err();
    assert_eq!(read_json(&path).unwrap().unwrap().value, json!({"A": 1}));
}
