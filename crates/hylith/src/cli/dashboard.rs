//! The flags of the dashboard.

use std::net::{Ipv4Addr, SocketAddr};

use hylith_dashboard::{DashboardPlugin, LogTail};
use hylith_server::ServerBuilder;

use crate::{Failure, logging};

/// Where the dashboard listens without `--dashboard`.
const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 5580);
/// The environment variable that sets a token which lasts across restarts.
const TOKEN_VARIABLE: &str = "HYLITH_DASHBOARD_TOKEN";
/// A shorter token could be guessed.
const MIN_TOKEN_LENGTH: usize = 16;

#[derive(clap::Args)]
#[group(id = "dashboard_flags")]
pub(crate) struct Args {
    /// Where the dashboard listens (TCP): PORT on this machine only, IP:PORT, or `off` [default: 127.0.0.1:5580]
    #[arg(long, value_name = "ADDR|off", value_parser = address_or_off)]
    dashboard: Option<AddressOrOff>,
    /// A host name under which the dashboard is opened, besides localhost and IP addresses
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    dashboard_host: Vec<String>,
}

#[derive(Clone)]
struct AddressOrOff(Option<SocketAddr>);

fn address_or_off(text: &str) -> Result<AddressOrOff, String> {
    let text = text.trim().to_lowercase();
    let own = || Some((Ipv4Addr::LOCALHOST, text.strip_prefix("localhost:").unwrap_or(&text).parse().ok()?).into());
    match text.parse().ok().or_else(own) {
        None if text != "off" => Err("write a port, an address such as 127.0.0.1:5580, or `off`".into()),
        address => Ok(AddressOrOff(address)),
    }
}

impl Args {
    /// Adds the dashboard to a server, and gives the line that tells where it is. If it cannot listen, the server
    /// runs without it. With `may_use_any_port`, it takes any port if the default one is not free.
    pub(crate) fn add(
        &self,
        server: ServerBuilder,
        log: LogTail,
        may_use_any_port: bool,
    ) -> Result<(ServerBuilder, Option<Notice>), Failure> {
        let Some(address) = self.dashboard.as_ref().map_or(Some(DEFAULT_ADDRESS), |address_or_off| address_or_off.0)
        else {
            return Ok((server, None));
        };
        let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        if token.as_ref().is_some_and(|token| token.len() < MIN_TOKEN_LENGTH || !token.bytes().all(is_plain)) {
            return Err(Failure::new(format!(
                "{TOKEN_VARIABLE} must have at least {MIN_TOKEN_LENGTH} letters, digits, dashes or underscores"
            )));
        }
        let elsewhere = |error| {
            if may_use_any_port && self.dashboard.is_none() {
                DashboardPlugin::bind((Ipv4Addr::LOCALHOST, 0).into())
            } else {
                Err(error)
            }
        };
        let plugin = match DashboardPlugin::bind(address).or_else(elsewhere) {
            Ok(plugin) => self.dashboard_host.iter().fold(plugin.with_log(log), |plugin, name| plugin.with_host(name)),
            Err(error) => {
                tracing::warn!(
                    "There is no dashboard, since {address} cannot be bound: {error}. Pick a port with --dashboard."
                );
                return Ok((server, None));
            }
        };
        if !address.ip().is_loopback() {
            tracing::warn!("The dashboard is open to other machines, and is not encrypted. Put a TLS proxy before it.");
        }
        let notice =
            Notice { address: plugin.address(), link: if token.is_none() { Some(plugin.link()) } else { None } };
        let plugin = match token {
            Some(token) => plugin.with_token(token),
            None => plugin,
        };
        Ok((server.plugin(plugin), Some(notice)))
    }
}

/// Where the dashboard is. A token that the operator has chosen is never printed.
pub(crate) struct Notice {
    address: SocketAddr,
    link: Option<String>,
}

impl Notice {
    pub(crate) fn print(&self) {
        let Self { address, link } = self;
        match link {
            Some(link) => tracing::info!(target: logging::SCREEN_ONLY, "Dashboard: {link}"),
            None => {
                tracing::info!(target: logging::SCREEN_ONLY, "Dashboard: http://{address}/ (the token is {TOKEN_VARIABLE})")
            }
        }
        tracing::info!(target: logging::FILE_ONLY, "The dashboard listens on {address}. Its link is only on the screen.");
    }
}
