use hylith_harness::Harness;
use hylith_protocol::packets::ServerMessage;

const PEBBLE: &str = "mods/Stones/Server/Item/Items/Pebble.json";

#[test]
fn operators_are_told_in_chat_what_a_reload_has_refused() {
    let builder = Harness::minimal().flat().operator("Ada");
    let builder = builder.file("mods/Stones/manifest.json", r#"{"Group": "Test", "Name": "Stones"}"#);
    let pebble = builder.dir().join(PEBBLE);
    let mut server = builder.file(PEBBLE, r#"{"MaxStack": 5}"#).start();
    let (ada, bob) = (server.join("Ada"), server.join("Bob"));
    server.tick(4);
    for (text, is_refused) in [(r#"{"MaxStack": 25}"#, false), (r#"{"MaxStack": }"#, true)] {
        server[ada].forget();
        server[bob].forget();
        std::fs::write(&pebble, text).unwrap();
        server.server().reload();
        server.tick(2);
        assert_eq!(server[ada].heard("Pebble.json:1:14: error[json-syntax]"), is_refused);
        assert_eq!(server[ada].received::<ServerMessage>().len(), if is_refused { 2 } else { 0 });
        assert_eq!(server[bob].received::<ServerMessage>().len(), 0);
    }
}
