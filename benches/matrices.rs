//! Times enclosed linear algebra on one thread. `benches/peers/matrices_flint.py` does the same jobs in python-flint.

use certensor::budget::Budget;
use certensor::linalg::Matrix;
use certensor::linalg::enclosed::{self, mps::Mps, mps::Operators};
use certensor::number::{Ball, RealBall};
use certensor_dense::{Dense, Floats};
use cpu_time::ProcessTime;
use num_complex::Complex64;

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

/// Random left isometries, with bonds that double from each end.
fn sites(length: usize, bond: usize, is_complex: bool) -> Vec<Dense> {
    let bond = |place: usize| bond.min(1 << place.min(length - place).min(30));
    let site = |place: usize| {
        let entry = |_, _| Complex64::new(fastrand::f64() - 0.5, f64::from(is_complex) * (fastrand::f64() - 0.5));
        let [isometry, _] = Floats::from_fn(2 * bond(place), bond(place + 1), &entry).orthonormal_factors(0.0);
        Dense::from(&isometry).reshaped([2, bond(place), bond(place + 1)])
    };
    (0..length).map(site).collect()
}

fn heisenberg(length: usize) -> Vec<Operators> {
    let [one, up, down, z] = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.5, 0.0, 0.0, -0.5]];
    let [half_up, half_down] = [up, down].map(|entries| entries.map(|x| x / 2.0));
    let links =
        [(0, 0, one), (0, 1, up), (0, 2, down), (0, 3, z), (1, 4, half_down), (2, 4, half_up), (3, 4, z), (4, 4, one)];
    let site = |is_last: bool| {
        let link = |&(from, to, entries): &(usize, usize, [f64; 4])| {
            ([from, if is_last { 0 } else { to }], Matrix::new(2, 2, entries.map(real).into()))
        };
        links.iter().filter(|link| !is_last || link.1 == 4).map(link).collect()
    };
    (1..=length).map(|place| site(place == length)).collect()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("there is no pool yet");
    fastrand::seed(1);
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
        run("singular values", &|| enclosed::singular_values(&general, bits, budget).unwrap().map(balls));
        run("exponential", &|| enclosed::exponential(&general, bits, budget).unwrap().map(Matrix::into_entries));
        run("inverse", &|| enclosed::inverse(&general, bits, budget).unwrap().map(Matrix::into_entries));
        run("determinant", &|| enclosed::determinant(&general, bits, budget).unwrap().map(|value| vec![value]));
    }
    for (kind, is_complex) in [("real", false), ("complex", true)] {
        let (sites, mut state) = (sites(100, 64, is_complex), None);
        time(&format!("{kind} MPS: energy and variance"), || {
            balls(state.insert(Mps::new(sites, 53, budget).unwrap()).energy_and_variance(&heisenberg(100)).unwrap())
        });
        time(&format!("{kind} MPS: entropies"), || balls(state.unwrap().entropies().unwrap()));
    }
}
