//! `hylith packet`.

use std::error::Error;
use std::io::{self, Write};

use hylith_protocol::packets::PacketType;
use serde_json::{Value, json};

use crate::lines::BadLine;
use crate::{Outcome, exit_code, lines};

/// The game's largest packet is about 6 MB, which as JSON is several times that.
const MAX_LINE: usize = 128 << 20;

#[derive(Clone, Copy, clap::Subcommand)]
pub(crate) enum Command {
    /// Read {"packet", "hex"} lines and write {"packet", "value"} lines. The hex is the uncompressed payload
    Decode,
    /// Read {"packet", "value"} lines and write {"packet", "hex"} lines
    Encode,
}

pub(crate) fn run(command: Command) -> Outcome {
    let (mut out, mut all_fine) = (io::stdout().lock(), true);
    for line in lines::read(io::stdin().lock(), MAX_LINE) {
        let line = line?.map_err(|bad| match bad {
            BadLine::TooLong => format!("the line is longer than {} MiB", MAX_LINE >> 20).into(),
            BadLine::NotText => "the line is not UTF-8 text".into(),
        });
        let answer = line.and_then(|line| convert(command, &line)).unwrap_or_else(|error| {
            all_fine = false;
            json!({"error": error.to_string()})
        });
        writeln!(out, "{answer}")?;
    }
    Ok(exit_code(all_fine))
}

fn convert(command: Command, line: &str) -> Result<Value, Box<dyn Error>> {
    let request: Value =
        serde_json::from_str(line).map_err(|error| format!("the line is not JSON in UTF-8: {error}"))?;
    let kind = packet_type(&request["packet"])?;
    let name = kind.info().name;
    Ok(match command {
        Command::Decode => {
            let digits: String =
                request["hex"].as_str().ok_or("\"hex\" must be a string")?.split_whitespace().collect();
            let payload = hex::decode(digits).map_err(|error| format!("\"hex\" is not hexadecimal: {error}"))?;
            json!({"packet": name, "value": kind.decode(&payload)?.to_json()})
        }
        Command::Encode => json!({"packet": name, "hex": hex::encode(kind.parse_json(&request["value"])?.encode()?)}),
    })
}

fn packet_type(wanted: &Value) -> Result<PacketType, String> {
    if let Some(id) = wanted.as_u64() {
        return id
            .try_into()
            .ok()
            .and_then(PacketType::by_id)
            .ok_or_else(|| format!("there is no packet with the id {id}"));
    }
    let name = wanted.as_str().ok_or("\"packet\" must be a packet's name or id")?;
    PacketType::by_name(name).ok_or_else(|| {
        let hint = hylith_packs::did_you_mean(name, PacketType::all().map(|packet| packet.info().name));
        format!("there is no packet {name:?}{}", hint.map(|hint| format!("; {hint}")).unwrap_or_default())
    })
}
