//! Values that may make a claim hold. They are guesses, to be checked as any claim is.
//!
//! Each unknown is two real numbers. Equations that are linear in one of those are solved exactly, and the rest in doubles,
//! whose values are then recognised.

mod newton;
mod recognition;

pub(crate) use recognition::recognised;

use crate::print::as_text;
use crate::spectra::unfolded;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Array, Claim, Hint, Value};
use certensor_syntax::Function::{Im, Re};

/// The most real unknowns that are sought in doubles.
const MAX_UNKNOWNS: usize = 48;

/// Lists of a value for each name, as source text, at which the body may hold.
///
/// `case` has a value for each name, and whether it is free to vary. One that is only lends its shape.
pub fn solutions(claim: &Claim, case: &[(String, bool)]) -> Vec<Vec<String>> {
    let mut unknowns = Vec::new();
    let Some(values) = case.iter().map(|value| with_unknowns(value, &mut unknowns)).collect::<Option<Vec<Value>>>()
    else {
        return Vec::new();
    };
    let Some([is_case, _, body]) = claim.at(&Vec::from_iter(values.iter().cloned().map(Hint::Value))) else {
        return Vec::new();
    };
    let (context, mut equations) = (Context::empty(), Vec::new());
    let truths = unfolded(context, &[is_case, body]).values;
    truths.into_iter().for_each(|truth| gather(truth, &mut equations));
    let solved = eliminate(&mut equations, &mut unknowns);
    let forms = Vec::from_iter(equations.iter().map(|&equation| context.normal(&context.form(equation))));
    if unknowns.len() > MAX_UNKNOWNS || forms.iter().any(|form| form.is_constant() && !form.is_zero()) {
        return Vec::new();
    }
    let as_values = |point: Vec<f64>| {
        let recognised = point.into_iter().map(recognised).collect::<Option<Vec<Term>>>()?;
        let known = Vec::from_iter(unknowns.iter().copied().zip(recognised.into_iter().map(|x| x.apply(Re))));
        let exact = |term: Term| {
            let value = solved.iter().fold(term, |term, &binding| term.substitute(&[binding])).substitute(&known);
            context.normal(&context.form(value)).term()
        };
        values.iter().map(|value| as_text(&Hint::Value(mapped(value, exact)?))).collect()
    };
    newton::zeros(&forms, &unknowns).into_iter().filter_map(as_values).collect()
}

fn mapped(value: &Value, mut change: impl FnMut(Term) -> Term) -> Option<Value> {
    Some(match value {
        Value::Number(number) => Value::Number(change(*number)),
        Value::Array(array) => {
            Value::Array(Array::listed(&array.shape()?, array.entries()?.into_iter().map(change).collect()))
        }
        _ => return None,
    })
}

fn with_unknowns((text, is_free): &(String, bool), unknowns: &mut Vec<Var>) -> Option<Value> {
    let unknown = |given| {
        let parts = [(); 2].map(|()| Var::fresh(Sort::Real, 0));
        unknowns.extend(parts.iter().filter(|_| *is_free));
        if *is_free { parts[0].term() + Term::i() * parts[1].term() } else { given }
    };
    mapped(&Hint::Text(text.clone()).value(&[])?, unknown)
}

/// Adds the numbers that a truth wants to be 0. Of a choice it takes the generic side.
fn gather(truth: Term, equations: &mut Vec<Term>) {
    match truth.node().parts() {
        (Op::And, parts) => parts.iter().for_each(|&part| gather(part, equations)),
        (Op::If, &[condition, a, b]) => gather(if condition.node().op == Op::Equal { b } else { a }, equations),
        (Op::Equal, &[a, b]) => equations.push(a - b),
        (Op::Number(_), _) => equations.push(!truth),
        _ => {}
    }
}

/// Solves for each unknown that some equation is linear in, with a constant slope, and removes it.
fn eliminate(equations: &mut [Term], unknowns: &mut Vec<Var>) -> Vec<(Var, Term)> {
    let (context, mut solved) = (Context::empty(), Vec::new());
    let solution = |form: &Form, var: Var| {
        let atom = Atom::new(Kind::Name(var, Vec::new()));
        let rest = form.filtered(|monomial| monomial.exponent(atom) == Exponent::ZERO);
        let slope = (form.clone() - rest.clone()).quotient(&atom.into()).filter(Form::is_constant)?;
        let is_linear = !rest.term().mentions(var) && context.signs(&slope).within(Signs::NONZERO);
        is_linear.then(|| (var, context.normal(&(-rest * context.inverse(&slope))).term().apply(Re)))
    };
    loop {
        let parts = equations.iter().flat_map(|equation| [Im, Re].map(|part| equation.apply(part)));
        let mut forms = parts.map(|part| context.normal(&context.form(part))).filter(|form| !form.is_constant());
        let Some(found) = forms.find_map(|form| unknowns.iter().rev().find_map(|&var| solution(&form, var))) else {
            return solved;
        };
        equations.iter_mut().for_each(|equation| *equation = context.form(equation.substitute(&[found])).term());
        unknowns.retain(|&var| var != found.0);
        solved.push(found);
    }
}
