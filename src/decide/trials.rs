//! A claim with unbounded names at its smallest sizes, each checked as a claim of its own.

use super::claim::{Checked, Extent, check_at};
use super::lemmas::clauses_of;
use super::{Outcome, Verdict};
use crate::budget::Budget;
use crate::syntax::{Program, Statement};
use std::time::Duration;

/// The most sizes that are listed one by one.
const MAX_LISTED: usize = 12;

/// What the sizes that were tried have shown. A size is the distance of each unbounded name from its first value.
pub(super) struct Trials<'p> {
    program: &'p Program,
    statement: &'p Statement,
    next: Vec<usize>,
    /// How many were tried.
    pub count: usize,
    /// The first case that was found.
    example: Option<Vec<(String, String)>>,
    /// The expressions whose zeros were left out at any size.
    poles: Vec<String>,
    /// The unbounded names with their values, at each of those that has a case.
    proved: Vec<Vec<(String, String)>>,
    /// The first outcome that is undecided, though it had time.
    pub doubt: Option<Outcome>,
    /// The first counterexample, or an undefined case, which outranks it.
    pub fault: Option<Outcome>,
    /// Those that ran out of time. None that is as great in each name is tried.
    dear: Vec<Vec<usize>>,
    /// Whether parameters get only a first look, and the first size that this has left open.
    is_brief: bool,
    first_cut: Option<Vec<usize>>,
}

impl<'p> Trials<'p> {
    pub fn new(program: &'p Program, statement: &'p Statement, names: usize) -> Self {
        let (example, poles, proved, doubt, fault, dear, first_cut) = Default::default();
        Trials {
            program,
            statement,
            next: vec![0; names],
            count: 0,
            example,
            poles,
            proved,
            doubt,
            fault,
            dear,
            is_brief: true,
            first_cut,
        }
    }

    pub fn has_case(&self) -> bool {
        self.example.is_some()
    }

    /// The outcome that a proof would have, with the first case and each pole, if there is a case.
    pub fn guess(&self) -> Option<Outcome> {
        Some(Outcome { example: self.example.clone()?, ..Verdict::Proved.into() }.except_at(self.poles.clone()))
    }

    /// Tries sizes while `is_wanted`, for at most `time`. After a counterexample only definedness is looked at.
    pub fn run(&mut self, time: Duration, budget: &Budget, is_wanted: impl Fn(&Self) -> bool) {
        let budget = budget.lasting(time.min(budget.remaining()));
        let mut skipped = 0;
        while is_wanted(self) && budget.poll().is_ok() && skipped <= self.count * self.next.len() {
            let is_dear = |dear: &Vec<usize>| dear.iter().zip(&self.next).all(|(least, offset)| least <= offset);
            if matches!(self.fault, Some(Outcome { verdict: Verdict::Error(_), .. })) {
                return;
            } else if self.dear.iter().any(is_dear) {
                skipped += 1;
                advance(&mut self.next);
            } else {
                self.try_next(&budget);
            }
        }
    }

    fn try_next(&mut self, budget: &Budget) {
        // One dear size must leave time for those that are great in another name.
        let share = budget.lasting(budget.remaining() / if self.next.len() > 1 { 3 } else { 1 });
        let extent = match self.fault {
            Some(_) => Extent::Definedness,
            None if self.is_brief => Extent::Brief,
            None => Extent::Whole,
        };
        let checked = check_at(self.program, self.statement, &self.next, extent, &share);
        if checked.unbounded.len() > self.next.len() {
            return *self = Trials::new(self.program, self.statement, checked.unbounded.len());
        }
        match checked.outcome.verdict {
            // The next run takes it up again.
            Verdict::Undecided(_) if budget.poll().is_err() => return,
            Verdict::Undecided(_) if share.poll().is_err() => self.dear.push(self.next.clone()),
            Verdict::Undecided(_) if checked.was_cut => {
                self.first_cut.get_or_insert(self.next.clone());
                self.note(&checked);
            }
            Verdict::Undecided(_) => {
                self.doubt = self.doubt.take().or(Some(checked.outcome));
                self.seek_case(&share);
            }
            Verdict::Error(_) | Verdict::Refuted => self.fault = Some(checked.outcome),
            Verdict::Proved => self.add(checked),
        }
        self.count += 1;
        advance(&mut self.next);
    }

    /// A size that is left open may still lend its case to a proof.
    fn seek_case(&mut self, budget: &Budget) {
        if self.example.is_none() {
            let checked = check_at(self.program, &clauses_of(self.statement), &self.next, Extent::Whole, budget);
            self.example = checked.has_case.then_some(checked.outcome.example);
        }
    }

    fn add(&mut self, next: Checked) {
        let sizes = next.outcome.example.iter().filter(|binding| next.unbounded.contains(&binding.0));
        let sizes = Vec::from_iter(sizes.cloned());
        self.proved.extend((next.has_case && !self.proved.contains(&sizes)).then_some(sizes));
        self.note(&next);
    }

    fn note(&mut self, next: &Checked) {
        self.example = self.example.take().or(next.has_case.then(|| next.outcome.example.clone()));
        self.poles.extend(Vec::from_iter(next.exceptions.iter().filter(|pole| !self.poles.contains(pole)).cloned()));
    }

    /// From now on each size is looked at in full, from the first that a first look has left open.
    pub fn look_closely(&mut self) {
        self.is_brief = false;
        if let Some(first) = self.first_cut.take().filter(|_| self.fault.is_none()) {
            self.next = first;
        }
    }

    /// The sizes at which it was proved, as in `N = 1 to 9` or `(N, M) = (1, 1), (1, 2)`.
    pub fn proved_for(&self) -> Option<String> {
        let joined =
            |parts: Vec<&str>| if let [one] = parts[..] { one.into() } else { format!("({})", parts.join(", ")) };
        let first = self.proved.first().filter(|size| !size.is_empty())?;
        let names: String = joined(first.iter().map(|binding| &*binding.0).collect());
        let mut values = Vec::from_iter(self.proved.iter().map(|size| joined(size.iter().map(|b| &*b.1).collect())));
        let follows = |pair: &[String]| pair[0].parse().is_ok_and(|n: i64| pair[1].parse() == Ok(n + 1));
        if values.len() > 2 && values.windows(2).all(follows) {
            return Some(format!("{names} = {} to {}", values[0], values[values.len() - 1]));
        }
        let more = values.split_off(values.len().min(MAX_LISTED)).len();
        Some(
            format!("{names} = {}", values.join(", "))
                + &if more > 0 { format!(" and {more} more") } else { "".into() },
        )
    }
}

/// The next list of natural numbers, in the order of their sums and then of a dictionary.
fn advance(offsets: &mut [usize]) {
    let last = offsets.len() - 1;
    match offsets.iter().rposition(|&offset| offset > 0) {
        Some(place @ 1..) => {
            offsets[place - 1] += 1;
            offsets[last] = std::mem::take(&mut offsets[place]) - 1;
        }
        _ => offsets[last] = std::mem::take(&mut offsets[0]) + 1,
    }
}

#[test]
fn each_size_comes_once_and_after_the_smaller_ones() {
    let mut offsets = [0; 3];
    let sizes = Vec::from_iter((0..35).map(|_| (offsets, advance(&mut offsets)).0));
    assert!(sizes.is_sorted_by(|a, b| (a.iter().sum::<usize>(), a) < (b.iter().sum(), b)));
    assert_eq!(offsets, [0, 0, 5]);
}
