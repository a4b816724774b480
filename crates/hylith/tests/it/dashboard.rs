//! The dashboard over HTTP, and the map as a file.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use hylith_bot::{Bot, Connector, Profile};
use hylith_voxel::BlockPos;
use serde_json::{Value, json};

use crate::process::{Served, run};
use crate::{flat_folder, write};

struct Site<S = Served> {
    served: S,
    host: String,
    token: String,
}

impl Site {
    fn start(dir: &Path) -> Self {
        let served = Served::start_with(dir, &["--dashboard", "0", "--dashboard-host", "Map.Example:8443"]);
        let line = served.wait_for("Dashboard: ");
        let (host, token) = line.split_once("http://").unwrap().1.split_once("/#token=").unwrap();
        Self { served, host: host.into(), token: token.into() }
    }

    async fn join(&self, name: &str) -> Bot {
        let mut bot = Connector::new(self.served.address).unwrap().join(Profile::named(name)).await.unwrap();
        bot.until(|seen| seen.block(BlockPos::new(5, 0, 7)).is_some()).await.unwrap();
        bot
    }
}

impl<S> Site<S> {
    /// The status and the body. `head` is the method and the path.
    fn send(&self, head: &str, headers: &[&str], body: &str) -> (u16, Vec<u8>) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        let headers = headers.join("\r\n");
        let request = format!("{head} HTTP/1.0\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        // A refusal may close the connection on what has not been read.
        _ = stream.read_to_end(&mut answer);
        let body = answer.split_off(answer.windows(4).position(|gap| gap == b"\r\n\r\n").unwrap() + 4);
        (str::from_utf8(&answer[9..12]).unwrap().parse().unwrap(), body)
    }

    fn call(&self, head: &str, body: &str) -> (u16, Vec<u8>) {
        let (host, token) = (format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token));
        self.send(head, &[&host, &token, "Content-Type: application/json"], body)
    }

    fn get(&self, path: &str) -> Value {
        let (status, body) = self.call(&format!("GET /api/{path}"), "");
        assert_eq!(status, 200, "{path}: {}", String::from_utf8_lossy(&body));
        serde_json::from_slice(&body).unwrap()
    }

    fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let end = Instant::now() + Duration::from_secs(60);
        std::iter::from_fn(|| (Instant::now() < end).then(|| self.get(path))).find(holds).unwrap()
    }

    fn command(&self, line: &str) -> Value {
        serde_json::from_slice(&self.call("POST /api/command", &json!({"line": line}).to_string()).1).unwrap()
    }

    /// The colours of a tile as RGBA, row by row.
    fn tile(&self, path: &str) -> Vec<[u8; 4]> {
        pixels(&self.call(&format!("GET /api/worlds/default/tiles/{path}"), "").1)
    }
}

