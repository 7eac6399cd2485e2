//! NetKet's `.nk` archive: a state's weights, beside a description of its model and its Hilbert space.

use super::named::{self, Arrays};
use super::{Loaded, NO_SECTOR, flax};
use crate::array::{self, Floats, Reason, position};
use crate::budget::Budget;
use crate::model::{Options, Values};
use crate::number::Rational;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The most values that a spin may have.
const MAX_VALUES: i64 = 1 << 16;
const CLASSES: [&str; 7] = ["RBM", "RBMSymm", "RBMModPhase", "RBMMultiVal", "Jastrow", "MPSOpen", "MPSPeriodic"];

type Members = BTreeMap<String, Vec<u8>>;

pub(super) fn read(members: &Members, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let description = members.get("object.json").ok_or("the archive has no object.json")?;
    budget.allow(32 * description.len() as u128)?;
    let root: Value =
        serde_json::from_slice(description).map_err(|error| format!("its object.json is damaged: {error}"))?;
    let (mut states, mut left_out) = (Vec::new(), Vec::new());
    find_states(&root, "", &mut states, &mut left_out);
    let (state, weights) = match (&states[..], asset(members, "state.msgpack")) {
        ([(_, state)], Some(weights)) => (state, weights),
        ([] | [_], _) => return Err("it holds no variational state; save an MCState or a FullSumState".into()),
        _ => {
            let names = Vec::from_iter(states.iter().map(|(name, _)| name));
            return Err(format!("it holds several states, {names:?}; save one alone").into());
        }
    };
    let (model, hilbert) = (&state["model"], state.get("hilbert").unwrap_or(&state["sampler"]["hilbert"]));
    check_model(model)?;
    let (values, sector) = (values(hilbert), sector(hilbert)?);
    let spins = options.spins.clone().or(values.clone());
    let spins = spins.ok_or("its Hilbert space is not of one kind of site; give the values of a spin with --spins")?;
    if sector.is_some() && values.iter().flatten().collect::<BTreeSet<_>>() != spins.iter().collect() {
        return Err("its state has a fixed total, which does not apply to the values of --spins".into());
    }
    let mut arrays: Arrays = flax::arrays(weights, budget)?;
    if options.group.is_none()
        && let Some(group) = group(model, &arrays, members, budget)?
    {
        arrays.insert("group".into(), group);
    }
    let options = Options { spins: Some(spins), sites: options.sites.or(sites(hilbert)), ..options.clone() };
    if options.sites.is_none() && !(model["symperiod"].is_null() && model["n_classes"].is_null()) {
        return Err("its Hilbert space does not tell the number of sites; give it with --sites".into());
    }
    let mut loaded = named::model(arrays, flax::SOURCE, &options, budget)?;
    let conventions = &mut loaded.conventions;
    // The file says what an `.mpack` leaves open, unless its Hilbert space is of an unknown class.
    conventions.assumed.retain(|assumption| values.is_none() && assumption == NO_SECTOR);
    conventions.left_out.extend(left_out);
    conventions.sector = sector;
    Ok(loaded)
}

fn asset<'a>(members: &'a Members, ending: &str) -> Option<&'a [u8]> {
    members.iter().find(|(name, _)| name.ends_with(ending)).map(|(_, bytes)| &bytes[..])
}

/// The name of an object's class, if NetKet defines it.
fn class(object: &Value) -> &str {
    let path = object["_target_"].as_str().filter(|path| path.trim_start_matches('#').starts_with("netket."));
    path.and_then(|path| path.rsplit('.').next()).unwrap_or("")
}

/// The items of a list or a tuple.
fn items(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().or(value["_args_"][0].as_array().filter(|_| value["_target_"] == "builtins.tuple"))
}

/// Lists the states among nested dictionaries and lists, and the names of what else those hold.
fn find_states<'a>(value: &'a Value, name: &str, states: &mut Vec<(String, &'a Value)>, others: &mut Vec<String>) {
    if ["MCState", "FullSumState"].contains(&class(value)) {
        return states.push((name.to_owned(), value));
    }
    let (before, listed) = (states.len(), others.len());
    let fields = value.as_object().filter(|fields| !fields.contains_key("_target_")).into_iter().flatten();
    let numbered = items(value).into_iter().flatten().enumerate().map(|(k, item)| (k.to_string(), item));
    for (key, item) in fields.map(|(key, item)| (key.clone(), item)).chain(numbered) {
        find_states(item, format!("{name}/{key}").trim_start_matches('/'), states, others);
    }
    if states.len() == before {
        others.splice(listed.., [name.to_owned()]);
    }
}

fn check_model(model: &Value) -> Result<(), Reason> {
    if !CLASSES.contains(&class(model)) {
        let (found, known) = (&model["_target_"], CLASSES.join(", "));
        return Err(format!("its model is {found}, and only NetKet's {known} are read").into());
    }
    let is_log_cosh = |name: &str| name.starts_with("< netket.") && name.ends_with(".log_cosh >");
    match model.get("activation") {
        Some(activation) if !activation.as_str().is_some_and(is_log_cosh) => {
            Err(format!("its activation is {activation}, not log_cosh").into())
        }
        _ => Ok(()),
    }
}

