//! Claims over `at_least` that have no chain, such as `2^N > N`: what holds for every real N holds for the integers.
//!
//! The claim is read with its length left open, and a real parameter takes the place of the length. What the reading
//! simplified because N is whole is right at the integers, and nothing is concluded elsewhere. No pole is excused, since
//! it might lie on an integer.

use super::claim::{requirements, truth};
use super::definedness::{Definedness, Poles};
use super::prover::{Finding, Goal, Prover};
use super::{Outcome, Verdict};
use crate::algebra::{Bound, Region};
use crate::budget::Budget;
use crate::expand::{Expander, Marker, Surveyed};
use crate::number::Rational;
use crate::syntax::{Program, Statement};
use crate::term::{Term, Terms};

/// A proof that the claim is defined and holds wherever its clauses do. Whether it has a case is not looked at.
pub(super) fn prove(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let mut expander = Expander::new(program, budget);
    let Surveyed { cases, markers } = expander.survey(statement).ok()?;
    let has_chain = markers.values().any(|marker| !matches!(marker, Marker::Length(_)));
    (!has_chain).then_some(())?;
    let terms = &mut expander.terms;
    // A marker counts from the least length.
    let from_zero = Region::Real { lower: Some(Bound { value: Rational::ZERO, strict: false }), upper: None };
    let excess = terms.fresh_parameter("n".to_owned(), from_zero);
    let values: Vec<_> = markers.keys().map(|&marker| (marker, excess)).collect();
    let relaxed = |terms: &mut Terms, goals: Vec<Goal>| {
        let goals: Vec<Goal> = goals.iter().map(|goal| goal.map(|term| terms.substitute(term, &values))).collect();
        goals.iter().flat_map(|goal| goal.terms()).all(|term: Term| !terms.has_markers(term)).then_some(goals)
    };
    let needs = relaxed(terms, requirements(&cases))?;
    let goals = relaxed(terms, cases.cases.iter().map(|case| Goal::new(case.guard, truth(case))).collect())?;
    let definedness = Prover::new(terms, budget).definedness(&needs, &expander.requirements, Poles::Undefined).ok()?;
    let mut prover = Prover::new(terms, budget);
    let holds = matches!(definedness, Definedness::Shown(_)) && matches!(prover.settle(&goals), Finding::Holds);
    let explanation = vec!["it holds for every real number from the least length on".to_owned()];
    holds.then(|| Outcome { method: Some(prover.method.name()), explanation, ..Verdict::Proved.into() })
}
