//! The machines of Theorems D.3 to D.9, over spins that are all 0 or 1, with their weights rounded.

use crate::budget::Budget;
use crate::convert::Refusal;
use crate::convert::exact::gadgets::pair_weights;
use crate::convert::piece::{Draft, Piece, Unit, counting};
use crate::model::Entry;
use crate::number::{Function, Rational, RealBall};
use num_bigint::BigInt;
use num_complex::Complex;
use rustc_hash::FxHashMap;

/// The bits of a double.
pub(super) const DOUBLE: u32 = 53;

/// Builds pieces whose numbers are fractions, and whose factors are 1.
pub(in crate::convert) struct Builder<'a> {
    /// The binary places that a weight keeps. At [`DOUBLE`] it is a double.
    bits: u32,
    budget: &'a Budget,
    monomials: FxHashMap<(usize, Entry), Piece>,
}

impl<'a> Builder<'a> {
    pub fn new(bits: u32, budget: &'a Budget) -> Self {
        Builder { bits, budget, monomials: FxHashMap::default() }
    }

    /// A fraction near an entry. Any would be sound, since the result is certified as it is written.
    pub fn round(&self, entry: &Entry) -> Result<Entry, Refusal> {
        let ball = entry.ball(2 * self.bits + 128, self.budget)?;
        let grid = Rational::from(BigInt::from(1) << (self.bits + 16));
        let round = |part: &RealBall| {
            let near = &(&(&part.bounds()?.0 * &grid) + &Rational::new(1, 2)).floor() / &grid;
            if self.bits == DOUBLE { Rational::from_f64(near.to_f64()) } else { Some(near) }
        };
        let parts = round(ball.re()).zip(round(ball.im()));
        let (re, im) = parts.ok_or_else(|| Refusal::Undecided("a weight is out of range".into()))?;
        Ok(Entry::Fraction(Complex { re, im }))
    }

    fn finish(&self, draft: Draft) -> Result<Piece, Refusal> {
        let mut piece = draft.finish();
        // An exponent is large, and is not stored as a double.
        piece.exponent = Builder::new(self.bits + 1, self.budget).round(&piece.exponent)?;
        let units =
            piece.units.iter_mut().flat_map(|unit| unit.weights.iter_mut().map(|w| &mut w.1).chain([&mut unit.bias]));
        for entry in piece.bias.iter_mut().chain(units).filter(|entry| **entry != Entry::ZERO) {
            *entry = self.round(entry)?;
        }
        piece.units.iter_mut().for_each(|unit| unit.weights.retain(|weight| weight.1 != Entry::ZERO));
        Ok(piece)
    }

    /// Theorem D.3, with `count` hidden spins: `scale * prod(1 + value/scale * exp(-steepness*distance))` over the
    /// points, each a value and its index. As the steepness grows it tends to `scale` plus the table of those values.
    pub fn peaks(
        &self,
        width: usize,
        points: &[(usize, Entry)],
        count: usize,
        scale: &Entry,
        steepness: i64,
    ) -> Result<Piece, Refusal> {
        let mut draft = Draft::new(vec![counting(2); width]);
        let level = scale.apply(Function::Log);
        for (index, value) in points {
            let slope = |k: usize| Rational::from(if index >> k & 1 == 1 { steepness } else { -steepness }).into();
            let offset = Rational::from(steepness * i64::from(index.count_ones())).into();
            let terms: Vec<_> = (0..width).map(|k| (draft.bit(k), slope(k))).collect();
            draft.add_unit(counting(2), value.apply(Function::Log).minus(&level).minus(&offset), terms);
        }
        add_idle(&mut draft, count - points.len());
        draft.exponents.push(level);
        self.finish(draft)
    }

    /// `a + i^quarters * b` for pieces of n spins and k units each: Eq. D.42 and D.49, with each bias used once.
    ///
    /// The units become spins, and one more spin switches between the two energies. Each term of the energy then gets
    /// the units of Lemma D.5 or D.6, which makes `6nk + n + k` of them.
    pub fn add(&mut self, a: &Piece, b: &Piece, quarters: i64) -> Result<Piece, Refusal> {
        let (spins, switch) = (a.values.len(), a.values.len() + a.units.len());
        let mut draft = Draft::new(vec![counting(2); switch + 1]);
        let biases = |piece: &Piece| {
            piece.bias.iter().chain(piece.units.iter().map(|unit| &unit.bias)).cloned().collect::<Vec<_>>()
        };
        for (spin, (first, second)) in biases(a).iter().zip(biases(b)).enumerate() {
            draft.add_bias(draft.bit(spin), first);
            self.multiply(&mut draft, &[spin, switch], &second.minus(first))?;
        }
        let weight = |unit: &Unit, spin| unit.weights.iter().find(|w| w.0 == spin).map_or(Entry::ZERO, |w| w.1.clone());
        for (unit, (first, second)) in (spins..).zip(a.units.iter().zip(&b.units)) {
            for spin in 0..spins {
                self.multiply(&mut draft, &[spin, unit], &weight(first, spin))?;
                self.multiply(&mut draft, &[spin, unit, switch], &weight(second, spin).minus(&weight(first, spin)))?;
            }
        }
        let [first, second] = [&a.exponent, &b.exponent];
        draft.add_bias(draft.bit(switch), &second.minus(first).plus(&Entry::half_turns(&Rational::new(quarters, 2))));
        draft.exponents.push(first.clone());
        self.finish(draft)
    }

