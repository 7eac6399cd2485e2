//! A model as definitions of the claim language.

use super::{Entry, Jastrow, Model, Mps, OneHot, Rbm, Values, repeated};
use crate::entry::{Script, configuration, spins};
use crate::number::balanced::balanced;
use crate::number::{Function, Rational};
use crate::syntax::{Builtin, Clauses, Expr, ExprKind, Reduction};
use std::collections::BTreeMap;

impl Model {
    /// Definitions of `amplitude(s)`, for an array `s` with a value of each visible spin, and of the names it uses.
    pub fn to_claims(&self) -> String {
        self.to_claims_within(None)
    }

    /// The same, with an amplitude of 0 unless the spins add up to `sector`.
    pub(crate) fn to_claims_within(&self, sector: Option<&Rational>) -> String {
        let mut script = Script::new(self.entries());
        self.define(&mut script, sector);
        script.builder.to_string()
    }

    /// Adds those definitions to a script that was made with its entries, and returns the index of `amplitude`.
    pub(crate) fn define(&self, script: &mut Script, sector: Option<&Rational>) -> usize {
        let mut totals = Vec::from_iter(sector);
        let amplitude = match self {
            Model::Rbm(rbm) => machine(rbm, "", script),
            Model::Powers(powers) => Expr::product(
                (0..)
                    .zip(powers)
                    .map(|(k, power)| machine(&power.rbm, &format!("_{k}"), script).pow(script.tree(&power.exponent))),
            ),
            Model::OneHot(OneHot { values, classes, rbm }) => {
                let body = machine(rbm, "", script);
                let bit = |at: usize| {
                    Expr::from(1).when(s().at([(at / classes).into()]).equals((at % classes).into()), 0.into())
                };
                let bits = Expr::list((0..values.len() * classes).map(bit));
                Expr::defined(script.builder.function("machine", &["s"], body), [bits])
            }
            Model::Mps(mps) => chain(mps, script),
            Model::Network(network) => network.amplitude(script),
            Model::Jastrow(Jastrow { spins, couplings, total, factor }) => {
                let a = script.array("a", &[spins.bias.len()], &spins.bias);
                let j = script.array("J", &[spins.bias.len(); 2], couplings);
                totals.extend(total);
                scaled(script, factor, (a.dot(s()) + s().dot(j).dot(s())).apply(Function::Exp))
            }
        };
        let mut tests: Vec<_> = totals.into_iter().map(|total| has_total(s(), total)).collect();
        let test = if tests.len() > 1 { Some(ExprKind::And(tests).into()) } else { tests.pop() };
        script.builder.function(
            "amplitude",
            &["s"],
            test.into_iter().fold(amplitude, |value, test| value.when(test, 0.into())),
        )
    }

    /// The sum of `term` of each configuration, or of each whose spins add up to `sector`.
    pub(crate) fn summed(&self, sector: Option<&Rational>, term: impl FnOnce(Expr) -> Expr) -> Expr {
        let mut clauses = Clauses::default();
        let s = configuration(&mut clauses, "s", self.visible());
        sector.into_iter().for_each(|total| clauses.only(has_total(s.clone(), total)));
        clauses.sum(term(s))
    }

    /// The square of the norm of the definition with this index.
    pub(crate) fn squared_norm(&self, amplitude: usize, sector: Option<&Rational>) -> Expr {
        self.summed(sector, |s| Expr::defined(amplitude, [s]).apply(Function::Abs).pow(2))
    }
}

/// The parameter of `amplitude`.
fn s() -> Expr {
    Expr::local(0)
}

fn has_total(spins: Expr, total: &Rational) -> Expr {
    Expr::call(Builtin::Reduce(Reduction::Sum), [spins]).equals(total.into())
}

fn scaled(script: &Script, factor: &Entry, value: Expr) -> Expr {
    if *factor == Entry::ONE { value } else { script.tree(factor) * value }
}

fn machine(rbm: &Rbm, suffix: &str, script: &mut Script) -> Expr {
    if rbm.layers.len() > 2 || rbm.weights[0].is_sparse() {
        return scaled(script, &rbm.factor, spin_by_spin(rbm, script));
    }
    let (rows, columns) = (rbm.layers[0].bias.len(), rbm.layers[1].bias.len());
    let a = script.array(&format!("a{suffix}"), &[rows], &rbm.layers[0].bias);
    let b = script.array(&format!("b1{suffix}"), &[columns], &rbm.layers[1].bias);
    let w = script.array(&format!("W1{suffix}"), &[rows, columns], rbm.weights[0].iter());
    let mut clauses = Clauses::after(1);
    let h = configuration(&mut clauses, "h1", &rbm.layers[1].values);
    let exponent = a.dot(s()) + b.dot(h.clone()) + s().dot(w).dot(h);
    scaled(script, &rbm.factor, clauses.sum(exponent.apply(Function::Exp)))
}

