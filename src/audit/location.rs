//! Where the failures lie. This describes the rows that were tried, and names no cause.

use super::diagnosis::Case;
use super::state::Suspicion;
use super::{Point, Verdict, briefly, middle};
use std::collections::BTreeSet;

/// A range is reported if as many rows drawn at random would lie in so narrow a one with a chance under `2^-SURPRISE`.
const SURPRISE: f64 = 16.0;
/// The most regions that are named, the most entries of an argument that are looked at, and the most rows whose fields are.
const FEW_REGIONS: usize = 4;
const FEW_ENTRIES: usize = 8;
const FEW_ROWS: usize = 1 << 14;

/// Words for a number, and that number at each row.
type Feature<'a> = (String, Box<dyn Fn(usize) -> f64 + 'a>);

impl Case<'_> {
    /// The [region](super::Subject::region) of the output at a place.
    pub fn region(&self, at: usize) -> usize {
        self.subject.region(self.subject.column(self.rows.row(at / self.judge.width), at % self.judge.width))
    }
}

/// The regions in which outputs fail, and words for them, if they are few and not all.
pub(super) fn regions(case: &Case, points: &[Point]) -> Option<(BTreeSet<usize>, String)> {
    let failing = BTreeSet::from_iter(
        (0..points.len()).filter(|&at| points[at].verdict == Verdict::Fail).map(|at| case.region(at)),
    );
    (failing.len() <= FEW_REGIONS && (0..points.len()).any(|at| !failing.contains(&case.region(at)))).then_some(())?;
    let words =
        Vec::from_iter(failing.iter().map(|&region| case.subject.region_words(region, case.shape))).join(" and ");
    Some((failing, words))
}

/// A clause on the failing entries and one on the failing rows, where there is something to say.
pub(super) fn describe(case: &Case, points: &[Point]) -> Vec<String> {
    let verdicts =
        Vec::from_iter(points.chunks(case.judge.width).map(|row| row.iter().map(|point| point.verdict).max()));
    let [failed, passed] = [Verdict::Fail, Verdict::Pass]
        .map(|verdict| Vec::from_iter((0..verdicts.len()).filter(|&row| verdicts[row] == Some(verdict))));
    let range = |(words, feature): Feature| {
        let (least, most) = failed
            .iter()
            .map(|&row| feature(row))
            .try_fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), x| {
                (!x.is_nan()).then_some((least.min(x), most.max(x)))
            })?;
        let others = Vec::from_iter(passed.iter().map(|&row| feature(row)));
        let inside = failed.len() + others.iter().filter(|&x| (least..=most).contains(x)).count();
        // Each end of the range is fitted to one row.
        let surprise = (failed.len() as f64 - 2.0) * ((failed.len() + passed.len()) as f64 / inside as f64).log2();
        let [from, to] = [least, most].map(|x| briefly(x.into()));
        let range = match (others.iter().any(|&x| x < least), others.iter().any(|&x| x > most)) {
            _ if least == most => from,
            (true, false) => format!("{from} or more"),
            (false, true) => format!("{to} or less"),
            _ => format!("from {from} to {to}"),
        };
        let clause = match inside == failed.len() {
            true => format!("rows fail just where {words} is {range}"),
            false => format!("rows fail only where {words} is {range}, in {} of {inside} such rows", failed.len()),
        };
        (surprise >= SURPRISE).then_some((surprise, clause))
    };
    let features =
        if passed.is_empty() || case.subject.full_sum().is_some() { Vec::new() } else { features(case, points) };
    let best = features.into_iter().filter_map(range).rev().max_by(|a, b| a.0.total_cmp(&b.0));
    let entries = regions(case, points).map(|(_, words)| format!("entries fail only {words}"));
    entries.into_iter().chain(best.map(|(_, clause)| clause)).collect()
}

/// Of two that part the rows equally well, the earlier is reported.
fn features<'a>(case: &'a Case, points: &'a [Point]) -> Vec<Feature<'a>> {
    let (rows, width, mut features) = (case.rows, case.rows.width(), Vec::<Feature>::new());
    let mut add = |words: String, feature: Box<dyn Fn(usize) -> f64 + 'a>| features.push((words, feature));
    if let Some(state) = case.subject.state() {
        let sites = state.values.len();
        for site in 0..sites {
            add(format!("site {site}"), Box::new(move |row| rows.row(row)[site].re));
        }
        for (site, next) in (0..sites).map(|site| (site, (site + 1) % sites)) {
            add(
                format!("the gap between the values at sites {site} and {next}"),
                Box::new(move |row| (rows.row(row)[site] - rows.row(row)[next]).norm()),
            );
        }
        for site in 0..width - sites {
            add(
                format!("the change at site {site}"),
                Box::new(move |row| (rows.row(row)[sites + site] - rows.row(row)[site]).norm()),
            );
        }
        add("the sum of the spins".into(), Box::new(move |row| rows.row(row)[..sites].iter().map(|x| x.re).sum()));
        if state.hidden_count() > 0 && rows.count() <= FEW_ROWS {
            let field = move |row: usize| {
                state
                    .suspect(&rows.row(row)[..sites], Suspicion::Saturated)
                    .map_or(f64::NAN, |spin| spin.field.re.abs())
            };
            add("the greatest field".into(), Box::new(field));
        }
    } else {
        let is_complex = rows.entries().iter().any(|x| x.im != 0.0);
        for entry in 0..if width <= FEW_ENTRIES { width } else { 0 } {
            let name = if width == 1 { "the input".to_owned() } else { format!("entry {entry} of the input") };
            add(
                if is_complex { format!("the real part of {name}") } else { name.clone() },
                Box::new(move |row| rows.row(row)[entry].re),
            );
            add(format!("the imaginary part of {name}"), Box::new(move |row| rows.row(row)[entry].im));
        }
        let words = if width == 1 { "the modulus of the input" } else { "the greatest modulus in the input" };
        add(words.into(), Box::new(move |row| rows.row(row).iter().map(|x| x.norm()).fold(0.0, f64::max)));
    }
    if case.judge.width == 1 {
        add("the real part of the right value".into(), Box::new(move |row| middle(&points[row].expected).re));
        add("the modulus of the right value".into(), Box::new(move |row| middle(&points[row].expected).norm()));
        add(
            "the size of the right value's imaginary part".into(),
            Box::new(move |row| middle(&points[row].expected).im.abs()),
        );
    }
    add("the row's number".into(), Box::new(|row| row as f64));
    features
}
