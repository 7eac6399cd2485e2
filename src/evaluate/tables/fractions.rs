//! Long tables of index arithmetic in machine words: integers over one denominator, with every step checked.

use super::packed::Doubles;
use super::table::{Scope, Table};
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::{Function, Rational};
use crate::term::{Node, Sparse, Term, Var};
use num_integer::Integer;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// How many values of a long variable are tried first.
const SAMPLE: usize = 64;

/// Distinct values, and the place among them of each entry of a table.
type Few<T> = (Vec<T>, Vec<u8>);

/// Row-major numerators over sorted variables, and a positive denominator.
pub(in crate::evaluate) struct Fractions {
    scope: Scope,
    numerators: Vec<i128>,
    denominator: i128,
}

impl Fractions {
    fn value(&self, numerator: i128) -> Rational {
        match (i64::try_from(numerator), i64::try_from(self.denominator)) {
            (Ok(numerator), Ok(1)) => numerator.into(),
            (Ok(numerator), Ok(denominator)) => Rational::new(numerator, denominator),
            _ => Rational::from_big(numerator.into(), self.denominator.into()),
        }
    }

    /// The table of `convert` of each value, less its floor if `is_periodic`. It is called once for each distinct one.
    pub fn map(
        &self,
        is_periodic: bool,
        mut convert: impl FnMut(Rational) -> Result<Scalar, Stop>,
    ) -> Result<Table, Stop> {
        let mut known = rustc_hash::FxHashMap::default();
        let value = |&numerator: &i128| {
            let whole = if is_periodic { floor(numerator, self.denominator) } else { 0 };
            let numerator = numerator.wrapping_sub(whole.wrapping_mul(self.denominator));
            Ok(match known.entry(numerator) {
                Entry::Occupied(entry) => Scalar::clone(entry.get()),
                Entry::Vacant(entry) => entry.insert(convert(self.value(numerator))?).clone(),
            })
        };
        Ok(Table { scope: self.scope.clone(), values: self.numerators.iter().map(value).collect::<Result<_, _>>()? })
    }

    /// The numerator of each value less its floor, and the denominator, if they fit in words.
    pub fn words(&self) -> impl ExactSizeIterator<Item = Option<(i64, i64)>> {
        let denominator = i64::try_from(self.denominator).ok();
        self.numerators.iter().map(move |&n| Some((i64::try_from(n).ok()?.rem_euclid(denominator?), denominator?)))
    }

    pub fn to_table(&self) -> Table {
        Table { scope: self.scope.clone(), values: self.numerators.iter().map(|&n| self.value(n).into()).collect() }
    }
}

/// Wide division is slow, and seldom needed.
fn floor(numerator: i128, denominator: i128) -> i128 {
    match (i64::try_from(numerator), i64::try_from(denominator)) {
        _ if denominator.count_ones() == 1 => numerator >> denominator.trailing_zeros(),
        (Ok(numerator), Ok(denominator)) => numerator.div_euclid(denominator).into(),
        _ => numerator.div_euclid(denominator),
    }
}

