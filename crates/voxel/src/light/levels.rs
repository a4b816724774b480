//! The light of one cell.

/// Four levels of light, each 0 to 15.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LightLevels(u16);

impl LightLevels {
    /// No light.
    pub const DARK: Self = Self(0);
    /// The light under open sky.
    pub const OPEN_SKY: Self = Self(0xf000);

    /// Makes a light whose levels stop at 15.
    pub fn new(red: u8, green: u8, blue: u8, sky: u8) -> Self {
        let [red, green, blue, sky] = [red, green, blue, sky].map(|level| u16::from(level.min(15)));
        Self(red | green << 4 | blue << 8 | sky << 12)
    }

    /// Returns the value that packets and saves carry: `red | green << 4 | blue << 8 | sky << 12`.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Returns the level of red.
    pub const fn red(self) -> u8 {
        self.0 as u8 & 15
    }

    /// Returns the level of green.
    pub const fn green(self) -> u8 {
        self.0 as u8 >> 4
    }

    /// Returns the level of blue.
    pub const fn blue(self) -> u8 {
        (self.0 >> 8) as u8 & 15
    }

    /// Returns how much of the sky reaches the cell, whatever the time of day.
    pub const fn sky(self) -> u8 {
        (self.0 >> 12) as u8
    }

    /// Returns the block light: the greatest of red, green and blue.
    pub fn block(self) -> u8 {
        self.red().max(self.green()).max(self.blue())
    }

    #[inline]
    pub(super) fn with_sky_if(self, is_open: bool) -> Self {
        Self(self.0 | if is_open { Self::OPEN_SKY.0 } else { 0 })
    }

    /// Takes the greater level in each channel.
    #[inline]
    pub(super) fn brightest(self, other: Self) -> Self {
        let (ours, theirs) = (self.lanes(), other.lanes());
        let keep = at_least(ours, theirs);
        Self::from_lanes(ours & keep | theirs & !keep)
    }

    /// Lowers each channel by `loss`, down to 0.
    #[inline]
    pub(super) fn dimmed(self, loss: u8) -> Self {
        let (ours, loss) = (self.lanes(), u32::from(loss) * 0x0101_0101);
        let keep = at_least(ours, loss);
        Self::from_lanes((ours & keep) - (loss & keep))
    }

    /// Splits the channels into those that are below `other`'s, and the rest.
    #[inline]
    pub(super) fn split_below(self, other: Self) -> (Self, Self) {
        let (ours, rest) = (self.lanes(), at_least(self.lanes(), other.lanes()));
        (Self::from_lanes(ours & !rest), Self::from_lanes(ours & rest))
    }

    /// A byte for each channel, so that one subtraction compares all four.
    #[inline]
    fn lanes(self) -> u32 {
        let bits = u32::from(self.0);
        (bits | bits << 12) & 0x0f0f_0f0f
    }

    #[inline]
    fn from_lanes(lanes: u32) -> Self {
        Self((lanes | lanes >> 12) as u16)
    }
}

/// 15 in each lane in which `a` is at least `b`, and 0 in the others.
#[inline]
fn at_least(a: u32, b: u32) -> u32 {
    (((a | 0x1010_1010) - b) >> 4 & 0x0101_0101) * 15
}
