//! Some sockets, and the connections that go through them.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Wake;
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;
use quinn_proto::{
    ClientConfig, ConnectError, ConnectionError, ConnectionHandle, EndpointConfig, RandomConnectionIdGenerator,
    ServerConfig,
};
use tokio::sync::{Notify, mpsc};

use crate::Connection;
use crate::driver::Driver;
use crate::socket::Socket;
use crate::state::State;
use crate::wake::{ConnectionWaker, WakeQueue};

/// Sockets with a thread that runs their connections. The thread ends when this is dropped and no connection is left.
pub struct Endpoint(Arc<Shared>);

/// A client's first packet. Dropping it refuses the client.
pub struct Incoming {
    /// It is there until the client has been answered.
    first_packet: Option<quinn_proto::Incoming>,
    address: SocketAddr,
    socket: usize,
    shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) sockets: Vec<Socket>,
    /// Whoever needs both locks takes a connection's before this.
    pub(crate) routes: Mutex<Routes>,
    pub(crate) wakes: Arc<WakeQueue>,
    pub(crate) is_dropped: AtomicBool,
    pub(crate) connection_gone: Notify,
}

/// Which connection a datagram is for.
pub(crate) struct Routes {
    pub(crate) quic: quinn_proto::Endpoint,
    /// By the index in each one's handle.
    pub(crate) connections: Vec<Option<Arc<Mutex<State>>>>,
    pub(crate) count: usize,
}

impl Endpoint {
    /// An endpoint that accepts clients, and those clients as they come.
    pub fn server(
        sockets: Vec<UdpSocket>,
        config: ServerConfig,
    ) -> io::Result<(Self, mpsc::UnboundedReceiver<Incoming>)> {
        // `ServerConfig::max_incoming` bounds the queue.
        let (sender, receiver) = mpsc::unbounded_channel();
        Ok((Self::start(sockets, Some(Arc::new(config)), Some(sender))?, receiver))
    }

    /// An endpoint that only connects to servers.
    pub fn client(sockets: Vec<UdpSocket>) -> io::Result<Self> {
        Self::start(sockets, None, None)
    }

    fn start(
        sockets: Vec<UdpSocket>,
        server: Option<Arc<ServerConfig>>,
        newcomers: Option<mpsc::UnboundedSender<Incoming>>,
    ) -> io::Result<Self> {
        let poll = mio::Poll::new()?;
        let register = |(index, socket)| Socket::new(socket, poll.registry(), index);
        let sockets = sockets.into_iter().enumerate().map(register).collect::<io::Result<Vec<_>>>()?;
        if sockets.is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "an endpoint needs at least one socket"));
        }
        let wakes = Arc::new(WakeQueue::new(mio::Waker::new(poll.registry(), mio::Token(sockets.len()))?));
        // quinn's own connection ids have only 24 random bits. It does not check the id of a Retry against those in use, so
        // among a thousand connections some newcomers' packets would go to another's connection, and they would time out.
        let mut config = EndpointConfig::default();
        config.cid_generator(|| Box::<RandomConnectionIdGenerator>::default());
        let may_probe_mtu = !sockets.iter().any(Socket::may_fragment);
        let quic = quinn_proto::Endpoint::new(Arc::new(config), server, may_probe_mtu, None);
        let routes = Mutex::new(Routes { quic, connections: Vec::new(), count: 0 });
        let (is_dropped, connection_gone) = Default::default();
        let shared = Arc::new(Shared { sockets, routes, wakes, is_dropped, connection_gone });
        let driver = Driver::new(shared.clone(), poll, newcomers);
        std::thread::Builder::new().name("quic".into()).spawn(move || driver.run())?;
        Ok(Self(shared))
    }

    /// Begins a handshake. Connections are spread over the sockets.
    pub fn connect(&self, config: ClientConfig, server: SocketAddr, name: &str) -> Result<Connection, ConnectError> {
        let mut routes = self.0.routes.lock();
        let (handle, quic) = routes.quic.connect(Instant::now(), config, server, name)?;
        Ok(self.0.add(&mut routes, handle, quic, handle.0 % self.0.sockets.len()))
    }

    /// Closes every connection with the code 0, and takes no further clients.
    pub fn close(&self) {
        let mut routes = self.0.routes.lock();
        routes.quic.set_server_config(None);
        let connections = routes.connections.clone();
        drop(routes);
        for connection in connections.into_iter().flatten() {
            let mut state = connection.lock();
            state.close(0u8.into(), Bytes::new());
            state.waker.wake_by_ref();
        }
    }

    /// Completes when no connection is left, not even one that is still telling its peer of its end.
    pub async fn wait_idle(&self) {
        loop {
            // Made before the check, so that a change in between is not missed.
            let gone = self.0.connection_gone.notified();
            if self.0.routes.lock().count == 0 {
                return;
            }
            gone.await;
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.0.is_dropped.store(true, Ordering::Release);
        self.0.wakes.wake_thread();
    }
}

impl Shared {
    fn add(
        &self,
        routes: &mut Routes,
        ConnectionHandle(index): ConnectionHandle,
        quic: quinn_proto::Connection,
        socket: usize,
    ) -> Connection {
        let waker = Arc::new(ConnectionWaker::new(index, self.wakes.clone()));
        let state = Arc::new(Mutex::new(State::new(quic, socket, waker.clone())));
        if routes.connections.len() <= index {
            routes.connections.resize(index + 1, None);
        }
        routes.connections[index] = Some(state.clone());
        routes.count += 1;
        Connection::new(state, waker.into())
    }
}

impl Incoming {
    pub(crate) fn new(first_packet: quinn_proto::Incoming, socket: usize, shared: Arc<Shared>) -> Self {
        Self { address: first_packet.remote_address(), first_packet: Some(first_packet), socket, shared }
    }

    /// Where the packet says that it comes from.
    pub fn remote_address(&self) -> SocketAddr {
        self.address
    }

    /// Whether the client has shown that this address is its own.
    pub fn is_address_validated(&self) -> bool {
        self.first_packet.as_ref().is_some_and(quinn_proto::Incoming::remote_address_validated)
    }

    /// Has the client connect again with proof of its address.
    pub fn retry(mut self) {
        let Some(first_packet) = self.first_packet.take() else { return };
        let mut buffer = Vec::new();
        let answer = self.shared.routes.lock().quic.retry(first_packet, &mut buffer);
        match answer {
            Ok(transmit) => self.shared.sockets[self.socket].send(&transmit, &buffer),
            Err(error) => self.first_packet = Some(error.into_incoming()),
        }
    }

    /// Begins the handshake.
    pub fn accept(mut self) -> Result<Connection, ConnectionError> {
        let (mut routes, mut buffer) = (self.shared.routes.lock(), Vec::new());
        let is_open = !self.shared.is_dropped.load(Ordering::Acquire);
        let first_packet = self.first_packet.take_if(|_| is_open).ok_or(ConnectionError::LocallyClosed)?;
        match routes.quic.accept(first_packet, Instant::now(), &mut buffer, None) {
            Ok((handle, quic)) => Ok(self.shared.add(&mut routes, handle, quic, self.socket)),
            Err(error) => {
                drop(routes);
                if let Some(transmit) = &error.response {
                    self.shared.sockets[self.socket].send(transmit, &buffer);
                }
                Err(error.cause)
            }
        }
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        if let Some(first_packet) = self.first_packet.take() {
            let mut buffer = Vec::new();
            let transmit = self.shared.routes.lock().quic.refuse(first_packet, &mut buffer);
            self.shared.sockets[self.socket].send(&transmit, &buffer);
        }
    }
}
