//! Feeds libFuzzer's inputs to the reader that `READER` names. It may refuse or accept, but never panic or hang.

#![no_main]

use certensor::budget::Budget;
use certensor::isometric::{Alphabet, Corpus, Unit};
use certensor::syntax::Program;
use certensor::{array, model};
use std::env;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;
use tempfile::NamedTempFile;

static READER: LazyLock<fn(&Path, &Budget)> = LazyLock::new(|| match env::var("READER").as_deref() {
    Ok("claims") => claims,
    Ok("arrays" | "tables") => arrays,
    Ok("weights" | "json") => models,
    Ok("text") => text,
    _ => panic!("set READER to claims, arrays, tables, weights, json or text"),
});
static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Emptying the file first would make some file systems wait for the disk.
    FILE.as_file().write_all_at(bytes, 0).and_then(|()| FILE.as_file().set_len(bytes.len() as u64)).unwrap();
    READER(FILE.path(), &Budget::new(Duration::from_millis(50), 64 << 20));
});

fn claims(path: &Path, _: &Budget) {
    if let Err(errors) = Program::load(path, &[]) {
        assert!(!errors.to_string().is_empty());
    }
}

fn arrays(path: &Path, budget: &Budget) {
    let _ = array::load(path, None, budget);
    if let Ok(floats) = array::read_floats(path, budget) {
        assert_eq!(floats.entries().len(), floats.shape.iter().product::<usize>());
    }
}

fn models(path: &Path, budget: &Budget) {
    let Ok(model::Loaded { model, .. }) = model::read(path, &Default::default(), budget) else { return };
    if model.visible().len() < 100 && model.entries().count() < 100 {
        Program::from_source("model.claims", &model.to_claims(), &[]).unwrap();
        let written = model::Model::from_json(&model.to_json(), budget);
        assert!(budget.poll().is_err() || written.unwrap().visible() == model.visible());
    }
}

fn text(path: &Path, budget: &Budget) {
    let Ok(text) = Corpus::read_text(path, budget) else { return };
    for unit in [Unit::Characters, Unit::Words] {
        let Ok(alphabet) = Alphabet::of_text(&text, unit, 4) else { continue };
        let Ok(corpus) = alphabet.corpus(&text, 4, budget) else { continue };
        for sequence in corpus.sequences() {
            assert!(!alphabet.decode(sequence).is_empty());
        }
    }
}
