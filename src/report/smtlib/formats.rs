//! Certificates, Horn clauses and VMT, from the same four formulas: state, init, step and the claim.

use std::fmt::Write;

use super::terms::{Printer, inert, junction, sort};
use crate::evidence::{Obligation, Relation, distinguishing};
use crate::ir::{Enumeration, OrderedMap, OrderedSet, Proof, Rewriter, Role, Sort, Term, Var};

struct Script {
    printer: Printer,
    /// Constants, inputs and state variables.
    state: Vec<Var>,
    choices: Vec<Var>,
    /// Of `valid`, `init`, `step` and `claim`.
    bodies: OrderedMap<&'static str, String>,
    /// The definitions that the next query needs, by name.
    instances: OrderedMap<String, String>,
}

impl Script {
    fn new(obligation: Obligation, lemmas: &[Term]) -> Script {
        let (system, relation) = (obligation.system, Relation::of(obligation.system));
        let (mut inliner, mut priming) = (Rewriter::substitution(), Rewriter::priming());
        for (var, definition) in relation.definitions.iter() {
            let value = inliner.rewrite(*definition);
            inliner.bind(Term::var(*var), value);
            inliner.bind(Term::next(*var), priming.rewrite(value));
        }
        let variables = system.variables.keys().copied().filter(|var| !relation.definitions.contains_key(var));
        let (choices, state): (Vec<Var>, Vec<Var>) =
            variables.partition(|var| system.variables[var].role == Role::Choice);
        let (printer, bodies, instances) = Default::default();
        let mut script = Script { printer, state, choices, bodies, instances };

        let mut conjunction = |script: &mut Script, ranged: &[Var], formulas: &[&[Term]]| {
            let mut parts: Vec<String> = ranged.iter().flat_map(|var| script.printer.range(*var, "now")).collect();
            parts.push(script.printer.formula(inliner.rewrite(Term::all(formulas.concat()))));
            junction("and", "true", parts)
        };
        let (state, choices) = (script.state.clone(), script.choices.clone());
        let valid = conjunction(&mut script, &state, &[&relation.state, obligation.known]);
        let init = conjunction(&mut script, &choices, &[&relation.init]);
        let step = conjunction(&mut script, &choices, &[&relation.step]);
        let claim = conjunction(&mut script, &[], &[lemmas, &[obligation.invariant]]);
        script.bodies.extend([("valid", valid), ("init", init), ("step", step), ("claim", claim)]);
        script
    }

    fn definitions(&mut self) -> String {
        let bodies = self.bodies.clone();
        let define = |(name, body): (&str, String)| {
            format!("(define-fun {name} ({}) Bool\n{body})\n", self.binders(&self.parameters(name, "now", "next")))
        };
        bodies.into_iter().map(define).collect()
    }

    /// Names one of the formulas at a frame. Some versions of z3 take exponential time to read a function that has
    /// both parameters and many conditionals, so this has none.
    fn instance(&mut self, function: &str, frame: usize) -> String {
        let (now, next) = (frame.to_string(), (frame + 1).to_string());
        let pairs = self.parameters(function, "now", "next").into_iter().zip(self.parameters(function, &now, &next));
        let bind = |((var, formal), (_, actual))| {
            format!("({} {})", self.printer.symbol(var, formal), self.printer.symbol(var, actual))
        };
        let bindings: Vec<String> = pairs.filter(|((var, _), _)| !var.is_rigid()).map(bind).collect();
        let (name, body) = (format!("{function}{frame}"), &self.bodies[function]);
        let body = if bindings.is_empty() { body.clone() } else { format!("(let ({})\n{body})", bindings.join(" ")) };
        self.instances.insert(name.clone(), format!("(define-fun {name} () Bool\n{body})\n"));
        name
    }

