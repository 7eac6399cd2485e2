//! Upper bounds on the rank of a matrix of any size, from the names or the entries that part its rows from its columns.

use super::rewriting::Network;
use super::{Leaf, once, prove};
use crate::proof::by;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Binding, Fold, Nest, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Hint, Rule, Step};

/// The most names among which each subset is tried as a cut, and the most entries in one.
const MAX_NAMES: usize = 10;
const MAX_ENTRIES: usize = 4;

/// An entry of a matrix as the kernel's rule takes it, and the places of the rows' and columns' names in its cut.
type Factored = (Term, Vec<usize>);

fn has(term: Term, ranges: &[Range]) -> bool {
    ranges.iter().any(|range| term.mentions(range.var))
}

/// A network with the sums that are not in a cut moved into two factors, unless it links the rows to the columns.
fn parted([rows, columns]: &[Vec<Range>; 2], network: &Network, cut: &[Var]) -> Option<Term> {
    let uncut = |ranges: &[Range]| Vec::from_iter(ranges.iter().filter(|range| !cut.contains(&range.var)).cloned());
    let (mut reached, mut left, mut right) = (uncut(rows), Vec::new(), network.factors.clone());
    let (mut own, mut others) = (Vec::new(), uncut(&network.ranges));
    while let Some(place) = right.iter().position(|&factor| has(factor, &reached)) {
        left.push(right.remove(place));
        own.extend(others.extract_if(.., |range| left[left.len() - 1].mentions(range.var)));
        reached.extend(own.iter().cloned());
    }
    let sum = |ranges, factors| Nest { ranges, body: Term::product(factors) }.closed(Fold::Sum);
    let ranges = network.ranges.iter().filter(|range| cut.contains(&range.var)).cloned().collect();
    let (left, right) = (sum(own, left), sum(others, right));
    (!has(left, &uncut(columns))).then(|| Nest { ranges, body: left * right }.closed(Fold::Sum))
}

/// A network by each of its least cuts. `outer` are the names of rows and columns that may be in one.
fn by_names(sides: &[Vec<Range>; 2], outer: &[Range], network: &Network) -> Vec<Factored> {
    let names = Vec::from_iter(outer.iter().chain(&network.ranges).map(|range| range.var));
    let mut found: Vec<(usize, Factored)> = Vec::new();
    for set in 0..1usize << names.len().min(MAX_NAMES) {
        let places = Vec::from_iter((0..names.len().min(MAX_NAMES)).filter(|place| set >> place & 1 == 1));
        if found.iter().all(|smaller| smaller.0 & set != smaller.0)
            && let Some(entry) = parted(sides, network, &Vec::from_iter(places.iter().map(|&place| names[place])))
        {
            found.push((set, (entry, places.into_iter().filter(|&place| place < outer.len()).collect())));
        }
    }
    found.into_iter().map(|cut| cut.1).collect()
}

/// A product as a sum over the values of the few entries of one side that stand in a factor with the other side.
fn by_entries(own: &[Range], other: &[Range], factors: &[Term]) -> Option<Factored> {
    let (mixed, mut rest): (Vec<Term>, Vec<Term>) = factors.iter().partition(|&&x| has(x, own) && has(x, other));
    let (mut mixed, mut ranges) = (Term::product(mixed), Vec::new());
    for family in own.iter().filter(|family| !family.lengths.is_empty()) {
        let (sites, mut value) = (Vec::from_iter(family.sites().iter().map(|site| site.var)), Term::ZERO);
        for entry in mixed.entries().into_iter().filter(|entry| entry.node().op == Op::Name(family.var)) {
            ranges.push(Range::below(family.radix));
            let known = ranges[ranges.len() - 1].var.term();
            value = Term::all(sites.iter().zip(&entry.node().operands).map(|(site, &k)| site.term().equals(k)))
                .choose(known, value);
            rest.push(entry.equals(known));
        }
        mixed = mixed.bind(&[Binding { var: family.var, sites, value }]);
    }
    let is_few = (1..=MAX_ENTRIES).contains(&ranges.len());
    is_few.then(|| (Nest { ranges, body: Term::product(rest) * mixed }.closed(Fold::Sum), Vec::new()))
}

