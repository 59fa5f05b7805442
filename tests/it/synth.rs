//! `synth`: exact regions, regions that are only safe, and what it refuses.

use crate::support::{Run, run, run_sal};

#[track_caller]
fn region(run: &Run) -> (String, bool) {
    let result = &run.json()["results"][0];
    let (Some(region), Some(exact)) = (result["region"].as_str(), result["exact"].as_bool()) else { panic!("{run}") };
    assert_eq!(result["checked"], true, "{run}");
    (region.to_owned(), exact)
}

/// Counts up to `Top` and starts again.
fn sawtooth(property: &str, arguments: &[&str]) -> Run {
    let model = format!(
        "m: CONTEXT = BEGIN Top: nznat; Mark: nznat;
          s: MODULE = BEGIN LOCAL x, total: NATURAL INITIALIZATION x = 0; total = 0
            TRANSITION x' = IF x + 1 < Top THEN x + 1 ELSE 0 ENDIF; total' = total + 1 END;
          p: THEOREM s |- {property}; END"
    );
    run_sal(&model, &[&["synth", "p", "--json"], arguments].concat())
}

#[test]
fn fischer_needs_the_wait_to_outlast_the_write() {
    let run = run(&["synth", "examples/timed/fischer.sal", "mutex", "--json"]);
    assert_eq!((region(&run), run.status), (("delta1 < delta2".into(), true), 0));
}

#[test]
fn graded_relays_need_a_margin_of_the_breaker_time() {
    let (region, exact) = region(&run(&["synth", "examples/timed/overcurrent.sal", "selective", "--json"]));
    let same = format!(
        "m: CONTEXT = BEGIN FEEDER: nznat; BUS: nznat; SOURCE: nznat; BREAKER: nznat;
          s: MODULE = BEGIN LOCAL x: BOOLEAN END;
          p: THEOREM s |- G(({region}) <=> (FEEDER + BREAKER <= BUS AND BUS + BREAKER <= SOURCE)); END"
    );
    assert!(exact && run_sal(&same, &["prove", "--json"]).verdict("p") == "proved", "{region}");
}

#[test]
fn the_region_may_be_some_values_or_all_or_none() {
    assert_eq!(region(&sawtooth("G(x /= Mark)", &[])), ("Top <= Mark".into(), true));
    assert_eq!(region(&sawtooth("G(x /= Mark)", &["--set", "Mark=1000000"])), ("Top <= 1000000".into(), true));
    assert_eq!(region(&sawtooth("G(x < Top)", &[])), ("TRUE".into(), true));
    let never = sawtooth("G(x < Top - 1)", &[]);
    assert_eq!((region(&never), never.status), (("FALSE".into(), true), 1));
}

#[test]
fn a_region_that_is_not_linear_is_not_called_exact() {
    // It fails where `Top` divides `Mark`.
    let run = sawtooth("G(total = Mark => x /= 0)", &["--timeout", "6"]);
    assert_eq!(region(&run), ("Top > Mark".into(), false));
}

#[test]
fn liveness_and_models_with_no_symbolic_constant_are_refused() {
    for (run, cause) in [
        (sawtooth("G(F(x = 0))", &[]), "not a safety property"),
        (sawtooth("G(x < 9)", &["--set", "Top=3", "--set", "Mark=2"]), "no symbolic constant"),
    ] {
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
}
