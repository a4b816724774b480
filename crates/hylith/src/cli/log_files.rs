//! Log files of a bounded size and number.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// What the name of each log file ends in. The game's own logs lie in the same folder with another ending, and are left
/// alone.
const ENDING: &str = "_hylith.log";
/// The size at which a new file is begun.
const MAX_BYTES: u64 = 16 << 20;
/// How many files are kept.
const MAX_FILES: usize = 20;

/// Begins a file for each run, and another whenever one is full.
pub(crate) struct LogFiles {
    dir: PathBuf,
    file: File,
    size: u64,
    limit: u64,
}

impl LogFiles {
    pub(crate) fn open(dir: &Path) -> io::Result<Self> {
        Ok(Self { dir: dir.into(), file: begin(dir)?, size: 0, limit: MAX_BYTES })
    }
}

impl Write for LogFiles {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.size >= self.limit {
            (self.file, self.size) = (begin(&self.dir)?, 0);
        }
        self.size += line.len() as u64;
        self.file.write_all(line).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn begin(dir: &Path) -> io::Result<File> {
    fs::create_dir_all(dir)?;
    let mut old: Vec<_> = fs::read_dir(dir)?.flatten().map(|entry| entry.path()).collect();
    old.retain(|path| path.to_string_lossy().ends_with(ENDING));
    old.sort();
    old.iter().rev().skip(MAX_FILES - 1).for_each(|path| _ = fs::remove_file(path));
    let name = format!("{}{ENDING}", jiff::Timestamp::now().strftime("%Y-%m-%d_%H-%M-%S%.6f"));
    File::options().create(true).append(true).open(dir.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_oldest_files_go() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("2020-01-01_00-00-00_server.log"), "the game's").unwrap();
        let mut files = LogFiles { limit: 1, ..LogFiles::open(dir.path()).unwrap() };
        (10..40).for_each(|number| files.write_all(number.to_string().as_bytes()).unwrap());
        let read = |entry: io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
        let mut kept: Vec<_> = fs::read_dir(dir.path()).unwrap().map(read).collect();
        kept.sort();
        assert_eq!(kept, (20..40).map(|number| number.to_string()).chain(["the game's".into()]).collect::<Vec<_>>());
    }
}
