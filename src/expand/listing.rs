//! A Hamiltonian as a plain list of its terms, for those who apply it to one state at a time.

use super::basis::Draft;
use super::local::{Factor, Product, products};
use super::strings::{Sizes, site_sizes};
use super::{Array, Expanded, Expander, Value, error, error_with_help};
use crate::budget::Budget;
use crate::number::Function;
use crate::spectrum::Pattern;
use crate::syntax::{Expr, ExprKind, Program, Span};
use crate::term::Term;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Where the coefficients of a [`Listing`] stand.
pub enum Listed {
    /// Before a string each: its sites with their letters, of which `[k, k]` is `E00 - Ekk` and any other `Ejk`.
    Strings(Vec<BTreeMap<usize, [usize; 2]>>),
    /// In the cells of a matrix.
    Cells(Rc<Pattern>),
}

/// A sum of local terms, an operator or a square matrix.
pub struct Listing {
    /// Its numbers.
    pub coefficients: Vec<Term>,
    /// Where they stand.
    pub form: Listed,
    /// The number of values of each site. A plain matrix has none.
    pub sizes: Vec<usize>,
    /// For an operator, the values of each site, unless they are arrays.
    pub values: Vec<Option<Vec<Term>>>,
    /// For an operator that has no more than was asked for, the digits of its states, site by site.
    pub states: Option<Vec<Vec<u16>>>,
    /// Whether it is an operator on only some of the states of its sites.
    pub is_restricted: bool,
    /// The truth that it is Hermitian.
    pub is_hermitian: Term,
    /// The truth that it has a value.
    pub defined: Term,
}

impl<'p> Expander<'p> {
    /// Lists an expression, whose local terms act on sites of these `sizes` if they are known.
    ///
    /// An `operator` whose matrix would be the value is not assembled, so it may have any number of sites. Its states are
    /// listed if it has a condition and its sites have at most `most_states` in all.
    pub fn list_hamiltonian(
        program: &'p Program,
        expr: &'p Expr,
        sizes: Option<&[usize]>,
        most_states: f64,
        budget: &'p Budget,
    ) -> Expanded<(Self, Listing)> {
        let (mut last, mut expander) = (expr, Expander::new(program, budget));
        while let ExprKind::Defined(index, _) = &last.kind {
            last = &program.definitions()[*index].body;
        }
        expander.unassembled = matches!(last.kind, ExprKind::Operator(_)).then(|| (last.span, Vec::new()));
        let first = expander.expression(expr);
        let (case, draft) = match (first, expander.unassembled.take()) {
            (first, None) => (first?, None),
            (Ok(case), Some((_, mut drafts))) if drafts.len() == 1 && expander.is_constant(&case.body)? => {
                (case, drafts.pop())
            }
            // An argument needs the matrix of that same operator, or there is an error to be worded.
            _ => {
                expander = Expander::new(program, budget);
                (expander.expression(expr)?, None)
            }
        };
        let listing = match (&case.body, draft) {
            (Value::Local(terms), Some(draft)) => expander.list_operator(terms, draft, most_states, last.span)?,
            (Value::Array(_), _) => expander.list_matrix(case.body.square(last.span)?, last.span)?,
            (other, _) => {
                let terms = products(other, last.span)?;
                let sizes = sizes.map_or_else(|| site_sizes(&terms).map(without_gaps), |sizes| Ok(sizes.to_vec()))?;
                expander.list_strings(&terms, sizes)?
            }
        };
        Ok((expander, Listing { defined: case.defined, ..listing }))
    }

    fn is_constant(&mut self, value: &Value) -> Expanded<bool> {
        let Value::Local(products) = value else { return Ok(false) };
        let mut terms = Vec::from_iter(products.iter().map(|product| product.scale));
        for factor in products.iter().flat_map(|product| &product.factors) {
            terms.extend(self.entries(&factor.matrix)?.iter());
        }
        Ok(self.insist_on_values(&terms).is_ok())
    }

