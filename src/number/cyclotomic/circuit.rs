//! Expressions in roots of unity that are never written in a basis, where one inverse has as many terms as the degree.
//!
//! A circuit is 0 if its images modulo enough primes that split are. An automorphism that only permutes the operands of its
//! sums and products fixes it, and spares those images. So `sum(1/sin(pi*k/p)^2)`, which they all fix, takes one image for
//! each prime.

use super::embeddings::Embeddings;
use crate::budget::{Budget, Stop};
use crate::number::Rational;
use crate::number::modular::PrimeField;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most operations in prime fields for one test.
const MAX_WORK: u128 = 1 << 28;
const PRIME_BITS: u32 = 62;

/// A multiple of a node. Those below half the order are the powers of `exp(2 pi i/order)`, and the others are gates.
#[derive(Clone)]
pub(crate) struct Wire(Rational, u32);

impl From<Rational> for Wire {
    fn from(value: Rational) -> Wire {
        Wire(value, 0)
    }
}

impl Wire {
    /// The fraction that it is written as.
    pub fn as_rational(&self) -> Option<&Rational> {
        (self.1 == 0 || self.0.is_zero()).then_some(&self.0)
    }

    pub fn scaled(self, factor: &Rational) -> Wire {
        Wire(&self.0 * factor, self.1)
    }
}

/// Operands are distinct earlier nodes, in order.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Gate {
    /// A long natural number.
    Natural(Rational),
    /// With coefficients, of which the first is positive.
    Sum(Rc<[(u32, i32)]>),
    /// With exponents.
    Product(Rc<[(u32, i32)]>),
}

impl Gate {
    fn operands(&self) -> &[(u32, i32)] {
        match self {
            Gate::Natural(_) => &[],
            Gate::Sum(operands) | Gate::Product(operands) => operands,
        }
    }
}

/// Gates over the roots of unity of one even order. Equal gates are one node. A method gives `None` past a limit of size.
pub(crate) struct Circuit {
    order: u32,
    gates: Vec<Gate>,
    nodes: FxHashMap<Gate, u32>,
}

/// Sorts, adds up the weights of each node, and drops zeros.
fn merge(operands: &mut Vec<(u32, i64)>) {
    operands.sort_unstable_by_key(|operand| operand.0);
    operands.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
    operands.retain(|operand| operand.1 != 0);
}

fn narrowed(operands: &[(u32, i64)], sign: i64) -> Option<Rc<[(u32, i32)]>> {
    let narrow = |&(node, weight): &(u32, i64)| Some((node, (weight * sign).try_into().ok()?));
    operands.iter().map(narrow).collect::<Option<Vec<_>>>().map(Rc::from)
}

impl Circuit {
    pub fn new(order: u32) -> Circuit {
        assert!(order.is_multiple_of(2), "-1 is among the roots");
        Circuit { order, gates: Vec::new(), nodes: FxHashMap::default() }
    }

    fn node(&mut self, gate: Gate) -> u32 {
        *self.nodes.entry(gate).or_insert_with_key(|gate| {
            self.gates.push(gate.clone());
            self.order / 2 + self.gates.len() as u32 - 1
        })
    }

    /// The place of a node among the gates, unless it is a root.
    fn place(&self, node: u32) -> Option<usize> {
        node.checked_sub(self.order / 2).map(|place| place as usize)
    }

    /// The sign and the node of a power of the first root.
    fn signed_root(&self, power: i64) -> (i64, u32) {
        let (power, half) = (power.rem_euclid(self.order.into()) as u32, self.order / 2);
        if power < half { (1, power) } else { (-1, power - half) }
    }

    /// `exp(2 pi i numer/denom)`, if that is among its roots.
    pub fn root(&self, numer: i64, denom: i64) -> Option<Wire> {
        let scaled = numer.checked_mul(self.order.into()).filter(|scaled| scaled % denom == 0)?;
        let (sign, node) = self.signed_root(scaled / denom);
        Some(Wire(sign.into(), node))
    }

