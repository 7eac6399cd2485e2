//! Chains of every length, as weighted automata whose states are terms.
//!
//! A term is a function of the length `n`, of families of digits, and of weights at the sites. A *step* fixes the first
//! digit of each family, which is the letter, and writes the term in what is left of the chain, as Brzozowski's derivative
//! does for a regular expression. With `F = sum(s[k]*s[k + 1] for k in range(n - 1))` and the letter `a`,
//!
//! ```text
//! F -> a*s[0] + F        s[0] -> a        1 -> 1
//! ```
//!
//! Where finitely many states are reached, the value at any length is a start vector, times a matrix for each site, times
//! the values of the states on the empty chain. A weight that has left the chain is a part of the letter: a matrix is a
//! sum of functions of such weights times matrices without them, and each of those counts as a letter of its own.
//!
//! So a term is 0 at every length if some space holds the start vectors, is kept by each matrix, and is orthogonal to the
//! last vector (Schützenberger; Tzeng, *SIAM J. Comput.* 21, 1992). [`Automaton::check`] is given that space.
//!
//! A state knows how far the end is: at least a margin, or a smaller distance exactly. That settles all that a step asks.

mod errors;
mod linear;
mod names;
mod powers;
mod rewrite;
mod series;
mod space;

pub use errors::conjuncts;
pub(crate) use linear::collected_sum;
pub use space::{Space, Vector};

use crate::Goal;
use crate::evaluate::Context;
use crate::number::{Atom, Form, Kind, Monomial};
use crate::term::{Binding, Op, Sort, Term, Var, tuples};
use crate::work::tables;
use errors::{errors, of_rank_one, outer_guards};
use linear::Lengths;
use names::{Family, Names};
use rewrite::{Beat, Rewriter, wraps};
use rustc_hash::FxHashMap;
use series::{Expander, Product, collected};
use std::rc::Rc;

/// The most steps from a start to a state. Past that, the states are taken to have no end.
const MAX_DEPTH: i64 = 256;

/// A result, or why there is no automaton.
type Built<T> = Result<T, &'static str>;

/// Why a greater [`Plan::start`] or [`Plan::margin`] may help.
pub const TOO_SHORT: &str = rewrite::TOO_SHORT;

/// How a goal is to be read. Each choice is sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The integer that is `period*n + r`, for each remainder `r`.
    pub size: Var,
    /// That period, from 1 up.
    pub period: i64,
    /// The least `n`.
    pub start: i64,
    /// From which `n` on the end counts as far.
    pub margin: i64,
    /// For how many sites a weight is remembered.
    pub delay: i64,
    /// Whether the claim is needed only where its guards and the hypotheses on the size hold.
    pub keeps_guards: bool,
}

/// A product of atoms, and where on the chain it stands.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// Which list of families is free in it.
    alphabet: usize,
    lengths: Lengths,
    /// How many steps of a period are done.
    beat: i64,
    product: Product,
}

/// The numbers that are all 0 just if a claim holds, at each word of letters.
pub struct Automaton {
    /// The hypotheses on the names in its coefficients.
    pub context: Context,
    /// The vectors before any letter.
    pub starts: Vec<Vector>,
    /// For each state, the letters that it can read, with the state that follows and its coefficient.
    edges: Vec<Vec<(usize, usize, Form)>>,
    /// For each state, its value if the chain has ended there, and else 0.
    ends: Vec<Form>,
}

fn has_weight(atom: Atom) -> bool {
    match &atom.data().kind {
        Kind::Name(_, indices) => !indices.is_empty(),
        Kind::Opaque(term) => term.free().iter().any(|var| var.variable().arity > 0),
        kind => kind.operands().iter().flat_map(Form::atoms).any(has_weight),
    }
}

/// Numbers things in the order in which they are met.
fn number<K: Eq + std::hash::Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

struct Builder {
    expander: Expander,
    alphabets: Vec<Vec<(Var, Family)>>,
    /// With the number of steps that lead to each.
    states: Vec<(State, i64)>,
    numbers: FxHashMap<State, usize>,
    /// What tells letters apart: where they lead, the digits, and a function of the weights.
    letters: FxHashMap<(State, Vec<usize>, Monomial), usize>,
    stepped: FxHashMap<(Lengths, i64), FxHashMap<Term, Term>>,
}

