//! Local terms with no basis around them: the sizes of their sites, and their expansion in operator strings.
//!
//! On a site of d values, the identity, `E00 - Ekk` for 0 < k < d, and `Ejk` for j != k are a basis of the matrices. Their
//! products over the sites, the *strings*, are a basis of the operators, so two sums of local terms are equal just if they
//! have the same coefficients. As with Pauli's strings, the work does not grow with the sites that a term leaves alone, and
//! Jordan and Wigner's sign is one string: `create(2)` is `(E00 - E11) (E00 - E11) E10`.

use super::local::{Factor, Product, products};
use super::{Expanded, Expander, Value, error};
use crate::number::Rational;
use crate::syntax::Span;
use crate::term::Term;
use num_integer::Roots;
use std::collections::BTreeMap;

/// An element of a site's basis: `[0, 0]` is the identity, `[k, k]` is `E00 - Ekk`, and any other is `Ejk`.
type Letter = [usize; 2];
/// The sites on which a string is not the identity.
type OperatorString = BTreeMap<usize, Letter>;
type Expansion = BTreeMap<OperatorString, Term>;
/// The number of values of each site.
pub(super) type Sizes = BTreeMap<usize, usize>;

const IDENTITY: Letter = [0, 0];

/// The sizes that the terms give their sites. Those that only one term on several sites names are alike.
pub(super) fn site_sizes(products: &[Product]) -> Expanded<Sizes> {
    let (mut pending, mut sizes) = (Vec::from_iter(products.iter().flat_map(|product| &product.factors)), Sizes::new());
    while !pending.is_empty() {
        let open =
            |factor: &Factor, sizes: &Sizes| factor.sites.iter().filter(|site| !sizes.contains_key(site)).count();
        let fewest = pending.iter().map(|factor| open(factor, &sizes)).min().unwrap_or(0).max(1);
        let mut later = Vec::new();
        let mut may_guess = true;
        for factor in pending {
            let (count, side) = (open(factor, &sizes), factor.matrix.shape()[0]);
            if count > 1 && !(count == fewest && std::mem::take(&mut may_guess)) {
                later.push(factor);
                continue;
            }
            let states = |sizes: &Sizes| {
                factor
                    .sites
                    .iter()
                    .filter_map(|site| sizes.get(site))
                    .fold(1usize, |all, &size| all.saturating_mul(size))
            };
            let each = (side / states(&sizes)).nth_root(count.max(1) as u32).max(1);
            factor.sites.iter().for_each(|&site| _ = sizes.entry(site).or_insert(each));
            if states(&sizes) != side {
                let sites = &factor.sites;
                return error(
                    factor.span,
                    format!("a matrix of {side} rows does not fit the sites {sites:?}, as the other terms size them"),
                );
            }
        }
        pending = later;
    }
    Ok(sizes)
}

/// `Ejk` in the basis: `E00` is the mean of the identity and all the other diagonal letters.
fn letters_of_unit([j, k]: [usize; 2], size: usize) -> Vec<(Letter, Rational)> {
    if j != k {
        return vec![([j, k], Rational::ONE)];
    }
    (0..size).map(|l| ([l, l], Rational::new(if l == k && k > 0 { 1 - size as i64 } else { 1 }, size as i64))).collect()
}

/// The entries of a letter that are not 0.
fn units_of(letter: Letter, size: usize) -> Vec<([usize; 2], i64)> {
    match letter {
        IDENTITY => (0..size).map(|k| ([k, k], 1)).collect(),
        [j, k] if j == k => vec![([0, 0], 1), ([k, k], -1)],
        _ => vec![(letter, 1)],
    }
}

fn product_of_letters(a: Letter, b: Letter, size: usize) -> Vec<(Letter, Rational)> {
    if a == IDENTITY {
        return vec![(b, Rational::ONE)];
    }
    let mut sum = BTreeMap::new();
    for (([j, inner], left), ([other, k], right)) in
        units_of(a, size).into_iter().flat_map(|a| units_of(b, size).into_iter().map(move |b| (a, b)))
    {
        for (letter, weight) in letters_of_unit([j, k], size).into_iter().filter(|_| inner == other) {
            let total = sum.entry(letter).or_insert(Rational::ZERO);
            *total = &*total + &(&weight * &Rational::from(left * right));
        }
    }
    sum.into_iter().filter(|entry| !entry.1.is_zero()).collect()
}

