//! Eigenvalues in closed form, where the characteristic polynomial splits into factors that have one.
//!
//! For example `t*[[0, 1, 0], [1, 0, 1], [0, 1, 0]]` is `t` times a matrix with the polynomial `x*(x^2 - 2)`.

use super::kronecker::small_factors;
use super::polynomial::{blocks, from_fn, part, quotient, shifted};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Monomial, Signs};
use certensor_kernel::term::{Term, characteristic};
use certensor_syntax::Function::{Exp, Sqrt};

/// The most entries that are tried as the amplitude of a wave.
const MAX_AMPLITUDES: usize = 2;

/// With multiplicity, in any order.
pub(super) fn eigenvalues(context: Context, matrix: &[Vec<Form>]) -> Option<Vec<Form>> {
    let blocks = blocks(matrix.len(), |j, k| !matrix[j][k].is_zero());
    let each = blocks.iter().map(|block| of_block(context, &part(matrix, block)));
    each.collect::<Option<Vec<_>>>().map(|each| each.concat())
}

fn divided(form: &Form, monomial: &Monomial) -> Form {
    Form::sum(form.terms().iter().map(|(own, factor)| own.zip(monomial, |a, b| a - b).form().scaled(factor)))
}

/// The mean of the eigenvalues and the factor that all entries then share are taken out first.
fn of_block(context: Context, block: &[Vec<Form>]) -> Option<Vec<Form>> {
    let side = block.len();
    let mean = Form::sum((0..side).map(|j| block[j][j].clone())).scaled(&(1, side).into());
    let centred = shifted(block, &mean, &1.into());
    let contents = centred.iter().flatten().filter(|entry| !entry.is_zero()).map(|entry| entry.without_content().0);
    let content = contents.reduce(|a, b| a.zip(&b, Exponent::min)).unwrap_or_default();
    let reduced = from_fn(side, |j, k| divided(&centred[j][k], &content));
    let rows = Vec::from_iter(reduced.iter().map(|row| Vec::from_iter(row.iter().map(Form::term))));
    let polynomial = Vec::from_iter(characteristic(&rows).0.into_iter().map(|c| context.normal(&context.form(c))));

    let turned = Vec::from_iter(polynomial.iter().zip(0..).map(|(c, k)| c * &Form::i().pow(3 * k % 4)));
    let has_turns = |coefficients: &[Form]| coefficients.iter().any(|c| c.atoms().contains(&Atom::TURN));
    let (unit, polynomial) =
        if has_turns(&polynomial) && !has_turns(&turned) { (Form::i(), turned) } else { (1.into(), polynomial) };
    let mut amplitudes = Vec::from_iter(reduced.iter().enumerate().flat_map(|(j, row)| &row[j + 1..]).cloned());
    amplitudes.retain(|entry| !entry.is_zero());
    amplitudes.dedup();
    let amplitudes = amplitudes.iter().take(MAX_AMPLITUDES).map(|entry| entry * &context.conj(&unit));
    let roots = roots(context, polynomial, &Vec::from_iter(amplitudes), side)?;
    let scale = content.form() * unit;
    Some(roots.iter().map(|root| context.normal(&(mean.clone() + root * &scale))).collect())
}

/// The roots of a monic polynomial.
fn roots(context: Context, polynomial: Vec<Form>, amplitudes: &[Form], side: usize) -> Option<Vec<Form>> {
    let (mut rest, mut found) = (polynomial, Vec::new());
    let mut divide_by = |rest: &mut Vec<Form>, factors: &mut dyn Iterator<Item = Vec<Form>>| {
        while let Some(factor) = (rest.len() > 1).then(|| factors.next()).flatten() {
            while let Some(smaller) = quotient(context, rest, &factor) {
                *rest = smaller;
                found.extend(match &factor[..] {
                    [_, constant] => vec![-constant.clone()],
                    _ => of_quadratic(context, &factor[1], &factor[2]).to_vec(),
                });
            }
        }
    };
    divide_by(&mut rest, &mut [vec![1.into(), 0.into()]].into_iter());
    let factors = small_factors(&rest);
    divide_by(&mut rest, &mut factors.into_iter());
    if rest.len() > 3 {
        let waves = amplitudes.iter().flat_map(|amplitude| waves(context, side).map(move |wave| amplitude * &wave));
        divide_by(&mut rest, &mut waves.map(|root| vec![1.into(), -root]));
    }
    if (2..=3).contains(&rest.len()) {
        let last = rest.clone();
        divide_by(&mut rest, &mut [last].into_iter());
    }
    if rest.len() > 1 {
        let is_even = rest.len() % 2 == 1 && rest.iter().skip(1).step_by(2).all(Form::is_zero);
        let squares = roots(context, is_even.then(|| rest.into_iter().step_by(2).collect())?, &[], side)?;
        found.extend(squares.iter().map(|square| square_root(context, square)).flat_map(|root| [-root.clone(), root]));
    }
    Some(found)
}

/// The eigenvalues of a shift on a ring, and of hopping on a ring or an open chain, of so many sites.
fn waves(context: Context, side: usize) -> impl Iterator<Item = Form> {
    let phase =
        move |k: usize, n: usize| context.form((Term::pi() * Term::i() * Term::count(k) / Term::count(n)).apply(Exp));
    let cosines =
        [side, side + 1].into_iter().flat_map(move |n| (0..=n).map(move |k| phase(k, n) + phase(2 * n - k, n)));
    cosines.chain((0..2 * side).map(move |k| phase(k, side)))
}

/// The roots of `x^2 + b*x + c`.
fn of_quadratic(context: Context, b: &Form, c: &Form) -> [Form; 2] {
    let middle = b.scaled(&(-1, 2).into());
    let half = square_root(context, &context.normal(&(&middle * &middle - c.clone())));
    [middle.clone() - half.clone(), middle + half]
}

/// One of the two, with the square factors of its content taken out, so that few cases turn on their signs.
fn square_root(context: Context, square: &Form) -> Form {
    let (content, _) = square.without_content();
    let outside = content.zip(&content, |q, _| (q / 2).floor());
    let inside = divided(square, &outside.zip(&outside, |q, _| q * 2));
    let is_negative = context.signs(&inside).within(Signs::NONPOSITIVE);
    let (unit, inside) = if is_negative { (Form::i(), -inside) } else { (1.into(), inside) };
    Form::product([unit, outside.form(), context.form(inside.term().apply(Sqrt))])
}
