//! `hylith lsp`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::{Failure, Outcome};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The base game, so that its ids are checked, completed and found too
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A further pack to load, such as a dependency. May be repeated
    #[arg(long, value_name = "PACK")]
    with: Vec<PathBuf>,
    /// Talk over standard input and output, as it always does. Some editors pass this
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut options = hylith_lsp::Options::default();
    (options.assets, options.with) = (args.assets, args.with);
    hylith_lsp::serve_stdio(options).map_err(Failure::new)?;
    Ok(ExitCode::SUCCESS)
}
