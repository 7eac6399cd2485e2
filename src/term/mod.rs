//! Shared scalar terms with binders: what a claim becomes once names, arrays and domains are resolved.
//!
//! A term such as `1/0` has no value, and `defined.rs` says what that means for every method. Whether a claim needs
//! the value is a separate truth, built of [`Node::Require`]. A truth is the number 0 or 1.
//!
//! Every binder is made with fresh variables, after its body, and a substituted value gets fresh ones for its own
//! binders. So no variable is both free in a term and bound inside it, and substitution cannot capture.

mod build;
mod defined;
mod derivative;
mod facts;
mod logarithms;
mod merging;
mod node;
mod packed;
mod rewrite;
mod sparse;
mod truths;

pub use derivative::Smoothness;
pub use facts::Facts;
pub use merging::{Merging, Outcome};
pub use node::{Fold, MatrixFunction, Node, Relation};
pub use packed::Packed;
pub use sparse::{Sparse, SparseStore};

use crate::algebra::{Parameter, Region};
use crate::budget::{Budget, Stop};
use crate::number::{Ball, Cyclotomic, Rational};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const MAX_TERMS: usize = 1 << 25;
/// About what a term takes, apart from its operands and its digits.
const TERM_BYTES: usize = 256;
/// The most stack that a walk which cannot be stopped, such as a substitution, takes for each level of a term.
const STACK_PER_LEVEL: usize = 2 << 10;

/// A term in a [`Terms`]. Equal ids mean equal structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// The number 0, and falsity.
    pub const ZERO: Term = Term(0);
    /// The number 1, and truth.
    pub const ONE: Term = Term(1);
    /// -1.
    pub const MINUS_ONE: Term = Term(2);
    /// The imaginary unit.
    pub const I: Term = Term(3);
    /// Pi.
    pub const PI: Term = Term(4);

    /// Its place in the order of terms.
    pub fn number(self) -> u32 {
        self.0
    }
}

/// A variable that takes the values 0, 1, ... below its size, which is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

/// The value of a long sum.
#[derive(Clone, Debug)]
pub enum KnownSum {
    /// Exactly.
    Exact(Cyclotomic),
    /// An enclosure, the good bits that it has or was meant to have, and whether an exact value was given up for it.
    Enclosed(Ball, u32, bool),
}

/// The table of a term that has no parameter.
#[derive(Clone)]
pub struct KnownVector {
    /// The term.
    pub term: Term,
    /// All its free variables.
    pub variables: Rc<[Var]>,
    /// The precision of the balls from which it was made.
    pub precision: u32,
    pub(crate) parts: crate::number::parts::Parts,
}

/// The table of a product at every configuration of its variables.
pub struct KnownWave {
    /// The small tables from which it was made.
    pub product: crate::sweep::Product,
    /// The number of values of each variable.
    pub sizes: Vec<usize>,
    /// The precision of their balls.
    pub precision: u32,
    pub(crate) table: crate::number::parts::Parts,
}

struct Entry {
    node: Node,
    /// Sorted.
    free: Rc<[Var]>,
    has_parameters: bool,
    has_binders: bool,
    has_packed: bool,
    /// Whether its form shows that all its values are algebraic numbers.
    is_algebraic: bool,
    /// How often it is a child of another term, up to 2.
    uses: u8,
    /// The longest chain of subterms below it.
    depth: u32,
    facts: Facts,
}

/// The terms, variables and parameters of one claim.
pub struct Terms {
    /// The terms that will be evaluated, so that the sums in them can share work.
    pub wanted: Vec<Term>,
    /// The values of long constant sums, which outlive each evaluation.
    pub sums: FxHashMap<Term, KnownSum>,
    /// The latest tables of long wave functions, which do too.
    pub vectors: Vec<KnownVector>,
    /// So do those over spins.
    pub waves: Vec<KnownWave>,
    /// What the terms of sparse matrices refer to.
    pub sparse: SparseStore,
    packed: Vec<Rc<Packed>>,
    merged: FxHashMap<Merging, Option<Rc<[Outcome]>>>,
    entries: Vec<Entry>,
    ids: FxHashMap<Node, Term>,
    sizes: Vec<usize>,
    parameters: Vec<Parameter>,
    no_variables: Rc<[Var]>,
    bytes: u128,
    depth: u32,
}

impl Default for Terms {
    fn default() -> Self {
        let (wanted, sums, vectors, waves, sparse, packed, merged) = Default::default();
        let (entries, ids, sizes, parameters, no_variables, bytes, depth) = Default::default();
        let mut terms = Terms {
            wanted,
            sums,
            vectors,
            waves,
            sparse,
            packed,
            merged,
            entries,
            ids,
            sizes,
            parameters,
            no_variables,
            bytes,
            depth,
        };
        for value in [0, 1, -1] {
            terms.intern(Node::Number(value.into()));
        }
        terms.intern(Node::I);
        terms.intern(Node::Pi);
        terms
    }
}

impl Terms {
    /// About how many bytes the terms take.
    pub fn bytes(&self) -> u128 {
        self.bytes + self.sparse.bytes()
    }

    /// The same with so many more terms.
    pub fn bytes_with(&self, more: usize) -> u128 {
        self.bytes() + more as u128 * TERM_BYTES as u128
    }

