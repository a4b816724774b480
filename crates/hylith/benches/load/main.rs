//! Bots against a real server process, beside bare QUIC: `cargo bench -p hylith --bench load [-- PART...]`.
//!
//! Each part runs by itself, and the rows of all fit into one table. If none is named, those of [`ALL`] run.
//!
//! | Part | Measures | Its number |
//! |---|---|---|
//! | `spread=N`, `crowd=N` | bots that walk in groups, or all fight in one place | bots |
//! | `pinned=N` | `spread`, with the server on one core and the bots on another | bots |
//! | `survive=N` | bots that each survive alone on the assets of `HYLITH_ASSETS` | bots |
//! | `explore=S` | 20 bots that fly apart over the terrain of `HYLITH_ASSETS` | seconds |
//! | `joins`, `memory`, `boot` | 200 joins at once; a lone player, and what is given back; starting and idling | |
//!
//! The word `profile` adds the costliest systems and packets to each row.

#![allow(clippy::print_stdout, reason = "the table is the result")]

mod bare;
mod process;
mod resources;
mod rows;
mod served;
mod table;
mod window;

use table::Table;

/// The one that the server has, so that the baseline has it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ALL: &str = "spread=100 spread=250 spread=500 spread=1000 pinned=1000 crowd=400 joins survive=200 explore=60 \
                   memory boot";

fn main() -> Result<()> {
    let mut parts: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [role, bytes] = &parts[..]
        && role == bare::ROLE
    {
        return bare::serve(bytes.parse()?);
    }
    let has_profile = parts.extract_if(.., |part| part == "profile").count() > 0;
    if parts.is_empty() {
        parts = ALL.split(' ').map(String::from).collect();
        served::game_assets()?;
    }
    let mut table = Table::begin(has_profile);
    for part in &parts {
        let (name, number) = part.split_once('=').map_or((part.as_str(), None), |(name, number)| (name, Some(number)));
        let number = |default| number.map_or(Ok(default), str::parse::<usize>);
        match name {
            "spread" => rows::spread(&mut table, number(1000)?, false)?,
            "pinned" => rows::spread(&mut table, number(1000)?, true)?,
            "crowd" => rows::crowd(&mut table, number(400)?)?,
            "joins" => rows::joins(&mut table)?,
            "survive" => rows::survive(&mut table, number(200)?)?,
            "explore" => rows::explore(&mut table, number(60)?)?,
            "memory" => resources::memory(&mut table)?,
            "boot" => resources::boot(&mut table)?,
            _ => return Err(format!("{part:?} is not a part. They are like these: {ALL}").into()),
        }
    }
    if served::store_program().is_none() {
        table.note("The network plugin was off: Valkey is not on PATH.".into());
    }
    table.end();
    Ok(())
}

/// One thread, which leaves the rest of the machine to the server.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
