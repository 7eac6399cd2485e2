//! Sums whose terms depend on the position, as `k^2`, `x^k` and `cos(q*k)` do.
//!
//! Let the term at site k of a chain of length N be `sum(w_j(k) * f_j(k, N) for j in range(d))`, where each w is local
//! and the f span a space that is closed under shifts of k and of N. Take the sum over the first sites of the term with
//! each of the d functions of a basis in place of the f. When the chain grows by a site, these d sums are mixed by the
//! shift of N, and gain local multiples of the d values of the basis at the new end. Those values are mixed by both
//! shifts. So a matrix of size 2d that depends only on the spins near its site carries all of it.

use super::Reader;
use super::local::Footprint;
use crate::expand::Marker;
use crate::number::Function;
use crate::term::{Node, Term, Var};

const MAX_DIMENSION: usize = 256;

impl Reader<'_> {
    /// A bound on d for a term that has no site but this, and what it reads.
    pub(super) fn shifts_along(&mut self, site: Var, term: Term) -> Option<(usize, Footprint)> {
        (matches!(self.markers.get(&site)?, Marker::Site(_)) && self.sites(term) == [site]).then_some(())?;
        let mut footprint = Footprint::default();
        Some((self.shifts(term, &mut footprint)?, footprint))
    }

    fn shifts(&mut self, term: Term, read: &mut Footprint) -> Option<usize> {
        use Function::*;
        self.budget.poll().ok()?;
        if self.note_local(term, read) {
            return Some(1);
        }
        if let Some(affine) = self.affine(term) {
            return Some(1 + usize::from(!affine.per_site.is_zero()) + usize::from(!affine.per_length.is_zero()));
        }
        let dimension = match self.terms.node(term).clone() {
            Node::Add(items) => items.iter().map(|&item| self.shifts(item, read)).sum::<Option<usize>>()?,
            Node::Mul(items) => {
                items.iter().try_fold(1usize, |all, &item| all.checked_mul(self.shifts(item, read)?))?
            }
            Node::If(condition, a, b) if self.note_local(condition, read) => {
                self.shifts(a, read)? + self.shifts(b, read)?
            }
            Node::Apply(Conj, inner) => self.shifts(inner, read)?,
            Node::Apply(Exp, exponent) => self.is_linear(exponent, read).then_some(1)?,
            Node::Apply(Cos | Sin | Cosh | Sinh, argument) => self.is_linear(argument, read).then_some(2)?,
            // A power of 0 is local, since its exponent changes sign only near an end.
            Node::Pow(base, exponent) if !self.terms.has_markers(base) => {
                let growth = self.affine(exponent)?;
                (self.terms.facts(base).nonzero || self.settles_in_sign(&growth).is_some()).then_some(1)?
            }
            // The monomials of degree n in d functions.
            Node::Pow(base, exponent) => {
                let degree = self.terms.as_number(exponent)?.to_usize()?;
                let dimension = self.shifts(base, read)?;
                (1..dimension).try_fold(1usize, |count, j| Some(count.checked_mul(degree.checked_add(j)?)? / j))?
            }
            _ => return None,
        };
        (dimension <= MAX_DIMENSION).then_some(dimension)
    }

    /// Whether a term is local, plus multiples of the site and the length that are the same all along the chain.
    fn is_linear(&mut self, term: Term, read: &mut Footprint) -> bool {
        if self.note_local(term, read) || self.affine(term).is_some() {
            return true;
        }
        match self.terms.node(term).clone() {
            Node::Add(items) => items.iter().all(|&item| self.is_linear(item, read)),
            Node::Mul(items) => {
                match items.iter().filter(|&&item| self.terms.has_markers(item)).collect::<Vec<_>>()[..] {
                    [&only] => self.is_linear(only, read),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    fn note_local(&mut self, term: Term, read: &mut Footprint) -> bool {
        self.footprint(term).map(|more| *read = more.join(read)).is_some()
    }
}
