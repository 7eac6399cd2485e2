//! Products, and the spectral norms that say how far they stretch an error.
//!
//! With n planes `a[j]` and `b[k]`, let `t[k]` be all of b from plane k down. Then
//!
//! ```text
//! a b = sum(a[j] b[k] B^-(j + k) for j + k < n - 1) + B^-(n - 1) sum(a[j] t[n - 1 - j]).
//! ```
//!
//! The first sum has only integers, and is exact. The second is rounded, and a sum of m products errs by at most
//! `m u/(1 - m u)` times the sum of their moduli, in any order and fused or not (Higham, *Accuracy and Stability of
//! Numerical Algorithms*, section 3.1). So the library must add up products, as all do that use no method of Strassen's.

use crate::dense::greatest_norm;
use crate::planes::{self, ROUNDING, STEP};
use crate::{Dense, Magnitude};
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// Asked now and then. If it says no, the work ends with no result.
pub type GoesOn<'a> = &'a (dyn Fn() -> bool + Sync);

/// So many products of digits, each at most `(2^21 + 1)^2`, and one more digit, stay below `2^53 - 2^32`.
const EXACT_TERMS: usize = 2000;
/// The rows and the entries that a thread takes at least. They pay for the library's copy of the right operand.
const PANEL_ROWS: usize = 96;
const PANEL_ENTRIES: usize = 1 << 13;
/// Fewer multiply-adds than this are not shared among threads.
const SHARED_WORK: usize = 1 << 24;
/// A product with fewer multiply-adds than this is quicker without the library.
const TINY_WORK: usize = 32;

impl Dense {
    /// The product of each matrix with the one at its place in `other`, in `count` planes.
    pub fn times(&self, other: &Dense, count: usize, goes_on: GoesOn) -> Option<Dense> {
        self.times_within(other, [Magnitude::INFINITE; 2], count, goes_on)
    }

    /// The same, given for each operand a bound on the spectral norms of its centre's matrices.
    ///
    /// For centres a and b, `(a + x)(b + y) - a b` has the norm `|x| (|b|_2 + |y|) + |a|_2 |y|` at most.
    pub fn times_within(&self, other: &Dense, norms: [Magnitude; 2], count: usize, goes_on: GoesOn) -> Option<Dense> {
        let ([stack, rows, terms], [other_stack, other_terms, columns]) = (self.shape, other.shape);
        assert!(stack == other_stack && terms == other_terms, "the shapes do not fit");
        let ((left, left_radius), (right, right_radius)) = (self.resized(count), other.resized(count));
        let [left_norm, right_norm] = [(self, 0), (other, 1)].map(|(x, side)| x.greatest_norm(stack).min(norms[side]));
        // Fewer planes have moved each centre by no more than its radius.
        let mut radius = left_radius * (right_norm + right_radius) + (left_norm + left_radius) * right_radius;
        let (shape, parts) = ([stack, rows, columns], self.parts.max(other.parts));
        if left.is_empty() || right.is_empty() {
            return Some(Dense { shape, parts, planes: Vec::new(), exponent: 0, radius });
        }
        let (tails, exponent) = (tails(&right), self.exponent + other.exponent);
        // The moduli of a product have at most the product of the norms. Each part of a complex one errs like the whole.
        let roundings = (left.len() * terms * parts + 2) as f64 * ROUNDING;
        let share = Magnitude::from(roundings / (1.0 - roundings).max(0.0) * 1.001 * (parts as f64).sqrt());
        for (place, plane) in left.iter().enumerate() {
            if let Some((tail, error)) = tails.get(count - 1 - place) {
                let error = share * greatest_norm(tail, other.parts, stack) + *error;
                radius = radius + (planes::norm(plane) * error).times_two_to(exponent - STEP * (count as i64 - 1));
            }
        }
        let factors =
            Factors { left: &left, right: &right, tails: &tails, parts: [self.parts, other.parts], shape, terms };
        let planes = factors.multiply(count, goes_on)?;
        let exponent = exponent + STEP * (planes.len() - count) as i64;
        Some(Dense { shape, parts, planes, exponent, radius }.normalised(count))
    }

