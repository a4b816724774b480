//! The packs in their order, what they override, and what is wrong with them.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Query, State};
use hylith_packs::{Diagnostic, Pack, Packs};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ApiResult, App, run_blocking};

/// The most findings and overrides that are listed.
const MAX_LISTED: usize = 1000;

#[derive(Deserialize)]
pub(super) struct Known {
    reloads: Option<u64>,
}

pub(super) async fn packs(State(app): State<App>, Query(known): Query<Known>) -> ApiResult {
    let reloads = app.server.reloads();
    if known.reloads == Some(reloads) {
        return Ok(Json(json!({"reloads": reloads})));
    }
    run_blocking(move || {
        let (content, mut findings) = (app.server.content(), app.server.findings().to_vec());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let overrides = overrides(content.packs());
        Json(json!({
            "reloads": reloads,
            "packs": content.packs().iter().map(pack).collect::<Value>(),
            "override_count": overrides.len(),
            "overrides": overrides.into_iter().take(MAX_LISTED).collect::<Value>(),
            "finding_count": findings.len(),
            "findings": findings.iter().take(MAX_LISTED).map(Diagnostic::to_json).collect::<Value>(),
        }))
    })
    .await
}

fn pack(pack: &Pack) -> Value {
    let manifest = pack.manifest();
    json!({
        "id": pack.id(),
        "version": manifest.version.as_ref().map(ToString::to_string),
        "description": manifest.description,
        "location": pack.location(),
        "server_files": pack.files_in("Server").len(),
        "common_files": pack.files_in("Common").len(),
    })
}

/// The files that replace an earlier pack's: an asset of the same type and id, or a common file of the same path.
fn overrides(packs: &Packs) -> Vec<Value> {
    let mut holders = BTreeMap::<_, (String, Vec<&str>)>::new();
    for pack in packs.iter() {
        for file in pack.files_in("Server").chain(pack.files_in("Common")) {
            let (path, ids) = holders.entry(hylith_check::identity(&file)).or_default();
            file.path().clone_into(path);
            if ids.last() != Some(&pack.id()) {
                ids.push(pack.id());
            }
        }
    }
    // The base game always replaces the starter pack's files, so that is not listed.
    let is_worth_listing = |ids: &[&str]| ids.len() > 1 && ids.last().copied() != packs.base_game().map(Pack::id);
    holders
        .into_values()
        .filter(|(_, ids)| is_worth_listing(ids))
        .map(|(path, ids)| json!({"path": path, "packs": ids}))
        .collect()
}
