//! Many complex balls at once, as a [`Column`] for each part. Every operation is a formula in those of the columns.

use super::Function;
use super::column::{Column, Entry};
use std::rc::Rc;

/// The real parts, and the imaginary ones unless all are 0.
#[derive(Clone)]
pub struct Parts(pub Rc<Column>, pub Option<Rc<Column>>);

/// Real numbers.
pub fn real(column: Column) -> Parts {
    Parts(column.into(), None)
}

fn complex(re: Column, im: Column) -> Parts {
    Parts(re.into(), Some(im.into()))
}

impl Parts {
    /// From the parts of each number. The imaginary ones are left out if all are known to be 0.
    pub fn gather(entries: impl Iterator<Item = [Entry; 2]> + Clone, is_real: bool) -> Parts {
        let part = |part: usize| Rc::new(entries.clone().map(|entry| entry[part]).collect::<Column>());
        Parts(part(0), (!is_real).then(|| part(1)))
    }

    /// Those of one after those of another.
    pub fn concat(pieces: &[Parts]) -> Parts {
        let re = Column::concat(pieces.iter().map(|piece| &*piece.0));
        if pieces.iter().all(|piece| piece.1.is_none()) {
            return real(re);
        }
        let zeros = |piece: &Parts| Rc::new(std::iter::repeat_n(Entry::exact(0.0), piece.0.count()).collect());
        let im = Vec::from_iter(pieces.iter().map(|piece| piece.1.clone().unwrap_or_else(|| zeros(piece))));
        complex(re, Column::concat(im.iter().map(|part| &**part)))
    }

    /// The numbers at some places.
    pub fn picked(&self, places: &[usize]) -> Parts {
        Parts(self.0.picked(places).into(), self.1.as_ref().map(|im| im.picked(places).into()))
    }

    /// The parts of each number.
    pub fn entries(&self) -> Vec<[Entry; 2]> {
        let entry = |place| [self.0.at(place), self.1.as_ref().map_or(Entry::exact(0.0), |im| im.at(place))];
        (0..self.0.count()).map(entry).collect()
    }

    /// The sums.
    pub fn plus(&self, other: &Parts) -> Parts {
        match (&self.1, &other.1) {
            (Some(a), Some(b)) => complex(self.0.plus(&other.0), a.plus(b)),
            (a, b) => Parts(self.0.plus(&other.0).into(), a.clone().or(b.clone())),
        }
    }

    /// The products.
    pub fn times(&self, other: &Parts) -> Parts {
        match (self, other) {
            (Parts(a, None), Parts(c, None)) => real(a.times(c)),
            (Parts(a, Some(b)), Parts(c, None)) | (Parts(c, None), Parts(a, Some(b))) => {
                complex(a.times(c), b.times(c))
            }
            (Parts(a, Some(b)), Parts(c, Some(d))) => {
                complex(Column::two_products::<true>([a, c, b, d]), Column::two_products::<false>([a, d, b, c]))
            }
        }
    }

    fn scaled(&self, factor: f64) -> Parts {
        Parts(self.0.scaled(factor).into(), self.1.as_ref().map(|im| im.scaled(factor).into()))
    }

    /// The conjugates.
    pub fn conj(&self) -> Parts {
        Parts(self.0.clone(), self.1.as_ref().map(|im| im.scaled(-1.0).into()))
    }

    /// The squared moduli.
    pub fn norm(&self) -> Column {
        let Parts(re, im) = self;
        im.as_ref().map_or_else(|| re.times(re), |im| Column::two_products::<false>([re, re, im, im]))
    }

    fn inverse(&self) -> Parts {
        if self.1.is_some() { self.conj().times(&real(self.norm().inverse())) } else { real(self.0.inverse()) }
    }

    /// A power that is not the 0th.
    pub fn power(&self, exponent: i64) -> Parts {
        let (base, count) = (if exponent < 0 { self.inverse() } else { self.clone() }, exponent.unsigned_abs());
        (0..count.ilog2()).rev().fold(base.clone(), |power, bit| {
            let square = power.times(&power);
            if count >> bit & 1 == 1 { square.times(&base) } else { square }
        })
    }

    /// The exponentials.
    pub fn exp(&self) -> Parts {
        let modulus = real(self.0.exp());
        self.1.as_ref().map(|im| im.sin_cos()).map_or(modulus.clone(), |[sin, cos]| modulus.times(&complex(cos, sin)))
    }

    /// The hyperbolic sines and cosines.
    fn sinh_cosh(&self) -> [Parts; 2] {
        let rising = self.exp();
        let (falling, rising) = (rising.inverse().scaled(0.5), rising.scaled(0.5));
        [rising.plus(&falling.scaled(-1.0)), rising.plus(&falling)]
    }

    /// None if there is no rule. A real logarithm or root of a number that is not positive is unknown.
    pub fn apply(&self, function: Function) -> Option<Parts> {
        use Function::*;
        let quotient = |[a, b]: [Parts; 2]| a.times(&b.inverse());
        Some(match (function, self) {
            (Exp, _) => self.exp(),
            (Sinh, _) => self.sinh_cosh()[0].clone(),
            (Cosh, _) => self.sinh_cosh()[1].clone(),
            (Tanh, _) => quotient(self.sinh_cosh()),
            (Conj, _) => self.conj(),
            (Re, Parts(re, _)) => Parts(re.clone(), None),
            // An unknown real part may stand for a number that is not real.
            (Im, Parts(re, Some(im))) => real(im.plus(&re.scaled(0.0))),
            (Abs, Parts(_, Some(_))) => real(self.norm().sqrt()),
            (Abs, Parts(x, None)) => real(x.abs()),
            (Sqrt, Parts(x, None)) => real(x.sqrt()),
            (Log, Parts(x, None)) => real(x.log()),
            (Atan, Parts(x, None)) => real(x.atan()),
            (Sin | Cos, Parts(x, None)) => x.sin_cos().map(real)[usize::from(function == Cos)].clone(),
            (Tan, Parts(x, None)) => quotient(x.sin_cos().map(real)),
            _ => return None,
        })
    }
}
