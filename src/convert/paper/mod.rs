//! An MPS as a machine of two hidden layers by Theorems D.3 to D.11, with a proved bound on the error.

mod bound;
pub(super) mod theorems;

use super::piece::Piece;
use super::sites::{Site, Sites};
use super::{Output, Refusal, require};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Mps};
use crate::number::{Function, Rational};
use crate::syntax::{Builtin, Expr, Reduction};
use bound::{Sensitivity, bounds, exponent};
use rayon::prelude::*;
use theorems::{Builder, DOUBLE};

/// The precisions of the weights, tried in turn until the tensor is near enough.
const PRECISIONS: [u32; 7] = [DOUBLE, 96, 192, 384, 768, 2048, 8192];
/// An error so many bits below its allowance is not told from 0.
const NEGLIGIBLE_BITS: i64 = 32;
/// The memory of one hidden spin: built, written, and read back.
const UNIT_BYTES: u128 = 2048;

/// A table as `R+ - R- + i*(I+ - I-)`: the index and the value of each positive entry of these four.
struct Parts {
    points: [Vec<(usize, Entry)>; 4],
    width: usize,
    /// The `k` of the theorems.
    count: usize,
    /// `2^top` exceeds every value.
    top: i64,
    /// Whether to stop at Theorem D.8.
    is_real: bool,
}

impl Parts {
    fn new(site: &Site, is_real: bool, budget: &Budget) -> Result<Self, Refusal> {
        let (mut points, mut top) = (<[Vec<_>; 4]>::default(), None);
        for (index, entry) in site.table().iter().enumerate() {
            let ball = entry.enclose(64, budget)?;
            for (at, (part, function)) in [(ball.re(), Function::Re), (ball.im(), Function::Im)].into_iter().enumerate()
            {
                let exact = entry.fraction().map(|z| [&z.re, &z.im][at].abs().into());
                if part.excludes_zero() {
                    let value = exact.unwrap_or_else(|| entry.apply(function).apply(Function::Abs));
                    points[2 * at + usize::from(part.is_negative())].push((index, value));
                    top = top.max(Some(ball.log2_upper()));
                }
            }
        }
        if is_real && points[2..].iter().any(|points| !points.is_empty()) {
            return Err(Refusal::Input("--method paper-real needs real tensors; use --method paper".into()));
        }
        let count = points.iter().map(Vec::len).max().unwrap_or(0);
        Ok(Parts { points, width: site.width(), count, top: top.unwrap_or(0), is_real })
    }

    /// The spins of the first and of the second layer: Eq. D.36 or D.45.
    fn spins(&self) -> [usize; 2] {
        let (n, k) = (self.width, self.count);
        let real = 6 * n * k + n + k;
        if self.is_real { [real, k + 1] } else { [(6 * (n + k + 1) + 1) * real + n + k + 1, real + k + 2] }
    }

    /// A steepness that keeps the error below `2^allowance`, rounding aside.
    ///
    /// Both machines of a difference have the same level between their peaks, so that cancels. What remains is the
    /// tails of the peaks: at most about `4k 2^top exp(-steepness)` in each of the four, at each of `2^width` points.
    fn steepness(&self, allowance: i64) -> i64 {
        let bits = (self.top - allowance).max(0) + 5 + i64::from((self.count + 1).ilog2()) + self.width as i64 / 2;
        bits * 7 / 10 + 1
    }

    fn piece(&self, steepness: i64, bits: u32, budget: &Budget) -> Result<Piece, Refusal> {
        let mut builder = Builder::new(bits, budget);
        let scale = Entry::from(Rational::from(2)).power(&Rational::from(self.top).into());
        let mut real = |points: &[Vec<_>]| {
            let peaks = |sign: usize| builder.peaks(self.width, &points[sign], self.count, &scale, steepness);
            let (positive, negative) = (peaks(0)?, peaks(1)?);
            builder.add(&positive, &negative, 2)
        };
        if self.is_real {
            return real(&self.points[..2]);
        }
        let (re, im) = (real(&self.points[..2])?, real(&self.points[2..])?);
        builder.add(&re, &im, 1)
    }
}

