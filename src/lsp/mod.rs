//! The language server. It answers from the text as it is now, and proves in child processes.

mod answers;
mod companions;
mod document;
mod positions;
mod proving;

use std::error::Error;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Sources, panic_message};
use crate::ir::{Map, Term};
use document::Document;
use proving::Finished;

const PROVE: &str = "saltus.prove";

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Terms are never freed, so each edit leaves some. Past this many for each megabyte allowed, workers make them.
const TERMS_A_MEGABYTE: usize = 100;

/// Runs a job in a copy of this process, and gives what it returns unless the copy dies.
type Isolate = fn(&dyn Fn() -> Vec<u8>) -> Option<Vec<u8>>;

pub struct Limits {
    pub megabytes: u32,
    pub isolate: Isolate,
}

struct Server {
    limits: Limits,
    connection: Connection,
    /// By URI.
    documents: Map<String, Document>,
    refreshes_lenses: bool,
    requests_sent: i32,
    finished: crossbeam_channel::Sender<Finished>,
}

/// Serves on standard input and output until the editor says to exit.
pub fn serve(limits: Limits) -> Fallible<()> {
    let (connection, threads) = Connection::stdio();
    let client = connection.initialize(json!({
        "textDocumentSync": 1,
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "completionProvider": {},
        "documentSymbolProvider": true,
        "codeLensProvider": {},
        "codeActionProvider": true,
        "executeCommandProvider": { "commands": [PROVE] },
    }))?;
    let (finished, proofs) = crossbeam_channel::unbounded();
    let refreshes_lenses = client["capabilities"]["workspace"]["codeLens"]["refreshSupport"] == true;
    let mut server =
        Server { limits, connection, documents: Map::default(), refreshes_lenses, requests_sent: 0, finished };
    loop {
        crossbeam_channel::select! {
            recv(server.connection.receiver) -> message => match message {
                Ok(Message::Request(request)) if server.connection.handle_shutdown(&request)? => break,
                Ok(Message::Request(request)) => server.respond(request)?,
                Ok(Message::Notification(notification)) => server.take_note(notification)?,
                Ok(Message::Response(_)) => {}
                Err(_) => break,
            },
            recv(proofs) -> finished => server.conclude(finished?)?,
        }
    }
    drop(server);
    Ok(threads.join()?)
}

fn uri_of(params: &Value) -> &str {
    params["textDocument"]["uri"].as_str().unwrap_or_default()
}

impl Server {
    fn send(&self, message: impl Into<Message>) -> Fallible<()> {
        Ok(self.connection.sender.send(message.into())?)
    }

    /// The error is a sentence for the user.
    fn compute(&self, job: impl Fn() -> Value) -> Result<Value, String> {
        let caught = || {
            let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&job));
            answer.map_err(|panic| format!("internal error in saltus: {}", panic_message(&*panic)))
        };
        if Term::count() < TERMS_A_MEGABYTE * self.limits.megabytes as usize {
            return caught();
        }
        let bytes = (self.limits.isolate)(&|| serde_json::to_vec(&caught()).unwrap_or_default());
        let answer = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        answer.unwrap_or_else(|| {
            Err(format!("the check was killed, or ran out of memory (--memory {})", self.limits.megabytes))
        })
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Fallible<()> {
        let uri = uri_of(&params);
        let text = match &method[..] {
            "textDocument/didOpen" => params["textDocument"]["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|all| all.last()?["text"].as_str())
            }
            "textDocument/didClose" => None,
            _ => return Ok(()),
        };
        // Dropping the old text stops its proofs, and forgets their verdicts.
        let had_verdicts = self.documents.remove(uri).is_some_and(|old| !old.proofs.is_empty());
        self.documents.extend(text.map(|text| (uri.into(), Document::new(uri, text))));
        self.publish(uri, had_verdicts)
    }

    fn publish(&mut self, uri: &str, lenses_changed: bool) -> Fallible<()> {
        let diagnostics = match self.documents.get(uri) {
            Some(document) => self.compute(|| answers::diagnostics(document).into()).unwrap_or_else(|message| {
                json!([answers::describe(document, &Sources::default(), &Diagnostic::usage(message))])
            }),
            None => json!([]),
        };
        self.send(Notification::new(
            "textDocument/publishDiagnostics".into(),
            json!({ "uri": uri, "diagnostics": diagnostics }),
        ))?;
        if lenses_changed && self.refreshes_lenses {
            self.requests_sent += 1;
            self.send(Request::new(self.requests_sent.into(), "workspace/codeLens/refresh".into(), Value::Null))?;
        }
        Ok(())
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Fallible<()> {
        let answer: fn(&Document, &Value) -> Option<Value> = match &method[..] {
            "textDocument/hover" => answers::hover,
            "textDocument/definition" => answers::definition,
            "textDocument/references" => answers::references,
            "textDocument/completion" => answers::completion,
            "textDocument/documentSymbol" => answers::outline,
            "textDocument/codeLens" => answers::lenses,
            "textDocument/codeAction" => answers::actions,
            "workspace/executeCommand" if params["command"] == PROVE => {
                let [uri, name] = [0, 1].map(|at| params["arguments"][at].as_str().unwrap_or_default());
                return match self.start_proof(uri, name) {
                    Ok(()) => self.send(Response::new_ok(id, Value::Null)),
                    Err(error) => self.send(Response::new_err(id, ErrorCode::RequestFailed as i32, error.to_string())),
                };
            }
            _ => return self.send(Response::new_err(id, ErrorCode::MethodNotFound as i32, method)),
        };
        let document = self.documents.get(uri_of(&params));
        match self.compute(|| document.and_then(|document| answer(document, &params)).into()) {
            Ok(result) => self.send(Response::new_ok(id, result)),
            Err(message) => self.send(Response::new_err(id, ErrorCode::InternalError as i32, message)),
        }
    }

    fn start_proof(&mut self, uri: &str, name: &str) -> Fallible<()> {
        let document = self.documents.get_mut(uri).ok_or("the file is not open")?;
        let proof = proving::Proof::start(document, name, self.limits.megabytes, self.finished.clone())?;
        document.proofs.insert(name.into(), proof);
        self.publish(uri, true)
    }

    fn conclude(&mut self, finished: Finished) -> Fallible<()> {
        let proof = self.documents.get_mut(&finished.uri).and_then(|document| document.proofs.get_mut(&finished.name));
        if proof.is_some_and(|proof| proof.accept(&finished)) { self.publish(&finished.uri, true) } else { Ok(()) }
    }
}
