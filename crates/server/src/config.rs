//! The server's `config.json`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hylith_net::Settings;
use hylith_packs::{Diagnostic, Field, ModSetting, PackOptions};
use hylith_protocol::packets::{GameMode, HostAddress};
use serde_json::json;

use crate::operator_file::{self, Keys, key};
use crate::{BackupSettings, BootError};

/// The newest `Version` of the file that is understood.
const VERSION: u32 = 4;
/// The longest timeout that may be set.
const MAX_TIMEOUT: Duration = Duration::from_secs(86_400);
/// The longest name and MOTD, in bytes.
const MAX_TEXT: usize = 16 << 10;
/// The longest host name of the fallback server, in bytes.
const MAX_HOST: usize = 256;
/// The keys at the top of the file.
const ROOT_KEYS: Keys<'_> = Keys {
    security: &["Password", "RequireJoinPermission", "BanStorage"],
    others: &[
        "Version",
        "ServerName",
        "MOTD",
        "MaxPlayers",
        "MaxViewRadius",
        "Defaults",
        "ConnectionTimeouts",
        "RateLimit",
        "Mods",
        "ModLoadOrder",
        "DefaultModsEnabled",
        "Backup",
        "FallbackServer",
        // The game's own server uses these.
        "PlayerStorage",
        "UniverseResourceStorage",
        "AuthCredentialStore",
        "Update",
        "Modules",
        "LogLevels",
        "WorldMap",
        "DisplayTmpTagsInStrings",
    ],
};

/// The settings in `config.json`. Keys that Hylith does not use are left alone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// `ServerName`.
    pub server_name: String,
    /// `MOTD`.
    pub motd: String,
    /// `MaxPlayers`, if it sets a limit.
    pub max_players: Option<u32>,
    /// `MaxViewRadius` in chunks, from 1 to 32.
    pub max_view_radius: u8,
    /// `Defaults.World`: where players enter.
    pub default_world: String,
    /// `Defaults.GameMode`, for worlds that name none.
    pub default_game_mode: GameMode,
    /// `RequireJoinPermission`: whether a player needs `hytale.server.join`, as it was at boot.
    pub require_join_permission: bool,
    /// `Backup`.
    pub backup: BackupSettings,
    /// The bytes of memory to keep within: what [`ServerBuilder::memory_budget`](crate::ServerBuilder::memory_budget)
    /// sets, or else a share of the cgroup's or the machine's memory. It is `None` only if the system tells neither.
    pub memory_budget: Option<u64>,
    pub(crate) fallback_server: Option<HostAddress>,
    pub(crate) bans_file: PathBuf,
    pub(crate) network: Settings,
    pub(crate) packs: PackOptions,
}

impl Config {
    /// The name of the config in the server's folder.
    pub(crate) const FILE: &str = "config.json";
    /// The name of the ban list, unless `BanStorage.Path` sets another.
    pub(crate) const BANS_FILE: &str = "bans.json";

    pub(crate) fn load(path: &Path) -> Result<Self, BootError> {
        let default = json!({
            "Version": VERSION,
            "ServerName": "Hytale Server",
            "MOTD": "",
            "Password": "",
            "MaxPlayers": 100,
            "MaxViewRadius": 32,
            "Defaults": {"World": "default", "GameMode": "Adventure"},
            "RequireJoinPermission": false,
        });
        operator_file::load(path, &default, Self::decode)
    }

    /// What the file says about packs. A file that is not there is not made.
    pub(crate) fn pack_options(path: &Path) -> Result<PackOptions, BootError> {
        Ok(operator_file::peek(path, Self::decode)?.packs)
    }

