//! The forms in which `hylith check` prints a report.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};

use hylith_check::Report;
use hylith_packs::{Diagnostic, Severity};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Each finding with its line of source, and a summary
    Text,
    /// One line of JSON
    Json,
    /// Commands with which a GitHub Actions job annotates a pull request, and a summary
    Github,
}

pub(crate) fn print(report: &Report, format: Format) -> io::Result<()> {
    let color = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut out = BufWriter::new(io::stdout().lock());
    if format == Format::Json {
        writeln!(out, "{}", report.to_json())?;
        return out.flush();
    }
    for finding in &report.findings {
        match format {
            Format::Github => writeln!(out, "{}", annotation(finding))?,
            _ => writeln!(out, "{}\n", finding.render(color))?,
        }
    }
    summarize(report, &mut out)?;
    out.flush()
}

fn summarize(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let (coverage, counts) = (&report.coverage, report.counts);
    let list = |groups: &BTreeMap<String, usize>| {
        let parts: Vec<String> =
            groups.iter().map(|(name, count)| format!("{} ({count})", name.escape_debug())).collect();
        parts.join(", ")
    };
    if !coverage.syntax_only.is_empty() {
        writeln!(out, "Examined only for syntax and plain references: {}.", list(&coverage.syntax_only))?;
    }
    if !coverage.not_opened.is_empty() {
        writeln!(out, "Not opened: {}.", list(&coverage.not_opened))?;
    }
    let fixable =
        report.findings.iter().filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.is_certain)).count();
    if fixable > 0 {
        writeln!(out, "`--fix` can mend {}, in packs that are folders.", tally(&[(fixable, "finding")]))?;
    }
    let mut kinds = vec![
        (counts.world_spawns, "world spawn"),
        (counts.beacons, "beacon"),
        (counts.markers, "marker"),
        (counts.suppressions, "suppression"),
        (counts.roles, "role"),
    ];
    kinds.retain(|&(count, _)| count > 0);
    let among_them = if kinds.is_empty() { String::new() } else { format!(" (with {})", tally(&kinds)) };
    let findings = tally(&[
        (report.count(Severity::Error), "error"),
        (report.count(Severity::Warning), "warning"),
        (report.count(Severity::Note), "note"),
    ]);
    let all = coverage.whole + coverage.syntax_only.values().sum::<usize>();
    writeln!(out, "Checked {}{among_them}, {} in full: {findings}.", tally(&[(all, "file")]), coverage.whole)
}

pub(crate) fn tally(counts: &[(usize, &str)]) -> String {
    let phrase = |&(count, noun): &(usize, &str)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    counts.iter().map(phrase).collect::<Vec<_>>().join(", ")
}

/// A finding as a workflow command of GitHub Actions.
fn annotation(finding: &Diagnostic) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| escape(text).replace(':', "%3A").replace(',', "%2C");
    let mut properties = Vec::new();
    if let Some(file) = &finding.file {
        properties.push(format!("file={}", property(file.trim_start_matches("./"))));
    }
    if let (Some(line), Some(column)) = (finding.line, finding.column) {
        let end = column + finding.marked_text().map_or(0, |text| text.chars().count().saturating_sub(1));
        properties.push(format!("line={line},col={column},endColumn={end}"));
    }
    properties.push(format!("title={}", finding.code));
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let parts = [Some(&finding.message), finding.consequence.as_ref(), finding.help.as_ref()];
    let message = parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n");
    format!("::{command} {}::{}", properties.join(","), escape(&message))
}
