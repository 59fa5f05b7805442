//! The arguments. Their comments are the text of `--help`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::engine::portfolio::ROSTER;
use crate::frontend::PlcOptions;

/// A verifier for infinite-state and timed systems that finds its own lemmas
#[derive(Parser)]
#[command(name = "saltus", version, after_help = EXIT_STATUSES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Task,
    #[command(flatten)]
    pub common: Common,
    #[arg(skip)]
    pub template: super::batch::Template,
    /// A warning for each option that the command has no use for.
    #[arg(skip)]
    pub idle: Vec<String>,
}

const EXIT_STATUSES: &str = "Exit status: 0 proved, bounded, simulated or covered; 1 violated or differs; \
                             2 bad input or usage; 3 unknown, conditional or vacuous; 4 internal error.";

#[derive(Subcommand)]
pub enum Task {
    #[command(flatten)]
    OnModel(Box<Command>),
    /// Run one job of a list that --list-jobs wrote
    Job {
        /// The file that holds the list
        list: PathBuf,
        /// The job's line, counted from 1
        number: usize,
    },
    /// Report the results of all the jobs of a list, as one run
    Merge {
        /// The file that holds the list
        list: PathBuf,
    },
    #[command(flatten)]
    Chore(Chore),
}

/// What needs no model.
#[derive(Subcommand)]
pub enum Chore {
    /// Run the language server, on standard input and output
    Lsp,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
    /// List the example models, or write them to a folder
    Examples {
        /// Where to write them
        folder: Option<PathBuf>,
    },
    /// Make links such as sal-smc, under which saltus runs SAL's scripts
    SalLinks {
        /// Where to make them [default: the folder that holds saltus]
        folder: Option<PathBuf>,
    },
}

// Building the options of all the commands would be a tenth of a short run.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Parse and type-check, and report every error
    Check(Inputs),
    /// Decide assertions with no hints, by any engine
    Prove(Checking),
    /// Look for a shortest counterexample of at most N steps
    Bmc {
        #[command(flatten)]
        checking: Checking,
        /// The most steps of a counterexample
        #[arg(short, long, value_name = "N", default_value_t = 10)]
        depth: usize,
    },
    /// Prove assertions by k-induction, and discover the lemmas that it needs
    Induct {
        #[command(flatten)]
        checking: Checking,
        /// The largest k
        #[arg(short, long, value_name = "K", default_value_t = 10)]
        depth: usize,
        /// Use the textbook rule: assume only the types, the definitions and the lemmas named
        #[arg(long)]
        plain: bool,
        /// Keep the states of the induction step distinct
        #[arg(long)]
        acyclic: bool,
        /// Walk through each k, and explain each counterexample to induction
        #[arg(long, conflicts_with = "json")]
        explain: bool,
    },
    /// Decide invariants, LTL and CTL on a finite model, with BDDs
    Smc {
        #[command(flatten)]
        checking: Checking,
        /// Search breadth first throughout, which can be much slower but gives the exact depth
        #[arg(long)]
        exact_depth: bool,
    },
    /// Look for a reachable state with no successor
    Deadlock(Question),
    /// Run a module at random, from a file or step by step
    Simulate(super::simulate::SimulateOptions),
    /// Generate a small test suite that meets a coverage criterion
    Testgen(super::testgen::TestOptions),
    /// Check that a model keeps the rules of timeout automata
    Timeouts(TimeoutOptions),
    /// Find the values of the symbolic constants for which an assertion holds
    Synth(Question),
    /// Find some run of exactly N steps
    Path {
        #[command(flatten)]
        inputs: Inputs,
        /// The steps of the run
        #[arg(short, long, value_name = "N", default_value_t = 10)]
        depth: usize,
    },
    /// Write a safety assertion and its module for another model checker
    Export {
        #[command(flatten)]
        inputs: Inputs,
        /// The format to write
        #[arg(long)]
        format: Format,
        /// Write to this file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Constrained Horn clauses, which are satisfiable exactly if the assertion holds
    Horn,
    /// The VMT-LIB format of nuXmv, ic3ia and Pono
    Vmt,
}

#[derive(Args, Clone, Default)]
pub struct Inputs {
    /// Source files (.sal, .lus, .st, .scl), then names of assertions or modules in them
    #[arg(required = true, value_name = "FILE|NAME")]
    pub words: Vec<String>,
}

#[derive(Args, Clone)]
pub struct Common {
    /// Give a context parameter or a constant a value; may be repeated
    #[arg(long = "set", global = true, value_name = "NAME=VALUE", value_parser = setting, help_heading = "Model")]
    pub settings: Vec<(String, String)>,
    /// Stop the whole run after this long, and report what is settled
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Worker processes that run at once [default: the number of cores]
    #[arg(long, short, global = true, value_name = "N", help_heading = "Limits")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// The most memory of each process
    #[arg(long, global = true, value_name = "MB", default_value_t = 1800, help_heading = "Limits")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: u32,
    /// Print one JSON document and nothing else
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Write the results as JUnit XML
    #[arg(long, global = true, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Called by the name of a SAL tool.
    #[arg(skip)]
    pub as_sal: bool,
    #[arg(skip)]
    pub records_visits: bool,
    /// For the language server's proofs: the run ends once this process is not its parent.
    #[arg(long, global = true, hide = true, value_name = "PID")]
    pub parent: Option<u32>,
    /// The command line, without the program.
    #[arg(skip)]
    pub words: Vec<String>,
    /// The words that may name files to read.
    #[arg(skip)]
    pub read: Vec<PathBuf>,
    #[command(flatten)]
    pub views: super::outputs::Views,
    #[command(flatten)]
    pub plc: PlcOptions,
    #[command(flatten)]
    pub batch: super::batch::BatchOptions,
}

