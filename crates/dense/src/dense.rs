//! The type, and the operations that take one pass over its entries.

use crate::magnitude::{MAX_EXPONENT, two_to};
use crate::planes::{self, STEP};
use crate::{Floats, Magnitude};
use num_complex::Complex64;
use std::borrow::Cow;

/// All stacks of matrices within a radius of a centre, in the Euclidean norm over all entries. If it is real, so are they.
///
/// Each operation gives one that holds its result for all members of its operands.
#[derive(Clone, Debug)]
pub struct Dense {
    /// Matrices, rows and columns.
    pub(crate) shape: [usize; 3],
    /// 2 if it is complex. A plane then has all real parts first.
    pub(crate) parts: usize,
    /// Carried. There is none if the centre is 0.
    pub(crate) planes: Vec<Vec<f64>>,
    /// Plane 0 has the weight `2^exponent`.
    pub(crate) exponent: i64,
    pub(crate) radius: Magnitude,
}

impl Dense {
    /// The sum of `planes[k] 2^(exponent - 22 k)`, with imaginary parts after all the real ones if there are any.
    ///
    /// One plane may hold any finite doubles. Of several, all must hold integers below `2^52`.
    pub fn from_planes(shape: [usize; 3], is_complex: bool, planes: Vec<Vec<f64>>, exponent: i64) -> Dense {
        let parts = 1 + usize::from(is_complex);
        let is_digit = |x: &f64| x.abs() < two_to(52) && *x == *x as i64 as f64;
        let fits = |plane: &Vec<f64>| {
            plane.len() == parts * shape.iter().product::<usize>()
                && if planes.len() == 1 { plane.iter().all(|x| x.is_finite()) } else { plane.iter().all(is_digit) }
        };
        assert!(planes.iter().all(fits), "the planes are not digits of that shape");
        Dense { shape, parts, planes, exponent, radius: Magnitude::ZERO }.normalised(usize::MAX)
    }

    /// These finite doubles, in row-major order.
    pub fn from_floats(shape: [usize; 3], re: &[f64], im: Option<&[f64]>) -> Dense {
        Dense::from_planes(shape, im.is_some(), vec![[re, im.unwrap_or_default()].concat()], 0)
    }

    /// The identity matrix.
    pub fn identity(side: usize) -> Dense {
        let entries: Vec<f64> = (0..side * side).map(|place| f64::from(place % (side + 1) == 0)).collect();
        Dense::from_floats([1, side, side], &entries, None)
    }

    /// Carries the planes, and keeps at most `count`.
    pub(crate) fn normalised(mut self, count: usize) -> Dense {
        let (shift, error) = planes::normalise(&mut self.planes);
        self.radius = self.radius + error.times_two_to(self.exponent);
        self.exponent = if self.planes.is_empty() { 0 } else { self.exponent + shift };
        if self.planes.len() > count {
            let mut planes = std::mem::take(&mut self.planes).into_iter().map(Cow::Owned).collect();
            self.radius = self.radius + planes::resize(&mut planes, count).times_two_to(self.exponent);
            self.planes = planes.into_iter().map(Cow::into_owned).collect();
        }
        if self.exponent.abs() > MAX_EXPONENT / 2 {
            (self.radius, self.planes, self.exponent) = (Magnitude::INFINITE, Vec::new(), 0);
        }
        self
    }

    /// The planes as [`planes::resize`] leaves them, and the radius around those.
    pub(crate) fn resized(&self, count: usize) -> (Vec<Cow<'_, [f64]>>, Magnitude) {
        let mut planes = self.planes.iter().map(Cow::from).collect();
        let error = planes::resize(&mut planes, count);
        (planes, self.radius + error.times_two_to(self.exponent))
    }

    /// How many matrices there are, and the rows and columns of each.
    pub fn shape(&self) -> [usize; 3] {
        self.shape
    }

    /// The number of entries.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether it holds only real matrices.
    pub fn is_real(&self) -> bool {
        self.parts == 1
    }

    /// How far a member may be from the centre.
    pub fn radius(&self) -> Magnitude {
        self.radius
    }

    /// The centre, as [`Dense::from_planes`] takes it, except that the last plane may hold fractions.
    pub fn planes(&self) -> (&[Vec<f64>], i64) {
        (&self.planes, self.exponent)
    }

    /// At least the norm of the centre.
    pub fn centre_norm(&self) -> Magnitude {
        self.greatest_norm(1)
    }

    /// At least the norm of every member.
    pub fn norm(&self) -> Magnitude {
        self.centre_norm() + self.radius
    }

