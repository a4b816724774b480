//! An encounter as a page. Its script reads the frames from an attribute, so that they stay text.

use maud::{PreEscaped, html};

use super::{callout, document};
use crate::Encountered;

pub(crate) fn render_replay(report: &Encountered) -> String {
    let title = format!("NPC simulation: {}", report.encounter.role);
    let participants = serde_json::to_string(&report.participants).unwrap_or_default();
    let main = html! {
        header { p.brand { "Hylith" } h1 { (title) } p { (report.summary()) " " (report.result()) } }
        (callout("error", "Errors", &report.errors))
        div.split {
            section {
                h2 { "From above" }
                canvas #arena width="1000" height="1000" role="img" aria-label="The arena" data-participants=(participants) {}
                div.controls {
                    button #play type="button" { "Pause" }
                    input #time type="range" aria-label="Time" min="0" max=(report.encounter.seconds) step="any" value="0";
                    output #clock {}
                }
                small { "A square is 4 blocks wide. Dashed circles are the ranges of the sensors that were tried." }
            }
            section {
                h2 { "Timeline" }
                div #timeline { table { tbody { @for event in &report.timeline {
                    tr.(event.kind) data-seconds=(event.seconds) {
                        td.number { button type="button" { (format!("{:.2}", event.seconds)) } }
                        td { (event.who) }
                        td.quiet { (event.kind) }
                        td { (event.text) }
                    }
                } } } }
                @if report.events_left_out > 0 { small { (report.events_left_out) " later events are left out." } }
            }
        }
        @if !report.never_ran.is_empty() {
            section.unused {
                h2 { "Instructions that never ran" }
                table { tbody { @for unused in &report.never_ran { tr { td { (unused.title()) } td { (unused.reason) } } } } }
            }
        }
        (callout("doubt", "Notes", &report.notes))
        script type="module" { (PreEscaped(include_str!("replay.js"))) }
    };
    document(&title, "; script-src 'unsafe-inline'", &main)
}
