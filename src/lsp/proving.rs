//! A proof in the background: `saltus prove` on a copy of the editor's text, which may not have been saved.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::Fallible;
use super::document::Document;
use crate::frontend::sal::{SEARCH_PATH, search_path};

const TIMEOUT_SECONDS: &str = "120";

/// Dropping it stops the work.
pub struct Proof {
    pub verdict: Option<Verdict>,
    child: Child,
    with_lemmas: PathBuf,
    _folder: TempDir,
}

pub struct Verdict {
    pub holds: bool,
    /// What the command printed.
    pub text: String,
    /// The whole text again, if lemmas were found.
    pub with_lemmas: Option<String>,
}

pub struct Finished {
    pub uri: String,
    pub name: String,
    process: u32,
    output: String,
}

impl Proof {
    pub fn start(
        document: &Document,
        name: &str,
        megabytes: u32,
        finished: crossbeam_channel::Sender<Finished>,
    ) -> Fallible<Proof> {
        let folder = TempDir::new()?;
        let copy = folder.path().join(document.path.file_name().ok_or("the file has no name")?);
        std::fs::write(&copy, document.text())?;
        let with_lemmas = copy.with_added_extension("lemmas");
        let beside = document.path.parent().map(PathBuf::from);
        let (mut reader, writer) = std::io::pipe()?;
        let child = Command::new(std::env::current_exe()?)
            .args(["prove", "--parent", &std::process::id().to_string(), "--memory", &megabytes.to_string()])
            .args(["--timeout", TIMEOUT_SECONDS, "--emit-lemmas"])
            .arg(&with_lemmas)
            .args(document.companion_arguments())
            .arg(&copy)
            .args(["--", name])
            .env(SEARCH_PATH, std::env::join_paths(beside.into_iter().chain(search_path()))?)
            .env("NO_COLOR", "1")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let mut result =
            Finished { uri: document.uri.clone(), name: name.into(), process: child.id(), output: String::new() };
        std::thread::spawn(move || {
            _ = reader.read_to_string(&mut result.output);
            _ = finished.send(result);
        });
        Ok(Proof { verdict: None, child, with_lemmas, _folder: folder })
    }

    /// Says whether the result was this proof's, and not that of one that it replaced.
    pub fn accept(&mut self, finished: &Finished) -> bool {
        if finished.process != self.child.id() {
            return false;
        }
        let holds = self.child.wait().is_ok_and(|status| status.success());
        // The verdict goes first, ahead of any warning. What names the temporary files means nothing here.
        let start =
            finished.output.find(&format!("{}: ", finished.name)).filter(|_| !finished.output.starts_with("error"));
        let lines = finished.output[start.unwrap_or(0)..].lines().filter(|line| !line.contains(".lemmas"));
        let text = lines.collect::<Vec<_>>().join("\n");
        let with_lemmas = std::fs::read_to_string(&self.with_lemmas).ok().filter(|_| text.contains("lemmas found"));
        self.verdict = Some(Verdict { holds, text, with_lemmas });
        true
    }
}

impl Drop for Proof {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
