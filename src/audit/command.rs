//! Someone's program, run by the shell on a file of inputs.

use super::Refusal;
use crate::array::{self, Floats};
use crate::budget::Budget;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use sysinfo::{Pid, ProcessesToUpdate, System};

const PLACES: [(&str, &str); 2] = [("{inputs}", "CERTENSOR_INPUTS"), ("{outputs}", "CERTENSOR_OUTPUTS")];
/// How much of the end of a failed command's messages is shown.
const TAIL_BYTES: u64 = 1500;

/// What the command writes for these rows.
pub fn outputs(command: &str, rows: &Floats, budget: &Budget) -> Result<Floats, Refusal> {
    if let Some((place, _)) =
        PLACES.iter().find(|(place, variable)| !command.contains(place) && !command.contains(variable))
    {
        return Err(format!("the command has no {place}; write it like 'python mine.py {{inputs}} {{outputs}}'").into());
    }
    let trouble = |error: io::Error| format!("cannot run the command: {error}");
    let folder = tempfile::Builder::new().prefix("certensor-").tempdir().map_err(trouble)?;
    let [inputs, outputs, log] = ["inputs.npy", "outputs.npy", "log"].map(|name| folder.path().join(name));
    array::save(&inputs, &rows.shape, &Vec::from_iter(rows.entries()), rows.im.is_none()).map_err(trouble)?;
    let messages = File::create(&log).map_err(trouble)?;
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(script(command)).env(PLACES[0].1, &inputs).env(PLACES[1].1, &outputs);
    shell.stdin(Stdio::null()).stdout(messages.try_clone().map_err(trouble)?).stderr(messages);
    let failure = match finish(shell.spawn().map_err(trouble)?, budget).map_err(trouble)? {
        None => "did not finish in time and was stopped (see --timeout)".to_owned(),
        Some(status) if !status.success() => format!("failed ({status})"),
        Some(_) if !outputs.exists() => "wrote nothing to {outputs}".to_owned(),
        Some(_) => {
            return array::read_floats(&outputs, budget).map_err(|error| match error.stop() {
                Some(stop) => stop.clone().into(),
                None => format!("cannot load the command's outputs: {}", error.reason).into(),
            });
        }
    };
    let tail = tail(&log).unwrap_or_default();
    Err(format!("the command {failure}{}{}", if tail.is_empty() { "" } else { ". It said:\n" }, tail).into())
}

/// The command with each place as a reference to its variable, quoted to suit where it stands. The shell never parses a
/// path, whatever characters it has.
fn script(command: &str) -> String {
    let (mut script, mut rest, mut quote) = (String::new(), command, None);
    while let Some(next) = rest.chars().next() {
        if let Some((place, variable)) = PLACES.iter().find(|(place, _)| rest.starts_with(place)) {
            let (before, after) = match quote {
                None => ("\"", "\""),
                Some('"') => ("", ""),
                Some(_) => ("'\"", "\"'"),
            };
            script += &format!("{before}${{{variable}}}{after}");
            rest = &rest[place.len()..];
            continue;
        }
        let is_escape = next == '\\' && quote != Some('\'');
        let length = rest.chars().take(1 + usize::from(is_escape)).map(char::len_utf8).sum();
        if matches!(next, '\'' | '"') && quote.is_none_or(|open| open == next) {
            quote = quote.xor(Some(next));
        }
        script += &rest[..length];
        rest = &rest[length..];
    }
    script
}

/// The child's status, or none if it had to be stopped.
fn finish(mut child: Child, budget: &Budget) -> io::Result<Option<ExitStatus>> {
    while budget.poll().is_ok() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    // It shares our process group, so that an interrupt reaches it. Its descendants must be found one by one.
    if let Ok(mut system) = System::new() {
        system.refresh_processes(ProcessesToUpdate::All, true);
        let mut family = vec![Pid::from_u32(child.id())];
        while let Some(parent) = family.pop() {
            family
                .extend(system.processes().iter().filter(|(_, each)| each.parent() == Some(parent)).map(|(&id, _)| id));
            _ = system.process(parent).map(|process| process.kill());
        }
    }
    child.kill()?;
    child.wait().map(|_| None)
}

fn tail(log: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(fs::metadata(log)?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_arrives_whole_however_its_place_is_quoted() {
        let path = "/a b/it's \"$HOME\" `x`;*";
        let command = r#"printf '[%s]' {inputs} "{inputs}" '{inputs}' --at={inputs}.x "it's {inputs}" \' {inputs}"#;
        let output = Command::new("sh").arg("-c").arg(script(command)).env(PLACES[0].1, path).output().unwrap();
        let expected = format!("[{path}][{path}][{path}][--at={path}.x][it's {path}]['][{path}]");
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    }
}
