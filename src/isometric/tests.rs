use super::floats::stiefel;
use super::*;
use crate::budget::Budget;
use crate::decide::{Demand, Precision};
use crate::model::Model;
use crate::number::{Ball, Function};
use fastrand::Rng;
use num_complex::Complex64;
use serde_json::{Value, json};

fn on_large_stack(test: impl FnOnce(&Budget) + Send) {
    rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().unwrap().install(|| test(&Budget::generous()));
}

fn parse(kind: &str, mut file: Value) -> Result<Network, String> {
    (file["format"], file["version"], file["kind"]) = (json!("certensor-model"), json!(1), json!(kind));
    match Model::from_json(&file.to_string(), &Budget::generous())? {
        Model::Network(network) => Ok(*network),
        _ => panic!("a network"),
    }
}

/// A state of one output, in which two paths meet again.
fn interferometer(corner: &str) -> Network {
    let vertices = json!([
        {"name": "top", "outputs": ["a"], "tensor": ["1/sqrt(2)", "i/sqrt(2)"]},
        {"name": "mix", "outputs": ["s"], "inputs": ["a"], "tensor": [["1/sqrt(2)", "i/sqrt(2)"], ["i/sqrt(2)", corner]]},
    ]);
    parse("isometric", json!({"symbols": ["x", "y"], "outputs": ["s"], "vertices": vertices})).unwrap()
}

fn random_tensors(quiver: &Quiver, seed: u64) -> Tensors {
    let mut random = Rng::with_seed(seed);
    let tensor = |at| {
        let [rows, columns] = quiver.matrix(at);
        let entries: Vec<_> =
            (0..rows * columns).map(|_| Complex64::new(random.f64() - 0.5, random.f64() - 0.5)).collect();
        stiefel::factor(&entries, columns).0
    };
    (0..quiver.vertices().len()).map(tensor).collect()
}

fn with_floats(quiver: &Quiver, tensors: &Tensors) -> Network {
    let entries = tensors.iter().map(|tensor| tensor.iter().map(|&z| Entry::from_float(z).unwrap()).collect());
    Network::isometric(quiver.clone(), entries.collect()).unwrap()
}

fn random_network(quiver: &Quiver, seed: u64) -> Network {
    with_floats(quiver, &random_tensors(quiver, seed))
}

/// From each vertex's outputs and inputs. The first `length` edges are the outputs.
fn quiver(sizes: &[usize], length: usize, vertices: &[(&[usize], &[usize])]) -> Quiver {
    let edges = sizes.iter().enumerate().map(|(at, &size)| Edge { name: at.to_string(), size }).collect();
    let vertex = |(at, legs): (usize, &(&[usize], &[usize]))| Vertex {
        name: at.to_string(),
        outputs: legs.0.into(),
        inputs: legs.1.into(),
    };
    Quiver::new(edges, vertices.iter().enumerate().map(vertex).collect(), (0..length).collect(), vec![]).unwrap()
}

/// The built shapes, a forest whose outputs are out of order, and a graph with two roots and a double edge.
fn shapes() -> Vec<Quiver> {
    let forest = quiver(&[2, 3, 2, 2, 2, 3, 2], 5, &[(&[5, 1, 6], &[]), (&[4, 0], &[5]), (&[2], &[6]), (&[3], &[])]);
    let knot = quiver(&[2, 2, 3, 2, 2, 2, 2], 4, &[(&[4, 2, 5], &[]), (&[6], &[]), (&[3, 0, 1], &[5, 6, 4])]);
    vec![Shape::Chain.quiver(4, 2, 3), Shape::Tree.quiver(5, 2, 3), Shape::Mera.quiver(5, 2, 2), forest, knot]
}

fn all_sequences(quiver: &Quiver) -> Vec<Vec<u32>> {
    let (sizes, count) = (quiver.sizes(quiver.outputs()), quiver.volume(quiver.outputs()));
    (0..count).map(|at| crate::array::position(at, &sizes).into_iter().map(|value| value as u32).collect()).collect()
}

