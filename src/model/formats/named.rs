//! Arrays with names to a model: the names and shapes say which library wrote them.

use super::contents::{Contents, is_scaling};
use super::machine::{Spins, Stored, entries, gather};
use super::{Loaded, Origin, netket, tensors};
use crate::array::{self, Element, Float, Floats, Raw, Reason};
use crate::budget::Budget;
use crate::model::{Conventions, Entry, Jastrow, Layer, Layout, Model, OneHot, Options, Power, Quantity, Values, set};
use num_complex::Complex64;
use safetensors::{Dtype, SafeTensors};
use std::collections::BTreeMap;

pub(crate) type Arrays = BTreeMap<String, Floats>;

pub(super) const SYMMETRIC: &str = "RBMSymm";
pub(super) const LOG_COSH: &str = "the activation log cosh";
const VISIBLE: [&str; 9] =
    ["a", "visible_bias", "intercept_visible_", "v_bias", "vbias", "bv", "b_v", "bias_v", "bias_visible"];
/// Where there is a `c`, the names are those of machine learning, in which `b` is the visible bias.
const HIDDEN: [&str; 11] =
    ["c", "b", "bias", "hidden_bias", "intercept_hidden_", "h_bias", "hbias", "bh", "b_h", "bias_h", "bias_hidden"];

pub(super) fn safetensors(bytes: &[u8], options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let damaged = |error| format!("its safetensors are cut short or damaged ({error})");
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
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
    let mut loaded = model(arrays.collect::<Result<_, Reason>>()?, "safetensors", options, budget)?;
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    loaded.conventions.left_out.extend(header.metadata().as_ref().map(|_| "__metadata__".into()));
    Ok(loaded)
}

/// A name without the modules that hold it.
pub(super) fn leaf(name: &str) -> &str {
    name.rsplit(['/', '.']).next().unwrap_or(name)
}

pub(super) fn is_bias(name: &str) -> bool {
    VISIBLE.contains(&leaf(name)) || HIDDEN.contains(&leaf(name))
}

pub(super) fn inventory(arrays: &Arrays) -> String {
    arrays.iter().map(|(name, array)| format!("{name:?} {:?}", array.shape)).collect::<Vec<_>>().join(", ")
}

pub(super) fn model(arrays: Arrays, container: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let Contents { mut weights, scales, samples, mut left_out } = Contents::new(arrays)?;
    if options.group.is_some() {
        left_out.extend(weights.remove_entry("group").map(|(name, _)| name));
    }
    let sites = options.sites.or_else(|| samples.as_ref()?.shape.last().copied());
    let mut loaded = Origin::named(weights, container, options, sites).load(budget)?;
    loaded.conventions.left_out = left_out;
    scales.iter().try_for_each(|(name, number)| scale(&mut loaded, name, number, budget))?;
    samples.map_or(Ok(()), |samples| check_samples(&loaded.model, &samples, options))?;
    Ok(loaded)
}

/// Multiplies the amplitudes by a `factor`, by TeNPy's `norm`, or by ten to quimb's `exponent`.
fn scale(
    Loaded { model, conventions }: &mut Loaded,
    name: &str,
    number: &Floats,
    budget: &Budget,
) -> Result<(), Reason> {
    let factor = match (model, name) {
        (Model::Mps(mps), _) => &mut mps.factor,
        (Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }), "factor") => &mut rbm.factor,
        (Model::Jastrow(jastrow), "factor") => &mut jastrow.factor,
        _ => {
            return Err(
                format!("its number {name:?} has no known role in a {}; leave it out", conventions.source).into()
            );
        }
    };
    let number = entries(number, name, budget)?.swap_remove(0);
    let (number, power) = if name == "exponent" {
        (Entry::from(crate::number::Rational::from(10)).power(&number).folded(budget), "10^")
    } else {
        (number, "")
    };
    *factor = Entry::product([factor.clone(), number]);
    conventions.assumed.push(format!("{power}{name:?} as a factor of the amplitudes"));
    Ok(())
}

/// Fails if a sampler stood where the model has no configuration. One that never ran stands at zeros.
fn check_samples(model: &Model, samples: &Floats, options: &Options) -> Result<(), Reason> {
    let spins = model.visible();
    if let Some(sites) = samples.shape.last().filter(|&&sites| sites != spins.len()) {
        return Err(format!("its sampler has {sites} sites, and its weights are for {} inputs", spins.len()).into());
    }
    let is_foreign = |(sample, values): &(&f64, &Values)| !values.iter().any(|value| value.to_f64() == **sample);
    match samples.re.iter().zip(spins.iter().cycle()).find(is_foreign) {
        Some((sample, values)) if options.spins.is_none() && samples.re.iter().any(|&sample| sample != 0.0) => {
            Err(format!(
                "its sampler has a spin at {sample}, so they are not in {}; give their values with --spins, \
                 such as 2,0,-2 for spin 1 or 0,1 for qubits",
                set(values)
            )
            .into())
        }
        _ => Ok(()),
    }
}

/// The modules that hold an array.
fn module(name: &str) -> &str {
    name.rsplit_once(['/', '.']).map_or("", |(module, _)| module)
}

