//! The commands `save` and `backup`.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_world::{SaveReport, TICKS_PER_SECOND, WorldHandle};
use parking_lot::Mutex;

use super::{Call, CommandError, Sender};
use crate::Server;

/// The ticks for which `backup` waits for its zip. A sender's next command runs only once this one has finished.
const BACKUP_WAIT_TICKS: u32 = 5 * TICKS_PER_SECOND;

/// A call that is answered by the backup's end or by the timeout, whichever comes first.
type Unanswered = Arc<Mutex<Option<Call>>>;

pub(super) fn save(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    let call = call.clone();
    world.resource::<Server>().save().then(move |report| {
        let report = report.unwrap_or_else(|| SaveReport::failure("the server has stopped"));
        match report.failures.first() {
            None => call.reply(format!("Saved. Columns written: {}.", report.columns)),
            Some(_) if *call.sender() != Sender::Console => {
                call.fail("Not everything was saved. The server's log has the cause.")
            }
            Some(first) => {
                call.fail(format!("Not everything was saved. The first of {} failures: {first}", report.failures.len()))
            }
        }
    });
    Ok(())
}

pub(super) fn backup(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    let unanswered = Arc::new(Mutex::new(Some(call.clone())));
    let on_finish = unanswered.clone();
    world.resource::<Server>().backup().then(move |zip| {
        let Some(call) = on_finish.lock().take() else { return };
        match zip.and_then(Result::ok) {
            Some(zip) => {
                call.reply(format!("The backup {} is complete.", zip.file_name().unwrap_or_default().display()))
            }
            None => call.fail("No backup was made. The server's log has the cause."),
        }
    });
    stop_waiting_after(world, BACKUP_WAIT_TICKS, unanswered);
    Ok(())
}

fn stop_waiting_after(world: &World, ticks: u32, unanswered: Unanswered) {
    world.resource::<WorldHandle>().run(move |world| {
        if ticks > 0 && unanswered.lock().is_some() {
            stop_waiting_after(world, ticks - 1, unanswered);
        } else if let Some(call) = unanswered.lock().take() {
            call.reply("The backup goes on, and so do saves. The server's log will say when it is complete.");
        }
    });
}
