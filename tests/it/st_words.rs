//! Structured Text programs that need lemmas on bits or on whole words.

use serde_json::Value;

use crate::support::Folder;

/// The lemmas of a proof, which must also replay.
fn lemmas(text: &str, engine: &str) -> Vec<String> {
    let folder = Folder::with("m.st", text);
    let run =
        folder.run(&["prove", "m.st", "--engine", engine, "--emit-lemmas", "copy.st", "--timeout", "60", "--json"]);
    let result = &run.json()["results"][0];
    let texts = |list: &Value| {
        Vec::from_iter(list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from))
    };
    assert_eq!(result["verdict"], "proved", "{run}");
    let replay = folder.run(&Vec::from_iter(texts(&result["replay"]).iter().map(String::as_str)));
    assert_eq!(replay.status, 0, "{replay}\n{}", folder.read("copy.st"));
    texts(&result["lemmas"])
}

#[test]
fn a_sum_that_wraps_is_conserved() {
    let text = "PROGRAM Twin
VAR_INPUT d : DINT; add, look : BOOL; END_VAR
VAR x, y : DINT; inv : DINT := -1; bad : BOOL; END_VAR
IF add THEN x := x + (d AND 255); y := y - (d AND 255); inv := inv - (d AND 255); END_IF;
IF look AND x = 1000 AND (y <> -1000 OR inv <> -1001) THEN bad := TRUE; END_IF;
//#ASSERT NOT bad : fine
END_PROGRAM";
    let found = lemmas(text, "lemmas");
    assert!(found.len() <= 4, "{found:?}");
}

#[test]
fn a_ring_buffer_counts_modulo_its_size() {
    let text = "PROGRAM Fifo
VAR_INPUT put, get : BOOL; END_VAR
VAR head, tail, count : UINT; END_VAR
IF put AND count < 200 THEN head := (head + 1) AND 255; count := (count + 1) AND 511; END_IF;
IF get AND count > 0 THEN tail := (tail + 1) AND 255; count := count - 1; END_IF;
//#ASSERT count = 0 --> head = tail : empty
END_PROGRAM";
    let found = lemmas(text, "lemmas");
    assert!(found.iter().any(|lemma| lemma.contains("16#00FF")), "{found:?}");
}

#[test]
fn a_checksum_takes_one_lemma() {
    let text = "PROGRAM Parity
VAR_INPUT a, b : WORD; go : BOOL; END_VAR
VAR x, y, sum : WORD; END_VAR
IF go THEN sum := sum XOR x XOR a; x := a; ELSE sum := sum XOR y XOR b; y := b; END_IF;
//#ASSERT x = y --> sum = 0 : checksum
END_PROGRAM";
    let found = lemmas(text, "lemmas");
    assert!(matches!(&found[..], [only] if only.contains("XOR")), "{found:?}");
}

#[test]
fn a_word_and_its_complement_stay_in_step() {
    let text = "PROGRAM Shadow
VAR_INPUT d : DWORD; load, turn, look : BOOL; END_VAR
VAR w : DWORD; c : DWORD := 16#FFFFFFFF; bad : BOOL; END_VAR
IF look AND w = 16#12345678 AND c <> 16#EDCBA987 THEN bad := TRUE; END_IF;
IF load THEN w := w + d; c := c - d; ELSIF turn THEN w := ROL(w, 3); c := ROL(c, 3); END_IF;
//#ASSERT NOT bad : fine
END_PROGRAM";
    let found = lemmas(text, "lemmas");
    assert!(found.len() <= 2, "{found:?}");
}

#[test]
fn ic3_follows_a_token_bit_by_bit() {
    let text = "PROGRAM Ring
VAR_INPUT step, back : BOOL; END_VAR
VAR token : DWORD := 1; END_VAR
IF step THEN token := ROL(token, 1); ELSIF back THEN token := ROR(token, 1); END_IF;
//#ASSERT NOT (token.3 AND token.20) : apart
END_PROGRAM";
    let found = lemmas(text, "ic3");
    assert!(found.iter().all(|lemma| lemma.matches("token.").count() == 2), "{found:?}");
}

#[test]
fn a_premise_on_bits_is_written_as_plain_literals() {
    let text = "PROGRAM Sticky
VAR_INPUT trip : WORD; step : BOOL; END_VAR
VAR faults : WORD; m : BYTE := 1; END_VAR
faults := faults OR trip;
IF step THEN m := ROL(m, 1); END_IF;
IF faults.2 THEN m := m OR 3; END_IF;
//#ASSERT (faults AND 16#F) = 0 --> m <> 16#11 : ok
END_PROGRAM";
    let found = lemmas(text, "ic3");
    assert!(!found.is_empty() && found.iter().all(|lemma| !lemma.contains('(')), "{found:?}");
}

#[test]
fn a_lemma_may_name_a_variable_with_a_space() {
    let text = r#"PROGRAM Named
VAR_INPUT go : BOOL; END_VAR
VAR "the count", twice : INT; END_VAR
IF go AND "the count" < 50 THEN "the count" := "the count" + 1; twice := twice + 2; END_IF;
//#ASSERT twice <= 100
END_PROGRAM"#;
    let found = lemmas(text, "lemmas");
    assert!(found.iter().any(|lemma| lemma.contains(r#""the count""#)), "{found:?}");
}
