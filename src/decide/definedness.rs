//! Checks the requirements that expansion collected, and excuses poles on sets of parameters with no interior.

use super::prover::{Finding, Goal, IN_SYMBOLS, Prover, Witness};
use super::splitting::Piece;
use crate::algebra::Exact;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Scalar};
use crate::expand::{Need, Requirement};
use crate::linalg::Field;
use crate::syntax::Diagnostic;
use crate::term::{Fold, Node, Relation, Term};
use rustc_hash::FxHashSet;

const MAX_SPLITS: u32 = 6;
const MANY_FACTORS: u128 = 12;
const MAX_VALUES: u128 = 1 << 14;

/// Whether what a statement evaluates is defined.
pub(super) enum Definedness {
    /// It is, except where these expressions are 0.
    Shown(Vec<String>),
    /// In the case at this place it is not.
    Undefined(usize, Diagnostic, Witness),
    /// Neither was shown, for this reason.
    Open(String),
}

/// What becomes of poles on a set with no interior.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Poles {
    Excused,
    Undefined,
}

/// One requirement under its guards.
struct Leaf<'r> {
    place: usize,
    requirement: &'r Requirement,
    goal: Goal,
}

/// How large the set is on which a denominator vanishes.
enum Zeros {
    Rare,
    Everywhere(Goal),
    Unknown,
}

