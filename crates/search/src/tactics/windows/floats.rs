//! The lowest level of a window in floats, and the telescoping term that raises it.

use super::strings::{Row, Table};
use crate::sample::Point;
use certensor_kernel::number::{Form, Interval};
use certensor_kernel::work;
use rug::Rational;

/// The inverse temperatures of the ascent, in units of the largest entry, and the steps at each.
const COLDNESS: [f64; 4] = [4.0, 16.0, 64.0, 256.0];
const STEPS: usize = 30;
const MAX_SWEEPS: usize = 30;

/// A Hermitian matrix as a real symmetric one. If it is complex, `a + i*b` is `[[a, -b], [b, a]]`, in blocks.
#[derive(Clone)]
pub(super) struct Floats {
    /// The side of the Hermitian matrix.
    side: usize,
    rows: Vec<Vec<f64>>,
}

/// The real and the imaginary part at a point.
pub(super) fn value(form: &Form, point: &Point) -> [f64; 2] {
    let end = |part: &Interval| part.ends()[0].as_ref().map_or(f64::NAN, Rational::to_f64);
    form.as_rational().map(|x| [x.to_f64(), 0.0]).unwrap_or_else(|| {
        let ball = point.ball(form.term(), 80);
        [end(&ball.re), end(&ball.im)]
    })
}

/// The sets of indices that entries link, each rising.
pub(super) fn blocks(side: usize, is_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let (mut left, mut blocks) = (Vec::from_iter(0..side), Vec::new());
    while let Some(last) = left.pop() {
        let (mut block, mut done) = (vec![last], 0);
        while let Some(&row) = block.get(done) {
            block.extend(left.extract_if(.., |&mut column| is_linked(row, column)));
            done += 1;
        }
        block.sort_unstable();
        blocks.push(block);
    }
    blocks
}

/// The eigenvalues of a symmetric matrix, each with its unit vector, by Jacobi's rotations.
fn diagonalised(mut a: Vec<Vec<f64>>) -> Vec<(f64, Vec<f64>)> {
    let side = a.len();
    let mut vectors = Vec::from_iter((0..side).map(|j| Vec::from_iter((0..side).map(|k| f64::from(u8::from(j == k))))));
    let negligible = 1e-15 * a.iter().flatten().fold(0.0, |most: f64, x| most.max(x.abs()));
    for _ in 0..MAX_SWEEPS {
        let mut rotations = 0;
        for (p, q) in (0..side).flat_map(|q| (0..q).map(move |p| (p, q))) {
            if a[p][q].abs() <= negligible {
                continue;
            }
            let (sin, cos) = (0.5 * (2.0 * a[p][q] / (a[q][q] - a[p][p])).atan()).sin_cos();
            let turned = |x: f64, y: f64| (cos * x - sin * y, sin * x + cos * y);
            for rows in [&mut a, &mut vectors] {
                let [upper, lower] = rows.get_disjoint_mut([p, q]).expect("they differ");
                upper.iter_mut().zip(lower).for_each(|(x, y)| (*x, *y) = turned(*x, *y));
            }
            a.iter_mut().for_each(|row| (row[p], row[q]) = turned(row[p], row[q]));
            rotations += 1;
        }
        work::spend(rotations * (8 + side) / 16);
        if rotations == 0 {
            break;
        }
    }
    vectors.into_iter().enumerate().map(|(k, vector)| (a[k][k], vector)).collect()
}

impl Floats {
    pub fn new(table: &Table, point: &Point) -> Floats {
        let side = table.len();
        let mut rows = vec![vec![0.0; 2 * side]; 2 * side];
        for (j, k, [re, im]) in (0..side).flat_map(|j| table[j].iter().map(move |(&k, x)| (j, k, value(x, point)))) {
            (rows[j][k], rows[side + j][side + k], rows[side + j][k], rows[j][side + k]) = (re, re, im, -im);
        }
        if rows[side..].iter().all(|row| row[..side].iter().all(|x| x.abs() < 1e-18)) {
            rows.truncate(side);
            rows.iter_mut().for_each(|row| row.truncate(side));
        }
        Floats { side, rows }
    }

    /// Each eigenvalue, with the entries of its vector.
    fn levels(&self) -> Vec<(f64, Vec<(usize, f64)>)> {
        let of_block = |block: Vec<usize>| {
            let levels =
                diagonalised(block.iter().map(|&j| block.iter().map(|&k| self.rows[j][k]).collect()).collect());
            Vec::from_iter(
                levels.into_iter().map(|(level, vector)| (level, block.iter().copied().zip(vector).collect())),
            )
        };
        blocks(self.rows.len(), |j, k| self.rows[j][k] != 0.0).into_iter().flat_map(of_block).collect()
    }

    pub fn lowest(&self) -> f64 {
        self.levels().into_iter().map(|level| level.0).fold(f64::INFINITY, f64::min)
    }