    pub(crate) fn decode(root: Field<'_>) -> Self {
        operator_file::check_version(root, VERSION);
        ROOT_KEYS.check(root);
        let defaults = key(root, "Defaults");
        Keys { security: &[], others: &["World", "GameMode", "HardcoreMode", "CrashRecovery"] }.check(defaults);
        let ban_storage = key(root, "BanStorage");
        Keys { security: &["Path"], others: &["Type"] }.check(ban_storage);
        let modes = [("Adventure", GameMode::Adventure), ("Creative", GameMode::Creative)];
        let any = i32::MIN..=i32::MAX;
        Self {
            server_name: text(key(root, "ServerName")).unwrap_or("Hytale Server").into(),
            motd: text(key(root, "MOTD")).unwrap_or_default().into(),
            max_players: u32::try_from(key(root, "MaxPlayers").int(any.clone()).unwrap_or(100))
                .ok()
                .filter(|&limit| limit > 0),
            max_view_radius: key(root, "MaxViewRadius").int(any).unwrap_or(32).clamp(1, 32) as u8,
            default_world: key(defaults, "World").str().unwrap_or("default").into(),
            default_game_mode: key(defaults, "GameMode").choice(&modes).unwrap_or(GameMode::Adventure),
            require_join_permission: key(root, "RequireJoinPermission").bool().unwrap_or(false),
            backup: backup(key(root, "Backup")),
            memory_budget: None,
            fallback_server: fallback_server(key(root, "FallbackServer")),
            bans_file: key(ban_storage, "Path").str().filter(|path| !path.is_empty()).unwrap_or(Self::BANS_FILE).into(),
            network: network(root),
            packs: packs(root),
        }
    }
}

fn network(root: Field<'_>) -> Settings {
    let mut settings = Settings::default();
    settings.password = key(root, "Password").str().filter(|password| !password.is_empty()).map(Into::into);
    let (given, timeouts) = (key(root, "ConnectionTimeouts"), &mut settings.timeouts);
    // The game's own server has this timeout too.
    let mut names = vec!["SetupWorldSettings"];
    for (name, timeout) in [
        ("InitialTimeout", &mut timeouts.initial),
        ("AuthTimeout", &mut timeouts.auth),
        ("AuthGrantTimeout", &mut timeouts.auth_grant),
        ("AuthTokenTimeout", &mut timeouts.auth_token),
        ("AuthServerExchangeTimeout", &mut timeouts.auth_exchange),
        ("PasswordTimeout", &mut timeouts.password),
        ("SetupAddToUniverse", &mut timeouts.admission),
        ("SetupAssetsRequest", &mut timeouts.assets_request),
        ("SetupSendAssets", &mut timeouts.send_assets),
        ("PlayTimeout", &mut timeouts.play),
    ] {
        *timeout = duration(key(given, name)).unwrap_or(*timeout);
        names.push(name);
    }
    Keys { security: &[], others: &names }.check(given);
    let (given, rate) = (key(root, "RateLimit"), &mut settings.rate_limit);
    Keys { security: &[], others: &["Enabled", "PacketsPerSecond", "BurstCapacity", "HandshakesPerSecond"] }
        .check(given);
    rate.enabled = key(given, "Enabled").bool().unwrap_or(rate.enabled);
    rate.packets_per_second = key(given, "PacketsPerSecond").int(1..=u32::MAX).unwrap_or(rate.packets_per_second);
    rate.burst = key(given, "BurstCapacity").int(1..=u32::MAX).unwrap_or(rate.burst);
    let handshakes = key(given, "HandshakesPerSecond").int(1..=u32::MAX);
    rate.handshakes_per_second = handshakes.unwrap_or(rate.handshakes_per_second);
    settings
}

fn fallback_server(given: Field<'_>) -> Option<HostAddress> {
    Keys { security: &[], others: &["Host", "Port"] }.check(given);
    let host = key(given, "Host").str().map(str::trim).filter(|host| !host.is_empty())?;
    if host.len() > MAX_HOST {
        key(given, "Host").report(Diagnostic::error("limit", format!("the host is longer than {MAX_HOST} bytes")));
    }
    Some(HostAddress { host: host.into(), port: key(given, "Port").int(0..=u16::MAX).unwrap_or(5520).cast_signed() })
}

