//! Flax's MessagePack, in which NetKet 3 saves its states.

use super::contents::readable;
use super::named::Arrays;
use crate::array::{Element, Float, Floats, Raw, Reason, within};
use crate::budget::Budget;
use num_complex::Complex64;
use rmpv::ValueRef;
use rmpv::decode::read_value_ref_with_max_depth;

pub(super) const SOURCE: &str = "NetKet 3";
const MAX_DEPTH: usize = 64;
const DAMAGED: &str = "the shape, type and data are damaged";

/// Every array and number, under its path.
pub(super) fn arrays(bytes: &[u8], budget: &Budget) -> Result<Arrays, Reason> {
    let mut arrays = Arrays::new();
    collect(&decode(bytes)?, "", &mut arrays, budget)?;
    Ok(arrays)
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
        ValueRef::Nil => {}
        _ => {
            let array = readable(path, numbers(value, budget));
            let array = array.map_err(|reason| within(format!("its array {path:?}"), reason))?;
            if arrays.insert(path.to_owned(), array).is_some() {
                return Err(format!("it has two arrays named {path:?}").into());
            }
        }
    }
    Ok(())
}

/// A NumPy array or scalar, or a number of Python's.
fn numbers(value: &ValueRef, budget: &Budget) -> Result<Floats, Reason> {
    let scalar = |element, bytes: &[u8]| Raw::new(Vec::new(), element, bytes)?.floats(budget);
    match *value {
        ValueRef::Ext(1 | 3, payload) => array(payload, budget),
        ValueRef::Ext(2, payload) => match decode(payload)? {
            ValueRef::Array(parts) if let [ValueRef::F64(re), ValueRef::F64(im)] = parts[..] => {
                Ok(Floats::new(Vec::new(), &[Complex64::new(re, im)], true))
            }
            _ => Err(DAMAGED.into()),
        },
        ValueRef::F64(number) => scalar(Element::Real(Float::Double), &number.to_le_bytes()),
        ValueRef::Integer(number) if let Some(number) = number.as_i64() => {
            scalar(Element::Signed(8), &number.to_le_bytes())
        }
        ValueRef::Boolean(truth) => scalar(Element::Bool, &[truth.into()]),
        _ => Err("there is something else than numbers".into()),
    }
}

fn array(payload: &[u8], budget: &Budget) -> Result<Floats, Reason> {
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
        "bool" => Element::Bool,
        other => match other.split_once("int").map(|(sign, bits)| (sign, bits.parse::<usize>())) {
            Some(("", Ok(bits @ (8 | 16 | 32 | 64)))) => Element::Signed(bits / 8),
            Some(("u", Ok(bits @ (8 | 16 | 32 | 64)))) => Element::Unsigned(bits / 8),
            _ => return Err(format!("the type {other:?} is not one of plain numbers").into()),
        },
    };
    Raw::new(shape, element, data)?.floats(budget)
}
