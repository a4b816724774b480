//! `hylith world verify`, `repair` and `pregen`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hylith::worldgen::GameGenerators;
use hylith_care::{CareError, ChunkArea, Pregen, RegionRepair, Verified};
use hylith_content::{Content, Diagnostic, PackOptions, Severity};
use hylith_storage::WorldError;
use hylith_voxel::{BlockPos, ChunkPos};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use crate::world::{Target, damage_json};
use crate::{Failure, Outcome, exit_code};

/// How many freed chunks of a region file the plain report names.
const MAX_NAMED: usize = 16;

#[derive(clap::Args)]
pub(crate) struct VerifyArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// The folder of the backups [default: backup/ beside the universe]
    #[arg(long, value_name = "DIR")]
    backup_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct PregenArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// How many chunks the square reaches to each side [default: the config's PregenerateRegion]
    #[arg(long, value_name = "CHUNKS")]
    radius: Option<u32>,
    /// The block in the middle of the square [default: 0 0]
    #[arg(long, num_args = 2, value_names = ["X", "Z"], allow_negative_numbers = true, requires = "radius")]
    center: Vec<i32>,
    #[command(flatten)]
    packs: PackArgs,
}

#[derive(clap::Args)]
pub(crate) struct PackArgs {
    /// The game's Assets.zip, or a folder that it was unpacked into
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A folder of packs, besides the mods/ beside the universe
    #[arg(long, value_name = "DIR", value_delimiter = ',')]
    mods: Vec<PathBuf>,
}

impl From<CareError> for Failure {
    fn from(error: CareError) -> Self {
        match error {
            CareError::World(WorldError::NotFound { .. }) | CareError::Area(_) => Self::wrong_call(error),
            _ => Self::new(error),
        }
    }
}

impl VerifyArgs {
    fn backup_dir(&self) -> Result<Option<PathBuf>, Failure> {
        match &self.backup_dir {
            Some(dir) if dir.is_dir() => Ok(Some(dir.clone())),
            Some(dir) => {
                Err(Failure::wrong_call(format!("there is no folder {}; correct --backup-dir", dir.display())))
            }
            None => Ok(beside_universe(&self.target.dir, "backup")),
        }
    }
}

pub(crate) fn verify(args: &VerifyArgs) -> Outcome {
    let target = &args.target;
    let report = hylith_care::verify_with_backups(&target.dir, args.backup_dir()?.as_deref())?;
    let mut out = io::stdout().lock();
    print_to_stderr("warning", &report.warnings);
    print_problems(&report);
    if target.json {
        writeln!(out, "{:#}", verified_json(&report))?;
    } else {
        writeln!(out, "{}", summary(&report))?;
        if report.damaged.iter().any(|damage| !damage.is_other_version()) {
            writeln!(out, "Stop the server and run `hylith world repair {}`", target.dir.display())?;
            writeln!(out, "If you have deleted land on purpose, add --accept-missing")?;
        }
    }
    Ok(exit_code(report.is_sound()))
}

pub(crate) fn repair(args: &VerifyArgs, accept_missing: bool) -> Outcome {
    let (target, backup_dir) = (&args.target, args.backup_dir()?);
    if accept_missing && let Some(backup_dir) = &backup_dir {
        hylith_care::accept_missing_chunks(&target.dir, backup_dir)?;
    }
    let (report, mut out) = (hylith_care::repair(&target.dir, backup_dir.as_deref())?, io::stdout().lock());
    print_to_stderr("warning", &report.warnings);
    print_problems(&report.after);
    if target.json {
        let regions: Vec<_> = report.regions.iter().map(region_json).collect();
        let after = verified_json(&report.after);
        writeln!(out, "{:#}", json!({"regions": regions, "warnings": report.warnings, "after": after}))?;
    } else {
        report.regions.iter().try_for_each(|region| write_region(&mut out, region))?;
        writeln!(out, "Rebuilt {} region files. {}", report.regions.len(), summary(&report.after))?;
    }
    Ok(exit_code(report.after.is_sound()))
}

