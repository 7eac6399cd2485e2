//! Cholesky's factorisation of a sparse matrix, in an order that keeps it sparse.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Par, Side};

/// A real symmetric matrix, with an order of elimination by approximate minimum degree.
pub struct SparseSymmetric {
    lower: SparseColMat<u32, f64>,
    order: SymbolicCholesky<u32>,
}

impl SparseSymmetric {
    /// From the rows, columns and values on and below the diagonal. Those in one place add up. None if it is too large.
    pub fn new(side: usize, entries: &[(u32, u32, f64)]) -> Option<Self> {
        let triplets: Vec<_> = entries.iter().map(|&(row, column, value)| Triplet::new(row, column, value)).collect();
        let lower = SparseColMat::try_new_from_triplets(side, side, &triplets).ok()?;
        let order =
            factorize_symbolic_cholesky(lower.symbolic(), Side::Lower, SymmetricOrdering::Amd, Default::default());
        Some(SparseSymmetric { order: order.ok()?, lower })
    }

    /// The doubles that its factor takes.
    pub fn factor_size(&self) -> usize {
        self.order.len_val()
    }

    /// Whether the factorisation runs to its end, with every pivot positive. No pivot is altered.
    pub fn has_factor(&self) -> bool {
        let mut factor = vec![0.0; self.factor_size()];
        let mut scratch = MemBuffer::new(self.order.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()));
        let (matrix, stack) = (self.lower.as_ref(), MemStack::new(&mut scratch));
        let (unaltered, tuning) = Default::default();
        let ends = self
            .order
            .factorize_numeric_llt(&mut factor, matrix, Side::Lower, unaltered, Par::Seq, stack, tuning)
            .is_ok();
        ends && factor.iter().all(|x| x.is_finite())
    }
}
