//! Several `hylith` processes on a real store.

mod cluster;
mod outages;
mod security;
mod stored_players;
mod transfers;
mod visits;

const STONE: &str = "Rock_Stone";
