//! Addresses as people type them.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};

/// The game's usual UDP port.
pub(crate) const DEFAULT_PORT: u16 = 5520;

/// An address to listen on. A bare port means every interface.
pub(crate) fn to_bind(text: &str) -> Result<SocketAddr, String> {
    parse(text, Ipv4Addr::UNSPECIFIED)
}

/// A server's address. A bare port means this machine.
pub(crate) fn to_reach(text: &str) -> Result<SocketAddr, String> {
    parse(text, Ipv4Addr::LOCALHOST)
}

fn parse(text: &str, default_host: Ipv4Addr) -> Result<SocketAddr, String> {
    let text = text.trim();
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text
            .parse()
            .map(|port| (default_host, port).into())
            .map_err(|_| "a port is a number from 0 to 65535".into());
    }
    if let Ok(ip) = text.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>() {
        return Ok((ip, DEFAULT_PORT).into());
    }
    let resolved = if text.contains(':') { text.to_socket_addrs() } else { (text, DEFAULT_PORT).to_socket_addrs() };
    let help = "write PORT, HOST or HOST:PORT, such as 0.0.0.0:5520 or [::1]:5520";
    resolved.map_err(|error| format!("{error}; {help}"))?.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| help.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_a_host_or_both() {
        let bound = |text| to_bind(text).map(|address| address.to_string());
        assert_eq!(bound("25565").unwrap(), "0.0.0.0:25565");
        assert_eq!(bound(" 127.0.0.1").unwrap(), "127.0.0.1:5520");
        assert_eq!(
            [bound("::1").unwrap(), bound("[::1]").unwrap(), bound("[::1]:7").unwrap()],
            ["[::1]:5520", "[::1]:5520", "[::1]:7"]
        );
        assert_eq!(to_reach("7").unwrap().to_string(), "127.0.0.1:7");
        assert!(
            bound("99999").unwrap_err().contains("65535") && bound("127.0.0.1:x").unwrap_err().contains("HOST:PORT")
        );
    }
}
