//! How a server joins.

use std::net::{IpAddr, SocketAddr};

use crate::{NetworkError, Outcome};

/// The longest name of a server or a group.
const MAX_NAME_BYTES: usize = 32;
/// The longest host name that DNS allows.
const MAX_HOST_BYTES: usize = 253;

/// Which network a server joins, and as what.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The store, as `redis://[USER:PASSWORD@]HOST[:PORT][/DB]`, or with `rediss://` for TLS.
    pub url: String,
    /// The server's name: up to 32 letters, digits, dashes, dots or underscores. Letter case does not count.
    pub name: String,
    /// The name of the servers among which what players carry follows them.
    pub group: String,
    /// Where players reach the server, as `HOST` or `HOST:PORT`. By default it is where the server listens.
    pub public_address: Option<String>,
    /// Whether only players with a ticket from another member are admitted.
    pub referred_only: bool,
}

impl Options {
    /// A server of the group `default`, which admits everyone.
    pub fn new(url: impl Into<String>, name: impl Into<String>) -> Self {
        Self { url: url.into(), name: name.into(), group: "default".into(), public_address: None, referred_only: false }
    }

    pub(crate) fn checked(self) -> Outcome<Self> {
        if let Some(text) = self.public_address.as_ref().filter(|text| host_and_port(text).is_none()) {
            let help = "Write HOST or HOST:PORT, such as play.example.org:5521";
            return Err(NetworkError::Options(format!("players cannot be sent to {text:?}. {help}")));
        }
        Ok(Self { name: name("server", &self.name)?, group: name("group", &self.group)?, ..self })
    }
}

fn name(of: &str, text: &str) -> Outcome<String> {
    let name = text.trim().to_ascii_lowercase();
    let help = format!("Use 1 to {MAX_NAME_BYTES} letters, digits, dashes, dots or underscores");
    if !is_plain(&name, MAX_NAME_BYTES) {
        return Err(NetworkError::Options(format!("{text:?} cannot be the name of a {of}. {help}")));
    }
    Ok(name)
}

fn is_plain(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Parses a public address. A host name is not resolved, since only players need to be able to resolve it.
pub(crate) fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let text = text.trim();
    let (host, port) = match (text.parse::<SocketAddr>(), text.trim_matches(['[', ']']).parse::<IpAddr>()) {
        (Ok(address), _) => (address.ip().to_string(), Some(address.port())),
        (_, Ok(ip)) => (ip.to_string(), None),
        _ => match text.split_once(':') {
            Some((host, port)) => (host.into(), Some(port.parse().ok()?)),
            None => (text.into(), None),
        },
    };
    let is_valid_host = match host.parse::<IpAddr>() {
        Ok(ip) => !ip.is_unspecified(),
        Err(_) => is_plain(&host, MAX_HOST_BYTES) && host.contains(|letter: char| letter.is_ascii_alphabetic()),
    };
    if is_valid_host && port != Some(0) { Some((host, port)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_a_host_that_players_can_reach_and_perhaps_a_port() {
        let good =
            [("play.example.org", "play.example.org", None), (" a-b:7 ", "a-b", Some(7)), ("[::1]:7", "::1", Some(7))];
        for (text, host, port) in good {
            assert_eq!(host_and_port(text), Some((host.into(), port)));
        }
        for text in ["", "5521", ":5521", "0.0.0.0:5520", "a:0", "a:65536", "http://a", "a b"] {
            assert_eq!(host_and_port(text), None, "{text}");
        }
    }
}
