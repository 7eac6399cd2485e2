//! Other conventions that a program may have followed.

use super::outputs::Output;
use super::{Diagnosis, Rows, State, Subject};
use crate::model::{Entry, Layout, Model, Rbm};
use crate::number::Rational;

/// One other convention.
pub(super) struct Variant {
    pub diagnosis: Diagnosis,
    pub change: Change,
}

pub(super) enum Change {
    None,
    ReversedRows,
    Conjugated,
    ReversedSites,
    /// Each input x becomes `scale * x + shift`, and so do the values of a model's spins if `relabels`.
    Spins {
        scale: Rational,
        shift: Rational,
        relabels: bool,
    },
    /// Each machine is changed.
    Weights(fn(&mut Rbm)),
}

impl Change {
    /// The inputs as such a program sees them.
    pub fn rows(&self, rows: &Rows) -> Rows {
        match self {
            Change::ReversedSites => rows.like(rows.iter().flat_map(|row| row.iter().rev()).copied()),
            Change::Spins { scale, shift, .. } => {
                let (scale, shift) = (scale.to_f64(), shift.to_f64());
                rows.like(rows.entries.iter().map(|x| x * scale + shift))
            }
            _ => rows.clone(),
        }
    }

    /// The outputs as they would be in our convention.
    pub fn outputs(&self, outputs: &[Output]) -> Vec<Output> {
        match self {
            Change::ReversedRows => outputs.iter().rev().copied().collect(),
            Change::Conjugated => {
                outputs.iter().map(|&output| Output { value: output.value.conj(), ..output }).collect()
            }
            _ => outputs.to_vec(),
        }
    }

    /// Whether the references stay as they are.
    pub fn is_in_outputs(&self) -> bool {
        matches!(self, Change::None | Change::ReversedRows | Change::Conjugated)
    }

    /// The model as such a program sees it, if that differs.
    pub fn model(&self, model: &Model) -> Option<Model> {
        let mut changed = model.clone();
        match (self, &mut changed) {
            (Change::Weights(change), model) => machines(model).into_iter().for_each(change),
            (Change::Spins { scale, shift, relabels: true }, model) => {
                let layers = match model {
                    Model::Jastrow(jastrow) => vec![&mut jastrow.spins],
                    _ => machines(model).into_iter().map(|rbm| &mut rbm.layers[0]).collect(),
                };
                let values = layers.into_iter().flat_map(|layer| &mut layer.values).flatten();
                values.for_each(|value| *value = &(&*value * scale) + shift);
            }
            _ => {}
        }
        Some(changed).filter(|changed| changed != model)
    }
}

fn machines(model: &mut Model) -> Vec<&mut Rbm> {
    match model {
        Model::Rbm(rbm) => vec![rbm],
        Model::Powers(powers) => powers.iter_mut().map(|power| &mut power.rbm).collect(),
        _ => Vec::new(),
    }
}

/// The conventions that could apply, with ours first.
pub(super) fn variants(subject: &Subject, rows: &Rows) -> Vec<Variant> {
    let mut variants = Vec::new();
    let mut add = |name, detail: &str, change| {
        variants.push(Variant { diagnosis: Diagnosis { name, detail: detail.into(), threshold: None }, change })
    };
    add("", "", Change::None);
    if let Some(State { model: Model::Rbm(_) | Model::Powers(_), layout, .. }) = subject.state() {
        let other = if *layout == Some(Layout::HiddenVisible) { "visible-hidden" } else { "hidden-visible" };
        let detail = format!("the weights are read as {other}");
        add("transposed-weights", &detail, Change::Weights(|rbm| transpose(rbm, false)));
        add("transposed-weights", &detail, Change::Weights(|rbm| transpose(rbm, true)));
        add("swapped-biases", "the visible and hidden biases are exchanged", Change::Weights(swap_biases));
        add("missing-bias", "the visible bias is left out", Change::Weights(|rbm| clear_biases(rbm, 0..1)));
        add("missing-bias", "the hidden bias is left out", Change::Weights(|rbm| clear_biases(rbm, 1..usize::MAX)));
        add("missing-bias", "both biases are left out", Change::Weights(|rbm| clear_biases(rbm, 0..usize::MAX)));
    }
    add("reversed-rows", "the outputs are in the opposite order", Change::ReversedRows);
    if rows.width() > 1 {
        add("reversed-sites", "each row is read from its other end", Change::ReversedSites);
        let spins = |scale, shift, denominator, relabels| Change::Spins {
            scale: Rational::new(scale, denominator),
            shift: Rational::new(shift, denominator),
            relabels,
        };
        let all_in = |values: [f64; 2]| rows.entries.iter().all(|x| x.im == 0.0 && values.contains(&x.re));
        if all_in([0.0, 1.0]) {
            add("flipped-spins", "0 and 1 are exchanged", spins(-1, 1, 1, false));
            add("zero-one-spins", "0 and 1 are taken as -1 and 1", spins(2, -1, 1, true));
            add("zero-one-spins", "0 and 1 are taken as 1 and -1", spins(-2, 1, 1, true));
        } else {
            add("flipped-spins", "every spin has the opposite sign", spins(-1, 0, 1, false));
        }
        if all_in([-1.0, 1.0]) {
            add("zero-one-spins", "-1 and 1 are taken as 0 and 1", spins(1, 1, 2, true));
            add("zero-one-spins", "-1 and 1 are taken as 1 and 0", spins(-1, 1, 2, true));
        }
    }
    add("conjugated", "the outputs are the complex conjugates", Change::Conjugated);
    variants
}

/// Reads the memory of each matrix with its axes exchanged, or undoes that. For a square one the two are the same.
fn transpose(rbm: &mut Rbm, undoes: bool) {
    for (weights, layer) in rbm.weights.iter_mut().zip(&rbm.layers) {
        let (rows, columns) = (layer.bias.len(), weights.len() / layer.bias.len());
        let (rows, columns) = if undoes { (columns, rows) } else { (rows, columns) };
        *weights = (0..weights.len()).map(|place| weights[place % columns * rows + place / columns].clone()).collect();
    }
}

/// With different sizes, the hidden bias is read first from the two laid end to end.
fn swap_biases(rbm: &mut Rbm) {
    let mut both = [rbm.layers[0].bias.clone(), rbm.layers[1].bias.clone()].concat();
    rbm.layers[0].bias = both.split_off(rbm.layers[1].bias.len());
    rbm.layers[1].bias = both;
}

fn clear_biases(rbm: &mut Rbm, layers: std::ops::Range<usize>) {
    rbm.layers.iter_mut().take(layers.end).skip(layers.start).for_each(|layer| layer.bias.fill(Entry::ZERO));
}