    pub fn sum(&mut self, terms: &[Wire]) -> Option<Wire> {
        let mut scale = Rational::ONE;
        for term in terms.iter().filter(|term| !term.0.is_integer()) {
            scale = &scale * &Rational::from_big((&scale * &term.0).denom().into_owned(), 1.into());
        }
        let mut operands = Vec::with_capacity(terms.len());
        for Wire(coefficient, node) in terms {
            let whole = if scale.is_one() { coefficient.clone() } else { coefficient * &scale };
            operands.push(match whole.to_i64().filter(|whole| whole.unsigned_abs() < 1 << 16) {
                Some(whole) => (*node, whole),
                None => {
                    let factors = vec![(self.node(Gate::Natural(whole.abs())), 1), (*node, 1)];
                    (self.product_of(factors)?.1, whole.sign() as i64)
                }
            });
        }
        let (factor, node) = self.sum_of(operands)?;
        Some(Wire(&Rational::from(factor) / &scale, node))
    }

    fn sum_of(&mut self, mut operands: Vec<(u32, i64)>) -> Option<(i64, u32)> {
        merge(&mut operands);
        Some(match operands[..] {
            [] => (0, 0),
            [(node, coefficient)] => (coefficient, node),
            [(_, first), ..] => (first.signum(), self.node(Gate::Sum(narrowed(&operands, first.signum())?))),
        })
    }

