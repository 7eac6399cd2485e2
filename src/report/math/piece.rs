//! Typeset pieces, and the brackets that they need beside each other.

use crate::report::markup;

/// Marks where a line may break. [`markup`] never lets it through, and no mark outlives [`Piece::row`].
pub(super) const BREAK: &str = "\u{1}";

/// The most characters on a line between brackets.
const WIDEST: usize = 64;

/// How tightly a piece holds together for a reader, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// Cases, a quantifier, `and`, `or` or `within`.
    Sentence,
    Relation,
    /// Readers disagree on how far `mod` reaches, and after an equation it would make a congruence.
    Modulo,
    Sum,
    /// A product with a minus sign before it.
    Signed,
    /// `A ⊗ B`.
    Tensor,
    Product,
    /// A big operator or a derivative, which takes in every factor to its right.
    Operator,
    Fraction,
    /// It has a superscript, a root sign or a `!`.
    Raised,
    Lowered,
    Atom,
}

/// What a piece is like at one end, which decides whether a neighbouring factor needs a dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Digit,
    Letter,
    Word,
    Bracket,
    Fraction,
    Other,
}

/// A run of MathML elements.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub xml: String,
    pub level: Level,
    pub ends: [End; 2],
    /// Whether brackets around it must stretch.
    pub is_tall: bool,
    /// Whether a factor to its right would seem to be part of it.
    pub is_open: bool,
}

/// The characters outside the tags, as a measure of width.
fn width(xml: &str) -> usize {
    let texts = xml.split('<').filter_map(|part| part.split_once('>')).flat_map(|(_, text)| text.chars());
    texts.filter(|c| !matches!(c, '\u{1}' | '\u{2061}' | '\u{2062}')).count()
}

pub(super) fn operator(symbol: &str) -> String {
    format!("<mo>{symbol}</mo>")
}

/// Upright words with space around them.
pub(super) fn words(text: &str) -> String {
    format!("<mspace width=\"0.4em\"/><mtext>{text}</mtext><mspace width=\"0.4em\"/>")
}

impl Piece {
    pub fn leaf(xml: String, end: End) -> Self {
        Piece { xml, level: Level::Atom, ends: [end; 2], is_tall: false, is_open: false }
    }

    /// Upright, as constants and the names of functions are.
    pub fn upright(text: &str) -> Self {
        let end = if text.chars().count() == 1 { End::Letter } else { End::Word };
        Piece::leaf(format!("<mi mathvariant=\"normal\">{}</mi>", markup(text)), end)
    }

    pub fn digits(text: &str) -> Self {
        Piece::leaf(format!("<mn>{}</mn>", markup(text)), End::Digit)
    }

    /// One element.
    pub fn row(&self) -> String {
        format!("<mrow>{}</mrow>", self.xml.replace(BREAK, ""))
    }

    /// In round brackets, unless it holds together at this level.
    pub fn at_least(self, level: Level) -> Self {
        if self.level >= level { self } else { self.between("(", ")") }
    }

    /// In round brackets, if a factor to its right would seem to be part of it.
    pub fn closed(self) -> Self {
        if self.is_open { self.between("(", ")") } else { self }
    }

    /// In round brackets a long piece is folded. In others the lines would look like the rows of a matrix.
    pub fn between(mut self, open: &str, close: &str) -> Self {
        if open == "(" && self.xml.contains(BREAK) && width(&self.xml) > WIDEST {
            self = self.folded();
        }
        let fence = |symbol: &str, form: &str| match symbol {
            "" => String::new(),
            _ => format!("<mo form=\"{form}\" stretchy=\"{}\">{symbol}</mo>", self.is_tall),
        };
        let xml = format!("<mrow>{}{}{}</mrow>", fence(open, "prefix"), self.row(), fence(close, "postfix"));
        Piece { is_tall: self.is_tall, ..Piece::leaf(xml, End::Bracket) }
    }

    /// Lines of about equal width. Each but the last ends with the sign or comma that joins it to the next.
    fn folded(&self) -> Self {
        let whole = width(&self.xml);
        let (share, mut lines, mut filled) = (whole.div_ceil(whole.div_ceil(WIDEST * 3 / 4)), vec![String::new()], 0);
        for part in self.xml.split(BREAK) {
            let end = if part.starts_with("<mo form=\"infix\"") { part.find("</mo>").map(|at| at + 5) } else { None };
            let (sign, rest) = part.split_at(end.unwrap_or(0));
            lines.last_mut().expect("there is a line").push_str(sign);
            if filled > 0 && filled + width(part) / 2 > share {
                lines.push("<mspace width=\"1em\"/>".into());
                filled = 0;
            }
            lines.last_mut().expect("there is a line").push_str(rest);
            filled += width(part);
        }
        Piece::table(lines.into_iter().map(|line| vec![Piece::leaf(line, End::Other)]), "folded")
    }

