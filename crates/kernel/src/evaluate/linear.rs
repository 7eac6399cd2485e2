//! The signs of an integer, by linear arithmetic on the hypotheses. Each monomial is an unknown integer.
//!
//! A sign is ruled out if Fourier and Motzkin's elimination, with each inequality rounded to integers, refutes it in each
//! case of what is known of floors. For example `q = floor((k + 1)/N)` is 0 or 1 where `0 <= k < N`: if `q >= 2`, then
//! `2*N <= N*q <= k + 1 <= N`. Dropping an inequality or a case distinction can only leave a sign possible.

use super::Context;
use crate::number::{Atom, Exponent, Form, Kind, Monomial, Signs};
use crate::term::Op;
use crate::work;
use certensor_syntax::Function::Floor;
use num_integer::Integer;
use std::collections::BTreeMap;

/// The most systems that are eliminated for one sign, and the most inequalities in one.
const MAX_SYSTEMS: usize = 400;
const MAX_ROWS: usize = 400;

/// That `constant + sum(coefficient*unknown) >= 0`: the coefficients, with no 0 at their end, and the constant.
type Row = (Vec<i64>, i64);
/// Sets of rows, of which one holds.
type Clause = Vec<Vec<Row>>;

/// Whether a form is a polynomial in integers, with fractions for coefficients.
pub(super) fn is_discrete(form: &Form) -> bool {
    form.atoms().into_iter().all(Atom::is_integer)
}

fn is_name(atom: Atom) -> bool {
    matches!(atom.data().kind, Kind::Name(..))
}

#[derive(Default)]
struct System {
    unknowns: Vec<Monomial>,
}

impl System {
    /// That a discrete form is at least 0, or above it. A multiple with integer coefficients that is above 0 is at least 1.
    fn row(&mut self, form: &Form, sign: i32, is_strict: bool) -> Option<Row> {
        let scale = form.denominator() * sign;
        let (mut coefficients, mut constant) = (Vec::new(), 0);
        for (monomial, value) in form.terms() {
            let value = i64::from((value.clone() * &scale).numer().to_i32()?);
            if monomial.powers().is_empty() {
                constant = value;
                continue;
            }
            let place = self.unknowns.iter().position(|known| known == monomial).unwrap_or_else(|| {
                self.unknowns.push(monomial.clone());
                self.unknowns.len() - 1
            });
            coefficients.resize(coefficients.len().max(place + 1), 0);
            coefficients[place] = value;
        }
        Some((coefficients, constant - i64::from(is_strict)))
    }

    /// The rows that follow from the signs of some discrete forms.
    fn rows(&mut self, facts: &[(Form, Signs)]) -> Vec<Row> {
        let mut rows = Vec::new();
        for (form, signs) in facts {
            for (sign, excluded) in [(1, Signs::NEGATIVE), (-1, Signs::POSITIVE)] {
                if !excluded.within(*signs) {
                    rows.extend(self.row(form, sign, !Signs::ZERO.within(*signs)));
                }
            }
        }
        rows
    }

    fn clause(&mut self, form: &Form, signs: Signs) -> Clause {
        let is_split = signs & Signs::REAL == Signs::NEGATIVE | Signs::POSITIVE;
        let cases = if is_split { vec![Signs::NEGATIVE, Signs::POSITIVE] } else { vec![signs] };
        cases.into_iter().map(|signs| self.rows(&[(form.clone(), signs)])).collect()
    }

    /// What holds of an atom by its kind. If `q` is the floor of `a/u`, and `u > 0`, then `u*q <= a < u*q + u`.
    fn clauses_of(&mut self, atom: Atom) -> Vec<Clause> {
        let (q, at_least) = (Form::from(atom), Signs::NONNEGATIVE);
        let (a, u) = match &atom.data().kind {
            Kind::Call(Op::Equal | Op::Less, _) => {
                return vec![vec![self.rows(&[(q.clone(), at_least), (Form::from(1) - q, at_least)])]];
            }
            Kind::Call(Op::Apply(Floor), x) if let Some(parts) = as_quotient(&x[0]) => parts,
            _ => return Vec::new(),
        };
        let rest = a - &u * &q;
        let bounds = self.rows(&[(rest.clone(), at_least), (u.clone() - rest, Signs::POSITIVE)]);
        if u == 1.into() {
            return vec![vec![bounds]];
        }
        let otherwise = self.rows(&[(u.clone(), Signs::NONPOSITIVE)]);
        let near = [(-2, Signs::NONPOSITIVE), (-1, Signs::ZERO), (0, Signs::ZERO), (1, Signs::ZERO), (2, at_least)];
        let cases = near.map(|(c, signs)| {
            let offset = q.clone() - c.into();
            self.rows(&[(&u * &offset, signs), (offset, signs), (u.clone(), Signs::POSITIVE)])
        });
        vec![vec![bounds, otherwise.clone()], cases.into_iter().chain([otherwise]).collect()]
    }
}

/// Discrete `a` and `u` such that the form is `a/u` wherever `u` is not 0.
pub(super) fn as_quotient(form: &Form) -> Option<(Form, Form)> {
    let Some(inverse) = form.atoms().into_iter().find(|atom| !atom.is_integer()) else {
        return Some((form.clone(), 1.into()));
    };
    let Kind::Inverse(u) = &inverse.data().kind else { return None };
    let whole = form.filtered(|monomial| monomial.exponent(inverse) == Exponent::ZERO);
    let a = (form.clone() - whole.clone()).quotient(&inverse.into())? + &whole * u;
    (is_discrete(&a) && is_discrete(u)).then(|| (a, u.clone()))
}

