//! Items: in stacks, in containers, on players and on the ground.

pub(crate) mod container;
pub(crate) mod dropped;
pub(crate) mod inventory;
pub(crate) mod pickup;
pub(crate) mod requests;
pub(crate) mod saved;
pub(crate) mod shown;
pub(crate) mod stack;