    /// This piece, some MathML, and another piece. The caller has given both the brackets that they need.
    pub fn then(mut self, between: &str, next: Piece, level: Level) -> Self {
        self.xml += between;
        self.xml += &next.xml;
        Piece { level, ends: [self.ends[0], next.ends[1]], is_tall: self.is_tall || next.is_tall, ..next }
            .with(self.xml)
    }

    fn with(self, xml: String) -> Self {
        Piece { xml, ..self }
    }

    /// A symbol and then this piece.
    pub fn after(self, symbol: &str, level: Level) -> Self {
        let xml = format!("<mrow>{symbol}{}</mrow>", self.row());
        Piece { xml, level, ends: [End::Other, self.ends[1]], ..self }
    }

    pub fn joined(pieces: impl IntoIterator<Item = Piece>, between: &str, level: Level) -> Self {
        let joined = pieces.into_iter().reduce(|all, next| all.then(between, next, level));
        joined.unwrap_or(Piece::leaf(String::new(), End::Other))
    }

    /// With commas between them. Cases and quantifiers have commas of their own.
    pub fn list(pieces: impl IntoIterator<Item = Piece>) -> Self {
        Piece::joined(
            pieces.into_iter().map(|piece| piece.at_least(Level::Relation)),
            &format!("<mo>,</mo>{BREAK}"),
            Level::Sentence,
        )
    }

    pub fn negated(self) -> Self {
        self.at_least(Level::Product).after("<mo form=\"prefix\">−</mo>", Level::Signed)
    }

    /// The product. A dot stands wherever two neighbours could be read as one number, one name or a call.
    pub fn times(self, next: Piece) -> Self {
        let (left, right) = (self.at_least(Level::Product).closed(), next.at_least(Level::Operator));
        let sign = match (left.ends[1], right.ends[0]) {
            (_, End::Digit) | (End::Digit | End::Fraction, End::Fraction) => "<mo>⋅</mo>",
            (End::Letter | End::Word, End::Bracket) | (End::Word, End::Letter | End::Word) => "<mo>⋅</mo>",
            (End::Digit, End::Letter) => "<mo>\u{2062}</mo>",
            (End::Letter, End::Letter) => "<mo rspace=\"0.06em\">\u{2062}</mo>",
            _ => "<mo rspace=\"0.17em\">\u{2062}</mo>",
        };
        left.then(sign, right, Level::Product)
    }

    /// The quotient. A tall numerator goes beside the fraction.
    pub fn over(self, denominator: Piece) -> Self {
        if self.is_tall && !denominator.is_tall && (self.is_open || self.xml.contains("<mtable")) {
            return Piece::digits("1").over(denominator).times(self);
        }
        // One fraction straight above another would not show which is inside.
        let part = |part: Piece| if part.level == Level::Fraction { part.between("(", ")") } else { part }.row();
        let xml = format!("<mfrac>{}{}</mfrac>", part(self), part(denominator));
        Piece { level: Level::Fraction, is_tall: true, ..Piece::leaf(xml, End::Fraction) }
    }

    pub fn raised(self, exponent: &Piece) -> Self {
        self.at_least(Level::Lowered).scripted("msup", exponent, Level::Raised)
    }

    pub fn lowered(self, index: &Piece) -> Self {
        self.at_least(Level::Atom).scripted("msub", index, Level::Lowered)
    }

    fn scripted(self, tag: &str, script: &Piece, level: Level) -> Self {
        let xml = format!("<{tag}>{}{}</{tag}>", self.row(), script.row());
        Piece { xml, level, ends: [self.ends[0], End::Other], ..self }
    }

    /// This name applied to arguments.
    pub fn call(self, arguments: impl IntoIterator<Item = Piece>) -> Self {
        let call = self.then("<mo>\u{2061}</mo>", Piece::list(arguments).between("(", ")"), Level::Atom);
        Piece { xml: call.row(), ..call }
    }

    /// Rows of cells.
    pub fn table(rows: impl IntoIterator<Item = Vec<Piece>>, class: &str) -> Self {
        let row = |cells: Vec<Piece>| {
            format!("<mtr>{}</mtr>", cells.iter().map(|cell| format!("<mtd>{}</mtd>", cell.row())).collect::<String>())
        };
        let xml = format!("<mtable class=\"{class}\">{}</mtable>", rows.into_iter().map(row).collect::<String>());
        Piece { is_tall: true, ..Piece::leaf(xml, End::Other) }
    }

    pub fn matrix(rows: impl IntoIterator<Item = Vec<Piece>>) -> Self {
        Piece::table(rows, "matrix").between("[", "]")
    }

    /// One `<math>` element for each part between two places where a line may break, since browsers break none.
    pub fn elements(&self) -> String {
        let element = |part| format!("<math displaystyle=\"true\">{part}</math>");
        self.xml.split(BREAK).map(element).collect::<Vec<_>>().join("<wbr/>")
    }
}
