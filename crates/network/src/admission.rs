//! What a network adds to a login: the ticket, the bans and the lease.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use hylith_net::{Client, Close, CloseCode, Link};
use hylith_protocol::packets::ClientType;
use hylith_server::Server;

use crate::channel::Message;
use crate::node::{Membership, Node, Status};
use crate::session::{BlockingServer, PlayerSession};
use crate::ticket::Ticket;
use crate::{NetworkError, Outcome};

/// How long a login waits for the player's last server to let go. It outlasts the heartbeat of one that has died.
const LEASE_TIMEOUT: Duration = Duration::from_secs(20);
/// The wait before the second try. It doubles with each further one.
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(20);
/// The longest wait between two tries.
const MAX_RETRY_DELAY: Duration = Duration::from_millis(500);

/// Hands the player back to the network when their session on this server is dropped.
pub(crate) struct SessionGuard {
    node: Arc<Node>,
    server: Server,
    session: Arc<PlayerSession>,
}

impl Drop for SessionGuard {
    fn drop(&mut self) {
        self.session.is_over.store(true, SeqCst);
        self.node.end_session_soon(&self.server, self.session.clone());
    }
}

impl From<NetworkError> for Close {
    fn from(error: NetworkError) -> Self {
        Self::text(error.to_string())
    }
}

/// Waits longer before each retry, until [`LEASE_TIMEOUT`] has passed.
struct Backoff {
    started: Instant,
    delay: Duration,
}

impl Backoff {
    fn new() -> Self {
        Self { started: Instant::now(), delay: FIRST_RETRY_DELAY }
    }

    async fn pause(&mut self) -> Outcome<()> {
        tokio::time::sleep(self.delay).await;
        self.delay = (self.delay * 2).min(MAX_RETRY_DELAY);
        if self.started.elapsed() >= LEASE_TIMEOUT {
            let message = "Your last server has not saved you yet. Please try again in a moment.";
            return Err(NetworkError::Refused(message.into()));
        }
        Ok(())
    }
}

async fn blocking<T: Send + 'static>(
    node: &Arc<Node>,
    work: impl FnOnce(&Node) -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let node = node.clone();
    tokio::task::spawn_blocking(move || work(&node)).await.unwrap_or(Err(NetworkError::Unavailable))
}

/// Waits while this server is still joining the network, and returns its membership.
async fn joined(node: &Node) -> Outcome<Membership> {
    let mut backoff = Backoff::new();
    while matches!(*node.status.lock(), Status::Joining) && backoff.pause().await.is_ok() {}
    node.membership()
}

/// The login has proved who the client is. A ticket adds only that a member has sent them here.
pub(crate) async fn check_ticket(node: Arc<Node>, client: Client) -> Result<(), Close> {
    let Some(data) = client.referral else {
        let is_barred = node.options.referred_only && client.kind == ClientType::Game;
        return if is_barred {
            Err(Close::text("Players come here only from another server of this network."))
        } else {
            Ok(())
        };
    };
    let refuse = |why| Close::text(format!("The ticket that sent you here {why}.")).with_code(CloseCode::AuthFailed);
    let ticket = Ticket::read(&data, joined(&node).await?.secret, client.uuid, &node.options.name).map_err(refuse)?;
    blocking(&node, move |node| node.store.run(|store| ticket.redeem(store))).await?.map_err(refuse)
}

/// Checks the network's bans, and takes the player's lease, waiting for their last server to release it.
pub(crate) async fn begin_session(
    node: Arc<Node>,
    server: Server,
    client: Client,
    link: Link,
) -> Result<Option<SessionGuard>, Close> {
    let (player, mut backoff) = (client.uuid, Backoff::new());
    joined(&node).await?;
    if let Some(ban) = blocking(&node, move |node| node.ban_of(player)).await? {
        return Err(Close::text(ban.text()));
    }
    if client.kind != ClientType::Game {
        return Ok(None);
    }
    let session = Arc::new(PlayerSession::new(&client, link));
    let begin = || match node.sessions.lock().entry(player) {
        Entry::Vacant(place) => Some(SessionGuard {
            node: node.clone(),
            server: server.clone(),
            session: place.insert(session.clone()).clone(),
        }),
        Entry::Occupied(_) => None,
    };
    // Their last session here may still be on its way to the store.
    let guard = loop {
        match begin() {
            Some(guard) => break guard,
            None => backoff.pause().await?,
        }
    };
    loop {
        let (server, session) = (server.clone(), session.clone());
        let attempt = move |node: &Node| {
            let blocking_server = node.try_take_lease(&server, &session)?;
            if let Some(BlockingServer { server, fence, is_down: false }) = &blocking_server {
                node.publish_message(Some(server), Message::Evict { player, fence: *fence })?;
            }
            Ok(blocking_server)
        };
        let Some(blocking_server) = blocking(&node, attempt).await? else { return Ok(Some(guard)) };
        if let Err(timed_out) = backoff.pause().await {
            return Err(if blocking_server.is_down {
                refuse_until_server_is_back(&client.name, &blocking_server.server)
            } else {
                timed_out.into()
            });
        }
    }
}

fn refuse_until_server_is_back(player: &str, server: &str) -> Close {
    tracing::warn!(
        "{player} cannot join, since the server {server} is down and may have a later save of them. Start it again. \
         If it is gone for good, `playerstate {player} release` lets them in with what the store has."
    );
    Close::text("Your last server went down while it was saving you. You can join again as soon as it is back.")
}
