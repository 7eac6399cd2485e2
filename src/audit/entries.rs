//! A matrix that a library built, against the formula of its Hamiltonian.

use super::diagnosis::{self, EVIDENCE};
use super::findings::ranked;
use super::hamiltonian::{Basis, Disc, Hamiltonian, Probe};
use super::{Diagnosis, Findings, Point, Refusal, Rules, Verdict, Worst, briefly};
use crate::array::{Float, Matrix};
use crate::budget::Budget;
use crate::number::Ball;
use num_complex::Complex64;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// How many of the worst entries are named.
const NAMED: usize = 5;
/// How many failing rows are looked at for where the failures lie, and for the evidence of a diagnosis.
const SAMPLE: usize = 4096;

/// A reading of the library's matrix, under which it may be that of a Hamiltonian.
#[derive(Clone, Copy)]
struct Comparison<'a> {
    hamiltonian: &'a Hamiltonian,
    basis: &'a Basis,
    matrix: &'a Matrix,
    rules: Rules,
    float: Float,
    /// Whether the library lists the states from the other end.
    is_reversed: bool,
    /// What it has added to the diagonal, and the doubt in that.
    shift: (Complex64, f64),
}

/// One entry that either side has.
#[derive(Clone, Copy)]
struct Entry {
    column: usize,
    output: Complex64,
    expected: Disc,
    verdict: Verdict,
    error: f64,
    allowance: f64,
}

/// Audits every entry. Each row counts as its worst entry does.
pub fn audit_matrix(
    hamiltonian: &Hamiltonian,
    matrix: &Matrix,
    rules: Rules,
    budget: &Budget,
) -> Result<Findings, Refusal> {
    let basis = hamiltonian.basis.as_deref().expect("it was listed for its matrix");
    if basis.count() != matrix.side() {
        let advice = "for a sector or for more sites, write `operator(... for s in D^N if ...)`";
        return Err(format!(
            "the formula has {} states, and the matrix {} rows; {advice}",
            basis.count(),
            matrix.side()
        )
        .into());
    }
    budget.allow(256 * basis.count() as u128)?;
    let float = rules.float.unwrap_or(Float::Double);
    let ours = Comparison { hamiltonian, basis, matrix, rules, float, is_reversed: false, shift: Default::default() };
    let worst_of = |row: usize| {
        Ok(gravest(ours.row(row, budget)?).map_or_else(Point::of_zeros, |entry| entry.point(Ball::unknown())))
    };
    let mut points = (0..basis.count()).into_par_iter().map(worst_of).collect::<Result<Vec<_>, Refusal>>()?;
    let failed = Vec::from_iter((0..points.len()).filter(|&row| points[row].verdict == Verdict::Fail));
    let mut named = Vec::new();
    for row in ranked(&points, 0..points.len(), NAMED) {
        named.extend(ours.row(row, budget)?.into_iter().map(|entry| (row, entry)));
    }
    named.retain(|(_, entry)| failed.is_empty() || entry.verdict == Verdict::Fail);
    named.sort_by(|a, b| b.1.gravity().total_cmp(&a.1.gravity()));
    named.truncate(if failed.is_empty() { 1 } else { NAMED });
    let (mut diagnoses, mut places, mut obstacle) = (Vec::new(), Vec::new(), None);
    if !failed.is_empty() {
        let sample = Vec::from_iter(failed.iter().copied().step_by(failed.len().div_ceil(SAMPLE)));
        (places, diagnoses) =
            (ours.locate(&sample, sample.len() == failed.len(), budget)?, ours.diagnose(named[0], &sample, budget));
        obstacle = budget.poll().err().filter(|_| diagnoses.is_empty()).map(|stop| format!("the diagnosis: {stop}"));
    } else if !points.iter().any(|point| point.is_telling) {
        points.iter_mut().for_each(|point| point.verdict = Verdict::Undecided);
        obstacle = Some("a matrix of zeros would pass too".into());
    } else if let Some(row) = points.iter().position(|point| point.verdict == Verdict::Undecided) {
        obstacle = Some(format!("row {row}: an error is too near its allowance"));
    }
    let mut named = named.into_iter().map(|(row, entry)| ours.detail(row, entry));
    Ok(Findings {
        tried: Some(format!("every entry of the {0} x {0} matrix", basis.count())),
        narrower: matrix.float.filter(|&stored| stored < float),
        worst: named.next(),
        others: named.collect(),
        places,
        diagnoses,
        obstacle,
        ..Findings::new(points, float)
    })
}

