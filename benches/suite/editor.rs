//! How long the language server takes to answer an edit.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::json;

use crate::Fallible;

const EDITS: usize = 21;

/// The median over some edits, from sending the new text to receiving its diagnostics.
pub fn seconds_to_diagnostics(model: &Path) -> Fallible<f64> {
    let mut server = Command::new(crate::saltus()).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) =
        (server.stdin.take().ok_or("no pipe")?, BufReader::new(server.stdout.take().ok_or("no pipe")?));
    Message::from(Request::new(0.into(), "initialize".into(), json!({}))).write(&mut input)?;
    Message::read(&mut output)?;
    Message::from(Notification::new("initialized".into(), json!({}))).write(&mut input)?;
    let (mut text, mut times) = (String::from_utf8_lossy(&std::fs::read(model)?).into_owned(), Vec::new());
    for _ in 0..EDITS {
        text.insert(0, ' ');
        let edit = json!({ "textDocument": { "uri": format!("file://{}", model.display()) }, "contentChanges": [{ "text": text }] });
        let start = Instant::now();
        Message::from(Notification::new("textDocument/didChange".into(), edit)).write(&mut input)?;
        Message::read(&mut output)?.ok_or("the server has gone")?;
        times.push(start.elapsed().as_secs_f64());
    }
    drop(input);
    server.wait()?;
    times.sort_by(f64::total_cmp);
    Ok(times[EDITS / 2])
}
