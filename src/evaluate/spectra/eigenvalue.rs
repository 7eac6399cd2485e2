//! The lowest eigenvalue of a sparse matrix of terms, and its eigenvector.

use super::zeros::with_zeros;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Numbers, Scalar};
use crate::linalg::Field;
use crate::number::{Ball, Cyclotomic, Function, RealBall, Ring, Semiring};
use crate::spectrum::{Block, Entry, Member, Numbering, Spectrum};
use crate::term::{Node, Term};

/// From this precision on, what cannot be narrowed is given up, and exact answers are sought even without symbols.
const LAST_RESORT: u32 = 512;
/// The good bits of entries whose doubles no more effort would change.
const SHARP: i64 = 48;

/// An eigenvector of any length and phase.
pub(in crate::evaluate) struct Ray {
    side: usize,
    members: Vec<Member>,
    /// The entry of each class.
    entries: Vec<Scalar>,
}

impl Ray {
    /// Every entry.
    pub fn spread(&self, numbers: &Numbers) -> Vec<Scalar> {
        let negated: Vec<Scalar> = self.entries.iter().map(|entry| numbers.neg(entry)).collect();
        let mut vector = vec![Scalar::ZERO; self.side];
        for &Member { row, class, is_negated } in &self.members {
            vector[row as usize] = (if is_negated { &negated } else { &self.entries })[class as usize].clone();
        }
        vector
    }
}

/// A matrix at one effort.
pub(in crate::evaluate) struct Problem<'s> {
    pub matrix: Term,
    pub values: &'s [Scalar],
    pub entries: &'s [Entry],
    pub spectrum: &'s Spectrum,
    /// Whether more bits in the entries would not help the guesses.
    is_sharp: bool,
}

