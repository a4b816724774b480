//! The baseline: a process with nothing but quinn, which reads what clients send and writes to each once a tick.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hylith_protocol::packets::VERSION;
use hylith_world::TICK;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, RecvStream, SendStream};
use rustls::pki_types::PrivateKeyDer;
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::process::{self, Owned, Pinned};
use crate::{Result, runtime};

/// The first argument with which the benchmark starts itself as this server.
pub(crate) const ROLE: &str = "bare-server";
/// As many clients share a socket as bots do.
const CLIENTS_A_SOCKET: usize = 20;

/// The server's share of one core, with clients that are sent and send that many bytes 30 times a second.
pub(crate) fn measure(clients: usize, [down, up]: [usize; 2], pinned: Option<&Pinned>) -> Result<f64> {
    let mut server = Command::new(std::env::current_exe()?);
    server.args([ROLE, &down.to_string()]).stdout(Stdio::piped());
    let mut server = Pinned::start_server(pinned, || Ok(Owned(server.spawn()?)))?;
    let line = BufReader::new(server.0.stdout.take().ok_or("no output")?).lines().next().ok_or("no address")??;
    let address: SocketAddr = line.parse()?;
    runtime()?.block_on(async {
        let mut running = Vec::new();
        for first in (0..clients).step_by(CLIENTS_A_SOCKET) {
            let mut endpoint = Endpoint::client((Ipv4Addr::LOCALHOST, 0).into())?;
            endpoint.set_default_client_config(hylith_net::client_config()?.0);
            for _ in first..clients.min(first + CLIENTS_A_SOCKET) {
                let (send, receive) = endpoint.connect(address, "localhost")?.await?.open_bi().await?;
                running.extend([tokio::spawn(step(send, up)), tokio::spawn(drain(receive))]);
            }
        }
        sleep(Duration::from_secs(2)).await;
        let (started, before) = (Instant::now(), process::cpu_time(server.0.id())?);
        sleep(Duration::from_secs(10)).await;
        if running.iter().any(|task| task.is_finished()) {
            return Err("a connection of the baseline failed".into());
        }
        Ok((process::cpu_time(server.0.id())? - before).div_duration_f64(started.elapsed()))
    })
}

async fn step(mut send: SendStream, bytes: usize) {
    sleep(TICK.mul_f64(fastrand::f64())).await;
    let (mut steps, report) = (interval(TICK), vec![0; bytes]);
    steps.set_missed_tick_behavior(MissedTickBehavior::Skip);
    while send.write_all(&report).await.is_ok() {
        steps.tick().await;
    }
}

async fn drain(mut receive: RecvStream) {
    while let Ok(Some(_)) = receive.read_chunk(usize::MAX, true).await {}
}

/// Prints its address, and serves until it is killed. It leaves one core to the clients.
pub(crate) fn serve(bytes: usize) -> Result<()> {
    let threads = (usize::from(std::thread::available_parallelism()?) - 1).max(1);
    tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?.block_on(listen(bytes))
}

async fn listen(bytes: usize) -> Result<()> {
    let own = rcgen::generate_simple_self_signed(["localhost".into()])?;
    let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the server uses this provider too")]
    let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions()?.with_no_client_auth();
    let mut tls = tls.with_single_cert(vec![own.cert.der().clone()], key)?;
    tls.alpn_protocols = vec![format!("hytale/{VERSION}").into()];
    let config = quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    let endpoint = Endpoint::server(config, (Ipv4Addr::LOCALHOST, 0).into())?;
    println!("{}", endpoint.local_addr()?);

    let (beat, ticks) = watch::channel(());
    tokio::spawn(async move {
        let mut clock = interval(TICK);
        loop {
            clock.tick().await;
            beat.send_replace(());
        }
    });
    while let Some(incoming) = endpoint.accept().await {
        let (mut ticks, update) = (ticks.clone(), vec![0; bytes]);
        tokio::spawn(async move {
            let (mut send, receive) = incoming.await.ok()?.accept_bi().await.ok()?;
            tokio::spawn(drain(receive));
            while ticks.changed().await.is_ok() && send.write_all(&update).await.is_ok() {}
            Some(())
        });
    }
    Ok(())
}