    /// A product of powers. Where it has no value, it is any number.
    pub fn product<'w>(&mut self, powers: impl IntoIterator<Item = (&'w Wire, i32)>) -> Option<Wire> {
        let (mut coefficient, mut operands) = (Rational::ONE, Vec::new());
        for (Wire(factor, node), exponent) in powers {
            if !factor.is_one() {
                let power = factor.pow(exponent.unsigned_abs().into()).ok()?;
                coefficient = &coefficient * &if exponent < 0 { power.recip().unwrap_or(power) } else { power };
                (coefficient.bits() < Rational::MAX_BITS).then_some(())?;
            }
            operands.push((*node, exponent.into()));
        }
        let (sign, node) = if coefficient.is_zero() { (0, 0) } else { self.product_of(operands)? };
        Some(Wire(coefficient, node).scaled(&sign.into()))
    }

    /// The roots among the factors become one.
    fn product_of(&mut self, mut operands: Vec<(u32, i64)>) -> Option<(i64, u32)> {
        let roots = operands.extract_if(.., |operand| operand.0 < self.order / 2);
        let power = roots.fold(0, |power, (node, n)| (power + i64::from(node) * n) % i64::from(self.order));
        let (sign, root) = self.signed_root(power);
        operands.extend((root != 0).then_some((root, 1)));
        merge(&mut operands);
        Some(match operands[..] {
            [] => (sign, 0),
            [(node, 1)] => (sign, node),
            _ => (sign, self.node(Gate::Product(narrowed(&operands, 1)?))),
        })
    }

    pub fn conj(&mut self, wire: &Wire) -> Option<Wire> {
        let (sign, node) = self.galois(wire.1, -1, u32::MAX, &mut FxHashMap::default())?;
        Some(Wire(wire.0.clone(), node).scaled(&sign.into()))
    }

    /// The sign and the node of the image when each root is raised to a power that is coprime to the order. It gives up
    /// at a node from `limit` on.
    fn galois(&mut self, node: u32, k: i64, limit: u32, known: &mut FxHashMap<u32, (i64, u32)>) -> Option<(i64, u32)> {
        let Some(place) = self.place(node) else { return Some(self.signed_root(i64::from(node) * k)) };
        if let Some(&image) = known.get(&node) {
            return Some(image);
        }
        let (gate, mut sign) = (self.gates[place].clone(), 1);
        let mut operands = Vec::with_capacity(gate.operands().len());
        for &(operand, weight) in gate.operands() {
            let (own, image) = self.galois(operand, k, limit, known)?;
            sign *= if weight % 2 == 0 { 1 } else { own };
            operands.push((image, i64::from(weight) * if let Gate::Sum(_) = gate { own } else { 1 }));
        }
        let image = match gate {
            Gate::Natural(_) => (1, node),
            Gate::Sum(_) => self.sum_of(operands)?,
            Gate::Product(_) => self.product_of(operands).map(|(own, image)| (sign * own, image))?,
        };
        (image.0.abs() == 1 && image.1 < limit).then(|| *known.entry(node).or_insert(image))
    }

    pub fn has_inverse(&self) -> bool {
        self.gates.iter().any(|gate| matches!(gate, Gate::Product(powers) if powers.iter().any(|power| power.1 < 0)))
    }

    /// The places of the gates that a gate needs, itself included, in order.
    fn cone(&self, top: usize) -> Vec<usize> {
        let mut is_needed = Vec::from_iter((0..=top).map(|place| place == top));
        for place in (0..=top).rev() {
            if is_needed[place] {
                let below = self.gates[place].operands().iter().filter_map(|operand| self.place(operand.0));
                below.for_each(|place| is_needed[place] = true);
            }
        }
        (0..=top).filter(|&place| is_needed[place]).collect()
    }

    /// A node is a quotient `N/D` of cyclotomic integers, by `a/b + c/d = (a*d + b*c)/(b*d)` and with nothing cancelled.
    /// This is a bound on `log2` of each conjugate of the last `N`. A sum's is `prod(D[j])*sum(c[j]*N[j]/D[j])`.
    fn numerator_bits(&self, cone: &[usize]) -> Option<i128> {
        let mut bits = vec![[0i128; 2]; self.gates.len()];
        for &place in cone {
            let (gate, of) = (&self.gates[place], |node| self.place(node).map_or([0; 2], |place| bits[place]));
            let operands = || gate.operands().iter().map(|&(node, weight)| (of(node), i128::from(weight)));
            let own = match gate {
                Gate::Natural(value) => [value.bits().into(), 0],
                Gate::Sum(_) => {
                    let below: i128 = operands().map(|([_, d], _)| d).sum();
                    let length: u128 = operands().map(|(_, c)| c.unsigned_abs()).sum();
                    let greatest = operands().map(|([n, d], _)| n - d).max()?;
                    [below + greatest + i128::from(length.next_power_of_two().ilog2()), below]
                }
                Gate::Product(_) => operands().fold([0; 2], |[above, below], ([n, d], exponent)| match exponent {
                    0.. => [above + n * exponent, below + d * exponent],
                    _ => [above - d * exponent, below - n * exponent],
                }),
            };
            bits[place] = (own[0].max(own[1]) < 1 << 40).then_some(own)?;
        }
        Some(bits[*cone.last()?][0])
    }

    /// The image of the last `N` when the first root goes to `roots[k]`, unless that of some `D` is 0.
    fn image(&self, cone: &[usize], field: PrimeField, roots: &[u64], k: u64) -> Option<u64> {
        let (prime, mut images) = (field.prime(), vec![[0; 2]; self.gates.len()]);
        let times = |a: u64, b: u64| if b == 1 { a } else { field.product(a, b) };
        let root = |node: u32| roots[if k == 1 { node as usize } else { (u64::from(node) * k) as usize % roots.len() }];
        for &place in cone {
            let (gate, of) =
                (&self.gates[place], |node| self.place(node).map_or_else(|| [root(node), 1], |j| images[j]));
            let operands = gate.operands().iter().map(|&(node, weight)| (of(node), weight));
            let own = match gate {
                Gate::Natural(value) => [field.residue(value)?, 1],
                Gate::Sum(_) => operands.fold([0, 1], |[a, b], ([c, d], weight)| {
                    let term = times(times(c, b), weight.unsigned_abs().into());
                    let sum = times(a, d) + if weight < 0 { prime - term } else { term };
                    [if sum < prime { sum } else { sum - prime }, times(b, d)]
                }),
                Gate::Product(_) => operands.fold([1, 1], |[a, b], (parts, exponent)| {
                    let [c, d] = parts.map(|x| if x == 1 { 1 } else { field.power(x, exponent.unsigned_abs().into()) });
                    if exponent < 0 { [times(d, a), times(c, b)] } else { [times(c, a), times(d, b)] }
                }),
            };
            images[place] = (own[1] != 0).then_some(own)?;
        }
        Some(images[*cone.last()?][0])
    }

    /// Whether it is shown to be 0. `false` says nothing.
    ///
    /// Where the image of `N` is 0 and that of `D` is not, `N/D` has a positive valuation at that prime ideal. If an
    /// automorphism takes `N/D` to itself or its negative, the same holds at the conjugate ideal. So `N` lies in every ideal
    /// above the prime, and is a multiple of it. Once the primes pass the bound, `N` over their product is an algebraic
    /// integer whose conjugates all lie inside the unit circle, which is 0.
    pub fn is_zero(&mut self, wire: &Wire, budget: &Budget) -> Result<bool, Stop> {
        let Some(top) = self.place(wire.1).filter(|_| !wire.0.is_zero()) else { return Ok(wire.0.is_zero()) };
        let cone = self.cone(top);
        let Some(mut bits) = self.numerator_bits(&cone) else { return Ok(false) };
        let size: usize = cone.iter().map(|&place| 1 + self.gates[place].operands().len()).sum();
        let work = |images: usize| (bits / 60 + 1) as u128 * (images as u128 * size as u128 + u128::from(self.order));
        if work(1) > MAX_WORK {
            return Ok(false);
        }
        let (most, order) = ((MAX_WORK / work(1)) as usize, u64::from(self.order));
        let mut embeddings = Embeddings::all(order);
        // Each test walks the whole circuit, so an automorphism of high order comes first.
        let period = |k: u64| std::iter::successors(Some(k), |&power| (power != 1).then(|| power * k % order)).count();
        let first = (0..embeddings.exponents.len().min(24)).max_by_key(|&j| period(embeddings.exponents[j]));
        embeddings.exponents.swap(0, first.unwrap_or(0));
        embeddings.merge_by(|k| {
            budget.poll()?;
            let image = self.galois(wire.1, k as i64, wire.1 + 1, &mut FxHashMap::default());
            Ok(image.is_some_and(|image| image.1 == wire.1))
        })?;
        for field in PrimeField::splitting(order, PRIME_BITS).take_while(|_| embeddings.exponents.len() <= most) {
            let roots = embeddings.roots(field);
            for &k in &embeddings.exponents {
                budget.poll()?;
                if self.image(&cone, field, &roots, k) != Some(0) {
                    return Ok(false);
                }
            }
            bits -= i128::from(field.prime().ilog2());
            if bits < 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_zero(circuit: &mut Circuit, terms: &[Wire]) -> bool {
        let sum = circuit.sum(terms).unwrap();
        circuit.is_zero(&sum, &Budget::generous()).unwrap()
    }

    #[test]
    fn a_multiple_of_the_first_primes_is_not_zero() {
        let mut circuit = Circuit::new(14);
        let mut terms = Vec::from_iter((0..7).map(|k| circuit.root(k, 7).unwrap()));
        assert!(is_zero(&mut circuit, &terms));
        let primes = PrimeField::splitting(14, PRIME_BITS).take(3).map(|field| Rational::from(field.prime() as i64));
        terms.push(primes.fold(Rational::ONE, |a, b| &a * &b).into());
        assert!(!is_zero(&mut circuit, &terms));
    }

    /// Since the prime is `a^2 + b^2`, one of `a + b*i` and `a - b*i` lies in its first ideal, and is too short to need
    /// another prime.
    #[test]
    fn one_ideal_above_a_prime_is_not_enough() {
        let field = PrimeField::splitting(4, PRIME_BITS).next().unwrap();
        // Cornacchia's algorithm.
        let (prime, root) = (field.prime() as i64, field.root_of_unity(4) as i64);
        let mut remainders = std::iter::successors(Some((prime, root)), |&(a, b)| Some((b, a % b)));
        let (_, a) = remainders.find(|pair| pair.1 <= prime.isqrt()).unwrap();
        let b = (prime - a * a).isqrt();
        assert_eq!(a * a + b * b, prime);
        for b in [b, -b] {
            let mut circuit = Circuit::new(4);
            let terms = [Rational::from(a).into(), circuit.root(1, 4).unwrap().scaled(&b.into())];
            assert!(!is_zero(&mut circuit, &terms));
        }
    }
}
