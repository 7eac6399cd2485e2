//! Matrix product states from plain arrays.

use super::Loaded;
use super::machine::{entries, gather};
use super::named::{Arrays, inventory};
use crate::array::{Floats, Reason};
use crate::budget::Budget;
use crate::model::{Conventions, Entry, Model, Mps, Options, Quantity, Tensor, Values};
use std::fmt;

/// The arrangements that libraries use.
const USUAL_AXES: [&str; 3] = ["plr", "lpr", "lrp"];
const ASSUMED_AXES: &str = "these axes";
const ADVICE: &str = "p is physical, l left and r right. TeNPy has lpr. quimb has lpr after DMRG2 or `from_dense`, and \
    often lrp otherwise: call `psi.permute_arrays(\"lrp\")` before saving, and give lrp";

/// The refusal of a file that has one tensor and no length.
#[derive(Debug)]
pub(crate) struct OneTensor;

impl fmt::Display for OneTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it holds one tensor; give the length of the ring with --sites")
    }
}

impl std::error::Error for OneTensor {}

/// A file of one array: a tensor, or a stack of one for each site.
pub(super) fn bare(array: Floats, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    if !matches!(array.shape.len(), 3 | 4) || array.re.is_empty() {
        return Err(format!(
            "it is one array of shape {:?}, which does not say what model it belongs to; an MPS has the axes \
             [physical, left, right], perhaps after one for the sites; for an RBM, save its parts with \
             `numpy.savez(\"weights.npz\", a=a, b=b, W=W)`",
            array.shape
        )
        .into());
    }
    let (stack, shape) = array.shape.split_at(array.shape.len() - 3);
    let axes = options.axes.clone().unwrap_or(USUAL_AXES[0].into());
    if options.axes.is_none() && shape[1] != shape[2] {
        let fitting = if shape[0] == shape[2] {
            "; give --axes lpr"
        } else if shape[0] == shape[1] {
            "; give --axes lrp"
        } else {
            ""
        };
        return Err(format!("as [physical, left, right], its shape {shape:?} has bonds of two sizes{fitting}").into());
    }
    let size: usize = shape.iter().product();
    let sites = stack.iter().product::<usize>();
    budget.allow(sites as u128 * 512)?;
    let tensor = |site: usize| {
        let offset = |at: &[usize]| site * size + (at[0] * shape[1] + at[1]) * shape[2] + at[2];
        (format!("A{site}"), gather(&array, shape.to_vec(), offset))
    };
    let settled = Options { axes: Some(axes), ..options.clone() };
    let mut loaded = chain((0..sites).map(tensor).collect(), ".npy", &settled, budget)?;
    loaded.conventions.assumed.extend(options.axes.is_none().then(|| ASSUMED_AXES.into()));
    Ok(loaded)
}

/// Whether the arrays are those of an MPS. With two sites it may be two matrices, but so may other models, so then the
/// names or the options must say so.
pub(super) fn is_chain(arrays: &Arrays, options: &Options) -> bool {
    let is_site = |name: &String| ["arr_", "A", "B"].contains(&name.trim_end_matches(['0', '1', '2']));
    let is_pair = arrays.len() == 2 && arrays.values().all(|array| array.shape.len() == 2) && in_order(arrays).is_ok();
    arrays.values().any(|array| array.shape.len() == 3)
        || is_pair && (options.axes.is_some() || arrays.keys().all(is_site))
}

/// Tensors whose names end in their sites, or one tensor for a ring.
pub(super) fn chain(arrays: Arrays, container: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let stored = in_order(&arrays)?;
    let sites = match stored.len() {
        1 => options.sites.ok_or(OneTensor)?,
        count => count,
    };
    budget.allow(sites as u128 * stored[0].shape.iter().max().map_or(0, |&size| 64 * size as u128))?;
    let axes = match (&options.axes, stored.len()) {
        (Some(axes), _) if axes.len() == 3 && "plr".chars().all(|axis| axes.contains(axis)) => axes,
        (Some(axes), _) => return Err(format!("--axes {axes} is not an arrangement of the letters p, l and r").into()),
        (None, 1) => USUAL_AXES[0],
        (None, _) => match USUAL_AXES.into_iter().filter(|axes| bonds_match(&stored, axes)).collect::<Vec<_>>()[..] {
            [axes] => axes,
            [] => {
                return Err(format!(
                    "the bonds of its tensors ({}) do not match; see --axes ({ADVICE})",
                    inventory(&arrays)
                )
                .into());
            }
            ref several => {
                return Err(format!("the shapes of its tensors fit {several:?}; choose with --axes ({ADVICE})").into());
            }
        },
    };
    let tensor = |site| {
        let (shape, steps) = arranged(&stored, site, axes);
        let array = gather(stored[site], shape.into(), |at| at.iter().zip(steps).map(|(at, step)| at * step).sum());
        Ok::<_, Reason>(Tensor { shape, entries: entries(&array, &format!("tensor {site}"), budget)? })
    };
    let tensors = (0..stored.len()).map(tensor).collect::<Result<Vec<_>, _>>()?;
    let indices = |site: usize| (0..tensors[site % tensors.len()].shape[0] as i64).map(Into::into).collect::<Values>();
    let values = (0..sites).map(|site| options.spins.clone().unwrap_or_else(|| indices(site))).collect();
    let conventions = Conventions {
        axes: Some(axes.to_owned()),
        assumed: Vec::from_iter(options.axes.is_none().then(|| ASSUMED_AXES.into())),
        float: stored.iter().filter_map(|array| array.float).min(),
        ..Conventions::plain(format!("{container} MPS"), Quantity::Amplitude)
    };
    Ok(Loaded { model: Model::Mps(Mps { values, tensors, ends: None, factor: Entry::ONE }), conventions })
}

fn in_order(arrays: &Arrays) -> Result<Vec<&Floats>, Reason> {
    let numbered = arrays.iter().map(|(name, array)| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (name[stem.len()..].parse::<u32>().unwrap_or(0) as usize, stem, array)
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_by_key(|&(number, ..)| number);
    let (start, stem, _) = numbered[0];
    let is_site = |(site, &(number, name, array)): (usize, &(usize, &str, &Floats))| {
        let is_end = numbered.len() > 1 && (site == 0 || site + 1 == numbered.len());
        number == start + site && name == stem && (array.shape.len() == 3 || is_end && array.shape.len() == 2)
    };
    if start > 1 && numbered.len() > 1 || !numbered.iter().enumerate().all(is_site) {
        return Err(format!("its arrays ({}) are not the tensors of consecutive sites", inventory(arrays)).into());
    }
    Ok(numbered.into_iter().map(|(.., array)| array).collect())
}

/// The sizes and strides of a site's physical, left and right axes. A matrix at an end lacks its outer bond.
fn arranged(stored: &[&Floats], site: usize, axes: &str) -> ([usize; 3], [usize; 3]) {
    let shape = &stored[site].shape;
    let axes = if shape.len() == 3 { axes.to_owned() } else { axes.replace(if site == 0 { 'l' } else { 'r' }, "") };
    let places = ['p', 'l', 'r'].map(|axis| axes.find(axis));
    (
        places.map(|at| at.map_or(1, |at| shape[at])),
        places.map(|at| at.map_or(0, |at| shape[at + 1..].iter().product())),
    )
}

fn bonds_match(stored: &[&Floats], axes: &str) -> bool {
    let shape = |site| arranged(stored, site % stored.len(), axes).0;
    (0..stored.len()).all(|site| shape(site)[2] == shape(site + 1)[1])
}
