//! Turns the game's JSON files into the documents that chunks hold, and back, so that one codec serves both.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bson::{Binary, Bson};
use serde_json::{Value, json};

/// The BSON that a value of the game's JSON stands for. `{"$binary", "$type"}` is a byte string, such as a UUID.
pub fn json_to_bson(value: &Value) -> Bson {
    match value {
        Value::Null => Bson::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => i32::try_from(whole).map_or(Bson::Int64(whole), Bson::Int32),
            None => number.as_f64().map_or(Bson::Null, Bson::Double),
        },
        Value::Array(items) => items.iter().map(json_to_bson).collect(),
        Value::Object(members) => {
            binary(value).map(Bson::Binary).filter(|binary| bson_to_json(binary) == *value).unwrap_or_else(|| {
                Bson::Document(members.iter().map(|(key, value)| (key.clone(), json_to_bson(value))).collect())
            })
        }
    }
}

/// The reverse of [`json_to_bson`]. Kinds of value that the game does not use become text.
pub fn bson_to_json(value: &Bson) -> Value {
    match value {
        Bson::Null => Value::Null,
        Bson::Boolean(flag) => (*flag).into(),
        Bson::String(text) => text.as_str().into(),
        Bson::Int32(number) => (*number).into(),
        Bson::Int64(number) => (*number).into(),
        Bson::Double(number) => (*number).into(),
        Bson::Array(items) => items.iter().map(bson_to_json).collect(),
        Bson::Document(members) => members.iter().map(|(key, value)| (key, bson_to_json(value))).collect(),
        Bson::Binary(binary) => {
            json!({"$binary": STANDARD.encode(&binary.bytes), "$type": format!("{:02x}", u8::from(binary.subtype))})
        }
        other => other.to_string().into(),
    }
}

fn binary(value: &Value) -> Option<Binary> {
    let subtype = u8::from_str_radix(value["$type"].as_str()?, 16).ok()?.into();
    Some(Binary { subtype, bytes: STANDARD.decode(value["$binary"].as_str()?).ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_comes_back_as_it_was() {
        let uuid = json!({"$binary": "koKTCJGjR/68ZNL8bOgucQ==", "$type": "04"});
        assert!(matches!(json_to_bson(&uuid), Bson::Binary(Binary { subtype: bson::spec::BinarySubtype::Uuid, .. })));
        let value = json!({"B": [1, 1.0, 1768338854295i64, null, "x"], "A": uuid, "Odd": {"$binary": "AA==", "$type": "0", "C": true}});
        assert_eq!(bson_to_json(&json_to_bson(&value)).to_string(), value.to_string());
    }
}
