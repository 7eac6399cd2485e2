//! Messages for mistakes of syntax, with the likely fix for the habits of papers, Python and Julia.

use super::Parser;
use crate::lexer::{Bracket, Kind};
use crate::{Comparison, Diagnostic, Operator, builtin, nearest};

const STATEMENTS: [&str; 5] = ["let", "claim", "refute", "show", "import"];

impl Parser<'_> {
    /// The next token is not the one wanted.
    pub(super) fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.peek() {
            Kind::End => "nothing more".to_owned(),
            Kind::Quoted => "a string".to_owned(),
            Kind::Number => "a number".to_owned(),
            _ => format!("`{}`", self.word(self.at)),
        };
        self.error(self.at, format!("expected {wanted}, found {found}"))
    }

    /// The next token cannot start a value.
    pub(super) fn expected_value(&self) -> Diagnostic {
        let help = match self.peek() {
            Kind::Quoted => Some("only `import`, `load` and `einsum` take strings"),
            Kind::Not => Some("put `not ...` in parentheses"),
            Kind::If => Some("a conditional is written `x if truth else y`"),
            Kind::For => Some("the term comes first: `sum(f(k) for k in D)`"),
            Kind::Operator(Operator::FloorDivide | Operator::Modulo) => Some("a comment starts with `#`"),
            _ => None,
        };
        self.expected("a value").with_any_help(help)
    }

    /// A value has ended, and the next token can neither continue nor follow it.
    pub(super) fn unexpected_after_value(&self, wanted: &str) -> Diagnostic {
        let at = self.at;
        let help = match self.peek() {
            Kind::Name if self.looks_like_statement(at) => return self.not_a_statement(at),
            Kind::Name
                if let Some(keyword) = nearest(self.word(at), ["within", "where", "else", "for", "and"])
                    && !self.is_bound(self.word(at)) =>
            {
                return self.expected(wanted).with_help(format!("did you mean `{keyword}`?"));
            }
            Kind::Name if self.word(at) == "elif" => "write `x if p else y if q else z`",
            Kind::Name if self.word(at) == "mod" => "write `%`",
            Kind::Name if self.word(at) == "is" => "write `==`",
            Kind::Name | Kind::Number | Kind::Open(_) => return self.missing_operator(),
            Kind::Assign => return self.error(at, "`=` defines a name and does not compare").with_help("write `==`"),
            Kind::Within => return self.misplaced_within(at),
            Kind::Quoted if self.word(at).starts_with('\'') => PRIME,
            Kind::In => "bind a name with `sum(f(k) for k in D)`; test membership with `any(x == y for y in D)`",
            Kind::For => "clauses go before a claim's colon, or inside `sum(...)`, `[...]` and their like",
            Kind::Where => "`where` follows a `for` clause, or the body of a statement",
            Kind::Comma if matches!(self.kind(at + 2), Kind::In) => "start each clause with `for`, without a comma",
            Kind::Comma if matches!(self.kind(at + 2), Kind::Assign) => "start each with `where`, without a comma",
            Kind::Comma if matches!(self.kind(at + 1), Kind::For | Kind::If | Kind::Where) => "remove the comma",
            Kind::Colon if self.kind(at - 1) == Kind::Number => "the integers from a to b are `range(a, b + 1)`",
            _ => return self.expected(wanted),
        };
        self.expected(wanted).with_help(help)
    }

    /// Two values stand side by side.
    fn missing_operator(&self) -> Diagnostic {
        let (left, right) = (self.at - 1, self.at);
        let show = |at| match self.kind(at) {
            Kind::Open(bracket) => format!("{}...{}", self.word(at), bracket.closer()),
            Kind::Close(Bracket::Round) => "(...)".to_owned(),
            Kind::Close(Bracket::Square) => "[...]".to_owned(),
            Kind::Close(Bracket::Curly) => "{...}".to_owned(),
            _ if self.word(at) == "im" => "i".to_owned(),
            _ => self.word(at).to_owned(),
        };
        let mut help = format!("to multiply, write `{}*{}`", show(left), show(right));
        if self.kind(right) == Kind::Number {
            help += "; between entries, write a comma";
        }
        Diagnostic::new(self.span(left).to(self.span(right)), "an operator is missing between two values")
            .with_help(help)
    }

    /// Whether a name is at the left margin, as a keyword would be.
    fn looks_like_statement(&self, at: usize) -> bool {
        self.text[..self.span(at).start as usize].ends_with('\n')
    }

    pub(super) fn not_a_statement(&self, at: usize) -> Diagnostic {
        let word = self.word(at);
        let after = self.partners.get(at + 1).map_or(Kind::End, |&close| self.kind(close + 1));
        let help = if self.kind(at + 1) == Kind::Assign {
            format!("write `let {word} = ...`")
        } else if self.kind(at + 1) == Kind::Open(Bracket::Round) && after == Kind::Assign {
            format!("write `let {word}(...) = ...`")
        } else if let Some(keyword) = nearest(word, STATEMENTS) {
            format!("did you mean `{keyword}`?")
        } else {
            "a statement starts with `let`, `claim`, `refute`, `show` or `import`, and a comment with `#`".to_owned()
        };
        self.error(at, format!("expected a statement, found `{word}`")).with_help(help)
    }

    pub(super) fn missing_colon(&self) -> Diagnostic {
        match self.find(Kind::Colon) {
            Some(_) => self.unexpected_after_value("`:` or a clause"),
            None => self.expected("`:`").with_help("a colon ends the clauses: `claim name for x in D: ...`"),
        }
    }

    pub(super) fn missing_else(&self, keyword: usize) -> Diagnostic {
        match self.peek() {
            Kind::For | Kind::Where | Kind::Comma | Kind::Close(_) | Kind::End => self
                .error(keyword, "this `if` has no `else`")
                .with_help("a conditional is `x if truth else y`; a guard follows its `for`: `for k in D if truth`"),
            _ => self.unexpected_after_value("`else`"),
        }
    }

    pub(super) fn conditional_in_clause(&self) -> Diagnostic {
        self.error(self.at, "a conditional inside a clause needs parentheses")
            .with_help("write `(x if truth else y)`; a guard goes before the claim's colon and has no `else`")
    }

    pub(super) fn misplaced_within(&self, keyword: usize) -> Diagnostic {
        self.error(keyword, "`within` belongs to one unchained `==`")
            .with_help("write `a == b within eps and b == c within eps`, or `not a == b within eps`")
    }

    pub(super) fn tuple(&self) -> Diagnostic {
        self.error(self.at, "there are no tuples").with_help("write an array, `[a, b]`, or a domain, `{a, b}`")
    }

    pub(super) fn slice_step(&self) -> Diagnostic {
        self.error(self.at, "a slice takes no step").with_help("write `[A[k] for k in range(a, b, step)]`")
    }

    pub(super) fn too_deep(&self, limit: usize) -> Diagnostic {
        self.error(self.at, format!("this expression is nested more than {limit} deep"))
            .with_help("name its inner parts with `let`")
    }

    pub(super) fn ambiguous_imaginary(&self, number: usize) -> Diagnostic {
        let digits = self.word(number);
        Diagnostic::new(self.since(number), format!("`{digits}j` is ambiguous, because `j` is bound here"))
            .with_help(format!("write `{digits}*j` for the product, or `{digits}*i` for the imaginary number"))
    }

    /// A token that is no part of the language.
    pub(super) fn stray(&self, at: usize) -> Diagnostic {
        let word = self.word(at);
        let before = if at > 0 { self.word(at - 1) } else { "" };
        let after = self.word(at + 1);
        if word == "." && matches!(before, "np" | "numpy" | "math" | "cmath" | "jnp" | "sp" | "sympy" | "mp") {
            let mut last = at + 1;
            while self.word(last + 1) == "." {
                last += 2;
            }
            let name = self.word(last);
            let help = builtin::lookup(name).map(|_| format!("write `{name}`"));
            return Diagnostic::new(self.span(at - 1).to(self.span(last)), "built-in names take no module prefix")
                .with_any_help(help.or(foreign_name(name).map(str::to_owned)));
        }
        let help = match word {
            "\"" => return self.error(at, "this string is not closed on its line"),
            "&&" | "&" | "∧" => "write `and`",
            "||" | "∨" => "write `or`",
            "|" => "write `abs(x)` for a modulus, and `or` between truths",
            "!" if self.touches_previous(at) && !matches!(self.kind(at + 1), Kind::Name | Kind::Open(_)) => {
                "write `factorial(n)`"
            }
            "!" | "~" | "¬" => "write `not`",
            "===" | "≡" => "write `==`",
            "~=" | "<>" => "write `!=`",
            "=<" => "write `<=`",
            "=>" | "⇒" => "write `>=` to compare; \"p implies q\" is `not p or q`",
            "->" | "→" => "\"p implies q\" is `not p or q`; a limit is a claim's last clause, as in `for t -> 0`",
            ":=" => "write `=`",
            "≈" | "≃" => "write `a == b within 1e-12`",
            "∝" => "write `proportional(A, B)`",
            ";" => "a statement needs nothing at its end, and a matrix is written `[[a, b], [c, d]]`",
            "'" | "′" | "’" | "†" => PRIME,
            "“" | "”" | "‘" => "write straight quotes, `\"`",
            "–" | "—" | "‐" | "‑" => "write `-`",
            "÷" | "∕" | "⁄" => "write `/`",
            "√" => "write `sqrt(x)`",
            "⊗" => "write `kron(A, B)`",
            "∈" => "write `in`",
            "∑" => "write `sum(f(k) for k in D)`",
            "∏" => "write `prod(f(k) for k in D)`",
            "±" => "bind the sign: `for s in {-1, 1}`",
            "?" => "a conditional is written `x if truth else y`",
            "\\" => "a line break needs no `\\`, and LaTeX is not read: write `pi`, `sqrt(x)`, `a/b`",
            "." if after == "T" => "write `transpose(A)`",
            "." if self.kind(at + 1) == Kind::Name => "there are no methods: write `conj(A)`, `re(z)`, `A @ B`",
            "." if matches!(self.kind(at + 1), Kind::Operator(_) | Kind::Comparison(Comparison::Equal)) => {
                "for entry by entry, write `[A[k]*B[k] for k in range(n)]`"
            }
            _ if word.ends_with("..") => "the integers from a to b are `range(a, b + 1)`",
            _ if "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".contains(word) => "write a power with `^`, as in `x^2`",
            _ => return self.error(at, format!("the character `{}` has no meaning here", word.escape_debug())),
        };
        self.error(at, format!("`{word}` is not part of the language")).with_help(help)
    }
}

