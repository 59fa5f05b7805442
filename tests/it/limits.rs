//! Time-outs, signals, lost workers, full disks, closed pipes and bad arguments all end in a clear outcome.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{Folder, run_sal, saltus};

/// `small` is proved at once. `never` is true, but no engine can know: it is an open problem in number theory.
const COLLATZ: &str = "
    m: CONTEXT = BEGIN
      s: MODULE = BEGIN
        LOCAL start, n: INTEGER, moved: BOOLEAN
        INITIALIZATION start IN {k: INTEGER | k > 4}; n = start; moved = FALSE
        TRANSITION n' = IF n MOD 2 = 0 THEN n DIV 2 ELSE 3 * n + 1 ENDIF; moved' = TRUE
      END;
      small: THEOREM s |- G(start > 4);
      never: THEOREM s |- G(moved => n /= start);
    END";

fn start(folder: &Folder, options: &[&str]) -> Child {
    let mut command = saltus();
    command.arg("prove").arg(folder.path("m.sal")).args(["--json", "--no-faults"]).args(options);
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn workers(child: &Child) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("children")).ok());
    lists.flat_map(|list| list.split_whitespace().map(String::from).collect::<Vec<_>>()).collect()
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let retry = |_| attempt().or_else(|| (std::thread::sleep(Duration::from_millis(20)), None).1);
    (0..3000).find_map(retry).unwrap_or_else(|| panic!("gave up waiting until {what}"))
}

fn running_workers(child: &Child) -> Vec<String> {
    eventually("there are workers", || Some(workers(child)).filter(|workers| workers.len() > 1))
}

pub fn signal(name: &str, process: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap();
}

fn wait_until_gone(workers: &[String]) {
    let is_alive = |worker: &String| {
        let status = std::fs::read_to_string(Path::new("/proc").join(worker).join("stat"));
        status.is_ok_and(|status| !status.contains(") Z "))
    };
    eventually("the workers are gone", || (!workers.iter().any(is_alive)).then_some(()));
}

fn verdicts(child: Child) -> (Option<i32>, Vec<String>) {
    let output = child.wait_with_output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    let verdict = |result: &Value| result["verdict"].as_str().unwrap().to_owned();
    (output.status.code(), json["results"].as_array().unwrap().iter().map(verdict).collect())
}

#[test]
fn a_time_out_reports_what_was_settled_and_the_depth_reached() {
    let run = run_sal(COLLATZ, &["prove", "never", "small", "--timeout", "3", "--json", "--no-faults"]);
    assert_eq!(
        (run.status, run.verdict("never"), run.verdict("small")),
        (3, "unknown".into(), "proved".into()),
        "{run}"
    );
    assert!(run.result("never")["depth"].as_u64() > Some(0), "{run}");
}

#[test]
fn ctrl_c_reports_what_was_settled_and_leaves_no_worker() {
    let folder = Folder::with("m.sal", COLLATZ);
    let child = start(&folder, &["never"]);
    let workers = running_workers(&child);
    signal("INT", &child.id().to_string());
    assert_eq!(verdicts(child), (Some(3), vec!["unknown".into()]));
    wait_until_gone(&workers);
}

#[test]
fn workers_do_not_outlive_a_command_that_is_killed() {
    let folder = Folder::with("m.sal", COLLATZ);
    let mut child = start(&folder, &["never"]);
    let workers = running_workers(&child);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_gone(&workers);
}

#[test]
fn killed_workers_give_unknown_and_never_a_verdict() {
    let folder = Folder::with("m.sal", COLLATZ);
    let mut child = start(&folder, &["never"]);
    running_workers(&child);
    eventually("the run ends", || {
        workers(&child).iter().for_each(|worker| signal("KILL", worker));
        child.try_wait().unwrap()
    });
    assert_eq!(verdicts(child), (Some(3), vec!["unknown".into()]));
}

#[test]
fn an_engine_that_outgrows_its_memory_is_stopped() {
    let model = "m: CONTEXT = BEGIN
      s: MODULE = BEGIN
        INPUT flip: ARRAY [1..200] OF BOOLEAN LOCAL a: ARRAY [1..200] OF BOOLEAN, n: NATURAL
        INITIALIZATION n = 0 TRANSITION [ FORALL (i: [1..200]): a[i] OR flip[i] --> a' = flip; n' = n + 1 ]
      END;
      never: THEOREM s |- G(n >= 0);
    END";
    let run = run_sal(model, &["prove", "--engine", "bmc", "--memory", "40", "--timeout", "60", "--json"]);
    assert_eq!(run.status, 3, "{run}");
    assert!(run.result("never")["reason"].as_str().unwrap().contains("`bmc` ran out of memory"), "{run}");
}

