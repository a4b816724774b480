//! The server's UDP sockets.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use quinn::Endpoint;
use socket2::{Domain, Socket, Type};
use tokio::sync::watch;

use crate::connection::{self, Context};
use crate::lobby::Lobby;
use crate::turnstile::Turnstile;
use crate::vouch::Voucher;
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
    /// Listens on each address. A wildcard or loopback address also brings its twin of the other IP version, where the
    /// machine has one, because the game resolves `localhost` to `::1`.
    pub fn bind<H: Host>(addresses: &[SocketAddr], settings: Settings, host: Arc<H>) -> Result<Self, BindError> {
        // Our own timeout comes first, so that the client is told the reason.
        let (config, fingerprint) = tls::server_config(settings.timeouts.play + Duration::from_secs(5))?;
        let mut endpoints = Vec::new();
        for &address in addresses {
            endpoints.push(endpoint(address, &config).map_err(|cause| BindError::Socket { address, cause })?);
        }
        for bound in local_addresses(&endpoints) {
            let twin = twin(bound).filter(|twin| !local_addresses(&endpoints).contains(twin));
            match twin.map(|twin| (twin, endpoint(twin, &config))) {
                Some((_, Ok(endpoint))) => endpoints.push(endpoint),
                Some((twin, Err(error))) => tracing::warn!("Not listening on {twin}: {error}"),
                None => {}
            }
        }
        let (stop, stopping) = watch::channel(None);
        let (voucher, turnstile) = (Voucher::new(&settings, fingerprint), Turnstile::new(settings.rate_limit));
        let (password_throttle, downloads) = Default::default();
        let context = Arc::new(Context { voucher, turnstile, password_throttle, downloads, settings, host, stopping });
        let lobby = Lobby::new(MAX_JOINING);
        for endpoint in &endpoints {
            tokio::spawn(accept(endpoint.clone(), context.clone(), lobby.clone()));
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
        _ = tokio::time::timeout(connection::FAREWELL + Duration::from_secs(1), idle).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.endpoints.iter().for_each(|endpoint| endpoint.close(0u8.into(), b""));
    }
}

async fn accept<H: Host>(endpoint: Endpoint, context: Arc<Context<H>>, lobby: Lobby) {
    while let Some(incoming) = endpoint.accept().await {
        let address = incoming.remote_address().ip();
        // Under pressure, a sender must first show that the address is its own, so that forged ones hold no place.
        if lobby.free() < MAX_JOINING / 2 && !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else {
            // Without a place `incoming` is dropped, which refuses it.
            lobby.enter(address, |place| {
                tokio::spawn(connection::serve(incoming, context.clone(), place)).abort_handle()
            });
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
    Endpoint::new(quinn::EndpointConfig::default(), Some(config.clone()), UdpSocket::from(socket), runtime)
}

fn local_addresses(endpoints: &[Endpoint]) -> Vec<SocketAddr> {
    endpoints.iter().filter_map(|endpoint| endpoint.local_addr().ok()).collect()
}

fn twin(address: SocketAddr) -> Option<SocketAddr> {
    let ip: IpAddr = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv6Addr::UNSPECIFIED.into(),
        IpAddr::V4(Ipv4Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(Ipv6Addr::LOCALHOST) => Ipv4Addr::LOCALHOST.into(),
        _ => return None,
    };
    Some((ip, address.port()).into())
}
