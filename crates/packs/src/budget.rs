//! Limits how much data assets may inherit.
//!
//! Every child is decoded from its JSON after inheritance, so a large parent costs time and memory once for each
//! child. Without a limit, a pack of a few kilobytes could ask for gigabytes.

use std::cell::Cell;

use crate::{Diagnostic, limits};

/// How much the assets of one type have inherited so far, out of [`limits::INHERITED_BYTES`].
///
/// [`Packs::load`](crate::Packs::load) keeps one for `Parent`. A decoder with another kind of inheritance, such as from
/// a block to its states, keeps its own.
#[derive(Debug, Default)]
pub struct InheritanceBudget {
    spent: Cell<u64>,
}

impl InheritanceBudget {
    /// Counts `bytes` of inherited data, as measured by [`Value::decoded_size`](crate::Value::decoded_size).
    ///
    /// # Errors
    ///
    /// They would exceed the limit, and nothing is counted. `what` names the inheriting assets in the message, such as
    /// `block states`.
    pub fn spend(&self, bytes: u64, what: &str) -> Result<(), Box<Diagnostic>> {
        let total = self.spent.get().saturating_add(bytes);
        if total > limits::INHERITED_BYTES {
            let message = format!(
                "the {what} of all packs would inherit more than {} MiB; this file inherits {} KiB",
                limits::INHERITED_BYTES >> 20,
                bytes.div_ceil(1024)
            );
            let help = "inherited data counts once for each child, so make the largest parents smaller";
            return Err(Diagnostic::error("limit", message).with_help(help).into());
        }
        self.spent.set(total);
        Ok(())
    }
}