    /// At least the spectral norm of each matrix of the centre, and for most within a tenth of it.
    ///
    /// That norm is the root of that of `g = a* a`, and no norm of g is less. Each squaring of g brings them closer.
    pub fn spectral_norm(&self, goes_on: GoesOn) -> Option<Magnitude> {
        const SQUARINGS: usize = 3;
        let [stack, rows, columns] = self.shape;
        let mut best = self.greatest_norm(stack);
        if rows.min(columns) == 1 || self.planes.is_empty() {
            return Some(best);
        }
        let centre = Dense { planes: self.planes.iter().take(4).cloned().collect(), radius: Magnitude::ZERO, ..*self };
        let dropped = Magnitude::from((self.parts * self.size()) as f64).sqrt().times_two_to(self.exponent - 3 * STEP);
        let centre = centre.widened(dropped);
        let adjoint = centre.adjoint();
        let mut gram =
            if rows < columns { centre.times(&adjoint, 1, goes_on) } else { adjoint.times(&centre, 1, goes_on) }?;
        for squarings in 0..SQUARINGS {
            let (bound, is_sharp) = gram.hermitian_norm();
            best = best.min((0..=squarings).fold(bound, |bound, _| bound.sqrt()));
            if is_sharp || squarings + 1 == SQUARINGS {
                break;
            }
            gram = gram.times(&gram, 1, goes_on)?;
        }
        Some(best)
    }

    /// At least the spectral norm of each Hermitian member, for one plane, and whether an entry is nearly that large.
    ///
    /// No eigenvalue is above the greatest sum of moduli in a row, nor above the Frobenius norm.
    fn hermitian_norm(&self) -> (Magnitude, bool) {
        let ([stack, _, side], [plane]) = (self.shape, &self.planes[..]) else { return (self.norm(), true) };
        let (re, im) = plane.split_at(self.size());
        let sum = |part: &[f64], row: usize| part.iter().skip(row * side).take(side).map(|x| x.abs()).sum::<f64>();
        let most = (0..stack * side).map(|row| sum(re, row) + sum(im, row)).fold(0.0, f64::max);
        let centre = Magnitude::new(most * (1.0 + (2 * side + 2) as f64 * f64::EPSILON), self.exponent);
        // The moduli in a row of the error add up to no more than this.
        let slack = self.radius * Magnitude::from(side as f64).sqrt();
        (centre.min(self.greatest_norm(stack)) + slack, most < 1.02 * planes::largest(re))
    }
}

/// For each plane, all from there down in its units, and the norm of the error in that.
fn tails<'a>(planes: &'a [Cow<[f64]>]) -> Vec<(Cow<'a, [f64]>, Magnitude)> {
    let mut tails: Vec<(Cow<[f64]>, Magnitude)> = Vec::new();
    for plane in planes.iter().rev() {
        tails.push(match tails.last() {
            None => (Cow::Borrowed(plane), Magnitude::ZERO),
            Some((below, error)) => {
                let tail = planes::merged(plane, below);
                let error = planes::rounding_error(&tail, 0) + error.times_two_to(-STEP);
                (tail.into(), error)
            }
        });
    }
    tails.reverse();
    tails
}

struct Factors<'a> {
    left: &'a [Cow<'a, [f64]>],
    right: &'a [Cow<'a, [f64]>],
    tails: &'a [(Cow<'a, [f64]>, Magnitude)],
    parts: [usize; 2],
    /// That of the product.
    shape: [usize; 3],
    terms: usize,
}

/// Some rows of the product, counted through the whole stack: for each part, its share of each plane.
type Panel<'a> = (Range<usize>, Vec<Vec<&'a mut [f64]>>);

