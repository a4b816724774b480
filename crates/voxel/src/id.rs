//! Registry indexes. They last for one run of the server; saves hold names.

/// The index of a block type in the registry that clients were given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    /// Air, stored under the name `Empty`.
    pub const EMPTY: Self = Self(0);
    /// The block that clients show for a type they lack.
    pub const UNKNOWN: Self = Self(1);
}

/// The index of a fluid in the registry that clients were given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FluidId(pub u32);

impl FluidId {
    /// No fluid, stored under the name `Empty`.
    pub const EMPTY: Self = Self(0);
    /// The fluid that clients show for a type they lack.
    pub const UNKNOWN: Self = Self(1);
}

/// The index of an environment, which decides weather, ambience and spawning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnvironmentId(pub u32);

impl EnvironmentId {
    /// The environment of a cell that was never given one.
    pub const UNKNOWN: Self = Self(0);
}

/// How a block type lets light through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Opacity {
    /// No light passes.
    #[default]
    Solid,
    /// Light is dimmed as it leaves the block.
    Semitransparent,
    /// Light is dimmed as it enters and as it leaves, as in leaves.
    Cutout,
    /// Light passes as through air.
    Transparent,
}

impl Opacity {
    /// Tells whether a block of this opacity counts in the heightmap.
    pub const fn has_height(self) -> bool {
        !matches!(self, Self::Transparent)
    }
}
