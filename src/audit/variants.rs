//! The programs that are one change away from the right one: in the model or the formula, the Hamiltonian, the inputs, or the
//! order of the outputs. [`maps`](super::maps) has the changes to their values.

use super::derived::Warp;
use super::diagnosis::Case;
use super::hamiltonian::{Hamiltonian, Probe};
use super::outputs::Output;
use super::{Derived, Diagnosis, Of, Point, Reference, Rows, State, Subject, middle};
use crate::budget::Budget;
use crate::model::{Block, Entry, Layout, Model, Part, Place, Quantity, Rbm};
use crate::number::{Function, Rational};
use crate::syntax::Expr;
use num_complex::Complex64;
use std::sync::Arc;

/// About how many operations on balls all the guesses may take that need a new state, or a new full sum.
const EFFORT: f64 = (1 << 23) as f64;
/// The parts of a formula that are changed, from the outside in.
const FORMULA_PARTS: usize = 48;

pub(super) struct Variant<'a> {
    pub diagnosis: Diagnosis,
    pub change: Change<'a>,
    pub rank: Rank,
    /// The bits that were fitted to the outputs.
    pub fitted: f64,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Rank {
    /// No change.
    Ours,
    /// One that is common enough to be tried with a numerical fault too.
    Convention,
    Single,
    /// A function of the value, and a factor.
    Double,
}

type RowsChange = Box<dyn Fn(&Rows) -> Rows + Send + Sync>;
type OutputsChange = Box<dyn Fn(&[Output]) -> Vec<Output> + Send + Sync>;

pub(super) enum Change<'a> {
    /// The program computes this, perhaps of other inputs.
    Subject(Subject, Option<RowsChange>),
    /// Gives the outputs as they would be in our convention.
    Outputs(OutputsChange),
    /// Gives the reference for the output at a place, as one for this quantity.
    Values(Option<Quantity>, Box<dyn Fn(usize) -> Reference + Send + Sync + 'a>),
}

/// A variant that is made when its turn comes, if it applies.
pub(super) type Guess<'a> = Box<dyn Fn(&Budget) -> Option<Variant<'a>> + Send + Sync + 'a>;

type ModelChange = Box<dyn Fn(&mut Model) + Send + Sync>;
type SharedChange = Arc<dyn Fn(&[Output]) -> Vec<Output> + Send + Sync>;
type Edit<T> = fn(&mut T);
type EntryEdit = fn(&Entry) -> Entry;
type PartEdit = fn(Expr) -> Expr;

/// A change to each number of some parts.
const EDITS: [(&str, &str, EntryEdit); 6] = [
    ("dropped-part", "left out", |_| Entry::ZERO),
    ("negated-part", "negated", Entry::negated),
    ("scaled-part", "doubled", |entry| entry.times(&2.into())),
    ("scaled-part", "halved", |entry| entry.times(&Rational::new(1, 2))),
    ("conjugated-part", "conjugated", Entry::conj),
    ("real-weights", "taken without imaginary parts", |entry| {
        entry.fraction().map_or_else(|| entry.apply(Function::Re), |z| z.re.clone().into())
    }),
];

impl<'a> Variant<'a> {
    pub fn new(name: &'static str, detail: impl Into<String>, rank: Rank, change: Change<'a>) -> Self {
        Variant { diagnosis: Diagnosis::new(name, detail), change, rank, fitted: 0.0 }
    }
}

