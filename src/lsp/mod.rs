//! The language server. It answers from the text as it is now, and proves in child processes.

mod answers;
mod document;
mod proving;

use std::error::Error;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::diagnostic::panic_message;
use crate::ir::Map;
use document::Document;
use proving::Finished;

const PROVE: &str = "saltus.prove";

type Fallible<T> = Result<T, Box<dyn Error>>;

struct Server {
    connection: Connection,
    /// By URI.
    documents: Map<String, Document>,
    refreshes_lenses: bool,
    requests_sent: i32,
    finished: crossbeam_channel::Sender<Finished>,
}

/// Serves on standard input and output until the editor says to exit.
pub fn serve() -> Fallible<()> {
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
    let mut server = Server { connection, documents: Map::default(), refreshes_lenses, requests_sent: 0, finished };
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
        let diagnostics = self.documents.get(uri).map_or(Vec::new(), answers::diagnostics);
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
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| answer(document?, &params))) {
            Ok(result) => self.send(Response::new_ok(id, result)),
            Err(panic) => self.send(Response::new_err(id, ErrorCode::InternalError as i32, panic_message(&*panic))),
        }
    }

    fn start_proof(&mut self, uri: &str, name: &str) -> Fallible<()> {
        let document = self.documents.get_mut(uri).ok_or("the file is not open")?;
        let proof = proving::Proof::start(document, name, self.finished.clone())?;
        document.proofs.insert(name.into(), proof);
        self.publish(uri, true)
    }

    fn conclude(&mut self, finished: Finished) -> Fallible<()> {
        let proof = self.documents.get_mut(&finished.uri).and_then(|document| document.proofs.get_mut(&finished.name));
        if proof.is_some_and(|proof| proof.accept(&finished)) { self.publish(&finished.uri, true) } else { Ok(()) }
    }
}
