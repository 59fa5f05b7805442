//! One plant in each of the three languages, at any size: clients that share a lock, a tank that fills, and stations
//! that have nothing to do with either.
//!
//! `exclusive` is true and needs lemmas. `never_full` fails after `depth` steps. Of the further assertions every fifth fails.

#[derive(Clone, Copy)]
pub struct Size {
    pub processes: usize,
    pub assertions: usize,
    pub lines: usize,
    pub depth: usize,
}

pub struct Language {
    pub name: &'static str,
    pub extension: &'static str,
    /// The flag leaves the tank's capacity symbolic.
    pub write: fn(Size, bool) -> String,
    pub has_symbolic_constants: bool,
}

pub const LANGUAGES: [Language; 3] = [
    Language { name: "SAL", extension: "sal", write: sal, has_symbolic_constants: true },
    Language { name: "Lustre", extension: "lus", write: lustre, has_symbolic_constants: true },
    Language { name: "ST", extension: "st", write: structured_text, has_symbolic_constants: false },
];

const LINES_A_STATION: usize = 20;

impl Size {
    pub const SMALL: Size = Size { processes: 2, assertions: 2, lines: LINES_A_STATION, depth: 5 };

    pub fn violations(self) -> usize {
        1 + (self.assertions - 2) / 5
    }

    fn each_station(self, separator: &str, write: impl Fn(usize) -> String) -> String {
        each(self.lines / LINES_A_STATION, separator, write)
    }

    /// `write` gets a number and a level that is reached only for every fifth.
    fn each_assertion(self, write: impl Fn(usize, usize) -> String) -> String {
        each(self.assertions - 2, "", |n| write(n, if n % 5 == 0 { 2 + n % 3 } else { self.depth + n }))
    }

    /// The type of the level has room for every assertion's bound, so that none is true by its type alone.
    fn highest_level(self) -> usize {
        self.depth + self.assertions
    }
}

fn each(count: usize, separator: &str, write: impl Fn(usize) -> String) -> String {
    (1..=count).map(write).collect::<Vec<_>>().join(separator)
}

fn sal(size: Size, symbolic: bool) -> String {
    let (Size { processes, depth, .. }, highest) = (size, size.highest_level());
    let capacity = if symbolic { format!("[0..{highest}]") } else { format!("NATURAL = {depth}") };
    let stations = size.each_station("", |n| {
        let wait = 2 + n % 7;
        format!(
            "
  station{n}: MODULE = BEGIN
    INPUT start{n}: BOOLEAN
    OUTPUT stage{n}: Phase
    LOCAL timer{n}: [0..{wait}]
    INITIALIZATION
      stage{n} = idle;
      timer{n} = 0
    TRANSITION [
      arm: stage{n} = idle AND start{n} -->
        stage{n}' = waiting; timer{n}' = 0
      [] count: stage{n} = waiting AND timer{n} < {wait} -->
        timer{n}' = timer{n} + 1
      [] run: stage{n} = waiting AND timer{n} = {wait} -->
        stage{n}' = working
      [] rest: stage{n} = working AND NOT start{n} -->
        stage{n}' = idle
      [] ELSE -->
    ]
  END;
"
        )
    });
    let composed = size.each_station(" || ", |n| format!("station{n}"));
    let assertions = size
        .each_assertion(|n, level| format!("  rule{n}: THEOREM plant |- G(phase[1] = working => level < {level});\n"));
    format!(
        "m: CONTEXT = BEGIN
  CAPACITY: {capacity};
  Id: TYPE = [1..{processes}];
  Phase: TYPE = {{idle, waiting, working}};
  client[i: Id]: MODULE = BEGIN
    GLOBAL owner: [0..{processes}]
    OUTPUT own: Phase
    INITIALIZATION own = idle; owner = 0
    TRANSITION [
      ask: own = idle --> own' = waiting
      [] enter: own = waiting AND owner = 0 --> own' = working; owner' = i
      [] leave: own = working --> own' = idle; owner' = 0
    ]
  END;
  clients: MODULE = WITH OUTPUT phase: ARRAY Id OF Phase ([] (i: Id): RENAME own TO phase[i] IN client[i]);
  tank: MODULE = BEGIN
    INPUT fill: BOOLEAN
    OUTPUT level: [0..{highest}]
    INITIALIZATION level = 0
    TRANSITION level' = IF fill AND level < CAPACITY THEN level + 1 ELSE level ENDIF
  END;
{stations}
  plant: MODULE = clients || tank || {composed};
  exclusive: THEOREM plant |- G(NOT (phase[1] = working AND phase[{processes}] = working));
  never_full: THEOREM plant |- G(level < {depth});
{assertions}END
"
    )
}

