//! Products of matrices along a chain.

use super::instances::{at_indices, instance};
use super::rewriting::{Multiple, Network, subtracting};
use super::{
    Leaf, Lemma, choices, closed_parts, induction, is_zero, number, once, prove, reduced, replaced, with_lemmas,
};
use crate::as_text;
use crate::expression::Relation;
use crate::proof::{evaluation, fact, have};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Monomial;
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Goal, Hint, Step};
use rug::Rational;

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
        (!quotient[0].is_zero())
            .then(|| once("paths", || reduced(goal, &[lemma], &[part], Lemma::open(relation.of(rest.term())))))?
    })
}

/// Whether a goal has a chain in it.
pub(super) fn has_any(leaf: &Leaf) -> bool {
    leaf.goal.claim().subterms().iter().any(|part| matches!(part.node().op, Op::Chain(_)))
}

/// That each entry of the blocks of the product of the first `m` matrices is `entry(m, corner, place)`. The blocks
/// are given by their first indices and their sides.
fn products<'a>(chain: &Chain, blocks: &[[Term; 2]], entry: impl Fn(Term, [Term; 2], [Term; 2]) -> Term) -> Lemma<'a> {
    let steps = Range::below(chain.sizes()[0] + 1);
    let equation = |pair: Vec<[Term; 2]>| {
        let (corner, ranges) = ([pair[0][0], pair[1][0]], vec![Range::below(pair[0][1]), Range::below(pair[1][1])]);
        let (m, at) = (steps.var.term(), [0, 1].map(|place| ranges[place].var.term()));
        let body = chain.product(m, corner[0] + at[0], corner[1] + at[1]).equals(entry(m, corner, at));
        Nest { ranges, body }.closed(Fold::All)
    };
    induction::lemma(&steps, Term::all(choices(&[blocks.to_vec(), blocks.to_vec()]).map(equation)))
}

/// If each matrix is `L[k] @ A[k] @ R[k]`, and `R[k]` cancels `L[k + 1]`, only the first `L` and the last `R` are left.
fn gauged<'a>(context: Context, chain: &Chain) -> Option<Lemma<'a>> {
    let (Nest { ranges, body }, side) = (&chain.0, chain.sizes()[1]);
    let form = context.within(chain.0.condition(), *body).form(*body);
    let [(monomial, scale)] = form.terms() else { return None };
    let Network { ranges: mut bonds, mut factors } = Network::of(monomial);
    let mut end = |own: &Range| {
        let [factor] = Vec::from_iter(factors.extract_if(.., |factor| factor.mentions(own.var)))[..] else {
            return None;
        };
        let bond =
            <[Range; 1]>::try_from(Vec::from_iter(bonds.extract_if(.., |bond| factor.mentions(bond.var)))).ok()?;
        Some((factor, bond[0].clone()))
    };
    let ((left, first), (right, last)) = (end(&ranges[1])?, end(&ranges[2])?);
    let body = Nest { ranges: bonds, body: Term::product(factors) * scale.clone() }.closed(Fold::Sum);
    let inner = Chain(Nest { ranges: vec![ranges[0].clone(), first.clone(), last.clone()], body });
    Some(products(chain, &[[Term::ZERO, side]], |m, _, [row, column]| {
        let left = left.substitute(&[(ranges[0].var, Term::ZERO), (ranges[1].var, row)]);
        let right = right.substitute(&[(ranges[0].var, m - 1), (ranges[2].var, column)]);
        first.over(Fold::Sum, last.over(Fold::Sum, left * inner.product(m, first.var.term(), last.var.term()) * right))
    }))
}

