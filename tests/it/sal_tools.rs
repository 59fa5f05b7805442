//! SAL's command lines and verdict lines, and the other commands that serve scripts.

use std::process::Command;

use crate::support::Folder;

const MODEL: &str = "
    up{N: nznat}: CONTEXT = BEGIN
      m: MODULE = BEGIN
        LOCAL x, y: [0..N], spare: BOOLEAN
        INITIALIZATION x = 0; y = 0
        TRANSITION [ rise: x < N --> x' = x + 1; y' = min(y + 1, N) ]
      END;
      low: THEOREM m |- G(x < 2);
      behind: THEOREM m |- G(y = N => x = N);
      level: LEMMA m |- G(x = y);
    END";

#[test]
fn sal_command_lines_get_sal_verdict_lines() {
    let folder = Folder::with("up.sal", MODEL);
    let faulty = "m: MODULE = BEGIN LOCAL x: [0..1] INITIALIZATION x = 0 TRANSITION x' = x + 1 END";
    folder.write("over.sal", format!("over: CONTEXT = BEGIN {faulty}; again: THEOREM m |- G(F(x = 0)); END"));
    assert_eq!([0, 1].map(|_| folder.run(&["sal-links", "bin"]).status), [0, 0]);
    for (line, status, expected) in [
        ("sal-wfc up", 0, "Ok.\n"),
        ("sal-smc --backward --num-reorders=2 --assertion=up{3}!level", 0, "proved.\n"),
        ("sal-bmc -v 3 -it -d 5 up{3} low", 0, "Counterexample:\nStep 0:\nx = 0\n"),
        ("sal-inf-bmc --depth=1 --assertion=up{3}!low", 0, "no counterexample between depths: [0, 1].\n"),
        ("sal-inf-bmc -i -d 1 up{9} behind", 0, "k-induction rule failed, please try to increase the depth.\n"),
        ("sal-inf-bmc -i -d 1 -l level up{9} behind", 0, "assumed without proof: level\nproved.\n"),
        ("sal-inf-bmc -i -d 1 -l low up{9} behind", 2, "the lemma `low` is false at step 2"),
        ("sal-deadlock-checker --module=up{3}!m", 0, "Total number of deadlock states: 2\n"),
        ("sal-path-finder -d 3 up.sal{3} m", 0, "Transition: rise\nStep 3:\nx = 3\n"),
        ("sal-path-finder -d 4 up{3} m", 0, "no path of length 4.\n"),
        ("sal-bmc --from=2 up{3} low", 2, "`--from` is not supported"),
        ("sal-bmc over again", 0, "no counterexample"),
        ("sal-smc over again", 3, "vacuous"),
        ("sal-smc down low", 2, "there is no `down.sal`"),
    ] {
        let words: Vec<&str> = line.split(' ').collect();
        let output = Command::new(folder.path("bin").join(words[0]))
            .args(&words[1..])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(if status == 0 { &output.stdout } else { &output.stderr });
        assert!(output.status.code() == Some(status) && text.contains(expected), "{line}: {output:?}");
    }
}

#[test]
fn links_and_examples_replace_nothing() {
    let folder = Folder::with("sal-wfc", "the real one");
    assert_eq!((folder.run(&["sal-links", "."]).status, &folder.read("sal-wfc")[..]), (2, "the real one"));
    assert_eq!([0, 1].map(|_| folder.run(&["examples", "mine"]).status), [0, 0]);
    folder.write("mine/tutorial/lift.sal", "my changes");
    assert_eq!(
        (folder.run(&["examples", "mine"]).status, &folder.read("mine/tutorial/lift.sal")[..]),
        (2, "my changes")
    );
}

#[test]
fn junit_counts_the_verdicts_and_keeps_names_as_text() {
    let folder = Folder::with("<a&\"b>.sal", MODEL);
    let run = folder.run(&[
        "induct",
        "--plain",
        "-d",
        "1",
        "--set",
        "N=9",
        "<a&\"b>.sal",
        "--no-faults",
        "--junit",
        "out.xml",
    ]);
    let xml = folder.read("out.xml");
    assert!(
        xml.contains(r#"<testsuite name="&#60;a&#38;&#34;b&#62;.sal" tests="3" failures="0" errors="2">"#),
        "{run}\n{xml}"
    );
    folder.run(&["bmc", "--set", "N=9", "<a&\"b>.sal", "low", "--no-faults", "--junit", "out.xml"]);
    assert!(folder.read("out.xml").contains(r#"<failure message="low: violated after 2 steps"#));
}

#[test]
fn the_manual_and_the_completions_know_each_option() {
    for args in [&["man"][..], &["completions", "bash"], &["completions", "zsh"], &["completions", "fish"]] {
        assert!(crate::support::run(args).stdout.contains("acyclic"), "{args:?}");
    }
}
