//! A Hamiltonian of a claims file, as a rule that gives the entries in the row of any state.
//!
//! The engine expands local terms in *strings*, products of one letter for each site. Each letter has at most one entry in
//! a row, so a string leads from a state to at most one other, and no basis is needed.

mod basis;
mod disc;
mod slips;

pub(crate) use basis::{Basis, Change, changed};
pub(crate) use disc::Disc;
pub(super) use slips::Probe;

use super::{Refusal, SLACK, summation};
use crate::budget::{Budget, Stop};
use crate::decide::{self, Demand, Failure, Precision};
use crate::evaluate::{Effort, Evaluator, settle};
use crate::expand::{Expander, Listed, Listing};
use crate::model::Values;
use crate::number::Rational;
use crate::spectrum::Pattern;
use crate::syntax::{Expr, Program};
use crate::term::{Term, Terms};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The bits at which coefficients are enclosed, in turn, until their radii are below [`WIDEST`] of the greatest.
const PRECISIONS: [u32; 3] = [192, 1024, 8192];
const WIDEST: f64 = 1e-28;
/// Where single rows serve, the states of an operator are listed only if its sites have no more than this.
const FEW_STATES: f64 = 65536.0;

/// A Hamiltonian on sites whose values are numbered.
#[derive(Clone)]
pub struct Hamiltonian {
    pub(crate) sizes: Vec<usize>,
    coefficients: Vec<Disc>,
    form: Form,
    /// The states on which it is given, if it is a matrix or has a condition.
    pub(crate) basis: Option<Arc<Basis>>,
    /// Whether those are not all.
    pub(crate) is_restricted: bool,
    /// The values of each site, for messages.
    pub(super) labels: Vec<Vec<f64>>,
    /// The roundings allowed in any entry for terms that cancel before they are listed here.
    pub(super) floor: f64,
}

/// What a Hamiltonian is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The rows of some states.
    Rows,
    /// All its entries.
    Matrix,
    /// Sums over all states, for which it must be Hermitian.
    Moments,
}

#[derive(Clone)]
enum Form {
    /// A string for each coefficient, and the same gathered by where they lead.
    Strings(Vec<Vec<Letter>>, Vec<Move>),
    /// Value k of the pattern is coefficient `2k`, or on the diagonal `2k + 1`.
    Cells(Arc<Pattern>),
}

/// A matrix on one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Letter {
    pub site: usize,
    /// Whether it is diagonal, with 1 at the first index and -1 at the second. Otherwise it has 1 at that row and column.
    pub is_sign: bool,
    pub indices: [u32; 2],
}

/// The strings that have the same letters off the diagonal.
#[derive(Clone)]
struct Move {
    from: Vec<Change>,
    to: Vec<Change>,
    /// The place of each, and its signs.
    strings: Vec<(usize, Vec<Letter>)>,
}

