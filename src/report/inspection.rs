//! The findings of `inspect`, as text and as JSON.

use super::json;
use super::network;
use super::text::{self, one_line};
use crate::decide::Number;
use crate::inspect::{Chain, DIGITS, Hidden, Inspection, Norm, Physics, Rank, Spins, Structure, Weights};
use crate::model::{Conventions, set};
use crate::number::{Ball, RealBall};
use serde::Serialize;

/// A longer list is cut in the text form.
const LONGEST_LIST: usize = 24;
/// Enough to judge a double by.
const ENERGY_DIGITS: u32 = 17;

/// A line for each finding.
pub fn text(inspection: &Inspection, physics: &Physics, conventions: &Conventions) -> String {
    let rows = rows(inspection, physics, conventions);
    let width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {}\n", one_line(value))).collect()
}

/// Each finding with its label.
pub fn rows(inspection: &Inspection, physics: &Physics, conventions: &Conventions) -> Vec<(String, String)> {
    let mut rows = vec![("model".to_owned(), conventions.to_string()), ("visible".into(), spins(&inspection.visible))];
    match &inspection.structure {
        Structure::Rbm(layers) => rows.extend(hidden(layers)),
        Structure::Powers(powers) => {
            for (at, (exponent, layers)) in (1..).zip(powers) {
                rows.push((format!("machine {at}"), format!("to the power {exponent}")));
                rows.extend(hidden(layers).into_iter().map(|(label, value)| (format!("  {label}"), value)));
            }
        }
        Structure::Jastrow(couplings, total) => {
            rows.push(("couplings".into(), weights(couplings)));
            rows.extend(total.iter().map(|total| ("total spin".into(), total.to_string())));
        }
        Structure::Network(found) => drop(rows.splice(1.., network::rows(found))),
        Structure::Mps(Chain { is_ring, bonds, ranks }) => {
            let form = if *is_ring { "a ring" } else { "an open chain" };
            let (tensors, bonds) = match ranks.len() {
                1 => ("1 for every site".to_owned(), &bonds[..1]),
                count => (count.to_string(), &bonds[..]),
            };
            let matrices = |ranks: &Vec<Rank>| format!("[{}]", list(ranks.iter().map(Rank::to_string)));
            rows.push(("tensors".into(), format!("{tensors}, in {form}")));
            rows.push(("bonds".into(), list(bonds.iter().map(usize::to_string))));
            rows.push(("ranks".into(), list(ranks.iter().map(matrices))));
        }
    }
    rows.push(("parameters".into(), inspection.parameters.to_string()));
    let norm = match &inspection.norm {
        Norm::Certified(number) => enclosed(number),
        Norm::OutOfReach(reason) => format!("out of reach: {reason}"),
        Norm::Undecided(reason) => format!("undecided: {reason}"),
    };
    rows.push(("norm".into(), norm));
    if let Structure::Network(found) = &inspection.structure {
        rows.extend(network::data_rows(found));
    }
    rows.extend(physics_rows(physics).into_iter().map(|(label, value)| (label.into(), value)));
    rows
}

fn physics_rows(Physics { moments, basis, entanglement }: &Physics) -> Vec<(&'static str, String)> {
    let decimal = |ball: &RealBall, digits: u32| Ball::real(ball.clone()).decimal(digits).to_string();
    let mut rows = Vec::from_iter(
        basis.map(|count| ("basis", format!("the state is normalised on the operator's {count} states"))),
    );
    match moments {
        Some(Ok([energy, variance])) => {
            rows.extend([("energy", decimal(energy, ENERGY_DIGITS)), ("variance", decimal(variance, DIGITS))])
        }
        Some(Err(reason)) => rows.push(("energy", format!("undecided: {reason}"))),
        None => {}
    }
    match entanglement {
        Some(Ok((entropies, canonical))) => {
            let brief =
                |entropy: &RealBall| Ball::real(entropy.clone()).rounded(6).unwrap_or_else(|| decimal(entropy, 6));
            rows.push(("entropies", list(entropies.iter().map(brief))));
            let greatest = entropies.iter().enumerate().max_by(|a, b| a.1.mid_f64().total_cmp(&b.1.mid_f64()));
            rows.extend(
                greatest
                    .map(|(site, entropy)| ("  greatest", format!("{}, after site {site}", decimal(entropy, DIGITS)))),
            );
            let [left, right, distance] =
                [&canonical.left, &canonical.right, &canonical.distance].map(|ball| decimal(ball, 3));
            rows.push((
                "canonical",
                format!(
                    "off by {distance} around site {}; from left-canonical {left}, from right-canonical {right}",
                    canonical.centre
                ),
            ));
        }
        Some(Err(reason)) => rows.push(("entropies", format!("undecided: {reason}"))),
        None => {}
    }
    rows
}

