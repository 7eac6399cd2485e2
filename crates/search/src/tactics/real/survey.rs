//! Where a real number in one name is least, by its values at many scales and a search between them. These are guesses:
//! they suggest a bound to be proved, or a case to be refuted.

use super::has_sort;
use super::line::{Place, place_near};
use crate::as_text;
use crate::expression::{Relation, comparison, replaced};
use certensor_kernel::Claim;
use certensor_kernel::chain::conjuncts;
use certensor_kernel::evaluate::{Boxes, Context};
use certensor_kernel::number::{Interval, Signs, bits};
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_syntax::Function::{Exp, Log, Re};
use rug::ops::Pow;
use rug::{Integer, Rational};

/// The bits to which places are found at first, and at most.
const FIRST_DEPTH: u32 = 32;
const MAX_DEPTH: u32 = 1024;

/// A value of the name, and bounds on the number there.
#[derive(Clone)]
struct Sample {
    at: Rational,
    low: Rational,
    high: Rational,
}

struct Survey {
    boxes: Boxes,
    number: Term,
    ends: [Option<Rational>; 2],
    /// Places reach `2^depth`, and come within its inverse of an end or of the bottom of a valley.
    depth: u32,
}

impl Survey {
    fn new(context: Context, name: Var, number: Term, depth: u32) -> Survey {
        let ends = Boxes::new(context, vec![name], Survey::precision(depth)).whole()[0].ends();
        Survey { boxes: Boxes::new(Context::empty(), vec![name], Survey::precision(depth)), number, ends, depth }
    }

    fn precision(depth: u32) -> u32 {
        3 * depth + 32
    }

    fn range(&self, term: Term, at: &Rational) -> Interval {
        self.boxes.cell(vec![Interval::around(at, Survey::precision(self.depth))]).range(term, 0).re
    }

    /// `None` where the number is lost in rounding, or is too long to write.
    fn sample(&self, at: Rational) -> Option<Sample> {
        let [low, high] = self.range(self.number, &at).ends();
        Some(Sample { at, low: low?, high: high? })
            .filter(|x| (x.high.clone() - &x.low) << 20 < x.low.clone().abs() + 1)
    }

    /// In order: the ends, places at many distances from them and from 0, and a grid between them.
    fn samples(&self) -> Vec<Sample> {
        let far = std::iter::successors(Some(16), |k| Some(k * 2)).take_while(|&k| k <= self.depth as i32);
        let scales = Vec::from_iter([0, 1, 2, 3, 4, 6, 8, 10, 13].into_iter().chain(far));
        let mut places = Vec::new();
        for centre in self.ends.iter().flatten().chain([&Rational::new()]) {
            let offsets = scales.iter().flat_map(|&k| [k, -k]).flat_map(|k| [1, -1].map(|x| Rational::from(x) << k));
            places.extend(offsets.map(|offset| offset + centre).chain([centre.clone()]));
        }
        if let [Some(low), Some(high)] = &self.ends {
            places.extend((1..8).map(|k| (high.clone() - low) * k / 8 + low));
        }
        let [low, high] = &self.ends;
        places.retain(|x| low.as_ref().is_none_or(|low| low <= x) && high.as_ref().is_none_or(|high| x <= high));
        places.sort();
        places.dedup();
        places.into_iter().filter_map(|at| self.sample(at)).collect()
    }

    /// The bottoms of the simplest valley and of the lowest other. The wider side of a bracket is halved until both are short.
    fn bottoms<'s>(&'s self, samples: &'s [Sample]) -> impl Iterator<Item = Sample> + 's {
        let mut valleys = Vec::from_iter(samples.windows(3).filter(|x| x[1].high < x[0].low && x[1].high < x[2].low));
        valleys.sort_by_key(|valley| bits(&valley[1].at));
        let lowest = valleys.iter().skip(1).min_by_key(|valley| &valley[1].low).copied();
        valleys.first().copied().into_iter().chain(lowest).map(|valley| {
            let (mut sides, mut best) = ([valley[0].at.clone(), valley[2].at.clone()], valley[1].clone());
            for _ in 0..2 * self.depth + 32 {
                let k = usize::from(best.at.clone() * 2 < sides[0].clone() + &sides[1]);
                let place = (best.at.clone() + &sides[k]) / 2u32;
                match self.sample(place.clone()).filter(|next| next.high < best.low) {
                    Some(next) => sides[1 - k] = std::mem::replace(&mut best, next).at,
                    None => sides[k] = place,
                }
            }
            best
        })
    }
}

/// The greatest of some rising constants that a number seems not to fall below, and whether it seems to reach that.
pub(super) fn lower_bound(context: Context, name: Var, number: Term, constants: &[Term]) -> Option<(Term, bool)> {
    let survey = Survey::new(context, name, number, FIRST_DEPTH);
    let samples = survey.samples();
    let bottoms = Vec::from_iter(survey.bottoms(&samples));
    let least = samples.iter().chain(&bottoms).map(|sample| &sample.high).min()?;
    let value = |constant: Term| survey.range(constant, &Rational::new()).ends()[0].clone().unwrap_or_default();
    let constant = constants.iter().copied().rfind(|&constant| value(constant) <= *least)?;
    let is_near = |sample: &Sample, tolerance: f64| sample.low.clone() - value(constant) < tolerance;
    let is_plain_case = |sample: &&Sample| {
        (sample.low == sample.high || sample.at.is_integer() && sample.at.clone().abs() < 2)
            && Signs::ZERO.within(context.signs_of(name.term() - sample.at.clone()))
    };
    let is_reached = bottoms.iter().any(|bottom| is_near(bottom, 1e-4))
        || samples.iter().filter(|sample| is_near(sample, 1e-12)).any(|sample| is_plain_case(&sample));
    Some((constant, is_reached))
}

