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
use crate::queue::{Outcome, Request};
use crate::requester::{Message, has_permission};
use crate::session::Clipboard;

const IN_PACKS: &str = "Server/Prefabs";
/// The most names that one command lists.
const MAX_LISTED: usize = 100;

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
    if matches!(call.sender(), Sender::Player { uuid, .. } if !has_permission(&server, *uuid, node)) {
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
        ("load", [_]) => start(world, call, move |_, request| load(request, server, name)),
        ("save", [_]) => start(world, call, move |_, request| {
            PrefabDir::file_name(&name).map_err(not_saved)?;
            let region = request.session(|session| session.selection())?;
            clipboard::take(request, region, move |_, request, prefab, _| save(request, server, name, prefab))
        }),
        ("save", [_, from]) if from.eq_ignore_ascii_case("clipboard") => start(world, call, move |_, request| {
            let prefab = request.session(|session| session.clipboard().cloned())?.prefab;
            save(request, server, name, prefab)
        }),
        _ => Err(CommandError::Usage),
    }
}

fn list(server: &Server, call: &Call, text: &str) {
    let mut names = names(server);
    names.retain(|name| name.to_lowercase().contains(text));
    let more = if names.len() > MAX_LISTED { format!(" These are the first {MAX_LISTED}.") } else { String::new() };
    call.reply(format!("There are {} prefabs.{more}", names.len()));
    names.into_iter().take(MAX_LISTED).for_each(|name| call.reply(name));
}

fn load(request: &mut Request, server: Server, name: String) -> Outcome {
    let (workers, done) = (server.workers().clone(), format!("{name} is in the clipboard."));
    let job = move || {
        load_prefab(&server, &name).map_err(|error| format!("Not loaded: {error}."))?.ok_or_else(|| {
            let names = names(&server);
            let hint = hylith_packs::nearest(&name, names.iter().map(String::as_str))
                .map(|near| format!(" Did you mean {near}?"));
            format!("There is no prefab {name:?}.{}", hint.unwrap_or_default()).into()
        })
    };
    request.off_thread(
        |job| workers.compute(job),
        job,
        move |_, request, prefab| {
            request.session(|session| {
                session.clipboard = Some(Clipboard { prefab: prefab.into(), orientation: Orientation::NONE })
            });
            // Clients learn of new placeholders at the end of a tick, and the preview may name some.
            request.wait_a_tick();
            request.then(move |world, request| {
                request.requester.confirm(done);
                clipboard::show_clipboard(world, request)
            });
            Ok(())
        },
    );
    Ok(())
}

fn save(request: &mut Request, server: Server, name: String, prefab: Arc<Prefab>) -> Outcome {
    let (workers, dir) = (server.workers().clone(), folder(&server).ok_or("The server is stopping.")?);
    let job = move || {
        dir.save(&name, &prefab, &ContentNames(&server.content())).map_err(not_saved)?;
        Ok(format!("Saved {name}: {} blocks and {} entities.", prefab.cells.region().volume(), prefab.entities.len()))
    };
    request.off_thread(
        |job| workers.write(job),
        job,
        |_, request, done| {
            request.requester.confirm(done);
            Ok(())
        },
    );
    Ok(())
}

fn not_saved(error: PrefabError) -> Message {
    format!("Not saved: {error}.").into()
}
