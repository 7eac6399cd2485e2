//! Lists the assignments at which a guard holds. Bounds on the guard cut off the branches where it cannot, so a small
//! sector of a huge space is cheap.

use crate::budget::Stop;
use crate::evaluate::Evaluator;
use crate::number::Rational;
use crate::spectrum::Pattern;
use crate::term::{Fold, Node, Relation, Term, Var};
use rustc_hash::FxHashMap;
use std::time::Duration;

/// The most assignments that are evaluated together.
const LEAF: u128 = 256;
/// The time for counting the states of a large space before they are listed.
const COUNTING: Duration = Duration::from_secs(1);

/// The least and the greatest value, if they are known.
type Bounds = Option<[Rational; 2]>;

/// One step in bounding a guard. It refers to earlier steps.
enum Step {
    /// The site on which it depends, the bounds at each of its values, and those over all.
    Site(usize, Vec<Bounds>, Bounds),
    Fixed(Bounds),
    Add(Vec<usize>),
    Mul(Vec<usize>),
    Compare(Relation, usize, usize),
    Not(usize),
    If(usize, usize, usize),
}

fn hull<'a>(mut values: impl Iterator<Item = &'a Bounds>) -> Bounds {
    let first = values.next()?.clone()?;
    values.try_fold(first, |[low, high], next| next.clone().map(|[a, b]| [low.min(a), high.max(b)]))
}

fn truth(may_fail: bool, may_hold: bool) -> Bounds {
    Some([i64::from(!may_fail).into(), i64::from(may_hold).into()])
}

/// Whether the last step may be other than 0, when the first sites have these digits.
fn may_hold(steps: &[Step], digits: &[usize]) -> bool {
    let mut known: Vec<Bounds> = Vec::with_capacity(steps.len());
    let is =
        |bounds: &Bounds, value: i64| bounds.iter().flatten().filter(|end| end.to_i64() == Some(value)).count() == 2;
    for step in steps {
        let bounds = match step {
            Step::Site(site, each, all) => digits.get(*site).map_or(all, |&digit| &each[digit]).clone(),
            Step::Fixed(bounds) => bounds.clone(),
            Step::Add(parts) => parts.iter().try_fold([Rational::ZERO, Rational::ZERO], |[low, high], &part| {
                known[part].as_ref().map(|[a, b]| [&low + a, &high + b])
            }),
            Step::Mul(parts) => parts.iter().try_fold([Rational::ONE, Rational::ONE], |[low, high], &part| {
                let mut corners = known[part].as_ref().map(|[a, b]| [&low * a, &low * b, &high * a, &high * b])?;
                corners.sort_unstable();
                let [least, .., greatest] = corners;
                Some([least, greatest])
            }),
            Step::Compare(relation, a, b) => match (&known[*a], &known[*b]) {
                (Some([a_low, a_high]), Some([b_low, b_high])) => {
                    let (least, greatest) = (a_low.cmp(b_high), a_high.cmp(b_low));
                    let may_hold = relation.holds(least) || *relation == Relation::Equal && least != greatest;
                    truth(!relation.holds(least) || !relation.holds(greatest), may_hold)
                }
                _ => truth(true, true),
            },
            Step::Not(inner) => truth(!is(&known[*inner], 0), !is(&known[*inner], 1)),
            Step::If(condition, a, _) if is(&known[*condition], 1) => known[*a].clone(),
            Step::If(condition, _, b) if is(&known[*condition], 0) => known[*b].clone(),
            Step::If(_, a, b) => hull([&known[*a], &known[*b]].into_iter()),
        };
        known.push(bounds);
    }
    !known.last().is_some_and(|last| is(last, 0))
}