impl Builder {
    /// A product of terms as edges into states at one place, under the values of the letters.
    fn edges(
        &mut self,
        factors: &[Term],
        place: &State,
        digits: &[usize],
        depth: i64,
    ) -> Built<Vec<(usize, usize, Form)>> {
        let mut edges = Vec::new();
        for (product, coefficient) in self.expander.product(factors)?.iter() {
            let state = State { product: product.clone(), ..place.clone() };
            let target = number(&mut self.numbers, state.clone());
            self.states.extend((target == self.states.len()).then_some((state, depth)));
            let by_weights = coefficient.terms().iter().map(|(monomial, value)| {
                let rest = monomial.filtered(|atom| !has_weight(atom));
                (monomial.filtered(has_weight), Form::new([(rest, value.clone())]))
            });
            for (weights, form) in collected(by_weights) {
                edges.push((number(&mut self.letters, (place.clone(), digits.to_vec(), weights)), target, form));
            }
        }
        Ok(edges)
    }

    /// The edges of a state into the lengths `to`.
    fn step(&mut self, state: &State, to: Lengths, beat: Beat, depth: i64) -> Built<Vec<(usize, usize, Form)>> {
        let (Expander { names, context, atoms, .. }, done) = (&mut self.expander, self.stepped.entry((to, beat.place)));
        let mut rewriter =
            Rewriter { names, context: *context, lengths: to, beat: Some(beat), done: done.or_default() };
        let factors =
            state.product.iter().map(|&atom| rewriter.term(atoms[atom].term)).collect::<Built<Vec<Term>>>()?;
        let mut letters = Vec::new();
        for (_, Family { extent, radix, letter }) in &self.alphabets[state.alphabet] {
            let left = rewriter.count(*extent) + Term::integer(extent.rate - beat.before(extent.rate));
            // Off the chain a digit is 0.
            let has_digit = beat.moves(extent.rate) && rewriter.ranges().is_positive(left).ok_or(TOO_SHORT)?;
            letters.push((*letter, if has_digit { *radix as usize } else { 1 }));
        }
        let place =
            State { alphabet: state.alphabet, lengths: to, beat: (beat.place + 1) % beat.period, product: Vec::new() };
        let mut edges = Vec::new();
        for digits in tuples(letters.iter().map(|letter| letter.1).collect()) {
            self.expander.values.extend(letters.iter().map(|letter| letter.0).zip(digits.iter().copied()));
            edges.extend(self.edges(&factors, &place, &digits, depth + 1)?);
        }
        Ok(edges)
    }

    /// The value of a state at a length at which no family that is free has a digit.
    fn end(&self, state: &State) -> Form {
        let zero =
            |&(var, _): &(Var, Family)| Binding { var, sites: vec![Var::fresh(Sort::Integer, 0)], value: Term::ZERO };
        let term = self
            .expander
            .term_of(&state.product)
            .bind(&Vec::from_iter(self.alphabets[state.alphabet].iter().map(zero)));
        self.expander.context.form(term.substitute(&[(self.expander.names.length, Term::integer(state.lengths.least))]))
    }
}

