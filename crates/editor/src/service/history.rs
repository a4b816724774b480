//! JSON commands, and undoing them. All editors share each file's history.

use std::collections::VecDeque;

use hylith_protocol::packets::*;

use super::notify::content_hash;
use super::writing::Target;
use super::{EditorService, FileKey, Requester};
use crate::error::{RequestResult, error_text, game_error};
use crate::pack_view::FILE_BYTES;
use crate::{document, files};

/// The most steps in the histories of all files together. The oldest are dropped first.
const MAX_STEPS: usize = 10_000;
/// The most bytes in the histories of all files together.
const MAX_BYTES: usize = 64 << 20;
/// The most commands in one request.
const MAX_COMMANDS: usize = 1024;

/// The steps of all files, oldest first. A file's undone steps come after its others.
#[derive(Default)]
pub(super) struct History {
    steps: VecDeque<Step>,
}

struct Step {
    file: FileKey,
    is_undone: bool,
    /// The file's text before the step, or after it if the step is undone. Undo and redo restore exactly this.
    other_text: String,
    /// The hash of the text that the file should have now. If it differs, the file was changed in another way.
    content_hash: u64,
    redo: JsonUpdateCommand,
    undo: JsonUpdateCommand,
}

impl History {
    pub(super) fn rename(&mut self, from: &FileKey, to: &FileKey) {
        self.steps.retain(|step| step.file != *to);
        for step in &mut self.steps {
            if step.file == *from {
                step.file.clone_from(to);
            }
        }
    }
}

impl Step {
    fn size(&self) -> usize {
        let values = [&self.redo.value, &self.redo.previous_value, &self.undo.value, &self.undo.previous_value];
        let keys =
            [&self.redo.path, &self.redo.first_created_property, &self.undo.path].into_iter().flatten().flatten();
        self.other_text.len()
            + values.into_iter().flatten().chain(keys).map(|text| size_of::<String>() + text.len()).sum::<usize>()
    }
}

fn trim(steps: &mut VecDeque<Step>) {
    let mut bytes: usize = steps.iter().map(Step::size).sum();
    while (bytes > MAX_BYTES || steps.len() > MAX_STEPS)
        && let Some(oldest) = steps.pop_front()
    {
        bytes -= oldest.size();
    }
}

impl EditorService {
    /// Applies all commands or none.
    pub(super) fn update_json(&mut self, requester: &Requester, update: &AssetEditorUpdateJsonAsset) -> RequestResult {
        let target = self.update_target(update.path.as_ref(), update.asset_type.as_deref(), update.asset_index)?;
        let commands = update.commands.as_deref().unwrap_or_default();
        let mut text = match target.view.text(&target.path)? {
            Some(text) if target.kind.is_json() => text,
            _ => return Err(game_error("update.failed")),
        };
        // Each command costs a reading of the file and a copy of it.
        let mut steps = VecDeque::new();
        for command in commands {
            if commands.len() > MAX_COMMANDS || commands.len() * text.len() > MAX_BYTES {
                return Err(error_text("These are too many commands for one request on a file of this size."));
            }
            let (next, undo) = document::apply(&text, command)?;
            if next.len() as u64 > FILE_BYTES {
                return Err(error_text(format!("The file would have over {FILE_BYTES} bytes.")));
            }
            let (content_hash, other_text) = (content_hash(next.as_bytes()), std::mem::replace(&mut text, next));
            steps.push_back(Step {
                file: target.key(),
                is_undone: false,
                other_text,
                content_hash,
                redo: command.clone(),
                undo,
            });
            trim(&mut steps);
        }
        if !commands.is_empty() {
            self.save(requester, &target, &text, commands.to_vec())?;
            let file = target.key();
            self.history.steps.retain(|step| !step.is_undone || step.file != file);
            self.history.steps.extend(steps);
            trim(&mut self.history.steps);
        }
        Ok(())
    }

    /// Undoes a file's latest command, or else does the latest undone one again.
    pub(super) fn undo_or_redo(
        &mut self,
        requester: &Requester,
        token: i32,
        path: Option<&AssetPath>,
        undoes: bool,
    ) -> RequestResult {
        let target = self.update_target(path, None, -1)?;
        let (file, text) = (target.key(), target.view.text(&target.path)?.unwrap_or_default());
        let steps = &self.history.steps;
        let at = if undoes {
            steps.iter().rposition(|step| step.file == file && !step.is_undone)
        } else {
            steps.iter().position(|step| step.file == file && step.is_undone)
        };
        let at = at.filter(|&at| steps[at].content_hash == content_hash(text.as_bytes()));
        let at = at.ok_or(game_error(if undoes { "undo.empty" } else { "redo.empty" }))?;
        let (other_text, command) =
            (steps[at].other_text.clone(), if undoes { &steps[at].undo } else { &steps[at].redo }.clone());
        self.save(requester, &target, &other_text, vec![command.clone()])?;
        let step = &mut self.history.steps[at];
        (step.is_undone, step.content_hash, step.other_text) = (undoes, content_hash(other_text.as_bytes()), text);
        requester.link.send(&AssetEditorUndoRedoReply { token, command: Some(command) });
        Ok(())
    }

    fn save(
        &mut self,
        requester: &Requester,
        target: &Target,
        text: &str,
        commands: Vec<JsonUpdateCommand>,
    ) -> RequestResult {
        files::write(&target.disk_path, text.as_bytes())?;
        self.record_change(requester, &target.view, &target.path, Some(text.as_bytes()), |_| {});
        let packet =
            AssetEditorJsonAssetUpdated { path: Some(target.view.path(&target.path)), commands: Some(commands) };
        self.broadcast(&packet, |editor| editor.is_other_than(requester) && editor.selected == packet.path);
        Ok(())
    }
}
