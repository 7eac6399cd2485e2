//! Positivity by squares, for tensor networks of any dimensions.
//!
//! Each term of the number is cut into halves, which have open indices. A sum, over those indices, of a weight times the
//! squared modulus of a combination of halves is not negative, and its terms are linear in a Gram matrix. For example
//! `trace(dagger(A) @ A) - re(trace(A @ A))` has the halves `A[j, k]` and `conj(A[k, j])`.

use super::rewriting::{Equation, Network, rewritten};
use super::{Leaf, Lemma, are_distinct, binder, choices, have_same_sizes, number, once, prove, with_lemmas};
use crate::expression::{Relation, comparison, conjuncts};
use crate::gram;
use crate::proof::evaluation;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Fold, Nest, Op, Range, Sort, Term, Var};
use certensor_kernel::{Step, work};
use certensor_syntax::Function::{Abs, Conj};
use std::collections::BTreeSet;

/// The most factors of a term that is cut, the most open indices in each round, and the most halves in a block.
const MAX_FACTORS: usize = 12;
const MAX_OPEN: [usize; 2] = [2, 4];
const MAX_HALVES: usize = 32;
/// The margins that are tried for a strict inequality, as powers of 1/2 times the least coefficient.
const MARGINS: [u32; 2] = [4, 12];

/// Halves with the same open indices, weight and charge.
struct Block {
    open: Vec<Range>,
    weight: Vec<Term>,
    charge: Vec<i32>,
    halves: Vec<Term>,
}

impl Block {
    fn summed(&self, body: Term) -> Term {
        Nest { ranges: self.open.clone(), body: Term::product(self.weight.clone()) * body }.closed(Fold::Sum)
    }

    /// Takes the half of another block in each order of its indices that fits, if one does.
    fn absorbs(&mut self, Reducer(context, equations): &Reducer, other: &Block) -> bool {
        let context = *context;
        let fitting = |range| {
            Vec::from_iter(self.open.iter().filter(|own| have_same_sizes(context, range, own)).map(|own| own.var))
        };
        let is_like = self.open.len() == other.open.len() && self.charge == other.charge;
        let orders = Vec::from_iter(
            choices(&Vec::from_iter(other.open.iter().map(fitting))).filter(|names| is_like && are_distinct(names)),
        );
        let inner = context.within(Nest { ranges: self.open.clone(), body: Term::ONE }.condition(), Term::ONE);
        let mut has_fitted = false;
        for names in orders {
            let renamed = |body| Nest { ranges: other.open.clone(), body }.renamed(names.iter().copied());
            if inner.form(renamed(Term::product(other.weight.clone())) - Term::product(self.weight.clone())).is_zero() {
                has_fitted = true;
                for half in
                    other.halves.iter().map(|&half| rewritten(inner, equations, inner.form(renamed(half))).0.term())
                {
                    self.halves
                        .extend((self.halves.len() < MAX_HALVES && !self.halves.contains(&half)).then_some(half));
                }
            }
        }
        has_fitted
    }
}

/// How many more of some factors are entries of a name than are conjugates of them.
fn charge(factors: &[Term], var: Var) -> i32 {
    let each = |factor: &Term| match factor.node().parts() {
        (Op::Apply(Conj), [x]) => -i32::from(x.node().op == Op::Name(var)),
        (op, _) => i32::from(*op == Op::Name(var)),
    };
    factors.iter().map(each).sum()
}

