//! `EnvironmentChunk.Data`: the environments of a whole column.
//!
//! A *stack* is the blocks at one x and z. Each stack is stored as runs of one environment, which together cover every
//! height that an `i32` can hold. A [`Column`] has only the heights of the world, so the runs below and above it are
//! kept separately, to be written back unchanged.

use hylith_voxel::codec::Reader;
use hylith_voxel::{Column, ColumnEnvironments, EnvironmentId, Environments, FOOTPRINT, HEIGHT, SECTIONS};
use rustc_hash::{FxHashMap, FxHashSet};

use super::DecodeError;
use super::name::{self, NameWriter};
use crate::Names;

/// What the stored runs say that a [`Column`] cannot: the environments below and above it, and
/// numbers that the table lacks. Stacks mostly agree in this, so each pattern is held once.
#[derive(Clone, Debug, Default)]
pub(super) struct OutOfRangeRuns {
    patterns: Vec<Box<[Run<Source>]>>,
    /// Neighbouring stacks with the same pattern: the number of the first, and the index of the pattern.
    stretches: Vec<(u16, u16)>,
}

/// The last height of a run, and what it holds. The top run ends at `i32::MAX`.
type Run<T> = (i32, T);

/// Where a run's environment comes from when it is written: the column in memory, or what was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Column,
    Stored(Stored),
}

/// A stored environment number, which the table of names either lists or does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stored {
    Listed(EnvironmentId),
    /// Reads as `Unknown`, and keeps its number for as long as the cell stays so.
    Unlisted(i32),
}

pub(super) fn read(
    reader: &mut Reader<'_>,
    names: &dyn Names,
) -> Result<([Environments; SECTIONS], OutOfRangeRuns), DecodeError> {
    let mut table = FxHashMap::default();
    for _ in 0..u32::from_be_bytes(reader.array()?) {
        table.insert(i32::from_be_bytes(reader.array()?), name::read_environment(reader, names)?);
    }
    let (mut inside, mut out_of_range, mut pattern) =
        (ColumnEnvironments::default(), OutOfRangeRuns::default(), Vec::new());
    for stack in 0..FOOTPRINT {
        let boundaries = u32::from_be_bytes(reader.array()?) as usize;
        let tops = reader.take(boundaries.saturating_mul(4))?.as_chunks().0;
        let numbers = reader.take(tops.len() * 4 + 4)?.as_chunks().0;
        pattern.clear();
        let mut first = i64::MIN;
        for (index, &number) in numbers.iter().enumerate() {
            let last = tops.get(index).map_or(i32::MAX, |&top| i32::from_be_bytes(top));
            if i64::from(last) + 1 < first {
                return Err(reader.error("environment runs must end at rising heights").into());
            }
            let number = i32::from_be_bytes(number);
            let id = table.get(&number).copied();
            if let Some(id) = id
                && first > 0
                && last < HEIGHT - 1
                && let Some((top, Source::Column)) = pattern.last_mut()
            {
                // The usual run: listed, and well inside the column.
                inside.push(last, id);
                (*top, first) = (last, i64::from(last) + 1);
                continue;
            }
            let stored = Source::Stored(id.map_or(Stored::Unlisted(number), Stored::Listed));
            if first < 0 {
                extend(&mut pattern, last.min(-1), stored);
            }
            if last >= 0 && first < HEIGHT.into() {
                inside.push(last, id.unwrap_or(EnvironmentId::UNKNOWN));
                extend(&mut pattern, last.min(HEIGHT - 1), if id.is_some() { Source::Column } else { stored });
            }
            if last >= HEIGHT {
                extend(&mut pattern, last, stored);
            }
            first = i64::from(last) + 1;
        }
        out_of_range.push(stack, &pattern);
    }
    out_of_range.stretches.shrink_to_fit();
    Ok((inside.finish(), out_of_range))
}

