//! Numbers whose zeros cover the poles of a claim, and which the kernel can see to vanish rarely.

use crate::expression::{Relation, comparison, term_of};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use certensor_kernel::term::{Op, Term};

/// The most roots that are removed from one number.
const MAX_ROOTS: usize = 6;

/// Covers for each number that the needs ask not to be 0, where evaluation does not show that.
pub(crate) fn covers(defined: Term) -> Vec<Term> {
    let mut found: Vec<Form> = Vec::new();
    // A denominator has its plainest form once those before it are known not to be 0.
    loop {
        let off_poles = Term::all(found.iter().map(|cover| !term_of(cover).equals(0)));
        let context = Context::empty().assuming(off_poles);
        let mut fresh = Vec::new();
        gather(context, context.residue(defined, None), &mut fresh);
        fresh.retain(|cover| !found.contains(cover));
        if fresh.is_empty() {
            return found.iter().map(term_of).collect();
        }
        found.extend(fresh);
    }
}

fn gather(context: Context, needs: Term, found: &mut Vec<Form>) {
    match needs.node().parts() {
        (Op::And, each) => each.iter().for_each(|&need| gather(context, need, found)),
        (Op::If, &[guard, inner, Term::ONE]) => gather(context.assuming(guard), inner, found),
        (Op::Not, &[failure]) if failure.node().op == Op::And => gather(context, !failure.node().operands[0], found),
        _ => {
            if let Some((number, Relation::Nonzero)) = comparison(needs) {
                add_factors(context, &context.form(number), found);
            }
        }
    }
}

/// Adds entire numbers that are 0 wherever a factor of the form is.
fn add_factors(context: Context, form: &Form, found: &mut Vec<Form>) {
    let (content, primitive) = context.fraction(form).0.without_content();
    for &(atom, _) in content.powers().iter().filter(|power| !context.atom_signs(power.0).within(Signs::NONZERO)) {
        match &atom.data().kind {
            Kind::Root(x, _) => add_factors(context, x, found),
            Kind::Log(x, _) => add_factors(context, &(x.clone() - 1.into()), found),
            _ if atom.data().is_entire && !found.contains(&atom.into()) => found.push(atom.into()),
            _ => {}
        }
    }
    if primitive.is_constant() {
        return;
    }
    match norm(context, &primitive) {
        Some((norm, _)) if norm != primitive => add_factors(context, &norm, found),
        _ if primitive.atoms().iter().all(|atom| atom.data().is_entire) && !found.contains(&primitive.monic().1) => {
            found.push(primitive.monic().1)
        }
        _ => {}
    }
}

/// A multiple of the form that is free of square roots of names and is not 0, with the factor that makes it.
pub(crate) fn norm(context: Context, form: &Form) -> Option<(Form, Form)> {
    let is_root = |atom: &Atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant;
    let (mut norm, mut cofactor) = (form.clone(), Form::from(1));
    for _ in 0..MAX_ROOTS {
        let Some(root) = norm.atoms().into_iter().find(is_root) else {
            return (!norm.is_zero()).then_some((norm, cofactor));
        };
        // The terms with the finest root change sign, which halves the order of the root that is left.
        let order = norm.terms().iter().map(|term| *term.0.exponent(root).denom()).max()?;
        let odd = norm.filtered(|monomial| {
            monomial.exponent(root) != Exponent::ZERO && *monomial.exponent(root).denom() == order
        });
        let flipped = norm.clone() - odd * 2.into();
        (norm, cofactor) = (context.normal(&(&norm * &flipped)), cofactor * flipped);
    }
    None
}
