use super::exact::gadgets::prove_term;
use super::lemmas::Lemmas;
use super::paper::theorems::Builder;
use super::piece::{Draft, counting};
use super::*;
use crate::entry::{Entry, Script, holds, spins};
use crate::number::Function;
use crate::syntax::{Clauses, Expr, ExprKind};
use serde_json::Value;

const AKLT: &str = include_str!("../../examples/models/aklt.json");
const AKLT_RBM: &str = include_str!("../../examples/models/aklt_rbm.json");
const RING: &str = r#"{"format": "certensor-model", "version": 1, "kind": "mps", "values": [1, -1],
    "tensors": [[[[0.3, 0], [-1.5, 2]], [[0.7, 1], [0, -0.1]]], [[[1, 2], [3, 0]], [[5, -6], [7, 8]]]]}"#;
const JASTROW: &str = r#"{"format": "certensor-model", "version": 1, "kind": "jastrow", "total": 1,
    "values": [[1, -1], [0, 1], [-1, 0, 1]], "bias": [0.5, 0, "i"],
    "couplings": [[0, 0.25, 0], ["log(3)", 0, "1 + i"], [0.5, 0, 2]]}"#;

/// The places of the numbers in a JSON value, but for the indices of sparse weights.
fn numbers(value: &Value, place: String, found: &mut Vec<String>) {
    match value {
        Value::Array(triple) if place.rsplit('/').nth(1) == Some("sparse") => numbers(&triple[2], place + "/2", found),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(k, item)| numbers(item, format!("{place}/{k}"), found))
        }
        Value::Object(fields) => {
            let weights =
                fields.iter().filter(|(key, _)| !["format", "version", "kind", "sites", "values"].contains(&&key[..]));
            weights.for_each(|(key, field)| numbers(field, format!("{place}/{key}"), found));
        }
        _ => found.push(place),
    }
}

/// Adds `change` to every `step`th number that is written, one at a time, and lists those that are still certified.
fn certified_after_a_change(source: &str, to: Target, method: Method, change: &str, step: usize) -> Vec<String> {
    let (budget, epsilon) = (Budget::generous(), (method == Method::PaperReal).then_some(1e-6));
    let (model, request) = (Model::from_json(source, &budget).unwrap(), Request { to, method, epsilon, cell: None });
    let (written, mut places) =
        (convert_through(&model, None, request, &|text| text, &budget).unwrap().text, Vec::new());
    numbers(&serde_json::from_str(&written).unwrap(), String::new(), &mut places);
    assert!(places.len() > 10 * step);
    let is_certified = |place: &String| {
        let medium = |text: String| {
            let mut json: Value = serde_json::from_str(&text).unwrap();
            let number = json.pointer_mut(place).unwrap();
            *number = match number.as_str() {
                Some(text) => format!("{text} + {change}").into(),
                None if change == "1e-100" && *number == 0 => 1e-100.into(),
                None => (number.as_f64().unwrap() + change.parse::<f64>().unwrap().max(1e-13)).into(),
            };
            json.to_string()
        };
        match convert_through(&model, None, request, &medium, &budget) {
            Err(Refusal::Uncertified(_)) => false,
            other => other.map(|_| true).expect(place),
        }
    };
    places.into_iter().step_by(step).filter(is_certified).collect()
}

#[test]
fn an_exact_result_with_any_number_changed_is_not_certified() {
    for (source, to, step) in
        [(RING, Target::Rbm, 2), (AKLT, Target::Rbm, 61), (JASTROW, Target::Rbm, 1), (AKLT_RBM, Target::Mps, 1)]
    {
        for change in ["0.75", "1e-100"] {
            assert_eq!(certified_after_a_change(source, to, Method::Exact, change, step), [""; 0]);
        }
    }
}

#[test]
fn an_approximation_with_a_changed_weight_is_not_certified() {
    assert_eq!(certified_after_a_change(RING, Target::Rbm, Method::PaperReal, "0.25", 97), [""; 0]);
    assert_eq!(certified_after_a_change(JASTROW, Target::Rbm, Method::Cumulant, "0.25", 1), [""; 0]);
}

/// The claims compare with the source, not with what was built.
#[test]
fn the_logarithms_of_another_tensor_are_refuted() {
    let budget = Budget::generous();
    let [ring, other] =
        ["[3, 4]", "[3, -4]"].map(|row| match Model::from_json(&RING.replace("[3, 0]", row), &budget) {
            Ok(Model::Mps(mps)) => sites::Sites::new(&mps, &budget).unwrap().kinds.swap_remove(1),
            _ => panic!("an MPS"),
        });
    let shares: Vec<_> =
        ring.table().iter().map(|entry| entry.apply(Function::Log).times(&Rational::new(1, 8))).collect();
    let prove = |site: &sites::Site| exact::table::prove_table(site, &site.draft(0).finish(), &shares, &budget);
    assert!(matches!([prove(&ring), prove(&other)], [Ok(()), Err(Refusal::Uncertified(_))]));
}

#[test]
fn a_lemma_that_is_proved_covers_no_gadget_with_another_weight() {
    let budget = Budget::generous();
    let (lemmas, v) = (Lemmas::new(&budget), Entry::parse("log(3) + i", &budget).unwrap().shared());
    let parity = |inside: &Entry, flip: i64| {
        let mut draft = Draft::new(vec![counting(2); 3]);
        let flips: Vec<_> =
            (0..3).map(|spin| (draft.bit(spin), Entry::half_turns(&[1, 1, flip][spin].into()))).collect();
        draft.add_unit(counting(2), inside.apply(Function::Tanh).apply(Function::Log), flips);
        draft.factors.push(v.apply(Function::Cosh));
        prove_term(&draft.finish(), &v, &lemmas)
    };
    assert_eq!(parity(&v, 1), Ok(()));
    let near = v.plus(&Entry::parse("1e-100", &budget).unwrap());
    for wrong in [parity(&v, 2), parity(&v.negated(), 1), parity(&near, 1), parity(&near.shared(), 1)] {
        assert!(matches!(wrong, Err(Refusal::Uncertified(_))), "{wrong:?}");
    }
}

#[test]
fn the_gadgets_of_the_lemmas_have_their_counts_and_values() {
    let budget = Budget::generous();
    for (width, count) in [(2, 1), (3, 5), (4, 16)] {
        for v in ["0", "-3", "2/3 - 5*i", "4*pi*i", "1 + pi*i"].map(|text| Entry::parse(text, &budget).unwrap()) {
            let piece = Builder::new(96, &budget).monomial(width, &v).unwrap();
            assert_eq!(piece.units.len(), count);
            let (script, mut clauses) = (Script::new([&v]), Clauses::default());
            let bits = spins(&mut clauses, "x", &piece.values);
            let found = piece.tree(&clauses, &bits, &|entry| script.tree(entry));
            let expected = (script.tree(&v) * Expr::product(bits)).apply(Function::Exp);
            let truth = ExprKind::Within([found, expected, Expr::from(2).pow(-Expr::from(90))].into()).into();
            assert_eq!(holds(&script.builder.finish(), clauses, truth, &budget), Ok(true), "{width} spins at {v}");
        }
    }
}
