//! A bound on a rank that holds for all values of the names.

use super::{Applied, BAD_HINT, Goal};
use crate::Hint;
use crate::evaluate::{Network, is_matrix, networks};
use crate::number::Form;
use crate::term::{Fold, Nest, Op, Range, Term, Var, radices};

/// A matrix whose entry is one sum of a product.
pub struct Matrix {
    /// The digits of its rows, then those of its columns, then those that are summed; and the factors.
    pub network: Network,
    /// How many digits its rows have.
    pub rows: usize,
    /// How many its columns have.
    pub columns: usize,
}

impl Matrix {
    /// The matrix of a rank, if it has that form.
    pub fn of(rank: Term) -> Option<Matrix> {
        let (Op::Rank, &[matrix]) = rank.node().parts() else { return None };
        let opened =
            |term: Term, kind| matches!(term.node().op, Op::Fold(fold, _) if fold == kind).then(|| term.opened());
        let (rows, row) = opened(matrix, Fold::Rows)?;
        let (columns, entry) = opened(row[0], Fold::Columns)?;
        let [network] = <[Network; 1]>::try_from(networks(&[&rows[..], &columns].concat(), entry[0], 0.0)).ok()?;
        Some(Matrix { network, rows: rows.len(), columns: columns.len() })
    }

    /// Whether each path from a digit of the rows to one of the columns, through factors that share digits, meets `cut`.
    pub fn is_separated_by(&self, cut: &[Var]) -> bool {
        let digits = &self.network.digits;
        let mut reached: Vec<Var> = digits[..self.rows].iter().copied().filter(|digit| !cut.contains(digit)).collect();
        let mut scopes: Vec<Vec<Var>> = self.network.factors.iter().map(|&factor| self.network.scope(factor)).collect();
        while let Some(place) = scopes.iter().position(|scope| scope.iter().any(|digit| reached.contains(digit))) {
            crate::work::spend(1 + scopes.len() / 8);
            reached.extend(scopes.swap_remove(place).into_iter().filter(|digit| !cut.contains(digit)));
        }
        !digits[self.rows..self.rows + self.columns].iter().any(|column| reached.contains(column))
    }
}

impl Goal {
    /// The ranks in its claim that have no free digit, and no name that a binder around them gives.
    pub fn ranks(self) -> Vec<Term> {
        let names = self.claim.free();
        let is_closed = |term: &Term| term.digits().is_empty() && term.free().iter().all(|name| names.contains(name));
        self.claim.subterms().into_iter().filter(|term| term.node().op == Op::Rank && is_closed(term)).collect()
    }

    /// Fix the digits of the cut. The factors then fall into two sets that share no digit, one without the columns and
    /// one without the rows, so the entry is a function of the row times one of the column. The matrix is therefore a sum
    /// of matrices of rank at most 1, one for each value of the cut.
    pub(super) fn with_rank_bound(self, place: usize, cut: &[usize]) -> Applied {
        let rank = *self.ranks().get(place).ok_or("there is no such rank")?;
        let matrix = Matrix::of(rank).ok_or("the entry is not one sum of a product")?;
        let cut = Option::<Vec<Var>>::from_iter(cut.iter().map(|&k| matrix.network.digits.get(k).copied()));
        let cut = cut.ok_or("there is no such digit")?;
        if !matrix.is_separated_by(&cut) {
            return Err("the digits do not separate the rows from the columns");
        }
        Ok(vec![self.assuming(rank.at_most(Term::product(radices(&cut).into_iter().map(Term::count))))])
    }

    /// Polynomials in unrelated atoms have no zero divisors. So if Bareiss's elimination finds `r` pivots among them, all larger
    /// minors are 0 as polynomials, and so at all values.
    pub(super) fn with_generic_rank(self, place: usize) -> Applied {
        let rank = *self.ranks().get(place).ok_or("there is no such rank")?;
        let mut rows = self.context.entries(rank.node().operands[0]).ok_or("its sides are not numbers")?;
        let (mut last, mut count) = (Form::from(1), 0);
        let is_free = |x: &Form| x.atoms().iter().all(|atom| atom.data().period.is_none());
        rows.iter().flatten().all(is_free).then_some(()).ok_or("its entries are related")?;
        let first = |(j, row): (usize, &Vec<Form>)| Some((j, row.iter().position(|x| !x.is_zero())?));
        while let Some((j, k)) = rows.iter().enumerate().find_map(first) {
            let pivots = rows.swap_remove(j);
            for row in &mut rows {
                let cleared = row.iter().zip(&pivots).map(|(x, y)| (x * &pivots[k] - y * &row[k]).quotient(&last));
                *row = cleared.collect::<Option<_>>().ok_or("a division fails")?;
            }
            (last, count) = (pivots[k].clone(), count + 1);
        }
        Ok(vec![self.assuming(rank.at_most(count))])
    }

