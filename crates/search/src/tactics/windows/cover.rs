//! A sum of local terms as a constant plus positive windows: one at each cell, and others at the ends.
//!
//! Each string is shared among the windows that hold it, as Anderson did for the Heisenberg chain (*Phys. Rev.* 83, 1951).
//! Any other way to share it differs by a term that telescopes.

use super::floats::{Floats, recognised, value};
use super::sample::Sample;
use super::squares::{Squares, squares};
use super::strings::{Strings, Word, span};
use certensor_kernel::evaluate::Law;
use certensor_kernel::number::Form;
use certensor_kernel::term::Term;
use certensor_kernel::work;
use rug::Rational;

/// The most states of a window.
pub(super) const MAX_STATES: usize = 81;
/// Floats that differ by less are taken to be equal.
const TOLERANCE: f64 = 1e-9;
/// The work for the telescoping term of one window, and the denominators that are tried for it.
const ASCENT_WORK: u64 = 2_500_000;
const DENOMINATORS: [u32; 5] = [2, 12, 60, 256, 4096];

/// A positive matrix at evenly spaced places.
#[derive(Clone)]
pub(super) struct Run {
    pub window: Strings,
    pub squares: Squares,
    /// Its first site, in the name `i0`, which runs below the count.
    pub first: Term,
    pub count: Term,
    /// Whether it may reach across the seam of a ring.
    pub wraps: bool,
    /// Its first sites in the sample.
    pub places: Vec<usize>,
}

pub(super) struct Cover {
    /// That of the bulk comes first.
    pub runs: Vec<Run>,
    pub period: usize,
    /// What is left, which is a multiple of the identity.
    pub constant: Term,
    /// From how many sites on all of that is so.
    pub least_sites: usize,
}

/// A matrix that is to be covered.
pub(super) struct Whole<'a> {
    pub sample: &'a Sample<'a>,
    pub strings: Strings,
    /// Its first entry at every size.
    pub corner: Term,
    /// Whether any constant may be left, so that each window is lowered as far as it goes.
    pub is_free: bool,
}

/// The sum of some strings, each shared among the cells of a window in which it fits. A share is given by the number of
/// those cells and the place among them.
pub(super) fn shared(
    cell: &Strings,
    period: usize,
    width: usize,
    share: fn(usize, usize) -> Rational,
) -> Option<Strings> {
    let mut window = Strings::zero(cell.radix, width);
    for (word, form) in &cell.terms {
        let (first, length) = span(word)?;
        let count = width.checked_sub(first + length)? / period + 1;
        let one = Strings { terms: [(word.clone(), form.clone())].into(), ..*cell }.cut(first + length, 0);
        (0..count).for_each(|k| window.add(&one.placed(width, k * period), &share(k, count).into()));
    }
    Some(window)
}

/// With `kron(x, 1) - kron(1, x)` added.
fn telescoped(mut window: Strings, x: &Strings) -> Strings {
    window.add(&x.placed(window.width, 0), &1.into());
    window.add(&x.placed(window.width, window.width - x.width), &(-1).into());
    window
}

fn is_constant(strings: &Strings) -> bool {
    strings.terms.values().all(Form::is_constant)
}