/// Fails on a Flax kernel that is not where NetKet's own machines have theirs. A module around it, as
/// `SymmExpSum` and `MLP` have, computes something else from the same weights; and so does a `GCNN`'s layer.
fn check_module(name: &str, kernel: &Floats) -> Result<(), Reason> {
    let model = match (module(name), kernel.shape.len()) {
        ("", _) | ("Dense", 2 | 3) => return Ok(()),
        (layer, 2) if module(layer).is_empty() => return Ok(()),
        ("dense_symm", _) => "a GCNN",
        _ => "a model that is not NetKet's RBM, RBMSymm, RBMModPhase, RBMMultiVal or Jastrow",
    };
    Err(format!(
        "its array {name:?} belongs to {model}; if the state is an RBM of the spins all the same, save its weights \
         with `numpy.savez(\"weights.npz\", a=a, b=b, W=W)`"
    )
    .into())
}

pub(super) fn find<'a>(arrays: &'a Arrays, leaves: &[&str]) -> Option<&'a Floats> {
    leaves.iter().find_map(|wanted| arrays.iter().find(|(name, _)| leaf(name) == *wanted).map(|(_, array)| array))
}

pub(super) struct Reader<'a> {
    pub container: &'a str,
    pub options: &'a Options,
    /// The number of sites, if an option or a sampler tells it.
    pub sites: Option<usize>,
    pub budget: &'a Budget,
}

impl Reader<'_> {
    pub fn source(&self, kind: &str) -> String {
        format!("{} {kind}", self.container)
    }

    pub fn model(&self, arrays: Arrays) -> Result<Loaded, Reason> {
        if let Some(loaded) = netket::read(self, &arrays)? {
            return Ok(loaded);
        }
        let mut kernels = arrays.iter().filter(|(name, _)| leaf(name) == "kernel");
        kernels.try_for_each(|(name, kernel)| check_module(name, kernel))?;
        let all_in = |modules: [&str; 2]| {
            let parts = modules.map(|wanted| {
                let own = arrays.iter().filter(|(name, _)| name.contains(wanted));
                own.map(|(name, array)| (name.clone(), array.clone())).collect::<Arrays>()
            });
            (parts[0].len() + parts[1].len() == arrays.len() && parts.iter().all(|part| !part.is_empty()))
                .then_some(parts)
        };
        if let Some(parts) = all_in(["rbm_am", "rbm_ph"]) {
            return self.modulus_and_phase(&parts, "QuCumber state", Spins::Bits, 0.5);
        }
        let (mut loaded, assumption) = match (all_in(["Dense_0", "Dense_1"]), find(&arrays, &["kernel"])) {
            (Some(parts), _) => (
                self.modulus_and_phase(&parts, "RBMModPhase", Spins::Signs, 1.0)?,
                "the activation log cosh, with two layers side by side and not one after the other",
            ),
            (_, Some(kernel)) if kernel.shape.len() == 3 => (self.symmetric(&arrays, kernel)?, LOG_COSH),
            (_, Some(kernel)) if kernel.shape.len() == 1 && arrays.len() == 1 => {
                (self.jastrow(kernel)?, "a coupling for each pair in the kernel")
            }
            _ if tensors::is_chain(&arrays, self.options) => {
                return tensors::chain(arrays, self.container, self.options, self.budget);
            }
            _ => return self.machine(&arrays),
        };
        loaded.conventions.assumed.insert(0, assumption.into());
        loaded.conventions.assume_space(self.options);
        Ok(loaded)
    }

    /// Gives each array its role, by name where the name is known and else by length.
    pub fn roles<'a>(&self, arrays: &'a Arrays) -> Result<Stored<'a>, Reason> {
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
        let mut assumed = Vec::new();
        for (name, bias) in unnamed.into_iter().filter(|(name, _)| n != m && !is_scaling(name)) {
            for (role, size, place) in [("visible", n, &mut visible), ("hidden", m, &mut hidden)] {
                if bias.shape == [size] {
                    place.get_or_insert(bias);
                    assumed.push(format!("{name:?} as the {role} bias"));
                }
            }
        }
        if arrays.len() != 1 + [visible, hidden].iter().flatten().count() {
            return Err(unknown().into());
        }
        Ok(Stored { weights, layout, visible, hidden, assumed })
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
            let (rbm, mut conventions) =
                stored.machine(self.source("QuCumber state"), Spins::Bits, self.options, self.budget)?;
            let exponent = crate::number::Rational::new(1, 2).into();
            conventions.assumed.push("the square root, as the names are QuCumber's".into());
            return Ok(Loaded { model: Model::Powers(vec![Power { rbm, exponent }]), conventions });
        }
        let mut loaded = load("RBM", Spins::Signs)?;
        loaded.conventions.assumed.insert(0, LOG_COSH.into());
        loaded.conventions.assume_space(self.options);
        Ok(loaded)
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
        conventions.assumed.extend(other.assumed);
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
        if order == 0 || group.shape != [order, sites] || !group.re.chunks(sites).all(is_permutation) {
            return Err(format!("each row of the group must be a permutation of 0 to {}", sites - 1).into());
        }
        self.budget.allow(32 * (kernel.re.len() * order) as u128)?;
        let image = |at: &[usize]| at[1] / order * sites + group.re[at[1] % order * sites + at[0]] as usize;
        let visible = visible.map(|bias| gather(bias, vec![sites], |_| 0));
        let hidden = hidden.map(|bias| gather(bias, vec![features * order], |at| at[0] / order));
        let weights = &gather(kernel, vec![sites, features * order], image);
        let stored = Stored {
            weights,
            layout: Layout::VisibleHidden,
            visible: visible.as_ref(),
            hidden: hidden.as_ref(),
            assumed: Vec::new(),
        };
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
