//! What the SAL front end says of bad models: each mistake once, at its place, and nothing about what follows from it.

use expect_test::expect;

use crate::sal_support::{Model, context, expect_diagnostics, on_large_stack};
use crate::support::run_sal;

#[test]
fn one_run_reports_errors_of_syntax_names_and_types() {
    expect_diagnostics(
        "limit : NATURAL = 3 + ;
        Phase : TYPE = {idle, busy};
        pump : MODULE = BEGIN
          INPUT start : BOOLEAN
          LOCAL phase : Phase, level : [0..limit]
          TRANSITION [
            start AND --> phase' = bussy
          [] phase = busy --> level' = (level + 1; phase' = 0
          [] level = 1 phase' = idle; start' = FALSE
          [] ELSE --> levle' = 0 ]
        END;
        safe : THEOREM pump |- G(level);",
        expect![[r#"
            1 `;`: expected an expression, found `;`
            7 `-->`: expected an expression, found `-->`
            7 `bussy`: unknown name `bussy` (did you mean `busy`?)
            8 `;`: expected `)` or `,`, found `;`
            8 `0`: expected `Phase`, found `INTEGER`
            9 `phase`: expected `-->` or an operator, found `phase`
            9 `start`: cannot assign to the input `start` (declare it OUTPUT or GLOBAL if this module sets it)
            10 `levle`: this module has no variable `levle` (did you mean `level`?)
            12 `level`: expected `BOOLEAN`, found `[0.._]`
        "#]],
    );
}

#[test]
fn a_missing_semicolon_hides_no_later_declaration() {
    expect_diagnostics(
        "a : NATURAL = 1
        b : MODULE = BEGIN LOCAL x, y : BOOLEAN TRANSITION x' = y; y' = x END;
        c : THEOREM b |- G(x AND a > 0);
        d : BOOLEAN = 7;",
        expect![[r#"
            2 `b`: expected `;` or an operator, found `b`
            4 `7`: expected `BOOLEAN`, found `INTEGER`
        "#]],
    );
}

#[test]
fn a_half_typed_file_is_checked_as_far_as_it_goes() {
    let model = Model::of("m : CONTEXT = BEGIN\nn : BOOLEAN = 1;\np : MODULE = BEGIN LOCAL x : ");
    expect![[r#"
        2 `1`: expected `BOOLEAN`, found `INTEGER`
        3 `:`: expected a type, found the end of the text
    "#]]
    .assert_eq(&model.render(&model.diagnostics));
}

#[test]
fn common_slips_are_named() {
    expect_diagnostics(
        "p : MODULE = BEGIN LOCAL input : BOOLEAN END;
        a : NATURAL = IF TRUE THEN 1 ENDIF;
        b : BOOLEAN = 1 != 2;
        c : NATURAL = later; later : NATURAL = 1;
        q : MODULE = BEGIN LOCAL x : BOOLEAN INITIALISATION x = TRUE END;
        e : NATURAL = 2 ÷ 1;
        f : later = 1;
        r : MODULE = BEGIN LOCAL k : {on, off} END;",
        expect![[r#"
            1 `input`: `input` is a keyword, so it cannot be a name (choose another name)
            2 `ENDIF`: expected `ELSE` or `ELSIF`, found `ENDIF` (an IF needs an ELSE)
            3 `!`: expected `;` or an operator, found `!` (inequality is written `/=`)
            4 `later`: unknown name `later` (a name must be declared before it is used)
            5 `INITIALISATION`: expected `END` or a section, found `INITIALISATION` (did you mean `INITIALIZATION`?)
            6 `÷`: `÷` is not part of SAL
            7 `later`: unknown type `later` (that name is declared among the values, not the types)
            8 `{on, off}`: an enumeration is written only in a type declaration (declare `Name : TYPE = {...};` first, and use that name here)
        "#]],
    );
}

#[test]
fn the_rules_of_assignment_and_composition() {
    expect_diagnostics(
        "p : MODULE = BEGIN OUTPUT o : ARRAY [0..2] OF BOOLEAN LOCAL d : BOOLEAN GLOBAL g : [0..o]
          DEFINITION d = NOT d; g = 1
          INITIALIZATION o = [[i : [0..3]] TRUE]
          TRANSITION o'[1] = TRUE; [ TRUE --> o'[2 - 1] = FALSE; o'[0] = FALSE ] END;
        both : MODULE = p || p;
        moved : MODULE = RENAME o TO os[1], gg TO h IN p;",
        expect![[r#"
            1 `o`: a type cannot mention the state variable `o`
            2 `d`: `d` is defined by itself
            2 `g`: cannot define the global `g` (only a LOCAL or an OUTPUT has a DEFINITION)
            3 `[[i : [0..3]] TRUE]`: expected `[[0..2] -> BOOLEAN]`, found `[[0..3] -> BOOLEAN]`
            4 `o'[2 - 1] = FALSE`: `o` is assigned twice
            5 `p`: both modules write the output `o`
            5 `p`: synchronous modules cannot share the global `g`
            6 `os`: no enclosing WITH declares `os`
            6 `gg`: the module has no variable `gg` (did you mean `g`?)
        "#]],
    );
}

#[test]
fn cycles_are_named_across_modules() {
    expect_diagnostics(
        "left : MODULE = BEGIN INPUT y : BOOLEAN OUTPUT x : BOOLEAN TRANSITION x' = y' END;
        right : MODULE = BEGIN INPUT x : BOOLEAN OUTPUT z : BOOLEAN DEFINITION z = NOT x END;
        loop : MODULE = left || RENAME z TO y IN right;
        arrays : MODULE = BEGIN LOCAL a, b : ARRAY [0..3] OF BOOLEAN DEFINITION a = [[i : [0..3]] b[i]]; b = a END;",
        expect![[r#"
            1 `x' = y'`: warning: a cycle of next values: `x'` reads `y'` reads `x'` (they are simultaneous equations, which may have many solutions or none)
            4 `a = [[i : [0..3]] b[i]]`: warning: a cycle of definitions: `a` reads `b` reads `a` (they are simultaneous equations, which may have many solutions or none)
        "#]],
    );
}

#[test]
fn chains_and_alternatives_are_not_cycles() {
    expect_diagnostics(
        "I : TYPE = [1..3];
        chain : MODULE = BEGIN LOCAL a, b : ARRAY [0..3] OF BOOLEAN
          TRANSITION (FORALL (i : I) : a'[i] = a'[i - 1] AND b'[i - 1]; b'[i] = a'[i]) END;
        either : MODULE = BEGIN LOCAL x, y : BOOLEAN TRANSITION [ TRUE --> x' = y' [] TRUE --> y' = x' ] END;
        copy : MODULE = BEGIN INPUT i : BOOLEAN OUTPUT o : BOOLEAN TRANSITION o' = i' END;
        turns : MODULE = copy [] RENAME i TO o, o TO i IN copy;
        line : MODULE = WITH OUTPUT w : ARRAY [0..3] OF BOOLEAN (|| (k : I) : RENAME i TO w[k - 1], o TO w[k] IN copy);",
        expect![[""]],
    );
}

#[test]
fn contexts_cannot_import_each_other() {
    let other = "other : CONTEXT = BEGIN IMPORTING m; b : NATURAL = a; END";
    let model = Model::with(&context("IMPORTING other; a : NATURAL = b;"), &[("other.sal", other)], &[]);
    expect![[r#"
        1 `m`: a context cannot depend on itself: `m` uses `other` uses `m`
    "#]]
    .assert_eq(&model.render(&model.diagnostics));
}

#[test]
fn limits_are_refused_with_their_place() {
    let idle = "p : MODULE = BEGIN LOCAL n : NATURAL END;";
    let models = [
        format!("n : NATURAL = {}1{};", "(".repeat(100_000), ")".repeat(100_000)),
        format!("n : BOOLEAN = {}TRUE;", "NOT ".repeat(100_000)),
        "p : MODULE = BEGIN LOCAL wide : ARRAY [0..1000000000] OF BOOLEAN END; t : LEMMA p |- TRUE;".to_string(),
        format!("{idle} f(k : NATURAL) : NATURAL = f(k + 1); t : LEMMA p |- f(0) = 0;"),
        format!("{idle} f(k : NATURAL) : NATURAL = f(k * k); t : LEMMA p |- f(2) = 0;"),
        format!("{idle} f(k : NATURAL) : NATURAL = IF k = 0 THEN 0 ELSE f(k - 1) ENDIF; t : LEMMA p |- f(n) = 0;"),
        "L : TYPE = DATATYPE nil, cons(tl : L) END; p : MODULE = BEGIN LOCAL l : L END; t : LEMMA p |- TRUE;".into(),
    ];
    let refusals: String = on_large_stack(|| models.iter().map(|text| Model::of(&context(text)).formulas()).collect());
    expect![[r#"
        1 `(`: this is nested more than 10000 levels deep (name parts of it with constants)
        1 `NOT`: this is nested more than 10000 levels deep (name parts of it with constants)
        1 `wide`: this ranges over more than 250000 values, which is too many to expand
        1 `f(k + 1)`: this recursion does not end within 10000 calls (the test that ends a recursion must depend on constants only, not on the state)
        1 `k * k`: this number has more than 65536 binary digits
        1 `f(k - 1)`: this recursion does not end within 10000 calls (the test that ends a recursion must depend on constants only, not on the state)
        1 `l`: a variable of the recursive datatype `L` cannot be analysed (use an array and a length)
    "#]].assert_eq(&refusals);
}

#[test]
fn a_damaged_model_never_panics() {
    let text = include_str!("sal_sample.sal");
    let words: Vec<&str> = text.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let lowered = on_large_stack(|| {
        let damaged = (0..600).map(|_| {
            let mut words = words.clone();
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            words[at] = if random.bool() { "" } else { other };
            let mut model = Model::of(&words.concat());
            assert!(!model.formulas().is_empty() || model.program.is_some(), "refused in silence:\n{}", words.concat());
            model.program.is_some()
        });
        damaged.filter(|is_sound| *is_sound).count()
    });
    assert!(lowered > 50, "only {lowered} damaged models reached lowering");
}

#[test]
fn a_setting_that_starts_wrongly_has_its_first_token_named() {
    let run = run_sal("m: CONTEXT = BEGIN n: INTEGER = 1; END", &["check", "--set", "n=)", "--json"]);
    assert_eq!(run.json()["diagnostics"][0]["message"], "expected an expression, found `)`", "{run}");
}
