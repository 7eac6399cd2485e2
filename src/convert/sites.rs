//! An MPS as tables over bits, one for each site.

use super::fourier::{Tie, bits};
use super::piece::{Assembly, Draft, Piece, counting};
use super::{Refusal, distinct};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Mps, Tensor, Values};

/// The most index bits of one tensor.
const MAX_BITS: usize = 16;

/// A trace of matrices, of which an open chain has the outer size 1.
pub(super) struct Sites<'a> {
    pub mps: &'a Mps,
    /// The distinct sites.
    pub kinds: Vec<Site>,
    /// The kind of each site.
    pub order: Vec<usize>,
}

/// The spins of its piece are the visible one, then the bits of that one unless it has two values, the bits of the
/// left bond, those of the right bond, and any that the piece adds. The lowest bit of an index comes first.
pub(super) struct Site {
    pub values: Values,
    pub tensor: Tensor,
    tie: Option<Tie>,
    /// Physical, left, right.
    pub bits: [usize; 3],
}

impl<'a> Sites<'a> {
    pub fn new(mps: &'a Mps, budget: &Budget) -> Result<Self, Refusal> {
        let last = mps.values.len() - 1;
        let (tensors, numbers) = distinct(mps.tensors.iter().map(|tensor| (tensor.shape, &tensor.entries)));
        let key = |site: usize| {
            let ends = [site == 0, site == last].map(|is_end| is_end && (mps.ends.is_some() || last == 0));
            (&mps.values[site], numbers[site % numbers.len()], ends)
        };
        let (keys, order) = distinct((0..=last).map(key));
        let site = |(values, number, is_end): (&Values, usize, [bool; 2])| {
            let mut tensor = Tensor { shape: tensors[number].0, entries: tensors[number].1.clone() };
            match &mps.ends {
                Some(ends) => {
                    (0..2).filter(|&side| is_end[side]).for_each(|side| absorb(&mut tensor, side, &ends[side]))
                }
                None if last == 0 => tensor = trace(&tensor),
                None => {}
            }
            Site::new(values, tensor, budget)
        };
        Ok(Sites { mps, kinds: keys.into_iter().map(site).collect::<Result<_, _>>()?, order })
    }

    /// Joins a piece for each kind of site, with the bonds in the second layer.
    pub fn assembly(&self, pieces: &'a [Piece]) -> Assembly<'a> {
        // Each site brings its own spins and its right bond, which is the left bond of the next.
        let (mut next, mut spins, mut bonds) = (self.order.len(), Vec::new(), Vec::new());
        let mut take = |count: usize| {
            next += count;
            next - count..next
        };
        for (at, &kind) in self.order.iter().enumerate() {
            let site = &self.kinds[kind];
            let own = take(site.first_bit() + site.bits[0] - 1);
            let inner = take(pieces[kind].values.len() - site.first_bit() - site.width());
            bonds.push(take(site.bits[2]));
            spins.push((at, own, inner));
        }
        let part = |(at, own, inner): (usize, _, _)| {
            let (left, right) = (bonds[(at + bonds.len() - 1) % bonds.len()].clone(), bonds[at].clone());
            (&pieces[self.order[at]], [at..at + 1, own, left, right, inner].into_iter().flatten().collect())
        };
        Assembly { visible: &self.mps.values, factor: &self.mps.factor, parts: spins.into_iter().map(part).collect() }
    }

    /// The distinct pairs of a site and its piece, each with the first place at which it occurs, and the pair at each.
    pub fn pairs<'p>(&self, pieces: &'p [Piece]) -> (Vec<(usize, &Site, &'p Piece)>, Vec<usize>) {
        let (pairs, order) = distinct(self.order.iter().copied().zip(pieces));
        let mut places = vec![0; pairs.len()];
        order.iter().enumerate().rev().for_each(|(at, &pair)| places[pair] = at);
        (places.into_iter().zip(pairs).map(|(at, (kind, piece))| (at, &self.kinds[kind], piece)).collect(), order)
    }
}

impl Site {
    fn new(values: &Values, tensor: Tensor, budget: &Budget) -> Result<Self, Refusal> {
        let tie = (values.len() > 2).then(|| Tie::compact(values)).transpose()?;
        let physical = tie.as_ref().map_or(values.len() - 1, Tie::bits);
        let bits = [physical, bits(tensor.shape[1]), bits(tensor.shape[2])];
        if bits.iter().sum::<usize>() > MAX_BITS {
            return Err(
                Stop::Limit(format!("a tensor of shape {:?} has over {MAX_BITS} index bits", tensor.shape)).into()
            );
        }
        budget.poll()?;
        Ok(Site { values: values.clone(), tensor, tie, bits })
    }

    /// The number of index bits.
    pub fn width(&self) -> usize {
        self.bits.iter().sum()
    }

    /// The spin that holds the first of them.
    pub fn first_bit(&self) -> usize {
        usize::from(self.values.len() != 2)
    }

    /// The entry for the value numbered `value`, and the bits of both bonds. It is 0 past the end of a bond.
    pub fn entry(&self, value: usize, bonds: usize) -> Entry {
        let ([_, rows, columns], row, column) = (self.tensor.shape, bonds % (1 << self.bits[1]), bonds >> self.bits[1]);
        let is_stored = row < rows && column < columns;
        if is_stored { self.tensor.entries[(value * rows + row) * columns + column].clone() } else { Entry::ZERO }
    }

    /// The entry at each value of the index bits.
    pub fn table(&self) -> Vec<Entry> {
        let value = |code| self.tie.as_ref().map_or(Some(code), |tie| tie.codes.iter().position(|&own| own == code));
        let entry = |x: usize| Some(self.entry(value(x % (1 << self.bits[0]))?, x >> self.bits[0]));
        (0..1 << self.width()).map(|x| entry(x).unwrap_or(Entry::ZERO)).collect()
    }

    /// The piece of this site, given one on the index bits and on further bits of its own.
    pub fn piece(&self, on_bits: &Piece) -> Piece {
        let count = self.first_bit() + on_bits.values.len();
        let mut draft =
            Draft::new((0..count).map(|at| if at == 0 { self.values.clone() } else { counting(2) }).collect());
        self.tie.iter().for_each(|tie| tie.add_to(&mut draft, 0, 1));
        draft.add_piece(on_bits, &(self.first_bit()..count).collect::<Vec<_>>());
        draft.finish()
    }
}

/// Contracts the left or right bond with a vector.
fn absorb(tensor: &mut Tensor, side: usize, vector: &[Entry]) {
    let [physical, left, right] = tensor.shape;
    let (shape, stride) = if side == 0 { ([physical, 1, right], right) } else { ([physical, left, 1], 1) };
    let entry = |at: usize| {
        let line = tensor.entries[at / stride * stride * vector.len() + at % stride..].iter().step_by(stride);
        Entry::sum(vector.iter().zip(line).map(|(a, b)| Entry::product([a.clone(), b.clone()])))
    };
    *tensor = Tensor { shape, entries: (0..shape.iter().product()).map(entry).collect() };
}

fn trace(Tensor { shape: [physical, side, _], entries }: &Tensor) -> Tensor {
    let trace = |matrix: &[Entry]| Entry::sum(matrix.iter().step_by(side + 1).cloned());
    Tensor { shape: [*physical, 1, 1], entries: entries.chunks(side * side).map(trace).collect() }
}
