//! Carries an edit into a recorded setup.
//!
//! Hylith encodes only a part of each entry. So it encodes the packs before and after the edit, and writes the fields
//! in which those two differ into the recorded entry, which keeps all its others.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use hylith_packs::{Change, Diagnostic, Packs};
use hylith_protocol::Frames;
use hylith_protocol::packets as p;

use super::patcher::Patcher;
use super::{Recording, entries, fingerprint, last, split};
use crate::numbering::Numbering;
use crate::placeholder::SavedRegistries;
use crate::setup::{CommonFile, CommonFiles, Setup, Translations, difference, differing};
use crate::{Content, ContentError};

/// The setup as Hylith encodes it from the packs, without a recording.
#[derive(Debug)]
pub(crate) struct OwnEncoding(pub(crate) Setup);

pub(crate) struct Patched {
    pub(crate) setup: Setup,
    pub(crate) numbering: Numbering,
    /// The names of the entries that have changed, in lower case.
    names: HashSet<String>,
}

pub(crate) fn patch(
    earlier: &Content,
    stored: &SavedRegistries,
    before: &OwnEncoding,
    after: Arc<OwnEncoding>,
) -> Result<Patched, ContentError> {
    let recorded = earlier.setup();
    let own = [split(&before.0.registries())?, split(&after.0.registries())?];
    let mut patcher =
        Patcher { frames: split(&recorded.registries())?, own, names: HashSet::new(), texts: HashSet::new() };
    patcher.registries(stored)?;
    let (numbering, _) = entries::decode(&patcher.frames).map_err(super::update_error)?;
    let texts = [recorded, &before.0, &after.0].map(Setup::all_translations);
    let (texts, files) =
        (Translations::combine(texts, patch_texts)?, files(recorded, &before.0, &after.0, &patcher.texts));
    let setup = recorded.patched(Frames::concat(patcher.frames.iter().map(Frames::from)), texts, files, after)?;
    Ok(Patched { setup, numbering, names: patcher.names })
}

/// Says which edits clients cannot be shown, and that the next start needs a new recording.
pub(crate) fn findings(earlier: &Content, packs: &Packs, changes: &[Change], patched: &Patched) -> Vec<Diagnostic> {
    let (Some(recording), Some(own)) = (earlier.recording(), patched.setup.own()) else { return Vec::new() };
    let Some(difference) = fingerprint::difference(patched.setup.fingerprint(), packs, own.0.files()) else {
        return Vec::new();
    };
    let fix = format!("run `{}`", Recording::command(&recording.dir, packs.options()));
    let is_patched = |change: &Change| {
        let name = change.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        name.ends_with(".lang") || name.strip_suffix(".json").is_some_and(|id| patched.names.contains(id))
    };
    let unpatched =
        changes.iter().filter(|change| !is_patched(change) && fingerprint::is_visible_change(change, earlier.packs()));
    let unpatched = unpatched.map(|change| {
        let finding = Diagnostic::warning("needs-recording", "clients see this edit only with a new recording");
        finding.in_file(change.location()).with_help(&fix)
    });
    let stale = format!(
        "the recording is stale: {difference}. The fields that Hylith encodes are patched until the server stops; \
         the others, and the next start, need a new recording"
    );
    let stale = Diagnostic::warning("stale-recording", stale).in_file(recording.dir.to_string_lossy()).with_help(&fix);
    unpatched.chain([stale]).collect()
}

fn patch_texts([recorded, before, after]: [Frames; 3]) -> Result<Frames, ContentError> {
    let Some([before, after]) = differing::<p::UpdateTranslations>(&split(&before)?, &split(&after)?)? else {
        return Ok(recorded);
    };
    let (changed, gone) = difference(before.translations, after.translations);
    let packet: p::UpdateTranslations = last(&split(&recorded)?)?;
    let mut texts: BTreeMap<_, _> = packet.translations.into_iter().flatten().chain(changed).collect();
    for (key, _) in &gone {
        texts.remove(key);
    }
    Ok(Frames::of(&p::UpdateTranslations { translations: Some(texts.into_iter().collect()), ..packet })?)
}

/// The recorded files, with those that have changed in the packs and those that the patches name.
fn files(recorded: &Setup, before: &Setup, after: &Setup, named: &HashSet<String>) -> CommonFiles {
    let is_changed =
        |file: &CommonFile| before.common_file_named(file.name()).is_none_or(|old| !old.has_same_name_and_hash(file));
    let kept = recorded.common_files().iter().filter_map(|file| match after.common_file_named(file.name()) {
        // The later opening of the pack is taken even for the same bytes, since an archive may have been replaced.
        Some(now) if is_changed(now) || now.has_same_name_and_hash(file) => Some(now.clone()),
        None if before.common_file_named(file.name()).is_some() => None,
        _ => Some(file.clone()),
    });
    let others = after.common_files().iter().filter(|file| recorded.common_file_named(file.name()).is_none());
    CommonFiles::new(
        kept.chain(others.filter(|file| is_changed(file) || named.contains(file.name())).cloned()).collect(),
    )
}
