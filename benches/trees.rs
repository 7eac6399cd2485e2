//! Times the log-likelihoods of 100,000 random sequences of 27 symbols in a complex tree of bond 16.
//!
//! `cargo bench --bench trees -- 8` takes the length. It prints one log-likelihood, their mean and the seconds taken on
//! the processor, which include building the kernel. `RAYON_NUM_THREADS` sets the threads.

use certensor::budget::{Budget, Stop};
use certensor::isometric::{Kernel, Shape};
use cpu_time::ProcessTime;
use num_complex::Complex64;

const SYMBOLS: usize = 27;
const BOND: usize = 16;
const ROWS: usize = 100_000;

/// Irregular numbers that the peer can make too.
fn scrambled(index: usize) -> usize {
    let mixed = (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as usize
}

fn main() -> Result<(), Stop> {
    let length = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(8);
    let (quiver, budget) = (Shape::Tree.quiver(length, SYMBOLS, BOND), &Budget::generous());
    let tensor = |vertex| {
        let [rows, columns] = quiver.matrix(vertex);
        let part = |at| (scrambled(vertex << 20 | at) % 101) as f64 - 50.0;
        let entry = |at| Complex64::new(part(2 * at), part(2 * at + 1)) / (41.0 * (rows as f64).sqrt());
        (0..rows * columns).map(entry).collect()
    };
    let tensors = (0..quiver.vertices().len()).map(tensor).collect();
    let sequences: Vec<u32> = (0..ROWS * length).map(|at| (scrambled(at) % SYMBOLS) as u32).collect();

    let processor = ProcessTime::now();
    let (logs, _) = Kernel::new(&quiver, budget)?.log_probabilities(&tensors, &sequences, budget)?;
    let seconds = processor.elapsed().as_secs_f64();
    println!("result [{}, {}]\ntime {seconds:.5}", logs[1], logs.iter().sum::<f64>() / ROWS as f64);
    Ok(())
}