fn middle(ball: &Ball) -> Complex64 {
    Complex64::new(ball.re().mid_f64(), ball.im().mid_f64())
}

fn certified(network: &Network, sequences: &[Vec<u32>], budget: &Budget) -> Vec<Ball> {
    network.amplitudes(&sequences.iter().map(Vec::as_slice).collect::<Vec<_>>(), budget).unwrap()
}

fn probabilities(network: &Network, budget: &Budget) -> Vec<f64> {
    certified(network, &all_sequences(network.quiver()), budget).iter().map(|ball| middle(ball).norm_sqr()).collect()
}

fn exact(network: &Network, budget: &Budget) -> Vec<String> {
    let tensor = network.evaluate(Demand { exact: true, precision: Precision::Enclosed(5) }, budget).unwrap();
    tensor.entries.iter().map(|entry| entry.exact.as_ref().unwrap().to_string()).collect()
}

fn rounded(quiver: &Quiver, budget: &Budget) -> Network {
    let tensors = rounding::exact_isometries(quiver, &random_tensors(quiver, 5), budget).unwrap();
    Network::isometric(quiver.clone(), tensors).unwrap()
}

#[test]
fn cycles_are_traces() {
    on_large_stack(|budget| {
        let pair = json!({"vertices": [
            {"name": "A", "outputs": ["x"], "inputs": ["y"], "tensor": [[1, 2], [3, 4]]},
            {"name": "B", "outputs": ["y"], "inputs": ["x"], "tensor": [[0, [0, 1]], [5, 0]]},
            {"outputs": ["z"], "inputs": ["z"], "tensor": [[1, 7], [7, 1]]},
        ]});
        assert_eq!(exact(&parse("network", pair.clone()).unwrap(), budget), ["20 + 6*i"]);
        assert!(parse("isometric", pair).unwrap_err().contains(r#"cycle, "B" -> "A" -> "B""#));
    });
}

#[test]
fn bad_shapes_are_named() {
    let refusal = |vertices: Value| parse("isometric", json!({"outputs": ["s"], "vertices": vertices})).unwrap_err();
    let top = |tensor: Value| json!({"name": "top", "outputs": ["a"], "tensor": tensor});
    let low = |tensor: Value| json!({"name": "low", "outputs": ["s"], "inputs": ["a"], "tensor": tensor});
    let (square, wide) = (json!([[1, 0], [0, 1]]), json!([[1, 0, 0], [0, 1, 0]]));
    for (vertices, message) in [
        (
            json!([top(json!([1, 0, 0])), low(square.clone())]),
            r#"edge "a" has size 3 at vertex "top" and 2 at vertex "low""#,
        ),
        (json!([top(json!([1, 0, 0])), low(wide)]), r#"vertex "low" cannot be an isometry: its inputs have 3"#),
        (json!([low(square.clone())]), r#"edge "a" has no source"#),
        (json!([top(json!([1, 0])), low(json!([1, 0]))]), r#"in vertex "low""#),
        (json!([top(json!([1, 0])), low(square.clone()), low(square)]), r#"two vertices are named "low""#),
        (json!([top(json!([1, 0]))]), r#"no vertex has the edge "s""#),
    ] {
        assert!(refusal(vertices.clone()).contains(message), "{}", refusal(vertices));
    }
}

#[test]
fn a_file_keeps_a_network() {
    on_large_stack(|budget| {
        for network in [interferometer("1/sqrt(2)"), random_network(&shapes()[4], 1), rounded(&shapes()[2], budget)] {
            let text = Model::Network(network.clone().into()).to_json();
            let read = parse("isometric", serde_json::from_str(&text).unwrap()).unwrap();
            assert_eq!((read.tensors(), read.alphabet()), (network.tensors(), network.alphabet()));
            assert_eq!(Model::Network(read.into()).to_json(), text);
        }
    });
}

#[test]
fn only_an_isometry_is_proved() {
    on_large_stack(|budget| {
        let verdicts = |network: &Network, has_floats| network.certify(has_floats, budget).unwrap().vertices;
        assert!(matches!(verdicts(&interferometer("1/sqrt(2)"), false)[..], [Isometry::Proved, Isometry::Proved]));
        for corner in ["1/sqrt(2) + 10^-60", "-1/sqrt(2)"] {
            assert!(matches!(verdicts(&interferometer(corner), true)[..], [Isometry::Proved, Isometry::Refuted(_)]));
        }
        let quiver = Shape::Tree.quiver(4, 5, 9);
        let mut network = rounded(&quiver, budget);
        assert!(network.certify(false, budget).unwrap().squared_norm().is_exact());
        let near = network.floats(budget).unwrap().concat().into_iter().zip(random_tensors(&quiver, 5).concat());
        assert!(near.map(|(a, b)| (a - b).norm()).fold(0.0, f64::max) < 1e-4);
        network.tensors[1][3] = network.tensors[1][3].times(&(&Rational::ONE + &Rational::new(1, 10).pow(80).unwrap()));
        assert!(matches!(verdicts(&network, true)[..], [Isometry::Proved, Isometry::Refuted(_), Isometry::Proved]));
        let floats = random_network(&quiver, 5);
        assert!(verdicts(&floats, true).iter().all(|verdict| matches!(verdict, Isometry::Rounded(_))));
        assert!(verdicts(&floats, false).iter().all(|verdict| matches!(verdict, Isometry::Refuted(_))));
    });
}

#[test]
fn the_norm_holds_the_sum_over_sequences() {
    on_large_stack(|budget| {
        for (quiver, scale) in shapes().iter().zip([1.0, 1.01, 0.9, 1.5, 1.0]) {
            let mut tensors = random_tensors(quiver, 2);
            tensors.iter_mut().flatten().for_each(|entry| *entry *= scale);
            let network = with_floats(quiver, &tensors);
            let squares = certified(&network, &all_sequences(quiver), budget).into_iter().map(|z| z.abs_squared(128));
            let (sum, norm) =
                (squares.reduce(|a, b| a.add(&b, 128)).unwrap(), network.certify(true, budget).unwrap().squared_norm());
            assert!(norm.encloses(&sum));
            assert!(scale != 1.0 || norm.bounds_f64().1 < 1.0 + 1e-13);
        }
    });
}

#[test]
fn cancellation_is_told_from_a_tiny_probability() {
    on_large_stack(|budget| {
        let likelihood = |network: Network, text| {
            let corpus = network.alphabet().corpus(text, 1, budget).unwrap();
            network.likelihood(&corpus, &network.certify(false, budget).unwrap(), budget).unwrap()
        };
        assert!(matches!(
            likelihood(interferometer("1/sqrt(2)"), "y\nx\nx"),
            Likelihood::Impossible { count: 2, line: 2, .. }
        ));
        let mut tilted = interferometer("1/sqrt(2)");
        tilted.tensors[0][0] = Entry::parse("(1 + 10^-200)/sqrt(2)", budget).unwrap();
        let Likelihood::Finite { total, divergence, .. } = likelihood(tilted, "y\nx") else { panic!("it is possible") };
        assert!((total.mid_f64() + 400.0 * 10f64.ln() + 4f64.ln()).abs() < 1e-9);
        assert!((divergence.mid_f64() - 200.0 * 10f64.ln()).abs() < 1e-9);
    });
}

#[test]
fn floats_balls_and_claims_agree() {
    on_large_stack(|budget| {
        for quiver in &shapes() {
            let (tensors, sequences) = (random_tensors(quiver, 3), all_sequences(quiver));
            let network = with_floats(quiver, &tensors);
            let (floats, _) =
                Kernel::new(quiver, budget).unwrap().amplitudes(&tensors, &sequences.concat(), budget).unwrap();
            let whole = network.evaluate(Demand { exact: false, precision: Precision::Enclosed(20) }, budget).unwrap();
            for ((ball, (float, twos)), entry) in
                certified(&network, &sequences, budget).iter().zip(floats).zip(whole.entries)
            {
                assert!(ball.overlaps(&entry.ball) && (middle(ball) - float * 2f64.powi(twos as i32)).norm() < 1e-14);
            }
        }
    });
}

#[test]
fn gradients_match_certified_differences() {
    on_large_stack(|budget| {
        let (mut random, step) = (Rng::with_seed(4), 2f64.powi(-30));
        // The long ones are rescaled, and their probabilities are beyond doubles.
        for quiver in shapes().iter().chain(&[Shape::Chain.quiver(400, 9, 2), Shape::Mera.quiver(19, 2, 2)]) {
            let sizes = quiver.sizes(quiver.outputs());
            let sequences: Vec<Vec<u32>> =
                (0..3).map(|_| sizes.iter().map(|&size| random.u32(..size as u32)).collect()).collect();
            let (tensors, weights) = (random_tensors(quiver, 4), [1.0, 2.0, 3.0]);
            let kernel = Kernel::new(quiver, budget).unwrap();
            let (gradient, _) = kernel.gradient(&tensors, &sequences.concat(), &weights, budget).unwrap();
            let logs = |tensors: &Tensors| {
                let amplitudes = certified(&with_floats(quiver, tensors), &sequences, budget).into_iter();
                amplitudes.map(|z| Ball::real(z.abs_squared(128)).apply(Function::Log, 128)).collect::<Vec<_>>()
            };
            let (floats, _) = kernel.log_probabilities(&tensors, &sequences.concat(), budget).unwrap();
            assert!(floats.iter().zip(logs(&tensors)).all(|(float, log)| (float - middle(&log).re).abs() < 1e-9));
            let draw = |_| Complex64::new(random.f64() - 0.5, random.f64() - 0.5);
            let direction: Vec<Complex64> = (0..quiver.entries()).map(draw).collect();
            let [ahead, behind] = [step, -step].map(|step| {
                let mut moved = tensors.clone();
                moved.iter_mut().flatten().zip(&direction).for_each(|(entry, towards)| *entry += step * towards);
                logs(&moved)
            });
            let rises = ahead.iter().zip(&behind).map(|(a, b)| middle(&a.sub(b, 128)).re / (2.0 * step));
            let expected: f64 = rises.zip(weights).map(|(rise, weight)| rise * weight).sum();
            let found: f64 = gradient.iter().flatten().zip(&direction).map(|(slope, to)| (slope.conj() * to).re).sum();
            assert!((found - expected).abs() < 1e-4 * expected.abs().max(1.0), "{found} and {expected}");
        }
    });
}

#[test]
fn sample_frequencies_match_certified_probabilities() {
    const COUNT: usize = 20_000;
    on_large_stack(|budget| {
        for (quiver, prefix) in
            shapes().iter().flat_map(|quiver| [&[][..], &[1], &[0, 1, 1]].map(|prefix| (quiver, prefix)))
        {
            let network = random_network(quiver, 6);
            let samples = Sampler::new(&network, prefix, 7, budget).unwrap().draw(COUNT, budget).unwrap();
            let mut cells: Vec<_> = all_sequences(quiver).into_iter().zip(probabilities(&network, budget)).collect();
            cells.retain(|cell| cell.0.starts_with(prefix));
            let (total, mut chi_squared) = (cells.iter().map(|cell| cell.1).sum::<f64>(), 0.0);
            for (sequence, probability) in &cells {
                let (seen, expected) =
                    (samples.iter().filter(|&sample| sample == sequence).count(), COUNT as f64 * probability / total);
                chi_squared += (seen as f64 - expected).powi(2) / expected;
            }
            let freedom = cells.len() as f64 - 1.0;
            assert!(chi_squared < freedom + 5.0 * (2.0 * freedom).sqrt() + 2.0, "{chi_squared} for {freedom}");
            assert!(samples.iter().all(|sample| sample.starts_with(prefix)));
            let mut again = Sampler::new(&network, prefix, 7, budget).unwrap();
            assert_eq!([again.draw(3, budget).unwrap(), again.draw(9, budget).unwrap()].concat(), samples[..12]);
        }
        let refusal = |corner, prefix: &[u32]| Sampler::new(&interferometer(corner), prefix, 0, budget).err();
        assert_eq!(refusal("1/sqrt(2)", &[0]), Some(Unsampled::Invalid("the prefix has probability zero".into())));
        assert!(matches!(refusal("1", &[]), Some(Unsampled::Invalid(reason)) if reason.contains("\"mix\"")));
    });
}

#[test]
fn layers_compose_and_the_flow_keeps_expectations() {
    on_large_stack(|budget| {
        let network = rounded(&Shape::Mera.quiver(3, 2, 2), budget);
        let quiver = network.quiver();
        assert_eq!(quiver.layers().unwrap(), [[0], [1], [2]]);
        let matrix = [Entry::ONE, Entry::parse("i", budget).unwrap(), Entry::ZERO, Rational::from(3).into()];
        let operator = Network::operator(&[2, 2, 2], &[1], matrix.into()).unwrap();
        let expectation = exact(&network.pull_up(&operator).unwrap(), budget);
        for cut in [1, 2] {
            let (state, below) = (network.between(0, cut).unwrap(), network.between(cut, 3).unwrap());
            assert_eq!(exact(&state.then(&below).unwrap(), budget), exact(&network, budget));
            let pulled = below.pull_up(&operator).unwrap();
            assert_eq!(exact(&state.pull_up(&pulled).unwrap(), budget), expectation);
            assert_eq!(exact(&network.pull_up(&below.push_down(&pulled).unwrap()).unwrap(), budget), expectation);
        }
        assert_ne!(exact(&network.pull_up(&operator.adjoint()).unwrap(), budget), expectation);
        assert!(network.then(&network).is_err());
    });
}

#[test]
fn dimensions_are_those_of_known_spaces() {
    let moduli = |quiver: Quiver| quiver.dimensions().moduli;
    assert_eq!(Shape::Chain.quiver(1, 5, 3).dimensions(), Dimensions { parameters: 9, moduli: 8 });
    // With full bonds a chain or a tree makes every state, and with none every product state.
    assert_eq!(moduli(Shape::Chain.quiver(2, 3, 3)), 2 * (9 - 1));
    assert_eq!(moduli(Shape::Tree.quiver(4, 2, 4)), 2 * (16 - 1));
    assert_eq!(moduli(Shape::Tree.quiver(7, 3, 1)), 3 * 2 * (9 - 1) + 2 * (3 - 1));
}

#[test]
fn a_known_network_is_learned_back() {
    on_large_stack(|budget| {
        for shape in [Shape::Chain, Shape::Tree, Shape::Mera] {
            let source = random_network(&shape.quiver(4, 2, 2), 8);
            let samples = Sampler::new(&source, &[], 9, budget).unwrap().draw(10_000, budget).unwrap();
            let text: String = samples.iter().map(|sample| source.alphabet().decode(sample) + "\n").collect();
            let corpus = source.alphabet().corpus(&text, 4, budget).unwrap();
            let fitted = fit(&corpus, 2, &Settings::new(shape, 2), budget, &drop).unwrap();
            assert!(fitted.tree.is_none_or(|tree| fitted.scores.training > tree.training - 1e-12));
            let learned = fitted.network(source.alphabet(), true, budget).unwrap();
            let pairs = probabilities(&source, budget).into_iter().zip(probabilities(&learned, budget));
            let divergence: f64 = pairs.map(|(p, q)| p * (p / q).ln()).sum();
            assert!(divergence < 0.01, "{shape:?}: {divergence}");
        }
    });
}