pub(crate) fn pregen(args: &PregenArgs) -> Outcome {
    let center = args.center.last_chunk().map_or(ChunkPos::new(0, 0), |&[x, z]| BlockPos::new(x, 0, z).chunk());
    let area = args.radius.map(|radius| ChunkArea::around(center, radius)).transpose()?;
    let content = args.packs.open(&args.target.dir)?;

    let pregen = Pregen::open_with(&args.target.dir, &content, &GameGenerators::registry())?;
    print_to_stderr("warning", pregen.warnings());
    print_findings(pregen.findings());
    let area = area.map_or_else(|| pregen.configured_area(), Ok)?;
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} chunks, {eta} left");
    let bar = ProgressBar::new(area.chunks()).with_style(style.map_err(Failure::new)?);
    let report = pregen.run(area, |done| bar.inc(done));
    bar.finish_and_clear();

    let (report, mut out) = (report?, io::stdout().lock());
    print_to_stderr("error", &report.damaged);
    if args.target.json {
        let damaged: Vec<_> = report.damaged.iter().map(damage_json).collect();
        writeln!(out, "{:#}", json!({"generated": report.generated, "skipped": report.skipped, "damaged": damaged}))?;
    } else {
        writeln!(out, "Generated {} chunks, and left {} as they were", report.generated, report.skipped)?;
    }
    Ok(exit_code(report.damaged.is_empty()))
}

impl PackArgs {
    /// The content of the server that a world belongs to.
    pub(crate) fn open(&self, world: &Path) -> Result<Content, Failure> {
        let mut options = PackOptions::default();
        options.assets.clone_from(&self.assets);
        options.mod_folders = beside_universe(world, "mods").into_iter().chain(self.mods.clone()).collect();
        let content = Content::open(&options).map_err(Failure::new)?;
        let errors = content.diagnostics().iter().filter(|finding| finding.severity == Severity::Error).count();
        if errors > 0 {
            print_to_stderr("warning", [format!("the packs have {errors} errors, which `hylith serve` shows")]);
        }
        Ok(content)
    }
}

/// A folder of the server that a world belongs to, if it exists.
fn beside_universe(world: &Path, name: &str) -> Option<PathBuf> {
    Some(hylith_care::universe_of(world)?.parent()?.join(name)).filter(|dir| dir.is_dir())
}

pub(crate) fn print_to_stderr(level: &str, lines: impl IntoIterator<Item = impl Display>) {
    lines.into_iter().for_each(|line| _ = writeln!(io::stderr(), "{level}: {line}"));
}

pub(crate) fn print_findings(findings: &[Diagnostic]) {
    for finding in findings.iter().filter(|finding| finding.severity > Severity::Note) {
        _ = writeln!(io::stderr(), "{finding}");
    }
}

fn print_problems(report: &Verified) {
    print_to_stderr("error", &report.file_problems);
    print_to_stderr("error", &report.damaged);
}

fn summary(report: &Verified) -> String {
    let chunks = report.damaged.iter().filter(|damage| damage.chunk.is_some()).count();
    let files = report.damaged.len() - chunks + report.file_problems.len();
    if report.is_sound() {
        format!("All {} chunks, the config, the resources and the players are sound", report.sound_chunks)
    } else {
        format!("{} chunks are sound; {chunks} chunks and {files} files are not", report.sound_chunks)
    }
}

fn verified_json(report: &Verified) -> Value {
    let damaged: Vec<_> = report.damaged.iter().map(damage_json).collect();
    let mut json =
        json!({"sound_chunks": report.sound_chunks, "damaged": damaged, "file_problems": report.file_problems});
    if !report.warnings.is_empty() {
        json["warnings"] = json!(report.warnings);
    }
    json
}

fn region_json(region: &RegionRepair) -> Value {
    let restored = |(pos, zip): &(ChunkPos, PathBuf)| json!({"chunk": [pos.x, pos.z], "backup": zip.to_string_lossy()});
    json!({
        "file": region.file.to_string_lossy(),
        "set_aside": region.set_aside.as_deref().map(Path::to_string_lossy),
        "header_rebuilt": region.header_rebuilt,
        "kept": region.kept,
        "restored": region.restored.iter().map(restored).collect::<Vec<_>>(),
        "freed": region.freed.iter().map(|pos| [pos.x, pos.z]).collect::<Vec<_>>(),
    })
}

fn write_region(out: &mut impl Write, region: &RegionRepair) -> io::Result<()> {
    writeln!(out, "{}: kept {} chunks", region.file.display(), region.kept)?;
    if let Some(copy) = &region.set_aside {
        writeln!(out, "  the file as it was is now {}", copy.display())?;
    }
    if region.header_rebuilt {
        writeln!(out, "  wrote a new header")?;
    }
    for (pos, zip) in &region.restored {
        writeln!(out, "  took chunk {pos} from {}", zip.display())?;
    }
    for pos in region.freed.iter().take(MAX_NAMED) {
        writeln!(out, "  freed chunk {pos}, of which no backup has a sound copy")?;
    }
    if region.freed.len() > MAX_NAMED {
        writeln!(out, "  freed {} more", region.freed.len() - MAX_NAMED)?;
    }
    Ok(())
}
