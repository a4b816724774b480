//! Repair kits.

use bevy_ecs::prelude::*;
use hylith_content::{Action, Content};
use hylith_interactions::Step;
use hylith_items::{Inventory, Section, Stack};
use hylith_play::{actor, feedback};
use hylith_protocol::packets::*;
use hylith_server::Server;
use serde_json::{Value, json};

const PAGE: &str = "Pages/ItemRepairPage.ui";
const ELEMENT: &str = "Pages/ItemRepairElement.ui";
/// The least maximum durability that a repair leaves.
const MIN_DURABILITY: f64 = 10.0;

/// Whether clients have the base game's repair screen, with all that is set in it. A client fails on a missing selector.
#[derive(Default)]
pub(crate) struct RepairPage(bool);

/// A slot of a player's inventory, with what it held.
type Listed = (Section, u16, Stack);

/// On a player who has the repair screen open.
#[derive(Component)]
struct Repairing {
    kit: Listed,
    penalty: f64,
    worn: Vec<Listed>,
}

impl RepairPage {
    pub(crate) fn of(content: &Content) -> Self {
        let has = |name: &str, selectors: &[&str]| {
            let text = content.setup().custom_ui(name);
            text.is_some_and(|text| selectors.iter().all(|selector| text.contains(selector)))
        };
        Self(has(PAGE, &["#ElementList"]) && has(ELEMENT, &["#Icon", "#Name", "#Durability"]))
    }
}

/// Any other page is a Java plugin's. If clients lack the screen, the most worn item is repaired without asking.
pub(crate) fn open_page(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::OpenCustomUi { page, repair_penalty }, player) = (&step.interaction.action, step.context.owner) else {
        return false;
    };
    let (Some((section, slot)), Some(kit), Some(inventory), "ItemRepair") =
        (step.context.held_slot(), step.context.held_stack(world), world.get::<Inventory>(player), &**page)
    else {
        return false;
    };
    let mut repairing = Repairing { kit: (section, slot, kit.clone()), penalty: *repair_penalty, worn: Vec::new() };
    for section in [Section::Armor, Section::Hotbar, Section::Utility, Section::Storage] {
        let is_worn = |(_, stack): &(u16, &Stack)| {
            stack.durability < stack.max_durability && step.content.item(&stack.id).is_some()
        };
        repairing
            .worn
            .extend(inventory[section].iter().filter(is_worn).map(|(slot, stack)| (section, slot, stack.clone())));
    }
    let has_screen = world.resource::<Server>().shared::<RepairPage>().is_some_and(|page| page.0);
    if has_screen && let Some(link) = actor::link(world, player) {
        link.send(&repairing.page(step.content));
        world.entity_mut(player).insert(repairing);
        return true;
    }
    let most_worn = repairing.worn.iter().min_by(|a, b| share_left(&a.2).total_cmp(&share_left(&b.2)));
    let is_repaired = most_worn.is_some_and(|chosen| repairing.repair(world, step.content, player, chosen));
    step.context.follow_held(world);
    is_repaired
}

pub(crate) fn on_page_event(world: &mut World, player: Entity, event: &CustomPageEvent) {
    if event.r#type == CustomPageEventType::Acknowledge {
        return;
    }
    let Some(repairing) = world.entity_mut(player).take::<Repairing>() else { return };
    let data: Value = event.data.as_deref().and_then(|data| serde_json::from_str(data).ok()).unwrap_or_default();
    let chosen = data["Index"].as_str().and_then(|index| repairing.worn.get(index.parse::<usize>().ok()?));
    if let (Some(chosen), Some(link), true) = (chosen, actor::link(world, player), actor::can_act(world, player)) {
        repairing.repair(world, &world.resource::<Server>().content(), player, chosen);
        link.send(&SetPage { page: Page::None, can_close_through_interaction: false });
    }
}

fn share_left(stack: &Stack) -> f64 {
    stack.durability / stack.max_durability
}

impl Repairing {
    /// Nothing happens unless the kit and the item are still where they were.
    fn repair(&self, world: &mut World, content: &Content, player: Entity, chosen: &Listed) -> bool {
        let (section, slot, stack) = chosen;
        let (Some(item), Some(mut inventory)) = (content.item(&stack.id), world.get_mut::<Inventory>(player)) else {
            return false;
        };
        let is_there = |(section, slot, stack): &Listed| inventory[*section].get(*slot) == Some(stack);
        if !is_there(&self.kit) || !is_there(chosen) || *chosen == self.kit {
            return false;
        }
        let maximum = (stack.max_durability - item.max_durability * self.penalty * (1.0 - share_left(stack))).floor();
        if maximum <= stack.durability {
            feedback::tell(world, player, FormattedMessage::translated("server.general.repair.penaltyTooBig"));
            return false;
        }
        inventory[self.kit.0].take(self.kit.1, 1);
        if let Some(stack) = inventory[*section].get_mut(*slot) {
            stack.max_durability = maximum.max(MIN_DURABILITY);
            stack.durability = stack.max_durability;
        }
        feedback::play_sound_to(world, Some("SFX_Item_Repair"), player);
        true
    }

    fn page(&self, content: &Content) -> CustomPage {
        let append = |selector: Option<&str>, file: &str| CustomUICommand {
            r#type: CustomUICommandType::Append,
            selector: selector.map(Into::into),
            data: None,
            text: Some(file.into()),
        };
        let (mut commands, mut bindings) = (vec![append(None, PAGE)], Vec::new());
        for (index, (_, _, stack)) in self.worn.iter().enumerate() {
            commands.push(append(Some("#ElementList"), ELEMENT));
            let values = [
                ("#Icon.ItemId", json!(stack.id)),
                ("#Name.TextSpans", json!({"MessageId": content.item(&stack.id).map(|item| &item.name_key)})),
                ("#Durability.Text", json!(format!("{:.0}%", 100.0 * share_left(stack)))),
            ];
            for (property, value) in values {
                let (selector, data) =
                    (Some(format!("#ElementList[{index}] {property}")), Some(json!({"0": value}).to_string()));
                commands.push(CustomUICommand { r#type: CustomUICommandType::Set, selector, data, text: None });
            }
            bindings.push(CustomUIEventBinding {
                r#type: CustomUIEventBindingType::Activating,
                selector: Some(format!("#ElementList[{index}]")),
                data: Some(json!({"Index": index.to_string()}).to_string()),
                locks_interface: false,
            });
        }
        CustomPage {
            key: Some("ItemRepairPage".into()),
            is_initial: true,
            clear: true,
            lifetime: CustomPageLifetime::CanDismiss,
            commands: Some(commands),
            event_bindings: Some(bindings),
        }
    }
}
