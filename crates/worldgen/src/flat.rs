//! Worlds in which every column is the same.

use glam::DVec3;
use std::sync::Arc;

use hylith_content::{Color, Content, InternError};
use hylith_packs::form::{Form, Keys, any_list, number, open_object, reject, string};
use hylith_packs::{Diagnostic, Field, did_you_mean};
use hylith_voxel::{
    BlockId, CELLS, ChunkPos, Column, ColumnEnvironments, EnvironmentId, FOOTPRINT, HEIGHT, SIZE, Section,
};

use crate::{Generator, GeneratorContext};

/// The most entries in a flat world's `Layers`.
const MAX_LAYERS: usize = 4096;

/// The block and the environment at each height.
type Stack = [(BlockId, EnvironmentId); HEIGHT as usize];

/// The generator behind both `Flat` and `Void`. Its columns share their sections until they are edited.
struct Flat {
    column: Column,
    spawn_point: DVec3,
}

impl Flat {
    fn new(stack: &Stack, tint: u32, spawn_point: DVec3, content: &Content) -> Self {
        let layers = std::array::from_fn::<_, CELLS, _>(|cell| (cell / FOOTPRINT) as u8);
        let blocks = stack.map(|(block, _)| block);
        let section = |y: usize| Section::from_dense(&layers, &blocks[y * SIZE as usize..][..SIZE as usize]);
        let mut column = Column::from_sections(std::array::from_fn(section));
        let run_ends: Vec<usize> =
            (0..stack.len()).filter(|&y| stack.get(y + 1).is_none_or(|above| above.1 != stack[y].1)).collect();
        let mut environments = ColumnEnvironments::default();
        for &y in std::iter::repeat_n(&run_ends, FOOTPRINT).flatten() {
            environments.push(y as i32, stack[y].1);
        }
        column.set_environments(environments);
        column.recompute_heights(|block| content.block(block).opacity);
        column.set_tints(&[tint; FOOTPRINT]);
        Self { column, spawn_point }
    }
}

impl Generator for Flat {
    fn generate(&self, _: ChunkPos) -> Column {
        self.column.clone()
    }

    fn spawn_point(&self) -> DVec3 {
        self.spawn_point
    }
}

/// One entry of `Layers`.
struct Layer {
    heights: std::ops::Range<usize>,
    block: BlockId,
    environment: EnvironmentId,
}

/// Reads the settings of a `Flat` generator.
pub(crate) fn flat_from_config(keys: &mut Keys<'_>, context: &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> {
    let content = context.content;
    if keys.at("Layers").items().len() > MAX_LAYERS {
        return reject(keys.at("Layers"), "limit", &format!("has more than {MAX_LAYERS} layers"), "merge some");
    }
    let layer = open_object(|keys| layer(keys, content));
    let mut stack: Stack = [(BlockId::EMPTY, EnvironmentId::UNKNOWN); HEIGHT as usize];
    match keys.optional("Layers", any_list(layer), "the layers, painted in order") {
        Some(layers) => {
            for layer in layers {
                stack[layer.heights].fill((layer.block, layer.environment));
            }
        }
        None => stack[0].0 = block_id(keys.field(), "Soil_Grass", content)?,
    }
    let tint = tint(keys).unwrap_or(Column::DEFAULT_TINT);
    Some(Arc::new(Flat::new(&stack, tint, DVec3::new(0.0, 81.0, 0.0), content)))
}

/// Reads the settings of a `Void` generator.
pub(crate) fn void_from_config(keys: &mut Keys<'_>, context: &GeneratorContext<'_>) -> Option<Arc<dyn Generator>> {
    let stack = [(BlockId::EMPTY, environment(keys, "Default", context.content)?); HEIGHT as usize];
    Some(Arc::new(Flat::new(&stack, tint(keys).unwrap_or(0), DVec3::Y, context.content)))
}

fn layer(keys: &mut Keys<'_>, content: &Content) -> Option<Layer> {
    let height = number().then(|field, y| {
        if y.fract() != 0.0 {
            return reject(field, "out-of-range", "must be a whole number", &format!("write {}", y.ceil()));
        }
        Some(y as i64)
    });
    let from = keys.optional("From", &height, "its lowest height").unwrap_or(i64::MIN);
    let to = keys.optional("To", &height, "the first height above it").unwrap_or(i64::MAX);
    if to <= from {
        let reason = format!("is {to}, but must be above `From` ({from})");
        return reject(keys.at("To"), "out-of-range", &reason, "it is the first height after the layer");
    }
    let name = keys.or("BlockType", string(), "Empty".into(), "its block");
    let clip = |y: i64| y.clamp(0, HEIGHT.into()) as usize;
    Some(Layer {
        heights: clip(from)..clip(to),
        block: block_id(keys.at("BlockType"), &name, content)?,
        environment: environment(keys, "Unknown", content)?,
    })
}

fn tint(keys: &mut Keys<'_>) -> Option<u32> {
    keys.optional("Tint", Color::form(), "the colour of grass").map(Color::argb)
}

fn block_id(field: Field<'_>, name: &str, content: &Content) -> Option<BlockId> {
    match content.block_id(name) {
        Some(id) if !content.block(id).is_placeholder => Some(id),
        _ => report_placeholder(field, name, content.intern_block(name), content.block_names(), content),
    }
}

fn environment(keys: &mut Keys<'_>, default: &str, content: &Content) -> Option<EnvironmentId> {
    let name = keys.or("Environment", string(), default.into(), "its environment");
    match content.environment_id(&name) {
        Some(id) if !content.environment(id).is_placeholder => Some(id),
        _ => {
            let placeholder = content.intern_environment(&name);
            report_placeholder(keys.at("Environment"), &name, placeholder, content.environment_names(), content)
        }
    }
}

/// Warns that no pack defines `name`, or reports the error if it could not get a placeholder.
fn report_placeholder<'a, Id>(
    field: Field<'_>,
    name: &str,
    placeholder: Result<Id, InternError>,
    known: impl Iterator<Item = &'a str>,
    content: &Content,
) -> Option<Id> {
    let finding = match &placeholder {
        Ok(_) => {
            let suggestion = did_you_mean(name, known.filter(|&other| other != name));
            let message = format!("no pack defines {name:?}, so a placeholder keeps the name");
            Diagnostic::warning("missing-reference", message)
                .with_help(suggestion.as_deref().unwrap_or(content.packs().missing_asset_help()))
        }
        Err(error) => Diagnostic::error("limit", error.to_string()),
    };
    field.report(finding);
    placeholder.ok()
}