const PRIME: &str = "write `dagger(A)` for the adjoint; a name cannot hold a prime, so write `s2` for s'";

/// How to spell what another language calls `name`.
pub(super) fn foreign_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "e" | "E" => "Euler's number is `exp(1)`, and its powers are `exp(x)`",
        "I" => "the imaginary unit is `i`, and an identity matrix is `eye(n)`",
        "tr" | "Tr" => "write `trace(A)`",
        "real" => "write `re(z)`; the domain is `Real`",
        "imag" => "write `im(z)`",
        "angle" | "phase" => "write `arg(z)`",
        "conjugate" => "write `conj(z)`",
        "adjoint" => "write `dagger(A)`",
        "identity" => "write `eye(n)`",
        "dot" | "matmul" => "write `A @ B`",
        "array" | "matrix" | "Matrix" => "write the rows in brackets: `[[a, b], [c, d]]`",
        "inverse" => "write `inv(A)`",
        "matrix_rank" => "write `rank(A)`",
        "matrix_power" | "pow" => "write `x^n`",
        "concatenate" => "write `concat(A, B)`",
        "product" | "Π" => "write `prod(f(k) for k in D)`",
        "Σ" => "write `sum(f(k) for k in D)`",
        "length" | "size" => "write `len(A)`",
        "comb" | "choose" => "write `binomial(n, k)`",
        "mod" => "write `a % b`",
        "inf" | "oo" | "infinity" | "Infinity" => {
            "sums and ranges are finite; for every length, write `for N in at_least(1)`"
        }
        "log10" => "divide two logarithms: `log(x)/log(10)`",
        "sec" | "csc" | "sech" | "csch" => "write it as a reciprocal, such as `1/cosh(x)`",
        "O" => "`O(t^3)` ends the body of a claim whose last clause is `for t -> 0`",
        "eig" | "eigvals" | "eigvalsh" | "eigh" | "spectrum" => "write `eigenvalues(A)`",
        "svd" | "svdvals" => "write `singular_values(A)`",
        "commutator" => "write `comm(A, B)`",
        "ptrace" => "write `partial_trace(A, dims, keep)`",
        "allclose" | "isclose" | "isapprox" => "write `a == b within 1e-12`",
        "Integers" | "ℤ" => "write `Integer`",
        "Natural" | "ℕ" => "write `at_least(n)` or `range(a, b)`",
        "ℝ" => "write `Real`",
        "ℂ" => "write `Complex`",
        _ => return None,
    })
}
