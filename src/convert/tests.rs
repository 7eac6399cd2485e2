use super::energy::Energy;
use super::paper::theorems::Builder;
use super::*;
use crate::model::Entry;
use crate::network::Plan;
use crate::number::Function;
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
fn an_approximation_with_a_changed_weight_misses_its_bound() {
    assert_eq!(certified_after_a_change(RING, Target::Rbm, Method::PaperReal, "0.25", 97), [""; 0]);
}

#[test]
fn the_fidelity_is_that_of_the_written_weights() {
    let (budget, source) = (Budget::generous(), include_str!("../../examples/models/cft.json"));
    let request = Request { to: Target::Rbm, method: Method::Cumulant, epsilon: None, cell: None };
    let model = Model::from_json(source, &budget).unwrap();
    let with = |place: &'static str| {
        let medium = move |text: String| {
            let mut json: Value = serde_json::from_str(&text).unwrap();
            json.pointer_mut(place).into_iter().for_each(|weight| *weight = 1.into());
            json.to_string()
        };
        convert_through(&model, None, request, &medium, &budget)
            .map(|converted| converted.notes[1].contains("overlap 0.9986"))
    };
    assert_eq!([with("/none"), with("/weights/0/3/4")], [Ok(true), Ok(false)]);
    assert!(matches!(with("/weights/0/3/12"), Err(Refusal::Uncertified(_))));
}

/// The certificates compare with the source, not with what was built.
#[test]
fn a_machine_for_another_tensor_is_not_proved() {
    let budget = Budget::generous();
    let [ring, other] =
        [RING.to_owned(), RING.replace("0.7", "-0.7")].map(|text| match Model::from_json(&text, &budget) {
            Ok(Model::Mps(mps)) => sites::Sites::new(&mps, &budget).unwrap().kinds.swap_remove(0),
            _ => panic!("an MPS"),
        });
    let piece = ring.piece(&exact::table::piece(&ring.table(), &budget).unwrap());
    assert_eq!(exact::mps::prove(&ring, &piece, &budget), Ok(()));
    assert!(exact::mps::prove(&other, &piece, &budget).unwrap_err().to_string().contains("[1, 0, 0]"));
}

#[test]
fn the_gadgets_of_the_lemmas_have_their_counts_and_values() {
    let budget = Budget::generous();
    for (width, count) in [(2, 1), (3, 5), (4, 16)] {
        for v in ["0", "-3", "2/3 - 5*i", "4*pi*i", "1 + pi*i"].map(|text| Entry::parse(text, &budget).unwrap()) {
            let piece = Builder::new(96, &budget).monomial(width, &v).unwrap();
            assert_eq!(piece.units.len(), count);
            let energy = Energy::of(&piece, (0..width).collect());
            let sums = energy.enclose(&Plan::search(&energy.graph(), &budget).unwrap(), 200, &budget).unwrap();
            for (at, sum) in sums.iter().enumerate() {
                let expected = if at + 1 == sums.len() { v.apply(Function::Exp) } else { Entry::ONE };
                let [constant, expected] = [&piece.constant, &expected].map(|entry| entry.ball(200, &budget).unwrap());
                assert!(sum.mul(&constant, 200).sub(&expected, 200).log2_upper() < -90, "{width} spins at {v}");
            }
        }
    }
}
