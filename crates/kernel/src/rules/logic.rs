//! The rules of logic.

use super::{Applied, Goal};
use crate::evaluate::Context;
use crate::term::{Binding, Fold, Op, Range, Term, Var};
use certensor_syntax::Function::Abs;

impl Goal {
    /// A conjunction holds if each part does, a choice if each side does where it is taken, and a disjunction if its last
    /// part does where the others fail. A truth holds at all values of a digit if it does at each, and at all values of any
    /// other binder if it does for a name about which nothing else is assumed.
    pub(super) fn split(self) -> Applied {
        Ok(match self.claim.node().parts() {
            (Op::And | Op::Pole, parts) => parts.iter().map(|&part| self.showing(part)).collect(),
            (Op::If, &[condition, a, b]) => {
                let sides = [(condition, a), (!condition, b)].into_iter().filter(|side| side.1 != Term::ONE);
                sides.map(|(taken, truth)| self.showing(truth).assuming(taken)).collect()
            }
            (Op::Not, &[opposite]) => match opposite.node().parts() {
                (Op::And, [others @ .., last]) => vec![self.showing(!*last).assuming(Term::all(others.to_vec()))],
                _ => vec![self.showing(Term::ZERO).assuming(opposite)],
            },
            (Op::Fold(Fold::All, digits), &[body]) => {
                let at =
                    |value| Term::fold(Fold::All, &digits[1..], body.substitute(&[(digits[0], Term::count(value))]));
                (0..crate::term::radices(digits)[0]).map(|value| self.showing(at(value))).collect()
            }
            (&Op::Over(Fold::All, bound), &[body, radix, ref lengths @ ..]) => {
                let range = Range { var: self.unused(bound), radix, lengths: lengths.to_vec() };
                vec![self.showing(body.bind(&[Binding::renaming(bound, range.var)])).assuming(range.condition())]
            }
            _ => return Err("the claim has no parts"),
        })
    }

    /// A name of the same kind that the goal does not have, and that is the same on every run.
    pub fn unused(self, like: Var) -> Var {
        let taken: Vec<String> = self.names().iter().map(|var| var.variable().name.clone()).collect();
        like.renamed((0..).map(|k| format!("k{k}")).find(|name| !taken.contains(name)).expect("there are enough"))
    }

    /// If the name equals the number wherever the hypotheses hold, each term has the same value there with either.
    pub(super) fn substituted(self, name: Term, value: Term) -> Applied {
        let (&Op::Name(var), []) = name.node().parts() else { return Err("only a name can be replaced") };
        if value.sort() > var.variable().sort {
            return Err("the number is not of the name's sort");
        }
        let replaced = |term: Term| term.substitute(&[(var, value)]);
        let context =
            self.context.hypotheses().into_iter().map(replaced).fold(self.context.origin(), Context::assuming);
        Ok(vec![self.showing(name.equals(value)), Goal { context, claim: replaced(self.claim) }])
    }
}

/// A number from 0 up that is 0 just where the truth holds. As a sum it can be contracted.
pub(super) fn squared_errors(truth: Term) -> Term {
    crate::work::spend(1);
    match truth.node().parts() {
        (Op::Equal, &[a, b]) => (a - b).apply(Abs).pow(2),
        (Op::And, parts) => Term::sum(parts.iter().map(|&part| squared_errors(part))),
        (Op::If, &[guard, inner, Term::ONE]) => guard * squared_errors(inner),
        (Op::Fold(Fold::All, digits), &[body]) => Term::fold(Fold::Sum, digits, squared_errors(body)),
        _ => !truth,
    }
}
