//! A model's amplitude as a straight-line program of sums, products, `exp` and `log`.
//!
//! One backward pass gives every derivative (Baur and Strassen, Theor. Comput. Sci. 22, 317), for any kind of model. Both
//! passes run twice: in balls for the values, and in [`Noisy`] doubles for what rounding may do to them.

mod compile;
mod noise;

use super::{GOOD_BITS, PREC, summation};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Parameters};
use crate::number::{Ball, Function};
use noise::{Noise, Noisy};
use std::sync::OnceLock;

/// Rounding that may change an amplitude by more than this share leaves its logarithm no derivative to speak of.
const VANISHING: f64 = 1.0 / 16.0;

type Id = usize;

enum Gate {
    Constant(usize),
    /// One of several gates, by the index of a site's value.
    Pick(usize, Box<[Id]>),
    /// A sum of products.
    Dot(Box<[[Id; 2]]>),
    Exp(Id),
    Log(Id),
}

pub(super) struct Circuit {
    /// Each uses only earlier ones. The first are the numbers of the model's parts, and the last is the amplitude.
    gates: Vec<Gate>,
    constants: Vec<Entry>,
    /// Whether each gate depends on a number of the parts.
    varies: Vec<bool>,
    /// The factors of all its products.
    pub size: usize,
    /// The constants at each of two precisions.
    enclosed: [OnceLock<Vec<Ball>>; 2],
    rough: Vec<Noisy>,
}

/// What is differentiated.
#[derive(Clone, Copy)]
pub(super) enum Seed {
    Logarithm,
    /// The amplitude over 2 to this power.
    Scaled(i64),
}

trait Arithmetic {
    type Number;

    fn mul(&mut self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn sum(&mut self, terms: Vec<Self::Number>) -> Self::Number;
    fn exp(&mut self, x: &Self::Number) -> Self::Number;
    fn log(&mut self, x: &Self::Number) -> Self::Number;
    fn inverse(&mut self, x: &Self::Number) -> Self::Number;
    fn two_to(&mut self, exponent: i64) -> Self::Number;
}

/// Balls of so many bits.
struct Enclosures(u32);

impl Arithmetic for Enclosures {
    type Number = Ball;

    fn mul(&mut self, a: &Ball, b: &Ball) -> Ball {
        a.mul(b, self.0)
    }

    fn sum(&mut self, terms: Vec<Ball>) -> Ball {
        terms.into_iter().reduce(|sum, term| sum.add(&term, self.0)).unwrap_or(Ball::zero())
    }

    fn exp(&mut self, x: &Ball) -> Ball {
        x.apply(Function::Exp, self.0)
    }

    fn log(&mut self, x: &Ball) -> Ball {
        x.apply(Function::Log, self.0)
    }

    fn inverse(&mut self, x: &Ball) -> Ball {
        x.inv(self.0)
    }

    fn two_to(&mut self, exponent: i64) -> Ball {
        Ball::one().times_two_to(exponent)
    }
}

/// The value of each gate at one row.
struct Pass<'a, N> {
    circuit: &'a Circuit,
    constants: &'a [N],
    /// The gate that each stands for, once the picks are made.
    picked: Vec<Id>,
    values: Vec<Option<N>>,
}

impl<'a, N> Pass<'a, N> {
    fn forward<A: Arithmetic<Number = N>>(
        circuit: &'a Circuit,
        constants: &'a [N],
        row: &[u8],
        numbers: &mut A,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut pass = Pass { circuit, constants, picked: Vec::new(), values: Vec::new() };
        for (id, gate) in circuit.gates.iter().enumerate() {
            if id % 1024 == 0 {
                budget.poll()?;
            }
            let value = match gate {
                Gate::Constant(_) | Gate::Pick(..) => None,
                Gate::Dot(pairs) => {
                    let terms = pairs.iter().map(|&[a, b]| numbers.mul(pass.value(a), pass.value(b))).collect();
                    Some(numbers.sum(terms))
                }
                Gate::Exp(x) => Some(numbers.exp(pass.value(*x))),
                Gate::Log(x) => Some(numbers.log(pass.value(*x))),
            };
            pass.values.push(value);
            pass.picked.push(if let Gate::Pick(site, among) = gate { among[usize::from(row[*site])] } else { id });
        }
        Ok(pass)
    }

    fn value(&self, id: Id) -> &N {
        match self.circuit.gates[self.picked[id]] {
            Gate::Constant(place) => &self.constants[place],
            _ => self.values[self.picked[id]].as_ref().expect("only constants are picked"),
        }
    }

    fn amplitude(&self) -> &N {
        self.value(self.values.len() - 1)
    }

