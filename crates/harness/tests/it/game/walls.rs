//! Which steps walls, floors and ceilings stop.

use glam::DVec3;

use super::Game;

/// Whether Ada, among stone at these cells, is allowed the step. The ground is at y 0.
fn may_step(stone: &[[i32; 3]], from: [f64; 3], to: [f64; 3]) -> bool {
    let mut game = Game::new();
    for [x, y, z] in stone {
        game.run(&format!("setblock {x} {y} {z} Rock_Stone"));
    }
    game.run(&format!("tp Ada {} {} {}", from[0], from[1], from[2]));
    game.tick(4);
    game.act(|ada| ada.move_to(to.into()));
    game.tick(4);
    game.ada().position() == Some(DVec3::from(to))
}

#[test]
fn no_step_passes_a_wall_by_rising_or_falling() {
    let wall = [[3, 1, 0], [3, 2, 0], [3, 3, 0]];
    for (from, to) in [(1.0, 2.0), (1.0, 3.0), (2.0, 1.0)] {
        assert!(!may_step(&wall, [2.5, from, 0.5], [4.5, to, 0.5]), "{from} to {to}");
    }
    assert!(!may_step(&wall[..2], [0.5, 1.0, 0.5], [4.5, 2.0, 0.5]));
}

#[test]
fn no_step_passes_a_floor_a_ceiling_or_two_corners_that_touch() {
    assert!(!may_step(&[[3, 4, 0]], [3.5, 5.0, 0.5], [3.5, 1.0, 0.5]));
    assert!(!may_step(&[[3, 4, 0]], [3.5, 1.0, 0.5], [3.5, 5.0, 0.5]));
    assert!(!may_step(&[[4, 1, 0], [4, 2, 0], [3, 1, 1], [3, 2, 1]], [3.7, 1.0, 0.7], [4.3, 1.0, 1.3]));
}

#[test]
fn steps_that_go_round_an_edge_pass() {
    let ledge = [[3, 1, 0], [3, 2, 0], [4, 1, 0], [4, 2, 0]];
    assert!(may_step(&ledge, [2.5, 1.0, 0.5], [4.5, 3.0, 0.5]), "up a ledge");
    assert!(may_step(&ledge, [4.5, 3.0, 0.5], [2.5, 1.0, 0.5]), "down a ledge");
    assert!(may_step(&[[3, 1, 0]], [2.5, 1.0, 0.5], [4.5, 1.0, 0.5]), "over one block");
    assert!(may_step(&[[3, 2, 0]], [2.5, 1.0, 0.5], [4.5, 1.0, 0.5]), "under one block");
    assert!(may_step(&[[4, 1, 0], [4, 2, 0]], [3.7, 1.0, 0.7], [4.3, 1.0, 1.3]), "round a corner");
}
