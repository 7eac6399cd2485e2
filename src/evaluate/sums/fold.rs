//! Sums, products and the like over variables: contracted where that is cheaper, and else enumerated in blocks.

use super::lowering::Grain;
use super::sweeping::{MAX_FUSED, Sweep};
use crate::budget::{Stop, within_limits};
use crate::evaluate::tables::table::Table;
use crate::evaluate::{Evaluator, MAX_PIECE, Numbers, Scalar, Search};
use crate::number::balanced::Balanced;
use crate::number::{Ball, Function, Semiring};
use crate::term::{Fold, KnownSum, Node, Term, Var};
use std::ops::{ControlFlow, Range, RangeInclusive};
use std::rc::Rc;
use std::time::Duration;

/// A sum with no more cases than this is enumerated without a thought.
const FEW_CASES: u128 = 256;
/// The most cases that are tabulated together in an enumeration.
pub(in crate::evaluate) const BLOCK: u128 = 1 << 12;
/// The fewest cases of a block that is summed in columns.
const LEAST_COLUMN: usize = 128;
/// The multiply-adds of a product of arrays that is computed whole, and the most entries of each array.
const WHOLE_CASES: Range<u128> = 1 << 16..1 << 30;
const WHOLE_ENTRIES: u128 = 1 << 20;

/// So many sums side by side are taken as one.
const JOINED_SUMS: RangeInclusive<usize> = 8..=256;

/// Contraction that cannot take fewer multiply-adds than this is compared with a sweep.
const DENSE: f64 = 16.0;
/// The same, for a sum that would have to be lowered anew for each value of its free variables.
const EACH_DENSE: f64 = 1024.0;
/// So many multiply-adds of cyclotomic numbers are done at the first effort, though a sweep would be quicker.
const EXACT_WORK: f64 = 1e5;
/// The multiply-adds that are done in symbols, for each term that the effort allows.
const SYMBOLIC_WORK: f64 = 4.0;
/// The time of a multiply-add in a contraction of balls, with planning.
const BALL_SECONDS: f64 = 1e-7;
/// A sum is not planned, if it takes so many multiply-adds at least, before it is seen whether its cases merge.
const VERY_DENSE: f64 = 1e5;
/// Nor is it swept before that, unless an enclosure will do and takes fewer seconds than this.
const QUICK_SWEEP: f64 = 1.0;

impl<'a> Evaluator<'a> {
    pub(in crate::evaluate) fn fold(
        &mut self,
        term: Term,
        fold: Fold,
        variables: &[Var],
        body: Term,
    ) -> Result<Table, Stop> {
        let scope = self.scope(term);
        let cases = self.terms.count(variables).saturating_mul(self.terms.count(&scope));
        let values = match fold {
            Fold::Sum if let Some(whole) = self.whole_product(term, variables, body)? => {
                return Ok(whole.slice(|variable| self.fixed.get(&variable).map(|at| at.1), self.terms));
            }
            Fold::Sum if cases > FEW_CASES => match self.recall_sum(term) {
                Some(value) => vec![value],
                None => {
                    self.long_sum(term, variables, body, &scope).inspect(|values| self.keep_sum(term, &values[0]))?
                }
            },
            Fold::All if self.terms.count(variables) > BLOCK => self.at_each(&scope, |this| {
                Ok(Scalar::from_truth(match this.search(Term::ONE, body)? {
                    Search::None => Some(true),
                    Search::Found(_) => Some(false),
                    Search::Unknown(_) => None,
                }))
            })?,
            Fold::Max
                if cases > BLOCK
                    && scope.is_empty()
                    && let Some(value) = self.long_max(variables, body)? =>
            {
                vec![value]
            }
            _ => self.enumerate(variables, body, &scope, fold)?,
        };
        Ok(Table { scope, values: values.into() })
    }

