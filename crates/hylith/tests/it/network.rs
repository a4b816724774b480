//! Several `hylith` processes on a real store.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_net::AuthMode;
use hylith_network::{Network, NetworkPlugin, Options};
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::{ClientReferral, Connect, HostAddress};
use redis::Commands;
use ring::hmac;
use serde_json::json;
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::disk::{self, items};
use crate::process::{Served, run};
use crate::{flat_folder, released, write};

const JOINED: &str = "Joined the network";
const STONE: &str = "Rock_Stone";

struct Store {
    dir: TempDir,
    port: u16,
    is_durable: bool,
    child: Option<Child>,
}

struct Member {
    dir: TempDir,
    flags: Vec<String>,
    served: Served,
}

impl Store {
    fn new(is_durable: bool) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut store = Self { dir: tempfile::tempdir().unwrap(), port, is_durable, child: None };
        store.start();
        store
    }

    fn start(&mut self) {
        let (port, appendonly) = (self.port.to_string(), if self.is_durable { "yes" } else { "no" });
        let flags = ["--bind", "127.0.0.1", "--port", &port, "--appendonly", appendonly, "--appendfsync", "always"];
        let start = |name| Command::new(name).args(flags).current_dir(&self.dir).stdout(Stdio::null()).spawn().ok();
        self.child = ["valkey-server", "redis-server"].into_iter().find_map(start);
        assert!(self.child.is_some(), "neither valkey-server nor redis-server is on PATH");
    }

    fn kill(&mut self) {
        self.child.take().into_iter().for_each(|mut child| _ = child.kill().and(child.wait()));
    }

    fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    fn member(&self, name: &str, flags: &[&str]) -> Member {
        self.member_in(flat_folder(), name, flags)
    }

    fn member_in(&self, dir: TempDir, name: &str, flags: &[&str]) -> Member {
        let url = self.url();
        let flags = [&["--dashboard", "off", "--network", &url, "--name", name], flags].concat();
        let served = Served::start_with(dir.path(), &flags);
        let member = Member { dir, flags: flags.into_iter().map(Into::into).collect(), served };
        if !self.is_durable {
            member.served.expect("has no append-only persistence");
        }
        member.served.expect(JOINED);
        member
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Member {
    fn rejoined(&self) {
        self.served.wait_for(JOINED);
    }

    fn restart(&mut self) {
        _ = self.served.child.kill().and(self.served.child.wait());
        self.served = Served::start_with(self.dir.path(), &Vec::from_iter(self.flags.iter().map(String::as_str)));
        self.served.expect(JOINED);
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.served.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    async fn join(&self, name: &str) -> Result<Bot, BotError> {
        enter(self.served.address, name, None).await
    }
}

async fn open(address: SocketAddr, name: &str, ticket: Option<&[u8]>) -> Result<Bot, BotError> {
    let mut profile = Profile::named(name);
    profile.view_radius = 1;
    let mut bot = Connector::new(address)?.open(profile).await?;
    let referral_source = ticket.map(|_| HostAddress { host: "127.0.0.1".into(), port: 1 });
    bot.send(Connect {
        referral_data: ticket.map(|ticket| ticket.to_vec().into()),
        referral_source,
        ..Bot::greeting()
    });
    Ok(bot)
}

/// Logs in, and returns once the inventory is known.
async fn enter(address: SocketAddr, name: &str, ticket: Option<&[u8]>) -> Result<Bot, BotError> {
    let mut bot = open(address, name, ticket).await?;
    bot.until(|seen| seen.position().is_some()).await?;
    ask(&mut bot, "/help say", "Shows a message").await.map(|()| bot)
}

async fn ask(bot: &mut Bot, line: &str, answer: &str) -> Result<(), BotError> {
    bot.say(line);
    bot.until(|seen| seen.heard(answer)).await
}

async fn give(bot: &mut Bot, count: i32) -> Result<(), BotError> {
    let wanted = bot.count(STONE) + count;
    bot.say(&format!("/give {STONE} {count}"));
    bot.until(|seen| seen.count(STONE) == wanted).await
}

async fn referral(bot: &mut Bot) -> Result<(SocketAddr, Vec<u8>), BotError> {
    let waiting = async {
        loop {
            if let AnyPacket::ClientReferral(referral) = bot.next().await? {
                let ClientReferral { host_to, data } = ClientReferral::clone(&referral);
                let HostAddress { host, port } = host_to.unwrap();
                return Ok((SocketAddr::new(host.parse().unwrap(), port.cast_unsigned()), data.unwrap().to_vec()));
            }
        }
    };
    timeout(Duration::from_secs(60), waiting).await.unwrap_or(Err(BotError::Timeout))
}

async fn follow(mut bot: Bot) -> Result<(SocketAddr, Bot), BotError> {
    let ((address, ticket), name) = (referral(&mut bot).await?, bot.profile().name.clone());
    Ok((address, enter(address, &name, Some(&ticket)).await?))
}

async fn go(mut bot: Bot, to: &str) -> Result<Bot, BotError> {
    bot.say(&format!("/server {to}"));
    Ok(follow(bot).await?.1)
}

fn refusal(outcome: Result<Bot, BotError>) -> String {
    outcome.err().unwrap().to_string()
}

#[test]
fn a_wrong_flag_is_named_and_a_password_is_not() {
    let dir = tempfile::tempdir().unwrap();
    let wrong = [
        ("http://:secret@127.0.0.1", "a", "URL is not valid"),
        ("redis://:secret@127.0.0.1:1", "a b", "name of a server"),
    ];
    for (url, name, text) in wrong {
        let ended = run(dir.path(), &["serve", "--auth-mode", "insecure", "--network", url, "--name", name], "");
        assert!(ended.code == 1 && ended.stderr.contains(text) && !ended.stderr.contains("secret"), "{}", ended.stderr);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_ticket_works_once_for_one_player_at_one_server_for_a_while() {
    let store = Store::new(false);
    let (lobby, arena) =
        (store.member("lobby", &[]), store.member("Arena-1", &["--group", "arenas", "--referred-only"]));
    assert!(refusal(arena.join("Ada").await).contains("only from another server"));
    let mut ada = lobby.join("Ada").await.unwrap();
    give(&mut ada, 5).await.unwrap();
    ask(&mut ada, "/server", "arena-1 (group arenas): 0 of 100 online").await.unwrap();
    ask(&mut ada, "/server nowhere", "No server or group").await.unwrap();
    ada.say("/server ARENAS");
    let (address, ticket) = referral(&mut ada).await.unwrap();
    assert_eq!(address, arena.served.address);

    let secret: Vec<u8> = redis::Client::open(store.url()).unwrap().get("hylith:1:secret").unwrap();
    let sign = |secret: &[u8], expires: u64| {
        let text =
            json!({"player": ada.profile().uuid, "target": "arena-1", "expires": expires, "id": ada.profile().uuid});
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), text.to_string().as_bytes());
        [tag.as_ref(), text.to_string().as_bytes()].concat()
    };
    let wrong = [
        (address, "Ada", sign(&[0; 32], u64::MAX), "is not from this network"),
        (address, "Ada", ticket[..20].to_vec(), "is not from this network"),
        (address, "Ada", sign(&secret, 1_000_000), "has expired"),
        (address, "Bea", ticket.clone(), "is another player's"),
        (lobby.served.address, "Ada", ticket.clone(), "is for another server"),
    ];
    for (address, name, ticket, why) in wrong {
        assert!(refusal(enter(address, name, Some(&ticket)).await).contains(why), "{why}");
    }
    let ada = enter(address, "Ada", Some(&ticket)).await.unwrap();
    assert!(refusal(enter(address, "Ada", Some(&ticket)).await).contains("has been used"));
    assert_eq!(ada.count(STONE), 0, "another group has another inventory");
    assert_eq!(go(ada, "lobby").await.unwrap().count(STONE), 5);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn items_are_conserved_while_servers_and_the_store_are_killed() {
    let (mut store, mut random) = (Store::new(true), fastrand::Rng::with_seed(8));
    let mut members = ["s0", "s1", "s2"].map(|name| store.member(name, &[]));
    let mut bots = Vec::new();
    for (index, name) in ["Ada", "Bea", "Cy", "Di"].into_iter().enumerate() {
        bots.push((index % 3, members[index % 3].join(name).await.unwrap()));
    }
    for round in 0..18 {
        // The fourth victim is the store.
        let victim = (round % 3 == 1).then(|| if round == 7 { 3 } else { random.usize(0..3) });
        let patience = Duration::from_secs(if victim.is_some() { 3 } else { 60 });
        let mut trips = JoinSet::new();
        for (from, mut bot) in bots.drain(..) {
            let (to, name, had) = ((from + random.usize(1..3)) % 3, bot.profile().name.clone(), bot.count(STONE));
            give(&mut bot, 1).await.unwrap();
            trips.spawn(async move { (name, had, from, to, timeout(patience, go(bot, &format!("s{to}"))).await) });
        }
        sleep(Duration::from_millis(random.u64(0..120))).await;
        match victim {
            Some(3) => {
                store.kill();
                store.start();
                members.iter().for_each(Member::rejoined);
            }
            Some(victim) => members[victim].restart(),
            None => {}
        }
        for (name, had, from, to, trip) in trips.join_all().await {
            let bot = match trip {
                Ok(Ok(bot)) if victim != Some(to) => bot,
                failed => {
                    assert!(victim.is_some(), "{name} in round {round}: {:?}", failed.map(Result::err));
                    members[to].join(&name).await.unwrap()
                }
            };
            let least = had + i32::from(victim != Some(from));
            assert!(
                (least..=had + 1).contains(&bot.count(STONE)),
                "{name} in round {round}: {had}, then {}",
                bot.count(STONE)
            );
            bots.push((to, bot));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn without_the_store_play_goes_on_and_even_a_stop_loses_nothing() {
    let mut store = Store::new(true);
    let [a, mut b, c] = ["a", "b", "c"].map(|name| store.member(name, &[]));
    let (mut ada, mut bea) = (a.join("Ada").await.unwrap(), b.join("Bea").await.unwrap());
    store.kill();
    give(&mut ada, 3).await.unwrap();
    give(&mut bea, 4).await.unwrap();
    ask(&mut ada, "/server b", "store cannot be reached").await.unwrap();
    assert!(refusal(c.join("Cy").await).contains("store cannot be reached"));
    b.served.type_line("stop");
    assert_eq!(b.served.child.wait().unwrap().code(), Some(1), "the operator is told that Bea is saved only there");

    store.start();
    b.restart();
    [&a, &c].into_iter().for_each(Member::rejoined);
    assert_eq!(go(ada, "c").await.unwrap().count(STONE), 3);
    assert_eq!(c.join("Bea").await.unwrap().count(STONE), 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_visit_to_another_group_does_not_void_a_save_that_the_store_has_missed() {
    let mut store = Store::new(true);
    let (mut home, lobby) = (store.member("home", &[]), store.member("lobby", &["--group", "lobbies"]));
    let mut ada = home.join("Ada").await.unwrap();
    give(&mut ada, 1).await.unwrap();
    ask(&mut ada, "/save", "Saved").await.unwrap();
    store.kill();
    give(&mut ada, 3).await.unwrap();
    ask(&mut ada, "/say away", "cannot be reached").await.unwrap();
    home.served.type_line("stop");
    home.served.child.wait().unwrap();
    store.start();
    lobby.rejoined();
    let ada = lobby.join("Ada").await.unwrap();
    home.restart();
    assert_eq!(go(ada, "home").await.unwrap().count(STONE), 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_second_login_takes_over_and_the_save_of_a_server_that_hung_is_void() {
    let store = Store::new(true);
    let [a, mut b, c] = ["a", "b", "c"].map(|name| store.member(name, &[]));
    let mut first = a.join("Ada").await.unwrap();
    give(&mut first, 3).await.unwrap();
    let mut second = b.join("Ada").await.unwrap();
    assert!(first.until_closed().await.to_string().contains("on another server") && second.count(STONE) == 3);

    give(&mut second, 50).await.unwrap();
    b.signal("STOP");
    let mut third = c.join("Ada").await.unwrap();
    give(&mut third, 1).await.unwrap();
    let count = third.count(STONE);
    let third = go(third, "a").await.unwrap();
    b.signal("CONT");
    b.served.wait_for(" left: ");
    b.served.type_line("stop");
    b.served.child.wait().unwrap();
    assert_eq!(go(third, "c").await.unwrap().count(STONE), count);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_moderator_cannot_expel_an_operator_or_send_others_in_a_network() {
    let (store, dir) = (Store::new(true), flat_folder());
    let users = serde_json::json!({Profile::named("Boss").uuid.to_string(): {"groups": ["OP"]}});
    let nodes = ["hytale.command.say", "hytale.command.kick", "hytale.command.ban"];
    write(
        dir.path(),
        "permissions.json",
        serde_json::json!({"users": users, "groups": {"Default": nodes}}).to_string(),
    );
    let (a, b) = (store.member_in(dir, "a", &[]), store.member("b", &[]));
    let _boss = b.join("Boss").await.unwrap();
    // Each line has a moderator of its own, who has not heard the answer before.
    for (name, line) in [("Ada", "/kick Boss"), ("Bea", "/ban Boss")] {
        ask(&mut a.join(name).await.unwrap(), line, "hylith.protected.override").await.unwrap();
    }
    let (mut cy, _di) = (a.join("Cy").await.unwrap(), a.join("Di").await.unwrap());
    ask(&mut cy, "/server b Di", "hytale.command.server.other").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn chat_and_moderation_span_servers_and_a_full_or_stopping_one_passes_players_on() {
    let (store, small) = (Store::new(true), flat_folder());
    write(small.path(), "config.json", r#"{"MaxPlayers": 1}"#);
    let (a, b) = (store.member_in(small, "a", &[]), store.member("b", &[]));
    let mut ada = a.join("Ada").await.unwrap();
    let (address, mut bea) = follow(open(a.served.address, "Bea", None).await.unwrap()).await.unwrap();
    assert_eq!(address, b.served.address);
    ask(&mut ada, "hello <b>", "hello <b>").await.unwrap();
    ask(&mut bea, "/who", "a: Ada").await.unwrap();
    bea.until(|seen| seen.heard("hello <b>") && seen.heard("b: Bea")).await.unwrap();

    ask(&mut ada, "/kick bea enough", "Kicked").await.unwrap();
    assert!(bea.until_closed().await.to_string().contains("You were kicked: enough"));
    let mut bea = b.join("Bea").await.unwrap();
    ask(&mut ada, "/ban BEA for good", "Banned").await.unwrap();
    assert!(bea.until_closed().await.to_string().contains("for good"));
    assert!(refusal(b.join("Bea").await).contains("banned from this network"));
    ask(&mut ada, "/unban Bea", "Unbanned").await.unwrap();
    b.join("Bea").await.unwrap();

    give(&mut ada, 7).await.unwrap();
    let stopped = tokio::task::spawn_blocking(move || a.served.stop());
    let (address, ada) = follow(ada).await.unwrap();
    assert_eq!((address, ada.count(STONE)), (b.served.address, 7));
    stopped.await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_player_is_sent_to_the_public_address_of_a_groups_emptiest_server() {
    let store = Store::new(true);
    let (mut lobby, busy) = (store.member("lobby", &[]), store.member("arena-1", &["--group", "arenas"]));
    let empty = store.member("arena-2", &["--group", "arenas", "--public-address", "192.0.2.1:7777"]);
    let (mut ada, mut bea) = (lobby.join("Ada").await.unwrap(), lobby.join("Bea").await.unwrap());
    let mut cy = busy.join("Cy").await.unwrap();
    ask(&mut ada, "/say the games begin", "the games begin").await.unwrap();
    cy.until(|seen| seen.heard("the games begin")).await.unwrap();

    // A server's count of players goes out with its next heartbeat.
    let counted = "arena-1 (group arenas): 1 of 100 online";
    let listing =
        async { while timeout(Duration::from_millis(200), ask(&mut ada, "/server", counted)).await.is_err() {} };
    timeout(Duration::from_secs(60), listing).await.unwrap();
    lobby.served.type_line("server arenas Bea");
    let (address, ticket) = referral(&mut bea).await.unwrap();
    assert_eq!(address.to_string(), "192.0.2.1:7777");
    enter(empty.served.address, "Bea", Some(&ticket)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn plugins_send_messages_and_players_and_files_from_before_are_kept() {
    let (store, dirs) = (Store::new(true), [flat_folder(), flat_folder()]);
    for (dir, count) in dirs.iter().zip([2, 9]) {
        let alone = crate::recording::listen(dir);
        give(&mut enter(alone.addresses()[0], "Ada", None).await.unwrap(), count).await.unwrap();
        alone.shut_down().await;
    }
    let [a, b] = [0, 1].map(|index| {
        let plugin = NetworkPlugin::new(Options::new(store.url(), format!("s{index}"))).unwrap();
        let booted = hylith::server(dirs[index].path()).auth_mode(AuthMode::Insecure).plugin(plugin).boot().unwrap();
        booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap()
    });
    let [here, there] = [&a, &b].map(|running| running.server().shared::<Network>().unwrap());
    let (ada, _bea) =
        (enter(a.addresses()[0], "Ada", None).await.unwrap(), enter(b.addresses()[0], "Bea", None).await.unwrap());
    let (sender, mut heard) = tokio::sync::mpsc::unbounded_channel();
    there.on_message("duel", move |_, from, text| _ = sender.send(format!("{from}: {text}")));
    for (topic, text) in [("other", "no"), ("duel", "yes")] {
        here.publish(topic, text).await.unwrap().unwrap();
    }
    assert_eq!(timeout(Duration::from_secs(60), heard.recv()).await.unwrap().unwrap(), "s0: yes");
    assert!(here.publish("duel", &"a".repeat(70_000)).await.unwrap().is_err());

    let uuid = ada.profile().uuid;
    assert_eq!(here.transfer(uuid, "default").await.unwrap().unwrap().name, "s1");
    assert_eq!(follow(ada).await.unwrap().1.count(STONE), 2);
    let kept = std::fs::read_to_string(dirs[1].path().join(format!("universe/players/{uuid}.json.before-default")));
    assert!(kept.unwrap().contains("\"Quantity\": 9"));
    assert_eq!([a.shut_down().await.failures, b.shut_down().await.failures], [[""; 0]; 2]);
}

/// A folder in which Ada has played alone, and has this many stones.
async fn folder_with_stones(count: i32) -> TempDir {
    let dir = flat_folder();
    let alone = Served::start(dir.path());
    give(&mut enter(alone.address, "Ada", None).await.unwrap(), count).await.unwrap();
    alone.stop();
    dir
}

impl Member {
    fn ask(&mut self, line: &str, answer: &str) -> String {
        self.served.type_line(line);
        self.served.wait_for(answer)
    }

    /// Chooses a kept state of Ada's, as soon as her last server has let her go.
    fn choose(&mut self, number: u32) {
        loop {
            self.served.type_line(&format!("playerstate Ada use {number}"));
            let mut lines = std::iter::repeat_with(|| self.served.wait_for(""));
            if lines.find(|line| line.contains("log out") || line.contains("now has")).unwrap().contains("now has") {
                return;
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_stored_player_wins_over_one_that_a_lobby_has_made_and_a_command_chooses_between_real_ones() {
    let store = Store::new(true);
    let lobby = store.member("lobby", &[]);
    let mut home = store.member_in(folder_with_stones(40).await, "home", &[]);
    let mut other = store.member_in(folder_with_stones(9).await, "other", &[]);
    let mut ada = lobby.join("Ada").await.unwrap();
    give(&mut ada, 1).await.unwrap();
    let ada = go(ada, "home").await.unwrap();
    assert_eq!(ada.count(STONE), 40);
    assert!(home.ask("playerstate Ada", ".before-default").contains("playerstate"));
    assert!(home.served.wait_for(".before-default").contains("1: 1 items"));

    let ada = go(go(ada, "lobby").await.unwrap(), "other").await.unwrap();
    assert_eq!(ada.count(STONE), 40);
    other.ask("playerstate Ada use 1", "must first log out");
    ada.leave().await;
    for expected in [9, 40] {
        other.choose(1);
        let ada = lobby.join("Ada").await.unwrap();
        assert_eq!(ada.count(STONE), expected);
        ada.leave().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn what_is_gained_outside_the_network_is_kept() {
    let store = Store::new(true);
    let Member { dir, served, .. } = store.member_in(folder_with_stones(4).await, "home", &[]);
    give(&mut enter(served.address, "Ada", None).await.unwrap(), 1).await.unwrap();
    served.stop();
    let alone = Served::start(dir.path());
    give(&mut enter(alone.address, "Ada", None).await.unwrap(), 2).await.unwrap();
    alone.stop();
    let mut home = store.member_in(dir, "home", &[]);
    assert_eq!(home.join("Ada").await.unwrap().count(STONE), 5);
    home.ask("playerstate Ada", "1: 7 items");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn a_player_whose_server_died_during_an_outage_waits_for_it_unless_released() {
    let mut store = Store::new(true);
    let [mut a, mut b] = ["a", "b"].map(|name| store.member(name, &[]));
    let (mut ada, mut bea) = (a.join("Ada").await.unwrap(), a.join("Bea").await.unwrap());
    store.kill();
    for bot in [&mut ada, &mut bea] {
        give(bot, 3).await.unwrap();
    }
    a.ask("save", "Saved");
    a.served.child.kill().unwrap();
    b.served.wait_for("store");
    store.start();
    b.rejoined();
    assert!(refusal(b.join("Ada").await).contains("as soon as it is back"));
    b.ask("playerstate Bea release", "no longer waits");
    assert_eq!(b.join("Bea").await.unwrap().count(STONE), 0);
    a.restart();
    assert_eq!(b.join("Ada").await.unwrap().count(STONE), 3);
}

/// Moves items about and goes on to the other server, over and over. After a crash it logs in at either.
async fn wander(addresses: [SocketAddr; 2], name: &str, mut rng: fastrand::Rng) {
    loop {
        let first = addresses[rng.usize(..2)];
        let visits = async {
            let mut bot = timeout(Duration::from_secs(8), enter(first, name, None)).await.ok()?.ok()?;
            loop {
                let visit = async {
                    items::move_items(&mut bot, &mut rng, || ()).await?;
                    go(bot, "default").await
                };
                bot = timeout(Duration::from_secs(2), visit).await.ok()?.ok()?;
            }
        };
        let _: Option<()> = visits.await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs valkey-server or redis-server"]
async fn kills_during_transfers_conserve_every_item_in_chests_and_on_the_ground() {
    let (store, mut rng) = (Store::new(true), disk::rng());
    let dirs = [items::furnished_folder().await, items::furnished_folder().await];
    let mut members: Vec<_> =
        dirs.into_iter().zip(["s0", "s1"]).map(|(dir, name)| store.member_in(dir, name, &[])).collect();
    items::hand_out_items(&mut members[0].served).await;
    for round in 0..disk::setting("HYLITH_NETWORK_KILLS", 3) {
        let (addresses, mut players) = ([0, 1].map(|index| members[index].served.address), JoinSet::new());
        for name in items::PLAYERS {
            players.spawn(wander(addresses, name, rng.fork()));
        }
        // These pick the moments. In every third round the server stays down until its players are taken over.
        sleep(Duration::from_millis(rng.u64(500..2000))).await;
        let victim = rng.usize(..2);
        members[victim].served.child.kill().unwrap();
        sleep(Duration::from_secs(if round % 3 == 0 { 12 } else { 0 })).await;
        members[victim].restart();
        drop(players);

        let mut total = 0;
        for member in &mut members {
            member.served.type_line("stop");
            assert_eq!(member.served.child.wait().unwrap().code(), Some(0));
            let census = items::census(member.dir.path());
            total += census.in_chests + census.on_the_ground;
        }
        for name in items::PLAYERS {
            let key = format!("hylith:1:player:default:{}", Profile::named(name).uuid);
            let carried: String = redis::Client::open(store.url()).unwrap().get(key).unwrap();
            total += items::stones(&serde_json::from_str(&carried).unwrap());
        }
        assert_eq!(total, items::SHARE * items::PLAYERS.len() as u64, "after kill {round}");
        members.iter_mut().for_each(Member::restart);
    }
}

#[tokio::test]
#[ignore = "needs ../shared, and valkey-server or redis-server"]
async fn the_store_of_the_last_release_gives_its_player_and_its_ban() {
    let mut store = Store::new(false);
    store.kill();
    released::copy_sample("store", store.dir.path());
    store.start();
    let member = store.member("two", &[]);
    let open = async |profile| {
        let mut bot = Connector::new(member.served.address)?.open(profile).await?;
        bot.send(Bot::greeting());
        bot.until(|seen| seen.count(STONE) > 0).await.map(|()| bot)
    };
    let bot = open(released::probe()).await.unwrap();
    assert_eq!([STONE, "Weapon_Sword_Iron", "Soil_Sand", "Armor_Iron_Head"].map(|item| bot.count(item)), [25, 1, 5, 1]);
    let mut banned = Profile::named("Griefer");
    banned.uuid = "2f0c5b1e-8d0a-4c57-9a53-6d1f3e7b4a10".parse().unwrap();
    assert!(refusal(open(banned).await).contains("griefing"));
}
