//! What a bot does in a network: logging in, asking, and following referrals.

use std::net::SocketAddr;
use std::time::Duration;

use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::{ClientReferral, Connect, HostAddress};
use tokio::time::timeout;

use super::STONE;

pub(super) async fn open(address: SocketAddr, name: &str, ticket: Option<&[u8]>) -> Result<Bot, BotError> {
    let mut profile = Profile::named(name);
    profile.view_radius = 1;
    let mut bot = Connector::new(address)?.open(profile).await?;
    let referral_source = ticket.map(|_| HostAddress { host: "127.0.0.1".into(), port: 1 });
    bot.send(Connect {
        referral_data: ticket.map(|ticket| ticket.to_vec().into()),
        referral_source,
        ..Bot::greeting()
    });
    Ok(bot)
}

/// Logs in, and returns once the inventory is known.
pub(super) async fn enter(address: SocketAddr, name: &str, ticket: Option<&[u8]>) -> Result<Bot, BotError> {
    let mut bot = open(address, name, ticket).await?;
    bot.until(|seen| seen.position().is_some()).await?;
    ask(&mut bot, "/help say", "Shows a message").await.map(|()| bot)
}

pub(super) async fn ask(bot: &mut Bot, line: &str, answer: &str) -> Result<(), BotError> {
    bot.say(line);
    bot.until(|seen| seen.heard(answer)).await
}

pub(super) async fn give(bot: &mut Bot, count: i32) -> Result<(), BotError> {
    let wanted = bot.count(STONE) + count;
    bot.say(&format!("/give {STONE} {count}"));
    bot.until(|seen| seen.count(STONE) == wanted).await
}

pub(super) async fn referral(bot: &mut Bot) -> Result<(SocketAddr, Vec<u8>), BotError> {
    let waiting = async {
        loop {
            if let AnyPacket::ClientReferral(referral) = bot.next().await? {
                let ClientReferral { host_to, data } = ClientReferral::clone(&referral);
                let HostAddress { host, port } = host_to.unwrap();
                return Ok((SocketAddr::new(host.parse().unwrap(), port.cast_unsigned()), data.unwrap().to_vec()));
            }
        }
    };
    timeout(Duration::from_secs(60), waiting).await.unwrap_or(Err(BotError::Timeout))
}

pub(super) async fn follow(mut bot: Bot) -> Result<(SocketAddr, Bot), BotError> {
    let ((address, ticket), name) = (referral(&mut bot).await?, bot.profile().name.clone());
    Ok((address, enter(address, &name, Some(&ticket)).await?))
}

pub(super) async fn go(mut bot: Bot, to: &str) -> Result<Bot, BotError> {
    bot.say(&format!("/server {to}"));
    Ok(follow(bot).await?.1)
}

pub(super) fn refusal(outcome: Result<Bot, BotError>) -> String {
    outcome.err().unwrap().to_string()
}
