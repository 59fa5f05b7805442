//! Output files are written whole or not at all.
//!
//! The text goes to a file with no name, so a process that is killed meanwhile leaves nothing behind.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, linkat};

use crate::diagnostic::Diagnostic;

pub fn write_whole(path: &Path, contents: &str) -> Result<(), Diagnostic> {
    replace(path, contents).map_err(|error| Diagnostic::usage(format!("cannot write `{}`: {error}", path.display())))
}

fn replace(path: &Path, contents: &str) -> std::io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    // Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, contents);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mode = existing.map_or(0o666, |metadata| metadata.permissions().mode() & 0o7777);
    if let Ok(mut file) = File::options().write(true).custom_flags(libc::O_TMPFILE).mode(mode).open(folder) {
        file.write_all(contents.as_bytes())?;
        let nameless = format!("/proc/self/fd/{}", file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &nameless, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        if let Ok(named) = tempfile::Builder::new().make_in(folder, link) {
            return Ok(named.persist(&target)?);
        }
    }
    // Network file systems have no nameless files, and tell of a full disk only when the data reach the server.
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    file.as_file_mut().write_all(contents.as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(&target).map(drop).map_err(|failure| failure.error)
}
