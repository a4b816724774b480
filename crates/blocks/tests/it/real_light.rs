//! Our light against the light that the game stored.

use std::fs;

use bson::Document;
use hylith_content::Content;
use hylith_storage::{Chunk, InternedNames, Names};
use hylith_voxel::codec::{self, DecodeError, Endian::Big, Reader};
use hylith_voxel::{
    BlockId, CellIndex, FluidId, LightLevels, Opacity, Optics, Section, SectionLight, SectionPos, Surroundings,
};

use crate::real::worlds;

/// Stands for the rest of the column, which a section's own stored light leaves out.
const WALL: BlockId = BlockId(u32::MAX);

/// The starter pack's optics. What it lacks is taken to be as dark as can be, or as bright.
struct Bound {
    blocks: Vec<Option<(Opacity, LightLevels)>>,
    fluids: Vec<Option<LightLevels>>,
    unknown: (Opacity, LightLevels),
}

impl Bound {
    fn new(content: &Content, names: &InternedNames, unknown: (Opacity, LightLevels)) -> Self {
        let glow = |light: Option<hylith_content::Light>| {
            light.map_or(LightLevels::DARK, |light| LightLevels::new(light.red, light.green, light.blue, 0))
        };
        let blocks = (0..).map_while(|id| names.block_name(BlockId(id))).map(|name| content.block_id(&name));
        let fluids = (0..).map_while(|id| names.fluid_name(FluidId(id))).map(|name| content.fluid_id(&name));
        Self {
            blocks: blocks.map(|id| id.map(|id| (content.block(id).opacity, glow(content.block(id).light)))).collect(),
            fluids: fluids.map(|id| id.map(|id| glow(content.fluid(id).light))).collect(),
            unknown,
        }
    }
}

impl Optics for Bound {
    fn block(&self, id: BlockId) -> (Opacity, LightLevels) {
        self.blocks
            .get(id.0 as usize)
            .map_or((Opacity::Solid, LightLevels::DARK), |known| known.unwrap_or(self.unknown))
    }

    fn fluid(&self, id: FluidId) -> LightLevels {
        self.fluids[id.0 as usize].unwrap_or(self.unknown.1)
    }
}

fn documents(region: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let int = |at: usize| u32::from_be_bytes(*region[at..].first_chunk().unwrap()) as usize;
    let starts = (0..1024).filter_map(move |slot| Some(4128 + int(32 + slot * 4).checked_sub(1)? * 4096));
    starts.map(move |start| zstd::decode_all(&region[start + 8..][..int(start + 4)]).unwrap())
}

fn read_tree(reader: &mut Reader<'_>, cells: usize, out: &mut Vec<u16>) {
    let mask = reader.u8().unwrap();
    for child in 0..8 {
        match mask >> child & 1 {
            1 => read_tree(reader, cells / 8, out),
            _ => out.extend(std::iter::repeat_n(reader.u16(Big).unwrap(), cells / 8)),
        }
    }
}

/// The light that a section got from its own cells, if it is stored and up to date.
fn local_light(data: &[u8]) -> Result<Option<Vec<u16>>, DecodeError> {
    let (reader, section) = (&mut Reader::new(&data[4..]), &mut Section::new());
    let name = |reader: &mut Reader<'_>| reader.u16(Big).and_then(|length| reader.take(length.into()).map(drop));
    if codec::read_blocks(section, reader, Big, name, |()| Ok::<_, DecodeError>(BlockId::UNKNOWN))? {
        codec::read_ticking(section, reader)?;
    }
    codec::read_fillers(section, reader, Big, |reader| reader.u16(Big).map(u32::from))?;
    codec::read_rotations(section, reader, Big, |reader| reader.u8().map(u32::from))?;
    let (change, mut cells) = (reader.array::<2>()?, Vec::new());
    if !reader.flag()? || data[data.len() - 4..][..2] != change {
        return Ok(None);
    }
    reader.take(4)?;
    read_tree(reader, 32_768, &mut cells);
    Ok(Some(cells))
}

#[test]
#[ignore = "needs ../shared"]
fn light_matches_what_the_game_stored() {
    let content = Content::starter().unwrap();
    let (mut sections, mut known_sections, mut exact, mut partial, mut wrong) = (0, 0, 0, 0, Vec::new());
    let regions = worlds().into_iter().flat_map(|world| fs::read_dir(world.join("chunks")).unwrap());
    for region in regions.map(|region| region.unwrap().path()) {
        for bytes in documents(&fs::read(&region).unwrap()) {
            let document = Document::from_reader(&bytes[..]).unwrap();
            let column = document.get_document("Components").unwrap().get_document("ChunkColumn").unwrap();
            for (y, holder) in (0..).zip(column.get_array("Sections").unwrap()) {
                let block = holder.as_document().and_then(|holder| holder.get_document("Components").ok());
                let Some(block) = block.and_then(|components| components.get_document("Block").ok()) else { continue };
                let Some(stored) = local_light(block.get_binary_generic("Data").unwrap()).unwrap() else { continue };

                let names = InternedNames::new();
                let mut column = Chunk::from_document(&bytes, &names).unwrap().column;
                (0..10).filter(|&other| other != y).for_each(|other| column.set_section(other, Section::filled(WALL)));
                let (section, mut alone) = (column.section(y).clone(), Surroundings::default());
                alone[1][1] = Some(column);
                let bounds = [(Opacity::Solid, 0), (Opacity::Transparent, 15)]
                    .map(|(opacity, n)| Bound::new(&content, &names, (opacity, LightLevels::new(n, n, n, 0))));
                let [low, high] = bounds.each_ref().map(|b| SectionLight::compute(SectionPos::new(0, y, 0), &alone, b));
                sections += 1;
                known_sections +=
                    usize::from(section.block_counts().all(|(id, _)| bounds[0].blocks[id.0 as usize].is_some()));
                for (cell, shift) in CellIndex::all().flat_map(|cell| [0, 4, 8, 12].map(|shift| (cell, shift))) {
                    let [low, stored, high] =
                        [low.get(cell).bits(), stored[cell.index()], high.get(cell).bits()].map(|n| n >> shift & 15);
                    // An unknown block may also dim what enters it.
                    let low = low.saturating_sub(bounds[0].blocks[section.block_id(cell).0 as usize].is_none().into());
                    exact += usize::from(low == high);
                    partial += usize::from(low == high && (1..15).contains(&low));
                    if !(low..=high).contains(&stored) {
                        let block = names.block_name(section.block_id(cell));
                        wrong.push(format!("{region:?} {y} {cell:?} {block:?} bit {shift}: {low} {stored} {high}"));
                    }
                }
            }
        }
    }
    println!("{sections} sections, {known_sections} wholly known; {exact} exact levels, {partial} of them 1 to 14");
    let samples: Vec<_> = wrong.iter().step_by(wrong.len() / 20 + 1).collect();
    assert!(wrong.is_empty(), "{} levels differ, such as {samples:#?}", wrong.len());
    assert!(known_sections > 0 && partial > 1000);
}