/// A product of matrices with two blocks on the diagonal goes block by block.
fn in_blocks<'a>(context: Context, chain: &Chain) -> Option<Lemma<'a>> {
    let whole = chain.sizes()[1];
    let first = if let (Op::Add, &[first, _]) = whole.node().parts() { first } else { whole / 2 };
    let first = Some(context.form(first)).filter(|x| x.is_integer() && !x.is_constant())?.term();
    let second = context.form(whole - first).term();
    Some(products(chain, &[[Term::ZERO, first], [first, second]], |m, corner, [row, column]| {
        let side = if corner[0] == Term::ZERO { first } else { second };
        let ranges = Vec::from_iter([chain.sizes()[0], side, side].map(Range::below));
        let body = chain
            .entry([0, 1, 2].map(|place| ranges[place].var.term() + if place == 0 { Term::ZERO } else { corner[0] }));
        if corner[0] == corner[1] { Chain(Nest { ranges, body }).product(m, row, column) } else { Term::ZERO }
    }))
}

/// Shows by induction what a chain is in terms of simpler ones.
pub(super) fn by_structure(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    [gauged, in_blocks].into_iter().find_map(|lemma| {
        let lemmas = Vec::from_iter(Chain::all(goal.claim()).iter().filter_map(|chain| lemma(context, chain)));
        (!lemmas.is_empty()).then(|| once("structure", || with_lemmas(goal, &lemmas, prove)))?
    })
}

/// That a chain is the product of its first matrices and the others. The normal form cuts a length that is the sum of two
/// names, so this is an instance of a lemma with names.
fn cut<'a>(chain: &Chain, first: Term) -> Lemma<'a> {
    let ([length, side], [k, a, b]) = (chain.sizes(), [0, 1, 2].map(|place| chain.0.ranges[place].var.term()));
    let ([bond, row, column], [m, n]) = ([side; 3].map(Range::below), [length + 1; 2].map(Range::below));
    let equation = |whole: Term, first: Term, second: Term| {
        let later = Chain(Nest { ranges: chain.0.ranges.clone(), body: chain.entry([k + first, a, b]) });
        let [bond_name, j, l] = [&bond, &row, &column].map(|range| range.var.term());
        let product = bond.over(Fold::Sum, chain.product(first, j, bond_name) * later.product(second, bond_name, l));
        row.over(Fold::All, column.over(Fold::All, chain.product(whole, j, l).equals(product)))
    };
    let general =
        m.over(Fold::All, n.over(Fold::All, equation(m.var.term() + n.var.term(), m.var.term(), n.var.term())));
    Lemma::new(equation(length, first, length - first), move |goal| {
        have(goal, general, evaluation, |goal| {
            let place = goal.context().laws().len() - 1;
            at_indices(goal, 2, Vec::new(), &|goal, at| {
                instance(goal, place, &[first, length - first, at[0].term(), at[1].term()], evaluation)
            })
        })
    })
}

/// Cuts each chain at the site where the entry of one changes its formula, or as far from its other end.
pub(super) fn by_cut(leaf: &Leaf) -> Option<Step> {
    let (goal, context, chains) = (leaf.goal, leaf.goal.context(), Chain::all(leaf.goal.claim()));
    let end = |chain: &Chain| {
        let site = chain.0.ranges[0].var;
        let is_end = |x: &&[Term]| x[0] == site.term() && x[1].free().iter().all(|&var| goal.claim().mentions(var));
        let comparisons = chain.0.body.subterms().into_iter().map(Term::node).filter(|node| node.op == Op::Less);
        comparisons.into_iter().find_map(|node| Some(&node.operands[..]).filter(is_end).map(|x| x[1]))
    };
    let first = chains.iter().find_map(end)?;
    [true, false].into_iter().find_map(|is_mirrored| {
        let mirrored = |chain: &Chain| context.form(chain.sizes()[0] - first).term();
        let place = |chain: &Chain| end(chain).unwrap_or_else(|| if is_mirrored { mirrored(chain) } else { first });
        once("cut", || with_lemmas(goal, &Vec::from_iter(chains.iter().map(|chain| cut(chain, place(chain)))), prove))
    })
}

/// A power of a matrix commutes with it.
pub(super) fn by_commuting(leaf: &Leaf) -> Option<Step> {
    let mut powers = Chain::all(leaf.goal.claim());
    powers.retain(|chain| !chain.0.body.mentions(chain.0.ranges[0].var));
    powers.iter_mut().for_each(|chain| chain.0.ranges[0] = chain.0.ranges[0].resized(|length| length + 1));
    let lemmas = Vec::from_iter(powers.iter().map(|chain| cut(chain, Term::ONE)));
    (!lemmas.is_empty()).then(|| once("commuting", || with_lemmas(leaf.goal, &lemmas, prove)))?
}

