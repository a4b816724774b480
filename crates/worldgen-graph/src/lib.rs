#![doc = include_str!("../README.md")]

mod budget;
mod density;
mod evaluator;
mod examine;
mod generator;
mod interval;
mod land;
mod lanes;
pub mod limits;
mod materials;
mod noise;
mod positions;
pub mod preview;
mod program;
mod props;
mod read;
mod seed;
mod structure;

pub use evaluator::Evaluation;
pub use examine::{examine_file, examine_structures};
pub use generator::{GraphGenerator, Settings, TYPE_NAME, register};