    /// The table over all its free variables of a product of large arrays, if some of those are fixed. Row by row, no
    /// contraction could use an entry twice.
    fn whole_product(&mut self, term: Term, variables: &[Var], body: Term) -> Result<Option<Rc<Table>>, Stop> {
        let Node::Mul(factors) = self.terms.node(body) else { return Ok(None) };
        let is_quick = self.numbers.effort.terms == 0;
        if self.layer_of(term) == 0 || self.width(term) == 1 || !is_quick || self.terms.has_parameters(term) {
            return Ok(None);
        }
        let entries = |term: Term| self.terms.count(self.terms.free(term));
        let cases = entries(body);
        let is_array = |&term: &Term| entries(term) <= WHOLE_ENTRIES.min(cases / 16);
        let is_product = WHOLE_CASES.contains(&cases)
            && factors.len() <= 4
            && variables.len() <= 2
            && self.terms.free(term).len() == 2
            && factors.iter().chain([&term]).all(is_array);
        if let Some(known) = self.layers[0].tables.get(&term).filter(|_| is_product) {
            return Ok(Some(known.clone()));
        }
        if !is_product || self.allow(8 * entries(term)).is_err() {
            return Ok(None);
        }
        self.unfixed(|this| this.table(term)).map(Some)
    }

    /// The value of a constant sum, if an earlier evaluation found one that is as good as this one would.
    pub(in crate::evaluate) fn recall_sum(&self, term: Term) -> Option<Scalar> {
        match self.terms.sums.get(&term)? {
            KnownSum::Exact(value) => Some(value.clone().into()),
            KnownSum::Enclosed(.., true) if !self.numbers.may_enclose() => None,
            KnownSum::Enclosed(ball, aim, is_hasty) => {
                (self.numbers.effort.terms == 0 && *aim >= self.aim).then(|| {
                    if *is_hasty {
                        self.numbers.give_up_exactness();
                    }
                    self.numbers.note_enclosures(FEW_CASES as u32 * 4);
                    ball.clone().into()
                })
            }
        }
    }

    pub(in crate::evaluate) fn keep_sum(&mut self, term: Term, value: &Scalar) {
        let known = match value {
            Scalar::Ball(ball) => {
                let bits = ball.accuracy_bits().clamp(0, self.numbers.effort.precision.into()) as u32;
                Some(KnownSum::Enclosed(Ball::clone(ball), self.aim.max(bits), self.numbers.is_tired()))
            }
            _ => value.as_cyclotomic().map(|value| KnownSum::Exact(value.into_owned())),
        };
        if let Some(known) = known.filter(|_| self.terms.is_constant(term)) {
            self.terms.sums.insert(term, known);
        }
    }

    /// Contracts, sweeps or enumerates a sum, whichever is cheapest and can still be exact if the others can.
    fn long_sum(&mut self, term: Term, variables: &[Var], body: Term, scope: &[Var]) -> Result<Vec<Scalar>, Stop> {
        let symbolic_work = self.numbers.effort.terms as f64 * SYMBOLIC_WORK;
        let may_sweep = scope.is_empty() && !(self.numbers.effort.terms > 0 && self.terms.has_parameters(body));
        if let Some(total) = self.sum_over_states(variables, body)? {
            return Ok(vec![total]);
        }
        if may_sweep
            && self.has_row_number(variables)
            && self.terms.count(variables) as f64 > symbolic_work
            && let Some(sweep) = self.as_sweep(variables, body)?.filter(|sweep| !sweep.is_cyclotomic)
        {
            return Ok(vec![self.run_sweep(term, sweep)?]);
        }
        if may_sweep && let Some(total) = self.sum_of_waves(term, variables, body)? {
            return Ok(vec![total]);
        }
        let products = self.lower(body, Grain::Tables)?;
        let least_work = self.least_work(&products);
        let outer = self.terms.count(scope);
        if !scope.is_empty() && outer <= BLOCK && least_work > outer as f64 * EACH_DENSE {
            return self.each_alone(term, scope);
        }
        let mut sweep = None;
        if may_sweep && least_work > symbolic_work.max(DENSE) && !self.has_row_number(variables) {
            let is_worth_exact =
                |sweep: &Sweep| sweep.is_cyclotomic && (symbolic_work > 0.0 || least_work < EXACT_WORK);
            sweep = self.as_sweep(variables, body)?.filter(|sweep| !is_worth_exact(sweep));
        }
        let aim = self.aim;
        let is_quick = |sweep: &Sweep| symbolic_work == 0.0 && sweep.cost(aim) < QUICK_SWEEP;
        if may_sweep && products.len() > 1 && symbolic_work == 0.0 && least_work > DENSE {
            if let Some(total) = self.swept_addends(variables, body, least_work * 16.0 * BALL_SECONDS)? {
                return Ok(vec![total]);
            }
            if !self.terms.has_parameters(body)
                && let Some(total) = self.family_sum(&products, variables)?
            {
                return Ok(vec![total]);
            }
        }
        // Cases of arbitrary floats never leave the same term.
        let is_float =
            |&part: &Term| matches!(self.terms.node(part), Node::Packed(..)) && !self.terms.facts(part).integer;
        let has_floats = self.terms.subterms(&[body], |part| self.terms.has_packed(part)).iter().any(is_float);
        let may_merge = scope.is_empty() && !has_floats && !sweep.as_ref().is_some_and(is_quick);
        let unplanned =
            if least_work > VERY_DENSE { f64::INFINITY } else { self.planning_work(&products, variables, body) };
        if may_merge && let Some(total) = self.merged_sum(variables, body, unplanned)? {
            return Ok(vec![total]);
        }
        let beats = |work: f64| move |sweep: &mut Sweep| sweep.cost(aim) < work * BALL_SECONDS;
        if let Some(sweep) = sweep.take_if(beats(least_work * 16.0)) {
            return Ok(vec![self.run_sweep(term, sweep)?]);
        }
        let networks = self.networks(&products, variables, scope)?;
        let work = networks
            .as_ref()
            .map_or(f64::INFINITY, |networks| networks.iter().map(|network| network.plan.cost()).sum());
        if may_merge
            && let Some(total) = self.merged_sum(variables, body, self.work_with_tables(networks.as_deref()))?
        {
            return Ok(vec![total]);
        }
        match (sweep.take_if(beats(work)), networks) {
            (Some(sweep), _) => Ok(vec![self.run_sweep(term, sweep)?]),
            (None, Some(networks)) => self.contract(&networks),
            (None, None) => self.enumerate(variables, body, scope, Fold::Sum),
        }
    }

