//! Machines of one hidden layer, and the machine that several of them make together.

use super::{Refusal, require};
use crate::model::{Entry, Layer, Rbm, Values, Weights};
use crate::number::{Function, Rational};

/// A function of some spins: `constant * exp(bias . spins)`, times the sum over each unit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    pub values: Vec<Values>,
    pub bias: Vec<Entry>,
    pub constant: Entry,
    pub units: Vec<Unit>,
}

/// A spin of the first hidden layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

    /// Multiplies by a piece whose spins have the values 0 and 1, and stand for the bits of `spins`.
    pub fn add_piece(&mut self, piece: &Piece, spins: &[usize]) {
        let bits: Vec<Affine> = spins.iter().map(|&spin| self.bit(spin)).collect();
        for (bit, bias) in bits.iter().zip(&piece.bias) {
            self.add_bias(bit.clone(), bias);
        }
        for Unit { values, bias, weights } in &piece.units {
            self.add_unit(values.clone(), bias.clone(), weights.iter().map(|(at, w)| (bits[*at].clone(), w.clone())));
        }
        match piece.exponent() {
            Some(exponent) => self.exponents.push(exponent),
            None => self.factors.push(piece.constant.clone()),
        }
    }

    pub fn finish(self) -> Piece {
        let scale = Entry::sum(self.exponents).apply(Function::Exp);
        let constant = Entry::product(self.factors.into_iter().chain([scale]));
        Piece {
            values: self.values,
            bias: self.bias.into_iter().map(Entry::sum).collect(),
            constant,
            units: self.units,
        }
    }
}

impl Piece {
    /// The logarithm of the constant, if that is plainly an exponential.
    pub fn exponent(&self) -> Option<Entry> {
        self.constant.argument(Function::Exp).cloned().or((self.constant == Entry::ONE).then_some(Entry::ZERO))
    }
}

/// Pieces, each with the spins that it stands on. The visible spins are numbered first, then the second hidden layer.
///
/// They make the machine whose amplitude is `factor` times the sum, over the second layer, of their product.
pub(super) struct Assembly<'a> {
    pub visible: &'a [Values],
    pub factor: &'a Entry,
    pub parts: Vec<(&'a Piece, Vec<usize>)>,
}

impl Assembly<'_> {
    pub fn machine(&self) -> Rbm {
        let (mut outer, factor) = self.outer();
        let second = self.second(&mut outer);
        let units = self.parts.iter().flat_map(|(piece, spins)| piece.units.iter().map(move |unit| (unit, spins)));
        let mut first = Layer { values: Vec::new(), bias: Vec::new() };
        let (count, sites, upper) = (units.clone().count().max(1), self.visible.len(), second.bias.len());
        let (mut below, mut above) = (Vec::new(), Vec::new());
        for (at, (unit, spins)) in units.enumerate() {
            first.values.push(unit.values.clone());
            first.bias.push(unit.bias.clone());
            for (spin, weight) in &unit.weights {
                match spins[*spin].checked_sub(sites) {
                    None => below.push((spins[*spin] * count + at, weight.clone())),
                    Some(column) => above.push((at * upper + column, weight.clone())),
                }
            }
        }
        // A layer cannot be empty, and a spin that is always 0 changes nothing.
        if first.bias.is_empty() {
            first = Layer::uniform(&counting(1), vec![Entry::ZERO]);
        }
        let weights = |len, entries| Weights::sparse(len, entries).expect("a piece stands on distinct spins");
        let mut rbm = Rbm { layers: vec![outer, first], weights: vec![weights(sites * count, below)], factor };
        if upper > 0 {
            rbm.layers.push(second);
            rbm.weights.push(weights(count * upper, above));
        }
        rbm
    }

    /// The spins that the pieces stand on, with their whole biases, and the whole factor.
    fn outer(&self) -> (Layer, Entry) {
        let count = self.parts.iter().flat_map(|part| &part.1).max().map_or(0, |last| last + 1);
        let (mut values, mut shares) = (vec![Values::new(); count], vec![Vec::new(); count]);
        for (piece, spins) in &self.parts {
            for ((&spin, own), bias) in spins.iter().zip(&piece.values).zip(&piece.bias) {
                values[spin].clone_from(own);
                shares[spin].push(bias.clone());
            }
        }
        let constants = self.parts.iter().map(|(piece, _)| piece.constant.clone());
        let factor = Entry::product(constants.chain([self.factor.clone()]));
        (Layer { values, bias: shares.into_iter().map(Entry::sum).collect() }, factor)
    }

    fn second(&self, outer: &mut Layer) -> Layer {
        let sites = self.visible.len();
        Layer { values: outer.values.split_off(sites), bias: outer.bias.split_off(sites) }
    }

    /// The pieces of a machine that was read back, such that it is their assembly.
    ///
    /// Every unit comes from `written`. How a bias or the factor is shared among pieces cannot be read from a file,
    /// so the shares are this assembly's, and must make up the written number.
    pub fn pieces_of(&self, written: &Rbm) -> Result<Vec<Piece>, Refusal> {
        let (mut outer, factor) = self.outer();
        let (second, sites) = (self.second(&mut outer), self.visible.len());
        let upper = if second.bias.is_empty() { &[][..] } else { std::slice::from_ref(&second) };
        require(outer.values == self.visible, || "the visible spins have other values".into())?;
        require(written.layers[0] == outer && written.layers[2..] == *upper && written.factor == factor, || {
            "the biases or the factor are not those of the pieces".into()
        })?;
        let Layer { values, bias } = &written.layers[1];
        let mut weights = vec![Vec::new(); bias.len()];
        written.couplings(0).for_each(|(spin, unit, weight)| weights[unit].push((spin, weight)));
        let above = upper.iter().flat_map(|_| written.couplings(1));
        above.for_each(|(unit, spin, weight)| weights[unit].push((sites + spin, weight)));
        let count: usize = self.parts.iter().map(|(piece, _)| piece.units.len()).sum();
        require(bias.len() == count || count == 0 && *values == [counting(1)], || "the count of spins is off".into())?;

        let mut units = values.iter().zip(bias).zip(weights);
        let piece = |(Piece { values, bias, constant, units: own }, spins): &(&Piece, Vec<usize>)| {
            let places: rustc_hash::FxHashMap<usize, usize> = spins.iter().copied().zip(0..).collect();
            let unit = |((values, bias), weights): ((&Values, &Entry), Vec<(usize, &Entry)>)| {
                let local = weights.into_iter().map(|(spin, weight)| Some((*places.get(&spin)?, weight.clone())));
                let mut weights = local.collect::<Option<Vec<_>>>()?;
                weights.sort_by_key(|weight| weight.0);
                Some(Unit { values: values.clone(), bias: bias.clone(), weights })
            };
            let units = units.by_ref().take(own.len()).map(unit).collect::<Option<_>>();
            let units = units.ok_or_else(|| Refusal::Uncertified("a weight joins two tensors".into()))?;
            Ok(Piece { values: values.clone(), bias: bias.clone(), constant: constant.clone(), units })
        };
        self.parts.iter().map(piece).collect()
    }
}