impl<'a> Case<'a> {
    /// Every change that could apply, with none first. `failed` lists the failing outputs, the worst first.
    pub fn guesses<'b>(&'b self, points: &'b [Point], failed: &'b [usize]) -> Vec<Guess<'b>> {
        let mut guesses = self.of_order();
        guesses.extend(self.of_values(points, failed));
        let mut dear = self.of_hamiltonian(points, failed);
        match self.subject {
            Subject::Function(function) => guesses.extend(of_formula(function)),
            _ => dear.extend(self.of_model()),
        }
        let entries = self.subject.model().map_or(0, |state| state.model.parts().iter().map(Part::size).sum());
        let cost = 8.0 * entries as f64 + self.subject.derived().map_or(0.0, Derived::cost);
        guesses.extend(self.of_inputs().into_iter().chain(dear.into_iter().take((EFFORT / cost).max(2.0) as usize)));
        guesses
    }

    /// The subject for a changed model, unless that is the same.
    fn with_model(&self, change: impl FnOnce(&mut Model), budget: &Budget) -> Option<Subject> {
        let state = self.subject.model()?;
        let mut model = state.model.clone();
        change(&mut model);
        let mut changed =
            State::exact(Some(model).filter(|model| *model != state.model)?, state.quantity, budget).ok()?;
        changed.sector = state.sector.clone();
        Some(match self.subject.derived() {
            Some(derived) => Subject::Derived(derived.with_state(changed, budget)?.into()),
            None => Subject::State(changed.into()),
        })
    }

    fn of_model(&self) -> Vec<Guess<'_>> {
        let is_small = |state: &&State| state.model.parts().iter().map(Part::size).sum::<usize>() < EFFORT as usize;
        let Some(state) = self.subject.model().filter(is_small) else { return Vec::new() };
        let guess = |(name, detail, rank, change): (&'static str, String, Rank, ModelChange)| -> Guess {
            Box::new(move |budget| {
                Some(Variant::new(name, &detail, rank, Change::Subject(self.with_model(&change, budget)?, None)))
            })
        };
        model_changes(&state.model, state.layout).into_iter().map(guess).collect()
    }

    fn of_hamiltonian<'b>(&'b self, points: &'b [Point], failed: &[usize]) -> Vec<Guess<'b>> {
        let Some(derived) = self.subject.derived() else { return Vec::new() };
        let warps = match derived.of {
            Of::LocalEnergy => vec![
                ("inverted-ratios", "each ratio of amplitudes is upside down", Warp::Power(-1.0)),
                ("squared-ratios", "each ratio of amplitudes is squared", Warp::Power(2.0)),
                ("rooted-ratios", "each ratio of amplitudes is replaced by its square root", Warp::Power(0.5)),
                ("phaseless-ratios", "each ratio of amplitudes is replaced by its modulus", Warp::Modulus),
                ("conjugated-ratios", "each ratio of amplitudes is conjugated", Warp::Conjugate),
            ],
            Of::Variance | Of::EnergyGradient | Of::GeometricTensor => {
                vec![("uncentred", "the product of the means is not subtracted", Warp::Uncentred)]
            }
            _ => Vec::new(),
        };
        let variant = |name, detail: &str, derived: Derived| {
            Variant::new(name, detail, Rank::Single, Change::Subject(Subject::Derived(derived.into()), None))
        };
        let warped =
            |(name, detail, warp)| -> Guess { Box::new(move |_| Some(variant(name, detail, derived.with_warp(warp)))) };
        let mut guesses = Vec::from_iter(warps.into_iter().map(warped));
        let (Some(hamiltonian), at) = (&derived.hamiltonian, failed[0]) else { return guesses };
        for slip in hamiltonian.slips(false) {
            guesses.push(Box::new(move |budget| {
                let under = |other: &Hamiltonian| {
                    let found = derived.with_hamiltonian(other.clone()).references(
                        &self.rows.select(&[at]),
                        self.judge.float.unit_roundoff(),
                        budget,
                    );
                    if let Reference::Known { value, .. } = &found.ok()?[0] { Some(middle(value)) } else { None }
                };
                let (output, expected) = (self.outputs[at].value, middle(&points[at].expected));
                let probe = Probe { output, expected, allowance: points[at].allowance, under: &under };
                let (changed, diagnosis, fitted) = hamiltonian.after(&slip, &probe)?;
                Some(Variant {
                    fitted,
                    ..variant(diagnosis.name, &diagnosis.detail, derived.with_hamiltonian(changed))
                })
            }));
        }
        guesses
    }

    fn of_inputs(&self) -> Vec<Guess<'_>> {
        let mut guesses: Vec<Guess> = Vec::new();
        let sites = self.rows.shape.last().copied().unwrap_or(1);
        let orders: [(_, _, Edit<[Complex64]>); 3] = [
            ("reversed-sites", "each row is read from its other end", <[_]>::reverse),
            ("shifted-sites", "each row is rolled one site to the left", |row| row.rotate_left(1)),
            ("shifted-sites", "each row is rolled one site to the right", |row| row.rotate_right(1)),
        ];
        for (name, detail, reorder) in orders.into_iter().take(if sites > 2 { 3 } else { sites - 1 }) {
            let change = move |rows: &Rows| {
                let mut entries = rows.entries().to_vec();
                entries.chunks_mut(sites).for_each(reorder);
                rows.like(entries)
            };
            guesses.push(Box::new(move |_| {
                Some(Variant::new(
                    name,
                    detail,
                    Rank::Convention,
                    Change::Subject(self.subject.clone(), Some(Box::new(change))),
                ))
            }));
        }
        // Each input x becomes `(scale x + shift)/denominator`, and so do the values of a model's spins if they are relabelled.
        let mut add = |name, detail: &'static str, [scale, shift, denominator]: [i64; 3], relabels: bool| {
            let (scale, shift) = (Rational::new(scale, denominator), Rational::new(shift, denominator));
            guesses.push(Box::new(move |budget| {
                let relabel = |model: &mut Model| {
                    let layers = match model {
                        Model::Jastrow(jastrow) => vec![&mut jastrow.spins],
                        Model::OneHot(_) => Vec::new(),
                        _ => model.machines_mut().into_iter().map(|rbm| &mut rbm.layers[0]).collect(),
                    };
                    let values = layers.into_iter().flat_map(|layer| &mut layer.values).flatten();
                    values.for_each(|value| *value = &(&*value * &scale) + &shift);
                };
                let subject =
                    relabels.then(|| self.with_model(relabel, budget)).flatten().unwrap_or(self.subject.clone());
                let (scale, shift) = (scale.to_f64(), shift.to_f64());
                let change = move |rows: &Rows| rows.like(rows.entries().iter().map(|x| x * scale + shift));
                Some(Variant::new(name, detail, Rank::Convention, Change::Subject(subject, Some(Box::new(change)))))
            }));
        };
        let all_in = |values: [f64; 2]| self.rows.entries().iter().all(|x| x.im == 0.0 && values.contains(&x.re));
        let values = self.subject.state().map_or(&[][..], |state| &state.values[0]);
        match values {
            _ if sites == 1 => return guesses,
            _ if all_in([0.0, 1.0]) && values.len() < 3 => {
                add("flipped-spins", "0 and 1 are exchanged", [-1, 1, 1], false);
                add("zero-one-spins", "0 and 1 are taken as -1 and 1", [2, -1, 1], true);
                add("zero-one-spins", "0 and 1 are taken as 1 and -1", [-2, 1, 1], true);
            }
            [first, .., last] if first + last != 0.0 => {
                add(
                    "flipped-spins",
                    "the values of a spin are in the opposite order",
                    [-1, (first + last) as i64, 1],
                    false,
                );
            }
            [] => add("flipped-spins", "every input has the opposite sign", [-1, 0, 1], false),
            _ => add("flipped-spins", "every spin has the opposite sign", [-1, 0, 1], false),
        }
        if all_in([-1.0, 1.0]) {
            add("zero-one-spins", "-1 and 1 are taken as 0 and 1", [1, 1, 2], true);
            add("zero-one-spins", "-1 and 1 are taken as 1 and 0", [-1, 1, 2], true);
        }
        if self.subject.state().is_some() {
            add("scaled-spins", "every spin is halved", [1, 0, 2], true);
            add("scaled-spins", "every spin is doubled", [2, 0, 1], true);
        }
        guesses
    }

    /// No change, and those that only rearrange or conjugate the outputs.
    fn of_order(&self) -> Vec<Guess<'_>> {
        let mut guesses: Vec<Guess> = Vec::new();
        let mut add = |name, detail: String, rank, change: SharedChange| {
            guesses.push(Box::new(move |_| {
                let change = change.clone();
                Some(Variant::new(name, &detail, rank, Change::Outputs(Box::new(move |outputs| change(outputs)))))
            }));
        };
        let width = self.judge.width;
        add("", String::new(), Rank::Ours, Arc::new(<[_]>::to_vec));
        let reversed = move |outputs: &[Output]| outputs.rchunks(width).flatten().copied().collect();
        add("reversed-rows", "the outputs are in the opposite order".into(), Rank::Convention, Arc::new(reversed));
        if self.outputs.iter().any(|output| output.is_complex) {
            let conjugated = |outputs: &[Output]| {
                outputs.iter().map(|&output| Output { value: output.value.conj(), ..output }).collect()
            };
            add("conjugated", "the outputs are the complex conjugates".into(), Rank::Convention, Arc::new(conjugated));
        }
        let own = [Block { name: "the value".into(), shape: self.shape.into(), places: 0..width, is_real: false }];
        let blocks = match self.subject.derived() {
            Some(derived) if derived.of == Of::GeometricTensor => &[][..],
            Some(Derived { parameters: Some(parameters), .. }) => &parameters.blocks,
            _ => &own,
        };
        for (name, detail, order) in layouts(blocks) {
            // `order` gives our place for each of theirs.
            let rearranged = move |outputs: &[Output]| {
                let mut ours = outputs.to_vec();
                (0..outputs.len()).for_each(|at| ours[at - at % order.len() + order[at % order.len()]] = outputs[at]);
                ours
            };
            add(name, detail, Rank::Single, Arc::new(rearranged));
        }
        guesses
    }
}