impl Factors<'_> {
    /// The planes of the product. If there are several, one more comes first, to take what is carried.
    fn multiply(&self, count: usize, goes_on: GoesOn) -> Option<Vec<Vec<f64>>> {
        let ([stack, rows, columns], parts) = (self.shape, self.parts[0].max(self.parts[1]));
        let (all_rows, size) = (stack * rows, stack * rows * columns);
        let mut planes: Vec<Vec<f64>> = (0..count + usize::from(count > 1)).map(|_| vec![0.0; parts * size]).collect();
        let height = all_rows.div_ceil((all_rows / PANEL_ROWS.max(PANEL_ENTRIES / columns)).max(1).next_power_of_two());
        let panel = |first: usize| (first..all_rows.min(first + height), (0..parts).map(|_| Vec::new()).collect());
        let mut panels: Vec<Panel> = (0..all_rows).step_by(height).map(panel).collect();
        for (part, block) in planes.iter_mut().flat_map(|plane| plane.chunks_mut(size).enumerate()) {
            panels
                .iter_mut()
                .zip(block.chunks_mut(height * columns))
                .for_each(|(panel, share)| panel.1[part].push(share));
        }
        let fill = |panel: Panel| self.fill(panel, count, goes_on);
        if size.saturating_mul(self.terms).saturating_mul(count * count) < SHARED_WORK {
            panels.into_iter().try_for_each(fill)?
        } else {
            panels.into_par_iter().try_for_each(fill)?
        }
        Some(planes)
    }

    fn fill(&self, (rows, mut targets): Panel, count: usize, goes_on: GoesOn) -> Option<()> {
        let (head, copies) = (usize::from(count > 1), self.parts[0].min(self.parts[1]));
        let (length, mut pending) = (if count > 1 { EXACT_TERMS / copies } else { self.terms }, 0);
        for terms in (0..self.terms).step_by(length).map(|first| first..self.terms.min(first + length)) {
            for (place, left) in self.left.iter().enumerate() {
                goes_on().then_some(())?;
                if pending + copies * terms.len() > EXACT_TERMS {
                    targets.iter_mut().for_each(|planes| planes::carry(planes, 1.0));
                    pending = 0;
                }
                pending += copies * terms.len();
                let exact = self.right.iter().take(count - 1 - place).zip(place..);
                let rounded = self.tails.get(count - 1 - place).map(|tail| (&tail.0, count - 1));
                for (right, level) in exact.chain(rounded) {
                    for (j, left) in left.chunks(left.len() / self.parts[0]).enumerate() {
                        for (k, right) in right.chunks(right.len() / self.parts[1]).enumerate() {
                            let sign = if j + k == 2 { -1.0 } else { 1.0 };
                            self.add_product(targets[(j + k) % 2][head + level], sign, [left, right], &rows, &terms);
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// Adds to some rows those terms of a product of real stacks.
    fn add_product(
        &self,
        target: &mut [f64],
        sign: f64,
        [left, right]: [&[f64]; 2],
        rows: &Range<usize>,
        terms: &Range<usize>,
    ) {
        let ([_, height, columns], width) = (self.shape, self.terms);
        for matrix in rows.start / height..rows.end.div_ceil(height) {
            let (first, end) = (rows.start.max(matrix * height), rows.end.min((matrix + 1) * height));
            let target = &mut target[(first - rows.start) * columns..(end - rows.start) * columns];
            let left = &left[first * width..end * width];
            let right = &right[(matrix * width + terms.start) * columns..][..terms.len() * columns];
            if target.len() * terms.len() < TINY_WORK {
                for (target, left) in target.chunks_mut(columns).zip(left.chunks(width)) {
                    for (x, right) in left[terms.clone()].iter().zip(right.chunks(columns)) {
                        target.iter_mut().zip(right).for_each(|(target, y)| *target += sign * x * y);
                    }
                }
            } else {
                // The library is quickest with columns in order, so it is given the transposes.
                let target = MatMut::from_column_major_slice_mut(target, columns, end - first);
                let left = MatRef::from_column_major_slice(left, width, end - first).subrows(terms.start, terms.len());
                matmul(
                    target,
                    Accum::Add,
                    MatRef::from_column_major_slice(right, columns, terms.len()),
                    left,
                    sign,
                    Par::Seq,
                );
            }
        }
    }
}
