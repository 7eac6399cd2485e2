//! The tables as doubles of moderate size, with the facts on which the error bounds rest.
//!
//! Powers of two are taken out of each table and collected in one exponent for each product.

use super::limbs::{normal_limbs, operation_error};
use super::simplify::{conjugate_pair, may_vanish};
use super::{Block, Product, Table};
use crate::number::doubles::{ROUNDING, exponent_of, two_to};
use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

/// A product of some of a term's factors is 0, or within this many bits of 1.
const TERM_BITS: i32 = 300;

/// A table of approximations.
pub struct Factor {
    pub scope: SmallVec<[usize; 2]>,
    /// The normal limbs of the real and of the imaginary part.
    pub entries: SmallVec<[[[f64; 3]; 2]; 2]>,
    /// The true entries are within this share of these.
    error: f64,
    /// Of the entries other than 0.
    moduli: Span,
}

/// Bounds of a positive quantity, but for a relative `2^-20`.
#[derive(Clone, Copy)]
pub struct Span {
    pub least: f64,
    pub greatest: f64,
}

/// A product of factors.
pub struct Term {
    pub factors: Vec<Factor>,
    /// The term stands for itself and its conjugate, so twice its real part counts. The 2 is among the factors.
    pub paired: bool,
    /// The power of two taken out.
    exponent: i64,
    /// Of the whole product.
    moduli: Span,
    /// Of the product of any of the factors.
    partial: Span,
}

/// How the error of a block is bounded, given the relative error of its terms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Nothing cancels, so the error is relative.
    Steady,
    /// The terms hardly vary in modulus, so one absolute error serves every row.
    Level,
    /// The moduli of the terms are added up in each row.
    Varying,
}

/// A [`Block`] in doubles, which is `2^exponent` times the sum of its terms.
pub struct Sum {
    pub terms: Vec<Term>,
    pub kind: Kind,
    exponent: i64,
}

/// A [`Product`] in doubles, which is `2^exponent` times that of its sums. The steady ones come first.
pub struct Chain {
    pub sums: Vec<Sum>,
    pub exponent: i64,
}

/// All the products.
pub struct Model {
    pub chains: Vec<Chain>,
    /// Whether any sum needs complex arithmetic.
    pub complex: bool,
}

impl Span {
    pub const ONE: Span = Span::at(1.0);

    const fn at(value: f64) -> Self {
        Span { least: value, greatest: value }
    }

    pub fn times(self, other: Span) -> Self {
        Span { least: self.least * other.least, greatest: self.greatest * other.greatest }
    }

    pub fn hull(self, other: Span) -> Self {
        Span { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) }
    }

    pub fn is_within(self, bits: i32) -> bool {
        self.least >= two_to((-bits).into()) && self.greatest <= two_to(bits.into())
    }
}

impl Factor {
    /// The table divided by a power of two, and its exponent; none if the entries are not finite or too far apart.
    fn new(table: &Table) -> Option<(Self, i64)> {
        let mut nonzero = SmallVec::<[_; 4]>::new();
        for (place, entry) in table.entries.iter().enumerate() {
            let mut doubles = entry.to_doubles()?;
            // The radius is at least the width, so it covers this. It lets nearly real tables use real arithmetic.
            if !entry.im().excludes_zero() {
                doubles.im = [0.0; 3];
            }
            if !entry.is_exact_zero() && !may_vanish(entry) {
                nonzero.push((place, doubles));
            }
        }
        let exponent = nonzero.iter().map(|(_, doubles)| doubles.exponent).max().unwrap_or(0);
        let (mut entries, mut error, mut moduli): (SmallVec<_>, _, _) =
            (smallvec![[[0.0; 3]; 2]; table.entries.len()], 0.0f64, None);
        for (place, doubles) in nonzero {
            let [re, im] = [doubles.re, doubles.im].map(normal_limbs);
            let modulus = (re[0] * re[0] + im[0] * im[0]).sqrt();
            if exponent - doubles.exponent > 2 * i64::from(TERM_BITS) || modulus < 0.25 {
                return None;
            }
            let scale = two_to(doubles.exponent - exponent);
            entries[place] = [re, im].map(|part| part.map(|limb| limb * scale));
            error = error.max(doubles.radius / modulus);
            moduli = Some(Span::at(modulus * scale)).map(|span| span.hull(moduli.unwrap_or(span)));
        }
        Some((Factor { scope: table.scope[..].into(), entries, error, moduli: moduli.unwrap_or(Span::ONE) }, exponent))
    }

    fn power_of_two(exponent: i64) -> Self {
        let value = two_to(exponent);
        Factor {
            scope: SmallVec::new(),
            entries: smallvec![[[value, 0.0, 0.0], [0.0; 3]]],
            error: 0.0,
            moduli: Span::at(value),
        }
    }

    fn is_real(&self) -> bool {
        self.entries.iter().all(|[_, im]| im[0] == 0.0)
    }
}

impl Term {
    const ONE: Term = Term { factors: Vec::new(), paired: false, exponent: 0, moduli: Span::ONE, partial: Span::ONE };

    fn new(tables: &[Table]) -> Option<Self> {
        let mut term = Term { factors: Vec::with_capacity(tables.len() + 1), ..Term::ONE };
        for table in tables {
            term.push_centred(Factor::new(table)?);
            term.partial.is_within(TERM_BITS).then_some(())?;
        }
        Some(term)
    }

