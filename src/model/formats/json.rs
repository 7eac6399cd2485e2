//! This project's own file of a model, which `docs/formats.md` describes.

use super::{Loaded, classic, machine, network};
use crate::array::{Float, Reason};
use crate::budget::Budget;
use crate::model::{
    Conventions, Entry, Jastrow, Layer, Model, Mps, OneHot, Options, Power, Quantity, Rbm, Tensor, Values, Weights,
    reserve,
};
use crate::number::Rational;
use logos::Logos;
use num_complex::Complex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use std::borrow::Cow;

pub(super) const FORMAT: &str = "certensor-model";
pub(super) const VERSION: u64 = 1;
/// The keys that every kind of model has.
pub(super) const COMMON: &[&str] = &["format", "version", "kind", "definitions"];
/// Those of a state of spins.
const OF_SPINS: &[&str] = &["sector"];

/// How the text of a number becomes an entry.
type Parse = fn(&str, &[Entry], &Budget) -> Result<Entry, String>;

impl Model {
    /// The model in the text of a JSON file. Each number keeps its form, where [`read`](super::read) seeks a fraction.
    pub fn from_json(text: &str, budget: &Budget) -> Result<Self, String> {
        let loaded = read_with(Entry::parse_definition, text, &Options::default(), budget);
        let model = loaded.map_err(|reason| reason.to_string())?.model;
        model.check().map(|()| model)
    }
}

pub(super) fn read(text: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    read_with(Entry::parse_with, text, options, budget)
}

fn read_with(parse: Parse, text: &str, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let values = text.bytes().filter(|byte| b",[{".contains(byte)).count();
    reserve(2 * text.len() as u128 + 128 * values as u128, budget)?;
    let root: Value = serde_json::from_str(&with_long_integers_quoted(text))
        .map_err(|error| format!("its JSON is cut short or damaged: {error}"))?;
    if root.get("Name").is_some() {
        return classic::netket2(&root, options, budget);
    }
    if root["format"] != FORMAT {
        return Err(format!("it is JSON, but has neither \"format\": {FORMAT:?} nor NetKet 2's \"Name\"").into());
    }
    if root["version"] != VERSION {
        return Err(format!("its version is {}, and this program reads version {VERSION}", root["version"]).into());
    }
    let mut reader =
        Reader { parse, options, budget, float: None, known: FxHashMap::default(), definitions: Vec::new() };
    root.get("definitions").map(|definitions| reader.define(definitions)).transpose()?;
    let (model, name, quantity) = match root["kind"].as_str() {
        Some("rbm") => (Model::Rbm(reader.rbm(&root, &[COMMON, OF_SPINS].concat())?), "RBM", Quantity::Log),
        Some("powers") => (reader.powers(&root)?, "product of RBMs", Quantity::Log),
        Some("one-hot") => (reader.one_hot(&root)?, "one-hot RBM", Quantity::Log),
        Some("mps") => (reader.mps(&root)?, "MPS", Quantity::Amplitude),
        Some("jastrow") => (reader.jastrow(&root)?, "Jastrow state", Quantity::Log),
        Some(kind @ ("isometric" | "network")) => {
            let name = if kind == "network" { "tensor network" } else { "isometric network" };
            (Model::Network(network::read(&mut reader, &root)?.into()), name, Quantity::Amplitude)
        }
        _ => {
            let kinds = r#""rbm", "powers", "one-hot", "mps", "jastrow", "isometric" or "network""#;
            return Err(format!("its \"kind\" is {}, and not {kinds}", root["kind"]).into());
        }
    };
    let hidden_sum = matches!(model, Model::Rbm(_) | Model::Powers(_) | Model::OneHot(_))
        .then_some(options.hidden_sum.unwrap_or(true));
    let sector = root.get("sector").map(|total| reader.fraction(total, "sector")).transpose()?;
    let plain = Conventions::plain(format!("JSON {name}"), quantity);
    Ok(Loaded { model, conventions: Conventions { hidden_sum, float: reader.float, sector, ..plain } })
}

/// `serde_json` would round an integer of over 64 bits, and its feature against that changes it for every crate in a build.
fn with_long_integers_quoted(text: &str) -> Cow<'_, str> {
    #[derive(Logos)]
    #[logos(skip r#""([^"\\]|\\.)*"|[^"0-9-]+"#)]
    enum Token {
        #[regex("[0-9-][0-9.eE+-]*")]
        Number,
    }
    let (mut quoted, mut done) = (String::new(), 0);
    for (_, span) in Token::lexer(text).spanned().filter(|(_, span)| is_long_integer(&text[span.clone()])) {
        quoted.extend([&text[done..span.start], "\"", &text[span.clone()], "\""]);
        done = span.end;
    }
    if done == 0 { text.into() } else { (quoted + &text[done..]).into() }
}

fn is_long_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.len() > 18 && digits.bytes().all(|byte| byte.is_ascii_digit())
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

/// `a/b` or `a/b + c/d*i` as they are written out. A file may have too many to parse each as an expression.
fn plain_fraction(text: &str) -> Option<Complex<Rational>> {
    let part = |text: &str| {
        let is_plain = text.len() < 100_000 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-/".contains(&byte));
        is_plain.then(|| text.parse::<rug::Rational>().ok()).flatten().map(|part| Rational::from_rug(&part))
    };
    let (re, im) = match text.strip_suffix("*i").map(|rest| rest.splitn(3, ' ').collect::<Vec<_>>()).as_deref() {
        None => (text, Rational::ZERO),
        Some(&[re, "+", im]) => (re, part(im)?),
        Some(&[re, "-", im]) => (re, -&part(im)?),
        Some(_) => return None,
    };
    Some(Complex { re: part(re)?, im })
}

