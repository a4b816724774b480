//! The type of the names of systems and saved components.

use std::borrow::Cow;

/// The name of a system, or the id of a saved component. A literal costs no allocation, and a name that is made at run
/// time, as by a script, is a `String`.
pub type Label = Cow<'static, str>;
