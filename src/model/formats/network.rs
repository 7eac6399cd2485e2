//! The kinds `isometric` and `network` of the JSON file, which `docs/formats.md` describes.

use super::json::{COMMON, Reader, list, only_keys};
use super::write::Writer;
use crate::array::{Reason, within};
use crate::budget::Stop;
use crate::isometric::{Alphabet, Edge, Network, Quiver, Unit, Vertex};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

pub(super) fn read(reader: &mut Reader, root: &Value) -> Result<Network, Reason> {
    only_keys(root, &[COMMON, &["symbols", "unit", "padding", "outputs", "inputs", "vertices"]])?;
    let (mut edges, mut vertices, mut tensors) = (Vec::<Edge>::new(), Vec::<Vertex>::new(), Vec::new());
    // The index of each edge, and of the vertex that gave it its size.
    let mut known = FxHashMap::default();
    for (at, object) in list(&root["vertices"], "vertices")?.iter().enumerate() {
        let name = text(object, "name")?.map_or_else(|| at.to_string(), String::from);
        let mut parts = || {
            only_keys(object, &[&["name", "outputs", "inputs", "tensor"]])?;
            let (outputs, inputs) = (names(object, "outputs")?, names(object, "inputs")?);
            let rank = outputs.len() + inputs.len();
            let tensor =
                reader.tensor(&object["tensor"], "tensor", rank).map_err(|reason| match reason.is::<Stop>() {
                    true => reason,
                    false => format!("{reason} (it has {rank} edges, and needs an axis for each)").into(),
                })?;
            Ok::<_, Reason>((outputs.len(), [outputs, inputs].concat(), tensor))
        };
        let (count, legs, (shape, entries)) = parts().map_err(|reason| within(format!("vertex {name:?}"), reason))?;
        let mut outputs = Vec::new();
        for (leg, size) in legs.into_iter().zip(shape) {
            let (edge, first) = *known.entry(leg).or_insert_with(|| {
                edges.push(Edge { name: leg.into(), size });
                (edges.len() - 1, at)
            });
            let (before, other) = (edges[edge].size, vertices.get(first).map_or(&name, |vertex| &vertex.name));
            if before != size {
                return Err(format!(
                    "edge {leg:?} has size {before} at vertex {other:?} and {size} at vertex {name:?}"
                )
                .into());
            }
            outputs.push(edge);
        }
        vertices.push(Vertex { name, inputs: outputs.split_off(count), outputs });
        tensors.push(entries);
    }
    let boundary = |key| {
        let edge =
            |name| known.get(name).map(|found| found.0).ok_or(format!("no vertex has the edge {name:?} of {key:?}"));
        Ok::<_, Reason>(names(root, key)?.into_iter().map(edge).collect::<Result<Vec<_>, _>>()?)
    };
    let quiver = Quiver::new(edges, vertices, boundary("outputs")?, boundary("inputs")?)?;
    let build = if root["kind"] == "isometric" { Network::isometric } else { Network::new };
    let network = build(quiver, tensors)?;
    Ok(match alphabet(root)? {
        Some(alphabet) => network.with_alphabet(alphabet)?,
        None => network,
    })
}

fn alphabet(root: &Value) -> Result<Option<Alphabet>, Reason> {
    let (symbols, unit, padding) = (names(root, "symbols")?, text(root, "unit")?, text(root, "padding")?);
    if symbols.is_empty() {
        return unit.or(padding).map_or(Ok(None), |_| Err("\"unit\" and \"padding\" need \"symbols\"".into()));
    }
    let unit = match unit {
        None if symbols.iter().all(|symbol| symbol.chars().count() == 1) => Unit::Characters,
        Some("characters") => Unit::Characters,
        Some("words") | None => Unit::Words,
        Some(other) => return Err(format!("\"unit\" is {other:?}, not \"characters\" or \"words\"").into()),
    };
    Ok(Some(Alphabet::new(unit, symbols.into_iter().map(String::from).collect(), padding)?))
}

fn text<'a>(object: &'a Value, key: &str) -> Result<Option<&'a str>, Reason> {
    let value = Some(&object[key]).filter(|value| !value.is_null());
    Ok(value.map(|value| value.as_str().ok_or(format!("{key:?} is not a string"))).transpose()?)
}

/// A list of strings, which is empty if it is missing.
fn names<'a>(object: &'a Value, key: &str) -> Result<Vec<&'a str>, Reason> {
    let names = object.get(key).map_or(Some(Vec::new()), |value| value.as_array()?.iter().map(Value::as_str).collect());
    Ok(names.ok_or(format!("{key:?} is not a list of strings"))?)
}

/// The kind, and the other keys.
pub(super) fn write(writer: &Writer, network: &Network) -> (&'static str, Value) {
    let quiver = network.quiver();
    let names = |edges: &[usize]| edges.iter().map(|&edge| &quiver.edges()[edge].name[..]).collect::<Value>();
    let vertex = |(at, (vertex, entries)): (usize, (&Vertex, &Vec<_>))| {
        let mut object =
            json!({"name": vertex.name, "outputs": names(&vertex.outputs), "inputs": names(&vertex.inputs)});
        object["tensor"] = match quiver.shape(at).split_first() {
            Some((_, inner)) => writer.array(entries, inner),
            None => writer.entry(&entries[0]),
        };
        object
    };
    let mut object = json!({"outputs": names(quiver.outputs()), "inputs": names(quiver.inputs())});
    object["vertices"] = quiver.vertices().iter().zip(network.tensors()).enumerate().map(vertex).collect();
    if let Some(alphabet) = network.stated_alphabet() {
        (object["symbols"], object["unit"]) = (json!(alphabet.symbols()), json!(alphabet.unit().name()));
        object["padding"] = json!(alphabet.padding());
    }
    (if network.is_isometric() { "isometric" } else { "network" }, object)
}
