//! An MPS as tables over bits, one for each site.

use super::fourier::{Tie, bits};
use super::piece::{Draft, Piece, counting};
use super::{Refusal, distinct};
use crate::budget::{Budget, Stop};
use crate::entry::{Script, spins};
use crate::model::{Entry, Mps, Rbm, Tensor, Values};
use crate::syntax::{Builtin, Clauses, Expr};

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
    pub fn machine(&self, pieces: &[Piece]) -> Rbm {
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
        let mut whole = Draft::new([self.mps.values.clone(), vec![counting(2); next - self.order.len()]].concat());
        for (at, own, inner) in spins {
            let (left, right) = (bonds[(at + bonds.len() - 1) % bonds.len()].clone(), bonds[at].clone());
            whole.include(
                &pieces[self.order[at]],
                &Vec::from_iter([at..at + 1, own, left, right, inner].into_iter().flatten()),
            );
        }
        whole.finish().machine(self.order.len(), &self.mps.factor)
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
    fn entry(&self, value: usize, bonds: usize) -> Entry {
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

    /// The start of its piece: the tie of the visible spin to its bits, and so many further bits.
    pub fn draft(&self, further: usize) -> Draft {
        let bits = vec![counting(2); self.first_bit() + self.width() + further - 1];
        let mut draft = Draft::new([vec![self.values.clone()], bits].concat());
        self.tie.iter().for_each(|tie| tie.add_to(&mut draft, 0, 1));
        draft
    }

    /// A script that has the numbers of this tensor and of a piece, and more.
    pub fn script(&self, piece: &Piece, more: &[Entry]) -> Script {
        Script::new(self.tensor.entries.iter().chain(piece.entries()).chain(more))
    }

    /// Clauses over the visible spin and the bonds, and two trees under them. One is a piece times `weight` of the
    /// position that the index bits spell, summed over its other spins. The other is the tensor, padded with zeros.
    pub fn sides(&self, piece: &Piece, script: &mut Script, weight: impl FnOnce(Expr) -> Expr) -> (Clauses, [Expr; 2]) {
        let bits = |clauses: &mut Clauses, count| spins(clauses, "x", &vec![counting(2); count]);
        let position =
            |bits: &[Expr]| Expr::sum(bits.iter().enumerate().map(|(k, bit)| Expr::from(1 << k) * bit.clone()));
        let (mut outer, count) = (Clauses::default(), self.bits[1] + self.bits[2]);
        let value = outer.each("k", Expr::call(Builtin::Range, [self.values.len().into()]));
        let bonds = bits(&mut outer, count);
        let mut inner = outer.nested();
        let tied = bits(&mut inner, self.first_bit() + self.bits[0] - 1);
        let further = bits(&mut inner, piece.values.len() - self.first_bit() - self.width());
        let visible = Expr::list(self.values.iter().map(Expr::from)).at([value.clone()]);
        let physical = if self.first_bit() == 0 { vec![value.clone()] } else { tied.clone() };
        let weight = weight(position(&[physical, bonds.clone()].concat()));
        let term = piece
            .tree(&inner, &[vec![visible], tied, bonds.clone(), further].concat(), &|entry| script.tree(entry))
            * weight;
        let entries: Vec<_> =
            (0..self.values.len() << count).map(|at| self.entry(at >> count, at % (1 << count))).collect();
        let tensor = script.array("T", &[self.values.len(), 1 << count], &entries).at([value, position(&bonds)]);
        (outer, [inner.sum(term), tensor])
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
