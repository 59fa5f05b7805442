//! Output files are written whole or not at all.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
    let permissions = existing.map_or(std::fs::Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(contents.as_bytes())?;
    file.persist(&target).map(drop).map_err(|failure| failure.error)
}
