//! The progress and the result of `fit`.

use super::json;
use super::text::counted;
use crate::isometric::{Alphabet, Corpus, Fitted, Progress, Scores, Settings, Shape};
use serde::Serialize;

fn name(shape: Shape) -> &'static str {
    match shape {
        Shape::Chain => "mps",
        Shape::Tree => "tree",
        Shape::Mera => "mera",
    }
}

fn scores(Scores { training, held_out }: &Scores) -> String {
    format!("training {training:.4}{}", held_out.map(|score| format!(", held-out {score:.4}")).unwrap_or_default())
}

/// One line.
pub fn progress(progress: &Progress) -> String {
    let start = if progress.start > 1 { format!(", start {}", progress.start) } else { String::new() };
    format!("{}{start}, step {}: log-likelihood {}", name(progress.shape), progress.step, scores(&progress.scores))
}

/// A line for each finding.
pub fn text(fitted: &Fitted, settings: &Settings, alphabet: &Alphabet, corpus: &Corpus) -> String {
    let score = |score: f64, lines| format!("log-likelihood {score:.4} nats a line, on {}", counted(lines, "line"));
    let is_bare = settings.shape == Shape::Mera && fitted.tree.is_none();
    let shape = if is_bare { "tree (no level has room for a disentangler)" } else { name(settings.shape) };
    let held_out = fitted.scores.held_out.map(|held_out| score(held_out, fitted.lines[1]));
    let stop = if fitted.converged { "when it no longer improved" } else { "when its work ran out (see --effort)" };
    let rows = [
        ("model", Some(format!("{shape} of length {}, {} entries", corpus.length, fitted.quiver.entries()))),
        ("symbols", Some(super::network::symbols(alphabet))),
        (
            "too long",
            Some(corpus.too_long.len()).filter(|&count| count > 0).map(|count| counted(count, "line") + " left out"),
        ),
        ("from tree", fitted.tree.as_ref().map(|tree| format!("log-likelihood {}", scores(tree)))),
        ("training", Some(score(fitted.scores.training, fitted.lines[0]))),
        ("held-out", held_out.or(Some("no lines (see --holdout)".into()))),
        ("stopped", Some(stop.into())),
    ];
    rows.into_iter().filter_map(|(label, value)| Some(format!("{label:9}  {}\n", value?))).collect()
}

#[derive(Serialize)]
struct Fit {
    converged: bool,
    entries: u128,
    length: usize,
    lines: Lines,
    log_likelihood: Likelihoods,
    schema: u32,
    shape: &'static str,
    symbols: usize,
    tree: Option<Likelihoods>,
}

#[derive(Serialize)]
struct Lines {
    held_out: usize,
    too_long: usize,
    training: usize,
}

#[derive(Serialize)]
struct Likelihoods {
    held_out: Option<f64>,
    training: f64,
}

/// One object.
pub fn json(fitted: &Fitted, settings: &Settings, alphabet: &Alphabet, corpus: &Corpus) -> String {
    let likelihoods = |Scores { training, held_out }| Likelihoods { held_out, training };
    json::line(&Fit {
        converged: fitted.converged,
        entries: fitted.quiver.entries(),
        length: corpus.length,
        lines: Lines { held_out: fitted.lines[1], too_long: corpus.too_long.len(), training: fitted.lines[0] },
        log_likelihood: likelihoods(fitted.scores),
        schema: json::SCHEMA,
        shape: name(settings.shape),
        symbols: alphabet.symbols().len(),
        tree: fitted.tree.map(likelihoods),
    })
}
