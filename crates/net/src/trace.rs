//! A record of each connection's packets, as JSON Lines.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, SystemTime};

use hylith_protocol::packets::{ClientReferral, Connect, PasswordResponse};
use hylith_protocol::{Frame, FrameReader, Packet, PacketInfo, Side};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Close;

/// The size of a frame's header.
pub(crate) const HEADER_SIZE: usize = 8;
/// The version of the trace's format.
const VERSION: u32 = 1;
/// How many events may wait for the disk. Further ones are counted and dropped.
const MAX_QUEUED_EVENTS: usize = 8192;
/// A payload above this size, before or after inflating, is given by its size alone.
const MAX_PAYLOAD: usize = 4 << 10;
/// At this size the file is renamed, and a new one begun.
const MAX_FILE: u64 = 256 << 20;
/// How long [`Trace::flush`] waits for the disk.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// Writes connections' packets to a file, without their secrets, on a thread of its own. Clones share the file.
#[derive(Clone)]
pub struct Trace {
    events: SyncSender<Message>,
    connections: Arc<AtomicU64>,
    dropped: Arc<AtomicU64>,
}

pub(crate) struct ConnectionTrace {
    trace: Trace,
    number: u64,
    /// Set by the `close` event. The lock is held while an event is queued, so that none from another thread follows that.
    is_closed: Mutex<bool>,
}

enum Message {
    Event { connection: u64, time: SystemTime, event: Event },
    Flush(SyncSender<()>),
}

enum Event {
    Open(SocketAddr),
    Packet { to: Side, info: &'static PacketInfo, size: usize, payload: Option<Vec<u8>> },
    Close(Close),
}

struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    size: u64,
    limit: u64,
}

impl Trace {
    /// Appends to the file at `path`. A new one can be read only by its owner.
    pub fn open(path: &Path) -> io::Result<Self> {
        let output = Output::open(path, MAX_FILE)?;
        let (events, received) = mpsc::sync_channel(MAX_QUEUED_EVENTS);
        let trace = Self { events, connections: Arc::default(), dropped: Arc::default() };
        let dropped = trace.dropped.clone();
        std::thread::Builder::new().name("trace".into()).spawn(move || {
            if let Err(error) = output.run(&received, &dropped) {
                tracing::error!("The trace ends here, since it cannot be written: {error}");
            }
        })?;
        Ok(trace)
    }

    /// Waits a short while for what has happened so far to be written.
    pub fn flush(&self) {
        let (done, written) = mpsc::sync_channel(1);
        if self.events.send(Message::Flush(done)).is_ok() {
            _ = written.recv_timeout(FLUSH_TIMEOUT);
        }
    }

    pub(crate) fn connection(&self, address: SocketAddr) -> ConnectionTrace {
        let number = self.connections.fetch_add(1, Relaxed) + 1;
        let trace = ConnectionTrace { trace: self.clone(), number, is_closed: Mutex::new(false) };
        trace.note(Event::Open(address));
        trace
    }
}

impl ConnectionTrace {
    pub(crate) fn received(&self, frame: &Frame) {
        self.packet(Side::Server, frame.info(), frame.payload());
    }

    pub(crate) fn sent(&self, info: &'static PacketInfo, payload: &[u8]) {
        self.packet(Side::Client, info, payload);
    }

    pub(crate) fn closed(&self, close: &Close) {
        self.note(Event::Close(close.clone()));
    }

    fn packet(&self, to: Side, info: &'static PacketInfo, payload: &[u8]) {
        let kept = if payload.len() <= limit(info) { Some(payload.to_vec()) } else { None };
        self.note(Event::Packet { to, info, size: HEADER_SIZE + payload.len(), payload: kept });
    }

    fn note(&self, event: Event) {
        let mut is_closed = self.is_closed.lock();
        if *is_closed {
            return;
        }
        *is_closed = matches!(event, Event::Close(_));
        let message = Message::Event { connection: self.number, time: SystemTime::now(), event };
        if self.trace.events.try_send(message).is_err() {
            self.trace.dropped.fetch_add(1, Relaxed);
        }
    }
}

impl Output {
    fn open(path: &Path, limit: u64) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path)?;
        Ok(Self { path: path.into(), size: file.metadata()?.len(), file: BufWriter::new(file), limit })
    }

    fn run(mut self, messages: &Receiver<Message>, dropped: &AtomicU64) -> io::Result<()> {
        while let Ok(first) = messages.recv() {
            for message in std::iter::once(first).chain(messages.try_iter()) {
                if let count @ 1.. = dropped.swap(0, Relaxed) {
                    self.write(&json!({"event": "dropped", "count": count}))?;
                }
                match message {
                    Message::Event { connection, time, event } => self.write(&line(connection, time, event))?,
                    Message::Flush(done) => _ = done.send(self.file.flush()?),
                }
            }
            self.file.flush()?;
        }
        Ok(())
    }

    fn write(&mut self, line: &Value) -> io::Result<()> {
        // A pipe or a device, such as /dev/stderr, keeps its name.
        if self.size >= self.limit && self.path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            self.file.flush()?;
            fs::rename(&self.path, self.path.with_added_extension("old"))?;
            *self = Self::open(&self.path, self.limit)?;
        }
        let line = format!("{line}\n");
        self.size += line.len() as u64;
        self.file.write_all(line.as_bytes())
    }
}

