//! The rules. Each replaces a goal by goals that imply it, and the argument for that stands above it.

mod chain;
mod logic;
mod operator;
mod rank;
mod real;
mod sizes;

pub use operator::Operator;
pub use rank::Matrix;

use crate::evaluate::{Context, Law};
use crate::read::{Array, Instance, Reader, Value};
use crate::term::{Binding, Sort, Term, Var};
use crate::{Hint, Rejection, Rule};
use certensor_syntax::Program;
use std::sync::LazyLock;

/// The greatest precision of an enclosure.
const MAX_BITS: usize = 1 << 20;
/// The most indices that a hint can name.
const MAX_SITES: usize = 8;

/// What is taken as known of the functions, in the claim language.
static FACTS: LazyLock<Program> = LazyLock::new(|| {
    Program::from_source("facts.claims", include_str!("facts.claims"), &[]).expect("the table is read")
});

/// Those whose last name stands for something that exists, and the hints that give its lengths.
static WITNESSES: LazyLock<Program> = LazyLock::new(|| {
    Program::from_source("witnesses.claims", include_str!("witnesses.claims"), &[]).expect("the table is read")
});
const WITNESS_SHAPES: [(&str, &[usize]); 2] = [("eigenvector", &[0]), ("roots", &[1, 0, 0])];

/// That a truth holds for all values of the names that meet some hypotheses. Neither has a free digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    context: Context,
    claim: Term,
}

/// The goals that a rule leaves, or why it does not apply.
type Applied = Result<Vec<Goal>, &'static str>;

const BAD_HINT: &str = "a hint is missing or of the wrong kind";

impl Goal {
    /// A goal, if the claim is a truth with no free digit.
    pub fn new(context: Context, claim: Term) -> Option<Goal> {
        (claim.sort() == Sort::Truth && claim.digits().is_empty()).then_some(Goal { context, claim })
    }

    /// Its hypotheses.
    pub fn context(self) -> Context {
        self.context
    }

    /// What is to be shown.
    pub fn claim(self) -> Term {
        self.claim
    }

    /// The free names of its claim and hypotheses.
    pub fn names(self) -> Vec<Var> {
        let terms = self.context.hypotheses().into_iter().chain([self.claim]);
        std::collections::BTreeSet::from_iter(terms.flat_map(|term| term.free().to_vec())).into_iter().collect()
    }

    fn showing(self, claim: Term) -> Goal {
        Goal::new(self.context, claim).expect("a rule keeps a truth closed")
    }

    fn assuming(self, truth: Term) -> Goal {
        Goal { context: self.context.assuming(self.showing(truth).claim), claim: self.claim }
    }

