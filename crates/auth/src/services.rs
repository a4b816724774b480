//! Where the services are.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ureq::http::Uri;

/// The addresses of Hytale's services. The default is the real ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Services {
    /// Game sessions, joins and keys. It is also the issuer that every token must name.
    pub sessions: ServiceUrl,
    /// The operator's sign-in.
    pub oauth: ServiceUrl,
    /// The operator's profiles.
    pub account_data: ServiceUrl,
}

/// An `https` address, or an `http` one on loopback, without a final `/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceUrl {
    text: String,
    pub(crate) is_loopback: bool,
}

impl Default for Services {
    fn default() -> Self {
        let url = |host| ServiceUrl { text: format!("https://{host}.hytale.com"), is_loopback: false };
        Self { sessions: url("sessions"), oauth: url("oauth.accounts"), account_data: url("account-data") }
    }
}

impl FromStr for ServiceUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let uri: Uri = text.parse().map_err(|error| format!("not an address: {error}"))?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        if text.contains(['@', '?', '#']) {
            return Err("give only the scheme, the host, the port and a path".into());
        }
        match uri.scheme_str() {
            Some("https") => {}
            Some("http") if is_loopback => {}
            _ => return Err("tokens go to this address, so it must start with https://, or be on loopback".into()),
        }
        Ok(Self { text: text.trim_end_matches('/').into(), is_loopback })
    }
}

impl fmt::Display for ServiceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
