//! Undo and redo.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use hylith_world::WorldHandle;
use uuid::Uuid;

use crate::edit::{self, Change};
use crate::queue::{Outcome, Request};
use crate::requester::Message;

/// The most edits that can be undone.
pub(crate) const MAX_ENTRIES: usize = 50;

/// The oldest entries come first. Those of all worlds share the limits, but each is used only in its own.
#[derive(Default)]
pub(crate) struct History {
    undo: VecDeque<Entry>,
    redo: VecDeque<Entry>,
}

struct Entry {
    world: Uuid,
    change: Change,
    bytes: usize,
    /// The stroke or drag that made it, and how many requests it holds.
    gesture: Option<(Gesture, i32)>,
}

/// Something that a client sends as many requests, which are undone together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gesture {
    Brush,
    Extrude,
    Drag(Uuid),
}

/// How a request's changes enter the history.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum HistoryMode {
    #[default]
    Edit,
    /// It joins the latest entry if that is of the same gesture and has fewer requests than this.
    Gesture(Gesture, i32),
    Undo,
    Redo,
}

impl History {
    pub(crate) fn add(&mut self, world: Uuid, change: Change, history_mode: HistoryMode, max_bytes: usize) {
        let mut entry = Entry { world, bytes: change.bytes(), change, gesture: None };
        if let HistoryMode::Gesture(gesture, max_requests) = history_mode {
            let joins = |last: &mut Entry| {
                last.world == world
                    && last.gesture.is_some_and(|(other, count)| other == gesture && count < max_requests)
            };
            entry.gesture = Some((gesture, 1));
            if let Some(mut last) = self.undo.pop_back_if(joins) {
                if let Gesture::Drag(_) = gesture {
                    last.change.follow(entry.change);
                } else {
                    last.change.append(entry.change);
                    last.bytes += entry.bytes;
                }
                entry = Entry { gesture: last.gesture.map(|(gesture, count)| (gesture, count + 1)), ..last };
            }
        }
        if !matches!(history_mode, HistoryMode::Undo | HistoryMode::Redo) {
            self.redo.clear();
        }
        let list = if history_mode == HistoryMode::Undo { &mut self.redo } else { &mut self.undo };
        list.push_back(entry);
        if list.len() > MAX_ENTRIES {
            list.pop_front();
        }
        self.shrink_to(max_bytes);
    }

    /// Keeps later requests out of the latest entry.
    pub(crate) fn end_gesture(&mut self) {
        if let Some(last) = self.undo.back_mut() {
            last.gesture = None;
        }
    }

    /// Shrinks to this size before an edit. The redo list goes first, since that edit empties it anyway.
    pub(crate) fn make_room(&mut self, bytes: usize) {
        if self.bytes() > bytes {
            self.redo.clear();
            self.shrink_to(bytes);
        }
    }

    fn bytes(&self) -> usize {
        self.undo.iter().chain(&self.redo).map(|entry| entry.bytes).sum()
    }

    /// Drops the oldest entries until the rest take at most this much.
    fn shrink_to(&mut self, bytes: usize) {
        let mut used = self.bytes();
        while used > bytes
            && let Some(entry) = self.undo.pop_front().or_else(|| self.redo.pop_front())
        {
            used -= entry.bytes;
        }
    }

    /// The list that `history_mode` takes from, and the place in it of a world's latest entry.
    fn latest(&mut self, world: Uuid, history_mode: HistoryMode) -> Option<(&mut VecDeque<Entry>, usize)> {
        let list = if history_mode == HistoryMode::Undo { &mut self.undo } else { &mut self.redo };
        list.iter().rposition(|entry| entry.world == world).map(|at| (list, at))
    }
}

/// Undoes or redoes up to `count` edits. An entry is taken only once its land is loaded, so a refusal loses none.
pub(crate) fn step(world: &mut World, request: &mut Request, history_mode: HistoryMode, count: usize) -> Outcome {
    let here = world.resource::<WorldHandle>().uuid();
    let (key, verb, done) = if history_mode == HistoryMode::Undo {
        ("nothingToUndo", "undo", "Undid")
    } else {
        ("nothingToRedo", "redo", "Redid")
    };
    let nothing = move || Message::keyed(key, format!("There is nothing to {verb}."));
    let area = request
        .session(|session| session.history.latest(here, history_mode).and_then(|(list, at)| list[at].change.area()));
    edit::claim_for_undo(world, request, &area.ok_or_else(nothing)?)?;
    request.then(move |_, request| {
        let entry = request
            .session(|session| session.history.latest(here, history_mode).and_then(|(list, at)| list.remove(at)));
        (request.history_mode, request.changed) = (history_mode, 0);
        entry.ok_or_else(nothing)?.change.replay(request);
        Ok(())
    });
    request.then(move |world, request| {
        request.add_to_history(world);
        request.release(world);
        request.requester.confirm(format!("{done} an edit of {} blocks.", request.changed));
        let has_more = count > 1 && request.session(|session| session.history.latest(here, history_mode).is_some());
        if has_more { step(world, request, history_mode, count - 1) } else { Ok(()) }
    });
    Ok(())
}