/// The sum over a hidden spin, under `outer`, of the exponential of its product with a field.
pub(crate) fn hidden_sum(outer: &Clauses, values: &Values, field: Expr) -> Expr {
    let mut clauses = outer.nested();
    let h = clauses.each("h", ExprKind::Set(values.iter().map(Expr::from).collect()).into());
    clauses.sum((h * field).apply(Function::Exp))
}

/// The sum over the even layers of a product with one line for each spin of the odd layers. No zero is written.
fn spin_by_spin(rbm: &Rbm, script: &Script) -> Expr {
    let (mut clauses, mut even) = (Clauses::after(1), vec![Vec::new(); rbm.layers.len()]);
    even[0] = (0..rbm.layers[0].bias.len()).map(|at| s().at([at.into()])).collect();
    for (k, layer) in rbm.layers.iter().enumerate().skip(2).step_by(2) {
        even[k] = spins(&mut clauses, &format!("h{k}"), &layer.values);
    }
    let term = |weight: &Entry, spin: &Expr| script.tree(weight) * spin.clone();
    let mut factors = Vec::new();
    for (k, layer) in rbm.layers.iter().enumerate() {
        if k % 2 == 0 {
            let biased = layer.bias.iter().zip(&even[k]).filter(|(bias, _)| **bias != Entry::ZERO);
            factors.extend(biased.map(|(bias, spin)| term(bias, spin).apply(Function::Exp)));
            continue;
        }
        let mut fields: Vec<Vec<Expr>> =
            layer.bias.iter().map(|bias| Vec::from_iter((*bias != Entry::ZERO).then(|| script.tree(bias)))).collect();
        rbm.couplings(k - 1).for_each(|(row, column, weight)| fields[column].push(term(weight, &even[k - 1][row])));
        let above = (k + 1 < rbm.layers.len()).then(|| rbm.couplings(k)).into_iter().flatten();
        above.for_each(|(row, column, weight)| fields[row].push(term(weight, &even[k + 1][column])));
        let (idle, coupled): (Vec<_>, Vec<_>) =
            fields.into_iter().zip(&layer.values).partition(|spin| spin.0.is_empty());
        let mut counts = BTreeMap::new();
        idle.iter().for_each(|(_, values)| *counts.entry(values.len()).or_insert(0) += 1);
        factors.extend(counts.into_iter().map(|(size, count): (_, usize)| Expr::from(size).pow(count)));
        factors.extend(coupled.into_iter().map(|(field, values)| hidden_sum(&clauses, values, Expr::sum(field))));
    }
    clauses.sum(Expr::call(Builtin::Reduce(Reduction::Prod), [Expr::list(factors)]))
}

fn chain(mps: &Mps, script: &mut Script) -> Expr {
    let define = |(k, tensor): (_, &super::Tensor)| script.array(&format!("A{k}"), &tensor.shape, &tensor.entries);
    let tensors: Vec<Expr> = mps.tensors.iter().enumerate().map(define).collect();
    // The matrix for the value of spin k. A value that the site does not have gives an index out of range.
    let matrix = |tensor: &Expr, values: &Values, k: Expr| {
        let spin = s().at([k]);
        let cases = values.iter().enumerate().map(|(index, value)| (spin.clone().equals(value.into()), index.into()));
        let is_index = (0..).zip(values).all(|(index, value)| value.to_i64() == Some(index));
        let index = if is_index {
            spin
        } else {
            ExprKind::Conditional(cases.collect(), Expr::from(values.len()).into()).into()
        };
        tensor.clone().at([index])
    };
    let sites = mps.values.len();
    let product = match repeated(&mps.values).filter(|_| tensors.len() == 1) {
        Some(values) => {
            let mut clauses = Clauses::after(1);
            let k = clauses.each("k", Expr::call(Builtin::Range, [sites.into()]));
            clauses.reduce(Reduction::Prod, matrix(&tensors[0], values, k))
        }
        // A balanced tree, so that a long product is not deep.
        None => balanced((0..sites).map(|k| matrix(&tensors[k % tensors.len()], &mps.values[k], k.into())), Expr::dot)
            .expect("a chain has a site"),
    };
    let value = match &mps.ends {
        Some([left, right]) => {
            script.array("left", &[left.len()], left).dot(product).dot(script.array("right", &[right.len()], right))
        }
        None => Expr::call(Builtin::Trace, [product]),
    };
    scaled(script, &mps.factor, value)
}
