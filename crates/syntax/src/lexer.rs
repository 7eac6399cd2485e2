//! Text to tokens. Every character lands in some token, so only memory can fail.

use super::meter::{Meter, TOKEN_BYTES};
use super::{Comparison, Diagnostic, Operator, Span};
use logos::Logos;

/// What a token is.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{200B}\u{2060}\u{FEFF}]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex(r"[\p{L}_][\p{L}\p{Mn}0-9₀-₉_]*")]
    Name,
    #[regex(r"([0-9]+(_[0-9]+)*(\.([0-9]+(_[0-9]+)*)?)?|\.[0-9]+(_[0-9]+)*)([eE][-+−]?[0-9]+)?")]
    Number,
    /// Single quotes hold no brackets, so that the primes of `f(A') == B'` are not taken for a string.
    #[regex(r#""[^"\n]*"|'[^'\n()\[\]]*'"#)]
    Quoted,

    #[token("let")]
    Let,
    #[token("claim")]
    Claim,
    #[token("refute")]
    Refute,
    #[token("show")]
    Show,
    #[token("import")]
    Import,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("where")]
    Where,
    #[token("within")]
    Within,
    #[token("and")]
    And,
    #[token("or")]
    Or,
    #[token("not")]
    Not,

    #[token("+", |_| Operator::Add)]
    #[regex("[-−]", |_| Operator::Subtract)]
    #[regex("[*×·⋅]", |_| Operator::Multiply)]
    #[token("/", |_| Operator::Divide)]
    #[token("//", |_| Operator::FloorDivide)]
    #[token("%", |_| Operator::Modulo)]
    #[token("@", |_| Operator::MatrixProduct)]
    #[token("^", |_| Operator::Power)]
    #[token("**", |_| Operator::StarPower)]
    Operator(Operator),

    #[token("==", |_| Comparison::Equal)]
    #[regex("!=|≠", |_| Comparison::NotEqual)]
    #[token("<", |_| Comparison::Less)]
    #[regex("<=|≤|⩽", |_| Comparison::LessOrEqual)]
    #[token(">", |_| Comparison::Greater)]
    #[regex(">=|≥|⩾", |_| Comparison::GreaterOrEqual)]
    Comparison(Comparison),

    #[token("(", |_| Bracket::Round)]
    #[token("[", |_| Bracket::Square)]
    #[token("{", |_| Bracket::Curly)]
    Open(Bracket),
    #[token(")", |_| Bracket::Round)]
    #[token("]", |_| Bracket::Square)]
    #[token("}", |_| Bracket::Curly)]
    Close(Bracket),
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("=")]
    Assign,
    #[regex("->|→")]
    Arrow,
    #[token("∞")]
    Infinity,

    /// No part of the language. The spellings of other languages are whole tokens, so that advice can name them.
    #[regex(r"&&|\|\||===|~=|<>|=>|=<|:=|[0-9]*\.\.+")]
    #[regex(r"[^\n]", priority = 0)]
    Stray,
    /// Past the last token of a statement.
    End,
}

impl Kind {
    pub fn starts_statement(self) -> bool {
        matches!(self, Kind::Let | Kind::Claim | Kind::Refute | Kind::Show | Kind::Import)
    }

    pub fn is_keyword(self) -> bool {
        use Kind::*;
        self.starts_statement() || matches!(self, For | In | If | Else | Where | Within | And | Or | Not)
    }
}

/// The three shapes of bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    pub fn closer(self) -> char {
        match self {
            Bracket::Round => ')',
            Bracket::Square => ']',
            Bracket::Curly => '}',
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Whether no other token comes before it on its line.
    pub starts_line: bool,
}

/// The tokens of the source with index `source`.
pub(super) fn tokens(source: u32, text: &str, meter: &Meter) -> Result<Vec<Token>, Diagnostic> {
    let mut previous_end = 0;
    let token = |(kind, range): (Result<Kind, ()>, std::ops::Range<usize>)| {
        let starts_line = previous_end == 0 || text[previous_end..range.start].contains('\n');
        previous_end = range.end;
        let span = Span { source, start: range.start as u32, end: range.end as u32 };
        meter.spend(TOKEN_BYTES).map_err(|reason| Diagnostic::new(span, reason))?;
        Ok(Token { kind: kind.unwrap_or(Kind::Stray), span, starts_line })
    };
    Kind::lexer(text).spanned().map(token).collect()
}

/// Cuts before each statement's keyword, so that a mistake in one statement does not hide those of the next.
pub(super) fn statements(tokens: &[Token]) -> Vec<&[Token]> {
    // In `let show = 1` the second keyword is a misused name, and starts nothing.
    let starts = |at: usize| {
        let named = tokens.get(at + 1).is_some_and(|next| matches!(next.kind, Kind::Name | Kind::Quoted));
        at == 0 || tokens[at].kind.starts_statement() && (tokens[at].starts_line || named)
    };
    let cuts: Vec<usize> = (0..tokens.len()).filter(|&at| starts(at)).chain([tokens.len()]).collect();
    cuts.windows(2).map(|cut| &tokens[cut[0]..cut[1]]).collect()
}
