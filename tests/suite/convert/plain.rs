//! The amplitudes of a model's JSON file in doubles, with none of the crate's code.

use num_complex::Complex64;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// A function of some variables: `exp(scale)` times a table in which the first variable changes fastest.
struct Factor {
    variables: Vec<usize>,
    table: Vec<Complex64>,
    scale: f64,
}

pub struct File {
    pub json: Value,
    definitions: Vec<Complex64>,
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

impl File {
    pub fn read(path: &Path) -> Self {
        let json: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let mut file = File { json: json.clone(), definitions: Vec::new() };
        for definition in json.get("definitions").map_or(&[][..], list) {
            file.definitions.push(file.number(definition));
        }
        file
    }

    fn number(&self, value: &Value) -> Complex64 {
        match value {
            Value::String(text) => Text { rest: &text.replace(' ', ""), definitions: &self.definitions }.sum(),
            Value::Array(parts) => Complex64::new(parts[0].as_f64().unwrap(), parts[1].as_f64().unwrap()),
            _ => value.as_f64().unwrap().into(),
        }
    }

    /// The logarithm of the factor, which may itself be beyond doubles.
    fn log_factor(&self) -> Complex64 {
        let Some(text) = self.json["factor"].as_str() else {
            return self.number(self.json.get("factor").unwrap_or(&1.into())).ln();
        };
        let mut depth = 0;
        let factors = text.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == '*' && depth == 0
        });
        let logarithm = |factor: &str| {
            let name = factor.strip_prefix('d').and_then(|k| k.parse::<usize>().ok());
            let factor = name.map_or(factor, |k| self.json["definitions"][k].as_str().unwrap());
            let exponent =
                factor.strip_prefix("exp").filter(|rest| rest.matches('(').count() == 1 && rest.ends_with(')'));
            exponent.map_or_else(|| self.number(&factor.into()).ln(), |exponent| self.number(&exponent.into()))
        };
        factors.map(logarithm).sum()
    }

    fn values(&self, object: &Value, spin: usize) -> Vec<f64> {
        let values = if object["values"][0].is_array() { &object["values"][spin] } else { &object["values"] };
        list(values).iter().map(|value| self.number(value).re).collect()
    }

    /// The number of spins in each layer of a machine.
    pub fn layers(&self) -> Vec<usize> {
        list(&self.json["layers"]).iter().map(|layer| list(&layer["bias"]).len()).collect()
    }

    pub fn amplitude(&self, s: &[f64]) -> Complex64 {
        let (sizes, factors) = match self.json["kind"].as_str().unwrap() {
            "rbm" => self.machine(s),
            "mps" => self.chain(s),
            _ => return self.jastrow(s),
        };
        (self.log_factor() + log_sum(&sizes, factors)).exp()
    }

    fn jastrow(&self, s: &[f64]) -> Complex64 {
        let field = |j: usize| {
            let row = list(&self.json["couplings"][j]).iter().zip(s).map(|(v, s)| self.number(v) * s);
            self.number(&self.json["bias"][j]) + row.sum::<Complex64>()
        };
        let is_allowed = self.json.get("total").is_none_or(|total| self.number(total).re == s.iter().sum::<f64>());
        (self.log_factor() + (0..s.len()).map(|j| field(j) * s[j]).sum::<Complex64>()).exp() * f64::from(is_allowed)
    }

    fn chain(&self, s: &[f64]) -> (Vec<usize>, Vec<Factor>) {
        let (tensors, mut sizes, mut factors) = (list(&self.json["tensors"]), Vec::new(), Vec::new());
        let ends = [("left", 0), ("right", s.len())].into_iter().filter(|end| self.json.get(end.0).is_some());
        for (site, spin) in s.iter().enumerate() {
            let index = self.values(&self.json, site).iter().position(|value| value == spin).unwrap();
            let rows = list(&tensors[site % tensors.len()][index]);
            let table = rows.iter().flat_map(list).map(|entry| self.number(entry)).collect();
            let next = if ends.clone().count() == 0 { (site + 1) % s.len() } else { site + 1 };
            sizes.push(rows.len());
            factors.push(Factor { variables: vec![next, site], table, scale: 0.0 });
        }
        for (key, bond) in ends {
            let table: Vec<_> = list(&self.json[key]).iter().map(|entry| self.number(entry)).collect();
            sizes.extend((bond > 0).then_some(table.len()));
            factors.push(Factor { variables: vec![bond], table, scale: 0.0 });
        }
        (sizes, factors)
    }

    /// Weights join only neighbouring layers, and a visible spin has the one value that it is given.
    fn machine(&self, s: &[f64]) -> (Vec<usize>, Vec<Factor>) {
        let (mut values, mut factors, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let factor = |variables, exponents: Vec<Complex64>| Factor {
            variables,
            table: exponents.iter().map(|z| z.exp()).collect(),
            scale: 0.0,
        };
        for (k, layer) in list(&self.json["layers"]).iter().enumerate() {
            starts.push(values.len());
            for (spin, bias) in list(&layer["bias"]).iter().enumerate() {
                let own = self.values(layer, spin);
                assert!(k > 0 || own.contains(&s[spin]));
                let own = if k == 0 { vec![s[spin]] } else { own };
                factors.push(factor(vec![values.len()], own.iter().map(|value| self.number(bias) * value).collect()));
                values.push(own);
            }
        }
        for (k, matrix) in list(&self.json["weights"]).iter().enumerate() {
            let index = |value: &Value| value.as_u64().unwrap() as usize;
            let triples: Vec<(usize, usize, &Value)> = match matrix.get("sparse") {
                Some(sparse) => {
                    list(sparse).iter().map(|entry| (index(&entry[0]), index(&entry[1]), &entry[2])).collect()
                }
                None => (0..)
                    .zip(list(matrix))
                    .flat_map(|(j, row)| (0..).zip(list(row)).map(move |(l, w)| (j, l, w)))
                    .collect(),
            };
            for (row, column, weight) in triples.into_iter().filter(|triple| *triple.2 != 0) {
                let (a, b, weight) = (starts[k] + row, starts[k + 1] + column, self.number(weight));
                let exponents = values[b].iter().flat_map(|y| values[a].iter().map(move |x| weight * x * y));
                factors.push(factor(vec![a, b], exponents.collect()));
            }
        }
        (values.iter().map(Vec::len).collect(), factors)
    }
}

