//! Looks for an assignment at which a guard holds and a truth fails.

use crate::algebra::{Bound, Region};
use crate::budget::Stop;
use crate::evaluate::sums::contraction::Network;
use crate::evaluate::sums::fold::BLOCK;
use crate::evaluate::sums::lowering::Grain;
use crate::evaluate::sums::merged::LONG_PLAN;
use crate::evaluate::{Effort, Evaluator, MAX_PIECE, Scalar};
use crate::linalg::Field;
use crate::network::{Graph, first_nonzero};
use crate::number::scramble::Scatter;
use crate::term::{Fold, Node, Relation, Term, Var};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;
use std::time::Duration;

/// An equation with more cases than this is first tried factor by factor; sooner in symbols, which are dear.
const MANY: u128 = 1 << 40;
const MANY_IN_SYMBOLS: u128 = 32;
/// A variable with so many values is first taken for a real number.
const LONG_RANGE: usize = 1 << 22;
/// With so many cases, and no plan of fewer multiply-adds than `HOPELESS`, `PROBES` scattered cases are tried.
const BEYOND_SCANNING: u128 = 1 << 28;
const HOPELESS: f64 = 1e12;
const PROBES: usize = 64;
/// How long a search that cannot finish goes on, in the hope of an early counterexample.
const PATIENCE: Duration = Duration::from_secs(2);

/// Values of some variables. Any other may have any value.
pub type Assignment = Vec<(Var, usize)>;

/// The result of a search.
#[derive(Clone, Debug)]
pub enum Search {
    /// The truth holds wherever the guard does.
    None,
    /// Here the guard holds and the truth fails, as direct evaluation shows.
    Found(Assignment),
    /// Neither is known. This case may be one of those in doubt.
    Unknown(Assignment),
}

impl Search {
    /// Takes in the result of a later search. The first counterexample counts, and else the first doubt.
    fn merge(&mut self, later: Search) {
        if let (Search::None, _) | (Search::Unknown(_), Search::Found(_)) = (&self, &later) {
            *self = later;
        }
    }
}