/// Other ways to flatten some arrays, each with our place for each of its own.
fn layouts(blocks: &[Block]) -> Vec<(&'static str, String, Vec<usize>)> {
    let by_columns = |block: &Block| -> Vec<usize> {
        let turned = Vec::from_iter(block.shape.iter().rev().copied());
        let place = |at| {
            crate::array::position(at, &turned)
                .iter()
                .rev()
                .zip(&block.shape)
                .fold(0, |place, (index, size)| place * size + index)
        };
        (0..block.places.len()).map(|at| block.places.start + place(at)).collect()
    };
    let matrices = Vec::from_iter(
        blocks
            .iter()
            .filter(|block| block.shape.iter().filter(|&&size| size > 1).count() > 1)
            .map(|block| &*block.name),
    );
    let mut layouts = Vec::new();
    if let [first, others @ ..] = &matrices[..] {
        let which = if others.is_empty() { first } else { "each array" };
        layouts.push((
            "transposed-output",
            format!("{which} is flattened by columns"),
            blocks.iter().flat_map(by_columns).collect(),
        ));
    }
    let count = if blocks.len() <= 4 { blocks.len() } else { 0 };
    for code in 0..count.pow(count as u32) {
        let order = crate::array::position(code, &vec![count; count]);
        if !order.is_sorted() && (0..count).all(|block| order.contains(&block)) {
            let names = Vec::from_iter(order.iter().map(|&block| &*blocks[block].name)).join(", ");
            let places = order.iter().flat_map(|&block| blocks[block].places.clone()).collect();
            layouts.push(("reordered-parameters", format!("the parameters come in the order {names}"), places));
        }
    }
    layouts
}

