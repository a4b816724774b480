//! Where prefabs are kept, and the command `prefab`.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::ContentNames;
use hylith_server::{Call, Command, CommandError, Sender, Server, ServerScope};
use hylith_storage::{Prefab, PrefabDir, PrefabError};
use hylith_voxel::Orientation;

use crate::clipboard;
use crate::commands::{Answer, start};
use crate::desk::Clipboard;
use crate::queue::{Outcome, Run};
use crate::who::{Note, may};

const IN_PACKS: &str = "Server/Prefabs";
/// The most names that one command lists.
const MOST_LISTED: usize = 100;

pub(crate) fn add(server: &mut ServerScope<'_>) {
    let usage = "prefab save NAME [clipboard] | load PREFAB | list [TEXT]";
    server.add_command(Command::new(
        usage,
        "Saves the selection as a prefab, or loads one into the clipboard.",
        command,
    ));
    server.add_argument("PREFAB", |server| names(server).into_iter().collect());
}

/// Reads the prefab with a name such as `houses/Inn`: from the universe's `prefabs` folder, or else from
/// `Server/Prefabs` in the last pack that has it. This blocks, so call it on a worker.
pub fn load_prefab(server: &Server, name: &str) -> Result<Option<Prefab>, PrefabError> {
    let (content, path) = (server.content(), format!("{IN_PACKS}/{}", PrefabDir::file_name(name)?));
    if let Some(own) = folder(server).map(|dir| dir.load(name, &ContentNames(&content))).transpose()?.flatten() {
        return Ok(Some(own));
    }
    let Some(file) = content.packs().iter().rev().find_map(|pack| pack.file(&path)) else { return Ok(None) };
    let bytes = file.read().map_err(|error| PrefabError::Io(format!("cannot read {path}: {error}")))?;
    let prefab = Prefab::from_json(&bytes, &ContentNames(&content));
    prefab.map(Some).map_err(|error| PrefabError::Invalid(format!("{path} in {}: {error}", file.pack().id())))
}

fn folder(server: &Server) -> Option<PrefabDir> {
    Some(PrefabDir::new(server.universe_dir()?.join("prefabs")))
}

fn names(server: &Server) -> BTreeSet<String> {
    let content = server.content();
    let files = content.packs().iter().flat_map(|pack| pack.files_in(IN_PACKS));
    let packed = files
        .filter_map(|file| Some(file.path().get(IN_PACKS.len() + 1..)?.strip_suffix(PrefabDir::EXTENSION)?.into()));
    packed.chain(folder(server).iter().flat_map(PrefabDir::list)).collect()
}

fn command(world: &mut World, call: &Call) -> Answer {
    let (server, words) = (world.resource::<Server>().clone(), call.words());
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    let action = action.to_lowercase();
    let node = if action == "save" { "prefab.manage" } else { "prefab.use" };
    if matches!(call.sender(), Sender::Player { uuid, .. } if !may(&server, *uuid, node)) {
        return Err(CommandError::Failed(format!(
            "You may not do that: it needs the permission hytale.editor.{node}."
        )));
    }
    let name = rest.first().map_or_else(String::new, |&name| name.to_owned());
    match (&*action, rest) {
        ("list", [] | [_]) => {
            let (call, workers) = (call.clone(), server.workers().clone());
            workers.compute(move || list(&server, &call, &name.to_lowercase()));
            Ok(())
        }
        ("load", [_]) => start(world, call, move |_, run| load(run, server, name)),
        ("save", [_]) => start(world, call, move |_, run| {
            PrefabDir::file_name(&name).map_err(not_saved)?;
            let region = run.desk(|desk| desk.selection())?;
            clipboard::take(run, region, move |_, run, prefab, _| save(run, server, name, prefab))
        }),
        ("save", [_, from]) if from.eq_ignore_ascii_case("clipboard") => start(world, call, move |_, run| {
            let prefab = run.desk(|desk| desk.clipboard().cloned())?.prefab;
            save(run, server, name, prefab)
        }),
        _ => Err(CommandError::Usage),
    }
}

fn list(server: &Server, call: &Call, text: &str) {
    let mut names = names(server);
    names.retain(|name| name.to_lowercase().contains(text));
    let more = if names.len() > MOST_LISTED { format!(" These are the first {MOST_LISTED}.") } else { String::new() };
    call.reply(format!("There are {} prefabs.{more}", names.len()));
    names.into_iter().take(MOST_LISTED).for_each(|name| call.reply(name));
}

fn load(run: &mut Run, server: Server, name: String) -> Outcome {
    let (workers, done) = (server.workers().clone(), format!("{name} is in the clipboard."));
    let job = move || {
        load_prefab(&server, &name).map_err(|error| format!("Not loaded: {error}."))?.ok_or_else(|| {
            let names = names(&server);
            let hint = hylith_packs::nearest(&name, names.iter().map(String::as_str))
                .map(|near| format!(" Did you mean {near}?"));
            format!("There is no prefab {name:?}.{}", hint.unwrap_or_default()).into()
        })
    };
    run.off_thread(
        |job| workers.compute(job),
        job,
        move |_, run, prefab| {
            run.desk(|desk| desk.clipboard = Some(Clipboard { prefab: prefab.into(), orientation: Orientation::NONE }));
            // Clients learn of new placeholders at the end of a tick, and the preview may name some.
            run.rest();
            run.then(move |world, run| {
                run.who.confirm(done);
                clipboard::show_clipboard(world, run)
            });
            Ok(())
        },
    );
    Ok(())
}

fn save(run: &mut Run, server: Server, name: String, prefab: Arc<Prefab>) -> Outcome {
    let (workers, dir) = (server.workers().clone(), folder(&server).ok_or("The server is stopping.")?);
    let job = move || {
        dir.save(&name, &prefab, &ContentNames(&server.content())).map_err(not_saved)?;
        Ok(format!("Saved {name}: {} blocks and {} entities.", prefab.cells.region().volume(), prefab.entities.len()))
    };
    run.off_thread(
        |job| workers.write(job),
        job,
        |_, run, done| {
            run.who.confirm(done);
            Ok(())
        },
    );
    Ok(())
}

fn not_saved(error: PrefabError) -> Note {
    format!("Not saved: {error}.").into()
}
