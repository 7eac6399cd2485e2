//! NetKet 3: flax's MessagePack, and the `.nk` archive around it.

use super::Loaded;
use super::named::{self, Arrays};
use crate::array::{Element, Float, Floats, Raw, Reason, within};
use crate::budget::Budget;
use crate::model::{Options, Values};
use rmpv::ValueRef;
use rmpv::decode::read_value_ref_with_max_depth;
use serde_json::Value;

const MAX_DEPTH: usize = 64;
/// The most values that a spin may have.
const MAX_VALUES: i64 = 1 << 16;

pub(super) fn read(bytes: &[u8], options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let root = decode(bytes)?;
    let variables = field(&root, "variables").unwrap_or(&root);
    let mut arrays = Arrays::new();
    collect(field(variables, "params").unwrap_or(variables), "", &mut arrays, budget)?;
    named::model(arrays, "NetKet 3", options, budget)
}

/// An `.nk` file's state, with the description that names the model and its Hilbert space.
pub(super) fn package(
    state: &[u8],
    object: Option<&[u8]>,
    options: &Options,
    budget: &Budget,
) -> Result<Loaded, Reason> {
    let object: Value = serde_json::from_slice(object.ok_or("the archive has no object.json")?)
        .map_err(|error| format!("its object.json is damaged: {error}"))?;
    let model = &object["model"];
    if !["RBM", "RBMSymm", "RBMModPhase", "Jastrow"].contains(&class(model)) {
        return Err(format!("its model is {}, not an RBM or a Jastrow state", model["_target_"]).into());
    }
    let is_log_cosh = |name: &str| name.trim_end_matches([' ', '>']).ends_with(".log_cosh");
    if model.get("activation").is_some_and(|activation| !activation.as_str().is_some_and(is_log_cosh)) {
        return Err(format!("its activation is {}, not log_cosh", model["activation"]).into());
    }
    let hilbert = object.get("hilbert").unwrap_or(&object["sampler"]["hilbert"]);
    let spins = options.spins.clone().or_else(|| values(hilbert));
    let spins = spins.ok_or("its Hilbert space is not Spin, Qubit or Fock; give the values of a spin with --spins")?;
    read(state, &Options { spins: Some(spins), ..options.clone() }, budget)
}

fn class(object: &Value) -> &str {
    object["_target_"].as_str().and_then(|path| path.rsplit('.').next()).unwrap_or("")
}

fn values(hilbert: &Value) -> Option<Values> {
    let top = |key, scale| Some((hilbert[key].as_f64()? * scale) as i64).filter(|&top| top < MAX_VALUES);
    Some(match class(hilbert) {
        "Spin" => top("s", 2.0).map(|top| (0..=top).map(|step| (top - 2 * step).into()).collect())?,
        "Qubit" => vec![0.into(), 1.into()],
        "Fock" => (0..=top("n_max", 1.0)?).map(Into::into).collect(),
        _ => return None,
    })
}

fn decode(mut bytes: &[u8]) -> Result<ValueRef<'_>, Reason> {
    match read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH) {
        Ok(value) if bytes.is_empty() => Ok(value),
        Ok(_) => Err(format!("{} bytes follow its MessagePack value", bytes.len()).into()),
        Err(_) => Err("its MessagePack is cut short or damaged".into()),
    }
}

fn string<'a>(value: &'a ValueRef) -> Option<&'a str> {
    if let ValueRef::String(text) = value { text.as_str() } else { None }
}

fn field<'a>(map: &'a ValueRef<'a>, name: &str) -> Option<&'a ValueRef<'a>> {
    let ValueRef::Map(fields) = map else { return None };
    fields.iter().find(|(key, _)| string(key) == Some(name)).map(|(_, value)| value)
}

fn collect(value: &ValueRef, path: &str, arrays: &mut Arrays, budget: &Budget) -> Result<(), Reason> {
    match value {
        ValueRef::Map(_) if field(value, "__msgpack_chunked_array__").is_some() => {
            return Err(format!("its array {path:?} is over 1 GiB and stored in chunks, which are not read").into());
        }
        ValueRef::Map(fields) => {
            for (key, value) in fields {
                let path = format!("{path}/{}", string(key).unwrap_or("?"));
                collect(value, path.trim_start_matches('/'), arrays, budget)?;
            }
        }
        ValueRef::Ext(1 | 3, payload) => {
            let array = array(payload, budget).map_err(|reason| within(format!("its array {path:?}"), reason))?;
            if arrays.insert(path.to_owned(), array).is_some() {
                return Err(format!("it has two arrays named {path:?}").into());
            }
        }
        ValueRef::Nil => {}
        _ => return Err(format!("its parameter {path:?} is not an array").into()),
    }
    Ok(())
}

fn array(payload: &[u8], budget: &Budget) -> Result<Floats, Reason> {
    const DAMAGED: &str = "the shape, type and data are damaged";
    let ValueRef::Array(parts) = decode(payload)? else { return Err(DAMAGED.into()) };
    let [ValueRef::Array(shape), kind, ValueRef::Binary(data)] = &parts[..] else { return Err(DAMAGED.into()) };
    let shape = shape.iter().map(|size| size.as_u64()?.try_into().ok()).collect::<Option<_>>().ok_or(DAMAGED)?;
    let element = match string(kind).ok_or(DAMAGED)? {
        "float64" => Element::Real(Float::Double),
        "float32" => Element::Real(Float::Single),
        "float16" => Element::Real(Float::Half),
        "bfloat16" => Element::Real(Float::BFloat16),
        "complex128" => Element::Complex(Float::Double),
        "complex64" => Element::Complex(Float::Single),
        other => return Err(format!("the type {other:?} is not one of floats").into()),
    };
    Raw::new(shape, element, data)?.floats(budget)
}
