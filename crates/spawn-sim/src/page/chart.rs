//! Populations over time, as SVG.

use maud::{Markup, html};

use super::{COLORS, color};
use crate::Simulated;
use crate::simulate::Sample;

/// The x of the plot's left edge, in SVG units.
const PLOT_LEFT: f64 = 44.0;
/// The x of its right edge.
const PLOT_RIGHT: f64 = 1090.0;
/// The y of its top edge.
const PLOT_TOP: f64 = 40.0;
/// The y of its bottom edge.
const PLOT_BOTTOM: f64 = 300.0;

/// The roles on top of each other, over bands for the nights, with the moon above.
pub(super) fn stacked(report: &Simulated) -> Markup {
    let samples = &report.samples;
    let mut layers = vec![vec![0; samples.len()]; report.populations.len().min(COLORS + 1) + 1];
    for (index, population) in report.populations.iter().enumerate() {
        for layer in &mut layers[index.min(COLORS) + 1..] {
            for (sum, count) in layer.iter_mut().zip(&population.counts) {
                *sum += count;
            }
        }
    }
    let peak = layers.iter().flatten().copied().max().unwrap_or(0).max(1);
    let unit = (0..9)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)))
        .find(|unit| unit * 6 >= peak)
        .unwrap_or(peak);
    let top = peak.div_ceil(unit) * unit;
    let x = |at: usize| {
        round(
            PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * at.min(samples.len() - 1) as f64 / (samples.len() - 1).max(1) as f64,
        )
    };
    let y = |count: u32| round(PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * f64::from(count) / f64::from(top));
    let outline = |below: &[u32], above: &[u32]| {
        let edge = above.iter().enumerate().chain(below.iter().enumerate().rev());
        edge.map(|(at, &count)| format!("{},{} ", x(at), y(count))).collect::<String>()
    };
    let phases = report.moon_phases.max(2);
    html! {
        div.scroll { svg.chart viewBox="0 0 1100 326" role="img" aria-label="The number of NPCs of each role over time" {
            @for (first, end) in runs(samples, |sample| sample.is_day).filter(|&(first, _)| !samples[first].is_day) {
                rect.night x=(x(first)) y=(PLOT_TOP) width=(round(x(end) - x(first))) height=(PLOT_BOTTOM - PLOT_TOP) {}
            }
            @for count in (0..=top).step_by(unit as usize) {
                line.grid x1=(PLOT_LEFT) x2=(PLOT_RIGHT) y1=(y(count)) y2=(y(count)) {}
                text x=(PLOT_LEFT - 8.0) y=(y(count) + 4.0) text-anchor="end" { (count) }
            }
            @for (index, pair) in layers.windows(2).enumerate() {
                polygon.area.(color(index)) points=(outline(&pair[0], &pair[1])) {
                    title { @if index < COLORS { (report.populations[index].role) } @else { "all others" } }
                }
            }
            @for (first, end) in runs(samples, |sample| sample.moon).filter(|&(first, end)| x(end) - x(first) > 18.0) {
                @let (phase, middle, has_room) = (samples[first].moon, round((x(first) + x(end)) / 2.0), x(end) - x(first) > 130.0);
                line.grid x1=(x(first) + 2.0) x2=(x(end) - 2.0) y1="32" y2="32" {}
                (moon(if has_room { middle - 30.0 } else { middle }, phase, phases))
                @if has_room { text x=(middle - 16.0) y="21" { "phase " (phase) } }
            }
            @for (at, label) in labels(samples) {
                line.grid x1=(x(at)) x2=(x(at)) y1=(PLOT_BOTTOM) y2=(PLOT_BOTTOM + 20.0) {}
                @if x(at) < PLOT_RIGHT - 50.0 { text x=(x(at) + 5.0) y=(PLOT_BOTTOM + 18.0) { (label) } }
            }
        } }
    }
}

/// The samples that are labelled: those at which a day begins, or in a short run, six that are evenly spaced.
fn labels(samples: &[Sample]) -> Vec<(usize, String)> {
    let days: Vec<_> = runs(samples, |sample| sample.day).collect();
    if days.len() < 4 {
        let places = (0..samples.len()).step_by(samples.len().div_ceil(6));
        return places.map(|at| (at, format!("day {}, {}", samples[at].day, samples[at].time))).collect();
    }
    let is_late_start = days[0].1 * 20 < samples.len();
    let shown = days.iter().skip(is_late_start.into()).step_by(days.len().div_ceil(12));
    shown.map(|&(at, _)| (at, format!("day {}", samples[at].day))).collect()
}

/// One role by itself, on a scale of its own.
pub(super) fn sparkline(counts: &[u32], class: &str) -> Markup {
    let peak = counts.iter().copied().max().unwrap_or(0).max(1);
    let points: String = counts.iter().enumerate().map(|(at, count)| format!("{at},{} ", peak - count)).collect();
    let last = counts.len().max(2) - 1;
    html! {
        svg.spark viewBox=(format!("0 0 {last} {peak}")) preserveAspectRatio="none" aria-hidden="true" {
            polygon.(class) points=(format!("0,{peak} {points}{last},{peak}")) {}
        }
    }
}

/// Full in phase 0, and new in the last.
fn moon(x: f64, phase: u8, phases: u8) -> Markup {
    let bulge = round(8.0 - 16.0 * f64::from(phase) / f64::from(phases - 1));
    html! {
        g {
            title { "moon phase " (phase) }
            circle.moon-dark cx=(x) cy="17" r="8" {}
            path.moon-lit d=(format!("M{x},9 a8,8 0 0 0 0,16 a{},8 0 0 {} 0,-16", bulge.abs(), u8::from(bulge < 0.0))) {}
        }
    }
}

/// The start and the end of each run of samples with the same key.
fn runs<K: PartialEq>(samples: &[Sample], key: fn(&Sample) -> K) -> impl Iterator<Item = (usize, usize)> {
    samples.chunk_by(move |a, b| key(a) == key(b)).scan(0, |next, run| {
        *next += run.len();
        Some((*next - run.len(), *next))
    })
}

fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