/// A product of sums of unmixed terms as a sum over hidden spins, each of which picks a term, as for an RBM.
fn by_hidden_spins(context: Context, rows: &[Range], entry: Term) -> Option<Factored> {
    let factors = if entry.node().op == Op::Mul { entry.node().operands.clone() } else { vec![entry] };
    let (mut spins, mut parts) = (Vec::new(), Vec::new());
    for factor in factors {
        let nest = Nest::of(Fold::Product, factor);
        if nest.ranges.is_empty() || !has(factor, rows) {
            parts.push(factor);
            continue;
        }
        nest.ranges.iter().all(|range| range.lengths.is_empty()).then_some(())?;
        let form = context.within(nest.condition(), nest.body).form(nest.body);
        let lengths = Vec::from_iter(nest.ranges.iter().map(|range| range.radix));
        let spin =
            Range { var: Var::fresh(Sort::Integer, lengths.len()), radix: Term::count(form.terms().len()), lengths };
        let choice = spin.var.at(&Vec::from_iter(nest.ranges.iter().map(|range| range.var.term())));
        parts.extend([true, false].map(|is_row| {
            let side = form.terms().iter().map(|(monomial, coefficient)| {
                let own = monomial.filtered(|atom| has(atom.term(), rows) == is_row).term();
                if is_row { own } else { own * coefficient.clone() }
            });
            Nest { ranges: nest.ranges.clone(), body: choice.select(side) }.closed(Fold::Product)
        }));
        spins.push(spin);
    }
    (!spins.is_empty()).then(|| (Nest { ranges: spins, body: Term::product(parts) }.closed(Fold::Sum), Vec::new()))
}

/// The ways to write an entry: by its normal form, and with its outermost sums as they stand.
fn factorings(context: Context, sides: &[Vec<Range>; 2], entry: Term) -> Vec<Factored> {
    let outer = sides.concat();
    let networks = |nest: Nest| {
        let condition = Nest { ranges: [&outer[..], &nest.ranges].concat(), body: nest.body }.condition();
        let form = context.within(condition, nest.body).form(nest.body);
        let (content, primitive) = form.without_content();
        let network = |monomial, factor| {
            let Network { ranges, factors } = Network::of(monomial);
            Network { ranges: [nest.ranges.clone(), ranges].concat(), factors: [factors, vec![factor]].concat() }
        };
        let terms = Vec::from_iter(form.terms().iter().map(|term| network(&term.0, term.1.clone().into())));
        (network(&content, primitive.term()), terms)
    };
    let (whole, terms) = networks(Nest { ranges: Vec::new(), body: entry });
    let mut found = by_names(sides, &outer, &whole);
    found.extend(by_names(sides, &outer, &networks(Nest::of(Fold::Sum, entry)).0));
    let each = terms.iter().map(|term| Some(by_names(sides, &[], term).into_iter().next()?.0));
    found.extend(each.collect::<Option<Vec<Term>>>().map(|terms| (Term::sum(terms), Vec::new())));
    let pairs = [[0, 1], [1, 0]].into_iter().filter(|_| whole.ranges.is_empty());
    found.extend(pairs.filter_map(|[own, other]| by_entries(&sides[own], &sides[other], &whole.factors)));
    let inner = context.within(Term::all(outer.iter().map(Range::condition)), Term::ONE);
    found.extend(by_hidden_spins(inner, &sides[0], entry));
    found
}

/// A proof that takes each bound which is new and whose entry is shown to be right, until the claim follows.
fn bounded(goal: Goal, steps: &[Vec<Hint>]) -> Option<Step> {
    let holds = |truth: Term| goal.context().residue(truth, None) == Term::ONE;
    let Some((hints, rest)) = steps.split_first().filter(|_| !holds(goal.claim())) else { return prove(goal) };
    let first = match goal.apply(Rule::Factors, hints).unwrap_or_default()[..] {
        [is_entry, after] if after.context().hypotheses().last().is_some_and(|&bound| !holds(bound)) => prove(is_entry),
        _ => None,
    };
    match first {
        Some(_) => {
            by(goal, Rule::Factors, hints.clone(), |k, after| if k == 0 { first.clone() } else { bounded(after, rest) })
        }
        None => bounded(goal, rest),
    }
}

pub(super) fn by_factors(leaf: &Leaf) -> Option<Step> {
    let goal = leaf.goal;
    let steps = |place: usize| {
        let (sides, entry) = goal.sides(place)?;
        let hints = move |(entry, cut): Factored| {
            Vec::from_iter(
                [Term::count(place), entry].into_iter().chain(cut.into_iter().map(Term::count)).map(Hint::from),
            )
        };
        Some(factorings(goal.context(), &sides, entry).into_iter().map(hints))
    };
    once("rank", || {
        let mut steps = Vec::from_iter((0..goal.ranks().len()).filter_map(steps).flatten());
        // One bound may do alone, and then the others need no proof.
        steps.sort_by_cached_key(|hints| {
            let after = goal.apply(Rule::Factors, hints).unwrap_or_default().pop();
            after.is_none_or(|after| after.context().residue(after.claim(), None) != Term::ONE)
        });
        (!steps.is_empty()).then(|| bounded(goal, &steps))?
    })
}
