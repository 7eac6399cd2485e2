//! A truth as numbers that are 0 where it holds.

use crate::term::{Binding, Fold, Op, Sort, Term, Var, radices, tuples};
use crate::work;
use certensor_syntax::Function::{Conj, Im, Re};
use rustc_hash::FxHashSet;

/// A family that a truth ranges over, with its radix and its number of sites.
type Free = (Var, Term, Term);

/// Numbers that are 0 where a truth holds, each with the families that it ranges over. A site becomes a sum with
/// arbitrary weights, which is 0 only if each term is.
pub(super) fn errors(truth: Term, keeps_guards: bool) -> Vec<(Vec<Free>, Term)> {
    work::spend(1);
    let inner = |truth: Term| errors(truth, keeps_guards).into_iter();
    let under = |guard: Term, truth| inner(truth).map(move |(families, error)| (families, guard * error));
    match truth.node().parts() {
        _ if truth == Term::ONE => Vec::new(),
        (Op::And | Op::Pole, truths) => truths.iter().flat_map(|&truth| inner(truth)).collect(),
        (Op::If, &[_, truth, Term::ONE]) if !keeps_guards => inner(truth).collect(),
        (Op::If, &[guard, a, b]) => under(guard, a).chain(under(!guard, b)).collect(),
        (Op::Fold(Fold::All, digits), &[body]) => {
            let at =
                |values: Vec<usize>| Vec::from_iter(digits.iter().copied().zip(values.into_iter().map(Term::count)));
            tuples(radices(digits)).flat_map(|values| inner(body.substitute(&at(values)))).collect()
        }
        (Op::Over(Fold::All, _), [_, _] | [_, _, _]) => {
            let (names, operands) = truth.opened();
            let (var, weight) = (names[0], Var::fresh(Sort::Complex, 1));
            let bound = |(families, error): (Vec<_>, Term)| match operands[1..] {
                [radix, count] => ([vec![(var, radix, count)], families].concat(), error),
                _ => {
                    (families, Term::new(Op::Over(Fold::Sum, var), vec![weight.at(&[var.term()]) * error, operands[1]]))
                }
            };
            inner(operands[0]).map(bound).collect()
        }
        (Op::Equal, &[a, b]) => vec![(Vec::new(), a - b)],
        _ => vec![(Vec::new(), !truth)],
    }
}

/// The parts of a conjunction, at any depth.
pub fn conjuncts(truth: Term) -> Vec<Term> {
    if truth.node().op == Op::And {
        truth.node().operands.iter().flat_map(|&x| conjuncts(x)).collect()
    } else {
        vec![truth]
    }
}

/// The guards that all of a truth stands under, and that have none of its bound names.
pub(super) fn outer_guards(truth: Term) -> Vec<Term> {
    match truth.node().parts() {
        (Op::If, &[guard, inner, Term::ONE]) => [conjuncts(guard), outer_guards(inner)].concat(),
        (op @ (Op::Over(Fold::All, _) | Op::Fold(Fold::All, _)), [body, ..]) => {
            outer_guards(*body).into_iter().filter(|guard| !op.bound().iter().any(|&var| guard.mentions(var))).collect()
        }
        _ => Vec::new(),
    }
}

/// A number that is 0 for all weights if this one is. Where it is affine over the reals in an array of weights, that array
/// may be taken as `u[j]*v[k]*...`, since those include 0 and span all others.
pub(super) fn of_rank_one(error: Term) -> Term {
    let arrays = error.free().iter().copied().filter(|var| var.variable().arity > 1).collect::<Vec<Var>>();
    arrays.into_iter().fold(error, |error, var| {
        let sites = Vec::from_iter((0..var.variable().arity).map(|_| Var::fresh(Sort::Integer, 0)));
        let value = Term::product(sites.iter().map(|site| Var::fresh(var.variable().sort, 1).at(&[site.term()])));
        let is_affine = var.variable().sort >= Sort::Real && is_affine(error, var, &mut FxHashSet::default());
        if is_affine { error.bind(&[Binding { var, sites, value }]) } else { error }
    })
}

fn is_affine(term: Term, var: Var, seen: &mut FxHashSet<Term>) -> bool {
    work::spend(1);
    if !term.mentions(var) || !seen.insert(term) {
        return true;
    }
    let node = term.node();
    let have_it = |terms: &[Term]| terms.iter().filter(|term| term.mentions(var)).count();
    let is_linear = match node.parts() {
        (Op::Add | Op::Apply(Conj | Re | Im) | Op::Fold(Fold::Sum, _), _) => true,
        (Op::Mul, factors) => have_it(factors) == 1,
        (Op::If | Op::Select, operands) => have_it(&operands[..1]) == 0,
        (Op::Over(Fold::Sum, _), [_, sizes @ ..]) | (Op::Name(_), sizes) => have_it(sizes) == 0,
        _ => false,
    };
    is_linear && node.operands.iter().all(|&operand| is_affine(operand, var, seen))
}
