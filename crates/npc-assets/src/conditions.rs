//! When and where world spawns and beacons apply.

/// The keys that world spawns and beacons share.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The ids of its environments, as written, whether a pack defines them or not.
    pub environments: Vec<String>,
    /// When it spawns.
    pub window: Window,
    /// When its NPCs leave.
    pub despawn: Option<Window>,
    /// The light that it needs. Every range must hold.
    pub light: Vec<LightRange>,
}

/// Hours of the day and phases of the moon. Both ranges include their ends and may wrap; `None` always holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// `DayTimeRange`.
    pub hours: Option<[f64; 2]>,
    /// `MoonPhaseRange`.
    pub moon: Option<[u32; 2]>,
    /// Whether hours are scaled so that 6 is sunrise and 18 sunset. If not, they are the clock's whole hours.
    pub is_scaled: bool,
}

/// One entry of `LightRanges`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LightRange {
    /// What is measured.
    pub kind: LightType,
    /// The bounds as written, from 0 to 100.
    pub percent: [f64; 2],
}

/// A way to measure light. Its `Debug` form is its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LightType {
    /// The brightest of sunlight, red, green and blue.
    Light,
    /// How open to the sky a place is, whatever the hour.
    SkyLight,
    /// Sky light, weakened by the time of day.
    Sunlight,
    /// Red light from blocks.
    RedLight,
    /// Green light from blocks.
    GreenLight,
    /// Blue light from blocks.
    BlueLight,
}

impl Window {
    /// The hour that [`hours`](Self::hours) is checked against, for the game seconds since midnight.
    pub fn hour(&self, second_of_day: f64) -> f64 {
        match second_of_day {
            second if !self.is_scaled => (second / 3600.0).floor(),
            second @ ..=17_280.0 => second / 2880.0,
            second @ ..=69_120.0 => 6.0 + (second - 17_280.0) / 4320.0,
            second => 18.0 + (second - 69_120.0) / 2880.0,
        }
    }

    /// Whether the range of hours holds.
    pub fn has_time(&self, second_of_day: f64) -> bool {
        self.has_hour(self.hour(second_of_day))
    }

    pub(crate) fn has_hour(&self, hour: f64) -> bool {
        self.hours.is_none_or(|range| wrapping_range_contains(range, hour))
    }

    /// Whether the range of phases holds.
    pub fn has_moon(&self, phase: u8) -> bool {
        self.moon.is_none_or(|range| wrapping_range_contains(range, phase.into()))
    }

    /// Whether both ranges hold.
    pub fn contains(&self, second_of_day: f64, phase: u8) -> bool {
        self.has_time(second_of_day) && self.has_moon(phase)
    }
}

fn wrapping_range_contains<T: PartialOrd>([from, to]: [T; 2], value: T) -> bool {
    if from <= to { from <= value && value <= to } else { from <= value || value <= to }
}

impl LightRange {
    /// The bounds as levels from 0 to 15, which is how they are compared.
    pub fn levels(&self) -> [u8; 2] {
        self.percent.map(|percent| (percent * 0.15 + 0.5) as u8)
    }

    /// Whether a level is in the range.
    pub fn contains(&self, level: u8) -> bool {
        let [min, max] = self.levels();
        (min..=max).contains(&level)
    }
}

impl LightType {
    /// The level of this type, from a cell's `[sky, red, green, blue]` and the sun's strength from 0 to 1.
    pub fn level(self, [sky, red, green, blue]: [u8; 4], sunlight: f64) -> u8 {
        let sun = (f64::from(sky) * sunlight) as u8;
        match self {
            Self::Light => sun.max(red).max(green).max(blue),
            Self::SkyLight => sky,
            Self::Sunlight => sun,
            Self::RedLight => red,
            Self::GreenLight => green,
            Self::BlueLight => blue,
        }
    }
}
