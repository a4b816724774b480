//! The login from `Connect` to play, as a state machine that does no I/O.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use hylith_auth::{Secret, Verified};
use hylith_protocol::packets::*;
use hylith_protocol::{Frames, Packet, Record};
use ring::digest;
use subtle::ConstantTimeEq;

use crate::packet_filter::{Limit, PacketFilter, Stage};
use crate::{AuthMode, Client, Close, CloseCode, Settings};

/// The game release that build 258 belongs to. Outdated clients show it to their player.
pub const GAME_VERSION: &str = "0.7.7";
/// How many passwords a client may try on one connection.
const PASSWORD_ATTEMPTS: usize = 3;

/// A fresh random challenge for each attempt at the password.
pub(crate) type Challenges = [[u8; 32]; PASSWORD_ATTEMPTS];

pub(crate) struct Login<'a> {
    settings: &'a Settings,
    challenges: Challenges,
    /// The limit on `RequestAssets`.
    pub(crate) files: Limit,
    stage: Stage,
    pub(crate) client: Client,
}

/// What the connection must do next.
#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    /// Wait for another frame, under the same deadline.
    Wait,
    /// Ask the host whether it accepts this kind of client, then send these frames.
    CheckKindAndSend(Frames),
    /// Ask the host likewise, check this identity token, and send the grant.
    VerifyIdentityToken(Secret),
    /// Check this access token, redeem this grant, and give the outcome to [`Login::verified`].
    VerifyAccessToken([Secret; 2]),
    /// Send these frames.
    Send(Frames),
    /// Send, ask the host to admit the client, and begin the setup.
    Admit(Frames),
    /// Send these files (`None` is all), then the registries.
    SendAssets(Option<Vec<Asset>>),
    /// Hand the client to the game.
    Enter,
}

/// What a client that knows `password` answers to `challenge`.
pub fn password_proof(challenge: &[u8], password: &str) -> Bytes {
    Bytes::copy_from_slice(digest::digest(&digest::SHA256, &[challenge, password.as_bytes()].concat()).as_ref())
}

impl<'a> Login<'a> {
    pub(crate) fn new(settings: &'a Settings, address: SocketAddr, challenges: Challenges) -> Self {
        Self {
            settings,
            challenges,
            files: Limit::of_files(&[]),
            stage: Stage::Connect,
            client: Client::new(uuid::Uuid::nil(), "", address),
        }
    }

    /// What the client may send now.
    pub(crate) fn packet_filter(&self) -> PacketFilter {
        PacketFilter { stage: self.stage, kind: self.client.kind, files: self.files }
    }

    /// How long the client has for its next step.
    pub(crate) fn step_timeout(&self) -> Duration {
        let timeouts = &self.settings.timeouts;
        match self.stage {
            Stage::Connect => timeouts.initial,
            Stage::Options => timeouts.auth,
            Stage::Token => timeouts.auth_token,
            Stage::Password { .. } => timeouts.password,
            Stage::AssetsRequest => timeouts.assets_request,
            Stage::Finalize => timeouts.send_assets,
            Stage::Play => timeouts.play,
        }
    }

    /// Takes a packet that the [filter](Self::packet_filter) has let through.
    pub(crate) fn receive(&mut self, packet: AnyPacket) -> Result<Step, Close> {
        match (self.stage, packet) {
            (_, AnyPacket::Connect(connect)) => self.connect(*connect),
            (_, AnyPacket::InsecurePlayerOptions(options)) => self.identify(*options),
            (_, AnyPacket::AuthToken(proof)) => match (proof.access_token, proof.server_authorization_grant) {
                (Some(token), Some(grant)) => Ok(Step::VerifyAccessToken([token.into(), grant.into()])),
                _ => {
                    let close = Close::built_in("invalidAccessToken").with_code(CloseCode::AuthFailed);
                    Err(Close { cause: "it sent no access token, or no grant for the server".into(), ..close })
                }
            },
            (Stage::Password { attempt }, AnyPacket::PasswordResponse(response)) => {
                self.check_password(attempt, &response)
            }
            (_, AnyPacket::RequestAssets(request)) => {
                self.stage = Stage::Finalize;
                Ok(Step::SendAssets(request.assets))
            }
            (_, AnyPacket::ViewRadius(radius)) => {
                self.client.view_radius = Some(radius.value);
                Ok(Step::Wait)
            }
            (_, AnyPacket::SetupFinalize(_)) => {
                self.stage = Stage::Play;
                Ok(Step::Enter)
            }
            (_, AnyPacket::ClientDisconnect(disconnect)) => Err(Close::by_client(&disconnect)),
            (_, other) => Err(Close::silent(format!("it sent {} during the login", other.info().name))),
        }
    }

    fn connect(&mut self, connect: Connect) -> Result<Step, Close> {
        match (&connect.referral_data, &connect.referral_source) {
            (Some(_), None) => return Err(Close::built_in("referralMissingSource")),
            (_, Some(source)) if source.host.is_empty() => return Err(Close::built_in("referralInvalidSource")),
            _ => {}
        }
        (self.client.kind, self.client.language) = (connect.client_type, connect.language);
        self.client.referral = connect.referral_data.filter(|data| !data.is_empty());
        match (self.settings.auth_mode, connect.identity_token) {
            (AuthMode::Insecure, _) => {
                self.stage = Stage::Options;
                Ok(Step::CheckKindAndSend(Frames::of(&RequestInsecurePlayerOptions {})?))
            }
            (AuthMode::Offline, _) => Err(Close::built_in("offlineModeSingleplayerOnly")),
            (AuthMode::Authenticated, Some(token)) => {
                self.stage = Stage::Token;
                Ok(Step::VerifyIdentityToken(token.into()))
            }
            (AuthMode::Authenticated, None) => {
                let close = Close::built_in("serverRequiresAuthentication").with_code(CloseCode::AuthFailed);
                Err(Close {
                    cause: "it has no Hytale account. Bots and tools need --auth-mode insecure".into(),
                    ..close
                })
            }
        }
    }