/// Each half of a network, as a block. A factor that is not negative, and has no twin, is a weight. `phases` are names
/// whose phase no term depends on, so that halves of different charges need not be combined.
fn cuts(context: Context, network: &Network, phases: &[Var]) -> Vec<Block> {
    let whole = Nest { ranges: network.ranges.clone(), body: Term::product(network.factors.clone()) };
    let (inner, mut factors, mut weight) = (context.within(whole.condition(), whole.body), Vec::new(), Vec::new());
    for &factor in network.factors.iter().filter(|factor| !factor.free().is_empty()) {
        match weight.iter().position(|&twin| twin == factor) {
            Some(twin) => factors.extend([weight.remove(twin), factor]),
            None if inner.signs_of(factor).within(Signs::NONNEGATIVE) => weight.push(factor),
            None => factors.push(factor),
        }
    }
    let count = factors.len();
    let sets = (0..if count <= MAX_FACTORS { 1usize << count } else { 0 })
        .filter(|set| (2 * set.count_ones() as usize).abs_diff(count) <= 1);
    let half = |set: usize| {
        let [own, others] =
            [1, 0].map(|bit| Vec::from_iter((0..count).filter(|k| set >> k & 1 == bit).map(|k| factors[k])));
        let has = |terms: &[Term], range: &Range| terms.iter().any(|term| term.mentions(range.var));
        let ranges = network.ranges.iter().filter(|range| has(&own, range) || has(&weight, range)).cloned();
        let (open, ranges): (Vec<Range>, _) = ranges.partition(|range| has(&others, range) || has(&weight, range));
        let charge = Vec::from_iter(phases.iter().map(|&var| charge(&own, var)));
        let (half, opposite) =
            (Nest { ranges, body: Term::product(own) }.closed(Fold::Sum), Vec::from_iter(charge.iter().map(|q| -q)));
        let sides = [(charge >= opposite, half), (opposite >= charge, half.apply(Conj))];
        let halves = sides.into_iter().filter_map(|(is_taken, half)| is_taken.then_some(half)).collect();
        Block { open, weight: weight.clone(), charge: charge.max(opposite), halves }
    };
    sets.map(half).collect()
}

/// Normal forms, without what the equations and the laws remove.
struct Reducer(Context, Vec<Equation>);

impl Reducer {
    fn form(&self, term: Term) -> Form {
        let Reducer(context, equations) = self;
        let form = context.form(term);
        context.normal(&if equations.is_empty() { form } else { rewritten(*context, equations, form).0 })
    }

    /// The real part of the product of each two halves.
    fn products(&self, block: &Block) -> Vec<Vec<Form>> {
        let halves = &block.halves;
        let product = |a: Term, b: Term| self.form(block.summed((a * b.apply(Conj) + b * a.apply(Conj)) / 2));
        (0..halves.len()).map(|j| (0..=j).map(|k| product(halves[j], halves[k])).collect()).collect()
    }

    /// The halves whose own squares have no term but these, as in Newton's polytope.
    fn blocks(&self, cuts: &[Block], terms: &BTreeSet<Monomial>) -> Vec<Block> {
        let mut blocks = Vec::<Block>::new();
        for cut in cuts {
            let square = self.form(cut.summed(cut.halves[0] * cut.halves[0].apply(Conj)));
            if square.terms().iter().all(|term| terms.contains(&term.0))
                && !blocks.iter_mut().any(|block| block.absorbs(self, cut))
            {
                let (open, weight, charge) = (cut.open.clone(), cut.weight.clone(), cut.charge.clone());
                blocks.push(Block { open, weight, charge, halves: Vec::new() });
                blocks.last_mut().expect("it was pushed").absorbs(self, cut);
            }
        }
        blocks
    }

    /// A sum of squares that reduces to the target. If there is none, halves whose squares may cancel are let in once.
    fn squares(&self, cuts: &[Block], target: &Form) -> Option<Term> {
        let (mut terms, mut count) = (BTreeSet::from_iter(target.terms().iter().map(|term| term.0.clone())), 0);
        (0..2).find_map(|_| {
            let mut blocks = self.blocks(cuts, &terms);
            let before = std::mem::replace(&mut count, blocks.iter().map(|block| block.halves.len()).sum());
            (count > before).then_some(())?;
            self.solved(&mut blocks, target, &mut terms)
        })
    }

