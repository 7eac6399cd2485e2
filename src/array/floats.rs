//! Arrays as doubles, with the type that they were stored in.

use super::Printed;
use num_complex::Complex64;
use std::fmt;

/// A binary floating-point type, or the parts of a complex one. The narrower is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Float {
    /// 8 significant bits.
    #[value(name = "bfloat16")]
    BFloat16,
    /// 11 significant bits.
    #[value(name = "float16")]
    Half,
    /// 24 significant bits.
    #[value(name = "float32", alias = "complex64")]
    Single,
    /// 53 significant bits.
    #[value(name = "float64", alias = "complex128")]
    Double,
}

impl Float {
    /// The greatest relative error of one rounding.
    pub fn unit_roundoff(self) -> f64 {
        1.0 / (1u64 << [8, 11, 24, 53][self as usize]) as f64
    }

    /// The nearest number with this type's significant bits, for an `x` within its range.
    pub(crate) fn round(self, x: f64) -> f64 {
        let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
        let unit = 2.0 * self.unit_roundoff();
        if binade == 0.0 { x } else { (x / binade / unit).round_ties_even() * unit * binade }
    }

    /// The greatest finite value.
    pub fn max_value(self) -> f64 {
        [f32::from_bits(0x7F7F << 16).into(), 65504.0, f32::MAX.into(), f64::MAX][self as usize]
    }

    /// The least positive value that has every significant bit.
    pub fn min_normal(self) -> f64 {
        [f32::MIN_POSITIVE.into(), 1.0 / 16384.0, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][self as usize]
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["bfloat16", "float16", "float32", "float64"][*self as usize])
    }
}

/// An array whose entries are doubles, in row-major order. NaN and infinity are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Floats {
    /// The length of each axis. Text has one axis if each line has one number, and else two.
    pub shape: Vec<usize>,
    /// The real parts.
    pub re: Vec<f64>,
    /// The imaginary parts, if the type is complex.
    pub im: Option<Vec<f64>>,
    /// The stored type; none for integers and truths. Text has `Double`, unless it is all integers.
    pub float: Option<Float>,
    /// For text that is not all integers, the most significant digits that a number has.
    pub digits: Option<u32>,
    /// For text, how it was written.
    pub printed: Option<Printed>,
}

impl From<Vec<f64>> for Floats {
    fn from(re: Vec<f64>) -> Self {
        Floats { shape: vec![re.len()], re, float: Some(Float::Double), ..Floats::default() }
    }
}

impl From<Vec<f32>> for Floats {
    fn from(re: Vec<f32>) -> Self {
        Floats { float: Some(Float::Single), ..Vec::from_iter(re.into_iter().map(f64::from)).into() }
    }
}

impl From<Vec<Complex64>> for Floats {
    fn from(entries: Vec<Complex64>) -> Self {
        Floats::new(vec![entries.len()], &entries, true)
    }
}

impl Floats {
    pub(crate) fn new(shape: Vec<usize>, entries: &[Complex64], is_complex: bool) -> Self {
        let im = is_complex.then(|| entries.iter().map(|entry| entry.im).collect());
        Floats { shape, im, ..Vec::from_iter(entries.iter().map(|entry| entry.re)).into() }
    }

    /// Doubles that are complex only if an entry is not real.
    pub(crate) fn narrowest(shape: Vec<usize>, entries: &[Complex64]) -> Self {
        Floats::new(shape, entries, entries.iter().any(|entry| entry.im != 0.0))
    }

    /// Fails unless the fields fit together.
    pub(crate) fn check(&self) -> Result<(), String> {
        let count = self.shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        match self.im.iter().chain([&self.re]).find(|part| part.len() != count) {
            Some(part) => Err(format!("an array of shape {:?} has {} entries", self.shape, part.len())),
            None => Ok(()),
        }
    }

    /// The entry at a row-major offset.
    pub fn get(&self, offset: usize) -> Complex64 {
        Complex64::new(self.re[offset], self.im.as_ref().map_or(0.0, |im| im[offset]))
    }

    /// Every entry.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Complex64> {
        (0..self.re.len()).map(|offset| self.get(offset))
    }
}
