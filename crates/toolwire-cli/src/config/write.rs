//! Saves a changed configuration.

use std::fs;
use std::io::{self, Write};

use super::Configuration;
use crate::failure::Failure;

impl Configuration {
    /// Replaces the file in one step, so that a client never reads half of it. A link stays a link.
    pub(crate) fn write(&self, text: &str) -> Result<(), Failure> {
        let write = || {
            let Some(byte_order_mark) = self.bytes.strip_suffix(self.text.as_bytes()) else {
                return Err(io::Error::other("it is not saved as UTF-8, as clients need it"));
            };
            let file = self.path.canonicalize()?;
            let metadata = fs::metadata(&file)?;
            if metadata.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
            new.write_all(&[byte_order_mark, text.as_bytes()].concat())?;
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Under `sudo`, the file would otherwise become root's.
                _ = fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()));
            }
            new.as_file().set_permissions(metadata.permissions())?;
            new.as_file().sync_all()?;
            if fs::read(&file)? != self.bytes {
                return Err(io::Error::other("another program has just changed it; try again"));
            }
            Ok(new.persist(file).map(drop)?)
        };
        write().map_err(|error| Failure::io(self.path.display(), &error))
    }
}
