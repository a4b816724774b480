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

/// Each table is filled before the types that refer to it are read. The default knows nothing, and serves schemas.
#[derive(Default)]
pub(crate) struct Context {
    /// Each environment's `SpawnDensity`.
    pub(crate) environments: Table<f64>,
    pub(crate) models: Table<Figure>,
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
    /// Whether the reading is for `check`, which wants hints and mentions.
    pub(crate) is_checking: bool,
    /// Whether mentions of what is at hand are kept too, to see which pack they lead into.
    pub(crate) keeps_found: bool,
    pub(crate) mentions: RefCell<Vec<Reference>>,
    /// What was noted about the file under way.
    pub(crate) remarks: RefCell<Remarks>,
}

/// What a role takes from a model.
pub(crate) struct Figure {
    pub(crate) name: String,
    pub(crate) hitbox: Aabb,
    pub(crate) eye_height: f64,
    pub(crate) scale: [f64; 2],
    pub(crate) animates_despawn: bool,
}

/// The parts of an [`Origin`](crate::Origin) that decoders find.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) not_at_hand: Vec<(&'static str, String)>,
    pub(crate) differences: Vec<String>,
}

impl Context {
    pub(crate) fn new(content: &Content, is_checking: bool) -> Self {
        let environments = (0..content.environment_names().count() as u32)
            .map(|index| content.environment(EnvironmentId(index)))
            .filter(|environment| !environment.is_placeholder)
            .map(|environment| (environment.name.clone(), Ok(Arc::new(environment.spawn_density))));
        let models = content.model_names().filter_map(|name| content.model(name)).map(|model| {
            let figure = Figure {
                name: model.name.clone(),
                hitbox: model.hitbox,
                eye_height: model.eye_height.into(),
                scale: [model.min_scale.into(), model.max_scale.into()],
                animates_despawn: model.has_animation("Despawn"),
            };
            (model.name.clone(), Ok(Arc::new(figure)))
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
            keeps_found: is_checking && content.packs().mods().len() > 1,
            ..Self::default()
        }
    }

    /// The asset that a field names. One that cannot be had costs only this value, and is noted as not at hand.
    pub(crate) fn find<'a, T>(&self, kind: AssetKind, table: &'a Table<T>, field: Field<'_>) -> Option<&'a Arc<T>> {
        let id = field.value()?.as_str()?;
        let outcome = table.get(id);
        self.mention(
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
            Err(Unusable::NotAtHand { kind, id }) => self.lacks(kind, &id),
            Err(Unusable::Template) => {
                let message = format!("`{id}` is a template or a component, which cannot be spawned");
                let finding = Diagnostic::tolerated("unusable-role", message);
                field.report(finding.with_help("name a `Generic` role, or a `Variant` whose `Reference` it is"));
            }
            Err(Unusable::Broken(reason)) => {
                let code = if kind == AssetKind::ROLE { "unusable-role" } else { "broken-reference" };
                // A server has logged the mistake itself.
                if self.is_checking {
                    let finding = Diagnostic::tolerated(code, format!("the {} `{id}` is broken: {reason}", kind.name));
                    field.report(finding.with_help("put that mistake right"));
                }
                if kind != AssetKind::ROLE {
                    self.lacks(kind.name, id);
                }
            }
            Err(_) => self.lacks(kind.name, id),
        }
        None
    }

    pub(crate) fn mention(&self, kind: AssetKind, name: Option<&Value>, status: ReferenceStatus) {
        let is_kept = if status == ReferenceStatus::Found { self.keeps_found } else { self.is_checking };
        if let Some(name) = name.filter(|_| is_kept) {
            self.mentions.borrow_mut().push(Reference { kind, name: name.clone(), status });
        }
    }

    /// Mentions something that the file can do without.
    pub(crate) fn mention_wanted(&self, kind: AssetKind, name: Option<&Value>, is_found: bool) {
        self.mention(kind, name, if is_found { ReferenceStatus::Found } else { ReferenceStatus::MissingOptional });
    }

    pub(crate) fn lacks(&self, kind: &'static str, id: &str) {
        let list = &mut self.remarks.borrow_mut().not_at_hand;
        // `check` learns of it from the mention.
        if !self.is_checking && !list.iter().any(|known| known.0 == kind && known.1.eq_ignore_ascii_case(id)) {
            list.push((kind, id.to_owned()));
        }
    }

    pub(crate) fn differs(&self, phrase: String) {
        let list = &mut self.remarks.borrow_mut().differences;
        if !list.contains(&phrase) {
            list.push(phrase);
        }
    }

    pub(crate) fn moon_phases(&self) -> u32 {
        self.gameplay.as_ref().map_or(5, |gameplay| gameplay.moon_phases.into())
    }
}

/// The files of one type that gave no content, the last first.
fn left_out<T>(content: &Content, kind: AssetKind) -> impl Iterator<Item = (String, Result<T, Unusable>)> {
    let is_of_kind = move |left: &&LeftOut| AssetKind::of_path(left.file.path()) == Some(kind);
    content.left_out().iter().rev().filter(is_of_kind).map(move |left| reading::unusable_entry(kind, left))
}