    /// The goals that a step leaves. `docs/internals/kernel.md` has a table of the rules, their hints and their goals.
    pub fn apply(self, rule: Rule, hints: &[Hint]) -> Result<Vec<Goal>, Rejection> {
        crate::work::spend(1);
        let has_text = hints.iter().any(|hint| matches!(hint, Hint::Text(_)));
        let names =
            if has_text { [self.names(), Law::sites(MAX_SITES), vec![Operator::state()]].concat() } else { Vec::new() };
        let values = |hints: &[Hint]| {
            hints.iter().map(|hint| hint.value(&names)).collect::<Option<Vec<Value>>>().ok_or(BAD_HINT)
        };
        let terms = || values(hints)?.iter().map(Value::closed_term).collect::<Option<Vec<Term>>>().ok_or(BAD_HINT);
        let counts = || terms()?.into_iter().map(Term::as_count).collect::<Option<Vec<usize>>>().ok_or(BAD_HINT);
        let truth = || match terms()?[..] {
            [truth] if truth.sort() == Sort::Truth => Ok(truth),
            _ => Err(BAD_HINT),
        };
        let applied = || match (rule, hints) {
            (Rule::Evaluate, []) => Ok(self.evaluated(None)),
            (Rule::Enclose, _) if let [bits @ 2..=MAX_BITS] = counts()?[..] => Ok(self.evaluated(Some(bits as u32))),
            (Rule::Expand, _) if let [width @ 2..=32] = counts()?[..] => {
                Ok(self.left(self.context.expanded(self.claim, width as u32)))
            }
            (Rule::Signs, []) => self.by_signs(),
            (Rule::Boxes, _) => self.by_boxes(&values(hints)?),
            (Rule::Slope, _) => self.by_slope(&terms()?),
            (Rule::Generalise, _) if let [number, kind] = terms()?[..] => self.generalised(number, kind == Term::ONE),
            (Rule::Split, []) => self.split(),
            (Rule::Cases, _) => Ok(vec![self.assuming(truth()?), self.assuming(!truth()?)]),
            (Rule::Have, _) => Ok(vec![self.showing(truth()?), self.assuming(truth()?)]),
            (Rule::Substitute, _) if let [name, value] = terms()?[..] => self.substituted(name, value),
            (Rule::Fact, [Hint::Text(name), hints @ ..]) => self.with_fact(name, &values(hints)?),
            (Rule::Automaton, _) => self.by_automaton(&values(hints)?),
            (Rule::Windows, _) => self.by_windows(&values(hints)?),
            (Rule::Eigenvector, _) => self.by_eigenvector(&values(hints)?),
            (Rule::Squares, []) => Ok(vec![self.showing(logic::squared_errors(self.claim).equals(0))]),
            (Rule::Separator, _) if let [matrix, ref digits @ ..] = counts()?[..] => {
                self.with_rank_bound(matrix, digits)
            }
            (Rule::Minors, _) if let [matrix] = counts()?[..] => self.with_generic_rank(matrix),
            (Rule::Factors, _) => self.with_factors(hints),
            (Rule::Termwise, []) => self.termwise(),
            (Rule::Congruence, _) => self.by_congruence(&counts()?),
            (Rule::Instance, _) => self.with_instance(&terms()?),
            (Rule::Induction, []) => self.by_induction(),
            _ => Err(BAD_HINT),
        };
        applied().map_err(|reason| Rejection(Some(rule), reason))
    }

    /// By the contract of evaluation. Anything follows from hypotheses that contradict one another.
    fn evaluated(self, bits: Option<u32>) -> Vec<Goal> {
        self.left(if self.context.is_absurd() { Term::ONE } else { self.context.residue(self.claim, bits) })
    }

    fn left(self, left: Term) -> Vec<Goal> {
        Vec::from_iter((left != Term::ONE).then(|| self.showing(left)))
    }

    /// What exists gets a name that the goal does not have. The claim does not depend on it, so it holds if it does for each
    /// value with the fact's property.
    fn with_fact(self, name: &str, values: &[Value]) -> Applied {
        let (mut table, mut values, mut witness) = (&*FACTS, values.to_vec(), None);
        if let Some((_, shape)) = WITNESS_SHAPES.iter().find(|entry| entry.0 == name) {
            let lengths: Option<_> = shape.iter().map(|&place| values.get(place)?.closed_term()).collect();
            let var = *witness.insert(Var::fresh(Sort::Complex, shape.len()));
            values.push(Array::of_lengths(var, lengths.ok_or(BAD_HINT)?).into());
            table = &WITNESSES;
        }
        let fact = table.statements().iter().find(|fact| fact.name == name).ok_or("there is no such fact")?;
        let Instance { is_case, defined, mut body } =
            Reader::new(table, &|_, _, _| None).instance(fact, &values).or(Err("the values do not fit the fact"))?;
        let mut conditions = Term::all([defined, defined.implies(is_case)]);
        if let Some(var) = witness {
            let name = Some(self.unused(var)).filter(|&name| !body.mentions(name) && !conditions.mentions(name));
            let renaming = [Binding::renaming(var, name.ok_or("a hint has the name of the witness")?)];
            [conditions, body] = [conditions, body].map(|truth| truth.bind(&renaming));
        }
        let goal = |truth| Goal::new(self.context, truth).ok_or(BAD_HINT);
        Ok(vec![goal(conditions)?, self.assuming(goal(body)?.claim)])
    }
}
