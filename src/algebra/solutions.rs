//! Guesses at points where several equations hold. Nothing rests on them until they are checked.

use super::{Algebra, Bound, Exact, Generator, Kind, Monomial, Parameter, Region};
use crate::budget::{Stop, within_limits};
use crate::number::scramble::STEP;
use crate::number::{Cyclotomic, Rational, Semiring};

/// The longest value that a parameter is given.
const MAX_TERMS: usize = 512;
/// Free values. They are small, and often leave a square of a fraction to 1.
const FRACTIONS: [(i64, i64); 8] = [(0, 1), (3, 5), (1, 2), (-1, 3), (2, 3), (1, 10), (-1, 2), (2, 1)];

struct Search<'a> {
    algebra: &'a Algebra,
    zeros: Vec<Exact>,
    /// Each value may hold parameters that get theirs later.
    values: Vec<(Parameter, Exact)>,
    /// The state of a fixed sequence of choices. If it is 0, each is the first.
    state: u64,
}

impl Algebra {
    /// Values of the parameters in `zeros` at which those may all be 0. Each `trial` makes other choices, and trial 0 the
    /// simplest. The values may lie outside their regions.
    pub fn common_zero(&self, zeros: &[Exact], trial: u64) -> Result<Option<Vec<(Parameter, Exact)>>, Stop> {
        let algebra = &self.limited(self.max_terms.min(MAX_TERMS));
        Ok(within_limits(Search { algebra, zeros: zeros.to_vec(), values: Vec::new(), state: trial }.run())?.flatten())
    }
}

impl Search<'_> {
    fn run(mut self) -> Result<Option<Vec<(Parameter, Exact)>>, Stop> {
        let all: Vec<Parameter> = self.zeros.iter().flat_map(Exact::parameters).collect();
        loop {
            let mut open = Vec::new();
            for zero in std::mem::take(&mut self.zeros) {
                match self.algebra.is_zero(&zero)? {
                    Some(true) => {}
                    None if zero.has_parameters() => open.push(zero),
                    _ => return Ok(None),
                }
            }
            open.sort_by_cached_key(|zero| zero.parameters().len());
            self.zeros = open;
            let is_free = |parameter: &&Parameter| self.values.iter().all(|known| known.0 != **parameter);
            let step = match (self.linear_step()?, self.zeros.first().cloned(), all.iter().find(is_free)) {
                (Some(step), ..) => Some(step),
                (None, Some(zero), _) => self.step_in(&zero)?,
                (None, None, Some(parameter)) => Some((parameter.clone(), self.free_value(parameter))),
                (None, None, None) => return Ok(Some(self.values)),
            };
            let Some((parameter, value)) = step else { return Ok(None) };
            for number in self.zeros.iter_mut().chain(self.values.iter_mut().map(|known| &mut known.1)) {
                let Some(changed) = self.algebra.substitute(number, &parameter, &value)? else { return Ok(None) };
                *number = changed;
            }
            self.values.push((parameter, value));
        }
    }

    /// A parameter that some equation holds only as a constant multiple, and its value in terms of the others.
    fn linear_step(&self) -> Result<Option<(Parameter, Exact)>, Stop> {
        let algebra = self.algebra;
        for zero in &self.zeros {
            for form in [zero.clone(), algebra.conj(zero)?] {
                for generator in form.generators().iter().rev() {
                    let Kind::Parameter(parameter) = &generator.kind else { continue };
                    let mut parts = form.coefficients_of(|other: &Generator| other == generator);
                    let rest = parts.remove(&Monomial::ONE).unwrap_or_else(Exact::zero);
                    let Some(slope) = parts.remove(&Monomial::power(generator.clone(), Rational::ONE)) else {
                        continue;
                    };
                    if parts.is_empty() && !slope.has_parameters() && !rest.parameters().contains(parameter) {
                        let value = algebra.div(&rest.neg(), &slope)?;
                        if parameter.region == Region::Complex || algebra.signs(&value)?.is_real() {
                            return Ok(Some((parameter.clone(), value)));
                        }
                    }
                }
            }
        }
        Ok(None)
    }

    /// A free value for one of an equation's parameters, or a root if there is only one. A complex one is sought in the
    /// plane and on a line through 0, where its conjugate is no longer a second unknown.
    fn step_in(&mut self, zero: &Exact) -> Result<Option<(Parameter, Exact)>, Stop> {
        let (algebra, mut parameters) = (self.algebra, zero.parameters());
        let parameter = parameters.swap_remove(self.choose(parameters.len()));
        if !parameters.is_empty() {
            let value = self.free_value(&parameter);
            return Ok(Some((parameter, value)));
        }
        let (mut roots, mut line) = (Vec::new(), (parameter.clone(), Cyclotomic::one()));
        if parameter.region == Region::Complex {
            roots = algebra.roots(zero, &parameter)?;
            line = (Parameter { region: Region::LINE, ..parameter.clone() }, self.direction());
        }
        let along = algebra.times(&Exact::parameter(&line.0), &line.1)?;
        if let Some(mut on_line) = algebra.substitute(zero, &parameter, &along)? {
            if let Some(other) = on_line.generators().iter().find_map(|generator| on_line.flip_root(generator)) {
                on_line = algebra.mul(&on_line, &other)?;
            }
            for root in algebra.roots(&on_line, &line.0)? {
                if algebra.signs(&root)?.within(line.0.region.signs()) {
                    roots.push(algebra.times(&root, &line.1)?);
                }
            }
        }
        Ok((!roots.is_empty()).then(|| (parameter, roots.swap_remove(self.choose(roots.len())))))
    }

    fn free_value(&mut self, parameter: &Parameter) -> Exact {
        let (numer, denom) = FRACTIONS[self.choose(FRACTIONS.len()) * self.choose(4).min(1)];
        let value = Rational::new(numer, denom);
        let Region::Real { lower, upper } = &parameter.region else { return self.direction().scale(&value).into() };
        let share = if value.is_zero() { Rational::new(1, 16) } else { value.abs() };
        match (lower, upper) {
            (Some(Bound { value: a, .. }), Some(Bound { value: b, .. })) => {
                a + &(&(b - a) * &(&share / &(&share + &Rational::ONE)))
            }
            (Some(end), None) => &end.value + &share,
            (None, Some(end)) => &end.value - &share,
            (None, None) => value,
        }
        .into()
    }

    fn direction(&mut self) -> Cyclotomic {
        super::split::quarter_turns(self.choose(2) as i64)
    }

    fn choose(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(STEP);
        (self.state >> 33) as usize % count
    }
}
