//! A tree as text. The parser reads it as the same tree, if no name hides another and each number is a natural one.

use super::builtin::name_of;
use super::tree::*;

pub(super) struct Printer<'a> {
    definitions: &'a [Definition],
    /// The name in each slot.
    locals: Vec<&'a str>,
    /// Whether each row of a matrix, and each entry of an array that is reduced, gets a line.
    has_lines: bool,
    text: String,
}

impl<'a> Printer<'a> {
    pub fn new(definitions: &'a [Definition], parameters: &'a [String], has_lines: bool) -> Self {
        Printer { definitions, locals: parameters.iter().map(String::as_str).collect(), has_lines, text: String::new() }
    }

    pub fn text(mut self, expr: &'a Expr) -> String {
        self.whole(expr);
        self.text
    }

    fn push(&mut self, text: &str) -> &mut Self {
        self.text += text;
        self
    }

    /// In parentheses, unless it binds at least as tightly as `loosest`.
    fn operand(&mut self, expr: &'a Expr, loosest: Level) -> &mut Self {
        if level(expr) < loosest { self.push("(").whole(expr).push(")") } else { self.whole(expr) }
    }

    fn joined(&mut self, items: &'a [Expr], separator: &str, loosest: Level) -> &mut Self {
        for (at, item) in items.iter().enumerate() {
            self.push(if at > 0 { separator } else { "" }).operand(item, loosest);
        }
        self
    }

    fn list(&mut self, items: &'a [Expr]) -> &mut Self {
        self.joined(items, ", ", Level::Conditional)
    }

    fn quoted(&mut self, text: &str) -> &mut Self {
        let quote = if text.contains('"') { "'" } else { "\"" };
        self.push(quote).push(text).push(quote)
    }

    fn whole(&mut self, expr: &'a Expr) -> &mut Self {
        let is_array = |expr: &Expr| matches!(expr.kind, ExprKind::Array(_));
        match &expr.kind {
            ExprKind::Number(value) => self.push(&value.to_string()),
            ExprKind::Imaginary(value) if *value == 1 => self.push("i"),
            ExprKind::Imaginary(value) => self.push(&format!("{value}*i")),
            ExprKind::Pi => self.push("pi"),
            ExprKind::Continuum(continuum) => self.push(&format!("{continuum:?}")),
            ExprKind::Integers => self.push("Integer"),
            ExprKind::Derived(formula, arguments) => self.push(formula.name).push("(").list(arguments).push(")"),
            ExprKind::Undefined(reason) => self.push("undefined(").quoted(reason).push(")"),
            ExprKind::Order(_) | ExprKind::Exists(..) => unreachable!("only the parser makes it, for a statement"),
            ExprKind::Local(slot) => self.push(self.locals[*slot]),
            ExprKind::Defined(index, arguments) if arguments.is_empty() => self.push(&self.definitions[*index].name),
            ExprKind::Defined(index, arguments) => {
                self.push(&self.definitions[*index].name).push("(").list(arguments).push(")")
            }
            ExprKind::Call(builtin @ Builtin::Reduce(_), arguments)
                if self.has_lines
                    && let [Expr { kind: ExprKind::Array(entries), .. }] = &arguments[..] =>
            {
                self.push(name_of(*builtin)).push("([\n  ").joined(entries, ",\n  ", Level::Conditional).push("])")
            }
            ExprKind::Call(builtin, arguments) => self.push(name_of(*builtin)).push("(").list(arguments).push(")"),
            ExprKind::Reduce(reduction, terms) => {
                self.push(name_of(Builtin::Reduce(*reduction))).push("(").comprehension(terms).push(")")
            }
            ExprKind::Operator(terms) => self.push("operator(").comprehension(terms).push(")"),
            ExprKind::Diff(body, variable, order) => {
                self.push("diff(").whole(body);
                [variable].into_iter().chain(order).fold(self, |this, more| this.push(", ").whole(more)).push(")")
            }
            ExprKind::Einsum(subscripts, operands) => {
                self.push("einsum(").quoted(subscripts).push(", ").list(operands).push(")")
            }
            ExprKind::Load(file, key) => {
                key.iter().fold(self.push("load(").quoted(file), |this, key| this.push(", ").quoted(key)).push(")")
            }
            ExprKind::Negate(operand) => self.push("-").operand(operand, Level::Unary),
            ExprKind::Arithmetic(first, run) => {
                let [left, right] = match run[0].0.level() {
                    Level::Sum => [Level::Product; 2],
                    // `1/2*x` needs no parentheses.
                    Level::Product if matches!(first.kind, ExprKind::Number(_)) => [Level::Product, Level::Unary],
                    Level::Product => [Level::Unary; 2],
                    _ => [Level::Atom, Level::Unary],
                };
                let step =
                    |this: &mut Self, (operator, next): &'a _| _ = this.push(symbol(*operator)).operand(next, right);
                self.operand(first, left);
                run.iter().for_each(|next| step(self, next));
                self
            }
            ExprKind::Compare(first, run) => run.iter().fold(self.operand(first, Level::Sum), |this, (sign, next)| {
                this.push(relation(*sign)).operand(next, Level::Sum)
            }),
            ExprKind::Within(parts) => {
                self.joined(&parts[..2], " == ", Level::Sum).push(" within ").operand(&parts[2], Level::Sum)
            }
            ExprKind::Not(operand) => self.push("not ").operand(operand, Level::Not),
            ExprKind::And(operands) => self.joined(operands, " and ", Level::Not),
            ExprKind::Or(operands) => self.joined(operands, " or ", Level::And),
            ExprKind::Conditional(branches, otherwise) => {
                for (truth, value) in branches {
                    self.operand(value, Level::Or).push(" if ").operand(truth, Level::Or).push(" else ");
                }
                self.operand(otherwise, Level::Or)
            }
            ExprKind::Array(rows) if self.has_lines && rows.iter().any(is_array) => {
                self.push("[").joined(rows, ",\n  ", Level::Conditional).push("]")
            }
            ExprKind::Array(entries) => self.push("[").list(entries).push("]"),
            ExprKind::ArrayOf(entries) => self.push("[").comprehension(entries).push("]"),
            ExprKind::Set(elements) => self.push("{").list(elements).push("}"),
            ExprKind::SetOf(elements) => self.push("{").comprehension(elements).push("}"),
            ExprKind::Index(array, subscripts) => {
                self.operand(array, Level::Atom);
                for (at, subscript) in subscripts.iter().enumerate() {
                    self.push(if at == 0 { "[" } else { ", " });
                    match subscript {
                        Subscript::At(index) => self.whole(index),
                        Subscript::Slice(from, to) => {
                            to.iter().fold(from.iter().fold(&mut *self, Self::whole).push(":"), Self::whole)
                        }
                    };
                }
                self.push("]")
            }
        }
    }

