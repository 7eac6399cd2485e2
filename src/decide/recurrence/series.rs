//! Terms as sums of transfer matrices, of which only the sizes are kept.
//!
//! A *strand* is a product of matrices along the chain, one for each site, that depend on the spins read there. A
//! series is any linear function of the entries of some strands, whose coefficients may depend on the ends. So a sum of
//! series has the strands of both, and a product has the tensor products of their strands.

use super::Reader;
use super::local::Footprint;
use crate::number::{Function, Rational};
use crate::term::{Fold, Link, Node, Relation, Term, Terms, Var};
use std::collections::{BTreeMap, BTreeSet};

const MAX_STRANDS: usize = 1 << 12;

/// A tensor product of atoms, each a number and whether it is conjugated. Equal keys mean equal matrices.
type Key = Vec<(u32, bool)>;

#[derive(Clone, Debug)]
struct Strand {
    size: u128,
    footprint: Footprint,
    /// The finite variables on which its matrices may depend.
    variables: BTreeSet<Var>,
}

/// A series divided by the product of some terms.
#[derive(Clone, Debug)]
pub(super) struct Series {
    strands: BTreeMap<Key, Strand>,
    divisors: Vec<Term>,
}

impl Series {
    /// What depends on the ends alone.
    pub fn unit() -> Series {
        let strand = Strand { size: 1, footprint: Footprint::default(), variables: BTreeSet::new() };
        Series { strands: [(Key::new(), strand)].into(), divisors: Vec::new() }
    }

    pub fn numerator(self) -> Series {
        Series { divisors: Vec::new(), ..self }
    }

    /// The size of all its strands together.
    pub fn order(&self) -> u128 {
        self.strands.values().fold(0, |sum, strand| sum.saturating_add(strand.size))
    }

    /// Any linear function of two series with the same divisors.
    pub fn or(mut self, other: &Series) -> Series {
        self.strands.extend(other.strands.clone());
        self
    }

    pub fn times(&self, other: &Series) -> Option<Series> {
        (self.strands.len() * other.strands.len() <= MAX_STRANDS).then_some(())?;
        let mut strands = BTreeMap::new();
        for ((a_key, a), (b_key, b)) in self.strands.iter().flat_map(|a| other.strands.iter().map(move |b| (a, b))) {
            let mut key = [&a_key[..], b_key].concat();
            key.sort_unstable();
            let (footprint, variables) = (a.footprint.clone().join(&b.footprint), &a.variables | &b.variables);
            strands.insert(key, Strand { size: a.size.saturating_mul(b.size), footprint, variables });
        }
        Some(Series { strands, divisors: [&self.divisors[..], &other.divisors].concat() })
    }

    /// The conjugate of the numerator.
    pub fn conjugate(&self) -> Series {
        let conjugate = |(key, strand): (&Key, &Strand)| {
            let mut key: Key = key.iter().map(|&(atom, is_conjugated)| (atom, !is_conjugated)).collect();
            key.sort_unstable();
            (key, strand.clone())
        };
        Series { strands: self.strands.iter().map(conjugate).collect(), divisors: Vec::new() }
    }

    /// Makes a new atom of each strand that `change` alters.
    fn altered(self, atoms: &mut u32, mut change: impl FnMut(&mut Strand) -> bool) -> Series {
        let alter = |(key, mut strand): (Key, Strand)| {
            *atoms += 1;
            (if change(&mut strand) { vec![(*atoms, false)] } else { key }, strand)
        };
        Series { strands: self.strands.into_iter().map(alter).collect(), ..self }
    }

    /// The sum over a chain: each matrix also carries the elements that are read on both sides of a cut.
    pub fn summed_over_chain(self, chain: Var, states: usize, atoms: &mut u32) -> Series {
        self.altered(atoms, |strand| {
            let memory = strand.footprint.0.remove(&chain).map_or(0, |reads| reads.memory());
            strand.size = strand.size.saturating_mul((states as u128).saturating_pow(memory));
            true
        })
    }
}

