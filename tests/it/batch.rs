//! Listing jobs, running them as schedulers do, and merging their results.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Run};

const COUNTER: &str = "
    m: CONTEXT = BEGIN
      TOP: NATURAL = 3; STEP: NATURAL = 1;
      s: MODULE = BEGIN
        INPUT go: BOOLEAN LOCAL x: [0..6]
        INITIALIZATION x = 0
        TRANSITION x' = IF go AND x < TOP THEN x + STEP ELSE x ENDIF
      END;
      low: THEOREM s |- G(x < 4);
      sane: THEOREM s |- G(x <= TOP + STEP);
    END";

/// Writes `jobs.txt`, and gives its lines.
fn list(folder: &Folder, args: &[&str]) -> Vec<String> {
    let run = folder.run(&[args, &["--list-jobs", "out"]].concat());
    assert_eq!(run.status, 0, "{run}");
    folder.write("jobs.txt", &run.stdout);
    run.stdout.lines().map(String::from).collect()
}

fn run_all(folder: &Folder, args: &[&str]) {
    (1..=list(folder, args).len()).for_each(|number| _ = folder.run(&["job", "jobs.txt", &number.to_string()]));
}

fn shell(folder: &Folder, script: &str) -> Option<i32> {
    let programs = Path::new(env!("CARGO_BIN_EXE_saltus")).parent().unwrap().display();
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder.path("")).env("PARALLEL_HOME", folder.path(""));
    command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())).output().unwrap().status.code()
}

