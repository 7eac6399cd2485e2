//! This project's own file of a model, which `docs/models.md` describes.

use super::{Loaded, classic, machine, network};
use crate::array::{Float, Reason};
use crate::budget::Budget;
use crate::model::{
    Conventions, Entry, Jastrow, Layer, Model, Mps, Options, Power, Quantity, Rbm, Tensor, Values, repeated,
};
use crate::number::Rational;
use num_complex::Complex;
use num_rational::BigRational;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

const FORMAT: &str = "certensor-model";
const VERSION: u64 = 1;

pub(super) fn read(text: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    budget.allow(32 * text.len() as u128)?;
    let root: Value =
        serde_json::from_str(text).map_err(|error| format!("its JSON is cut short or damaged: {error}"))?;
    if root.get("Name").is_some() {
        return classic::netket2(&root, options, budget);
    }
    if root["format"] != FORMAT {
        return Err(format!("it is JSON, but has neither \"format\": {FORMAT:?} nor NetKet 2's \"Name\"").into());
    }
    if root["version"] != VERSION {
        return Err(format!("its version is {}, and this program reads version {VERSION}", root["version"]).into());
    }
    let mut reader = Reader { options, budget, float: None, known: FxHashMap::default() };
    let (model, name, quantity) = match root["kind"].as_str() {
        Some("rbm") => (Model::Rbm(reader.rbm(&root, &["format", "version", "kind"])?), "RBM", Quantity::Log),
        Some("powers") => (reader.powers(&root)?, "product of RBMs", Quantity::Log),
        Some("mps") => (reader.mps(&root)?, "MPS", Quantity::Amplitude),
        Some("jastrow") => (reader.jastrow(&root)?, "Jastrow state", Quantity::Log),
        Some(kind @ ("isometric" | "network")) => {
            let name = if kind == "network" { "tensor network" } else { "isometric network" };
            (Model::Network(network::read(&mut reader, &root)?.into()), name, Quantity::Amplitude)
        }
        _ => return Err(r#"its "kind" is not "rbm", "powers", "mps", "jastrow", "isometric" or "network""#.into()),
    };
    let hidden_sum = matches!(model, Model::Rbm(_) | Model::Powers(_)).then_some(options.hidden_sum.unwrap_or(true));
    let plain = Conventions::plain(format!("JSON {name}"), quantity);
    Ok(Loaded { model, conventions: Conventions { hidden_sum, float: reader.float, ..plain } })
}

/// A misspelt key would silently stand for its default.
pub(super) fn only_keys(object: &Value, keys: &[&[&str]]) -> Result<(), Reason> {
    let (fields, keys) = (object.as_object().ok_or("a layer, a power or a vertex is not an object")?, keys.concat());
    match fields.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => Err(format!("the key {key:?} is not one of {keys:?}").into()),
        None => Ok(()),
    }
}

pub(super) fn list<'a>(value: &'a Value, key: &str) -> Result<&'a [Value], Reason> {
    Ok(value.as_array().ok_or_else(|| format!("{key:?} is missing, or lacks a level of lists"))?)
}

pub(super) struct Reader<'a> {
    options: &'a Options,
    budget: &'a Budget,
    float: Option<Float>,
    known: FxHashMap<String, Entry>,
}

