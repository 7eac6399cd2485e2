//! Clauses, and the big operators and quantifiers that they stand under.

use super::Typesetter;
use super::functions::integer;
use super::piece::{BREAK, Level, Piece, operator, words};
use crate::syntax::{Builtin, Clause, Comparison, Comprehension, Expr, ExprKind, Limit, Order, Reduction};

/// Clauses one above another, as a script.
pub(super) fn stacked(mut clauses: Vec<Piece>) -> Piece {
    match clauses.len() {
        1 => clauses.remove(0),
        _ => Piece::table(clauses.into_iter().map(|clause| vec![clause]), "stack"),
    }
}

pub(super) fn comma() -> String {
    format!("<mo form=\"infix\" rspace=\"0.5em\">,</mo>{BREAK}")
}

impl<'p> Typesetter<'p> {
    /// The clauses and the body. Only an `is_index` may have the form `0 ≤ k < n`, which leaves unsaid that k is whole.
    pub(super) fn comprehension(&mut self, what: &'p Comprehension, is_index: bool) -> (Vec<Piece>, Piece) {
        let outer = self.locals.len();
        let clauses = self.clauses(&what.clauses, is_index).into_iter().map(|clause| clause.1).collect();
        let body = self.expr(&what.body);
        self.locals.truncate(outer);
        (clauses, body)
    }

    pub(super) fn reduction(&mut self, reduction: Reduction, terms: &'p Comprehension) -> Piece {
        let is_index = matches!(reduction, Reduction::Sum | Reduction::Prod | Reduction::Kron);
        let (clauses, body) = self.comprehension(terms, is_index);
        let symbol = match reduction {
            Reduction::All | Reduction::Any => {
                let symbol = operator(if reduction == Reduction::All { "∀" } else { "∃" });
                let head = Piece::list(clauses).after(&symbol, Level::Sentence);
                return head.then(&operator(":"), body.at_least(Level::Relation), Level::Sentence);
            }
            Reduction::Sum => "∑",
            Reduction::Prod => "∏",
            Reduction::Kron => "⨂",
            Reduction::Min => "min",
            Reduction::Max => "max",
        };
        let sign = format!("<munder><mo movablelimits=\"false\">{symbol}</mo>{}</munder>", stacked(clauses).row());
        let whole = body.at_least(Level::Product).after(&sign, Level::Operator);
        Piece { is_tall: true, is_open: true, ..whole }
    }

    /// The clauses of a statement or a definition, in words. Their names stay bound.
    pub(super) fn sentence(&mut self, clauses: &'p [Clause], quantifier: &str) -> Option<Piece> {
        let mut last = None;
        let phrases = self.clauses(clauses, false).into_iter().map(|(clause, piece)| {
            let word = match clause {
                Clause::For(..) => quantifier,
                Clause::If(_) => "such that",
                Clause::Where(..) => "where",
            };
            let is_new = last.replace(word) != Some(word) || matches!(clause, Clause::If(_));
            let word = format!("<mtext>{word}</mtext><mspace width=\"0.4em\"/>");
            piece.after(if is_new { &word } else { "" }, Level::Sentence)
        });
        (!clauses.is_empty()).then(|| Piece::joined(phrases, &comma(), Level::Sentence))
    }

    /// `a = b + O(g) as t → 0`, and any `where` clauses.
    pub(super) fn order(&mut self, Order { name, limit, clauses, parts: [a, b, gauge] }: &'p Order) -> Piece {
        self.locals.push(name);
        let (clauses, bound) = (self.sentence(clauses, "for"), Piece::upright("O").call([self.expr(gauge)]));
        let right = if b.is_zero() { bound } else { self.side(b).then(&operator("+"), bound, Level::Sum) };
        let target = if *limit == Limit::Zero { Piece::digits("0") } else { Piece::upright("∞") };
        let equation = self.side(a).then(&super::relation(Comparison::Equal), right, Level::Relation);
        let whole = equation.then(
            &(BREAK.to_owned() + &words("as")),
            self.name(name).then(&operator("→"), target, Level::Relation),
            Level::Sentence,
        );
        Piece::joined([whole].into_iter().chain(clauses), &comma(), Level::Sentence)
    }

    /// Neighbours with one domain share it, as in `a, b ∈ D`. Names that unpack an element are in brackets.
    fn clauses(&mut self, clauses: &'p [Clause], is_index: bool) -> Vec<(&'p Clause, Piece)> {
        let mut pieces: Vec<(&Clause, Piece)> = Vec::new();
        // The names so far, and the domain that they share.
        let mut shared: Option<(Piece, String)> = None;
        for clause in clauses {
            let before = shared.take();
            let piece = match clause {
                Clause::If(truth) => self.expr(truth).at_least(Level::Relation),
                Clause::Where(name, value) => {
                    let value = self.expr(value).at_least(Level::Modulo);
                    self.locals.push(name);
                    self.name(name).then(&operator("≔"), value, Level::Relation)
                }
                Clause::For(names, domain) if is_index && let Some(bounds) = self.bounds(names, domain) => bounds,
                Clause::For(names, domain) => {
                    let mut bound = Piece::list(names.iter().map(|name| self.name(name)));
                    if names.len() > 1 {
                        bound = bound.between("(", ")");
                    }
                    let (text, domain) = (self.program.text(domain.span), self.expr(domain).at_least(Level::Sum));
                    // A domain that has a name of the last clause is not the same domain, however it is spelled.
                    let rebinds =
                        |name: &String| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|w| w == name);
                    if let Some((earlier, _)) = before.filter(|before| before.1 == domain.xml) {
                        pieces.pop();
                        bound = earlier.then(&operator(","), bound, Level::Sentence);
                    }
                    shared = (!names.iter().any(rebinds)).then(|| (bound.clone(), domain.xml.clone()));
                    bound.then(&operator("∈"), domain, Level::Relation)
                }
            };
            if let Clause::For(names, _) = clause {
                self.locals.extend(names.iter().map(String::as_str));
            }
            pieces.push((clause, piece));
        }
        pieces
    }

    /// `a ≤ k < b`, for a `range` in steps of 1 from an integer.
    fn bounds(&mut self, names: &[String], domain: &'p Expr) -> Option<Piece> {
        let ([name], ExprKind::Call(Builtin::Range, arguments)) = (names, &domain.kind) else { return None };
        let (start, end) = match &arguments[..] {
            [end] => (Piece::digits("0"), end),
            [start, end] if integer(start).is_some() => (self.expr(start), end),
            _ => return None,
        };
        let from = start.then(&operator("≤"), self.name(name), Level::Relation);
        Some(from.then(&operator("&lt;"), self.side(end), Level::Relation))
    }
}
