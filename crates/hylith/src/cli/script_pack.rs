//! The Luau templates of `hylith new`, and `hylith types`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hylith_script::templates;

use crate::{Failure, Outcome, exit_code};

/// The first half of a new pack's id.
const GROUP: &str = "Local";

#[derive(clap::Args)]
pub(crate) struct TypesArgs {
    /// The pack's folder
    pack: PathBuf,
}

pub(crate) fn create(folder: &Path, template: &str) -> Outcome {
    let whole_path = std::path::absolute(folder)?;
    let name = whole_path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter)) {
        return Err(Failure::wrong_call(format!("{name:?} cannot be a pack's name: use letters, digits, _ and -")));
    }
    if folder.is_file() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::wrong_call(format!("{} exists and is not empty: name a new folder", folder.display())));
    }
    let mut files = templates::files(template, GROUP, name).ok_or_else(|| Failure::wrong_call("no such template"))?;
    // The manifest is the first, and is written last, so that a running server never loads half a pack.
    files.reverse();
    write_all(folder, &files)?;
    writeln!(io::stdout(), "Made {GROUP}:{name}. Run its tests with: hylith test {}", folder.display())?;
    Ok(exit_code(true))
}

pub(crate) fn write_types(TypesArgs { pack }: &TypesArgs) -> Outcome {
    if !pack.join("manifest.json").is_file() {
        return Err(Failure::wrong_call(format!("{} is not a pack's folder: it has no manifest.json", pack.display())));
    }
    let mut files = templates::type_files().to_vec();
    if !pack.join(".luaurc").exists() {
        files.push((".luaurc".into(), templates::luau_config()));
    }
    write_all(pack, &files)?;
    for (path, _) in files {
        writeln!(io::stdout(), "Wrote {}", pack.join(path).display())?;
    }
    Ok(exit_code(true))
}

fn write_all(folder: &Path, files: &[(String, String)]) -> Result<(), Failure> {
    for (path, text) in files {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.map_err(|error| Failure::new(format!("{} cannot be written: {error}", path.display())))?;
    }
    Ok(())
}
