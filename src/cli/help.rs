//! The examples under each command's help, and completions for shells.

use super::console::Console;
use super::{Arguments, Refusal};
use crate::report::Status;
use crate::syntax::is_claims_file;
use clap::CommandFactory;
use clap::builder::Styles;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use std::ffi::OsString;

/// What each does, and its arguments.
const EXAMPLES: &[(&str, &str)] = &[
    ("Check every claims file under proofs/", "check"),
    ("Check one claim with another value of a `let`", "check paper.claims --only eq19 --set N=8"),
    ("Check a quarter of the claims, and annotate a pull request", "check proofs --shard 2/4 --format github"),
    ("Accept only what the kernel rechecks, and keep its proofs", "check proofs --strict --certify proofs.json"),
    ("Follow those proofs again, with no search", "verify proofs --certificates proofs.json"),
    ("Print an exact value", "eval 'exp(pi*i/3)'"),
    ("Enclose a value that a file defines", "eval 'fidelity(8, 0.1)' --with proofs/fidelity.claims --digits 30"),
    ("Save the nearest doubles for a test", "eval '[sqrt(k) for k in range(4)]' --out roots.npy"),
    ("Write one page to read or to attach to a paper", "report proofs --html report.html"),
    ("Write snapshots to commit", "report proofs --out snapshots"),
    ("Fail if a verdict or a tensor has changed", "report proofs --out snapshots --check"),
    ("Audit saved log-amplitudes", "audit --model rbm.mpack --inputs states.npy --outputs logpsi.npy"),
    (
        "Audit a program on inputs that provoke faults",
        "audit --model rbm.mpack --run 'python mine.py {inputs} {outputs}'",
    ),
    (
        "Audit local energies",
        "audit --model rbm.mpack --of local-energy --with ising.claims --hamiltonian H --inputs s.npy --outputs e.npy",
    ),
    ("Audit a sparse Hamiltonian, for CI", "audit --with ising.claims --hamiltonian H --outputs H.npz --format junit"),
    ("Describe a NetKet machine, and draw it", "inspect rbm.mpack --svg rbm.svg"),
    ("Certify the energy and the entropies of a DMRG state", "inspect mps.npz --with ising.claims --hamiltonian H"),
    ("Describe a ring of one tensor, for a script", "inspect tensor.npy --sites 12 --format json"),
    ("Make an exact RBM of a ring of one tensor", "convert tensor.npy --sites 12 --to rbm --out rbm.json"),
    ("Follow the paper's route", "convert mps.npz --to rbm --method paper --epsilon 1e-9 --out rbm.json"),
    ("Make an MPS of a short-ranged RBM, with its ranks", "convert rbm.json --to mps --out mps.json"),
    ("Write the nearest doubles, for NumPy", "convert rbm.json --to mps --out mps.npz"),
    ("Define amplitude(s) for `eval` and for claims", "convert rbm.json --to claims --out rbm.claims"),
    ("Certify a language model, and score lines that it has not seen", "inspect words.json --data test.txt"),
    ("Learn a chain from a list of words", "fit words.txt --shape mps --length 8 --bond 16 --out words.json"),
    (
        "Learn sentences with an exactly isometric tree",
        "fit lines.txt --words --exact --shape tree --length 6 --bond 8 --out tree.json",
    ),
    ("Draw the same twenty words on each run", "sample words.json --count 20 --seed 1"),
    ("Complete a word", "sample words.json --prefix un"),
    ("Start here, with a workflow for GitHub Actions", "init"),
    ("Start in another folder, for GitLab", "init paper --ci gitlab --git https://example.org/certensor.git"),
    ("Bash", "completions bash > ~/.local/share/bash-completion/completions/certensor"),
    ("Zsh, with ~/.zfunc in $fpath", "completions zsh > ~/.zfunc/_certensor"),
    ("Fish", "completions fish > ~/.config/fish/completions/certensor.fish"),
];

/// The command line, with its examples.
pub(super) fn command() -> clap::Command {
    let of =
        |name: &str| EXAMPLES.iter().filter(|example| example.1.split(' ').next() == Some(name)).collect::<Vec<_>>();
    let heading = |words: &str| format!("{0}{words}:{0:#}", Styles::default().get_header());
    let listed = |examples: &[&(&str, &str)]| {
        let lines = examples.iter().map(|(purpose, line)| format!("\n  # {purpose}\n  certensor {line}"));
        heading("Examples") + &lines.collect::<String>()
    };
    let first: Vec<_> = ["init", "check", "eval", "report"].iter().map(|name| of(name)[0]).collect();
    let command = Arguments::command().after_help(format!(
        "{}\n\n{}\n{EXIT_CODES}",
        listed(&first),
        heading("Exit codes (the first that applies)")
    ));
    command.mut_subcommands(|command| match &of(command.get_name())[..] {
        [] => command,
        examples => command.after_help(listed(examples)),
    })
}

/// Adds the likely fix for two slips of newcomers.
pub(super) fn with_tip(mut usage: clap::Error, words: &[OsString]) -> clap::Error {
    let tip = match usage.kind() {
        ErrorKind::InvalidSubcommand if words.iter().any(|word| is_claims_file(word.as_ref())) => {
            "to check a file, write `certensor check FILE`"
        }
        ErrorKind::UnknownArgument if words.get(1).is_some_and(|word| word == "eval") => {
            "put the expression in quotes, as in `certensor eval '1 + 2'`, and any options after it"
        }
        _ => return usage,
    };
    if usage.get(ContextKind::SuggestedArg).or(usage.get(ContextKind::SuggestedSubcommand)).is_none() {
        usage.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    usage
}

const EXIT_CODES: &str = "  2  wrong usage, unreadable input, a claim in error, or nothing to check
  1  a claim is opposite to what its file says, an audit failed, or a snapshot differs or is stale
  3  a claim or an audited row is undecided, or a value could not be had within the budget
  0  everything is as stated";

#[derive(clap::Args)]
pub(super) struct Completions {
    /// The shell that is to read the script
    shell: clap_complete::Shell,
}

pub(super) fn completions(options: &Completions, console: &Console) -> Result<Status, Refusal> {
    // Written straight to a closed pipe, the script would end in a panic.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command(), env!("CARGO_PKG_NAME"), &mut script);
    console.print_as_is(&String::from_utf8(script)?);
    Ok(Status::AsStated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in command().get_subcommands() {
            assert!(command.get_after_help().is_some(), "`{}` has no example", command.get_name());
        }
        for (_, line) in EXAMPLES {
            let words = shlex::split(&format!("certensor {}", line.split(" > ").next().unwrap())).unwrap();
            command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