fn of_formula(function: &super::Function) -> impl Iterator<Item = Guess<'_>> {
    let edits: [(_, _, PartEdit); 4] = [
        ("dropped-part", "0", |part| Expr::from(0) * part),
        ("negated-part", "negated", |part| -part),
        ("scaled-part", "doubled", |part| Expr::from(2) * part),
        ("scaled-part", "halved", |part| part / Expr::from(2)),
    ];
    let guess = move |place: usize, (name, effect, edit)| -> Guess {
        Box::new(move |_| {
            let (changed, text) = function.with_part(place, edit)?;
            Some(Variant::new(
                name,
                format!("in the formula, a `{text}` is {effect}"),
                Rank::Single,
                Change::Subject(Subject::Function(changed), None),
            ))
        })
    };
    (0..FORMULA_PARTS).flat_map(move |place| edits.map(|edit| guess(place, edit)))
}

/// Each with its name, its words and its rank. The broader come first.
fn model_changes(model: &Model, layout: Option<Layout>) -> Vec<(&'static str, String, Rank, ModelChange)> {
    let (parts, mut changes) = (model.parts(), Vec::<(_, String, _, ModelChange)>::new());
    let each_machine = |change: fn(&mut Rbm)| -> ModelChange {
        Box::new(move |model| model.machines_mut().into_iter().for_each(change))
    };
    let of_kind =
        |is_wanted: fn(Place) -> bool| Vec::from_iter(parts.iter().filter(|part| is_wanted(part.place)).cloned());
    let mut groups = vec![
        ("every parameter is".to_owned(), parts.clone()),
        ("both biases are".into(), of_kind(|place| matches!(place, Place::Bias(..)))),
        ("every field is".into(), of_kind(|place| matches!(place, Place::Weights(..) | Place::Bias(_, 1..)))),
    ];
    groups.retain(|(_, members)| members.len() > 1);
    groups.extend(parts.iter().map(|part| (format!("{} is", part.words), vec![part.clone()])));
    if !model.machines().is_empty() {
        let other = if layout == Some(Layout::HiddenVisible) { "visible-hidden" } else { "hidden-visible" };
        let transposed = format!("the weights are read as {other}");
        let conventions: [(_, &str, Edit<Rbm>); 4] = [
            ("transposed-weights", &transposed, |rbm| transpose(rbm, false)),
            ("transposed-weights", &transposed, |rbm| transpose(rbm, true)),
            ("swapped-biases", "the visible and hidden biases are exchanged", swap_biases),
            ("other-hidden-spins", "cosh(x) and 1 + exp(x) are exchanged", exchange_hidden_values),
        ];
        changes.extend(
            conventions.map(|(name, detail, change)| (name, detail.into(), Rank::Convention, each_machine(change))),
        );
        let ends: [(&str, Edit<Rbm>); 4] = [
            ("the first hidden spin is left out", |rbm| clear_spin(rbm, 1, 0)),
            ("the last hidden spin is left out", |rbm| clear_spin(rbm, 1, rbm.layers[1].bias.len() - 1)),
            ("the first site is left out of the fields", |rbm| clear_spin(rbm, 0, 0)),
            ("the last site is left out of the fields", |rbm| clear_spin(rbm, 0, rbm.layers[0].bias.len() - 1)),
        ];
        changes
            .extend(ends.map(|(detail, change)| ("dropped-part", detail.into(), Rank::Single, each_machine(change))));
    }
    let is_complex =
        |part: &Part| model.part(part.place).iter().any(|entry| entry.fraction().is_none_or(|z| !z.im.is_zero()));
    let is_even = |rbm: &&Rbm| {
        rbm.layers.iter().flat_map(|layer| &layer.values).all(|own| own[0].to_f64() == -own[own.len() - 1].to_f64())
    };
    let are_even = model.machines().iter().all(is_even);
    for (words, members) in groups {
        let are = |is_wanted: fn(Place) -> bool| members.iter().all(|part| is_wanted(part.place));
        let (are_biases, are_factors) = (
            are(|place| matches!(place, Place::Bias(..))),
            are(|place| matches!(place, Place::Tensor(_) | Place::End(_))),
        );
        let places = Vec::from_iter(members.iter().map(|part| part.place));
        // To scale a factor of the amplitude is to change its constant.
        let edits = &EDITS[if are_factors { 4 } else { 0 }..if members.iter().any(is_complex) { 6 } else { 4 }];
        for &(name, effect, edit) in edits {
            let (name, rank) = match name {
                "dropped-part" if are_biases => ("missing-bias", Rank::Convention),
                // That is to flip every spin.
                "negated-part" if are_biases && members.len() > 1 && are_even => continue,
                // That would mostly just conjugate the outputs, or would leave nothing of the model.
                "conjugated-part" if members.len() > 1 || parts.len() == 1 => continue,
                "dropped-part" if members.len() == parts.len() => continue,
                _ => (name, Rank::Single),
            };
            let places = places.clone();
            let change = move |model: &mut Model| {
                places.iter().for_each(|&place| model.set_part(place, model.part(place).iter().map(edit).collect()))
            };
            changes.push((name, format!("{words} {effect}"), rank, Box::new(change)));
        }
        if matches!(model, Model::Mps(_)) {
            let squares = Vec::from_iter(
                members.into_iter().filter(|part| matches!(part.shape[..], [_, left, right] if left == right)),
            );
            let change = move |model: &mut Model| {
                for Part { place, shape, .. } in &squares {
                    let matrices = model.part(*place);
                    model.set_part(
                        *place,
                        matrices.chunks(shape[1] * shape[2]).flat_map(|matrix| turned(matrix, shape[1])).collect(),
                    );
                }
            };
            let words = words.replace("every parameter", "each square tensor");
            changes.push((
                "transposed-weights",
                format!("{words} read with its bonds exchanged"),
                Rank::Single,
                Box::new(change),
            ));
        }
    }
    changes
}

