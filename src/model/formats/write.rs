//! A model as this project's JSON.

use super::json::{FORMAT, VERSION};
use crate::entry::Script;
use crate::model::{Entry, Jastrow, Layer, Model, Mps, OneHot, Power, Rbm, Values, repeated};
use crate::number::Rational;
use num_complex::Complex;
use serde_json::{Value, json};

impl Model {
    /// The text of a file that [`read`](super::read) turns into an equal model.
    pub fn to_json(&self) -> String {
        self.to_json_within(None)
    }

    /// The same for the state in a sector.
    pub(crate) fn to_json_within(&self, sector: Option<&Rational>) -> String {
        let writer = Writer(Script::new(self.entries()));
        let (kind, mut body) = match self {
            Model::Rbm(rbm) => ("rbm", writer.rbm(rbm)),
            Model::Powers(powers) => {
                ("powers", json!({"powers": powers.iter().map(|power| writer.power(power)).collect::<Value>()}))
            }
            Model::OneHot(OneHot { values, classes, rbm }) => {
                ("one-hot", json!({"values": writer.values(values), "classes": classes, "machine": writer.rbm(rbm)}))
            }
            Model::Mps(mps) => ("mps", writer.mps(mps)),
            Model::Jastrow(jastrow) => ("jastrow", writer.jastrow(jastrow)),
            Model::Network(network) => super::network::write(&writer, network),
        };
        if let Some(total) = sector {
            body["sector"] = writer.entry(&total.clone().into());
        }
        let builder = &writer.0.builder;
        if !builder.definitions().is_empty() {
            body["definitions"] =
                builder.definitions().iter().map(|definition| builder.text(&definition.body)).collect();
        }
        let fields = body.as_object().into_iter().flatten().map(|(key, value)| format!(",\n \"{key}\": {value}"));
        format!(
            "{{\"format\": \"{FORMAT}\", \"version\": {VERSION}, \"kind\": \"{kind}\"{}}}\n",
            fields.collect::<String>()
        )
    }
}

pub(super) struct Writer(Script);

impl Writer {
    pub fn entry(&self, entry: &Entry) -> Value {
        let number = |part: &Rational| {
            let double = || Some(part.to_f64()).filter(|&double| Rational::from_f64(double).as_ref() == Some(part));
            part.to_i64().map(Value::from).or_else(|| double().map(Value::from))
        };
        let numbers =
            entry.fraction().and_then(
                |Complex { re, im }| {
                    if im.is_zero() { number(re) } else { Some(json!([number(re)?, number(im)?])) }
                },
            );
        numbers.unwrap_or_else(|| self.0.builder.text(&self.0.tree(entry)).into())
    }

    /// Nested lists; `inner` is the shape of a row.
    pub fn array(&self, entries: &[Entry], inner: &[usize]) -> Value {
        match inner {
            [] => entries.iter().map(|entry| self.entry(entry)).collect(),
            [_, rest @ ..] => entries.chunks(inner.iter().product()).map(|row| self.array(row, rest)).collect(),
        }
    }

    fn values(&self, spins: &[Values]) -> Value {
        let set = |values: &Values| values.iter().map(|value| self.entry(&value.clone().into())).collect::<Value>();
        repeated(spins).map_or_else(|| spins.iter().map(set).collect(), set)
    }

    fn layer(&self, layer: &Layer) -> Value {
        json!({"values": self.values(&layer.values), "bias": self.array(&layer.bias, &[])})
    }

    fn rbm(&self, rbm: &Rbm) -> Value {
        let matrix = |k: usize| {
            if !rbm.weights[k].is_sparse() {
                let entries: Vec<Entry> = rbm.weights[k].iter().cloned().collect();
                return self.array(&entries, &[rbm.layers[k + 1].bias.len()]);
            }
            let triples = rbm.couplings(k).map(|(row, column, weight)| json!([row, column, self.entry(weight)]));
            Value::from_iter([("sparse", triples.collect::<Value>())])
        };
        let layers = rbm.layers.iter().map(|layer| self.layer(layer)).collect();
        let weights = (0..rbm.weights.len()).map(matrix).collect();
        Value::from_iter([("layers", layers), ("weights", weights), ("factor", self.entry(&rbm.factor))])
    }

    fn power(&self, power: &Power) -> Value {
        let mut object = self.rbm(&power.rbm);
        object["exponent"] = self.entry(&power.exponent);
        object
    }

    fn mps(&self, Mps { values, tensors, ends, factor }: &Mps) -> Value {
        let mut object = json!({"sites": values.len(), "values": self.values(values), "factor": self.entry(factor)});
        object["tensors"] = tensors.iter().map(|tensor| self.array(&tensor.entries, &tensor.shape[1..])).collect();
        for (key, end) in ["left", "right"].into_iter().zip(ends.iter().flatten()) {
            object[key] = self.array(end, &[]);
        }
        object
    }

    fn jastrow(&self, Jastrow { spins, couplings, total, factor }: &Jastrow) -> Value {
        let mut object = self.layer(spins);
        (object["couplings"], object["factor"]) = (self.array(couplings, &[spins.bias.len()]), self.entry(factor));
        if let Some(total) = total {
            object["total"] = self.entry(&total.clone().into());
        }
        object
    }
}
