//! What an editor shows of the selected asset, and what it does to its user's player.

use bevy_ecs::prelude::*;
use hylith_items::{Inventory, Stack};
use hylith_protocol::Packet;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_world::{Entities, GameClock};

use super::reading::find;
use super::{EditorService, EditorSession, Requester};
use crate::error::{RequestResult, error_text};
use crate::kinds::{EditorAssetType, id_of};

/// The overrides of time and weather that were sent to the game client of the editor's user.
#[derive(Default)]
pub(super) struct Preview {
    has_time: bool,
    /// The weather's index, or 0 for the world's own.
    weather: i32,
    is_weather_locked: bool,
}

/// The id of the asset at a path, if it is of one of these types.
fn id_among<'a>(path: Option<&'a AssetPath>, kinds: &[&str]) -> Option<&'a str> {
    let path = path?.path.as_deref()?;
    kinds.contains(&EditorAssetType::of(path)?.id).then(|| id_of(path))
}

impl EditorService {
    pub(super) fn select(&mut self, requester: &Requester, path: Option<AssetPath>) {
        self.show_findings(requester, path.as_ref());
        self.editors.entry(requester.uuid).and_modify(|editor| editor.selected = path);
        if let Some(editor) = self.editors.get(&requester.uuid) {
            self.preview_model(editor);
        }
        self.preview_weather(requester);
    }

    pub(super) fn preview_model(&self, editor: &EditorSession) {
        let (content, path) = (self.server.content(), editor.selected.as_ref());
        let (mut model, mut block) = (None, None);
        if let Some(asset) = id_among(path, &["ModelAsset"]).and_then(|id| content.model(id)) {
            model = Some(asset.record(1.0, &asset.pick_attachments(|| 0.0)));
        } else if let Some(id) = id_among(path, &["Item", "BlockType"]) {
            let registries = content.setup().registries();
            if let Some(index) = content.block_id(id) {
                let blocks = find::<UpdateBlockTypes>(&registries).and_then(|all| all.block_types);
                block = blocks.into_iter().flatten().find(|&(at, _)| at as u32 == index.0).map(|(_, block)| block);
            }
            if block.is_none() {
                let items = find::<UpdateItems>(&registries).and_then(|all| all.items);
                let item = items.into_iter().flatten().find(|(name, _)| name.eq_ignore_ascii_case(id));
                model = item.map(|(name, item)| Model {
                    asset_id: Some(name),
                    path: item.model,
                    texture: item.texture,
                    scale: item.scale,
                    ..Default::default()
                });
            }
        }
        if model.is_some() || block.is_some() {
            editor.requester.link.send(&AssetEditorUpdateModelPreview {
                asset_path: path.cloned(),
                model,
                block,
                camera: None,
            });
        }
    }

    /// Shows the selected weather in the user's game client. While the lock is on, the last weather stays when another
    /// asset is selected.
    fn preview_weather(&mut self, requester: &Requester) {
        let Some(EditorSession { selected, preview, .. }) = self.editors.get_mut(&requester.uuid) else { return };
        let chosen = id_among(selected.as_ref(), &["Weather"]).and_then(|id| self.server.content().weather_id(id));
        let weather_index =
            chosen.map_or(if preview.is_weather_locked { preview.weather } else { 0 }, |id| id.0 as i32);
        if std::mem::replace(&mut preview.weather, weather_index) != weather_index {
            self.send_to_player(requester, &UpdateEditorWeatherOverride { weather_index });
        }
    }

    pub(super) fn lock_weather(&mut self, requester: &Requester, is_locked: bool) {
        self.editors.entry(requester.uuid).and_modify(|editor| editor.preview.is_weather_locked = is_locked);
        self.preview_weather(requester);
    }