impl Hamiltonian {
    /// The value of an expression, on the sites of a model if there is one.
    ///
    /// An operator's values are matched with the model's if they are the same numbers, and else taken in their order.
    pub fn new(
        program: &Program,
        expr: &Expr,
        sites: Option<&[Values]>,
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        let given = sites.map(|sites| Vec::from_iter(sites.iter().map(Vec::len)));
        let most_states = if purpose == Purpose::Rows { FEW_STATES } else { f64::INFINITY };
        let (Expander { mut terms, .. }, listing) =
            Expander::list_hamiltonian(program, expr, given.as_deref(), most_states, budget).map_err(Failure::from)?;
        if settle(&mut terms, listing.defined, budget)? != Some(Rational::ONE) {
            decide::value(program, expr, Demand { exact: false, precision: Precision::Doubles }, budget)?;
            return Err(Stop::Limit("the Hamiltonian is not shown to have a value".into()).into());
        }
        if purpose == Purpose::Moments {
            match settle(&mut terms, listing.is_hermitian, budget)?.map(|truth| truth.is_one()) {
                Some(true) => {}
                Some(false) => return Err("the Hamiltonian is not Hermitian".to_owned().into()),
                None => return Err(Stop::Limit("the Hamiltonian is not shown to be Hermitian".into()).into()),
            }
        }
        let sizes = sizes(&listing, given)?;
        let mut own: Vec<Option<Values>> = vec![None; sizes.len()];
        for (own, values) in own.iter_mut().zip(&listing.values) {
            *own = values
                .as_ref()
                .and_then(|values| values.iter().map(|&x| settle(&mut terms, x, budget).ok()?).collect());
        }
        let order = |site: usize| {
            let place = |value| sites?[site].iter().position(|other| other == value).map(|index| index as u32);
            own[site].as_ref()?.iter().map(place).collect::<Option<Vec<u32>>>().filter(|order| is_permutation(order))
        };
        let orders = Vec::from_iter((0..sizes.len()).map(order));
        let index = |site: usize, own: usize| orders[site].as_ref().map_or(own as u32, |order| order[own]);
        let is_whole = !listing.is_restricted && orders.iter().flatten().all(|order| order.is_sorted());
        let basis = match &listing.states {
            Some(digits) if !is_whole => {
                let state =
                    |row: usize| digits.iter().enumerate().map(move |(site, digits)| index(site, digits[row].into()));
                Some(Basis::listed(&sizes, (0..digits[0].len()).flat_map(state).collect(), budget)?)
            }
            _ if purpose == Purpose::Matrix || matches!(listing.form, Listed::Cells(_)) => Some(Basis::whole(&sizes)?),
            _ => None,
        };
        let mut coefficients = enclosed(&mut terms, &listing.coefficients, budget)?;
        let mut floor = SLACK * greatest(&coefficients);
        let form = match listing.form {
            Listed::Strings(strings) => {
                let letter = |(site, [j, k]): (usize, [usize; 2])| Letter {
                    site,
                    is_sign: j == k,
                    indices: [if j == k { 0 } else { j }, k].map(|own| index(site, own)),
                };
                Form::of(strings.into_iter().map(|string| string.into_iter().map(letter).collect()).collect())
            }
            Listed::Cells(pattern) => {
                // An entry of a matrix may be the sum of a term for each pair of sites.
                floor *= 1.0 + summation(pattern.side().ilog2().pow(2) as usize) / SLACK;
                coefficients = coefficients.into_iter().flat_map(|value| [value; 2]).collect();
                Form::Cells(Arc::new(Pattern::clone(&pattern)))
            }
        };
        let labels = own.iter().map(|values| values.iter().flatten().map(Rational::to_f64).collect()).collect();
        let (basis, is_restricted) = (basis.map(Arc::new), listing.is_restricted);
        Ok(Hamiltonian { sizes, coefficients, form, basis, is_restricted, labels, floor })
    }

    /// Each string with its coefficient, unless it is a matrix.
    pub(crate) fn strings(&self) -> Option<impl Iterator<Item = (Disc, &[Letter])>> {
        let Form::Strings(strings, _) = &self.form else { return None };
        Some(self.coefficients.iter().copied().zip(strings.iter().map(Vec::as_slice)))
    }

    /// For strings, about a bound on its norm.
    pub(super) fn norm(&self) -> f64 {
        self.coefficients.iter().map(|coefficient| coefficient.size()).sum()
    }

    /// The most entries in a row.
    pub(crate) fn row_length(&self) -> usize {
        match &self.form {
            Form::Strings(_, moves) => moves.len(),
            Form::Cells(pattern) => pattern.rows().map(<[_]>::len).max().unwrap_or(0),
        }
    }