    fn multiply(&mut self, draft: &mut Draft, spins: &[usize], v: &Entry) -> Result<(), Refusal> {
        self.budget.poll()?;
        let key = (spins.len(), v.clone());
        if !self.monomials.contains_key(&key) {
            let piece = self.monomial(spins.len(), v)?;
            self.monomials.insert(key.clone(), piece);
        }
        draft.include_on_bits(&self.monomials[&key], spins);
        Ok(())
    }

    /// Lemmas D.5, D.6 and D.7: `exp(v * prod(spins))` with 1, 5 or 16 units for 2, 3 or 4 spins.
    ///
    /// The product is `prod((1 - sign)/2)`. Each pair of signs takes Lemma C.1, and each larger set Theorem D.4.
    pub fn monomial(&self, width: usize, v: &Entry) -> Result<Piece, Refusal> {
        // Whole turns change nothing, and without them no term comes near the pole of Theorem D.4.
        let turns = (v.to_float(self.budget)?.im / std::f64::consts::TAU).round() as i64;
        let v = self.round(&v.minus(&Entry::half_turns(&(2 * turns).into())))?;
        let mut draft = Draft::new(vec![counting(2); width]);
        for set in 0..1usize << width {
            let spins: Vec<usize> = (0..width).filter(|k| set >> k & 1 == 1).collect();
            let v = v.times(&Rational::new(if spins.len().is_multiple_of(2) { 1 } else { -1 }, 1 << width));
            match spins[..] {
                [] => draft.exponents.push(v),
                [spin] => draft.add_bias(draft.sign(spin), &v),
                _ if v == Entry::ZERO => add_idle(&mut draft, if spins.len() == 2 { 1 } else { 2 }),
                [_, _] => add_cosh(&mut draft, &Entry::ZERO, &spins, &pair_weights(&v)),
                _ => add_squared_cosine(&mut draft, &spins, &v),
            }
        }
        self.finish(draft)
    }
}

/// Adds units that couple to nothing, and divides by the 2 that each gives.
fn add_idle(draft: &mut Draft, count: usize) {
    (0..count).for_each(|_| draft.add_unit(counting(2), Entry::ZERO, []));
    draft.exponents.push(Entry::from(Rational::from(2)).apply(Function::Log).times(&(-(count as i64)).into()));
}

/// Multiplies by `cosh(t) = exp(t) * (1 + exp(-2t))/2`, where `t = bias + weights . signs`.
fn add_cosh(draft: &mut Draft, bias: &Entry, spins: &[usize], weights: &[Entry]) {
    let (signs, twice) = (spins.iter().map(|&spin| draft.sign(spin)).collect::<Vec<_>>(), Rational::from(-2));
    signs.iter().zip(weights).for_each(|(sign, weight)| draft.add_bias(sign.clone(), weight));
    draft.add_unit(counting(2), bias.times(&twice), signs.into_iter().zip(weights.iter().map(|w| w.times(&twice))));
    draft.exponents.extend([bias.clone(), Entry::from(Rational::new(1, 2)).apply(Function::Log)]);
}

/// Theorem D.4: `exp(v*prod(signs)) = 2 cosh(v) cos(b + pi/4*sum(signs))^2`.
fn add_squared_cosine(draft: &mut Draft, spins: &[usize], v: &Entry) {
    let angle = Entry::product([Entry::I, v.negated().apply(Function::Exp).apply(Function::Atan)]);
    let bias = angle.minus(&Entry::half_turns(&Rational::new(spins.len() as i64 % 4, 4)));
    let weights = vec![Entry::half_turns(&Rational::new(1, 4)); spins.len()];
    (0..2).for_each(|_| add_cosh(draft, &bias, spins, &weights));
    draft.exponents.push(v.apply(Function::Cosh).times(&2.into()).apply(Function::Log));
}
