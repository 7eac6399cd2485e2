//! Trees of the claim language that share their parts.

use super::{Entry, Gaussian};
use crate::number::Ball;
use crate::syntax::{Expr, ExprKind};
use rustc_hash::FxBuildHasher;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A tree of no more characters than about this is repeated where it is used.
pub(super) const SHORT: u32 = 48;

/// A number that is not held as fractions: a tree whose local names stand for its parts, in the order in which they
/// come. Clones are cheap, and share their enclosures.
#[derive(Clone)]
pub struct Formula(pub(super) Arc<Node>);

pub(super) struct Node {
    /// It binds no name of its own if there are parts.
    pub tree: Expr,
    pub parts: Vec<Entry>,
    pub usage: Usage,
    hash: u64,
    /// Formulas have the same class once they are found equal. Comparing shared parts anew would take exponential time.
    class: AtomicU64,
    /// How many operations nest in it, through its parts.
    pub depth: u32,
    /// Roughly how many characters the tree has.
    pub length: u32,
    /// Its enclosure at each precision used so far.
    pub enclosures: Mutex<Vec<(u32, Ball)>>,
}

/// How a formula enters a larger one. It takes no part in equality.
#[derive(Clone, PartialEq)]
pub(super) enum Usage {
    /// As a part, unless it is short.
    Plain,
    /// As a coefficient and what that multiplies, so that coefficients fold.
    Multiple(Box<Gaussian>, Formula),
    /// As a part. A tree that binds names is never repeated, since its slots would clash with those around it.
    Part,
    /// As a part. Arithmetic on balls does not enclose it well, as on a branch cut.
    Delicate,
}

impl Formula {
    pub(super) fn new(mut tree: Expr, parts: Vec<Entry>, usage: Usage) -> Self {
        let (hash, mut length) = (FxBuildHasher.hash_one((&tree, &parts)), 0);
        let depth = measure(&mut tree, &parts, &mut length);
        static CLASSES: AtomicU64 = AtomicU64::new(0);
        let class = CLASSES.fetch_add(1, Relaxed).into();
        Formula(Arc::new(Node { tree, parts, usage, hash, class, depth, length, enclosures: Mutex::default() }))
    }

    /// Whether its tree is repeated where it is used.
    pub(super) fn is_short(&self) -> bool {
        self.0.usage == Usage::Plain && self.0.parts.is_empty() && self.0.length <= SHORT
    }

    /// Its tree, with each part replaced.
    pub(super) fn tree_with(&self, part: &mut impl FnMut(&Entry) -> Expr) -> Expr {
        let mut tree = self.0.tree.clone();
        if !self.0.parts.is_empty() {
            substitute(&mut tree, &mut |slot| part(&self.0.parts[slot]));
        }
        tree
    }
}

fn substitute(tree: &mut Expr, value: &mut impl FnMut(usize) -> Expr) {
    match tree.kind {
        ExprKind::Local(slot) => *tree = value(slot),
        _ => tree.for_each_child(|child| substitute(child, value)),
    }
}

/// The depth of a tree. Its characters are added to `length`.
fn measure(tree: &mut Expr, parts: &[Entry], length: &mut u32) -> u32 {
    let (characters, mut depth) = match &tree.kind {
        ExprKind::Number(value) => (1 + (value.numer().significant_bits() + value.denom().significant_bits()) / 3, 0),
        ExprKind::Local(slot) => (4, parts.get(*slot).map_or(0, Entry::depth)),
        _ => (3, 0),
    };
    *length = length.saturating_add(characters);
    tree.for_each_child(|child| depth = depth.max(1 + measure(child, parts, length)));
    depth
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        if a.hash != b.hash || a.class.load(Relaxed) == b.class.load(Relaxed) {
            return a.hash == b.hash;
        }
        let is_equal = a.tree == b.tree && a.parts == b.parts;
        if is_equal {
            b.class.fetch_min(a.class.fetch_min(b.class.load(Relaxed), Relaxed), Relaxed);
        }
        is_equal
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = Entry::Expression(self.clone());
        if self.0.depth < 8 { write!(f, "{entry}") } else { write!(f, "<formula {:x}>", self.0.hash) }
    }
}
