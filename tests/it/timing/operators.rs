//! The notation of bounded and past operators, their limits, and bounds that are huge or symbolic.

use crate::support::{Run, run_sal};

fn prove(declarations: &str, formula: &str) -> Run {
    let model = format!(
        "m : CONTEXT = BEGIN {declarations}
           s : MODULE = BEGIN
             INPUT a, b : BOOLEAN LOCAL n : NATURAL
             INITIALIZATION n = 0 TRANSITION n' = n + 1
           END;
           p : THEOREM s |- {formula};
         END"
    );
    run_sal(&model, &["prove", "--json", "--timeout", "120"])
}

#[test]
fn a_model_keeps_its_own_letters() {
    let model = "m : CONTEXT = BEGIN
        O(n : INTEGER) : BOOLEAN = n > 0;
        X : ARRAY [0..1] OF [INTEGER -> INTEGER] = [[i : [0..1]] LAMBDA (n : INTEGER) : n + i];
        s : MODULE = BEGIN
          LOCAL H : ARRAY [0..1] OF ARRAY [0..1] OF BOOLEAN, Y : ARRAY BOOLEAN OF BOOLEAN
          INITIALIZATION H[1][0] = O(X[1](0)); Y[TRUE] = TRUE
        END;
        p : THEOREM s |- G(H[1][0] AND Y(TRUE) AND F[Y[TRUE]] AND (FORALL (S : [BOOLEAN -> BOOLEAN]) : S(TRUE) = S[O(1)]));
        END";
    let run = run_sal(model, &["smc", "--json"]);
    assert_eq!(run.verdict("p"), "proved", "{run}");
}

#[test]
fn misuse_is_refused_with_its_cause() {
    let cases = [
        ("G[3](a)", "expected `G[low, high](p)`"),
        ("U[0, 3](a)", "expected `U[low, high](p, q)`"),
        ("Y[1, n](a)", "expected `Y[delay](p)`"),
        ("W[0, 3](a, b)", "expected one index"),
        ("F[0, a](b)", "expected a number"),
        ("F[0, n](a)", "a bound must be a constant"),
        ("X[2 - 3](a)", "a bound cannot be negative, but this is -1"),
        ("F[0, 1/2](a)", "a number of steps must be an integer"),
        ("G[5, 4](a)", "this window is empty"),
        ("X[2, 5](a)", "expected a clock"),
        ("O[1, 2, n](a)", "a window on past time must begin at 0"),
        ("AG(X[2](a))", "CTL"),
        ("F(a AND X[1001](b))", "must be a number up to 1000"),
        ("F[0, 9](a AND F[1, 2, n](b))", "cannot be followed from many states at once"),
        ("G(F(a)) => F[0, 2, n](b)", "only finite runs can violate"),
    ];
    for (formula, message) in cases {
        let run = prove("", formula);
        assert!(run.status == 2 && run.stdout.contains(message), "{formula}: {run}");
    }
    let model = "m : CONTEXT = BEGIN s : MODULE = BEGIN LOCAL x : BOOLEAN TRANSITION x' = Y(x) END; END";
    let run = run_sal(model, &["deadlock"]);
    assert!(run.status == 2 && run.stderr.contains("temporal operator"), "{run}");
}

#[test]
fn bdds_take_a_clock_only_if_it_is_a_bounded_integer() {
    let model = "m : CONTEXT = BEGIN
        s : MODULE = BEGIN LOCAL t : [0..90] INITIALIZATION t = 0 TRANSITION t' = min(t + 1, 90) END;
        whole : THEOREM s |- G(t = 70 => F[0, 4, t](t = 75));
        half : THEOREM s |- G(t = 70 => F[0, 2, t / 2](t = 75));
        END";
    let run = run_sal(model, &["smc", "whole", "--json"]);
    assert_eq!(run.result("whole")["steps"], 75, "{run}");
    let run = run_sal(model, &["smc", "half"]);
    assert!(run.status == 2 && run.stderr.contains("clocks that are bounded integers"), "{run}");
    let run = run_sal(model, &["prove", "half", "--json"]);
    assert_eq!(run.result("half")["steps"], 75, "{run}");
}

#[test]
fn huge_bounds_cost_no_more_than_small_ones() {
    for formula in [
        "G(n = 0 => X[3000000000](n = 3000000000))",
        "G(n = 5 => G[2000000, 3000000](n > 2000004))",
        "G(n = 7 => U[1000000, 2000000](n < 1500000, n = 1500000))",
        "G(Y[2000000](n = 1) => n = 2000001)",
        "G(n > 3000000 => H[0, 2000000](n > 1000000))",
    ] {
        let run = prove("", formula);
        assert_eq!(run.verdict("p"), "proved", "{formula}: {run}");
    }
}

#[test]
fn a_symbolic_bound_stands_for_each_of_its_values() {
    for (formula, verdict) in [
        ("X[D](n = max(D, 0))", "proved"),
        ("X[D](n = D)", "violated"),
        ("G[2, D](n >= 2 AND n <= D)", "proved"),
        ("F[2, D](TRUE)", "violated"),
        ("D >= 2 => F[2, D](n = D)", "proved"),
    ] {
        let run = prove("D : INTEGER;", formula);
        assert_eq!(run.verdict("p"), verdict, "{formula}: {run}");
    }
}
