//! Terms and states in a form that can pass between a process and its forks.
//!
//! Variables and enumerations travel as ids, so they must have been made before the fork.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Enumeration, Number, Op, OrderedSet, Term, Var};

/// A list of terms, with each shared subterm once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedTerms {
    /// Arguments are positions in this list, and stand before their users.
    nodes: Vec<(Op, Vec<usize>)>,
    roots: Vec<usize>,
}

impl PackedTerms {
    pub fn pack(terms: &[Term]) -> PackedTerms {
        let mut all = OrderedSet::default();
        Term::walk(terms.iter().copied(), |term| all.insert(term));
        all.sort_unstable();
        let positions = |terms: &[Term]| terms.iter().filter_map(|term| all.get_index_of(term)).collect();
        let nodes = all.iter().map(|term| (term.op().clone(), positions(term.args()))).collect();
        PackedTerms { nodes, roots: positions(terms) }
    }

    pub fn unpack(&self) -> Vec<Term> {
        let mut terms: Vec<Term> = Vec::with_capacity(self.nodes.len());
        for (op, args) in &self.nodes {
            let args: Vec<Term> = args.iter().map(|position| terms[*position]).collect();
            terms.push(Term::apply(op, &args));
        }
        self.roots.iter().map(|position| terms[*position]).collect()
    }
}

macro_rules! travels_as {
    ($type:ty, $form:ty, $write:expr, $read:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $write(self).serialize(serializer)
            }
        }
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $read(<$form>::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("a damaged message"))
            }
        }
    };
}
travels_as!(Var, usize, |var: &Var| var.id(), Var::from_id);
travels_as!(Enumeration, usize, |sort: &Enumeration| sort.id(), Enumeration::from_id);
travels_as!(Number, String, Number::to_string, |text: String| text.parse().ok());
