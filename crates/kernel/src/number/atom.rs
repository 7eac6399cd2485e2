//! The atoms of which forms are made. An atom's meaning is fixed by its kind alone, under any hypotheses.

use super::{Exponent, Form, gauss_sum};
use crate::term::{Op, Sort, Term, Var};
use crate::work::{self, tables};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

/// On which side of the negative axis a root or a logarithm takes its value there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The principal value.
    Upper,
    /// The conjugate of the principal value at the conjugate.
    Lower,
}

/// What an atom is. The first three kinds take any fraction `q` for an exponent, and the others natural numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `exp(2*pi*i*q)`.
    Turn,
    /// `exp(q*x)`.
    Exp(Form),
    /// `x^q`, for `q > 0`.
    Root(Form, Side),
    /// Pi.
    Pi,
    /// A name at some indices.
    Name(Var, Vec<Form>),
    /// `1/x`, which is 0 at 0.
    Inverse(Form),
    /// `log(x)`, which is 0 at 0.
    Log(Form, Side),
    /// The conjugate of another atom.
    Conj(Atom),
    /// A power, a floor, a factorial or a comparison that was not worked out.
    Call(Op, Vec<Form>),
    /// Any other term.
    Opaque(Term),
}

impl Kind {
    /// The forms inside it.
    pub fn operands(&self) -> Vec<Form> {
        match self {
            Kind::Exp(x) | Kind::Root(x, _) | Kind::Inverse(x) | Kind::Log(x, _) => vec![x.clone()],
            Kind::Name(_, operands) | Kind::Call(_, operands) => operands.clone(),
            Kind::Conj(atom) => vec![Form::from(*atom)],
            Kind::Turn | Kind::Pi | Kind::Opaque(_) => Vec::new(),
        }
    }
}

/// An atom is above those inside it, a name is above those made before it, and the order is the same on every run.
///
/// From the top, its bits are its depth, its place among those of that depth, and whether it has a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u64);

/// All that is known of an atom.
#[derive(Debug)]
pub struct Data {
    /// What it is.
    pub kind: Kind,
    /// The exponent at which it gives way to a lower form, and that form.
    pub period: Option<(Exponent, Form)>,
    /// Whether it has no name in it.
    pub is_constant: bool,
    /// Whether it is made of names, constants, sums, products, conjugates and exponentials alone.
    pub is_entire: bool,
    /// A hash that does not depend on what else the session has made.
    fingerprint: u64,
    pub(super) term: OnceCell<Term>,
}

#[derive(Default)]
pub(crate) struct Store {
    data: FxHashMap<Atom, Rc<Data>>,
    known: FxHashMap<Kind, Atom>,
    turns: FxHashMap<(i64, i64), Option<Form>>,
}

/// `rewrite` of a fraction of a turn, which is worked out once.
pub(super) fn rewritten_turn(turn: Exponent, rewrite: fn(Exponent) -> Option<Form>) -> Option<Form> {
    tables(|tables| tables.atoms.turns.get(&turn.into_raw()).cloned()).unwrap_or_else(|| {
        let rewritten = rewrite(turn);
        tables(|tables| tables.atoms.turns.entry(turn.into_raw()).or_insert(rewritten).clone())
    })
}

const DEPTH_SHIFT: u32 = 56;
/// The depth of a plain name. Constants lie below it, so that no equation puts a name in the place of one.
const NAMES: u64 = 100;

impl Atom {
    /// The atom of the roots of unity, which is below all others.
    pub const TURN: Atom = Atom(1);

