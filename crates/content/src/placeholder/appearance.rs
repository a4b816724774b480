//! How placeholders are drawn.

use hylith_protocol::packets;

use crate::{BlockType, DrawType, FluidType, block_appearance, fluid};

/// How clients draw placeholders. It names only files that they have.
#[derive(Debug, Clone)]
pub(crate) struct PlaceholderAppearance {
    block: packets::BlockType,
    has_model: bool,
}

impl PlaceholderAppearance {
    pub(crate) fn plain() -> Self {
        Self { block: block_appearance::plain(), has_model: true }
    }

    /// The appearance under a recording: the textures of its block `Unknown`, and no model, because its clients lack
    /// the starter pack's.
    pub(crate) fn like(unknown: &packets::BlockType) -> Self {
        let plain = block_appearance::plain();
        let block = packets::BlockType {
            cube_textures: unknown.cube_textures.clone().or(plain.cube_textures),
            model_texture: unknown.model_texture.clone().or(plain.model_texture),
            ..plain
        };
        Self { block, has_model: false }
    }

    pub(super) fn block(&self, block: &BlockType) -> packets::BlockType {
        let mut packet = block_appearance::packet(block, self.block.clone(), 0, Vec::new(), false);
        if !self.has_model && matches!(block.draw_type, DrawType::Model | DrawType::CubeWithModel) {
            packet.draw_type = if block.is_solid() { packets::DrawType::Cube } else { packets::DrawType::Empty };
            packet.model = None;
        }
        packet
    }

    pub(super) fn fluid(&self, fluid: &FluidType) -> packets::Fluid {
        let cube_textures = self.block.cube_textures.clone();
        fluid.packet(packets::Fluid { cube_textures, ..fluid::default_appearance() }, Vec::new())
    }
}
