//! `operator`: local terms applied to each state of a basis, which gives the columns of a sparse matrix.

use super::basis::Draft;
use super::domain::Domain;
use super::local::{Factor, Product, products};
use super::sparse::Builder;
use super::{Expanded, Expander, Halt, Need, Value, error_with_help};
use crate::number::Rational;
use crate::spectrum::Cell;
use crate::syntax::{Comprehension, Span};
use crate::term::{Fold, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const LEAVES: &str = "this term leads out of the basis";

/// The digits of a state, packed in words.
type Key = SmallVec<[u64; 2]>;

/// Where a site's digit is in a key.
#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
    values: usize,
}

impl Field {
    /// The last site has the lowest bits, so that states which are near in a basis have near keys.
    fn layout(sizes: impl DoubleEndedIterator<Item = usize>) -> Vec<Field> {
        let (mut word, mut end) = (0, 0);
        let field = |values: usize| {
            let bits = values.next_power_of_two().ilog2().max(1);
            (word, end) = if end + bits > u64::BITS { (word + 1, bits) } else { (word, end + bits) };
            Field { word, shift: end - bits, mask: (1 << bits) - 1, values }
        };
        let mut fields: Vec<Field> = sizes.rev().map(field).collect();
        fields.reverse();
        fields
    }

    fn read(self, key: &[u64]) -> usize {
        (key[self.word] >> self.shift & self.mask) as usize
    }

    fn write(self, key: &mut [u64], digit: usize) {
        key[self.word] = key[self.word] & !(self.mask << self.shift) | (digit as u64) << self.shift;
    }
}

/// The row of each state of a basis.
enum Rows<'k> {
    /// At its key, if keys are few. A state that is not in the basis has `u32::MAX`.
    Listed(Vec<u32>),
    Hashed(FxHashMap<&'k [u64], u32>),
}

impl<'k> Rows<'k> {
    fn new(keys: &'k [u64], words: usize) -> Self {
        let top = keys.iter().copied().max().unwrap_or(0);
        if words > 1 || top / 8 > keys.len() as u64 {
            return Rows::Hashed(keys.chunks(words).zip(0..).collect());
        }
        let mut rows = vec![u32::MAX; top as usize + 1];
        keys.iter().zip(0..).for_each(|(&key, row)| rows[key as usize] = row);
        Rows::Listed(rows)
    }

    /// The row of the state that differs from `key` in the bits of `flips`.
    #[inline]
    fn find(&self, key: &[u64], flips: &[u64]) -> Option<u32> {
        match self {
            Rows::Listed(rows) => {
                rows.get(usize::try_from(key[0] ^ flips[0]).ok()?).copied().filter(|&row| row != u32::MAX)
            }
            Rows::Hashed(rows) => rows.get(&flipped(key, flips)[..]).copied(),
        }
    }
}

fn flipped(key: &[u64], flips: &[u64]) -> Key {
    key.iter().zip(flips).map(|(word, flips)| word ^ flips).collect()
}

/// Flips the bits that spell a row or a column of a local term.
fn flip_digits(fields: &[Field], mut place: usize, key: &mut [u64]) {
    for field in fields.iter().rev() {
        field.write(key, field.read(key) ^ (place % field.values));
        place /= field.values;
    }
}

/// A local term, ready to be applied.
struct Action {
    fields: Vec<Field>,
    /// For each column, the entries that are not 0, each with the bits of a key that it flips.
    columns: Vec<Vec<(Key, Term)>>,
}

impl Action {
    /// The entries in the column of a state.
    #[inline]
    fn column(&self, key: &[u64]) -> &[(Key, Term)] {
        &self.columns[self.fields.iter().fold(0, |column, field| column * field.values + field.read(key))]
    }

