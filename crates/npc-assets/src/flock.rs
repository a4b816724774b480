//! The sizes of groups.

/// How many NPCs appear together.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Flock {
    /// The least size, at least 1.
    pub min_size: u32,
    /// The chance of each size from the least upwards. There is at least one, and each is above 0.
    pub size_weights: Vec<f64>,
    /// The size up to which others may join later.
    pub max_grow_size: u32,
    /// The roles that may not join later.
    pub blocked_roles: Vec<String>,
}
