//! JSON commands, and undoing them. All editors share each file's history.

use std::collections::VecDeque;

use hylith_protocol::packets::*;

use super::news::sum;
use super::writing::Target;
use super::{Asker, Desk, Key};
use crate::refusal::{Outcome, because, known};
use crate::shelf::FILE_BYTES;
use crate::{document, place};

/// What all histories may hold together. The oldest steps go first.
const MOST_STEPS: usize = 10_000;
const MOST_BYTES: usize = 64 << 20;
/// The most commands in one request.
const MOST_COMMANDS: usize = 1024;

/// The steps of all files, oldest first. A file's undone steps come after its others.
#[derive(Default)]
pub(super) struct History {
    steps: VecDeque<Step>,
}

struct Step {
    file: Key,
    is_undone: bool,
    /// The text on the step's other side. Going there restores it exactly.
    other: String,
    /// The sum of the text on this side. A file that no longer has it was changed in another way.
    sum: u64,
    redo: JsonUpdateCommand,
    undo: JsonUpdateCommand,
}

impl History {
    pub(super) fn rename(&mut self, from: &Key, to: &Key) {
        self.steps.retain(|step| step.file != *to);
        self.steps.iter_mut().filter(|step| step.file == *from).for_each(|step| step.file.clone_from(to));
    }
}

impl Step {
    fn size(&self) -> usize {
        let values = [&self.redo.value, &self.redo.previous_value, &self.undo.value, &self.undo.previous_value];
        let keys =
            [&self.redo.path, &self.redo.first_created_property, &self.undo.path].into_iter().flatten().flatten();
        self.other.len()
            + values.into_iter().flatten().chain(keys).map(|text| size_of::<String>() + text.len()).sum::<usize>()
    }
}

fn trim(steps: &mut VecDeque<Step>) {
    let mut bytes: usize = steps.iter().map(Step::size).sum();
    while (bytes > MOST_BYTES || steps.len() > MOST_STEPS)
        && let Some(oldest) = steps.pop_front()
    {
        bytes -= oldest.size();
    }
}

impl Desk {
    /// Applies all commands or none.
    pub(super) fn update_json(&mut self, asker: &Asker, update: &AssetEditorUpdateJsonAsset) -> Outcome {
        let target = self.updated(update.path.as_ref(), update.asset_type.as_deref(), update.asset_index)?;
        let commands = update.commands.as_deref().unwrap_or_default();
        let mut text =
            target.shelf.text(&target.path)?.filter(|_| target.kind.is_json()).ok_or(known("update.failed"))?;
        // Each command costs a reading of the file and a copy of it.
        let mut steps = VecDeque::new();
        for command in commands {
            if commands.len() > MOST_COMMANDS || commands.len() * text.len() > MOST_BYTES {
                return Err(because("These are too many commands for one request on a file of this size."));
            }
            let (next, undo) = document::apply(&text, command)?;
            if next.len() as u64 > FILE_BYTES {
                return Err(because(format!("The file would have over {FILE_BYTES} bytes.")));
            }
            let (sum, other) = (sum(next.as_bytes()), std::mem::replace(&mut text, next));
            steps.push_back(Step { file: target.key(), is_undone: false, other, sum, redo: command.clone(), undo });
            trim(&mut steps);
        }
        if !commands.is_empty() {
            self.save(asker, &target, &text, commands.to_vec())?;
            let file = target.key();
            self.history.steps.retain(|step| !step.is_undone || step.file != file);
            self.history.steps.extend(steps);
            trim(&mut self.history.steps);
        }
        Ok(())
    }

    /// Undoes a file's latest command, or else does the latest undone one again.
    pub(super) fn travel(&mut self, asker: &Asker, token: i32, path: Option<&AssetPath>, undoes: bool) -> Outcome {
        let target = self.updated(path, None, -1)?;
        let (file, text) = (target.key(), target.shelf.text(&target.path)?.unwrap_or_default());
        let steps = &self.history.steps;
        let at = match undoes {
            true => steps.iter().rposition(|step| step.file == file && !step.is_undone),
            false => steps.iter().position(|step| step.file == file && step.is_undone),
        };
        let at = at.filter(|&at| steps[at].sum == sum(text.as_bytes()));
        let at = at.ok_or(known(if undoes { "undo.empty" } else { "redo.empty" }))?;
        let (other, command) =
            (steps[at].other.clone(), if undoes { &steps[at].undo } else { &steps[at].redo }.clone());
        self.save(asker, &target, &other, vec![command.clone()])?;
        let step = &mut self.history.steps[at];
        (step.is_undone, step.sum, step.other) = (undoes, sum(other.as_bytes()), text);
        asker.link.send(&AssetEditorUndoRedoReply { token, command: Some(command) });
        Ok(())
    }

    fn save(&mut self, asker: &Asker, target: &Target, text: &str, commands: Vec<JsonUpdateCommand>) -> Outcome {
        place::write(&target.place, text.as_bytes())?;
        self.note(asker, &target.shelf, &target.path, Some(text.as_bytes()), |_| {});
        let news =
            AssetEditorJsonAssetUpdated { path: Some(target.shelf.path(&target.path)), commands: Some(commands) };
        self.tell(&news, |editor| editor.is_not(asker) && editor.selected == news.path);
        Ok(())
    }
}
