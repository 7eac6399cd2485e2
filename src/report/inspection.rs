//! The findings of `inspect`, as text and as JSON.

use super::json::{self, object};
use super::network;
use super::text::{self, one_line};
use crate::decide::Number;
use crate::inspect::{Chain, DIGITS, Hidden, Inspection, Norm, Rank, Spins, Structure, Weights};
use crate::model::{Conventions, set};
use serde_json::{Value, json};

/// A longer list is cut in the text form.
const LONGEST_LIST: usize = 24;

/// A line for each finding.
pub fn text(inspection: &Inspection, conventions: &Conventions) -> String {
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
    let width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {}\n", one_line(value))).collect()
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

/// One object.
pub fn json(inspection: &Inspection, conventions: &Conventions) -> String {
    let spins = |spins: &Spins| {
        let kind = |(count, values): &(usize, crate::model::Values)| json!({"count": count, "values": values.iter().map(ToString::to_string).collect::<Vec<_>>()});
        json!({"size": spins.iter().map(|kind| kind.0).sum::<usize>(), "spins": spins.iter().map(kind).collect::<Value>()})
    };
    let rank = |rank: &Rank| if rank.0 == rank.1 { json!(rank.0) } else { json!({"least": rank.0, "most": rank.1}) };
    let weights = |of: &Weights| json!({"shape": of.shape, "nonzero": of.nonzero, "rank": rank(&of.rank)});
    let hidden = |layers: &[Hidden]| {
        let layer = |layer: &Hidden| {
            let mut object = spins(&layer.spins);
            object["weights"] = weights(&layer.weights);
            object
        };
        layers.iter().map(layer).collect::<Value>()
    };
    let (kind, parts) = match &inspection.structure {
        Structure::Rbm(layers) => ("rbm", vec![("hidden", hidden(layers))]),
        Structure::Powers(powers) => {
            let powers =
                powers.iter().map(|power| json!({"exponent": power.0.to_string(), "hidden": hidden(&power.1)}));
            ("powers", vec![("powers", powers.collect())])
        }
        Structure::Jastrow(couplings, total) => (
            "jastrow",
            vec![("couplings", weights(couplings)), ("total", json!(total.as_ref().map(ToString::to_string)))],
        ),
        Structure::Network(found) => network::members(found),
        Structure::Mps(Chain { is_ring, bonds, ranks }) => {
            let ranks = ranks.iter().map(|ranks| ranks.iter().map(rank).collect::<Value>());
            ("mps", vec![("ring", json!(is_ring)), ("bonds", json!(bonds)), ("ranks", ranks.collect())])
        }
    };
    let (norm, reason) = match &inspection.norm {
        Norm::Certified(number) => (json::number(number, DIGITS), None),
        Norm::OutOfReach(reason) | Norm::Undecided(reason) => ("null".into(), Some(reason)),
    };
    let head = [
        ("schema", json!(1)),
        ("kind", json!(kind)),
        ("model", json!(conventions.to_string())),
        ("parameters", json!(inspection.parameters)),
        ("visible", spins(&inspection.visible)),
    ];
    let reading = [
        ("sector", json!(conventions.sector.as_ref().map(ToString::to_string))),
        ("assumed", json!(conventions.assumed)),
        ("left_out", json!(conventions.left_out)),
    ];
    // A network's file leaves nothing to convention.
    let reading = reading.into_iter().filter(|_| !matches!(inspection.structure, Structure::Network(_)));
    let members = head.into_iter().chain(reading).chain(parts).map(|(key, value)| (key, value.to_string()));
    object(members.chain([("norm", norm), ("reason", json!(reason).to_string())])) + "\n"
}
