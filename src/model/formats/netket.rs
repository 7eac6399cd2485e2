//! NetKet's models whose weights are not the numbers of the state as they stand.

use super::machine::{Spins, entries};
use super::named::{Arrays, LOG_COSH, Reader, inventory};
use super::{Loaded, MEMORY, OneTensor, flax};
use crate::array::{Floats, Reason};
use crate::model::{Conventions, Entry, Model, Mps, OneHot, Options, Quantity, Tensor, Values};

/// None unless the arrays have the names of `RBMMultiVal`, `MPSOpen` or `MPSPeriodic`.
pub(super) fn read(reader: &Reader, arrays: &Arrays) -> Result<Option<Loaded>, Reason> {
    // Anyone may call a stack `tensors` in an `.npz` file, and mean no identity to be added.
    let is_flax = [flax::SOURCE, MEMORY].contains(&reader.container);
    let mut loaded = match Vec::from_iter(arrays.iter().map(|(name, array)| (name.as_str(), array)))[..] {
        [("tensors", cell)] if is_flax => periodic(reader, cell)?,
        [("left_tensors", left), ("middle_tensors", middle), ("right_tensors", right)] if is_flax => {
            open(reader, [left, middle, right], arrays)?
        }
        ref all if all.iter().all(|(name, _)| name.starts_with("RBM/") || name.starts_with("RBM.")) => {
            one_hot(reader, arrays)?
        }
        _ => return Ok(None),
    };
    loaded.conventions.assume_space(reader.options);
    Ok(Some(loaded))
}

/// The stored numbers, each with 1 added where `is_raised` holds of its offset.
fn raised(reader: &Reader, array: &Floats, is_raised: impl Fn(usize) -> bool) -> Result<Vec<Entry>, Reason> {
    let stored = entries(array, "tensors", reader.budget)?.into_iter().enumerate();
    Ok(stored.map(|(at, entry)| if is_raised(at) { entry.plus(&Entry::ONE) } else { entry }).collect())
}

/// A stack of the shape [site, physical, left, right], with the identity added to each matrix.
fn bulk(reader: &Reader, stack: &Floats) -> Result<Vec<Tensor>, Reason> {
    let (physical, bond) = match stack.shape[..] {
        [_, physical, left, right] if left == right => (physical, left),
        _ => return Err(format!("its tensors have the shape {:?}, not [site, value, bond, bond]", stack.shape).into()),
    };
    let all = raised(reader, stack, |at| at % bond == at / bond % bond)?;
    let tensor = |entries: &[Entry]| Tensor { shape: [physical, bond, bond], entries: entries.to_vec() };
    Ok(all.chunks(physical * bond * bond).map(tensor).collect())
}

fn periodic(reader: &Reader, stack: &Floats) -> Result<Loaded, Reason> {
    let cell = bulk(reader, stack)?;
    let sites = reader.sites.or(Some(cell.len()).filter(|&count| count > 1)).ok_or(OneTensor)?;
    if !sites.is_multiple_of(cell.len()) {
        return Err(format!("its unit cell of {} tensors does not fit a ring of {sites} sites", cell.len()).into());
    }
    let count = if cell.len() == 1 { 1 } else { sites };
    reader.budget.allow(count as u128 * cell[0].entries.len() as u128 * 256 + sites as u128 * 256)?;
    let tensors = cell.iter().cycle().take(count).cloned().collect();
    let mut loaded = chain(reader, "MPSPeriodic", tensors, sites, stack);
    loaded.conventions.assumed.extend(reader.sites.is_none().then(|| "a tensor for each site (see --sites)".into()));
    Ok(loaded)
}

/// NetKet adds 1 to every entry of the tensors at the ends.
fn open(reader: &Reader, [left, middle, right]: [&Floats; 3], arrays: &Arrays) -> Result<Loaded, Reason> {
    let mut tensors = bulk(reader, middle)?;
    let [physical, bond, _] = tensors[0].shape;
    if left.shape != [physical, bond] || right.shape != left.shape {
        return Err(format!("its arrays ({}) are not those of an MPSOpen", inventory(arrays)).into());
    }
    tensors.insert(0, Tensor { shape: [physical, 1, bond], entries: raised(reader, left, |_| true)? });
    tensors.push(Tensor { shape: [physical, bond, 1], entries: raised(reader, right, |_| true)? });
    let sites = tensors.len();
    Ok(chain(reader, "MPSOpen", tensors, sites, middle))
}

/// The values are by default those of NetKet's `Spin`.
fn chain(reader: &Reader, kind: &str, tensors: Vec<Tensor>, sites: usize, stored: &Floats) -> Loaded {
    let count = tensors[0].shape[0] as i64;
    let of_spin = || (0..count).map(|step| (count - 1 - 2 * step).into()).collect();
    let values = vec![reader.options.spins.clone().unwrap_or_else(of_spin); sites];
    let assumed = vec!["that the identity is added to each matrix".into()];
    Loaded {
        model: Model::Mps(Mps { values, tensors, ends: None, factor: Entry::ONE }),
        conventions: Conventions {
            float: stored.float,
            assumed,
            ..Conventions::plain(reader.source(kind), Quantity::Log)
        },
    }
}

fn one_hot(reader: &Reader, arrays: &Arrays) -> Result<Loaded, Reason> {
    let (stored, given) = (reader.roles(arrays)?, &reader.options.spins);
    let options = Options { spins: Some(Spins::Bits.values()), ..reader.options.clone() };
    let (rbm, mut conventions) = stored.machine(reader.source("RBMMultiVal"), Spins::Signs, &options, reader.budget)?;
    let bits = rbm.layers[0].bias.len();
    let classes = reader.sites.and_then(|sites| bits.checked_div(sites)).or(given.as_ref().map(Vec::len)).ok_or(
        "it is an RBMMultiVal, whose weights do not say how many classes a site has; give the number of sites with \
         --sites, or the values of a site with --spins",
    )?;
    if classes == 0 || !bits.is_multiple_of(classes) {
        return Err(format!("its {bits} one-hot inputs do not part into equal sites; see --sites and --spins").into());
    }
    let values: Values = given.clone().unwrap_or_else(|| (0..classes as i64).map(Into::into).collect());
    conventions.assumed.insert(0, LOG_COSH.into());
    conventions.assumed.extend(reader.sites.is_none().then(|| "a class for each value (see --sites)".into()));
    Ok(Loaded { model: Model::OneHot(OneHot { values: vec![values; bits / classes], classes, rbm }), conventions })
}
