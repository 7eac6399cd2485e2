//! Machines of one hidden layer, and the machine that several of them make together.

use super::lemmas::Spell;
use crate::model::{Entry, Layer, Rbm, Values, Weights, hidden_sum};
use crate::number::{Function, Rational};
use crate::syntax::{Clauses, Expr};

/// A function of some spins: `factor * exp(exponent + bias . spins)`, times the sum over each unit.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub values: Vec<Values>,
    pub bias: Vec<Entry>,
    pub factor: Entry,
    pub exponent: Entry,
    pub units: Vec<Unit>,
}

/// A spin of the first hidden layer.
#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub values: Values,
    pub bias: Entry,
    /// In rising order of the piece's spins, and without zeros.
    pub weights: Vec<(usize, Entry)>,
}

/// `scale * spin + shift`.
#[derive(Clone, Debug)]
pub(super) struct Affine {
    pub spin: usize,
    pub scale: Rational,
    pub shift: Rational,
}

impl Affine {
    /// The spin itself.
    pub fn whole(spin: usize) -> Self {
        Affine { spin, scale: Rational::ONE, shift: Rational::ZERO }
    }
}

/// The values `0, 1, ..., count - 1`.
pub(super) fn counting(count: usize) -> Values {
    (0..count as i64).map(Rational::from).collect()
}

/// A piece under construction.
#[derive(Clone)]
pub(super) struct Draft {
    pub values: Vec<Values>,
    pub units: Vec<Unit>,
    /// The terms of each bias.
    bias: Vec<Vec<Entry>>,
    /// The constant is the product of these and of the exponentials of `exponents`.
    pub factors: Vec<Entry>,
    pub exponents: Vec<Entry>,
}

impl Draft {
    /// The function 1 of spins with these values.
    pub fn new(values: Vec<Values>) -> Self {
        let bias = vec![Vec::new(); values.len()];
        Draft { values, bias, units: Vec::new(), factors: Vec::new(), exponents: Vec::new() }
    }

    /// 0 at the first value of a two-valued spin, and 1 at the second.
    pub fn bit(&self, spin: usize) -> Affine {
        let [first, second] = &self.values[spin][..] else { panic!("spin {spin} does not have two values") };
        let scale = &Rational::ONE / &(second - first);
        Affine { spin, shift: -&(first * &scale), scale }
    }

    /// 1 at the first value of a two-valued spin, and -1 at the second.
    pub fn sign(&self, spin: usize) -> Affine {
        let (Affine { scale, shift, .. }, twice) = (self.bit(spin), Rational::from(-2));
        Affine { spin, scale: &scale * &twice, shift: &(&shift * &twice) + &Rational::ONE }
    }

    /// Multiplies by `exp(bias * of)`.
    pub fn add_bias(&mut self, of: Affine, bias: &Entry) {
        self.bias[of.spin].push(bias.times(&of.scale));
        self.exponents.push(bias.times(&of.shift));
    }

    /// Adds a unit whose field is `bias` plus these terms, each of another spin.
    pub fn add_unit(&mut self, values: Values, bias: Entry, terms: impl IntoIterator<Item = (Affine, Entry)>) {
        let (mut shifts, mut weights) = (vec![bias], Vec::new());
        for (of, weight) in terms.into_iter().filter(|(_, weight)| *weight != Entry::ZERO) {
            shifts.push(weight.times(&of.shift));
            weights.push((of.spin, weight.times(&of.scale)));
        }
        weights.sort_by_key(|weight| weight.0);
        self.units.push(Unit { values, bias: Entry::sum(shifts), weights });
    }

    /// Multiplies by a piece that stands on these spins, which have its values.
    pub fn include(&mut self, piece: &Piece, spins: &[usize]) {
        debug_assert!(spins.iter().map(|&spin| &self.values[spin]).eq(&piece.values));
        self.add_piece(piece, &spins.iter().copied().map(Affine::whole).collect::<Vec<_>>());
    }

    /// Multiplies by a piece whose spins have the values 0 and 1, and stand for the bits of `spins`.
    pub fn include_on_bits(&mut self, piece: &Piece, spins: &[usize]) {
        self.add_piece(piece, &spins.iter().map(|&spin| self.bit(spin)).collect::<Vec<_>>());
    }

    fn add_piece(&mut self, piece: &Piece, spins: &[Affine]) {
        spins.iter().zip(&piece.bias).for_each(|(of, bias)| self.add_bias(of.clone(), bias));
        for Unit { values, bias, weights } in &piece.units {
            self.add_unit(values.clone(), bias.clone(), weights.iter().map(|(at, w)| (spins[*at].clone(), w.clone())));
        }
        self.factors.push(piece.factor.clone());
        self.exponents.push(piece.exponent.clone());
    }

    pub fn finish(self) -> Piece {
        let Draft { values, units, bias, factors, exponents } = self;
        let (factor, exponent) = (Entry::product(factors), Entry::sum(exponents));
        Piece { values, bias: bias.into_iter().map(Entry::sum).collect(), factor, exponent, units }
    }
}

impl Piece {
    /// All its numbers.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let units = self.units.iter().flat_map(|unit| unit.weights.iter().map(|weight| &weight.1).chain([&unit.bias]));
        self.bias.iter().chain([&self.factor, &self.exponent]).chain(units)
    }

    /// Its value at these spins, under the clauses that bind them.
    pub fn tree(&self, clauses: &Clauses, spins: &[Expr], spell: Spell) -> Expr {
        let field = |bias: &Entry, weights: &mut dyn Iterator<Item = (usize, &Entry)>| {
            weights.fold(spell(bias), |sum, (spin, weight)| sum + spell(weight) * spins[spin].clone())
        };
        let unit = |Unit { values, bias, weights }: &Unit| {
            hidden_sum(clauses, values, field(bias, &mut weights.iter().map(|(spin, weight)| (*spin, weight))))
        };
        let biases = field(&self.exponent, &mut self.bias.iter().enumerate()).apply(Function::Exp);
        Expr::product([spell(&self.factor), biases].into_iter().chain(self.units.iter().map(unit)))
    }

    /// The machine whose amplitude is `factor` times this, summed over all but the first `sites` spins. Those others
    /// are its second hidden layer.
    pub fn machine(self, sites: usize, factor: &Entry) -> Rbm {
        let (mut visible, mut first) =
            (Layer { values: self.values, bias: self.bias }, Layer::uniform(&[], Vec::new()));
        let second = Layer { values: visible.values.split_off(sites), bias: visible.bias.split_off(sites) };
        let (count, upper, mut below, mut above) = (self.units.len().max(1), second.bias.len(), Vec::new(), Vec::new());
        for (at, unit) in self.units.into_iter().enumerate() {
            first.values.push(unit.values);
            first.bias.push(unit.bias);
            for (spin, weight) in unit.weights {
                match spin.checked_sub(sites) {
                    None => below.push((spin * count + at, weight)),
                    Some(column) => above.push((at * upper + column, weight)),
                }
            }
        }
        // A layer cannot be empty, and a spin that is always 0 changes nothing.
        if first.bias.is_empty() {
            first = Layer::uniform(&counting(1), vec![Entry::ZERO]);
        }
        let weights = |len, entries| Weights::sparse(len, entries).expect("a unit couples to distinct spins");
        let factor = Entry::product([self.factor, self.exponent.apply(Function::Exp), factor.clone()]);
        let mut rbm = Rbm { layers: vec![visible, first], weights: vec![weights(sites * count, below)], factor };
        if upper > 0 {
            rbm.layers.push(second);
            rbm.weights.push(weights(count * upper, above));
        }
        rbm
    }
}
