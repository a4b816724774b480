//! `hylith drops`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hylith_content::{Content, DropList, PackOptions};
use hylith_packs::did_you_mean;
use serde_json::json;

use crate::{Failure, Outcome};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Roll a drop list many times, as the server does, and give each item's chance and mean
    Simulate(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The id of a drop list, or the path of its file in a mod
    list: String,
    /// The mods to load: folders, zips, jars or source trees
    #[arg(value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// The base game
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// How often to roll
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    rolls: u32,
    /// The seed of the random numbers
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the result as JSON, on one line
    #[arg(long)]
    json: bool,
}

/// What the rolls have given of one item.
#[derive(Default)]
struct Tally {
    /// The rolls that gave any.
    rolls: u32,
    total: u64,
    /// The most in one roll.
    max: u64,
}

pub(crate) fn run(Command::Simulate(args): &Command) -> Outcome {
    let (id, content) = open(args)?;
    let (list, mut random) = (DropList::named(&id), fastrand::Rng::with_seed(args.seed));
    let (mut tallies, mut empty_rolls): (BTreeMap<String, Tally>, u32) = Default::default();
    for _ in 0..args.rolls {
        let mut quantities: BTreeMap<String, u64> = BTreeMap::new();
        for loot in content.roll(&list, || random.f64()) {
            let item = content.item_name(&loot.item).map_or(loot.item, str::to_owned);
            *quantities.entry(item).or_default() += u64::from(loot.quantity.unsigned_abs());
        }
        empty_rolls += u32::from(quantities.is_empty());
        for (item, quantity) in quantities {
            let tally = tallies.entry(item).or_default();
            *tally = Tally { rolls: tally.rolls + 1, total: tally.total + quantity, max: tally.max.max(quantity) };
        }
    }
    let mut tallies: Vec<_> = tallies.into_iter().collect();
    tallies.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.rolls));

    let per_roll = |count: u64| count as f64 / f64::from(args.rolls);
    let mut out = io::stdout().lock();
    if args.json {
        let items = tallies.iter().map(|(item, Tally { rolls, total, max })| {
            let (chance, is_defined) = (per_roll((*rolls).into()), content.item(item).is_some());
            json!({"item": item, "chance": chance, "mean": per_roll(*total), "max": max, "defined": is_defined})
        });
        let nothing = per_roll(empty_rolls.into());
        writeln!(
            out,
            "{}",
            json!({"list": id, "rolls": args.rolls, "nothing": nothing, "items": items.collect::<Vec<_>>()})
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let width = tallies.iter().map(|(item, _)| item.chars().count()).fold("(nothing)".len(), usize::max);
    writeln!(out, "{id}, rolled {} times\n\n{:width$}   Chance     Mean   Most", args.rolls, "Item")?;
    for (item, Tally { rolls, total, max }) in &tallies {
        let (name, percent) = (hylith_text::escape_controls(item), 100.0 * per_roll((*rolls).into()));
        let remark = if content.item(item).is_none() { "   no pack has this item" } else { "" };
        writeln!(out, "{name:width$}  {percent:6.2}% {:8.3} {max:6}{remark}", per_roll(*total))?;
    }
    writeln!(out, "{:width$}  {:6.2}%", "(nothing)", 100.0 * per_roll(empty_rolls.into()))?;
    Ok(ExitCode::SUCCESS)
}

/// The list's id, and the content of the packs. The mistakes in drop lists are shown, since they change the result.
fn open(args: &Args) -> Result<(String, Content), Failure> {
    let mut options = PackOptions::default();
    (options.assets, options.packs) = (args.assets.clone(), args.packs.clone());
    options.allow_missing_dependencies = true;
    let mut id = args.list.clone();
    if let Ok(file) = std::fs::canonicalize(&args.list)
        && file.is_file()
    {
        let root = file.ancestors().find(|folder| folder.join("manifest.json").is_file());
        options.packs.extend(root.map(PathBuf::from));
        id = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    let content = Content::open(&options).map_err(Failure::wrong_call)?;
    let is_about_drops = |file: &str| file.contains("/Server/Drops/") || file.contains("/Server/Item/DropLists/");
    for finding in content.packs().summarize_base_game(content.diagnostics().iter().cloned()) {
        if finding.code == "no-manifest" || finding.file.as_deref().is_some_and(is_about_drops) {
            _ = writeln!(io::stderr(), "{finding}");
        }
    }
    let Some(name) = content.drop_list_names().find(|name| name.eq_ignore_ascii_case(&id)) else {
        let help = did_you_mean(&id, content.drop_list_names());
        let help = help.as_deref().unwrap_or(content.packs().missing_asset_help());
        return Err(Failure::new(format!("no pack has a usable drop list {id:?}; {help}")));
    };
    for missing in content.missing_drop_lists(name) {
        _ = writeln!(io::stderr(), "warning: no pack has the drop list {missing:?}, so it gives nothing");
    }
    Ok((name.to_owned(), content.clone()))
}