/// The largest payload that is traced in full. `Connect` always is, since it explains a failed join, and only the
/// tokens in it, which are left out, make it large.
fn limit(info: &PacketInfo) -> usize {
    if info == Connect::INFO { info.max_size } else { MAX_PAYLOAD }
}

fn line(connection: u64, time: SystemTime, event: Event) -> Value {
    let time = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    let mut line = json!({"time": time, "connection": connection});
    let members: Vec<(&str, Value)> = match event {
        Event::Open(address) => {
            vec![("event", "open".into()), ("version", VERSION.into()), ("address", address.to_string().into())]
        }
        Event::Close(Close { code, cause, .. }) => {
            vec![("event", "close".into()), ("code", (code as u32).into()), ("cause", cause.into())]
        }
        Event::Packet { to, info, size, payload } => {
            let event = if to == Side::Server { "in" } else { "out" };
            let mut members = vec![("event", event.into()), ("packet", info.name.into()), ("bytes", size.into())];
            members.extend(payload.and_then(|payload| value(to, info, &payload)).map(|value| ("value", value)));
            members
        }
    };
    for (key, value) in members {
        line[key] = value;
    }
    line
}

fn value(to: Side, info: &PacketInfo, payload: &[u8]) -> Option<Value> {
    let mut reader = FrameReader::new(to, info.channel);
    reader.push(&[&(payload.len() as u32).to_le_bytes(), &u32::from(info.id).to_le_bytes(), payload].concat());
    let mut value = reader.next(|_| Some(limit(info))).ok()??.decode().ok()?.to_json();
    for (key, member) in value.as_object_mut()? {
        if (member.is_string() || member.is_array()) && is_secret(info, key) {
            *member = "(left out)".into();
        }
    }
    Some(value)
}

fn is_secret(info: &PacketInfo, key: &str) -> bool {
    let key = key.to_lowercase();
    ["token", "grant", "challenge", "password", "referraldata"].iter().any(|ending| key.ends_with(ending))
        || info == PasswordResponse::INFO
        || (info == ClientReferral::INFO && key == "data")
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use hylith_protocol::packets::*;
    use hylith_protocol::{AnyPacket, Frames};

    use super::*;

    fn traced(to: Side, packet: impl Into<AnyPacket>) -> Option<Value> {
        let packet = packet.into();
        value(to, packet.info(), &Frames::of_any(&packet).unwrap().bytes()[HEADER_SIZE..])
    }

    #[test]
    fn close_is_the_last_event_of_a_connection() {
        let (events, received) = mpsc::sync_channel(8);
        let trace = Trace { events, connections: Arc::default(), dropped: Arc::default() };
        let connection = trace.connection(([127, 0, 0, 1], 1).into());
        connection.closed(&Close::silent("the client left"));
        connection.sent(Connect::INFO, &[]);
        assert!(matches!(received.try_iter().last(), Some(Message::Event { event: Event::Close(_), .. })));
    }

    #[test]
    fn secrets_and_big_payloads_are_left_out() {
        let (text, bytes) = (|| Some("s3cret".to_owned()), || Some(Bytes::from_static(b"s3cret")));
        let connect = Connect { identity_token: Some("x".repeat(8000)), referral_data: bytes(), ..Connect::default() };
        for (value, secrets) in [
            (traced(Side::Server, connect), 2),
            (traced(Side::Server, AuthToken { access_token: text(), server_authorization_grant: text() }), 2),
            (traced(Side::Server, PasswordResponse { hash: bytes() }), 1),
            (traced(Side::Client, AuthGrant { authorization_grant: text(), server_identity_token: text() }), 2),
            (traced(Side::Client, ServerAuthToken { server_access_token: text(), password_challenge: bytes() }), 2),
            (traced(Side::Client, PasswordRejected { new_challenge: bytes(), attempts_remaining: 1 }), 1),
            (traced(Side::Client, ClientReferral { host_to: None, data: bytes() }), 1),
        ] {
            let value = value.unwrap().to_string();
            assert_eq!(value.matches("(left out)").count(), secrets, "{value}");
        }
        let part = AssetPart { part: Some(vec![0; 1 << 20].into()) };
        assert_eq!(traced(Side::Client, part), None);
    }

    #[test]
    fn a_full_file_makes_way_for_a_new_one() {
        let dir = tempfile::tempdir().unwrap();
        let mut output = Output::open(&dir.path().join("trace"), 4).unwrap();
        (1..=5).for_each(|number| output.write(&number.into()).unwrap());
        drop(output);
        let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
        assert_eq!([read("trace.old"), read("trace")], ["3\n4\n", "5\n"]);
    }
}
