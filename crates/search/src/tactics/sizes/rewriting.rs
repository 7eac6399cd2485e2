//! Equations among the laws, used inside sums.
//!
//! A term of a normal form is a tensor network. The largest term of an equation is a pattern, and where a network has that
//! for a part, the equation times the rest of the network is subtracted. So `dagger(U) @ U == eye(d)` shortens a trace.

use super::instances::{at_indices, instance};
use super::matching::Guess;
use super::{
    Attempt, Leaf, Lemma, are_distinct, binder, flattened, have_same_sizes, is_zero, number, once, prove, reduced,
    with_lemmas,
};
use crate::expression::{Relation, all_atoms};
use crate::proof::{by, evaluation};
use certensor_kernel::evaluate::{Context, Law};
use certensor_kernel::number::{Atom, Form, Kind, Monomial};
use certensor_kernel::term::{Fold, Nest, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::{Conj, Re};
use rug::Rational;

/// The most equations that are subtracted.
const MAX_STEPS: usize = 200;

/// A product of factors, summed over some ranges.
#[derive(Clone)]
pub(super) struct Network {
    pub ranges: Vec<Range>,
    pub factors: Vec<Term>,
}

impl Network {
    pub fn of(monomial: &Monomial) -> Network {
        fn factors(term: Term) -> Vec<Term> {
            match term.node().parts() {
                (Op::Mul, parts) => parts.iter().flat_map(|&part| factors(part)).collect(),
                (Op::Pow, &[base, n]) if let Some(n @ ..=8) = n.as_count() => factors(base).repeat(n),
                _ => Vec::from_iter((term != Term::ONE).then_some(term)),
            }
        }
        let (nest, others) = flattened(monomial);
        Network { ranges: nest.ranges, factors: factors(nest.body * others.term()) }
    }

    /// The context under its binders.
    pub fn context(&self, outer: Context) -> Context {
        let nest = Nest { ranges: self.ranges.clone(), body: Term::product(self.factors.clone()) };
        outer.within(nest.condition(), nest.body)
    }

    /// Rewriting makes this smaller.
    fn weight(&self) -> (usize, usize, usize) {
        let count =
            |is: fn(&Op) -> bool| self.factors.iter().flat_map(|x| x.subterms()).filter(|x| is(&x.node().op)).count();
        let entries = self.factors.iter().filter(|x| x.free().iter().any(|var| var.variable().arity > 0));
        (count(|op| matches!(op, Op::Chain(_))).min(1), entries.count(), count(|op| *op == Op::Apply(Conj)))
    }
}

/// A law whose `number` is 0, and has the term `scale*pattern`.
pub(super) struct Equation {
    place: usize,
    law: Law,
    is_conjugated: bool,
    pub pattern: Network,
    scale: Term,
}

/// An equation at some values, times the rest of a network.
#[derive(Clone)]
pub(super) struct Multiple {
    pub place: usize,
    pub values: Vec<Term>,
    pub nest: Nest,
}

/// Whether a name stands for something that a fact has brought in, such as a square root.
fn is_witness(var: Var) -> bool {
    let variable = var.variable();
    variable.sort == Sort::Complex && variable.name.strip_prefix('k').is_some_and(|k| k.parse::<u32>().is_ok())
}

/// Whether a term has a chain, and is then on the left; its entries; and its conjugates.
type Weight = (usize, bool, usize, usize);

impl Equation {
    /// For each equation among the laws, and for its conjugate, its terms that have an entry. A witness is never taken out.
    fn by_terms(context: Context) -> Vec<Vec<(Weight, Equation)>> {
        let terms = |place: usize, law: &Law, is_conjugated: bool| {
            let (Op::Equal, &[a, b]) = law.body.node().parts() else { return Vec::new() };
            let inner = context.within(law.condition, law.body);
            let [left, form] = [a, a - b].map(|x| inner.form(if is_conjugated { x.apply(Conj) } else { x }));
            let equation = |(monomial, scale): &(Monomial, Rational)| {
                let pattern = Network::of(monomial);
                let (chains, entries, conjugates) = pattern.weight();
                let weight =
                    (chains, chains > 0 && left.terms().iter().any(|own| own.0 == *monomial), entries, conjugates);
                (entries > 0 && !monomial.term().free().iter().any(|&var| is_witness(var))).then(|| {
                    (weight, Equation { place, law: law.clone(), is_conjugated, pattern, scale: scale.clone().into() })
                })
            };
            form.terms().iter().filter_map(equation).collect()
        };
        context
            .laws()
            .iter()
            .enumerate()
            .flat_map(|(place, law)| [false, true].map(|is| terms(place, law, is)))
            .collect()
    }

    /// Those whose pattern is the one largest term of its law.
    pub fn all(context: Context) -> Vec<Equation> {
        // The order of the factors decides between two products of different families.
        let families = |network: &Network| {
            let of_factor = |x: &Term| Vec::from_iter(x.entries().into_iter().map(|x| x.node().op.name().copied()));
            Vec::from_iter(network.factors.iter().map(of_factor))
        };
        let oriented = |terms: Vec<(Weight, Equation)>| {
            let greatest = terms.iter().map(|term| term.0).max()?;
            let mut largest = terms.into_iter().filter(|term| term.0 == greatest).map(|term| term.1);
            let first = largest.next()?;
            let differs = |other: Equation| families(&other.pattern) != families(&first.pattern);
            (!first.pattern.ranges.is_empty() || largest.all(differs)).then_some(first)
        };
        Equation::by_terms(context).into_iter().filter_map(oriented).collect()
    }

    /// Those with any term for a pattern, but for one that only brings in a conjugate.
    pub fn in_each_direction(context: Context) -> Vec<Equation> {
        let mut laws = Equation::by_terms(context);
        for terms in laws.iter_mut().filter(|terms| terms.iter().all(|term| term.0.2 == 1)) {
            let most = terms.iter().map(|term| term.0.3).max();
            terms.retain(|term| Some(term.0.3) == most);
        }
        laws.into_iter().flatten().map(|term| term.1).collect()
    }

    pub fn unknowns(&self) -> Guess {
        Guess::new(self.law.vars.iter().map(|var| var.0).chain(self.pattern.ranges.iter().map(|range| range.var)))
    }

    /// Up to so many multiples that have a network for a term. `inner` is the context under that network's binders.
    pub fn multiples(&self, inner: Context, network: &Network, most: usize) -> Vec<Multiple> {
        // Each guess comes with the places of the pattern's first factors.
        let (mut pending, mut found) = (vec![(self.unknowns(), Vec::new())], Vec::new());
        while let Some((guess, places)) = pending.pop().filter(|_| found.len() < most) {
            let Some(&pattern) = self.pattern.factors.get(places.len()) else {
                found.extend(self.completed(inner, network, &guess, &places));
                continue;
            };
            for (place, &factor) in network.factors.iter().enumerate().rev().filter(|x| !places.contains(&x.0)) {
                let fits = |guess: &Guess| {
                    let image = guess.applied(pattern);
                    let may_be_equal = pattern.node().op.name().is_none() || image.node().op == factor.node().op;
                    image == factor || may_be_equal && is_zero(inner, image - factor)
                };
                let guesses = guess.matched(pattern, factor).into_iter().rev().filter(fits);
                pending.extend(guesses.map(|guess| (guess, [&places[..], &[place]].concat())));
            }
        }
        found
    }

    /// The multiple, if the pattern's own names stand for names of the network that nothing else has.
    fn completed(&self, inner: Context, network: &Network, guess: &Guess, places: &[usize]) -> Option<Multiple> {
        let guess = self.pattern.ranges.iter().fold(guess.clone(), |guess, own| {
            let image = guess
                .0
                .iter()
                .find(|unknown| unknown.0 == own.var)
                .and_then(|unknown| unknown.1?.node().op.name().copied());
            let sizes = network.ranges.iter().filter(|range| Some(range.var) == image).flat_map(Range::sizes);
            own.sizes().into_iter().zip(sizes).fold(guess, |guess, (a, b)| guess.matched(a, b).pop().unwrap_or(guess))
        });
        let mut values = guess.values()?;
        let summed = values.split_off(self.law.vars.len());
        let summed: Vec<Var> = summed.iter().map(|value| value.node().op.name().copied()).collect::<Option<_>>()?;
        let others = (0..network.factors.len()).filter(|place| !places.contains(place));
        let rest = Term::product(others.map(|place| network.factors[place]));
        let is_own = |(&var, own): (&Var, &Range)| {
            let range = network.ranges.iter().find(|range| range.var == var);
            range.is_some_and(|range| have_same_sizes(inner, range, &own.resized(|size| guess.applied(size))))
                && !values.iter().chain([&rest]).any(|term| term.mentions(var))
        };
        (are_distinct(&summed) && summed.iter().zip(&self.pattern.ranges).all(is_own)).then_some(())?;
        let [condition, body] = self.law.at(&values)?;
        let (Op::Equal, &[a, b]) = body.node().parts() else { return None };
        (inner.residue(condition, None) == Term::ONE).then_some(())?;
        let number = if self.is_conjugated { (a - b).apply(Conj) } else { a - b };
        let ranges = network.ranges.iter().filter(|range| !summed.contains(&range.var)).cloned().collect();
        Some(Multiple { place: self.place, values, nest: Nest { ranges, body: number * rest / self.scale } })
    }
}

impl Multiple {
    pub fn times(mut self, factor: Term) -> Multiple {
        self.nest.body = self.nest.body * factor;
        self
    }

    /// That it is 0: at a generic index the law makes a factor 0.
    pub fn lemma(&self) -> Lemma<'_> {
        let truth = self.nest.closed(Fold::Sum).equals(0);
        let at_names = |goal, names: &[Var]| {
            let renamed = |&body: &Term| Nest { ranges: self.nest.ranges.clone(), body }.renamed(names.iter().copied());
            instance(goal, self.place, &Vec::from_iter(self.values.iter().map(renamed)), evaluation)
        };
        let each = move |_, goal| at_indices(goal, self.nest.ranges.len(), Vec::new(), &at_names);
        Lemma::new(truth, move |goal| by(goal, Rule::Termwise, Vec::new(), each))
    }
}

