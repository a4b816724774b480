//! The file operations that saving needs, behind a trait so that tests can make them fail or lose them in a power cut.

#[cfg(test)]
pub(crate) mod fake;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

pub(crate) trait Disk: Send + Sync {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn DiskFile>>;
    /// Up to `limit` bytes from the start of a file.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Gives a file a second name.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Gives `to` the permissions of `from`, if that exists.
    fn copy_permissions(&self, from: &Path, to: &Path);
    /// Whether a folder is missing or empty.
    fn is_missing_or_empty(&self, path: &Path) -> bool;
    /// Makes a folder unless it is there.
    fn make_dir(&self, path: &Path) -> io::Result<()>;
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Syncs the contents of files that lie in one folder.
    fn sync_files(&self, paths: &[&Path]) -> io::Result<()> {
        sync_each(self, paths)
    }
    /// The names in a folder. A folder that does not exist has none.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// Makes a file that is not there.
    Create,
    /// As `Create`, and on Unix only the owner can read the file.
    CreatePrivate,
}

pub(crate) trait DiskFile: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Whether `path` still leads to this file. An open file can be written to after it was deleted, to no effect.
    fn is_at(&self, path: &Path) -> bool;
}

/// Up to this many files are synced one by one. For more, Linux syncs their whole file system in one call.
#[cfg(target_os = "linux")]
const MAX_SEPARATE_SYNCS: usize = 16;

/// The operating system's files.
pub(crate) struct OsDisk;

impl Disk for OsDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn DiskFile>> {
        let mut options = File::options();
        options.read(true).write(mode != Mode::Read).create_new(matches!(mode, Mode::Create | Mode::CreatePrivate));
        #[cfg(unix)]
        if mode == Mode::CreatePrivate {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        Ok(Box::new(options.open(path)?))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::hard_link(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn copy_permissions(&self, from: &Path, to: &Path) {
        // A config may hold a password. Some file systems have no permissions.
        if let Ok(old) = fs::metadata(from)
            && !old.permissions().readonly()
        {
            _ = fs::set_permissions(to, old.permissions());
        }
    }

    fn is_missing_or_empty(&self, path: &Path) -> bool {
        fs::read_dir(path).map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |mut all| all.next().is_none())
    }

    fn make_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        // Windows cannot open a folder as a file, and some network file systems refuse to sync one.
        if cfg!(windows) {
            return Ok(());
        }
        match File::open(or_current(path))?.sync_all() {
            Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
            result => result,
        }
    }

    #[cfg(target_os = "linux")]
    fn sync_files(&self, paths: &[&Path]) -> io::Result<()> {
        if paths.len() <= MAX_SEPARATE_SYNCS {
            return sync_each(self, paths);
        }
        Ok(rustix::fs::syncfs(File::open(paths[0])?)?)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(or_current(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        entries.filter_map(|entry| entry.map(|entry| entry.file_name().into_string().ok()).transpose()).collect()
    }
}

fn sync_each(disk: &(impl Disk + ?Sized), paths: &[&Path]) -> io::Result<()> {
    paths.iter().try_for_each(|path| disk.open(path, Mode::Write)?.sync())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

impl DiskFile for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(unix)]
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(self, bytes, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < buffer.len() {
            match std::os::windows::fs::FileExt::seek_read(self, &mut buffer[done..], offset + done as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => done += read,
            }
        }
        Ok(())
    }

    #[cfg(windows)]
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            match std::os::windows::fs::FileExt::seek_write(self, &bytes[done..], offset + done as u64)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => done += written,
            }
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    #[cfg(unix)]
    fn is_at(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        match (self.metadata(), fs::metadata(path)) {
            (Ok(own), Ok(named)) => (own.dev(), own.ino()) == (named.dev(), named.ino()),
            _ => false,
        }
    }

    /// The standard library cannot compare files on Windows, so one that was replaced goes unnoticed there.
    #[cfg(windows)]
    fn is_at(&self, path: &Path) -> bool {
        path.exists()
    }
}
