//! Random programs in which an input says which process moves, against a list of their states. `smc` splits their step
//! into cases and searches without the bits that no step reads, which the other random models are too small for.

use std::collections::HashSet;

use fastrand::Rng;

use crate::seeds::for_each_seed;
use crate::support::Folder;

const PROCESSES: usize = 8;
/// The last value is nobody's turn.
const TURNS: usize = PROCESSES + 1;
const TOKENS: usize = 3;

/// If the token has the value `needs`, a process toggles its flag and sets the token.
struct Process {
    needs: usize,
    /// It also waits while this other flag is set.
    blocked_by: usize,
    leaves: usize,
}

/// `moved` says whether the last step changed a flag. Nothing reads it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    turn: usize,
    flags: [bool; PROCESSES],
    token: usize,
    moved: bool,
}

struct Program {
    processes: Vec<Process>,
    /// Whether a step obeys the turn of the state that it enters.
    reads_next: bool,
    /// The states that the assertions forbid. The first leaves out the turn and `moved`.
    bad: State,
}

impl Program {
    fn new(random: &mut Rng, reads_next: bool) -> Program {
        let process = |own: usize| Process {
            needs: if own == 0 { 0 } else { random.usize(..TOKENS) },
            blocked_by: (own + random.usize(1..PROCESSES)) % PROCESSES,
            leaves: random.usize(..TOKENS),
        };
        let processes = (0..PROCESSES).map(process).collect();
        let flags = std::array::from_fn(|_| random.bool());
        let bad = State { turn: random.usize(..TURNS), flags, token: random.usize(..TOKENS), moved: random.bool() };
        Program { processes, reads_next, bad }
    }

    fn step(&self, from: State, turn: usize) -> State {
        let (acting, mut to) = (if self.reads_next { turn } else { from.turn }, State { turn, moved: false, ..from });
        if let Some(process) =
            self.processes.get(acting).filter(|it| it.needs == from.token && !from.flags[it.blocked_by])
        {
            (to.flags[acting], to.token, to.moved) = (!from.flags[acting], process.leaves, true);
        }
        to
    }

    fn layers(&self) -> Vec<Vec<State>> {
        let mut layer: Vec<State> =
            (0..TURNS).map(|turn| State { turn, flags: [false; PROCESSES], token: 0, moved: false }).collect();
        let (mut seen, mut layers): (HashSet<State>, _) = (layer.iter().copied().collect(), Vec::new());
        while !layer.is_empty() {
            let successors = layer.iter().flat_map(|from| (0..TURNS).map(|turn| self.step(*from, turn)));
            let next = successors.filter(|state| seen.insert(*state)).collect();
            layers.push(std::mem::replace(&mut layer, next));
        }
        layers
    }

    /// The conditions that the two assertions deny, in the syntax that SAL and Lustre share.
    fn forbidden(&self) -> [String; 2] {
        let State { turn, flags, token, moved } = self.bad;
        let narrow = format!("f0 = {} and f1 = {} and f2 = {} and token = {token}", flags[0], flags[1], flags[2]);
        [narrow.clone(), format!("{narrow} and turn = {turn} and moved = {moved}")]
    }

    fn is_forbidden(&self, state: &State, wide: bool) -> bool {
        let narrow = state.flags[..3] == self.bad.flags[..3] && state.token == self.bad.token;
        narrow && (!wide || (state.turn, state.moved) == (self.bad.turn, self.bad.moved))
    }

    fn each(&self, separator: &str, write: impl Fn(usize, &Process) -> String) -> String {
        self.processes.iter().enumerate().map(|(own, process)| write(own, process)).collect::<Vec<_>>().join(separator)
    }

