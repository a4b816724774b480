//! The renames that bring an old save's blocks up to date.

use hylith_packs::form::{Keys, entries, string};
use std::borrow::Cow;

use hylith_packs::{AssetType, Diagnostic};
use rustc_hash::FxHashMap;

use crate::loader::Loader;

/// The renames of the files `0.json`, `1.json` and so on, up to the first missing number.
#[derive(Debug)]
pub(crate) struct Migrations(Vec<FxHashMap<String, String>>);

impl Migrations {
    pub(crate) fn load(loader: &mut Loader<'_>) -> Self {
        let kind = AssetType::new("block migration", "Item/Block/Migrations").without_parents();
        let files = loader.packs.load(&kind, &mut loader.diagnostics, |_, file| {
            let keys = &mut Keys::open(file);
            // A direct migration wins over one by name, so it comes later.
            let renames = ["NameMigrations", "DirectMigrations"]
                .map(|key| keys.or_default(key, entries(string()), "the new name for each old one"));
            Some(renames.into_iter().flatten().collect())
        });
        let steps: Vec<_> = (0..).map_while(|step: u32| files.get(&step.to_string()).cloned()).collect();
        // Counting past a gap would mark saves as renamed by a file that was never applied.
        for file in files.iter().filter(|file| !file.id().parse().is_ok_and(|step: usize| step < steps.len())) {
            let message = format!("this migration is not applied, because there is no usable `{}.json`", steps.len());
            let finding = Diagnostic::warning("migration-gap", message).in_file(file.file.location());
            loader.diagnostics.push(finding.with_help("number the files from 0 without a gap"));
        }
        Self(steps)
    }

    pub(crate) fn count(&self) -> Option<u32> {
        (!self.0.is_empty()).then_some(self.0.len() as u32)
    }

    pub(crate) fn apply<'a>(&'a self, name: &'a str, from_count: u32) -> Cow<'a, str> {
        let steps = self.0.iter().skip(from_count as usize);
        Cow::Borrowed(steps.fold(name, |name, renames| renames.get(name).map_or(name, String::as_str)))
    }
}