    /// A sum of squares of the halves that reduces to the target. `terms` gains those of their products.
    fn solved(&self, blocks: &mut [Block], target: &Form, terms: &mut BTreeSet<Monomial>) -> Option<Term> {
        let is_complex = target.grouped().any(|term| !self.0.signs(&term.1).within(Signs::REAL));
        for block in blocks.iter_mut().filter(|_| is_complex) {
            block.halves.extend(Vec::from_iter(block.halves.iter().map(|&half| half * Term::i())));
        }
        let products = Vec::from_iter(blocks.iter().map(|block| self.products(block)));
        terms.extend(products.iter().flatten().flatten().flat_map(Form::terms).map(|term| term.0.clone()));
        let square = |block: &Block, (factor, coefficients): gram::Square| {
            let root = Term::sum(block.halves.iter().zip(coefficients).map(|(&half, c)| half * c));
            block.summed(root.apply(Abs).pow(2)) * factor
        };
        let each = blocks.iter().zip(gram::squares(&products, target)?);
        Some(Term::sum(each.flat_map(|(block, squares)| squares.into_iter().map(move |x| square(block, x)))))
    }

    /// The same for a polynomial in numbers, with all monomials for halves and the hypotheses for weights.
    fn of_polynomial(&self, target: &Form, bounds: &[Term]) -> Option<Term> {
        let context = self.0;
        let is_signed = |x: &Term| !x.free().is_empty() && context.signs_of(*x).within(Signs::NONNEGATIVE);
        let atoms = target.atoms().into_iter().filter(|atom| !matches!(atom.data().kind, Kind::Exp(_)));
        let mut singles = Vec::from_iter(atoms.map(|atom| atom.term()).chain(bounds.iter().copied()).filter(is_signed));
        singles.sort_by_key(|&x| context.form(x).term());
        singles.dedup_by_key(|x| context.form(*x));
        let pairs = singles.iter().enumerate().flat_map(|(k, &a)| singles[..k].iter().map(move |&b| a * b));
        // An irrational constant is a weight too, and the coefficients may lie in its field.
        let irrational = target
            .grouped()
            .map(|term| term.1)
            .find(|c| c.as_rational().is_none() && context.signs(c) == Signs::POSITIVE);
        let unit = irrational.map_or(Term::ONE, |c| c.term());
        let plain = [vec![Term::ONE], singles.clone()].concat();
        let mut rounds =
            vec![(vec![Term::ONE], 0), (plain.clone(), 0), (plain.iter().copied().chain(pairs).collect(), 1)];
        rounds.dedup_by(|a, b| a.0 == b.0);
        rounds.into_iter().find_map(|(weights, slack)| {
            let block = |(weight, mut halves): (Term, Vec<Term>)| {
                halves.extend(Vec::from_iter(halves.iter().filter(|_| unit != Term::ONE).map(|&half| half * unit)));
                Block { open: Vec::new(), weight: vec![weight, unit], charge: Vec::new(), halves }
            };
            let mut blocks =
                Vec::from_iter(super::monomials::blocks(context, target, &weights, slack).into_iter().map(block));
            self.solved(&mut blocks, target, &mut BTreeSet::new())
        })
    }
}

/// The halves of each term times a sum that is assumed to be a number, such as the norm of a state.
fn homogenised(context: Context, target: &Form, phases: &[Var]) -> Vec<Block> {
    let norms = context.equations().into_iter().filter_map(|equation| match equation.terms() {
        [(norm, _), (constant, _)] if constant.powers().is_empty() => Some(norm.form()),
        _ => None,
    });
    let networks =
        norms.flat_map(|norm| Vec::from_iter((target * &norm).terms().iter().map(|term| Network::of(&term.0))));
    networks.flat_map(|network| cuts(context, &network, phases)).filter(|cut| cut.open.len() <= MAX_OPEN[0]).collect()
}

pub(super) fn of_sums(leaf: &Leaf) -> Option<Step> {
    has_sum(leaf).then(|| work::attempt(work::left() / 2, || by_squares(leaf)))??
}