    fn lustre(&self) -> String {
        let acts =
            |own, it: &Process| format!("turn = {own} and pre token = {} and not pre f{}", it.needs, it.blocked_by);
        let flags = self.each(", ", |own, _| format!("f{own}"));
        let toggles = self.each("\n", |own, it| {
            format!("f{own} = false -> if {} then not pre f{own} else pre f{own};", acts(own, it))
        });
        let token = self.each("", |own, it| format!("if {} then {} else ", acts(own, it), it.leaves));
        let (moved, [narrow, wide]) = (self.each(" or ", |own, _| format!("f{own} <> pre f{own}")), self.forbidden());
        format!(
            "node m(turn: subrange [0, {PROCESSES}] of int) returns ({flags}, moved: bool; token: subrange [0, 2] of int);
             let {toggles} token = 0 -> {token} pre token; moved = false -> {moved};
               --%PROPERTY \"narrow\" not ({narrow});
               --%PROPERTY \"wide\" not ({wide});
               --%PROPERTY \"whole\" token < 3;
             tel"
        )
    }

    fn sal(&self) -> String {
        let (flags, [narrow, wide]) = (self.each(", ", |own, _| format!("f{own}")), self.forbidden());
        let (prime, start) =
            (if self.reads_next { "'" } else { "" }, self.each("; ", |own, _| format!("f{own} = FALSE")));
        let commands = self.each("", |own, Process { needs, blocked_by, leaves }| {
            format!("due{own}{prime} AND token = {needs} AND NOT f{blocked_by} --> f{own}' = NOT f{own}; token' = {leaves}; moved' = TRUE [] ")
        });
        let (dues, definitions) = (
            self.each(", ", |own, _| format!("due{own}")),
            self.each("; ", |own, _| format!("due{own} = (turn = {own})")),
        );
        format!(
            "m : CONTEXT = BEGIN s : MODULE = BEGIN
               INPUT turn : [0..{PROCESSES}] LOCAL {flags}, moved, {dues} : BOOLEAN, token : [0..2]
               DEFINITION {definitions} INITIALIZATION {start}; token = 0; moved = FALSE
               TRANSITION [{commands} ELSE --> moved' = FALSE] END;
             narrow : THEOREM s |- G(NOT ({narrow})); wide : THEOREM s |- G(NOT ({wide})); whole : THEOREM s |- G(token < 3); END"
        )
    }
}

#[test]
fn smc_counts_and_finds_what_a_list_of_states_does() {
    for_each_seed(0..60, |seed| {
        let is_lustre = seed % 3 == 0;
        let program = Program::new(&mut Rng::with_seed(seed), seed % 3 != 1);
        let (file, text) = if is_lustre { ("m.lus", program.lustre()) } else { ("m.sal", program.sal()) };
        let (layers, folder) = (program.layers(), Folder::with(file, &text));
        let names = if seed % 2 == 0 { ["narrow", "wide", "whole"] } else { ["whole", "wide", "narrow"] };
        let run = folder.run(&[&["smc", file, "--json", "--exact-depth"], &names[..]].concat());
        for (name, wide) in [("narrow", false), ("wide", true)] {
            let steps = layers.iter().position(|layer| layer.iter().any(|state| program.is_forbidden(state, wide)));
            assert_eq!(run.verdict(name), if steps.is_some() { "violated" } else { "proved" }, "{text}\n{run}");
            assert_eq!(run.result(name)["steps"].as_u64(), steps.map(|steps| steps as u64), "{text}\n{run}");
        }
        let reachable = &run.result("whole")["reachable"];
        // In Lustre, `moved` is a definition and no part of the state.
        let counted: HashSet<State> =
            layers.concat().into_iter().map(|it| State { moved: it.moved && !is_lustre, ..it }).collect();
        assert_eq!(reachable["states"], counted.len().to_string(), "{text}\n{run}");
        // A Lustre state also holds the old values, which can tell two visits apart for one more step.
        let depths = layers.len() as u64 - 1..layers.len() as u64 + u64::from(is_lustre);
        assert!(reachable["depth"].as_u64().is_some_and(|depth| depths.contains(&depth)), "{text}\n{run}");
        true
    });
}
