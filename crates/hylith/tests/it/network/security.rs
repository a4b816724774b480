//! A store that takes only TLS, and whose users have only some rights.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::STONE;
use super::cluster::Store;
use super::visits::{ask, enter, give, go, refusal};
use crate::process::{Served, command};
use crate::{flat_folder, write};

/// The rights that the manual tells operators to give.
fn documented_rights() -> String {
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/networks.md")).unwrap();
    page.lines().find_map(|line| line.strip_prefix("ACL SETUSER hylith on >PASSWORD ")).unwrap().into()
}

fn pem(kind: &str, bytes: &[u8]) -> String {
    format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(bytes))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server on PATH"]
async fn the_documented_rights_are_enough_over_tls_and_a_missing_one_is_named_at_the_join() {
    let (mut store, rights) = (Store::new(true), documented_rights());
    store.kill();
    for name in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        write(store.dir.path(), &format!("{name}.crt"), pem("CERTIFICATE", made.cert.der()));
        write(store.dir.path(), &format!("{name}.key"), pem("PRIVATE KEY", &made.signing_key.serialize_der()));
    }
    let (port, no_channels) = (store.port, rights.replace("&hylith:*", "resetchannels"));
    let config = format!(
        "bind 127.0.0.1\nport 0\ntls-port {port}\ntls-cert-file own.crt\ntls-key-file own.key\ntls-auth-clients no\n\
         appendonly yes\nuser default off\nuser hylith on >sesame {rights}\nuser deaf on >sesame {no_channels}\n"
    );
    write(store.dir.path(), "store.conf", config);
    store.start_with(&["store.conf"]);
    let member = |name: &str, user: &str, trusted: &str| {
        let (dir, url) = (flat_folder(), format!("rediss://{user}:sesame@127.0.0.1:{port}"));
        let flags = "serve --auth-mode insecure --bind 127.0.0.1:0 --dashboard off --group all --name";
        let mut server = command(dir.path(), &flags.split(' ').chain([name, "--network", &url]).collect::<Vec<_>>());
        server.env("SSL_CERT_FILE", store.dir.path().join(trusted)).env_remove("SSL_CERT_DIR");
        (Served::watch(server.spawn().unwrap()), dir)
    };
    let joined = |name| {
        let (mut served, dir) = member(name, "hylith", "own.crt");
        let (mut address, mut has_joined) = (None, false);
        while address.is_none() || !has_joined {
            let line = served.wait_for("");
            has_joined |= line.contains("Joined the network");
            address = address.or_else(|| line.split_once("Listening on ")?.1.parse().ok());
        }
        served.address = address.unwrap();
        (served, dir)
    };
    let (mut a, b) = (joined("a"), joined("b"));

    let denial = member("c", "deaf", "own.crt").0.wait_for("the store's user lacks a right");
    assert!(denial.contains(&rights) && !denial.contains("sesame"), "{denial}");
    member("d", "hylith", "other.crt").0.wait_for("certificate");

    let (mut ada, mut bob) =
        (enter(a.0.address, "Ada", None).await.unwrap(), enter(b.0.address, "Bob", None).await.unwrap());
    ask(&mut ada, "hello over there", "hello over there").await.unwrap();
    bob.until(|seen| seen.heard("hello over there")).await.unwrap();
    give(&mut ada, 7).await.unwrap();
    ask(&mut ada, "/save", "Saved").await.unwrap();
    let mut ada = go(ada, "b").await.unwrap();
    assert_eq!(ada.count(STONE), 7);
    ask(&mut ada, "/who", "Bob").await.unwrap();
    ada.leave().await;

    a.0.type_line("tempban Bob 2h flying");
    assert!(bob.until_closed().await.to_string().contains("flying"));
    assert!(refusal(enter(b.0.address, "Bob", None).await).contains(" until 2"));
    a.0.type_line("banlist");
    assert!(a.0.wait_for("by the console").contains(", until 2"));
}
