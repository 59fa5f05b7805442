//! The protocol's positions in a file: lines from 0, and columns in UTF-16 units.

use std::ops::Range;

use serde_json::{Value, json};

use crate::diagnostic::SourceFile;

pub fn offset(file: &SourceFile, position: &Value) -> Option<usize> {
    let start = *file.line_starts().get(usize::try_from(position["line"].as_u64()?).ok()?)?;
    let mut units = position["character"].as_u64()?;
    let is_before =
        |c: &char| *c != '\n' && units.checked_sub(c.len_utf16() as u64).inspect(|left| units = *left).is_some();
    Some(start + file.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>())
}

pub fn range(file: &SourceFile, range: Range<usize>) -> Value {
    let position = |offset: usize| {
        let line = file.line_starts().partition_point(|start| *start <= offset) - 1;
        let before = file.text.get(file.line_starts()[line]..offset).unwrap_or_default();
        json!({ "line": line, "character": before.encode_utf16().count() })
    };
    json!({ "start": position(range.start), "end": position(range.end) })
}