    /// Whether each entry is met again on the way back.
    fn is_symmetric(&self) -> bool {
        let returns = |column: usize, entry: &(Key, Term)| {
            let mut key = entry.0.clone();
            flip_digits(&self.fields, column, &mut key);
            self.column(&key).contains(entry)
        };
        self.columns.iter().enumerate().all(|(column, entries)| entries.iter().all(|entry| returns(column, entry)))
    }
}

impl<'p> Expander<'p> {
    pub(super) fn operator(&mut self, what: &'p Comprehension, span: Span) -> Expanded<Value> {
        let mut draft = Draft::default();
        let expanded = self.apart(|this| this.under_sites(&what.clauses, &mut draft, &what.body));
        let variables = draft.variables.clone();
        let made = expanded.and_then(|(body, required)| {
            let required = self.terms.fold(Fold::All, &variables, required);
            self.keep(required);
            if let (Some((_, drafts)), Some(body)) = (self.unassembled.as_mut().filter(|kept| kept.0 == span), &body) {
                drafts.push(draft);
                return Ok(Value::Local(products(body, what.body.span)?.into()));
            }
            let basis = self.finish_basis(draft, span)?;
            let body = body.expect("the basis is not empty");
            let matrix = self.matrix_on(&products(&body, what.body.span)?, basis)?;
            Ok(Value::Array(self.sparse_array(matrix)))
        });
        match made {
            Err(Halt::NeedsValue(variable)) if variables.contains(&variable) => error_with_help(
                span,
                "only the conditions of an operator may depend on its state",
                "a diagonal term is a local term too: `on(diag([1, -1]), [j])`",
            ),
            made => made,
        }
    }

    /// A matrix as it is, and local terms as their matrix on the sites that they name.
    pub(super) fn on_named_sites(&mut self, value: &Value, span: Span) -> Expanded<Value> {
        let Value::Local(products) = value else { return Ok(value.clone()) };
        let (sizes, mut products, mut draft) =
            (super::strings::site_sizes(products)?, products.to_vec(), Draft::default());
        for site in products.iter_mut().flat_map(|product| &mut product.factors).flat_map(|factor| &mut factor.sites) {
            *site = sizes.range(..*site).count();
        }
        for size in sizes.values().copied().chain(sizes.is_empty().then_some(1)) {
            self.add_sites(&Domain::Range(Rational::ZERO, Rational::ONE, size), &mut draft, span)?;
        }
        let matrix = self.finish_basis(draft, span).and_then(|basis| self.matrix_on(&products, basis))?;
        Ok(Value::Array(self.sparse_array(matrix)))
    }

    fn matrix_on(&mut self, products: &[Product], basis: u32) -> Expanded<Term> {
        let fields = Field::layout(self.bases[basis as usize].sites.iter().map(|values| values.len()));
        let digits = self.terms.sparse.digits(basis);
        let (side, words) = (digits[0].len(), fields[0].word + 1);
        self.budget.allow(self.terms.bytes() + (side * (8 * words + 48)) as u128)?;
        let mut keys = vec![0; side * words];
        for (field, digits) in fields.iter().zip(digits) {
            keys.chunks_mut(words).zip(digits).for_each(|(key, &digit)| field.write(key, digit.into()));
        }
        let rows = Rows::new(&keys, words);
        let chains = products.iter().map(|product| self.actions(product, &fields)).collect::<Expanded<Vec<_>>>()?;
        let (mut builder, mut leaks) = (Builder::default(), Vec::new());
        let mut shown = rustc_hash::FxHashSet::default();
        for (done, key) in keys.chunks(words).enumerate() {
            if done == side / 8 {
                builder.expect_rows(side - done, self);
            }
            for (place, chain) in chains.iter().enumerate() {
                let mut deliver = |builder: &mut Builder, flips: &[u64], entry| match rows.find(key, flips) {
                    Some(row) => builder.add(row, entry),
                    None => leaks.push((flipped(key, flips), entry, place)),
                };
                if let [only] = &chain[..] {
                    only.column(key).iter().for_each(|(flips, entry)| deliver(&mut builder, flips, *entry));
                    continue;
                }
                let mut paths = vec![(Key::from_elem(0, words), Term::ONE)];
                for action in chain {
                    let mut next = Vec::new();
                    for (flips, weight) in paths {
                        for (more, entry) in action.column(&flipped(key, &flips)) {
                            next.push((flipped(&flips, more), builder.times(self, weight, *entry)));
                        }
                        self.spend(1)?;
                    }
                    self.allow_entries(next.len())?;
                    paths = next;
                }
                paths.into_iter().for_each(|(flips, entry)| deliver(&mut builder, &flips, entry));
            }
            // Terms may leave the basis if their sum does not, as XX and YY do.
            leaks.sort_unstable();
            for group in leaks.chunk_by(|a, b| a.0 == b.0) {
                let total = builder.sum(self, group.iter().map(|leak| leak.1));
                if shown.insert(total) {
                    self.require_no_leak(total, &products[group[0].2].factors[0])?;
                }
            }
            leaks.clear();
            builder.end_row(self)?;
        }
        let (columns, values) = builder.finish();
        let is_symmetric = chains.iter().all(|chain| matches!(&chain[..], [only] if only.is_symmetric()));
        let rows = if is_symmetric { columns } else { columns.transposed() };
        Ok(self.terms.sparse_matrix(rows, &values, Some(basis)))
    }

