//! Reads settings that are already parsed, such as a part of a world's config. They have no lines and columns, so a
//! problem is located by the path of its key.

use super::Keys;
use crate::{Diagnostic, Diagnostics, Severity, Value};

/// Something wrong or doubtful in settings.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` {problem}")]
pub struct SettingProblem {
    /// The path of the key, such as `WorldGen.Layers[0].To`.
    pub path: String,
    /// The rest of a sentence that starts with the path, and the fix.
    pub problem: String,
}

/// Runs a decoder on an object of settings, and returns its result with the warnings. A `null` counts as absent.
///
/// # Errors
///
/// The first error that the decoder reports. Unlike in a pack, a number or boolean in quotes is an error.
pub fn read_settings<T>(
    settings: &serde_json::Value,
    decode: impl FnOnce(&mut Keys<'_>) -> T,
) -> Result<(T, Vec<SettingProblem>), SettingProblem> {
    let mut diagnostics = Diagnostics::new();
    let root = Value::from_json("", settings);
    let result = crate::field::run_decoder(&root, false, &mut diagnostics, |field| decode(&mut Keys::open(field)));
    let is_error = |finding: &&Diagnostic| finding.severity == Severity::Error || finding.code == "quoted-value";
    if let Some(error) = diagnostics.iter().find(is_error) {
        return Err(SettingProblem::new(error));
    }
    Ok((result, diagnostics.iter().map(SettingProblem::new).collect()))
}

impl SettingProblem {
    fn new(finding: &Diagnostic) -> Self {
        let path = finding.file.clone().unwrap_or_default();
        let key = path.rsplit(['.']).next().unwrap_or_default();
        let key = key.split('[').next().unwrap_or_default();
        // Most messages start with the key, which the path already names.
        let message = finding.message.strip_prefix("the key ").unwrap_or(&finding.message);
        let mut problem = match message.strip_prefix(&format!("`{key}` ")) {
            Some(rest) => rest.to_owned(),
            None => format!("has a problem: {}", finding.message),
        };
        if let Some(help) = &finding.help {
            problem += &format!("; {help}");
        }
        Self { path, problem }
    }
}
