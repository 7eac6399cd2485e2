//! The energy and the gap of an operator on a chain of every length.

mod cover;
mod floats;
mod knabe;
mod sample;
mod squares;
mod states;
mod strings;

use super::chain::size_by_size;
use super::{prove, prove_along};
use crate::expression::{Relation, comparison, replaced};
use crate::obstacle::{Finding, aside, note};
use crate::proof::by;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Array, Goal, Hint, Operator, Rule, Step, Value};
use cover::{Cover, MAX_STATES, Run, Whole};
use knabe::Quadratic;
use sample::{Entries, Parameters, Sample};
use squares::{Squares, squares};
use strings::Strings;

/// By how much a bound is raised, to give a strict inequality.
const STRICTNESS: (i32, i32) = (1, 4096);
/// The most parameters whose signs are taken as cases.
const MAX_SIGNED: usize = 3;

/// A weight times some positive windows, summed over `i0` and `i1`.
struct Piece {
    weight: Term,
    counts: [Term; 2],
    windows: Vec<(Vec<Term>, Squares, usize)>,
}

/// The positive matrices that a matrix is the sum of, from some number of sites on and wherever the constant is not negative.
struct Sum {
    pieces: Vec<Piece>,
    constant: Term,
    least_sites: usize,
}

impl Run {
    /// Its sites on a chain, its squares, and its number of states.
    fn among(&self, sites: Term) -> (Vec<Term>, Squares, usize) {
        let site = |k| {
            if self.wraps && k > 0 { (self.first + Term::count(k)).modulo(sites) } else { self.first + Term::count(k) }
        };
        let Strings { radix, width, .. } = self.window;
        ((0..width).map(site).collect(), self.squares.clone(), radix.pow(width as u32))
    }
}

impl Sum {
    fn of(sample: &Sample, cover: Cover) -> Sum {
        let (sites, constant) = (sample.operator.sites(), sample.form(cover.constant).term());
        let of_run =
            |run: &Run| Piece { weight: Term::ONE, counts: [run.count, Term::ONE], windows: vec![run.among(sites)] };
        let rest = Piece::constant(constant);
        Sum { pieces: cover.runs.iter().map(of_run).chain([rest]).collect(), constant, least_sites: cover.least_sites }
    }
}

impl Piece {
    fn constant(weight: Term) -> Piece {
        Piece { weight, counts: [Term::ONE; 2], windows: Vec::new() }
    }

    fn hints(&self) -> Vec<Hint> {
        let array = |shape: &[usize], entries| Hint::Value(Value::Array(Array::listed(shape, entries)));
        let mut hints = Vec::from_iter([self.weight, self.counts[0], self.counts[1]].map(Hint::from));
        for (sites, squares, states) in &self.windows {
            let entries = squares.iter().flat_map(|(weight, vector)| {
                [weight.term()].into_iter().chain((0..*states).map(|k| vector.get(&k).map_or(Term::ZERO, Form::term)))
            });
            hints
                .extend([array(&[sites.len()], sites.clone()), array(&[squares.len(), states + 1], entries.collect())]);
        }
        if self.weight == Term::ZERO || self.windows.iter().any(|window| window.1.is_empty()) {
            Vec::new()
        } else {
            hints
        }
    }
}

/// The number with which a comparison compares a level, whether the level is to lie above it, and the relation.
fn solved(context: Context, claim: Term, level: Term) -> Option<(Term, bool, Relation)> {
    let (number, relation) = comparison(claim)?;
    let [a, b, c] =
        [0, 1, 2].map(|value| context.form(replaced(number, &|part| (part == level).then(|| value.into()))));
    let slope =
        Some(b.clone() - a.clone()).filter(|slope| *slope == c - b && context.signs(slope).within(Signs::NONZERO))?;
    Some((context.normal(&-(a * context.inverse(&slope))).term(), context.signs(&slope) == Signs::POSITIVE, relation))
}

/// A proof of a comparison of the energy or the gap of an operator with a number.
pub(super) fn by_levels(goal: Goal) -> Option<Step> {
    let (operator, context) = (&goal.operators().into_iter().next()?, goal.context());
    let is_gap = goal.claim().subterms().iter().any(|part| part.node().op == Op::Gap);
    note(Finding::Levels(
        "an energy is bounded from below or compared with an eigenvalue, and a gap is bounded from below",
    ));
    let (bound, is_above, relation) =
        solved(context, goal.claim(), if is_gap { operator.gap() } else { operator.energy() })?;
    let strictness = if relation == Relation::Positive { rug::Rational::from(STRICTNESS).into() } else { Term::ZERO };
    let from_above = |goal| {
        note(Finding::Levels("no eigenvector with that energy was found; name a claim about one after `using`"));
        states::by_eigenvector(goal, operator, bound, prove)
    };
    let proof = match (relation, is_above, is_gap) {
        (Relation::Zero, _, false) => Bound { operator, energy: bound, gap: Term::ZERO }.shown(goal, &from_above),
        (Relation::Nonnegative, false, false) => from_above(goal),
        (Relation::Nonnegative | Relation::Positive, true, false) => {
            Bound { operator, energy: bound + strictness, gap: Term::ZERO }.shown(goal, &prove)
        }
        (Relation::Nonnegative | Relation::Positive, true, true) => {
            note(Finding::Levels("a gap is bounded only where the ground state is lowest in each window"));
            Bound { operator, energy: tight_energy(goal, operator)?, gap: bound + strictness }.shown(goal, &prove)
        }
        _ => return None,
    };
    proof.or_else(|| on_signs(goal))
}

