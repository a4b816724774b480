//! Tells the operators who are online what a reload has refused. They may be editing files with the game open beside
//! the editor, and would otherwise only see that nothing changes.

use hylith_packs::Severity;
use hylith_protocol::packets::{FormattedMessage, ServerMessage};
use uuid::Uuid;

use super::Reload;
use crate::Server;

/// Whoever may run `reload` is told.
const PERMISSION: &str = "hytale.command.reload";
/// The most errors that are shown in chat. The log has all.
const MAX_SHOWN: usize = 5;
const COLOR: &str = "#ff5555";

/// `asker` has run the command, and gets its reply instead.
pub(super) fn tell_operators(server: &Server, report: &Reload, asker: Option<Uuid>) {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut lines: Vec<String> = errors.take(MAX_SHOWN).map(ToString::to_string).collect();
    if lines.is_empty() {
        return;
    }
    lines.push(report.summary());
    for player in server.players() {
        if Some(player.uuid) == asker || !server.allows(player.uuid, PERMISSION) {
            continue;
        }
        for line in &lines {
            let message = Some(FormattedMessage::text(line).with_color(COLOR));
            player.link.send(&ServerMessage { message, ..ServerMessage::default() });
        }
    }
}