#[test]
fn induct_explains_its_failure_before_the_time_out() {
    let model = COLLATZ.replace("moved: BOOLEAN", "moved: BOOLEAN INPUT unrelated: BOOLEAN");
    let run = run_sal(&model, &["induct", "never", "-d", "2", "--timeout", "6", "--json", "--no-faults"]);
    let values = &run.result("never")["counterexample_to_induction"]["states"][0]["values"];
    assert!(values["n"].is_string() && values["unrelated"].is_null(), "{run}");
}

#[test]
fn bad_arguments_exit_with_2_and_name_the_cause() {
    for (args, cause) in [
        (&["bmc", "smal"][..], "did you mean `small`"),
        (&["bmc", "-d", "-1"], "-1"),
        (&["prove", "--timeout", "0"], "positive number of seconds"),
        (&["prove", "--set", "N"], "NAME=VALUE"),
        (&["prove", "small", "-l", "absent"], "absent"),
        (&["prove", "missing.sal"], "cannot read `missing.sal`"),
        (&["prove", "small", "--emit-lemmas", "m.sal"], "it is an input"),
        (&["prove", "small", "--certificate", "nowhere/proof.smt2"], "folder does not exist"),
        (&["prove", "small", "--certificate", "one", "--junit", "./one"], "two options would write"),
        (&["export", "--format", "horn"], "exactly one assertion"),
    ] {
        let run = run_sal(COLLATZ, args);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with("m.sal", COLLATZ);
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = saltus().arg("bmc").arg(folder.path("m.sal")).arg("small").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the results"));
}

/// A counter with so many variables beside it that a trace of many steps takes long to build.
fn wide(length: usize) -> String {
    format!(
        "m: CONTEXT = BEGIN
           s: MODULE = BEGIN
             LOCAL n: NATURAL, a: ARRAY [1..{length}] OF BOOLEAN
             INITIALIZATION n = 0; a = [[i: [1..{length}]] FALSE] TRANSITION n' = n + 1
           END;
           far: THEOREM s |- G(n < 100000);
         END"
    )
}

fn files(folder: &Folder) -> Vec<String> {
    let names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
fn the_main_process_keeps_to_the_memory_limit_in_every_command() {
    let commands = ["bmc", "prove", "induct", "smc", "deadlock", "simulate", "path", "synth", "export --format horn"];
    for command in commands {
        let run = run_sal(&wide(200_000), &command.split(' ').chain(["--memory", "20", "--json"]).collect::<Vec<_>>());
        assert!(run.status == 3 && run.stdout.contains("ran out of memory (--memory 20)"), "{run}");
    }
    let run = run_sal(&wide(1000), &["path", "-d", "1000000", "--memory", "60"]);
    assert!(run.status == 3 && run.stdout.contains("ran out of memory"), "{run}");
}

/// The limits double, so that they fall while the model is read, lowered and run, and while the trace is built and replayed.
#[test]
fn a_time_out_at_any_moment_leaves_whole_results() {
    let (folder, mut statuses) = (Folder::with("m.sal", wide(2000)), Vec::new());
    let commands = ["bmc m.sal -d 100000 --engine bmc", "simulate m.sal -n 1500", "path m.sal -d 300"];
    for (command, limit) in
        commands.into_iter().flat_map(|command| (0..10).map(move |n| (command, 0.001 * f64::from(1 << n))))
    {
        let line = format!("{command} --timeout {limit} --json --junit all.xml --report all.html --trace run.json");
        let run = folder.run(&line.split(' ').collect::<Vec<_>>());
        let is_open = run.json()["results"][0]["verdict"] == "unknown";
        assert_eq!(run.status, if is_open { 3 } else { 0 }, "{:.2000}", run.to_string());
        assert!(folder.read("all.xml").ends_with("</testsuite>\n") && folder.read("all.html").ends_with("</html>\n"));
        let trace = std::fs::read(folder.path("run.json")).ok();
        assert!(trace.is_none_or(|bytes| serde_json::from_slice::<Value>(&bytes).is_ok()));
        assert!(files(&folder).iter().all(|name| !name.starts_with('.')));
        statuses.push(run.status);
    }
    assert!(statuses.contains(&3));
}

#[test]
fn a_time_out_ends_a_read_that_blocks_and_spares_the_input() {
    let folder = Folder::with("other.sal", COLLATZ);
    assert!(Command::new("mkfifo").arg(folder.path("m.sal")).status().unwrap().success());
    let run = folder.run(&["check", "m.sal", "--timeout", "0.2"]);
    assert!(run.status == 3 && run.stdout.contains("out of time while the model was read"), "{run}");
    let run = folder.run(&["check", "m.sal", "other.sal", "--timeout", "0.2", "--junit", "other.sal"]);
    assert_eq!((run.status, folder.read("other.sal")), (2, COLLATZ.into()), "{run}");
}

#[test]
fn a_file_that_does_not_fit_leaves_the_old_one_and_nothing_else() {
    for (command, file) in [
        ("simulate -n 400 --trace", "out.csv"),
        ("simulate --report", "out.html"),
        ("simulate -n 400 --junit", "out.xml"),
        ("simulate --result", "out.json"),
        ("export --format horn -o", "out.smt2"),
        ("induct --plain --certificate", "out.smt2"),
    ] {
        let folder = Folder::with("m.sal", wide(50).replace("n < 100000", "n >= 0"));
        folder.write(file, "old");
        let script = format!("ulimit -f 1; exec \"$0\" {command} {file} m.sal");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_saltus")]).current_dir(folder.path("")).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && complaint.contains(&format!("cannot write `{file}`")), "{output:?}");
        assert_eq!((folder.read(file), files(&folder)), ("old".into(), vec!["m.sal".into(), file.into()]));
    }
}

#[test]
fn a_closed_pipe_ends_the_work_unless_a_file_wants_it() {
    let folder = Folder::with("m.sal", COLLATZ);
    let mut child = start(&folder, &["never"]);
    let workers = running_workers(&child);
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    wait_until_gone(&workers);

    let mut child = start(&folder, &["never", "--timeout", "1", "--junit", folder.path("all.xml").to_str().unwrap()]);
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(folder.read("all.xml").contains("out of time"));
}

struct Editor {
    server: Child,
    answers: BufReader<std::process::ChildStdout>,
}

impl Editor {
    fn start(folder: &Folder, options: &[&str]) -> Editor {
        let mut command = saltus();
        command.arg("lsp").args(options).env("TMPDIR", folder.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut editor = Editor { answers: BufReader::new(server.stdout.take().unwrap()), server };
        editor.ask(Request::new(0.into(), "initialize".into(), json!({})));
        editor.tell(Notification::new("initialized".into(), json!({})));
        editor
    }

    fn tell(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn ask(&mut self, message: impl Into<Message>) -> Value {
        self.tell(message);
        serde_json::to_value(Message::read(&mut self.answers).unwrap().expect("the server is there")).unwrap()
    }

    fn diagnostics(&mut self, file: &str, text: &str) -> Value {
        let document = json!({ "textDocument": { "uri": format!("file:///{file}"), "text": text } });
        self.ask(Notification::new("textDocument/didOpen".into(), document))["params"]["diagnostics"].take()
    }

    fn stop(mut self, by: &str) {
        signal(by, &self.server.id().to_string());
        eventually("the server ends", || self.server.try_wait().unwrap());
    }
}

#[test]
fn the_language_server_outlasts_huge_texts_and_any_number_of_edits() {
    let folder = Folder::with("empty", "");
    let mut editor = Editor::start(&folder, &["--memory", "80"]);
    let node = |length: usize| format!("node n(x: int[{length}]) returns (y: int[{length}]); let y = x -> pre y; tel ");
    (0..40).for_each(|edit| assert_eq!(editor.diagnostics("m.lus", &node(2000 + edit)), json!([])));
    let greedy: String = (0..9).map(|n| node(60_000).replace("node n", &format!("node n{n}"))).collect();
    assert!(editor.diagnostics("m.lus", &greedy)[0]["message"].as_str().unwrap().contains("ran out of memory"));
    let refusal = editor.diagnostics("m.lus", &format!("\n{}", node(1_000_000_000)))[0].take();
    assert!(refusal["message"].as_str().unwrap().contains("65536") && refusal["range"]["start"]["line"] == 1);
    editor.stop("TERM");
}

#[test]
fn a_proof_does_not_outlive_the_language_server() {
    let folder = Folder::with("empty", "");
    let mut editor = Editor::start(&folder, &[]);
    editor.diagnostics("m.sal", COLLATZ);
    let command = json!({ "command": "saltus.prove", "arguments": ["file:///m.sal", "never"] });
    editor.ask(Request::new(1.into(), "workspace/executeCommand".into(), command));
    let provers = workers(&editor.server);
    assert_eq!(provers.len(), 1);
    editor.stop("KILL");
    wait_until_gone(&provers);
}