    /// At least the norm of each of `count` equal runs of the centre's entries.
    pub(crate) fn greatest_norm(&self, count: usize) -> Magnitude {
        let Some(first) = self.planes.first() else { return Magnitude::ZERO };
        // Less than 1 lies below each entry of the first plane, whose greatest is near 2^20.
        let below = if self.planes.len() > 1 { (first.len() / count) as f64 } else { 0.0 };
        (greatest_norm(first, self.parts, count) + Magnitude::from(below).sqrt()).times_two_to(self.exponent)
    }

    /// The same with a greater radius.
    pub fn widened(self, by: Magnitude) -> Dense {
        Dense { radius: self.radius + by, ..self }
    }

    /// The centre alone.
    pub fn centre(self) -> Dense {
        Dense { radius: Magnitude::ZERO, ..self }
    }

    /// One matrix that agrees with the centre to about `bits` bits, and is cheap to multiply by. Zeros stay zeros.
    pub fn rounded(&self, bits: u32) -> Dense {
        let count = bits.div_ceil(planes::DIGIT_BITS) as usize + 1;
        let planes = self.resized(count + 1).0.into_iter().take(count).map(Cow::into_owned).collect();
        Dense { planes, radius: Magnitude::ZERO, ..*self }
    }

    /// The same entries in another shape.
    pub fn reshaped(self, shape: [usize; 3]) -> Dense {
        assert_eq!(self.size(), shape.iter().product::<usize>(), "the shapes differ in size");
        Dense { shape, ..self }
    }

    /// One of `count` equal runs of its matrices.
    pub fn share(&self, place: usize, count: usize) -> Dense {
        let ([stack, rows, columns], length) = (self.shape, self.size() / count);
        assert!(place < count && stack.is_multiple_of(count), "there is no such run");
        let run = |plane: &Vec<f64>| plane.chunks(length).skip(place).step_by(count).flatten().copied().collect();
        let planes = self.planes.iter().map(run).collect();
        Dense { shape: [stack / count, rows, columns], planes, ..*self }.normalised(usize::MAX)
    }

    /// Whether each entry of the centre has a digit that is not 0.
    pub fn support(&self) -> Vec<bool> {
        let mut support = vec![false; self.size()];
        for part in self.planes.iter().flat_map(|plane| plane.chunks(self.size())) {
            support.iter_mut().zip(part).for_each(|(has_digit, &x)| *has_digit |= x != 0.0);
        }
        support
    }

    /// `self 2^exponent`.
    pub fn times_two_to(self, exponent: i64) -> Dense {
        Dense { exponent: self.exponent + exponent, radius: self.radius.times_two_to(exponent), ..self }
    }

    /// `-self`.
    pub fn negated(mut self) -> Dense {
        self.planes.iter_mut().flatten().for_each(|x| *x = -*x);
        self
    }

    /// The complex conjugate.
    pub fn conj(mut self) -> Dense {
        let size = self.size();
        self.planes.iter_mut().flat_map(|plane| &mut plane[size..]).for_each(|x| *x = -*x);
        self
    }

    /// The entries as a tensor with axes of these `sizes`, with its axes in a new `order` and then in this shape.
    pub fn permuted(&self, sizes: &[usize], order: &[usize], shape: [usize; 3]) -> Dense {
        let is_permutation = order.len() == sizes.len() && (0..sizes.len()).all(|axis| order.contains(&axis));
        assert!(is_permutation && sizes.iter().product::<usize>() == self.size(), "those are not its axes");
        // Axes that stay neighbours are one.
        let mut axes: Vec<(usize, usize)> = vec![(self.parts, self.size())];
        for &axis in order.iter().filter(|&&axis| sizes[axis] > 1) {
            let (size, stride) = (sizes[axis], sizes[axis + 1..].iter().product());
            match axes.last_mut() {
                Some(last) if last.1 == size * stride => *last = (last.0 * size, stride),
                _ => axes.push((size, stride)),
            }
        }
        let planes = self.planes.iter().map(|plane| gathered(plane, &axes)).collect();
        Dense { planes, ..*self }.reshaped(shape)
    }

    /// Each matrix transposed.
    pub fn transposed(&self) -> Dense {
        let [count, rows, columns] = self.shape;
        self.permuted(&self.shape, &[0, 2, 1], [count, columns, rows])
    }

    /// Each matrix transposed and conjugated.
    pub fn adjoint(&self) -> Dense {
        self.transposed().conj()
    }