    /// The derivative with respect to each parameter.
    fn backward<A: Arithmetic<Number = N>>(
        &self,
        seed: Seed,
        parameters: &Parameters,
        numbers: &mut A,
        budget: &Budget,
    ) -> Result<Vec<N>, Stop> {
        let Circuit { gates, varies, .. } = self.circuit;
        let lists = |count| Vec::from_iter(std::iter::repeat_with(Vec::new).take(count));
        let (mut shares, mut found) = (lists(gates.len()), lists(parameters.count()));
        shares[gates.len() - 1].push(match seed {
            Seed::Logarithm => numbers.inverse(self.amplitude()),
            Seed::Scaled(exponent) => numbers.two_to(-exponent),
        });
        for (id, gate) in gates.iter().enumerate().rev() {
            if id % 1024 == 0 {
                budget.poll()?;
            }
            let own = std::mem::take(&mut shares[id]);
            if let Some(owner) = parameters.owners.get(id) {
                owner.iter().zip([own]).for_each(|(&owner, own)| found[owner].extend(own));
                continue;
            }
            if own.is_empty() {
                continue;
            }
            let slope = numbers.sum(own);
            let mut hand = |to: Id, factor: &N, numbers: &mut A| {
                shares[self.picked[to]].extend(varies[to].then(|| numbers.mul(&slope, factor)));
            };
            match gate {
                Gate::Constant(_) | Gate::Pick(..) => {}
                Gate::Dot(pairs) => pairs.iter().for_each(|&[a, b]| {
                    hand(a, self.value(b), numbers);
                    hand(b, self.value(a), numbers);
                }),
                Gate::Exp(x) => hand(*x, self.value(id), numbers),
                Gate::Log(x) => hand(*x, &numbers.inverse(self.value(*x)), numbers),
            }
        }
        Ok(found.into_iter().map(|shares| numbers.sum(shares)).collect())
    }
}

impl Circuit {
    /// A forward pass in balls, with more bits if terms cancel. Enclosures widen by a few bits at each site.
    fn enclose(&self, row: &[u8], budget: &Budget) -> Result<(Pass<'_, Ball>, Enclosures), Stop> {
        let attempt = |rung: usize, bits: u32| {
            if self.enclosed[rung].get().is_none() {
                let balls = self.constants.iter().map(|entry| entry.enclose(bits, budget)).collect::<Result<_, _>>()?;
                self.enclosed[rung].set(balls).ok();
            }
            let (constants, mut numbers) = (self.enclosed[rung].get().expect("it was just set"), Enclosures(bits));
            Ok::<_, Stop>((Pass::forward(self, constants, row, &mut numbers, budget)?, numbers))
        };
        let first = attempt(0, PREC)?;
        let is_good = first.0.amplitude().accuracy_bits() >= i64::from(GOOD_BITS + 20);
        if is_good { Ok(first) } else { attempt(1, 2 * PREC + 4 * row.len() as u32) }
    }

    pub fn amplitude(&self, row: &[u8], budget: &Budget) -> Result<Ball, Stop> {
        Ok(self.enclose(row, budget)?.0.amplitude().clone())
    }

    /// The logarithm of the error allowed in the amplitude, at the unit round-off `u`.
    pub fn level(&self, row: &[u8], u: f64, budget: &Budget) -> Result<f64, Stop> {
        let pass = Pass::forward(self, &self.rough, row, &mut Noise::default(), budget)?;
        Ok(pass.amplitude().log_roundings(summation(row.len())) + u.ln())
    }

    /// Each derivative, and the error allowed in it. None for the logarithm of what rounding cannot tell from 0.
    ///
    /// Noise adds as independent errors do. The errors of the sites may also all have one sign, and are allowed for apart.
    pub fn derivatives(
        &self,
        row: &[u8],
        seed: Seed,
        parameters: &Parameters,
        u: f64,
        budget: &Budget,
    ) -> Result<Option<Vec<(Ball, f64)>>, Stop> {
        let noise = &mut Noise::default();
        let rough = Pass::forward(self, &self.rough, row, noise, budget)?;
        let is_told_from_zero = u * rough.amplitude().relative_roundings() < VANISHING;
        if matches!(seed, Seed::Logarithm) && !is_told_from_zero {
            return Ok(None);
        }
        let allowed = rough.backward(seed, parameters, noise, budget)?;
        let allowed = allowed.iter().map(|slope| u * slope.log_roundings(summation(row.len())).exp());
        let (pass, mut numbers) = self.enclose(row, budget)?;
        Ok(Some(pass.backward(seed, parameters, &mut numbers, budget)?.into_iter().zip(allowed).collect()))
    }
}
