//! How placeholders are drawn.

use hylith_protocol::packets;

use crate::{BlockType, DrawType, FluidType, block_look, fluid};

/// How clients draw placeholders. It names only files that they have.
#[derive(Debug, Clone)]
pub(crate) struct StandInLook {
    block: packets::BlockType,
    has_model: bool,
}

impl StandInLook {
    pub(crate) fn plain() -> Self {
        Self { block: block_look::plain(), has_model: true }
    }

    /// With the textures of a recording's `Unknown`. Its clients lack the starter pack's model.
    pub(crate) fn like(unknown: &packets::BlockType) -> Self {
        let plain = block_look::plain();
        let block = packets::BlockType {
            cube_textures: unknown.cube_textures.clone().or(plain.cube_textures),
            model_texture: unknown.model_texture.clone().or(plain.model_texture),
            ..plain
        };
        Self { block, has_model: false }
    }

    pub(super) fn block(&self, block: &BlockType) -> packets::BlockType {
        let mut packet = block_look::packet(block, self.block.clone(), 0, Vec::new());
        if !self.has_model && matches!(block.draw_type, DrawType::Model | DrawType::CubeWithModel) {
            packet.draw_type = if block.is_solid() { packets::DrawType::Cube } else { packets::DrawType::Empty };
            packet.model = None;
        }
        packet
    }

    pub(super) fn fluid(&self, fluid: &FluidType) -> packets::Fluid {
        let cube_textures = self.block.cube_textures.clone();
        fluid.packet(packets::Fluid { cube_textures, ..fluid::plain_look() }, Vec::new())
    }
}
