use std::collections::HashSet;

use hylith_protocol::Frames;
use hylith_protocol::packets::PacketType;
use serde_json::Value;

fn vectors() -> Vec<(PacketType, Value, Vec<u8>)> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/wire-vectors.jsonl");
    let parse = |line| {
        let mut vector: Value = serde_json::from_str(line).unwrap();
        let kind = PacketType::by_name(vector["packet"].as_str().unwrap()).unwrap();
        (kind, vector["value"].take(), hex::decode(vector["hex"].as_str().unwrap()).unwrap())
    };
    std::fs::read_to_string(path).unwrap().lines().map(parse).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_vector_decodes_to_its_value_and_encodes_to_its_bytes() {
    let mut covered = HashSet::new();
    for (kind, value, bytes) in vectors() {
        let name = kind.info().name;
        let decoded = kind.decode(&bytes).unwrap();
        assert_eq!(decoded.to_json(), value, "{name}");
        assert_eq!(kind.parse_json(&value).unwrap().encode().unwrap(), bytes, "{name}");
        assert_eq!(Frames::of_any(&decoded).unwrap().packets().unwrap(), [decoded], "{name}");
        covered.insert(name);
    }
    assert_eq!(covered.len(), 389);
}

#[test]
#[ignore = "needs ../shared"]
fn damaged_vectors_are_refused_or_survive_a_round_trip() {
    let mut rng = fastrand::Rng::with_seed(258);
    for (kind, _, bytes) in vectors().into_iter().filter(|(_, _, bytes)| !bytes.is_empty()) {
        assert!(kind.decode(&bytes[..rng.usize(..bytes.len())]).is_err(), "{}", kind.info().name);
        for _ in 0..50 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] = rng.u8(..);
            if let Ok(packet) = kind.decode(&damaged) {
                assert_eq!(kind.decode(&packet.encode().unwrap()).unwrap(), packet);
            }
        }
    }
}
