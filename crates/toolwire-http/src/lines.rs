//! The one writer of logs and recordings.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// A file of lines that is only appended to. A line that was cut off, as by a full disk, spoils no other.
pub struct LineFile(Mutex<Open>);

struct Open {
    file: File,
    ends_in_mid_line: bool,
}

impl LineFile {
    /// Opens the file, or creates it.
    ///
    /// # Errors
    ///
    /// When it cannot be written.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self::new(File::options().create(true).append(true).open(path)?, path))
    }

    /// Like [`open`](Self::open), but on Unix only its owner can read the file from then on.
    ///
    /// # Errors
    ///
    /// Also when its permissions cannot be changed.
    pub fn open_private(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(path)?;
        #[cfg(unix)]
        make_private(&file)?;
        Ok(Self::new(file, path))
    }

    fn new(file: File, path: &Path) -> Self {
        let ends_in_mid_line = path.is_file() && last_byte(path).is_ok_and(|last| last != b'\n');
        Self(Mutex::new(Open { file, ends_in_mid_line }))
    }

    /// Adds a line, which is given without its line break.
    ///
    /// # Errors
    ///
    /// When the write fails. A later one may work again.
    pub fn append(&self, line: &str) -> io::Result<()> {
        let open = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = if open.ends_in_mid_line { "\n" } else { "" };
        // One write for the whole line, so that the lines of replicas do not mix.
        let written = open.file.write_all([start, line, "\n"].concat().as_bytes());
        open.ends_in_mid_line = written.is_err();
        written
    }
}

/// Lets only its owner read a regular file. A terminal or a pipe stays as it is.
///
/// # Errors
///
/// When its permissions cannot be changed.
#[cfg(unix)]
pub fn make_private(file: &File) -> io::Result<()> {
    if file.metadata()?.is_file() {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(())
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last[0])
}
