//! Times the log-amplitudes of 100,000 configurations of an RBM with 40 visible and 160 hidden spins.
//!
//! `cargo bench --bench kernels -- real` (or `complex`) prints one amplitude, the mean of the real parts and
//! the seconds taken, on the processor and on the clock. They include building the kernel.
//! `RAYON_NUM_THREADS` sets the threads.

use certensor::array::Reason;
use certensor::budget::Budget;
use certensor::model::kernels::{Kernel, Number};
use certensor::model::{Entry, Layer, Model, Rbm};
use certensor::number::Rational;
use cpu_time::ProcessTime;
use num_complex::{Complex, Complex64};
use std::time::Instant;

const VISIBLE: i64 = 40;
const HIDDEN: i64 = 160;
const ROWS: u64 = 100_000;

fn model(is_complex: bool) -> Model {
    let layer = |count, period: i64| {
        let bias = (0..count).map(|k| Rational::new(k % period - period / 2, 64).into());
        Layer::uniform(&[1.into(), (-1).into()], bias.collect())
    };
    let weight = |at| {
        let (v, j) = (at / HIDDEN, at % HIDDEN);
        let im = if is_complex { (13 * v + 7 * j + 3 * v * j) % 103 - 51 } else { 0 };
        Entry::Fraction(Complex::new(Rational::new((17 * v + 31 * j + v * j) % 101 - 50, 512), Rational::new(im, 512)))
    };
    let weights = vec![(0..VISIBLE * HIDDEN).map(weight).collect()];
    Model::Rbm(Rbm { layers: vec![layer(VISIBLE, 7), layer(HIDDEN, 13)], weights, factor: Entry::ONE })
}

fn time<T: Number>(is_complex: bool) -> Result<(), Reason> {
    let words = (0..ROWS).map(|row| row.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let spins: Vec<f64> =
        words.flat_map(|word| (0..VISIBLE).map(move |v| 1.0 - 2.0 * (word >> v & 1) as f64)).collect();
    let (model, clock, processor) = (model(is_complex), Instant::now(), ProcessTime::now());
    let logs: Vec<T> = Kernel::new(&model, &Budget::generous())?.log_amplitudes(&spins)?;
    let (seconds, elapsed) = (processor.elapsed().as_secs_f64(), clock.elapsed().as_secs_f64());
    let mean = logs.iter().map(|log| log.widen().re).sum::<f64>() / ROWS as f64;
    let second = logs[1].widen().exp();
    println!("result [{}, {}, {mean}]\ntime {seconds:.5}\nelapsed {elapsed:.5}", second.re, second.im);
    Ok(())
}

fn main() -> Result<(), Reason> {
    if std::env::args().any(|argument| argument == "complex") { time::<Complex64>(true) } else { time::<f64>(false) }
}
