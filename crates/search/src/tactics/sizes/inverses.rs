//! Inverses and determinants of matrices of any dimension.

use super::chains::array;
use super::rewriting::{Multiple, Network, subtracting};
use super::{Attempt, Leaf, Lemma, induction, is_zero, number, once, prove, with_lemmas};
use crate::expression::Relation;
use crate::proof::{evaluation, fact, have};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Goal, Step};
use certensor_syntax::Function::Conj;

/// A square matrix: the ranges of its row and its column, and its entry.
#[derive(Clone)]
pub(super) struct Square(pub Nest);

impl Square {
    /// The operand of an inverse or its like.
    pub fn of(operand: Term) -> Option<Square> {
        let (_, row, inside) = Range::of(operand)?;
        let (_, column, body) = Range::of(inside)?;
        Some(Square(Nest { ranges: vec![row, column], body }))
    }

    pub fn new(side: Term, entry: impl Fn(Term, Term) -> Term) -> Square {
        let ranges = vec![Range::below(side), Range::below(side)];
        Square(Nest { body: entry(ranges[0].var.term(), ranges[1].var.term()), ranges })
    }

    pub fn side(&self) -> Term {
        self.0.ranges[0].radix
    }

    pub fn at(&self, row: Term, column: Term) -> Term {
        self.0.body.substitute(&[(self.0.ranges[0].var, row), (self.0.ranges[1].var, column)])
    }

    pub fn operand(&self) -> Term {
        self.0.ranges[0].over(Fold::Rows, self.0.ranges[1].over(Fold::Columns, self.0.body))
    }

    fn determinant(&self) -> Term {
        Term::new(Op::Determinant, vec![self.operand()])
    }

    fn inverse(&self) -> Square {
        Square::new(self.side(), |j, k| Term::new(Op::Inverse, vec![self.operand(), j, k]))
    }

    fn transposed(&self) -> Square {
        Square::new(self.side(), |j, k| self.at(k, j))
    }

    fn times(&self, other: &Square) -> Square {
        let bond = Range::below(self.side());
        Square::new(self.side(), |j, k| {
            bond.over(Fold::Sum, self.at(j, bond.var.term()) * other.at(bond.var.term(), k))
        })
    }

    /// Two matrices whose product it is written as.
    fn factors(&self, goal: Goal) -> Option<[Square; 2]> {
        let (Fold::Sum, bond, body) = Range::of(self.0.body)? else { return None };
        let ([row, column], node) = ([0, 1].map(|place| self.0.ranges[place].clone()), body.node());
        let (right, left): (Vec<Term>, Vec<Term>) = node.operands.iter().partition(|x| x.mentions(column.var));
        let is_product = node.op == Op::Mul && !right.iter().any(|x| x.mentions(row.var));
        let square = |ranges: [Range; 2], factors| Square(Nest { ranges: ranges.into(), body: Term::product(factors) });
        (is_product && is_zero(goal.context(), bond.radix - self.side()))
            .then(|| [square([row, bond.clone()], left), square([bond, column], right)])
    }
}

/// The operands of an operation in a term, the innermost first.
fn operands(term: Term, op: Op) -> Vec<Square> {
    let is_closed = |operand: &Term| operand.free().iter().all(|&var| term.mentions(var));
    let nodes = term.subterms().into_iter().map(Term::node).filter(|node| node.op == op);
    let mut operands = Vec::from_iter(nodes.map(|node| node.operands[0]).filter(is_closed));
    operands.sort();
    operands.dedup();
    operands.into_iter().filter_map(Square::of).collect()
}

/// The place of the law which says that a product of two matrices is the identity.
fn law_of(goal: Goal, left: &Square, right: &Square) -> Option<usize> {
    let Square(Nest { ranges, body }) = left.times(right);
    let at = [0, 1].map(|place| ranges[place].var.term());
    let inner = goal.context().within(Nest { ranges, body }.condition(), body);
    goal.context().laws().iter().rposition(|law| {
        match law.at(&at).map(|instance| instance[1].node()).as_deref().map(|x| x.parts()) {
            Some((Op::Equal, &[a, b])) => is_zero(inner, a - body) && is_zero(inner, b - at[0].equals(at[1])),
            _ => false,
        }
    })
}