impl Automaton {
    /// The automaton of a goal's claim, at each size from `period*start` on.
    pub fn new(goal: Goal, plan: Plan) -> Result<Rc<Automaton>, &'static str> {
        let known = tables(|tables| tables.automata.iter().find(|known| (known.0, known.1) == (goal, plan)).cloned());
        known.map(|known| Ok(known.2)).unwrap_or_else(|| {
            let automaton = Rc::new(Automaton::built(goal, plan)?);
            tables(|tables| tables.automata.push((goal, plan, automaton.clone())));
            Ok(automaton)
        })
    }

    fn built(goal: Goal, plan: Plan) -> Built<Automaton> {
        let Plan { size, period, start, margin, delay, keeps_guards } = plan;
        if period < 1 || size.variable().sort != Sort::Integer || size.variable().arity > 0 {
            return Err("the size is no integer, or has no period");
        }
        let mut names = Names::new(size);
        let hypotheses = Vec::from_iter(goal.context().hypotheses().into_iter().flat_map(conjuncts));
        let fixed = hypotheses.iter().copied().chain(outer_guards(goal.claim())).filter(|&truth| !names.varies(truth));
        let context = fixed.fold(Context::empty(), Context::assuming);
        let on_size = hypotheses.iter().copied().filter(|truth| truth.free()[..] == [size]);
        let claim = Term::all(on_size).implies(goal.claim());

        let (mut alphabets, mut numbers, mut done) = (Vec::new(), Vec::new(), FxHashMap::default());
        for remainder in 0..period {
            let claim = claim.substitute(&[(size, size.term() * Term::integer(period) + Term::integer(remainder))]);
            let lengths = Lengths { least: start, is_exact: false };
            let mut rewriter = Rewriter { names: &mut names, context, lengths, beat: None, done: &mut done };
            // The sizes of what a false guard hides need not make sense.
            if let (true, Op::If) = (keeps_guards, &claim.node().op)
                && claim.node().operands[2] == Term::ONE
                && rewriter.term(claim.node().operands[0])? == Term::ZERO
            {
                continue;
            }
            for (families, mut error) in errors(claim, keeps_guards) {
                let mut alphabet = Vec::new();
                for (var, radix, count) in families {
                    let radix =
                        radix.as_count().filter(|&radix| radix > 0).ok_or("a site has no fixed number of states")?;
                    let extent = rewriter.term(count).and_then(|count| rewriter.names.extent(count))?;
                    let family = rewriter.names.fresh(extent, Some(radix as u32));
                    error = error.bind(&[Binding::renaming(var, family)]);
                    alphabet.push((family, rewriter.names.families[&family]));
                }
                let error = rewriter.term(of_rank_one(error))?;
                if error.subterms().into_iter().any(|term| wraps(term) && rewriter.names.varies(term)) {
                    return Err(TOO_SHORT);
                }
                let is_new = !alphabet.is_empty() || !alphabets.last().is_some_and(Vec::is_empty);
                alphabets.extend(is_new.then_some(alphabet));
                numbers.push((alphabets.len() - 1, error));
            }
        }

        if names.weights.values().any(|rates| rates.iter().filter(|&&rate| rate > 0).count() > 1) {
            return Err("a weight belongs to several sites");
        }

        // Each rate has as many steps as it has sites, and the last length leaves no digit to a family that is free.
        let extents = names.sites.values().chain(names.families.values().map(|family| &family.extent));
        let beats =
            extents.map(|extent| extent.rate).chain(names.weights.values().flatten().copied()).fold(1, i64::max);
        let ends = alphabets.iter().flatten().map(|(_, family)| (-family.extent.offset).div_euclid(family.extent.rate));
        let last = ends.fold(start.min(0), i64::min);
        let far = Lengths { least: margin.max(last), is_exact: false };

        let (expander, (states, state_numbers, letters, stepped)) =
            (Expander::new(names, context, delay), Default::default());
        let mut builder = Builder { expander, alphabets, states, numbers: state_numbers, letters, stepped };
        let mut automaton = Automaton { context, starts: Vec::new(), edges: Vec::new(), ends: Vec::new() };
        for (alphabet, error) in numbers {
            for lengths in (start..far.least).map(|least| Lengths { least, is_exact: true }).chain([far]) {
                let is_long_enough =
                    if lengths.least < start { Term::integer(start).at_most(size.term()) } else { Term::ONE };
                let edges = builder.edges(
                    &[is_long_enough, error],
                    &State { alphabet, lengths, beat: 0, product: Vec::new() },
                    &[],
                    0,
                )?;
                automaton.starts.extend(space::by_letter(edges));
            }
        }
        while let Some((state, depth)) = builder.states.get(automaton.edges.len()).cloned() {
            if depth > MAX_DEPTH * beats {
                return Err("it remembers ever more of the chain");
            }
            let (Lengths { least, is_exact }, mut edges) = (state.lengths, Vec::new());
            let shorter = (least > last).then_some(Lengths { least: least - 1, is_exact: true });
            let next = if state.beat > 0 { [Some(state.lengths), None] } else { [shorter, (!is_exact).then_some(far)] };
            for to in next.into_iter().flatten() {
                edges.extend(builder.step(&state, to, Beat { place: state.beat, period: beats }, depth)?);
            }
            automaton.edges.push(edges);
            automaton.ends.push(if state.beat == 0 && least == last { builder.end(&state) } else { 0.into() });
        }
        Ok(automaton)
    }
}
