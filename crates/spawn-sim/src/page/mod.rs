//! Reports as single HTML pages. The templates escape all text.

mod chart;
mod map;
mod replay;

pub(crate) use map::MapImage;
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub(crate) use replay::render_replay;

use crate::Simulated;
use crate::simulate::{RuleOutcome, Status};

/// The roles that have a colour of their own. The rest share one.
const COLORS: usize = 9;

pub(crate) fn render(report: &Simulated) -> String {
    let title = report.run.subject.as_ref().map_or("Spawn simulation".into(), |id| format!("Spawn simulation: {id}"));
    let caveats = &report.caveats;
    let main = html! {
        header {
            p.brand { "Hylith" }
            h1 { (title) }
            p { (report.summary()) " " (report.setting.summary()) }
            @for note in report.setting.notes.iter().chain(&report.notes) { p.quiet { (note) } }
        }
        (figures(report))
        (callout("error", "Errors", &caveats.errors))
        (callout("doubt", "Cannot tell", &caveats.cannot_tell))
        section {
            h2 { "Population over time" }
            (chart::stacked(report))
            (legend(report))
        }
        section {
            h2 { "Where they spawned" }
            div.split { (report.map.figure(report)) (roles(report)) }
        }
        section {
            h2 { "Rules" }
            div.scroll { table.rules {
                thead { tr { th { "Rule" } th { "Role" } th { "Result" } th.number { "Tried" } th { "Rejected" } } }
                tbody { @for outcome in &report.rules { (rule(outcome)) } }
            } }
        }
        (callout("vanilla", "Differs on vanilla", &caveats.differs_on_vanilla))
    };
    document(&title, "", &main)
}

/// `policy` is added to a content security policy that lets the page load nothing.
fn document(title: &str, policy: &str, main: &Markup) -> String {
    let policy = format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'{policy}");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main { (main) } }
        }
    };
    page.into_string()
}

/// The class that gives the colour of the population at this index.
fn color(index: usize) -> String {
    format!("c{}", index.min(COLORS))
}

fn figures(report: &Simulated) -> Markup {
    let total = |at: usize| report.populations.iter().map(|population| population.counts[at]).sum::<u32>();
    let count = |status| report.rules.iter().filter(|outcome| outcome.status == status).count() as u64;
    let figures = [
        (report.populations.iter().map(|population| population.spawned).sum(), "NPCs spawned"),
        ((0..report.samples.len()).map(total).max().unwrap_or(0).into(), "alive at the peak"),
        (report.populations.iter().flat_map(|population| population.despawned.values()).sum(), "despawned"),
        (count(Status::Never), "entries never spawned"),
        (count(Status::CannotTell), "entries say “cannot tell”"),
    ];
    html! { dl.figures { @for (value, label) in figures { div { dt { (label) } dd { (value) } } } } }
}

fn callout(class: &str, heading: &str, entries: &[String]) -> Markup {
    html! {
        @if !entries.is_empty() {
            section.callout.(class) { h2 { (heading) } ul { @for entry in entries { li { (entry) } } } }
        }
    }
}

fn legend(report: &Simulated) -> Markup {
    html! {
        ul.legend {
            @for (index, population) in report.populations.iter().take(COLORS + 1).enumerate() {
                @let is_rest = index == COLORS && report.populations.len() > COLORS + 1;
                li { i.swatch.(color(index)) {} @if is_rest { "all others" } @else { (population.role) } }
            }
            li { i.swatch.night {} "night" }
        }
    }
}

fn roles(report: &Simulated) -> Markup {
    html! {
        div.scroll { table {
            thead { tr { th { "Role" } th { "Over time" } th.number { "Spawned" } th.number { "Mean" } th.number { "Peak" } } }
            tbody { @for (index, population) in report.populations.iter().enumerate() {
                tr.subject[population.is_subject] {
                    td {
                        i.swatch.(color(index)) {} (population.role)
                        @let left = population.departures();
                        @if !left.is_empty() { small { "Left: " (left) } }
                    }
                    td { (chart::sparkline(&population.counts, &color(index))) }
                    td.number { (population.spawned) }
                    td.number { (format!("{:.1}", population.mean)) }
                    td.number { (population.peak) }
                }
            } }
        } }
    }
}

fn rule(outcome: &RuleOutcome) -> Markup {
    let class = match outcome.status {
        Status::Spawned => "good",
        Status::Never => "error",
        Status::Elsewhere => "vanilla",
        Status::CannotTell => "doubt",
    };
    html! {
        tr {
            td title=(outcome.file) { (outcome.rule) small { (outcome.kind) } }
            td { (outcome.role) }
            td {
                span.badge.(class) { (outcome.verdict()) }
                @for remark in outcome.reason.clone().into_iter().chain(outcome.remarks()) { small { (remark) } }
            }
            td.number { (outcome.tried) }
            td { @if outcome.tried > 0 {
                div.bar { @for (_, share) in outcome.shares() { i style=(format!("width:{:.1}%", share * 100.0)) {} } }
                small { (outcome.rejection_text()) }
            } }
        }
    }
}
