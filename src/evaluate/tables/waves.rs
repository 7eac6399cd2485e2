//! A wave function that a sum reads at many configurations, as a local energy does, is tabulated once.
//!
//! `psi(flip(s, j))` is another term than `psi(s)`, but its small tables are the same up to a
//! [relabelling](crate::sweep::relabelling) of the spins. So it is read from the same long table, in another order.

use crate::budget::Stop;
use crate::evaluate::sums::lowering::Grain;
use crate::evaluate::sums::sweeping::Sweep;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::Function;
use crate::number::parts::Parts;
use crate::sweep::{Product, Rows, Summand, relabelling};
use crate::term::{KnownWave, Node, Relation, Term, Var};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// The configurations of a wave function that is tabulated.
const CONFIGURATIONS: RangeInclusive<u128> = 1 << 10..=1 << 24;
/// What one entry of a table takes while it is made.
const ENTRY_BYTES: u128 = 128;

/// A term as a product of what tables hold, and of the rest.
pub(in crate::evaluate) struct Wave {
    views: Vec<View>,
    rest: Term,
}

/// Where a factor of a wave function is in a table.
struct View {
    table: Parts,
    /// For each free variable of the wave function, what each of its values adds to the place.
    steps: Vec<Vec<usize>>,
    is_conjugated: bool,
}

