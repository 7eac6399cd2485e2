//! A certificate as a few lines for a reader.

use crate::readable;
use certensor_kernel::{Claim, Rule, Step};

/// The most lines after the first.
const MAX_LINES: usize = 12;

fn sentence(step: &Step) -> String {
    let hints = || Vec::from_iter(step.hints.iter().map(readable));
    match (step.rule, &hints()[..]) {
        (Rule::Enclose, [bits]) => format!("compare enclosures of {bits} bits"),
        (Rule::Cases, [truth]) => format!("take the cases `{truth}` and its opposite"),
        (Rule::Have, [truth]) => format!("show `{truth}`, and use it"),
        (Rule::Substitute, [name, value]) => format!("put `{value}` for `{name}`"),
        (Rule::Fact, [name, _, _, _, ..]) => format!("use the fact `{name}`"),
        (Rule::Fact, [name, values @ ..]) => format!("use the fact `{name}` at `{}`", values.join(", ")),
        (Rule::Squares, _) => "sum the squared differences over all cases, by contraction".to_owned(),
        (Rule::Separator, [_, cut @ ..]) => {
            format!("bound the rank by {} summed indices that part the rows from the columns", cut.len())
        }
        (Rule::Automaton, [size, ..]) => {
            format!(
                "read it as an automaton for every `{size}`, and give a space that each site keeps and on which it is 0"
            )
        }
        (Rule::Windows, [_, energy, gap, ..]) if gap == "0" => {
            format!("write the operator less `{energy}` as a sum of positive windows")
        }
        (Rule::Windows, [_, energy, gap, ..]) => {
            format!("write `x @ x - ({gap})*x` as a sum of positive windows, for the operator less `{energy}` as `x`")
        }
        (Rule::Eigenvector, [_, value, amplitude]) => format!("show that `{amplitude}` has the eigenvalue `{value}`"),
        (rule, _) => format!("apply the rule `{rule}`"),
    }
}

/// The case that a certificate starts from, and then its steps. What is done several times is said once.
pub fn summary(claim: &Claim, certificate: &Step) -> Vec<String> {
    let case = Vec::from_iter(
        claim.names().into_iter().zip(&certificate.hints).map(|(name, value)| format!("{name} = {}", readable(value))),
    );
    let mut lines =
        Vec::from_iter((!case.is_empty() || certificate.rule == Rule::Never).then(|| match certificate.rule {
            Rule::Never => "for all values of the names of `exists`, find a case in which the rest is false".to_owned(),
            Rule::Theorem => format!("there is a case, `{}`", case.join(", ")),
            _ => format!("take the case `{}`", case.join(", ")),
        }));
    let (mut pending, mut unsaid) = (Vec::from_iter(certificate.then.iter().rev()), 0);
    let mut has_evaluated = false;
    while let Some(step) = pending.pop() {
        pending.extend(step.then.iter().rev());
        match step.rule {
            // These stand between all others.
            Rule::Evaluate => has_evaluated = true,
            Rule::Split => {}
            _ if lines.len() > MAX_LINES => unsaid += 1,
            _ => {
                let line = sentence(step);
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
    }
    lines.extend((unsaid > 0).then(|| format!("take {unsaid} more such steps")));
    lines.extend(has_evaluated.then(|| "compare exact normal forms".to_owned()));
    lines
}