/// An enclosure, after the exact form if that is short.
pub(super) fn enclosed(number: &Number) -> String {
    let enclosure = number.ball.decimal(DIGITS).to_string();
    let formula = super::formula(number).filter(|form| form.len() <= super::LONGEST_FORMULA && *form != enclosure);
    formula.map_or(enclosure.clone(), |formula| format!("{formula} = {enclosure}"))
}

pub(super) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(LONGEST_LIST + 1).map(|more| format!("and {} more", more + 1));
    items.take(LONGEST_LIST).chain(more).collect::<Vec<_>>().join(", ")
}

fn spins(spins: &Spins) -> String {
    list(spins.iter().map(|(count, values)| format!("{} in {}", text::counted(*count, "spin"), set(values))))
}

fn hidden(layers: &[Hidden]) -> Vec<(String, String)> {
    let label = |word, at| if layers.len() == 1 { String::from(word) } else { format!("{word} {at}") };
    let rows = |(at, layer): (usize, &Hidden)| {
        [(label("hidden", at), spins(&layer.spins)), (label("weights", at), weights(&layer.weights))]
    };
    (1..).zip(layers).flat_map(rows).collect()
}

fn weights(Weights { shape: [rows, columns], nonzero, rank }: &Weights) -> String {
    format!("{rows} x {columns}, {nonzero} not 0, rank {rank}")
}

#[derive(Serialize)]
struct Inspected<'a> {
    schema: u32,
    kind: &'static str,
    model: String,
    parameters: usize,
    visible: Layer,
    /// A network's file leaves nothing to convention.
    #[serde(flatten)]
    reading: Option<Reading<'a>>,
    #[serde(flatten)]
    parts: Parts<'a>,
    norm: Option<json::Number>,
    reason: Option<&'a String>,
    #[serde(flatten)]
    moments: Option<Moments<'a>>,
    #[serde(flatten)]
    entanglement: Option<Entanglement<'a>>,
}

#[derive(Serialize)]
struct Moments<'a> {
    energy: Option<json::Number>,
    variance: Option<json::Number>,
    energy_reason: Option<&'a String>,
}

#[derive(Serialize)]
struct Entanglement<'a> {
    entropies: Option<Vec<json::Number>>,
    canonical: Option<Canonical>,
    entropies_reason: Option<&'a String>,
}

#[derive(Serialize)]
struct Canonical {
    centre: usize,
    distance: json::Number,
    left: json::Number,
    right: json::Number,
}

#[derive(Serialize)]
struct Reading<'a> {
    sector: Option<String>,
    assumed: &'a [String],
    left_out: &'a [String],
}

