//! Guessing integer relations between numbers from their digits. Every guess is proved before it is used.

use crate::budget::{Budget, Stop};
use crate::number::{Ball, Rational, RealBall};
use rug::Integer;

/// The bits of each value that count, for each value in the list. Chance relations have coefficients about this long.
const BITS_PER_VALUE: u32 = 40;

/// The precision that [`relations`] needs for so many values.
pub(super) fn precision(count: usize) -> u32 {
    2 * BITS_PER_VALUE * (count as u32 + 1)
}

/// Short integer vectors c for which the enclosure of the sum of `c[k] values[k]` holds 0.
pub(super) fn relations(values: &[Ball], budget: &Budget) -> Result<Vec<Vec<Rational>>, Stop> {
    let (count, prec) = (values.len(), precision(values.len()));
    let digits = |part: &RealBall| {
        let scaled = part.bounds()?.0.to_rug() << (prec / 2);
        Some(scaled.floor().into_numer_denom().0).filter(|digits| digits.significant_bits() < prec)
    };
    let rows = values.iter().enumerate().map(|(place, value)| {
        let unit = (0..count).map(|column| Integer::from(column == place));
        Some(unit.chain([digits(value.re())?, digits(value.im())?]).collect())
    });
    let Some(mut basis) = rows.collect::<Option<Vec<Vec<Integer>>>>() else { return Ok(Vec::new()) };
    reduce(&mut basis, budget)?;
    let short = basis.iter().filter_map(|row| {
        row[..count].iter().map(|entry| entry.to_i32().map(|entry| Rational::from(i64::from(entry)))).collect()
    });
    let holds = |relation: &Vec<Rational>| {
        let terms = relation.iter().zip(values).map(|(c, value)| value.mul(&Ball::from_rational(c, prec), prec));
        !terms.fold(Ball::zero(), |sum, term| sum.add(&term, prec)).excludes_zero()
    };
    Ok(short.filter(holds).collect())
}

/// Lenstra, Lenstra and Lovász's reduction of independent rows, in integers.
///
/// `gram[k]` is the Gram determinant of the first k rows, and `lambda[k][j]` is `gram[j + 1]` times the Gram-Schmidt
/// coefficient of row k on row j.
fn reduce(basis: &mut [Vec<Integer>], budget: &Budget) -> Result<(), Stop> {
    let count = basis.len();
    let mut gram = vec![Integer::from(1); count + 1];
    let mut lambda = vec![vec![Integer::new(); count]; count];
    for k in 0..count {
        for j in 0..=k {
            let mut value: Integer = basis[k].iter().zip(&basis[j]).map(|(a, b)| a * b).sum();
            for l in 0..j {
                value = (value * &gram[l + 1] - &lambda[k][l] * &lambda[j][l]).div_exact(&gram[l]);
            }
            *(if j < k { &mut lambda[k][j] } else { &mut gram[k + 1] }) = value;
        }
    }
    let mut k = 1;
    while k < count {
        budget.poll()?;
        for j in (0..k).rev() {
            let (multiple, rest) = lambda[k][j].clone().div_rem_round(gram[j + 1].clone());
            lambda[k][j] = rest;
            for (rows, width) in [(&mut *basis, usize::MAX), (&mut lambda[..], j)] {
                let (earlier, later) = rows.split_at_mut(k);
                later[0].iter_mut().zip(&earlier[j]).take(width).for_each(|(a, b)| *a -= &multiple * b);
            }
        }
        let mixed = lambda[k][k - 1].clone();
        let swapped = (Integer::from(&gram[k - 1] * &gram[k + 1]) + &mixed * &mixed).div_exact(&gram[k]);
        if Integer::from(&swapped * 4) >= Integer::from(&gram[k] * 3) {
            k += 1;
            continue;
        }
        basis.swap(k - 1, k);
        let (earlier, later) = lambda.split_at_mut(k);
        earlier[k - 1][..k - 1].swap_with_slice(&mut later[0][..k - 1]);
        for row in &mut lambda[k + 1..] {
            let old = row[k].clone();
            row[k] = (Integer::from(&gram[k + 1] * &row[k - 1]) - &mixed * &old).div_exact(&gram[k]);
            row[k - 1] = (old * &swapped + &mixed * &row[k]).div_exact(&gram[k + 1]);
        }
        gram[k] = swapped;
        k = (k - 1).max(1);
    }
    Ok(())
}
