//! A folder of prefab files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Prefab, PrefabError, invalid};
use crate::Names;
use crate::disk::OsDisk;
use crate::durable::{self, TempFile};

/// The longest name of a prefab, with its folders.
const MAX_NAME_BYTES: usize = 200;

/// A folder in which the prefab `houses/Inn` is the file `houses/Inn.prefab.json`. Its calls block.
#[derive(Clone, Debug)]
pub struct PrefabDir(PathBuf);

impl PrefabDir {
    /// What a prefab's file name ends in.
    pub const EXTENSION: &str = ".prefab.json";

    /// Names a folder, which is made when the first prefab is saved.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Returns the path below the folder, with `/`, that a name stands for. The name may have the extension already.
    pub fn file_name(name: &str) -> Result<String, PrefabError> {
        let name = name.strip_suffix(Self::EXTENSION).unwrap_or(name);
        let fits = |part: &str| {
            let stem = part.split('.').next().unwrap_or_default().to_ascii_uppercase();
            // Windows reserves these names for devices.
            let is_port = stem.len() == 4 && matches!(stem.trim_end_matches(char::is_numeric), "COM" | "LPT");
            !(is_port || ["", "CON", "PRN", "AUX", "NUL"].contains(&&*stem))
                && part.chars().all(|sign| sign.is_alphanumeric() || "_-.".contains(sign))
        };
        let is_valid = name.len() <= MAX_NAME_BYTES && name.split('/').all(fits);
        if is_valid { Ok(format!("{name}{}", Self::EXTENSION)) } else { Err(PrefabError::Name) }
    }

    /// Reads a prefab, or gives `None` if there is no such file.
    pub fn load(&self, name: &str, names: &dyn Names) -> Result<Option<Prefab>, PrefabError> {
        let (name, mut bytes) = (Self::file_name(name)?, Vec::new());
        let limit = Prefab::MAX_BYTES as u64 + 1;
        match File::open(self.0.join(&name)).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
            Ok(_) => {
                Prefab::from_json(&bytes, names).map(Some).map_err(|error| invalid(format_args!("{name}: {error}")))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(PrefabError::Io(format!("cannot read {name}: {error}"))),
        }
    }

    /// Writes a prefab so that a crash leaves the old or the new file. The old one is kept with `.bak` appended.
    /// Two threads must not write the same name at once.
    pub fn save(&self, name: &str, prefab: &Prefab, names: &dyn Names) -> Result<(), PrefabError> {
        let (name, text) = (Self::file_name(name)?, prefab.to_json(names)?);
        replace(&self.0.join(&name), &text).map_err(|error| PrefabError::Io(format!("cannot write {name}: {error}")))
    }

    /// Lists the names of the prefabs, sorted.
    pub fn list(&self) -> Vec<String> {
        let name = |file: walkdir::DirEntry| {
            let path = file.path().strip_prefix(&self.0).ok()?.to_str()?.replace('\\', "/");
            path.strip_suffix(Self::EXTENSION).filter(|name| Self::file_name(name).is_ok()).map(Into::into)
        };
        WalkDir::new(&self.0).sort_by_file_name().into_iter().flatten().filter_map(name).collect()
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let temp_file = TempFile::write(&OsDisk, path, text.as_bytes(), path)?;
    if path.try_exists()? {
        durable::back_up(&OsDisk, path)?;
    }
    temp_file.publish()
}
