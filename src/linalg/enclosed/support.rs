//! Which entries of a polynomial in a matrix are 0 whatever its other entries are. An error in norm would blur them.

use crate::linalg::Matrix;
use crate::number::Ball;

/// For each row, the bits of the columns whose entries may not be 0. None stands for all.
#[derive(Clone)]
pub(super) struct Support(Option<Vec<Vec<u64>>>);

fn has(row: &[u64], column: usize) -> bool {
    row[column / 64] >> (column % 64) & 1 == 1
}

impl Support {
    pub fn of(matrix: &Matrix<Ball>) -> Support {
        let word =
            |balls: &[Ball]| balls.iter().rev().fold(0, |word, ball| word << 1 | u64::from(!ball.is_exact_zero()));
        let rows = || (0..matrix.rows()).map(|row| matrix.row(row).chunks(64).map(word).collect()).collect();
        Support(matrix.entries().iter().any(Ball::is_exact_zero).then(rows))
    }

    pub fn times(&self, other: &Support) -> Support {
        let row = |row: &Vec<u64>, others: &[Vec<u64>]| {
            let mut union = vec![0; row.len()];
            for other in (0..others.len()).filter(|&k| has(row, k)).map(|k| &others[k]) {
                union.iter_mut().zip(other).for_each(|(word, more)| *word |= more);
            }
            union
        };
        Support(self.0.as_ref().zip(other.0.as_ref()).map(|(a, b)| a.iter().map(|own| row(own, b)).collect()))
    }

    /// That of any power series in the matrix: the ends of paths of any length.
    pub fn of_series(mut self) -> Support {
        let side = self.0.as_ref().map_or(1, Vec::len);
        self.0.iter_mut().flatten().enumerate().for_each(|(place, row)| row[place / 64] |= 1 << (place % 64));
        (0..side.next_power_of_two().ilog2()).fold(self, |paths, _| paths.times(&paths))
    }

    pub fn applied_to(&self, mut matrix: Matrix<Ball>) -> Matrix<Ball> {
        for (place, row) in self.0.iter().flatten().enumerate() {
            (0..matrix.columns())
                .filter(|&column| !has(row, column))
                .for_each(|column| matrix[(place, column)] = Ball::zero());
        }
        matrix
    }
}