/// What is left of a form when no pattern is in it, and the multiples that were subtracted.
pub(super) fn rewritten(context: Context, equations: &[Equation], mut form: Form) -> (Form, Vec<Multiple>) {
    let (mut multiples, mut irreducible, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    while let Some((monomial, coefficient)) = form.terms().iter().find(|term| !irreducible.contains(&term.0)).cloned() {
        let network = Network::of(&monomial);
        let inner = network.context(context);
        let multiple = equations.iter().find_map(|equation| equation.multiples(inner, &network, 1).pop());
        let rest = multiple.filter(|_| multiples.len() < MAX_STEPS).and_then(|multiple| {
            let multiple = multiple.times(coefficient.into());
            let rest = form.clone() - context.form(multiple.nest.closed(Fold::Sum));
            (rest.terms().iter().all(|term| term.0 != monomial) && !seen.contains(&rest))
                .then(|| multiples.push(multiple))?;
            Some(rest)
        });
        match rest {
            Some(rest) => seen.push(std::mem::replace(&mut form, rest)),
            None => irreducible.push(monomial),
        }
    }
    (form, multiples)
}

/// A proof that subtracts some multiples from the goal's number, and goes on with what is left.
pub(super) fn subtracting(goal: Goal, multiples: &[Multiple], rest: &Form, relation: Relation) -> Option<Step> {
    let parts = Vec::from_iter(multiples.iter().map(|multiple| multiple.nest.closed(Fold::Sum)));
    reduced(goal, &Vec::from_iter(multiples.iter().map(Multiple::lemma)), &parts, Lemma::open(relation.of(rest.term())))
}

pub(super) fn by_laws(leaf: &Leaf) -> Attempt {
    let (context, (form, relation)) = (leaf.goal.context(), number(leaf)?);
    form.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(_))).then_some(())?;
    let equations = Some(Equation::all(context)).filter(|equations| !equations.is_empty())?;
    let (rest, multiples) = rewritten(context, &equations, form.clone());
    // An inequality is about the real part, which brings the conjugates back.
    let is_same =
        matches!(relation, Relation::Positive | Relation::Nonnegative) && context.form(rest.term().apply(Re)) == form;
    (!multiples.is_empty() && !is_same)
        .then(|| super::deeper("rewriting", 4, || subtracting(leaf.goal, &multiples, &rest, relation)))
}

/// The same for the sums under a root, or under another function.
pub(super) fn in_operands(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let inner = all_atoms(&Vec::from_iter(leaf.atoms.iter().flat_map(|atom| atom.data().kind.operands().to_vec())));
    let sums = Some(Vec::from_iter(inner.into_iter().filter(|&atom| binder(atom).is_some())))
        .filter(|sums| !sums.is_empty())?;
    let equations = Equation::all(context);
    let lemma = |sum: Atom| {
        let (rest, multiples) = rewritten(context, &equations, sum.into());
        let proof = move |goal| subtracting(goal, &multiples, &0.into(), Relation::Zero);
        (rest != sum.into()).then(|| Lemma::new(sum.term().equals(rest.term()), proof))
    };
    let lemmas = Vec::from_iter(sums.into_iter().filter_map(lemma));
    (!lemmas.is_empty()).then(|| once("operands", || with_lemmas(leaf.goal, &lemmas, prove)))?
}