    /// Multiplies by a factor, scaled so that the moduli of the product stay centred on 1.
    fn push_centred(&mut self, (mut factor, exponent): (Factor, i64)) {
        let Span { least, greatest } = self.moduli.times(factor.moduli);
        let shift = (exponent_of(least * greatest) + 1).div_euclid(2);
        let scale = two_to(-shift);
        factor.entries.as_flattened_mut().as_flattened_mut().iter_mut().for_each(|limb| *limb *= scale);
        factor.moduli = factor.moduli.times(Span::at(scale));
        self.exponent += exponent + shift;
        self.push(factor);
    }

    fn push(&mut self, factor: Factor) {
        self.moduli = self.moduli.times(factor.moduli);
        self.partial = self.partial.times(factor.moduli.hull(Span::ONE));
        self.factors.push(factor);
    }

    pub fn is_real(&self) -> bool {
        self.factors.iter().all(Factor::is_real)
    }

    fn is_nonnegative(&self) -> bool {
        self.is_real() && self.factors.iter().flat_map(|factor| &factor.entries).all(|[re, _]| re[0] >= 0.0)
    }

    fn is_level(&self) -> bool {
        self.moduli.greatest <= 2.0 * self.moduli.least
    }
}

impl Sum {
    fn new(mut terms: Vec<Term>) -> Option<Self> {
        let exponent = terms.iter().map(|term| term.exponent).max()?;
        for term in &mut terms {
            let shift = term.exponent - exponent + i64::from(term.paired);
            if shift != 0 {
                term.push(Factor::power_of_two(shift));
            }
            term.partial.is_within(TERM_BITS).then_some(())?;
        }
        let kind = if terms.iter().any(|term| term.paired) {
            Kind::Level
        } else if terms.len() == 1 || terms.iter().all(Term::is_nonnegative) {
            Kind::Steady
        } else if terms.iter().all(Term::is_level) {
            Kind::Level
        } else {
            Kind::Varying
        };
        Some(Sum { terms, kind, exponent })
    }

    /// The block in real arithmetic, if its mirrored terms are conjugate products of phases of single variables.
    fn paired(Block { terms }: &Block) -> Option<Self> {
        terms.iter().flatten().all(|table| table.scope.len() <= 1).then_some(())?;
        let pair = |k: usize| {
            let mirror = terms.len() - 1 - k;
            let term = Term::new(&conjugate_pair(&terms[k], &terms[mirror])?).filter(Term::is_level)?;
            (term.is_real() == (k == mirror)).then_some(Term { paired: k != mirror, ..term })
        };
        Sum::new((0..terms.len().div_ceil(2)).map(pair).collect::<Option<_>>()?)
    }

    /// Bounds of the sum of the moduli of the terms, unless that is 0.
    pub fn moduli(&self) -> Span {
        let least = self.terms.iter().map(|term| term.moduli.least).fold(f64::INFINITY, f64::min);
        Span { least, greatest: self.terms.iter().map(|term| term.moduli.greatest).sum() }
    }

    /// A bound of the computed sum's error, as a share of the moduli of its terms, valid if it is below `2^-10`.
    ///
    /// Each factor brings its own error, the limbs dropped from it, and one multiplication. Each term brings one
    /// addition, and a paired one another addition and a multiplication. With `s <= 2^-10` the sum of these,
    /// `prod(1 + e) - 1 <= 1.001 s`, whether that is taken as a share of the true or of the computed moduli.
    pub fn error(&self, limbs: usize, complex: bool) -> f64 {
        let dropped = 1.02 * (0..limbs).map(|_| ROUNDING).product::<f64>();
        let of_term = |term: &Term| {
            let each = dropped + operation_error(limbs, complex || term.paired);
            term.factors.iter().map(|factor| factor.error + each).sum::<f64>()
        };
        let joining: f64 = self.terms.iter().map(|term| if term.paired { 3.0 } else { 1.0 }).sum();
        1.01 * (self.terms.iter().map(of_term).fold(0.0, f64::max) + joining * operation_error(limbs, complex))
    }
}

impl Chain {
    fn new(product: &Product) -> Option<Self> {
        let (single, several): (Vec<&Block>, Vec<&Block>) = product.blocks.iter().partition(|b| b.terms.len() == 1);
        // The blocks of one term are regrouped into as few as the range of doubles allows.
        let mut terms: Vec<Term> = Vec::new();
        for table in single.iter().flat_map(|block| &block.terms[0]) {
            let factor = Factor::new(table)?;
            let has_room = |term: &Term| term.partial.times(factor.0.moduli.hull(Span::ONE)).is_within(TERM_BITS - 4);
            if !terms.last().is_some_and(has_room) {
                terms.push(Term::ONE);
            }
            terms.last_mut()?.push_centred(factor);
        }
        let sum = |block: &&Block| {
            Sum::paired(block)
                .or_else(|| Sum::new(block.terms.iter().map(|term| Term::new(term)).collect::<Option<_>>()?))
        };
        let mut sums: Vec<Sum> = several.par_iter().map(sum).collect::<Option<_>>()?;
        for term in terms {
            sums.push(Sum::new(vec![term])?);
        }
        sums.sort_by_key(|sum| sum.kind);
        Some(Chain { exponent: sums.iter().map(|sum| sum.exponent).sum(), sums })
    }
}

impl Model {
    /// None if floats cannot hold the tables, or never reach so many bits.
    pub fn for_bits(products: &[Product], bits: u32) -> Option<Self> {
        (bits <= 150).then_some(())?;
        let mut model = Model { chains: products.iter().map(Chain::new).collect::<Option<_>>()?, complex: false };
        let complex = model.terms().any(|term| !term.paired && !term.is_real());
        model.complex = complex;
        Some(model)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.chains.iter().flat_map(|chain| &chain.sums).flat_map(|sum| &sum.terms)
    }
}
