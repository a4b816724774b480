//! The input is a byte for the side and stream, a byte for the size of the pieces, and the stream.

use hylith_protocol::{Budget, Channel, Frame, FrameError, FrameReader, Frames, Recipient, Side};

use crate::{packets, within};

/// The largest payload that is admitted, before and after inflating.
const LIMIT: usize = 64 << 10;
const BUDGET: Budget = Budget::new(512 << 10, 4096);
const ENDS: [(Side, Channel); 5] = [
    (Side::Server, Channel::Default),
    (Side::Server, Channel::Voice),
    (Side::Client, Channel::Default),
    (Side::Client, Channel::Chunks),
    (Side::Client, Channel::WorldMap),
];

pub(crate) fn check(input: &[u8]) -> bool {
    let &[end, piece, ref stream @ ..] = input else { return false };
    let end = ENDS[usize::from(end) % ENDS.len()];
    // A length that a header only claims must cost nothing.
    let (frames, error) = within(4096 + 32 * stream.len(), || cut(end, stream, stream.len() + 1));
    let (in_pieces, error_in_pieces) = cut(end, stream, usize::from(piece) + 1);
    let joined = |frames: &[Frame]| frames.iter().flat_map(|frame| Frames::from(frame).bytes().to_vec()).collect();
    let (bytes, bytes_in_pieces): (Vec<u8>, Vec<u8>) = (joined(&frames), joined(&in_pieces));
    assert!(stream.starts_with(&bytes));
    assert_eq!((bytes, &error), (bytes_in_pieces, &error_in_pieces));

    let mut is_sound = error.is_none() && !frames.is_empty();
    for frame in frames {
        assert!(frame.payload().len() <= LIMIT);
        // Besides the value there are the inflated payload, and the sets that find a map's repeated keys.
        let Ok((packet, memory)) = within(2 * BUDGET.memory, || frame.decode_within(BUDGET)) else {
            is_sound = false;
            continue;
        };
        assert!(packet.encode().unwrap().len() <= memory.min(LIMIT) && memory <= BUDGET.memory);
        assert_eq!(Frames::of_any(&packet).unwrap().packets().unwrap(), [packet]);
    }
    is_sound
}

fn cut((side, channel): (Side, Channel), stream: &[u8], piece: usize) -> (Vec<Frame>, Option<FrameError>) {
    let (mut reader, mut frames) = (FrameReader::new(side, channel), Vec::new());
    for piece in stream.chunks(piece) {
        reader.push(piece);
        loop {
            match reader.next(|_| Some(LIMIT)) {
                Ok(Some(frame)) => frames.push(frame),
                Ok(None) => break,
                Err(error) => return (frames, Some(error)),
            }
        }
    }
    (frames, None)
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let samples = packets::samples();
    let small = samples.iter().filter(|packet| packet.encode().unwrap().len() <= LIMIT);
    let seeds = small.filter_map(|packet| {
        let side = if packet.info().to == Recipient::Client { Side::Client } else { Side::Server };
        let end = ENDS.iter().position(|&end| end == (side, packet.info().channel))?;
        Some([&[end as u8, 6][..], &Frames::of_any(packet).unwrap().bytes().repeat(2)].concat())
    });
    seeds.collect()
}
