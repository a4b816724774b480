//! Commands from standard input.

use std::{io, thread};

use hylith::server::Server;

use crate::lines;

const MAX_LINE: usize = 16 << 10;

/// Runs each line as a command, one after the other. The server runs on when the input ends.
pub(crate) fn start(server: Server) -> io::Result<()> {
    let read = move || {
        for line in lines::read(io::stdin().lock(), MAX_LINE).map_while(Result::ok) {
            let Ok(line) = line else {
                tracing::error!("A command may be at most {MAX_LINE} bytes long.");
                continue;
            };
            for reply in server.execute(&String::from_utf8_lossy(&line)) {
                if reply.is_error { tracing::error!("{}", reply.text) } else { tracing::info!("{}", reply.text) }
            }
        }
    };
    thread::Builder::new().name("console".into()).spawn(read).map(drop)
}