impl Common {
    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.memory) << 20
    }
}

#[derive(Args, Clone)]
pub struct Question {
    #[command(flatten)]
    inputs: Inputs,
    /// Skip the search for values outside their types, bad indices and zero divisors
    #[arg(long)]
    no_faults: bool,
}

#[derive(Args, Clone)]
pub struct TimeoutOptions {
    #[command(flatten)]
    pub module: Question,
    /// The variable that holds the time [default: now, or else time]
    #[arg(long, value_name = "NAME")]
    pub clock: Option<String>,
    /// A timeout, or an array or record of them; may be repeated [default: those named *timeout* or *time_out*]
    #[arg(long, value_name = "NAME")]
    pub due: Vec<String>,
}

impl Question {
    pub fn checking(&self) -> Checking {
        Checking { no_faults: self.no_faults, ..Checking::default() }
    }
}

#[derive(Args, Clone, Default)]
pub struct Checking {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Prove this invariant first, then use it; may be repeated
    #[arg(short = 'l', long = "lemma", value_name = "LEMMA")]
    to_prove: Vec<String>,
    /// Use this invariant unproved, for a verdict of `conditional` at best; may be repeated
    #[arg(long, value_name = "LEMMA")]
    assume: Vec<String>,
    /// Both kinds, in the order of the command line.
    #[arg(skip)]
    pub lemmas: Vec<NamedLemma>,
    /// Do not use the file's other assertions as candidate lemmas
    #[arg(long)]
    pub alone: bool,
    /// Skip the search for values outside their types, bad indices and zero divisors
    #[arg(long)]
    pub no_faults: bool,
    /// Use only this engine of the portfolio; may be repeated
    #[arg(long = "engine", value_name = "ENGINE", value_parser = PossibleValuesParser::new(ROSTER.iter().map(|e| e.name)))]
    pub engines: Vec<String>,
    /// Write the proofs by induction as SMT-LIB 2 queries, all unsatisfiable
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Write a copy of the model with the discovered lemmas added as assertions
    #[arg(long, value_name = "FILE")]
    pub emit_lemmas: Option<PathBuf>,
}

#[derive(Clone)]
pub struct NamedLemma {
    pub name: String,
    pub assumed: bool,
}

impl Command {
    pub fn inputs(&self) -> &Inputs {
        match self {
            Command::Simulate(options) => &options.inputs,
            Command::Testgen(options) => &options.inputs,
            Command::Deadlock(options)
            | Command::Synth(options)
            | Command::Timeouts(TimeoutOptions { module: options, .. }) => &options.inputs,
            Command::Check(inputs) | Command::Export { inputs, .. } | Command::Path { inputs, .. } => inputs,
            Command::Prove(checking)
            | Command::Bmc { checking, .. }
            | Command::Induct { checking, .. }
            | Command::Smc { checking, .. } => &checking.inputs,
        }
    }

    pub fn checking(&self) -> Option<&Checking> {
        match self {
            Command::Prove(checking)
            | Command::Bmc { checking, .. }
            | Command::Induct { checking, .. }
            | Command::Smc { checking, .. } => Some(checking),
            _ => None,
        }
    }

    fn checking_mut(&mut self) -> Option<&mut Checking> {
        match self {
            Command::Prove(checking)
            | Command::Bmc { checking, .. }
            | Command::Induct { checking, .. }
            | Command::Smc { checking, .. } => Some(checking),
            _ => None,
        }
    }
}

impl Arguments {
    pub fn read(parser: &mut clap::Command, words: &[OsString]) -> Result<Arguments, clap::Error> {
        let matches = parser.try_get_matches_from_mut(words)?;
        let mut arguments = Arguments::from_arg_matches(&matches)?;
        arguments.order_lemmas(&matches);
        arguments.idle = super::usage::complaints(parser, &matches);
        // A chore has no report to print in place of its text.
        arguments.common.json &= !matches!(arguments.command, Task::Chore(_));
        if arguments.common.batch.list_jobs.is_some() {
            arguments.template = super::batch::Template::new(parser, &matches);
        }
        arguments.common.words = words.iter().skip(1).map(|word| word.display().to_string()).collect();
        if let Task::OnModel(command) = &arguments.command {
            let script = if let Command::Simulate(options) = &**command { options.replay.clone() } else { None };
            arguments.common.read =
                script.into_iter().chain(command.inputs().words.iter().map(PathBuf::from)).collect();
        }
        Ok(arguments)
    }

    fn order_lemmas(&mut self, matches: &ArgMatches) {
        let Task::OnModel(command) = &mut self.command else { return };
        let (Some(checking), Some((_, matches))) = (command.checking_mut(), matches.subcommand()) else { return };
        let mut placed = Vec::new();
        for (id, names, assumed) in [("to_prove", &checking.to_prove, false), ("assume", &checking.assume, true)] {
            let lemmas = names.iter().map(|name| NamedLemma { name: name.clone(), assumed });
            placed.extend(matches.indices_of(id).into_iter().flatten().zip(lemmas));
        }
        placed.sort_by_key(|(position, _)| *position);
        checking.lemmas = placed.into_iter().map(|(_, lemma)| lemma).collect();
    }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f64| *seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a positive number of seconds")
}
