//! The input is a packet's id in two bytes, and its payload.

use hylith_content::{Content, PackOptions, Packs, starter_pack};
use hylith_protocol::packets::*;

use crate::within;

/// The most that decoding `bytes` may allocate: the documented limit on the value, its texts, and the sets that find
/// a map's repeated keys.
fn memory_for(bytes: usize) -> usize {
    (256 << 10) + 192 * bytes
}

pub(crate) fn check(input: &[u8]) -> bool {
    let Some((&id, payload)) = input.split_first_chunk() else { return false };
    let Some(kind) = PacketType::by_id(u16::from_le_bytes(id)) else { return false };
    let Ok(packet) = within(memory_for(payload.len()), || kind.decode(payload)) else { return false };
    let encoded = packet.encode().unwrap();
    assert_eq!(encoded.len(), payload.len());
    assert_eq!(kind.decode(&encoded).unwrap(), packet);
    assert_eq!(kind.parse_json(&packet.to_json()).unwrap(), packet);
    true
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |packet: &AnyPacket| [&packet.info().id.to_le_bytes()[..], &packet.encode().unwrap()].concat();
    samples().iter().map(seed).collect()
}

/// The starter pack's setup, some nested packets of clients, and nearly every packet in its plainest form.
pub(crate) fn samples() -> Vec<AnyPacket> {
    let packs = Packs::open(vec![starter_pack().unwrap()], &PackOptions::default()).unwrap();
    let content = Content::load(&packs).unwrap();
    let setup = [content.setup().world_settings(), content.setup().registries()];
    let fork = SyncInteractionChain {
        interaction_data: Some(vec![None, Some(Default::default())]),
        forked_id: Some(Default::default()),
        ..Default::default()
    };
    let chain = SyncInteractionChain { new_forks: Some(vec![fork.clone()]), ..fork };
    let nested = [
        SyncInteractionChains { updates: vec![chain] }.into(),
        RequestAssets { assets: Some(vec![Asset { hash: "0".repeat(64), name: "Stone.png".into() }; 3]) }.into(),
        ChatMessage { message: Some("hello".into()) }.into(),
        Connect::default().into(),
    ];
    let setup = setup.iter().flat_map(|frames| frames.packets().unwrap());
    setup.chain(nested).chain(PacketType::all().filter_map(plainest)).collect()
}

/// The packet that is zeros and then the slots of absent fields, if there is one.
fn plainest(kind: PacketType) -> Option<AnyPacket> {
    let shapes = (0..12).flat_map(|slots| (0..200).map(move |zeros| [vec![0; zeros], vec![0xff; 4 * slots]].concat()));
    shapes.into_iter().find_map(|payload| kind.decode(&payload).ok())
}