    /// Zeros wherever `keeps` is false of the row and the column.
    pub fn masked(mut self, keeps: &dyn Fn(usize, usize) -> bool) -> Dense {
        let [_, rows, columns] = self.shape;
        let mask: Vec<bool> = (0..rows * columns).map(|place| keeps(place / columns, place % columns)).collect();
        for plane in &mut self.planes {
            plane.iter_mut().zip(mask.iter().cycle()).filter(|pair| !pair.1).for_each(|(x, _)| *x = 0.0);
        }
        self.normalised(usize::MAX)
    }

    /// The sum, in `count` planes. If it cancels, its error is still that of so many planes of the larger operand.
    pub fn plus(&self, other: &Dense, count: usize) -> Dense {
        assert_eq!(self.shape, other.shape, "the shapes differ");
        let parts = self.parts.max(other.parts);
        let exponent = [self, other].iter().filter(|x| !x.planes.is_empty()).map(|x| x.exponent).max().unwrap_or(0);
        // One more plane makes up for digits that are shifted up before they are rounded.
        let (kept, count) = (count, count + 1);
        let (mut sum, mut radius) = (vec![vec![0.0; parts * self.size()]; count], Magnitude::ZERO);
        for operand in [self, other] {
            // Its plane 0 goes to plane `first`, times a power of two below B. That leaves integers below 2^44.
            let gap = exponent - operand.exponent;
            let first = (gap.max(0) as u64).div_ceil(STEP as u64).min(count as u64 - 1) as usize;
            let shift = STEP * first as i64 - gap;
            if operand.planes.is_empty() || shift < -60 {
                radius = radius + operand.norm();
                continue;
            }
            let (planes, own) = operand.resized(count - first);
            // Planes that end early hold integers, and the others end in the last.
            for (target, plane) in sum[first..].iter_mut().zip(planes) {
                target.iter_mut().zip(plane.iter()).for_each(|(target, x)| *target += x * two_to(shift));
            }
            radius = radius + own;
        }
        radius = radius + planes::rounding_error(&sum[count - 1], count - 1).times_two_to(exponent);
        Dense { shape: self.shape, parts, planes: sum, exponent, radius }.normalised(kept)
    }

    /// The difference, as [`Dense::plus`] gives it.
    pub fn minus(&self, other: &Dense, count: usize) -> Dense {
        self.plus(&other.clone().negated(), count)
    }

    /// About the centre of one matrix, as doubles below 1 and the power of two that multiplies them.
    pub fn floats(&self) -> (Floats, i64) {
        let ([_, rows, columns], planes) = (self.shape, self.resized(1).0);
        let at = |place: usize| planes.first().and_then(|plane| plane.get(place)).map_or(0.0, |x| x * two_to(-STEP));
        let entry = |row, column| Complex64::new(at(row * columns + column), at((rows + row) * columns + column));
        (Floats::from_fn(rows, columns, &entry), self.exponent + STEP)
    }
}

impl From<&Floats> for Dense {
    fn from(floats: &Floats) -> Dense {
        let (re, im): (Vec<f64>, Vec<f64>) = floats.entries().map(|z| (z.re, z.im)).unzip();
        Dense::from_floats([1, floats.rows(), floats.columns()], &re, (!floats.is_real()).then_some(&im))
    }
}

/// At least the norm of each of `count` equal runs of a plane's entries.
pub(crate) fn greatest_norm(plane: &[f64], parts: usize, count: usize) -> Magnitude {
    let length = plane.len() / parts / count;
    let squares = |run| (0..parts).map(|part| planes::squares(&plane[(part * count + run) * length..][..length])).sum();
    planes::root((0..count).map(squares).fold(0.0, f64::max), parts * length)
}

/// The entries at each index of some axes, which are given as sizes and strides.
fn gathered(source: &[f64], axes: &[(usize, usize)]) -> Vec<f64> {
    /// Offsets are listed for at least so many of the fastest entries.
    const BLOCK: usize = 64;
    let offsets = |axes: &[(usize, usize)]| {
        axes.iter().fold(vec![0], |offsets: Vec<usize>, &(size, stride)| {
            offsets.iter().flat_map(|offset| (0..size).map(move |index| offset + index * stride)).collect()
        })
    };
    let mut target = Vec::with_capacity(source.len());
    if let [outer @ .., (length @ 8.., 1)] = axes {
        offsets(outer).into_iter().for_each(|start| target.extend_from_slice(&source[start..][..*length]));
        return target;
    }
    let is_enough = |&cut: &usize| axes[cut..].iter().map(|axis| axis.0).product::<usize>() >= BLOCK;
    let (outer, inner) = axes.split_at((0..axes.len()).rfind(is_enough).unwrap_or(0));
    let inner = offsets(inner);
    for start in offsets(outer) {
        let source = &source[start..];
        target.extend(inner.iter().map(|&offset| source[offset]));
    }
    target
}
