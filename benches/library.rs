//! Times each kind of call of the Rust API at two sizes, on one thread and with the system's allocator.

use certensor::{Audit, Claims, Engine, Error, Floats, Limits, Model, ModelOptions, Status};
use cpu_time::ProcessTime;
use std::num::NonZero;

const SPINS: usize = 30;

type Job = fn(&Engine, usize) -> Result<(), Error>;

fn check(engine: &Engine, text: String) -> Result<(), Error> {
    assert_eq!(engine.check(&Claims::text(text))?.status(), Status::AsStated);
    Ok(())
}

fn rbm(engine: &Engine, hidden: usize) -> Result<Model, Error> {
    let weights: Vec<f64> = (0..SPINS * hidden).map(|k| (k as f64).sin() / 8.0).collect();
    let weights = Floats { shape: vec![SPINS, hidden], ..weights.into() };
    let biases = [("a".into(), vec![0.1; SPINS].into()), ("b".into(), vec![0.2; hidden].into())];
    engine.model(biases.into_iter().chain([("W".into(), weights)]).collect(), &ModelOptions::default())
}

const JOBS: [(&str, usize, Job); 6] = [
    ("n calls of check", 300, |engine, n| (0..n).try_for_each(|_| check(engine, "claim c: 1 < 2".into()))),
    ("a ring of n spins", 1000, |engine, n| {
        let sum = format!("sum(2^sum(s[k]*s[(k + 1) % {n}] for k in range({n})) for s in {{1, -1}}^{n})");
        check(engine, format!("claim c: {sum} == (5/2)^{n} + (3/2)^{n}"))
    }),
    ("a series of n terms", 10_000, |engine, n| {
        engine.enclose(&Claims::text("").expression(&format!("sum(cos(k)/(k + 1) for k in range({n}))"))?, 30).map(drop)
    }),
    ("a model of 30 x n", 300, |engine, n| rbm(engine, n).map(drop)),
    ("n amplitudes of an RBM", 30_000, |engine, n| {
        let spins: Vec<i8> = (0..n * SPINS).map(|k| if (k * k / 7) % 3 == 0 { 1 } else { -1 }).collect();
        engine.log_amplitudes(&rbm(engine, 60)?, &spins).map(drop::<Vec<f64>>)
    }),
    ("an audit of an RBM of 30 x n", 20, |engine, n| {
        let model = rbm(engine, n)?;
        let program = |inputs: &Floats| Ok(engine.log_amplitudes::<f64>(&model, &inputs.re).unwrap().into());
        assert_eq!(engine.audit(&Audit::of_model(&model), program)?.status(), Status::AsStated);
        Ok(())
    }),
];

fn main() -> Result<(), Error> {
    let engine = Engine::new(Limits { jobs: NonZero::new(1), ..Limits::default() });
    println!("| Job | n | Seconds at n | At 10 n |\n| --- | --- | --- | --- |");
    for (name, n, job) in JOBS {
        let seconds = |n| {
            let start = ProcessTime::now();
            job(&engine, n).map(|()| start.elapsed().as_secs_f64())
        };
        println!("| {name} | {n} | {:.3} | {:.3} |", seconds(n)?, seconds(10 * n)?);
    }
    Ok(())
}
