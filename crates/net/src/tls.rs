//! QUIC and TLS settings for both ends.
//!
//! Each side presents a self-signed certificate and proves that it holds its key. Neither checks a chain or a name:
//! in Hytale, trust comes from tokens that are bound to those certificates.

use std::sync::Arc;
use std::time::Duration;

use hylith_auth::fingerprint;
use hylith_protocol::packets::VERSION;
use hylith_quic::{Connection, PatientAcks};
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, SignatureScheme};

/// After this much silence, either side sends something that keeps the connection open.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(5);
/// How long a client bears a server's silence, unless the server asks for less. The game's own may pause long while it
/// prepares its first setup.
const CLIENT_IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// A certificate or a TLS configuration could not be made.
#[derive(Debug, thiserror::Error)]
#[error("TLS could not be set up: {0}")]
pub struct TlsError(Box<dyn std::error::Error + Send + Sync>);

fn tls_error(error: impl std::error::Error + Send + Sync + 'static) -> TlsError {
    TlsError(Box::new(error))
}

pub(crate) fn alpn(version: u32) -> Vec<u8> {
    format!("hytale/{version}").into_bytes()
}

/// The settings of a client with a new certificate, which accepts any server's, and that certificate's fingerprint.
pub fn client_config() -> Result<(quinn_proto::ClientConfig, String), TlsError> {
    let verifier = AnyCertificate::new();
    let (chain, key) = self_signed()?;
    let own = fingerprint(&chain[0]);
    let mut tls = rustls::ClientConfig::builder_with_provider(verifier.0.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(tls_error)?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_client_auth_cert(chain, key)
        .map_err(tls_error)?;
    tls.alpn_protocols = vec![alpn(VERSION)];
    let crypto = PatientAcks(Arc::new(QuicClientConfig::try_from(tls).map_err(tls_error)?));
    let mut config = quinn_proto::ClientConfig::new(Arc::new(crypto));
    let mut transport = quinn_proto::TransportConfig::default();
    transport
        .keep_alive_interval(Some(KEEP_ALIVE_INTERVAL))
        .max_idle_timeout(Some(CLIENT_IDLE_TIMEOUT.try_into().map_err(tls_error)?));
    config.transport_config(Arc::new(transport));
    Ok((config, own))
}

/// The fingerprint of the certificate whose key the other end has proved to hold.
pub fn peer_fingerprint(connection: &Connection) -> Option<String> {
    let identity = connection.with(|streams| streams.quic().crypto_session().peer_identity())?;
    let chain = identity.downcast::<Vec<CertificateDer<'static>>>().ok()?;
    chain.first().map(|leaf| fingerprint(leaf))
}

pub(crate) fn server_config(idle_timeout: Duration) -> Result<(quinn_proto::ServerConfig, String), TlsError> {
    let verifier = AnyCertificate::new();
    let (chain, key) = self_signed()?;
    let own = fingerprint(&chain[0]);
    let mut tls = rustls::ServerConfig::builder_with_provider(verifier.0.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(tls_error)?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key)
        .map_err(tls_error)?;
    // The older version is offered only so that its clients can be told to update.
    tls.alpn_protocols = vec![alpn(VERSION), alpn(VERSION - 1)];
    tls.send_tls13_tickets = 0;

    let mut transport = quinn_proto::TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(8u8.into())
        .max_concurrent_uni_streams(0u8.into())
        // The whole connection gets the window of one stream. Data on extra streams, which nothing reads, then stalls
        // only its own sender.
        .receive_window((128u32 << 10).into())
        .stream_receive_window((128u32 << 10).into())
        .send_window(2 << 20)
        .datagram_receive_buffer_size(None)
        .keep_alive_interval(Some(KEEP_ALIVE_INTERVAL))
        .max_idle_timeout(Some(idle_timeout.try_into().map_err(tls_error)?));
    let crypto = PatientAcks(Arc::new(QuicServerConfig::try_from(tls).map_err(tls_error)?));
    let mut config = quinn_proto::ServerConfig::with_crypto(Arc::new(crypto));
    config.transport_config(Arc::new(transport)).max_incoming(1024).incoming_buffer_size(64 << 10);
    Ok((config, own))
}

fn self_signed() -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), TlsError> {
    let key = rcgen::KeyPair::generate().map_err(tls_error)?;
    let mut params = rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(tls_error)?;
    params.distinguished_name.push(rcgen::DnType::CommonName, "localhost");
    let certificate = params.self_signed(&key).map_err(tls_error)?;
    Ok((vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into())))
}

/// Accepts any certificate, but still checks that the peer holds its key.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

impl AnyCertificate {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without CMake and is small")]
    fn new() -> Arc<Self> {
        Arc::new(Self(Arc::new(rustls::crypto::ring::default_provider())))
    }
}

/// The methods that both verifier traits have.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            verify_tls12_signature(message, certificate, signature, &self.0.signature_verification_algorithms)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            verify_tls13_signature(message, certificate, signature, &self.0.signature_verification_algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.0.signature_verification_algorithms.supported_schemes()
        }
    };
}

impl ClientCertVerifier for AnyCertificate {
    verify_signatures!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }
}

impl ServerCertVerifier for AnyCertificate {
    verify_signatures!();

    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }
}