    /// A constant of loaded numbers with many addends that are long sums over like variables, such as one for each term of an energy. They
    /// are taken as one sum, in which they share their work.
    pub(in crate::evaluate) fn joined_sums(&mut self, term: Term, items: &[Term]) -> Result<Option<Scalar>, Stop> {
        let is_inexact = self.numbers.may_enclose() && self.terms.has_packed(term);
        if !JOINED_SUMS.contains(&items.len()) || !is_inexact || !self.terms.is_constant(term) {
            return Ok(None);
        }
        if let Some(known) = self.recall_sum(term) {
            return Ok(Some(known));
        }
        let sum = |item: Term| {
            let factors = if let Node::Mul(factors) = self.terms.node(item) { &factors[..] } else { &[item] };
            let (&last, scales) = factors.split_last()?;
            let Node::Fold(Fold::Sum, variables, body) = self.terms.node(last) else { return None };
            let sizes = Vec::from_iter(variables.iter().map(|&variable| self.terms.size(variable)));
            let is_long = variables.len() > 2 && self.terms.count(variables) > BLOCK;
            is_long.then(|| (sizes, variables.clone(), [scales, &[*body]].concat()))
        };
        let mut sums = Vec::from_iter(items.iter().map(|&item| sum(item)));
        let Some((sizes, model, _)) = sums.iter().flatten().next_back().cloned() else { return Ok(None) };
        sums.iter_mut().for_each(|sum| _ = sum.take_if(|own| own.0 != sizes));
        if sums.iter().flatten().count() < *JOINED_SUMS.start() {
            return Ok(None);
        }
        let (variables, mut bodies, mut rest) = (self.terms.fresh_like(&model), Vec::new(), Vec::new());
        for (sum, &item) in sums.into_iter().zip(items) {
            let Some((_, own, factors)) = sum else {
                rest.push(item);
                continue;
            };
            let (body, scales) = factors.split_last().expect("it has a body");
            let body = self.terms.rename(*body, &own, &variables);
            bodies.push(self.terms.mul(&[scales, &[body]].concat()));
        }
        let body = self.terms.add(&bodies);
        // Otherwise lowering could run out of networks, and leave the whole to enumeration.
        if self.lower(bodies[0], Grain::Tables)?.len() > 2 {
            return Ok(None);
        }
        let joined = self.terms.fold(Fold::Sum, &variables, body);
        let Some(joined) = within_limits(self.value(joined))? else { return Ok(None) };
        let values =
            rest.into_iter().map(|part| self.value(part)).chain([Ok(joined)]).collect::<Result<Vec<_>, _>>()?;
        self.numbers.sum(values).inspect(|total| self.keep_sum(term, total)).map(Some)
    }

