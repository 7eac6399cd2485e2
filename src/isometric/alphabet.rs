//! Text to sequences of symbols, and back.

use crate::array::ensure;
use crate::array::{self, LoadError, Reason, lines};
use crate::budget::Budget;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

/// What one symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A Unicode scalar value, after composition (NFC).
    Characters,
    /// What stands between spaces.
    Words,
}

impl Unit {
    /// Its name in a file or a message.
    pub fn name(self) -> &'static str {
        match self {
            Unit::Characters => "characters",
            Unit::Words => "words",
        }
    }

    fn split(self, line: &str) -> Vec<&str> {
        match self {
            Unit::Characters => line.split_inclusive(|_| true).collect(),
            Unit::Words => line.split_whitespace().collect(),
        }
    }
}

/// A name for each value of an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet {
    unit: Unit,
    symbols: Vec<String>,
    padding: Option<u32>,
    indices: FxHashMap<String, u32>,
}

/// The lines of a text as sequences of one length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corpus {
    /// The symbols in each sequence.
    pub length: usize,
    /// The sequences, one after another.
    pub symbols: Vec<u32>,
    /// The line of each sequence, counted from 1.
    pub lines: Vec<usize>,
    /// The lines that were left out for being too long.
    pub too_long: Vec<usize>,
}

impl Alphabet {
    /// These symbols. `padding` is the one of them that fills short lines, if any does.
    pub fn new(unit: Unit, symbols: Vec<String>, padding: Option<&str>) -> Result<Self, String> {
        let (symbols, mut indices): (Vec<_>, _) = (symbols.iter().map(|s| composed(s)).collect(), FxHashMap::default());
        for (index, symbol) in (0..).zip(&symbols) {
            let is_single = unit.split(symbol) == [symbol] && !symbol.contains(['\n', '\r']);
            ensure(is_single, || format!("the symbols are {}, and {symbol:?} is not a single one", unit.name()))?;
            ensure(indices.insert(symbol.clone(), index).is_none(), || format!("the symbol {symbol:?} is repeated"))?;
        }
        let find = |name| indices.get(&composed(name)).copied().ok_or(format!("the padding {name:?} is not a symbol"));
        Ok(Alphabet { unit, padding: padding.map(find).transpose()?, symbols, indices })
    }

    /// `0`, `1` and so on. Up to ten are written without spaces.
    pub fn numerals(count: usize) -> Self {
        let unit = if count <= 10 { Unit::Characters } else { Unit::Words };
        Alphabet::new(unit, (0..count).map(|k| k.to_string()).collect(), None).expect("numerals are distinct")
    }

    /// The symbols of the lines that fit in `length`, sorted. If a line is shorter, one more symbol pads it.
    pub fn of_text(text: &str, unit: Unit, length: usize) -> Result<Self, String> {
        let (text, mut symbols, mut is_padded) = (composed(text), BTreeSet::new(), false);
        for line in lines(&text).map(|(_, line)| unit.split(line.trim_end())) {
            if (1..=length).contains(&line.len()) {
                is_padded |= line.len() < length;
                symbols.extend(line);
            }
        }
        let mut marks = ['_', '·'].into_iter().chain('␀'..=char::MAX).map(String::from);
        let padding = is_padded.then(|| marks.find(|mark| !symbols.contains(&mark[..]))).flatten();
        Alphabet::new(unit, symbols.into_iter().map(String::from).chain(padding.clone()).collect(), padding.as_deref())
    }

    /// What one symbol is.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The symbols, in the order of an output's values.
    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    /// The symbol that fills short lines.
    pub fn padding(&self) -> Option<&str> {
        self.padding.map(|index| &self.symbols[index as usize][..])
    }

    /// The index of each symbol of a line, with no padding added.
    pub fn encode(&self, line: &str) -> Result<Vec<u32>, String> {
        let index = |symbol: &str| {
            self.indices.get(symbol).copied().ok_or_else(|| format!("unknown symbol {symbol:?}; {}", self.listing()))
        };
        self.unit.split(&composed(line)).into_iter().map(index).collect()
    }

