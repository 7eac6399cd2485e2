//! Inverses and determinants of matrices of any dimension.

use super::chains::array;
use super::rewriting::{Multiple, Network, subtracting};
use super::{Attempt, Leaf, Lemma, induction, is_zero, number, once, prove, with_lemmas};
use crate::expression::Relation;
use crate::proof::{evaluation, fact, have};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Goal, Hint, Step};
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

    pub fn transposed(&self) -> Square {
        Square::new(self.side(), |j, k| self.at(k, j))
    }

    pub fn times(&self, other: &Square) -> Square {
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
pub(super) fn operands(term: Term, op: Op) -> Vec<Square> {
    let is_closed = |operand: &Term| operand.free().iter().all(|&var| term.mentions(var));
    let nodes = term.subterms().into_iter().map(Term::node).filter(|node| node.op == op);
    let mut operands = Vec::from_iter(nodes.map(|node| node.operands[0]).filter(is_closed));
    operands.sort();
    operands.dedup();
    operands.into_iter().filter_map(Square::of).collect()
}

/// A fact of the kernel's table, and its values.
pub(super) type Fact = (&'static str, Vec<Hint>);

/// A fact whose names are a side, and then matrices.
pub(super) fn about(name: &'static str, matrices: &[Square]) -> Option<Fact> {
    let arrays = matrices.iter().map(|matrix| array(&matrix.0));
    Some((name, [Some(matrices[0].side().into())].into_iter().chain(arrays).collect::<Option<_>>()?))
}

/// A proof that takes each fact whose conditions are shown, and then goes on by any tactic.
pub(super) fn with_facts(goal: Goal, facts: &[Fact]) -> Option<Step> {
    let Some(((name, values), others)) = facts.split_first() else { return prove(goal) };
    let mut is_taken = false;
    let proof = fact(goal, name, values.clone(), |goal| {
        is_taken = true;
        with_facts(goal, others)
    });
    if is_taken { proof } else { with_facts(goal, others) }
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

/// The determinant of a product, of a transpose and of an inverse, by those of their parts. The product may be one that
/// a law gives, as for a unitary matrix.
pub(super) fn by_determinants(leaf: &Leaf) -> Option<Step> {
    let goal = leaf.goal;
    let (mut pending, mut products) = (operands(goal.claim(), Op::Determinant), Vec::new());
    let families =
        Vec::from_iter(pending.iter().flat_map(|x| x.0.body.free().to_vec()).filter(|var| var.variable().arity > 0));
    let side = pending.first()?.side();
    while let Some(matrix) = pending.pop() {
        let inner = match matrix.0.body.node().parts() {
            (Op::Apply(Conj), _) => Some(matrix.transposed()),
            (Op::Inverse, &[operand, ..]) => Square::of(operand),
            _ => None,
        };
        let factors = matrix.factors(goal);
        pending.extend(
            factors.iter().flatten().cloned().chain(inner.clone().filter(|_| matrix.0.body.node().op == Op::Inverse)),
        );
        products.push(match factors {
            Some([a, b]) => [a, b, matrix],
            None => [
                inner.clone().unwrap_or(matrix.clone()),
                Square::new(matrix.side(), Term::equals),
                inner.unwrap_or(matrix),
            ],
        });
    }
    for law in goal.context().laws().iter().filter(|law| families.iter().any(|&var| law.body.mentions(var))) {
        let ranges = vec![Range::below(side), Range::below(side)];
        let Some([_, body]) = law.at(&[ranges[0].var.term(), ranges[1].var.term()]) else { continue };
        let (Op::Equal, &[left, right]) = body.node().parts() else { continue };
        let [left, right] = [left, right].map(|body| Square(Nest { ranges: ranges.clone(), body }));
        products.extend(left.factors(goal).map(|[a, b]| [a, b, right]));
    }
    let facts: Vec<_> = products.iter().map(|three| about("determinant", three)).collect::<Option<_>>()?;
    once("determinants", || with_facts(goal, &facts))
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
