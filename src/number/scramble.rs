//! Numbers that only have to look irregular.

/// The step between the seeds of a sequence.
pub const STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's mixing: a bijection whose results look irregular.
pub fn scramble(seed: u64) -> u64 {
    let seed = seed.wrapping_add(STEP);
    let mixed = (seed ^ seed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ mixed >> 31
}

/// Knuth's linear congruential sequence. Snapshots store the witnesses that it picks, so it must never change.
pub struct Scatter(u64);

impl Default for Scatter {
    fn default() -> Self {
        Scatter(1)
    }
}

impl Scatter {
    /// The next number, from 0 up to but without `count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}
