//! `hylith doctor`: what will and will not work in a server's folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hylith::worldgen::GameGenerators;
use hylith_content::{Content, ContentError, PackOptions, Recording};
use hylith_npc_assets::Bestiary;
use hylith_packs::{Diagnostic, Diagnostics, Severity};
use hylith_storage::WorldDir;
use hylith_worldgen::Selection;
use serde_json::{Value, json};

use crate::{Failure, Outcome, exit_code, serve, unsupported};

#[derive(clap::Args)]
#[group(id = "doctor")]
pub(crate) struct Args {
    /// The server's folder, from which the paths of the other flags start [default: the current one]
    #[arg(value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    serve: serve::Args,
}

pub(crate) fn run(args: &Args) -> Outcome {
    if let Some(dir) = &args.dir {
        std::env::set_current_dir(dir).map_err(|error| Failure::wrong_call(format!("{}: {error}", dir.display())))?;
    }
    let mut findings = find_lost_data(&args.serve);
    findings.extend(examine(&args.serve));
    let mut out = io::stdout().lock();
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    if args.json {
        let counts = json!({"errors": errors, "warnings": warnings, "notes": notes});
        writeln!(
            out,
            "{}",
            json!({"counts": counts, "findings": findings.iter().map(Diagnostic::to_json).collect::<Value>()})
        )?;
    } else {
        findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
        writeln!(out, "Errors: {errors}. Warnings: {warnings}. Notes: {notes}. Nothing was changed.")?;
    }
    Ok(exit_code(errors == 0))
}