    fn zero(&self, side: usize) -> Floats {
        let rows = self.rows.len() / self.side * side;
        Floats { side, rows: vec![vec![0.0; rows]; rows] }
    }

    /// For each entry of a matrix `x` on all of the window but one cell with so many states, the entries that it gives to
    /// `kron(x, 1) - kron(1, x)`, with their signs.
    fn telescoping(&self, cell: usize, mut visit: impl FnMut([usize; 2], [usize; 2], f64)) {
        let (side, rest) = (self.side, self.side / cell);
        let count = self.rows.len() / cell;
        work::spend(count * count * cell / 4);
        for (at, state) in (0..count * count).flat_map(|k| (0..cell).map(move |state| ([k / count, k % count], state)))
        {
            visit(at, at.map(|k| k / rest * side + k % rest * cell + state), 1.0);
            visit(at, at.map(|k| k / rest * side + state * rest + k % rest), -1.0);
        }
    }

    /// With `kron(x, 1) - kron(1, x)` added.
    pub fn telescoped(&self, x: &Floats) -> Floats {
        let mut sum = self.clone();
        self.telescoping(self.side / x.side, |[j, k], [row, column], sign| {
            sum.rows[row][column] += sign * x.rows[j][k]
        });
        sum
    }

    /// The lowest level, and the thermal state.
    fn thermal(&self, coldness: f64) -> (f64, Floats) {
        let (levels, mut state) = (self.levels(), self.zero(self.side));
        let lowest = levels.iter().map(|level| level.0).fold(f64::INFINITY, f64::min);
        let weight = |level: f64| (coldness * (lowest - level)).exp();
        let total: f64 = levels.iter().map(|level| weight(level.0)).sum();
        for (share, vector) in
            levels.iter().map(|(level, vector)| (weight(*level) / total, vector)).filter(|x| x.0 > 1e-12)
        {
            vector.iter().for_each(|&(j, x)| vector.iter().for_each(|&(k, y)| state.rows[j][k] += share * x * y));
        }
        (lowest, state)
    }

    /// The highest lowest level that a telescoping term was found to give, and that term. It stops above `enough`.
    ///
    /// The free energy is a concave and smooth stand-in for the level. Its gradient is the difference of the thermal state's
    /// two marginals, and Nesterov's method climbs it at falling temperatures.
    pub fn raised(&self, cell: usize, enough: f64) -> (f64, Floats) {
        let scale = self.rows.iter().flatten().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let mut best = (f64::NEG_INFINITY, self.zero(self.side / cell));
        for coldness in COLDNESS.map(|coldness| coldness / scale) {
            let (mut ahead, mut last) = (best.1.clone(), best.1.clone());
            for step in 0..STEPS {
                let (lowest, state) = self.telescoped(&ahead).thermal(coldness);
                if lowest > best.0 {
                    best = (lowest, ahead.clone());
                }
                if lowest >= enough {
                    return best;
                }
                let mut next = ahead.clone();
                self.telescoping(cell, |[j, k], [row, column], sign| {
                    next.rows[j][k] += sign * state.rows[row][column] / coldness
                });
                let momentum = step as f64 / (step as f64 + 3.0);
                let entries =
                    ahead.rows.iter_mut().flatten().zip(next.rows.iter().flatten().zip(last.rows.iter().flatten()));
                entries.for_each(|(ahead, (next, last))| *ahead = next + momentum * (next - last));
                last = next;
            }
        }
        best
    }

    /// A Hermitian matrix near it, whose entries have a denominator.
    pub fn rounded(&self, denominator: u32) -> Table {
        let part = |x: f64| Form::from(Rational::from(((x * f64::from(denominator)).round() as i64, denominator)));
        let entry = |j: usize, k: usize| {
            let im = self.rows.get(self.side + j).map_or(0.0, |row| (row[k] - self.rows[self.side + k][j]) / 2.0);
            part((self.rows[j][k] + self.rows[k][j]) / 2.0) + Form::i() * part(im)
        };
        let row = |j| Row::from_iter((0..self.side).map(|k| (k, entry(j, k))).filter(|entry| !entry.1.is_zero()));
        (0..self.side).map(row).collect()
    }
}

/// The fraction with a short denominator that a float is, by its continued fraction.
pub(super) fn recognised(x: f64) -> Option<Rational> {
    let (mut rest, mut older, mut last) = (x, (0, 1), (1i64, 0i64));
    while rest.abs() < 1e9 && last.1 < 1 << 18 {
        let whole = rest.floor();
        (older, last) = (last, (whole as i64 * last.0 + older.0, whole as i64 * last.1 + older.1));
        if last.1 < 1 << 18 && (x - last.0 as f64 / last.1 as f64).abs() < 1e-13 * (1.0 + x.abs()) {
            return Some(last.into());
        }
        rest = (rest - whole).recip();
    }
    None
}