impl Whole<'_> {
    /// The first cover that `accept` takes, among those with ever wider windows. Failing that, by how much the best window
    /// falls short at each site, if it does.
    pub fn covered<T>(&self, mut accept: impl FnMut(Cover) -> Option<T>) -> Result<T, Option<f64>> {
        let (cell, period) = self.sample.cell(&self.strings).ok_or(None)?;
        let even: fn(usize, usize) -> Rational = |_, count| (1, count).into();
        let shares = [even, |k, _| u8::from(k == 0).into(), |k, count| u8::from(k + 1 == count).into()];
        let mut best = f64::NEG_INFINITY;
        for width in (period..).take_while(|&width| cell.radix.pow(width as u32) <= MAX_STATES) {
            let mut windows =
                Vec::from_iter(shares.into_iter().filter_map(|share| shared(&cell, period, width, share)));
            windows.dedup();
            let Some(first) = windows.first().cloned() else { continue };
            windows.extend(self.with_left_end(&first, period));
            let mut accepted = |window: &Strings| self.covers(window, period).find_map(&mut accept);
            if let Some(found) = windows.iter().find_map(&mut accepted) {
                return Ok(found);
            }
            let Some((slack, raised)) = work::attempt(ASCENT_WORK, || self.raised(&first, period)).flatten() else {
                continue;
            };
            best = best.max(slack / period as f64);
            if let Some(found) = raised.and_then(|window| accepted(&window)) {
                return Ok(found);
            }
        }
        Err((best.is_finite() && best < -TOLERANCE).then_some(-best))
    }

    /// What the lowest level of a window must reach, if the constant grows evenly.
    fn target(&self, window: &Strings, period: usize) -> Option<Form> {
        let (sample, [own, next]) = (self.sample, self.sample.own);
        let growth = sample.form(self.corner.substitute(&[(sample.size, sample.size.term() + 1)]) - self.corner);
        let cells = Rational::from((sample.sites_at(next).checked_sub(sample.sites)?, period * (next - own) as usize));
        (!self.is_free && cells > 0 && !growth.term().mentions(sample.size))
            .then(|| window.corner() - growth.scaled(&cells.recip()))
    }

    /// The window with the telescoping term that takes in what an open chain has at its left end.
    fn with_left_end(&self, window: &Strings, period: usize) -> Option<Strings> {
        let places = Vec::from_iter((0..=self.sample.sites - window.width).step_by(period));
        let width = window.width - period;
        let end = self.without(window, &places).filtered(|word| word[width..].iter().all(|&letter| letter == 0));
        (!end.terms.is_empty()).then(|| telescoped(window.clone(), &end.cut(width, 0)))
    }

    /// How far a telescoping term takes a window above its target, and that window if it is not below.
    fn raised(&self, window: &Strings, period: usize) -> Option<(f64, Option<Strings>)> {
        let (point, target) = (self.sample.parameters.points.first()?, self.target(window, period)?);
        (is_constant(window) && target.is_constant() && window.width > period).then_some(())?;
        let (floats, target) = (Floats::new(&window.table(), point), value(&target, point)[0]);
        let (lowest, x) = floats.raised(window.radix.pow(period as u32), target + 0.02 * target.abs());
        let rounded = |denominator| Strings::of_table(&x.rounded(denominator), window.radix, window.width - period);
        let mut windows = DENOMINATORS.into_iter().map(|denominator| telescoped(window.clone(), &rounded(denominator)));
        let is_enough = |window: &Strings| {
            Floats::new(&window.table(), point).lowest() > target.midpoint(lowest).max(target) - TOLERANCE
        };
        Some((lowest - target, (lowest > target - 0.02 * target.abs()).then(|| windows.find(is_enough)).flatten()))
    }

    /// The strings that are left beside a window at some places, but for the constant.
    fn without(&self, window: &Strings, places: &[usize]) -> Strings {
        let mut rest = self.strings.clone();
        places.iter().for_each(|&place| rest.add(&window.placed(rest.width, place), &(-1).into()));
        rest.filtered(|word| span(word).is_some())
    }

    /// The matrix less a level, with its squares, if that is positive.
    fn above(&self, window: &Strings, level: &Form) -> Option<(Strings, Squares)> {
        let (window, parameters) = (window.clone().shifted(-level.clone()), self.sample.parameters);
        let table = window.table();
        parameters.points.iter().all(|point| Floats::new(&table, point).lowest() > -TOLERANCE).then_some(())?;
        squares(parameters.context, &table).map(|squares| (window, squares))
    }

    /// The same for its lowest level or one just below, if it has no parameters.
    fn lowered(&self, window: &Strings) -> Option<(Strings, Squares)> {
        let point = self.sample.parameters.points.first().filter(|_| is_constant(window))?;
        let lowest = Floats::new(&window.table(), point).lowest();
        let below = Rational::from(((lowest * 4096.0 - 0.01).floor() as i64, 4096));
        recognised(lowest).into_iter().chain([below]).find_map(|level| self.above(window, &level.into()))
    }

    /// The covers with this window in the bulk: around a ring, or with ends that take in no window or one each.
    pub fn covers<'s>(&'s self, window: &'s Strings, period: usize) -> impl Iterator<Item = Cover> + 's {
        let (sites, width, target) = (self.sample.sites, window.width, self.target(window, period));
        let around = Vec::from_iter((0..sites).step_by(period));
        let is_ring = sites.is_multiple_of(period) && self.without(window, &around).terms.is_empty();
        // What the bulk has to spare can pay for the ends.
        let tight = target.as_ref().map(|target| self.above(window, target));
        let spare = (!matches!(tight, Some(None)) && (!is_ring || tight.is_none())).then(|| self.lowered(window));
        let mut bulks = Vec::from_iter(tight.flatten().into_iter().chain(spare.flatten()));
        bulks.dedup_by(|a, b| a.0 == b.0);
        let choices =
            (0..if is_ring { 1 } else { 2 }).flat_map(move |taken| bulks.clone().into_iter().map(move |x| (taken, x)));
        choices.flat_map(move |(taken, (window, squares))| {
            let inside = Vec::from_iter((taken * period..=sites - width - taken * period).step_by(period));
            let places = if is_ring { around.clone() } else { inside };
            let first = Law::sites(1)[0].term() * Term::count(period) + Term::count(taken * period);
            let count = self.sample.more_cells(period) + Term::count(places.len());
            let least_sites = if is_ring { width } else { (sites - period * places.len()).max(self.strings.range()) };
            let constant = self.corner - count * window.corner().term();
            let bulk = Run { window, squares, first, count, wraps: is_ring, places };
            let rest = self.without(&bulk.window, &bulk.places);
            [true, false].into_iter().filter_map(move |are_apart| {
                let cover = Cover { runs: vec![bulk.clone()], period, constant, least_sites };
                if rest.terms.is_empty() { are_apart.then_some(cover) } else { self.with_ends(cover, &rest, are_apart) }
            })
        })
    }

    /// With a window at each end, lowered by itself, or with one on both that takes all of the constant.
    fn with_ends(&self, mut cover: Cover, rest: &Strings, are_apart: bool) -> Option<Cover> {
        let (sites, count) = (self.sample.sites, self.sample.operator.sites());
        let is_used = |&site: &usize| rest.terms.keys().any(|word| word[site] != 0);
        let left = (0..sites / 2).rfind(is_used).map_or(0, |last| last + 1);
        let right = (sites / 2..sites).find(is_used).map_or(0, |first| sites - first);
        let is_left = |word: &Word| word[sites / 2..].iter().all(|&letter| letter == 0);
        let (of_left, others) = (rest.filtered(is_left), rest.filtered(|word| !is_left(word)));
        let crosses = others.terms.keys().any(|word| word[..sites / 2].iter().any(|&letter| letter != 0));
        let ends = match are_apart && !crosses {
            true => vec![(&of_left, left, 0), (&others, right, right)],
            false => vec![(rest, left + right, right)],
        };
        for (end, width, before_seam) in ends.into_iter().filter(|end| end.1 > 0) {
            (rest.radix.checked_pow(width as u32)? <= MAX_STATES).then_some(())?;
            let place = (sites - before_seam) % sites;
            let end = end.cut(width, place);
            let level = end.corner() - self.sample.form(cover.constant);
            let (window, squares) = match are_apart {
                true => self.lowered(&end)?,
                false => self.above(&end, Some(&level).filter(|level| !level.term().mentions(self.sample.size))?)?,
            };
            let first = if before_seam > 0 { count - Term::count(before_seam) } else { Term::ZERO };
            (cover.constant, cover.least_sites) =
                (cover.constant - window.corner().term(), cover.least_sites.max(width));
            let wraps = 0 < before_seam && before_seam < width;
            cover.runs.push(Run { window, squares, first, count: Term::ONE, wraps, places: vec![place] });
        }
        Some(cover)
    }
}