/// Examines the current folder as `serve` would find it with these flags, most severe first. This writes nothing.
pub(crate) fn examine(args: &serve::Args) -> Vec<Diagnostic> {
    let server = args.builder();
    let mut findings = server.check_settings();
    for finding in &mut findings {
        finding.code = "settings";
    }
    findings.extend(sign_in(args));
    if let Some(content) = server.pack_options().ok().and_then(|packs| open_content(args, &packs, &mut findings)) {
        findings.extend(limits(&content, args.needs_sign_in()));
        let bestiary = Bestiary::load(&content);
        let in_packs = content.diagnostics().iter().chain(&bestiary.diagnostics);
        let shown = content.packs().summarize_base_game(in_packs.cloned()).into_iter();
        findings.extend(
            shown.filter(|finding| finding.severity == Severity::Error || finding.code == "incomplete-base-game"),
        );
        // Worlds that share a generator have the same findings, which this list takes once.
        let mut of_worlds = Diagnostics::new();
        of_worlds.extend(worlds(&args.universe).iter().flat_map(|world| examine_world(world, &content)));
        findings.extend(of_worlds);
    }
    if server.is_first_backup_due() {
        let finding = Diagnostic::note("first-backup", "Hylith will back the universe up before it first writes to it");
        findings.push(finding.with_help("leave room for a copy of it, or pass --skip-first-backup"));
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

/// Reports region files and chunks that are gone, and damaged players. They are not part of [`examine`], whose errors
/// keep `--validate-assets` from serving.
fn find_lost_data(args: &serve::Args) -> Vec<Diagnostic> {
    let (backup_dir, mut findings) = (args.backup_dir(), Vec::new());
    for world in worlds(&args.universe) {
        let help = format!("run `hylith world repair {}` before you start the server", world.display());
        match hylith_care::find_missing_chunks(&world, backup_dir.as_deref()) {
            Ok(missing) => {
                for damage in missing {
                    findings.push(Diagnostic::error("lost-chunks", damage.to_string()).with_help(help.clone()));
                }
            }
            Err(error) => findings.push(Diagnostic::error("lost-chunks", error.to_string())),
        }
    }
    let players = hylith_care::find_damaged_players(&args.universe).unwrap_or_else(|error| vec![error.to_string()]);
    findings.extend(players.into_iter().map(|problem| Diagnostic::error("damaged-player", problem)));
    findings
}

/// The short form, for the boot. The server itself logs a missing sign-in or recording, and the packs' mistakes.
pub(crate) fn log_limits(content: &Content, expects_real_clients: bool) {
    let findings = limits(content, expects_real_clients);
    for Diagnostic { file, message, .. } in &findings {
        tracing::warn!("{}{message}", file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default());
    }
    if !findings.is_empty() {
        tracing::info!("`hylith doctor` says more.");
    }
}

/// The folders of a universe's worlds.
pub(crate) fn worlds(universe: &Path) -> Vec<PathBuf> {
    let mut worlds = children(&universe.join("worlds"));
    worlds.retain(|world| ["config.json", "config.json.bak", "chunks"].iter().any(|name| world.join(name).exists()));
    worlds
}

/// Warnings about what Hylith will not run: missing assets, Java plugins and unsupported features.
fn limits(content: &Content, expects_real_clients: bool) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    if expects_real_clients && content.packs().base_game().is_none() {
        let finding = Diagnostic::warning("no-assets", "the game's assets are not loaded: pass --assets Assets.zip");
        findings.push(finding.with_help("without them Hylith knows only the few blocks and items of its starter pack"));
    }
    let is_jar = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"));
    for finding in content.diagnostics() {
        let file = finding.file.as_deref().unwrap_or_default();
        let message = match finding.code {
            "java-plugin" if content.packs().iter().any(|pack| pack.location() == file) => {
                format!("{}. Its assets load", finding.message)
            }
            "java-plugin" => finding.message.clone(),
            "no-manifest" if is_jar(Path::new(file)) => "this jar's Java code will not run".into(),
            _ => continue,
        };
        findings.push(Diagnostic::warning("java-plugin", message).in_file(file));
    }
    for jar in children(Path::new("earlyplugins")).iter().filter(|path| is_jar(path)) {
        let finding = Diagnostic::warning("java-plugin", "this early plugin's Java code will not run");
        findings.push(finding.in_file(jar.to_string_lossy()));
    }
    findings.extend(unsupported::features(content));
    findings
}

fn sign_in(args: &serve::Args) -> Option<Diagnostic> {
    let has_tokens = match args.sign_in.clone().options() {
        Ok(options) => options.tokens.is_some(),
        Err(failure) => return Some(Diagnostic::error("sign-in", failure.message)),
    };
    let is_missing = args.needs_sign_in() && !has_tokens && !Path::new("credentials.json").exists();
    let theirs = if Path::new("auth.enc").exists() { ". Only the game's own server can read auth.enc" } else { "" };
    let finding = Diagnostic::warning("no-sign-in", format!("the server is not signed in, so nobody can join{theirs}"));
    if is_missing {
        Some(finding.with_help("type `auth login device` at its console, or pass a panel's tokens"))
    } else {
        None
    }
}

fn open_content(args: &serve::Args, packs: &PackOptions, findings: &mut Vec<Diagnostic>) -> Option<Content> {
    let own = Path::new(Recording::FOLDER);
    match args
        .recording
        .as_deref()
        .or(if Recording::exists(own) { Some(own) } else { None })
        .map(|dir| Content::open_recorded(packs, dir))
    {
        Some(Ok(content)) => return Some(content),
        Some(Err(ContentError::Recording(error))) => {
            findings.push(Diagnostic::error("bad-recording", error.to_string()))
        }
        None if args.needs_sign_in() => {
            let finding = Diagnostic::warning("no-recording", "there is no recording, which the game needs to join");
            findings.push(finding.with_help(format!("run `{}`", Recording::command(own, packs))));
        }
        Some(Err(_)) | None => {}
    }
    let opened = Content::open(packs).inspect_err(|error| findings.push(Diagnostic::error("packs", error.to_string())));
    // One missing dependency should not hide all else that there is to say.
    let mut lenient = packs.clone();
    lenient.allow_missing_dependencies = true;
    opened.or_else(|_| Content::open(&lenient)).ok()
}

/// What keeps a world from opening or from getting new land, and the warnings about its generator's files.
fn examine_world(path: &Path, content: &Content) -> Vec<Diagnostic> {
    let dir = match WorldDir::open(path) {
        Ok(dir) => dir,
        Err(error) => return vec![Diagnostic::error("world", error.to_string())],
    };
    let (config, plugin) = (dir.config(), dir.config().plugin().clone().into());
    let in_config = |finding: Diagnostic| finding.in_file(path.join("config.json").to_string_lossy());
    let selection = GameGenerators::registry().select(config.world_gen(), &plugin, config.seed().unwrap_or(0), content);
    let mut findings = match selection {
        Ok(Selection::Ready { generator, findings, .. }) => [findings, generator.examine()].concat(),
        Ok(Selection::Unusable { type_name, mut findings }) => {
            let mut hint = Diagnostic::warning("no-generator", hylith_worldgen::stopped_hint(&type_name));
            // Serving a world as stored, without its generator's files, is a choice and no mistake.
            if let Some(index) = findings.iter().position(|finding| finding.code == "no-generator") {
                let absent = findings.remove(index);
                hint.message = format!("{}: {}", absent.message, hint.message);
                hint.help = absent.help;
            }
            findings.push(in_config(hint));
            findings
        }
        Ok(Selection::Unavailable { type_name }) => {
            vec![in_config(Diagnostic::warning("no-generator", hylith_worldgen::opt_in_hint(&type_name)))]
        }
        Err(error) => vec![in_config(Diagnostic::error("world", error.to_string()))],
    };
    findings.retain(|finding| finding.severity > Severity::Note);
    findings
}

fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