fn verdicts(run: &Run) -> Vec<String> {
    let line = |result: &Value| format!("{} {}", result["name"].as_str().unwrap(), result["verdict"].as_str().unwrap());
    run.json()["results"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_sweep_has_every_combination_and_shows_each_fault_once() {
    let folder = Folder::with("m.sal", COUNTER);
    run_all(&folder, &["bmc", "m.sal", "--sweep", "TOP=2..6:4", "--sweep", "STEP=min(1, 2),4", "-d", "8"]);
    let run = folder.run(&["merge", "jobs.txt", "--json"]);
    let shown = verdicts(&run);
    let expected = [
        "low [TOP=2, STEP=min(1, 2)] bounded",
        "sane [TOP=2, STEP=min(1, 2)] bounded",
        "low [TOP=2, STEP=4] violated",
        "sane [TOP=2, STEP=4] bounded",
        "low [TOP=6, STEP=min(1, 2)] violated",
        "sane [TOP=6, STEP=min(1, 2)] bounded",
        "low [TOP=6, STEP=4] violated",
        "sane [TOP=6, STEP=4] bounded",
    ];
    let (asked, faults): (Vec<_>, Vec<_>) = shown.iter().partition(|line| line.starts_with(['l', 's']));
    assert_eq!((run.status, asked, faults.len()), (1, expected.map(String::from).iter().collect(), 4), "{run}");
    assert!(faults[3].ends_with("[TOP=6, STEP=4] violated"), "{run}");
    let last = run.result("sane [TOP=6, STEP=4]");
    assert_eq!((&last["job"], &last["settings"]["STEP"]), (&8.into(), &"4".into()));
}

#[test]
fn a_merged_result_reads_as_its_job_printed_it() {
    let folder = Folder::with("m.sal", COUNTER.replace("= 3; STEP: NATURAL = 1", "= 6; STEP: NATURAL = 4"));
    for command in [&["prove", "low", "--watch", "x + 1,x"][..], &["smc", "low"], &["induct", "--plain", "sane"]] {
        list(&folder, &[&command[..1], &["m.sal"], &command[1..]].concat());
        let (job, merged) = (folder.run(&["job", "jobs.txt", "1"]), folder.run(&["merge", "jobs.txt"]));
        assert_eq!((merged.status, &merged.stdout), (1, &job.stdout), "{merged}");
        let saved: Value = serde_json::from_str(&folder.read("out/1.json")).unwrap();
        let mut json = folder.run(&["merge", "jobs.txt", "--json"]).json()["results"].take();
        for result in json.as_array_mut().unwrap() {
            result.as_object_mut().unwrap().retain(|field, _| field != "job" && field != "settings");
        }
        assert_eq!(json, saved["results"]);
    }
}

#[test]
fn a_result_that_is_not_the_job_s_own_is_never_a_success() {
    let folder = Folder::with("m.sal", COUNTER);
    run_all(&folder, &["bmc", "m.sal", "--no-faults"]);
    let (jobs, first, second) = (folder.read("jobs.txt"), folder.read("out/1.json"), folder.read("out/2.json"));
    assert_eq!(folder.run(&["merge", "jobs.txt"]).status, 0);
    let refused = |cause: &str| {
        let run = folder.run(&["merge", "jobs.txt", "--junit", "all.xml", "--report", "all.html"]);
        assert!(run.status == 3 && run.stdout.contains("sane: unknown") && run.stdout.contains(cause), "{run}");
        assert!(folder.read("all.xml").contains("<error") && folder.read("all.html").contains(cause));
    };
    let damages =
        [(&second[..second.len() / 2], "cut short"), ("", "cut short"), ("{}", "damaged"), (&first, "duplicate")];
    for (contents, cause) in damages {
        folder.write("out/2.json", contents);
        refused(cause);
    }
    std::fs::remove_file(folder.path("out/2.json")).unwrap();
    refused("is missing");
    folder.write("out/2.json", &second);
    folder.write("jobs.txt", format!("{jobs}{}", jobs.lines().last().unwrap()));
    refused("duplicates job 2");
    folder.write("jobs.txt", jobs.replace("--no-faults", "-d 20"));
    refused("left from another list");
    folder.write("jobs.txt", &jobs);
    folder.write("m.sal", COUNTER.replace("= 3", "= 5"));
    refused("has changed");
}

#[test]
fn a_job_with_bad_input_fails_the_merge_and_is_in_its_report() {
    let folder = Folder::with("m.sal", COUNTER);
    run_all(&folder, &["bmc", "m.sal", "low", "--sweep", "TOP=1,TRUE", "--no-faults"]);
    let run = folder.run(&["merge", "jobs.txt", "--json", "--report", "all.html"]);
    assert_eq!((run.status, verdicts(&run)), (2, vec!["low [TOP=1] bounded".into(), "low [TOP=TRUE] unknown".into()]));
    assert!(folder.read("all.html").contains("ended with status 2") && run.stderr.contains("BOOLEAN"), "{run}");
}

#[test]
fn names_and_options_stay_text_in_a_shell_and_in_the_report() {
    let name = "-a 'b' $(touch made) `touch made`; <i> {} * !";
    let model = format!("node n(x: int) returns (y: int); let y = x; --%PROPERTY \"{name}\" y > 0;\ntel");
    let folder = Folder::with("my $model.lus", model);
    list(&folder, &["bmc", "my $model.lus", "--watch", "-x"]);
    for script in ["sh jobs.txt", "parallel < jobs.txt"] {
        assert_eq!(shell(&folder, &format!("rm -f out/*; {script}")), Some(1));
        let run = folder.run(&["merge", "jobs.txt", "--json", "--report", "all.html"]);
        assert_eq!(run.verdict(name), "violated");
        assert!(!folder.path("made").exists() && !folder.read("all.html").contains("; <i>"));
    }
}

#[test]
fn the_scripts_of_the_manual_run() {
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/batch.md")).unwrap();
    let scripts: Vec<&str> = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let folder = Folder::with("array.sh", scripts[1]);
    folder.run(&["examples", "examples"]);
    assert_eq!(shell(&folder, scripts[0]), Some(1));
    assert!(folder.read("sweep.xml").contains(r#"failures="3" errors="0""#));
    assert!(folder.read("sweep.html").contains(r#"<figure class="timing">"#));
    let by_parallel = verdicts(&folder.run(&["merge", "jobs.txt", "--json"]));
    assert!(by_parallel.contains(&"heard_alarm [WAIT=5] proved".into()));
    shell(&folder, "rm results/*; for n in $(seq $(wc -l < jobs.txt)); do SLURM_ARRAY_TASK_ID=$n sh array.sh; done");
    let asked = |all: Vec<String>| Vec::from_iter(all.into_iter().filter(|line| line.contains("_alarm")));
    assert_eq!(asked(verdicts(&folder.run(&["merge", "jobs.txt", "--json"]))), asked(by_parallel));
}

#[test]
fn bad_lists_and_sweeps_are_refused() {
    let folder = Folder::with("m.sal", COUNTER);
    list(&folder, &["prove", "m.sal"]);
    folder.write("empty.txt", "");
    folder.write("other.txt", "saltus lsp\n");
    for (line, cause) in [
        ("prove m.sal --sweep TOP=1..2", "--list-jobs"),
        ("prove m.sal --list-jobs out --sweep TOP=2..1", "no range"),
        ("prove m.sal --list-jobs out --sweep TOP=1..1000000000000", "more than 100000"),
        ("prove m.sal --list-jobs out --sweep TOP=1..999 --sweep STEP=1..999", "more than 100000"),
        ("prove m.sal --list-jobs out --sweep TOPP=1", "did you mean `TOP`"),
        ("prove m.sal --list-jobs out --sweep TOP=1 --set TOP=2", "twice"),
        ("prove m.sal --list-jobs out lo", "did you mean `low`"),
        ("prove m.sal --list-jobs out --certificate c.smt2", "cannot share `--certificate`"),
        ("prove m.sal --list-jobs out --watch 'x\n'", "line break"),
        ("check m.sal --list-jobs out", "no jobs"),
        ("job jobs.txt 0", "has 1 to 2"),
        ("job jobs.txt 3", "has 1 to 2"),
        ("job jobs.txt 1 --timeout 5", "runs as it is listed"),
        ("job other.txt 1", "not a job"),
        ("merge other.txt", "other.txt:1:1"),
        ("merge empty.txt", "lists no job"),
        ("merge jobs.txt --junit jobs.txt", "it is an input"),
    ] {
        let run = folder.run(&shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>());
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
}

#[test]
fn an_assertion_that_was_added_after_the_listing_is_unknown() {
    let folder = Folder::with("m.sal", COUNTER);
    for (named, status) in [(&[][..], 3), (&["low", "sane"], 0)] {
        folder.write("m.sal", COUNTER);
        list(&folder, &[&["bmc", "m.sal", "--no-faults", "--sweep", "TOP=2"], named].concat());
        folder.write("m.sal", COUNTER.replace("low:", "added: THEOREM s |- G(x = 0); low:"));
        ["1", "2"].into_iter().for_each(|number| _ = folder.run(&["job", "jobs.txt", number]));
        let run = folder.run(&["merge", "jobs.txt", "--json"]);
        assert_eq!(
            (run.status, verdicts(&run).contains(&"added [TOP=2] unknown".into())),
            (status, status == 3),
            "{run}"
        );
    }
}

#[test]
fn a_program_with_no_assertion_is_one_job_and_its_names_have_no_case() {
    let text = "PROGRAM P VAR CONSTANT N : INT := 1; END_VAR VAR_INPUT d : INT; END_VAR VAR x : INT; END_VAR x := N / d; END_PROGRAM";
    let folder = Folder::with("m.st", text);
    run_all(&folder, &["prove", "m.st"]);
    assert_eq!(verdicts(&folder.run(&["merge", "jobs.txt", "--json"])), ["division by zero violated"]);
    let run = folder.run(&["prove", "m.st", "--list-jobs", "out", "--sweep", "N=1..2", "--set", "n=4"]);
    assert!(run.status == 2 && run.stderr.contains("twice"), "{run}");
}

#[test]
fn a_name_that_looks_like_a_file_is_a_name() {
    let folder = Folder::with("m.lus", "node n(x: int) returns (y: int); let y = x; --%PROPERTY \"a.lus\" y > 0;\ntel");
    run_all(&folder, &["bmc", "m.lus"]);
    assert_eq!(verdicts(&folder.run(&["merge", "jobs.txt", "--json"])), ["a.lus violated"]);
    let run = folder.run(&["bmc", "m.lus", "b.lus"]);
    assert!(run.status == 2 && run.stderr.contains("cannot read `b.lus`"), "{run}");
}