impl Prover<'_> {
    /// Checks each goal's truth, which is made of requirements. The first is that of the clauses.
    pub(super) fn definedness(
        &mut self,
        goals: &[Goal],
        requirements: &[Requirement],
        poles: Poles,
    ) -> Result<Definedness, Stop> {
        let mut leaves = Vec::new();
        let mut seen = FxHashSet::default();
        for (place, &goal) in goals.iter().enumerate() {
            self.collect(goal.guard, goal.truth, &mut seen, &mut |id, goal| {
                leaves.push(Leaf { place, requirement: &requirements[id as usize], goal });
            })?;
        }
        // Most are plain, and share their subterms.
        let mut was_tired = false;
        for (round, effort) in [Effort::LEAST, Effort::LEAST, IN_SYMBOLS[0]].into_iter().enumerate() {
            if round == 2 && self.is_numeric {
                break;
            }
            let mut evaluator = self.evaluator(effort, &Vec::new());
            match round {
                0 => evaluator.prefer_speed(&Vec::from_iter(leaves.iter().flat_map(|leaf| leaf.goal.terms()))),
                1 if !was_tired => continue,
                _ => {}
            }
            let mut open = Vec::new();
            for leaf in leaves {
                let search = within_limits(evaluator.search(leaf.goal.guard, leaf.goal.truth))?;
                open.extend((!matches!(search, Some(crate::evaluate::Search::None))).then_some(leaf));
            }
            (leaves, was_tired) = (open, evaluator.numbers.is_tired());
        }
        let (mut exceptions, mut doubt, mut trusts_derivatives) = (Vec::new(), None, true);
        let mut zero_sets = FxHashSet::from_iter([Exact::one()]);
        // A requirement need only hold where those of its operands do, and they come before it.
        let mut excused: Vec<(usize, Term)> = Vec::new();
        for Leaf { place, requirement: Requirement { need, diagnostic, zero }, mut goal } in leaves {
            let mut is_thick = true;
            if let Some(denominator) =
                self.denominator(goal.truth).filter(|_| *need == Need::Regular && poles == Poles::Excused)
            {
                if self.is_numeric {
                    self.was_cut = true;
                    return Ok(Definedness::Open(format!("this could not be ruled out: {}", diagnostic.message())));
                }
                if self.holds_in_each_case(goal, IN_SYMBOLS[0])? {
                    continue;
                }
                match self.zeros(Goal { defined: denominator, ..goal }, 0)? {
                    Zeros::Rare => {
                        let computed = self.describe_zeros(denominator, &mut zero_sets)?;
                        exceptions.extend(computed.into_iter().map(|text| zero.clone().unwrap_or(text)));
                        let met = self.terms.implies(goal.guard, goal.truth);
                        let variables = self.terms.free(met).clone();
                        let met = self.terms.fold(Fold::All, &variables, met);
                        excused.push((place, self.terms.with_fresh_binders(met)));
                        continue;
                    }
                    Zeros::Everywhere(piece) => {
                        is_thick = matches!(self.settle(&[Goal::new(piece.guard, Term::ZERO)]), Finding::Fails(..))
                    }
                    Zeros::Unknown => is_thick = false,
                }
            }
            if self.has_parameters(goal) {
                let earlier = excused.iter().filter(|(at, _)| *at == place || *at == 0).map(|pair| pair.1);
                goal.guard = self.terms.and(&earlier.chain([goal.guard]).collect::<Vec<_>>());
            }
            let finding = self.settle(&[goal]);
            trusts_derivatives &= *need != Need::Method || matches!(finding, Finding::Holds);
            match finding {
                Finding::Holds => {}
                Finding::Fails(_, witness) if is_thick && trusts_derivatives => {
                    let mut diagnostic = diagnostic.clone();
                    if !witness.point.is_empty() {
                        diagnostic = diagnostic.with_help("leave out those values with an `if` clause");
                    }
                    return Ok(Definedness::Undefined(place, diagnostic, witness));
                }
                Finding::Open(_, _, Some(stop)) => doubt = doubt.or(Some(stop.to_string())),
                _ if *need == Need::Method => doubt = doubt.or(Some(diagnostic.message().to_owned())),
                _ => doubt = doubt.or(Some(format!("this could not be ruled out: {}", diagnostic.message()))),
            }
        }
        let mut seen = FxHashSet::default();
        exceptions.retain(|exception| seen.insert(exception.clone()));
        Ok(doubt.map_or(Definedness::Shown(exceptions), Definedness::Open))
    }

    fn collect(
        &mut self,
        guard: Term,
        term: Term,
        seen: &mut FxHashSet<(Term, Term)>,
        found: &mut impl FnMut(u32, Goal),
    ) -> Result<(), Stop> {
        self.budget.poll()?;
        if term == Term::ONE || !seen.insert((guard, term)) {
            return Ok(());
        }
        match self.terms.node(term).clone() {
            Node::Require(id, truth) if let Some(factors) = self.long_denominator(truth) => {
                let guard = self.terms.with_fresh_binders(guard);
                factors.into_iter().for_each(|factor| found(id, Goal::new(guard, self.terms.is_nonzero(factor))));
            }
            Node::Require(id, truth) => found(id, Goal::new(guard, truth)),
            Node::And(items) => items.iter().try_for_each(|&item| self.collect(guard, item, seen, found))?,
            Node::If(more, inner, Term::ONE) => {
                let guard = self.terms.and(&[guard, more]);
                self.collect(guard, inner, seen, found)?;
            }
            Node::Fold(Fold::All, _, inner) => {
                let guard = self.terms.with_fresh_binders(guard);
                self.collect(guard, inner, seen, found)?;
            }
            other => unreachable!("{other:?} is not made of requirements"),
        }
        Ok(())
    }

    /// If a truth is that a product with parameters is not 0, and that is too long to multiply out: its factors, whose new
    /// variables take every value.
    fn long_denominator(&mut self, truth: Term) -> Option<Vec<Term>> {
        let product = self.denominator(truth).filter(|&product| self.terms.is_nonzero(product) == truth)?;
        let (mut pending, mut factors, mut count) = (vec![(product, 1)], Vec::new(), 0u128);
        while let Some((term, times)) = pending.pop().filter(|_| factors.len() as u128 <= MAX_VALUES) {
            match self.terms.node(term) {
                Node::Mul(items) => pending.extend(items.iter().map(|&item| (item, times))),
                Node::Fold(Fold::Product, variables, body) => {
                    pending.push((*body, self.terms.count(variables).saturating_mul(times)))
                }
                _ => {
                    count = count.saturating_add(times);
                    factors.push(term);
                }
            }
        }
        (MANY_FACTORS..=MAX_VALUES).contains(&count).then_some(factors)
    }

    /// A term with parameters, such that the truth holds wherever that is not 0.
    fn denominator(&self, truth: Term) -> Option<Term> {
        let Node::Not(failure) = *self.terms.node(truth) else { return None };
        let first = if let Node::And(items) = self.terms.node(failure) { items[0] } else { failure };
        match *self.terms.node(first) {
            Node::Compare(Relation::Equal, value, Term::ZERO) => self.terms.has_parameters(value).then_some(value),
            _ => None,
        }
    }

    /// The zeros of the denominator, which the goal carries as `defined`. A finite union of closed sets with no interior
    /// has none, so it is enough to look at each value of the variables, and at each thick piece of the domain.
    fn zeros(&mut self, goal: Goal, depth: u32) -> Result<Zeros, Stop> {
        let variables = self.terms.free(goal.defined).clone();
        if self.terms.count(&variables) > MAX_VALUES {
            return Ok(Zeros::Unknown);
        }
        let mut is_identically_zero = false;
        // Where the guard holds only on a line, that line is the domain.
        let is_thin = self.demands_equation(goal.guard, true)?;
        for effort in &IN_SYMBOLS[..2] {
            let mut evaluator = self.evaluator(*effort, &Vec::new());
            let values =
                within_limits(evaluator.tabulate(goal.defined, &variables))?.unwrap_or(vec![Scalar::unknown()]);
            let mut all_rare = true;
            for value in &values {
                let is_zero = evaluator.numbers.is_zero(value)?;
                is_identically_zero |= is_zero == Some(true);
                all_rare &= is_zero == Some(false)
                    || matches!(value, Scalar::Exact(value) if within_limits(evaluator.numbers.algebra.vanishes_rarely(value))? == Some(true));
            }
            if all_rare && !is_thin {
                return Ok(Zeros::Rare);
            }
        }
        if self.holds_at_once(Goal::new(goal.guard, goal.truth), IN_SYMBOLS[0])? {
            return Ok(Zeros::Rare);
        }
        // A denominator that is 0 throughout has no zeros to list, so no piece is too thin to count.
        let counts = |piece: &Piece| piece.is_thick || is_thin || is_identically_zero;
        let parts = match () {
            _ if !self.terms.free_in_any(&goal.terms()).is_empty() => self.conjuncts(goal),
            _ if is_identically_zero && !self.terms.has_parameters(goal.guard) => None,
            _ if depth >= MAX_SPLITS => None,
            _ => self.pieces(goal)?.map(|pieces| pieces.into_iter().filter(counts).map(|piece| piece.goal).collect()),
        };
        let Some(parts) = parts else {
            let is_whole = is_identically_zero && variables.is_empty();
            let failing = self.terms.not(goal.truth);
            return Ok(if is_whole {
                Zeros::Everywhere(Goal::new(self.terms.and(&[goal.guard, failing]), Term::ZERO))
            } else {
                Zeros::Unknown
            });
        };
        let mut result = Zeros::Rare;
        for part in parts {
            match self.zeros(part, depth + 1)? {
                Zeros::Rare => {}
                Zeros::Unknown => result = Zeros::Unknown,
                everywhere => return Ok(everywhere),
            }
        }
        Ok(result)
    }

    /// Whether `truth` may have the value `wanted` thanks to an equation that holds at only some points.
    fn demands_equation(&mut self, truth: Term, wanted: bool) -> Result<bool, Stop> {
        match self.terms.node(truth).clone() {
            _ if !self.terms.has_parameters(truth) => Ok(false),
            Node::Not(inner) => self.demands_equation(inner, !wanted),
            Node::Fold(_, _, inner) => self.demands_equation(inner, wanted),
            Node::And(items) => {
                items.iter().try_fold(false, |any, &item| Ok(any || self.demands_equation(item, wanted)?))
            }
            Node::Compare(Relation::Equal, ..) if wanted => {
                Ok(!self.holds_at_once(Goal::new(Term::ONE, truth), IN_SYMBOLS[0])?)
            }
            _ => Ok(false),
        }
    }

    /// The values of a denominator that may be 0 elsewhere than on the sets already `listed`.
    fn describe_zeros(&mut self, denominator: Term, listed: &mut FxHashSet<Exact>) -> Result<Vec<String>, Stop> {
        let variables = self.terms.free(denominator).clone();
        let mut evaluator = self.evaluator(IN_SYMBOLS[1], &Vec::new());
        let mut texts = Vec::new();
        for value in evaluator.tabulate(denominator, &variables)? {
            match &value {
                _ if evaluator.numbers.is_zero(&value)?.is_some() => {}
                Scalar::Exact(exact)
                    if within_limits(evaluator.numbers.algebra.zero_set(exact))?
                        .is_some_and(|set| !listed.insert(set)) => {}
                Scalar::Exact(exact) if exact.size() <= 12 => texts.push(exact.to_string()),
                _ => texts.push("a denominator".to_owned()),
            }
        }
        Ok(texts)
    }
}
