//! Derivatives, and the points at which they are right.

use super::functions::{definition, slope};
use super::{Fold, Op, Sort, Term, Var};
use crate::work;
use certensor_syntax::Function::{Abs, Conj, Exp, Floor, Im, Log, Re};
use rustc_hash::FxHashMap;

/// Differentiation with respect to one entry of a name: along the real line if its sort is real, and else complex.
///
/// Where [`Self::is_smooth`] holds of a term, it holds nearby too, and there the term is an analytic function of all
/// the name's entries with the derivative [`Self::slope`]. An integer or a truth that is smooth is therefore constant nearby.
pub struct Derivative {
    var: Var,
    indices: Vec<Term>,
    slopes: FxHashMap<Term, Term>,
    conditions: FxHashMap<Term, Term>,
}

impl Derivative {
    /// With respect to `var[indices...]`.
    pub fn new(var: Var, indices: Vec<Term>) -> Derivative {
        assert!(var.variable().sort >= Sort::Real, "an integer cannot vary");
        Derivative { var, indices, slopes: FxHashMap::default(), conditions: FxHashMap::default() }
    }

    /// The derivative, where the term is smooth.
    pub fn slope(&mut self, term: Term) -> Term {
        if !term.mentions(self.var) || term.sort() <= Sort::Integer {
            return Term::ZERO;
        }
        if let Some(&known) = self.slopes.get(&term) {
            return known;
        }
        work::spend(1);
        let node = term.node();
        let result = match node.parts() {
            (Op::Name(var), at) if *var == self.var => {
                Term::all(at.iter().zip(&self.indices).map(|(a, &b)| a.equals(b)))
            }
            (Op::Add, terms) => Term::sum(terms.iter().map(|&term| self.slope(term))),
            (Op::Mul, factors) => {
                let with_slope_at = |k: usize| [&factors[..k], &[self.slope(factors[k])], &factors[k + 1..]].concat();
                Term::sum((0..factors.len()).map(with_slope_at).map(Term::product))
            }
            (Op::Pow, &[x, y]) => y * x.pow(y - 1) * self.slope(x) + term * x.apply(Log) * self.slope(y),
            (&Op::Apply(linear @ (Conj | Re | Im)), &[x]) => self.slope(x).apply(linear),
            (&Op::Apply(function), &[x]) if let Some(outer) = slope(function, x) => outer * self.slope(x),
            (Op::Select | Op::If, [selector, items @ ..]) => {
                let slopes = items.iter().map(|&x| self.slope(x));
                Term::new(node.op.clone(), [*selector].into_iter().chain(slopes).collect())
            }
            _ if let Some(same) = restated(term) => self.slope(same),
            (&Op::Fold(Fold::Sum, _), _) => {
                let (digits, operands) = term.opened();
                Term::fold(Fold::Sum, &digits, self.slope(operands[0]))
            }
            (&Op::Over(fold @ (Fold::Sum | Fold::Product), _), _) => {
                let (vars, operands) = term.opened();
                let over = |fold, var, body| Term::new(Op::Over(fold, var), [&[body], &operands[1..]].concat());
                let mut others = Term::ONE;
                if fold == Fold::Product && operands.len() == 2 {
                    let other = vars[0].renewed();
                    let factor = operands[0].substitute(&[(vars[0], other.term())]);
                    others = over(Fold::Product, other, other.term().equals(vars[0].term()).choose(Term::ONE, factor));
                }
                over(Fold::Sum, vars[0], self.slope(operands[0]) * others)
            }
            // Another name, whose indices are constant nearby, or a term that is nowhere smooth.
            _ => Term::ZERO,
        };
        *self.slopes.entry(term).or_insert(result)
    }

    /// A truth under which the term is smooth.
    pub fn is_smooth(&mut self, term: Term) -> Term {
        if !term.mentions(self.var) {
            return Term::ONE;
        }
        if let Some(&known) = self.conditions.get(&term) {
            return known;
        }
        work::spend(1);
        let node = term.node();
        let are_integers = |terms: &[Term]| terms.iter().all(|term| term.sort() <= Sort::Integer);
        let is_real = self.var.variable().sort == Sort::Real;
        // A logarithm is analytic off its cut, and along it for as long as its operand stays real.
        let is_off_cut = |u: Term| match is_real && u.sort() <= Sort::Real {
            true => !u.equals(0),
            false => !Term::all([u.at_most(0), u.is_real()]),
        };
        let (evaluated, own) = match node.parts() {
            (Op::Name(_) | Op::Add | Op::Mul | Op::Apply(Exp) | Op::Not | Op::And | Op::Pole, all) => (all, Term::ONE),
            (Op::Equal | Op::Less | Op::Factorial | Op::Binomial | Op::Modulo, all) if are_integers(all) => {
                (all, Term::ONE)
            }
            // A difference that is linear in the name may also be constant.
            (Op::Equal, all @ &[a, b]) => {
                let is_linear = self.var.variable().arity == 0 && !self.slope(a - b).mentions(self.var);
                (all, Term::any([!a.equals(b), if is_linear { self.slope(a - b).equals(0) } else { Term::ZERO }]))
            }
            (Op::Less, all @ &[a, b]) => (all, Term::any([a.less(b), b.less(a)])),
            (Op::Pow, all @ &[x, y]) if are_integers(&[y]) => (all, Term::any([Term::ZERO.at_most(y), !x.equals(0)])),
            (Op::Pow, all @ &[x, _]) if !x.mentions(self.var) => (all, !x.equals(0)),
            (Op::Pow | Op::Apply(Log), all @ &[x, ..]) => (all, is_off_cut(x)),
            (Op::Apply(Conj | Re | Im), all) => (all, is_real.into()),
            (Op::Apply(Floor), all @ &[x]) => (all, term.less(x)),
            (Op::Select | Op::If, [selector, items @ ..]) if are_integers(&[*selector]) => {
                let conditions = items.iter().map(|&item| self.is_smooth(item));
                (&node.operands[..1], Term::new(node.op.clone(), [*selector].into_iter().chain(conditions).collect()))
            }
            _ if let Some(same) = restated(term) => (&[][..], self.is_smooth(same)),
            (Op::Fold(Fold::Sum | Fold::All, _), _) => {
                let (digits, operands) = term.opened();
                (&[][..], Term::fold(Fold::All, &digits, self.is_smooth(operands[0])))
            }
            (Op::Over(Fold::Sum | Fold::All, _), [_, sizes @ ..]) | (Op::Over(Fold::Product, _), [_, sizes @ ..])
                if !sizes.iter().any(|size| size.mentions(self.var))
                    && (sizes.len() == 1 || !matches!(node.op, Op::Over(Fold::Product, _))) =>
            {
                let (vars, operands) = term.opened();
                (&[][..], Term::new(Op::Over(Fold::All, vars[0]), [&[self.is_smooth(operands[0])], sizes].concat()))
            }
            _ => (&[][..], Term::ZERO),
        };
        let result = Term::all(evaluated.iter().map(|&operand| self.is_smooth(operand)).chain([own]));
        *self.conditions.entry(term).or_insert(result)
    }
}

/// The same term in operations that have a rule.
fn restated(term: Term) -> Option<Term> {
    match term.node().parts() {
        (Op::Apply(Abs), &[x]) if x.sort() <= Sort::Real => Some(x.less(0).choose(-x, x)),
        (&Op::Apply(function), &[x]) => definition(function, x),
        (Op::Modulo, &[a, b]) => Some(a - b * (a / b).apply(Floor)),
        (Op::Fold(Fold::Product, _), _) => Some(term.written_out()),
        _ => None,
    }
}
