//! Brings changes into a world's stored config.

use std::sync::Arc;

use hylith_storage::WorldConfig;
use jiff::Timestamp;

use crate::{ConfigStore, StoreError};

type Change = Box<dyn Fn(&mut WorldConfig) + Send>;

/// Keeps each change until it is written. Its methods block, and give a line for a failure.
pub(crate) struct ConfigWriter {
    store: Arc<dyn ConfigStore>,
    changes: Vec<Change>,
    clock: Option<Timestamp>,
}

impl ConfigWriter {
    pub(crate) fn new(store: Arc<dyn ConfigStore>) -> Self {
        Self { store, changes: Vec::new(), clock: None }
    }

    pub(crate) fn change(&mut self, change: Change) -> Vec<String> {
        self.changes.push(change);
        self.write(None)
    }

    /// Writes what is left over, and the time of day if one is given.
    pub(crate) fn write(&mut self, clock: Option<Timestamp>) -> Vec<String> {
        self.clock = clock.or(self.clock);
        if (self.clock.is_some() || !self.changes.is_empty())
            && let Err(error) = self.apply()
        {
            let what = if self.changes.is_empty() { "the time of day" } else { "a change to a world's config" };
            return vec![format!("{what} was not saved: {error}")];
        }
        (self.changes, self.clock) = (Vec::new(), None);
        Vec::new()
    }

    /// Reads the config afresh, so that what the operator has changed in it since the boot is kept.
    fn apply(&self) -> Result<(), StoreError> {
        let mut config = self.store.load()?;
        let clock = self.clock.filter(|&now| now != config.game_time());
        if clock.is_none() && self.changes.is_empty() {
            return Ok(());
        }
        for change in self.changes.iter() {
            change(&mut config);
        }
        if let Some(now) = clock {
            config.set_game_time(now);
        }
        self.store.save(&config)
    }
}
