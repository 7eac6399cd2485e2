//! The couplings between two layers.

use super::Entry;
use std::ops::Index;

static ZERO: Entry = Entry::ZERO;

/// The entries of a row-major matrix. Zeros take no room: a converted machine can have 10^8 of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    len: usize,
    /// In rising order of place.
    nonzero: Vec<(usize, Entry)>,
}

impl Weights {
    /// `len` entries, which are 0 except at these places. Fails with a place that is repeated or too large.
    pub fn sparse(len: usize, mut entries: Vec<(usize, Entry)>) -> Result<Self, usize> {
        entries.sort_by_key(|entry| entry.0);
        let repeated = entries.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0);
        if let Some(place) = repeated.or(entries.last().map(|last| last.0).filter(|&place| place >= len)) {
            return Err(place);
        }
        entries.retain(|entry| entry.1 != ZERO);
        Ok(Weights { len, nonzero: entries })
    }

    /// The number of entries, zeros included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the matrix has no rows or no columns.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The place and value of each entry that is not plainly 0, in order.
    pub fn nonzero(&self) -> &[(usize, Entry)] {
        &self.nonzero
    }

    /// Every entry, zeros included.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Entry> + Clone {
        let mut rest = self.nonzero.iter().peekable();
        (0..self.len).map(move |place| rest.next_if(|next| next.0 == place).map_or(&ZERO, |next| &next.1))
    }

    /// Replaces each entry that is not 0.
    pub fn map(&self, change: impl Fn(&Entry) -> Entry) -> Self {
        let entries = self.nonzero.iter().map(|(place, entry)| (*place, change(entry))).collect();
        Weights::sparse(self.len, entries).expect("the places are the same")
    }

    /// Whether it is worth writing without its zeros.
    pub(super) fn is_sparse(&self) -> bool {
        self.len > 4096 && self.nonzero.len() < self.len / 4
    }
}

/// The row, column and value of each entry of a row-major matrix that is not plainly 0.
pub(crate) fn nonzero(matrix: &[Entry], columns: usize) -> impl Iterator<Item = (usize, usize, &Entry)> {
    let places = matrix.iter().enumerate().filter(|entry| *entry.1 != ZERO);
    places.map(move |(place, entry)| (place / columns, place % columns, entry))
}

impl Index<usize> for Weights {
    type Output = Entry;

    fn index(&self, place: usize) -> &Entry {
        assert!(place < self.len, "there is no weight at {place}");
        self.nonzero.binary_search_by_key(&place, |entry| entry.0).map_or(&ZERO, |at| &self.nonzero[at].1)
    }
}

impl FromIterator<Entry> for Weights {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut len = 0;
        let nonzero = entries.into_iter().inspect(|_| len += 1).enumerate().filter(|entry| entry.1 != ZERO).collect();
        Weights { len, nonzero }
    }
}

impl From<Vec<Entry>> for Weights {
    fn from(entries: Vec<Entry>) -> Self {
        entries.into_iter().collect()
    }
}