impl Evaluator<'_> {
    /// The table of a term made of sums, products, small powers and floors of fractions, unless a word overflows.
    pub(in crate::evaluate) fn fractions(&mut self, term: Term) -> Option<Rc<Fractions>> {
        let layer = self.layer_of(term);
        if let Some(known) = self.layers[layer].fractions.get(&term) {
            return known.clone();
        }
        let table = self.compute_fractions(term).map(Rc::new);
        let length = table.as_ref().map_or(0, |table| table.numerators.len());
        if length <= 256 || !self.terms.is_used_once(term) || layer + 1 < self.layers.len() {
            self.layers[layer].entries += length as u128 / 4;
            self.layers[layer].fractions.insert(term, table.clone());
        }
        table
    }

    fn compute_fractions(&mut self, term: Term) -> Option<Fractions> {
        let single =
            |numerator, denominator| Fractions { scope: Scope::new(), numerators: vec![numerator], denominator };
        let fraction = |value: &Rational| {
            Some(single(i128::try_from(&*value.numer()).ok()?, i128::try_from(&*value.denom()).ok()?))
        };
        match self.terms.node(term).clone() {
            Node::Number(value) => fraction(&value),
            Node::Variable(variable) => Some(match self.fixed.get(&variable) {
                Some(&(_, value)) => single(value as i128, 1),
                None => Fractions {
                    scope: [variable][..].into(),
                    numerators: (0..self.terms.size(variable) as i128).collect(),
                    denominator: 1,
                },
            }),
            Node::Add(items) => self.join_fractions(&items, single(0, 1), |a, b| {
                let denominator = (a / a.gcd(&b)).checked_mul(b)?;
                let scales = (denominator / a, denominator / b);
                Some((denominator, move |x: i128, y: i128| times(x, scales.0)?.checked_add(times(y, scales.1)?)))
            }),
            Node::Mul(items) => self.product_of_fractions(&items),
            Node::Pow(base, exponent) => {
                let copies = self.terms.as_number(exponent)?.to_usize().filter(|&copies| copies <= 8)?;
                self.product_of_fractions(&vec![base; copies])
            }
            Node::Apply(Function::Floor, inner) => {
                let inner = self.fractions(inner)?;
                let numerators =
                    inner.numerators.iter().map(|&numerator| floor(numerator, inner.denominator)).collect();
                Some(Fractions { scope: inner.scope.clone(), numerators, denominator: 1 })
            }
            Node::Packed(..) if self.terms.facts(term).integer => {
                let Doubles { scope, re, .. } = self.doubles(term).ok()??;
                let numerators =
                    re.iter().map(|&x| (x.abs() < 9e18).then_some((x as i64).into())).collect::<Option<_>>()?;
                Some(Fractions { scope, numerators, denominator: 1 })
            }
            Node::Select(index, items) => {
                let items =
                    items.iter().map(|&item| fraction(self.terms.as_number(item)?)).collect::<Option<Vec<_>>>()?;
                let denominator = items
                    .iter()
                    .try_fold(1, |all: i128, item| (all / all.gcd(&item.denominator)).checked_mul(item.denominator))?;
                let items = items
                    .iter()
                    .map(|item| times(item.numerators[0], denominator / item.denominator))
                    .collect::<Option<Vec<_>>>()?;
                let index = self.fractions(index).filter(|index| index.denominator == 1)?;
                let item = |&position: &i128| items.get(usize::try_from(position).ok()?).copied();
                Some(Fractions {
                    scope: index.scope.clone(),
                    numerators: index.numerators.iter().map(item).collect::<Option<_>>()?,
                    denominator,
                })
            }
            _ => None,
        }
    }

    pub(in crate::evaluate) fn product_of_fractions(&mut self, factors: &[Term]) -> Option<Fractions> {
        let one = Fractions { scope: Scope::new(), numerators: vec![1], denominator: 1 };
        self.join_fractions(factors, one, |a, b| Some((a.checked_mul(b)?, times)))
    }

    /// Folds tables. From two denominators, `rule` gives the new one and what to do with the numerators.
    fn join_fractions<F: Fn(i128, i128) -> Option<i128>>(
        &mut self,
        items: &[Term],
        mut total: Fractions,
        rule: impl Fn(i128, i128) -> Option<(i128, F)>,
    ) -> Option<Fractions> {
        let mut tables = items.iter().map(|&item| self.fractions(item)).collect::<Option<Vec<_>>>()?;
        tables.sort_by(|a, b| a.scope.iter().rev().cmp(b.scope.iter().rev()));
        for table in tables {
            self.numbers.budget.poll().ok()?;
            let (denominator, combine) = rule(total.denominator, table.denominator)?;
            let scope = super::table::union([&total.scope, &table.scope]);
            let spread =
                |own: &Fractions| (own.scope != scope).then(|| super::table::places(&own.scope, &scope, self.terms));
            if let Some(places) = spread(&total) {
                total.numerators = places.into_iter().map(|place| total.numerators[place as usize]).collect();
            }
            let places = spread(&table);
            for (entry, value) in total.numerators.iter_mut().enumerate() {
                *value =
                    combine(*value, table.numerators[places.as_ref().map_or(entry, |places| places[entry] as usize)])?;
            }
            (total.scope, total.denominator) = (scope, denominator);
        }
        Some(total)
    }

    /// The distinct values of a term of one variable, and the place of each of its values among them, if they are at
    /// most `most` fractions.
    pub(in crate::evaluate) fn few_values(
        &mut self,
        term: Term,
        variable: Var,
        most: usize,
    ) -> Result<Option<Few<Rational>>, Stop> {
        fn distinct<T: PartialEq>(values: impl Iterator<Item = Option<T>>, most: usize) -> Option<Few<T>> {
            let mut seen = Vec::new();
            let mut place = |value: T| {
                let place = seen.iter().position(|known| *known == value).unwrap_or(seen.len());
                seen.extend((place == seen.len()).then_some(value));
                (place < most).then_some(place as u8)
            };
            let places = values.map(|value| place(value?)).collect::<Option<_>>()?;
            Some((seen, places))
        }
        if let Node::Sparse(Sparse::Digit { basis, site }, row) = self.terms.node(term)
            && let (Node::Variable(_), digits) =
                (self.terms.node(row[0]), &self.terms.sparse.digits(*basis)[*site as usize])
            && digits.len() == self.terms.size(variable)
        {
            let count = digits.iter().max().map_or(0, |&top| usize::from(top) + 1);
            if count <= most {
                let values = (0..count as i64).map(Rational::from).collect();
                return Ok(Some((values, digits.iter().map(|&digit| digit as u8).collect())));
            }
        }
        // Most terms that have too many values show that in their first few.
        if self.terms.size(variable) > 64 * SAMPLE {
            let short = self.terms.fresh(SAMPLE);
            let sample = self.terms.rename(term, &[variable], &[short]);
            if self.few_values(sample, short, most)?.is_none() {
                return Ok(None);
            }
        }
        self.allow(self.width(term))?;
        if let Some(table) = self.fractions(term) {
            let found = distinct(table.numerators.iter().copied().map(Some), most);
            return Ok(
                found.map(|(values, places)| (values.into_iter().map(|value| table.value(value)).collect(), places))
            );
        }
        Ok(distinct(self.tabulate(term, &[variable])?.iter().map(|value| value.as_rational().cloned()), most))
    }
}

/// A checked product that is quick for the usual short operands.
fn times(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}
