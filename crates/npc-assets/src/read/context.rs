//! What decoders share: the assets read so far, and a record of what each file refers to.

use std::cell::RefCell;
use std::sync::Arc;

use hylith_content::{Aabb, BlockSet, Content, GameplayConfig};
use hylith_packs::{Diagnostic, Field, InheritanceBudget, LeftOut, Value};
use hylith_voxel::{EnvironmentId, FluidId};
use rustc_hash::FxHashSet;

use super::flock::NamedFlock;
use hylith_content::reading::AssetKind;
use hylith_content::reading::{self, Reference, ReferenceStatus};

use crate::curve::ResponseCurve;
use crate::{Role, RoleSet, Suppression, Table, Unusable};

/// Each table is filled before the types that refer to it are read. The default is empty, and is used to build schemas.
#[derive(Default)]
pub(crate) struct Context {
    /// Each environment's `SpawnDensity`.
    pub(crate) environments: Table<f64>,
    pub(crate) models: Table<ModelInfo>,
    pub(crate) fluid_tags: FxHashSet<String>,
    pub(crate) gameplay: Option<GameplayConfig>,
    pub(crate) roles: Table<Role>,
    pub(crate) groups: Table<RoleSet>,
    pub(crate) block_sets: Table<BlockSet>,
    pub(crate) flocks: Table<NamedFlock>,
    pub(crate) curves: Table<ResponseCurve>,
    pub(crate) suppressions: Table<Suppression>,
    /// What variants have inherited from their templates, and inline flocks from their parents.
    pub(crate) inherited: InheritanceBudget,
    /// See [`Packs::missing_asset_help`](hylith_packs::Packs::missing_asset_help).
    pub(crate) missing_asset_help: &'static str,
    /// Whether a checker is reading, which wants notes and references.
    pub(crate) is_checking: bool,
    /// Whether resolved references are recorded too. A checker needs them to see which pack each leads to.
    pub(crate) records_found_references: bool,
    pub(crate) references: RefCell<Vec<Reference>>,
    /// What has been noted about the file that is being decoded.
    pub(crate) origin_notes: RefCell<OriginNotes>,
}

/// What a role takes from a model.
pub(crate) struct ModelInfo {
    pub(crate) name: String,
    pub(crate) hitbox: Aabb,
    pub(crate) eye_height: f64,
    pub(crate) scale: [f64; 2],
    pub(crate) animates_despawn: bool,
}

/// The parts of an [`Origin`](crate::Origin) that decoders find.
#[derive(Default)]
pub(crate) struct OriginNotes {
    pub(crate) missing_references: Vec<(&'static str, String)>,
    pub(crate) differences: Vec<String>,
}

impl Context {
    pub(crate) fn new(content: &Content, is_checking: bool) -> Self {
        let environments = (0..content.environment_names().count() as u32)
            .map(|index| content.environment(EnvironmentId(index)))
            .filter(|environment| !environment.is_placeholder)
            .map(|environment| (environment.name.clone(), Ok(Arc::new(environment.spawn_density))));
        let models = content.model_names().filter_map(|name| content.model(name)).map(|model| {
            let model_info = ModelInfo {
                name: model.name.clone(),
                hitbox: model.hitbox,
                eye_height: model.eye_height.into(),
                scale: [model.min_scale.into(), model.max_scale.into()],
                animates_despawn: model.has_animation("Despawn"),
            };
            (model.name.clone(), Ok(Arc::new(model_info)))
        });
        let fluids = (0..content.fluid_names().count() as u32).map(|index| content.fluid(FluidId(index)));
        Self {
            environments: Table::new(environments.chain(left_out(content, AssetKind::ENVIRONMENT))),
            models: Table::new(models.chain(left_out(content, AssetKind::MODEL))),
            fluid_tags: fluids.flat_map(|fluid| fluid.tags.iter().cloned()).collect(),
            gameplay: Some(content.gameplay("Default").clone()),
            block_sets: content.block_sets().clone(),
            missing_asset_help: content.packs().missing_asset_help(),
            is_checking,
            records_found_references: is_checking,
            ..Self::default()
        }
    }