/// Whether no integers are seen to meet the rows.
fn is_refuted(mut rows: Vec<Row>) -> bool {
    loop {
        work::spend(1 + rows.len());
        let mut tightest = BTreeMap::<Vec<i64>, i64>::new();
        for (mut coefficients, constant) in rows {
            while coefficients.pop_if(|last| *last == 0).is_some() {}
            match coefficients.iter().fold(0, |divisor, c| c.gcd(&divisor)) {
                0 if constant < 0 => return true,
                0 => {}
                divisor => {
                    coefficients.iter_mut().for_each(|c| *c /= divisor);
                    let known = tightest.entry(coefficients).or_insert(i64::MAX);
                    *known = constant.div_euclid(divisor).min(*known);
                }
            }
        }
        let at = |coefficients: &[i64], place: usize| coefficients.get(place).copied().unwrap_or(0);
        // Nothing is lost with an unknown whose coefficients are all 1 or -1, so those go first.
        let cost = |place: usize| {
            let column = || tightest.keys().map(move |row| at(row, place));
            let [above, below] = [1, -1].map(|sign| column().filter(|c| c.signum() == sign).count());
            (above + below > 0).then(|| (above * below > 0 && column().any(|c| c.abs() > 1), above * below, place))
        };
        let width = tightest.keys().map(Vec::len).max().unwrap_or(0);
        let Some((_, ..MAX_ROWS, place)) = (0..width).filter_map(cost).min() else { return false };
        let with_sign = |sign: i64| tightest.iter().filter(move |row| at(row.0, place).signum() == sign);
        rows = with_sign(0).map(|(coefficients, &constant)| (coefficients.clone(), constant)).collect();
        for ((a, &c), (b, &d)) in with_sign(1).flat_map(|a| with_sign(-1).map(move |b| (a, b))) {
            let combined = |x: i64, y: i64| {
                let sum = i128::from(x) * i128::from(-b[place]) + i128::from(y) * i128::from(a[place]);
                i32::try_from(sum).ok().map(i64::from)
            };
            let coefficients: Option<Vec<i64>> = (0..width).map(|k| combined(at(a, k), at(b, k))).collect();
            rows.extend(coefficients.zip(combined(c, d)));
        }
    }
}

/// The same, in each case of the clauses.
fn is_refuted_in_each(rows: Vec<Row>, clauses: &[Clause], systems: &mut usize) -> bool {
    *systems += 1;
    let in_each = |(first, rest): (&Clause, &[Clause]), systems: &mut usize| {
        first.iter().all(|case| is_refuted_in_each([&rows[..], case].concat(), rest, systems))
    };
    *systems <= MAX_SYSTEMS
        && (is_refuted(rows.clone()) || clauses.split_first().is_some_and(|clauses| in_each(clauses, systems)))
}

impl Context {
    /// Those of some signs that a discrete form may have.
    pub(super) fn discrete_signs(self, form: &Form, signs: Signs) -> Signs {
        let (mut system, mut clauses, mut seen) = (System::default(), Vec::new(), Vec::new());
        let cases = [Signs::NEGATIVE, Signs::ZERO, Signs::POSITIVE].into_iter().filter(|sign| sign.within(signs));
        let cases = Vec::from_iter(cases.map(|sign| (sign, system.rows(&[(form.clone(), sign)]))));
        let mut facts = self.data().facts.borrow().discrete.clone();
        // A linear bound on one factor of a term may be multiplied by the other, as for `a*n + b < m*n`.
        let products = form.terms().iter().filter_map(|term| match *term.0.powers() {
            [(a, p), (b, q)] if p * q == Exponent::ONE && is_name(a) && is_name(b) => Some([[a, b], [b, a]]),
            _ => None,
        });
        for [own, other] in products.flatten().filter(|pair| self.atom_signs(pair[1]).within(Signs::NONNEGATIVE)) {
            let is_linear = |x: &Form| {
                x.terms().iter().all(|term| term.0.powers().iter().map(|x| x.1).sum::<Exponent>() <= Exponent::ONE)
            };
            let bounds = facts.iter().filter(|fact| is_linear(&fact.0) && fact.0.atoms().contains(&own));
            facts.extend(Vec::from_iter(bounds.map(|(x, signs)| (x * &Form::from(other), *signs | Signs::ZERO))));
        }
        // Only what is linked to the form is taken, the nearest first.
        let mut next = 0;
        while let Some(unknown) = system.unknowns.get(next).cloned() {
            next += 1;
            work::spend(1 + facts.len() / 4);
            if unknown.powers().iter().all(|power| is_name(power.0))
                && unknown != Monomial::power(unknown.powers()[0].0, 1.into())
            {
                clauses.push(system.clause(&unknown.form(), self.monomial_signs(&unknown)));
            }
            for &(atom, _) in unknown.powers() {
                if !seen.contains(&atom) {
                    seen.push(atom);
                    clauses.extend(system.clauses_of(atom));
                }
            }
            let is_linked = |fact: &mut (Form, Signs)| fact.0.terms().iter().any(|term| term.0 == unknown);
            clauses.extend(facts.extract_if(.., is_linked).map(|(form, signs)| system.clause(&form, signs)));
        }
        let known = Vec::from_iter(clauses.extract_if(.., |clause| clause.len() == 1).flatten().flatten());
        clauses.sort_by_key(Vec::len);
        let is_possible = |rows: &[Row]| !is_refuted_in_each([&known[..], rows].concat(), &clauses, &mut 0);
        cases.into_iter().filter(|case| is_possible(&case.1)).fold(Signs::NONE, |all, case| all | case.0)
    }
}