pub(super) fn write(column: &Column, out_of_range: &OutOfRangeRuns, names: &mut NameWriter<'_>) -> Vec<u8> {
    let unlisted = out_of_range.patterns.iter().flatten().filter_map(|run| match run.1 {
        Source::Stored(Stored::Unlisted(number)) => Some(number),
        _ => None,
    });
    let unlisted: FxHashSet<i32> = unlisted.collect();
    let mut free_numbers = (0..).filter(|number| !unlisted.contains(number));
    let (mut numbers, mut table, mut records) = (FxHashMap::default(), Vec::new(), Vec::new());

    let mut sections = column.sections().each_ref().map(|section| section.environments().runs());
    let (mut inside, mut runs) = (Vec::new(), Vec::new());
    let (mut previous, mut previous_record) = (Vec::new(), 0..0);
    for stack in 0..FOOTPRINT {
        std::mem::swap(&mut inside, &mut previous);
        inside.clear();
        for (bottom, section) in (0..).step_by(32).zip(&mut sections) {
            for (last_y, id) in section {
                let last = bottom + i32::from(last_y);
                extend(&mut inside, if last == HEIGHT - 1 { i32::MAX } else { last }, id);
                if last_y == 31 {
                    break;
                }
            }
        }
        // Most stacks are as the one before.
        if inside == previous && out_of_range.pattern(stack) == out_of_range.pattern(stack - 1) {
            records.extend_from_within(previous_record.clone());
            continue;
        }
        let start = records.len();
        overlay(&inside, out_of_range.pattern(stack), &mut runs);
        records.extend((runs.len() as u32 - 1).to_be_bytes());
        records.extend(runs[..runs.len() - 1].iter().flat_map(|run| run.0.to_be_bytes()));
        for &(_, stored) in &runs {
            let number = match stored {
                Stored::Unlisted(number) => number,
                Stored::Listed(id) => *numbers.entry(id).or_insert_with(|| {
                    let number: i32 = free_numbers.next().unwrap_or_default();
                    table.extend(number.to_be_bytes());
                    names.environment(id, &mut table);
                    number
                }),
            };
            records.extend(number.to_be_bytes());
        }
        previous_record = start..records.len();
    }
    [&(numbers.len() as u32).to_be_bytes()[..], &table, &records].concat()
}

/// Joins the runs of a stack in the column with the pattern that was stored for it.
fn overlay(mut inside: &[Run<EnvironmentId>], mut pattern: &[Run<Source>], out: &mut Vec<Run<Stored>>) {
    out.clear();
    while let ([(inside_last, id), inside_rest @ ..], [(pattern_last, source), pattern_rest @ ..]) = (inside, pattern) {
        let last = *inside_last.min(pattern_last);
        let stored = match *source {
            Source::Stored(stored) if !(0..HEIGHT).contains(&last) || *id == EnvironmentId::UNKNOWN => stored,
            _ => Stored::Listed(*id),
        };
        if out.last().is_some_and(|run| run.1 == stored) {
            out.pop();
        }
        out.push((last, stored));
        if last == *inside_last {
            inside = inside_rest;
        }
        if last == *pattern_last {
            pattern = pattern_rest;
        }
    }
}

/// Adds a run on top, or lengthens the top one. Runs stay cut at the column's bottom and top.
#[inline]
fn extend<T: PartialEq>(runs: &mut Vec<Run<T>>, last: i32, value: T) {
    match runs.last_mut() {
        Some(top) if top.0 == last => {}
        Some(top) if top.1 == value && top.0 != -1 && top.0 != HEIGHT - 1 => top.0 = last,
        _ => runs.push((last, value)),
    }
}

impl OutOfRangeRuns {
    fn push(&mut self, stack: usize, pattern: &[Run<Source>]) {
        if self.stretches.last().is_some_and(|&(_, last)| *self.patterns[usize::from(last)] == *pattern) {
            return;
        }
        let number = self.patterns.iter().position(|other| **other == *pattern).unwrap_or_else(|| {
            self.patterns.push(pattern.into());
            self.patterns.len() - 1
        });
        self.stretches.push((stack as u16, number as u16));
    }

    fn pattern(&self, stack: usize) -> &[Run<Source>] {
        let after = self.stretches.partition_point(|&(first, _)| usize::from(first) <= stack);
        self.stretches[..after].last().map_or(&[(i32::MAX, Source::Column)], |&(_, at)| &self.patterns[usize::from(at)])
    }

    pub(super) fn heap_size(&self) -> usize {
        let patterns: usize = self.patterns.iter().map(|runs| size_of_val(runs) + size_of_val(&**runs)).sum();
        patterns + size_of_val(self.stretches.as_slice())
    }
}
