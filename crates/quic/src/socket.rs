//! A UDP socket, with what the system offers for QUIC: batches, segmentation and congestion marks.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use quinn_proto::Transmit;
use quinn_udp::{EcnCodepoint, RecvMeta, UdpSocketState};
use socket2::{Domain, Type};

/// The socket buffers that are asked for. The system may grant less.
const SOCKET_BUFFER: usize = 4 << 20;
/// The most datagrams that go to one peer in one system call. They leave the machine as a burst.
const MAX_SEGMENTS: usize = 10;
/// How long a send waits before it tries a full buffer again.
const RETRY_PAUSE: Duration = Duration::from_micros(250);
/// After this many tries a datagram is dropped, which QUIC repairs like any other loss.
const MAX_TRIES: usize = 20;

/// Opens a socket with large buffers. One for IPv6 leaves IPv4 to another.
pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    _ = socket.set_recv_buffer_size(SOCKET_BUFFER);
    _ = socket.set_send_buffer_size(SOCKET_BUFFER);
    socket.bind(&address.into())?;
    Ok(socket.into())
}

pub(crate) struct Socket {
    socket: mio::net::UdpSocket,
    state: UdpSocketState,
}

impl Socket {
    /// Has `registry` report, under the number `index`, when datagrams have arrived.
    pub(crate) fn new(socket: UdpSocket, registry: &mio::Registry, index: usize) -> io::Result<Self> {
        let state = UdpSocketState::new((&socket).into())?;
        let mut socket = mio::net::UdpSocket::from_std(socket);
        registry.register(&mut socket, mio::Token(index), mio::Interest::READABLE)?;
        Ok(Self { socket, state })
    }

    pub(crate) fn may_fragment(&self) -> bool {
        self.state.may_fragment()
    }

    pub(crate) fn max_segments(&self) -> usize {
        self.state.max_gso_segments().min(MAX_SEGMENTS)
    }

    /// Fills some of the buffers, and tells how many.
    pub(crate) fn receive(&self, buffers: &mut [IoSliceMut<'_>], details: &mut [RecvMeta]) -> io::Result<usize> {
        self.socket.try_io(|| self.state.recv((&self.socket).into(), buffers, details))
    }

    /// Sends what quinn has written to `buffer`. All connections share the socket, so while that is full there is
    /// nothing better to do than wait.
    pub(crate) fn send(&self, transmit: &Transmit, buffer: &[u8]) {
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            ecn: transmit.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8)),
            contents: &buffer[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        for _ in 0..MAX_TRIES {
            // A full buffer is the only error that this reports.
            if self.state.send((&self.socket).into(), &transmit).is_ok() {
                return;
            }
            std::thread::sleep(RETRY_PAUSE);
        }
    }
}
