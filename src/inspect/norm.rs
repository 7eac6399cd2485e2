//! The norm of a model, from the engine, unless an estimate of the work puts it out of reach.

use super::DIGITS;
use crate::audit::open_chain::{OpenChain, is_plain};
use crate::budget::Budget;
use crate::decide::{Demand, Number, Precision};
use crate::entry::{Script, number};
use crate::model::{Model, Mps, Rbm, nonzero};
use crate::network::{Graph, Plan};
use crate::number::{Ball, Function, Rational};
use std::collections::BTreeSet;

/// About how many multiply-adds of a contraction, factors of a sweep and factors of a plain enumeration take a second.
const CONTRACTED: f64 = 1e7;
const SWEPT: f64 = 5e8;
const ENUMERATED: f64 = 1e5;
/// A graph with this many edges for each variable has a part in which every variable has as many neighbours.
const HOPELESS_DEGREE: usize = 32;
/// The most work, in seconds, that is repeated for an exact form.
const COURTESY: f64 = 0.01;
/// An open MPS of more work than this is not written out for the engine, which would take longer than contracting it.
const LONG_CHAIN: f64 = 0.1;

/// A norm, or why there is none.
#[derive(Clone, Debug)]
pub enum Norm {
    /// An enclosure, and an exact form if one came cheaply.
    Certified(Number),
    /// It was not tried, for this reason.
    OutOfReach(String),
    /// It was tried and not reached, for this reason.
    Undecided(String),
}

pub(super) fn norm(model: &Model, sector: Option<&Rational>, known: Option<Ball>, budget: &Budget) -> Norm {
    let digits: f64 = model.visible().iter().map(|values| (values.len() as f64).log10()).sum();
    let by_rows = 10f64.powf(digits) * row_seconds(model);
    let seconds = if by_rows < COURTESY { by_rows } else { by_rows.min(contraction_seconds(model, budget)) };
    let swept = || match model {
        Model::Mps(mps) if seconds > LONG_CHAIN && is_plain(mps, sector) => {
            Some(OpenChain::new(mps, None, budget).ok()?.norm())
        }
        _ => None,
    };
    if let Some(ball) = known.filter(|_| seconds >= COURTESY).or_else(swept) {
        return Norm::Certified(Number { exact: None, ball });
    }
    if seconds > budget.remaining().as_secs_f64().max(1.0) {
        let advice = if seconds < 1e5 { format!("; try --timeout {:.0}", 2.0 * seconds) } else { String::new() };
        let count = power_of_ten(digits);
        return Norm::OutOfReach(format!("there are {count} configurations, and no contraction is cheap{advice}"));
    }
    if let Err(stop) = model.reserve_text(budget) {
        return Norm::Undecided(stop.to_string());
    }
    let mut script = Script::new(model.entries());
    let norm = model.squared_norm(model.define(&mut script, None), sector).apply(Function::Sqrt);
    let demand = Demand { exact: seconds < COURTESY, precision: Precision::Enclosed(DIGITS) };
    match number(&script.builder.finish(), &norm, demand, budget) {
        // A norm is real, so the real part of its enclosure holds it.
        Ok(Number { exact, ball }) => Norm::Certified(Number { exact, ball: Ball::real(ball.re().clone()) }),
        Err(stop) => Norm::Undecided(stop.to_string()),
    }
}

/// Two digits of `10^exponent`, which may be beyond doubles.
pub(super) fn power_of_ten(exponent: f64) -> String {
    let whole = (exponent - 9.95f64.log10()).floor() + 1.0;
    format!("{:.1}e{whole}", 10f64.powf(exponent - whole))
}

/// The time for one configuration.
fn row_seconds(model: &Model) -> f64 {
    let factors = |rbm: &Rbm| match &rbm.layers[..] {
        [_, hidden] => hidden.values.iter().map(Vec::len).sum::<usize>() as f64,
        _ => f64::INFINITY,
    };
    match model {
        Model::Rbm(rbm) => factors(rbm) / SWEPT,
        Model::Powers(powers) => powers.iter().map(|power| factors(&power.rbm)).sum::<f64>() / ENUMERATED,
        Model::OneHot(one_hot) => factors(&one_hot.rbm) / ENUMERATED,
        Model::Jastrow(jastrow) => jastrow.spins.bias.len() as f64 / SWEPT,
        _ => f64::INFINITY,
    }
}

/// The time to contract the model with its conjugate.
fn contraction_seconds(model: &Model, budget: &Budget) -> f64 {
    let mut graph = Graph { sizes: model.visible().iter().map(Vec::len).collect(), ..Graph::default() };
    let sites = graph.sizes.len();
    match model {
        Model::Mps(mps) => return chain_work(mps) / CONTRACTED,
        Model::Jastrow(jastrow) => {
            let pairs = nonzero(&jastrow.couplings, sites).filter(|pair| pair.0 != pair.1);
            graph.scopes.extend(pairs.map(|(row, column, _)| vec![row, column]));
        }
        Model::Rbm(rbm) => {
            for _ in ["ket", "bra"] {
                let mut below = 0;
                for (k, layer) in rbm.layers[1..].iter().enumerate() {
                    let first = graph.sizes.len();
                    graph.sizes.extend(layer.values.iter().map(Vec::len));
                    graph.scopes.extend(rbm.couplings(k).map(|(row, column, _)| vec![below + row, first + column]));
                    below = first;
                }
            }
        }
        Model::Network(network) => {
            let quiver = network.quiver();
            let mut variables = vec![0; quiver.edges().len()];
            quiver.outputs().iter().chain(quiver.inputs()).enumerate().for_each(|(site, &edge)| variables[edge] = site);
            for _ in ["ket", "bra"] {
                for edge in (0..variables.len()).filter(|&edge| quiver.source(edge).and(quiver.target(edge)).is_some())
                {
                    variables[edge] = graph.sizes.len();
                    graph.sizes.push(quiver.edges()[edge].size);
                }
                let scopes = quiver.vertices().iter().map(|vertex| vertex.legs().map(|edge| variables[edge]).collect());
                graph.scopes.extend(scopes.map(|scope: BTreeSet<usize>| Vec::from_iter(scope)));
            }
        }
        _ => return f64::INFINITY,
    }
    if graph.scopes.len() >= HOPELESS_DEGREE * graph.sizes.len() {
        return f64::INFINITY;
    }
    Plan::search(&graph, budget).map_or(f64::INFINITY, |plan| plan.cost() / CONTRACTED)
}

/// The multiply-adds of taking in one site after another. A ring keeps its narrowest bond open meanwhile.
fn chain_work(mps: &Mps) -> f64 {
    let shapes = || (0..mps.values.len()).map(|site| mps.tensor(site).shape.map(|size| size as f64));
    let open = if mps.ends.is_some() { 1.0 } else { shapes().map(|shape| shape[1]).fold(f64::INFINITY, f64::min) };
    shapes().map(|[physical, left, right]| open * open * physical * left * right * (left + right)).sum()
}
