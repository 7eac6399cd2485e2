//! Settles goals: that a truth holds wherever a guard does, for all values of their variables and parameters.

use super::points::Point;
use super::strategies::{Attempt, SCHEDULE, Strategy};
use crate::budget::{Budget, Stop};
use crate::evaluate::{Assignment, Effort, Evaluator, Search};
use crate::number::Function;
use crate::term::{Fold, Node, Relation, Term, Terms};

/// The efforts at which symbols are tried, from cheap to dear.
pub(super) const IN_SYMBOLS: [Effort; 3] = [Effort::LADDER[1], Effort::LADDER[4], Effort::LADDER[6]];

/// The efforts of a first look.
const FIRST_LOOK: usize = 2;

/// The side of a determinant, and the entries of a table of sums, that make an identity long. The kernel cannot afford more.
const LONG_SIDE: u128 = 4;
const LONG_TABLES: std::ops::RangeInclusive<u128> = 1 << 9..=1 << 14;

/// That `truth` holds wherever `guard` does and both are defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Goal {
    pub guard: Term,
    pub truth: Term,
    /// Where they are defined. A counterexample must meet this too.
    pub defined: Term,
}

impl Goal {
    pub fn new(guard: Term, truth: Term) -> Goal {
        Goal { guard, truth, defined: Term::ONE }
    }

    pub fn terms(self) -> [Term; 3] {
        [self.guard, self.truth, self.defined]
    }

    pub fn map(self, change: impl FnMut(Term) -> Term) -> Goal {
        let [guard, truth, defined] = self.terms().map(change);
        Goal { guard, truth, defined }
    }
}

/// One case of a goal.
#[derive(Clone, Debug)]
pub(super) struct Witness {
    pub assignment: Assignment,
    pub point: Point,
    /// The effort at which it was evaluated.
    pub effort: Effort,
}

impl Witness {
    /// A case in which every variable and parameter may have any value.
    pub fn any() -> Witness {
        Witness { assignment: Vec::new(), point: Vec::new(), effort: Effort::LEAST }
    }
}

/// What is known of a list of goals.
#[derive(Clone, Debug)]
pub(super) enum Finding {
    /// All hold.
    Holds,
    /// The goal at this place fails at the witness.
    Fails(usize, Witness),
    /// The goal at this place is open, perhaps at this case, and for this reason if work was stopped.
    Open(usize, Witness, Option<Stop>),
}

/// The ways to a verdict, from plain to elaborate. A verdict is credited to the last that it needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Method {
    Exact,
    Enclosure,
    Contraction,
    Symbolic,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Method::Exact => "exact",
            Method::Enclosure => "enclosure",
            Method::Contraction => "contraction",
            Method::Symbolic => "symbolic",
        }
    }
}

pub(super) struct Prover<'a> {
    pub terms: &'a mut Terms,
    pub budget: &'a Budget,
    pub method: Method,
    pub explanation: Vec<String>,
    /// Whether goals with parameters get only a first look, and whether one has been left open for that reason.
    pub is_brief: bool,
    pub was_cut: bool,
    /// Whether that look does without symbols.
    pub is_numeric: bool,
    /// The work that the kernel would need at least for what has been shown.
    pub least_work: u64,
    /// Whether the last sweep gave up exact numbers for speed.
    was_tired: bool,
    /// Whether it did so in long work, which more bits are likelier to settle than exact numbers are to finish.
    was_long: bool,
}

/// Goals that are still open, each with its place and a case in doubt.
type Open = Vec<(usize, Goal, Witness)>;

impl<'a> Prover<'a> {
    pub fn new(terms: &'a mut Terms, budget: &'a Budget) -> Self {
        let (explanation, is_brief, was_cut, is_numeric, least_work, was_tired, was_long) = Default::default();
        let method = Method::Exact;
        Prover { terms, budget, method, explanation, is_brief, was_cut, is_numeric, least_work, was_tired, was_long }
    }

