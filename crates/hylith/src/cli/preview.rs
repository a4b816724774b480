//! `hylith world preview`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Instant;

use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, PackOptions, Severity};
use hylith_worldgen_graph::preview::{self, MAX_SCALE, MAX_SIZE, Picture, Request, View};
use hylith_worldgen_graph::{GraphGenerator, Settings};
use serde_json::json;

use crate::check_watch::Changes;
use crate::{Failure, Outcome, exit_code};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, zips, jars or mods' source trees. They are loaded together, as a server would load them
    #[arg(value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// The game's Assets.zip, or a folder that it was unpacked into
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// The world structure: the name of a file in Server/HytaleGenerator/WorldStructures, without .json
    #[arg(long, value_name = "ID", default_value = "Default")]
    structure: String,
    /// The world's seed
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    seed: i64,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "map.png")]
    out: PathBuf,
    /// What to draw
    #[arg(long, value_enum, default_value_t = ViewArg::Above)]
    view: ViewArg,
    /// The block in the middle
    #[arg(long, value_name = "X,Z", default_value = "0,0", value_parser = parse_centre, allow_hyphen_values = true)]
    at: [i32; 2],
    /// The picture's width in pixels
    #[arg(long, value_name = "PIXELS", default_value_t = 512,
        value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SIZE)))]
    size: u32,
    /// Blocks from one pixel to the next [default: 1, and 8 for biomes]
    #[arg(long, value_name = "BLOCKS", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SCALE)))]
    scale: Option<u32>,
    /// Draw again whenever a file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ViewArg {
    /// The land from above
    Above,
    /// Each biome in a colour of its own
    Biomes,
    /// A vertical cut from west to east
    Cut,
    /// A vertical cut from north to south
    CutZ,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let mut watched = hylith_check::Options::default();
    watched.packs = args.packs.iter().chain(&args.assets).cloned().collect();
    if watched.packs.is_empty() {
        return Err(Failure::wrong_call("give a pack with a world structure, or the game's own with --assets"));
    }
    // The watch starts first, so that a change during the first drawing is not missed.
    let changes = if args.watch { Some(Changes::of(&watched)) } else { None };
    let is_drawn = draw(args, &open(args).map_err(Failure::wrong_call)?)?;
    let Some(changes) = changes.transpose()? else { return Ok(exit_code(is_drawn)) };
    loop {
        _ = writeln!(io::stderr(), "Watching for changes. Ctrl-C ends it.");
        changes.wait()?;
        match open(args) {
            Ok(content) => _ = draw(args, &content)?,
            // A build removes an archive before it writes the next.
            Err(error) => _ = writeln!(io::stderr(), "error: {error}"),
        }
    }
}

fn open(args: &Args) -> Result<Content, hylith_content::ContentError> {
    let mut options = PackOptions::default();
    (options.packs, options.assets) = (args.packs.clone(), args.assets.clone());
    options.allow_missing_dependencies = true;
    Content::open(&options)
}

/// Draws the picture and reports on it. With a mistake in the packs it gives `false`, and an earlier picture stays.
fn draw(args: &Args, content: &Content) -> Result<bool, Failure> {
    let (view, scale) = match args.view {
        ViewArg::Above => (View::Above, 1),
        ViewArg::Biomes => (View::Biomes, 8),
        ViewArg::Cut => (View::CutAlongX, 1),
        ViewArg::CutZ => (View::CutAlongZ, 1),
    };
    let request = Request { view, centre: args.at, size: args.size, scale: args.scale.unwrap_or(scale) };
    let (started, mut findings) = (Instant::now(), Diagnostics::new());
    findings.extend(content.packs().diagnostics().iter().filter(|finding| finding.severity > Severity::Note).cloned());
    let mut picture = None;
    if let Some(generator) = GraphGenerator::load(content, &Settings::new(&args.structure, args.seed), &mut findings) {
        match preview::draw(&generator, &request) {
            Ok(drawn) => picture = Some(drawn),
            Err(error) => findings.push(Diagnostic::error("limit", error.to_string())),
        }
    }
    if let Some(picture) = &picture {
        // The file is written in one go, since a viewer that reloads it may look at any time.
        let mut png = Vec::new();
        hylith_map::write_png(&mut png, picture.size[0], &picture.pixels)
            .and_then(|()| std::fs::write(&args.out, png))
            .map_err(|error| Failure::new(format!("cannot write {}: {error}", args.out.display())))?;
    }
    if args.json {
        print_json(args, picture.as_ref(), request.scale, &findings)?;
    } else {
        print_text(args, picture.as_ref(), request.scale, &findings, started)?;
    }
    Ok(picture.is_some())
}

fn print_json(args: &Args, picture: Option<&Picture>, scale: u32, findings: &[Diagnostic]) -> io::Result<()> {
    let mut report = json!({"file": null, "findings": findings.iter().map(Diagnostic::to_json).collect::<Vec<_>>()});
    if let Some(picture) = picture {
        let biomes = picture.legend.iter().map(|it| json!({"id": it.biome, "color": hex(it.color), "share": it.share}));
        report["file"] = args.out.display().to_string().into();
        (report["size"], report["corner"]) = (json!(picture.size), json!(picture.corner));
        (report["scale"], report["biomes"]) = (scale.into(), biomes.collect());
    }
    writeln!(io::stdout(), "{report}")
}

fn print_text(
    args: &Args,
    picture: Option<&Picture>,
    scale: u32,
    findings: &[Diagnostic],
    started: Instant,
) -> io::Result<()> {
    let color = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    // Errors come last, where they are seen.
    for finding in findings.iter().filter(|finding| finding.severity < Severity::Error) {
        writeln!(io::stderr(), "{finding}")?;
    }
    for finding in findings.iter().filter(|finding| finding.severity == Severity::Error) {
        writeln!(io::stderr(), "{}\n", finding.render(color))?;
    }
    let Some(Picture { size: [width, height], corner: [x, z], legend, .. }) = picture else { return Ok(()) };
    let mut out = io::stdout().lock();
    for entry in legend {
        writeln!(out, "{} {:5.1}%  {}", hex(entry.color), 100.0 * entry.share, entry.biome.escape_debug())?;
    }
    let (file, seconds) = (args.out.display(), started.elapsed().as_secs_f64());
    writeln!(out, "{file}: {width} × {height} pixels, from x {x}, z {z}, at 1:{scale}, in {seconds:.1} s")
}

fn hex(rgba: u32) -> String {
    format!("#{:06x}", rgba >> 8)
}

fn parse_centre(text: &str) -> Result<[i32; 2], &'static str> {
    let number = |part: &str| part.trim().parse().ok();
    let centre = text.split_once(',').and_then(|(x, z)| Some([number(x)?, number(z)?]));
    centre.ok_or("write two whole numbers, such as -200,350")
}
