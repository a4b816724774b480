use hylith_protocol::{AnyPacket, Frames};
use hylith_voxel::wire::*;
use hylith_voxel::*;

use crate::section::random_section;

const POS: SectionPos = SectionPos::new(-3, 4, 9);

/// The byte strings of `SetChunk`, `SetFluids` and `SetChunkEnvironments`.
fn strings(frames: &Frames) -> [Option<Vec<u8>>; 3] {
    let mut strings = [None, None, None];
    for packet in frames.packets().unwrap() {
        let (index, at, data) = match packet {
            AnyPacket::SetChunk(p) => {
                assert_eq!((p.local_light.as_deref(), p.global_light.as_deref()), (Some(&[0][..]), None));
                (0, SectionPos::new(p.x, p.y, p.z), p.data.clone())
            }
            AnyPacket::SetFluids(p) => (1, SectionPos::new(p.x, p.y, p.z), p.data.clone()),
            AnyPacket::SetChunkEnvironments(p) => (2, SectionPos::new(p.x, p.y, p.z), Some(p.environments.clone())),
            other => panic!("{other:?}"),
        };
        assert_eq!(at, POS);
        strings[index] = data.map(|data| data.to_vec());
    }
    strings
}

fn decode([blocks, fluids, environments]: &[Option<Vec<u8>>; 3]) -> Result<Section, DecodeError> {
    let mut section = Section::new();
    decode_blocks(&mut section, blocks.as_deref())?;
    decode_fluids(&mut section, fluids.as_deref())?;
    decode_environments(&mut section, environments.as_deref().unwrap_or_default())?;
    Ok(section)
}

#[test]
fn air_has_no_data_and_no_fluid_packet() {
    assert_eq!(strings(&section_frames(POS, &Section::new()).unwrap()), [None, None, Some(vec![0, 0])]);
    assert_eq!(strings(&set_fluids_frame(POS, &Section::new()).unwrap())[1], Some(vec![0, 0]));
}

#[test]
fn bytes_are_laid_out_as_clients_read_them() {
    let mut section = Section::new();
    let cell = CellIndex::at(1, 0, 0);
    section.set_block(cell, BlockId(9).into());
    section.set_block(cell, BlockId(7).into());
    section.set_fluid(cell, Fluid::new(FluidId(2), 8));
    section.set_environment(CellIndex::at(0, 31, 0), EnvironmentId(300));
    let [blocks, fluids, environments] = strings(&section_frames(POS, &section).unwrap()).map(Option::unwrap);

    let palette = |id| [&[1, 2, 0, 0, 0, 0, 0, 0, 0xff, 0x7f, 1, id, 0, 0, 0, 1, 0, 0x01][..], &[0; 16383]].concat();
    assert!(blocks == [&palette(7)[..], &[0, 0]].concat());
    assert!(fluids == [&palette(2)[..], &[1, 0x80], &[0; 16383]].concat());
    assert!(environments == [&[1, 1, 30, 0, 0xac, 0x02][..], &[0; 2046]].concat());
}

#[test]
fn random_sections_come_back_the_same() {
    for (seed, kinds) in (0..).zip([2, 3, 16, 17, 200, 5000]) {
        let mut section = random_section(seed, kinds);
        for cell in CellIndex::all() {
            section.set_support(cell, 0);
            section.set_ticking(cell, false);
        }
        assert!(decode(&strings(&section_frames(POS, &section).unwrap())).unwrap() == section, "seed {seed}");
    }
}

#[test]
fn a_column_comes_back_the_same() {
    let mut column = Column::new();
    column.set_heights(|x, z| (x != 5).then_some(x * 9 + z));
    column.set_tints(&std::array::from_fn(|at| 0xff00_0000 | (at as u32 * 77)));
    let packets = column_frame(ChunkPos::new(-1, 2), &column).unwrap().packets().unwrap();
    let [AnyPacket::SetColumn(packet)] = &packets[..] else { panic!("{packets:?}") };
    assert_eq!((packet.x, packet.z, packet.heightmap[5], packet.heightmap[33]), (-1, 2, i32::MIN, 10));
    assert_eq!(decode_column(packet).unwrap(), column);
}

#[test]
fn damaged_data_is_an_error_or_a_whole_section() {
    let mut rng = fastrand::Rng::with_seed(4);
    let good = strings(&section_frames(POS, &random_section(2, 20)).unwrap());
    let mut errors = 0;
    for _ in 0..600 {
        let mut bad = good.clone();
        let data = bad[rng.usize(..3)].as_mut().unwrap();
        let reach = if rng.bool() { 200 } else { data.len() };
        let at = rng.usize(..reach);
        if rng.u8(..4) == 0 {
            data.truncate(at);
        } else {
            data[at] = rng.u8(..);
        }
        match decode(&bad) {
            Ok(section) => assert_eq!(section.block_counts().map(|(_, count)| count).sum::<usize>(), CELLS),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > 200, "{errors}");
}
