use hylith_protocol::packets::*;
use hylith_protocol::{Fault, Record};
use serde_json::json;

fn fault<R: Record + std::fmt::Debug>(hex: &str) -> Fault {
    R::decode(&hex::decode(hex.replace(' ', "")).unwrap()).unwrap_err().fault
}

#[test]
fn the_build_has_all_its_packets() {
    assert_eq!((PacketType::all().len(), BUILD, CRC), (389, 258, -386_561_135));
    assert!(PacketType::all().all(|kind| PacketType::by_id(kind.info().id).unwrap().info() == kind.info()));
}

#[test]
fn any_packet_is_little_more_than_a_movement() {
    let (any, movement) = (size_of::<AnyPacket>(), size_of::<ClientMovement>());
    assert!(any <= 256 && any <= movement + 8, "{any} bytes, and a movement has {movement}");
}

#[test]
fn a_record_is_presence_bits_cells_slots_and_fields() {
    let info = ServerInfo { server_name: None, motd: Some("hi".into()), max_players: 7, fallback_server: None };
    let bytes = hex::decode("02 07000000 ffffffff 00000000 ffffffff 026869".replace(' ', "")).unwrap();
    assert_eq!(info.encode().unwrap(), bytes);
    assert_eq!(ServerInfo::decode(&bytes).unwrap(), info);
}

#[test]
fn each_rule_of_the_encoding_is_enforced() {
    assert_eq!(fault::<ServerInfo>("02 07000000 ffffffff 01000000 ffffffff 026869"), Fault::BadSlot(1));
    assert_eq!(fault::<ServerInfo>("02 07000000 00000000 00000000 ffffffff 026869"), Fault::BadSlot(0));
    assert_eq!(fault::<SetTimeDilation>("0000c07f"), Fault::NotFinite);
    assert_eq!(fault::<SetGameMode>("02"), Fault::UnknownMember(2));
    assert_eq!(fault::<SetGameMode>("0000"), Fault::TrailingBytes);
    assert_eq!(fault::<ChatMessage>("01 8000"), Fault::BadVarint);
    assert_eq!(fault::<ChatMessage>("01 ffffffff0f"), Fault::BadVarint);
    assert_eq!(fault::<ChatMessage>("01 8002"), Fault::TooLong { length: 256, limit: 255 });
    assert_eq!(fault::<ChatMessage>("01 01 ff"), Fault::NotUtf8);
    assert_eq!(fault::<UpdateLanguage>("02 c3a9"), Fault::NotAscii);
    assert_eq!(fault::<UpdateFeatures>("01 02 0101 0100"), Fault::RepeatedKey);
}

#[test]
fn a_count_is_checked_before_anything_is_allocated() {
    assert_eq!(fault::<RequestAssets>("01 8080fa01"), Fault::Truncated);
    let gaps = SyncInteractionChain { interaction_data: Some(vec![None; 100_000]), ..Default::default() };
    assert_eq!(SyncInteractionChain::decode(&gaps.encode().unwrap()).unwrap_err().fault, Fault::TooLarge);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| {
        let inner =
            (1..depth).fold(None, |forked_id, _| Some(Box::new(ForkedChainId { forked_id, ..Default::default() })));
        ForkedChainId::decode(&ForkedChainId { forked_id: inner, ..Default::default() }.encode().unwrap())
    };
    assert!(nested(48).is_ok());
    assert_eq!(nested(49).unwrap_err().fault, Fault::TooDeep);
}

#[test]
fn values_that_a_client_would_refuse_are_not_encoded() {
    let long = ChatMessage { message: Some("x".repeat(256)) }.encode().unwrap_err();
    assert_eq!(long.to_string(), "ChatMessage.message: the length 256 is over the limit of 255");
    assert_eq!(SetTimeDilation { time_dilation: f32::NAN }.encode().unwrap_err().fault, Fault::NotFinite);
    let twice = ServerTags { tags: Some(vec![("a".into(), 1), ("a".into(), 2)]) };
    assert_eq!(twice.encode().unwrap_err().fault, Fault::RepeatedKey);
}

#[test]
fn json_mistakes_name_their_place() {
    let error = |value| WorldSettings::from_json(&value).unwrap_err().to_string();
    assert_eq!(error(json!({"requiredAssets": [{"hash": 1}]})), "value.requiredAssets[0].hash: expected a string");
    assert_eq!(
        error(json!({"requiredAssets": [{"hash": ""}]})),
        "value.requiredAssets[0].name: this field is required"
    );
    assert_eq!(error(json!({"assets": []})), "value: there is no field \"assets\"; the fields are: requiredAssets");
}

#[test]
fn random_bytes_are_refused_or_survive_a_round_trip() {
    let mut rng = fastrand::Rng::with_seed(1);
    for kind in PacketType::all() {
        for _ in 0..200 {
            let length = rng.usize(..48);
            let bytes: Vec<u8> = (0..length).map(|_| [0, 0, 1, 255, rng.u8(..)][rng.usize(..5)]).collect();
            if let Ok(packet) = kind.decode(&bytes) {
                assert_eq!(kind.decode(&packet.encode().unwrap()).unwrap(), packet);
            }
        }
    }
}

#[test]
fn updates_of_chains_are_split_into_packets_that_fit() {
    let waiting = (0..300).map(|chain_id| SyncInteractionChain { chain_id, ..Default::default() }).collect();
    let packets: Vec<_> = SyncInteractionChains::split(waiting).collect();
    assert_eq!(packets.iter().map(|packet| packet.updates.len()).collect::<Vec<_>>(), [128, 128, 44]);
    assert!(packets.iter().flat_map(|packet| &packet.updates).map(|update| update.chain_id).eq(0..300));
    assert_eq!(SyncInteractionChains::split(Vec::new()).count(), 0);
}
