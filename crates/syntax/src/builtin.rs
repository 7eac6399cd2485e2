//! The names that every file starts with.

use super::Function;
use super::{Builtin, Continuum, MatrixKind, Reduction};

/// What a built-in name stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Pi,
    ImaginaryUnit,
    Truth(bool),
    Continuum(Continuum),
    Integers,
    Function(Builtin),
    /// A function of the prelude, with arguments to show in a message.
    Derived(&'static str),
    Undefined,
    Diff,
    Einsum,
    Load,
    Operator,
}

const fn scalar(function: Function) -> Meaning {
    Meaning::Function(Builtin::Scalar(function))
}

const fn reduce(reduction: Reduction) -> Meaning {
    Meaning::Function(Builtin::Reduce(reduction))
}

const fn matrices(kind: MatrixKind) -> Meaning {
    Meaning::Function(Builtin::Matrices(kind))
}

const NAMES: &[(&str, Meaning)] = &[
    ("pi", Meaning::Pi),
    ("π", Meaning::Pi),
    ("𝜋", Meaning::Pi),
    ("i", Meaning::ImaginaryUnit),
    ("true", Meaning::Truth(true)),
    ("false", Meaning::Truth(false)),
    ("Real", Meaning::Continuum(Continuum::Real)),
    ("Positive", Meaning::Continuum(Continuum::Positive)),
    ("Complex", Meaning::Continuum(Continuum::Complex)),
    ("diff", Meaning::Diff),
    ("einsum", Meaning::Einsum),
    ("load", Meaning::Load),
    ("exp", scalar(Function::Exp)),
    ("log", scalar(Function::Log)),
    ("sqrt", scalar(Function::Sqrt)),
    ("sin", scalar(Function::Sin)),
    ("cos", scalar(Function::Cos)),
    ("tan", scalar(Function::Tan)),
    ("sinh", scalar(Function::Sinh)),
    ("cosh", scalar(Function::Cosh)),
    ("tanh", scalar(Function::Tanh)),
    ("asin", scalar(Function::Asin)),
    ("acos", scalar(Function::Acos)),
    ("atan", scalar(Function::Atan)),
    ("asinh", scalar(Function::Asinh)),
    ("acosh", scalar(Function::Acosh)),
    ("atanh", scalar(Function::Atanh)),
    ("abs", scalar(Function::Abs)),
    ("arg", scalar(Function::Arg)),
    ("re", scalar(Function::Re)),
    ("im", scalar(Function::Im)),
    ("conj", scalar(Function::Conj)),
    ("floor", scalar(Function::Floor)),
    ("ln", scalar(Function::Log)),
    ("arcsin", scalar(Function::Asin)),
    ("arccos", scalar(Function::Acos)),
    ("arctan", scalar(Function::Atan)),
    ("arcsinh", scalar(Function::Asinh)),
    ("arccosh", scalar(Function::Acosh)),
    ("arctanh", scalar(Function::Atanh)),
    ("sum", reduce(Reduction::Sum)),
    ("prod", reduce(Reduction::Prod)),
    ("all", reduce(Reduction::All)),
    ("any", reduce(Reduction::Any)),
    ("min", reduce(Reduction::Min)),
    ("max", reduce(Reduction::Max)),
    ("kron", reduce(Reduction::Kron)),
    ("asech", Meaning::Function(Builtin::Asech)),
    ("factorial", Meaning::Function(Builtin::Factorial)),
    ("binomial", Meaning::Function(Builtin::Binomial)),
    ("range", Meaning::Function(Builtin::Range)),
    ("interval", Meaning::Function(Builtin::Interval)),
    ("trace", Meaning::Function(Builtin::Trace)),
    ("transpose", Meaning::Function(Builtin::Transpose)),
    ("dagger", Meaning::Function(Builtin::Dagger)),
    ("eye", Meaning::Function(Builtin::Eye)),
    ("inv", Meaning::Function(Builtin::Inv)),
    ("det", Meaning::Function(Builtin::Det)),
    ("rank", Meaning::Function(Builtin::Rank)),
    ("len", Meaning::Function(Builtin::Len)),
    ("diag", Meaning::Function(Builtin::Diag)),
    ("concat", Meaning::Function(Builtin::Concat)),
    ("zeros", Meaning::Function(Builtin::Zeros)),
    ("reshape", Meaning::Function(Builtin::Reshape)),
    ("put", Meaning::Function(Builtin::Put)),
    ("proportional", Meaning::Function(Builtin::Proportional)),
    ("similar", Meaning::Function(Builtin::Similar)),
    ("operator", Meaning::Operator),
    ("on", Meaning::Function(Builtin::On)),
    ("basis", Meaning::Function(Builtin::Basis)),
    ("energy", Meaning::Function(Builtin::Energy)),
    ("ground", Meaning::Function(Builtin::Ground)),
    ("overlap", Meaning::Function(Builtin::Overlap)),
    ("arcsech", Meaning::Function(Builtin::Asech)),
    ("at_least", Meaning::Function(Builtin::AtLeast)),
    ("Integer", Meaning::Integers),
    ("undefined", Meaning::Undefined),
    ("Hermitian", matrices(MatrixKind::Hermitian)),
    ("Unitary", matrices(MatrixKind::Unitary)),
    ("Isometry", matrices(MatrixKind::Isometry)),
    ("Projector", matrices(MatrixKind::Projector)),
    ("Invertible", matrices(MatrixKind::Invertible)),
    ("Density", matrices(MatrixKind::Density)),
    ("norm", Meaning::Function(Builtin::Norm)),
    ("expm", Meaning::Function(Builtin::Expm)),
    ("eigenvalues", Meaning::Function(Builtin::Eigenvalues)),
    ("rank_mod", Meaning::Function(Builtin::RankMod)),
    ("sign", Meaning::Derived("x")),
    ("ceil", Meaning::Derived("x")),
    ("cot", Meaning::Derived("x")),
    ("coth", Meaning::Derived("x")),
    ("log2", Meaning::Derived("x")),
    ("comm", Meaning::Derived("A, B")),
    ("anticomm", Meaning::Derived("A, B")),
    ("outer", Meaning::Derived("u, v")),
    ("gap", Meaning::Derived("H")),
    ("psd", Meaning::Derived("A")),
    ("singular_values", Meaning::Derived("A")),
    ("opnorm", Meaning::Derived("A")),
    ("entropy", Meaning::Derived("rho")),
    ("partial_trace", Meaning::Derived("A, dims, keep")),
    ("create", Meaning::Derived("j")),
    ("annihilate", Meaning::Derived("j")),
];