/// Cases on the sign of a parameter.
fn on_signs(goal: Goal) -> Option<Step> {
    let names = Vec::from_iter(goal.claim().free().iter().copied().filter(|var| var.variable().sort >= Sort::Real));
    let signs = names.iter().filter(|var| var.variable().arity == 0).map(|var| var.term().less(0));
    let open =
        signs.filter(|_| names.len() <= MAX_SIGNED).find(|&sign| !goal.context().residue(sign, None).is_number())?;
    by(goal, Rule::Cases, vec![open.into()], |_, goal| by_levels(goal))
}

fn size_of(operator: &Operator) -> Option<Var> {
    if let &[size] = &operator.sites().free()[..] { Some(size) } else { None }
}

/// All entries of a matrix on a short chain of a fixed length.
fn table_of(parameters: &Parameters, operator: &Operator, entry: Term) -> Option<strings::Table> {
    let sites = operator.sites().as_count()?;
    let is_short = operator.radix.checked_pow(sites as u32)? <= MAX_STATES;
    is_short.then(|| Entries::new(parameters.context, operator, entry, sites).table())
}

/// The energy of an operator if no window frustrates another: the sum of their lowest levels.
fn tight_energy(goal: Goal, operator: &Operator) -> Option<Term> {
    let parameters = Parameters::of(goal)?;
    let Some(size) = size_of(operator) else {
        let floats = floats::Floats::new(&table_of(&parameters, operator, operator.entry)?, parameters.points.first()?);
        return floats::recognised(floats.lowest()).map(Term::from);
    };
    let sample = &Sample::new(goal, &parameters, operator, size)?;
    let whole = Whole {
        sample,
        strings: sample.strings(operator.entry)?,
        corner: sample.corner(operator.entry),
        is_free: true,
    };
    // Windows with parameters are not lowered. They are most often written so as to vanish on the ground state.
    Some(whole.covered(|cover| Some(sample.form(cover.constant).term())).unwrap_or(Term::ZERO))
}

/// What the rule `windows` is to show.
struct Bound<'a> {
    operator: &'a Operator,
    energy: Term,
    gap: Term,
}

impl Bound<'_> {
    /// A proof that goes on by `rest` once it has the bound.
    fn shown(&self, goal: Goal, rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
        let (operator, parameters) = (self.operator, &Parameters::of(goal)?);
        let Some(size) = size_of(operator) else { return self.on_short_chain(goal, parameters, rest) };
        note(Finding::Levels("the operator is no sum of short local terms that repeat along the chain"));
        let sample = &Sample::new(goal, parameters, operator, size)?;
        let entry =
            if self.gap == Term::ZERO { operator.less(self.energy) } else { operator.quadratic(self.energy, self.gap) };
        let with_start = |sum: Sum| start(sample, &sum).map(|start| (sum, start));
        let (sum, start) = if let Some(quadratic) = Quadratic::of(operator, entry) {
            note(Finding::Levels("Knabe's bound does not reach that gap with the windows that are tried"));
            quadratic.summed(sample, with_start)?
        } else {
            let whole = Whole {
                sample,
                strings: sample.strings(operator.entry)?,
                corner: sample.corner(operator.entry) - self.energy,
                is_free: false,
            };
            let shortfall =
                |by: Option<f64>| by.map_or(Finding::Levels("no positive window was found"), Finding::Shortfall);
            whole.covered(|cover| with_start(Sum::of(sample, cover))).map_err(|by| note(shortfall(by))).ok()?
        };
        if start == sample.sizes[0] {
            return self.applied(goal, &sum.pieces, rest);
        }
        by(goal, Rule::Cases, vec![size.term().less(Term::integer(start)).into()], |place, goal| match place {
            0 => size_by_size(goal, size, sample.sizes[0]),
            _ => self.applied(goal, &sum.pieces, rest),
        })
    }

    /// With the whole chain as one window.
    fn on_short_chain(&self, goal: Goal, parameters: &Parameters, rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
        let (operator, sites) = (self.operator, self.operator.sites().as_count()?);
        note(Finding::Levels("the bound was not shown on the chains that are shorter than a window"));
        let mut table = table_of(parameters, operator, operator.less(self.energy))?;
        if self.gap != Term::ZERO {
            let shifted = Strings::of_table(&table, operator.radix, sites).shifted(-parameters.context.form(self.gap));
            table = strings::product(&table, &shifted.table());
        }
        let window = ((0..sites).map(Term::count).collect(), squares(parameters.context, &table)?, table.len());
        self.applied(goal, &[Piece { weight: Term::ONE, counts: [Term::ONE; 2], windows: vec![window] }], rest)
    }

    fn applied(&self, goal: Goal, pieces: &[Piece], rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
        let hints =
            [Term::ZERO, self.energy, self.gap].map(Hint::from).into_iter().chain(pieces.iter().flat_map(Piece::hints));
        let last = if self.gap == Term::ZERO { 2 } else { 3 };
        by(
            goal,
            Rule::Windows,
            hints.collect(),
            |place, goal| if place < last { aside(|| prove_along(goal)) } else { rest(goal) },
        )
    }
}

/// The least size from which a sum seems to be right and positive, if the chains before it are short.
fn start(sample: &Sample, sum: &Sum) -> Option<i64> {
    let is_negative = |size: i64| {
        let constant = sample.form(sample.at(sum.constant, size));
        sample.parameters.points.iter().any(|point| floats::value(&constant, point)[0] < -1e-12)
    };
    let Some(last) =
        sample.sizes.iter().rposition(|&size| sample.sites_at(size) < sum.least_sites || is_negative(size))
    else {
        return Some(sample.sizes[0]);
    };
    let states = sample.operator.radix.checked_pow(sample.sites_at(sample.sizes[last]) as u32)?;
    sample.sizes.get(last + 1).copied().filter(|_| states <= MAX_STATES)
}
