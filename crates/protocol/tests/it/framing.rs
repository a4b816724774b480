use std::io::Write;

use hylith_protocol::packets::*;
use hylith_protocol::{
    Budget, Channel, EncodedEntityUpdate, EntityBatch, Fault, FrameError, FrameReader, Frames, Side,
};

fn frame(length: i32, id: i32, payload: &[u8]) -> Vec<u8> {
    [&length.to_le_bytes(), &id.to_le_bytes(), payload].concat()
}

fn receive(side: Side, bytes: &[u8], limit: Option<usize>) -> Result<Option<AnyPacket>, FrameError> {
    let mut reader = FrameReader::new(side, Channel::Default);
    reader.push(bytes);
    reader.next(|_| limit)?.map(|frame| frame.decode()).transpose()
}

#[test]
fn a_header_alone_is_enough_to_refuse_a_frame() {
    let refusal = |side, length, id, limit| receive(side, &frame(length, id, &[]), limit).unwrap_err().to_string();
    let any = Some(usize::MAX);
    assert_eq!(refusal(Side::Server, 9, 9999, any), "there is no packet with the id 9999");
    assert_eq!(refusal(Side::Server, 28, 3, any), "Ping is not sent in this direction");
    assert_eq!(refusal(Side::Server, 9, 450, any), "VoiceData does not belong on the Default stream");
    assert_eq!(refusal(Side::Client, 4, 32, any), "ViewRadius does not belong on the Default stream");
    assert_eq!(refusal(Side::Server, 9, 211, None), "ChatMessage is not expected at this stage");
    assert_eq!(refusal(Side::Server, -1, 211, any), "ChatMessage claims -1 bytes; the limit is 1026");
    assert_eq!(refusal(Side::Server, 101, 211, Some(100)), "ChatMessage claims 101 bytes; the limit is 100");
}

#[test]
fn frames_are_found_however_the_stream_is_cut() {
    let packets: [AnyPacket; 3] =
        [RequestAssets { assets: Some(vec![]) }.into(), ViewRadius { value: 96 }.into(), SetupFinalize {}.into()];
    let (mut reader, mut seen) = (FrameReader::new(Side::Server, Channel::Default), Vec::new());
    for byte in packets.iter().flat_map(|packet| Frames::of_any(packet).unwrap().bytes().to_vec()) {
        reader.push(&[byte]);
        seen.extend(reader.next(|_| Some(100)).unwrap().map(|frame| frame.decode().unwrap()));
    }
    assert_eq!(seen, packets);
}

#[test]
fn compressed_payloads_must_be_one_frame_of_a_stated_and_allowed_size() {
    let receive = |payload: &[u8]| receive(Side::Server, &frame(payload.len() as i32, 23, payload), Some(1000));
    let bomb = zstd::bulk::compress(&vec![0; 1 << 20], 3).unwrap();
    assert_eq!(receive(&bomb), Err(FrameError::BadLength { name: "RequestAssets", length: 1 << 20, limit: 1000 }));

    let good = zstd::bulk::compress(&[0], 3).unwrap();
    assert_eq!(receive(&good), Ok(Some(RequestAssets { assets: None }.into())));
    let mut streamed = zstd::Encoder::new(Vec::new(), 3).unwrap();
    streamed.write_all(&[0]).unwrap();
    for bad in [good.repeat(2), streamed.finish().unwrap(), vec![1, 2, 3]] {
        assert_eq!(receive(&bad), Err(FrameError::BadCompression("RequestAssets")));
    }
}

#[test]
fn a_budget_counts_memory_and_the_items_of_every_level() {
    let chain = SyncInteractionChain { interaction_data: Some(vec![None; 100]), ..Default::default() };
    let packet = SyncInteractionChains { updates: vec![chain; 2] };
    let mut reader = FrameReader::new(Side::Server, Channel::Default);
    reader.push(Frames::of(&packet).unwrap().bytes());
    let frame = reader.next(|_| Some(1000)).unwrap().unwrap();
    let memory =
        frame.payload().len() + 2 * size_of::<SyncInteractionChain>() + 200 * size_of::<Option<InteractionSyncData>>();
    assert_eq!(frame.decode_within(Budget::new(memory, 202)), Ok((packet.into(), memory)));
    for (budget, fault) in [(Budget::new(memory - 1, 202), Fault::TooLarge), (Budget::new(memory, 201), Fault::TooMany)]
    {
        assert!(matches!(frame.decode_within(budget), Err(FrameError::Decode(error)) if error.fault == fault));
    }
}

#[test]
fn an_entity_batch_equals_the_typed_packet() {
    let mut batch = EntityBatch::default();
    assert!(batch.finish().unwrap().is_empty());
    let finishes = [EntityBatch::finish, EntityBatch::finish_uncompressed];
    for (&(removals, count), finish) in
        [(0, 1), (2, 0), (3, 5), (1, 200), (0, 3000)].iter().flat_map(|case| finishes.map(|finish| (case, finish)))
    {
        let updates: Vec<_> = (0..count)
            .map(|network_id| EntityUpdate {
                network_id,
                removed: None,
                updates: Some(vec![TransformUpdate::default().into()]),
            })
            .collect();
        let mut encoded = EncodedEntityUpdate::default();
        for update in &updates {
            encoded.set(update).unwrap();
            batch.update(&encoded);
        }
        (0..removals).for_each(|id| batch.remove(id));
        let removed = (removals > 0).then(|| (0..removals).collect());
        let expected = EntityUpdates { removed, updates: (count > 0).then_some(updates) };
        assert_eq!(finish(&mut batch).unwrap().packets().unwrap(), [expected.into()]);
    }
}
