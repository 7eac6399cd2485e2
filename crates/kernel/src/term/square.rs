//! The square matrices of which terms take eigenvalues and exponentials.

use super::{Fold, Op, Term, Var};
use crate::work;

/// The greatest side of a determinant that is expanded by minors.
const MAX_BY_MINORS: usize = 10;

/// A square matrix whose rows and columns are each counted by one name.
pub struct Square {
    /// How many rows it has.
    pub side: Term,
    indices: [Var; 2],
    entry: Term,
}

impl Square {
    /// The operand that stands for the matrix with these rows. There is at least one.
    pub fn operand(rows: &[Vec<Term>]) -> Term {
        let [j, k] = [(); 2].map(|()| Var::digit(rows.len() as u32));
        let entry = j.term().select(rows.iter().map(|row| k.term().select(row.iter().copied())));
        Term::fold(Fold::Rows, &[j], Term::fold(Fold::Columns, &[k], entry))
    }

    /// The matrix that an operand stands for, if it has that form.
    pub fn of(operand: Term) -> Option<Square> {
        let axis = |term: Term, kind: Fold| match term.node().parts() {
            (Op::Fold(fold, digits), _) if *fold == kind && digits.len() == 1 => {
                Some((term.opened(), Term::count(digits[0].radix()? as usize)))
            }
            (&Op::Over(fold, _), &[_, length]) if fold == kind => Some((term.opened(), length)),
            _ => None,
        };
        let ((j, row), side) = axis(operand, Fold::Rows)?;
        let ((k, entry), width) = axis(row[0], Fold::Columns)?;
        (side == width).then(|| Square { side, indices: [j[0], k[0]], entry: entry[0] })
    }

    /// The entry at two integers.
    pub fn at(&self, row: Term, column: Term) -> Term {
        self.entry.substitute(&[(self.indices[0], row), (self.indices[1], column)])
    }

    /// Its rows, if its side is a number.
    pub fn rows(&self) -> Option<Vec<Vec<Term>>> {
        let side = self.side.as_count()?;
        Some((0..side).map(|j| (0..side).map(|k| self.at(Term::count(j), Term::count(k))).collect()).collect())
    }
}

/// The coefficients of `det(x - A)`, from the highest down, and the rows of the adjugate of `-A`.
///
/// Faddeev and LeVerrier's recurrence divides by integers only: `M[k] = A @ M[k - 1] + c[k - 1]`, from `M[0] = 0`, and
/// `c[k] = -trace(A @ M[k])/k`. Then `A @ M[n] = -c[n]`.
pub fn characteristic(a: &[Vec<Term>]) -> (Vec<Term>, Vec<Vec<Term>>) {
    let n = a.len();
    let filled = Vec::from_iter(a.iter().map(|row| Vec::from_iter((0..n).filter(|&l| row[l] != Term::ZERO))));
    work::spend(n.saturating_pow(2).saturating_mul(filled.iter().map(Vec::len).sum()) / 2);
    let (mut coefficients, mut m, mut product) = (vec![Term::ONE], Vec::new(), vec![vec![Term::ZERO; n]; n]);
    for degree in 1..=n {
        m = product;
        (0..n).for_each(|j| m[j][j] = m[j][j] + coefficients[degree - 1]);
        let entry = |j: usize, k: usize| Term::sum(filled[j].iter().map(|&l| a[j][l] * m[l][k]));
        product = (0..n).map(|j| (0..n).map(|k| entry(j, k)).collect()).collect();
        coefficients.push(-Term::sum((0..n).map(|j| product[j][j])) / Term::count(degree));
    }
    (coefficients, m)
}

/// The determinant. With names in a small matrix it is expanded by minors, each made once, in which no term has to cancel.
pub fn determinant(a: &[Vec<Term>]) -> Term {
    if a.len() > MAX_BY_MINORS || a.iter().flatten().all(|entry| entry.free().is_empty()) {
        return characteristic(a).0[a.len()] * if a.len().is_multiple_of(2) { 1 } else { -1 };
    }
    // The minor of the first rows and of the columns that are the bits of its place.
    let mut minors = vec![Term::ONE];
    for set in 1..1usize << a.len() {
        let (row, columns) = (&a[set.count_ones() as usize - 1], (0..a.len()).rev().filter(|k| set >> k & 1 == 1));
        minors.push(Term::sum(
            columns.zip([1, -1].into_iter().cycle()).map(|(k, sign)| row[k] * sign * minors[set ^ 1 << k]),
        ));
    }
    minors[minors.len() - 1]
}