    fn parameters<'a>(&self, function: &str, now: &'a str, next: &'a str) -> Vec<(Var, &'a str)> {
        let choices = self.choices.iter().filter(|_| matches!(function, "init" | "step"));
        let changing = self.state.iter().filter(|var| function == "step" && !var.is_rigid());
        self.state.iter().chain(choices).map(|var| (*var, now)).chain(changing.map(|var| (*var, next))).collect()
    }

    fn binders(&mut self, vars: &[(Var, &str)]) -> String {
        let binders =
            vars.iter().map(|(var, state)| format!("({} {})", self.printer.symbol(*var, state), sort(var.sort())));
        binders.collect::<Vec<_>>().join(" ")
    }

    fn apply(&mut self, function: &str, now: &str, next: &str) -> String {
        let parameters = self.parameters(function, now, next);
        let arguments: Vec<String> = parameters.iter().map(|(var, state)| self.printer.symbol(*var, state)).collect();
        if arguments.is_empty() { function.into() } else { format!("({function} {})", arguments.join(" ")) }
    }

    fn at(&mut self, function: &str, frame: usize) -> String {
        self.apply(function, &frame.to_string(), &(frame + 1).to_string())
    }

    fn declare(&mut self, vars: impl IntoIterator<Item = Var>, state: &str) -> String {
        let declare = |var: Var| format!("(declare-fun {} () {})\n", self.printer.symbol(var, state), sort(var.sort()));
        vars.into_iter().map(declare).collect()
    }

    fn query(&mut self, title: &str, last_frame: usize, assertions: &[String]) -> String {
        let mut text = format!("; {title}\n(set-logic ALL)\n");
        let all = [&self.state[..], &self.choices].concat();
        for frame in 0..=last_frame {
            text += &self.declare(all.iter().copied().filter(|var| frame == 0 || !var.is_rigid()), &frame.to_string());
        }
        text.extend(self.instances.drain(..).map(|(_, definition)| definition));
        assertions.iter().for_each(|assertion| _ = writeln!(text, "(assert {assertion})"));
        text + "(check-sat)\n(reset)\n"
    }

    /// The first state breaks the claim, or a valid second one does, and so on.
    fn broken_within(&mut self, frame: usize, k: usize) -> String {
        let (valid, claim) = (self.instance("valid", frame), self.instance("claim", frame));
        let later = if frame + 1 < k {
            format!("(and {} {})", self.instance("step", frame), self.broken_within(frame + 1, k))
        } else {
            "false".into()
        };
        format!("(and {valid} (or (not {claim}) {later}))")
    }

    fn distinct(&mut self, vars: &[Var], first: usize, second: usize) -> String {
        let same = vars.iter().map(|var| {
            format!(
                "(= {} {})",
                self.printer.symbol(*var, &first.to_string()),
                self.printer.symbol(*var, &second.to_string())
            )
        });
        format!("(not {})", junction("and", "true", same.collect()))
    }

    fn legend(&self) -> String {
        let enumerations: OrderedSet<_> = self
            .state
            .iter()
            .filter_map(|var| if let Sort::Enum(sort) = var.sort() { Some(sort) } else { None })
            .collect();
        let line = |sort: &Enumeration| {
            // A list of values that the source does not name is known by the variables that hold it.
            let holders = self.state.iter().filter(|var| var.sort() == Sort::Enum(*sort)).map(|var| var.name());
            let name = if sort.name().is_empty() { Vec::from_iter(holders).join(", ") } else { sort.name().into() };
            let elements: Vec<String> =
                sort.elements().iter().enumerate().map(|(at, name)| format!("{at} = {name}")).collect();
            format!("; {}\n", inert(&format!("{name}: {}", elements.join(", "))))
        };
        enumerations.iter().map(line).collect()
    }
}

