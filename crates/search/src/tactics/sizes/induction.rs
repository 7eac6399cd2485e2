//! Induction on a size. The hypotheses stay those of the whole, so the claim is shown for each of its beginnings.

use super::instances::instance;
use super::{Leaf, Lemma, once, prove, with_lemmas};
use crate::proof::step;
use crate::sample::Point;
use crate::tactics::chain::least_size;
use certensor_kernel::term::{Fold, Nest, Node, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step};

/// The greatest size at which an induction starts, if that is below the least size.
const MAX_START: i32 = 2;

/// The integers that a goal has been given in place of binders, with their ranges.
pub(super) fn indices(goal: Goal) -> Vec<Range> {
    let range = |hypothesis: Term| {
        let (Op::And, &[_, upper]) = hypothesis.node().parts() else { return None };
        let (Op::Less, &[index, radix]) = upper.node().parts() else { return None };
        let var = *index.node().op.name().filter(|var| var.variable().arity == 0)?;
        Some(Range { var, radix, lengths: Vec::new() }).filter(|range| range.condition() == hypothesis)
    };
    goal.context().hypotheses().into_iter().filter_map(range).collect()
}

/// That `truth` holds at each value of a range, by induction.
pub(super) fn lemma<'a>(range: &Range, truth: Term) -> Lemma<'a> {
    Lemma::new(range.over(Fold::All, truth), |goal| once("induction", || step(goal, Rule::Induction, [])))
}

pub(super) fn along_chain(leaf: &Leaf) -> Option<Step> {
    super::chains::has_any(leaf).then(|| on_size(leaf))?
}

pub(super) fn on_size(leaf: &Leaf) -> Option<Step> {
    let (goal, context, indices) = (leaf.goal, leaf.goal.context(), indices(leaf.goal));
    let is_integer = |var: &Var| var.variable().sort == Sort::Integer && var.variable().arity == 0;
    let parts = Vec::from_iter(goal.claim().subterms().into_iter().map(Term::node));
    let is_length = |&var: &Var| {
        let has =
            |place: fn(&Node) -> Option<&Term>| parts.iter().filter_map(|part| place(part)).any(|x| x.mentions(var));
        // A ring is no beginning of a longer one.
        !has(|part| part.operands.get(1).filter(|_| part.op == Op::Modulo))
            && has(|part| match part.op {
                Op::Chain(_) => part.operands.get(1),
                Op::Over(..) | Op::Pow | Op::Factorial => part.operands.last(),
                _ => None,
            })
    };
    let mut lengths =
        Vec::from_iter(goal.claim().free().iter().copied().filter(|var| is_integer(var) && is_length(var)));
    lengths.sort_by_key(|&var| {
        let is_sized =
            |part: &Node| matches!(part.op, Op::Over(..)) && part.operands[1..].iter().any(|x| x.mentions(var));
        let is_of_chain = parts.iter().any(|part| matches!(part.op, Op::Chain(_)) && part.operands[1].mentions(var));
        // The outermost first.
        (!is_of_chain, parts.iter().position(|part| is_sized(part)))
    });
    lengths.into_iter().find_map(|size| {
        let is_fixed =
            |range: &&Range| range.var != size && goal.claim().mentions(range.var) && !range.radix.mentions(size);
        let general = Nest { ranges: indices.iter().filter(is_fixed).cloned().collect(), body: goal.claim() };
        let least =
            least_size(goal, size).and_then(|least| i32::try_from(least).ok()).filter(|&least| least > MAX_START);
        (0..=MAX_START)
            .chain(least)
            .filter(|&start| context.residue(Term::from(start).at_most(size.term()), None) == Term::ONE)
            .find_map(|start| {
                let steps = Range::below(size.term() - start + 1);
                let lemma = lemma(&steps, general.closed(Fold::All).substitute(&[(size, steps.var.term() + start)]));
                (!Point::refutes(goal, lemma.0)).then_some(())?;
                let values = Vec::from_iter(
                    [size.term() - start].into_iter().chain(general.ranges.iter().map(|range| range.var.term())),
                );
                let last = |goal: Goal| {
                    instance(goal, goal.context().laws().len().checked_sub(1)?, &values, |goal| {
                        once("induction", || prove(goal))
                    })
                };
                with_lemmas(goal, &[lemma], last)
            })
    })
}
