//! Time-outs, signals, lost workers and bad arguments all end in a clear outcome.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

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

fn signal(name: &str, process: &str) {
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
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let verdict = |result: &serde_json::Value| result["verdict"].as_str().unwrap().to_owned();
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
    let run = run_sal(COLLATZ, &["prove", "never", "--memory", "1", "--json", "--no-faults"]);
    assert_eq!(run.status, 3, "{run}");
    assert!(run.result("never")["reason"].as_str().unwrap().contains("ran out of memory"), "{run}");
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