fn backup(given: Field<'_>) -> BackupSettings {
    Keys { security: &[], others: &["Enabled", "Directory", "FrequencyMinutes", "MaxCount", "ArchiveMaxCount"] }
        .check(given);
    let mut policy =
        hylith_care::BackupPolicy::new(key(given, "Directory").str().filter(|dir| !dir.is_empty()).unwrap_or("backup"));
    policy.max_count = key(given, "MaxCount").int(1..=100_000).unwrap_or(policy.max_count);
    policy.archive_max_count = key(given, "ArchiveMaxCount").int(0..=100_000).unwrap_or(policy.archive_max_count);
    let interval = Duration::from_secs(60 * key(given, "FrequencyMinutes").int(1..=1_000_000).unwrap_or(30));
    BackupSettings { enabled: key(given, "Enabled").bool().unwrap_or(false), interval, policy }
}

fn packs(root: Field<'_>) -> PackOptions {
    let mut options = PackOptions::default();
    for (id, setting) in key(root, "Mods").entries() {
        Keys { security: &[], others: &["Enabled", "RequiredVersion"] }.check(setting);
        let version = key(setting, "RequiredVersion").str().map(Into::into);
        options.mods.insert(id.into(), ModSetting::new(key(setting, "Enabled").bool(), version));
    }
    options.load_order = key(root, "ModLoadOrder").strings().map(Into::into).collect();
    options.default_mods_enabled = key(root, "DefaultModsEnabled").bool().unwrap_or(true);
    options
}

fn text(field: Field<'_>) -> Option<&str> {
    let text = field.str()?;
    if text.len() > MAX_TEXT {
        field.report(Diagnostic::error("limit", format!("the text is longer than {MAX_TEXT} bytes")));
    }
    Some(text)
}

