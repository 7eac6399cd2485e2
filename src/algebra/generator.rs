//! The indeterminates of exact numbers. Each exists once, so that equality is that of addresses however deep they nest.

use super::signs::Signs;
use super::{Exact, Monomial, Parameter};
use crate::number::{Cyclotomic, Function, Rational};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

/// What a generator g stands for. `g^q` is the principal power, except for an exponential.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Parameter(Parameter),
    Pi,
    /// `g^q` is `exp(q w)`, where w is a monomial times one basis root of unity.
    Exp(Exact),
    /// The operand itself, kept whole under a root or a fraction bar.
    Base(Exact),
    /// A logarithm, an inverse function, `abs`, `arg`, `conj` or `floor`.
    Apply(Function, Exact),
    /// `base^exponent`, where the base may be 0 and the exponent is not rational.
    Power(Exact, Exact),
}

impl Kind {
    pub fn operands(&self) -> impl Iterator<Item = &Exact> {
        let (first, second) = match self {
            Kind::Parameter(_) | Kind::Pi => (None, None),
            Kind::Exp(operand) | Kind::Base(operand) | Kind::Apply(_, operand) => (Some(operand), None),
            Kind::Power(base, exponent) => (Some(base), Some(exponent)),
        };
        first.into_iter().chain(second)
    }

    /// How many generators nest here.
    pub fn depth(&self) -> u32 {
        self.operands().flat_map(Exact::powers).map(|power| power.0.depth).max().unwrap_or(0) + 1
    }
}

/// `g^(q + period) = g^q * value`, which keeps exponents below the period.
pub(super) struct Relation {
    pub period: Rational,
    pub value: Exact,
}

impl Relation {
    /// Whether the value has a plain inverse, so that negative exponents are reduced too.
    pub fn is_invertible(&self) -> bool {
        self.value.size() == 1
    }
}

/// A generator with what is known of it, all of which follows from its kind.
pub(super) struct Node {
    pub kind: Kind,
    pub relation: Option<Relation>,
    /// Of the generator, wherever it is defined.
    pub signs: Signs,
    /// Of the first operand.
    pub operand_signs: Signs,
    pub has_parameters: bool,
    pub depth: u32,
    hash: u64,
}

/// A shared [`Node`]. The order is by falling depth, and is the same on every run.
#[derive(Clone)]
pub(super) struct Generator(Arc<Node>);

/// The living generators by hash. Dead entries are swept when the table has doubled.
#[derive(Default)]
struct Table {
    nodes: FxHashMap<u64, Vec<Weak<Node>>>,
    sweep_at: usize,
}

impl Table {
    fn lock() -> MutexGuard<'static, Table> {
        static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
        TABLE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, hash: u64, kind: &Kind) -> Option<Generator> {
        self.nodes.get(&hash)?.iter().filter_map(Weak::upgrade).find(|node| node.kind == *kind).map(Generator)
    }

    fn insert(&mut self, node: &Arc<Node>) {
        if self.nodes.len() >= self.sweep_at {
            self.nodes.retain(|_, nodes| nodes.iter().any(|node| node.strong_count() > 0));
            self.sweep_at = 2 * self.nodes.len() + 256;
        }
        let nodes = self.nodes.entry(node.hash).or_default();
        nodes.retain(|node| node.strong_count() > 0);
        nodes.push(Arc::downgrade(node));
    }
}

impl Generator {
    /// The generator of this kind, if it exists.
    pub fn find(kind: &Kind) -> Option<Self> {
        let hash = FxBuildHasher.hash_one(kind);
        Table::lock().find(hash, kind)
    }

    pub fn new(kind: Kind, relation: Option<Relation>, signs: Signs, operand_signs: Signs) -> Self {
        let (hash, depth) = (FxBuildHasher.hash_one(&kind), kind.depth());
        let has_parameters = matches!(kind, Kind::Parameter(_)) || kind.operands().any(Exact::has_parameters);
        let mut table = Table::lock();
        table.find(hash, &kind).unwrap_or_else(|| {
            let node = Arc::new(Node { kind, relation, signs, operand_signs, has_parameters, depth, hash });
            table.insert(&node);
            Generator(node)
        })
    }

    pub fn pi() -> Self {
        static PI: LazyLock<Generator> = LazyLock::new(|| Generator::new(Kind::Pi, None, Signs::POSITIVE, Signs::ANY));
        PI.clone()
    }

    pub fn parameter(parameter: &Parameter) -> Self {
        Self::new(Kind::Parameter(parameter.clone()), None, parameter.region.signs(), Signs::ANY)
    }

    /// w, if this is `exp(w)`.
    pub fn as_exp(&self) -> Option<&Exact> {
        if let Kind::Exp(exponent) = &self.kind { Some(exponent) } else { None }
    }

    /// The operand, if this is a value of `function`.
    pub fn as_applied(&self, function: Function) -> Option<&Exact> {
        match &self.kind {
            Kind::Apply(applied, operand) if *applied == function => Some(operand),
            _ => None,
        }
    }

    /// Whether `g^exponent` may stand in a monomial.
    pub fn is_reduced(&self, exponent: &Rational) -> bool {
        self.relation.as_ref().is_none_or(|relation| {
            *exponent < relation.period && (exponent.sign().is_ge() || !relation.is_invertible())
        })
    }
}

impl From<Generator> for Exact {
    fn from(generator: Generator) -> Self {
        match &generator.kind {
            Kind::Base(operand) => operand.clone(),
            _ => Exact::term(Monomial::power(generator, Rational::ONE), Cyclotomic::one()),
        }
    }
}

impl std::ops::Deref for Generator {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Generator {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Generator {}

impl Hash for Generator {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Generator {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        let by_kind = || self.kind.cmp(&other.kind);
        // Structure orders the shallow ones, as a reader expects. For the deep ones a hash is quicker.
        let by_hash = || if self.depth > 2 { self.0.hash.cmp(&other.0.hash) } else { Ordering::Equal };
        other.depth.cmp(&self.depth).then_with(by_hash).then_with(by_kind)
    }
}

impl PartialOrd for Generator {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
