//! The exponential of a matrix, from the projectors on its generalised eigenspaces (Sylvester's formula).

use super::polynomial::{Matrix, blocks, from_fn, identity, part, product, shifted};
use super::{Move, array, decide, fact, roots};
use crate::expression::all_atoms;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Kind, Signs};
use certensor_kernel::term::Term;

/// The fact that gives it, or whether two eigenvalues meet, if that matters.
pub(super) fn by_projectors(context: Context, matrix: &[Vec<Form>]) -> Option<Move> {
    let (n, mut values, mut projectors, mut depth) = (matrix.len(), Vec::new(), Vec::new(), 1);
    for block in blocks(n, |j, k| !matrix[j][k].is_zero() || !matrix[k][j].is_zero()) {
        let (own, mut distinct, mut open) = (part(matrix, &block), Vec::<Form>::new(), Vec::new());
        for root in roots::eigenvalues(context, &own)? {
            let meets = Vec::from_iter(distinct.iter().map(|other| decide(context, root.term().equals(other.term()))));
            if !meets.contains(&Ok(true)) {
                open.extend(meets.into_iter().filter_map(Result::err));
                distinct.push(root);
            }
        }
        // Where the differences cancel, as they do for a multiple of a fixed matrix, one formula serves for all cases.
        let generic = context.assuming(Term::all(open.iter().map(|&meet| !meet)));
        let (found, index) = spectral_projectors(generic, &own, &distinct)?;
        let has_pole = |kind: &Kind| matches!(kind, Kind::Inverse(x) if Signs::ZERO.within(context.signs(x)));
        if !open.is_empty() && all_atoms(found.iter().flatten().flatten()).iter().any(|x| has_pole(&x.data().kind)) {
            return Some(Move::Cases(open[0]));
        }
        let place = |row: usize| block.iter().position(|&member| member == row);
        let padded =
            |small: &Matrix| from_fn(n, |j, k| place(j).zip(place(k)).map_or(0.into(), |(j, k)| small[j][k].clone()));
        projectors.extend(found.iter().map(padded));
        values.extend(distinct);
        depth = depth.max(index);
    }
    let m = values.len();
    let arrays =
        [array(&[n, n], matrix.concat()), array(&[m], values), array(&[m, n, n], projectors.concat().concat())];
    Some(fact("exponential", [n, m, depth].map(|count| Term::count(count).into()).into_iter().chain(arrays)))
}

/// The projector for each distinct eigenvalue, and the size of the greatest Jordan block.
fn spectral_projectors(context: Context, a: &Matrix, values: &[Form]) -> Option<(Vec<Matrix>, usize)> {
    let (side, one) = (a.len(), Form::from(1));
    let multiplied = |factors: Vec<Matrix>| {
        factors.into_iter().reduce(|a, b| product(context, &a, &b)).unwrap_or_else(|| identity(side))
    };
    let radical = multiplied(values.iter().map(|value| shifted(a, value, &one)).collect());
    let mut powers = std::iter::successors(Some(radical.clone()), |power| Some(product(context, power, &radical)));
    let index = 1 + powers.by_ref().take(side).position(|power| power.iter().flatten().all(Form::is_zero))?;
    let power = |matrix: Matrix| multiplied(vec![matrix; index]);
    let complement = |matrix: Matrix| shifted(&matrix, &one, &(-1).into());
    // Lagrange's polynomial is 1 plus a nilpotent on the value's own space, and nilpotent on the others.
    let projector = |value: &Form| {
        let factor = |other: &Form| shifted(a, other, &context.inverse(&(value.clone() - other.clone())));
        let lagrange = multiplied(values.iter().filter(|&other| other != value).map(factor).collect());
        let projector = complement(power(complement(power(lagrange))));
        from_fn(side, |j, k| context.normal(&projector[j][k]))
    };
    Some((values.iter().map(projector).collect(), index))
}