impl Reader<'_> {
    fn entry(&mut self, value: &Value, key: &str) -> Result<Entry, Reason> {
        self.budget.poll()?;
        match value {
            Value::Number(number) => Ok(match number.as_i128() {
                Some(integer) => Rational::from(num_bigint::BigInt::from(integer)).into(),
                None => {
                    self.float = Some(Float::Double);
                    number.as_f64().and_then(Rational::from_f64).ok_or("a number is out of range")?.into()
                }
            }),
            Value::String(text) => {
                if let Some(fraction) = text.parse::<BigRational>().ok().filter(|_| text.len() < 1000) {
                    return Ok(Rational::from(fraction).into());
                }
                if !self.known.contains_key(text) {
                    let entry = Entry::parse(text, self.budget).map_err(|reason| format!("in {key:?}, {reason}"))?;
                    self.known.insert(text.clone(), entry);
                }
                Ok(self.known[text].clone())
            }
            Value::Array(parts) if parts.len() == 2 && parts.iter().all(Value::is_number) => {
                Ok(Entry::Fraction(Complex { re: self.fraction(&parts[0], key)?, im: self.fraction(&parts[1], key)? }))
            }
            _ => Err(format!("{key:?} has an entry that is not a number, a pair of numbers or a string").into()),
        }
    }

    fn fraction(&mut self, value: &Value, key: &str) -> Result<Rational, Reason> {
        match self.entry(value, key)? {
            Entry::Fraction(Complex { re, im }) if im.is_zero() => Ok(re),
            other => Err(format!("in {key:?}, {other} is not a fraction").into()),
        }
    }

    fn array<const RANK: usize>(&mut self, value: &Value, key: &str) -> Result<([usize; RANK], Vec<Entry>), Reason> {
        let (shape, entries) = self.tensor(value, key, RANK)?;
        Ok((shape.try_into().expect("a size for each axis"), entries))
    }

    pub fn tensor(&mut self, value: &Value, key: &str, rank: usize) -> Result<(Vec<usize>, Vec<Entry>), Reason> {
        let (mut shape, mut level) = (vec![0; rank], vec![value]);
        for size in &mut shape {
            let rows = level.into_iter().map(|row| list(row, key)).collect::<Result<Vec<_>, _>>()?;
            *size = rows.first().map_or(0, |row| row.len());
            if rows.iter().any(|row| row.len() != *size) {
                return Err(format!("the rows of {key:?} differ in length").into());
            }
            level = rows.into_iter().flatten().collect();
        }
        Ok((shape, level.into_iter().map(|value| self.entry(value, key)).collect::<Result<_, _>>()?))
    }

    fn matrix(&mut self, value: &Value, key: &str, expected: [usize; 2]) -> Result<Vec<Entry>, Reason> {
        let (shape, entries) = self.array(value, key)?;
        if shape == expected {
            Ok(entries)
        } else {
            Err(format!("{key:?} has the shape {shape:?}, not {expected:?}").into())
        }
    }

    fn factor(&mut self, object: &Value) -> Result<Entry, Reason> {
        object.get("factor").map_or(Ok(Entry::ONE), |factor| self.entry(factor, "factor"))
    }

    /// One list for every spin, or a list for each.
    fn values(&mut self, value: &Value, count: usize, visible: bool) -> Result<Vec<Values>, Reason> {
        let lists = list(value, "values")?;
        let shared = self.options.spins.clone().filter(|_| visible);
        let mut set = |value| list(value, "values")?.iter().map(|value| self.fraction(value, "values")).collect();
        let shared: Values = match shared {
            Some(values) => values,
            None if lists.first().is_some_and(Value::is_array) => return lists.iter().map(set).collect(),
            None => set(value)?,
        };
        self.budget.allow(count as u128 * (size_of::<Values>() + size_of_val(&shared[..])) as u128)?;
        Ok(vec![shared; count])
    }

    fn layer(&mut self, object: &Value, visible: bool) -> Result<Layer, Reason> {
        let ([count], bias) = self.array(&object["bias"], "bias")?;
        Ok(Layer { values: self.values(&object["values"], count, visible)?, bias })
    }

    fn rbm(&mut self, object: &Value, other_keys: &[&str]) -> Result<Rbm, Reason> {
        only_keys(object, &[other_keys, &["layers", "weights", "factor"]])?;
        let (stored, matrices) = (list(&object["layers"], "layers")?, list(&object["weights"], "weights")?);
        if matrices.len() + 1 != stored.len() {
            return Err("\"weights\" must have one matrix between each layer and the next".into());
        }
        stored.iter().try_for_each(|layer| only_keys(layer, &[&["values", "bias"]]))?;
        let layers =
            stored.iter().enumerate().map(|(k, layer)| self.layer(layer, k == 0)).collect::<Result<Vec<_>, _>>()?;
        let matrix =
            |(pair, matrix): (&[Layer], _)| self.matrix(matrix, "weights", [pair[0].bias.len(), pair[1].bias.len()]);
        let weights = layers.windows(2).zip(matrices).map(matrix).collect::<Result<_, _>>()?;
        let mut rbm = Rbm { layers, weights, factor: self.factor(object)? };
        if self.options.hidden_sum == Some(false) {
            machine::average(&mut rbm);
        }
        Ok(rbm)
    }

    fn powers(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[&["format", "version", "kind", "powers"]])?;
        let power = |object| {
            Ok(Power { rbm: self.rbm(object, &["exponent"])?, exponent: self.entry(&object["exponent"], "exponent")? })
        };
        Ok(Model::Powers(list(&root["powers"], "powers")?.iter().map(power).collect::<Result<_, Reason>>()?))
    }

    fn mps(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[&["format", "version", "kind", "sites", "values", "tensors", "left", "right", "factor"]])?;
        let tensor = |value| self.array(value, "tensors").map(|(shape, entries)| Tensor { shape, entries });
        let tensors = list(&root["tensors"], "tensors")?.iter().map(tensor).collect::<Result<Vec<_>, _>>()?;
        let stated = root.get("sites").map(|sites| sites.as_u64().ok_or("\"sites\" is not a count")).transpose()?;
        let sites = self.options.sites.filter(|_| tensors.len() == 1).or(stated.map(|sites| sites as usize));
        let values = self.values(&root["values"], sites.unwrap_or(tensors.len()), true)?;
        let has_ends = root.get("left").or(root.get("right")).is_some();
        let mut end = |key| self.array::<1>(&root[key], key).map(|(_, entries)| entries);
        let ends = if has_ends { Some([end("left")?, end("right")?]) } else { None };
        Ok(Model::Mps(Mps { values, tensors, ends, factor: self.factor(root)? }))
    }

    fn jastrow(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[&["format", "version", "kind", "values", "bias", "couplings", "factor"]])?;
        let spins = self.layer(root, true)?;
        let couplings = self.matrix(&root["couplings"], "couplings", [spins.bias.len(); 2])?;
        Ok(Model::Jastrow(Jastrow { spins, couplings, factor: self.factor(root)? }))
    }
}

