//! A model as text in the claim language.

use super::{Entry, Jastrow, Model, Mps, Names, Rbm, Values, repeated, set};
use crate::array::nested;
use crate::number::Rational;
use std::collections::BTreeMap;

impl Model {
    /// Definitions of `amplitude(s)`, for an array `s` with a value of each visible spin, and of the names it uses.
    pub fn to_claims(&self) -> String {
        self.to_claims_within(None)
    }

    /// The same, with an amplitude of 0 unless the spins add up to `sector`.
    pub(crate) fn to_claims_within(&self, sector: Option<&Rational>) -> String {
        let names = &Names::new(self.entries());
        let (mut lines, mut totals) = (vec![names.to_claims()], Vec::from_iter(sector));
        let amplitude = match self {
            Model::Rbm(rbm) => machine(rbm, "", names, &mut lines),
            Model::Powers(powers) => {
                let factors = powers.iter().enumerate().map(|(k, power)| {
                    format!(
                        "({})^{}",
                        machine(&power.rbm, &format!("_{k}"), names, &mut lines),
                        names.atom(&power.exponent)
                    )
                });
                factors.collect::<Vec<_>>().join(" * ")
            }
            Model::Mps(mps) => chain(mps, names, &mut lines),
            Model::Network(network) => network.amplitude(names, &mut lines),
            Model::Jastrow(Jastrow { spins, couplings, total, factor }) => {
                lines.push(names.define("a", &[spins.bias.len()], &spins.bias));
                lines.push(names.define("J", &[spins.bias.len(); 2], couplings));
                totals.extend(total);
                scaled(names, factor, "exp(a @ s + s @ J @ s)".into())
            }
        };
        let tests = Vec::from_iter(totals.iter().map(|total| format!("sum(s) == {total}")));
        let guard = if tests.is_empty() { String::new() } else { format!(" if {} else 0", tests.join(" and ")) };
        lines.push(format!("let amplitude(s) = {amplitude}{guard}\n"));
        lines.concat()
    }
}

impl Names {
    /// A `let` for an array.
    pub fn define<'a>(&self, name: &str, shape: &[usize], entries: impl IntoIterator<Item = &'a Entry>) -> String {
        let texts: Vec<String> = entries.into_iter().map(|entry| self.text(entry)).collect();
        format!("let {name} = {}\n", nested(shape, &texts).replace("], ", "],\n  "))
    }
}

fn scaled(names: &Names, factor: &Entry, value: String) -> String {
    if *factor == Entry::ONE { value } else { format!("{} * {value}", names.atom(factor)) }
}

fn machine(rbm: &Rbm, suffix: &str, names: &Names, lines: &mut Vec<String>) -> String {
    if rbm.layers.len() > 2 || rbm.weights[0].is_sparse() {
        return scaled(names, &rbm.factor, spin_by_spin(rbm, names));
    }
    let [a, b, w] = ["a", "b1", "W1"].map(|name| format!("{name}{suffix}"));
    let (rows, columns) = (rbm.layers[0].bias.len(), rbm.layers[1].bias.len());
    lines.push(names.define(&a, &[rows], &rbm.layers[0].bias));
    lines.push(names.define(&b, &[columns], &rbm.layers[1].bias));
    lines.push(names.define(&w, &[rows, columns], rbm.weights[0].iter()));
    let (clauses, h) = configurations(&rbm.layers[1].values, "h1");
    scaled(names, &rbm.factor, format!("sum(exp({a} @ s + {b} @ {h} + s @ {w} @ {h}){clauses})"))
}

/// Clauses that run over every configuration of some spins, and an expression for the array of them.
pub(crate) fn configurations(spins: &[Values], stem: &str) -> (String, String) {
    let mut clauses = String::new();
    let runs: Vec<String> = summed(spins, stem, &mut clauses).into_iter().map(|(name, _)| name).collect();
    (clauses, if let [only] = &runs[..] { only.clone() } else { format!("concat({})", runs.join(", ")) })
}

