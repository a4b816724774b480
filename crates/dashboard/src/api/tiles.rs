//! The map's pictures: the land, and the layers that are laid over it.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bevy_ecs::world::World;
use hylith_blocks::Light;
use hylith_map::{Surface, TILE_COLUMNS, write_png};
use hylith_spawning::{Fit, fits};
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT, SIZE};
use hylith_world::{Chunks, GameClock, WORLD_LIMIT};
use serde::Deserialize;
use serde_json::json;

use super::{ApiError, ApiResult, App, run_blocking};
use crate::observe::Observer;

/// The columns along each edge of a tile.
const COLUMNS: i32 = TILE_COLUMNS as i32;
/// The layers that are computed on the world's thread sample only every second block along x and z, to save its time.
const SAMPLE_SPACING: usize = 2;
/// The longest role id in a request.
const MAX_ROLE_BYTES: usize = 256;
/// The colours of a place where a role can spawn now, and at another time, as `0xRRGGBBAA`.
const SUITED_COLORS: [u32; 2] = [0x19e3_8c98, 0xffc5_3da8];
/// Colours that stay apart for the colour-blind, as far as so many can.
const PALETTE: [u32; 12] = [
    0x4e79a7, 0xf28e2b, 0xe15759, 0x76b7b2, 0x59a14f, 0xedc948, 0xb07aa1, 0xff9da7, 0x9c755f, 0x8cd17d, 0xa0cbe8,
    0xd37295,
];

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Layer {
    Land,
    Environments,
    Light,
    Spawns,
}

#[derive(Deserialize)]
pub(super) struct View {
    ceiling: Option<i32>,
    role: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Near {
    x: i32,
    z: i32,
}

/// The columns of one tile, row by row, and what is seen of them.
struct Tile {
    corner: ChunkPos,
    columns: Vec<Option<Column>>,
    surface: Surface,
}

pub(super) async fn tile(
    State(app): State<App>,
    Path((world, layer, x, z)): Path<(String, Layer, i32, i32)>,
    Query(view): Query<View>,
) -> ApiResult<Response> {
    let (observer, content, role) =
        (app.world(&world)?, app.server.content(), role_name(view.role.unwrap_or_default())?);
    if f64::from(x.unsigned_abs().max(z.unsigned_abs())) * f64::from(COLUMNS * SIZE) > WORLD_LIMIT {
        return Err(ApiError::bad_request("That tile is beyond the world's limit."));
    }
    let (corner, is_live) = (ChunkPos::new(x * COLUMNS, z * COLUMNS), matches!(layer, Layer::Light | Layer::Spawns));
    let peeks = move |world: &mut World| {
        let chunks = world.resource::<Chunks>();
        let peek = |pos| if !is_live || chunks.is_ticking(pos) { Some(chunks.peek(pos)) } else { None };
        (0..COLUMNS * COLUMNS)
            .map(|at| peek(ChunkPos::new(corner.x + at % COLUMNS, corner.z + at / COLUMNS)))
            .collect::<Vec<_>>()
    };
    let peeks = observer.ask(peeks).await.ok_or_else(ApiError::busy)?;
    let tile = run_blocking(move || {
        let columns: Vec<_> = peeks.into_iter().map(|peek| peek?()).collect();
        let surface = Surface::new(&content, TILE_COLUMNS, view.ceiling.unwrap_or(HEIGHT), |x, z| {
            columns[z * TILE_COLUMNS + x].as_ref()
        });
        Arc::new(Tile { corner, columns, surface })
    })
    .await?;
    if tile.columns.iter().all(Option::is_none) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let live = if is_live { Some(tile.ask(&observer, layer, role.into()).await?) } else { None };
    run_blocking(move || {
        let (mut png, mut seen) = (Vec::new(), Vec::new());
        let pixels = live
            .unwrap_or_else(|| if layer == Layer::Land { tile.surface.pixels() } else { tile.environments(&mut seen) });
        _ = write_png(&mut png, pixels.len().isqrt() as u32, &pixels);
        let seen = seen.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let suited = pixels.iter().filter(|color| layer == Layer::Spawns && SUITED_COLORS.contains(color)).count();
        let headers = [("x-environments", seen), ("x-suited", suited.to_string())];
        ([(header::CONTENT_TYPE, "image/png")], headers, png).into_response()
    })
    .await
}

/// The middle of the loaded or stored column that is nearest to a place.
pub(super) async fn nearest_land(
    State(app): State<App>,
    Path(world): Path<String>,
    Query(near): Query<Near>,
) -> ApiResult {
    let from = BlockPos::new(near.x, 0, near.z).chunk();
    let search = app.world(&world)?.ask(move |world| world.resource::<Chunks>().find_nearest(from)).await;
    let found = run_blocking(search.ok_or_else(ApiError::busy)?).await?;
    let middle = found.map(|pos| [pos.x, pos.z].map(|along| i64::from(along) * i64::from(SIZE) + i64::from(SIZE / 2)));
    Ok(Json(json!({"place": middle})))
}

pub(super) fn role_name(role: String) -> ApiResult<String> {
    if role.len() > MAX_ROLE_BYTES {
        return Err(ApiError::bad_request(format!("A role's id has at most {MAX_ROLE_BYTES} bytes.")));
    }
    Ok(role)
}

/// A colour as `0xRRGGBB`. Environments that occur together mostly have neighbouring indexes, and so differ.
pub(super) fn environment_color(index: usize) -> u32 {
    let darken = if index / PALETTE.len() % 2 == 1 { 0x28_2828 } else { 0 };
    PALETTE[index % PALETTE.len()] - darken
}
impl Tile {
    /// The cell above what is seen at a pixel, unless there is no room there.
    fn feet(&self, x: usize, z: usize) -> Option<BlockPos> {
        let (y, _) = self.surface.top(x, z).filter(|&(_, is_open)| is_open)?;
        Some(BlockPos::new(self.corner.x * SIZE + x as i32, y + 1, self.corner.z * SIZE + z as i32))
    }

