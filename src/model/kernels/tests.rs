use super::*;
use crate::model::tests::{certified, from_json};
use crate::model::{Entry, Jastrow, Layer, Mps, Power, Rbm, Tensor};
use crate::number::{Ball, Function, Rational, RealBall, simd};
use num_complex::Complex32;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::f64::consts::FRAC_PI_2;

const U: f64 = f64::EPSILON / 2.0;

fn ball(z: Complex64) -> Ball {
    Ball::new(RealBall::from_f64(z.re), RealBall::from_f64(z.im))
}

/// A bound on `|value/truth - 1|`.
fn relative_error(value: &Ball, truth: &Ball) -> f64 {
    value.div(truth, 200).sub(&Ball::one(), 200).abs(200).bounds_f64().1
}

struct Random(TestRng);

impl Random {
    fn new() -> Self {
        Random(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    /// Each part is at most that of `size`.
    fn entries(&mut self, count: usize, size: Complex64) -> Vec<Entry> {
        let mut part = |size: f64| size * self.0.random_range(-1.0..1.0);
        (0..count).map(|_| Entry::from_float(Complex64::new(part(size.re), part(size.im))).unwrap()).collect()
    }

    fn layer(&mut self, count: usize, values: &[i64], size: Complex64) -> Layer {
        Layer::uniform(&values.iter().map(|&value| value.into()).collect::<Vec<_>>(), self.entries(count, size))
    }

    fn rbm(&mut self, hidden: usize, values: &[i64], size: Complex64) -> Rbm {
        let layers = vec![self.layer(5, &[1, 0, -1], size), self.layer(hidden, values, size)];
        Rbm { layers, weights: vec![self.entries(5 * hidden, size).into()], factor: Rational::new(3, 7).into() }
    }

    fn rows(&mut self, model: &Model, count: usize) -> Vec<f64> {
        let sites = model.visible().iter().cycle().take(count * model.visible().len());
        sites.map(|values| values[self.0.random_range(0..values.len())].to_f64()).collect()
    }
}

fn kernel(model: &Model) -> Kernel {
    Kernel::new(model, &Budget::generous()).unwrap()
}

/// The log-amplitudes are within `allowance` of the engine's, and the same at every SIMD level.
#[track_caller]
fn assert_accurate(model: &Model, spins: &[f64], allowance: f64) {
    let mut kernel = kernel(model);
    let logs: Vec<Complex64> = kernel.log_amplitudes(spins).unwrap();
    for (log, truth) in logs.iter().zip(certified(model, spins)) {
        let error = relative_error(&ball(*log).apply(Function::Exp, 200), &truth);
        assert!(error <= allowance, "{log} is off by {error:e}, and {allowance:e} is allowed");
    }
    for level in simd::levels() {
        kernel.level = level;
        assert_eq!(kernel.log_amplitudes::<Complex64>(spins).unwrap(), logs);
    }
}

#[test]
fn log_cosh_has_a_small_relative_error_everywhere() {
    let mut random = Random::new();
    let parts = [
        0.0,
        1e-150,
        1e-12,
        1e-8,
        3e-5,
        0.3,
        0.8,
        1.0,
        FRAC_PI_2,
        PI,
        3.0 * FRAC_PI_2,
        TAU,
        12.5,
        19.9,
        20.1,
        711.0,
        1e8,
    ];
    let grid =
        parts.iter().flat_map(|&x| parts.iter().flat_map(move |&y| [Complex64::new(x, y), Complex64::new(-x, y)]));
    let scattered =
        (0..2000).map(|_| Complex64::new(random.0.random_range(-3.0..3.0), random.0.random_range(-8.0..8.0)));
    for z in grid.chain(scattered).filter(|z| *z != Complex64::ZERO) {
        let truth = |z| ball(z).apply(Function::Cosh, 1200).apply(Function::Log, 1200);
        assert!(relative_error(&ball(log_cosh(z)), &truth(z)) < 8.0 * U, "{z}");
        let single = Complex32::narrow(z);
        if single.norm() > 0.0 {
            assert!(relative_error(&ball(log_cosh(single).widen()), &truth(single.widen())) < 6.1e-8, "{z}");
        }
    }
    assert_eq!((log_cosh(0.0), log_cosh(-1e300), log_cosh(f32::INFINITY)), (0.0, 1e300, f32::INFINITY));
    assert!(log_cosh(f64::NAN).is_nan());
}

#[test]
fn machines_agree_with_the_engine_from_untrained_to_saturated() {
    let mut random = Random::new();
    for values in [&[1, -1][..], &[0, 1], &[5, 2], &[-1, 0, 1]] {
        for (re, im) in [(1e-3, 0.0), (0.5, 0.0), (300.0, 0.0), (0.3, 0.3), (300.0, 40.0)] {
            let model = Model::Rbm(random.rbm(7, values, Complex64::new(re, im)));
            // One rounding of each of the 6 terms of 8 fields, with room for the conditioning.
            let size = 1.0 + 6.0 * (re + im) * values[0].abs().max(1) as f64;
            assert_accurate(&model, &random.rows(&model, ROWS + 3), 4.0 * 8.0 * size * U);
        }
    }
}

#[test]
fn two_valued_spins_agree_with_the_engine_on_both_sides_of_the_limit_of_tables() {
    let mut random = Random::new();
    for (visible, hidden) in [([1, -1], [1, -1]), ([0, 1], [1, 0]), ([2, -1], [2, 1])] {
        for (re, im) in [(1e-3, 0.0), (0.25, 0.0), (0.2, 0.25), (2.0, 0.0)] {
            let size = Complex64::new(re, im);
            let layers = vec![random.layer(7, &visible, size), random.layer(35, &hidden, size)];
            let model =
                Model::Rbm(Rbm { layers, weights: vec![random.entries(7 * 35, size).into()], factor: Entry::ONE });
            // The last row has a value that no table holds.
            let spins = [random.rows(&model, 4), vec![0.5; 7]].concat();
            assert_accurate(&model, &spins, 2.0 * 35.0 * (2.0 + 16.0 * (re + im)) * U);
        }
    }
}

#[test]
fn thousands_of_like_hidden_spins_neither_overflow_nor_drift() {
    for weight in
        [Complex64::new(1e-3, 0.0), Complex64::new(30.1, 0.0), Complex64::new(0.01, 1.5), Complex64::new(0.01, 9.0)]
    {
        let layer = |count| Layer::uniform(&[1.into(), (-1).into()], vec![Entry::ZERO; count]);
        let factor = Rational::new(1, 2).pow(5000).unwrap().into();
        let weights = vec![vec![Entry::from_float(weight).unwrap(); 5000].into()];
        let model = Model::Rbm(Rbm { layers: vec![layer(1), layer(5000)], weights, factor });
        let log = kernel(&model).log_amplitudes::<Complex64>(&[1i8]).unwrap()[0];
        let truth = ball(weight).apply(Function::Cosh, 200).apply(Function::Log, 200).mul(&ball(5000.0.into()), 200);
        let error = relative_error(&ball(log).sub(&truth, 200).apply(Function::Exp, 200), &Ball::one());
        assert!(error < 2.0 * 5000.0 * U * (1.0 + (weight * weight.tanh()).norm()), "{weight}: {error:e}");
    }
}

#[test]
fn fields_at_zeros_of_cosh_and_at_huge_angles_stay_finite() {
    let machine = |bias: &str| {
        let bias = [bias; 40].join(", ");
        let hidden = format!(r#"{{"values": [1, -1], "bias": [{bias}]}}"#);
        let weights = ["0"; 40].join(", ");
        from_json(&format!(
            r#""kind": "rbm", "layers": [{{"values": [1], "bias": [0]}}, {hidden}], "weights": [[[{weights}]]]"#
        ))
    };
    // The angle's rounding would move each factor by more than this.
    assert_accurate(&machine("[1e-12, 1.5707963267948966]").unwrap(), &[1.0], 40.0 * 2e-4);
    assert_accurate(&machine("[0, 1.5707963267948966]").unwrap(), &[1.0], 1e-12);
    assert_accurate(&machine("[0.5, 1e18]").unwrap(), &[1.0], 1e-13);
}

#[test]
fn powers_and_jastrow_states_agree_with_the_engine() {
    let mut random = Random::new();
    for size in [Complex64::new(0.5, 0.0), Complex64::new(0.5, 1.0)] {
        let power =
            |exponent| Power { rbm: random.rbm(3, &[0, 1], size), exponent: Entry::from_float(exponent).unwrap() };
        let powers = Model::Powers([0.5.into(), Complex64::I].map(power).into());
        let (spins, couplings) = (random.layer(6, &[2, 0, -2], size), random.entries(36, size));
        for model in
            [powers, Model::Jastrow(Jastrow { spins, couplings, total: None, factor: Rational::from(-3).into() })]
        {
            assert_accurate(&model, &random.rows(&model, 9), 200.0 * U);
        }
    }
}

#[test]
fn chains_agree_with_the_engine_far_outside_the_range_of_doubles() {
    let mut random = Random::new();
    for (size, bonds, open) in
        [(1e200, &[3, 3][..], false), (1e-200, &[2, 2], true), (1.0, &[1, 2, 4, 3, 2, 2, 1], false)]
    {
        let size = Complex64::new(size, size);
        let tensor = |pair: &[usize]| Tensor {
            shape: [2, pair[0], pair[1]],
            entries: random.entries(2 * pair[0] * pair[1], size),
        };
        let tensors = bonds.windows(2).map(tensor).collect();
        let ends = open.then(|| [random.entries(2, size), random.entries(2, size)]);
        let model = Model::Mps(Mps { values: vec![vec![1.into(), (-1).into()]; 6], tensors, ends, factor: Entry::ONE });
        assert_accurate(&model, &random.rows(&model, 5), 50.0 * U * (1.0 + 6.0 * size.re.ln().abs()));
    }
}

#[test]
fn amplitudes_keep_their_sign_and_overflow_only_at_the_end() {
    let chain = r#""kind": "mps", "sites": 6, "values": [0, 1, 2], "tensors": [[[["2^900"]], [["-2^-900"]], [[0]]]], "factor": 3"#;
    let kernel = kernel(&from_json(chain).unwrap());
    let rows = [[0i8, 0, 0, 1, 1, 1], [0; 6], [1; 6], [0, 0, 0, 0, 0, 2], [0, 0, 0, 1, 1, 7]];
    let values: Vec<f64> = kernel.amplitudes(rows.as_flattened()).unwrap();
    assert_eq!(values[..4], [-3.0, f64::INFINITY, 0.0, 0.0]);
    assert!(values[4].is_nan());
    assert!(kernel.amplitudes::<f32>(&[0i8; 7]).unwrap_err().contains("not rows of 6 spins"));
}

#[test]
fn a_walk_gives_the_ratios_of_certified_amplitudes() {
    let mut random = Random::new();
    for (values, size) in [(&[1, -1][..], Complex64::new(0.4, 0.4)), (&[0, 1, 2], 0.4.into()), (&[1, -1], 200.0.into())]
    {
        let model = Model::Rbm(random.rbm(6, values, size));
        let (kernel, mut path, mut ratios) = (kernel(&model), random.rows(&model, 1), Vec::new());
        let mut walker = kernel.walker(&path).unwrap();
        for _ in 0..12 {
            let changes = [(); 3].map(|()| (random.0.random_range(0..5), f64::from(random.0.random_range(-1..2))));
            ratios.push(walker.log_ratio::<Complex64>(&changes).unwrap());
            walker.accept(&changes).unwrap();
            path.extend(walker.spins());
        }
        for (ratio, pair) in ratios.iter().zip(certified(&model, &path).windows(2)) {
            let error = relative_error(&ball(*ratio).apply(Function::Exp, 200), &pair[1].div(&pair[0], 200));
            assert!(error < 200.0 * U * (1.0 + size.norm()), "{error:e}");
        }
        assert_eq!(
            (walker.ratio(&[]), walker.ratio::<f64>(&[(5, 1.0)])),
            (Ok(1.0f32), Err("there is no site 5".into()))
        );
    }
}