/// The values of a site, in the order of its basis.
fn values(hilbert: &Value) -> Option<Values> {
    let top = |key, scale| Some((hilbert[key].as_f64()? * scale) as i64).filter(|top| (0..MAX_VALUES).contains(top));
    let sign = if hilbert["inverted_ordering"] == true { -1 } else { 1 };
    Some(match class(hilbert) {
        "Spin" => top("s", 2.0).map(|top| (0..=top).map(|step| (sign * (top - 2 * step)).into()).collect())?,
        "Qubit" | "SpinOrbitalFermions" => vec![0.into(), 1.into()],
        "Fock" => (0..=top("n_max", 1.0)?).map(Into::into).collect(),
        _ => return None,
    })
}

/// The number of sites. A fermion's orbital has one for each value of its spin.
fn sites(hilbert: &Value) -> Option<usize> {
    let modes =
        || hilbert["n_orbitals"].as_u64()?.checked_mul((2.0 * hilbert["s"].as_f64().unwrap_or(0.0) + 1.0) as u64);
    hilbert["N"].as_u64().or_else(modes)?.try_into().ok()
}

/// The sum to which the Hilbert space fixes the values of its sites. Any other constraint is refused.
fn sector(hilbert: &Value) -> Result<Option<Rational>, Reason> {
    let constraint = &hilbert["constraint"];
    let is_per_spin = items(&hilbert["n_fermions_per_spin"]).is_some();
    if is_per_spin || !constraint.is_null() && class(constraint) != "SumConstraint" {
        return Err("its Hilbert space has a constraint other than one fixed total; to read the model on the whole \
                    space, save `vstate.variables` with `flax.serialization.to_bytes`"
            .into());
    }
    let twice_sz = hilbert["total_sz"].as_f64().map(|total| 2.0 * total);
    let counts = [&hilbert["n_particles"], &hilbert["n_fermions"], &constraint["sum_value"]];
    Ok(twice_sz.or(counts.into_iter().find_map(Value::as_f64)).and_then(Rational::from_f64))
}

/// The permutations of an `RBMSymm`, one in each row, if the file gives them.
fn group(model: &Value, arrays: &Arrays, members: &Members, budget: &Budget) -> Result<Option<Floats>, Reason> {
    let Some(&[features, _, sites]) = named::find(arrays, &["kernel"]).map(|kernel| &kernel.shape[..]) else {
        return Ok(None);
    };
    let symmetries = &model["symmetries"];
    let rows = match (class(symmetries), items(&symmetries["elems"])) {
        ("HashableArray", _) => {
            return asset(members, "symmetries/array.npy").map(|bytes| array::parse_floats(bytes, budget)).transpose();
        }
        (_, Some(elements)) => {
            budget.allow(16 * elements.len() as u128 * sites as u128)?;
            elements.iter().map(|element| permutation(element, sites)).collect()
        }
        ("TranslationGroup", None) => {
            budget.allow(16 * (sites as u128).pow(2))?;
            // Strides are not saved. With any, the group is at most half as large, so it has more features than this.
            let has_features = |rows: &Vec<_>| {
                model["alpha"].as_f64().map(|alpha| (alpha * sites as f64 / rows.len() as f64) as usize)
                    == Some(features)
            };
            translations(symmetries, sites).filter(has_features)
        }
        _ => None,
    };
    let table = |rows: Vec<Vec<usize>>| Floats {
        shape: vec![rows.len(), sites],
        ..Vec::from_iter(rows.iter().flatten().map(|&site| site as f64)).into()
    };
    Ok(rows.map(table))
}

fn counts(list: &Value) -> Option<Vec<usize>> {
    items(list)?.iter().map(|count| count.as_u64()?.try_into().ok()).collect()
}

/// What `numpy.asarray` makes of a group's element. Before NetKet 3.18 the same array was called `permutation`.
fn permutation(element: &Value, sites: usize) -> Option<Vec<usize>> {
    match class(element) {
        "Identity" => Some((0..sites).collect()),
        _ => counts(element.get("inverse_permutation_array").unwrap_or(&element["permutation"]))
            .filter(|row| row.len() == sites),
    }
}

/// The shifts of a lattice along those of the group's axes that are periodic. Sites are numbered by their cell, in
/// row-major order, and then within it.
fn translations(group: &Value, sites: usize) -> Option<Vec<Vec<usize>>> {
    let (mut extent, axes) = (counts(&group["lattice"]["extent"])?, counts(&group["axes"])?);
    let cells = extent.iter().try_fold(1usize, |cells, &size| cells.checked_mul(size))?;
    extent.push(sites.checked_div(cells).filter(|&size| size > 0 && size * cells == sites)?);
    let moves = |axis: usize| axes.contains(&axis) && group["lattice"]["pbc"][axis] == true;
    let steps: Vec<usize> = (0..extent.len()).map(|axis| if moves(axis) { extent[axis] } else { 1 }).collect();
    let shifted = |shift: &[usize], site: usize| {
        let coordinates = position(site, &extent).into_iter().zip(shift).zip(&extent);
        coordinates.fold(0, |image, ((at, by), size)| image * size + (at + size - by) % size)
    };
    let shifts = (0..steps.iter().product()).map(|shift| position(shift, &steps));
    Some(shifts.map(|shift| (0..sites).map(|site| shifted(&shift, site)).collect()).collect())
}