    /// Fails if time has run out, or the terms are too many to hold or too deep to walk.
    pub fn poll(&self, budget: &Budget) -> Result<(), Stop> {
        if self.entries.len() > MAX_TERMS {
            return Err(Stop::Limit("written out, it has more than 2^25 terms".into()));
        }
        budget.poll()?;
        budget.allow_stack(self.depth as usize * STACK_PER_LEVEL)?;
        budget.allow(self.bytes())
    }

    /// The form of a term.
    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    /// The free variables of a term, oldest first.
    pub fn free(&self, term: Term) -> &Rc<[Var]> {
        &self.entry(term).free
    }

    /// Whether a continuous parameter occurs in the term.
    pub fn has_parameters(&self, term: Term) -> bool {
        self.entry(term).has_parameters
    }

    /// Whether a fold or a matrix occurs in the term.
    pub fn has_binders(&self, term: Term) -> bool {
        self.entry(term).has_binders
    }

    /// Whether the term reads a packed array.
    pub fn has_packed(&self, term: Term) -> bool {
        self.entry(term).has_packed
    }

    /// Whether the term occurs in exactly one place.
    pub fn is_used_once(&self, term: Term) -> bool {
        self.entry(term).uses == 1
    }

    /// Whether the term has one value: no free variable and no parameter.
    pub fn is_constant(&self, term: Term) -> bool {
        self.free(term).is_empty() && !self.has_parameters(term)
    }

    /// What the form of a term shows about its values.
    pub fn facts(&self, term: Term) -> Facts {
        self.entry(term).facts
    }

    /// The fraction that a term is written as.
    pub fn as_number(&self, term: Term) -> Option<&Rational> {
        match self.node(term) {
            Node::Number(value) => Some(value),
            _ => None,
        }
    }

    /// A new variable with `size` values.
    pub fn fresh(&mut self, size: usize) -> Var {
        assert!(size > 0, "a variable needs a value");
        self.sizes.push(size);
        Var(self.sizes.len() as u32 - 1)
    }

    /// How many values a variable takes.
    pub fn size(&self, variable: Var) -> usize {
        self.sizes[variable.0 as usize]
    }

    /// How many values some variables take together, saturating.
    pub fn count(&self, variables: &[Var]) -> u128 {
        variables.iter().fold(1, |count, &variable| count.saturating_mul(self.size(variable) as u128))
    }

    /// A new parameter.
    pub fn fresh_parameter(&mut self, name: String, region: Region) -> Term {
        let id = self.parameters.len() as u32;
        self.parameters.push(Parameter { id, name, region });
        self.intern(Node::Parameter(id))
    }

    /// The parameter with this id.
    pub fn parameter(&self, id: u32) -> &Parameter {
        &self.parameters[id as usize]
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.ids.get(&node) {
            return term;
        }
        let children = node.children();
        let has_parameters =
            matches!(node, Node::Parameter(_)) || children.iter().any(|&child| self.has_parameters(child));
        let has_binders = !node.bound().is_empty() || children.iter().any(|&child| self.has_binders(child));
        let has_packed = matches!(node, Node::Packed(..)) || children.iter().any(|&child| self.has_packed(child));
        let is_algebraic = self.keeps_algebraic(&node) && children.iter().all(|&child| self.entry(child).is_algebraic);
        let free = match &node {
            Node::Variable(variable) => Rc::from([*variable]),
            Node::Fold(_, _, body) | Node::Matrix(_, _, body) => self.free_except(*body, node.bound()),
            _ => self.free_in_any(&children),
        };
        let length = if let Node::Number(value) = &node { value.bits() as usize / 4 } else { 4 * children.len() };
        self.bytes += (TERM_BYTES + length + if Rc::strong_count(&free) == 1 { 4 * free.len() } else { 0 }) as u128;
        let depth = children.iter().map(|&child| self.entry(child).depth + 1).max().unwrap_or(0);
        self.depth = self.depth.max(depth);
        for child in children {
            let uses = &mut self.entries[child.0 as usize].uses;
            *uses = (*uses + 1).min(2);
        }
        let term = Term(self.entries.len() as u32);
        let facts = self.derive_facts(&node);
        self.entries.push(Entry {
            node: node.clone(),
            free,
            has_parameters,
            has_binders,
            has_packed,
            is_algebraic,
            uses: 0,
            depth,
            facts,
        });
        self.ids.insert(node, term);
        term
    }

    fn free_except(&self, body: Term, mut bound: Vec<Var>) -> Rc<[Var]> {
        bound.sort_unstable();
        self.free(body).iter().copied().filter(|variable| bound.binary_search(variable).is_err()).collect()
    }

    /// The free variables of several terms together, oldest first.
    pub fn free_in_any(&self, terms: &[Term]) -> Rc<[Var]> {
        let sets = || terms.iter().map(|&term| self.free(term)).filter(|set| !set.is_empty());
        let Some(widest) = sets().max_by_key(|set| set.len()) else { return self.no_variables.clone() };
        let is_covered =
            |set: &Rc<[Var]>| Rc::ptr_eq(set, widest) || set.iter().all(|v| widest.binary_search(v).is_ok());
        if sets().all(is_covered) {
            return widest.clone();
        }
        let mut all: Vec<Var> = sets().flat_map(|set| set.iter().copied()).collect();
        all.sort_unstable();
        all.dedup();
        all.into()
    }
}
