//! The signs of a form. Each source gives a set that holds the true sign, and the answer is what they share.

use super::Context;
use super::binders::fold_of;
use super::linear::is_discrete;
use crate::number::{Atom, Exponent, Form, Kind, Monomial, Signs, separation_bits};
use crate::term::{Op, Sort};

/// The precisions at which a constant is enclosed. Only an algebraic one with few terms goes past the second.
const PRECISIONS: [u32; 6] = [64, 512, 4096, 1 << 14, 1 << 16, 1 << 18];

impl Context {
    /// The signs that a form may have under the hypotheses.
    pub fn signs(self, form: &Form) -> Signs {
        if let Some(value) = form.as_rational() {
            return Signs::of(value.cmp0());
        }
        if let Some(&known) = self.data().facts.borrow().signs.get(form) {
            return known;
        }
        crate::work::spend(4);
        let (numerator, scale) = self.fraction(form);
        let signs = match numerator == *form {
            true => self.signs_of_numerator(form),
            // Division by the equations hides the floors that linear arithmetic takes cases on.
            false if is_discrete(form) => self.discrete_signs(form, self.known_signs(form) & self.signs(&numerator)),
            false => self.known_signs(form) & (self.signs(&numerator) * self.signs_by_terms(&scale)),
        };
        self.data().facts.borrow_mut().signs.insert(form.clone(), signs);
        signs
    }

