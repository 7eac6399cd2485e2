//! Claims that begin with `exists`: guess values, check the rest there, and learn from each counterexample.
//!
//! A guess need only fit the cases that refuted earlier ones (Solar-Lezama's counterexample-guided synthesis). If no values
//! fit those, the claim is refuted. A rest with finite domains is taken whole from the start.

use super::pinned::{self, Case};
use super::{Outcome, Verdict, bindings, recheck, search};
use crate::budget::Budget;
use crate::syntax::{Builtin, Clause, Comprehension, Expr, ExprKind, Program, Reduction, Statement};

/// The most cases that guesses are fitted to.
const MAX_SAMPLES: usize = 40;

/// A claim, with `for` in the place of each `exists`.
struct Existence<'p> {
    program: &'p Program,
    whole: &'p Statement,
    /// The clauses before the first `for`, and the others.
    first: &'p [Clause],
    rest: &'p [Clause],
    budget: &'p Budget,
}

/// What became of a guess.
enum Trial {
    Holds(Box<Outcome>),
    FailsAt(Case),
    /// It is no element of its domains, or nothing is known.
    Useless(Option<Box<Outcome>>),
}

pub(super) fn check(program: &Program, whole: &Statement, count: usize, budget: &Budget) -> Outcome {
    let (first, rest) = whole.clauses.split_at(count);
    let claim = Existence { program, whole, first, rest, budget };
    let shape = match pinned::some_case(program, &claim.over_first(pinned::falsity()), budget) {
        Ok(case) => case,
        Err(outcome) => return *outcome,
    };
    let is_finite = !rest.iter().any(|clause| claim.is_infinite(clause));
    let (mut samples, mut tried, mut doubt) = (Vec::new(), Vec::new(), None);
    'rounds: while samples.len() <= MAX_SAMPLES && budget.poll().is_ok() {
        let fits = claim.fitting(if is_finite { None } else { Some(&samples) });
        let mut guesses = claim.solved(&fits, &shape).into_iter();
        for last_resort in std::iter::repeat_n(false, guesses.len()).chain([true]) {
            let guess = match last_resort.then(|| claim.never(&fits)) {
                None => guesses.next().expect("they are counted"),
                Some(found @ Outcome { verdict: Verdict::Proved, .. }) if !found.has_poles() => {
                    return claim.refutation(found, if is_finite { None } else { Some(&samples) });
                }
                Some(Outcome { verdict: Verdict::Refuted, witness, .. }) => witness,
                Some(error @ Outcome { verdict: Verdict::Error(_), .. }) if tried.is_empty() => return error,
                Some(_) => break,
            };
            if tried.contains(&guess) {
                continue;
            }
            tried.push(guess.clone());
            match claim.trial(&guess) {
                Trial::Holds(outcome) => return *outcome,
                Trial::FailsAt(case) if !is_finite && !samples.contains(&case) => {
                    samples.push(case);
                    continue 'rounds;
                }
                Trial::Useless(outcome) => doubt = doubt.or(outcome),
                Trial::FailsAt(_) => {}
            }
        }
        break;
    }
    let reason =
        budget.poll().map_or_else(|stop| stop.to_string(), |()| "no values were found, and none were ruled out".into());
    doubt.map_or(Verdict::Undecided(reason).into(), |outcome| *outcome)
}

/// The note that names the values of a proof.
pub(super) fn note(values: &[(String, String)]) -> String {
    format!("with {}", bindings(values))
}

