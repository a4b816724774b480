//! The server's UDP sockets.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::Endpoint;
use socket2::{Domain, Socket, Type};
use tokio::sync::watch;

use crate::connection::{self, Context};
use crate::handshake_limiter::HandshakeLimiter;
use crate::join_slots::JoinSlots;
use crate::token_verifier::TokenVerifier;
use crate::{Close, Host, Settings, TlsError, tls};

/// How many connections may be between the handshake and play at once.
const MAX_JOINING: usize = 1024;
/// The socket buffers that are asked for. The system may grant less.
const SOCKET_BUFFER: usize = 4 << 20;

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
    /// The certificate could not be made.
    #[error(transparent)]
    Tls(#[from] TlsError),
}

/// Accepts connections for a [`Host`], on the current tokio runtime.
pub struct Listener {
    endpoints: Vec<Endpoint>,
    stop: watch::Sender<Option<Close>>,
}

impl Listener {
    /// Listens on each address. A wildcard or loopback address is bound for both IP versions, where the machine has
    /// both, because the game resolves `localhost` to `::1`.
    pub fn bind<H: Host>(addresses: &[SocketAddr], settings: Settings, host: Arc<H>) -> Result<Self, BindError> {
        // Our own timeout comes first, so that the client is told the reason.
        let (config, fingerprint) = tls::server_config(settings.timeouts.play + Duration::from_secs(5))?;
        let mut endpoints = Vec::new();
        for &address in addresses {
            endpoints.push(endpoint(address, &config).map_err(|cause| BindError::Socket { address, cause })?);
        }
        for bound in local_addresses(&endpoints) {
            let Some(other) = other_ip_version(bound) else { continue };
            if local_addresses(&endpoints).contains(&other) {
                continue;
            }
            match endpoint(other, &config) {
                Ok(endpoint) => endpoints.push(endpoint),
                Err(error) => tracing::warn!("Not listening on {other}: {error}"),
            }
        }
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
        let join_slots = JoinSlots::new(MAX_JOINING);
        for endpoint in &endpoints {
            tokio::spawn(accept(endpoint.clone(), context.clone(), join_slots.clone()));
        }
        Ok(Self { endpoints, stop })
    }

    /// The addresses that are bound.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        local_addresses(&self.endpoints)
    }

    /// Ends every connection with `reason`, and waits a short while for that to be delivered.
    pub async fn stop(self, reason: Close) {
        self.stop.send_replace(Some(reason));
        let idle = async {
            for endpoint in &self.endpoints {
                endpoint.wait_idle().await;
            }
        };
        _ = tokio::time::timeout(connection::DISCONNECT_TIMEOUT + Duration::from_secs(1), idle).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.endpoints.iter().for_each(|endpoint| endpoint.close(0u8.into(), b""));
    }
}

async fn accept<H: Host>(endpoint: Endpoint, context: Arc<Context<H>>, join_slots: JoinSlots) {
    while let Some(incoming) = endpoint.accept().await {
        let address = incoming.remote_address().ip();
        // Under pressure, a sender must first show that the address is its own, so that spoofed ones hold no slot.
        if join_slots.free() < MAX_JOINING / 2 && !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else {
            // Without a slot `incoming` is dropped, which refuses it.
            join_slots
                .enter(address, |slot| tokio::spawn(connection::serve(incoming, context.clone(), slot)).abort_handle());
        }
    }
}

fn endpoint(address: SocketAddr, config: &quinn::ServerConfig) -> io::Result<Endpoint> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    _ = socket.set_recv_buffer_size(SOCKET_BUFFER);
    _ = socket.set_send_buffer_size(SOCKET_BUFFER);
    socket.bind(&address.into())?;
    let runtime = Arc::new(quinn::TokioRuntime);
    // quinn's own connection ids have only 24 random bits. It does not check the id of a Retry against those in use, so
    // among a thousand connections some newcomers' packets would go to another's connection, and they would time out.
    let mut endpoint = quinn::EndpointConfig::default();
    endpoint.cid_generator(|| Box::<quinn_proto::RandomConnectionIdGenerator>::default());
    Endpoint::new(endpoint, Some(config.clone()), UdpSocket::from(socket), runtime)
}

fn local_addresses(endpoints: &[Endpoint]) -> Vec<SocketAddr> {
    endpoints.iter().filter_map(|endpoint| endpoint.local_addr().ok()).collect()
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