fn gravest(entries: Vec<Entry>) -> Option<Entry> {
    let size = |entry: &Entry| entry.expected.size();
    entries.into_iter().max_by(|a, b| {
        a.verdict.cmp(&b.verdict).then(a.gravity().total_cmp(&b.gravity())).then(size(a).total_cmp(&size(b)))
    })
}

impl Entry {
    fn gravity(&self) -> f64 {
        if self.error == 0.0 { 0.0 } else { self.error / self.allowance }
    }

    fn point(&self, expected: Ball) -> Point {
        let Entry { verdict, error, allowance, column: entry, .. } = *self;
        Point {
            verdict,
            expected,
            error,
            allowance,
            entry,
            vanishes: false,
            is_telling: self.expected.size() > 2.0 * allowance,
        }
    }
}

impl Comparison<'_> {
    /// The entries that either side has, by column.
    fn row(&self, row: usize, budget: &Budget) -> Result<Vec<Entry>, Refusal> {
        if row.is_multiple_of(256) {
            budget.poll()?;
        }
        let (state, last, u) = (self.basis.state(row), self.basis.count() - 1, self.float.unit_roundoff());
        let turned = |place: usize| if self.is_reversed { last - place } else { place };
        let blank = |column| Entry {
            column,
            output: Complex64::ZERO,
            expected: Disc::default(),
            verdict: Verdict::Pass,
            error: 0.0,
            allowance: 0.0,
        };
        let theirs = self.matrix.row(turned(row));
        let (mut entries, mut leaves) = (Vec::with_capacity(2 * theirs.len() + 2), false);
        self.hamiltonian.row(&state, |changes, expected, roundings| match self.basis.after(&state, row, changes) {
            Some(column) => entries.push(Entry { expected, allowance: u * roundings, ..blank(column) }),
            None => leaves |= !expected.may_be_zero(),
        });
        if leaves {
            return Err("the terms of the Hamiltonian lead out of its basis".to_owned().into());
        }
        entries.extend(theirs.iter().map(|&(column, output)| Entry { output, ..blank(turned(column as usize)) }));
        entries.extend((self.shift.0 != Complex64::ZERO).then(|| Entry {
            output: -self.shift.0,
            allowance: self.shift.1,
            ..blank(row)
        }));
        // The sort keeps ours first in each column.
        entries.sort_by_key(|entry| entry.column);
        entries.dedup_by(|later, first| {
            let is_same = later.column == first.column;
            if is_same {
                (first.output, first.allowance) = (first.output + later.output, first.allowance + later.allowance);
            }
            is_same
        });
        for entry in &mut entries {
            entry.allowance = match self.rules.tolerance {
                Some((relative, absolute)) => absolute + relative * entry.expected.high.norm(),
                None => entry.allowance + u * self.hamiltonian.floor + 1e-290,
            };
            let [least, most] =
                if entry.output.is_finite() { entry.expected.distance(entry.output) } else { [f64::INFINITY; 2] };
            entry.error = (least + most) / 2.0;
            entry.verdict = match () {
                _ if most <= entry.allowance => Verdict::Pass,
                _ if least > entry.allowance => Verdict::Fail,
                _ => Verdict::Undecided,
            };
        }
        Ok(entries)
    }

    fn detail(&self, row: usize, entry: Entry) -> Worst {
        let spell = |place: usize| {
            let label =
                |(index, values): (u32, &Vec<f64>)| values.get(index as usize).copied().unwrap_or(index.into()).into();
            super::compactly(&Vec::from_iter(
                self.basis.state(place).into_iter().zip(&self.hamiltonian.labels).map(label),
            ))
        };
        let states =
            (self.hamiltonian.sizes.len() > 1).then(|| format!(", <{}|H|{}>", spell(row), spell(entry.column)));
        let label = format!("[{row}, {}]{}", entry.column, states.unwrap_or_default());
        // The radius is that of pairs of doubles, far below the digits that are shown.
        let expected = if entry.expected.may_be_zero() { Ball::zero() } else { entry.expected.ball() };
        let expected = if entry.expected.high.im == 0.0 { Ball::real(expected.re().clone()) } else { expected };
        Worst {
            row,
            input: Vec::new(),
            output: entry.output,
            point: entry.point(expected),
            hidden: None,
            entry: Some(label),
        }
    }

    /// Which sites differ between the row and the column of a failing entry, if there are few such sets.
    fn locate(&self, rows: &[usize], are_all: bool, budget: &Budget) -> Result<Vec<String>, Refusal> {
        let mut sets = BTreeSet::new();
        for &row in rows {
            let state = self.basis.state(row);
            for entry in self.row(row, budget)?.iter().filter(|entry| entry.verdict == Verdict::Fail) {
                let other = self.basis.state(entry.column);
                sets.insert(Vec::from_iter((0..state.len()).filter(|&site| state[site] != other[site])));
            }
        }
        let has_diagonal = sets.remove(&Vec::new());
        let off = match sets.len() {
            0 => None,
            1..=4 if self.hamiltonian.sizes.len() > 1 => Some(format!(
                "between states that differ at the sites {}",
                Vec::from_iter(sets.iter().map(|set| format!("{set:?}"))).join(" or ")
            )),
            _ if has_diagonal => return Ok(Vec::new()),
            _ => Some("off the diagonal".into()),
        };
        let places =
            Vec::from_iter(has_diagonal.then(|| "on the diagonal".to_owned()).into_iter().chain(off)).join(", or ");
        Ok(vec![format!(
            "{}entries fail only {places}",
            if are_all { "" } else { "in a sample of the failing rows, " }
        )])
    }

    /// Each single change under which every entry passes.
    fn diagnose(&self, (row, worst): (usize, Entry), failed: &[usize], budget: &Budget) -> Vec<Diagnosis> {
        let confirm = |other: Comparison, diagnosis: Diagnosis, fitted: f64| {
            let passes = |row: usize| {
                other.row(row, budget).is_ok_and(|row| row.iter().all(|entry| entry.verdict == Verdict::Pass))
            };
            passes(row).then_some(())?;
            // As for other audits, the errors must be far beyond what the change leaves.
            let bits = |&row: &usize| {
                let (old, new) = (gravest(self.row(row, budget).ok()?)?, other.row(row, budget).ok()?);
                let allowance = new.iter().map(|entry| entry.allowance).fold(old.allowance, f64::max);
                Some((old.error / allowance).log2().clamp(0.0, 64.0))
            };
            let is_evident = failed.iter().take(64).filter_map(bits).sum::<f64>() >= EVIDENCE + fitted;
            (is_evident && (0..self.basis.count()).into_par_iter().all(passes)).then_some(diagnosis)
        };
        let under = |hamiltonian: &Hamiltonian| {
            let entries = Comparison { hamiltonian, ..*self }.row(row, budget).ok()?;
            Some(
                entries
                    .iter()
                    .find(|entry| entry.column == worst.column)
                    .map_or(Complex64::ZERO, |entry| entry.expected.high),
            )
        };
        let probe =
            Probe { output: worst.output, expected: worst.expected.high, allowance: worst.allowance, under: &under };
        let changed = self.hamiltonian.slips(true).into_iter().filter_map(|slip| {
            let (hamiltonian, diagnosis, fitted) = self.hamiltonian.after(&slip, &probe)?;
            confirm(Comparison { hamiltonian: &hamiltonian, ..*self }, diagnosis, fitted)
        });
        let found = diagnosis::alternatives(changed.map(|diagnosis| vec![diagnosis]));
        let offset = worst.output - worst.expected.high;
        let shift = (offset, 2.0 * worst.allowance + 8.0 * self.float.unit_roundoff() * offset.norm());
        let single = Float::Single;
        let others = [
            (
                Comparison { is_reversed: true, ..*self },
                Diagnosis::new("reversed-rows", "the states are in the opposite order"),
                0.0,
            ),
            (
                Comparison { shift, ..*self },
                Diagnosis::new("constant-offset", format!("{} is added to the diagonal", briefly(offset))),
                64.0,
            ),
        ];
        let narrow = || {
            let is_narrow = self.matrix.float == Some(single) && self.float > single && self.rules.tolerance.is_none();
            let passes = |row| {
                Comparison { float: single, ..*self }
                    .row(row, budget)
                    .is_ok_and(|row| gravest(row).is_none_or(|entry| entry.verdict == Verdict::Pass))
            };
            (is_narrow && (0..self.basis.count()).into_par_iter().all(passes)).then(|| Diagnosis::narrow(single))
        };
        match found.is_empty() {
            true => Vec::from_iter(
                others
                    .into_iter()
                    .find_map(|(other, diagnosis, fitted)| confirm(other, diagnosis, fitted))
                    .or_else(narrow),
            ),
            false => found,
        }
    }
}
