use hylith_content::{Content, InternError, PlaceholderMark};
use hylith_protocol::packets::{UpdateBlockTypes, UpdateEnvironments, UpdateFluids, UpdateType};
use hylith_voxel::{BlockId, Opacity};

use crate::packet;

#[test]
fn undefined_names_keep_their_spelling_and_act_by_rule() {
    let content = Content::starter().unwrap();
    assert_eq!(content.intern_block("Rock_Stone").ok(), content.block_id("Rock_Stone"));
    assert_eq!(content.intern_block("EMPTY"), Ok(BlockId::EMPTY));
    assert_eq!(content.placeholder_mark(), PlaceholderMark::default());
    for (name, solid, opacity) in [
        ("Mod_Pillar", true, Opacity::Solid),
        ("Plant_Odd", false, Opacity::Transparent),
        ("*Plant_Odd_State_Definitions_Ripe", false, Opacity::Transparent),
        ("plant_leaves_oak", false, Opacity::Cutout),
    ] {
        let id = content.intern_block(name).unwrap();
        let block = content.block(id);
        assert_eq!((&*block.name, block.is_solid(), block.opacity, block.is_placeholder), (name, solid, opacity, true));
        assert_eq!(content.intern_block(name), Ok(id));
    }
    assert_eq!(content.block_id("mod_pillar"), content.intern_block("Mod_Pillar").ok());
    assert_eq!(content.environment(content.intern_environment("Env_Gone").unwrap()).spawn_density, 0.175);
}

#[test]
fn announcements_cover_exactly_what_is_new() {
    let content = Content::starter().unwrap();
    let first = content.intern_block("First").unwrap().0 as i32;
    assert_eq!(packet::<UpdateBlockTypes>(&content.setup().registries()).max_id, first);
    let (_, mark) = content.announce_placeholders(PlaceholderMark::default());
    assert!(content.announce_placeholders(mark).0.is_empty());

    content.intern_block("Second").unwrap();
    let (fluid, environment) = (content.intern_fluid("Tar").unwrap(), content.intern_environment("Env_Gone").unwrap());
    let (frames, later) = content.announce_placeholders(mark);
    assert!(later > mark);
    let blocks: UpdateBlockTypes = packet(&frames);
    assert_eq!((blocks.r#type, blocks.max_id), (UpdateType::AddOrUpdate, first + 2));
    let listed: Vec<_> =
        blocks.block_types.unwrap().into_iter().map(|(index, block)| (index, block.name.unwrap())).collect();
    assert_eq!(listed, [(first + 1, "Second".to_owned())]);
    assert_eq!(packet::<UpdateFluids>(&frames).max_id, fluid.0 as i32 + 1);
    assert_eq!(packet::<UpdateEnvironments>(&frames).max_id, environment.0 as i32 + 1);
    let all: UpdateBlockTypes = packet(&content.announce_placeholders(PlaceholderMark::default()).0);
    assert_eq!(all.block_types.unwrap().len(), 2);
}

#[test]
fn threads_agree_and_the_mark_covers_every_returned_index() {
    let content = Content::starter().unwrap();
    let work = || {
        let (mut mark, mut announced) = (PlaceholderMark::default(), 0);
        let intern = |at| {
            let id = content.intern_block(&format!("Block_{at}")).unwrap();
            if content.placeholder_mark() > mark {
                let (frames, now) = content.announce_placeholders(mark);
                (mark, announced) = (now, packet::<UpdateBlockTypes>(&frames).max_id);
            }
            assert!((id.0 as i32) < announced);
            id
        };
        (0..200).map(intern).collect::<Vec<_>>()
    };
    let results = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|thread| thread.join().unwrap()));
    assert!(results.iter().all(|ids| *ids == results[0]));
    assert_eq!(content.block(results[0][199]).name, "Block_199");
}

#[test]
fn placeholders_are_limited_and_a_full_list_still_encodes() {
    let content = Content::starter().unwrap();
    assert!(matches!(content.intern_block(""), Err(InternError::BadName { .. })));
    assert!(matches!(content.intern_block(&"x".repeat(513)), Err(InternError::BadName { .. })));
    let accepted = (0..).take_while(|at| content.intern_fluid(&format!("Fluid_{at}")).is_ok()).count();
    assert_eq!(accepted, 32_768);
    assert!(content.intern_fluid("Fluid_0").is_ok() && content.intern_block("Other").is_ok());
    let fluids: UpdateFluids = packet(&content.announce_placeholders(PlaceholderMark::default()).0);
    assert_eq!(fluids.fluids.unwrap().len(), accepted);
}
