//! Two endpoints that talk over loopback.

#![allow(clippy::unwrap_used, reason = "a test stops at a fault")]

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hylith_quic::{Connection, Endpoint, Handler, Incoming, ReadEnd, Streams, bind};
use quinn_proto::{ClientConfig, ConnectionError, Dir, ServerConfig, StreamEvent, StreamId};
use rustls::RootCertStore;
use rustls::pki_types::PrivateKeyDer;
use tokio::sync::mpsc::UnboundedReceiver;

struct Pair {
    server: Endpoint,
    newcomers: UnboundedReceiver<Incoming>,
    address: SocketAddr,
    client: Endpoint,
    config: ClientConfig,
}

impl Pair {
    fn new() -> Self {
        let own = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let (key, mut roots) = (PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into()), RootCertStore::empty());
        roots.add(own.cert.der().clone()).unwrap();
        let [socket, clients_socket] = [(); 2].map(|()| bind(([127, 0, 0, 1], 0).into()).unwrap());
        let address = socket.local_addr().unwrap();
        let config = ServerConfig::with_single_cert(vec![own.cert.der().clone()], key).unwrap();
        let (server, newcomers) = Endpoint::server(vec![socket], config).unwrap();
        let config = ClientConfig::with_root_certificates(Arc::new(roots)).unwrap();
        Self { server, newcomers, address, client: Endpoint::client(vec![clients_socket]).unwrap(), config }
    }

    /// The client's and the server's end of a new connection.
    async fn connect(&mut self) -> [Connection; 2] {
        let client = self.client.connect(self.config.clone(), self.address, "localhost").unwrap();
        let ends = [client, self.newcomers.recv().await.unwrap().accept().unwrap()];
        for end in &ends {
            end.established().await.unwrap();
        }
        ends
    }
}

/// Sends back what comes on the first stream, and panics at a `!`.
#[derive(Default)]
struct Echo {
    stream: Option<StreamId>,
    unwritten: Vec<Bytes>,
}

impl Handler for Echo {
    fn owns(&self, _: &StreamEvent) -> bool {
        true
    }

    fn run(&mut self, streams: &mut Streams, _: Instant) -> Option<Instant> {
        self.stream = self.stream.or_else(|| streams.accept(Dir::Bi));
        let stream = self.stream?;
        let end = streams.read(stream, |bytes| self.unwritten.push(Bytes::copy_from_slice(bytes))).err();
        assert!(self.unwritten.iter().all(|bytes| bytes != "!"), "this handler fails on purpose");
        _ = streams.write(stream, &mut self.unwritten);
        if end == Some(ReadEnd::Finished) && self.unwritten.is_empty() {
            streams.finish(stream);
        }
        None
    }
}

/// Sends `bytes` on a new stream, and gives as many of those that come back.
async fn echo(client: &Connection, bytes: Bytes) -> Result<Vec<u8>, ConnectionError> {
    let stream = client.until(|streams| streams.open(Dir::Bi, 0)).await?;
    let (length, mut unwritten, mut answer) = (bytes.len(), vec![bytes], Vec::new());
    let exchange = client.until(|streams| {
        _ = streams.write(stream, &mut unwritten);
        _ = streams.read(stream, |bytes| answer.extend_from_slice(bytes));
        (answer.len() >= length).then_some(())
    });
    exchange.await.map(|()| answer)
}

#[tokio::test]
async fn more_than_any_window_holds_comes_back_in_order() {
    let mut pair = Pair::new();
    let [client, server] = pair.connect().await;
    server.set_handler(Echo::default());
    let bytes: Bytes = (0..1_000_000_u32).flat_map(u32::to_le_bytes).collect();
    assert!(echo(&client, bytes.clone()).await.unwrap() == bytes);
}

#[tokio::test]
async fn a_handler_that_panics_ends_only_its_own_connection() {
    let mut pair = Pair::new();
    let ([doomed_client, doomed], [client, server]) = (pair.connect().await, pair.connect().await);
    doomed.set_handler(Echo::default());
    server.set_handler(Echo::default());
    tokio::select! {
        biased;
        end = doomed.closed() => assert_eq!(end, ConnectionError::LocallyClosed),
        answer = echo(&doomed_client, "!".into()) => assert!(answer.is_err()),
    }
    assert_eq!(echo(&client, "still here".into()).await.unwrap(), b"still here");
}

#[tokio::test]
async fn what_came_before_the_end_can_be_read_after_it() {
    let mut pair = Pair::new();
    let [client, server] = pair.connect().await;
    let stream = client.with(|streams| {
        let stream = streams.open(Dir::Uni, 0).unwrap();
        streams.write(stream, &mut vec!["last words".into()]).unwrap();
        streams.finish(stream);
        stream
    });
    client.until(|streams| streams.is_delivered(stream).then_some(())).await.unwrap();
    client.close(7u8.into(), "done".into());
    let ConnectionError::ApplicationClosed(close) = server.closed().await else { panic!("it ended otherwise") };
    assert_eq!((close.error_code, &close.reason[..]), (7u8.into(), &b"done"[..]));
    pair.server.wait_idle().await;

    let mut words = Vec::new();
    let reads = [(); 2].map(|()| server.with(|streams| streams.read(stream, |bytes| words.extend_from_slice(bytes))));
    assert_eq!((reads, &words[..]), ([Ok(true), Err(ReadEnd::Finished)], &b"last words"[..]));
}

#[tokio::test]
async fn a_newcomer_that_is_dropped_is_refused_and_one_that_is_retried_comes_back_validated() {
    let mut pair = Pair::new();
    let client = pair.client.connect(pair.config.clone(), pair.address, "localhost").unwrap();
    // The first packet may be sent more than once.
    loop {
        let incoming = pair.newcomers.recv().await.unwrap();
        if incoming.is_address_validated() {
            break;
        }
        incoming.retry();
    }
    assert!(matches!(client.established().await, Err(ConnectionError::ConnectionClosed(_))));
}