/// The logarithm of the sum of the product, by eliminating first the variables that share factors with the fewest.
fn log_sum(sizes: &[usize], factors: Vec<Factor>) -> Complex64 {
    let mut owners = vec![Vec::new(); sizes.len()];
    for (at, factor) in factors.iter().enumerate() {
        factor.variables.iter().for_each(|&variable| owners[variable].push(at));
    }
    let mut factors: Vec<Option<Factor>> = factors.into_iter().map(Some).collect();
    let (mut left, mut width): (Vec<usize>, _) = ((0..sizes.len()).collect(), 0);
    while !left.is_empty() {
        let count = left.len();
        left.retain(|&variable| {
            let own = owners[variable].iter().filter_map(|&at| factors[at].as_ref());
            let others = own.flat_map(|factor| factor.variables.iter().copied());
            let others: BTreeSet<usize> = others.filter(|&other| other != variable && sizes[other] > 1).collect();
            if others.len() > width {
                return true;
            }
            let own: Vec<Factor> = owners[variable].iter().filter_map(|&at| factors[at].take()).collect();
            others.iter().for_each(|&other| owners[other].push(factors.len()));
            factors.push(Some(eliminate(variable, others.into_iter().collect(), &own, sizes)));
            false
        });
        width += usize::from(left.len() == count);
    }
    factors.iter().flatten().map(|factor| factor.table[0].ln() + factor.scale).sum()
}

fn eliminate(variable: usize, variables: Vec<usize>, factors: &[Factor], sizes: &[usize]) -> Factor {
    let all = [&[variable][..], &variables].concat();
    let strides: Vec<usize> = (0..=all.len()).map(|k| all[..k].iter().map(|&v| sizes[v]).product()).collect();
    let (mut terms, mut scale) = (vec![Complex64::ONE; strides[all.len()]], 0.0);
    for factor in factors {
        let own: Vec<_> = factor.variables.iter().rev().map(|v| (sizes[*v], all.iter().position(|w| w == v))).collect();
        for (at, term) in terms.iter_mut().enumerate() {
            let place = own.iter().fold(0, |place, (size, k)| place * size + k.map_or(0, |k| at / strides[k] % size));
            *term *= factor.table[place];
        }
        let top = terms.iter().map(Complex64::l1_norm).fold(f64::MIN_POSITIVE, f64::max);
        terms.iter_mut().for_each(|term| *term /= top);
        scale += factor.scale + top.ln();
    }
    Factor { variables, table: terms.chunks(sizes[variable]).map(|terms| terms.iter().sum()).collect(), scale }
}

struct Text<'a> {
    rest: &'a str,
    definitions: &'a [Complex64],
}

impl Text<'_> {
    fn takes(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> Complex64 {
        let mut sum = self.product();
        while self.takes('+') || self.rest.starts_with('-') {
            sum += self.product();
        }
        sum
    }

    fn product(&mut self) -> Complex64 {
        let mut product = if self.takes('-') { Complex64::ZERO - self.atom() } else { self.atom() };
        while self.rest.starts_with(['*', '/']) {
            product = if self.takes('/') {
                product.fdiv(self.atom())
            } else {
                self.takes('*').then(|| product * self.atom()).unwrap()
            };
        }
        product
    }

    fn atom(&mut self) -> Complex64 {
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(self.rest.len()));
        let inner = self.takes('(').then(|| (self.sum(), assert!(self.takes(')'))).0);
        match (word, inner) {
            ("", Some(z)) => z,
            ("exp", Some(z)) => z.exp(),
            ("log", Some(z)) => z.ln(),
            ("sqrt", Some(z)) => z.sqrt(),
            ("sin", Some(z)) => z.sin(),
            ("cosh", Some(z)) => z.cosh(),
            ("tanh", Some(z)) => z.tanh(),
            ("acosh", Some(z)) => z.acosh(),
            ("i", None) => Complex64::I,
            ("pi", None) => std::f64::consts::PI.into(),
            _ => word
                .strip_prefix('d')
                .map_or_else(|| word.parse().unwrap(), |k| self.definitions[k.parse::<usize>().unwrap()]),
        }
    }
}
