//! A model as a circuit. Each kind gives its factors, and one routine sums over the hidden spins or the bonds.

use super::noise::Noisy;
use super::{Circuit, Gate, Id};
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::isometric::Network;
use crate::model::{Entry, Model, Mps, Part, Place, Rbm, Values};
use crate::number::Rational;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// What one product takes in the passes of a few threads.
const PRODUCT_BYTES: u128 = 1024;
const MOST_PRODUCTS: f64 = (1 << 24) as f64;

/// A gate for each value of some variables, in row-major order.
struct Factor {
    variables: Vec<usize>,
    gates: Vec<Id>,
}

struct Compiler<'a> {
    circuit: Circuit,
    /// Each part, and the gate of its first number.
    parts: Vec<(Part, Id)>,
    known: FxHashMap<Entry, Id>,
    budget: &'a Budget,
}

impl Circuit {
    pub fn new(model: &Model, budget: &Budget) -> Result<Self, Stop> {
        let (gates, constants, varies, enclosed, rough) = Default::default();
        let circuit = Circuit { gates, constants, varies, size: 0, enclosed, rough };
        let mut compiler = Compiler { circuit, parts: Vec::new(), known: FxHashMap::default(), budget };
        for part in model.parts() {
            compiler.allow(part.size() as f64)?;
            compiler.parts.push((part.clone(), compiler.circuit.gates.len()));
            model.part(part.place).into_iter().for_each(|entry| _ = compiler.leaf(entry, true));
        }
        let amplitude = compiler.amplitude(model)?;
        compiler.product([amplitude]);
        let mut circuit = compiler.circuit;
        let rough = circuit.constants.iter().map(|entry| Ok(Noisy::exact(&entry.enclose(64, budget)?)));
        circuit.rough = rough.collect::<Result<_, Stop>>()?;
        Ok(circuit)
    }
}