impl Evaluator<'_> {
    /// The wave functions in a term that no contraction makes cheap, if all its variables are open.
    pub(in crate::evaluate) fn dense_waves(&mut self, term: Term) -> Result<Vec<Term>, Stop> {
        let count = self.width(term);
        if self.terms.free(term).len() < 3
            || count < *CONFIGURATIONS.start()
            || self.layer_of(term) > 0
            || !self.suits_columns(term)
        {
            return Ok(Vec::new());
        }
        let waves = self.waves_in(term);
        let Some(&first) = waves.first() else { return Ok(waves) };
        let networks = self.lower(first, Grain::Tables)?;
        Ok(if 64.0 * self.least_work(&networks) >= count as f64 { waves } else { Vec::new() })
    }

    /// The parts of a term, itself included, that have many factors and all its variables. The innermost come first.
    fn waves_in(&self, term: Term) -> Vec<Term> {
        let parts = self.terms.subterms(&[term], |part| self.terms.free(part) == self.terms.free(term));
        let mut waves = Vec::from_iter(parts.into_iter().filter(|&part| self.has_many_factors(part)));
        waves.sort_unstable();
        waves
    }

    /// Whether the first of some wave functions has a table, from which columns are then read.
    pub(in crate::evaluate) fn has_table(&mut self, waves: &[Term]) -> Result<bool, Stop> {
        Ok(waves.first().map(|&wave| self.views(wave)).transpose()?.flatten().is_some())
    }

    /// The column of a wave function, or of an exponential beside one, if it can be read from tables.
    pub(super) fn wave_column(
        &mut self,
        term: Term,
        over: &[Var],
        known: &mut FxHashMap<Term, Parts>,
    ) -> Result<Option<Parts>, Stop> {
        let is_factor = matches!(self.terms.node(term), Node::Apply(Function::Exp, _)) && !self.terms.waves.is_empty();
        if !is_factor && !self.has_many_factors(term) {
            return Ok(None);
        }
        let Some(wave) = self.views(term)? else { return Ok(None) };
        let rest = (wave.rest != Term::ONE).then(|| self.column(wave.rest, over, known)).transpose()?;
        let free = self.terms.free(term);
        let column = |View { table, steps, is_conjugated }: &View| {
            let fixed = |(variable, steps): (&Var, &Vec<usize>)| self.fixed.get(variable).map_or(0, |at| steps[at.1]);
            let mut places = vec![free.iter().zip(steps).map(fixed).sum::<usize>()];
            for variable in over.iter().rev() {
                let (own, length) = (free.binary_search(variable).ok().map(|at| &steps[at]), places.len());
                for value in 1..self.terms.size(*variable) {
                    places.extend_from_within(..length);
                    places[value * length..].iter_mut().for_each(|place| *place += own.map_or(0, |steps| steps[value]));
                }
                places[..length].iter_mut().for_each(|place| *place += own.map_or(0, |steps| steps[0]));
            }
            let column = table.picked(&places);
            if *is_conjugated { column.conj() } else { column }
        };
        Ok(wave.views.iter().map(column).chain(rest).reduce(|a, b| a.times(&b)))
    }

    /// The table of a comparison with a wave function, if columns tell the sides apart at every entry.
    pub(in crate::evaluate) fn compared_in_columns(
        &mut self,
        term: Term,
        relation: Relation,
        [a, b]: [Term; 2],
    ) -> Result<Option<Vec<Scalar>>, Stop> {
        if self.width(term) < *CONFIGURATIONS.start() || !self.suits_columns(term) {
            return Ok(None);
        }
        if !self.tabulated.contains_key(&term) {
            let waves = self.unfixed(|this| this.dense_waves(term))?;
            let has_table = self.has_table(&waves)?;
            self.tabulated.insert(term, has_table);
        }
        if !self.tabulated[&term] {
            return Ok(None);
        }
        let (over, difference) = (self.scope(term), self.terms.sub(a, b));
        let Parts(re, im) = self.column(difference, &over, &mut FxHashMap::default())?;
        self.numbers.note_enclosures(re.count() as u32);
        let truth = |place: usize| {
            let differs = || im.as_ref().filter(|_| relation == Relation::Equal)?.at(place).sign();
            re.at(place).sign().or_else(differs).map(|sign: Ordering| Scalar::from_truth(Some(relation.holds(sign))))
        };
        Ok((0..re.count()).map(truth).collect())
    }

    /// The factors of a term, if they have tables.
    fn views(&mut self, term: Term) -> Result<Option<Rc<Wave>>, Stop> {
        if !self.views.contains_key(&term) {
            let free = self.terms.free(term);
            let fits = free.len() > 2 && CONFIGURATIONS.contains(&self.terms.count(free));
            let views = if fits { self.unfixed(|this| this.new_views(term))? } else { None };
            self.views.insert(term, views);
        }
        Ok(self.views[&term].clone())
    }

    fn new_views(&mut self, term: Term) -> Result<Option<Rc<Wave>>, Stop> {
        // A short product is written out among the other wave functions that it multiplies.
        let items = if let Node::Mul(items) = self.terms.node(term) { items.to_vec() } else { vec![term] };
        let has_wave = |&item: &Term| item != term && !self.waves_in(item).is_empty();
        let (rest, own): (Vec<Term>, Vec<Term>) = items.into_iter().partition(has_wave);
        let (rest, own) = (self.terms.mul(&rest), self.terms.mul(&own));
        let sweep = if self.terms.free(own) == self.terms.free(term) { self.as_rows(own)? } else { None };
        let Some(Sweep { sizes, products, summand, is_cyclotomic: false, .. }) = sweep else {
            return Ok(None);
        };
        let mut views = Vec::new();
        for (product, is_conjugated) in summand.factors {
            let Some(view) = self.table_of(&products[product], &sizes)? else { return Ok(None) };
            views.push(View { is_conjugated, ..view });
        }
        Ok(Some(Wave { views, rest }.into()))
    }

    /// Where a product is in a table. One is made if none is known and it fits.
    fn table_of(&mut self, product: &Product, sizes: &[usize]) -> Result<Option<View>, Stop> {
        let precision = self.numbers.effort.precision;
        self.terms.waves.retain(|known| known.precision == precision);
        let read = |known: &KnownWave| {
            let steps = relabelling(product, &known.product, sizes)?;
            Some(View { table: known.table.clone(), steps, is_conjugated: false })
        };
        if let Some(found) = self.terms.waves.iter().filter(|known| known.sizes == sizes).find_map(read) {
            return Ok(Some(found));
        }
        let entries = self.terms.waves.iter().map(|known| &known.sizes[..]).chain([sizes]);
        let entries: u128 = entries.map(|sizes| sizes.iter().product::<usize>() as u128).sum();
        if entries * ENTRY_BYTES > u128::from(self.numbers.budget.memory() / 2) {
            return Ok(None);
        }
        let (products, summand) = (vec![product.clone()], Summand { factors: vec![(0, false)] });
        let sweep = Sweep { sizes: sizes.to_vec(), rows: Rows::All, products, summand, is_cyclotomic: false };
        let Some(table) = self.rows_in_columns(sweep)? else { return Ok(None) };
        self.terms.waves.push(KnownWave { product: product.clone(), sizes: sizes.to_vec(), precision, table });
        Ok(self.terms.waves.last().and_then(read))
    }
}