pub(super) fn lookup(name: &str) -> Option<Meaning> {
    NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The first of its names.
pub(super) fn name_of(builtin: Builtin) -> &'static str {
    NAMES.iter().find(|entry| matches!(entry.1, Meaning::Function(own) if own == builtin)).expect("each has a name").0
}

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    NAMES.iter().map(|entry| entry.0)
}

/// How a function is called.
pub(super) struct Signature {
    pub fewest: usize,
    pub most: usize,
    /// Arguments to show in a message.
    pub example: &'static str,
}

impl Meaning {
    /// `None` for a constant.
    pub fn signature(self) -> Option<Signature> {
        use Builtin::*;
        const ANY: usize = usize::MAX;
        let (fewest, most, example) = match self {
            Meaning::Pi | Meaning::ImaginaryUnit | Meaning::Truth(_) | Meaning::Continuum(_) | Meaning::Integers => {
                return None;
            }
            Meaning::Derived(example) => (example.split(',').count(), example.split(',').count(), example),
            Meaning::Undefined => (1, 1, "\"why\""),
            Meaning::Diff => (2, 3, "expr, x"),
            Meaning::Einsum => (2, ANY, "\"ij,jk->ik\", A, B"),
            Meaning::Load => (1, 2, "\"w.npy\""),
            Meaning::Operator => (1, 1, "on(M, [0, 1]) for s in {1, -1}^N"),
            Meaning::Function(builtin) => match builtin {
                Scalar(_) | Asech => (1, 1, "x"),
                Reduce(Reduction::Min | Reduction::Max) => (1, ANY, "a, b"),
                Reduce(Reduction::Kron) | Concat => (1, ANY, "A, B"),
                Reduce(_) => (1, 1, "f(k) for k in range(n)"),
                Factorial | AtLeast | Eye => (1, 1, "n"),
                Binomial => (2, 2, "n, k"),
                Range => (1, 3, "a, b, step"),
                Interval => (2, 2, "a, b"),
                Trace | Transpose | Dagger | Inv | Det | Rank | Len | Diag | Norm | Expm | Eigenvalues => (1, 1, "A"),
                Zeros => (1, 1, "[m, n]"),
                Reshape => (2, 2, "A, [m, n]"),
                Put => (3, 3, "A, j, x"),
                Proportional => (2, 2, "A, B"),
                Similar => (2, 2, "As, Bs"),
                On => (2, 2, "M, [j, k]"),
                Basis | Energy | Ground => (1, 1, "H"),
                RankMod => (2, 2, "A, p"),
                Matrices(MatrixKind::Isometry) => (2, 2, "m, n"),
                Matrices(_) => (1, 1, "d"),
                Overlap => (2, 2, "u, v"),
            },
        };
        Some(Signature { fewest, most, example })
    }
}
