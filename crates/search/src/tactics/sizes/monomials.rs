//! The halves of a polynomial in numbers: all monomials whose squares, times a weight, have degrees that it has.

use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Term, tuples};
use std::collections::BTreeSet;

/// The most monomials that are looked at, the most of one weight, and the most of all.
const MAX_CANDIDATES: usize = 1 << 12;
const MAX_HALVES: usize = 24;
const MAX_ENTRIES: usize = 900;

/// Whether it is the exponential of an imaginary number.
fn is_phase(context: Context, atom: Atom) -> bool {
    matches!(&atom.data().kind, Kind::Exp(x) if context.signs(&(x * &Form::i())).within(Signs::REAL))
}

/// Phases among whose ratios are those of the target, as `exp(i*a)` and `exp(i*b)` serve for `cos(a - b)`.
fn phases(context: Context, target: &Form) -> BTreeSet<Monomial> {
    let own = target.terms().iter().map(|term| term.0.filtered(|atom| is_phase(context, atom)));
    let rising = own.flat_map(|x| [1, -1].map(|sign| x.zip(&x, |q, _| (q * sign).max(Exponent::ZERO))));
    let mut found = BTreeSet::from_iter(rising);
    let steps = found.iter().filter_map(|x| if let &[(atom, q)] = x.powers() { Some((atom, q)) } else { None });
    let lower = steps.flat_map(|(atom, q)| (1..q.to_integer()).map(move |n| Monomial::power(atom, n.into())));
    found.extend(Vec::from_iter(lower));
    found
}

/// For each weight that is given and fits, that weight and its halves. `slack` is added to the degree of the target.
pub(super) fn blocks(context: Context, target: &Form, weights: &[Term], slack: i64) -> Vec<(Term, Vec<Term>)> {
    let forms = Vec::from_iter(weights.iter().map(|&weight| context.normal(&context.form(weight))));
    let all = forms.iter().chain([target]).flat_map(Form::atoms);
    let atoms = Vec::from_iter(BTreeSet::from_iter(all.filter(|&x| !x.data().is_constant && !is_phase(context, x))));
    let is_exponential = |atom: Atom| matches!(atom.data().kind, Kind::Exp(_));
    let degree = |x: &Monomial, of: &[Atom]| of.iter().map(|&atom| x.exponent(atom)).sum::<Exponent>();
    let span = |form: &Form, of: &[Atom]| {
        let degrees = || form.terms().iter().map(|term| degree(&term.0, of));
        [degrees().min().unwrap_or_default(), degrees().max().unwrap_or_default()]
    };
    let (phases, is_plain) = (phases(context, target), weights.iter().all(|weight| weight.free().is_empty()));
    let mut entries = 0;
    let block = |(&weight, form): (&Term, &Form)| {
        // The degrees that the square of a half may have.
        let room = |of: &[Atom]| {
            let ([least, most], [_, own]) = (span(target, of), span(form, of));
            let is_sharp = is_plain || of.iter().any(|&atom| is_exponential(atom));
            [
                if is_sharp { least } else { Exponent::ZERO },
                if is_sharp || of.len() > 1 { most } else { span(target, &atoms)[1] } + slack - own,
            ]
        };
        let exponents = Vec::from_iter(atoms.iter().map(|&atom| {
            let ([least, most], step) = (room(&[atom]), Exponent::new(1, if is_exponential(atom) { 2 } else { 1 }));
            let first = if is_exponential(atom) { least / 2 } else { (least / 2).ceil() };
            Vec::from_iter((0..MAX_HALVES as i64).map(|n| first + step * n).take_while(|q| q * 2 <= most))
        }));
        let [least, most] = room(&atoms);
        let monomial = |places: Vec<usize>| {
            let powers = places.iter().enumerate().map(|(k, &place)| Monomial::power(atoms[k], exponents[k][place]));
            powers.fold(Monomial::default(), |a, b| a.zip(&b, |p, q| p + q))
        };
        let candidates = tuples(exponents.iter().map(Vec::len).collect()).take(MAX_CANDIDATES).map(monomial);
        let real = Vec::from_iter(candidates.filter(|x| (least..=most).contains(&(degree(x, &atoms) * 2))));
        let halves = Vec::from_iter(real.iter().flat_map(|x| phases.iter().map(move |phase| x.term() * phase.term())));
        let fits = (1..=MAX_HALVES).contains(&halves.len()) && entries + halves.len().pow(2) / 2 <= MAX_ENTRIES;
        fits.then(|| (entries += halves.len().pow(2) / 2, (weight, halves)).1)
    };
    weights.iter().zip(&forms).filter_map(block).collect()
}
