//! The meaning that lowering gives SAL, shown as the SAL of what it yields.

use std::fmt::Write;
use std::rc::Rc;

use expect_test::{Expect, expect};
use saltus::frontend::WrittenLemma;
use saltus::ir::{Role, Term};

use crate::sal_support::{Model, context};
use crate::support::run_sal;

const SAMPLE: &str = include_str!("sal_sample.sal");

/// Each of `formulas` on a module with a few variables.
fn expect_formulas(declarations: &str, formulas: &[&str], expected: Expect) {
    let module = "s : MODULE = BEGIN LOCAL p, q, r : BOOLEAN, x, y : INTEGER, a : ARRAY [0..1] OF INTEGER END;";
    let lemmas: String = formulas.iter().zip(0..).map(|(text, at)| format!("t{at} : LEMMA s |- {text};\n")).collect();
    expected.assert_eq(&Model::of(&context(&format!("{declarations} {module} {lemmas}"))).formulas());
}

/// The variables, the commands of a step, and the hazards of the last module.
fn expect_system(declarations: &str, expected: Expect) {
    let mut model = Model::of(&context(declarations));
    let Some(program) = &mut model.program else { return expected.assert_eq(&model.formulas()) };
    let system = match program.module(&mut model.sources, None) {
        Ok(system) => system,
        Err(errors) => return expected.assert_eq(&model.render(&errors)),
    };
    let show = |term: Term| program.show(&system, term);
    let mut text = String::new();
    for role in [Role::Constant, Role::Input, Role::State] {
        let names: Vec<_> = system.with_role(role).map(|var| var.name()).collect();
        text += &if names.is_empty() { String::new() } else { format!("{role:?}: {}\n", names.join(" ")) };
    }
    text.extend(system.definitions().map(|(var, value)| format!("{} = {}\n", var.name(), show(value))));
    text.extend(system.types.iter().chain(&system.constraints).map(|term| format!("always {}\n", show(*term))));
    for (_, command) in system.step.commands() {
        let owner = command.origin.as_ref().map_or("-", |origin| &origin.owner);
        let _ = write!(text, "{owner}: {} -->", show(command.guard));
        for update in &command.updates {
            let _ = write!(text, " {}' = {};", update.var.name(), update.value.map_or("?".into(), show));
        }
        text += &if command.relation.is_true() { "\n".into() } else { format!(" with {}\n", show(command.relation)) };
        for hazard in command.guard_hazards.iter().chain(&command.hazards) {
            let _ = writeln!(text, "  {:?} if {}", hazard.kind, show(hazard.condition));
        }
    }
    expected.assert_eq(&text);
}

