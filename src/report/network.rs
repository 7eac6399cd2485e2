//! The findings of `inspect` on a tensor network, as rows of text and as members of a JSON object.

use super::inspection::{enclosed, list};
use super::json;
use super::text::counted;
use crate::inspect::{DIGITS, Tensors};
use crate::isometric::{Alphabet, Dimensions, Isometry, Likelihood};
use crate::number::{Ball, DecimalPart, RealBall};
use serde::Serialize;

/// The most vertices that get a row each. Of more, only those that fail do.
const MOST_VERTICES: usize = 32;

/// The symbols, in a phrase.
pub(super) fn symbols(alphabet: &Alphabet) -> String {
    let padding = alphabet.padding().map(|mark| format!(", with {mark:?} for padding")).unwrap_or_default();
    format!("{} {}{padding}", alphabet.symbols().len(), alphabet.unit().name())
}

/// The rows before the norm.
pub(super) fn rows(found: &Tensors) -> Vec<(String, String)> {
    let quiver = &found.quiver;
    let mut rows = Vec::new();
    let mut row = |label: &str, value: String| rows.push((label.to_owned(), value));
    match &found.alphabet {
        Some(alphabet) => row("symbols", symbols(alphabet)),
        None if quiver.outputs().is_empty() => {}
        None => {
            row("outputs", format!("of sizes {}", list(quiver.sizes(quiver.outputs()).iter().map(usize::to_string))))
        }
    }
    let inner = quiver.edges().len() - quiver.outputs().len() - quiver.inputs().len();
    let edges = [(quiver.outputs().len(), "output"), (quiver.inputs().len(), "input"), (inner, "inner edge")];
    row("edges", list(edges.into_iter().map(|(count, noun)| counted(count, noun))));
    let layers = quiver.layers().map(|layers| {
        format!("in {}: {}", counted(layers.len(), "layer"), list(layers.iter().map(|layer| layer.len().to_string())))
    });
    row("vertices", format!("{}, {}", quiver.vertices().len(), layers.unwrap_or_else(|cycle| format!("and {cycle}"))));
    let shown = found.verdicts().enumerate().filter(|(_, (_, verdict))| {
        quiver.vertices().len() <= MOST_VERTICES || matches!(verdict, Isometry::Refuted(_) | Isometry::Undecided(..))
    });
    for (at, (name, verdict)) in shown.take(MOST_VERTICES) {
        let [outputs, inputs] = quiver.matrix(at);
        row(&format!("  {}", name.escape_debug()), format!("{inputs} -> {outputs}, {}", describe(verdict)));
    }
    if let Some(isometry) = &found.isometry {
        let named = |(name, verdict)| format!("{} at vertex {name:?}", describe(verdict));
        row(
            "isometry",
            match (isometry, worst(found)) {
                (Err(reason), _) => format!("undecided: {reason}"),
                (_, Some(worst @ (_, Isometry::Rounded(_)))) => {
                    format!("bounded at every vertex; the worst is {}", named(worst))
                }
                (_, Some(worst @ (_, Isometry::Refuted(_) | Isometry::Undecided(..)))) => named(worst),
                _ => "proved at every vertex".into(),
            },
        );
        let Dimensions { parameters, moduli } = quiver.dimensions();
        row("dimension", format!("{parameters} real, and {moduli} without gauge freedom"));
    }
    found
        .value
        .iter()
        .for_each(|value| row("value", value.as_ref().map_or_else(|why| format!("undecided: {why}"), enclosed)));
    rows
}

/// The rows after the norm.
pub(super) fn data_rows(found: &Tensors) -> Vec<(String, String)> {
    let Some((corpus, likelihood)) = &found.data else { return Vec::new() };
    let omission = corpus.omission().map(|omission| format!("; {omission}")).unwrap_or_default();
    let data = format!("{}, {} distinct{omission}", counted(corpus.lines.len(), "line"), corpus.distinct().len());
    let number = |ball: &RealBall| Ball::real(ball.clone()).decimal(DIGITS);
    let [log_likelihood, divergence] = match likelihood {
        Ok(Likelihood::Finite { total, mean, divergence }) => {
            [format!("{} nats a line, {} in all", number(mean), number(total)), format!("{} nats", number(divergence))]
        }
        Ok(Likelihood::Impossible { count, line, text }) => {
            let others = if *count > 1 { format!(", as {} do in all", counted(*count, "line")) } else { String::new() };
            [format!("-infinity: line {line}, {text:?}, has probability zero{others}"), "infinity".into()]
        }
        Err(reason) => [format!("undecided: {reason}"), "undecided".into()],
    };
    vec![("data".into(), data), ("log-likelihood".into(), log_likelihood), ("KL divergence".into(), divergence)]
}

