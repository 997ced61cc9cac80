//! Saves a changed configuration, which may hold keys, so that nobody new can read it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::Configuration;
use crate::failure::Failure;

impl Configuration {
    /// Replaces the file in one step, so that a client never reads half of it. If a new file cannot
    /// be given the same access, the old one is written over. A link stays a link.
    pub(crate) fn write(&self, text: &str) -> Result<(), Failure> {
        let write = || {
            let Some(byte_order_mark) = self.bytes.strip_suffix(self.text.as_bytes()) else {
                return Err(io::Error::other("it is not saved as UTF-8, as clients need it"));
            };
            let (file, bytes) =
                (self.path.canonicalize()?, [byte_order_mark, text.as_bytes()].concat());
            if fs::metadata(&file)?.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            let replacement = replacement(&file, &bytes)?;
            if fs::read(&file)? != self.bytes {
                return Err(io::Error::other("another program has just changed it; try again"));
            }
            match replacement {
                Some(new) => Ok(new.persist(file).map(drop)?),
                None => {
                    write_over(&file, &bytes).inspect_err(|_| _ = write_over(&file, &self.bytes))
                }
            }
        };
        write().map_err(|error| Failure::io(self.path.display(), &error))
    }
}

fn write_over(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// A new file with these bytes, if it has the old one's owner, mode, access list and other
/// attributes. It is its owner's alone until that is certain.
#[cfg(target_os = "linux")]
fn replacement(path: &Path, bytes: &[u8]) -> io::Result<Option<NamedTempFile>> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let (old, mut new) =
        (fs::metadata(path)?, NamedTempFile::new_in(path.parent().unwrap_or(path))?);
    let attributes = |path: &Path| {
        let with_value = |name| (xattr::get(path, &name).ok(), name);
        xattr::list(path).into_iter().flatten().map(with_value).collect::<Vec<_>>()
    };
    if old.nlink() > 1
        || fchown(new.as_file(), Some(old.uid()), Some(old.gid())).is_err()
        || attributes(path) != attributes(new.path())
    {
        return Ok(None);
    }
    new.write_all(bytes)?;
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    Ok(Some(new))
}

/// Other systems keep access lists where they cannot be compared from here.
#[cfg(not(target_os = "linux"))]
fn replacement(_: &Path, _: &[u8]) -> io::Result<Option<NamedTempFile>> {
    Ok(None)
}