pub(crate) fn of_numbers(leaf: &Leaf) -> Option<Step> {
    (!has_sum(leaf)).then(|| by_squares(leaf))?
}

fn has_sum(leaf: &Leaf) -> bool {
    leaf.atoms.iter().any(|&atom| binder(atom).is_some())
}

fn by_squares(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let (form, relation @ (Relation::Positive | Relation::Nonnegative)) = number(leaf)? else { return None };
    let (numerator, scale) = context.fraction(&form);
    let reducer = Reducer(context, Equation::all(context));
    let target = context.signs(&scale).within(Signs::NONNEGATIVE).then(|| reducer.form(numerator.term()))?;
    let plain = rewritten(context, &reducer.1, form.clone()).0;
    let sources = if scale == 1.into() { vec![&target, &plain] } else { vec![&target] };
    let monomials = BTreeSet::from_iter(sources.into_iter().flat_map(Form::terms).map(|term| &term.0));
    let networks = Vec::from_iter(monomials.into_iter().map(Network::of));
    let is_phase =
        |&var: &Var| var.variable().sort == Sort::Complex && networks.iter().all(|x| charge(&x.factors, var) == 0);
    let phases = Vec::from_iter(goal.claim().free().iter().copied().filter(is_phase));
    let mut cuts = Vec::from_iter(networks.iter().flat_map(|network| cuts(context, network, &phases)));
    // A hypothesis such as `t <= 1` is a weight too.
    let is_bound = |(x, relation): &(Term, Relation)| {
        matches!(relation, Relation::Positive | Relation::Nonnegative)
            && x.free().iter().all(|&var| goal.claim().mentions(var))
            && context.form(*x).terms().len() > 1
            && !context.form(*x).is_integer()
    };
    let bounds = Vec::from_iter(conjuncts(context).into_iter().filter_map(comparison).filter(is_bound).map(|x| x.0));
    let weighted = |bound: Term, cut: &Block| Block {
        open: cut.open.clone(),
        weight: vec![bound],
        charge: cut.charge.clone(),
        halves: cut.halves.clone(),
    };
    let bare = || cuts.iter().filter(|cut| cut.weight.is_empty());
    let more = Vec::from_iter(bounds.iter().flat_map(|&bound| bare().map(move |cut| weighted(bound, cut))));
    cuts.extend(more);
    cuts.sort_by_key(|cut| cut.open.len());
    let mut ends = MAX_OPEN.map(|most| cuts.partition_point(|cut| cut.open.len() <= most)).to_vec();
    ends.dedup();
    let proof = |squares: Term| {
        let (squares, error) = (squares * scale.term(), form.term() - squares * scale.term());
        let is_exact = |goal| with_lemmas(goal, &[Lemma::new(error.equals(0), prove)], evaluation);
        with_lemmas(goal, &[Lemma::new(relation.of(squares * 2 + error * 2), is_exact)], evaluation)
    };
    let is_polynomial = !has_sum(leaf) && target.atoms().iter().all(|x| !matches!(x.data().kind, Kind::Conj(_)));
    // A margin makes a sum of squares positive.
    let least = target.terms().iter().map(|term| term.1.clone().abs()).min()?;
    let margins = MARGINS.map(|bits| least.clone() >> bits).into_iter().filter(|_| relation == Relation::Positive);
    let in_monomials = |margin: rug::Rational| {
        proof(reducer.of_polynomial(&(target.clone() - margin.clone().into()), &bounds)? + margin)
    };
    once("squares", || {
        let found = ends.into_iter().find_map(|end| reducer.squares(&cuts[..end], &target));
        let found = found.or_else(|| reducer.squares(&homogenised(context, &target, &phases), &target));
        found.and_then(proof).or_else(|| is_polynomial.then(|| margins.chain([0.into()]).find_map(in_monomials))?)
    })
}