    /// The line that stands for a sequence: padding is left off its end, but the line is never empty.
    pub fn decode(&self, sequence: &[u32]) -> String {
        let kept = sequence.iter().rposition(|&symbol| Some(symbol) != self.padding).map_or(1, |last| last + 1);
        let symbols: Vec<&str> = sequence.iter().take(kept).map(|&symbol| &self.symbols[symbol as usize][..]).collect();
        symbols.join(if self.unit == Unit::Words { " " } else { "" })
    }

    /// Whether a sequence is a line of text: it begins with a symbol, and nothing but padding follows padding.
    pub fn is_line(&self, sequence: &[u32]) -> bool {
        let is_padding = |symbol: &u32| Some(*symbol) == self.padding;
        !sequence.first().is_some_and(is_padding) && sequence.iter().map(is_padding).is_sorted()
    }

    /// A sequence for each line. Blank lines and spaces that end a line are ignored, and long lines are left out.
    pub fn corpus(&self, text: &str, length: usize, budget: &Budget) -> Result<Corpus, Reason> {
        let text = composed(text);
        let mut corpus = Corpus { length, symbols: Vec::new(), lines: Vec::new(), too_long: Vec::new() };
        // With nothing to pad a line, its last spaces can only be symbols.
        let keeps_spaces = self.padding.is_none() && self.indices.contains_key(" ");
        for (number, line) in lines(&text) {
            budget.poll()?;
            let line = if keeps_spaces && line.chars().count() <= length { line } else { line.trim_end() };
            let count = self.unit.split(line).len();
            if line.trim().is_empty() && count < length {
                continue;
            } else if count > length {
                corpus.too_long.push(number);
                continue;
            }
            let mut sequence = self.encode(line).map_err(|reason| format!("line {number} has an {reason}"))?;
            if count < length {
                let refusal =
                    || format!("line {number} has the length {count}, not {length}, and the model has no padding");
                sequence.resize(length, self.padding.ok_or_else(refusal)?);
            }
            budget.allow(16 * (corpus.symbols.len() + length) as u128)?;
            corpus.symbols.extend(sequence);
            corpus.lines.push(number);
        }
        match (corpus.lines.is_empty(), corpus.too_long.is_empty()) {
            (true, true) => Err("the text is empty: it has no line with a symbol".into()),
            (true, false) => {
                Err(format!("every line of the text has more {} than the length, {length}", self.unit.name()).into())
            }
            _ => Ok(corpus),
        }
    }

    fn listing(&self) -> String {
        match self.symbols.len() {
            ..=40 if self.unit == Unit::Characters => format!("the model has only {:?}", self.symbols.concat()),
            ..=12 => format!("the model has only {:?}", self.symbols),
            count => format!("it is none of the model's {count} {}", self.unit.name()),
        }
    }
}

impl Corpus {
    /// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn read_text(path: &Path, budget: &Budget) -> Result<String, LoadError> {
        array::read_with(path, budget, |bytes| {
            budget.allow(4 * bytes.len() as u128)?;
            let text = array::text(bytes)?;
            match lines(&text).find(|(_, line)| line.contains(char::REPLACEMENT_CHARACTER)) {
                Some((number, _)) => Err(format!("line {number} is not valid UTF-8; save the text as UTF-8").into()),
                None => Ok(text.to_string()),
            }
        })
    }

    /// The sequences.
    pub fn sequences(&self) -> std::slice::Chunks<'_, u32> {
        self.symbols.chunks(self.length)
    }

    /// Each distinct sequence in sorted order, with its first line and the number of times that it occurs.
    pub fn distinct(&self) -> BTreeMap<&[u32], (usize, usize)> {
        let mut distinct = BTreeMap::new();
        for (sequence, &line) in self.sequences().zip(&self.lines) {
            distinct.entry(sequence).or_insert((line, 0)).1 += 1;
        }
        distinct
    }

    /// A sentence on the lines that were left out, if any were.
    pub fn omission(&self) -> Option<String> {
        let (first, length) = (self.too_long.first()?, self.length);
        Some(match self.too_long.len() {
            1 => format!("line {first} is longer than {length} symbols, and is left out"),
            count => {
                format!("{count} lines are longer than {length} symbols, and are left out; the first is line {first}")
            }
        })
    }
}

fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}
