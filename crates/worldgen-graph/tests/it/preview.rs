//! Pictures of land.

use hylith_worldgen_graph::preview::{Request, View, draw};
use serde_json::json;

use crate::support::*;

/// West of x = 0 is `Low`, of dirt below y = 10, and east of it `Land`, of stone below y = 100.
fn two_biomes() -> Files {
    let structure = json!({
        "Type": "NoiseRange", "DefaultBiome": "Land", "Biomes": [{"Biome": "Low", "Min": -1e9, "Max": -1}],
        "Density": {"Type": "XValue"}, "DefaultTransitionDistance": 2,
    });
    let mut low = stone(below(10.0));
    low["MaterialProvider"]["Solid"] = block("Soil_Dirt");
    vec![
        file("WorldStructures/Test.json", structure),
        file("Biomes/Land.json", stone(below(100.0))),
        file("Biomes/Low.json", low),
    ]
}

#[test]
fn each_view_shows_the_land_in_its_place() {
    let generator = load(&content(&[two_biomes()]));
    let picture =
        |view, scale| draw(&generator, &Request { view, centre: [10 * scale as i32, 7], size: 40, scale }).unwrap();

    let biomes = picture(View::Biomes, 100);
    assert_eq!((biomes.size, biomes.corner), ([40, 40], [-1000, -1993]));
    assert_eq!(
        biomes.legend.iter().map(|entry| (&*entry.biome, entry.share)).collect::<Vec<_>>(),
        [("Land", 0.75), ("Low", 0.25)]
    );
    assert_eq!(
        [biomes.pixels[39 * 40 + 9], biomes.pixels[39 * 40 + 10]],
        [biomes.legend[1].color, biomes.legend[0].color]
    );

    let (above, cut) = (picture(View::Above, 3), picture(View::CutAlongX, 3));
    assert_eq!(cut.size, [40, 320]);
    let in_cut = |x: usize, y: usize| cut.pixels[(319 - y) * 40 + x];
    let (dirt, stone, sky) = (above.pixels[2], above.pixels[38], in_cut(0, 319));
    assert!(dirt != stone && stone != sky);
    assert_eq!([in_cut(2, 9), in_cut(2, 10), in_cut(38, 99), in_cut(38, 100)], [dirt, sky, stone, sky]);
    assert!(picture(View::CutAlongZ, 3).pixels[220 * 40..].iter().all(|&pixel| pixel == stone));
}

#[test]
fn a_request_beyond_the_limits_is_an_error() {
    let generator = load(&content(&[two_biomes()]));
    for (centre, size, scale) in [([0, 0], 0, 1), ([0, 0], 5000, 1), ([0, 0], 1, 0), ([i32::MIN, 0], 4096, 256)] {
        assert!(draw(&generator, &Request { view: View::Above, centre, size, scale }).is_err());
    }
}