fn pixels(file: &[u8]) -> Vec<[u8; 4]> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_counts_are_open_and_the_rest_needs_the_token_from_the_own_site() {
    let dir = flat_folder();
    let site = Site::start(dir.path());
    let ada = site.join("Ada").await;
    let (host, token) = (format!("Host: {}", site.host), format!("Authorization: Bearer {}", site.token));
    let uuid = site.get("health")["players"][0]["uuid"].as_str().unwrap().to_owned();
    for (path, part) in [("/healthz", "ok"), ("/metrics", "\nhylith_players 1.0\n"), ("/api/status", "\"players\":1")] {
        let (status, body) = site.send(&format!("GET {path}"), &[&host], "");
        let text = String::from_utf8(body).unwrap();
        assert!(status == 200 && text.contains(part) && !text.contains("Ada") && !text.contains(&uuid), "{text}");
    }
    let status = json!({"name": "Hytale Server", "version": env!("CARGO_PKG_VERSION"), "players": 1, "max_players": 100, "worlds": ["default"]});
    assert_eq!(site.get("status"), status);

    let own = ["live", "land?x=0&z=0", "catalog", "spawning", "spot?x=0&z=0", "tiles/land/0/0"]
        .map(|rest| format!("worlds/default/{rest}"));
    let closed = own
        .iter()
        .map(String::as_str)
        .chain(["health", "packs", "log", "condition", "players", "players/00000000-0000-0000-0000-000000000001"])
        .map(|path| format!("GET /api/{path}"));
    for head in closed.chain(["POST /api/command".into()]) {
        let ask = |headers: &[&str]| {
            site.send(&head, &[headers, &["Content-Type: application/json"]].concat(), r#"{"line": "who"}"#).0
        };
        assert_eq!([ask(&[&host]), ask(&[&host, &token[..token.len() - 1]])], [401; 2], "{head}");
        assert_eq!(
            [ask(&["Host: other.example", &token]), ask(&[&host, &token, "Origin: http://other.example"])],
            [403; 2]
        );
        assert_eq!(ask(&["Host: map.example", &token, "Origin: https://map.example"]), 200, "{head}");
    }
    let line = |length| json!({"line": "a".repeat(length)}).to_string();
    let bodies = [line(0), line(5000), line(17_000), json!({"line": "who\nstop"}).to_string(), "[".repeat(9000)];
    assert_eq!(bodies.map(|body| site.call("POST /api/command", &body).0 / 100), [4; 5]);
    let wrong = ["/../Cargo.toml", "/api/worlds/none/live", "/api/worlds/default/tiles/land/2147483647/0"];
    assert_eq!(wrong.map(|path| site.call(&format!("GET {path}"), "").0), [404, 404, 400]);
    assert_eq!(site.get("worlds/default/spot?x=0&z=0&ceiling=-2147483648")["position"], json!([0, 0, 0]));

    ada.leave().await;
    assert!(!site.get("log").to_string().contains(&site.token));
    site.served.stop();
    let log =
        std::fs::read_to_string(dir.path().join("logs").read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(log.contains("The dashboard ran who") && !log.contains(&site.token), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn tiles_follow_edits_make_no_land_and_match_the_picture_of_the_stored_world() {
    let dir = flat_folder();
    let site = Site::start(dir.path());
    assert_eq!(site.call("GET /api/worlds/default/tiles/land/40/40", "").0, 204);
    assert!(site.get("worlds/default/spot?x=5130&z=5130")["position"].is_null());
    assert_eq!(site.get("health")["worlds"]["default"]["chunks"]["generated"], 0);

    let ada = site.join("Ada").await;
    let (before, at) = (site.tile("land/0/0"), 7 * 128 + 5);
    let live = site.until("worlds/default/live", |live| live["players"][0]["name"] == "Ada");
    assert_eq!(site.command("setblock 5 200 7 Rock_Stone")["replies"][0]["is_error"], false);
    let since = format!("worlds/default/live?since={}", live["revision"]);
    site.until(&since, |live| live["changed"].as_array().unwrap().contains(&json!([0, 0])));
    let after = site.tile("land/0/0");
    assert!(after[at] != before[at] && after[0] == before[0]);
    assert_eq!(site.tile("land/0/0?ceiling=199")[at], before[at]);
    assert_eq!(site.get("worlds/default/spot?x=5&z=7")["position"], json!([5, 201, 7]));
    assert_eq!(site.command("no-such-command")["replies"][0]["is_error"], true);
    ada.leave().await;
    site.served.stop();

    let site = Site::start(dir.path());
    assert_eq!(site.tile("land/0/0")[at], after[at]);
    assert_eq!(site.get("health")["worlds"]["default"]["chunks"]["loaded"], 0);
    site.served.stop();
    let drawn = run(dir.path(), &["world", "map", "universe/worlds/default", "--json"], "");
    let report: Value = serde_json::from_str(&drawn.stdout).unwrap();
    let [left, top, width] =
        [&report["corner"][0], &report["corner"][1], &report["size"][0]].map(|n| n.as_i64().unwrap());
    let picture = pixels(&std::fs::read(dir.path().join("map.png")).unwrap());
    assert_eq!(picture[((7 - top) * width + 5 - left) as usize], after[at]);
}

#[test]
fn packs_show_their_order_their_overrides_and_a_mistake_that_is_saved_later() {
    let (dir, file) = (flat_folder(), "Server/NPC/Roles/Dummy.json");
    let role = r#"{"Type": "Generic", "Appearance": "Woolback", "MaxHealth": 20, "NameTranslationKey": "dummy",
        "MotionControllerList": [{"Type": "Walk"}]}"#;
    for name in ["A", "B"] {
        write(dir.path(), &format!("mods/{name}/manifest.json"), json!({"Group": "Test", "Name": name}).to_string());
        write(dir.path(), &format!("mods/{name}/{file}"), role);
    }
    let site = Site::start(dir.path());
    let packs = site.get("packs");
    let ids: Vec<_> = packs["packs"].as_array().unwrap().iter().map(|pack| &pack["id"]).collect();
    assert_eq!(ids, ["Hylith:Starter", "Test:A", "Test:B"]);
    assert_eq!(packs["overrides"], json!([{"path": file, "packs": ["Test:A", "Test:B"]}]));
    write(dir.path(), &format!("mods/B/{file}"), "{\n\"Type\": }");
    let is_found = |found: &Value| found["line"] == 2 && found["file"].as_str().unwrap().ends_with(file);
    site.until("packs", |packs| packs["findings"].as_array().unwrap().iter().any(is_found));
}

#[test]
fn health_shows_each_packs_scripts() {
    let dir = flat_folder();
    write(dir.path(), "mods/A/manifest.json", r#"{"Group": "Test", "Name": "A"}"#);
    write(dir.path(), "mods/A/Scripts/main.luau", "require('@hylith').task.every(0, function() end)");
    Site::start(dir.path()).until("health", |health| {
        let usage = &health["scripts"][0];
        usage["pack"] == "Test:A" && usage["stopped"].is_null() && usage["mean_ms"].as_f64() > Some(0.0)
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn the_game_starts_when_the_dashboards_port_is_taken() {
    let (dir, taken) = (flat_folder(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    let served =
        Served::spawn(dir.path(), &["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--dashboard", &port]);
    assert!(served.wait_for("There is no dashboard").contains(&port));
    let address = served.wait_for("Listening on ").rsplit(' ').next().unwrap().parse().unwrap();
    Connector::new(address).unwrap().join(Profile::named("Ada")).await.unwrap().leave().await;
    served.stop();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_world_that_hangs_loses_its_ticks_a_second_and_every_failure_of_a_save_is_counted() {
    struct Failing;
    impl hylith_server::Plugin for Failing {
        fn build_server(&self, server: &mut hylith_server::ServerScope<'_>) {
            server.on_save(hylith_world::SaveStage::Finished, |_| vec!["the disk is full".into(); 25]);
        }
    }
    let (dir, token) = (flat_folder(), "a-token-for-this-test");
    let dashboard = hylith_dashboard::DashboardPlugin::bind(([127, 0, 0, 1], 0).into()).unwrap().with_token(token);
    let host = dashboard.address().to_string();
    let builder =
        hylith::server(dir.path()).auth_mode(hylith_net::AuthMode::Insecure).plugin(dashboard).plugin(Failing);
    let served = builder.boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let site = Site { served, host, token: token.into() };
    site.command("save");
    let save = site.get("condition")["save"].take();
    assert_eq!((&save["failure_count"], save["failures"].as_array().unwrap().len()), (&json!(25), 20));
    let metrics = String::from_utf8(site.call("GET /metrics", "").1).unwrap();
    assert!(metrics.contains("hylith_save_failures{world=\"default\"} 25.0"), "{metrics}");

    site.until("condition", |all| all["worlds"][0]["pace"]["tps"].as_f64() > Some(1.0));
    let (release, released) = std::sync::mpsc::channel::<()>();
    site.served.server().default_world().unwrap().run(move |_| _ = released.recv());
    let hung = site.until("health", |health| health["worlds"]["default"]["pace"]["tps"] == 0.0);
    assert!(hung["worlds"]["default"]["pace"]["silence_seconds"].as_f64() >= Some(2.0));
    drop(release);
    site.served.shut_down().await;
}
