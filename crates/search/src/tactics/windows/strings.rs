//! Operators on a few sites, as sums of strings with a letter at each site.
//!
//! With `d` values at a site, the letter `a*d + b` is the matrix unit at `(a, b)`, less its mean if it lies on the
//! diagonal, and the letter 0 is the identity. So a string acts on just the sites at which its letter is not 0, and how an
//! operator is spelled does not matter.

use certensor_kernel::number::Form;
use certensor_kernel::work;
use rug::Rational;
use std::collections::BTreeMap;

pub(super) type Word = Vec<u8>;
/// The entries of a row that are not 0.
pub(super) type Row = BTreeMap<usize, Form>;
/// A square matrix.
pub(super) type Table = Vec<Row>;

#[derive(Clone, PartialEq)]
pub(super) struct Strings {
    pub radix: usize,
    pub width: usize,
    pub terms: BTreeMap<Word, Form>,
}

/// Adds to an entry of a map that holds no 0.
pub(super) fn add_to<K: Ord>(map: &mut BTreeMap<K, Form>, key: K, form: Form) {
    let sum = map.remove(&key).map_or(form.clone(), |old| old + form);
    map.extend((!sum.is_zero()).then_some((key, sum)));
}

pub(super) fn product(a: &Table, b: &Table) -> Table {
    let row = |row: &Row| {
        let mut sums = Row::new();
        row.iter().for_each(|(&k, x)| b[k].iter().for_each(|(&column, y)| add_to(&mut sums, column, x * y)));
        sums
    };
    a.iter().map(row).collect()
}

/// The first site of a string on a ring, and how many sites it spans from there.
pub(super) fn span(word: &Word) -> Option<(usize, usize)> {
    let sites = Vec::from_iter((0..word.len()).filter(|&site| word[site] != 0));
    let length_from = |k: usize| (sites[(k + sites.len() - 1) % sites.len()] + word.len() - sites[k]) % word.len() + 1;
    (0..sites.len()).map(|k| (sites[k], length_from(k))).min_by_key(|span| span.1)
}

impl Strings {
    pub fn zero(radix: usize, width: usize) -> Strings {
        Strings { radix, width, terms: BTreeMap::new() }
    }

    pub fn of_table(table: &Table, radix: usize, width: usize) -> Strings {
        let word = |row: usize, column: usize| {
            let digit = |index: usize, site: usize| index / radix.pow((width - 1 - site) as u32) % radix;
            Word::from_iter((0..width).map(|site| (digit(row, site) * radix + digit(column, site)) as u8))
        };
        let entries =
            table.iter().enumerate().flat_map(|(j, row)| row.iter().map(move |(&k, x)| (word(j, k), x.clone())));
        Strings { radix, width, terms: entries.collect() }.without_first_unit().without_means()
    }

    /// The letters of the diagonal but the first.
    fn diagonal(&self) -> impl Iterator<Item = u8> + use<> {
        let radix = self.radix;
        (1..radix).map(move |digit| (digit * (radix + 1)) as u8)
    }

    /// With a multiple of other letters added wherever some letters stand.
    fn respelled(mut self, from: &[u8], to: &[u8], factor: Rational) -> Strings {
        for site in 0..self.width {
            work::spend(self.terms.len() / 4);
            let terms = self.terms.iter().filter(|term| from.contains(&term.0[site]));
            for (mut word, form) in Vec::from_iter(terms.map(|(word, form)| (word.clone(), form.scaled(&factor)))) {
                for &letter in to {
                    word[site] = letter;
                    add_to(&mut self.terms, word.clone(), form.clone());
                }
            }
        }
        self
    }

    /// From the matrix units to the same with the identity in the place of the first.
    pub fn without_first_unit(self) -> Strings {
        let diagonal = Vec::from_iter(self.diagonal());
        self.respelled(&[0], &diagonal, (-1).into())
    }

    /// From there to the letters of this module.
    pub fn without_means(self) -> Strings {
        let (diagonal, mean) = (Vec::from_iter(self.diagonal()), Rational::from((1, self.radix)));
        self.respelled(&diagonal, &[0], mean)
    }

    pub fn table(&self) -> Table {
        let (radix, diagonal) = (self.radix, Vec::from_iter(self.diagonal()));
        let units =
            self.clone().respelled(&diagonal, &[0], -Rational::from((1, radix))).respelled(&[0], &diagonal, 1.into());
        let mut table = vec![Row::new(); radix.pow(self.width as u32)];
        for (word, form) in units.terms {
            let index =
                |digit: fn(usize, usize) -> usize| word.iter().fold(0, |at, &x| at * radix + digit(x.into(), radix));
            table[index(|letter, radix| letter / radix)].insert(index(|letter, radix| letter % radix), form);
        }
        table
    }

    /// The entry at which each site has the matrix unit of a letter.
    pub fn entry(&self, units: &[u8]) -> Form {
        let is_diagonal = |letter: u8| usize::from(letter) % (self.radix + 1) == 0;
        let term = |(word, form): (&Word, &Form)| {
            let mut factor = Rational::from(1);
            for (&letter, &unit) in word.iter().zip(units) {
                match is_diagonal(letter) && is_diagonal(unit) {
                    true if letter > 0 => factor *= Rational::from((-1, self.radix)) + u8::from(letter == unit),
                    is_kept => (is_kept || letter == unit).then_some(())?,
                }
            }
            Some(form.scaled(&factor))
        };
        work::spend(self.terms.len() / 4);
        Form::sum(self.terms.iter().filter_map(term))
    }

    /// The first entry of its matrix.
    pub fn corner(&self) -> Form {
        self.entry(&vec![0; self.width])
    }

    pub fn add(&mut self, other: &Strings, factor: &Form) {
        other.terms.iter().for_each(|(word, form)| add_to(&mut self.terms, word.clone(), form * factor));
    }

    /// With a multiple of the identity added.
    pub fn shifted(mut self, shift: Form) -> Strings {
        add_to(&mut self.terms, vec![0; self.width], shift);
        self
    }

    pub fn filtered(&self, keep: impl Fn(&Word) -> bool) -> Strings {
        let terms = self.terms.iter().filter(|term| keep(term.0)).map(|(word, form)| (word.clone(), form.clone()));
        Strings { terms: terms.collect(), ..*self }
    }

    fn rearranged(&self, width: usize, letter: impl Fn(&Word, usize) -> u8) -> Strings {
        work::spend(self.terms.len());
        let term = |(word, form): (&Word, &Form)| ((0..width).map(|site| letter(word, site)).collect(), form.clone());
        Strings { radix: self.radix, width, terms: self.terms.iter().map(term).collect() }
    }

    /// On a ring with more sites, from one of those on.
    pub fn placed(&self, width: usize, first: usize) -> Strings {
        self.rearranged(width, |word, site| word.get((site + width - first) % width).copied().unwrap_or(0))
    }

    /// The converse, for one that acts on no other sites.
    pub fn cut(&self, width: usize, first: usize) -> Strings {
        self.rearranged(width, |word, site| word[(first + site) % word.len()])
    }

    /// The most sites that a string spans.
    pub fn range(&self) -> usize {
        self.terms.keys().filter_map(span).map(|span| span.1).max().unwrap_or(0)
    }

    pub fn times(&self, other: &Strings) -> Strings {
        Strings::of_table(&product(&self.table(), &other.table()), self.radix, self.width)
    }
}
