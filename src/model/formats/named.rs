//! Arrays with names to a model: the names and shapes say which library wrote them.

use super::machine::{Spins, Stored, entries, gather};
use super::{Loaded, tensors};
use crate::array::{self, Element, Float, Floats, Raw, Reason};
use crate::budget::Budget;
use crate::model::{Conventions, Entry, Jastrow, Layer, Layout, Model, Options, Power, Quantity};
use num_complex::Complex64;
use safetensors::{Dtype, SafeTensors};
use std::collections::BTreeMap;

pub(crate) type Arrays = BTreeMap<String, Floats>;

pub(super) const SYMMETRIC: &str = "RBMSymm";
const VISIBLE: [&str; 9] =
    ["a", "visible_bias", "intercept_visible_", "v_bias", "vbias", "bv", "b_v", "bias_v", "bias_visible"];
/// Where there is a `c`, the names are those of machine learning, in which `b` is the visible bias.
const HIDDEN: [&str; 11] =
    ["c", "b", "bias", "hidden_bias", "intercept_hidden_", "h_bias", "hbias", "bh", "b_h", "bias_h", "bias_hidden"];

pub(super) fn safetensors(bytes: &[u8], budget: &Budget) -> Result<Arrays, Reason> {
    let file =
        SafeTensors::deserialize(bytes).map_err(|e| format!("its safetensors are cut short or damaged ({e})"))?;
    let views: BTreeMap<_, _> = file.iter().collect();
    let arrays = views.into_iter().map(|(name, view)| {
        let element = match view.dtype() {
            Dtype::F64 => Element::Real(Float::Double),
            Dtype::F32 => Element::Real(Float::Single),
            Dtype::F16 => Element::Real(Float::Half),
            Dtype::BF16 => Element::Real(Float::BFloat16),
            Dtype::C64 => Element::Complex(Float::Single),
            kind @ (Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64) => Element::Signed(kind.bitsize() / 8),
            kind @ (Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64) => Element::Unsigned(kind.bitsize() / 8),
            Dtype::BOOL => Element::Bool,
            other => return Err(format!("its array {name:?} has the type {other}; save it as float32").into()),
        };
        let array = Raw::new(view.shape().to_vec(), element, view.data())?.floats(budget);
        Ok((name.to_owned(), array.map_err(|reason| array::within(format!("its array {name:?}"), reason))?))
    });
    arrays.collect()
}

/// A name without the modules that hold it.
fn leaf(name: &str) -> &str {
    name.rsplit(['/', '.']).next().unwrap_or(name)
}

fn is_bias(name: &str) -> bool {
    VISIBLE.contains(&leaf(name)) || HIDDEN.contains(&leaf(name))
}

pub(super) fn inventory(arrays: &Arrays) -> String {
    arrays.iter().map(|(name, array)| format!("{name:?} {:?}", array.shape)).collect::<Vec<_>>().join(", ")
}

pub(super) fn model(arrays: Arrays, container: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    // Single numbers are notes, such as an energy or a step, unless they have the name of a bias.
    let is_note = |name: &str, array: &Floats| array.shape.is_empty() && !is_bias(name);
    let (notes, arrays): (Arrays, Arrays) = arrays.into_iter().partition(|(name, array)| is_note(name, array));
    if arrays.is_empty() {
        return Err("it holds no array".into());
    }
    if let Some((name, _)) = arrays.iter().find(|(_, array)| array.re.is_empty()) {
        return Err(format!("its array {name:?} is empty").into());
    }
    let reader = Reader { container, options, budget };
    let all_in = |modules: [&str; 2]| {
        let parts = modules.map(|module| {
            arrays
                .iter()
                .filter(|(name, _)| name.contains(module))
                .map(|(name, array)| (name.clone(), array.clone()))
                .collect::<Arrays>()
        });
        (parts[0].len() + parts[1].len() == arrays.len() && parts.iter().all(|part| !part.is_empty())).then_some(parts)
    };
    if let Some(parts) = all_in(["Dense_0", "Dense_1"]) {
        return reader.modulus_and_phase(&parts, "RBMModPhase", Spins::Signs, 1.0);
    }
    if let Some(parts) = all_in(["rbm_am", "rbm_ph"]) {
        return reader.modulus_and_phase(&parts, "QuCumber state", Spins::Bits, 0.5);
    }
    match find(&arrays, &["kernel"]) {
        Some(kernel) if kernel.shape.len() == 3 => reader.symmetric(&arrays, kernel),
        Some(kernel) if kernel.shape.len() == 1 && arrays.len() == 1 => reader.jastrow(kernel),
        _ if tensors::is_chain(&arrays, options) => tensors::chain(arrays, &notes, container, options, budget),
        _ => reader.machine(&arrays),
    }
}