    /// The rows, the columns and the entry of a rank whose sides are terms, with the names `r0`, ... and `c0`, ...
    pub fn sides(self, place: usize) -> Option<([Vec<Range>; 2], Term)> {
        let (mut entry, taken) = (self.ranks().get(place)?.node().operands[0], self.names());
        let sides = [(Fold::Rows, 'r'), (Fold::Columns, 'c')].map(|(fold, letter)| {
            let name = |like: Var, is_taken: &dyn Fn(Var) -> bool| {
                let mut names = (0..).map(|k| like.renamed(format!("{letter}{k}")));
                let is_like = |var: Var, other: &Var| other.variable().name == var.variable().name;
                let is_free = |&var: &Var| !is_taken(var) && !taken.iter().any(|other| is_like(var, other));
                names.find(is_free).expect("there are enough")
            };
            let nest = Nest::named(fold, entry, name);
            entry = nest.body;
            nest.ranges
        });
        let is_open = is_matrix(entry);
        let is_rectangular =
            !sides[1].iter().flat_map(Range::sizes).any(|size| sides[0].iter().any(|row| size.mentions(row.var)));
        (!is_open && is_rectangular).then_some((sides, entry))
    }

    /// The same argument for any sizes. The hints are the rank, its entry written in another way, and some of its rows'
    /// and columns' binders. The entry is a sum of nests of products, and the cut of each is its own binders and those.
    pub(super) fn with_factors(self, hints: &[Hint]) -> Applied {
        let count = |hint: &Hint| hint.value(&[])?.number().ok()?.as_count();
        let [place, written, cut @ ..] = hints else { return Err(BAD_HINT) };
        let place = count(place).ok_or(BAD_HINT)?;
        let (sides, entry) = self.sides(place).ok_or("there is no such rank")?;
        let (ranges, names) = (sides.concat(), self.names());
        let names = [names, ranges.iter().map(|range| range.var).collect()].concat();
        let written = written.value(&names).and_then(|value| value.closed_term()).ok_or(BAD_HINT)?;
        let cut: Vec<&Range> =
            cut.iter().map(|hint| ranges.get(count(hint)?)).collect::<Option<_>>().ok_or(BAD_HINT)?;
        let has =
            |term: Term, side: &[Range]| side.iter().any(|range| !cut.contains(&range) && term.mentions(range.var));
        let (mut pending, mut terms) = (vec![written], Vec::new());
        while let Some(term) = pending.pop() {
            if let (Op::Add, addends) = term.node().parts() {
                pending.extend(addends);
                continue;
            }
            let nest = Nest::of(Fold::Sum, term);
            let varies = |size: Term| ranges.iter().any(|range| size.mentions(range.var));
            let is_mixed = |factor: Term| sides.iter().all(|side| has(factor, side));
            if nest.ranges.iter().flat_map(Range::sizes).any(varies) || factors(nest.body).into_iter().any(is_mixed) {
                return Err("a factor has both a row and a column");
            }
            terms.push(Term::product(nest.ranges.iter().chain(cut.iter().copied()).map(Range::count)));
        }
        let is_entry = Nest { ranges: ranges.clone(), body: entry.equals(written) }.closed(Fold::All);
        Ok(vec![self.showing(is_entry), self.assuming(self.ranks()[place].at_most(Term::sum(terms)))])
    }
}

/// The factors of a product, at any depth.
fn factors(term: Term) -> Vec<Term> {
    crate::work::spend(1);
    if term.node().op == Op::Mul { term.node().operands.iter().flat_map(|&x| factors(x)).collect() } else { vec![term] }
}
