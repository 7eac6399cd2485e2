//! A machine or an MPS as an `.npz` file of the nearest doubles, with a bound on what rounding changed.

use super::Refusal;
use crate::array::{Floats, npz};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Model, Mps, Rbm, SIGNATURE, Tensor, Values, reserve};
use crate::number::{Ball, Function, Rational, RealBall};
use certensor_dense::{Dense, Magnitude};
use num_complex::Complex64;
use serde_json::json;

const PREC: u32 = 128;

/// An array of doubles, and at least the distance of each from the number that it stands for.
struct Rounded {
    name: String,
    doubles: Floats,
    changes: Vec<Magnitude>,
}

/// The bytes of the file, and what is certified of it, a line for each.
pub fn to_arrays(model: &Model, sector: Option<&Rational>, budget: &Budget) -> Result<(Vec<u8>, Vec<String>), Refusal> {
    let refuse = |reason: &str| Err(Refusal::Input(format!("{reason}, so no .npz file holds it; write JSON")));
    reserve(512 * model.parts().iter().map(|part| part.size() as u128).sum::<u128>(), budget)?;
    let sites = model.visible();
    let mut said = json!({"sites": sites.len(), "sector": sector.map(ToString::to_string)});
    let counts = |values: &Values| values.iter().enumerate().all(|(index, value)| value.to_usize() == Some(index));
    if sites.iter().all(|values| *values == sites[0]) {
        said["spins"] = sites[0].iter().map(ToString::to_string).collect();
    } else if !(matches!(model, Model::Mps(_)) && sites.iter().all(counts)) {
        return refuse("the sites of this state have different values");
    }
    let (arrays, effect, contents) = match model {
        Model::Mps(mps) => {
            said["axes"] = "plr".into();
            let arrays = chain(mps, budget)?;
            let effect = format!("the state by at most {} in the 2-norm", bound(of_chain(&arrays, budget)?));
            (arrays, effect, "a tensor A0, A1, ... for each site, with the axes [physical, left, right]")
        }
        Model::Rbm(rbm) if rbm.layers.len() == 2 && rbm.layers[1].values.iter().all(|values| values.len() == 2) => {
            let arrays = machine(rbm, budget)?;
            let share = bound(of_machine(&arrays, &sites[0]));
            let effect = format!("each amplitude by at most {share} of the sum of the moduli of its terms");
            (arrays, effect, "a, b and W, for exp(s @ a) prod(cosh(s @ W + b))")
        }
        Model::Rbm(_) => return refuse("this machine has several hidden layers, or a hidden spin without two values"),
        _ => return refuse("this is neither an RBM nor an MPS"),
    };
    let most = arrays.iter().flat_map(|array| &array.changes).copied().fold(Magnitude::ZERO, Magnitude::max);
    let is_needed = |array: &Rounded| array.name != "factor" || array.doubles.get(0) != Complex64::ONE;
    let arrays = Vec::from_iter(arrays.into_iter().filter(is_needed).map(|array| (array.name, array.doubles)));
    let has_factor = arrays.iter().any(|array| array.0 == "factor");
    let notes = vec![
        format!("arrays: {contents}{}", if has_factor { ", times `factor`" } else { "" }),
        match most == Magnitude::ZERO {
            true => "certified: rounding changed nothing, since every number is a double".into(),
            false => format!("certified: rounding changed no number by more than {}, and {effect}", bound(most)),
        },
    ];
    Ok((npz(&arrays, format!("{SIGNATURE}{said}")).map_err(|error| error.to_string())?, notes))
}

/// Two digits that are no less.
fn bound(size: Magnitude) -> String {
    format!("{:.1e}", size.to_f64() * 1.06)
}

fn rounded(name: &str, shape: &[usize], entries: &[Entry], budget: &Budget) -> Result<Rounded, Refusal> {
    let (mut doubles, mut changes) = (Vec::new(), Vec::new());
    for entry in entries {
        budget.poll()?;
        let ball = entry.enclose(PREC, budget)?;
        let nearest = |part: &RealBall| if part.excludes_zero() { part.mid_f64() } else { 0.0 };
        let double = Complex64::new(nearest(ball.re()), nearest(ball.im()));
        if !double.is_finite() || name == "factor" && !double.norm().is_normal() {
            return Err(Refusal::Input(format!("a number of `{name}` is beyond the range of doubles; write JSON")));
        }
        changes
            .push(ball.sub(&Ball::new(RealBall::from_f64(double.re), RealBall::from_f64(double.im)), PREC).magnitude());
        doubles.push(double);
    }
    Ok(Rounded { name: name.into(), doubles: Floats::narrowest(shape.into(), &doubles), changes })
}

