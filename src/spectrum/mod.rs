//! The lowest eigenvalue of a sparse Hermitian matrix and its eigenvector, enclosed. `docs/internals/methods.md`
//! gives the method.
//!
//! Every result holds for each Hermitian matrix whose entries lie in the balls given. For any other it means nothing.

mod block;
mod bounds;
mod cholesky;
mod cluster;
mod floats;
mod fractions;
mod krylov;
mod momenta;
mod numbering;
mod pattern;
mod ritz;
mod sector;
mod symmetry;
#[cfg(test)]
mod tests;

pub use block::Block;
pub use fractions::fraction_in;
pub use numbering::Numbering;
pub use pattern::{Cell, Pattern};
pub use sector::{Member, Sector};

use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};

/// One of the values of a matrix.
#[derive(Clone, Debug)]
pub struct Entry {
    /// A finite enclosure.
    pub ball: Ball,
    /// Entries of one kind are exactly equal, but for the signs below.
    pub kind: u32,
    /// Whether it is minus the number of its kind.
    pub is_negated: bool,
}

/// What is known of the bottom of one matrix's spectrum.
pub struct Spectrum {
    /// Those that may hold the lowest eigenvalue.
    blocks: Vec<Block>,
}

impl Spectrum {
    /// Cuts a matrix into blocks. It has a row, and each row is sorted by column.
    pub fn new(pattern: &Pattern, entries: &[Entry], budget: &Budget) -> Result<Spectrum, Stop> {
        budget.allow(32 * pattern.cell_count() as u128 + 256 * pattern.side() as u128)?;
        let block = |sector| budget.poll().map(|()| Block::new(sector, entries, budget));
        Ok(Spectrum {
            blocks: sector::sectors(pattern, entries, budget)?.into_iter().map(block).collect::<Result<_, _>>()?,
        })
    }

    /// Looks for the symmetries of a lattice in each large block with a sign problem. `digits` has the digit of each
    /// site in each row's state.
    pub fn use_symmetries(&mut self, digits: &[Vec<u16>], entries: &[Entry], budget: &Budget) -> Result<(), Stop> {
        self.blocks.iter_mut().try_for_each(|block| block.sector.find_momenta(digits, entries, budget))
    }

    /// The blocks that may hold the lowest eigenvalue. Every other has only higher ones, or repeats two of these.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Holds the lowest eigenvalue.
    pub fn energy(&self) -> RealBall {
        self.blocks.iter().map(|block| block.energy.clone()).reduce(|a, b| a.min(&b)).expect("there is a block")
    }

    /// Narrows the energy to about `precision` bits of the norm. `entries` enclose the same numbers as before.
    pub fn refine(&mut self, entries: &[Entry], precision: u32, budget: &Budget) -> Result<(), Stop> {
        // The block with the lowest guess is enclosed first, so that the others may need only a lower bound.
        let is_above = |block: &Block, rival: &RealBall| block.energy.sub(rival, 32).is_positive();
        let mut likeliest: Option<(usize, RealBall)> = None;
        for (place, block) in self.blocks.iter_mut().enumerate() {
            if likeliest.as_ref().is_none_or(|(_, least)| !is_above(block, least)) {
                let estimate = block.estimate(entries, budget)?;
                if likeliest.as_ref().is_none_or(|(_, least)| estimate.sub(least, 32).is_negative()) {
                    likeliest = Some((place, estimate));
                }
            }
        }
        self.blocks.swap(0, likeliest.expect("there is a block").0);
        self.blocks[0].refine(entries, precision, budget)?;
        let mut least = self.blocks[0].energy.clone();
        for block in &mut self.blocks[1..] {
            if !is_above(block, &least) {
                block.try_to_exceed(&least, entries, budget)?;
            }
            if !is_above(block, &least) {
                block.refine(entries, precision, budget)?;
                least = least.min(&block.energy);
            }
        }
        self.blocks.retain(|block| !is_above(block, &least));
        Ok(())
    }
}
