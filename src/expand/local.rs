//! `on`, and the algebra of local terms before they have a basis. A number among them is a multiple of the identity.

use super::comprehension::Piece;
use super::{Array, Expanded, Expander, Value, error, error_with_help};
use crate::number::Function;
use crate::syntax::{Expr, Operator, Reduction, Span};
use crate::term::{Term, Terms};

/// A matrix on some sites.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Factor {
    pub(super) matrix: Array,
    pub(super) sites: Vec<usize>,
    pub(super) span: Span,
}

/// A number times an ordered product of local terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    pub(super) scale: Term,
    pub(super) factors: Vec<Factor>,
}

pub(super) fn needs_basis<T>(span: Span) -> Expanded<T> {
    error_with_help(span, "a local term is no matrix until it has a basis", "write `operator(... for s in {1, -1}^N)`")
}

/// The products of which a value is the sum.
pub(super) fn products(value: &Value, span: Span) -> Expanded<Vec<Product>> {
    match value {
        Value::Local(products) => Ok(products.to_vec()),
        Value::Number(scale) | Value::Empty(scale) => Ok(vec![Product { scale: *scale, factors: Vec::new() }]),
        _ => error_with_help(
            span,
            format!("expected a local term, found {}", value.describe()),
            "`on(M, [j, k])` puts a matrix on sites",
        ),
    }
}

impl<'p> Expander<'p> {
    pub(super) fn on(&mut self, values: &[Value], arguments: &'p [Expr]) -> Expanded<Value> {
        let (matrix, span) = (values[0].square(arguments[0].span)?.clone(), arguments[1].span);
        let given = match &values[1] {
            Value::Array(list) if list.shape().len() == 1 => self.entries(list)?,
            Value::Number(site) => [*site].into(),
            other => return error(span, format!("expected a list of sites, found {}", other.describe())),
        };
        let mut sites = Vec::new();
        for &site in given.iter() {
            let site = self.count(site, span, "a site")?;
            if sites.contains(&site) {
                return error(span, format!("site {site} is named twice"));
            }
            sites.push(site);
        }
        let factor = Factor { matrix, sites, span: Span { end: span.end, ..arguments[0].span } };
        Ok(Value::Local([Product { scale: Term::ONE, factors: vec![factor] }].into()))
    }

    /// A binary operator, one of whose operands is a local term.
    pub(super) fn local_arithmetic(
        &mut self,
        operator: Operator,
        (a, a_span): (&Value, Span),
        (b, b_span): (&Value, Span),
    ) -> Expanded<Value> {
        let span = Span { end: b_span.end, ..a_span };
        let products = match (operator, a, b) {
            (Operator::Add, ..) => [products(a, a_span)?, products(b, b_span)?].concat(),
            (Operator::Subtract, ..) => {
                let negated = self.scale(b, Term::MINUS_ONE, b_span)?;
                [products(a, a_span)?, products(&negated, b_span)?].concat()
            }
            (Operator::Multiply, Value::Local(_), Value::Local(_)) => {
                return error_with_help(span, "`*` does not multiply two local terms", "write `A @ B`");
            }
            (Operator::Multiply, Value::Local(_), _) => return self.scale(a, b.number(b_span)?, a_span),
            (Operator::Multiply, ..) => return self.scale(b, a.number(a_span)?, b_span),
            (Operator::MatrixProduct, Value::Array(_), _) | (Operator::MatrixProduct, _, Value::Array(_)) => {
                return needs_basis(span);
            }
            (Operator::MatrixProduct, ..) => self.distributed(&products(a, a_span)?, &products(b, b_span)?)?,
            (Operator::Power, Value::Local(base), _) => {
                let exponent = self.count(b.number(b_span)?, b_span, "the power of a local term")?;
                let one = vec![Product { scale: Term::ONE, factors: Vec::new() }];
                (0..exponent).try_fold(one, |power, _| self.distributed(&power, base))?
            }
            _ => return needs_basis(span),
        };
        self.spend(products.len())?;
        Ok(Value::Local(products.into()))
    }

    fn distributed(&mut self, left: &[Product], right: &[Product]) -> Expanded<Vec<Product>> {
        let length = |sum: &[Product]| sum.iter().map(|product| product.factors.len() + 1).sum::<usize>();
        self.allow_entries(1 + length(left).saturating_mul(length(right)))?;
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        let product = |(a, b): (&Product, &Product)| Product {
            scale: self.terms.mul(&[a.scale, b.scale]),
            factors: [&a.factors[..], &b.factors].concat(),
        };
        Ok(pairs.map(product).collect())
    }

    pub(super) fn scaled_locals(&mut self, products: &[Product], factor: Term) -> Value {
        let scaled = |product: &Product| Product { scale: self.terms.mul(&[factor, product.scale]), ..product.clone() };
        Value::Local(products.iter().map(scaled).collect())
    }

    /// `change` of every scale and entry, which must keep sums and products, as a substitution does.
    pub(super) fn transformed_locals(
        &mut self,
        products: &[Product],
        change: &mut dyn FnMut(&mut Terms, Term) -> Term,
    ) -> Expanded<Value> {
        let mut products = products.to_vec();
        for product in &mut products {
            product.scale = change(&mut self.terms, product.scale);
            for factor in &mut product.factors {
                factor.matrix = self.map(&factor.matrix, &mut *change)?;
            }
        }
        Ok(Value::Local(products.into()))
    }

    pub(super) fn adjoint_locals(&mut self, products: &[Product]) -> Expanded<Value> {
        let mut products = products.to_vec();
        for product in &mut products {
            product.factors.reverse();
            for factor in &mut product.factors {
                factor.matrix = self.transpose(&factor.matrix)?;
            }
        }
        self.transformed_locals(&products, &mut |terms, entry| terms.apply(Function::Conj, entry))
    }

    /// A `sum` or a `prod` with a local term in it.
    pub(super) fn reduce_locals(
        &mut self,
        reduction: Reduction,
        pieces: &[Piece<Value>],
        span: Span,
    ) -> Expanded<Value> {
        let values = self.list(pieces, span)?;
        let parts = values.iter().map(|value| products(value, span)).collect::<Expanded<Vec<_>>>()?;
        let one = vec![Product { scale: Term::ONE, factors: Vec::new() }];
        Ok(Value::Local(match reduction {
            Reduction::Prod => parts.iter().try_fold(one, |all, part| self.distributed(&all, part))?.into(),
            _ => parts.concat().into(),
        }))
    }
}