    /// Notes the index of each environment that shows.
    fn environments(&self, seen: &mut Vec<u32>) -> Vec<u32> {
        let (side, mut colors) = (self.surface.side(), Vec::new());
        let pixel = |at: usize| {
            let (x, z) = (at % side, at / side);
            let id = self.columns[z / SIZE as usize * TILE_COLUMNS + x / SIZE as usize]
                .as_ref()?
                .environment(self.feet(x, z)?);
            let known = seen.iter().position(|&other| other == id.0).unwrap_or_else(|| {
                seen.push(id.0);
                colors.push(environment_color(id.0 as usize) << 8 | 0xb4);
                seen.len() - 1
            });
            Some(colors[known])
        };
        (0..side * side).map(pixel).map(Option::unwrap_or_default).collect()
    }

    /// Asks the world about one column at a time, so that no single query takes long.
    async fn ask(&self, observer: &Observer, layer: Layer, role: Arc<str>) -> ApiResult<Vec<u32>> {
        let (side, part) = (self.surface.side() / SAMPLE_SPACING, SIZE as usize / SAMPLE_SPACING);
        let (mut pixels, mut answers) = (vec![0; side * side], Vec::new());
        for column in (0..self.columns.len()).filter(|&at| self.columns[at].is_some()) {
            let cells = (0..part * part)
                .map(|at| (column % TILE_COLUMNS * part + at % part, column / TILE_COLUMNS * part + at / part));
            let (targets, places): (Vec<_>, Vec<_>) = cells
                .filter_map(|(x, z)| Some((z * side + x, self.feet(x * SAMPLE_SPACING, z * SAMPLE_SPACING)?)))
                .unzip();
            let role = role.clone();
            answers.push((
                targets,
                observer.ask(
                    move |world| {
                        if layer == Layer::Light { light(world, &places) } else { spawns(world, &role, &places) }
                    },
                ),
            ));
        }
        for (targets, answer) in answers {
            targets
                .into_iter()
                .zip(answer.await.ok_or_else(ApiError::busy)?)
                .for_each(|(at, color)| pixels[at] = color);
        }
        Ok(pixels)
    }
}

/// A translucent overlay that is darker where there is less light now, and orange where blocks give more light than the
/// sky.
fn light(world: &World, places: &[BlockPos]) -> Vec<u32> {
    let (light, sunlight) = (world.resource::<Light>(), world.resource::<GameClock>().sunlight());
    let color = |&pos: &BlockPos| {
        let levels = light.get(pos)?;
        let (sky, block) = ((f64::from(levels.sky()) * sunlight) as u32, u32::from(levels.block()));
        Some(if block > sky { 0xffc8_5000 | (40 + 12 * block) } else { 0x0a10_3000 | (14 * (15 - sky)) })
    };
    places.iter().map(color).map(Option::unwrap_or_default).collect()
}

fn spawns(world: &World, role: &str, places: &[BlockPos]) -> Vec<u32> {
    let color = |fit| match fit {
        Fit::Now => SUITED_COLORS[0],
        Fit::Later => SUITED_COLORS[1],
        Fit::Unsuited => 0xe548_4d90,
        Fit::Elsewhere => 0x1015_1ca0,
        _ => 0,
    };
    fits(world, role, places).into_iter().map(color).collect()
}