impl Model {
    /// The text of a file that [`read`](super::read) turns into an equal model.
    pub fn to_json(&self) -> String {
        let (kind, body) = match self {
            Model::Rbm(rbm) => ("rbm", write_rbm(rbm)),
            Model::Powers(powers) => {
                let power = |power: &Power| {
                    let mut object = write_rbm(&power.rbm);
                    object["exponent"] = write_entry(&power.exponent);
                    object
                };
                ("powers", json!({"powers": powers.iter().map(power).collect::<Value>()}))
            }
            Model::Mps(Mps { values, tensors, ends, factor }) => {
                let tensors: Value =
                    tensors.iter().map(|tensor| write_array(&tensor.entries, &tensor.shape[1..])).collect();
                let mut object = json!({"sites": values.len(), "values": write_values(values), "tensors": tensors, "factor": write_entry(factor)});
                for (key, end) in ["left", "right"].into_iter().zip(ends.iter().flatten()) {
                    object[key] = write_array(end, &[]);
                }
                ("mps", object)
            }
            Model::Jastrow(Jastrow { spins, couplings, factor }) => {
                let mut object = write_layer(spins);
                (object["couplings"], object["factor"]) =
                    (write_array(couplings, &[spins.bias.len()]), write_entry(factor));
                ("jastrow", object)
            }
            Model::Network(network) => network::write(network),
        };
        let fields = body.as_object().into_iter().flatten().map(|(key, value)| format!(",\n \"{key}\": {value}"));
        format!(
            "{{\"format\": \"{FORMAT}\", \"version\": {VERSION}, \"kind\": \"{kind}\"{}}}\n",
            fields.collect::<String>()
        )
    }
}

pub(super) fn write_entry(entry: &Entry) -> Value {
    let number = |part: &Rational| {
        let double = || Some(part.to_f64()).filter(|&double| Rational::from_f64(double).as_ref() == Some(part));
        part.to_i64().map(Value::from).or_else(|| double().map(Value::from))
    };
    let numbers = entry
        .fraction()
        .and_then(|Complex { re, im }| if im.is_zero() { number(re) } else { Some(json!([number(re)?, number(im)?])) });
    numbers.unwrap_or_else(|| entry.to_string().into())
}

/// Nested lists; `inner` is the shape of a row.
pub(super) fn write_array(entries: &[Entry], inner: &[usize]) -> Value {
    match inner {
        [] => entries.iter().map(write_entry).collect(),
        [_, rest @ ..] => entries.chunks(inner.iter().product()).map(|row| write_array(row, rest)).collect(),
    }
}

fn write_values(spins: &[Values]) -> Value {
    let set = |values: &Values| values.iter().map(|value| write_entry(&value.clone().into())).collect::<Value>();
    repeated(spins).map_or_else(|| spins.iter().map(set).collect(), set)
}

fn write_layer(layer: &Layer) -> Value {
    json!({"values": write_values(&layer.values), "bias": write_array(&layer.bias, &[])})
}

fn write_rbm(rbm: &Rbm) -> Value {
    let weights =
        rbm.weights.iter().zip(&rbm.layers[1..]).map(|(matrix, above)| write_array(matrix, &[above.bias.len()]));
    let layers: Value = rbm.layers.iter().map(write_layer).collect();
    json!({"layers": layers, "weights": weights.collect::<Value>(), "factor": write_entry(&rbm.factor)})
}