    fn signs_of_numerator(self, form: &Form) -> Signs {
        if form.is_constant() {
            return self.known_signs(form) & self.signs_of_constant(form);
        }
        let mut signs = self.known_signs(form) & self.signs_by_terms(form);
        if !signs.is_single() && is_discrete(form) {
            signs = self.discrete_signs(form, signs);
        }
        let (content, primitive) = form.without_content();
        if !signs.is_single() && !content.powers().is_empty() && !primitive.is_cyclotomic() {
            signs = signs & (self.monomial_signs(&content) * self.signs(&primitive));
        }
        // The conjugate of a sum costs as much as the sum did, so only a comparison with it asks for that.
        let has_sum =
            || form.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(x) if fold_of(x).is_some()));
        if !signs.is_single() && !signs.within(Signs::REAL) && !has_sum() && self.is_real(form) {
            signs = signs & Signs::REAL;
        }
        if !signs.is_single() && signs.within(Signs::REAL) {
            signs = signs & self.rough_enclosure(form, 64).re.signs();
        }
        // `a - sqrt(b)` is `(a^2 - b)/(a + sqrt(b))`.
        if let Some((flipped, norm)) = (!signs.is_single()).then(|| self.flipped(form)).flatten()
            && let divisor @ (Signs::POSITIVE | Signs::NEGATIVE) = self.signs_by_terms(&flipped)
        {
            signs = signs & (self.signs(&norm) * divisor);
        }
        if !signs.is_single() && !signs.within(Signs::NONZERO) && self.divides_nonzero(form) {
            signs = signs & Signs::NONZERO;
        }
        signs
    }

    pub(super) fn is_real(self, form: &Form) -> bool {
        self.fraction(&(self.conj(form) - form.clone())).0.is_zero()
    }

    /// Whether some multiple of the form is known not to be 0.
    fn divides_nonzero(self, form: &Form) -> bool {
        let known = self.data().facts.borrow().nonzero.clone();
        let may_divide =
            |multiple: &&Form| multiple.terms().len() > 1 && form.atoms().iter().all(|a| multiple.atoms().contains(a));
        form.terms().len() > 1 && known.iter().filter(may_divide).any(|multiple| multiple.quotient(form).is_some())
            || self.rationalised(form).is_some_and(|(_, norm)| self.signs(&norm).within(Signs::NONZERO))
    }

    /// By ever closer enclosures. An algebraic number that is closer to 0 than any other can be is 0.
    fn signs_of_constant(self, form: &Form) -> Signs {
        let mut signs = if self.is_real(form) { Signs::REAL } else { Signs::ANY };
        if form.is_cyclotomic() {
            signs = if signs == Signs::REAL { Signs::NEGATIVE | Signs::POSITIVE } else { Signs::NOT_REAL };
        } else {
            signs = signs & self.signs_by_terms(form);
        }
        let separation = separation_bits(form).filter(|&bits| bits < (1 << 18) / (form.terms().len() as u64).pow(2));
        for bits in PRECISIONS {
            if signs.is_single() || signs == Signs::NONZERO && bits > 64 || separation.is_none() && bits > 512 {
                break;
            }
            let ball = self.rough_enclosure(form, bits).narrowed(signs);
            if separation.is_some_and(|gap| ball.re.is_below(gap + 1) && ball.im.is_below(gap + 1)) {
                return Signs::ZERO;
            }
            signs = signs & ball.signs();
            if signs.within(Signs::NONZERO) {
                break;
            }
        }
        signs
    }

    fn signs_by_terms(self, form: &Form) -> Signs {
        form.grouped().fold(Signs::ZERO, |sum, (monomial, coefficient)| match sum {
            Signs::ANY => sum,
            _ => sum + self.monomial_signs(&monomial) * self.signs(&coefficient),
        })
    }

    /// The exponentials are taken together, and an atom with its conjugate.
    pub(super) fn monomial_signs(self, monomial: &Monomial) -> Signs {
        let exponent = self.exponent_of(monomial);
        let mut signs = if exponent.is_zero() || self.is_real(&exponent) { Signs::POSITIVE } else { Signs::NONZERO };
        let partner = |&(atom, n): &(Atom, Exponent)| match atom.data().kind {
            Kind::Conj(other) if monomial.exponent(other) == n => Some(other),
            _ => None,
        };
        let partners = Vec::from_iter(monomial.powers().iter().filter_map(partner));
        for &(atom, q) in monomial.powers().iter().filter(|power| !partners.contains(&power.0)) {
            signs = signs
                * match &atom.data().kind {
                    Kind::Exp(_) => Signs::POSITIVE,
                    Kind::Conj(other) if partners.contains(other) => {
                        Signs::POSITIVE | self.atom_signs(*other) & Signs::ZERO
                    }
                    Kind::Root(x, _) if self.signs(x).within(Signs::NONNEGATIVE) => self.signs(x),
                    // A root of any other number is off the real axis.
                    Kind::Root(x, _) => Signs::NOT_REAL | self.signs(x) & Signs::NONNEGATIVE,
                    _ => self.atom_signs(atom).pow(q.to_integer()),
                };
        }
        signs
    }

    /// `x`, where `exp(x)` is the product of the monomial's exponentials.
    pub(super) fn exponent_of(self, monomial: &Monomial) -> Form {
        let part = |&(atom, q): &(Atom, Exponent)| match &atom.data().kind {
            Kind::Exp(x) => Some(x.scaled(&q.into_raw().into())),
            _ => None,
        };
        Form::sum(monomial.powers().iter().filter_map(part))
    }

    /// The signs of an atom. Of a root or an exponential they say only whether it may be 0.
    pub fn atom_signs(self, atom: Atom) -> Signs {
        let by_sort = |sort| match sort {
            Sort::Truth => Signs::NONNEGATIVE,
            Sort::Integer | Sort::Real => Signs::REAL,
            Sort::Complex => Signs::ANY,
        };
        let by_kind = match &atom.data().kind {
            Kind::Turn | Kind::Exp(_) => return Signs::NONZERO,
            Kind::Root(x, _) => return Signs::NONZERO | self.signs(x) & Signs::ZERO,
            Kind::Pi => Signs::POSITIVE,
            Kind::Name(var, _) => by_sort(var.variable().sort),
            Kind::Opaque(term) => by_sort(term.sort()) & self.fold_signs(*term),
            Kind::Inverse(x) => self.signs(x),
            Kind::Conj(other) => self.atom_signs(*other),
            Kind::Log(x, _) if self.signs(x) == Signs::POSITIVE => self.signs(&(x.clone() - 1.into())),
            Kind::Log(x, _) if self.signs(x).within(Signs::NONNEGATIVE) => Signs::REAL,
            Kind::Log(..) => Signs::ANY,
            Kind::Call(Op::Factorial, n) if n[0].is_integer() && self.signs(&n[0]).within(Signs::NONNEGATIVE) => {
                Signs::POSITIVE
            }
            Kind::Call(Op::Factorial | Op::Equal | Op::Less, _) => Signs::NONNEGATIVE,
            Kind::Call(Op::Pow, x) if self.signs(&x[0]).within(Signs::NONNEGATIVE) && self.is_real(&x[1]) => {
                Signs::NONNEGATIVE
            }
            Kind::Call(Op::Pow, _) => Signs::ANY,
            Kind::Call(..) => Signs::REAL,
        };
        by_kind & self.known_signs(&atom.into())
    }
}
