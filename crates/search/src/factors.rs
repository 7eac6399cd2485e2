//! Common and repeated factors of normal forms, as polynomials in their atoms.

use certensor_kernel::chain::Vector;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial};
use certensor_syntax::Function::Sqrt;

/// The vector without the common factor of its entries.
pub(crate) fn primitive(context: Context, vector: Vector) -> Vector {
    if vector.values().any(Form::is_cyclotomic) {
        return vector;
    }
    let mut entries = Vec::from_iter(vector.values().cloned());
    entries.sort_by_key(|entry| entry.terms().len());
    let monomial = entries.iter().map(|entry| entry.without_content().0).reduce(|a, b| a.zip(&b, Exponent::min));
    let monomial = context.form(monomial.unwrap_or_default().term());
    let factor = monomial * common_factor(entries);
    vector
        .iter()
        .map(|(&state, entry)| Some((state, entry.quotient(&factor)?)))
        .collect::<Option<_>>()
        .unwrap_or(vector)
}

fn common_factor(forms: impl IntoIterator<Item = Form>) -> Form {
    forms.into_iter().reduce(gcd).map_or(1.into(), |factor| factor.without_content().1.monic().1)
}

fn degree(form: &Form, atom: Atom) -> Exponent {
    form.terms().iter().map(|term| term.0.exponent(atom)).max().unwrap_or_default()
}

/// The common factor of the coefficients of the powers of an atom, and the form without it.
fn split(form: &Form, atom: Atom) -> (Form, Form) {
    let powers = std::collections::BTreeSet::from_iter(form.terms().iter().map(|term| term.0.exponent(atom)));
    let content = common_factor(powers.into_iter().map(|q| form.filtered(|monomial| monomial.exponent(atom) == q)));
    let rest = form.quotient(&content).unwrap_or(form.clone());
    (content, rest.without_content().1.monic().1)
}

/// The greatest common divisor up to a monomial, by primitive remainder sequences (Knuth, 4.6.1). Neither form is 0.
fn gcd(a: Form, b: Form) -> Form {
    let [a, b] = [a, b].map(|form| form.without_content().1);
    if a.is_cyclotomic() || b.is_cyclotomic() {
        return 1.into();
    }
    if b.quotient(&a).is_some() {
        return a;
    }
    let atom = a.atoms()[0].max(b.atoms()[0]);
    if atom.data().period.is_some() {
        return 1.into();
    }
    let [(of_a, mut a), (of_b, mut b)] = [a, b].map(|form| split(&form, atom));
    loop {
        if degree(&a, atom) < degree(&b, atom) {
            std::mem::swap(&mut a, &mut b);
        }
        if degree(&b, atom) == Exponent::ZERO {
            return gcd(of_a, of_b);
        }
        let leading = |form: &Form| form.filtered(|monomial| monomial.exponent(atom) == degree(form, atom));
        let rest = &a * &leading(&b) - &b * &leading(&a);
        if rest.is_zero() {
            return b * gcd(of_a, of_b);
        }
        a = split(&rest, atom).1;
    }
}

/// Factors with their multiplicities, whose product is the form up to one term. A repeated factor divides the derivative.
pub(crate) fn square_free(form: &Form) -> Vec<(Form, i32)> {
    let form = form.without_content().1;
    let Some(&atom) = form.atoms().first().filter(|_| !form.is_cyclotomic()) else { return Vec::new() };
    let (content, mut rest) = split(&form, atom);
    let slope = Form::sum(
        rest.terms().iter().map(|(x, c)| x.form().scaled(&(crate::expression::rational(x.exponent(atom)) * c))),
    );
    let mut found = square_free(&content);
    for (factor, times) in square_free(&gcd(rest.clone(), slope)) {
        if let Some(smaller) = rest.quotient(&factor.pow(times as u64 + 1)) {
            rest = smaller;
            found.push((factor, times + 1));
        }
    }
    found.extend((!rest.without_content().1.is_cyclotomic()).then_some((rest, 1)));
    found
}

/// A form whose square this one is, a term at a time from the greatest.
pub(crate) fn square_root(context: Context, square: &Form) -> Option<Form> {
    let is_allowed = |x: &Monomial| {
        x.powers().iter().all(|&(atom, q)| {
            matches!(atom.data().kind, Kind::Exp(_))
                || q > Exponent::ZERO && q.is_integer()
                || q > Exponent::ZERO && matches!(atom.data().kind, Kind::Root(..))
        })
    };
    let (leading, coefficient) = square.grouped().next()?;
    let half = Some(leading.zip(&leading, |q, _| q / 2)).filter(is_allowed)?;
    let scale = Some(context.form(coefficient.term().apply(Sqrt))).filter(|scale| scale.is_constant())?;
    let (mut root, inverse) = (half.form() * scale.clone(), context.inverse(&scale).scaled(&(1, 2).into()));
    for _ in 0..=square.terms().len() {
        let Some((next, c)) = context.normal(&(square.clone() - &root * &root)).grouped().next() else {
            return Some(root);
        };
        root = root + Some(next.zip(&half, |p, q| p - q)).filter(is_allowed)?.form() * (&c * &inverse);
    }
    None
}
