//! The energy and the variance of an MPS, with the Hamiltonian as a matrix product operator.
//!
//! The operator is an automaton (Crosswhite and Bacon, Phys. Rev. A 78, 012356). A *channel* of its bond says that no term has
//! begun, that one has ended, or which letters of one have been read. One sweep carries the Gram matrix of all channels times
//! the state, and so ends with the norm, the energy and the mean of the square.
//!
//! **The bound.** Each step is enclosed, and only its centre is carried on. An error of norm d at a bond reaches the end through
//! what lies on the right: the state there, whose Gram matrix has the trace t, times an operator for each channel c, of norm at
//! most `b[c]`. So it adds at most `d t sum(b^2)` to an entry of the result. Every letter has the norm 1.

use super::{OpenChain, PREC, matrix, trace};
use crate::audit::hamiltonian::{Disc, Hamiltonian, Letter};
use crate::budget::Stop;
use crate::number::{Ball, RealBall, from_dense, to_dense};
use certensor_dense::{Dense, Magnitude};
use std::collections::BTreeMap;

const BEGUN: usize = 0;
const ENDED: usize = 1;

/// A letter, or else the identity, times a number, from one channel to another.
type Step = (usize, usize, Option<Letter>, Ball);

/// The steps at each site, and the number of channels after it.
fn automaton(strings: &[(Ball, &[Letter])], sites: usize) -> Vec<(Vec<Step>, usize)> {
    let mut before = BTreeMap::<&[Letter], usize>::from([(&[][..], BEGUN)]);
    let at_site = |site: usize| {
        let mut steps = vec![(BEGUN, BEGUN, None, Ball::one()), (ENDED, ENDED, None, Ball::one())];
        let mut after = BTreeMap::from([(&[][..], BEGUN)]);
        for (coefficient, string) in strings {
            let [first, last] = [string.first(), string.last()].map(|letter| letter.map_or(0, |letter| letter.site));
            if !(first..=last).contains(&site) {
                continue;
            }
            let read = string.partition_point(|letter| letter.site < site);
            let (from, letter) =
                (before[&string[..read]], string.get(read).copied().filter(|letter| letter.site == site));
            let (prefix, to) = (&string[..read + usize::from(letter.is_some())], after.len() + 1);
            if site == last {
                steps.push((from, ENDED, letter, coefficient.clone()));
            } else if !after.contains_key(prefix) {
                after.insert(prefix, to);
                steps.push((from, to, letter, Ball::one()));
            }
        }
        before = after;
        (steps, before.len() + 1)
    };
    (0..sites).map(at_site).collect()
}

/// The steps as a matrix from a channel and a site's value to the new value and the next channel.
fn table(steps: &[Step], [before, physical, after]: [usize; 3], planes: usize) -> Option<Dense> {
    let mut entries = vec![Ball::zero(); before * physical * physical * after];
    for (from, to, letter, factor) in steps {
        let units = match letter.map(|letter| (letter.is_sign, letter.indices.map(|index| index as usize))) {
            None => (0..physical).map(|index| ([index; 2], factor.clone())).collect(),
            Some((true, [plus, minus])) => vec![([plus; 2], factor.clone()), ([minus; 2], factor.neg())],
            Some((false, unit)) => vec![(unit, factor.clone())],
        };
        for ([row, column], value) in units {
            let entry = &mut entries[((from * physical + column) * physical + row) * after + to];
            *entry = entry.add(&value, PREC);
        }
    }
    to_dense([1, before * physical, physical * after], &entries, planes)
}

impl OpenChain<'_> {
    /// The mean and the variance of a Hermitian sum of strings.
    pub fn moments(&self, hamiltonian: &Hamiltonian) -> Result<[RealBall; 2], Stop> {
        let (strings, products) =
            (Vec::from_iter(hamiltonian.strings().expect("only local terms are swept")), self.products);
        // With a norm of about 1, all channels have one scale.
        let scale =
            strings.iter().fold(Magnitude::ZERO, |sum, (coefficient, _)| sum + coefficient.size().into()).parts().1;
        // The radius of a real coefficient bounds an imaginary part too, and moves no real part more than a real error would.
        let scaled = |coefficient: Disc| {
            let ball = coefficient.ball().times_two_to(-scale);
            if coefficient.high.im == 0.0 { Ball::real(ball.re().add(ball.im(), PREC)) } else { ball }
        };
        let strings = Vec::from_iter(strings.into_iter().map(|(coefficient, string)| (scaled(coefficient), string)));
        let mut sites = automaton(&strings, self.tensors.len() - 2);
        sites.insert(0, (vec![(BEGUN, BEGUN, None, Ball::one())], 2));
        sites.push((vec![(BEGUN, BEGUN, None, Ball::one()), (ENDED, ENDED, None, Ball::one())], 2));

        // The rows are a bond and a channel of the bra, and the columns a channel and a bond of the ket.
        let (mut gram, mut before, mut errors) = (Dense::identity(1), 1, Vec::new());
        for (at, (tensor, &(ref steps, after))) in self.tensors.iter().zip(&sites).enumerate() {
            let [left, physical, right] = tensor.shape();
            products.allow(8 * physical * (left.max(right) * before.max(after)).pow(2))?;
            let table = table(steps, [before, physical, after], products.planes)
                .ok_or(Stop::Limit("a coefficient has no enclosure".into()))?;
            let ket = products.times(&gram.reshaped([1, left * before * before, left]), &matrix(tensor, left))?;
            let rows = left * before;
            let ket = ket.permuted(&[rows, before * physical, right], &[1, 0, 2], [1, before * physical, rows * right]);
            let ket = products.times(&table.transposed(), &ket)?;
            let rest = left * after * right;
            let ket =
                ket.permuted(&[physical, after, left, before, right], &[3, 0, 2, 1, 4], [1, before * physical, rest]);
            // The bra's table goes from a channel and the new value to the old value and the next channel.
            let bra = table.permuted(
                &[before, physical, physical, after],
                &[1, 3, 0, 2],
                [1, physical * after, before * physical],
            );
            let both = products.times(&bra.conj(), &ket)?;
            let both = both.permuted(
                &[physical, after, left, after * right],
                &[2, 0, 1, 3],
                [1, left * physical, after * after * right],
            );
            let next = products.times(&matrix(tensor, left * physical).adjoint(), &both)?;
            errors.push(next.radius());
            (gram, before) = (next.centre(), after);
            products.budget.report_progress(at as f32 / sites.len() as f32);
        }

        let (mut norms, mut error) = (vec![Magnitude::ZERO, Magnitude::from(1.0)], Magnitude::ZERO);
        for (at, (steps, _)) in sites.iter().enumerate().rev() {
            // The 1 is for the way from the first channel to itself.
            let squares = norms.iter().fold(Magnitude::from(1.0), |sum, &norm| sum + norm * norm);
            error = error + errors[at] * trace(&self.grams[at][1]) * squares;
            let mut earlier = vec![Magnitude::ZERO; at.checked_sub(1).map_or(1, |before| sites[before].1)];
            steps
                .iter()
                .for_each(|(from, to, _, factor)| earlier[*from] = earlier[*from] + factor.magnitude() * norms[*to]);
            norms = earlier;
        }
        let entries = Vec::from_iter(from_dense(&gram.widened(error), PREC));
        let [energy, square] = [1, 3].map(|at| entries[at].re().div(entries[0].re(), PREC));
        let variance = square.sub(&energy.square(PREC), PREC).max(&RealBall::zero());
        Ok([energy.times_two_to(scale), variance.times_two_to(2 * scale)])
    }
}
