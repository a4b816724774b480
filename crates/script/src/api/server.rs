//! The server as a whole, and its log.

use hylith_protocol::packets::ServerMessage;

use super::players::message;
use super::{Answer, Binding, Request, Section};
use crate::limits;
use crate::value::Data;
use crate::vm::one_line;

pub(crate) static PRINT: Binding = Binding::new("print", "(...any) -> ()", "Writes a line to the log.", print);

pub(super) const API: Section = Section::functions(
    "server",
    "The global `print` writes a line to the server's log.",
    &[
        Binding::new("time", "() -> number", "The real time, in seconds since 1970.", |request| {
            Ok((request.shared().clock)().as_secs_f64().into())
        }),
        Binding::new(
            "broadcast",
            "(text: string, color: string?) -> ()",
            "Shows a line to the players in all worlds. A color is written `#rrggbb`.",
            |request| {
                let message = Some(message(request, 0)?);
                request.server().broadcast(&ServerMessage { message, ..ServerMessage::default() });
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "restart",
            "() -> ()",
            "Saves and stops the server with the exit code 8, on which its service manager should start it again.",
            |request| {
                tracing::info!("A script of {} restarts the server.", request.vm.pack());
                request.server().restart();
                Ok(Data::Nil)
            },
        ),
    ],
);

fn print(request: &mut Request<'_>) -> Answer {
    if !request.vm.state.lock().may_log() {
        return Ok(Data::Nil);
    }
    let mut line = String::new();
    for value in &request.args {
        if line.len() < limits::TEXT_BYTES {
            line.push(' ');
            line.push_str(&value.to_string().unwrap_or_else(|_| value.type_name().to_owned()));
        }
    }
    tracing::info!("[{}]{}", request.vm.pack(), one_line(&line, limits::TEXT_BYTES));
    Ok(Data::Nil)
}
