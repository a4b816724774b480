use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;

use crate::{console, flat, say};

#[test]
fn chat_reaches_everyone_as_text() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server[ada].forget();
    say(&mut server, bob, "<b>{username}</b>");
    assert!(server[ada].heard("server.chat.playerMessage username=Bob message=<b>{username}</b>"));
    assert!(!server[ada].received::<ServerMessage>()[0].message.as_ref().unwrap().markup_enabled);
    console(&mut server, "say  good   morning");
    server.tick(1);
    assert!(server[bob].heard("[Server] good   morning"));
}

#[test]
fn bad_lines_and_floods_do_not_reach_others() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server[ada].forget();
    assert!(say(&mut server, bob, "one\n[INFO] two").contains("control characters"));
    assert!(say(&mut server, bob, ".hidden").contains("dot"));
    for _ in 0..100 {
        server[bob].say("spam");
    }
    server.tick(1);
    assert_eq!(server[ada].received::<ServerMessage>().len(), 20);
    assert!(server[bob].heard("too fast"));
    say(&mut server, bob, "");
    assert_eq!(server[bob].farewell(), Some("server.general.disconnect.invalidChatMessage"));
}

#[test]
fn commands_need_their_permission() {
    let mut server = flat();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    for line in ["/setblock 0 5 0 Rock_Stone", "/tp 0 9 0", "/STOP", "/save", "/say hi"] {
        assert!(say(&mut server, bob, line).contains("it needs the permission hytale.command."), "{line}");
    }
    assert_eq!((server[bob].block(BlockPos::new(0, 5, 0)), server.server().is_stopping()), (Some("Empty"), false));
    assert_eq!(say(&mut server, bob, "/who"), "2 online: Ada, Bob");
    server[bob].forget();
    say(&mut server, bob, "/help");
    assert_eq!(server[bob].received::<ServerMessage>().len(), 2);
    let commands = server.server().commands(&hylith_server::Sender::Console).count();
    assert!(commands > 2);
    assert_eq!(console(&mut server, "help").lines().count(), commands);
    assert_eq!(say(&mut server, ada, "/setblok"), "There is no command \"setblok\". Did you mean /setblock?");
    say(&mut server, ada, "/stop");
    assert!(server.server().is_stopping());
}

#[test]
fn a_command_waits_for_the_one_before_it() {
    let mut server = flat();
    let ada = server.join("Ada");
    for line in ["/tp 5000.5 3 0.5", "/setblock ~ ~-1 ~ Rock_Stone", "/save"] {
        server[ada].say(line);
    }
    server.tick_until(|server| server[ada].heard("Saved."));
    let mut server = server.crash().start();
    let ada = server.join("Ada");
    assert_eq!(server[ada].block(BlockPos::new(5000, 2, 0)), Some("Rock_Stone"));
}
