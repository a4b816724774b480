//! The place and the time, as a report states them.

use std::fmt;

use hylith_world::Chunks;
use serde::Serialize;

use super::{Sandbox, moment};
use crate::text::escape_for_terminal;

/// Where and when a report starts.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Setting {
    pub(crate) world: Option<String>,
    pub(crate) seed: i64,
    pub(crate) position: [f64; 3],
    pub(crate) environment: String,
    pub(crate) time: String,
    pub(crate) moon: u8,
    pub(crate) ticking_chunks: usize,
    /// What was chosen or placed, and why.
    pub(crate) notes: Vec<String>,
}

impl Sandbox<'_> {
    pub(crate) fn setting(&mut self) -> Setting {
        let (clock, ticking_chunks) = (self.clock(), self.world().resource::<Chunks>().ticking_columns().len());
        Setting {
            world: self.setup.world.as_ref().map(|dir| dir.display().to_string()),
            seed: self.setup.seed,
            position: self.centre.to_array(),
            environment: self.environment.clone(),
            time: moment::format_clock(&clock),
            moon: clock.moon_phase(),
            ticking_chunks,
            notes: self.notes.clone(),
        }
    }
}

impl Setting {
    pub(crate) fn summary(&self) -> String {
        let Self { environment, time, moon, seed, ticking_chunks, .. } = self;
        let [x, y, z] = self.position.map(f64::floor);
        let finder = self.world.as_ref().map_or(format!("terrain of seed {seed}"), |dir| format!("the world {dir}"));
        format!(
            "At {x},{y},{z} in {environment}, {time}, moon phase {moon}, on {finder}, with {ticking_chunks} chunks ticking."
        )
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", escape_for_terminal(&self.summary()))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  {}", escape_for_terminal(note)))
    }
}
