//! What bots do in [`Scenario::Build`](crate::Scenario::Build).

use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;

use crate::Mirror;
use crate::inventory::HOTBAR;

/// The steps in one round, of which there are 30 a second.
const STEPS_PER_ROUND: u32 = 180;
/// The side of the cube that a bot with builder tools makes.
const CUBE_SIDE: i32 = 16;
/// The distance between two bots' building sites.
const PLOT_SPACING: i32 = 3 * CUBE_SIDE;

/// One bot's work.
pub(crate) struct Builder {
    step: u32,
    plot: BlockPos,
    /// The block that it digs by hand.
    target: BlockPos,
}

impl Builder {
    pub(crate) fn new(index: usize, bot: &Mirror) -> Self {
        let BlockPos { x, y, z } = BlockPos::containing(bot.position().unwrap_or_default());
        let (east, south) = (index as i32 % 8, index as i32 / 8);
        let plot = BlockPos::new(x + PLOT_SPACING * east, (y + 24).min(300), z + PLOT_SPACING * south);
        Self { step: 0, plot, target: plot }
    }

    /// Does a step's work, and tells whether the bot is free to walk.
    pub(crate) fn step(&mut self, bot: &mut Mirror) -> bool {
        self.step = (self.step + 1) % STEPS_PER_ROUND;
        if bot.builder_tools().is_empty() {
            return self.dig(bot);
        }
        let BlockPos { x, y, z } = self.plot;
        let (x_max, y_max, z_max) = (x + CUBE_SIDE - 1, y + CUBE_SIDE - 1, z + CUBE_SIDE - 1);
        let action = |action| BuilderToolGeneralAction { action };
        match self.step {
            5 => bot.send(BuilderToolSelectionUpdate { x_min: x, y_min: y, z_min: z, x_max, y_max, z_max }),
            15 => bot.say("/set 3%Rock_Stone,1%Soil_Dirt"),
            45 => bot.send(action(BuilderToolAction::SelectionCopy)),
            60 => bot.send(BuilderToolRotateClipboard { angle: 90, axis: Axis::Y }),
            75 => bot.send(BuilderToolPasteClipboard { x: x + 2 * CUBE_SIDE, y, z: z + CUBE_SIDE / 2 }),
            120 | 150 => bot.send(action(BuilderToolAction::HistoryUndo)),
            _ => {}
        }
        true
    }

    /// Walks, digs out the ground beside it, and puts back what it has picked up.
    fn dig(&mut self, bot: &mut Mirror) -> bool {
        match self.step {
            1 => {
                let feet = BlockPos::containing(bot.position().unwrap_or_default());
                self.target = BlockPos::new(feet.x + 1, feet.y - 1, feet.z);
            }
            2..100 if !bot.is_clicking() && bot.block(self.target).is_some_and(|block| block != "Empty") => {
                bot.hit_block(self.target);
            }
            125 => {
                if let Some(&(_, slot)) = bot.items().keys().find(|(section, _)| *section == HOTBAR) {
                    bot.select_slot(slot);
                    bot.place_block(self.target, BlockRotation::default());
                }
            }
            _ => {}
        }
        self.step > 130
    }
}
