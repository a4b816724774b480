//! The frames that one bot sends and receives. Nothing here waits.

use std::time::{Duration, Instant};

use bytes::Bytes;
use glam::DVec3;
use hylith_protocol::{AnyPacket, Channel, Frame, FrameReader, Frames, Side};
use hylith_quic::Streams;
use quinn_proto::{ConnectionError, Dir, StreamId};

use crate::client::protocol;
use crate::{BotError, Mirror, Profile};

/// How often a bot runs its chains, while it has any.
const FRAME: Duration = Duration::from_millis(16);
/// The largest packet that a bot takes. The game's largest registry is about 6 MB.
const PACKET_LIMIT: usize = 64 << 20;

pub(crate) struct Exchange {
    pub(crate) mirror: Mirror,
    /// The bytes of the frames that have come in on all streams.
    pub(crate) received_bytes: u64,
    /// The stream that it has opened.
    stream: StreamId,
    unsent: Vec<Bytes>,
    inputs: [Input; 3],
    /// When its chains last ran.
    advanced_at: Instant,
}

struct Input {
    stream: Option<StreamId>,
    reader: FrameReader,
}

impl Exchange {
    pub(crate) fn new(profile: Profile, stream: StreamId) -> Self {
        let inputs = [(Channel::Default, Some(stream)), (Channel::Chunks, None), (Channel::WorldMap, None)]
            .map(|(channel, stream)| Input { stream, reader: FrameReader::new(Side::Client, channel) });
        let mirror = Mirror::new(profile);
        Self { mirror, received_bytes: 0, stream, unsent: Vec::new(), inputs, advanced_at: Instant::now() }
    }

    /// Queues bytes as they are, after the packets queued so far.
    pub(crate) fn send_bytes(&mut self, bytes: Bytes) -> Result<(), BotError> {
        self.encode_outgoing()?;
        self.unsent.push(bytes);
        Ok(())
    }

    /// As [`Mirror::move_to`], but encodes the packet at once.
    pub(crate) fn step_to(&mut self, position: DVec3) -> Result<(), BotError> {
        let report = Frames::of(&self.mirror.report_step(position)).map_err(protocol)?;
        self.send_bytes(report.bytes().clone())
    }

    /// Runs the chains if that is due, and encodes what is queued. It returns when the chains must run next.
    pub(crate) fn prepare_output(&mut self, now: Instant) -> Result<Option<Instant>, BotError> {
        if self.mirror.is_busy() && now >= self.advanced_at + FRAME {
            let before = std::mem::replace(&mut self.advanced_at, now);
            self.mirror.advance((now - before).as_secs_f64());
        }
        self.encode_outgoing()?;
        Ok(self.mirror.is_busy().then(|| self.advanced_at + FRAME))
    }

    /// Writes what has been encoded, as far as the server has room.
    pub(crate) fn write(&mut self, streams: &mut Streams) {
        if streams.write(self.stream, &mut self.unsent).is_err() {
            self.unsent.clear();
        }
    }

    /// Takes in what has arrived, and tells whether there was anything. A stream's end shows in the connection's.
    pub(crate) fn read(&mut self, streams: &mut Streams) -> bool {
        while let Some(stream) = streams.accept(Dir::Uni) {
            if let Some(input) = self.inputs.get_mut(1 + stream.index() as usize) {
                input.stream = Some(stream);
            }
        }
        let mut has_read = false;
        for Input { stream, reader } in &mut self.inputs {
            has_read |= stream.is_some_and(|stream| streams.read(stream, |bytes| reader.push(bytes)) == Ok(true));
        }
        has_read
    }

    /// The next whole frame among what has been read.
    pub(crate) fn next_frame(&mut self) -> Result<Option<Frame>, BotError> {
        let mut frames = self.inputs.iter_mut().map(|input| input.reader.next(|_| Some(PACKET_LIMIT)));
        let frame = frames.find_map(Result::transpose).transpose().map_err(protocol)?;
        self.received_bytes += frame.as_ref().map_or(0, Frame::wire_size) as u64;
        Ok(frame)
    }

    /// Decodes a frame, and has the mirror see it.
    pub(crate) fn decode_and_receive(&mut self, frame: &Frame) -> Result<AnyPacket, BotError> {
        let packet = frame.decode().map_err(protocol)?;
        self.mirror.receive(&packet)?;
        Ok(packet)
    }

    /// The end of the connection, with the server's reason if it has given one.
    pub(crate) fn explain(&self, end: ConnectionError) -> BotError {
        let ConnectionError::ApplicationClosed(close) = end else { return BotError::Lost(end.to_string()) };
        let reason = self.mirror.farewell().map_or_else(|| String::from_utf8_lossy(&close.reason), Into::into);
        BotError::Disconnected { code: close.error_code.into(), reason: reason.into() }
    }

    fn encode_outgoing(&mut self) -> Result<(), BotError> {
        for packet in self.mirror.take_outgoing() {
            self.unsent.push(Frames::of_any(&packet).map_err(protocol)?.bytes().clone());
        }
        Ok(())
    }
}
