//! Where the entries of one pairwise product lie.

use smallvec::SmallVec;

/// The most entries in one table, so that every offset fits in 32 bits.
pub(super) const MAX_ENTRIES: f64 = u32::MAX as f64;

/// A view of a table: the entry for an assignment is at `base` plus each value times its variable's stride.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    base: u32,
    /// Variables with their strides, slowest first. Variables of size one are left out.
    axes: SmallVec<[(usize, u32); 4]>,
}

impl Layout {
    /// The row-major table over `scope`.
    pub fn row_major(scope: impl DoubleEndedIterator<Item = usize>, sizes: &[usize]) -> Self {
        let mut axes = SmallVec::new();
        let mut stride = 1;
        for variable in scope.rev().filter(|&variable| sizes[variable] > 1) {
            axes.push((variable, u32::try_from(stride).expect("the size of a table is checked before its use")));
            stride *= sizes[variable];
        }
        axes.reverse();
        Layout { base: 0, axes }
    }

    /// Narrows the view to one value of `variable`.
    pub fn fix(&mut self, variable: usize, value: usize) {
        self.base += self.stride(variable) * value as u32;
        self.axes.retain(|axis| axis.0 != variable);
    }

    /// The place of the first entry.
    pub fn base(&self) -> u32 {
        self.base
    }

    /// The variables, slowest first.
    pub fn variables(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.axes.iter().map(|axis| axis.0)
    }

    /// The stride of `variable`, or 0 if the table does not depend on it.
    pub fn stride(&self, variable: usize) -> u32 {
        self.axes.iter().find(|axis| axis.0 == variable).map_or(0, |axis| axis.1)
    }
}

/// The offsets into two tables of every assignment of some axes, each given as its size and its two strides.
pub(super) fn offsets(base: [u32; 2], axes: impl DoubleEndedIterator<Item = (usize, [u32; 2])> + Clone) -> Offsets {
    let mut all = Offsets::from_elem(base, axes.clone().map(|axis| axis.0).product());
    let mut filled = 1;
    for (size, strides) in axes.rev() {
        let (first, rest) = all[..filled * size].split_at_mut(filled);
        for (value, block) in (1..).zip(rest.chunks_exact_mut(filled)) {
            for (to, from) in block.iter_mut().zip(&*first) {
                *to = [from[0] + value * strides[0], from[1] + value * strides[1]];
            }
        }
        filled *= size;
    }
    all
}

/// Pairs of offsets, into the left and the right table.
pub(super) type Offsets = SmallVec<[[u32; 2]; 16]>;

/// One step as a batched matrix product. Its result is row-major over `rows` and `columns`, with
///
/// `result[row, column] = sum over term of left[row[0] + term[0]] * right[row[1] + column[1] + term[1]]`.
pub(super) struct Shape {
    /// The assignments of the variables of the left table that are kept.
    pub rows: Offsets,
    /// The assignments of the kept variables that only the right table has.
    pub columns: Offsets,
    /// The assignments of the variables that are summed.
    pub terms: Offsets,
}

impl Shape {
    /// The step that multiplies two tables and sums the variables that are not `kept`, and the layout of its result.
    pub fn new(left: &Layout, right: &Layout, kept: impl Fn(usize) -> bool, sizes: &[usize]) -> (Shape, Layout) {
        let [mut rows, mut columns, mut terms]: [SmallVec<[usize; 8]>; 3] = Default::default();
        for variable in left.variables() {
            if kept(variable) { &mut rows } else { &mut terms }.push(variable);
        }
        for variable in right.variables().filter(|&variable| left.stride(variable) == 0) {
            if kept(variable) { &mut columns } else { &mut terms }.push(variable);
        }
        let axis = |&variable: &usize| (sizes[variable], [left.stride(variable), right.stride(variable)]);
        let shape = Shape {
            rows: offsets([left.base, right.base], rows.iter().map(axis)),
            columns: offsets([0, 0], columns.iter().map(axis)),
            terms: offsets([0, 0], terms.iter().map(axis)),
        };
        (shape, Layout::row_major(rows.iter().chain(&columns).copied(), sizes))
    }

    /// The number of entries in the result.
    pub fn entries(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The number of multiply-adds.
    pub fn cost(&self) -> u64 {
        self.entries() as u64 * self.terms.len() as u64
    }

    /// The places, in the left and the right table, of the products that add up to one entry of the result.
    #[inline(always)]
    pub fn products(&self, entry: usize) -> impl Iterator<Item = (usize, usize)> {
        let (row, column) = (self.rows[entry / self.columns.len()], self.columns[entry % self.columns.len()]);
        self.terms.iter().map(move |term| ((row[0] + term[0]) as usize, (row[1] + column[1] + term[1]) as usize))
    }
}
