//! Seeded damage to good files. A reader may refuse or accept, but never panics.

use crate::support::{folder, on_large_stack, root};
use certensor::budget::Budget;
use certensor::syntax::{Program, Role};
use certensor::{array, decide, model};
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

const PIECES: &str = "0 1 -1 2^64 1e308 18446744073709551615 4294967296 ( ) [ ] { } , : \" # \n \r \t \0 . e j ^ @ == if else \
                      for in where sum( range( [] nan inf null π − \u{feff} \u{2028} 𝔸";

/// Changes, inserts, copies or cuts a few bytes. Half of the changes fall near the start, where headers are.
fn damaged(mut bytes: Vec<u8>, random: &mut TestRng) -> Vec<u8> {
    let pieces: Vec<_> = PIECES.split(' ').collect();
    for _ in 0..random.random_range(1..=3) {
        let end = if random.random_bool(0.5) { bytes.len() } else { bytes.len().min(160) };
        let at = random.random_range(0..=end);
        let span = at..bytes.len().min(at + random.random_range(0..8));
        let from = random.random_range(0..=bytes.len());
        let new: Vec<u8> = match random.random_range(0..6) {
            0 => span.clone().map(|_| random.random()).collect(),
            1 => vec![[0, 0x7f, 0xff][random.random_range(0..3)]; span.len()],
            2 => bytes[from..].iter().take(24).copied().collect(),
            3 => Vec::new(),
            _ => pieces[random.random_range(0..pieces.len())].into(),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// Tries `read` on damaged copies of the originals. It says whether it accepted one, and both answers must occur.
fn survives(originals: &[Vec<u8>], count: u64, read: impl Fn(&[u8], &Budget) -> bool + Sync) {
    let (mut accepted, mut panics) = (0, Vec::new());
    let seeds = crate::support::seeds(count);
    on_large_stack(|| {
        for seed in seeds.clone() {
            let bytes = damaged(originals[seed as usize % originals.len()].clone(), &mut crate::support::random(seed));
            match catch_unwind(AssertUnwindSafe(|| read(&bytes, &Budget::new(Duration::from_millis(50), 1 << 28)))) {
                Ok(is_accepted) => accepted += usize::from(is_accepted),
                Err(_) => panics.push(format!("seed {seed}: {:.600}", bytes.escape_ascii().to_string())),
            }
        }
    });
    println!("{} cases: {accepted} accepted, {} panics", seeds.clone().count(), panics.len());
    assert!(panics.is_empty(), "{}", panics.join("\n"));
    assert!(0 < accepted && accepted < seeds.count());
}

fn files_under(path: &Path) -> Vec<Vec<u8>> {
    let Ok(entries) = fs::read_dir(path) else { return vec![fs::read(path).unwrap()] };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files_under(path)).collect()
}

#[test]
fn claims() {
    let mut originals: Vec<_> =
        (0..600).map(|seed| crate::generator::Generator::new(seed).finite_claim().into_bytes()).collect();
    originals.extend((0..300).map(|seed| crate::laws::PARAMETERS.claims(seed).true_one.into_bytes()));
    originals.extend((0..100).map(|seed| crate::laws::LENGTHS.claims(seed).true_one.into_bytes()));
    originals.extend(files_under(&root().join("tests/claims")));
    survives(&originals, 2000, |bytes, budget| {
        match Program::from_source("a.claims", &String::from_utf8_lossy(bytes), &[]) {
            Ok(program) => {
                let mut claims = program.statements().iter().filter(|statement| statement.role != Role::Show);
                claims.next_back().map(|claim| decide::check(&program, claim, budget)).is_some()
            }
            Err(errors) => errors.to_string().is_empty(),
        }
    });
}

#[test]
fn arrays_and_models() {
    let mut originals = ["tests/models", "examples"].map(|path| files_under(&root().join(path))).concat();
    originals
        .extend(["# x\n1.5, (1+2j)\n3e0, -inf\n", "a;b\n1,5;2,5\n", "1\n1\n(0,0)\n(0.5,1)\n(1,0)\n"].map(Vec::from));
    let folder = folder(&[]);
    let path = folder.path().join("file");
    survives(&originals, 2000, |bytes, budget| {
        fs::write(&path, bytes).unwrap();
        let model = model::read(&path, &Default::default(), budget);
        model.is_ok() | array::read_floats(&path, budget).is_ok() | array::load(&path, None, budget).is_ok()
    });
}