fn duration(field: Field<'_>) -> Option<Duration> {
    let parsed = field.value()?.as_str().and_then(hylith_packs::form::parse_duration);
    parsed.filter(|duration| !duration.is_zero() && *duration <= MAX_TIMEOUT).or_else(|| {
        let finding = Diagnostic::error("bad-duration", "a timeout must be a duration of at most 24 hours");
        field.report(finding.with_help("write it as \"PT30S\" for 30 seconds, or \"PT2M\" for 2 minutes"));
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Config, String> {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.json");
        std::fs::write(&path, text).unwrap();
        let config = Config::load(&path).map_err(|error| error.to_string());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text, "the operator's file must stay as it is");
        config
    }

    #[test]
    fn a_missing_file_is_written_with_the_defaults() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.json");
        let config = Config::load(&path).unwrap();
        assert_eq!((config.max_players, config.max_view_radius, config.network.password), (Some(100), 32, None));
        assert!(std::fs::read_to_string(&path).unwrap().contains("\"MaxPlayers\": 100"));
    }

    #[test]
    fn a_missing_file_falls_back_to_its_backup() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("config.json.bak"), r#"{"Password": "pw"}"#).unwrap();
        assert_eq!(Config::load(&dir.path().join("config.json")).unwrap().network.password.as_deref(), Some("pw"));
    }

    #[test]
    fn an_empty_file_is_refused_unless_its_backup_is_good() {
        for text in ["", " \r\n", "\u{feff}"] {
            assert!(load(text).err().unwrap().contains("the file is empty, and there is no"), "{text:?}");
        }
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.json");
        std::fs::write(&path, "\n").unwrap();
        for (backup, password) in [("", None), ("{\"Passw", None), (r#"{"Password": "pw"}"#, Some("pw"))] {
            std::fs::write(dir.path().join("config.json.bak"), backup).unwrap();
            let loaded = Config::load(&path).ok().map(|config| config.network.password.unwrap());
            assert_eq!(loaded.as_deref(), password, "{backup}");
        }
    }

    #[test]
    fn latin_1_is_refused_and_utf_16_is_read() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.json");
        std::fs::write(&path, b"{\n\"Password\": \"s\xe9same\"}").unwrap();
        let error = Config::load(&path).err().unwrap().to_string();
        assert!(error.contains("config.json") && error.contains("line 2 is not UTF-8"), "{error}");
        let text = "\u{feff}{\"Password\": \"sésame\"}";
        std::fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        assert_eq!(Config::load(&path).unwrap().network.password.as_deref(), Some("sésame"));
    }

    #[test]
    fn a_file_that_may_have_meant_to_keep_players_out_is_refused() {
        for (text, cause) in [
            (r#"{"Pasword": "hunter2"}"#, "did you mean `Password`?"),
            (r#"{"Password": "", "Password ": "hunter2"}"#, "did you mean `Password`?"),
            (r#"{"require_join_permissions": true}"#, "did you mean `RequireJoinPermission`?"),
            (r#"{"BanStorage": {"Pth": "b.json"}}"#, "did you mean `Path`?"),
            (r#"{"Password": "hunter2", "MOTD": "", "Password": ""}"#, "`Password` is set twice"),
            (r#"{"MOTD": ""} "Password": "hunter2""#, "text after the closing brace"),
            ("null", "only `null`"),
        ] {
            let error = load(text).err().unwrap();
            assert!(error.contains("config.json:1:") && error.contains(cause), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn other_near_misses_warn_and_foreign_keys_pass() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.json");
        let text = r#"{"MaxPlayer": 5, "Backup": {"Enable": true}, "PlayerStorage": {}, "Panel": 1}"#;
        std::fs::write(&path, text).unwrap();
        let mut findings = hylith_packs::Diagnostics::new();
        assert!(operator_file::examine(&path, &mut findings, Config::decode).is_some());
        let hints: Vec<_> = findings.iter().map(|finding| finding.help.as_deref().unwrap()).collect();
        assert_eq!(hints, ["did you mean `MaxPlayers`?", "did you mean `Enabled`?"]);
    }

    #[test]
    fn a_file_from_a_windows_editor_reads_like_a_clean_one() {
        let text = "\u{feff}{\r\n\"password\": \"pw\", \"MaxPlayers\": 0, \"MaxViewRadius\": 99, \"Modules\": {},\r\n\
            \"defaults\": {\"GameMode\": \"creative\"}, \"ConnectionTimeouts\": {\"PlayTimeout\": \"PT1M30S\"},\r\n}";
        let config = load(text).unwrap();
        assert_eq!(
            (config.max_players, config.max_view_radius, config.default_game_mode),
            (None, 32, GameMode::Creative)
        );
        assert_eq!(config.network.password.as_deref(), Some("pw"));
        assert_eq!(config.network.timeouts.play, Duration::from_secs(90));
    }

    #[test]
    fn mistakes_are_all_named_with_their_line_and_never_quote_the_password() {
        let text =
            "{\"Password\": \"hunter2\", \"MaxPlayers\": \"many\",\n\"ConnectionTimeouts\": {\"PlayTimeout\": 30}}";
        let error = load(text).err().unwrap();
        assert!(error.contains("config.json:1:") && error.contains("`MaxPlayers` must be a number"), "{error}");
        assert!(error.contains("config.json:2:") && error.contains("PT30S"), "{error}");
        for text in [text, "{\"Password\": hunter2}", "{\"Password\" \"hunter2\"}", "{\"Password\": [\"hunter2\"]}"] {
            assert!(!load(text).err().unwrap().contains("hunter2"), "{text}");
        }
        assert!(
            load(r#"{"Password": "a", "password": "b"}"#).err().unwrap().contains("both `Password` and `password`")
        );
        assert!(load(r#"{"Version": 5}"#).err().unwrap().contains("update Hylith"));
    }
}