/// The base case and the induction step, as queries that are both unsatisfiable.
pub fn render_certificate(name: &str, obligation: Obligation, proof: &Proof, relied_on: &[&str]) -> String {
    let (mut script, name, k) = (Script::new(obligation, &proof.lemmas), inert(name), proof.k);
    let mut text = format!("; Proof of {name}: `claim`, the invariant with its lemmas, is {k}-inductive.\n");
    if !relied_on.is_empty() {
        _ = writeln!(text, "; `valid` includes these invariants: {}.", inert(&relied_on.join(", ")));
    }
    text += &script.legend();
    if k > 0 {
        let base = [script.instance("init", 0), script.broken_within(0, k)];
        text += &script.query(&format!("Base case of {name}"), k - 1, &base);
    }
    let mut step = vec![script.instance("valid", k), format!("(not {})", script.instance("claim", k))];
    let all = |_| Vec::from_iter(obligation.system.state_vars());
    let distinct = proof.acyclic.then(|| distinguishing(obligation.system).unwrap_or_else(all));
    for frame in 0..k {
        step.extend(["valid", "claim", "step"].map(|function| script.instance(function, frame)));
        if let Some(vars) = &distinct {
            step.extend((frame + 1..=k).map(|later| script.distinct(vars, frame, later)));
        }
    }
    text + &script.query(&format!("Induction step of {name}"), k, &step)
}

/// Satisfiable exactly if the invariant holds.
pub fn render_horn(obligation: Obligation) -> String {
    let mut script = Script::new(obligation, &[]);
    let sorts: Vec<String> = script.state.iter().map(|var| sort(var.sort())).collect();
    let mut text = format!("(set-logic HORN)\n{}{}", script.legend(), script.definitions());
    _ = writeln!(text, "(declare-fun reachable ({}) Bool)", sorts.join(" "));
    let [reachable, valid, init, step, claim] =
        ["reachable", "valid", "init", "step", "claim"].map(|f| script.at(f, 0));
    let [reachable_next, valid_next] = ["reachable", "valid"].map(|function| script.at(function, 1));
    for (scope, body, head) in [
        ("init", format!("{valid} {init}"), &reachable[..]),
        ("step", format!("{reachable} {valid} {step} {valid_next}"), &reachable_next),
        ("claim", format!("{reachable} {valid} (not {claim})"), "false"),
    ] {
        let (binders, clause) =
            (script.binders(&script.parameters(scope, "0", "1")), format!("(=> (and {body}) {head})"));
        _ = writeln!(
            text,
            "(assert {})",
            if binders.is_empty() { clause } else { format!("(forall ({binders})\n  {clause})") }
        );
    }
    text + "(check-sat)\n"
}

pub fn render_vmt(obligation: Obligation) -> String {
    let mut script = Script::new(obligation, &[]);
    let mut text = script.legend();
    // The choices are VMT's inputs, and a constant is a state variable that is kept.
    text += &script.declare([&script.state[..], &script.choices].concat(), "0");
    let mut kept = Vec::new();
    for (position, var) in script.state.clone().into_iter().enumerate() {
        let (now, sort) = (script.printer.symbol(var, "0"), sort(var.sort()));
        let next = if var.is_rigid() { format!("|kept {position}|") } else { script.printer.symbol(var, "1") };
        _ = writeln!(
            text,
            "(declare-fun {next} () {sort})\n(define-fun sv{position} () {sort} (! {now} :next {next}))"
        );
        kept.extend(var.is_rigid().then(|| format!("(= {next} {now})")));
    }
    text += &script.definitions();
    let [valid, init, step, claim] = ["valid", "init", "step", "claim"].map(|function| script.at(function, 0));
    let trans = junction("and", "true", [valid.clone(), step, script.at("valid", 1)].into_iter().chain(kept).collect());
    _ = writeln!(text, "(define-fun initial () Bool (! (and {valid} {init}) :init true))");
    _ = writeln!(text, "(define-fun transition () Bool (! {trans} :trans true))");
    text + &format!("(define-fun property () Bool (! {claim} :invar-property 0))\n")
}
