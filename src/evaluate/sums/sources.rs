//! The tables of the factors of some networks. One that several factors have is made once, and doubles stay doubles.

use crate::budget::Stop;
use crate::evaluate::tables::packed::Doubles;
use crate::evaluate::{Evaluator, Numbers, Scalar};
use crate::number::{Ball, to_dense};
use crate::term::{Term, Var};
use certensor_dense::{Dense, bits_in};
use rustc_hash::FxHashMap;

/// A table with fewer entries than this is quicker to make than to recognise.
pub(super) const WORTH_SHARING: u128 = 64;

/// The table of a factor, over its open variables.
pub(super) enum Source {
    Doubles(Doubles),
    Scalars(Vec<Scalar>),
}

impl Source {
    /// What holds it, with digits for so many planes.
    pub fn dense(&self, planes: usize, numbers: &Numbers) -> Option<Dense> {
        match self {
            Source::Doubles(Doubles { re, im, .. }) => Some(Dense::from_floats([1, 1, re.len()], re, im.as_deref())),
            Source::Scalars(values) => {
                let bits = bits_in(planes) + 32;
                let ball = |value: &Scalar| match value {
                    Scalar::Rational(value) => Ball::from_rational(value, bits),
                    Scalar::Cyclotomic(value) if bits > numbers.effort.precision => value.enclose(bits),
                    _ => numbers.ball(value).into_owned(),
                };
                to_dense([1, 1, values.len()], &values.iter().map(ball).collect::<Vec<_>>(), planes)
            }
        }
    }

    /// Whether each entry may not be 0.
    pub fn support(&self) -> Vec<bool> {
        match self {
            Source::Doubles(Doubles { re, im, .. }) => {
                (0..re.len()).map(|at| re[at] != 0.0 || im.as_ref().is_some_and(|im| im[at] != 0.0)).collect()
            }
            Source::Scalars(values) => values.iter().map(|value| value.truth() != Some(false)).collect(),
        }
    }

    /// About the bits of its longest entry and the greatest order of a root of unity in it, if it is cyclotomic.
    pub fn exact_size(&self) -> Option<(u64, u64)> {
        match self {
            Source::Doubles(Doubles { re, im, .. }) => {
                let is_short = re.iter().chain(im.iter().flatten()).all(|&x| x == f64::from(x as i16));
                Some((if is_short { 8 } else { 64 }, if im.is_some() { 4 } else { 1 }))
            }
            Source::Scalars(values) => values.iter().try_fold((0, 1), |(bits, order), value| match value {
                Scalar::Rational(value) => Some((value.bits().max(bits), order)),
                Scalar::Cyclotomic(value) => Some((value.bits().max(bits), value.conductor().max(order))),
                _ => None,
            }),
        }
    }
}

#[derive(Default)]
pub(super) struct Sources {
    pub tables: Vec<Source>,
    /// The table of each factor, once its variables have standard names.
    known: FxHashMap<Term, usize>,
    /// The standard name for each place in a scope and each size.
    names: FxHashMap<[usize; 2], Var>,
}

impl Evaluator<'_> {
    /// The number of a factor's table. If it has `shared` entries or more, it is sought among those that are there.
    pub(super) fn source(&mut self, factor: Term, sources: &mut Sources, shared: u128) -> Result<usize, Stop> {
        let (scope, next) = (self.scope(factor), sources.tables.len());
        if self.width(factor) >= shared && !self.terms.has_binders(factor) {
            let name = |(place, &variable): (usize, &Var)| {
                let size = self.terms.size(variable);
                *sources.names.entry([place, size]).or_insert_with(|| self.terms.fresh(size))
            };
            let names: Vec<Var> = scope.iter().enumerate().map(name).collect();
            let standard = self.terms.rename(factor, &scope, &names);
            match *sources.known.entry(standard).or_insert(next) {
                known if known < next => return Ok(known),
                _ => {}
            }
        }
        sources.tables.push(match self.doubles(factor)? {
            Some(doubles) => Source::Doubles(doubles),
            None => Source::Scalars(self.tabulate(factor, &scope)?),
        });
        Ok(next)
    }
}