    /// A constant sum of dense wave functions: as one quick sweep, as a sweep for each addend, or from their tables.
    fn sum_of_waves(&mut self, term: Term, variables: &[Var], body: Term) -> Result<Option<Scalar>, Stop> {
        let waves = self.dense_waves(body)?;
        if waves.is_empty() {
            return Ok(None);
        }
        if let Node::Apply(part @ (Function::Re | Function::Im), inner) = *self.terms.node(body) {
            let sum = self.terms.fold(Fold::Sum, variables, inner);
            let part = self.terms.apply(part, sum);
            return self.value(part).map(Some);
        }
        if let Some(total) = self.swept_addends(variables, body, f64::INFINITY)? {
            return Ok(Some(total));
        }
        if let Some(sweep) = self.as_sweep(variables, body)? {
            let is_quick = !sweep.is_cyclotomic && sweep.cost(self.aim) < QUICK_SWEEP;
            return is_quick.then(|| self.run_sweep(term, sweep)).transpose();
        }
        if !self.has_table(&waves)? {
            return Ok(None);
        }
        self.explanation.push(format!("tabulated a wave function of {} spins", variables.len()));
        Ok(self.enumerate(variables, body, &[], Fold::Sum)?.pop())
    }

    fn long_max(&mut self, variables: &[Var], body: Term) -> Result<Option<Scalar>, Stop> {
        match self.contracted_max(variables, body)? {
            None => self.merged_max(variables, body),
            found => Ok(found),
        }
    }

    /// A dense sum at each assignment of its variables, as a constant that can be swept together with those beside it.
    fn each_alone(&mut self, term: Term, scope: &[Var]) -> Result<Vec<Scalar>, Stop> {
        let free = self.terms.free(term).clone();
        let mut beside = self.terms.subterms(&self.terms.wanted, |term| self.terms.has_binders(term));
        beside.retain(|&other| {
            matches!(self.terms.node(other), Node::Fold(Fold::Sum, ..)) && *self.terms.free(other) == free
        });
        beside.truncate(MAX_FUSED);
        let wanted = std::mem::take(&mut self.terms.wanted);
        let values = self.at_each(scope, |this| {
            let values: Vec<(Var, Term)> = free.iter().map(|v| (*v, this.terms.natural(this.fixed[v].1))).collect();
            this.terms.wanted = this.terms.substitute_all(&beside, &values);
            let constant = this.terms.substitute(term, &values);
            this.terms.poll(this.numbers.budget)?;
            this.value(constant)
        });
        self.terms.wanted = wanted;
        values
    }