/// A number to ever more significant digits, each with its text.
fn roundings(x: &Rational) -> impl Iterator<Item = (Rational, String)> {
    let magnitude =
        (i64::from(x.numer().significant_bits()) - i64::from(x.denom().significant_bits())) * 30103 / 100000;
    std::iter::successors(Some(0), |digits| Some(digits + 1 + digits / 4)).take_while(|&digits| digits < 800).map(
        move |digits| {
            let exponent = (magnitude - digits) as i32;
            let unit = Rational::from(10).pow(exponent);
            let mantissa: Integer = (x.clone() / &unit).round().into_numer_denom().0;
            let value = unit * &mantissa;
            let mut text = mantissa.to_string();
            match text.trim_start_matches('-').len() as i32 + exponent {
                _ if (0..5).contains(&exponent) || mantissa == 0 => text = value.to_string(),
                1.. if exponent < 0 => text.insert(text.len() - -exponent as usize, '.'),
                _ => text += &format!("e{exponent}"),
            }
            (value, text)
        },
    )
}

/// A value, as text, at which a number that is to be positive or not negative seems to make a truth fail.
fn failure(truth: Term, survey: &Survey, name: Var, is_strict: bool) -> Option<String> {
    let samples = survey.samples();
    let fails_at = |x: &Rational| {
        survey.range(survey.number, x).signs() == Signs::NEGATIVE && survey.range(truth, x).signs() != Signs::POSITIVE
    };
    let written = |sample: &Sample| {
        (sample.high < 0 && fails_at(&sample.at)).then(|| roundings(&sample.at).find(|x| fails_at(&x.0)))?.map(|x| x.1)
    };
    let mut simplest = Vec::from_iter(&samples);
    simplest.sort_by_key(|sample| bits(&sample.at));
    // Where the number only touches 0, the place must be exact.
    let touches = |sample: &Sample| {
        (is_strict && sample.low < 1e-4).then_some(())?;
        let Place::At(place) = place_near(&Interval::around(&sample.at, 128))? else { return None };
        let value = Context::empty().residue(survey.number.substitute(&[(name, place.apply(Re))]).equals(0), None);
        (value == Term::ONE
            && survey.range(truth.substitute(&[(name, place.apply(Re))]), &sample.at).signs() != Signs::POSITIVE)
            .then(|| as_text(&place.into()))?
    };
    let mut plain = simplest.iter().filter(|x| x.at.is_integer() && bits(&x.at) < 3 && x.low <= 0);
    (plain.find_map(|x| touches(x)).or_else(|| simplest.iter().find_map(|x| written(x))))
        .or_else(|| survey.bottoms(&samples).find_map(|bottom| written(&bottom).or_else(|| touches(&bottom))))
}

/// A value at which an inequality in one name seems to be false. A complex name runs along each axis. The search goes to
/// finer scales only if the claim has long numbers.
pub fn suspect_on_line(claim: &Claim) -> Option<Vec<(String, String)>> {
    let holds = claim.truths()?[1];
    let (&[own], &[var]) = (&claim.names()[..], &holds.free()[..]) else { return None };
    let parts = Some(holds.subterms()).filter(|parts| parts.iter().all(|part| part.node().op.bound().is_empty()))?;
    let longest = parts.iter().filter_map(|part| part.as_number()).map(|x| bits(&x) as u32).max().unwrap_or(0);
    (has_sort(var, Sort::Real) || has_sort(var, Sort::Complex)).then_some(())?;
    let name = Var::named("T".to_owned(), Sort::Real, 0);
    // A logarithm changes so slowly that it is best made the name itself.
    let t = name.term();
    let logarithm = parts.iter().find_map(|&part| {
        let (Op::Apply(Log), &[x]) = part.node().parts() else { return None };
        Some((part, Context::empty().form(x - var.term()).as_rational()?))
    });
    // Each curve as the truth along it, and the value of the claim's name.
    let along = |truth: Term, value: Term| (truth.substitute(&[(var, value)]), value);
    let mut curves = vec![along(holds, t)];
    if var.variable().sort == Sort::Complex {
        curves.push(along(holds, Term::i() * t));
    } else if let Some((part, offset)) = logarithm {
        curves.push(along(replaced(holds, &|x| (x == part).then_some(t)), t.apply(Exp) - offset));
    }
    let on_curve = |&(truth, value): &(Term, Term), depth: u32| {
        let (mut context, mut body) = (Context::empty(), truth);
        while let (Op::If, &[guard, inner, Term::ONE]) = body.node().parts() {
            let is_bound = |x: &Term| x.subterms().contains(&name.term()) && x.subterms().len() <= 6;
            (context, body) = (conjuncts(guard).into_iter().filter(is_bound).fold(context, Context::assuming), inner);
        }
        let text = conjuncts(body).into_iter().filter_map(comparison).find_map(|(number, relation)| {
            (matches!(relation, Relation::Positive | Relation::Nonnegative) && number.mentions(name)).then_some(())?;
            failure(truth, &Survey::new(context, name, number, depth), name, relation == Relation::Positive)
        })?;
        let (shape, letter) = (as_text(&value.into())?, as_text(&t.into())?);
        let is_bare = value.node().op != Op::Mul || !text.contains(' ');
        Some(vec![(own.to_owned(), shape.replace(&letter, &if is_bare { text } else { format!("({text})") }))])
    };
    let depths =
        [FIRST_DEPTH, MAX_DEPTH / 4, MAX_DEPTH].into_iter().filter(|&depth| depth <= FIRST_DEPTH.max(8 * longest));
    depths.into_iter().find_map(|depth| curves.iter().find_map(|curve| on_curve(curve, depth)))
}