    /// The atom of a kind.
    pub fn new(kind: Kind) -> Atom {
        if kind == Kind::Turn {
            return Atom::TURN;
        }
        if let Some(known) = tables(|tables| tables.atoms.known.get(&kind).copied()) {
            return known;
        }
        let operands = kind.operands();
        let inner: Vec<Atom> = operands.iter().flat_map(Form::atoms).collect();
        work::spend(8 + inner.len());
        let is_constant =
            !matches!(kind, Kind::Name(..) | Kind::Opaque(_)) && inner.iter().all(|a| a.data().is_constant);
        let is_entire = match kind {
            Kind::Name(..) | Kind::Exp(_) | Kind::Conj(_) => inner.iter().all(|atom| atom.data().is_entire),
            _ => is_constant,
        };
        let (period, fingerprint) = (period_of(&kind), fingerprint_of(&kind, &operands));
        let (depth, place) = match (&kind, &inner[..]) {
            (Kind::Name(var, _), []) => (NAMES, 4 * var.number() as u64),
            (Kind::Conj(name), _) if name.0 >> DEPTH_SHIFT == NAMES => (NAMES, (name.0 & ((1 << DEPTH_SHIFT) - 1)) + 2),
            _ => {
                let depths = inner.iter().map(|atom| atom.0 >> DEPTH_SHIFT);
                (1 + depths.fold(if is_constant { 0 } else { NAMES }, u64::max), fingerprint >> 10 << 1)
            }
        };
        if depth >= if is_constant { NAMES } else { 255 } {
            work::give_up();
        }
        let is_truth = matches!(kind, Kind::Call(Op::Equal | Op::Less, _));
        let mut atom = Atom(depth << DEPTH_SHIFT | place | u64::from(period.is_some() || is_truth));
        tables(|tables| {
            while tables.atoms.data.contains_key(&atom) {
                atom.0 += 2;
            }
            tables.atoms.known.insert(kind.clone(), atom);
            // The square of a truth is that truth.
            let period = if is_truth { Some((2.into(), Form::bare(atom))) } else { period };
            let data = Data { kind, period, is_constant, is_entire, fingerprint, term: OnceCell::new() };
            tables.atoms.data.insert(atom, data.into());
        });
        atom
    }

    /// What it is.
    pub fn data(self) -> Rc<Data> {
        let turn = || {
            let term = OnceCell::new();
            Data { kind: Kind::Turn, period: None, is_constant: true, is_entire: true, fingerprint: 0, term }.into()
        };
        tables(|tables| tables.atoms.data.entry(self).or_insert_with(turn).clone())
    }

    /// Whether some of its powers are rewritten.
    pub(super) fn has_period(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether it is an integer by its kind.
    pub fn is_integer(self) -> bool {
        match &self.data().kind {
            Kind::Name(var, _) => var.variable().sort <= Sort::Integer,
            Kind::Call(op, _) => *op != Op::Pow,
            Kind::Opaque(term) => term.sort() <= Sort::Integer,
            _ => false,
        }
    }
}

fn period_of(kind: &Kind) -> Option<(Exponent, Form)> {
    match kind {
        Kind::Root(x, _) => Some(gauss_sum(x).map_or((1.into(), x.clone()), |root| (Exponent::new(1, 2), root))),
        // `exp(2*pi*i*n)` is 1 for an integer `n`.
        Kind::Exp(x) => {
            x.quotient(&(Form::from(Atom::new(Kind::Pi)) * Form::i()))?.is_integer().then(|| (2.into(), 1.into()))
        }
        _ => None,
    }
}

fn fingerprint_of(kind: &Kind, operands: &[Form]) -> u64 {
    fn hash(value: impl Hash) -> u64 {
        FxBuildHasher.hash_one(value)
    }
    let of_op = |op: &Op| match op {
        // Which generic name a binder has been opened with must not change the order of its atoms.
        Op::Name(var) => {
            hash(Some(&var.variable().name).filter(|name| !name.starts_with('$')).map_or("", String::as_str))
        }
        op if op.bound().is_empty() => hash(op),
        op => hash(std::mem::discriminant(op)),
    };
    let own = match kind {
        Kind::Name(var, _) => of_op(&Op::Name(*var)),
        Kind::Root(_, side) | Kind::Log(_, side) => hash(side),
        Kind::Call(op, _) => of_op(op),
        Kind::Opaque(term) => hash(Vec::from_iter(term.subterms().iter().map(|part| of_op(&part.node().op)))),
        _ => 0,
    };
    let of_term = |(monomial, coefficient): &(super::Monomial, rug::Rational)| {
        hash((Vec::from_iter(monomial.powers().iter().map(|(atom, q)| (atom.data().fingerprint, *q))), coefficient))
    };
    let inner: Vec<Vec<u64>> = operands.iter().map(|form| form.terms().iter().map(of_term).collect()).collect();
    hash((std::mem::discriminant(kind), own, inner))
}
