//! The built-in functions and kinds of matrix that `prelude.claims` defines.

use super::Program;
use super::tree::*;
use std::sync::LazyLock;

static PRELUDE: LazyLock<Program> = LazyLock::new(|| {
    Program::from_source("prelude.claims", include_str!("prelude.claims"), &[]).expect("the prelude is read")
});

/// Each definition, with those that it uses written in, at no place.
static FORMULAS: LazyLock<Vec<Formula>> = LazyLock::new(|| {
    fn write_in(expr: &mut Expr, earlier: &[Formula]) {
        expr.for_each_child(|child| write_in(child, earlier));
        if let ExprKind::Defined(index, arguments) = &mut expr.kind {
            expr.kind = ExprKind::Derived(earlier[*index].clone().into(), std::mem::take(arguments));
        }
    }
    let mut formulas = Vec::new();
    for Definition { name, parameters, clauses, body, .. } in PRELUDE.definitions() {
        let mut formula = Formula { name, parameters, clauses: clauses.clone(), body: body.clone() };
        formula.for_each_part(|part| write_in(part, &formulas));
        formulas.push(formula.placed_at(Span::default()));
    }
    formulas
});

/// The definition of a built-in function. It sees its arguments and nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// The function's name.
    pub name: &'static str,
    /// Those of its parameters.
    pub parameters: &'static [String],
    /// The `where` clauses that follow the body.
    pub clauses: Vec<Clause>,
    /// What it stands for.
    pub body: Expr,
}

impl Formula {
    pub(crate) fn named(name: &str) -> &'static Formula {
        FORMULAS.iter().find(|formula| formula.name == name).expect("the prelude has it")
    }

    /// The same, as if all of it were written at one place, so that a message points at the call.
    pub(crate) fn placed_at(mut self, span: Span) -> Formula {
        self.for_each_part(|part| part.place_at(span));
        self
    }

    fn for_each_part(&mut self, visit: impl FnMut(&mut Expr)) {
        self.clauses.iter_mut().map(Clause::expr_mut).chain([&mut self.body]).for_each(visit);
    }
}

impl Expr {
    /// Gives all its parts one place.
    pub fn place_at(&mut self, span: Span) {
        self.span = span;
        self.for_each_child(|child| child.place_at(span));
        if let ExprKind::Derived(formula, _) = &mut self.kind {
            formula.for_each_part(|part| part.place_at(span));
        }
    }
}

impl MatrixKind {
    /// Whether a complex matrix of the right shape is of this kind.
    pub fn condition(self) -> &'static Formula {
        Formula::named(match self {
            MatrixKind::Hermitian => "is_hermitian",
            MatrixKind::Unitary => "is_unitary",
            MatrixKind::Isometry => "is_isometry",
            MatrixKind::Projector => "is_projector",
            MatrixKind::Invertible => "is_invertible",
            MatrixKind::Density => "is_density",
        })
    }

    /// A function of a real square matrix and a number of columns, whose values are just the matrices of this kind. The
    /// invertible ones need none, since almost every matrix is one.
    pub fn chart(self) -> Option<&'static Formula> {
        Some(Formula::named(match self {
            MatrixKind::Hermitian => "hermitian_chart",
            MatrixKind::Unitary | MatrixKind::Isometry => "isometry_chart",
            MatrixKind::Projector => "projector_chart",
            MatrixKind::Density => "density_chart",
            MatrixKind::Invertible => return None,
        }))
    }
}