impl Existence<'_> {
    fn over_first(&self, body: Expr) -> Statement {
        Statement { clauses: self.first.to_vec(), body, ..self.whole.clone() }
    }

    fn node(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.whole.body.span }
    }

    /// Whether it is a `for` whose domain is written as an infinite one.
    fn is_infinite(&self, clause: &Clause) -> bool {
        let Clause::For(_, domain) = clause else { return false };
        let bases = std::iter::successors(Some(domain), |domain| match &domain.kind {
            ExprKind::Arithmetic(base, _) => Some(base),
            ExprKind::Defined(index, _) => Some(&self.program.definitions()[*index].body),
            _ => None,
        });
        matches!(
            bases.last().expect("there is one").kind,
            ExprKind::Continuum(_)
                | ExprKind::Integers
                | ExprKind::Call(Builtin::Interval | Builtin::AtLeast | Builtin::Matrices(_), _)
        )
    }

    /// The truth that the rest holds in some cases, or else in all.
    fn fitting(&self, samples: Option<&[Case]>) -> Expr {
        let over = |clauses: Vec<Clause>| match clauses.is_empty() {
            true => self.whole.body.clone(),
            false => {
                let cases = Comprehension { clauses, body: self.whole.body.clone() };
                self.node(ExprKind::Reduce(Reduction::All, cases.into()))
            }
        };
        let Some(samples) = samples else { return over(self.rest.to_vec()) };
        let each = samples.iter().filter_map(|case| pinned::clauses(self.rest, case)).map(over);
        self.node(ExprKind::And(each.chain([self.node(ExprKind::Not(pinned::falsity().into()))]).collect()))
    }

    /// The values that solving the equations of a truth suggests.
    fn solved(&self, truth: &Expr, shape: &Case) -> Vec<Case> {
        let are_free = self.first.iter().flat_map(|clause| clause.names().iter().map(|_| self.is_infinite(clause)));
        let case = Vec::from_iter(shape.iter().map(|binding| binding.1.clone()).zip(are_free));
        let found = recheck::solutions(self.program, &self.over_first(truth.clone()), &case, self.budget);
        found.into_iter().map(|values| shape.iter().map(|binding| binding.0.clone()).zip(values).collect()).collect()
    }

    /// The outcome of the claim that no values make a truth hold.
    fn never(&self, truth: &Expr) -> Outcome {
        let opposite = self.over_first(self.node(ExprKind::Not(truth.clone().into())));
        search(self.program, &opposite, &self.budget.lasting(self.budget.remaining() / 2))
    }

    fn trial(&self, guess: &Case) -> Trial {
        let is_case = recheck::is_counterexample(self.program, &self.over_first(pinned::falsity()), guess, self.budget);
        let Some(clauses) = pinned::clauses(&self.whole.clauses, guess).filter(|_| is_case) else {
            return Trial::Useless(None);
        };
        let mut outcome = search(self.program, &Statement { clauses, ..self.whole.clone() }, self.budget);
        if let Verdict::Refuted = outcome.verdict {
            return Trial::FailsAt(outcome.witness.split_off(guess.len()));
        }
        // The engine often writes a value more briefly than the solver does.
        let mut guess = guess.clone();
        for (own, shown) in guess.iter_mut().zip(&mut outcome.example) {
            *shown = if shown.1.len() < own.1.len() && !shown.1.contains('±') { shown.clone() } else { own.clone() };
            *own = shown.clone();
        }
        outcome.notes.insert(0, note(&guess));
        match outcome.verdict {
            // The kernel has yet to see the claim as it is written.
            Verdict::Proved => Trial::Holds(Outcome { is_rechecked: false, ..outcome }.into()),
            _ => Trial::Useless(Some(outcome.into())),
        }
    }

    /// The samples are cases for all values of the first names, unless a domain depends on those.
    fn refutation(&self, proof: Outcome, samples: Option<&[Case]>) -> Outcome {
        let each = self.rest.iter().flat_map(Clause::names).map(|name| (name.clone(), "_".to_owned()));
        let example = samples.map_or_else(|| each.collect(), <[Case]>::concat);
        let cases = samples.iter().flat_map(|samples| samples.iter().map(|case| bindings(case)));
        let notes = Vec::from_iter(
            samples.map(|_| format!("no values fit all of these cases: {}", Vec::from_iter(cases).join("; "))),
        );
        let outcome = Outcome { method: proof.method, example, notes, ..Verdict::Refuted.into() };
        let depends = |clause: &Clause| matches!(clause, Clause::For(_, domain) if has_local(domain.clone()));
        let written = Statement { clauses: Vec::new(), body: self.node(self.as_written()), ..self.whole.clone() };
        if samples.is_none() || !self.rest.iter().any(depends) {
            return outcome;
        }
        let request =
            recheck::Request { program: self.program, statement: &written, is_kept: false, budget: self.budget };
        match request.recheck(outcome.clone(), recheck::SEARCH_WORK).0.is_rechecked {
            true => outcome,
            false => Verdict::Undecided("no values were found, and none were ruled out".into()).into(),
        }
    }

    fn as_written(&self) -> ExprKind {
        ExprKind::Exists(self.first.len(), self.whole.clone().into())
    }
}

fn has_local(mut expr: Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Local(_));
    expr.for_each_child(|child| found |= has_local(child.clone()));
    found
}
