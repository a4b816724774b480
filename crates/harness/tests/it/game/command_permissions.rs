//! Whom the commands of this crate may be used on.

use super::Game;

#[test]
fn a_command_on_another_player_needs_its_own_permission() {
    let mut game = Game::new();
    game.join("Boss");
    game.run("perm user group add Ada hytale:ServerEditor");
    for line in ["give Boss Rock_Stone", "gamemode creative Boss", "effect clear Boss", "effect list Boss", "kill Boss"]
    {
        let node = format!("hytale.command.{}.other", line.split(' ').next().unwrap());
        game.ada().forget();
        game.act(|ada| ada.say(&format!("/{line}")));
        assert!(game.ada().heard(&node), "{line}");
    }
    assert!(game.health("Boss") > 0.0);
    game.act(|ada| ada.say("/gamemode creative"));
    assert!(game.ada().heard("Ada is in creative mode."));
    game.run("perm user add Ada hytale.command.kill.other");
    game.act(|ada| ada.say("/kill Boss"));
    assert_eq!(game.health("Boss"), 0.0);
}