/// What depends on the kind of model.
#[derive(Serialize)]
#[serde(untagged)]
enum Parts<'a> {
    Rbm { hidden: Vec<Layer> },
    Powers { powers: Vec<Power> },
    Jastrow { couplings: Matrix, total: Option<String> },
    Mps { ring: bool, bonds: &'a [usize], ranks: Vec<Vec<Bounds>> },
    Network(Box<network::Parts<'a>>),
}

#[derive(Serialize)]
struct Power {
    exponent: String,
    hidden: Vec<Layer>,
}

#[derive(Serialize)]
struct Layer {
    size: usize,
    spins: Vec<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<Matrix>,
}

/// Spins that take the same values.
#[derive(Serialize)]
struct Kind {
    count: usize,
    values: Vec<String>,
}

#[derive(Serialize)]
struct Matrix {
    nonzero: usize,
    rank: Bounds,
    shape: [usize; 2],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Bounds {
    Settled(usize),
    Open { least: usize, most: usize },
}

fn bounds(&Rank(least, most): &Rank) -> Bounds {
    if least == most { Bounds::Settled(least) } else { Bounds::Open { least, most } }
}

fn matrix(weights: &Weights) -> Matrix {
    Matrix { nonzero: weights.nonzero, rank: bounds(&weights.rank), shape: weights.shape }
}

fn layer(spins: &Spins, weights: Option<&Weights>) -> Layer {
    let kinds = spins
        .iter()
        .map(|(count, values)| Kind { count: *count, values: values.iter().map(ToString::to_string).collect() });
    Layer { size: spins.iter().map(|kind| kind.0).sum(), spins: kinds.collect(), weights: weights.map(matrix) }
}

fn parts(structure: &Structure) -> (&'static str, Parts<'_>) {
    let hidden = |layers: &[Hidden]| layers.iter().map(|each| layer(&each.spins, Some(&each.weights))).collect();
    match structure {
        Structure::Rbm(layers) => ("rbm", Parts::Rbm { hidden: hidden(layers) }),
        Structure::Powers(powers) => {
            let powers = powers.iter().map(|power| Power { exponent: power.0.to_string(), hidden: hidden(&power.1) });
            ("powers", Parts::Powers { powers: powers.collect() })
        }
        Structure::Jastrow(couplings, total) => {
            ("jastrow", Parts::Jastrow { couplings: matrix(couplings), total: total.as_ref().map(ToString::to_string) })
        }
        Structure::Mps(Chain { is_ring, bonds, ranks }) => {
            let ranks = ranks.iter().map(|ranks| ranks.iter().map(bounds).collect()).collect();
            ("mps", Parts::Mps { ring: *is_ring, bonds, ranks })
        }
        Structure::Network(found) => {
            let kind = if found.isometry.is_some() { "isometric" } else { "network" };
            (kind, Parts::Network(network::parts(found).into()))
        }
    }
}

/// One object.
pub fn json(inspection: &Inspection, physics: &Physics, conventions: &Conventions) -> String {
    let number = |ball: &RealBall| {
        json::Number::enclosed(&Number { exact: None, ball: Ball::real(ball.clone()) }, ENERGY_DIGITS)
    };
    let moments = physics.moments.as_ref().map(|found| {
        let [energy, variance] = [0, 1].map(|at| found.as_ref().ok().map(|moments| number(&moments[at])));
        Moments { energy, variance, energy_reason: found.as_ref().err() }
    });
    let entanglement = physics.entanglement.as_ref().map(|found| Entanglement {
        entropies: found.as_ref().ok().map(|(entropies, _)| entropies.iter().map(number).collect()),
        canonical: found.as_ref().ok().map(|(_, own)| Canonical {
            centre: own.centre,
            distance: number(&own.distance),
            left: number(&own.left),
            right: number(&own.right),
        }),
        entropies_reason: found.as_ref().err(),
    });
    let (kind, parts) = parts(&inspection.structure);
    let (norm, reason) = match &inspection.norm {
        Norm::Certified(number) => (Some(json::Number::enclosed(number, DIGITS)), None),
        Norm::OutOfReach(reason) | Norm::Undecided(reason) => (None, Some(reason)),
    };
    let reading = (!matches!(parts, Parts::Network(_))).then(|| Reading {
        sector: conventions.sector.as_ref().map(ToString::to_string),
        assumed: &conventions.assumed,
        left_out: &conventions.left_out,
    });
    json::line(&Inspected {
        schema: json::SCHEMA,
        kind,
        model: conventions.to_string(),
        parameters: inspection.parameters,
        visible: layer(&inspection.visible, None),
        reading,
        parts,
        norm,
        reason,
        moments,
        entanglement,
    })
}
