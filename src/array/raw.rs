//! Packed binary numbers, as every container stores them.

use super::{Float, Floats, Reason, position};
use crate::budget::Budget;
use crate::number::Rational;
use num_bigint::BigInt;
use num_complex::Complex;

/// The type of an entry. Integers have a size in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Element {
    Bool,
    Signed(usize),
    Unsigned(usize),
    Real(Float),
    /// The real part, then the imaginary.
    Complex(Float),
}

impl Element {
    fn float(self) -> Option<Float> {
        if let Element::Real(float) | Element::Complex(float) = self { Some(float) } else { None }
    }

    fn parts(self) -> usize {
        if matches!(self, Element::Complex(_)) { 2 } else { 1 }
    }

    /// The bytes in each part.
    fn width(self) -> usize {
        match self {
            Element::Bool => 1,
            Element::Signed(size) | Element::Unsigned(size) => size,
            Element::Real(float) | Element::Complex(float) => [2, 2, 4, 8][float as usize],
        }
    }
}

/// An array that is not yet decoded.
pub(crate) struct Raw<'a> {
    pub(super) shape: Vec<usize>,
    pub(super) big_endian: bool,
    pub(super) column_major: bool,
    element: Element,
    count: usize,
    data: &'a [u8],
}

enum Part {
    Integer(i128),
    Float(f64),
}

impl<'a> Raw<'a> {
    /// Little-endian entries in row-major order. The data must be of the shape's size.
    pub(crate) fn new(shape: Vec<usize>, element: Element, data: &'a [u8]) -> Result<Self, Reason> {
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        let stride = element.width() * element.parts();
        match data.len().checked_sub(count.saturating_mul(stride)) {
            None => Err(format!("it ends after {} of its {count} entries", data.len() / stride).into()),
            Some(0) => Ok(Raw { shape, big_endian: false, column_major: false, element, count, data }),
            Some(extra) => Err(format!("{extra} bytes follow its {count} entries; save one array in a file").into()),
        }
    }

    /// Part 0 (real) or 1 of the entry at a row-major offset.
    #[inline]
    fn part(&self, mut offset: usize, part: usize) -> Part {
        if self.column_major {
            let step = |(stored, rest): (usize, usize), size: &usize| (stored * size + rest % size, rest / size);
            offset = self.shape.iter().rev().fold((0, offset), step).0;
        }
        let width = self.element.width();
        let bytes = &self.data[(offset * self.element.parts() + part) * width..][..width];
        let bits = match <[u8; 8]>::try_from(bytes) {
            _ if self.big_endian => unsigned(bytes.iter()),
            Ok(word) => u64::from_le_bytes(word),
            Err(_) => unsigned(bytes.iter().rev()),
        };
        let unused = 64 - 8 * width;
        match self.element {
            Element::Bool => Part::Integer((bits != 0).into()),
            Element::Signed(_) => Part::Integer(((bits << unused) as i64 >> unused).into()),
            Element::Unsigned(_) => Part::Integer(bits.into()),
            Element::Real(float) | Element::Complex(float) => Part::Float(match float {
                Float::BFloat16 => f32::from_bits((bits as u32) << 16).into(),
                Float::Half => half(bits),
                Float::Single => f32::from_bits(bits as u32).into(),
                Float::Double => f64::from_bits(bits),
            }),
        }
    }

    pub(super) fn fractions(&self) -> Result<Vec<Complex<Rational>>, Reason> {
        let fraction = |offset, part| match self.part(offset, part) {
            Part::Integer(value) => Ok(BigInt::from(value).into()),
            Part::Float(value) => Rational::from_f64(value)
                .ok_or_else(|| format!("its entry {:?} is infinite or NaN", position(offset, &self.shape))),
        };
        let entry = |offset| {
            let im = if self.element.parts() == 2 { fraction(offset, 1)? } else { Rational::ZERO };
            Ok(Complex { re: fraction(offset, 0)?, im })
        };
        (0..self.count).map(entry).collect()
    }

    pub(crate) fn floats(&self, budget: &Budget) -> Result<Floats, Reason> {
        budget.allow(8 * (self.count * self.element.parts()) as u128)?;
        let doubles = |part| {
            let mut doubles = Vec::with_capacity(self.count);
            for offset in 0..self.count {
                doubles.push(match self.part(offset, part) {
                    Part::Float(value) => value,
                    Part::Integer(value) if value.abs() <= 1 << 53 => value as i64 as f64,
                    Part::Integer(value) if value as f64 as i128 == value => value as f64,
                    Part::Integer(value) => return Err(format!("no double holds its entry {value}")),
                });
            }
            Ok(doubles)
        };
        let im = (self.element.parts() == 2).then(|| doubles(1)).transpose()?;
        Ok(Floats { shape: self.shape.clone(), re: doubles(0)?, im, float: self.element.float(), ..Floats::default() })
    }
}

/// From the most significant byte down.
pub(super) fn unsigned<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. The least step is 2^-24.
fn half(bits: u64) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, bits & 1023);
    let steps = match (exponent, fraction) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, _) => fraction as f64,
        _ => ((1024 + fraction) << (exponent - 1)) as f64,
    };
    (if bits >> 15 == 1 { -steps } else { steps }) / f64::from(1 << 24)
}
