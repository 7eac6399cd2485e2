//! Expressions that share their parts.

use super::{Entry, Gaussian};
use crate::number::{Ball, Function};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

/// A number that is not held as fractions. Clones are cheap, and share their enclosures.
#[derive(Clone)]
pub struct Formula(Arc<Node>);

struct Node {
    form: Form,
    hash: u64,
    depth: u32,
    length: u32,
    /// Its enclosure at each precision used so far.
    enclosures: Mutex<Vec<(u32, Ball)>>,
}

/// The outermost operation of a [`Formula`].
#[derive(Hash)]
pub enum Form {
    /// Pi.
    Pi,
    /// Source text that only the engine can evaluate.
    Text(Box<str>),
    /// Two or more terms. Only the last can be a fraction.
    Sum(Vec<Entry>),
    /// Two or more factors, none of them a fraction or a multiple.
    Product(Vec<Entry>),
    /// A coefficient other than 0 and 1, times what is neither a fraction nor a multiple.
    Multiple(Gaussian, Entry),
    /// The reciprocal.
    Inverse(Entry),
    /// A base and an exponent.
    Power(Entry, Entry),
    /// A function's value.
    Apply(Function, Entry),
}

impl Form {
    /// The entries directly inside it.
    pub fn operands(&self) -> impl Iterator<Item = &Entry> {
        let (list, last) = match self {
            Form::Pi | Form::Text(_) => (&[][..], None),
            Form::Sum(list) | Form::Product(list) => (&list[..], None),
            Form::Multiple(_, inner) | Form::Inverse(inner) | Form::Apply(_, inner) => (&[][..], Some(inner)),
            Form::Power(base, exponent) => (std::slice::from_ref(base), Some(exponent)),
        };
        list.iter().chain(last)
    }
}

impl Formula {
    pub(super) fn new(form: Form) -> Self {
        let digits = |z: &Gaussian| ((z.re.bits() + z.im.bits()) / 2) as u32;
        let measure = |entry: &Entry| match entry {
            Entry::Fraction(z) => (0, digits(z)),
            Entry::Expression(formula) => (formula.0.depth, formula.0.length),
        };
        let own = match &form {
            Form::Text(text) => text.len() as u32,
            Form::Multiple(z, _) => digits(z),
            _ => 3,
        };
        let add = |(depth, length): (u32, u32), (inner, more): (u32, u32)| {
            (depth.max(inner + 1), length.saturating_add(more).saturating_add(2))
        };
        let (depth, length) = form.operands().map(measure).fold((1, own), add);
        Formula(Arc::new(Node {
            hash: FxBuildHasher.hash_one(&form),
            form,
            depth,
            length,
            enclosures: Mutex::default(),
        }))
    }

    /// Its outermost operation.
    pub fn form(&self) -> &Form {
        &self.0.form
    }

    /// How many operations nest in it.
    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Roughly how many characters it has when nothing is shared.
    pub fn length(&self) -> u32 {
        self.0.length
    }

    pub(super) fn enclosures(&self) -> &Mutex<Vec<(u32, Ball)>> {
        &self.0.enclosures
    }

    /// `matched` has the pairs already found equal, without which shared parts would take exponential time.
    fn equals(&self, other: &Self, matched: &mut FxHashSet<[*const Node; 2]>) -> bool {
        let pair = [Arc::as_ptr(&self.0), Arc::as_ptr(&other.0)];
        if self.0.hash != other.0.hash || ptr::eq(pair[0], pair[1]) || matched.contains(&pair) {
            return self.0.hash == other.0.hash;
        }
        let same_operation = match (self.form(), other.form()) {
            (Form::Pi, Form::Pi) | (Form::Inverse(_), Form::Inverse(_)) | (Form::Power(..), Form::Power(..)) => true,
            (Form::Text(a), Form::Text(b)) => a == b,
            (Form::Sum(a), Form::Sum(b)) | (Form::Product(a), Form::Product(b)) => a.len() == b.len(),
            (Form::Multiple(a, _), Form::Multiple(b, _)) => a == b,
            (Form::Apply(a, _), Form::Apply(b, _)) => a == b,
            _ => false,
        };
        let same = |operands: (&Entry, &Entry)| match operands {
            (Entry::Expression(a), Entry::Expression(b)) => a.equals(b, matched),
            (a, b) => a == b,
        };
        let equal = same_operation && self.form().operands().zip(other.form().operands()).all(same);
        if equal && self.0.depth > 2 {
            matched.insert(pair);
        }
        equal
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other, &mut FxHashSet::default())
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

/// Source text, taken on trust. [`Entry::parse`] checks it.
impl<T: Into<Box<str>>> From<T> for Formula {
    fn from(text: T) -> Self {
        Formula::new(Form::Text(text.into()))
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.length() < 1000 { write!(f, "{self}") } else { write!(f, "<formula {:x}>", self.0.hash) }
    }
}