/// `a`, `b`, `W` and `factor`. A hidden spin with the values `c ± r` gives `2 exp(c x) cosh(r x)` for its field x.
fn machine(rbm: &Rbm, budget: &Budget) -> Result<Vec<Rounded>, Refusal> {
    let ([visible, hidden], half) = ([&rbm.layers[0], &rbm.layers[1]], Rational::new(1, 2));
    let (rows, columns) = (visible.bias.len(), hidden.bias.len());
    let centre = |j: usize| &(&hidden.values[j][0] + &hidden.values[j][1]) * &half;
    let radius = |j: usize| (&(&hidden.values[j][0] - &hidden.values[j][1]) * &half).abs();
    let weights = Vec::from_iter(rbm.weights[0].iter());
    let shift = |line: &[&Entry]| Entry::sum(line.iter().enumerate().map(|(j, entry)| entry.times(&centre(j))));
    let a =
        Vec::from_iter(visible.bias.iter().zip(weights.chunks(columns)).map(|(bias, line)| bias.plus(&shift(line))));
    let b = Vec::from_iter(hidden.bias.iter().enumerate().map(|(j, bias)| bias.times(&radius(j))));
    let w = Vec::from_iter(weights.iter().enumerate().map(|(at, weight)| weight.times(&radius(at % columns))));
    let twos = Rational::from(2).pow(columns as u64)?;
    let factor = Entry::product([rbm.factor.times(&twos), shift(&Vec::from_iter(&hidden.bias)).apply(Function::Exp)]);
    [("a", vec![rows], a), ("b", vec![columns], b), ("W", vec![rows, columns], w), ("factor", vec![], vec![factor])]
        .iter()
        .map(|(name, shape, entries)| rounded(name, shape, entries, budget))
        .collect()
}

/// The exponent of a term moves by at most `d`, the sum of each change times the greatest spin that it meets, and the
/// factor by the share `r` of its double. So the term moves by at most `(1 + r) exp(d) - 1 <= exp(d + r) - 1` of itself.
fn of_machine(arrays: &[Rounded], values: &Values) -> Magnitude {
    let spin =
        values.iter().map(|value| Ball::from_rational(value, PREC).magnitude()).fold(Magnitude::ZERO, Magnitude::max);
    let [a, b, w, factor] = [0, 1, 2, 3].map(|at| arrays[at].changes.iter().fold(Magnitude::ZERO, |sum, &x| sum + x));
    let exponent = (a + w) * spin + b + factor * Magnitude::from(1.001 / arrays[3].doubles.get(0).norm());
    Ball::real(RealBall::within(exponent)).apply(Function::Exp, PREC).sub(&Ball::one(), PREC).magnitude()
}

/// A tensor for each site, with any boundary vectors taken into the first and the last, and then the factor.
fn chain(mps: &Mps, budget: &Budget) -> Result<Vec<Rounded>, Refusal> {
    let sites = mps.values.len();
    reserve(512 * (0..sites).map(|site| mps.tensor(site).entries.len() as u128).sum::<u128>(), budget)?;
    let mut tensors = Vec::from_iter((0..sites).map(|site| mps.tensor(site).clone()));
    if let Some([left, right]) = &mps.ends {
        tensors[0] = closed(&tensors[0], 1, left);
        tensors[sites - 1] = closed(&tensors[sites - 1], 2, right);
    }
    let each =
        tensors.iter().enumerate().map(|(k, tensor)| rounded(&format!("A{k}"), &tensor.shape, &tensor.entries, budget));
    each.chain([rounded("factor", &[], std::slice::from_ref(&mps.factor), budget)]).collect()
}

/// A tensor with a vector on one of its axes, which is left with the size 1.
fn closed(tensor: &Tensor, axis: usize, vector: &[Entry]) -> Tensor {
    let (mut shape, stride) = (tensor.shape, tensor.shape[axis + 1..].iter().product::<usize>());
    shape[axis] = 1;
    let entry = |at: usize| {
        let line = tensor.entries[at / stride * stride * vector.len() + at % stride..].iter().step_by(stride);
        Entry::sum(line.zip(vector).map(|(a, b)| Entry::product([a.clone(), b.clone()])))
    };
    Tensor { shape, entries: (0..shape.iter().product()).map(entry).collect() }
}

/// Let a tensor map its right bond to its other axes, with the norm t, and let its change have the norm e. For each value
/// of the outer bond the state is a product of such maps, and so moves by at most `prod(t + e) - prod(t)`.
fn of_chain(arrays: &[Rounded], budget: &Budget) -> Result<Magnitude, Stop> {
    let (mut product, mut change) = (Magnitude::from(arrays[0].doubles.shape[1] as f64), Magnitude::ZERO);
    for Rounded { doubles, changes, .. } in arrays {
        let columns = doubles.shape.last().copied().unwrap_or(1);
        let map = Dense::from_floats([1, changes.len() / columns, columns], &doubles.re, doubles.im.as_deref());
        let t = map.spectral_norm(&|| budget.poll().is_ok()).ok_or(Stop::Time)? + map.radius();
        let e = changes.iter().fold(Magnitude::ZERO, |sum, &x| sum + x * x).sqrt();
        (product, change) = (product * t, change * (t + e) + product * e);
    }
    Ok(change)
}