/// What each inverse in the claim does.
pub(super) fn by_definition(leaf: &Leaf) -> Attempt {
    let goal = leaf.goal;
    operands(goal.claim(), Op::Inverse).into_iter().filter(|x| law_of(goal, x, &x.inverse()).is_none()).find_map(
        |matrix| {
            let is_regular = !matrix.determinant().equals(0);
            let first = prove(Goal::new(goal.context(), is_regular)?)?;
            let hints = vec![matrix.side().into(), array(&matrix.0)?];
            let rest = |goal| law_of(goal, &matrix, &matrix.inverse()).and_then(|_| prove(goal));
            Some(have(goal, is_regular, |_| Some(first.clone()), |goal| fact(goal, "inverse", hints.clone(), rest)))
        },
    )
}

/// The determinant of a product, of a transpose and of a conjugate, by those of their parts.
pub(super) fn by_determinants(leaf: &Leaf) -> Option<Step> {
    let goal = leaf.goal;
    let (mut pending, mut pairs) = (operands(goal.claim(), Op::Determinant), Vec::new());
    while let Some(matrix) = pending.pop() {
        let node = matrix.0.body.node();
        let inner = match node.parts() {
            (Op::Apply(Conj), &[body]) => Some(Square(Nest { ranges: matrix.0.ranges.clone(), body }).transposed()),
            (Op::Inverse, &[operand, ..]) => Square::of(operand),
            _ => None,
        };
        let parts = matrix.factors(goal).map_or_else(|| Vec::from_iter(inner), Vec::from);
        pairs.push([parts.first(), parts.last()].map(|part| part.unwrap_or(&matrix).clone()));
        pending.extend(parts);
    }
    fn taking(goal: Goal, pairs: &[[Square; 2]]) -> Option<Step> {
        let Some(([a, b], rest)) = pairs.split_first() else { return prove(goal) };
        fact(goal, "determinant", vec![a.side().into(), array(&a.0)?, array(&b.0)?], |goal| taking(goal, rest))
    }
    (!pairs.is_empty()).then(|| once("determinants", || taking(goal, &pairs)))?
}

/// A matrix is 0 if its product with an invertible one is. That one is taken so as to cancel an inverse at one end.
pub(super) fn by_cancelling(leaf: &Leaf) -> Option<Step> {
    let (goal, (form, Relation::Zero)) = (leaf.goal, number(leaf)?) else { return None };
    let factors = Vec::from_iter(form.terms().iter().flat_map(|term| Network::of(&term.0).factors));
    let ends = factors.iter().map(|factor| factor.node()).filter(|node| node.op == Op::Inverse);
    let indices = induction::indices(goal);
    let (matrix, index, is_right) = ends.into_iter().find_map(|node| {
        let end = |side: usize| indices.iter().find(|range| range.var.term() == node.operands[side]);
        let (index, side) = [2, 1]
            .into_iter()
            .find_map(|side| Some((end(side).filter(|x| !node.operands[0].mentions(x.var))?, side)))?;
        Some((Square::of(node.operands[0])?, index.var, side == 2))
    })?;
    let inverse = matrix.inverse();
    let place = if is_right { law_of(goal, &matrix, &inverse) } else { law_of(goal, &inverse, &matrix) }?;
    let [matrix, inverse] = [matrix, inverse].map(|x| if is_right { x } else { x.transposed() });
    let ([first, second], end) = ([(); 2].map(|()| Range::below(matrix.side())), index.term());
    let (a, b) = (first.var.term(), second.var.term());
    let entry = form.term().substitute(&[(index, a)]);
    let product = first.over(Fold::Sum, entry * matrix.at(a, b));
    let lemma =
        Lemma::new(second.over(Fold::All, product.equals(0)), |goal| super::deeper("cancelling", 3, || prove(goal)));
    with_lemmas(goal, &[lemma], |goal| {
        let unit = second.over(Fold::Sum, matrix.at(a, b) * inverse.at(b, end)) - a.equals(end);
        let multiple = |place, values, range: &Range, body| Multiple {
            place,
            values,
            nest: Nest { ranges: vec![range.clone()], body },
        };
        let multiples = [
            multiple(goal.context().laws().len() - 1, vec![b], &second, product * inverse.at(b, end)),
            multiple(place, if is_right { vec![a, end] } else { vec![end, a] }, &first, -entry * unit),
        ];
        evaluation(goal).or_else(|| subtracting(goal, &multiples, &0.into(), Relation::Zero))
    })
}
