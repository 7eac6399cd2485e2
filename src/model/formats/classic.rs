//! The text files of Carleo and Troyer's program, and NetKet 2's JSON. Both programs read each decimal as a double.

use super::json::only_keys;
use super::machine::{Spins, Stored};
use super::{Loaded, NO_SECTOR};
use crate::array::{self, Floats, Reason};
use crate::budget::Budget;
use crate::model::{Layout, Options};
use num_complex::Complex64;
use serde_json::Value;

const NO_MODEL: &str =
    "it is text, but no model: JSON begins with `{`, and a `.wf` file with the numbers of visible and hidden spins";

fn doubles(shape: Vec<usize>, entries: &[Complex64]) -> Floats {
    Floats::new(shape, entries, true)
}

/// N, M, then the visible biases, the hidden biases and the weights.
pub(super) fn carleo_troyer(text: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    budget.allow(16 * text.len() as u128)?;
    let (rows, mut sizes, mut numbers) = (Vec::from_iter(array::rows(text)), Vec::new(), Vec::new());
    array::cells(&rows, array::delimiter(&rows), |line, cells| {
        for cell in cells {
            if sizes.len() < 2 {
                sizes.push(cell.parse::<u32>().map_err(|_| NO_MODEL)? as usize);
            } else {
                let number = array::numeral(cell, line)?;
                numbers.push(Complex64::new(number.re.value, number.im.map_or(0.0, |im| im.value)));
            }
        }
        Ok(budget.poll()?)
    })?;
    let [visible, hidden] = sizes[..] else { return Err(NO_MODEL.into()) };
    let (found, needed) = (numbers.len(), visible + hidden + visible * hidden);
    if found != needed {
        return Err(
            format!("{visible} visible and {hidden} hidden spins need {needed} values, and it has {found}").into()
        );
    }
    let shape = if options.layout == Some(Layout::HiddenVisible) { [hidden, visible] } else { [visible, hidden] };
    let stored = Stored {
        weights: &doubles(shape.into(), &numbers[visible + hidden..]),
        layout: Layout::VisibleHidden,
        visible: Some(&doubles(vec![visible], &numbers[..visible])),
        hidden: Some(&doubles(vec![hidden], &numbers[visible..][..hidden])),
        assumed: vec![NO_SECTOR.into()],
    };
    stored.load("Carleo-Troyer RBM".into(), Spins::Signs, options, budget)
}

pub(super) fn netket2(root: &Value, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    if root["Name"] != "RbmSpin" {
        return Err(format!("it is a NetKet 2 machine named {}, and only \"RbmSpin\" is read", root["Name"]).into());
    }
    let known = ["Name", "Nvisible", "Nhidden", "Alpha", "UseVisibleBias", "UseHiddenBias", "a", "b", "W"];
    only_keys(root, &[&known])?;
    let vector = |value: &Value, key| {
        let number = |value: &Value| match value.as_array().map(Vec::as_slice) {
            Some([re, im]) => Some(Complex64::new(re.as_f64()?, im.as_f64()?)),
            _ => value.as_f64().map(Complex64::from),
        };
        let numbers = value.as_array().and_then(|values| values.iter().map(number).collect::<Option<Vec<_>>>());
        numbers.ok_or_else(|| format!("its {key:?} is not a list of numbers `[re, im]`"))
    };
    let rows = root["W"].as_array().ok_or("it has no weights \"W\"")?;
    let rows = rows.iter().map(|row| vector(row, "W")).collect::<Result<Vec<_>, _>>()?;
    let shape = vec![rows.len(), rows.first().map_or(0, Vec::len)];
    let differs = |key, size: usize| root[key].as_u64().is_some_and(|stated| stated != size as u64);
    if rows.iter().any(|row| row.len() != shape[1]) || differs("Nvisible", shape[0]) || differs("Nhidden", shape[1]) {
        return Err("its \"W\" is not a matrix of \"Nvisible\" rows and \"Nhidden\" columns".into());
    }
    let bias = |key| {
        let stored = root.get(key).map(|value| vector(value, key)).transpose();
        stored.map(|bias| bias.map(|bias| doubles(vec![bias.len()], &bias)))
    };
    let (weights, visible, hidden) = (doubles(shape, &rows.concat()), bias("a")?, bias("b")?);
    for (flag, bias) in [("UseVisibleBias", &visible), ("UseHiddenBias", &hidden)] {
        if root[flag] == false && bias.iter().flat_map(Floats::entries).any(|entry| entry != Complex64::ZERO) {
            return Err(format!("its {flag:?} is false, yet that bias is not 0; remove the flag or the bias").into());
        }
    }
    let stored = Stored {
        weights: &weights,
        layout: Layout::VisibleHidden,
        visible: visible.as_ref(),
        hidden: hidden.as_ref(),
        assumed: Vec::new(),
    };
    let mut loaded = stored.load("NetKet 2 RBM".into(), Spins::Signs, options, budget)?;
    loaded.conventions.assume_space(options);
    Ok(loaded)
}
