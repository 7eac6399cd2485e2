//! Integer relations among numbers, by the lattice reduction of Lenstra, Lenstra and Lovász.

use certensor_kernel::work;
use rug::{Integer, Rational};

/// The bits of each number that are needed to find the relations among so many.
pub(crate) fn precision(count: usize) -> u32 {
    64 + 16 * count as u32
}

/// Short lists of integers whose combination of `vectors` is nearly 0 in each coordinate.
pub(crate) fn relations(vectors: &[Vec<Rational>]) -> Vec<Vec<i32>> {
    let (count, scale) = (vectors.len(), precision(vectors.len()) - 16);
    let row = |(place, vector): (usize, &Vec<Rational>)| {
        let scaled = vector.iter().map(|x| (x.clone() << scale).round().into_numer_denom().0);
        (0..count).map(|k| Integer::from(k == place)).chain(scaled).collect()
    };
    let mut basis: Vec<Vec<Integer>> = vectors.iter().enumerate().map(row).collect();
    reduce(&mut basis);
    let short = basis.iter().filter(|row| row.iter().all(|x| x.significant_bits() <= 10));
    short.map(|row| row[..count].iter().map(|x| x.to_i32().expect("it is short")).collect()).collect()
}

/// In integers throughout (Cohen, *A Course in Computational Algebraic Number Theory*, algorithm 2.6.7).
fn reduce(basis: &mut [Vec<Integer>]) {
    let n = basis.len();
    // `gram[k]` is the Gram determinant of the first k rows, and `lambda[k][j]` a Gram-Schmidt coefficient times `gram[j + 1]`.
    let (mut gram, mut lambda) = (vec![Integer::from(1); n + 1], vec![vec![Integer::new(); n]; n]);
    for (k, j) in (0..n).flat_map(|k| (0..=k).map(move |j| (k, j))) {
        let dot = basis[k].iter().zip(&basis[j]).map(|(a, b)| Integer::from(a * b)).sum();
        let value = (0..j).fold(dot, |u: Integer, m| (u * &gram[m + 1] - &lambda[k][m] * &lambda[j][m]) / &gram[m]);
        *if j < k { &mut lambda[k][j] } else { &mut gram[k + 1] } = value;
    }
    let mut k = 1;
    while k < n {
        work::spend(4 * n);
        for j in (0..k).rev() {
            let (times, row, below) =
                (lambda[k][j].clone().div_rem_round(gram[j + 1].clone()).0, basis[j].clone(), lambda[j].clone());
            basis[k].iter_mut().zip(row).for_each(|(x, y)| *x -= y * &times);
            lambda[k].iter_mut().zip(below).take(j).for_each(|(x, y)| *x -= y * &times);
            lambda[k][j] -= times * &gram[j + 1];
        }
        let coefficient = lambda[k][k - 1].clone();
        let swapped = (Integer::from(&gram[k + 1] * &gram[k - 1]) + &coefficient * &coefficient) / &gram[k];
        if swapped.clone() * 4 >= gram[k].clone() * 3 {
            k += 1;
            continue;
        }
        basis.swap(k, k - 1);
        lambda.swap(k, k - 1);
        lambda[k][k - 1] = coefficient.clone();
        for row in &mut lambda[k + 1..] {
            let old = row[k].clone();
            row[k] = (Integer::from(&gram[k + 1] * &row[k - 1]) - &coefficient * &old) / &gram[k];
            row[k - 1] = (old * &swapped + &coefficient * &row[k]) / &gram[k + 1];
        }
        gram[k] = swapped;
        k = (k - 1).max(1);
    }
}
