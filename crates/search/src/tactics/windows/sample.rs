//! An operator of every length, as the strings that it has at one length.

use super::super::chain::allowed_sizes;
use super::strings::{Row, Strings, Table, Word, span};
use crate::sample::Point;
use certensor_kernel::chain::conjuncts;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Form;
use certensor_kernel::term::{Binding, Sort, Term, Var, tuples};
use certensor_kernel::{Goal, Operator};
use certensor_syntax::Function::Floor;
use std::collections::BTreeMap;

/// The least number of sites of a sample.
const SITES: usize = 14;
/// The most entries of a local term.
const MAX_ENTRIES: usize = 1296;
const MAX_PERIOD: usize = 4;
/// At how many entries the strings are compared with the operator.
const PROBES: usize = 96;

/// The hypotheses on the parameters of an operator, and some values that meet them.
pub(super) struct Parameters {
    pub context: Context,
    pub points: Vec<Point>,
}

impl Parameters {
    pub fn of(goal: Goal) -> Option<Parameters> {
        let hypotheses = goal.context().hypotheses().into_iter().flat_map(conjuncts);
        let is_plain =
            |truth: &Term| !truth.is_sized() && truth.subterms().iter().all(|x| x.node().op.bound().is_empty());
        let context = hypotheses.filter(is_plain).fold(Context::empty(), Context::assuming);
        let names = goal
            .claim()
            .free()
            .iter()
            .filter(|var| var.variable().arity == 0)
            .map(|var| var.term())
            .collect::<Vec<_>>();
        let names = Term::sum(names.into_iter().filter(|name| !name.is_sized()));
        Some(Parameters { context, points: Point::several(Goal::new(context, names.equals(0))?, 4) })
    }
}

/// A matrix on a fixed number of sites.
pub(super) struct Entries {
    context: Context,
    radix: usize,
    digits: Vec<[Var; 2]>,
    entry: Term,
}

impl Entries {
    /// The matrix with this entry at the states of an operator.
    pub fn new(context: Context, operator: &Operator, entry: Term, sites: usize) -> Entries {
        let digits = Vec::from_iter((0..sites).map(|_| [(); 2].map(|()| Var::digit(operator.radix as u32))));
        let spelled = |side: usize| {
            let site = Var::fresh(Sort::Integer, 0);
            let value = site.term().select(digits.iter().map(|pair| pair[side].term()));
            Binding { var: operator.states[side].var, sites: vec![site], value }
        };
        Entries { context, radix: operator.radix, entry: entry.bind(&[0, 1].map(spelled)), digits }
    }

    /// The entry at which each site has the matrix unit of a letter.
    fn at(&self, units: &[u8]) -> Form {
        let values = |(&[row, column], &unit): (&[Var; 2], &u8)| {
            [(row, usize::from(unit) / self.radix), (column, usize::from(unit) % self.radix)]
        };
        self.context
            .normal(&self.context.form_at(self.entry, &Vec::from_iter(self.digits.iter().zip(units).flat_map(values))))
    }

    pub fn table(&self) -> Table {
        let states = Vec::from_iter(tuples(vec![self.radix; self.digits.len()]));
        let row = |row: &Vec<usize>| {
            let units =
                |column: &Vec<usize>| Word::from_iter(row.iter().zip(column).map(|(a, b)| (a * self.radix + b) as u8));
            Row::from_iter(states.iter().map(|column| self.at(&units(column))).enumerate().filter(|x| !x.1.is_zero()))
        };
        states.iter().map(row).collect()
    }

    /// Its strings, if they are short. Where all sites outside a window have the digit 0, only the strings inside it count,
    /// as long as their letters are matrix units other than the first.
    fn strings(&self) -> Option<Strings> {
        let (radix, sites, mut known) = (self.radix, self.digits.len(), BTreeMap::<Word, Form>::new());
        (1..).take_while(|&range| radix.pow(2 * range as u32) <= MAX_ENTRIES).find_map(|range| {
            let mut all = Strings::zero(radix, sites);
            for first in 0..sites {
                let mut window = Strings::zero(radix, range);
                for units in
                    tuples(vec![radix * radix; range]).map(|units| Word::from_iter(units.iter().map(|&x| x as u8)))
                {
                    let mut word = [&units[..], &vec![0; sites - range]].concat();
                    word.rotate_right(first);
                    let entry = known.entry(word).or_insert_with_key(|word| self.at(word));
                    window.terms.extend((!entry.is_zero()).then(|| (units, entry.clone())));
                }
                all.terms.extend(window.without_first_unit().placed(sites, first).terms);
            }
            let all = all.without_means();
            let is_right = |units: Word| self.context.normal(&(all.entry(&units) - self.at(&units))).is_zero();
            (0..PROBES).map(|trial| probe(radix, sites, trial)).all(is_right).then_some(all)
        })
    }
}