    /// Visits each entry in the row of a state: how its column differs, its value, and the roundings allowed in that for the
    /// sum of its terms. None if the matrix has no such row.
    pub(crate) fn row(&self, state: &[u32], mut visit: impl FnMut(&[Change], Disc, f64)) -> Option<()> {
        let moves = match &self.form {
            Form::Strings(_, moves) => moves,
            Form::Cells(pattern) => {
                let basis = self.basis.as_ref()?;
                let row = basis.find(state)?;
                for cell in pattern.row(row) {
                    let other = basis.state(cell.column as usize).into_iter().enumerate();
                    let changes = Vec::from_iter(other.filter(|&(site, to)| state[site] != to));
                    let value = self.coefficients[2 * cell.value as usize + usize::from(changes.is_empty())];
                    visit(&changes, value, self.floor);
                }
                return Some(());
            }
        };
        for Move { to, strings, .. } in
            moves.iter().filter(|each| each.from.iter().all(|&(site, at)| state[site] == at))
        {
            let (mut sum, mut moduli, mut count) = (None, 0.0, 0);
            for (place, signs) in strings {
                let sign = |letter: &Letter| letter.indices.iter().position(|&index| index == state[letter.site]);
                let Some(negatives) = signs.iter().map(sign).sum::<Option<usize>>() else { continue };
                let term = if negatives % 2 == 0 { self.coefficients[*place] } else { -self.coefficients[*place] };
                (sum, moduli, count) = (Some(sum.map_or(term, |sum| sum + term)), moduli + term.size(), count + 1);
            }
            sum.into_iter().for_each(|sum| visit(to, sum, (SLACK + summation(count)) * moduli));
        }
        Some(())
    }
}

impl Form {
    fn of(strings: Vec<Vec<Letter>>) -> Self {
        let mut groups = BTreeMap::<Vec<Letter>, Vec<_>>::new();
        for (place, string) in strings.iter().enumerate() {
            let (signs, steps) = string.iter().partition(|letter| letter.is_sign);
            groups.entry(steps).or_default().push((place, signs));
        }
        let each = |(steps, strings): (Vec<Letter>, _)| {
            let [from, to] = [0, 1].map(|end| steps.iter().map(|step| (step.site, step.indices[end])).collect());
            Move { from, to, strings }
        };
        Form::Strings(strings, groups.into_iter().map(each).collect())
    }
}

/// The sizes of the sites, which must be the model's. A plain matrix is on those, or else on one site.
fn sizes(listing: &Listing, given: Option<Vec<usize>>) -> Result<Vec<usize>, String> {
    let volume = |sizes: &[usize]| sizes.iter().map(|&size| size as f64).product::<f64>();
    match (&listing.form, &listing.sizes[..], given) {
        (Listed::Cells(pattern), [], None) => Ok(vec![pattern.side()]),
        (Listed::Cells(pattern), [], Some(given)) if volume(&given) == pattern.side() as f64 => Ok(given),
        (Listed::Cells(pattern), [], Some(given)) => {
            Err(format!("the Hamiltonian has {} rows, and the model {} configurations", pattern.side(), volume(&given)))
        }
        (_, [], _) => Err("the Hamiltonian names no site".into()),
        (_, own, Some(given)) if own.len() != given.len() => {
            Err(format!("the Hamiltonian has {} sites, and the model {}", own.len(), given.len()))
        }
        (_, own, Some(given)) if let Some(site) = (0..own.len()).find(|&site| own[site] != given[site]) => {
            Err(format!("at site {site} the Hamiltonian has {} values, and the model {}", own[site], given[site]))
        }
        (_, own, _) => Ok(own.to_vec()),
    }
}

fn is_permutation(order: &[u32]) -> bool {
    (0..order.len() as u32).all(|index| order.contains(&index))
}

fn greatest(coefficients: &[Disc]) -> f64 {
    coefficients.iter().map(|disc| disc.size()).fold(0.0, f64::max)
}

fn enclosed(terms: &mut Terms, coefficients: &[Term], budget: &Budget) -> Result<Vec<Disc>, Stop> {
    for precision in PRECISIONS {
        let (mut evaluator, mut found) = (Evaluator::new(terms, Effort::balls(precision), budget), Vec::new());
        for &term in coefficients {
            let value = evaluator.value(term)?;
            found.extend(Disc::of(&evaluator.numbers.ball(&value)));
        }
        let widest = WIDEST * greatest(&found).max(1e-250);
        if found.len() == coefficients.len() && found.iter().all(|disc| disc.radius() <= widest) {
            return Ok(found);
        }
    }
    Err(Stop::Limit("a coefficient of the Hamiltonian is above 1e120, or has no narrow enclosure".into()))
}