/// A chain that reads a family backwards is the transpose of one that reads it forwards.
pub(super) fn by_reversal(leaf: &Leaf) -> Option<Step> {
    let is_backward = |chain: &Chain| {
        let site = chain.0.ranges[0].var;
        let falls = |&k: &Term| {
            k.digits().is_empty() && is_zero(Context::empty(), k.substitute(&[(site, site.term() + 1)]) + 1 - k)
        };
        chain.0.body.subterms().iter().any(|x| x.node().op.name().is_some() && x.node().operands.iter().any(falls))
    };
    let chain = Chain::all(leaf.goal.claim()).into_iter().find(is_backward)?;
    let hints = chain.sizes().into_iter().map(Hint::from).chain(array(&chain.0)).collect();
    once("reversal", || fact(leaf.goal, "reversal", hints, prove))
}

/// Traces of chains are equal if the entries are, which an induction can show.
pub(super) fn by_opening(leaf: &Leaf) -> Option<Step> {
    let (goal, (form, Relation::Zero)) = (leaf.goal, number(leaf)?) else { return None };
    let ends = |part: Term| {
        if let (Op::Chain(_), &[.., row, column]) = part.node().parts() { Some([row, column]) } else { None }
    };
    let traces = |term: &(Monomial, Rational)| {
        let Network { ranges, factors } = Network::of(&term.0);
        let is_traced = |range: &Range| {
            let closes = |ends: [Term; 2]| ends.iter().all(|end| end.mentions(range.var));
            range.lengths.is_empty() && factors.iter().filter_map(|&x| ends(x)).any(closes)
        };
        let (traced, ranges): (Vec<Range>, _) = ranges.into_iter().partition(is_traced);
        (traced, Nest { ranges, body: Term::product(factors) * term.1.clone() })
    };
    let terms = Vec::from_iter(form.terms().iter().map(traces));
    let rows = terms
        .first()
        .map(|term| term.0.clone())
        .filter(|rows| !rows.is_empty() && terms.iter().all(|x| x.0.len() == rows.len()))?;
    let columns = Vec::from_iter(rows.iter().map(|row| Range::below(row.radix)));
    [false, true].into_iter().take(rows.len()).find_map(|is_exchanged| {
        let opened = |(place, (traced, nest)): (usize, &(Vec<Range>, Nest))| {
            let mut names = Vec::from_iter(traced.iter().map(|range| range.var));
            names.rotate_left(usize::from(is_exchanged && place > 0));
            let onto =
                |ranges: &[Range]| Vec::from_iter(names.iter().copied().zip(ranges.iter().map(|x| x.var.term())));
            let open = |part: Term| {
                let (mut operands, column) = (part.node().operands.clone(), ends(part)?[1]);
                operands[4] = column.substitute(&onto(&columns));
                Some(Term::new(part.node().op.clone(), operands))
            };
            Nest { ranges: nest.ranges.clone(), body: replaced(nest.body, &open).substitute(&onto(&rows)) }
                .closed(Fold::Sum)
        };
        let entry = Term::sum(terms.iter().enumerate().map(opened));
        let each = Nest { ranges: [&rows[..], &columns].concat(), body: entry.equals(0) }.closed(Fold::All);
        let diagonal = Vec::from_iter(rows.iter().map(|row| row.var.term()));
        let body = entry.substitute(&Vec::from_iter(columns.iter().map(|x| x.var).zip(diagonal.clone())));
        let closing = |goal: Goal| {
            let (place, nest) = (goal.context().laws().len() - 1, Nest { ranges: rows.clone(), body });
            subtracting(goal, &[Multiple { place, values: diagonal.repeat(2), nest }], &0.into(), Relation::Zero)
        };
        (!Point::refutes(goal, each)).then(|| once("opening", || have(goal, each, prove, closing)))?
    })
}
