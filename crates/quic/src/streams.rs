//! What can be done with a connection while it is locked. Nothing here waits.

use bytes::Bytes;
use quinn_proto::{Dir, ReadError, StreamId, VarInt, WriteError};

/// The streams of one connection.
pub struct Streams {
    pub(crate) quic: quinn_proto::Connection,
    /// Something has been done that the peer must hear of at once.
    pub(crate) has_news: bool,
    /// The bytes that have been written, less those of the datagrams since. quinn does not tell how much is waiting.
    pub(crate) unsent: usize,
    /// A bit for each of the first streams that is known to have nothing to read, which saves asking quinn.
    empty: u64,
}

/// Why nothing more can be read from a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadEnd {
    /// The peer has ended it after its last byte.
    Finished,
    /// The peer has given it up, with this code.
    Reset(VarInt),
}

impl Streams {
    pub(crate) fn new(quic: quinn_proto::Connection) -> Self {
        Self { quic, has_news: true, unsent: 0, empty: 0 }
    }

    /// The connection's state machine, for what it knows of the peer.
    pub fn quic(&self) -> &quinn_proto::Connection {
        &self.quic
    }

    /// Opens a stream, if the peer allows another. Those with a higher priority are sent first.
    pub fn open(&mut self, direction: Dir, priority: i32) -> Option<StreamId> {
        let stream = self.quic.streams().open(direction)?;
        self.set_priority(stream, priority);
        Some(stream)
    }

    /// The next stream that the peer has opened.
    pub fn accept(&mut self, direction: Dir) -> Option<StreamId> {
        self.quic.streams().accept(direction)
    }

    /// Has a stream sent before those with a lower priority.
    pub fn set_priority(&mut self, stream: StreamId, priority: i32) {
        _ = self.quic.send_stream(stream).set_priority(priority);
    }

    /// Gives `take` all that has arrived on a stream, in order, and tells whether there was anything. The stream's end is
    /// reported only by a call that finds nothing else.
    pub fn read(&mut self, stream: StreamId, mut take: impl FnMut(&[u8])) -> Result<bool, ReadEnd> {
        if self.empty & bit(stream) != 0 {
            return Ok(false);
        }
        let mut receiver = self.quic.recv_stream(stream);
        // quinn forgets a stream once it has been read to its end.
        let mut chunks = receiver.read(true).map_err(|_| ReadEnd::Finished)?;
        let mut has_read = false;
        let end = loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => take(&chunk.bytes),
                Ok(None) => break Some(ReadEnd::Finished),
                Err(ReadError::Reset(code)) => break Some(ReadEnd::Reset(code)),
                Err(ReadError::Blocked) => break None,
            }
            has_read = true;
        };
        self.has_news |= chunks.finalize().should_transmit();
        match end {
            Some(end) if !has_read => return Err(end),
            Some(_) => {}
            None => self.empty |= bit(stream),
        }
        Ok(has_read)
    }

    /// Takes from the front of `chunks` as much as the peer has room for, and tells how many bytes that was.
    pub fn write(&mut self, stream: StreamId, chunks: &mut Vec<Bytes>) -> Result<usize, WriteError> {
        let mut bytes = 0;
        // Only a write that is refused has quinn report later that there is room again.
        while !chunks.is_empty() {
            match self.quic.send_stream(stream).write_chunks(chunks) {
                Ok(written) => {
                    chunks.drain(..written.chunks);
                    bytes += written.bytes;
                }
                Err(WriteError::Blocked) => break,
                Err(error) => return Err(error),
            }
        }
        self.unsent += bytes;
        self.has_news |= bytes > 0;
        Ok(bytes)
    }

    /// Ends a stream after what has been written.
    pub fn finish(&mut self, stream: StreamId) {
        self.has_news |= self.quic.send_stream(stream).finish().is_ok();
    }

    /// Tells the peer that no more of a stream will be read.
    pub fn stop(&mut self, stream: StreamId) {
        self.has_news |= self.quic.recv_stream(stream).stop(0u8.into()).is_ok();
    }

    /// Whether the peer has acknowledged all of a [finished](Self::finish) stream, or has refused the rest.
    pub fn is_delivered(&mut self, stream: StreamId) -> bool {
        !matches!(self.quic.send_stream(stream).stopped(), Ok(None))
    }

    pub(crate) fn mark_readable(&mut self, stream: StreamId) {
        self.empty &= !bit(stream);
    }
}

fn bit(stream: StreamId) -> u64 {
    let id = u64::from(stream);
    if id < u64::from(u64::BITS) { 1 << id } else { 0 }
}
