//! Sums in which every spin meets every other, restated for [`crate::sweep`].
//!
//! No order of contraction helps there, so each row is visited. A hidden spin that meets only visible ones is summed
//! within its row, a linear constraint picks the rows, and spins that a row number spells become variables of their own.

use super::lowering::Grain;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::{Ball, Function, Rational};
use crate::sweep::{self, Block, Product, Rows, Summand, Table};
use crate::term::{Fold, Node, Relation, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The most values of the hidden spins of one block.
const MAX_HIDDEN: u128 = 16;
const MAX_ROWS: u128 = 1 << 48;
const MAX_TABLE: u128 = 1 << 10;
/// The most values of a spin that a row number spells.
const MAX_SPELLED_VALUES: usize = 8;
/// A variable with so many values may be a row number.
const MANY_ROWS: usize = 64;
/// The most factors in one term of an observable.
const MAX_DEGREE: usize = 8;
/// The most addends that get a sweep each.
const MAX_ADDENDS: usize = 256;
/// The most other sums that share one pass over the rows.
pub(in crate::evaluate) const MAX_FUSED: usize = 32;

/// A sum as a sweep.
pub(in crate::evaluate) struct Sweep {
    pub sizes: Vec<usize>,
    pub rows: Rows,
    pub products: Vec<Product>,
    pub summand: Summand,
    /// Whether every table holds cyclotomic numbers, so that contraction would be exact.
    pub is_cyclotomic: bool,
}

impl Sweep {
    /// About how many seconds it takes.
    pub fn cost(&self, bits: u32) -> f64 {
        sweep::cost(&self.sizes, &self.products, &self.rows, bits)
    }
}

fn same_rows(a: &Rows, b: &Rows) -> bool {
    match (a, b) {
        (Rows::All, Rows::All) => true,
        (Rows::Constrained { weights: a, total: x }, Rows::Constrained { weights: b, total: y }) => a == b && x == y,
        (Rows::Listed(a), Rows::Listed(b)) => a == b,
        _ => false,
    }
}

fn same_balls(a: &Product, b: &Product) -> bool {
    fn all<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    }
    let same_table =
        |a: &Table, b: &Table| a.scope == b.scope && all(&a.entries, &b.entries, |a, b| a.encloses(b) && b.encloses(a));
    all(&a.blocks, &b.blocks, |a, b| all(&a.terms, &b.terms, |a, b| all(a, b, same_table)))
}