/// Adds a clause for each run of spins with the same values, and returns the name and length of each run.
fn summed(spins: &[Values], stem: &str, clauses: &mut String) -> Vec<(String, usize)> {
    let runs: Vec<&[Values]> = spins.chunk_by(|a, b| a == b).collect();
    let name = |run| if runs.len() == 1 { stem.to_owned() } else { format!("{stem}_{run}") };
    clauses.extend((0..).zip(&runs).map(|(at, run)| format!(" for {} in {}^{}", name(at), set(&run[0]), run.len())));
    (0..).zip(&runs).map(|(at, run)| (name(at), run.len())).collect()
}

/// The sum over the even layers of a product with one line for each spin of the odd layers. No zero is written.
fn spin_by_spin(rbm: &Rbm, names: &Names) -> String {
    let (mut clauses, mut spins) = (String::new(), vec![Vec::new(); rbm.layers.len()]);
    for (k, layer) in rbm.layers.iter().enumerate().step_by(2) {
        let runs = if k == 0 {
            vec![("s".into(), layer.bias.len())]
        } else {
            summed(&layer.values, &format!("h{k}"), &mut clauses)
        };
        spins[k] = runs.iter().flat_map(|(name, count)| (0..*count).map(move |at| format!("{name}[{at}]"))).collect();
    }
    let term = |weight: &Entry, spin: &String| format!("{}*{spin}", names.atom(weight));
    let mut factors = Vec::new();
    for (k, layer) in rbm.layers.iter().enumerate() {
        if k % 2 == 0 {
            let biased = layer.bias.iter().zip(&spins[k]).filter(|(bias, _)| **bias != Entry::ZERO);
            factors.extend(biased.map(|(bias, spin)| format!("exp({})", term(bias, spin))));
            continue;
        }
        let mut fields: Vec<String> = layer.bias.iter().map(|bias| names.atom(bias)).collect();
        let above = (k + 1 < rbm.layers.len()).then(|| rbm.couplings(k)).into_iter().flatten();
        let below = rbm.couplings(k - 1).map(|(row, column, weight)| (column, term(weight, &spins[k - 1][row])));
        for (spin, term) in below.chain(above.map(|(row, column, weight)| (row, term(weight, &spins[k + 1][column])))) {
            fields[spin] += &format!(" + {term}");
        }
        let is_idle = |(field, _): &(String, _)| field == "0";
        let (idle, coupled): (Vec<_>, Vec<_>) = fields.into_iter().zip(&layer.values).partition(is_idle);
        let mut counts = BTreeMap::new();
        idle.iter().for_each(|(_, values)| *counts.entry(values.len()).or_insert(0) += 1);
        factors.extend(counts.iter().map(|(size, count)| format!("{size}^{count}")));
        let factor = |(field, values): (String, &Values)| format!("sum(exp(h*({field})) for h in {})", set(values));
        factors.extend(coupled.into_iter().map(factor));
    }
    let product = format!("prod([\n  {}])", factors.join(",\n  "));
    if clauses.is_empty() { product } else { format!("sum({product}\n {clauses})") }
}

fn chain(mps: &Mps, names: &Names, lines: &mut Vec<String>) -> String {
    for (k, tensor) in mps.tensors.iter().enumerate() {
        lines.push(names.define(&format!("A{k}"), &tensor.shape, &tensor.entries));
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
    let Some([left, right]) = &mps.ends else { return scaled(names, &mps.factor, format!("trace({product})")) };
    lines.extend([names.define("left", &[left.len()], left), names.define("right", &[right.len()], right)]);
    scaled(names, &mps.factor, format!("(left @ {product} @ right)"))
}

/// A product bracketed as a balanced tree, so that a long one is not deep.
pub(crate) fn balanced(factors: &[String], times: char) -> String {
    let (left, right) = factors.split_at(factors.len() / 2);
    if left.is_empty() {
        right[0].clone()
    } else {
        format!("({} {times} {})", balanced(left, times), balanced(right, times))
    }
}
