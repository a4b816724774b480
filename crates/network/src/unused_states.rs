//! States of a player that are not in use, kept as `players/UUID.json.before-GROUP`, `.before-GROUP.2` and so on.

use std::path::PathBuf;
use std::{fs, io};

use hylith_server::Server;
use hylith_storage::{PlayerDocument, read_json};
use uuid::Uuid;

/// Keeps a state unless it is kept already, and tells the operator with `why`.
pub(crate) fn keep(
    server: &Server,
    group: &str,
    player: Uuid,
    state: &PlayerDocument,
    why: &str,
) -> Result<(), String> {
    let text = format!("{:#}", state.json());
    let first = players_folder(server)?.join(format!("{player}.json.before-{group}"));
    let (mut path, mut number) = (first.clone(), 1);
    while path.exists() && !fs::read(&path).is_ok_and(|kept| kept == text.as_bytes()) {
        number += 1;
        path = first.with_added_extension(number.to_string());
    }
    hylith_storage::replace_file(&path, text.as_bytes()).map_err(|error| format!("{}: {error}", path.display()))?;
    tracing::warn!(
        "{why} for {player}. The other state is kept as {}; `playerstate {player}` chooses between them.",
        path.display()
    );
    Ok(())
}

/// The files of a player's kept states, from any group, in the order of their names.
pub(crate) fn list(server: &Server, player: Uuid) -> Result<Vec<PathBuf>, String> {
    let (folder, prefix) = (players_folder(server)?, format!("{player}.json.before-"));
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| format!("{}: {error}", folder.display()))?,
    };
    let is_kept = |name: &str| name.starts_with(&prefix) && !name.ends_with(".tmp");
    let kept = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_kept));
    let mut paths: Vec<_> = kept.map(|entry| entry.path()).collect();
    paths.sort_unstable();
    Ok(paths)
}

pub(crate) fn read(path: &std::path::Path) -> Result<PlayerDocument, String> {
    let file =
        read_json(path).map_err(|error| error.to_string())?.ok_or_else(|| format!("{} is gone", path.display()))?;
    PlayerDocument::from_json(file.value).map_err(|error| format!("{}: {error}", path.display()))
}

fn players_folder(server: &Server) -> Result<PathBuf, String> {
    Ok(server.universe_dir().ok_or("the server has stopped")?.join("players"))
}