/// The row-major matrix of so many rows whose transpose has these entries.
fn turned(entries: &[Entry], rows: usize) -> Vec<Entry> {
    let columns = entries.len() / rows;
    (0..entries.len()).map(|place| entries[place % columns * rows + place / columns].clone()).collect()
}

/// Reads the memory of each matrix with its axes exchanged, or undoes that. For a square one the two are the same.
fn transpose(rbm: &mut Rbm, undoes: bool) {
    for (k, weights) in rbm.weights.iter_mut().enumerate() {
        *weights =
            turned(&Vec::from_iter(weights.iter().cloned()), rbm.layers[k + usize::from(undoes)].bias.len()).into();
    }
}

/// With different sizes, the hidden bias is read first from the two laid end to end.
fn swap_biases(rbm: &mut Rbm) {
    let mut both = [rbm.layers[0].bias.clone(), rbm.layers[1].bias.clone()].concat();
    rbm.layers[0].bias = both.split_off(rbm.layers[1].bias.len());
    rbm.layers[1].bias = both;
}

/// Averaged signs become summed bits, and any other hidden spins averaged signs.
fn exchange_hidden_values(rbm: &mut Rbm) {
    let (hidden, signs) = (&mut rbm.layers[1].values, vec![Rational::ONE, (-1).into()]);
    let are_signs = hidden[0].iter().all(|value| signs.contains(value));
    hidden.fill(if are_signs { vec![Rational::ZERO, Rational::ONE] } else { signs });
    let mean = Rational::new(1, 2).pow(hidden.len() as u64).unwrap_or(Rational::ONE);
    rbm.factor = if are_signs { Entry::ONE } else { mean.into() };
}

/// Takes away the weights of a spin in one of the first two layers, and the bias of a hidden one.
fn clear_spin(rbm: &mut Rbm, layer: usize, spin: usize) {
    let columns = rbm.layers[1].bias.len();
    let kept = |(at, weight): (usize, &Entry)| {
        if [at / columns, at % columns][layer] == spin { Entry::ZERO } else { weight.clone() }
    };
    rbm.weights[0] = rbm.weights[0].iter().enumerate().map(kept).collect();
    if layer == 1 {
        rbm.layers[1].bias[spin] = Entry::ZERO;
    }
}
