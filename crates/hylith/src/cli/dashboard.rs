//! The flags of the dashboard.

use std::net::{Ipv4Addr, SocketAddr};

use hylith_dashboard::{DashboardPlugin, LogTail};
use hylith_server::ServerBuilder;

use crate::{Failure, logging};

const DEFAULT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 5580);
const TOKEN: &str = "HYLITH_DASHBOARD_TOKEN";
const SHORTEST_TOKEN: usize = 16;

#[derive(clap::Args)]
#[group(id = "dashboard_flags")]
pub(crate) struct Args {
    /// Where the dashboard listens (TCP): PORT on this machine only, IP:PORT, or `off` [default: 127.0.0.1:5580]
    #[arg(long, value_name = "ADDR|off", value_parser = place)]
    dashboard: Option<Place>,
    /// A host name under which the dashboard is opened, besides localhost and IP addresses
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    dashboard_host: Vec<String>,
}

#[derive(Clone)]
struct Place(Option<SocketAddr>);

fn place(text: &str) -> Result<Place, String> {
    let text = text.trim().to_lowercase();
    let own = || Some((Ipv4Addr::LOCALHOST, text.strip_prefix("localhost:").unwrap_or(&text).parse().ok()?).into());
    match text.parse().ok().or_else(own) {
        None if text != "off" => Err("write a port, an address such as 127.0.0.1:5580, or `off`".into()),
        address => Ok(Place(address)),
    }
}

impl Args {
    /// Adds the dashboard to a server, and gives the line that tells where it is. The game does without one that cannot
    /// listen. With `may_move`, it takes any port if the default one is not free.
    pub(crate) fn add(
        &self,
        server: ServerBuilder,
        log: LogTail,
        may_move: bool,
    ) -> Result<(ServerBuilder, Option<Notice>), Failure> {
        let Some(address) = self.dashboard.as_ref().map_or(Some(DEFAULT), |place| place.0) else {
            return Ok((server, None));
        };
        let token = std::env::var(TOKEN).ok().filter(|token| !token.is_empty());
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        if token.as_ref().is_some_and(|token| token.len() < SHORTEST_TOKEN || !token.bytes().all(is_plain)) {
            return Err(Failure::new(format!(
                "{TOKEN} must have at least {SHORTEST_TOKEN} letters, digits, dashes or underscores"
            )));
        }
        let elsewhere = |error| {
            if may_move && self.dashboard.is_none() {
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
        let notice = Notice { address: plugin.address(), link: token.is_none().then(|| plugin.link()) };
        Ok((server.plugin(token.into_iter().fold(plugin, DashboardPlugin::with_token)), Some(notice)))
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
            None => tracing::info!(target: logging::SCREEN_ONLY, "Dashboard: http://{address}/ (the token is {TOKEN})"),
        }
        tracing::info!(target: logging::FILE_ONLY, "The dashboard listens on {address}. Its link is only on the screen.");
    }
}