pub(super) fn convert(
    mps: &Mps,
    epsilon: f64,
    is_real: bool,
    output: &mut Output,
    budget: &Budget,
) -> Result<(), Refusal> {
    let sites = Sites::new(mps, budget)?;
    let parts = sites.kinds.iter().map(|site| Parts::new(site, is_real, budget)).collect::<Result<Vec<_>, _>>()?;
    budget.allow(sites.order.iter().map(|&kind| UNIT_BYTES * parts[kind].spins()[0] as u128).sum())?;
    let sensitivity = Sensitivity::new(&sites, budget)?;
    let epsilon = Rational::from_f64(epsilon).expect("it is finite");
    let built = sites.kinds.par_iter().zip(&parts).zip(sensitivity.allowances(&epsilon, budget)?);
    let built = built.map(|((site, parts), allowance)| build(site, parts, allowance, budget));
    let (pieces, errors): (Vec<_>, Vec<_>) = built.collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
    output.write_machine(sites.machine(&pieces), budget)?;
    let (tensor, (state, normalised)) =
        (errors.iter().max().expect("there is a site"), sensitivity.errors(&errors, budget)?);
    let is_met = [tensor, &state].into_iter().chain(&normalised).all(|bound| *bound <= epsilon);
    require(is_met, "the bound on the error is above --epsilon")?;

    let theorem = if is_real { "D.8" } else { "D.9" };
    for (kind, parts) in parts.iter().enumerate() {
        let (at, [first, second]) = (sites.order.iter().position(|&own| own == kind).unwrap_or(0), parts.spins());
        let name = if sites.kinds.len() == 1 { "each tensor".into() } else { format!("tensor {at}") };
        let (n, k) = (parts.width, parts.count);
        output.note(format!("{name}: n = {n}, k = {k}, so {first} and {second} hidden spins by Theorem {theorem}"));
    }
    output.note(format!("certified: the error is at most {} in each tensor (Frobenius norm)", upper(tensor)));
    output.note(format!("certified: the error is at most {} in each amplitude, and in the 2-norm", upper(&state)));
    output.note(normalised.map_or("the state may be 0, so the normalised states have no bound".into(), |bound| {
        format!("certified: the error is at most {} between the normalised states (2-norm)", upper(&bound))
    }));
    Ok(())
}

/// The piece of a site, and a bound on its error, which is below `2^allowance`.
fn build(site: &Site, parts: &Parts, allowance: i64, budget: &Budget) -> Result<(Piece, Rational), Refusal> {
    let attempt = |steepness, most: u32| {
        // Weights that cannot even hold an entry closely enough are not tried.
        for bits in PRECISIONS.into_iter().filter(|&bits| bits <= most && i64::from(bits) > parts.top - allowance + 16)
        {
            let on_bits = parts.piece(steepness, bits, budget)?;
            let mut draft = site.draft(on_bits.values.len() - site.width());
            draft.include_on_bits(&on_bits, &Vec::from_iter(site.first_bit()..draft.values.len()));
            let piece = draft.finish();
            let error = distance(site, &piece, allowance - NEGLIGIBLE_BITS, budget)?;
            if exponent(&error) <= allowance {
                return Ok(Some(((piece, error), bits)));
            }
        }
        Ok::<_, Refusal>(None)
    };
    let limit = || Stop::Limit("the weights would need over 8192 bits; raise --epsilon".into());
    let steepness = parts.steepness(allowance);
    let (safe, bits) = attempt(steepness, u32::MAX)?.ok_or_else(limit)?;
    // Gentler peaks use up what is spare, and cancel less when the machine is summed in floats.
    let gentler = steepness - (allowance - exponent(&safe.1) - 2).min(12) * 2 / 3;
    Ok(if (2..steepness).contains(&gentler) { attempt(gentler, bits)?.map_or(safe, |found| found.0) } else { safe })
}

/// A bound on the Frobenius norm of the piece, summed over all but the visible spin and the bonds, minus the tensor.
/// Each difference counts as at least `2^floor`, since one that is 0 would have no tight enclosure.
fn distance(site: &Site, piece: &Piece, floor: i64, budget: &Budget) -> Result<Rational, Stop> {
    let mut script = site.script(piece, &[]);
    let (clauses, [sum, entry]) = site.sides(piece, &mut script, |_| 1.into());
    let sizes = [(sum - entry).apply(Function::Abs), Expr::from(2).pow(&Rational::from(floor))];
    let square = clauses.sum(Expr::call(Builtin::Reduce(Reduction::Max), sizes).pow(2));
    Ok(bounds(script, &square.apply(Function::Sqrt), budget)?.1)
}

/// Two digits that are not below a bound: rounding to them loses under 5%.
fn upper(bound: &Rational) -> String {
    if bound.is_zero() { "0".into() } else { format!("{:.1e}", 1.06 * bound.to_f64().max(f64::MIN_POSITIVE)) }
}