    fn list_operator(&mut self, terms: &[Product], draft: Draft, most_states: f64, span: Span) -> Expanded<Listing> {
        let mut listing = self.list_strings(terms, draft.sites.iter().map(|values| values.len()).collect())?;
        (listing.values, listing.is_restricted) = (scalars(&draft.sites), !draft.guards.is_empty());
        if listing.is_restricted && listing.sizes.iter().map(|&size| size as f64).product::<f64>() <= most_states {
            let basis = self.finish_basis(draft, span)?;
            listing.states = Some(self.terms.sparse.digits(basis).to_vec());
        }
        Ok(listing)
    }

    fn list_matrix(&mut self, array: &Array, span: Span) -> Expanded<Listing> {
        if array.size() == 0 {
            return error(span, "the matrix is empty");
        }
        let matrix = self.sparse_of(array, span)?;
        let (pattern, coefficients, basis) = self.terms.sparse_parts(matrix);
        let sites = basis.map(|basis| self.bases[basis as usize].sites.clone()).unwrap_or_default();
        let sizes = Vec::from_iter(sites.iter().map(|values| values.len()));
        Ok(Listing {
            coefficients: coefficients.to_vec(),
            values: scalars(&sites),
            states: basis.map(|basis| self.terms.sparse.digits(basis).to_vec()),
            is_restricted: sizes.iter().map(|&size| size as f64).product::<f64>() > pattern.side() as f64,
            is_hermitian: self.is_hermitian(matrix)?,
            defined: Term::ONE,
            form: Listed::Cells(pattern),
            sizes,
        })
    }

    fn list_strings(&mut self, terms: &[Product], sizes: Vec<usize>) -> Expanded<Listing> {
        for Factor { matrix, sites, span } in terms.iter().flat_map(|product| &product.factors) {
            fit(matrix, sites, &sizes, *span)?;
        }
        let strings = self.in_strings(terms, &Sizes::from_iter(sizes.iter().copied().enumerate()))?;
        // The adjoint of a string is a string.
        let mut truths = Vec::new();
        for (string, &coefficient) in &strings {
            let adjoint = BTreeMap::from_iter(string.iter().map(|(&site, &[j, k])| (site, [k, j])));
            let conjugate = self.terms.apply(Function::Conj, coefficient);
            truths.push(self.terms.equal(conjugate, strings.get(&adjoint).copied().unwrap_or(Term::ZERO)));
        }
        Ok(Listing {
            coefficients: strings.values().copied().collect(),
            form: Listed::Strings(strings.into_keys().collect()),
            sizes,
            values: Vec::new(),
            states: None,
            is_restricted: false,
            is_hermitian: self.terms.and(&truths),
            defined: Term::ONE,
        })
    }
}

/// Fails unless a matrix fits some of the sites that have these sizes.
pub(super) fn fit(matrix: &Array, sites: &[usize], sizes: &[usize], span: Span) -> Expanded<()> {
    if let Some(site) = sites.iter().find(|&&site| site >= sizes.len()) {
        let message = format!("there is no site {site} among the {} of the basis", sizes.len());
        return error_with_help(span, message, "sites start at 0; to wrap around, write `site % N`");
    }
    let (side, own) = (sites.iter().fold(1usize, |side, &site| side.saturating_mul(sizes[site])), matrix.shape()[0]);
    if side != own {
        return error(span, format!("the sites {sites:?} have {side} states, and this matrix has {own} rows"));
    }
    Ok(())
}

/// A site that no term names is like the next one that is named. No matrix could be listed for sites beyond the 64th.
fn without_gaps(sizes: Sizes) -> Vec<usize> {
    (0..64).map_while(|site| sizes.range(site..).next().map(|(_, &size)| size)).collect()
}

fn scalars(sites: &[Rc<[Array]>]) -> Vec<Option<Vec<Term>>> {
    sites.iter().map(|values| values.iter().map(Array::as_scalar).collect()).collect()
}