impl Reader<'_> {
    /// The series of one new strand, whose matrices depend on no finite variables but those of `term`.
    pub(super) fn atom(&mut self, term: Term, size: usize, footprint: Footprint) -> Series {
        self.atoms += 1;
        let strand =
            Strand { size: size as u128, footprint, variables: self.terms.free(term).iter().copied().collect() };
        Series { strands: [(vec![(self.atoms, false)], strand)].into(), divisors: Vec::new() }
    }

    /// The series of a term that has no divisors.
    pub(super) fn whole_series(&mut self, term: Term) -> Option<Series> {
        self.series(term).filter(|series| series.divisors.is_empty())
    }

    pub(super) fn series(&mut self, term: Term) -> Option<Series> {
        if let Some(known) = self.series.get(&term) {
            return known.clone();
        }
        self.budget.poll().ok()?;
        let series = self.sites(term).is_empty().then_some(()).and_then(|()| {
            self.read_series(term)
                .or_else(|| self.automaton(term).map(|(states, reads)| self.atom(term, states, reads)))
        });
        self.series.insert(term, series.clone());
        series
    }

    fn product(&mut self, factors: &[Term]) -> Option<Series> {
        factors.iter().try_fold(Series::unit(), |product, &factor| product.times(&self.series(factor)?))
    }

    /// A product in which equal factors are gathered, since the square of `1/sqrt(N)` is a series and that is not.
    fn product_of_powers(&mut self, factors: &[Term]) -> Option<Series> {
        let power = |run: &[Term]| {
            let count = self.terms.natural(run.len());
            self.terms.pow(run[0], count)
        };
        let powers: Vec<Term> = factors.chunk_by(Term::eq).map(power).collect();
        self.product(&powers)
    }

    /// Any linear function of some terms that have no divisors.
    fn any_of(&mut self, terms: &[Term]) -> Option<Series> {
        terms[1..].iter().try_fold(self.whole_series(terms[0])?, |all, &term| Some(all.or(&self.whole_series(term)?)))
    }

    fn read_series(&mut self, term: Term) -> Option<Series> {
        use Function::*;
        if self.is_local(term) {
            return Some(Series::unit());
        }
        // A running sum is the corner of a product of triangular 2 x 2 matrices.
        if let Some(footprint) = self.additive(term) {
            return Some(self.atom(term, 2, footprint));
        }
        match self.terms.node(term).clone() {
            Node::Add(items) => items[1..].iter().try_fold(self.series(items[0])?, |sum, &item| self.sum(sum, item)),
            Node::Mul(items) => self.product(&items).or_else(|| self.product_of_powers(&items)),
            Node::And(items) => self.product(&items),
            Node::Not(truth) => self.any_of(&[Term::ONE, truth]),
            Node::If(condition, a, b) => {
                let branches = self.any_of(&[a, b])?;
                Some(self.whole_series(condition)?.times(&branches)?.or(&self.whole_series(b)?))
            }
            Node::Select(index, items) if self.is_local(index) => self.any_of(&items),
            Node::Compare(Relation::Equal, value, Term::ZERO) => {
                let nonzero = self.is_nonzero(value)?;
                self.any_of(&[Term::ONE, nonzero])
            }
            Node::Apply(Exp, exponent) => self.additive(exponent).map(|footprint| self.atom(term, 1, footprint)),
            Node::Apply(Cos | Sin | Cosh | Sinh, argument) => {
                let footprint = self.additive(argument)?;
                Some(self.atom(term, 2, footprint))
            }
            Node::Apply(Conj, inner) => {
                let series = self.series(inner)?;
                let divisors = series.divisors.iter().map(|&divisor| self.terms.apply(Conj, divisor)).collect();
                Some(Series { divisors, ..series.conjugate() })
            }
            Node::Apply(Re | Im, inner) => self.whole_series(inner).map(|series| series.conjugate().or(&series)),
            Node::Apply(Sqrt, base) => {
                let half = self.terms.fraction(1, 2);
                self.power(term, base, half)
            }
            Node::Pow(base, exponent) => self.power(term, base, exponent),
            Node::Fold(fold, variables, body) => self.folded(term, fold, &variables, body),
            Node::Chain(Link::Entry(_), whole) => self.series(whole[0]),
            Node::Chain(Link::Product(side), each) => {
                let Node::Fold(_, variables, tuple) = self.terms.node(each[0]).clone() else { return None };
                let footprint = self.at_each_site(self.only_marker(&variables)?, tuple)?;
                Some(self.atom(term, side, footprint))
            }
            Node::Chain(Link::Power(side), operands) => {
                let exponent = self.affine(operands[1]).filter(|exponent| exponent.per_length > Rational::ZERO)?;
                self.repeats(&exponent)?;
                self.settles_in_sign(&exponent)?;
                let footprint = self.footprint(operands[0])?;
                Some(self.atom(term, side, footprint))
            }
            _ => None,
        }
    }

    /// A sum of fractions, over the divisors of both.
    fn sum(&mut self, first: Series, second: Term) -> Option<Series> {
        let second = self.series(second)?;
        let (mut only_first, mut only_second) = (first.divisors.clone(), Vec::new());
        for &divisor in &second.divisors {
            match only_first.iter().position(|&other| other == divisor) {
                Some(place) => drop(only_first.remove(place)),
                None => only_second.push(divisor),
            }
        }
        let divisors = [&first.divisors[..], &only_second].concat();
        let (first, second) = (first.times(&self.product(&only_second)?)?, second.times(&self.product(&only_first)?)?);
        Some(Series { divisors, ..first.or(&second) })
    }

    fn power(&mut self, term: Term, base: Term, exponent: Term) -> Option<Series> {
        if self.is_local(base) {
            // A power of 0 is 0 or 1, and changes only where the exponent passes 0.
            match self.affine(exponent) {
                Some(growth) if !growth.is_bounded() => self.settles_in_sign(&growth)?,
                _ => {}
            }
            let footprint = self.additive(exponent)?.join(&self.footprint(base)?);
            return Some(self.atom(term, 1, footprint));
        }
        self.is_local(exponent).then_some(())?;
        if let Some(inward) = self.power_inward(base, exponent) {
            return self.series(inward);
        }
        self.small_power(base, exponent).or_else(|| self.even_power(base, exponent))
    }

    /// An even power of a square root, or of the modulus of a product, without the root or factor by factor.
    fn even_power(&mut self, base: Term, exponent: Term) -> Option<Series> {
        let terms = &mut *self.terms;
        let half = Some(terms.as_number(exponent)? * &Rational::new(1, 2)).filter(Rational::is_integer)?;
        let plain = match *terms.node(base) {
            Node::Apply(Function::Sqrt, inner) => {
                let half = terms.number(half);
                terms.pow(inner, half)
            }
            Node::Apply(Function::Abs, inner) if let Node::Mul(factors) = terms.node(inner).clone() => {
                let moduli: Vec<Term> = factors.iter().map(|&factor| terms.apply(Function::Abs, factor)).collect();
                let modulus = terms.mul(&moduli);
                terms.pow(modulus, exponent)
            }
            _ => return None,
        };
        self.series(plain)
    }

    /// A whole power as a product or a divisor.
    fn small_power(&mut self, base: Term, exponent: Term) -> Option<Series> {
        let n = self.terms.as_number(exponent)?.to_i64().filter(|n| n.abs() <= 8)?;
        let factors = match *self.terms.node(base) {
            Node::Apply(Function::Abs, inner) if n % 2 == 0 => {
                [inner, self.terms.apply(Function::Conj, inner)].repeat(n.unsigned_abs() as usize / 2)
            }
            _ => vec![base; n.unsigned_abs() as usize],
        };
        if n > 0 {
            return self.product(&factors);
        }
        factors.iter().try_for_each(|&factor| self.whole_series(factor).map(drop))?;
        Some(Series { divisors: factors, ..Series::unit() })
    }

    /// The same power taken inside a product: right for a whole exponent, and for positive factors.
    fn power_inward(&mut self, base: Term, exponent: Term) -> Option<Term> {
        let terms = &mut *self.terms;
        let is_whole = terms.facts(exponent).integer;
        match terms.node(base).clone() {
            Node::Mul(items) if is_whole || items.iter().all(|&item| terms.facts(item).positive()) => {
                let powers: Vec<Term> = items.iter().map(|&item| terms.pow(item, exponent)).collect();
                Some(terms.mul(&powers))
            }
            Node::Fold(Fold::Product, variables, body) if is_whole || terms.facts(body).positive() => {
                let power = terms.pow(body, exponent);
                Some(terms.fold(Fold::Product, &variables, power))
            }
            Node::Pow(inner, first) if is_whole || terms.facts(inner).positive() && terms.facts(first).real => {
                let both = terms.mul(&[first, exponent]);
                Some(terms.pow(inner, both))
            }
            Node::Apply(Function::Exp, first) if is_whole || terms.facts(first).real => {
                let both = terms.mul(&[first, exponent]);
                Some(terms.apply(Function::Exp, both))
            }
            _ => None,
        }
    }

    /// A truth that holds exactly where a product is not 0, once the chain is long.
    fn is_nonzero(&mut self, value: Term) -> Option<Term> {
        let plain = self.terms.is_nonzero(value);
        if self.is_local(plain) {
            return Some(plain);
        }
        match self.terms.node(value).clone() {
            Node::Mul(items) => {
                let each = items.iter().map(|&item| self.is_nonzero(item)).collect::<Option<Vec<_>>>()?;
                Some(self.terms.and(&each))
            }
            Node::Fold(Fold::Product, variables, body) => {
                let each = self.is_nonzero(body)?;
                Some(self.terms.fold(Fold::All, &variables, each))
            }
            Node::Apply(Function::Abs | Function::Conj | Function::Sqrt, inner) => self.is_nonzero(inner),
            Node::Pow(base, exponent) => {
                let options = [self.is_nonzero(base)?, self.terms.equal(exponent, Term::ZERO)];
                Some(self.terms.or(&options))
            }
            _ => None,
        }
    }

    fn folded(&mut self, term: Term, fold: Fold, variables: &[Var], body: Term) -> Option<Series> {
        let is_marker = |terms: &Terms, variable: Var| terms.size(variable) == Terms::MARKER;
        match fold {
            Fold::Product | Fold::All if variables.iter().any(|&variable| is_marker(self.terms, variable)) => {
                let footprint = self.at_each_site(self.only_marker(variables)?, body)?;
                Some(self.atom(term, 1, footprint))
            }
            Fold::Product | Fold::All if self.terms.count(variables) <= 16 => {
                let factors = self.terms.instances(body, variables);
                self.product(&factors)
            }
            Fold::Sum => {
                // Loops over sites come innermost, and must make a running sum.
                let is_site = |variable: &Var| is_marker(self.terms, *variable) && self.states(*variable).is_none();
                let (sites, outer): (Vec<Var>, Vec<Var>) = variables.iter().partition(|variable| is_site(variable));
                let mut series = match sites[..] {
                    [] => self.series(body)?,
                    [site] => self.sum_over_sites(site, body)?,
                    _ => return None,
                };
                for &variable in outer.iter().rev() {
                    series
                        .divisors
                        .iter()
                        .all(|&divisor| !self.terms.free(divisor).contains(&variable))
                        .then_some(())?;
                    let size = self.terms.size(variable) as u128;
                    series = match self.states(variable) {
                        Some(states) => series.summed_over_chain(variable, states, &mut self.atoms),
                        None => series.altered(&mut self.atoms, |strand| {
                            let depends = strand.variables.remove(&variable);
                            strand.size = strand.size.saturating_mul(if depends { size } else { 1 });
                            depends
                        }),
                    };
                }
                Some(series)
            }
            _ => None,
        }
    }

    /// A sum over sites of a local term, or of one whose shifts span few dimensions, times a series that has no site.
    fn sum_over_sites(&mut self, site: Var, body: Term) -> Option<Series> {
        let (moving, still): (Vec<Term>, Vec<Term>) = match self.terms.node(body) {
            Node::Mul(items) => items.iter().partition(|&&item| self.terms.free(item).contains(&site)),
            _ if self.terms.free(body).contains(&site) => (vec![body], Vec::new()),
            _ => (Vec::new(), vec![body]),
        };
        let moving = self.terms.mul(&moving);
        let (dimension, footprint) = match self.at_each_site(site, moving) {
            Some(footprint) => (1, footprint),
            None => self.shifts_along(site, moving)?,
        };
        self.atom(moving, 2 * dimension, footprint).times(&self.product(&still)?)
    }
}
