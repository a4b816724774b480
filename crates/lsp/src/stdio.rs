//! The connection to an editor over standard input and output.

use std::io::{self, BufRead, Read};
use std::thread;

use lsp_server::{Connection, Message};

use crate::{Error, Options, serve};

/// The most bytes in one message. JSON's escapes can make it several times as long as the file that it carries.
const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// The most bytes in a message's header.
const MAX_HEADER_BYTES: u64 = 1024;
/// How many messages may wait in each direction.
const QUEUE_LENGTH: usize = 256;

/// Serves the editor that has started this process, until it ends the session.
///
/// # Errors
///
/// See [`Error`].
pub fn serve_stdio(options: Options) -> Result<(), Error> {
    let (incoming, receiver) = crossbeam_channel::bounded(QUEUE_LENGTH);
    let (sender, outgoing) = crossbeam_channel::bounded::<Message>(QUEUE_LENGTH);
    let (failure, failed) = crossbeam_channel::bounded(1);
    // This thread may wait for input for ever, so it is not joined.
    thread::Builder::new().name("lsp input".into()).spawn(move || {
        loop {
            match read_message(&mut io::stdin().lock()) {
                Ok(Some(message)) => _ = incoming.send(message),
                Ok(None) => return,
                Err(error) => {
                    let _ = failure.send(error);
                    return;
                }
            }
        }
    })?;
    let writer = thread::Builder::new()
        .name("lsp output".into())
        .spawn(move || outgoing.iter().try_for_each(|message| message.write(&mut io::stdout().lock())))?;
    let outcome = serve(Connection { sender, receiver }, options);
    let written = writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    match failed.try_recv() {
        Ok(error) => Err(error.into()),
        Err(_) => outcome.and(written.map_err(Error::from)),
    }
}

/// Reads a message with the library, which would reserve any length that a header claims, after checking that length.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (mut header, mut limited) = (String::new(), input.take(MAX_HEADER_BYTES));
    while !header.ends_with("\r\n\r\n") {
        if limited.read_line(&mut header)? == 0 {
            return if header.is_empty() { Ok(None) } else { Err(io::Error::other("a message has no proper header")) };
        }
    }
    for (name, value) in header.lines().filter_map(|line| line.split_once(": ")) {
        if name.eq_ignore_ascii_case("Content-Length")
            && value.parse().is_ok_and(|bytes: usize| bytes > MAX_MESSAGE_BYTES)
        {
            return Err(io::Error::other(format!("a message may have at most {} MiB", MAX_MESSAGE_BYTES >> 20)));
        }
    }
    Message::read(&mut header.as_bytes().chain(input))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claimed_length_is_checked_before_it_is_reserved() {
        let error = read_message(&mut &b"Content-Length: 99999999999999\r\n\r\n{}"[..]).unwrap_err();
        assert!(error.to_string().contains("at most 64 MiB"));
        assert!(read_message(&mut &b"hello\n"[..]).is_err());
        let mut two = &b"Content-Length: 14\r\n\r\n{\"method\":\"a\"}Content-Length: 14\r\n\r\n{\"method\":\"b\"}"[..];
        assert!(read_message(&mut two).unwrap().is_some() && read_message(&mut two).unwrap().is_some());
        assert!(read_message(&mut two).unwrap().is_none());
    }
}