    fn require_no_leak(&mut self, amplitude: Term, factor: &Factor) -> Expanded<()> {
        let vanishes = self.terms.equal(amplitude, Term::ZERO);
        match self.settled(vanishes)? {
            Term::ZERO => error_with_help(
                factor.span,
                format!("{LEAVES}, on the sites {:?}", factor.sites),
                "the operator must conserve what its `if` clause fixes",
            ),
            vanishes => self.require(Need::Meaningful, vanishes, factor.span, LEAVES),
        }
    }

    /// The factors of a product in the order in which they act, with the scale in the first.
    fn actions(&mut self, product: &Product, fields: &[Field]) -> Expanded<Vec<Action>> {
        let (mut actions, mut scale, words) = (Vec::new(), product.scale, fields[0].word + 1);
        self.insist_on_values(&[scale])?;
        let sizes = Vec::from_iter(fields.iter().map(|field| field.values));
        for Factor { matrix, sites, span } in product.factors.iter().rev() {
            super::listing::fit(matrix, sites, &sizes, *span)?;
            let fields: Vec<Field> = sites.iter().map(|&site| fields[site]).collect();
            let (pattern, values) = self.sparse_of(matrix, *span).map(|matrix| {
                let (pattern, values, _) = self.terms.sparse_parts(matrix);
                (pattern.transposed(), values)
            })?;
            let values: Vec<Term> = values.iter().map(|&value| self.terms.mul(&[scale, value])).collect();
            let column = |(column, cells): (usize, &[Cell])| {
                let entry = |cell: &Cell| {
                    let mut flips = Key::from_elem(0, words);
                    [column, cell.column as usize].into_iter().for_each(|at| flip_digits(&fields, at, &mut flips));
                    (flips, values[cell.value as usize])
                };
                cells.iter().map(entry).filter(|entry| entry.1 != Term::ZERO).collect()
            };
            let columns = pattern.rows().enumerate().map(column).collect();
            actions.push(Action { fields, columns });
            scale = Term::ONE;
        }
        let scaling = || Action { fields: Vec::new(), columns: vec![vec![(Key::from_elem(0, words), scale)]] };
        actions.extend(actions.is_empty().then(scaling));
        Ok(actions)
    }

    /// Fails unless the terms depend on nothing but continuous parameters.
    pub(super) fn insist_on_values(&self, terms: &[Term]) -> Expanded<()> {
        if let Some(&variable) = terms.iter().find_map(|&term| self.terms.free(term).first()) {
            return Err(Halt::NeedsValue(variable));
        }
        Ok(())
    }
}
