//! Equations among the laws, used inside sums.
//!
//! A term of a normal form is a tensor network. The largest term of an equation is a pattern, and where a network has that
//! for a part, the equation times the rest of the network is subtracted. So `dagger(U) @ U == eye(d)` shortens a trace.

use super::instances::{at_indices, instance};
use super::matching::Guess;
use super::{Attempt, Leaf, Lemma, are_distinct, flattened, have_same_sizes, is_zero, number, reduced};
use crate::expression::Relation;
use crate::proof::{by, evaluation};
use certensor_kernel::evaluate::{Context, Law};
use certensor_kernel::number::{Form, Kind, Monomial};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term, Var};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::Conj;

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
pub(super) struct Multiple {
    pub place: usize,
    pub values: Vec<Term>,
    pub nest: Nest,
}

impl Equation {
    /// The laws that have one largest term, and their conjugates.
    pub fn all(context: Context) -> Vec<Equation> {
        let oriented = |place: usize, law: &Law, is_conjugated: bool| {
            let (Op::Equal, &[a, b]) = law.body.node().parts() else { return None };
            let inner = context.within(law.condition, law.body);
            let [left, form] = [a, a - b].map(|x| inner.form(if is_conjugated { x.apply(Conj) } else { x }));
            let networks = Vec::from_iter(form.terms().iter().map(|term| (Network::of(&term.0), term)));
            // Of two sides with chains, the left one is replaced.
            let weight = |(network, term): &(Network, &(Monomial, _))| {
                let (chains, entries, conjugates) = network.weight();
                (chains, chains > 0 && left.terms().iter().any(|own| own.0 == term.0), entries, conjugates)
            };
            let greatest = networks.iter().map(weight).max().filter(|weight| weight.2 > 0)?;
            let mut largest = networks.iter().filter(|network| weight(network) == greatest);
            let (pattern, term) = largest.next()?;
            // The order of the factors decides between two products of different families.
            let families = |network: &Network| {
                Vec::from_iter(
                    network
                        .factors
                        .iter()
                        .map(|x| x.entries().into_iter().map(|x| x.node().op.name().copied()).collect::<Vec<_>>()),
                )
            };
            (largest.all(|other| !pattern.ranges.is_empty() || families(&other.0) != families(pattern)))
                .then_some(())?;
            Some(Equation {
                place,
                law: law.clone(),
                is_conjugated,
                pattern: pattern.clone(),
                scale: term.1.clone().into(),
            })
        };
        let laws = context.laws();
        let both = laws.iter().enumerate().flat_map(|(place, law)| [false, true].map(|is| oriented(place, law, is)));
        both.flatten().collect()
    }

    pub fn unknowns(&self) -> Guess {
        Guess::new(self.law.vars.iter().map(|var| var.0).chain(self.pattern.ranges.iter().map(|range| range.var)))
    }

    /// A multiple that has a network for a term. `inner` is the context under that network's binders.
    pub fn multiple(&self, inner: Context, network: &Network) -> Option<Multiple> {
        self.placed(inner, network, &self.unknowns(), &mut Vec::new())
    }

    /// The same, where the first factors of the pattern are those at some places.
    fn placed(&self, inner: Context, network: &Network, guess: &Guess, places: &mut Vec<usize>) -> Option<Multiple> {
        let Some(&pattern) = self.pattern.factors.get(places.len()) else {
            return self.completed(inner, network, guess, places);
        };
        (0..network.factors.len()).find_map(|place| {
            let factor = Some(network.factors[place]).filter(|_| !places.contains(&place))?;
            let fits = |guess: &Guess| {
                guess.applied(pattern) == factor
                    || !pattern.node().op.name().is_some_and(|_| guess.applied(pattern).node().op != factor.node().op)
                        && is_zero(inner, guess.applied(pattern) - factor)
            };
            places.push(place);
            let found = guess
                .matched(pattern, factor)
                .iter()
                .filter(|guess| fits(guess))
                .find_map(|guess| self.placed(inner, network, guess, places));
            places.pop();
            found
        })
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
        let nest = Nest { ranges: network.ranges.clone(), body: Term::product(network.factors.clone()) };
        let inner = context.within(nest.condition(), nest.body);
        let multiple = equations.iter().find_map(|equation| equation.multiple(inner, &network));
        let rest = multiple.filter(|_| multiples.len() < MAX_STEPS).and_then(|mut multiple| {
            multiple.nest.body = multiple.nest.body * coefficient;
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
    reduced(goal, &Vec::from_iter(multiples.iter().map(Multiple::lemma)), &parts, rest.term(), relation)
}

pub(super) fn by_laws(leaf: &Leaf) -> Attempt {
    let (context, (form, relation)) = (leaf.goal.context(), number(leaf)?);
    form.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(_))).then_some(())?;
    let equations = Some(Equation::all(context)).filter(|equations| !equations.is_empty())?;
    let (rest, multiples) = rewritten(context, &equations, form);
    (!multiples.is_empty())
        .then(|| super::deeper("rewriting", 4, || subtracting(leaf.goal, &multiples, &rest, relation)))
}
