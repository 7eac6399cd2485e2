//! The curves in the table of a `show`.

use crate::array::position;
use crate::budget::Budget;
use crate::decide::{Row, Shown};
use crate::model::Entry;
use crate::report::math::symbol;
use rustc_hash::FxHashMap;

/// A parameter with fewer values is a poor axis, and an array's own axis with fewer is taken for a spin.
const ENOUGH_VALUES: usize = 4;
const MAX_POINTS: usize = 20_000;

/// Values against one parameter.
pub(super) struct Curves {
    /// The name of that parameter.
    pub across: String,
    pub curves: Vec<Curve>,
}

pub(super) struct Curve {
    /// The values of the other parameters.
    pub label: String,
    /// From left to right.
    pub points: Vec<[f64; 2]>,
}

/// One number, and the value of each name there.
struct Sample {
    place: Vec<(String, String)>,
    parts: [f64; 2],
}

/// The last numeric parameter runs across, as it does in the table, unless it has few values and another has more.
pub(super) fn curves(rows: &[Row], budget: &Budget) -> Option<Curves> {
    let samples = samples(rows)?;
    let mut numbers = FxHashMap::default();
    let mut number = |text: &String| {
        let value = || Entry::parse(text, budget).ok()?.to_float(budget).ok();
        *numbers.entry(text.clone()).or_insert_with(|| value().filter(|z| z.im == 0.0 && z.is_finite()).map(|z| z.re))
    };
    let (names, own) = (&samples.first()?.place, rows[0].0.len());
    let is_scalar = samples.len() == rows.len();
    let mut axis = |at: usize| {
        let same_name = |sample: &&Sample| sample.place.len() == names.len() && sample.place[at].0 == names[at].0;
        let xs = samples.iter().map(|sample| number(&Some(sample).filter(same_name)?.place[at].1));
        let xs: Vec<f64> = xs.collect::<Option<_>>()?;
        let distinct = xs.iter().map(|x| x.to_bits()).collect::<std::collections::BTreeSet<_>>().len();
        let needed = if is_scalar {
            2
        } else if at < own {
            3
        } else {
            ENOUGH_VALUES
        };
        // The rows and columns of a matrix are no parameters.
        let is_index = at >= own
            && names.len() > own + 1
            && xs.iter().all(|&x| x.fract() == 0.0 && (0.0..distinct as f64).contains(&x));
        (distinct >= needed && !is_index && !names[at].0.is_empty()).then_some((distinct.min(ENOUGH_VALUES), at, xs))
    };
    let (_, across, xs) = (0..names.len()).filter_map(&mut axis).max_by_key(|axis| (axis.0, axis.1))?;

    let is_complex = samples.iter().any(|sample| sample.parts[1] != 0.0);
    let (mut curves, mut places) = (Vec::new(), FxHashMap::default());
    for (sample, x) in samples.iter().zip(xs) {
        let others = sample.place.iter().enumerate().filter(|&(at, _)| at != across);
        let others = others.map(|(_, (name, value))| match name.as_str() {
            "" => value.clone(),
            name => format!("{} = {value}", symbol(name)),
        });
        let others: Vec<String> = others.collect();
        for (y, part) in
            sample.parts.into_iter().zip(if is_complex { &["real part", "imaginary part"][..] } else { &[""] })
        {
            let words = others.iter().map(String::as_str).chain([*part]).filter(|words| !words.is_empty());
            let label = words.collect::<Vec<_>>().join(", ");
            let place = *places.entry(label.clone()).or_insert_with(|| {
                curves.push(Curve { label, points: Vec::new() });
                curves.len() - 1
            });
            curves[place].points.push([x, y]);
        }
    }
    curves.iter_mut().for_each(|curve| curve.points.sort_by(|a, b| a[0].total_cmp(&b[0])));
    Some(Curves { across: symbol(&names[across].0).to_owned(), curves })
}

/// None if there are truths, matrices at only a few values, too many numbers, or one beyond the range of a double.
fn samples(rows: &[Row]) -> Option<Vec<Sample>> {
    let mut samples = Vec::new();
    for (case, value) in rows {
        let Shown::Numbers(tensor) = value else { return None };
        let is_few =
            rows.len() < ENOUGH_VALUES && !tensor.axes.iter().flatten().any(|axis| axis.labels.len() > ENOUGH_VALUES);
        if tensor.shape.len() > 1 && is_few || samples.len() + tensor.entries.len() > MAX_POINTS {
            return None;
        }
        for (offset, number) in tensor.entries.iter().enumerate() {
            let on_axes = position(offset, &tensor.shape).into_iter().zip(&tensor.axes).map(|(at, axis)| match axis {
                Some(axis) => (axis.name.clone(), axis.labels[at].clone()),
                None => (String::new(), format!("entry {at}")),
            });
            let parts = [number.ball.re(), number.ball.im()]
                .map(|part| if part.excludes_zero() { part.mid_f64() } else { 0.0 });
            let is_held =
                parts.iter().all(|part| part.abs() < 1e300) && (parts != [0.0; 2] || !number.ball.excludes_zero());
            samples.push(is_held.then(|| Sample { place: case.iter().cloned().chain(on_axes).collect(), parts })?);
        }
    }
    Some(samples)
}