    pub fn evaluator(&mut self, effort: Effort, point: &Point) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(self.terms, effort, self.budget);
        point.iter().for_each(|(parameter, value)| evaluator.assign(*parameter, value.clone()));
        evaluator
    }

    pub fn has_parameters(&self, goal: Goal) -> bool {
        goal.terms().iter().any(|&term| self.terms.has_parameters(term))
    }

    /// Settles all of `goals`, or finds one that fails.
    pub fn settle(&mut self, goals: &[Goal]) -> Finding {
        let start = |(place, &goal)| (place, goal, Witness::any());
        let mut open: Open = goals.iter().enumerate().map(start).collect();
        let result = self.climb(&mut open);
        match (result, open.into_iter().next()) {
            (Ok(Some((place, witness))), _) => Finding::Fails(place, witness),
            (_, None) => Finding::Holds,
            (result, Some((place, _, doubt))) => Finding::Open(place, doubt, result.err()),
        }
    }

    /// Whether a goal is an equation with parameters between large products of matrices, or with a large determinant.
    pub fn is_long_identity(&self, goal: Goal) -> bool {
        let terms = &*self.terms;
        let is_long = |&part: &Term| match *terms.node(part) {
            Node::Determinant(matrix) => {
                matches!(terms.node(matrix), Node::Matrix(rows, ..) if terms.count(rows) >= LONG_SIDE)
            }
            Node::Fold(Fold::Sum, ..) => LONG_TABLES.contains(&terms.count(terms.free(part))),
            _ => false,
        };
        let equation = if let Node::Fold(Fold::All, _, body) = *terms.node(goal.truth) { body } else { goal.truth };
        matches!(terms.node(equation), Node::Compare(Relation::Equal, ..))
            && terms.free(goal.truth).is_empty()
            && terms.subterms(&[equation], |part| terms.has_parameters(part)).iter().any(is_long)
    }

    /// Whether an inverse function of parameters stands inside another. In symbols, each level multiplies the work.
    pub fn has_nested_inverses(&self, roots: &[Term]) -> bool {
        use Function::{Acos, Acosh, Asin, Asinh, Atan, Atanh};
        let operands = |roots: &[Term]| {
            let parts = self.terms.subterms(roots, |part| self.terms.has_parameters(part));
            Vec::from_iter(parts.into_iter().filter_map(|part| match *self.terms.node(part) {
                Node::Apply(Asin | Acos | Atan | Asinh | Acosh | Atanh, x) if self.terms.has_parameters(x) => Some(x),
                _ => None,
            }))
        };
        !operands(&operands(roots)).is_empty()
    }

    /// A first look at one point alone.
    pub fn glance(&mut self, goal: Goal) -> Finding {
        match self.try_generic_point(goal) {
            Ok(Some(witness)) => {
                self.method = Method::Enclosure;
                Finding::Fails(0, witness)
            }
            result => {
                self.was_cut = true;
                Finding::Open(0, Witness::any(), result.err())
            }
        }
    }

    /// Drops the equations in roots of unity that their images show to hold.
    fn by_images(&mut self, open: &mut Open) -> Result<(), Stop> {
        let mut evaluator = Evaluator::new(self.terms, Effort::LEAST, self.budget);
        for entry in std::mem::take(open) {
            let shown = evaluator.holds_by_images(entry.1.truth).ok().flatten();
            self.least_work = self.least_work.saturating_add(shown.unwrap_or(0));
            open.extend(shown.is_none().then_some(entry));
        }
        if open.is_empty() { Ok(()) } else { self.budget.poll() }
    }

    fn climb(&mut self, open: &mut Open) -> Result<Option<(usize, Witness)>, Stop> {
        self.by_images(open)?;
        for (rung, (mut effort, strategies)) in Effort::LADDER.into_iter().zip(SCHEDULE).enumerate() {
            let is_past_look = rung == if self.is_numeric { 1 } else { FIRST_LOOK };
            if is_past_look && self.is_brief && open.iter().any(|(_, goal, _)| self.has_parameters(*goal)) {
                self.was_cut = true;
                break;
            }
            if rung == 1 && open.iter().all(|(_, goal, _)| self.is_numeric_inequality(*goal)) {
                effort.terms = 0;
            }
            let share = self.budget.lasting(self.budget.remaining() / 100);
            let swept = match self.sweep(open, effort) {
                Err(Stop::Limit(_) | Stop::Memory(_)) if rung == 0 && self.was_tired => continue,
                // Symbols may find a way round a plan that is too long.
                Err(Stop::Limit(_) | Stop::Memory(_))
                    if rung == 0 && !open.iter().all(|(_, goal, _)| self.is_numeric_inequality(*goal)) =>
                {
                    continue;
                }
                swept => swept?,
            };
            let found = match swept {
                None => self.try_parameters(open, strategies)?,
                found => found,
            };
            if found.is_some() || open.is_empty() {
                return Ok(found);
            }
            // Sides that agree this far are almost surely equal, and more bits cannot show that.
            if effort.precision >= 1 << 16 && share.remaining().is_zero() {
                break;
            }
        }
        Ok(None)
    }

    /// Whether more bits are likelier to settle a goal than symbols are.
    fn is_numeric_inequality(&self, goal: Goal) -> bool {
        // That two numbers differ is shown as an inequality is.
        let is_truth = |term| match self.terms.node(term) {
            Node::Not(truth) => !matches!(self.terms.node(*truth), Node::Compare(..)),
            node => matches!(node, Node::Compare(..) | Node::And(_) | Node::Fold(Fold::All, ..)),
        };
        let is_equation = |&term: &Term| matches!(self.terms.node(term), Node::Compare(Relation::Equal, ..));
        !self.has_parameters(goal) && !self.terms.subterms(&[goal.truth], is_truth).iter().any(is_equation)
    }

    /// Evaluates each open goal, with its parameters free, and drops those that hold.
    fn sweep(&mut self, open: &mut Open, effort: Effort) -> Result<Option<(usize, Witness)>, Stop> {
        let (mut stopped, mut settled, mut found) = (None, false, None);
        let may_be_rough = effort == Effort::LEAST || self.was_long && effort.terms == 0 && effort.precision <= 512;
        let is_rough = may_be_rough && open.iter().all(|(_, goal, _)| self.is_numeric_inequality(*goal));
        let mut evaluator = Evaluator::new(self.terms, effort, self.budget);
        if is_rough {
            evaluator.prefer_speed(&open.iter().flat_map(|(_, goal, _)| goal.terms()).collect::<Vec<_>>());
        }
        open.retain_mut(|(place, goal, doubt)| {
            let has_parameters = goal.terms().iter().any(|&term| evaluator.terms.has_parameters(term));
            // More bits do not narrow a ball that holds a whole region.
            let is_futile = has_parameters && effort.terms == 0 && effort != Effort::LEAST;
            if is_futile || found.is_some() || stopped == Some(Stop::Time) {
                return true;
            }
            let guard = if has_parameters { goal.guard } else { evaluator.terms.and(&[goal.guard, goal.defined]) };
            match evaluator.search(guard, goal.truth) {
                Ok(Search::None) => {
                    settled = true;
                    return false;
                }
                Ok(Search::Found(assignment)) if !has_parameters => {
                    found = Some((*place, Witness { assignment, point: Vec::new(), effort }));
                }
                Ok(Search::Found(assignment) | Search::Unknown(assignment)) => {
                    *doubt = Witness { assignment, point: Vec::new(), effort };
                }
                Err(stop) => stopped = Some(stop),
            }
            true
        });
        let method = match () {
            _ if effort.terms > 0 || evaluator.has_relaxed => Method::Symbolic,
            _ if evaluator.numbers.enclosures() > 0 => Method::Enclosure,
            _ if evaluator.has_contracted => Method::Contraction,
            _ => Method::Exact,
        };
        self.was_tired = evaluator.numbers.is_tired();
        self.was_long = self.was_tired && evaluator.numbers.enclosures() >= u64::from(u32::MAX);
        let plans = evaluator.explanation;
        if settled || found.is_some() {
            self.method = if found.is_some() { method } else { self.method.max(method) };
        }
        if self.explanation.len() < 64 {
            self.explanation.extend(plans);
        }
        match (found, stopped) {
            (None, Some(stop)) => Err(stop),
            (found, _) => Ok(found),
        }
    }

    /// Tries some strategies on each open goal that has parameters, and drops those that hold.
    fn try_parameters(&mut self, open: &mut Open, strategies: &[Strategy]) -> Result<Option<(usize, Witness)>, Stop> {
        let mut position = 0;
        while let Some(&(place, goal, _)) = open.get(position) {
            match if self.has_parameters(goal) { self.first_result(goal, strategies)? } else { Attempt::Open } {
                Attempt::Holds => drop(open.remove(position)),
                Attempt::Fails(witness) => {
                    self.method = if witness.effort.terms > 0 { Method::Symbolic } else { Method::Enclosure };
                    return Ok(Some((place, witness)));
                }
                Attempt::Open => position += 1,
            }
        }
        Ok(None)
    }

    fn first_result(&mut self, goal: Goal, strategies: &[Strategy]) -> Result<Attempt, Stop> {
        let mut attempts = strategies.iter().map(|strategy| strategy(self, goal));
        attempts.find(|attempt| !matches!(attempt, Ok(Attempt::Open))).unwrap_or(Ok(Attempt::Open))
    }

    /// Whether a goal with many spins holds factor by factor. Trying even one point of it may take long.
    pub fn is_gadget(&mut self, goal: Goal) -> Result<bool, Stop> {
        let holds = goal.guard == Term::ONE
            && self.terms.free(goal.truth).len() > 8
            && self.evaluator(IN_SYMBOLS[0], &Vec::new()).holds_factorwise(goal.truth)?;
        if holds {
            self.method = self.method.max(Method::Symbolic);
        }
        Ok(holds)
    }

    /// Whether evaluation with free parameters shows that a goal holds. `false` says nothing.
    pub fn holds_at_once(&mut self, goal: Goal, effort: Effort) -> Result<bool, Stop> {
        let guard = self.terms.and(&[goal.guard, goal.defined]);
        Ok(matches!(self.evaluator(effort, &Vec::new()).search(guard, goal.truth)?, Search::None))
    }
}