fn lustre(size: Size, symbolic: bool) -> String {
    let (Size { processes, depth, .. }, highest) = (size, size.highest_level());
    let capacity = if symbolic { format!(": subrange [0, {highest}] of int") } else { format!("= {depth}") };
    let stations = size.each_station("", |n| {
        let wait = 2 + n % 7;
        format!(
            "
node station{n}(start: bool) returns (stage: phase);
var
  timer: subrange [0, {wait}] of int;
let
  stage = idle ->
    if pre stage = idle and start then waiting
    else if pre stage = waiting and pre timer = {wait} then working
    else if pre stage = working and not start then idle
    else pre stage;
  timer = 0 ->
    if pre stage <> waiting then 0
    else if pre timer < {wait} then pre timer + 1
    else pre timer;
tel

"
        )
    });
    let starts = size.each_station(",\n", |n| format!("  start{n}"));
    let stages = size.each_station("", |n| format!("  stage{n}: phase;\n"));
    let calls = size.each_station("", |n| format!("  stage{n} = station{n}(start{n});\n"));
    let phases = each(processes, ", ", |i| format!("phase{i}"));
    let clients = each(processes, "", |i| format!("  phase{i} = client(turn = {i}, true -> pre owner = 0);\n"));
    let owner = each(processes, "", |i| format!("if phase{i} = working then {i} else "));
    let assertions =
        size.each_assertion(|n, level| format!("  --%PROPERTY \"rule{n}\" phase1 = working => level < {level};\n"));
    format!(
        "const CAPACITY {capacity};
type phase = enum {{ idle, waiting, working }};
node client(moves, free: bool) returns (own: phase);
let
  own = idle -> if not moves then pre own
    else if pre own = idle then waiting
    else if pre own = working then idle
    else if free then working else waiting;
tel
{stations}
node plant(turn: subrange [1, {processes}] of int; fill,\n{starts}: bool) returns (level: subrange [0, {highest}] of int);
var
  owner: subrange [0, {processes}] of int;
  {phases}: phase;
{stages}let
  level = 0 -> if fill and pre level < CAPACITY then pre level + 1 else pre level;
  owner = {owner}0;
{clients}{calls}  --%PROPERTY \"exclusive\" not (phase1 = working and phase{processes} = working);
  --%PROPERTY \"never_full\" level < {depth};
{assertions}tel
"
    )
}

fn structured_text(size: Size, _: bool) -> String {
    let Size { processes, depth, .. } = size;
    let stations = size.each_station("", |n| {
        let wait = 2 + n % 7;
        format!(
            "
FUNCTION_BLOCK Station{n}
  VAR_INPUT start : BOOL; END_VAR
  VAR_OUTPUT stage : Phase; END_VAR
  VAR timer : INT; END_VAR
  CASE stage OF
    idle:
      IF start THEN stage := waiting; timer := 0; END_IF;
    waiting:
      IF timer < {wait} THEN
        timer := timer + 1;
      ELSE
        stage := working;
      END_IF;
    working: IF NOT start THEN stage := idle; END_IF;
  END_CASE;
END_FUNCTION_BLOCK
"
        )
    });
    let starts = size.each_station("", |n| format!("    start{n} : BOOL;\n"));
    let instances = size.each_station("", |n| format!("    unit{n} : Station{n};\n"));
    let calls = size.each_station("", |n| format!("  unit{n}(start := start{n});\n"));
    let assertions =
        size.each_assertion(|n, level| format!("  //#ASSERT clients[1].own = working --> level < {level} : rule{n}\n"));
    format!(
        "TYPE Phase : (idle, waiting, working); END_TYPE
FUNCTION_BLOCK Client
  VAR_INPUT id : INT; END_VAR
  VAR_IN_OUT owner : INT; END_VAR
  VAR_OUTPUT own : Phase; END_VAR
  CASE own OF
    idle: own := waiting;
    waiting: IF owner = 0 THEN own := working; owner := id; END_IF;
    working: own := idle; owner := 0;
  END_CASE;
END_FUNCTION_BLOCK
{stations}
PROGRAM plant
  VAR_INPUT
    turn : INT;
    fill : BOOL;
{starts}  END_VAR
  VAR
    clients : ARRAY [1..{processes}] OF Client;
    owner, level : INT;
{instances}  END_VAR
  VAR_TEMP i : INT; END_VAR
  FOR i := 1 TO {processes} DO
    IF turn = i THEN clients[i](id := i, owner := owner); END_IF;
  END_FOR;
  IF fill AND level < {depth} THEN level := level + 1; END_IF;
{calls}  //#ASSERT NOT (clients[1].own = working AND clients[{processes}].own = working) : exclusive
  //#ASSERT level < {depth} : never_full
{assertions}END_PROGRAM
"
    )
}
