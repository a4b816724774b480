//! The flags that join a network of servers.

use hylith_network::{NetworkPlugin, Options};
use hylith_server::ServerBuilder;

use crate::Failure;

#[derive(clap::Args)]
#[group(id = "network_flags")]
pub(crate) struct Args {
    /// Join the network of servers that share this Valkey or Redis: redis://[USER:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS
    #[arg(long, value_name = "URL", env = "HYLITH_NETWORK", hide_env_values = true)]
    network: Option<String>,
    /// This server's name in the network
    #[arg(long, value_name = "NAME", requires = "network")]
    name: Option<String>,
    /// The servers among which what players carry follows them [default: default]
    #[arg(long, value_name = "NAME", requires = "network")]
    group: Option<String>,
    /// Where other servers send players to reach this one: HOST or HOST:PORT [default: the bound address]
    #[arg(long, value_name = "ADDR", requires = "network")]
    public_address: Option<String>,
    /// Admit only players whom another server of the network has sent
    #[arg(long, requires = "network")]
    referred_only: bool,
}

impl Args {
    pub(crate) fn add(&self, server: ServerBuilder) -> Result<ServerBuilder, Failure> {
        let Some(url) = self.network.as_ref().filter(|url| !url.is_empty()) else { return Ok(server) };
        let name =
            self.name.as_ref().ok_or_else(|| Failure::new("a server in a network needs a --name, such as lobby-1"))?;
        let mut options = Options::new(url, name);
        options.group = self.group.clone().unwrap_or(options.group);
        (options.public_address, options.referred_only) = (self.public_address.clone(), self.referred_only);
        Ok(server.plugin(NetworkPlugin::new(options).map_err(Failure::new)?))
    }
}