/// An arbitrary state, and the same with up to four nearby sites changed.
fn probe(radix: usize, sites: usize, trial: usize) -> Word {
    let mut seed = trial as u64;
    let mut below = |end: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % end
    };
    let row = Vec::from_iter((0..sites).map(|_| below(radix)));
    let (mut column, first) = (row.clone(), below(sites));
    for _ in 0..trial % 5 {
        let site = (first + below(4)) % sites;
        column[site] = (row[site] + 1 + below(radix - 1)) % radix;
    }
    row.into_iter().zip(column).map(|(a, b)| (a * radix + b) as u8).collect()
}

/// The lengths of an operator, and one that is long enough to show its bulk apart from its ends.
pub(super) struct Sample<'a> {
    pub parameters: &'a Parameters,
    pub operator: &'a Operator,
    pub size: Var,
    /// The first sizes that the hypotheses allow.
    pub sizes: Vec<i64>,
    /// The size of the sample, and the next.
    pub own: [i64; 2],
    pub sites: usize,
}

impl<'a> Sample<'a> {
    pub fn new(goal: Goal, parameters: &'a Parameters, operator: &'a Operator, size: Var) -> Option<Sample<'a>> {
        let mut sample =
            Sample { parameters, operator, size, sizes: allowed_sizes(goal, size)?, own: [0; 2], sites: 0 };
        let own = sample.sizes.windows(2).find(|pair| sample.sites_at(pair[0]) >= SITES)?;
        (sample.own, sample.sites) = ([own[0], own[1]], sample.sites_at(own[0]));
        (sample.sites <= 2 * SITES && (2..=6).contains(&operator.radix)).then_some(sample)
    }

    pub fn at(&self, term: Term, size: i64) -> Term {
        term.substitute(&[(self.size, Term::integer(size))])
    }

    pub fn form(&self, term: Term) -> Form {
        self.parameters.context.normal(&self.parameters.context.form(term))
    }

    pub fn sites_at(&self, size: i64) -> usize {
        self.at(self.operator.sites(), size).as_count().unwrap_or(0)
    }

    /// How many more cells of some sites the chain has than the sample.
    pub fn more_cells(&self, period: usize) -> Term {
        self.form((self.operator.sites() - Term::count(self.sites)) / Term::count(period)).term().apply(Floor)
    }

    fn entries(&self, entry: Term, size: i64) -> Entries {
        Entries::new(self.parameters.context, self.operator, self.at(entry, size), self.sites_at(size))
    }

    pub fn strings(&self, entry: Term) -> Option<Strings> {
        self.entries(entry, self.own[0]).strings()
    }

    /// The first entry of a matrix at every size, if it grows evenly.
    pub fn corner(&self, entry: Term) -> Term {
        let [a, b] = self.own.map(|size| self.entries(entry, size).at(&vec![0; self.sites_at(size)]).term());
        a + (b - a) * (self.size.term() - Term::integer(self.own[0])) / Term::integer(self.own[1] - self.own[0])
    }

    /// The strings of one cell of the bulk, moved to the front, and the sites of a cell.
    pub fn cell(&self, whole: &Strings) -> Option<(Strings, usize)> {
        let (range, sites) = (whole.range().max(1), self.sites);
        let from = |first: usize, count: usize| {
            let is_inside = |word: &Word| span(word).is_some_and(|span| (first..first + count).contains(&span.0));
            whole.filtered(is_inside).cut(sites, first)
        };
        let first = (range - 1).max(2);
        let repeats = |&period: &usize| {
            let count = (sites - first).saturating_sub(range + first + period - 1);
            from(first, count) == from(first + period, count)
        };
        (1..=MAX_PERIOD).find(repeats).map(|period| (from(first.next_multiple_of(period), period), period))
    }
}
