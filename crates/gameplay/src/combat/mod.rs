//! Health, and all that takes it.

pub(crate) mod damage;
pub(crate) mod death;
pub(crate) mod effects;
pub(crate) mod hazards;
pub(crate) mod melee;
pub(crate) mod stats;
