//! Models and tables as people and their tools save them. Each gives the same result, or a message with the cause.

use serde_json::{Value, json};

use crate::support::{Folder, Run};

/// In each, `p` fails after three steps, and line 4 holds the only `+`.
const MODELS: [(&str, &str); 3] = [
    (
        "m.sal",
        "m: CONTEXT = BEGIN % Größe, 5 €\ns: MODULE = BEGIN LOCAL n: INTEGER\nINITIALIZATION n = 0\n\
               TRANSITION n' = n + 1 END;\np: THEOREM s |- G(n < 3); END % fin\n",
    ),
    (
        "m.lus",
        "node main() returns (p : bool); -- Größe, 5 €\nvar n : int;\nlet p = n < 3;\n\
               n = 0 -> pre n + 1;\n--%PROPERTY p;\ntel -- fin\n",
    ),
    (
        "m.st",
        "PROGRAM Main // Größe, 5 €\nVAR n : INT; END_VAR\n(* ° *)\nn := n + 1;\n\
              //#ASSERT n < 3 : p\nEND_PROGRAM // fin\n",
    ),
];

const TANK: &str = "PROGRAM Tank VAR_INPUT open : BOOL; level : REAL; flow : INT; END_VAR
    VAR total : INT; END_VAR IF open THEN total := total + flow; END_IF; END_PROGRAM";
const TABLE: &str = "open,level,flow,Größe\nTRUE,1.5,1200,\nFALSE,0.125,5,\nTRUE,-2,-3,end\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into()
}

fn saved_forms(text: &str) -> [Vec<u8>; 8] {
    let (windows, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    [
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        windows_1252(&windows),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        windows.into(),
        marked.into(),
    ]
}

#[test]
fn a_model_and_the_line_of_an_error_read_the_same_however_they_were_saved() {
    for (name, text) in MODELS {
        for (whole, broken) in saved_forms(text).into_iter().zip(saved_forms(&text.replace('+', "+ ?"))) {
            let name = name.to_uppercase();
            let run = Folder::with(&name, whole).run(&["bmc", &name, "--json"]);
            assert!(run.result("p")["steps"] == 3 && run.stderr.is_empty(), "{run}");
            let run = Folder::with(&name, broken).run(&["check", &name, "--json"]);
            assert_eq!(run.json()["diagnostics"][0]["line"], 4, "{run}");
        }
    }
}

/// Lustre is case-sensitive throughout, and so are SAL's names.
#[test]
fn letter_case_matters_only_where_the_language_says_so() {
    let [(_, sal), _, (_, st)] = MODELS;
    let sal = sal.to_lowercase().replace("g(n", "G(n");
    for (name, text, assertion) in
        [("m.sal", sal, "p"), ("m.st", st.to_lowercase(), "p"), ("m.st", st.to_uppercase(), "P")]
    {
        let run = Folder::with(name, text).run(&["bmc", name, "--json"]);
        assert_eq!(run.result(assertion)["steps"], 3, "{run}");
    }
}

#[test]
fn an_encoding_that_cannot_be_told_is_named() {
    let is_named = |run: Run| assert!(run.status == 2 && run.stderr.contains("not in UTF-8"), "{run}");
    for (name, text) in MODELS {
        let run = Folder::with(name, utf16(text, u16::to_le_bytes)).run(&["check", name]);
        assert!(run.stderr.contains("it has NUL characters"), "{run}");
        is_named(run);
    }
    let program = |names: &str| windows_1252(&format!("PROGRAM P VAR {names} : INT; END_VAR END_PROGRAM"));
    is_named(Folder::with("m.st", program("Größe")).run(&["check", "m.st"]));
    is_named(Folder::with("m.st", program("\"Größe\", \"Grüße\"")).run(&["check", "m.st"]));
    is_named(Folder::with("m.st", program("\"Größe\"")).run(&["bmc", "m.st", "--assert", "\"Größe\" = 0"]));
}

fn replay(table: impl AsRef<[u8]>) -> Run {
    let folder = Folder::with("m.st", TANK);
    folder.write("in.csv", table);
    folder.run(&["simulate", "m.st", "--replay", "in.csv", "--json"])
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let european = TABLE.replace(',', ";").replace('.', ",");
    let spellings = [
        TABLE.into(),
        TABLE.to_lowercase(),
        TABLE.to_uppercase(),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', " , "),
        TABLE.replace('\n', "\n\n,,,\n"),
        format!("sep=;\n{european}"),
        format!("Filling test; second try\n\n,,,\n{TABLE}"),
        european,
    ];
    for bytes in spellings.iter().flat_map(|text| saved_forms(text)) {
        let run = replay(bytes);
        let states = &run.json()["results"][0]["trace"]["states"];
        let column = |name: &str| Value::from_iter((1..=3).map(|scan| states[scan]["values"][name].clone()));
        assert_eq!(column("total"), json!(["1200", "1200", "1197"]), "{run}");
        assert_eq!(column("level"), json!(["1.5", "0.125", "-2.0"]), "{run}");
    }
}

#[test]
fn a_doubtful_table_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 6] = [
        (b"flow,open\n\"1,000\",1\n", "line 2: `1,000` for `flow` may have thousands or decimals"),
        (b"level;open\n1.250;1\n", "write 1250 or 1.2500"),
        (b"title\ropen\r1\rWAHR\r", "line 4: `WAHR` is no value of `open`, which takes TRUE or FALSE"),
        (b"level,open\n1,5,TRUE\n", "line 2 has 3 cells, but the header has 2"),
        (&utf16(TABLE, u16::to_le_bytes), "not text in UTF-8"),
        (b"flow,open\n1 200,1\n", "line 2: `1 200` is no value of `flow`"),
    ];
    for (table, cause) in cases {
        let run = replay(table);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
    assert!(replay(windows_1252(TABLE)).stderr.contains("not in UTF-8"));
    assert!(replay("open,level,flow\n1,1,\n").stderr.contains("no values for flow"));
}

#[test]
fn an_input_outside_its_type_is_named_and_a_watched_column_is_no_stranger() {
    let model = "m: CONTEXT = BEGIN s: MODULE = BEGIN INPUT d: [0..3], odd: {n: [0..9] | n MOD 2 = 1} END; END";
    let folder = Folder::with("m.sal", model);
    for (row, note) in [("7,1", "line 2: 7 is outside the type of `d`"), ("1,4", "4 is outside the type of `odd`")] {
        folder.write("in.csv", format!("d,odd\n{row}\n"));
        let run = folder.run(&["simulate", "m.sal", "--replay", "in.csv"]);
        assert!(run.status == 1 && run.stdout.contains(note) && run.stdout.matches("outside").count() == 1, "{run}");
    }
    folder.run(&["simulate", "m.sal", "--watch", "d + odd", "--trace", "saved.csv"]);
    let run = folder.run(&["simulate", "m.sal", "--replay", "saved.csv"]);
    assert!(folder.read("saved.csv").contains("d + odd") && run.status == 0 && run.stderr.is_empty(), "{run}");
}