impl Expander<'_> {
    /// The strings of `a - b` with their coefficients, each written as a local term.
    pub fn local_difference(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<Vec<(Term, String)>> {
        let (expansion, sizes) = self.expanded_difference(a, b, span)?;
        let local = |(site, &letter): (&usize, &Letter)| {
            let (size, units) = (sizes[site], units_of(letter, sizes[site]));
            let entry = |at: usize| {
                units.iter().find(|unit| unit.0 == [at / size, at % size]).map_or(0, |unit| unit.1).to_string()
            };
            format!("on({}, {site})", crate::array::nested(&[size; 2], &Vec::from_iter((0..size * size).map(entry))))
        };
        Ok(expansion
            .into_iter()
            .map(|(string, weight)| (weight, Vec::from_iter(string.iter().map(local)).join(" @ ")))
            .collect())
    }

    pub(super) fn local_equality(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<Term> {
        let (expansion, _) = self.expanded_difference(a, b, span)?;
        let truths = Vec::from_iter(expansion.into_values().map(|weight| self.terms.equal(weight, Term::ZERO)));
        Ok(self.terms.and(&truths))
    }

    fn expanded_difference(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<(Expansion, Sizes)> {
        let all = [products(a, span)?, products(&self.scale(b, Term::MINUS_ONE, span)?, span)?].concat();
        let sizes = site_sizes(&all)?;
        Ok((self.in_strings(&all, &sizes)?, sizes))
    }

    pub(super) fn in_strings(&mut self, products: &[Product], sizes: &Sizes) -> Expanded<Expansion> {
        let mut addends = Vec::new();
        for Product { scale, factors } in products {
            let mut product = Expansion::from([(OperatorString::new(), *scale)]);
            for factor in factors {
                let own = self.factor_in_strings(factor, sizes)?;
                product = self.product_of_strings(&product, &own, sizes)?;
            }
            addends.extend(product);
        }
        self.collected(addends)
    }

    fn collected(&mut self, addends: Vec<(OperatorString, Term)>) -> Expanded<Expansion> {
        self.allow_entries(addends.iter().map(|addend| 1 + addend.0.len()).sum())?;
        let mut groups = BTreeMap::<_, Vec<Term>>::new();
        addends.into_iter().for_each(|(string, weight)| groups.entry(string).or_default().push(weight));
        let sums = groups.into_iter().map(|(string, weights)| (string, self.terms.add(&weights)));
        Ok(sums.filter(|sum| sum.1 != Term::ZERO).collect())
    }

    /// Each string with one more site, or with a new letter on one.
    fn extended(
        &mut self,
        strings: Vec<(OperatorString, Term)>,
        site: usize,
        letters: impl Fn(Letter) -> Vec<(Letter, Rational)>,
    ) -> Expanded<Vec<(OperatorString, Term)>> {
        let mut longer = Vec::new();
        for (mut string, weight) in strings {
            for (letter, factor) in letters(string.remove(&site).unwrap_or(IDENTITY)) {
                self.spend(1 + string.len() / 8)?;
                let (mut string, factor) = (string.clone(), self.terms.number(factor));
                string.extend((letter != IDENTITY).then_some((site, letter)));
                longer.push((string, self.terms.mul(&[factor, weight])));
            }
        }
        Ok(longer)
    }

    /// The entries are strings of matrix units at first, and the basis is changed one site at a time.
    fn factor_in_strings(&mut self, Factor { matrix, sites, .. }: &Factor, sizes: &Sizes) -> Expanded<Expansion> {
        let (side, shape) = (matrix.shape()[0], Vec::from_iter(sites.iter().map(|site| sizes[site])));
        let unit = |at: usize| {
            let [row, column] = [at / side, at % side].map(|place| crate::array::position(place, &shape));
            OperatorString::from_iter(sites.iter().enumerate().map(|(k, &site)| (site, [row[k], column[k]])))
        };
        let entries = self.entries(matrix)?;
        let mut strings = Expansion::from_iter(
            (0..side * side).filter(|&at| entries[at] != Term::ZERO).map(|at| (unit(at), entries[at])),
        );
        for &site in sites {
            let changed = self.extended(Vec::from_iter(strings), site, |unit| letters_of_unit(unit, sizes[&site]))?;
            strings = self.collected(changed)?;
        }
        Ok(strings)
    }

    fn product_of_strings(&mut self, left: &Expansion, right: &Expansion, sizes: &Sizes) -> Expanded<Expansion> {
        self.allow_entries(left.len().saturating_mul(right.len()))?;
        let mut addends = Vec::new();
        for (string, &weight) in right {
            let mut part =
                Vec::from_iter(left.iter().map(|(first, &own)| (first.clone(), self.terms.mul(&[own, weight]))));
            for (&site, &letter) in string {
                part = self.extended(part, site, |own| product_of_letters(own, letter, sizes[&site]))?;
            }
            addends.extend(part);
        }
        self.collected(addends)
    }
}