    /// The body comes first, and needs the names that the clauses bind.
    fn comprehension(&mut self, Comprehension { clauses, body }: &'a Comprehension) -> &mut Self {
        let (outer, start) = (self.locals.len(), self.text.len());
        for clause in clauses {
            let (head, value, names) = match clause {
                Clause::For(names, domain) => (format!(" for {} in ", names.join(", ")), domain, &names[..]),
                Clause::If(truth) => (" if ".into(), truth, &[][..]),
                Clause::Where(name, value) => (format!(" where {name} = "), value, std::slice::from_ref(name)),
            };
            self.push(&head).operand(value, Level::Or).locals.extend(names.iter().map(String::as_str));
        }
        let clauses = self.text.split_off(start);
        self.whole(body).push(&clauses).locals.truncate(outer);
        self
    }
}

fn level(expr: &Expr) -> Level {
    match &expr.kind {
        ExprKind::Number(value) if !value.is_integer() => Level::Product,
        ExprKind::Number(value) if value.is_negative() => Level::Unary,
        ExprKind::Imaginary(value) if *value != 1 => Level::Product,
        ExprKind::Negate(_) => Level::Unary,
        ExprKind::Arithmetic(_, run) => run[0].0.level(),
        ExprKind::Compare(..) | ExprKind::Within(_) => Level::Comparison,
        ExprKind::Not(_) => Level::Not,
        ExprKind::And(_) => Level::And,
        ExprKind::Or(_) => Level::Or,
        ExprKind::Conditional(..) => Level::Conditional,
        _ => Level::Atom,
    }
}

fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => " + ",
        Operator::Subtract => " - ",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::FloorDivide => " // ",
        Operator::Modulo => " % ",
        Operator::MatrixProduct => " @ ",
        Operator::Power => "^",
        Operator::StarPower => "**",
    }
}

fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => " == ",
        Comparison::NotEqual => " != ",
        Comparison::Less => " < ",
        Comparison::LessOrEqual => " <= ",
        Comparison::Greater => " > ",
        Comparison::GreaterOrEqual => " >= ",
    }
}
