//! A model as text in the claim language.

use super::{Entry, Jastrow, Layer, Model, Mps, Rbm, Values, repeated, set};
use crate::array::nested;

impl Model {
    /// Definitions of `amplitude(s)`, for an array `s` with a value of each visible spin, and of the names it uses.
    pub fn to_claims(&self) -> String {
        let mut lines = Vec::new();
        let amplitude = match self {
            Model::Rbm(rbm) => machine(rbm, "", &mut lines),
            Model::Powers(powers) => {
                let factors = powers.iter().enumerate().map(|(k, power)| {
                    format!("({})^({})", machine(&power.rbm, &format!("_{k}"), &mut lines), power.exponent)
                });
                factors.collect::<Vec<_>>().join(" * ")
            }
            Model::Mps(mps) => chain(mps, &mut lines),
            Model::Network(network) => network.amplitude(&mut lines),
            Model::Jastrow(Jastrow { spins, couplings, factor }) => {
                lines.push(define("a", &[spins.bias.len()], &spins.bias));
                lines.push(define("J", &[spins.bias.len(); 2], couplings));
                scaled(factor, "exp(a @ s + s @ J @ s)".into())
            }
        };
        format!("{}let amplitude(s) = {amplitude}\n", lines.concat())
    }
}

pub(super) fn define(name: &str, shape: &[usize], entries: &[Entry]) -> String {
    let texts: Vec<String> = entries.iter().map(Entry::to_string).collect();
    format!("let {name} = {}\n", nested(shape, &texts).replace("], ", "],\n  "))
}

fn scaled(factor: &Entry, value: String) -> String {
    if *factor == Entry::ONE { value } else { format!("({factor}) * {value}") }
}

fn machine(rbm: &Rbm, suffix: &str, lines: &mut Vec<String>) -> String {
    lines.push(define(&format!("a{suffix}"), &[rbm.layers[0].bias.len()], &rbm.layers[0].bias));
    let (mut energy, mut clauses) = (format!("a{suffix} @ s"), String::new());
    let mut below = "s".to_owned();
    for (k, (pair, weights)) in (1..).zip(rbm.layers.windows(2).zip(&rbm.weights)) {
        let (bias, matrix) = (format!("b{k}{suffix}"), format!("W{k}{suffix}"));
        lines.push(define(&bias, &[pair[1].bias.len()], &pair[1].bias));
        lines.push(define(&matrix, &[pair[0].bias.len(), pair[1].bias.len()], weights));
        let layer = hidden(&pair[1], k, &mut clauses);
        energy += &format!(" + {bias} @ {layer} + {below} @ {matrix} @ {layer}");
        below = layer;
    }
    scaled(&rbm.factor, format!("sum(exp({energy}){clauses})"))
}

/// Adds a clause for each run of spins with the same values, and returns the whole layer as an expression.
fn hidden(layer: &Layer, k: usize, clauses: &mut String) -> String {
    let runs: Vec<&[Values]> = layer.values.chunk_by(|a, b| a == b).collect();
    let name = |run| if runs.len() == 1 { format!("h{k}") } else { format!("h{k}_{run}") };
    clauses.extend((0..).zip(&runs).map(|(at, run)| format!(" for {} in {}^{}", name(at), set(&run[0]), run.len())));
    (1..runs.len()).fold(name(0), |before, run| format!("concat({before}, {})", name(run)))
}

fn chain(mps: &Mps, lines: &mut Vec<String>) -> String {
    for (k, tensor) in mps.tensors.iter().enumerate() {
        lines.push(define(&format!("A{k}"), &tensor.shape, &tensor.entries));
    }
    // The physical index of the value `spin`. A value that the site does not have gives an index out of range.
    let index = |values: &Values, spin: String| {
        if (0..).zip(values).all(|(index, value)| value.to_i64() == Some(index)) {
            return spin;
        }
        let cases: String =
            (0..).zip(values).map(|(index, value)| format!("{index} if {spin} == {value} else ")).collect();
        format!("({cases}{})", values.len())
    };
    let sites = mps.values.len();
    let product = match repeated(&mps.values).filter(|_| mps.tensors.len() == 1) {
        Some(values) => format!("prod(A0[{}] for k in range({sites}))", index(values, "s[k]".into())),
        None => {
            let matrix = |k| format!("A{}[{}]", k % mps.tensors.len(), index(&mps.values[k], format!("s[{k}]")));
            balanced(&(0..sites).map(matrix).collect::<Vec<_>>(), '@')
        }
    };
    let Some([left, right]) = &mps.ends else { return scaled(&mps.factor, format!("trace({product})")) };
    lines.extend([define("left", &[left.len()], left), define("right", &[right.len()], right)]);
    scaled(&mps.factor, format!("(left @ {product} @ right)"))
}

/// A product bracketed as a balanced tree, so that a long one is not deep.
pub(super) fn balanced(factors: &[String], times: char) -> String {
    let (left, right) = factors.split_at(factors.len() / 2);
    if left.is_empty() {
        right[0].clone()
    } else {
        format!("({} {times} {})", balanced(left, times), balanced(right, times))
    }
}
