//! A bound on a rank that holds for all values of the names.

use super::{Applied, Goal};
use crate::evaluate::{Network, networks};
use crate::term::{Fold, Op, Term, Var, radices};

/// A matrix whose entry is one sum of a product.
pub struct Matrix {
    /// The digits of its rows, then those of its columns, then those that are summed; and the factors.
    pub network: Network,
    /// How many digits its rows have.
    pub rows: usize,
    /// How many its columns have.
    pub columns: usize,
}

impl Matrix {
    /// The matrix of a rank, if it has that form.
    pub fn of(rank: Term) -> Option<Matrix> {
        let (Op::Rank, &[matrix]) = rank.node().parts() else { return None };
        let opened =
            |term: Term, kind| matches!(term.node().op, Op::Fold(fold, _) if fold == kind).then(|| term.opened());
        let (rows, row) = opened(matrix, Fold::Rows)?;
        let (columns, entry) = opened(row[0], Fold::Columns)?;
        let [network] = <[Network; 1]>::try_from(networks(&[&rows[..], &columns].concat(), entry[0], 0.0)).ok()?;
        Some(Matrix { network, rows: rows.len(), columns: columns.len() })
    }

    /// Whether each path from a digit of the rows to one of the columns, through factors that share digits, meets `cut`.
    pub fn is_separated_by(&self, cut: &[Var]) -> bool {
        let digits = &self.network.digits;
        let mut reached: Vec<Var> = digits[..self.rows].iter().copied().filter(|digit| !cut.contains(digit)).collect();
        let mut scopes: Vec<Vec<Var>> = self.network.factors.iter().map(|&factor| self.network.scope(factor)).collect();
        while let Some(place) = scopes.iter().position(|scope| scope.iter().any(|digit| reached.contains(digit))) {
            crate::work::spend(1 + scopes.len() / 8);
            reached.extend(scopes.swap_remove(place).into_iter().filter(|digit| !cut.contains(digit)));
        }
        !digits[self.rows..self.rows + self.columns].iter().any(|column| reached.contains(column))
    }
}

impl Goal {
    /// The ranks in its claim that have no free digit.
    pub fn ranks(self) -> Vec<Term> {
        self.claim
            .subterms()
            .into_iter()
            .filter(|term| term.node().op == Op::Rank && term.digits().is_empty())
            .collect()
    }

    /// Fix the digits of the cut. The factors then fall into two sets that share no digit, one without the columns and
    /// one without the rows, so the entry is a function of the row times one of the column. The matrix is therefore a sum
    /// of matrices of rank at most 1, one for each value of the cut.
    pub(super) fn with_rank_bound(self, place: usize, cut: &[usize]) -> Applied {
        let rank = *self.ranks().get(place).ok_or("there is no such rank")?;
        let matrix = Matrix::of(rank).ok_or("the entry is not one sum of a product")?;
        let cut: Vec<Var> = cut
            .iter()
            .map(|&k| matrix.network.digits.get(k).copied())
            .collect::<Option<_>>()
            .ok_or("there is no such digit")?;
        if !matrix.is_separated_by(&cut) {
            return Err("the digits do not separate the rows from the columns");
        }
        Ok(vec![self.assuming(rank.at_most(Term::product(radices(&cut).into_iter().map(Term::count))))])
    }
}
