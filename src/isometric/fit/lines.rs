//! A multiset of sequences, and batches from it.

use crate::isometric::Corpus;
use fastrand::Rng;

pub(super) struct Lines {
    length: usize,
    /// Each distinct sequence, sorted, so that neighbours share work.
    pub sequences: Vec<u32>,
    /// The share of the lines that each is.
    pub weights: Vec<f64>,
    /// Which of them each line is, in a random order.
    order: Vec<usize>,
}

impl Lines {
    /// The lines to train on, of which there is at least one, and a random `share` that is held out.
    pub fn split(corpus: &Corpus, share: f64, random: &mut Rng) -> [Lines; 2] {
        let mut all: Vec<&[u32]> = corpus.sequences().collect();
        random.shuffle(&mut all);
        let (held_out, training) = all.split_at(((share * all.len() as f64).ceil() as usize).min(all.len() - 1));
        [training, held_out].map(|lines| Lines::new(lines, corpus.length))
    }

    fn new(lines: &[&[u32]], length: usize) -> Self {
        let mut distinct = lines.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let order: Vec<usize> = lines.iter().map(|line| distinct.binary_search(line).expect("it is there")).collect();
        let mut weights = vec![0.0; distinct.len()];
        order.iter().for_each(|&at| weights[at] += 1.0);
        weights.iter_mut().for_each(|weight| *weight /= lines.len() as f64);
        Lines { length, sequences: distinct.concat(), weights, order }
    }

    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// The mean over the lines of a value for each distinct sequence.
    pub fn mean(&self, values: &[f64]) -> f64 {
        self.weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
    }

    /// `size` lines from the `start`th on, going round; or all, if no more than that are distinct.
    pub fn batch(&self, start: usize, size: usize) -> Lines {
        if self.weights.len() <= size {
            let (sequences, weights) = (self.sequences.clone(), self.weights.clone());
            return Lines { sequences, weights, order: self.order.clone(), ..*self };
        }
        let line = |at: usize| &self.sequences[self.order[at % self.count()] * self.length..][..self.length];
        Lines::new(&(start..start + size).map(line).collect::<Vec<_>>(), self.length)
    }

    pub fn shuffle(&mut self, random: &mut Rng) {
        random.shuffle(&mut self.order);
    }
}