impl Evaluator<'_> {
    /// For each of `sites`, its value in each assignment at which `guard` holds, in order; `None` if one is in doubt.
    pub fn states(&mut self, guard: Term, sites: &[Var]) -> Result<Option<Vec<Vec<u16>>>, Stop> {
        if self.terms.count(sites) > Pattern::MAX_SIDE as u128 {
            let budget = self.numbers.budget.lasting(COUNTING.min(self.numbers.budget.remaining()));
            let (guard, most) = (self.terms.with_fresh_binders(guard), self.terms.natural(Pattern::MAX_SIDE));
            let fresh = self.terms.fresh_like(sites);
            let guard = self.terms.rename(guard, sites, &fresh);
            let count = self.terms.fold(Fold::Sum, &fresh, guard);
            let is_large = self.terms.compare(Relation::Less, most, count);
            let is_large = Evaluator::new(self.terms, self.numbers.effort, &budget).value(is_large);
            if is_large.is_ok_and(|is_large| is_large.truth() == Some(true)) {
                return Err(Pattern::too_large());
            }
        }
        let mut steps = Vec::new();
        self.add_step(guard, sites, &mut steps, &mut FxHashMap::default())?;
        let sizes: Vec<usize> = sites.iter().map(|&site| self.terms.size(site)).collect();
        let is_leaf = |&depth: &usize| self.terms.count(&sites[depth..]) <= LEAF;
        let depth =
            (sites.len().saturating_sub(16)..sites.len()).find(is_leaf).unwrap_or(sites.len().saturating_sub(1));
        let (mut states, mut digits) = (vec![Vec::new(); sites.len()], Vec::new());
        loop {
            self.numbers.budget.poll()?;
            let is_open = may_hold(&steps, &digits);
            if is_open && digits.len() < depth {
                digits.push(0);
                continue;
            }
            let leaf = |this: &mut Self| if is_open { this.tabulate(guard, &sites[depth..]) } else { Ok(Vec::new()) };
            let mut held = Vec::new();
            for (holds, offset) in self.with(&sites[..digits.len()], &digits, leaf)?.iter().zip(0u32..) {
                let Some(holds) = holds.truth() else { return Ok(None) };
                held.extend(holds.then_some(offset));
            }
            for (site, &digit) in states.iter_mut().zip(&digits) {
                site.extend(std::iter::repeat_n(digit as u16, held.len()));
            }
            for (site, &size) in states.iter_mut().zip(&sizes).skip(depth).rev() {
                site.extend(held.iter().map(|offset| (offset % size as u32) as u16));
                held.iter_mut().for_each(|offset| *offset /= size as u32);
            }
            let count = states.first().map_or(0, Vec::len);
            self.numbers.budget.allow((count * (4 * sites.len() + 64)) as u128)?;
            if count > Pattern::MAX_SIDE {
                return Err(Pattern::too_large());
            }
            let Some(place) = (0..digits.len()).rfind(|&place| digits[place] + 1 < sizes[place]) else {
                return Ok(Some(states));
            };
            digits.truncate(place + 1);
            digits[place] += 1;
        }
    }

    fn add_step(
        &mut self,
        term: Term,
        sites: &[Var],
        steps: &mut Vec<Step>,
        places: &mut FxHashMap<Term, usize>,
    ) -> Result<usize, Stop> {
        if let Some(&place) = places.get(&term) {
            return Ok(place);
        }
        let (free, node) = (self.terms.free(term).clone(), self.terms.node(term).clone());
        let step = if free.len() <= 1 {
            let exactly =
                |value: &crate::evaluate::Scalar| value.as_rational().map(|value| [value.clone(), value.clone()]);
            let each: Vec<Bounds> = self.tabulate(term, &free)?.iter().map(exactly).collect();
            let all = hull(each.iter());
            match sites.iter().position(|site| free.contains(site)) {
                Some(site) => Step::Site(site, each, all),
                None => Step::Fixed(all),
            }
        } else {
            let mut step = |part: &Term| self.add_step(*part, sites, steps, places);
            match &node {
                Node::Add(parts) => Step::Add(parts.iter().map(step).collect::<Result<_, _>>()?),
                Node::Mul(parts) | Node::And(parts) => Step::Mul(parts.iter().map(step).collect::<Result<_, _>>()?),
                Node::Compare(relation, a, b) => Step::Compare(*relation, step(a)?, step(b)?),
                Node::Not(inner) => Step::Not(step(inner)?),
                Node::If(condition, a, b) => Step::If(step(condition)?, step(a)?, step(b)?),
                Node::Fold(Fold::All, ..) => Step::Fixed(truth(true, true)),
                _ => Step::Fixed(None),
            }
        };
        steps.push(step);
        Ok(*places.entry(term).or_insert(steps.len() - 1))
    }
}