impl Evaluator<'_> {
    /// `work` on the spectrum of a matrix, refined to this effort; `None` if an entry is not known at all.
    fn with_spectrum<T>(
        &mut self,
        matrix: Term,
        work: impl FnOnce(&mut Self, &Problem) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let ((pattern, terms, basis), values) = (self.terms.sparse_parts(matrix), self.list(matrix)?);
        let (entries, budget) = (self.entries_of(&terms, &values), self.numbers.budget);
        if !entries.iter().all(|entry| entry.ball.is_finite()) {
            return Ok(None);
        }
        let is_sharp = entries.iter().all(|entry| entry.ball.accuracy_bits() >= SHARP);
        let known = self.terms.sparse.spectra.remove(&matrix);
        let is_new = known.is_none();
        let mut spectrum = known.map_or_else(|| Spectrum::new(&pattern, &entries, budget), Ok)?;
        if let Some(basis) = basis.filter(|_| is_new) {
            spectrum.use_symmetries(self.terms.sparse.digits(basis), &entries, budget)?;
        }
        spectrum.refine(&entries, self.numbers.effort.precision, budget)?;
        self.numbers.note_enclosures(1);
        if is_new && self.explanation.len() < 64 {
            self.explanation.extend(spectrum.blocks().iter().take(4).map(|block| block.explanation(pattern.side())));
        }
        let result = work(self, &Problem { matrix, values: &values, entries: &entries, spectrum: &spectrum, is_sharp });
        if is_sharp && self.terms.is_constant(matrix) {
            self.terms.sparse.spectra.insert(matrix, spectrum);
        }
        result.map(Some)
    }

    /// Values are of one kind if they are one cyclotomic number or one term, up to a sign.
    fn entries_of(&mut self, terms: &[Term], values: &[Scalar]) -> Vec<Entry> {
        let mut kinds = Numbering::<Result<Cyclotomic, Term>>::default();
        let entry = |(&term, value): (&Term, &Scalar)| {
            let [own, opposite] = match value.as_cyclotomic() {
                Some(exact) => [Ok(exact.clone().into_owned()), Ok(exact.neg())],
                None if matches!(self.terms.node(term), Node::Add(_)) => [Err(term), Err(term)],
                None => [Err(term), Err(self.terms.neg(term))],
            };
            let is_negated = opposite < own;
            Entry { ball: self.numbers.ball(value).into_owned(), kind: kinds.number(own.min(opposite)), is_negated }
        };
        terms.iter().zip(values).map(entry).collect()
    }

    fn seeks_exact(&self) -> bool {
        self.numbers.effort.terms > 0 || self.numbers.effort.precision >= LAST_RESORT
    }

    /// Fails if more effort is in vain.
    fn give_up(&self, problem: &Problem) -> Result<(), Stop> {
        let is_final = problem.is_sharp && self.numbers.effort.precision >= LAST_RESORT;
        let obstacle = problem.spectrum.blocks().iter().find_map(Block::obstacle).filter(|_| is_final);
        obstacle.map_or(Ok(()), |reason| Err(Stop::Limit(reason)))
    }

    pub(in crate::evaluate) fn energy(&mut self, matrix: Term) -> Result<Scalar, Stop> {
        if let Some(energy) = self.energy_of_pairs(matrix)? {
            return Ok(energy);
        }
        if let Some(energy) = self.energy_by_coefficients(matrix)? {
            return Ok(energy);
        }
        let energy = self.with_spectrum(matrix, |this, problem| {
            if this.seeks_exact()
                && let Some(level) = this.exact_level(problem, None, false)?
            {
                return Ok(level.energy);
            }
            this.give_up(problem).map(|()| Ball::real(problem.spectrum.energy()).into())
        })?;
        Ok(energy.unwrap_or_else(|| Ball::real(RealBall::unknown()).into()))
    }

    pub(in crate::evaluate) fn is_simple(&mut self, matrix: Term) -> Result<Scalar, Stop> {
        let is_simple = self.with_spectrum(matrix, |this, problem| match problem.spectrum.blocks() {
            [only] if only.ray().is_some() => Ok(Some(true)),
            _ if problem.is_sharp && this.numbers.effort.precision >= LAST_RESORT => {
                this.give_up(problem).map(|()| Some(false))
            }
            _ => Ok(None),
        })?;
        Ok(Scalar::from_truth(is_simple.flatten()))
    }

    /// A multiple of the ground state, if that is shown to be unique. `like` may be one too.
    pub(in crate::evaluate) fn ray(&mut self, matrix: Term, like: Option<&[Scalar]>) -> Result<Option<Ray>, Stop> {
        let side = self.terms.sparse_parts(matrix).0.side();
        let ray = self.with_spectrum(matrix, |this, problem| {
            let Some((block, balls)) = Some(problem.spectrum.blocks())
                .filter(|blocks| blocks.len() == 1)
                .and_then(|blocks| Some((&blocks[0], blocks[0].ray()?)))
            else {
                return Ok(None);
            };
            let level = if this.seeks_exact() { this.exact_level(problem, like, true)? } else { None };
            let entries = match level.and_then(|level| level.vector) {
                _ if balls.len() == 1 => vec![Scalar::ONE],
                Some(vector) => vector,
                None => with_zeros(block, problem.values, balls, &this.numbers)?,
            };
            Ok(Some(Ray { side, members: block.sector.members.clone(), entries }))
        })?;
        Ok(ray.flatten())
    }

    /// The entries of the ground state; none if it is not shown to be unique.
    pub(in crate::evaluate) fn ground(&mut self, matrix: Term) -> Result<Vec<Scalar>, Stop> {
        let Some(mut ray) = self.ray(matrix, None)? else { return Ok(Vec::new()) };
        let numbers = &self.numbers;
        let mut sizes = vec![0; ray.entries.len()];
        ray.members.iter().for_each(|member| sizes[member.class as usize] += 1);
        let weight = |(entry, size): (&Scalar, usize)| numbers.mul(&numbers.norm(entry)?, &Scalar::between(size, size));
        let norm = numbers.sum(ray.entries.iter().zip(sizes).map(weight).collect::<Result<Vec<_>, _>>()?)?;
        let mut phase = None;
        for member in &ray.members {
            let entry = &ray.entries[member.class as usize];
            match numbers.is_zero(entry)? {
                Some(true) => continue,
                Some(false) => phase = Some((member, entry.clone())),
                None => {}
            }
            break;
        }
        let scale = match &phase {
            Some((member, first)) => {
                let length = numbers.apply(Function::Sqrt, &numbers.mul(&norm, &numbers.norm(first)?)?)?;
                let scale = numbers.mul(&numbers.apply(Function::Conj, first)?, &numbers.inv(&length)?)?;
                if member.is_negated { numbers.neg(&scale) } else { scale }
            }
            // Any phase may be the right one.
            None => {
                let length = numbers.ball(&numbers.inv(&numbers.apply(Function::Sqrt, &norm)?)?).re().symmetric();
                let is_real = ray.entries.iter().all(|entry| numbers.ball(entry).is_real());
                Ball::new(length.clone(), if is_real { RealBall::zero() } else { length }).into()
            }
        };
        let first = phase.map(|(member, _)| member.class as usize);
        for (class, entry) in ray.entries.iter_mut().enumerate() {
            numbers.budget.poll()?;
            *entry = numbers.mul(entry, &scale)?;
            if first == Some(class) {
                *entry = numbers.apply(Function::Re, entry)?;
            }
        }
        Ok(ray.spread(numbers))
    }
}
