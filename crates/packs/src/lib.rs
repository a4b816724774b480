#![doc = include_str!("../README.md")]

mod archive;
mod asset_type;
mod assets;
mod budget;
mod diagnostic;
mod discover;
mod field;
pub mod limits;
mod loader;
mod manifest;
mod order;
mod pack;
mod packs;
mod parallel;
mod parse;
mod source;
mod store;
mod suggest;
mod value;
mod version;

pub use asset_type::AssetType;
pub use assets::{Asset, Assets, LeftOut};
pub use budget::InheritanceBudget;
pub use diagnostic::{Absent, Diagnostic, Diagnostics, Severity};
pub use field::Field;
pub use manifest::{Author, Dependency, Manifest};
pub use pack::{Pack, PackFile};
pub use packs::{Change, ModSetting, OpenError, PackOptions, Packs};
pub use semver::Version;
pub use source::{Source, Span};
pub use suggest::{did_you_mean, nearest};
pub use value::Value;
pub use version::{RangeError, VersionRange};