fn find<'a>(arrays: &'a Arrays, leaves: &[&str]) -> Option<&'a Floats> {
    leaves.iter().find_map(|wanted| arrays.iter().find(|(name, _)| leaf(name) == *wanted).map(|(_, array)| array))
}

struct Reader<'a> {
    container: &'a str,
    options: &'a Options,
    budget: &'a Budget,
}

impl Reader<'_> {
    fn source(&self, kind: &str) -> String {
        format!("{} {kind}", self.container)
    }

    /// Gives each array its role, by name where the name is known and else by length.
    fn roles<'a>(&self, arrays: &'a Arrays) -> Result<Stored<'a>, Reason> {
        let unknown =
            || format!("its arrays ({}) are not one weight matrix `W` and the biases `a` and `b`", inventory(arrays));
        let (mut matrices, mut unnamed) = (Vec::new(), Vec::new());
        for (name, array) in arrays.iter().filter(|(name, _)| !is_bias(name)) {
            if array.shape.len() == 2 { &mut matrices } else { &mut unnamed }.push((name, array));
        }
        let [(name, weights)] = matrices[..] else { return Err(unknown().into()) };
        let mut hidden = find(arrays, &HIDDEN);
        let mut visible = find(arrays, &VISIBLE).or(find(arrays, &["c"]).and(find(arrays, &["b"])));
        let sizes = |layout| match layout {
            Layout::VisibleHidden => [weights.shape[0], weights.shape[1]],
            Layout::HiddenVisible => [weights.shape[1], weights.shape[0]],
        };
        let fits = |layout| {
            [visible, hidden]
                .iter()
                .zip(sizes(layout))
                .all(|(bias, size)| bias.is_none_or(|bias| bias.re.len() == size))
        };
        let usual = match leaf(name) {
            "kernel" if arrays.len() > 1 || name.contains("Dense") => Some(Layout::VisibleHidden),
            "W" | "w" if arrays.keys().map(|name| leaf(name)).filter(|name| ["a", "b"].contains(name)).count() == 2 => {
                Some(Layout::VisibleHidden)
            }
            "components_" | "weight" => Some(Layout::HiddenVisible),
            _ => is_qucumber(arrays).then_some(Layout::HiddenVisible),
        };
        let layout = match (self.options.layout, fits(Layout::VisibleHidden), fits(Layout::HiddenVisible)) {
            (Some(layout), ..) => layout,
            (None, true, true) => usual.ok_or_else(|| {
                format!(
                    "nothing says which axis of {name:?} {:?} is the visible one; \
                     give --layout visible-hidden or --layout hidden-visible",
                    weights.shape
                )
            })?,
            (None, false, true) => Layout::HiddenVisible,
            (None, true, false) => Layout::VisibleHidden,
            (None, false, false) => usual.unwrap_or(Layout::VisibleHidden),
        };
        let [n, m] = sizes(layout);
        for (_, bias) in unnamed.into_iter().filter(|_| n != m) {
            if bias.shape == [n] {
                visible.get_or_insert(bias);
            } else if bias.shape == [m] {
                hidden.get_or_insert(bias);
            }
        }
        if arrays.len() != 1 + [visible, hidden].iter().flatten().count() {
            return Err(unknown().into());
        }
        Ok(Stored { weights, layout, visible, hidden })
    }

    fn machine(&self, arrays: &Arrays) -> Result<Loaded, Reason> {
        let stored = self.roles(arrays)?;
        let load = |kind, spins| stored.load(self.source(kind), spins, self.options, self.budget);
        if find(arrays, &["components_"]).is_some() {
            let mut loaded = load("scikit-learn RBM", Spins::Bits)?;
            loaded.conventions.quantity = Quantity::FreeEnergy;
            return Ok(loaded);
        }
        // Others use QuCumber's names too, so anything that it would not write or read makes this a plain machine.
        let has_bits =
            self.options.spins.as_ref().is_none_or(|values| values.iter().all(|x| x.is_zero() || x.is_one()));
        if is_qucumber(arrays) && stored.layout == Layout::HiddenVisible && has_bits {
            let (rbm, conventions) =
                stored.machine(self.source("QuCumber state"), Spins::Bits, self.options, self.budget)?;
            let exponent = crate::number::Rational::new(1, 2).into();
            return Ok(Loaded { model: Model::Powers(vec![Power { rbm, exponent }]), conventions });
        }
        load("RBM", Spins::Signs)
    }

    /// `modulus^power * phase^(i power)`.
    fn modulus_and_phase(&self, parts: &[Arrays; 2], kind: &str, spins: Spins, power: f64) -> Result<Loaded, Reason> {
        let stored = [self.roles(&parts[0])?, self.roles(&parts[1])?];
        // With complex weights a sum of logarithms is not the principal logarithm of the product.
        if stored[0].weights.shape != stored[1].weights.shape
            || parts.iter().flat_map(Arrays::values).any(|array| array.im.is_some())
        {
            let [first, second] = parts.each_ref().map(inventory);
            return Err(format!("its arrays ({first}, {second}) are not the two like, real machines of {kind}").into());
        }
        let part = |k: usize, exponent| {
            let (rbm, conventions) = stored[k].machine(self.source(kind), spins, self.options, self.budget)?;
            Ok::<_, Reason>((Power { rbm, exponent: Entry::from_float(exponent).expect("it is finite") }, conventions))
        };
        let ((modulus, mut conventions), (phase, other)) = (part(0, power.into())?, part(1, Complex64::I * power)?);
        conventions.float = conventions.float.into_iter().chain(other.float).min();
        Ok(Loaded { model: Model::Powers(vec![modulus, phase]), conventions })
    }

    /// A hidden spin for each feature and permutation.
    fn symmetric(&self, arrays: &Arrays, kernel: &Floats) -> Result<Loaded, Reason> {
        let (visible, hidden) = (find(arrays, &["visible_bias"]), find(arrays, &["bias"]));
        let stored = arrays.get("group");
        let (features, sites) = (kernel.shape[0], kernel.shape[2]);
        let fits = visible.is_none_or(|bias| bias.re.len() == 1) && hidden.is_none_or(|bias| bias.re.len() == features);
        if kernel.shape[1] != 1 || !fits || arrays.len() != 1 + [visible, hidden, stored].iter().flatten().count() {
            return Err(format!("its arrays ({}) are not those of an {SYMMETRIC}", inventory(arrays)).into());
        }
        let given = self.options.group.as_ref().map(|path| array::read_floats(path, self.budget)).transpose()?;
        let group = given.as_ref().or(stored).ok_or(
            "it is an RBMSymm, whose file leaves out the group; save it with \
             `numpy.save(\"group.npy\", numpy.asarray(group))` and give --group group.npy",
        )?;
        let is_permutation = |row: &[f64]| {
            let mut row = row.to_vec();
            row.sort_by(f64::total_cmp);
            (0..).zip(row).all(|(site, image)| image == f64::from(site))
        };
        let order = group.re.len() / sites;
        if group.shape != [order, sites] || !group.re.chunks(sites).all(is_permutation) {
            return Err(format!("each row of the group must be a permutation of 0 to {}", sites - 1).into());
        }
        self.budget.allow(32 * (kernel.re.len() * order) as u128)?;
        let image = |at: &[usize]| at[1] / order * sites + group.re[at[1] % order * sites + at[0]] as usize;
        let visible = visible.map(|bias| gather(bias, vec![sites], |_| 0));
        let hidden = hidden.map(|bias| gather(bias, vec![features * order], |at| at[0] / order));
        let weights = &gather(kernel, vec![sites, features * order], image);
        let stored =
            Stored { weights, layout: Layout::VisibleHidden, visible: visible.as_ref(), hidden: hidden.as_ref() };
        let options = Options { layout: None, ..self.options.clone() };
        stored.load(self.source(SYMMETRIC), Spins::Signs, &options, self.budget)
    }

    /// NetKet stores the entries below the diagonal, row by row.
    fn jastrow(&self, kernel: &Floats) -> Result<Loaded, Reason> {
        let count = kernel.re.len();
        let sites = (2 * count).isqrt() + 1;
        if sites * (sites - 1) / 2 != count {
            return Err(format!("its kernel has {count} entries, which is not one for each pair of spins").into());
        }
        let mut below = entries(kernel, "kernel", self.budget)?.into_iter();
        let coupling = |at| if at % sites < at / sites { below.next().unwrap_or(Entry::ZERO) } else { Entry::ZERO };
        let couplings = (0..sites * sites).map(coupling).collect();
        let spins =
            Layer::uniform(&self.options.spins.clone().unwrap_or(Spins::Signs.values()), vec![Entry::ZERO; sites]);
        let conventions =
            Conventions { float: kernel.float, ..Conventions::plain(self.source("Jastrow state"), Quantity::Log) };
        Ok(Loaded { model: Model::Jastrow(Jastrow { spins, couplings, total: None, factor: Entry::ONE }), conventions })
    }
}

fn is_qucumber(arrays: &Arrays) -> bool {
    ["weights", "visible_bias", "hidden_bias"]
        .iter()
        .all(|name| find(arrays, &[name]).is_some_and(|array| array.im.is_none()))
}
