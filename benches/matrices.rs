//! Times enclosed linear algebra on one thread. `benches/peers/matrices_flint.py` does the same jobs in python-flint.

use certensor::budget::Budget;
use certensor::linalg::Matrix;
use certensor::linalg::enclosed;
use certensor::number::{Ball, RealBall};
use cpu_time::ProcessTime;

const SIDE: usize = 200;

fn real(value: f64) -> Ball {
    Ball::real(RealBall::from_f64(value))
}

/// Prints the processor time of a job, and the good bits of the worst number that it gives.
fn time(name: &str, job: impl FnOnce() -> Vec<Ball>) {
    let start = ProcessTime::now();
    let bits = job().iter().map(Ball::accuracy_bits).min().expect("there is a result");
    println!("| {name} | {:.3} | {bits} |", start.elapsed().as_secs_f64());
}

fn balls(values: impl IntoIterator<Item = RealBall>) -> Vec<Ball> {
    values.into_iter().map(Ball::real).collect()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("there is no pool yet");
    let budget = &Budget::generous();
    let entry = |j: usize, k: usize| ((j * j * 31 + k * k * k * 17 + j * k * 7 + 3) % 1021) as f64 / 4096.0 - 0.125;
    let general = Matrix::from_fn(SIDE, SIDE, |j, k| real(entry(j, k)));
    let symmetric = Matrix::from_fn(SIDE, SIDE, |j, k| real(entry(j.min(k), j.max(k))));
    println!("| job | seconds | good bits |\n| --- | --: | --: |");
    for bits in [64, 256] {
        let run =
            |name: &str, job: &dyn Fn() -> Option<Vec<Ball>>| time(&format!("{name}, {bits} bits"), || job().unwrap());
        run("eigenvalues", &|| enclosed::eigenvalues(&general, bits, budget).unwrap());
        run("Hermitian eigenvalues", &|| enclosed::hermitian_eigenvalues(&symmetric, bits, budget).unwrap().map(balls));
        run("exponential", &|| enclosed::exponential(&general, bits, budget).unwrap().map(Matrix::into_entries));
        run("inverse", &|| enclosed::inverse(&general, bits, budget).unwrap().map(Matrix::into_entries));
        run("determinant", &|| enclosed::determinant(&general, bits, budget).unwrap().map(|value| vec![value]));
    }
}
