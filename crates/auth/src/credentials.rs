//! The file that keeps the server signed in. It is tied to no machine, so it survives a new container.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Secret;

/// The version of the file's format.
const VERSION: u32 = 1;
/// The most of the file that is read. A real one has a few hundred bytes.
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Credentials {
    version: u32,
    /// The service that issued the token. It is sent to no other.
    pub(crate) issuer: String,
    pub(crate) refresh_token: Secret,
    pub(crate) profile: Option<String>,
}

impl Credentials {
    pub(crate) fn new(issuer: String, refresh_token: Secret, profile: Option<String>) -> Self {
        Self { version: VERSION, issuer, refresh_token, profile }
    }

    /// Reads the file, if there is one. An error never quotes its content, which is secret.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, String> {
        let mut bytes = Vec::new();
        match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            outcome => outcome.map_err(|error| error.to_string())?,
        };
        let text = hylith_text::decode(&bytes).map_err(|error| error.to_string())?;
        let damaged = |error: serde_json::Error| format!("it is damaged at line {}", error.line());
        match serde_json::from_str::<Self>(&text).map_err(damaged)? {
            credentials @ Self { version: VERSION, .. } => Ok(Some(credentials)),
            Self { version, .. } => Err(format!("it has version {version}, and this Hylith reads only {VERSION}")),
        }
    }

    /// Replaces the file atomically, with one that only its owner can read.
    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        hylith_storage::replace_private_file(path, &serde_json::to_vec_pretty(self)?)
    }
}
