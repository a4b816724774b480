//! The assets that trees refer to.

use std::sync::Arc;

use hylith_content::reading::{self, AssetKind};
use hylith_packs::Value;

use crate::curve::ResponseCurve;
use crate::read::context::Context;
use crate::read::role::Files;
use crate::read::tables::PackReader;
use crate::{BlockSet, RoleSet, Table, kinds};

/// It is kept after loading, since trees are compiled when they are first needed.
#[derive(Default)]
pub(crate) struct Library {
    pub(in crate::read) files: Files,
    pub(super) groups: Table<RoleSet>,
    pub(super) block_sets: Table<BlockSet>,
    pub(super) curves: Table<ResponseCurve>,
    pub(super) attitude_groups: Table<Value>,
    pub(super) item_attitude_groups: Table<Value>,
    pub(super) combat_configs: Table<Value>,
    pub(super) conditions: Table<Value>,
    pub(super) combat_actions: Table<Value>,
}

impl Library {
    /// The groups and the curves of `context` must have been read.
    pub(in crate::read) fn load(reader: &mut PackReader<'_>, context: &Context, files: Files) -> Self {
        // These are decoded for each role that names them, since they hold its states and slots.
        let mut json = |kind: AssetKind| {
            let assets = reader.packs.load(&kind.asset_type(), &mut reader.diagnostics, |_, _| Some(()));
            reading::table(kind, assets, |asset| Arc::new(asset.json))
        };
        Self {
            files,
            groups: context.groups.clone(),
            block_sets: context.block_sets.clone(),
            curves: context.curves.clone(),
            attitude_groups: json(kinds::ATTITUDE_GROUP),
            item_attitude_groups: json(kinds::ITEM_ATTITUDE_GROUP),
            combat_configs: json(kinds::COMBAT_CONFIG),
            conditions: json(kinds::CONDITION),
            combat_actions: json(kinds::COMBAT_ACTION),
        }
    }
}
