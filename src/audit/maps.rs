//! Outputs that are a plain function of the right values: all of them, or those of the arrays in which they fail.
//!
//! Each function is tried alone, and times a factor that is read off one failing output.

use super::diagnosis::Case;
use super::judge::on_branch;
use super::ratio::Ratio;
use super::variants::{Change, Guess, Rank, Variant};
use super::{Of, PREC, Point, Reference, SLACK, Verdict, ball, briefly, exponential, location, logarithm, middle};
use crate::model::Quantity;
use crate::number::{Ball, Function};
use num_complex::Complex64;

/// A function of one number.
struct Map {
    name: &'static str,
    /// What the outputs then are.
    words: &'static str,
    apply: fn(&Ball) -> Ball,
    /// The modulus of its derivative, from that of its argument and of its value.
    slope: fn(f64, f64) -> f64,
}

const MAPS: [Map; 11] = [
    Map { name: "", words: "the right values", apply: Ball::clone, slope: |_, _| 1.0 },
    Map { name: "conjugated", words: "the complex conjugates", apply: Ball::conj, slope: |_, _| 1.0 },
    Map { name: "real-part", words: "the real parts", apply: |z| Ball::real(z.re().clone()), slope: |_, _| 1.0 },
    Map {
        name: "imaginary-part",
        words: "the imaginary parts",
        apply: |z| Ball::real(z.im().clone()),
        slope: |_, _| 1.0,
    },
    Map { name: "modulus", words: "the moduli", apply: |z| Ball::real(z.abs(PREC)), slope: |_, _| 1.0 },
    Map { name: "squared", words: "the squares", apply: |z| z.mul(z, PREC), slope: |x, _| 2.0 * x },
    Map {
        name: "squared-modulus",
        words: "the squared moduli",
        apply: |z| Ball::real(z.abs_squared(PREC)),
        slope: |x, _| 2.0 * x,
    },
    Map {
        name: "square-root",
        words: "the square roots",
        apply: |z| z.apply(Function::Sqrt, PREC),
        slope: |_, y| 0.5 / y,
    },
    Map { name: "reciprocal", words: "the reciprocals", apply: |z| z.inv(PREC), slope: |_, y| y * y },
    Map { name: "logarithm", words: "the logarithms", apply: logarithm, slope: |x, _| 1.0 / x },
    Map { name: "exponential", words: "the exponentials", apply: exponential, slope: |_, y| y },
];

/// A factor, and its relative error.
type Factor = (Ball, f64);

