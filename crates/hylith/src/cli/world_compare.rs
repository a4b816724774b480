//! `hylith world compare`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use glam::IVec2;
use hylith::worldgen::GameGenerators;
use hylith_care::{ChunkDifferences, Compared, Comparison, Difference, Share};
use hylith_packs::{Diagnostic, Severity};
use hylith_voxel::SIZE;
use indicatif::ProgressBar;
use serde_json::{Value, json};

use crate::world::{Target, damage_json};
use crate::world_care::{PackArgs, print_findings, print_to_stderr};
use crate::{Failure, Outcome, exit_code};

/// The longest side of a picture that is a map. Chunks that lie further apart are drawn side by side.
const MAX_MAP_SIDE: i32 = 4096;
/// How many pairs of differing blocks are reported.
const MAX_PAIRS: usize = 10;
/// The least equal shares of tints and of the ground at which the assets count as the world's. Players and prefabs
/// leave tints alone, but move some of the ground.
const WANTED_SHARES: (f64, f64) = (0.999, 0.8);
/// Each kind of difference with its colour, that colour's name, and what it means.
const LEGEND: [(Difference, u32, &str, &str); 5] = [
    (Difference::None, 0x2e7d_5bff, "green", "equal"),
    (Difference::Underground, 0x56b4_e9ff, "blue", "differs underground"),
    (Difference::Surface, 0xf0e4_42ff, "yellow", "differs on the surface"),
    (Difference::Ground, 0xd55e_00ff, "red", "other height"),
    (Difference::Tint, 0xcc29_c7ff, "magenta", "other tint"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(crate) target: Target,
    /// The most chunks to compare
    #[arg(long, value_name = "CHUNKS", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=16_384))]
    sample: u32,
    /// The picture of the differences
    #[arg(short, long, value_name = "FILE", default_value = "differences.png")]
    out: PathBuf,
    #[command(flatten)]
    packs: PackArgs,
}

pub(crate) fn run(Args { target, sample, out, packs }: &Args) -> Outcome {
    let content = packs.open(&target.dir)?;
    let comparison = Comparison::open(&target.dir, &content, &GameGenerators::registry())?;
    print_to_stderr("warning", comparison.warnings());
    let findings = comparison.examine();
    print_findings(&findings);

    let bar = ProgressBar::no_length();
    let report = comparison.run(*sample as usize, |count| {
        bar.set_length(count as u64);
        bar.inc(1);
    });
    bar.finish_and_clear();
    let report = report?;
    print_to_stderr("error", &report.damaged);
    if report.chunks.is_empty() {
        return Err(Failure::new(format!("{} has no stored chunks to compare", target.dir.display())));
    }
    let corner =
        draw(&report.chunks, out).map_err(|error| Failure::new(format!("cannot write {}: {error}", out.display())))?;

    let fits = report.tints.fraction() >= WANTED_SHARES.0 && report.ground.fraction() >= WANTED_SHARES.1;
    let mut stdout = io::stdout().lock();
    if target.json {
        let mut json = to_json(&report, &findings);
        json["fits"] = fits.into();
        json["picture"] = json!({"file": out.display().to_string(), "corner": corner.map(|at| at.to_array())});
        writeln!(stdout, "{json:#}")?;
    } else {
        write_table(&mut stdout, &report, fits)?;
        let layout = corner.map_or("the chunks side by side".into(), |at| format!("from x {}, z {}", at.x, at.y));
        let legend = LEGEND.map(|(_, _, colour, meaning)| format!("{colour}: {meaning}")).join("; ");
        writeln!(stdout, "{}: {layout}; {legend}", out.display())?;
    }
    let has_errors = findings.iter().any(|finding| finding.severity == Severity::Error);
    Ok(exit_code(fits && !has_errors && report.damaged.is_empty()))
}

fn shares(report: &Compared) -> [(&'static str, Share); 4] {
    [("tints", report.tints), ("ground", report.ground), ("cells", report.cells), ("environments", report.environments)]
}

/// The pairs of a stored and a generated block that differ most often, with their counts.
fn commonest_pairs(report: &Compared) -> Vec<(&str, &str, u64)> {
    let mut pairs: Vec<_> = report.blocks.iter().map(|((stored, made), &count)| (&**stored, &**made, count)).collect();
    pairs.sort_by_key(|&(_, _, count)| std::cmp::Reverse(count));
    pairs.truncate(MAX_PAIRS);
    pairs
}

fn to_json(report: &Compared, findings: &[Diagnostic]) -> Value {
    let pair = |(stored, generated, count)| json!({"stored": stored, "generated": generated, "cells": count});
    let mut json = json!({"chunks": report.chunks.len(), "stored_chunks": report.stored});
    for (name, share) in shares(report) {
        json[name] = json!({"share": share.fraction(), "equal": share.equal, "of": share.of});
    }
    json["differing_blocks"] = commonest_pairs(report).into_iter().map(pair).collect();
    json["findings"] = findings.iter().map(Diagnostic::to_json).collect();
    json["damaged"] = report.damaged.iter().map(damage_json).collect();
    json
}

fn write_table(out: &mut impl Write, report: &Compared, fits: bool) -> io::Result<()> {
    writeln!(
        out,
        "Generated {} of the {} stored chunks anew. Nothing was changed.",
        report.chunks.len(),
        report.stored
    )?;
    for (name, share) in shares(report) {
        // Rounding down keeps 100.00% for what is wholly equal.
        writeln!(out, "{:>10.2}% of the {name} equal", (share.fraction() * 10_000.0).floor() / 100.0)?;
    }
    if !report.blocks.is_empty() {
        writeln!(out, "Blocks that differ most, as stored and as generated:")?;
    }
    for (stored, generated, count) in commonest_pairs(report) {
        writeln!(out, "{count:>11}  {}, {}", stored.escape_debug(), generated.escape_debug())?;
    }
    if fits {
        writeln!(out, "These assets give this world's biomes and the shape of its land.")
    } else {
        writeln!(out, "These assets do not give this world's land, or much of it was rebuilt: new land may have seams.")
    }
}

/// Writes the picture, at a pixel a block. If it is a map, this returns the x and z of its top left pixel.
fn draw(chunks: &[ChunkDifferences], path: &Path) -> io::Result<Option<IVec2>> {
    let mut places: Vec<IVec2> = chunks.iter().map(|chunk| IVec2::new(chunk.pos.x, chunk.pos.z)).collect();
    let corner = places.iter().fold(IVec2::MAX, |min, &place| min.min(place));
    let far_corner = places.iter().fold(IVec2::MIN, |max, &place| max.max(place));
    let is_map = far_corner.saturating_sub(corner).max_element() < MAX_MAP_SIDE / SIZE;
    let across = chunks.len().isqrt() as i32 + 1;
    for (number, place) in (0..).zip(&mut places) {
        *place = if is_map { *place - corner } else { IVec2::new(number % across, number / across) };
    }

    let size = (places.iter().fold(IVec2::ZERO, |max, &place| max.max(place)) + 1) * SIZE;
    let mut pixels = vec![0; size.element_product() as usize];
    for (chunk, place) in chunks.iter().zip(places) {
        for (index, difference) in (0..).zip(&chunk.columns) {
            let at = place * SIZE + IVec2::new(index % SIZE, index / SIZE);
            let colour = LEGEND.iter().find(|(kind, ..)| kind == difference).map_or(0, |&(_, colour, ..)| colour);
            pixels[(at.y * size.x + at.x) as usize] = colour;
        }
    }
    let mut file = BufWriter::new(File::create(path)?);
    hylith_map::write_png(&mut file, size.x as u32, &pixels)?;
    file.flush()?;
    Ok(if is_map { Some(corner.saturating_mul(IVec2::splat(SIZE))) } else { None })
}
