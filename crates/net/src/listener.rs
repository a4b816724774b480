//! The server's UDP sockets.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hylith_quic::{Endpoint, Incoming};
use tokio::sync::{mpsc, watch};

use crate::connection::{self, Context};
use crate::handshake_limiter::HandshakeLimiter;
use crate::join_slots::JoinSlots;
use crate::token_verifier::TokenVerifier;
use crate::{Close, Host, Settings, TlsError, tls};

/// How many connections may be between the handshake and play at once.
const MAX_JOINING: usize = 1024;

/// The server could not start listening.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The address is taken or is not this machine's.
    #[error("cannot listen on {address}: {cause}. Stop what uses it, or choose another address with --bind")]
    Socket {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The thread for the connections could not be started.
    #[error("cannot start the network's thread: {0}")]
    Thread(io::Error),
    /// The certificate could not be made.
    #[error(transparent)]
    Tls(#[from] TlsError),
}

/// Accepts connections for a [`Host`], on a thread of its own. Logins run on the current tokio runtime.
pub struct Listener {
    endpoint: Endpoint,
    addresses: Vec<SocketAddr>,
    stop: watch::Sender<Option<Close>>,
}

impl Listener {
    /// Listens on each address. A wildcard or loopback address is bound for both IP versions, where the machine has
    /// both, because the game resolves `localhost` to `::1`.
    pub fn bind<H: Host>(addresses: &[SocketAddr], settings: Settings, host: Arc<H>) -> Result<Self, BindError> {
        // Our own timeout comes first, so that the client is told the reason.
        let (config, fingerprint) = tls::server_config(settings.timeouts.play + Duration::from_secs(5))?;
        let (mut sockets, mut bound) = (Vec::new(), Vec::new());
        let mut bind = |address, bound: &mut Vec<SocketAddr>| {
            let socket = hylith_quic::bind(address)?;
            bound.push(socket.local_addr()?);
            sockets.push(socket);
            Ok(())
        };
        for &address in addresses {
            bind(address, &mut bound).map_err(|cause| BindError::Socket { address, cause })?;
        }
        for other in bound.clone().into_iter().filter_map(other_ip_version) {
            if !bound.contains(&other)
                && let Err(error) = bind(other, &mut bound)
            {
                tracing::warn!("Not listening on {other}: {error}");
            }
        }
        let (endpoint, newcomers) = Endpoint::server(sockets, config).map_err(BindError::Thread)?;
        let (stop, stopping) = watch::channel(None);
        let (token_verifier, handshake_limiter) =
            (TokenVerifier::new(&settings, fingerprint), HandshakeLimiter::new(settings.rate_limit));
        let (password_throttle, downloads) = Default::default();
        let context = Arc::new(Context {
            token_verifier,
            handshake_limiter,
            password_throttle,
            downloads,
            settings,
            host,
            stopping,
        });
        tokio::spawn(accept(newcomers, context));
        Ok(Self { endpoint, addresses: bound, stop })
    }

    /// The addresses that are bound.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.addresses.clone()
    }

    /// Ends every connection with `reason`, and waits a short while for that to be delivered.
    pub async fn stop(self, reason: Close) {
        self.stop.send_replace(Some(reason));
        let limit = connection::DISCONNECT_TIMEOUT + Duration::from_secs(1);
        _ = tokio::time::timeout(limit, self.endpoint.wait_idle()).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.endpoint.close();
    }
}

async fn accept<H: Host>(mut newcomers: mpsc::UnboundedReceiver<Incoming>, context: Arc<Context<H>>) {
    let join_slots = JoinSlots::new(MAX_JOINING);
    while let Some(incoming) = newcomers.recv().await {
        let address = incoming.remote_address().ip();
        // Under pressure, a sender must first show that the address is its own, so that spoofed ones hold no slot.
        if join_slots.free() < MAX_JOINING / 2 && !incoming.is_address_validated() {
            incoming.retry();
        } else {
            // Without a slot `incoming` is dropped, which refuses it.
            join_slots
                .enter(address, |slot| tokio::spawn(connection::serve(incoming, context.clone(), slot)).abort_handle());
        }
    }
}

fn other_ip_version(address: SocketAddr) -> Option<SocketAddr> {
    let ip: IpAddr = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv6Addr::UNSPECIFIED.into(),
        IpAddr::V4(Ipv4Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(Ipv6Addr::LOCALHOST) => Ipv4Addr::LOCALHOST.into(),
        _ => return None,
    };
    Some((ip, address.port()).into())
}
