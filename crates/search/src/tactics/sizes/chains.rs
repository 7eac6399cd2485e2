//! Products of matrices along a chain.

use super::{Leaf, Lemma, closed_parts, number, once, prove, reduced};
use crate::as_text;
use crate::proof::fact;
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Hint, Step};

/// The matrices of a chain: the ranges of the site, the row and the column, and the entry.
#[derive(Clone)]
struct Chain(Nest);

impl Chain {
    /// Those of a claim.
    fn all(claim: Term) -> Vec<Chain> {
        let mut seen = Vec::new();
        let of = |term: Term| {
            let (Op::Chain(_), &[entry, ..]) = term.node().parts() else { return None };
            (!seen.contains(&entry)).then(|| seen.push(entry))?;
            let (vars, operands) = term.opened();
            let range = |(var, radix)| Range { var, radix, lengths: Vec::new() };
            let ranges = vars.into_iter().zip([operands[1], operands[2], operands[2]]).map(range).collect();
            let nest = Nest { ranges, body: operands[0] };
            nest.closed(Fold::Rows).free().iter().all(|&var| claim.mentions(var)).then_some(Chain(nest))
        };
        claim.subterms().into_iter().filter_map(of).collect()
    }

    fn sizes(&self) -> [Term; 2] {
        [0, 1].map(|place| self.0.ranges[place].radix)
    }

    fn entry(&self, at: [Term; 3]) -> Term {
        self.0.body.substitute(&Vec::from_iter(self.0.ranges.iter().map(|range| range.var).zip(at)))
    }

    /// An entry of the product of its first matrices.
    fn product(&self, length: Term, row: Term, column: Term) -> Term {
        let vars = [0, 1, 2].map(|place| self.0.ranges[place].var);
        Term::new(Op::Chain(vars), vec![self.0.body, length, self.sizes()[1], row, column])
    }

    fn trace(&self) -> Term {
        let [length, side] = self.sizes();
        let bond = Range::below(side);
        bond.over(Fold::Sum, self.product(length, bond.var.term(), bond.var.term()))
    }
}

/// An array as a hint.
pub(super) fn array(nest: &Nest) -> Option<Hint> {
    as_text(&nest.closed(Fold::Rows).into()).map(Hint::Text)
}

/// Beside a sum over a family, the trace of a chain is written as a sum over its bonds.
pub(super) fn by_paths(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, relation)) = (leaf.goal, leaf.goal.context(), number(leaf)?);
    closed_parts(form.term())
        .any(|part| matches!(part.node().parts(), (Op::Over(Fold::Sum, _), [_, _, _])))
        .then_some(())?;
    Chain::all(goal.claim()).into_iter().find_map(|chain| {
        let ([length, side], site) = (chain.sizes(), Range::below(chain.sizes()[0]));
        let path = Range {
            var: certensor_kernel::term::Var::fresh(certensor_kernel::term::Sort::Integer, 1),
            radix: side,
            lengths: vec![length],
        };
        let k = site.var.term();
        let factor = chain.entry([k, path.var.at(&[k]), path.var.at(&[(k + 1).modulo(length)])]);
        let difference = chain.trace() - path.over(Fold::Sum, site.over(Fold::Product, factor));
        let (quotient, _) = form.divided(&[context.form(chain.trace()).monic().1]);
        let part = difference * quotient[0].term();
        let hints = vec![length.into(), side.into(), array(&chain.0)?];
        let lemma = Lemma::new(difference.equals(0), |goal| fact(goal, "closed_paths", hints.clone(), prove));
        let rest = form.clone() - context.form(part);
        (!quotient[0].is_zero()).then(|| once("paths", || reduced(goal, &[lemma], &[part], rest.term(), relation)))?
    })
}

/// Whether a goal has a chain in it.
pub(super) fn has_any(leaf: &Leaf) -> bool {
    leaf.goal.claim().subterms().iter().any(|part| matches!(part.node().op, Op::Chain(_)))
}
