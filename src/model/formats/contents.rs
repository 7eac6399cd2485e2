//! The arrays of a file or a dictionary, sorted into weights, scales and bookkeeping.
//!
//! Each array is used, or is known by its name to leave the state alone and is listed as left out, or is a reason to
//! refuse. Flax keeps weights in the collections `params` and `frozen_params`; any other collection may change the state.

use super::named::{Arrays, is_bias, leaf};
use crate::array::{Floats, Reason};
use std::collections::BTreeSet;

const WEIGHTS: [&str; 2] = ["params", "frozen_params"];
/// What a checkpoint may put around the weights.
const WRAPPERS: [&str; 8] =
    ["variables", "parameters", "model", "state", "vstate", "target", "state_dict", "model_state_dict"];
/// Numbers that are kept outside the tensors: our own factor, TeNPy's norm and quimb's power of ten.
const SCALES: [&str; 3] = ["factor", "norm", "exponent"];

/// Records of a run, whatever they hold.
const RECORDS: &str = "sampler_state opt_state optimizer optimizer_state optimizer_state_dict rng rngs samples \
    history energy energies loss losses";
/// Single numbers that give a size, or a constant of the Hamiltonian.
const SYMBOLS: &str = "l lx ly n m d e e0 alpha chi h hx hz g j j1 j2 jz u delta";
/// Words in the names of single numbers that describe a run or a size.
const WORDS: &str = "step steps epoch epochs iter iters iteration iterations energy loss lr learning seed time date \
    version variance error fidelity n num nv nh count size length dim sites nvisible nhidden bond diag";
/// Words in the names of numbers that scale the state or its weights, and of others that act on it. They outrank those.
const SCALING_WORDS: &str = "scale factor prefactor norm beta temperature";
const ACTIVE_WORDS: &str = "offset phase weight bias sz up down particles fermions electrons";

pub(super) struct Contents {
    /// Under their names within the model.
    pub weights: Arrays,
    /// Single numbers, under a name of [`SCALES`].
    pub scales: Arrays,
    /// The configurations at which a NetKet sampler stood.
    pub samples: Option<Floats>,
    pub left_out: Vec<String>,
}

/// The parts of a name, each with the offset at which it ends.
fn parts(name: &str) -> impl Iterator<Item = (&str, usize)> {
    name.split(['/', '.']).scan(0, |start, part| {
        *start += part.len() + 1;
        Some((part, *start - 1))
    })
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn has_word(list: &str, name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| is_among(list, word))
}

/// Whether a name says that its numbers scale something.
pub(super) fn is_scaling(name: &str) -> bool {
    has_word(SCALING_WORDS, leaf(name))
}

/// The name under which an array of this shape is left out, if it is bookkeeping. Nothing within `params` is.
fn bookkeeping<'a>(name: &'a str, shape: &[usize]) -> Option<&'a str> {
    let (part, end) =
        parts(name).find(|(part, _)| WEIGHTS.contains(part) || is_among(RECORDS, part)).unwrap_or(("", 0));
    if !part.is_empty() {
        return (!WEIGHTS.contains(&part)).then(|| &name[..end]);
    }
    let is_active = is_scaling(name) || has_word(ACTIVE_WORDS, leaf(name));
    let describes = matches!(shape, [] | [1]) && has_word(WORDS, leaf(name)) && !is_active;
    (describes || shape.is_empty() && is_among(SYMBOLS, leaf(name))).then_some(name).filter(|name| !is_bias(name))
}

/// The array that was read under a name. Bookkeeping need not be numbers at all.
pub(crate) fn readable<E>(name: &str, array: Result<Floats, E>) -> Result<Floats, E> {
    let placeholder = Floats { re: vec![0.0], ..Floats::default() };
    array.or_else(|error| bookkeeping(name, &[]).map(|_| placeholder).ok_or(error))
}

/// What holds a weight of Flax, and its name within the model.
fn in_collection(name: &str) -> Option<(&str, &str)> {
    let (part, end) = parts(name).filter(|(part, _)| WEIGHTS.contains(part)).last()?;
    Some((&name[..end - part.len()], name.get(end + 1..)?))
}

fn unwrapped(name: &str) -> &str {
    let wrappers = parts(name).take_while(|&(part, end)| WRAPPERS.contains(&part) && end < name.len());
    wrappers.last().map_or(name, |(_, end)| &name[end + 1..])
}

impl Contents {
    pub fn new(arrays: Arrays) -> Result<Self, Reason> {
        let (mut left_out, mut samples, mut kept) = (BTreeSet::new(), None, Arrays::new());
        for (name, array) in arrays {
            match bookkeeping(&name, &array.shape) {
                Some(record) => {
                    left_out.insert(record.to_owned());
                    samples = samples.or(name.ends_with("sampler_state/σ").then_some(array));
                }
                None => drop(kept.insert(name, array)),
            }
        }
        let holders: BTreeSet<&str> = kept.keys().filter_map(|name| Some(in_collection(name)?.0)).collect();
        if holders.len() > 1 {
            return Err(format!("it holds several sets of parameters, under {holders:?}; save one alone").into());
        }
        let has_collections = !holders.is_empty();
        let (mut weights, mut scales) = (Arrays::new(), Arrays::new());
        for (name, array) in kept {
            let (inner, is_beside) = in_collection(&name).map_or((unwrapped(&name), true), |(_, inner)| (inner, false));
            let place = match inner {
                _ if is_beside && SCALES.contains(&inner) && array.re.len() == 1 => &mut scales,
                _ if array.shape.is_empty() && !is_bias(inner) && !(is_beside && has_collections) => {
                    return Err(format!(
                        "its number {name:?} may be part of the state, and has no known role; leave it out, or call \
                         it `factor` if it multiplies the amplitudes"
                    )
                    .into());
                }
                _ if is_beside && has_collections && inner != "group" => {
                    return Err(format!(
                        "beside its `params` it has {name:?}, which may change the state, as an applied operator \
                         does; if it does not, save the parameters alone"
                    )
                    .into());
                }
                _ if array.re.is_empty() => return Err(format!("its array {name:?} is empty").into()),
                _ => &mut weights,
            };
            if place.insert(inner.to_owned(), array).is_some() {
                return Err(format!("it has two arrays named {inner:?}").into());
            }
        }
        if weights.is_empty() {
            return Err("it holds no array".into());
        }
        Ok(Contents { weights, scales, samples, left_out: left_out.into_iter().collect() })
    }
}