impl Evaluator<'_> {
    /// Runs a sweep, and with it those of the same rows that will be asked for.
    pub(in crate::evaluate) fn run_sweep(&mut self, own: Term, first: Sweep) -> Result<Scalar, Stop> {
        let Sweep { sizes, rows, mut products, summand, is_cyclotomic } = first;
        let may_enclose = self.numbers.effort.terms == 0;
        let (mut summands, mut others) = (vec![summand], Vec::new());
        let mut siblings = self
            .terms
            .subterms(&self.terms.wanted, |term| self.terms.has_binders(term) && self.terms.free(term).is_empty());
        siblings.retain(|&term| {
            let Node::Fold(Fold::Sum, variables, _) = self.terms.node(term) else { return false };
            let is_alike =
                variables.iter().map(|&variable| self.terms.size(variable)).take(sizes.len()).eq(sizes.iter().copied());
            is_alike && may_enclose && term != own && self.terms.is_constant(term) && self.recall_sum(term).is_none()
        });
        for sibling in siblings.into_iter().take(MAX_FUSED) {
            let Node::Fold(_, variables, body) = self.terms.node(sibling).clone() else { continue };
            let is_alike = |other: &Sweep| other.sizes == sizes && same_rows(&other.rows, &rows);
            let Some(other) = self.as_sweep(&variables, body)?.filter(is_alike) else { continue };
            // A sweep holds for any numbers in its balls, so two sums can share a product whose balls agree. Two
            // products of one sum cannot: the sweep would take them for the same number.
            let mut places: Vec<usize> = Vec::new();
            for product in other.products {
                let known = (0..products.len())
                    .find(|place| !places.contains(place) && same_balls(&products[*place], &product));
                places.push(known.unwrap_or_else(|| {
                    products.push(product);
                    products.len() - 1
                }));
            }
            summands
                .push(Summand { factors: other.summand.factors.iter().map(|&(k, conj)| (places[k], conj)).collect() });
            others.push(sibling);
        }
        let (seconds, budget) = (sweep::cost(&sizes, &products, &rows, self.aim), self.numbers.budget);
        if seconds > 4.0 * rayon::current_num_threads() as f64 * budget.remaining().as_secs_f64() {
            return Err(Stop::Limit(format!(
                "no plan is cheaper than a sweep of about {seconds:.0} seconds (see --timeout)"
            )));
        }
        self.explanation.push(format!("swept {} sums over {} spins to {} bits", summands.len(), sizes.len(), self.aim));
        self.numbers.note_enclosures(if is_cyclotomic { 1 } else { u32::MAX });
        let mut sums =
            sweep::sweep(&sizes, &products, &summands, &rows, self.aim, budget)?.into_iter().map(Scalar::from);
        let sum = sums.next().expect("there is a summand");
        others.into_iter().zip(sums).for_each(|(term, value)| self.keep_sum(term, &value));
        Ok(sum)
    }

    /// The sum of `body` as one sum for each of its wide addends, if a sweep does the last of those within `seconds`.
    pub(in crate::evaluate) fn swept_addends(
        &mut self,
        variables: &[Var],
        body: Term,
        seconds: f64,
    ) -> Result<Option<Scalar>, Stop> {
        let addends = self.wide_addends(body);
        let is_quick = |sweep: Sweep, aim| !sweep.is_cyclotomic && sweep.cost(aim) < seconds;
        match addends[..] {
            [_, .., last] if self.as_sweep(variables, last)?.is_some_and(|sweep| is_quick(sweep, self.aim)) => {}
            _ => return Ok(None),
        }
        let sums: Vec<Term> = addends.iter().map(|&addend| self.terms.fold(Fold::Sum, variables, addend)).collect();
        let total = self.terms.add(&sums);
        let wanted = std::mem::replace(&mut self.terms.wanted, sums);
        let value = self.value(total);
        self.terms.wanted = wanted;
        value.map(Some)
    }

    /// Terms whose sum is `term`, with its first sum of wide terms multiplied out. A guard stays on each.
    fn wide_addends(&mut self, term: Term) -> Vec<Term> {
        match self.terms.node(term).clone() {
            Node::Add(items) if items.iter().any(|&item| self.width(item) > MAX_TABLE) => {
                let (wide, narrow): (Vec<Term>, Vec<Term>) =
                    items.iter().partition(|&&item| self.width(item) > MAX_TABLE);
                if wide.len() > MAX_ADDENDS {
                    return vec![term];
                }
                let mut addends = Vec::from_iter((!narrow.is_empty()).then(|| self.terms.add(&narrow)));
                for item in wide {
                    addends.extend(if addends.len() < MAX_ADDENDS { self.wide_addends(item) } else { vec![item] });
                }
                addends
            }
            // The factors of a long product are those of one wave function.
            Node::Mul(items) if items.len() <= 8 => {
                let split =
                    |place: usize| Some((place, self.wide_addends(items[place]))).filter(|found| found.1.len() > 1);
                let Some((place, addends)) = (0..items.len()).find_map(split) else { return vec![term] };
                let product = |addend| self.terms.mul(&[&items[..place], &[addend], &items[place + 1..]].concat());
                addends.into_iter().map(product).collect()
            }
            Node::If(guard, value, Term::ZERO) => self
                .wide_addends(value)
                .into_iter()
                .map(|addend| self.terms.choose(guard, addend, Term::ZERO))
                .collect(),
            _ => vec![term],
        }
    }

    /// Whether one of the variables may number rows of spins.
    pub(in crate::evaluate) fn has_row_number(&self, variables: &[Var]) -> bool {
        variables.iter().any(|&variable| self.terms.size(variable) >= MANY_ROWS)
    }

    /// The sum of `body` over `variables` as a sweep, if it has that form.
    pub(in crate::evaluate) fn as_sweep(&mut self, variables: &[Var], body: Term) -> Result<Option<Sweep>, Stop> {
        let (mut visible, mut optional, mut body, mut rows) = (Vec::new(), variables.to_vec(), body, Rows::All);
        if let Some(place) = variables.iter().position(|&variable| self.terms.size(variable) >= MANY_ROWS) {
            let Some(spelled) = self.spelled_spins(optional.remove(place), body)? else { return Ok(None) };
            (visible, body, rows) = spelled;
        } else if let Node::If(guard, value, Term::ZERO) = *self.terms.node(body)
            && let Some(constraint) = self.constraint(guard, variables)?
        {
            (visible, body, rows) = (std::mem::take(&mut optional), value, constraint);
        } else if self.has_conjugate_state(body)
            && let Some(sweep) = self.sweep_over(variables.to_vec(), &[], body, Rows::All)?
        {
            return Ok(Some(sweep));
        }
        self.sweep_over(visible, &optional, body, rows)
    }

    /// Whether a factor is the conjugate of a function of all the spins, which other factors and sums may then share.
    fn has_conjugate_state(&mut self, body: Term) -> bool {
        let mut bases = Vec::new();
        self.bases(body, false, &mut bases);
        bases.iter().any(|&(base, is_conjugated)| is_conjugated && self.scope(base) == self.scope(body))
    }

    /// `body` with its short sums written out where they depend on a row number, so that they show the row's spins.
    fn with_spins_written(&mut self, number: Var, body: Term) -> Term {
        let depends = |term: Term| self.terms.has_binders(term) && self.terms.free(term).contains(&number);
        let (mut replacements, mut folds) = (Vec::new(), self.terms.subterms(&[body], depends));
        folds.retain(|&term| match self.terms.node(term) {
            Node::Fold(Fold::Sum, bound, inner) => {
                let is_stored = |part: &Term| matches!(self.terms.node(*part), Node::Packed(..));
                let parts = self.terms.subterms(&[*inner], |part| self.terms.free(part).contains(&number));
                self.terms.count(bound) <= MAX_TABLE && !self.terms.has_binders(*inner) && parts.iter().any(is_stored)
            }
            _ => false,
        });
        for term in folds {
            let Node::Fold(_, bound, inner) = self.terms.node(term).clone() else { continue };
            let addends = self.terms.instances(inner, &bound);
            replacements.push((term, self.terms.add(&addends)));
        }
        self.terms.replace(body, &replacements)
    }

    /// The sweep of `body` over rows of `visible`. Each of `optional` is summed too, within a row or as one more of those.
    pub(in crate::evaluate) fn sweep_over(
        &mut self,
        mut visible: Vec<Var>,
        optional: &[Var],
        body: Term,
        rows: Rows,
    ) -> Result<Option<Sweep>, Stop> {
        let (body, observables) = self.without_observables(body)?;
        let observed = self.terms.free_in_any(&observables.concat());
        let mut bases: Vec<Term> = Vec::new();
        let mut factors = Vec::new();
        if optional.is_empty() {
            self.bases(body, false, &mut factors)
        } else {
            factors.push((body, false))
        }
        let place = |(base, is_conjugated): (Term, bool)| {
            bases.extend((!bases.contains(&base)).then_some(base));
            (bases.iter().position(|&known| known == base).expect("it is there"), is_conjugated)
        };
        let mut summand = Summand { factors: factors.into_iter().map(place).collect() };
        let mut networks = Vec::new();
        for base in bases {
            let Ok([network]) = <[_; 1]>::try_from(self.lower(base, Grain::Structure)?) else { return Ok(None) };
            networks.push(network);
        }
        let mut layouts = Vec::new();
        for network in &networks {
            let mut hidden = [optional, &network.bound].concat();
            if matches!(rows, Rows::All) && !optional.is_empty() {
                visible = self.take_visible(&mut hidden, &observed, &network.factors);
            }
            let Some(blocks) = self.blocks(&hidden, &network.factors) else { return Ok(None) };
            layouts.push(blocks);
        }
        if !matches!(rows, Rows::Listed(_)) && self.terms.count(&visible) > MAX_ROWS
            || visible.iter().any(|&v| self.terms.size(v) > 256)
        {
            return Ok(None);
        }
        let numbers: FxHashMap<Var, usize> = visible.iter().copied().zip(0..).collect();
        let (mut products, mut is_cyclotomic) = (Vec::new(), true);
        for layout in layouts {
            let block =
                |(hidden, factors): (Vec<Var>, Vec<Term>)| self.block(&hidden, &factors, &numbers, &mut is_cyclotomic);
            products.push(Product { blocks: layout.into_iter().map(block).collect::<Result<_, _>>()? });
        }
        for addends in observables {
            if addends
                .iter()
                .any(|&addend| self.open_variables(addend).any(|variable| !numbers.contains_key(&variable)))
            {
                return Ok(None);
            }
            let mut terms = Vec::new();
            for addend in addends {
                terms.extend(self.block(&[], &[addend], &numbers, &mut is_cyclotomic)?.terms);
            }
            summand.factors.push((products.len(), false));
            products.push(Product { blocks: vec![Block { terms }] });
        }
        let sizes = visible.iter().map(|&variable| self.terms.size(variable)).collect();
        Ok(Some(Sweep { sizes, rows, products, summand, is_cyclotomic }))
    }

    /// Takes out of a product the long sums of narrow terms, such as an energy. Each is one block, given by its terms.
    fn without_observables(&mut self, body: Term) -> Result<(Term, Vec<Vec<Term>>), Stop> {
        let Node::Mul(items) = self.terms.node(body).clone() else { return Ok((body, Vec::new())) };
        let (mut rest, mut observables) = (Vec::new(), Vec::new());
        for &item in items.iter() {
            // A long product stays whole inside another, and multiplying out its sums would take exponential time.
            let may_be_one = self.width(item) > MAX_TABLE
                && !matches!(self.terms.node(item), Node::Mul(_))
                && self.degree(item, &self.scope(item), &mut FxHashMap::default()) <= MAX_DEGREE;
            let addends = if may_be_one { self.exponent_parts(item)? } else { Vec::new() };
            match addends.len() > 1 && addends.iter().all(|&addend| self.width(addend) <= MAX_HIDDEN) {
                true => observables.push(addends),
                false => rest.push(item),
            }
        }
        Ok((self.terms.mul(&rest), observables))
    }

    /// The most factors that depend on `spins` in one term of the sum that multiplying out would give.
    fn degree(&self, term: Term, spins: &[Var], known: &mut FxHashMap<Term, usize>) -> usize {
        if !self.terms.free(term).iter().any(|variable| spins.binary_search(variable).is_ok()) {
            return 0;
        }
        if let Some(&degree) = known.get(&term) {
            return degree;
        }
        let node = self.terms.node(term);
        let degrees = node.children().into_iter().map(|child| self.degree(child, spins, known));
        let degree = match node {
            Node::Mul(_) => degrees.fold(0, usize::saturating_add),
            _ => degrees.fold(1, usize::max),
        };
        known.insert(term, degree);
        degree
    }

    /// The body as a product of terms and their conjugates. All the plain narrow factors make one term.
    fn bases(&mut self, term: Term, is_conjugated: bool, found: &mut Vec<(Term, bool)>) {
        match self.terms.node(term).clone() {
            Node::Apply(Function::Conj, inner) => self.bases(inner, !is_conjugated, found),
            Node::Pow(base, exponent) if let Some((inner, 1)) = self.as_norm_power(base, exponent) => {
                [false, true].into_iter().for_each(|flag| self.bases(inner, flag, found));
            }
            Node::Mul(items) => {
                let all = self.scope(term).len();
                let (whole, rest): (Vec<Term>, Vec<Term>) =
                    items.iter().partition(|&&item| self.scope(item).len() == all && all > 2);
                if whole.is_empty() || whole.len() > 4 {
                    return found.push((term, is_conjugated));
                }
                whole.into_iter().for_each(|item| self.bases(item, is_conjugated, found));
                found.extend((!rest.is_empty()).then(|| (self.terms.mul(&rest), is_conjugated)));
            }
            _ => found.push((term, is_conjugated)),
        }
    }

    /// Leaves in `variables` some that meet no other there, the latest first, and returns the rest.
    fn take_visible(&self, variables: &mut Vec<Var>, observed: &[Var], factors: &[Term]) -> Vec<Var> {
        let mut neighbours = FxHashMap::<Var, Vec<Var>>::default();
        for scope in factors.iter().map(|&factor| self.scope(factor)) {
            scope.iter().for_each(|&variable| neighbours.entry(variable).or_default().extend(&scope));
        }
        let mut hidden = FxHashSet::default();
        for variable in variables.iter().rev().filter(|variable| !observed.contains(variable)) {
            let meets_hidden = neighbours.get(variable).into_iter().flatten().any(|other| hidden.contains(other));
            hidden.extend((!meets_hidden && self.terms.size(*variable) as u128 <= MAX_HIDDEN).then_some(*variable));
        }
        variables.extract_if(.., |variable| !hidden.contains(variable)).collect()
    }

    /// The factors, gathered by the hidden variables that join them, unless a block or a table is too large.
    pub(in crate::evaluate) fn blocks(&self, hidden: &[Var], factors: &[Term]) -> Option<Vec<(Vec<Var>, Vec<Term>)>> {
        let mut places: FxHashMap<Var, usize> = hidden.iter().copied().zip(1..).collect();
        let mut blocks: Vec<(Vec<Var>, Vec<Term>)> = vec![Default::default()];
        blocks.extend(hidden.iter().map(|&variable| (vec![variable], Vec::new())));
        for &factor in factors {
            let joined: BTreeSet<usize> =
                self.scope(factor).iter().filter_map(|variable| places.get(variable).copied()).collect();
            let first = joined.first().copied().unwrap_or(0);
            for &other in joined.iter().skip(1) {
                let (variables, factors) = std::mem::take(&mut blocks[other]);
                places.extend(variables.iter().map(|&variable| (variable, first)));
                blocks[first].0.extend(variables);
                blocks[first].1.extend(factors);
            }
            blocks[first].1.push(factor);
            (self.terms.count(&blocks[first].0) <= MAX_HIDDEN && self.width(factor) <= MAX_TABLE).then_some(())?;
        }
        blocks.retain(|(variables, factors)| !variables.is_empty() || !factors.is_empty());
        Some(blocks)
    }

    fn block(
        &mut self,
        hidden: &[Var],
        factors: &[Term],
        numbers: &FxHashMap<Var, usize>,
        is_cyclotomic: &mut bool,
    ) -> Result<Block, Stop> {
        let mut terms = vec![Vec::with_capacity(factors.len()); self.terms.count(hidden) as usize];
        for &factor in factors {
            let mut own = self.scope(factor);
            own.retain(|variable| !hidden.contains(variable));
            let values = self.tabulate(factor, &[hidden, &own].concat())?;
            *is_cyclotomic &= values.iter().all(|value| matches!(value, Scalar::Rational(_) | Scalar::Cyclotomic(_)));
            for (term, values) in terms.iter_mut().zip(values.chunks(self.terms.count(&own) as usize)) {
                let entries: Vec<Ball> = values.iter().map(|value| self.numbers.ball(value).into_owned()).collect();
                term.push(Table { scope: own.iter().map(|variable| numbers[variable]).collect(), entries });
            }
        }
        Ok(Block { terms })
    }

    /// The rows that a guard allows, if it sets a sum of fractions, each of one variable, to a constant.
    fn constraint(&mut self, guard: Term, variables: &[Var]) -> Result<Option<Rows>, Stop> {
        let Node::Compare(Relation::Equal, a, b) = *self.terms.node(guard) else { return Ok(None) };
        let difference = self.terms.sub(a, b);
        let mut weights: Vec<Vec<Rational>> =
            variables.iter().map(|&v| vec![Rational::ZERO; self.terms.size(v)]).collect();
        for part in self.exponent_parts(difference)? {
            let scope = self.scope(part);
            let place = match scope[..] {
                [] => 0,
                [only] => {
                    variables.iter().position(|&variable| variable == only).expect("the sum has no other variable")
                }
                _ => return Ok(None),
            };
            for (weight, value) in weights[place].iter_mut().zip(self.tabulate(part, &[variables[place]])?) {
                let Scalar::Rational(value) = value else { return Ok(None) };
                *weight = &*weight + &value;
            }
        }
        let denominator = weights
            .iter()
            .flatten()
            .fold(1.into(), |all: num_bigint::BigInt, w| num_integer::lcm(all, w.denom().into_owned()));
        let whole =
            |weight: &Rational| (weight * &Rational::from(denominator.clone())).to_i64().filter(|n| n.abs() < 1 << 32);
        let weights: Option<Vec<Vec<i64>>> = weights.iter().map(|row| row.iter().map(whole).collect()).collect();
        Ok(weights.map(|weights| Rows::Constrained { weights, total: 0 }))
    }

    /// If `body` depends on `number` only through terms with few values: a variable for each of those, the body in
    /// terms of them, and their values in each row.
    fn spelled_spins(&mut self, number: Var, body: Term) -> Result<Option<(Vec<Var>, Term, Rows)>, Stop> {
        let (mut spins, body) = (Vec::new(), self.with_spins_written(number, body));
        if !self.find_spins(number, body, &mut FxHashMap::default(), &mut spins)? || spins.len() < 4 {
            return Ok(None);
        }
        let count = self.terms.size(number);
        self.numbers.budget.allow(count as u128 * spins.len() as u128)?;
        let (mut variables, mut replacements, mut rows) = (Vec::new(), Vec::new(), vec![0; count * spins.len()]);
        for (place, (spin, values, column)) in spins.iter().enumerate() {
            variables.push(self.terms.fresh(values.len()));
            let values = values.iter().map(|value| self.terms.number(value.clone())).collect();
            let position = self.terms.variable(variables[place]);
            replacements.push((*spin, self.terms.select(position, values)));
            rows[place..].iter_mut().step_by(spins.len()).zip(column).for_each(|(cell, &value)| *cell = value);
        }
        Ok(Some((variables, self.terms.replace(body, &replacements), Rows::Listed(rows))))
    }

    /// Whether spins, which are added to `spins` with their values and the place of each row's, cover every use of `number`.
    fn find_spins(
        &mut self,
        number: Var,
        term: Term,
        covered: &mut FxHashMap<Term, bool>,
        spins: &mut Vec<(Term, Vec<Rational>, Vec<u8>)>,
    ) -> Result<bool, Stop> {
        if self.terms.free(term).binary_search(&number).is_err() {
            return Ok(true);
        }
        if let Some(&known) = covered.get(&term) {
            return Ok(known);
        }
        let children = self.terms.node(term).children();
        let mut is_covered = !children.is_empty();
        for child in children {
            is_covered &= self.find_spins(number, child, covered, spins)?;
        }
        if !is_covered && self.scope(term).len() == 1 && !matches!(self.terms.node(term), Node::Matrix(..)) {
            let spin = self.few_values(term, number, MAX_SPELLED_VALUES)?;
            is_covered = spin.is_some();
            spins.extend(spin.map(|(values, column)| (term, values, column)));
        }
        covered.insert(term, is_covered);
        Ok(is_covered)
    }
}