impl Compiler<'_> {
    fn allow(&self, more: f64) -> Result<(), Stop> {
        let products = (self.circuit.size + self.circuit.gates.len()) as f64 + more;
        if products > MOST_PRODUCTS {
            return Err(Stop::Limit("one amplitude of this model takes over 2^24 products".into()));
        }
        self.budget.poll().and(self.budget.allow(PRODUCT_BYTES * products as u128))
    }

    fn push(&mut self, gate: Gate) -> Id {
        let Circuit { gates, varies, size, .. } = &mut self.circuit;
        let inputs = match &gate {
            Gate::Constant(_) => &[][..],
            Gate::Pick(_, among) => among,
            Gate::Dot(pairs) => pairs.as_flattened(),
            Gate::Exp(x) | Gate::Log(x) => std::slice::from_ref(x),
        };
        *size += inputs.len().div_ceil(2);
        varies.push(inputs.iter().any(|&input| varies[input]));
        gates.push(gate);
        gates.len() - 1
    }

    fn leaf(&mut self, entry: Entry, varies: bool) -> Id {
        let id = self.push(Gate::Constant(self.circuit.constants.len()));
        self.circuit.constants.push(entry);
        self.circuit.varies[id] = varies;
        id
    }

    fn constant(&mut self, entry: impl Into<Entry>) -> Id {
        let entry = entry.into();
        let id = self.known.get(&entry).copied().unwrap_or_else(|| self.leaf(entry.clone(), false));
        *self.known.entry(entry).or_insert(id)
    }

    /// The gate of the first number of a part. The others follow it.
    fn start(&self, place: Place) -> Id {
        self.parts.iter().find(|(part, _)| part.place == place).expect("the model has that part").1
    }

    fn dot(&mut self, pairs: impl IntoIterator<Item = [Id; 2]>) -> Id {
        self.push(Gate::Dot(pairs.into_iter().collect()))
    }

    fn exp_of(&mut self, pairs: impl IntoIterator<Item = [Id; 2]>) -> Id {
        let exponent = self.dot(pairs);
        self.push(Gate::Exp(exponent))
    }

    /// A new gate, even for one factor.
    fn product(&mut self, factors: impl IntoIterator<Item = Id>) -> Id {
        let one = self.constant(Entry::ONE);
        factors.into_iter().fold(one, |product, factor| self.dot([[product, factor]]))
    }

    /// A function of the value of a site.
    fn of_site(&mut self, site: usize, values: &Values, function: impl Fn(&Rational) -> Rational) -> Id {
        let among = values.iter().map(|value| self.constant(function(value))).collect();
        self.push(Gate::Pick(site, among))
    }

    fn spins(&mut self, model: &Model) -> Vec<Id> {
        model.visible().iter().enumerate().map(|(site, values)| self.of_site(site, values, Rational::clone)).collect()
    }

    fn amplitude(&mut self, model: &Model) -> Result<Id, Stop> {
        let spins = self.spins(model);
        match model {
            Model::Rbm(rbm) => self.machine(0, rbm, &spins),
            Model::OneHot(one_hot) => {
                let bit = |at: usize| {
                    let (site, class) = (at / one_hot.classes, at % one_hot.classes);
                    let is_set = |value: &Rational| one_hot.bits(value).nth(class) == Some(true);
                    self.of_site(site, &one_hot.values[site], |value| i64::from(is_set(value)).into())
                };
                let bits = Vec::from_iter((0..spins.len() * one_hot.classes).map(bit));
                self.machine(0, &one_hot.rbm, &bits)
            }
            Model::Powers(powers) => {
                let mut terms = Vec::new();
                for (at, power) in powers.iter().enumerate() {
                    let base = self.machine(at, &power.rbm, &spins)?;
                    terms.push([self.push(Gate::Log(base)), self.constant(power.exponent.clone())]);
                }
                Ok(self.exp_of(terms))
            }
            Model::Jastrow(jastrow) => {
                let fields = self.fields(Place::Bias(0, 0), Place::Weights(0, 0), &spins, spins.len());
                let factors =
                    [self.exp_of(fields.into_iter().zip(spins).map(Into::into)), self.constant(jastrow.factor.clone())];
                Ok(self.product(factors))
            }
            Model::Mps(mps) => self.chain(mps),
            Model::Network(network) => self.network(network),
        }
    }

    /// `bias + spins @ weights`.
    fn fields(&mut self, bias: Place, weights: Place, spins: &[Id], count: usize) -> Vec<Id> {
        let (bias, weights, one) = (self.start(bias), self.start(weights), self.constant(Entry::ONE));
        let field = |j: usize| {
            let terms = spins.iter().enumerate().map(|(site, &spin)| [weights + site * count + j, spin]);
            self.dot(terms.chain([[bias + j, one]]))
        };
        (0..count).map(field).collect()
    }

    fn machine(&mut self, at: usize, rbm: &Rbm, spins: &[Id]) -> Result<Id, Stop> {
        let visible = self.start(Place::Bias(at, 0));
        let own = [
            self.exp_of(spins.iter().enumerate().map(|(site, &spin)| [visible + site, spin])),
            self.constant(rbm.factor.clone()),
        ];
        let mut factors = Vec::from(own.map(|gate| Factor { variables: Vec::new(), gates: vec![gate] }));
        let mut sizes = Vec::new();
        for (k, layer) in rbm.layers.iter().enumerate().skip(1) {
            let (first, count, weights) = (sizes.len(), layer.bias.len(), Place::Weights(at, k - 1));
            let fields = match k {
                1 => self.fields(Place::Bias(at, k), weights, spins, count),
                _ => (self.start(Place::Bias(at, k))..).take(count).collect(),
            };
            let mut weigh = |this: &mut Self, variables, gate: Id, values: Values| {
                let term = |value: Rational| {
                    let value = this.constant(value);
                    this.exp_of([[gate, value]])
                };
                factors.push(Factor { variables, gates: values.into_iter().map(term).collect() });
            };
            sizes.extend(layer.values.iter().map(Vec::len));
            for (j, (values, field)) in layer.values.iter().zip(fields).enumerate() {
                weigh(self, vec![first + j], field, values.clone());
                let below = if k > 1 { &rbm.layers[k - 1].values[..] } else { &[] };
                self.allow((below.len() * values.len()) as f64)?;
                for (row, others) in below.iter().enumerate() {
                    let products = others.iter().flat_map(|x| values.iter().map(move |y| x * y)).collect();
                    let weight = self.start(weights) + row * count + j;
                    weigh(self, vec![first - below.len() + row, first + j], weight, products);
                }
            }
        }
        self.contract(&sizes, factors)
    }

    fn chain(&mut self, mps: &Mps) -> Result<Id, Stop> {
        let sites = mps.values.len();
        let mut sizes = Vec::from_iter((0..sites).map(|site| mps.tensor(site).shape[1]));
        let mut factors = vec![Factor { variables: Vec::new(), gates: vec![self.constant(mps.factor.clone())] }];
        for (side, end) in mps.ends.iter().flatten().enumerate() {
            sizes.extend((side == 1).then_some(end.len()));
            factors.push(Factor {
                variables: vec![side * sites],
                gates: (self.start(Place::End(side))..).take(end.len()).collect(),
            });
        }
        for site in 0..sites {
            let ([values, left, right], start) =
                (mps.tensor(site).shape, self.start(Place::Tensor(site % mps.tensors.len())));
            self.allow((values * left * right) as f64)?;
            let pick =
                |at: usize| self.push(Gate::Pick(site, (0..values).map(|x| start + x * left * right + at).collect()));
            factors.push(Factor {
                variables: vec![site, (site + 1) % sizes.len()],
                gates: (0..left * right).map(pick).collect(),
            });
        }
        self.contract(&sizes, factors)
    }

    /// An outer edge is summed over like an inner one, against the indicator of its site's value.
    fn network(&mut self, network: &Network) -> Result<Id, Stop> {
        let (quiver, mut factors) = (network.quiver(), Vec::new());
        for (site, &edge) in quiver.outputs().iter().chain(quiver.inputs()).enumerate() {
            let values = &network.values()[site];
            self.allow((values.len() as f64).powi(2))?;
            let indicator = |own: &Rational| self.of_site(site, values, |value| i64::from(value == own).into());
            factors.push(Factor { variables: vec![edge], gates: values.iter().map(indicator).collect() });
        }
        for (at, vertex) in quiver.vertices().iter().enumerate() {
            let gates = (self.start(Place::Tensor(at))..).take(network.tensors()[at].len()).collect();
            factors.push(Factor { variables: vertex.legs().collect(), gates });
        }
        self.contract(&Vec::from_iter(quiver.edges().iter().map(|edge| edge.size)), factors)
    }

    /// The sum over all variables of the product of the factors, by eliminating the cheapest variable first.
    fn contract(&mut self, sizes: &[usize], mut factors: Vec<Factor>) -> Result<Id, Stop> {
        let mut holders = vec![BTreeSet::new(); sizes.len()];
        for (at, factor) in factors.iter().enumerate() {
            factor.variables.iter().for_each(|&variable| _ = holders[variable].insert(at));
        }
        let scope = |held: &BTreeSet<usize>, factors: &[Factor]| -> BTreeSet<usize> {
            held.iter().flat_map(|&at| &factors[at].variables).copied().collect()
        };
        let cost =
            |scope: BTreeSet<usize>| scope.iter().fold(1usize, |cost, &variable| cost.saturating_mul(sizes[variable]));
        let mut costs = Vec::from_iter(holders.iter().map(|held| cost(scope(held, &factors))));
        let mut queue = BTreeSet::from_iter(costs.iter().copied().zip(0..));
        while let Some((products, variable)) = queue.pop_first() {
            let held: BTreeSet<usize> = std::mem::take(&mut holders[variable]);
            self.allow(products as f64 * held.len() as f64)?;
            let rest = Vec::from_iter(scope(&held, &factors).into_iter().filter(|&other| other != variable));
            let joined = self.eliminate(variable, rest, &Vec::from_iter(held.iter().map(|&at| &factors[at])), sizes);
            factors.push(joined);
            for &other in &factors[factors.len() - 1].variables {
                holders[other].retain(|at| !held.contains(at));
                holders[other].insert(factors.len() - 1);
                queue.remove(&(costs[other], other));
                costs[other] = cost(scope(&holders[other], &factors));
                queue.insert((costs[other], other));
            }
        }
        Ok(self.product(factors.iter().filter(|factor| factor.variables.is_empty()).map(|factor| factor.gates[0])))
    }

    fn eliminate(&mut self, variable: usize, rest: Vec<usize>, factors: &[&Factor], sizes: &[usize]) -> Factor {
        let (shape, one) = (Vec::from_iter(rest.iter().map(|&other| sizes[other])), self.constant(Entry::ONE));
        let (mut values, mut gates) = (vec![0; sizes.len()], Vec::new());
        for offset in 0..shape.iter().product() {
            rest.iter().zip(position(offset, &shape)).for_each(|(&other, value)| values[other] = value);
            let term = |value: usize| {
                values[variable] = value;
                let entry = |factor: &&Factor| {
                    factor.gates[factor.variables.iter().fold(0, |at, &x| at * sizes[x] + values[x])]
                };
                let mut entries = factors.iter().map(entry);
                let first = entries.next().unwrap_or(one);
                [first, entries.reduce(|product, entry| self.dot([[product, entry]])).unwrap_or(one)]
            };
            let terms = Vec::from_iter((0..sizes[variable]).map(term));
            gates.push(self.dot(terms));
        }
        Factor { variables: rest, gates }
    }
}
