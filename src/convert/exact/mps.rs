//! An MPS as an exact machine of two hidden layers.

use super::effects::{Effects, Fraction, Polynomial};
use super::gadgets::PRECISION;
use super::table;
use crate::budget::{Budget, Stop};
use crate::convert::linear::Linear;
use crate::convert::piece::Piece;
use crate::convert::sites::{Site, Sites};
use crate::convert::{Output, Refusal, require};
use crate::model::{Entry, Model, Mps};
use crate::number::Rational;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The memory of one weight: built, written, and read back.
const WEIGHT_BYTES: u128 = 512;

pub(in crate::convert) fn convert(mps: &Mps, output: &mut Output, budget: &Budget) -> Result<(), Refusal> {
    let mut sites = Sites::new(mps, budget)?;
    let mut entries = sites.kinds.iter_mut().flat_map(|site| &mut site.tensor.entries);
    entries.try_for_each(|entry| settle_zero(entry, budget))?;
    let pieces = sites.kinds.par_iter().map(|site| Ok(site.piece(&table::piece(&site.table(), budget)?)));
    let pieces = pieces.collect::<Result<Vec<_>, Refusal>>()?;
    let weights: Vec<usize> =
        pieces.iter().map(|piece| piece.units.iter().map(|unit| 2 + unit.weights.len()).sum()).collect();
    budget.allow(sites.order.iter().map(|&kind| WEIGHT_BYTES * (4 + weights[kind]) as u128).sum())?;
    let assembly = sites.assembly(&pieces);

    let written = assembly.pieces_of(&output.write_machine(Model::Rbm(assembly.machine()), budget)?)?;
    let proof = |&(at, site, piece): &(usize, &Site, &Piece)| {
        prove(site, piece, budget).map_err(|refusal| refusal.within(&format!("tensor {at}")))
    };
    sites.pairs(&written).0.par_iter().try_for_each(proof)?;
    output
        .note("certified: every tensor is proved equal to the sum over its hidden spins, so the amplitudes are equal");
    Ok(())
}

/// Replaces an expression that the engine proves to be 0.
fn settle_zero(entry: &mut Entry, budget: &Budget) -> Result<(), Refusal> {
    if entry.fraction().is_none() && !entry.ball(PRECISION, budget)?.excludes_zero() {
        let value = entry.evaluate(true, 1, budget).ok().and_then(|number| number.exact?.as_rational());
        *entry = value.map_or(entry.clone(), Entry::from);
    }
    Ok(())
}

/// Proves that the piece, summed over the bits of the visible spin, is the site's tensor padded with zeros.
///
/// At each point the piece is a fraction times the exponential of a sum of logarithms. Where the entry is 0, every such
/// fraction must be. Elsewhere exactly one is not, and the logarithms must cancel against it and the entry.
pub(in crate::convert) fn prove(site: &Site, piece: &Piece, budget: &Budget) -> Result<(), Refusal> {
    let Effects { exponent, fractions, constraints } = Effects::of(piece, budget)?;
    let (first, physical) = (site.first_bit(), site.bits[0]);
    let exponents = values(exponent, first, site.width(), budget)?;
    for (value, visible) in site.values.iter().enumerate() {
        let codes = if first == 0 { value..value + 1 } else { 0..1 << physical };
        for bonds in 0..1 << (site.width() - physical) {
            budget.poll()?;
            let mut terms = Vec::new();
            for x in codes.clone().map(|code| code | bonds << physical) {
                let bit = |spin: usize| x >> (spin - first) & 1;
                let spin = |spin: usize| if spin == 0 { visible } else { &piece.values[spin][bit(spin)] };
                if constraints.iter().all(|constraint| constraint.holds(spin)) {
                    terms.extend(product(&fractions, bit)?.map(|fraction| (x, fraction)));
                }
            }
            let entry = site.entry(value, bonds);
            let is_equal = match &terms[..] {
                [(x, fraction)] if entry != Entry::ZERO => {
                    let mut ratio = Linear::logarithm(&fraction.clone().into());
                    ratio.add_all(&exponents[*x], &Rational::ONE);
                    ratio.add_all(&Linear::logarithm(&entry), &(-1).into());
                    ratio.exponential(budget)?.is_some_and(|ratio| ratio.is_one())
                }
                terms => terms.is_empty() && entry == Entry::ZERO,
            };
            let (row, column) = (bonds % (1 << site.bits[1]), bonds >> site.bits[1]);
            require(is_equal, || format!("the entry [{value}, {row}, {column}] is not proved equal"))?;
        }
    }
    Ok(())
}

/// The product of the fractions at some bits, unless it is 0.
fn product(fractions: &[Fraction], bit: impl Fn(usize) -> usize) -> Result<Option<Rational>, Stop> {
    let mut counts = BTreeMap::new();
    for Fraction { first, ratios } in fractions {
        let term = ratios.iter().filter(|ratio| bit(ratio.0) == 1).fold(first.clone(), |term, ratio| &term * &ratio.1);
        let value = &term + &Rational::ONE;
        if value.is_zero() {
            return Ok(None);
        }
        *counts.entry(value).or_insert(0) += 1;
    }
    counts.iter().try_fold(Rational::ONE, |product, (value, &count)| Ok(&product * &value.pow(count)?)).map(Some)
}

/// The polynomial at each value of the `width` bits from the spin `first` on.
///
/// The highest bit goes first. That undoes the steps of [`table`] one by one, so the sums stay short.
fn values(polynomial: Polynomial, first: usize, width: usize, budget: &Budget) -> Result<Vec<Linear>, Stop> {
    let mut values = vec![Linear::default(); 1 << width];
    for (spins, coefficient) in polynomial {
        values[spins.iter().map(|spin| 1 << (spin - first)).sum::<usize>()] = coefficient;
    }
    for bit in (0..width).rev() {
        for low in (0..values.len()).filter(|x| x >> bit & 1 == 0) {
            budget.poll()?;
            let (a, b) = (std::mem::take(&mut values[low]), std::mem::take(&mut values[low | 1 << bit]));
            for (x, sign) in [(low, 1), (low | 1 << bit, -1)] {
                values[x] = a.clone();
                values[x].add_all(&b, &sign.into());
                values[x].open(1);
            }
        }
    }
    Ok(values)
}
