//! Compares an eigenvalue of a Hermitian matrix `A` with a number `x`, by writing the form of `A - x` as a sum of squares.
//!
//! Lagrange's reduction finds the squares where the signs of its pivots are known. A matrix of polynomials is first written
//! as a constant Gram matrix between their monomials, which shows for example that `dagger(J) @ J` is positive.

use super::polynomial::{Matrix, from_fn, shifted};
use super::{Move, array, fact, rows_of};
use crate::proof::{by, deeper};
use crate::tactics::{Leaf, on_comparison, open_sign, prove};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Hint, Rule, Step};
use rustc_hash::FxHashMap;

/// The most rows of a matrix that is reduced.
const MAX_SIDE: usize = 64;

/// A weight, and the coefficients of a linear form whose squared modulus it multiplies.
pub(crate) type WeightedSquare = (Form, Vec<Form>);

pub(crate) fn by_inertia(leaf: &Leaf) -> Option<Step> {
    compared(leaf, false)
}

/// With the sign of a pivot shown, or taken in cases.
pub(crate) fn by_pivot(leaf: &Leaf) -> Option<Step> {
    compared(leaf, true)
}

fn compared(leaf: &Leaf, takes_cases: bool) -> Option<Step> {
    let (context, form) = (leaf.goal.context(), &leaf.comparison.as_ref()?.1);
    let (atom, eigenvalue) = form.atoms().into_iter().find_map(|atom| match atom.data().kind {
        Kind::Opaque(term) if term.node().op == Op::Eigenvalue => Some((atom, term)),
        _ => None,
    })?;
    let is_own = |other: Atom| other == atom || other.data().kind == Kind::Conj(atom);
    let rest = form.filtered(|monomial| !monomial.powers().iter().any(|power| is_own(power.0)));
    let slopes = (form.clone() - rest.clone()).terms().to_vec().into_iter().map(|(monomial, factor)| {
        let degree: Exponent = monomial.filtered(is_own).powers().iter().map(|power| power.1).sum();
        (degree == Exponent::ONE).then(|| monomial.filtered(|other| !is_own(other)).form().scaled(&factor))
    });
    let x = context.normal(&(-rest * context.inverse(&Form::sum(slopes.collect::<Option<Vec<_>>>()?))));
    let rows = rows_of(eigenvalue).filter(|rows| rows.len() <= MAX_SIDE)?;
    let (n, matrix) = (rows.len(), from_fn(rows.len(), |j, k| context.form(rows[j][k])));

    let difference = shifted(&matrix, &x, &1.into());
    let mut squares = match reduced(context, difference.clone()) {
        Ok(squares) => squares,
        Err(_) if !takes_cases && let Some(squares) = over_monomials(context, &difference) => squares,
        Err(pivot) => {
            let pivot = pivot
                .filter(|pivot| takes_cases && context.signs(pivot).within(Signs::REAL) && !pivot.term().is_sized())?;
            return deeper("pivots", 2 * n, || on_comparison(leaf.goal, open_sign(context, &pivot)?));
        }
    };
    squares.extend(squares.is_empty().then(|| (0.into(), vec![0.into(); n])));
    let is_added = |square: &WeightedSquare| context.signs(&square.0).within(Signs::NONNEGATIVE);
    squares.sort_by_key(is_added);
    let (m, below) = (squares.len(), squares.iter().filter(|square| !is_added(square)).count());
    let (weights, forms): (Vec<_>, Vec<_>) = squares.into_iter().unzip();
    let count = |count| Hint::from(Term::count(count));
    let values = [count(n), count(m), array(&[n, n], matrix.concat()), x.term().into(), array(&[m, n], forms.concat())];
    let more = [array(&[m], weights), count(below), eigenvalue.node().operands[1].into()];
    let Move::Fact(hints) = fact("inertia", values.into_iter().chain(more)) else { return None };
    by(
        leaf.goal,
        Rule::Fact,
        hints,
        |place, goal| if place == 0 { prove(goal) } else { crate::proof::evaluation(goal) },
    )
}

/// The squares of a Hermitian matrix. Each step takes out `(M v) (M v)^dagger/(v^dagger M v)`, which lowers the rank.
pub(crate) fn squares(context: Context, matrix: Matrix) -> Option<Vec<WeightedSquare>> {
    reduced(context, matrix).ok()
}

