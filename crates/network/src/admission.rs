//! What a network adds to a login: the ticket, the bans and the lease.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use hylith_net::{Client, Close, CloseCode, Link};
use hylith_protocol::packets::ClientType;
use hylith_server::Server;

use crate::channel::Note;
use crate::node::{Membership, Node, Standing};
use crate::ticket::Ticket;
use crate::visit::{Awaited, Visit};
use crate::{NetworkError, Outcome};

/// How long a login waits for the player's last server to let go. It outlasts the heartbeat of one that has died.
const PATIENCE: Duration = Duration::from_secs(20);
/// The first and the longest pause between two tries.
const PAUSES: [Duration; 2] = [Duration::from_millis(20), Duration::from_millis(500)];

/// Lives as long as a player's session.
pub(crate) struct Stay(Arc<Node>, Server, Arc<Visit>);

impl Drop for Stay {
    fn drop(&mut self) {
        self.2.is_over.store(true, SeqCst);
        self.0.end_visit_soon(&self.1, self.2.clone());
    }
}

impl From<NetworkError> for Close {
    fn from(error: NetworkError) -> Self {
        Self::text(error.to_string())
    }
}

struct Waiting(Instant, Duration);

impl Waiting {
    fn new() -> Self {
        Self(Instant::now(), PAUSES[0])
    }

    async fn pause(&mut self) -> Outcome<()> {
        tokio::time::sleep(self.1).await;
        self.1 = (self.1 * 2).min(PAUSES[1]);
        let late =
            || NetworkError::Refused("Your last server has not saved you yet. Please try again in a moment.".into());
        (self.0.elapsed() < PATIENCE).then_some(()).ok_or_else(late)
    }
}

async fn blocking<T: Send + 'static>(
    node: &Arc<Node>,
    work: impl FnOnce(&Node) -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let node = node.clone();
    tokio::task::spawn_blocking(move || work(&node)).await.unwrap_or(Err(NetworkError::Unavailable))
}

async fn joined(node: &Node) -> Outcome<Membership> {
    let mut waiting = Waiting::new();
    while matches!(*node.standing.lock(), Standing::Joining) && waiting.pause().await.is_ok() {}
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

pub(crate) async fn begin_visit(
    node: Arc<Node>,
    server: Server,
    client: Client,
    link: Link,
) -> Result<Option<Stay>, Close> {
    let (player, mut waiting) = (client.uuid, Waiting::new());
    joined(&node).await?;
    if let Some(ban) = blocking(&node, move |node| node.ban_of(player)).await? {
        return Err(Close::text(ban.text()));
    }
    if client.kind != ClientType::Game {
        return Ok(None);
    }
    let visit = Arc::new(Visit::new(&client, link));
    let begin = || match node.visits.lock().entry(player) {
        Entry::Vacant(place) => Some(Stay(node.clone(), server.clone(), place.insert(visit.clone()).clone())),
        Entry::Occupied(_) => None,
    };
    // Their last visit here may still be on its way to the store.
    let stay = loop {
        match begin() {
            Some(stay) => break stay,
            None => waiting.pause().await?,
        }
    };
    loop {
        let (server, visit) = (server.clone(), visit.clone());
        let attempt = move |node: &Node| {
            let awaited = node.open_visit(&server, &visit)?;
            if let Some(Awaited { server, fence, is_down: false }) = &awaited {
                node.tell(Some(server), Note::Evict { player, fence: *fence })?;
            }
            Ok(awaited)
        };
        let Some(awaited) = blocking(&node, attempt).await? else { return Ok(Some(stay)) };
        if let Err(late) = waiting.pause().await {
            return Err(if awaited.is_down { refuse_in_doubt(&client.name, &awaited.server) } else { late.into() });
        }
    }
}

fn refuse_in_doubt(player: &str, server: &str) -> Close {
    tracing::warn!(
        "{player} cannot join, since the server {server} is down and may have a later save of them. Start it again. \
         If it is gone for good, `playerstate {player} release` lets them in with what the store has."
    );
    Close::text("Your last server went down while it was saving you. You can join again as soon as it is back.")
}
