//! Large arrays of doubles. Each is kept aside, and one term reads any of its entries.

use super::{Facts, Node, Term, Terms};
use crate::array::Floats;
use crate::number::Rational;
use std::rc::Rc;

/// Finite doubles, with what holds of them all and of 0.
pub struct Packed {
    /// The entries, which are complex only if one of them is not real.
    pub floats: Floats,
    pub(super) facts: Facts,
}

impl Packed {
    /// The real and the imaginary part at a row-major offset.
    pub fn parts(&self, offset: usize) -> [Rational; 2] {
        let entry = self.floats.get(offset);
        [entry.re, entry.im].map(|part| Rational::from_f64(part).expect("the entries are finite"))
    }
}

impl Terms {
    /// Keeps an array, and returns its number. None if an entry is not finite.
    pub fn pack(&mut self, mut floats: Floats) -> Option<u32> {
        floats.im.take_if(|im| im.iter().all(|&x| x == 0.0));
        floats.re.iter().chain(floats.im.iter().flatten()).all(|x| x.is_finite()).then_some(())?;
        let is_same = |known: &Rc<Packed>| {
            (&known.floats.shape, &known.floats.re, &known.floats.im) == (&floats.shape, &floats.re, &floats.im)
        };
        if let Some(known) = self.packed.iter().position(is_same) {
            return Some(known as u32);
        }
        let all = |holds: fn(f64) -> bool| floats.im.is_none() && floats.re.iter().all(|&x| holds(x));
        let (integer, nonnegative) = (all(|x| x == x.trunc()), all(|x| x >= 0.0));
        let facts = Facts { real: floats.im.is_none(), integer, nonnegative, nonzero: false };
        self.bytes += floats.re.len() as u128 * if facts.real { 8 } else { 16 };
        self.packed.push(Rc::new(Packed { floats, facts }));
        Some(self.packed.len() as u32 - 1)
    }

    /// The array with this number.
    pub fn packed(&self, array: u32) -> &Rc<Packed> {
        &self.packed[array as usize]
    }

    /// The entry of a packed array at one index for each axis.
    pub fn packed_entry(&mut self, array: u32, indices: Rc<[Term]>) -> Term {
        if !indices.iter().all(|&index| self.as_number(index).is_some()) {
            return self.intern(Node::Packed(array, indices));
        }
        let packed = self.packed(array);
        let step = |offset: usize, (&index, &length): (&Term, &usize)| {
            Some(offset * length + self.as_number(index)?.to_usize().filter(|&index| index < length)?)
        };
        let Some(offset) = indices.iter().zip(&packed.floats.shape).try_fold(0, step) else { return Term::ZERO };
        let [re, im] = packed.parts(offset);
        self.complex(re, im)
    }
}