    /// `work` at each assignment of `variables`.
    pub(in crate::evaluate) fn at_each<T>(
        &mut self,
        variables: &[Var],
        mut work: impl FnMut(&mut Self) -> Result<T, Stop>,
    ) -> Result<Vec<T>, Stop> {
        let mut results = Vec::new();
        self.walk(variables, Duration::ZERO, |this, _| {
            results.push(work(this)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(results)
    }

    /// Fixes `variables` at each assignment in order. After `patience` it gives up if it cannot finish in time.
    pub(in crate::evaluate) fn walk(
        &mut self,
        variables: &[Var],
        patience: Duration,
        mut visit: impl FnMut(&mut Self, &[usize]) -> Result<ControlFlow<()>, Stop>,
    ) -> Result<(), Stop> {
        if variables.is_empty() {
            return visit(self, &[]).map(drop);
        }
        let sizes: Vec<usize> = variables.iter().map(|&variable| self.terms.size(variable)).collect();
        let total: f64 = sizes.iter().map(|&size| size as f64).product();
        let (budget, is_outermost) = (self.numbers.budget, self.layers.len() == 1);
        let mut values = vec![0; variables.len()];
        // The first step pays for all that does not change, so the clock starts after it.
        let mut start = None;
        for done in 1u64.. {
            if self.with(variables, &values, |this| visit(this, &values))?.is_break() {
                break;
            }
            let Some(place) = (0..values.len()).rfind(|&place| values[place] + 1 < sizes[place]) else { break };
            values[place] += 1;
            values[place + 1..].fill(0);
            budget.poll()?;
            let (trial, before) = start
                .get_or_insert_with(|| (budget.lasting(patience.max(Duration::from_millis(200))), budget.remaining()));
            let left = budget.remaining();
            let needed = before.saturating_sub(left).as_secs_f64() * (total / (done - 1) as f64 - 1.0);
            if needed > 8.0 * left.as_secs_f64() && trial.remaining().is_zero() {
                return Err(Stop::Limit(format!(
                    "no plan is cheaper than enumeration, which needs about {needed:.0} seconds (see --timeout)"
                )));
            }
            if is_outermost {
                budget.report_progress((done as f64 / total) as f32);
            }
        }
        Ok(())
    }

    /// How many of `variables` to fix, so that the rest make a block together with `others` more cases each.
    pub(in crate::evaluate) fn outer_count(&self, variables: &[Var], others: u128) -> usize {
        let fits = |&outer: &usize| {
            let limit = if outer + 1 == variables.len() { MAX_PIECE } else { BLOCK };
            self.terms.count(&variables[outer..]).saturating_mul(others) <= limit
        };
        (variables.len().saturating_sub(16)..variables.len()).find(fits).unwrap_or(variables.len())
    }

    /// A term over the whole blocks of a long variable's values, and over the rest, which is not empty. Each comes with
    /// the variables that spell its values in order.
    pub(in crate::evaluate) fn in_blocks(&mut self, term: Term, long: Var) -> [(Vec<Var>, Term); 2] {
        let (terms, length) = (&mut *self.terms, BLOCK as usize);
        let blocks = (terms.size(long) - 1) / length;
        let (digits, rest) =
            (vec![terms.fresh(blocks), terms.fresh(length)], terms.fresh(terms.size(long) - blocks * length));
        let parts = [terms.natural(blocks * length), terms.variable(rest)];
        let [head, tail] =
            [terms.position(&digits), terms.add(&parts)].map(|value| terms.substitute(term, &[(long, value)]));
        [(digits, head), (vec![rest], tail)]
    }

    /// Whether a term is only enclosed when its variables are in the middle of their ranges.
    pub(in crate::evaluate) fn looks_inexact(&mut self, term: Term) -> Result<bool, Stop> {
        let scope = self.scope(term);
        let middle: Vec<usize> = scope.iter().map(|&variable| self.terms.size(variable) / 2).collect();
        Ok(matches!(self.with(&scope, &middle, |this| this.value(term))?, Scalar::Ball(_)))
    }

    fn enumerate(&mut self, variables: &[Var], body: Term, scope: &[Var], fold: Fold) -> Result<Vec<Scalar>, Stop> {
        let combine = match fold {
            Fold::Sum => Numbers::add,
            Fold::Product => Numbers::mul,
            Fold::All => Numbers::and,
            Fold::Max => Numbers::max,
        };
        let join = |numbers: &Numbers<'a>, a: Vec<Scalar>, b: Vec<Scalar>| {
            a.iter().zip(&b).map(|(a, b)| combine(numbers, a, b)).collect::<Result<Vec<_>, _>>()
        };
        if let Some((&long, others)) =
            variables.split_last().filter(|(long, _)| self.terms.size(**long) as u128 > MAX_PIECE)
        {
            let [(digits, head), (rest, tail)] = self.in_blocks(body, long);
            let head = self.enumerate(&[others, &digits].concat(), head, scope, fold)?;
            let tail = self.enumerate(&[others, &rest].concat(), tail, scope, fold)?;
            return join(&self.numbers, head, tail);
        }
        let (outer, inner) = variables.split_at(self.outer_count(variables, self.terms.count(scope)));
        let (over, block) = ([scope, inner].concat(), self.terms.count(inner) as usize);
        let mut tree = Balanced::default();
        let suits_columns = fold == Fold::Sum && scope.is_empty() && block >= LEAST_COLUMN && self.suits_columns(body);
        // Columns are for sums that are not exact anyway, as one of their terms or an earlier block shows.
        let mut is_inexact = suits_columns && self.looks_inexact(body)?;
        self.walk(outer, Duration::ZERO, |this, _| {
            if is_inexact && let Some(sum) = this.column_sum(body, inner)? {
                return tree.push(vec![sum], |a, b| join(&this.numbers, a, b)).map(ControlFlow::Continue);
            }
            let values = this.tabulate(body, &over)?;
            let reduce = |chunk: &[Scalar]| this.numbers.balanced(chunk.iter().cloned(), combine).transpose();
            let part = values.chunks(block).filter_map(reduce).collect::<Result<Vec<_>, _>>()?;
            is_inexact = suits_columns && matches!(part[0], Scalar::Ball(_));
            tree.push(part, |a, b| join(&this.numbers, a, b)).map(ControlFlow::Continue)
        })?;
        Ok(tree.finish(|a, b| join(&self.numbers, a, b))?.expect("every variable has a value"))
    }
}
