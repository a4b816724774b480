//! `hylith world map`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hylith_map::{WorldPicture, write_png};
use hylith_storage::WorldDir;
use indicatif::ProgressBar;
use serde_json::json;

use crate::world::Target;
use crate::world_care::{PackArgs, print_to_stderr};
use crate::{Failure, Outcome, exit_code};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(crate) target: Target,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "map.png")]
    out: PathBuf,
    /// Leave out all above this height, which lays caves open
    #[arg(long, value_name = "Y", default_value_t = 319, value_parser = clap::value_parser!(i32).range(0..320))]
    ceiling: i32,
    #[command(flatten)]
    packs: PackArgs,
}

pub(crate) fn run(Args { target, out, ceiling, packs }: &Args) -> Outcome {
    let world = WorldDir::open(&target.dir).map_err(hylith_care::CareError::from)?;
    let (content, bar) = (packs.open(&target.dir)?, ProgressBar::new(100));
    let drawn =
        WorldPicture::draw(&*world.chunks(), &content, *ceiling, |share| bar.set_position((share * 100.0) as u64));
    bar.finish_and_clear();
    let empty =
        || Failure::new(format!("{} has no stored chunks. `hylith world pregen` makes some", target.dir.display()));
    let WorldPicture { size: [width, height], corner: [x, z], scale, pixels, columns, failures, .. } =
        drawn.map_err(Failure::new)?.ok_or_else(empty)?;
    let written = File::create(out)
        .map(BufWriter::new)
        .and_then(|mut file| write_png(&mut file, width, &pixels).and(file.flush()));
    written.map_err(|error| Failure::new(format!("cannot write {}: {error}", out.display())))?;

    print_to_stderr("error", &failures);
    let file = out.display().to_string();
    if target.json {
        let size = [width, height];
        let report = json!({"file": file, "size": size, "corner": [x, z], "scale": scale, "chunks": columns, "damaged": failures.len()});
        writeln!(io::stdout(), "{report:#}")?;
    } else {
        writeln!(
            io::stdout(),
            "{file}: {columns} chunks in {width} × {height} pixels, from x {x}, z {z}, at 1:{scale}"
        )?;
    }
    Ok(exit_code(failures.is_empty()))
}
