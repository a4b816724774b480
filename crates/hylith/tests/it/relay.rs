//! A bad line between one client and a server, on loopback.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use hylith_bot::Connector;
use tokio::net::UdpSocket;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

/// Passes datagrams both ways until it is dropped.
pub(crate) struct Relay {
    pub(crate) connector: Connector,
    line: Arc<Line>,
    _task: JoinSet<()>,
}

#[derive(Default)]
struct Line {
    is_cut: AtomicBool,
    passed: AtomicUsize,
    lost: AtomicUsize,
}

impl Relay {
    /// In each direction, a datagram is lost with the chance `loss`, or else held for `delay`.
    pub(crate) async fn start(server: SocketAddr, loss: f64, delay: Duration) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let (connector, line) = (Connector::new(socket.local_addr().unwrap()).unwrap(), Arc::<Line>::default());
        let mut task = JoinSet::new();
        task.spawn(pass(socket, server, loss, delay, line.clone()));
        Self { connector, line, _task: task }
    }

    /// While the line is cut, everything is lost.
    pub(crate) fn set_cut(&self, is_cut: bool) {
        self.line.is_cut.store(is_cut, Relaxed);
    }

    /// How many datagrams have passed, and how many were lost.
    pub(crate) fn counts(&self) -> (usize, usize) {
        (self.line.passed.load(Relaxed), self.line.lost.load(Relaxed))
    }
}

async fn pass(socket: UdpSocket, server: SocketAddr, loss: f64, delay: Duration, line: Arc<Line>) {
    let (mut held, mut buffer) = (VecDeque::<(Instant, SocketAddr, Vec<u8>)>::new(), vec![0; 64 << 10]);
    let (mut client, mut dice) = (None, [1, 2].map(fastrand::Rng::with_seed));
    loop {
        let due = held.front().map(|&(due, ..)| due);
        tokio::select! {
            Ok((length, from)) = socket.recv_from(&mut buffer) => {
                let to = if from == server { client.unwrap() } else { client = Some(from); server };
                if line.is_cut.load(Relaxed) || dice[usize::from(from == server)].f64() < loss {
                    line.lost.fetch_add(1, Relaxed);
                } else {
                    line.passed.fetch_add(1, Relaxed);
                    held.push_back((Instant::now() + delay, to, buffer[..length].to_vec()));
                }
            }
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                while let Some((_, to, datagram)) = held.pop_front_if(|(due, ..)| *due <= Instant::now()) {
                    _ = socket.send_to(&datagram, to).await;
                }
            }
            else => {}
        }
    }
}
