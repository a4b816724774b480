//! Finds clashes: two world spawns that list the same role for the same environment.

use hylith_packs::{Asset, Assets, Diagnostic, Value};
use rustc_hash::FxHashMap;

use super::tables::{Decoded, PackReader};
use crate::{Clash, WorldSpawn};

type SpawnFile = Asset<Decoded<WorldSpawn>>;

/// For each asset, the clash that disables it, if any. The file of the earlier pack wins, and within a pack the first
/// by id.
pub(super) fn find(reader: &mut PackReader<'_>, assets: &Assets<Decoded<WorldSpawn>>) -> Vec<Option<Clash>> {
    let mut files: Vec<(usize, &SpawnFile)> = assets.iter().enumerate().collect();
    files.sort_by_cached_key(|(_, file)| reader.packs.iter().position(|pack| pack.id() == file.file.pack().id()));
    let mut name_ids = NameIds::default();
    let mut owners: FxHashMap<(usize, usize), &SpawnFile> = FxHashMap::default();
    let mut clashes = vec![None; files.len()];
    for (position, file) in files {
        let spawn = &file.value.0;
        let roles: Vec<_> = spawn.entries.iter().map(|entry| (name_ids.of(&entry.role), &entry.role)).collect();
        let environments: Vec<_> = spawn.conditions.environments.iter().map(|id| (name_ids.of(id), id)).collect();
        let pairs = || roles.iter().flat_map(|&role| environments.iter().map(move |&environment| (role, environment)));
        let taken = pairs()
            .find_map(|(role, environment)| Some((*owners.get(&(role.0, environment.0))?, role.1, environment.1)));
        match taken {
            None => owners.extend(pairs().map(|(role, environment)| ((role.0, environment.0), file))),
            Some((winner, role, environment)) => {
                reader.diagnostics.push(finding(file, winner, role, environment));
                let (role, environment) = (role.clone(), environment.clone());
                clashes[position] = Some(Clash { winner: winner.id().to_owned(), role, environment });
            }
        }
    }
    clashes
}

/// Gives each name a number, ignoring letter case, so that pairs of names are cheap to compare.
#[derive(Default)]
struct NameIds<'a> {
    as_written: FxHashMap<&'a str, usize>,
    in_lower_case: FxHashMap<String, usize>,
}

impl<'a> NameIds<'a> {
    fn of(&mut self, name: &'a str) -> usize {
        let next = self.in_lower_case.len();
        *self.as_written.entry(name).or_insert_with(|| *self.in_lower_case.entry(name.to_lowercase()).or_insert(next))
    }
}

fn finding(file: &SpawnFile, winner: &SpawnFile, role: &str, environment: &str) -> Diagnostic {
    let message = format!("`{role}` already spawns in `{environment}`, by {}", winner.file.location());
    let mut finding = Diagnostic::error("spawn-clash", message).with_help(
        "a role may be in only one world spawn for each environment, whatever the hours: \
         remove it from one file, or give this one a `Variant` of the role",
    );
    finding.consequence = Some(format!("all of `{}` is switched off", file.id()));
    let entries = file.json.get("NPCs").and_then(Value::as_array).unwrap_or_default();
    let named = entries.iter().filter_map(|entry| entry.get("Id")).find(|id| id.as_str() == Some(role));
    // An inherited entry stands in the parent, which is not the file that is switched off.
    let own = named.filter(|id| id.span().source().name() == file.json.span().source().name());
    finding.at(own.or(file.json.get("Parent")).unwrap_or(&file.json).span())
}
