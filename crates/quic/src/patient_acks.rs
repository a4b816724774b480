//! Tells the peer that our acknowledgements may take longer than a tick.

use std::sync::Arc;

use quinn_proto::crypto::{ClientConfig, Keys, ServerConfig, Session, UnsupportedVersion};
use quinn_proto::transport_parameters::TransportParameters;
use quinn_proto::{ConnectError, ConnectionId, Side};

/// The `max_ack_delay` that is announced, in milliseconds. It leaves room for a busy thread to be late.
pub(crate) const ANNOUNCED_ACK_DELAY_MS: u8 = 60;
/// The id of `max_ack_delay` among QUIC's transport parameters.
const MAX_ACK_DELAY_ID: u8 = 0x0b;

/// Wraps either side's TLS settings, and announces a `max_ack_delay` of 60 ms in each handshake. Without that, a peer would
/// take the acknowledgements that an [`Endpoint`](crate::Endpoint) holds back for lost. quinn has no setting for it.
pub struct PatientAcks<T>(pub Arc<T>);

impl<T: ServerConfig> ServerConfig for PatientAcks<T> {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        self.0.initial_keys(version, id)
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.0.retry_tag(version, id, packet)
    }

    fn start_session(self: Arc<Self>, version: u32, parameters: &TransportParameters) -> Box<dyn Session> {
        self.0.clone().start_session(version, &with_ack_delay(parameters, Side::Server))
    }
}

impl<T: ClientConfig> ClientConfig for PatientAcks<T> {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        server_name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        self.0.clone().start_session(version, server_name, &with_ack_delay(parameters, Side::Client))
    }
}

/// quinn's fields are private, so the parameter is added to the encoded list, which the peer's side can then read.
fn with_ack_delay(parameters: &TransportParameters, own_side: Side) -> TransportParameters {
    let mut encoded = Vec::new();
    parameters.write(&mut encoded);
    // An id, a length and a value, each of which takes one byte while it is under 64.
    encoded.extend([MAX_ACK_DELAY_ID, 1, ANNOUNCED_ACK_DELAY_MS]);
    TransportParameters::read(!own_side, &mut &encoded[..]).unwrap_or(*parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_is_added_and_the_rest_stays() {
        // An `initial_max_streams_bidi` of 8.
        let parameters = TransportParameters::read(Side::Server, &mut &[0x08, 1, 8][..]).unwrap();
        for side in [Side::Client, Side::Server] {
            let mut encoded = Vec::new();
            with_ack_delay(&parameters, side).write(&mut encoded);
            assert_eq!(encoded, [0x08, 1, 8, 0x0b, 1, 60]);
        }
    }
}