    /// The asset that a field names. One that is missing or broken does not fail the file: it is noted, and `None` is
    /// returned.
    pub(crate) fn find<'a, T>(&self, kind: AssetKind, table: &'a Table<T>, field: Field<'_>) -> Option<&'a Arc<T>> {
        let id = field.value()?.as_str()?;
        let outcome = table.get(id);
        self.record_reference(
            kind,
            field.value(),
            if matches!(outcome, Err(Unusable::Missing)) {
                ReferenceStatus::MissingRequired
            } else {
                ReferenceStatus::Found
            },
        );
        match outcome {
            Ok(asset) => return Some(asset),
            Err(Unusable::NeedsMissingAsset { kind, id }) => self.note_missing(kind, &id),
            Err(Unusable::Template) => {
                let message = format!("`{id}` is a template or a component, which cannot be spawned");
                let finding = Diagnostic::tolerated("unusable-role", message);
                field.report(finding.with_help("name a `Generic` role, or a `Variant` whose `Reference` it is"));
            }
            Err(Unusable::Broken(reason)) => {
                let code = if kind == AssetKind::ROLE { "unusable-role" } else { "broken-reference" };
                // A server has already logged the other file's own error, so only a checker reports this.
                if self.is_checking {
                    let finding = Diagnostic::tolerated(code, format!("the {} `{id}` is broken: {reason}", kind.name));
                    field.report(finding.with_help("fix that mistake"));
                }
                if kind != AssetKind::ROLE {
                    self.note_missing(kind.name, id);
                }
            }
            Err(_) => self.note_missing(kind.name, id),
        }
        None
    }

    pub(crate) fn record_reference(&self, kind: AssetKind, name: Option<&Value>, status: ReferenceStatus) {
        let is_kept = if status == ReferenceStatus::Found { self.records_found_references } else { self.is_checking };
        if is_kept && let Some(name) = name {
            self.references.borrow_mut().push(Reference { kind, name: name.clone(), status });
        }
    }

    /// Records a reference that the file can do without.
    pub(crate) fn record_optional_reference(&self, kind: AssetKind, name: Option<&Value>, is_found: bool) {
        self.record_reference(
            kind,
            name,
            if is_found { ReferenceStatus::Found } else { ReferenceStatus::MissingOptional },
        );
    }

    /// Notes in the file's [`Origin`](crate::Origin) that an asset which it names is missing.
    pub(crate) fn note_missing(&self, kind: &'static str, id: &str) {
        let list = &mut self.origin_notes.borrow_mut().missing_references;
        // A checker learns of it from the recorded reference instead.
        if !self.is_checking && !list.iter().any(|known| known.0 == kind && known.1.eq_ignore_ascii_case(id)) {
            list.push((kind, id.to_owned()));
        }
    }

    /// Notes in the file's [`Origin`](crate::Origin) that vanilla treats it differently.
    pub(crate) fn note_difference(&self, phrase: String) {
        let list = &mut self.origin_notes.borrow_mut().differences;
        if !list.contains(&phrase) {
            list.push(phrase);
        }
    }

    pub(crate) fn moon_phases(&self) -> u32 {
        self.gameplay.as_ref().map_or(5, |gameplay| gameplay.moon_phases.into())
    }
}

/// The table entries for the files of one type that the content left out, the last pack's first.
fn left_out<T>(content: &Content, kind: AssetKind) -> impl Iterator<Item = (String, Result<T, Unusable>)> {
    let is_of_kind = move |left: &&LeftOut| AssetKind::of_path(left.file.path()) == Some(kind);
    content.left_out().iter().rev().filter(is_of_kind).map(move |left| reading::unusable_entry(kind, left))
}
