//! Row-major matrices with orthonormal columns.

use super::product::{Product, strided, times};
use crate::isometric::transposed;
use certensor_dense::Floats;
use num_complex::Complex64;

/// A column whose part outside the span of the others is this short, beside the longest, lies in that span.
const DEPENDENT: f64 = 1e-14;

/// `a* b`, for matrices of one shape.
fn inner(a: &[Complex64], b: &[Complex64], width: usize) -> Vec<Complex64> {
    let left = &a.iter().map(Complex64::conj).collect::<Vec<_>>();
    let mut out = vec![Complex64::ZERO; width * width];
    let (rows, terms) = (&strided(width, [width, 1]), strided(a.len() / width, [width; 2]));
    // Short runs of terms stay in the first cache.
    terms.chunks(64).for_each(|terms| Product { rows, terms, width, left, right: b }.add_to(&mut out));
    out
}

/// The Frobenius norm of `u* u - 1`.
pub fn defect(u: &[Complex64], width: usize) -> f64 {
    let mut gram = inner(u, u, width);
    gram.iter_mut().step_by(width + 1).for_each(|entry| *entry -= 1.0);
    gram.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt()
}

/// Projects `direction` on the tangent space at `u`, by taking off `u` times the Hermitian part of `u* direction`.
pub fn project(u: &[Complex64], direction: &mut [Complex64], width: usize) {
    let overlap = inner(u, direction, width);
    let hermitian = overlap.iter().zip(transposed(&overlap, width)).map(|(a, b)| -0.5 * (a + b.conj()));
    let (rows, terms) = (&strided(u.len() / width, [width; 2]), &strided(width, [1, width]));
    Product { rows, terms, width, left: u, right: &hermitian.collect::<Vec<_>>() }.add_to(direction);
}

/// The isometry Q of `x = Q R`, through Cholesky's factors of `x* x`, for a well-conditioned `x`.
pub fn retract(x: &[Complex64], width: usize) -> Vec<Complex64> {
    // The row operations that take `x* x = R* R` to R take the identity to the inverse of `R*`.
    let (mut gram, mut inverse) = (inner(x, x, width), vec![Complex64::ZERO; width * width]);
    for pivot in 0..width {
        inverse[pivot * (width + 1)] = Complex64::ONE;
        let scale = gram[pivot * (width + 1)].re.sqrt().recip();
        let [(gram_row, gram_rest), (inverse_row, inverse_rest)] =
            [&mut gram, &mut inverse].map(|matrix| matrix[pivot * width..].split_at_mut(width));
        gram_row[pivot..].iter_mut().chain(&mut inverse_row[..=pivot]).for_each(|entry| *entry *= scale);
        let left: &Vec<_> = &gram_row[pivot + 1..].iter().map(|entry| -entry.conj()).collect();
        if !left.is_empty() {
            let (rows, terms) = (&strided(left.len(), [width, 1]), &[[0, 0]]);
            Product { rows, terms, width: left.len(), left, right: &gram_row[pivot + 1..] }
                .add_to(&mut gram_rest[pivot + 1..]);
            Product { rows, terms, width: pivot + 1, left, right: inverse_row }.add_to(inverse_rest);
        }
    }
    times(x, &transposed(&inverse, width).map(Complex64::conj).collect::<Vec<_>>(), width)
}

/// Q and R of any `x = Q R`, where Q has as many columns as `x` has rank.
pub fn factor(x: &[Complex64], width: usize) -> (Vec<Complex64>, Vec<Complex64>) {
    let matrix = Floats::from_fn(x.len() / width, width, &|row, column| x[row * width + column]);
    matrix.orthonormal_factors(DEPENDENT).map(|factor| factor.entries().collect()).into()
}
