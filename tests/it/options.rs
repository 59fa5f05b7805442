//! No option is ignored in silence, and a command's help lists only those that it uses.

use crate::support::{Folder, run, run_sal};

const MODEL: &str = "m: CONTEXT = BEGIN
  s: MODULE = BEGIN OUTPUT x: [0..3] INITIALIZATION x = 0 TRANSITION [ x < 3 --> x' = x + 1 ] END;
  p: THEOREM s |- G(x <= 3);
END";

#[test]
fn an_option_that_would_do_nothing_is_named() {
    for (line, status, complaint) in [
        ("prove --assert FALSE", 2, "`--assert` is only for Structured Text"),
        ("prove --entry s", 0, "`--entry=s` is ignored"),
        ("check --watch x", 0, "`check` has no use for `--watch`"),
        ("export --format horn --json", 2, "`-o FILE`"),
    ] {
        let run = run_sal(MODEL, &Vec::from_iter(line.split(' ')));
        assert!(run.status == status && run.stderr.contains(complaint), "{run}");
    }
    for chore in [run(&["examples", "--json"]), run(&["--json", "examples"])] {
        assert!(chore.status == 0 && chore.stdout == run(&["examples"]).stdout, "{chore}");
        assert!(chore.stderr.contains("`examples` has no use for `--json`"), "{chore}");
    }
    assert_eq!(run_sal(MODEL, &["prove", "-j", "1", "--watch", "x", "--memory", "500"]).stderr, "");
}

#[test]
fn help_lists_only_what_a_command_uses() {
    for (line, listed, absent) in [
        ("prove --help", "--sweep", "--one-of-all"),
        ("check -h", "--entry", "--trace"),
        ("help merge", "--report", "--set"),
        ("lsp --help", "--memory", "--json"),
    ] {
        let help = run(&Vec::from_iter(line.split(' ')));
        assert!(help.status == 0 && help.stdout.contains(listed) && !help.stdout.contains(absent), "{help}");
    }
}

#[test]
fn a_path_is_a_result_like_any_run() {
    let folder = Folder::with("m.sal", MODEL);
    let found = folder.run(&["path", "m.sal", "-d", "3", "--json", "--trace", "run.csv"]);
    assert_eq!(found.result("s")["trace"]["states"][3]["values"]["x"], "3", "{found}");
    assert_eq!(folder.run(&["simulate", "m.sal", "--replay", "run.csv"]).status, 0);
    assert_eq!(folder.run(&["path", "m.sal", "-d", "4"]).stdout, "no path of length 4.\n");
}

#[test]
fn each_example_is_listed_with_a_whole_sentence() {
    for line in run(&["examples"]).stdout.lines().take_while(|line| !line.is_empty()) {
        let (name, summary) = line.split_once(' ').unwrap();
        let text = std::fs::read_to_string(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(text.contains(&format!("{}.", summary.trim())), "{line}");
    }
}