/// The vertex that is furthest from being proved an isometry.
fn worst(found: &Tensors) -> Option<(&str, &Isometry)> {
    let rank = |verdict: &Isometry| match verdict {
        Isometry::Proved => 0,
        Isometry::Rounded(_) => 1,
        Isometry::Undecided(..) => 2,
        Isometry::Refuted(_) => 3,
    };
    // The bits of positive doubles are in their order.
    found.verdicts().max_by_key(|(_, verdict)| (rank(verdict), verdict.defect().bounds_f64().1.to_bits()))
}

fn word(verdict: &Isometry) -> &'static str {
    match verdict {
        Isometry::Proved => "proved",
        Isometry::Rounded(_) => "bounded",
        Isometry::Refuted(_) => "refuted",
        Isometry::Undecided(..) => "undecided",
    }
}

fn describe(verdict: &Isometry) -> String {
    let defect = Ball::real(verdict.defect()).decimal(2);
    match verdict {
        Isometry::Proved => "proved an isometry".into(),
        Isometry::Rounded(_) => format!("a defect of {defect}"),
        Isometry::Refuted(_) => format!("refuted: not an isometry, with a defect of {defect}"),
        Isometry::Undecided(_, reason) => format!("undecided ({reason}), with a defect of {defect}"),
    }
}

/// The members that are particular to a network.
#[derive(Serialize)]
pub(super) struct Parts<'a> {
    outputs: Vec<usize>,
    inputs: Vec<usize>,
    symbols: Option<&'a [String]>,
    layers: Option<Vec<Vec<&'a str>>>,
    vertices: Vec<Vertex<'a>>,
    #[serde(flatten)]
    isometric: Option<Isometric>,
    /// Only a closed network has the key, which is `null` if its value was not reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Option<json::Number>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Data<'a>>,
}

#[derive(Serialize)]
struct Vertex<'a> {
    #[serde(flatten)]
    verdict: Option<VertexVerdict>,
    name: &'a str,
    shape: Vec<usize>,
}

#[derive(Serialize)]
struct VertexVerdict {
    defect: DecimalPart,
    isometry: &'static str,
}

#[derive(Serialize)]
struct Isometric {
    isometry: &'static str,
    dimension: Dimension,
}

#[derive(Serialize)]
struct Dimension {
    moduli: u128,
    parameters: u128,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data<'a> {
    Finite {
        impossible: usize,
        kl_divergence: DecimalPart,
        lines: usize,
        log_likelihood: DecimalPart,
        mean_log_likelihood: DecimalPart,
        too_long: usize,
    },
    Impossible {
        first_impossible: usize,
        impossible: usize,
        lines: usize,
        too_long: usize,
    },
    Undecided {
        lines: usize,
        reason: &'a str,
        too_long: usize,
    },
}

fn real(ball: &RealBall) -> DecimalPart {
    Ball::real(ball.clone()).decimal(DIGITS).re
}

fn data(found: &Tensors) -> Option<Data<'_>> {
    let (corpus, likelihood) = found.data.as_ref()?;
    let (lines, too_long) = (corpus.lines.len(), corpus.too_long.len());
    Some(match likelihood {
        Ok(Likelihood::Finite { total, mean, divergence }) => Data::Finite {
            impossible: 0,
            kl_divergence: real(divergence),
            lines,
            log_likelihood: real(total),
            mean_log_likelihood: real(mean),
            too_long,
        },
        &Ok(Likelihood::Impossible { count, line, .. }) => {
            Data::Impossible { first_impossible: line, impossible: count, lines, too_long }
        }
        Err(reason) => Data::Undecided { lines, reason, too_long },
    })
}

pub(super) fn parts(found: &Tensors) -> Parts<'_> {
    let (quiver, mut verdicts) = (&found.quiver, found.verdicts().map(|named| named.1));
    let name = |at: usize| &quiver.vertices()[at].name[..];
    let vertex = |at| Vertex {
        verdict: verdicts
            .next()
            .map(|verdict| VertexVerdict { defect: real(&verdict.defect()), isometry: word(verdict) }),
        name: name(at),
        shape: quiver.shape(at),
    };
    let isometric = || {
        let Dimensions { parameters, moduli } = quiver.dimensions();
        let isometry = worst(found).map_or("undecided", |worst| word(worst.1));
        Isometric { isometry, dimension: Dimension { moduli, parameters } }
    };
    let names = |layer: &Vec<usize>| layer.iter().copied().map(name).collect();
    Parts {
        outputs: quiver.sizes(quiver.outputs()),
        inputs: quiver.sizes(quiver.inputs()),
        symbols: found.alphabet.as_ref().map(Alphabet::symbols),
        layers: quiver.layers().ok().map(|layers| layers.iter().map(names).collect()),
        vertices: (0..quiver.vertices().len()).map(vertex).collect(),
        isometric: found.isometry.is_some().then(isometric),
        value: found.value.as_ref().map(|value| value.as_ref().ok().map(|value| json::Number::enclosed(value, DIGITS))),
        data: data(found),
    }
}