/// The same, or an entry of the diagonal whose sign would let the reduction go on.
fn reduced(context: Context, mut matrix: Matrix) -> Result<Vec<WeightedSquare>, Option<Form>> {
    let (side, mut found) = (matrix.len(), Vec::new());
    let is_signed = |x: &Form| [Signs::POSITIVE, Signs::NEGATIVE].contains(&context.signs(x));
    while let Some(at) = (0..side * side).find(|at| !matrix[at / side][at % side].is_zero()) {
        let (pivot, image): (Form, Vec<Form>) = match (0..side).find(|&j| is_signed(&matrix[j][j])) {
            Some(j) => (matrix[j][j].clone(), matrix.iter().map(|row| row[j].clone()).collect()),
            // With no diagonal left, `v` is the unit vector `j` plus `M[k, j]` times the unit vector `k`.
            None => {
                let (j, k) = (at / side, at % side);
                let open = || (0..side).map(|j| matrix[j][j].clone()).find(|x| !x.is_zero());
                let image = Vec::from_iter(matrix.iter().map(|row| row[j].clone() + &row[k] * &matrix[k][j]));
                (
                    Some(context.normal(&(image[j].clone() + &matrix[j][k] * &image[k])))
                        .filter(is_signed)
                        .ok_or_else(open)?,
                    image,
                )
            }
        };
        let (weight, form) = (context.inverse(&pivot), Vec::from_iter(image.iter().map(|x| context.conj(x))));
        matrix = from_fn(side, |j, k| match image[j].is_zero() || form[k].is_zero() {
            true => matrix[j][k].clone(),
            false => context.normal(&(matrix[j][k].clone() - &(&weight * &image[j]) * &form[k])),
        });
        found.push((weight, form));
        (found.len() <= side).then_some(()).ok_or(None)?;
    }
    Ok(found)
}

/// The monomials of a row are those whose squared moduli its diagonal has. A term is shared among the pairs that make it.
pub(crate) fn over_monomials(context: Context, matrix: &Matrix) -> Option<Vec<WeightedSquare>> {
    let varying = |monomial: &Monomial| monomial.filtered(|atom| !atom.data().is_constant);
    let half = |square: Monomial| {
        let [real, complex] = [true, false].map(|is_real| {
            square.filtered(|atom| {
                (context.conj(&atom.into()) == atom.into()) == is_real && !matches!(atom.data().kind, Kind::Conj(_))
            })
        });
        let half = real.zip(&complex, |a, b| (a / 2).floor() + b).form();
        (&context.conj(&half) * &half == square.form()).then_some(half)
    };
    let of_row = |j: usize| matrix[j][j].terms().iter().filter_map(move |term| Some((j, half(varying(&term.0))?)));
    let mut basis = Vec::from_iter((0..matrix.len()).flat_map(of_row));
    basis.dedup();
    (basis.len() <= MAX_SIDE).then_some(())?;
    let pair = |a: usize, b: usize| (basis[a].0, basis[b].0, &context.conj(&basis[a].1) * &basis[b].1);
    let mut shares = FxHashMap::<_, u32>::default();
    (0..basis.len().pow(2)).for_each(|at| *shares.entry(pair(at / basis.len(), at % basis.len())).or_default() += 1);
    let gram = from_fn(basis.len(), |a, b| {
        let key @ (j, k, _) = &pair(a, b);
        let terms = matrix[*j][*k].terms().iter().filter(|term| varying(&term.0).form() == key.2);
        let constant = |term: &(Monomial, _)| term.0.filtered(|atom| atom.data().is_constant).form().scaled(&term.1);
        Form::sum(terms.map(constant)).scaled(&(1, shares[key]).into())
    });
    let gathered = |(weight, form): WeightedSquare| {
        let entry = |row| Form::sum(basis.iter().zip(&form).filter(|x| x.0.0 == row).map(|(own, c)| &own.1 * c));
        (weight, (0..matrix.len()).map(entry).collect())
    };
    Some(squares(context, gram)?.into_iter().map(gathered).collect())
}
