//! `examples`: the example models, which are built into the binary.

use std::path::Path;

use super::Failure;
use crate::diagnostic::Diagnostic;
use crate::report::write_whole;

/// Each file's path below `examples/`, and its text.
const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Each with the first sentence of its opening comment, which must end on the first line.
pub fn list() -> String {
    let width = EXAMPLES.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let line = |(name, text): &(&str, &str)| {
        let opening = text.lines().next().unwrap_or_default().trim_start_matches(['%', '-', '/', '(', '*', ' ']);
        format!("{name:width$}  {}\n", opening.split(". ").next().unwrap_or_default().trim_end_matches('.'))
    };
    EXAMPLES.iter().map(line).chain(["\n`saltus examples FOLDER` writes them out.\n".into()]).collect()
}

/// Writes nothing if that would replace a file that the user has changed.
pub fn write_out(folder: &Path) -> Result<String, Failure> {
    let is_changed =
        |(name, text): &&(&str, &str)| std::fs::read(folder.join(name)).is_ok_and(|old| old != text.as_bytes());
    if let Some((name, _)) = EXAMPLES.iter().find(is_changed) {
        let message = format!("`{}` exists and differs from the example", folder.join(name).display());
        return Err(Diagnostic::usage(message).help("name another folder").into());
    }
    for (name, text) in EXAMPLES {
        let path = folder.join(name);
        // If this fails, the write says why.
        _ = std::fs::create_dir_all(path.parent().unwrap_or(folder));
        write_whole(&path, text)?;
    }
    Ok(format!("wrote {} examples to {}\n", EXAMPLES.len(), folder.display()))
}
