//! The benchmark's output: a table in Markdown, and notes below it.

use hylith_bot::LoadReport;

use crate::window::Window;

const HEADINGS: &str = "| Scenario | Bots | Failed | NPCs | Ticks a second | Tick: mean, 99%, longest | 99% of gaps \
                        | View cuts | Memory | To a bot | Server CPU | Bare QUIC | Ratio | Bots' CPU |";

pub(crate) struct Table {
    has_profile: bool,
    notes: Vec<String>,
}

impl Table {
    pub(crate) fn begin(has_profile: bool) -> Self {
        println!("{HEADINGS}\n{}|", "|---".repeat(HEADINGS.matches('|').count() - 1));
        Self { has_profile, notes: Vec::new() }
    }

    /// `bare` is the baseline's share of a core.
    pub(crate) fn row(&self, name: &str, report: &LoadReport, window: &Window, bare: Option<f64>) {
        let (cpu, bots) = (window.server_cpu(), report.joined.max(1));
        let cells = [
            name.into(),
            report.joined.to_string(),
            report.failed.to_string(),
            window.npcs().to_string(),
            format!("{:.1}", report.tps),
            format!("{:.1}, {}, {} ms", window.mean_ms(), window.percentile_ms(99), window.percentile_ms(100)),
            format!("{:.0} ms", report.tick_gap_ms.p99),
            window.view_cuts().to_string(),
            format!("{} MiB", window.peak_mib()),
            format!("{:.0} kB/s", window.bytes_a_tick(bots)[0] as f64 * 0.03),
            format!("{:.0}%", cpu * 100.0),
            bare.map_or(String::new(), |bare| format!("{:.0}%", bare * 100.0)),
            bare.map_or(String::new(), |bare| format!("{:.1}", cpu / bare)),
            format!("{:.0}%", window.own_cpu() * 100.0),
        ];
        println!("| {} |", cells.join(" | "));
        report.errors.iter().for_each(|(error, count)| eprintln!("{count} failed: {error}"));
        if self.has_profile {
            eprintln!("{}", window.profile());
        }
    }

    pub(crate) fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub(crate) fn end(self) {
        self.notes.iter().for_each(|note| println!("\n{note}"));
    }
}