#[test]
fn precedence() {
    let formulas = [
        "p = NOT q AND r",
        "NOT x = 1 OR p",
        "p => q => r",
        "x = -7 MOD 3 + 2 * 3",
        "p AND FORALL (i : [0..1]) : a[i] > 0 OR q",
        "a WITH [0] := x + 1 WITH [1] := a[0] = [[i : [0..1]] y]",
        "x = (1, (2, 3)).2.1 + 0x10 + 010 + 4 * 0.25",
    ];
    expect_formulas(
        "",
        &formulas,
        expect![[r#"
        r AND p /= q
        x = 1 => p
        q AND p => r
        x = 8
        p AND (q OR a[0] > 0) AND (q OR a[1] > 0)
        y - x = 1 AND y = a[0]
        x = 29
    "#]],
    );
}

#[test]
fn constants_fold_exactly() {
    let declarations = "fib(n : NATURAL) : NATURAL = IF n < 2 THEN n ELSE fib(n - 1) + fib(n - 2) ENDIF;
        Odd : TYPE = {n : NATURAL | n < 6 AND n MOD 2 = 1};
        List : TYPE = DATATYPE nil, cons(head : INTEGER, tail : List) END;
        sum(l : List) : INTEGER = IF nil?(l) THEN 0 ELSE head(l) + sum(tail(l)) ENDIF;";
    let formulas = [
        "x = -7 DIV 2 AND y = -7 MOD -2",
        "x = fib(100) + exp(2, 10)",
        "EXISTS (n : Odd) : x = n",
        "x = sum(cons(y, cons(2, nil)))",
        "LET x : INTEGER = y, y : INTEGER = x IN x = 2 * y",
        "{1, 2} = {2, x, 1}",
        "ltllib!BU(p, q, 2)",
    ];
    expect_formulas(
        declarations,
        &formulas,
        expect![[r#"
        x = -3 AND y = 1
        x = 354224848179261916099
        x = 1 OR x = 3 OR x = 5
        x - y = 2
        2 * x = y
        x = 1 OR x = 2
        q OR (p AND X(q))
    "#]],
    );
}

#[test]
fn else_negates_the_guards_as_written_and_only_what_is_evaluated_faults() {
    expect_system(
        "p : MODULE = BEGIN LOCAL i : [0..2], a : ARRAY [0..1] OF BOOLEAN TRANSITION
          [ i < 2 AND a[i] --> a'[i] = FALSE
          [] ([] (k : [0..2]) : k /= 1 AND i = k --> i' = 2 / k)
          [] ELSE --> ] END;",
        expect![[r#"
            Input: unspecified
            State: i a[0] a[1]
            p: i <= 1 AND IF i = 0 THEN a[0] ELSE a[1] ENDIF --> a[0]' = a[0] AND i /= 0; a[1]' = a[1] AND i /= 1;
              IndexOutOfRange if i > 1
            p: i = 0 --> i' = unspecified;
              DivisionByZero if TRUE
            p: i = 2 --> i' = 1;
            p: NOT (i <= 1 AND IF i = 0 THEN a[0] ELSE a[1] ENDIF) AND i /= 0 AND i /= 2 -->
        "#]],
    );
}

#[test]
fn two_assignments_that_may_meet_must_agree() {
    expect_system(
        "p : MODULE = BEGIN INPUT i, j : BOOLEAN LOCAL a : ARRAY BOOLEAN OF INTEGER
          TRANSITION a'[i] = 1; [ TRUE --> a'[j] = 2 ] END;",
        expect![[r#"
            Input: i j
            State: a[FALSE] a[TRUE]
            p: TRUE --> a[FALSE]' = IF i THEN IF j THEN a[FALSE] ELSE 2 ENDIF ELSE 1 ENDIF; a[TRUE]' = IF i THEN 1 ELSIF j THEN 2 ELSE a[TRUE] ENDIF; with (i OR j) AND NOT (i AND j)
        "#]],
    );
}

#[test]
fn composition_lays_out_every_variable() {
    let declarations = SAMPLE.split_once("BEGIN").and_then(|(_, rest)| rest.rsplit_once("END")).expect("a context").0;
    expect_system(
        declarations,
        expect![[r#"
        Constant: delay cost
        State: now mode.1 mode.2[1] mode.2[2] log[_].at log[_].used loads[1] loads[2] note from(note) urgent(note) cell[1].at cell[1].used cell[2].at cell[2].used
        late = now > 2 * delay
        always sent?(note) OR IF sent?(note) THEN from(note) ELSE 1 ENDIF = 1
        always IF sent?(note) THEN urgent(note) ELSE FALSE ENDIF => sent?(note)
        always delay > 0
        -: TRUE --> now' = ?; log[_].at' = (log WITH [cost(1)] := now); with now < now'
        worker[1]: blank?(note) AND mode.2[1] = idle --> mode.2[1]' = busy; note' = sent; from(note)' = 1; urgent(note)' = loads[1] > 3; cell[1].at' = delay + now;
        worker[1]: mode.2[1] = busy --> loads[1]' = loads[1] MOD 5; cell[1].at' = cell[1].at; cell[1].used' = TRUE;
        worker[1]: mode.2[1] = busy --> loads[1]' = (loads[1] + 1) MOD 5; cell[1].at' = cell[1].at; cell[1].used' = TRUE;
        worker[1]: NOT (blank?(note) AND mode.2[1] = idle) AND mode.2[1] /= busy --> mode.2[1]' = idle;
        worker[2]: blank?(note) AND mode.2[2] = idle --> mode.2[2]' = busy; note' = sent; from(note)' = 2; urgent(note)' = loads[2] > 3; cell[2].at' = delay + now;
        worker[2]: mode.2[2] = busy --> loads[2]' = loads[2] MOD 5; cell[2].at' = cell[2].at; cell[2].used' = TRUE;
        worker[2]: mode.2[2] = busy --> loads[2]' = (loads[2] + 1) MOD 5; cell[2].at' = cell[2].at; cell[2].used' = TRUE;
        worker[2]: NOT (blank?(note) AND mode.2[2] = idle) AND mode.2[2] /= busy --> mode.2[2]' = idle;
    "#]],
    );
}

#[test]
fn an_element_that_no_module_controls_is_free_and_none_has_two_writers() {
    let cell = "cell : MODULE = BEGIN OUTPUT o : BOOLEAN END; A : TYPE = ARRAY [0..2] OF BOOLEAN;";
    let row = |place: &str| {
        format!("{cell} row : MODULE = WITH OUTPUT w : A (|| (i : [1..2]) : RENAME o TO {place} IN cell);")
    };
    expect_system(
        &row("w[i]"),
        expect![[r#"
        Input: w[0]
        State: w[1] w[2]
    "#]],
    );
    expect_system(
        &row("w[0]"),
        expect![[r#"
        1 `o`: two modules write `w[0]` (rename their variables to different places; only asynchronous modules can share one, as a GLOBAL)
    "#]],
    );
    expect_system(
        &row("w[i + 1]"),
        expect![[r#"
        1 `w[i + 1]`: an index of this place is out of range
    "#]],
    );
}

#[test]
fn parameters_are_given_in_the_target_or_by_name() {
    let text = "m{T : TYPE; n : NATURAL} : CONTEXT = BEGIN k : NATURAL = n + 1;
        p : MODULE = BEGIN LOCAL u : T, v : INTEGER END; t : THEOREM p |- G(v /= k); END";
    let results = [
        Model::of(text).formula("m{INTEGER; 4}!t"),
        Model::with(text, &[], &[("T", "REAL"), ("n", "1")]).formula("t"),
        Model::with(text, &[], &[("T", "REAL"), ("k", "9")]).formula("m!t"),
        Model::with(text, &[], &[("T", "REAL")]).formula("t"),
        Model::with(text, &[], &[("T", "REAL"), ("nn", "1")]).formula("t"),
        Model::with(text, &[], &[("T", "REAL"), ("n", "TRUE")]).formula("t"),
        Model::with(text, &[], &[("T", "REAL"), ("n", "1")]).formula("tt"),
    ];
    let results = results.concat();
    expect![[r#"
        G(v /= 5)
        G(v /= 2)
        G(v /= 9)
        1 `n`: the context's parameter `n` has no value (add `--set n=VALUE`, or give all the parameters, as in 'm{T, n}!NAME')
        cannot set `nn`: the model has no such parameter or constant (did you mean `n`?)
        1 `TRUE`: expected `NATURAL`, found `BOOLEAN`
        1 `tt`: unknown assertion `tt` (did you mean `t`?)
    "#]].assert_eq(&results);
}

#[test]
fn an_actual_may_be_a_bound_name() {
    let library = "scale{n : NATURAL} : CONTEXT = BEGIN twice : NATURAL = 2 * n; Side : TYPE = {in_, out}; END";
    let text = context(
        "s : MODULE = BEGIN LOCAL x : INTEGER, side : scale{1}!Side END;
        t : LEMMA s |- side = scale{2 - 1}!out AND EXISTS (i : [1..2]) : x = scale{i}!twice;",
    );
    expect![[r#"
        side = scale{1}!out AND (x = 2 OR x = 4)
    "#]]
    .assert_eq(&Model::with(&text, &[("scale.sal", library)], &[]).formulas());
}

#[test]
fn a_module_is_one_system_under_every_name() {
    let mut model = Model::of(&context(
        "p[n : NATURAL] : MODULE = BEGIN LOCAL x : [0..n] END; q : MODULE = p[2]; r : MODULE = q;
        a : LEMMA p[1 + 1] |- TRUE; b : LEMMA r |- TRUE; c : LEMMA p[3] |- TRUE;",
    ));
    let program = model.program.as_mut().expect("no errors");
    let [a, b, c] = ["a", "b", "c"].map(|name| program.assertion(&mut model.sources, name).expect("lowers").system);
    assert!(Rc::ptr_eq(&a, &b) && !Rc::ptr_eq(&a, &c));
}

#[test]
fn shown_formulas_read_back_as_lemmas() {
    let mut model = Model::of(SAMPLE);
    let shown = model.formulas();
    expect![[r#"
        G(mode.2[1] = busy AND cell[1].used => loads[1] < loads[2])
        G(now - cell[2].at <= 2 * delay + 1/2 AND loads[1] + loads[2] >= 0)
        G(sent?(note) AND urgent(note) AND from(note) = 1 => (mode.1 <=> late))
        G(log[loads[1]].used => cost(loads[2] + 1) > 0)
        G(FORALL (i_1 : INTEGER) : (FORALL (i_2 : INTEGER) : log[i_1].at >= cost(i_2)) => i_1 <= -1)
        G(int_pred?(now) OR loads[1] MOD 3 = IF loads[2] <= 1 THEN 1 ELSE loads[2] ENDIF)
    "#]]
    .assert_eq(&shown);
    let body = |line: &str| line["G(".len()..line.len() - 1].to_string();
    let lemmas: Vec<_> = shown
        .lines()
        .zip(0..)
        .map(|(line, at)| WrittenLemma { target: "clause".into(), name: format!("again{at}"), formula: body(line) })
        .collect();
    let again = Model::of(&model.program.as_ref().expect("no errors").with_lemmas(&model.sources, &lemmas));
    assert_eq!(again.render(&again.diagnostics), "");
    assert_eq!(again.program.expect("no errors").assertions().len(), 2 * lemmas.len());

    let written =
        SAMPLE.lines().filter_map(|line| line.split_once("|- ")).map(|(_, text)| body(text.trim_end_matches(';')));
    for (written, shown) in written.zip(lemmas).filter(|(written, _)| !written.contains("FORALL")) {
        let same = format!("same : LEMMA system |- G(({written}) <=> ({})); END", shown.formula);
        let text = format!("{}{same}", SAMPLE.trim_end().trim_end_matches("END"));
        let run = run_sal(&text, &["induct", "--plain", "-d", "0", "--no-faults", "--json", "same"]);
        assert_eq!(run.verdict("same"), "proved", "{same}");
    }
}

#[test]
fn a_test_outside_a_temporal_operator_does_not_guard_a_read_inside() {
    let formulas = ["G(x = 0 => a[x] = 0)", "x = 0 => X(a[x] = 0)", "LET b : BOOLEAN = a[x] = 0 IN G(b)"];
    expect_formulas(
        "",
        &formulas,
        expect![[r#"
        G(x = 0 => IF x = 0 THEN a[0] ELSE a[1] ENDIF = 0)
        x = 0 => X(IF x >= 0 AND x <= 1 THEN IF x = 0 THEN a[0] ELSE a[1] ENDIF ELSE unspecified ENDIF = 0)
        G(IF x >= 0 AND x <= 1 THEN IF x = 0 THEN a[0] ELSE a[1] ENDIF ELSE unspecified ENDIF = 0)
    "#]],
    );
}