    /// Only the user's own sky changes. The world's clock does not.
    pub(super) fn preview_time(&mut self, requester: &Requester, time: &AssetEditorSetGameTime) {
        self.editors.entry(requester.uuid).and_modify(|editor| editor.preview.has_time = time.game_time.is_some());
        match time.game_time {
            Some(game_time) => {
                self.send_to_player(requester, &UpdateEditorTimeOverride { game_time, paused: time.paused })
            }
            None => self.send_to_player(requester, &ClearEditorTimeOverride {}),
        }
        self.send_day_length(requester);
    }

    pub(super) fn send_day_length(&self, requester: &Requester) {
        let (own, link) = (self.server.player(requester.uuid).and_then(|player| player.world), requester.link.clone());
        let Some(world) = own.or_else(|| self.server.default_world()) else { return };
        world.run(move |world| {
            let clock = world.resource::<GameClock>();
            link.send(&AssetEditorUpdateSecondsPerGameDay {
                daytime_duration_seconds: clock.daytime_seconds.try_into().unwrap_or(i32::MAX),
                nighttime_duration_seconds: clock.nighttime_seconds.try_into().unwrap_or(i32::MAX),
            });
            link.flush();
        });
    }

    /// Ends an editor's previews with its connection.
    pub(super) fn on_leave(&mut self, requester: &Requester) {
        let Some(EditorSession { preview, .. }) = self.editors.remove(&requester.uuid) else { return };
        if preview.has_time {
            self.send_to_player(requester, &ClearEditorTimeOverride {});
        }
        if preview.weather != 0 {
            self.send_to_player(requester, &UpdateEditorWeatherOverride { weather_index: 0 });
        }
    }

    pub(super) fn activate_button(
        &self,
        requester: &Requester,
        button: Option<&str>,
        path: Option<&AssetPath>,
    ) -> RequestResult {
        let content = self.server.content();
        match button.unwrap_or_default() {
            "EquipItem" => {
                let item = id_among(path, &["Item"]).and_then(|id| content.item(id));
                let (stack, link) = (
                    Stack::new(item.ok_or_else(|| error_text("Select an item that has loaded."))?, 1),
                    requester.link.clone(),
                );
                self.with_player(requester, move |world, player| {
                    let content = world.resource::<Server>().clone().content();
                    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
                    // What the hand held goes elsewhere, and nothing changes unless there is room for it.
                    let mut after = inventory.clone();
                    let held = match after.hand() {
                        Some((section, slot)) => after[section].replace(slot, Some(stack)),
                        None => Some(stack),
                    };
                    if held.and_then(|held| after.add(&content, held)).is_none() {
                        *inventory = after;
                    } else {
                        error_text("Your inventory is full.").send_to(&link, None);
                        link.flush();
                    }
                })
            }
            "UseModel" => {
                let asset = id_among(path, &["ModelAsset"]).and_then(|id| content.model(id));
                let asset = asset.ok_or_else(|| error_text("Select a model that has loaded."))?;
                let mut model = hylith_world::Model::new(&asset.name);
                model.attachments.extend(asset.pick_attachments(|| 0.0));
                self.with_player(requester, |world, player| _ = world.entity_mut(player).insert(model))
            }
            "ResetModel" => self
                .with_player(requester, |world, player| _ = world.entity_mut(player).remove::<hylith_world::Model>()),
            _ => Err(error_text("This server does not know that button.")),
        }
    }

    fn with_player(
        &self,
        requester: &Requester,
        act: impl FnOnce(&mut World, Entity) + Send + 'static,
    ) -> RequestResult {
        let (world, uuid) = (self.server.player(requester.uuid).and_then(|player| player.world), requester.uuid);
        world.ok_or_else(|| error_text("Join this server in the game first."))?.run(move |world| {
            if let Some(player) = world.resource::<Entities>().by_uuid(uuid) {
                act(world, player);
            }
        });
        Ok(())
    }

    fn send_to_player<P: Packet>(&self, requester: &Requester, packet: &P) {
        if let Some(player) = self.server.player(requester.uuid) {
            player.link.send(packet);
        }
    }
}