impl Case<'_> {
    /// Whether the outputs are logarithms, and so right modulo 2 pi i.
    fn gives_logarithms(&self) -> bool {
        matches!(self.judge.quantity, Some(Quantity::Log | Quantity::FreeEnergy))
    }

    /// What the output at a place should be, and its allowance. A logarithm is on the branch nearest to `near`.
    fn plain(&self, at: usize, near: Complex64) -> Option<(Ball, f64)> {
        Some(match (&self.references[at], self.judge.quantity) {
            (Reference::Known { value, allowance }, None) => (value.clone(), *allowance),
            (Reference::Known { value, allowance }, Some(Quantity::Log)) => (on_branch(value, near), *allowance),
            (Reference::Known { value, allowance }, Some(Quantity::FreeEnergy)) => {
                (on_branch(&value.neg(), near), *allowance)
            }
            (Reference::Known { value, allowance }, _) => {
                (exponential(value), middle(value).re.exp() * allowance.exp_m1())
            }
            (Reference::Vanishing { amplitude, level }, Some(Quantity::Amplitude)) => (amplitude.clone(), level.exp()),
            _ => return None,
        })
    }

    /// The same under a map and a factor. It is excused where the map makes nothing of a value that may be 0.
    fn mapped(&self, at: usize, map: &Map, (factor, doubt): &Factor) -> Reference {
        let near = self.outputs[at].value / middle(factor);
        let near = if map.name == "imaginary-part" { Complex64::I * near } else { near };
        let Some((value, allowance)) = self.plain(at, near) else {
            return if let Reference::Vanishing { .. } = self.references[at] {
                Reference::Excused
            } else {
                self.references[at].clone()
            };
        };
        let (result, size) = ((map.apply)(&value), middle(&value).norm());
        if size <= 4.0 * allowance && ["square-root", "reciprocal", "logarithm"].contains(&map.name) {
            return Reference::Excused;
        }
        let (own, u) = (middle(&result).norm(), self.judge.float.unit_roundoff());
        let allowance = 2.0 * (map.slope)(size + allowance, own) * allowance + (SLACK * u + doubt) * own;
        Reference::known(result.mul(factor, PREC), middle(factor).norm() * allowance)
    }

    pub fn of_values<'b>(&'b self, points: &'b [Point], failed: &'b [usize]) -> Vec<Guess<'b>> {
        let sharpness = |at: &usize| middle(&points[*at].expected).norm() / points[*at].allowance;
        let usable = failed.iter().copied().filter(|&at| self.outputs[at].value.is_finite() && points[at].is_telling);
        let probe = usable.take(1 << 12).max_by(|a, b| sharpness(a).total_cmp(&sharpness(b))).unwrap_or(failed[0]);
        let (mut guesses, is_real) =
            (Vec::<Guess>::new(), points.iter().all(|point| !point.expected.im().excludes_zero()));
        // For real values that is the square.
        let maps = || MAPS.iter().filter(|map| !is_real || map.name != "squared-modulus");
        // None stands for all the outputs.
        for regions in [None].into_iter().chain(location::regions(self, points).map(Some)) {
            let (whose, is_whole) =
                (regions.as_ref().map_or(String::new(), |(_, words)| format!(" {words}")), regions.is_none());
            let is_inside =
                move |at: usize| regions.as_ref().is_none_or(|(regions, _)| regions.contains(&self.region(at)));
            for (map, is_scaled) in maps().flat_map(|map| [(map, false), (map, true)]) {
                let (whose, is_inside) = (whose.clone(), is_inside.clone());
                guesses.push(Box::new(move |_| {
                    let mut variant = self.under_map(map, is_scaled.then_some(probe), &whose, is_inside.clone())?;
                    // Those are found as changes to the outputs, and as a constant.
                    let is_known = map.name == "conjugated" && !is_scaled
                        || map.name.is_empty()
                            && self.judge.quantity == Some(Quantity::Amplitude)
                            && self.subject.amplitudes().is_some();
                    variant.rank = if is_scaled && !map.name.is_empty() { Rank::Double } else { Rank::Single };
                    (!(is_whole && is_known)).then_some(variant)
                }));
            }
            if !is_whole {
                guesses.push(Box::new(move |_| Some(self.offset(probe, &points[probe], &whose, is_inside.clone()))));
            }
        }
        if self.subject.derived().is_some_and(|derived| derived.of == Of::LogDerivatives) {
            guesses.push(Box::new(move |_| self.centred(points)));
        }
        guesses
    }

    /// With a `probe`, times the factor that makes the output there pass.
    fn under_map<'b>(
        &'b self,
        map: &'static Map,
        probe: Option<usize>,
        whose: &str,
        is_inside: impl Fn(usize) -> bool + Send + Sync + 'b,
    ) -> Option<Variant<'b>> {
        let (mut name, mut detail, mut fitted) = (map.name, format!("the outputs{whose} are {}", map.words), 0.0);
        let (mut factor, one) = ((Ball::one(), 0.0), (Ball::one(), 0.0));
        let is_logarithm = map.name == "logarithm" || self.gives_logarithms() && map.name != "exponential";
        if let Some(at) = probe {
            let Reference::Known { value, allowance } = self.mapped(at, map, &one) else { return None };
            // Branches do not touch the real part.
            let seen = |z: Complex64| if is_logarithm { z.re.into() } else { z };
            let (output, value) = (seen(self.outputs[at].value), seen(middle(&value)));
            let (measured, doubt) = (output / value, 2.0 * (allowance + self.outputs[at].rounding) / value.norm());
            let (scaled, effect);
            ((scaled, effect), factor, fitted) = match Ratio::near(measured, doubt) {
                Some(ratio) => (ratio.effect("output")?, (ratio.ball(PREC), 0.0), ratio.bits()),
                None if measured.is_finite() => {
                    (("scaled-output", format!("multiplied by {}", briefly(measured))), (ball(measured), doubt), 64.0)
                }
                None => return None,
            };
            // A factor of 0 leaves nothing of a map.
            (map.name.is_empty() || !factor.0.is_exact_zero()).then_some(())?;
            (name, detail) = if map.name.is_empty() {
                (scaled, format!("the outputs{whose} are {effect}"))
            } else {
                (name, format!("{detail}, {effect}"))
            };
        }
        let quantity = is_logarithm.then_some(Quantity::Log);
        let reference = move |at: usize| {
            if is_inside(at) { self.mapped(at, map, &factor) } else { self.mapped(at, &MAPS[0], &one) }
        };
        let variant = Variant::new(name, detail, Rank::Single, Change::Values(quantity, Box::new(reference)));
        (!name.is_empty()).then_some(Variant { fitted, ..variant })
    }

    /// A constant is added to some of the outputs.
    fn offset<'b>(
        &'b self,
        probe: usize,
        point: &Point,
        whose: &str,
        is_inside: impl Fn(usize) -> bool + Send + Sync + 'b,
    ) -> Variant<'b> {
        let offset = self.outputs[probe].value - middle(&point.expected);
        let doubt = point.allowance + SLACK * self.judge.float.unit_roundoff() * offset.norm();
        let reference = move |at: usize| match &self.references[at] {
            Reference::Known { value, allowance } if is_inside(at) => {
                Reference::known(value.add(&ball(offset), PREC), allowance + doubt)
            }
            other => other.clone(),
        };
        let detail = format!("the outputs{whose} are all off by {}", briefly(offset));
        Variant {
            fitted: 64.0,
            ..Variant::new("constant-offset", detail, Rank::Single, Change::Values(None, Box::new(reference)))
        }
    }

    /// Each column has its mean over the rows taken away.
    fn centred(&self, points: &[Point]) -> Option<Variant<'_>> {
        let (width, count) = (self.judge.width, self.rows.count());
        points.iter().all(|point| matches!(point.verdict, Verdict::Pass | Verdict::Fail)).then_some(())?;
        let mean = |column: usize| {
            let column = || points[column..].iter().step_by(width);
            let sum = column().fold(Ball::zero(), |sum, point| sum.add(&point.expected, PREC));
            let error = |point: &Point| {
                point.allowance + count as f64 * self.judge.float.unit_roundoff() * middle(&point.expected).norm()
            };
            (sum.div(&ball((count as f64).into()), PREC), column().map(error).sum::<f64>() / count as f64)
        };
        let means = Vec::from_iter((0..width).map(mean));
        let reference = move |at: usize| match (&self.references[at], &means[at % width]) {
            (Reference::Known { value, allowance }, (mean, more)) => {
                Reference::known(value.sub(mean, PREC), allowance + more)
            }
            (other, _) => other.clone(),
        };
        let detail = "each column has its mean over the rows subtracted";
        Some(Variant::new("centred", detail, Rank::Single, Change::Values(None, Box::new(reference))))
    }
}