impl Evaluator<'_> {
    /// A counterexample to `truth` where `guard` holds, over their variables that are not fixed.
    pub fn search(&mut self, guard: Term, truth: Term) -> Result<Search, Stop> {
        let claim = self.terms.implies(guard, truth);
        let least_width = if self.numbers.effort.terms > 0 { MANY_IN_SYMBOLS } else { MANY };
        if self.width(claim) > least_width && self.holds_factorwise(claim)? {
            return Ok(Search::None);
        }
        if self.width(claim) <= BLOCK && !matches!(self.terms.node(truth), Node::Fold(..)) {
            return self.scan(claim);
        }
        match self.terms.node(truth).clone() {
            Node::Require(_, inner) => return self.search(guard, inner),
            Node::And(items) => return self.search_each(guard, &items),
            Node::If(more, inner, Term::ONE) => {
                let guard = self.terms.and(&[guard, more]);
                return self.search(guard, inner);
            }
            Node::Fold(Fold::All, _, inner) => {
                let guard = self.terms.with_fresh_binders(guard);
                return self.search(guard, inner);
            }
            _ => {}
        }
        if self.holds_in_part(guard, truth)? {
            return Ok(Search::None);
        }
        if self.holds_on_intervals(claim)? {
            return Ok(Search::None);
        }
        if self.is_unknowable(truth) {
            return Ok(Search::Unknown(Vec::new()));
        }
        // A sum of numbers from 0 up is 0 exactly when each is.
        let failure = match *self.terms.node(truth) {
            Node::Compare(Relation::Equal, a, b) => {
                let difference = self.terms.sub(a, b);
                self.terms.norm(difference)
            }
            _ => self.terms.not(truth),
        };
        let (weight, variables) = (self.terms.choose(guard, failure, Term::ZERO), self.scope(claim));
        let products = self.lower(weight, Grain::Tables)?;
        if let Some(found) = self.merged_search(&variables, claim, self.planning_work(&products, &variables, claim))? {
            return Ok(found);
        }
        let networks = self.networks(&products, &variables, &[])?;
        let work = self.work_with_tables(networks.as_deref());
        if work >= LONG_PLAN
            && let Some(found) = self.search_at_extreme(guard, truth)?
        {
            return Ok(found);
        }
        if let Some(found) = self.merged_search(&variables, claim, work)? {
            return Ok(found);
        }
        let probed = if work > HOPELESS { self.probe(claim, &variables)? } else { Search::None };
        let Some(networks) = networks else { return self.scan_probing(claim, probed) };
        if matches!(probed, Search::Found(_)) {
            return Ok(probed);
        }
        let total = self.contract(&networks)?;
        Ok(match self.numbers.is_zero(&total[0])? {
            Some(true) => Search::None,
            Some(false) => {
                let values = self.descend(&networks, variables.len())?.unwrap_or_else(|| vec![0; variables.len()]);
                self.confirmed(claim, variables.iter().copied().zip(values).collect())?
            }
            None => Search::Unknown(Vec::new()),
        })
    }

    /// Tries scattered cases of many variables, since the first ones in order all agree in most of them. Only a
    /// counterexample says anything.
    fn probe(&mut self, claim: Term, variables: &[Var]) -> Result<Search, Stop> {
        if variables.len() < 4 || self.terms.count(variables) < BEYOND_SCANNING {
            return Ok(Search::None);
        }
        let mut scatter = Scatter::default();
        for _ in 0..PROBES {
            let case = variables.iter().map(|&variable| (variable, scatter.below(self.terms.size(variable)))).collect();
            if let found @ Search::Found(_) = self.confirmed(claim, case)? {
                return Ok(found);
            }
        }
        Ok(Search::None)
    }

    /// A case as a counterexample, if evaluation shows that it is one. The variables that it leaves out are 0.
    pub(in crate::evaluate) fn confirmed(&mut self, claim: Term, case: Assignment) -> Result<Search, Stop> {
        let variables = self.scope(claim);
        let given: FxHashMap<Var, usize> = case.iter().copied().collect();
        let values: Vec<usize> = variables.iter().map(|variable| given.get(variable).copied().unwrap_or(0)).collect();
        let fails = self.with(&variables, &values, |this| this.value(claim))?.truth() == Some(false);
        let assignment = variables.into_iter().zip(values).collect();
        Ok(if fails { Search::Found(assignment) } else { Search::Unknown(assignment) })
    }

    /// Whether a truth is an equation that is shown factor by factor. `false` says nothing.
    pub fn holds_factorwise(&mut self, claim: Term) -> Result<bool, Stop> {
        let Node::Compare(Relation::Equal, a, b) = *self.terms.node(claim) else { return Ok(false) };
        self.are_equal_factorwise([a, b])
    }

    /// Whether a claim holds even with real numbers in place of the variables that have too many values to try. Those
    /// values are among the points of the intervals, and there the terms are the same. `false` says nothing.
    fn holds_on_intervals(&mut self, claim: Term) -> Result<bool, Stop> {
        let mut intervals = Vec::new();
        for variable in self.scope(claim) {
            let size = self.terms.size(variable);
            if (LONG_RANGE..i64::MAX as usize).contains(&size) {
                let end = |value: usize| Some(Bound { value: (value as i64).into(), strict: false });
                let region = Region::Real { lower: end(0), upper: end(size - 1) };
                intervals.push((variable, self.terms.fresh_parameter("n".into(), region)));
            }
        }
        if intervals.is_empty() || self.has_point || !self.fixed.is_empty() {
            return Ok(false);
        }
        let relaxed = self.terms.substitute(claim, &intervals);
        let budget = self.numbers.budget.lasting(self.numbers.budget.remaining() / 16);
        let found = Evaluator::new(self.terms, Effort::LADDER[4], &budget).search(Term::ONE, relaxed);
        let holds = matches!(found, Ok(Search::None));
        self.has_relaxed |= holds;
        Ok(holds)
    }

    fn search_each(&mut self, guard: Term, truths: &[Term]) -> Result<Search, Stop> {
        let mut result = Search::None;
        for &truth in truths {
            result.merge(self.search(guard, truth)?);
            if matches!(result, Search::Found(_)) {
                break;
            }
        }
        Ok(result)
    }

    /// Whether a narrower statement that implies the truth holds. `false` says nothing.
    fn holds_in_part(&mut self, guard: Term, truth: Term) -> Result<bool, Stop> {
        // A scan judges each case by itself, so those that the guard excludes can do no harm.
        if guard != Term::ONE && self.width(truth) <= BLOCK && matches!(self.scan(truth)?, Search::None) {
            return Ok(true);
        }
        let stronger: Vec<Term> = match *self.terms.node(truth) {
            Node::Not(inner) => match self.terms.node(inner).clone() {
                Node::And(items) => {
                    // A part is looked at only where those before it hold, unless it has a value elsewhere too.
                    let mut fails = |place: usize| {
                        let before = if self.is_total(items[place])? { &[] } else { &items[..place] };
                        let (before, fails) = (self.terms.and(before), self.terms.not(items[place]));
                        Ok(self.terms.implies(before, fails))
                    };
                    (0..items.len()).map(&mut fails).collect::<Result<_, Stop>>()?
                }
                Node::Compare(Relation::Equal, value, Term::ZERO) => self.nonzero_by_parts(value).into_iter().collect(),
                _ => Vec::new(),
            },
            Node::Compare(Relation::Equal, value, Term::ZERO) => self.real_by_parts(value).into_iter().collect(),
            _ => Vec::new(),
        };
        for stronger in stronger {
            if matches!(self.search(guard, stronger)?, Search::None) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn nonzero_by_parts(&mut self, value: Term) -> Option<Term> {
        use crate::number::Function::{Abs, Conj, Sqrt};
        let (bound, parts) = match self.terms.node(value) {
            Node::Mul(factors) => (Vec::new(), factors.to_vec()),
            Node::Pow(base, _) | Node::Apply(Abs | Conj | Sqrt, base) => (Vec::new(), vec![*base]),
            Node::Fold(Fold::Product, bound, factor) => (bound.to_vec(), vec![*factor]),
            _ => return None,
        };
        let parts: Vec<Term> = parts.into_iter().map(|part| self.terms.is_nonzero(part)).collect();
        let each = self.terms.and(&parts);
        Some(self.terms.fold(Fold::All, &bound, each))
    }

    /// If `value` is an imaginary part: a truth about narrower terms under which it is 0.
    fn real_by_parts(&mut self, value: Term) -> Option<Term> {
        use crate::number::Function::{Cos, Cosh, Exp, Im, Sin, Sinh, Tanh};
        let Node::Apply(Im, whole) = *self.terms.node(value) else { return None };
        let (bound, parts) = match self.terms.node(whole) {
            Node::Add(parts) | Node::Mul(parts) => (Vec::new(), parts.to_vec()),
            Node::Apply(Exp | Cos | Cosh | Sin | Sinh | Tanh, part) => (Vec::new(), vec![*part]),
            Node::Fold(Fold::Sum | Fold::Product, bound, part) => (bound.to_vec(), vec![*part]),
            _ => return None,
        };
        let parts: Vec<Term> = parts.into_iter().map(|part| self.terms.is_real(part)).collect();
        let each = self.terms.and(&parts);
        Some(self.terms.fold(Fold::All, &bound, each))
    }

    /// The first assignment of the first `count` variables at which the networks' sum is seen not to be 0.
    fn descend(&mut self, networks: &[Network], count: usize) -> Result<Option<Vec<usize>>, Stop> {
        let mut opened: Vec<(Graph, Vec<Vec<Scalar>>)> = Vec::new();
        for network in networks {
            opened.push((Graph { open: (0..count).collect(), ..network.graph.clone() }, self.factor_tables(network)?));
        }
        let opened: Vec<(&Graph, &[Vec<Scalar>])> = opened.iter().map(|(graph, tables)| (graph, &tables[..])).collect();
        first_nonzero(
            &self.numbers,
            &opened,
            |total| Ok(self.numbers.is_zero(total)? == Some(false)),
            self.numbers.budget,
        )
    }

    /// Tries every case in order.
    fn scan(&mut self, claim: Term) -> Result<Search, Stop> {
        self.scan_probing(claim, Search::None)
    }

    /// The same, but `probed` is the answer if it is a counterexample and the first block has none, whose witnesses are
    /// simpler.
    fn scan_probing(&mut self, claim: Term, mut probed: Search) -> Result<Search, Stop> {
        let variables = self.scope(claim);
        let long = variables.last().copied().filter(|&long| self.terms.size(long) as u128 > MAX_PIECE);
        let parts = long.map(|long| self.in_blocks(claim, long));
        let outer = if long.is_some() { variables.len() - 1 } else { self.outer_count(&variables, 1) };
        let (outer, inner) = variables.split_at(outer);
        let mut result = Search::None;
        self.walk(outer, PATIENCE, |this, values| {
            let mut found = match &parts {
                Some(_) if matches!(probed, Search::Found(_)) => Search::None,
                Some(parts) => this.scan_parts(inner[0], parts)?,
                None => this.scan_block(claim, inner)?,
            };
            if let Search::Found(case) | Search::Unknown(case) = &mut found {
                case.splice(..0, outer.iter().copied().zip(values.iter().copied()));
            }
            result.merge(found);
            result.merge(std::mem::replace(&mut probed, Search::None));
            Ok(if matches!(result, Search::Found(_)) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(result)
    }

    fn scan_block(&mut self, claim: Term, variables: &[Var]) -> Result<Search, Stop> {
        let sizes: Vec<usize> = variables.iter().map(|&variable| self.terms.size(variable)).collect();
        let truths = self.tabulate(claim, variables)?;
        let first = |truth| {
            let offset = truths.iter().position(|value| value.truth() == truth)?;
            Some(variables.iter().copied().zip(crate::array::position(offset, &sizes)).collect())
        };
        Ok(first(Some(false)).map(Search::Found).or_else(|| first(None).map(Search::Unknown)).unwrap_or(Search::None))
    }

    /// Scans a long variable in the parts that [`Self::in_blocks`] gives.
    fn scan_parts(&mut self, long: Var, parts: &[(Vec<Var>, Term)]) -> Result<Search, Stop> {
        let (mut result, mut start) = (Search::None, 0);
        for (digits, part) in parts {
            let mut found = if matches!(result, Search::Found(_)) { break } else { self.scan(*part)? };
            if let Search::Found(case) | Search::Unknown(case) = &mut found {
                let value = |digit: Var| case.iter().find(|pair| pair.0 == digit).map_or(0, |pair| pair.1);
                let offset = digits.iter().fold(0, |offset, &digit| offset * self.terms.size(digit) + value(digit));
                *case = vec![(long, start + offset)];
            }
            result.merge(found);
            start += self.terms.count(digits) as usize;
        }
        Ok(result)
    }
}