    /// Goes on with a player whose tokens are good.
    pub(crate) fn verified(&mut self, player: Verified) -> Result<Step, Close> {
        self.name(player.uuid, player.name, player.skin.as_deref().and_then(skin))?;
        let server_access_token = Some(player.server_access_token.reveal().into());
        self.accept(|password_challenge| ServerAuthToken { server_access_token, password_challenge })
    }

    fn identify(&mut self, options: InsecurePlayerOptions) -> Result<Step, Close> {
        self.name(options.uuid, options.username, options.skin)?;
        self.accept(|password_challenge| ConnectAccept { password_challenge })
    }

    fn name(&mut self, uuid: uuid::Uuid, name: String, skin: Option<PlayerSkin>) -> Result<(), Close> {
        if uuid.is_nil() {
            return Err(Close::built_in("missingUuid"));
        }
        if name.trim().is_empty() {
            return Err(Close::built_in("missingUsername"));
        }
        if name.contains(char::is_control) {
            return Err(Close::text("A user name may not hold control characters."));
        }
        if name.len() > 16 || !name.is_ascii() {
            return Err(Close::text("A user name may have at most 16 characters, all of them ASCII."));
        }
        (self.client.uuid, self.client.name, self.client.skin) = (uuid, name, skin);
        Ok(())
    }

    /// Answers with the packet that ends the login, which carries the first challenge if there is a password.
    fn accept<P: Packet>(&mut self, reply: impl FnOnce(Option<Bytes>) -> P) -> Result<Step, Close> {
        match self.settings.password {
            None => Ok(self.logged_in(Frames::of(&reply(None))?)),
            Some(_) => Ok(Step::Send(Frames::of(&reply(self.challenge(0)))?)),
        }
    }

    fn check_password(&mut self, attempt: usize, response: &PasswordResponse) -> Result<Step, Close> {
        let wanted = password_proof(&self.challenges[attempt], self.settings.password.as_deref().unwrap_or_default());
        if bool::from(wanted.ct_eq(response.hash.as_deref().unwrap_or_default())) {
            return Ok(self.logged_in(Frames::of(&PasswordAccepted {})?));
        }
        let attempts_remaining = (PASSWORD_ATTEMPTS - 1 - attempt) as i32;
        if attempts_remaining == 0 {
            return Err(Close::text("Wrong password.").with_code(CloseCode::AuthFailed));
        }
        Ok(Step::Send(Frames::of(&PasswordRejected {
            new_challenge: self.challenge(attempt + 1),
            attempts_remaining,
        })?))
    }

    fn challenge(&mut self, attempt: usize) -> Option<Bytes> {
        self.stage = Stage::Password { attempt };
        self.challenges.get(attempt).map(|challenge| Bytes::copy_from_slice(challenge))
    }

    fn logged_in(&mut self, reply: Frames) -> Step {
        self.stage = if self.client.kind == ClientType::Game { Stage::AssetsRequest } else { Stage::Play };
        Step::Admit(reply)
    }
}

/// The parts of a token's skin that fit into the packet. A part that is unknown or invalid is left out.
fn skin(text: &str) -> Option<PlayerSkin> {
    let parts: serde_json::Map<String, serde_json::Value> = serde_json::from_str(text).ok()?;
    let fits = |(key, part): &(String, serde_json::Value)| {
        let skin = PlayerSkin::from_json(&[(key.as_str(), part.clone())].into_iter().collect());
        skin.is_ok() && part.as_str().is_some_and(|id| id.is_ascii() && id.len() <= 96)
    };
    PlayerSkin::from_json(&parts.into_iter().filter(fits).collect()).ok()
}

/// Refuses a client of another build. This reads only the checksum and the build number, which every build puts after
/// the first byte, since the rest of `Connect` may differ between builds.
pub(crate) fn check_version(connect: &[u8]) -> Result<(), Close> {
    let number = |at: usize| connect.get(at..)?.first_chunk().copied().map(i32::from_le_bytes);
    match (number(1), number(5)) {
        (Some(crc), Some(build)) if crc != CRC => {
            let code = if build < BUILD { CloseCode::ClientOutdated } else { CloseCode::ServerOutdated };
            Err(Close::silent(format!("the client speaks build {build}, and this server build {BUILD}"))
                .with_code(code))
        }
        _ => Ok(()),
    }
}

/// The refusal of a client whose ALPN is older than ours.
pub(crate) fn outdated() -> Close {
    let close = Close::text(format!("Your game is outdated. This server needs version {GAME_VERSION}."));
    let cause = format!(
        "the client speaks hytale/{} of an earlier build, and this server hytale/{VERSION} of build {BUILD}",
        VERSION - 1
    );
    Close { cause, ..close.with_code(CloseCode::ClientOutdated) }
}

#[cfg(test)]
mod tests;