pub(super) struct Reader<'a> {
    parse: Parse,
    options: &'a Options,
    budget: &'a Budget,
    float: Option<Float>,
    known: FxHashMap<String, Entry>,
    definitions: Vec<Entry>,
}

impl Reader<'_> {
    fn define(&mut self, definitions: &Value) -> Result<(), Reason> {
        for (k, value) in list(definitions, "definitions")?.iter().enumerate() {
            self.budget.poll()?;
            let entry = match value.as_str() {
                Some(text) => Entry::parse_definition(text, &self.definitions, self.budget)
                    .map_err(|reason| format!("in the definition d{k}, {reason}"))?,
                None => self.entry(value, "definitions")?,
            };
            self.definitions.push(entry);
        }
        Ok(())
    }

    fn entry(&mut self, value: &Value, key: &str) -> Result<Entry, Reason> {
        self.budget.poll()?;
        let is_number = |part: &Value| part.is_number() || part.as_str().is_some_and(is_long_integer);
        match value {
            Value::Number(number) => Ok(match number.as_i128() {
                Some(integer) => Rational::from(num_bigint::BigInt::from(integer)).into(),
                None => {
                    self.float = Some(Float::Double);
                    number.as_f64().and_then(Rational::from_f64).ok_or("a number is out of range")?.into()
                }
            }),
            Value::String(text) => {
                if let Some(fraction) = plain_fraction(text) {
                    return Ok(Entry::Fraction(fraction));
                }
                if !self.known.contains_key(text) {
                    let entry = (self.parse)(text, &self.definitions, self.budget)
                        .map_err(|reason| format!("in {key:?}, {reason}"))?;
                    self.known.insert(text.clone(), entry);
                }
                Ok(self.known[text].clone())
            }
            Value::Array(parts) if parts.len() == 2 && parts.iter().all(is_number) => {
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

    /// A matrix, or a list of the row, column and value of its entries that are not 0.
    fn weights(&mut self, value: &Value, shape @ [rows, columns]: [usize; 2]) -> Result<Weights, Reason> {
        if !value.is_object() {
            return Ok(self.matrix(value, "weights", shape)?.into());
        }
        only_keys(value, &[&["sparse"]])?;
        let index = |value: &Value, size: usize| value.as_u64().filter(|&at| at < size as u64).map(|at| at as usize);
        let placed = |triple: &Value| {
            let wrong = || {
                format!("in \"sparse\", {triple} is not a row, a column and a weight of a {rows} x {columns} matrix")
            };
            let Some([row, column, weight]) = triple.as_array().map(Vec::as_slice) else { return Err(wrong().into()) };
            let (row, column) = index(row, rows).zip(index(column, columns)).ok_or_else(wrong)?;
            Ok((row * columns + column, self.entry(weight, "weights")?))
        };
        let entries = list(&value["sparse"], "sparse")?.iter().map(placed).collect::<Result<_, Reason>>()?;
        Weights::sparse(rows * columns, entries).map_err(|at| {
            format!("\"sparse\" has two weights in row {} and column {}", at / columns, at % columns).into()
        })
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

    fn one_hot(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[COMMON, OF_SPINS, &["values", "classes", "machine"]])?;
        let classes = root["classes"].as_u64().and_then(|count| usize::try_from(count).ok()).filter(|&count| count > 0);
        let classes = classes.ok_or("\"classes\" must be a positive whole number")?;
        let mut rbm = self.rbm(&root["machine"], &[])?;
        let bits = rbm.layers[0].bias.len();
        // Other values of the spins are the sites', and not the bits'.
        rbm.layers[0].values = self.values(&root["machine"]["layers"][0]["values"], bits, false)?;
        Ok(Model::OneHot(OneHot { values: self.values(&root["values"], bits / classes, true)?, classes, rbm }))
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
        let matrix = |(pair, matrix): (&[Layer], _)| self.weights(matrix, [pair[0].bias.len(), pair[1].bias.len()]);
        let weights = layers.windows(2).zip(matrices).map(matrix).collect::<Result<_, _>>()?;
        let mut rbm = Rbm { layers, weights, factor: self.factor(object)? };
        if self.options.hidden_sum == Some(false) {
            machine::average(&mut rbm);
        }
        Ok(rbm)
    }

    fn powers(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[COMMON, OF_SPINS, &["powers"]])?;
        let power = |object| {
            Ok(Power { rbm: self.rbm(object, &["exponent"])?, exponent: self.entry(&object["exponent"], "exponent")? })
        };
        Ok(Model::Powers(list(&root["powers"], "powers")?.iter().map(power).collect::<Result<_, Reason>>()?))
    }

    fn mps(&mut self, root: &Value) -> Result<Model, Reason> {
        only_keys(root, &[COMMON, OF_SPINS, &["sites", "values", "tensors", "left", "right", "factor"]])?;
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
        only_keys(root, &[COMMON, OF_SPINS, &["values", "bias", "couplings", "total", "factor"]])?;
        let spins = self.layer(root, true)?;
        let couplings = self.matrix(&root["couplings"], "couplings", [spins.bias.len(); 2])?;
        let total = root.get("total").map(|total| self.fraction(total, "total")).transpose()?;
        Ok(Model::Jastrow(Jastrow { spins, couplings, total, factor: self.factor(root)? }))
    }
}
