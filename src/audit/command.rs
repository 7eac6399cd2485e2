//! Someone's program, run by the shell on a file of inputs.

use super::Refusal;
use crate::array::{self, Floats};
use crate::budget::Budget;
use npyz::WriterBuilder;
use std::fs::File;
use std::io::{self, BufWriter, PipeReader, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

const PLACES: [(&str, &str); 2] = [("{inputs}", "CERTENSOR_INPUTS"), ("{outputs}", "CERTENSOR_OUTPUTS")];
/// How much of the end of a command's messages is kept.
const TAIL_BYTES: usize = 1500;
/// How long the last messages are waited for. A process that could not be ended keeps their pipe open.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// What the command writes for these rows. Nothing that it started is left running.
pub fn outputs(command: &str, rows: &Floats, budget: &Budget) -> Result<Floats, Refusal> {
    if let Some((place, _)) =
        PLACES.iter().find(|(place, variable)| !command.contains(place) && !command.contains(variable))
    {
        return Err(format!("the command has no {place}; write it like 'python mine.py {{inputs}} {{outputs}}'").into());
    }
    let trouble = |error: io::Error| format!("cannot run the command: {error}");
    let folder = tempfile::Builder::new().prefix("certensor-").tempdir().map_err(trouble)?;
    let watchdog = Watchdog::new(folder.path()).map_err(trouble)?;
    let [inputs, outputs] = ["inputs.npy", "outputs.npy"].map(|name| folder.path().join(name));
    save(&inputs, rows).map_err(trouble)?;
    let (log, messages) = io::pipe().map_err(trouble)?;
    let tail = keep_tail(log).map_err(trouble)?;
    let mut shell = shell(&script(command), watchdog.0.id());
    shell.env(PLACES[0].1, &inputs).env(PLACES[1].1, &outputs);
    shell.stdin(Stdio::null()).stdout(messages.try_clone().map_err(trouble)?).stderr(messages);
    let mut child = shell.spawn().map_err(trouble)?;
    drop(shell);
    let status = wait(&mut child, budget).map_err(trouble)?;
    let failure = match status {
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
    drop(watchdog);
    child.kill().and_then(|()| child.wait()).map_err(trouble)?;
    let tail = tail();
    let reason = format!("the command {failure}{}{tail}", if tail.is_empty() { "" } else { ". It said:\n" });
    Err(if status.is_none() { Refusal::Overdue(reason) } else { Refusal::Input(reason) })
}

/// Rows with no float type are written as `int8`.
fn save(path: &Path, rows: &Floats) -> io::Result<()> {
    if rows.float.is_some() {
        return array::save(path, &rows.shape, &Vec::from_iter(rows.entries()), rows.im.is_none());
    }
    let (shape, file) = (Vec::from_iter(rows.shape.iter().map(|&size| size as u64)), File::create_new(path)?);
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(BufWriter::new(file)).begin_nd()?;
    writer.extend(rows.re.iter().map(|&entry| entry as i8))?;
    writer.finish()
}

/// A shell in this process group, or for 0 in a new one.
#[cfg_attr(not(unix), expect(unused_variables))]
fn shell(script: &str, group: u32) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(script);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, group as i32);
    shell
}

/// A process that cleans up after a command, when this is dropped or when this process ends. Unlike a signal handler it
/// serves for `SIGKILL` too, and changes nothing in a program that uses this crate.
struct Watchdog(Child);

impl Watchdog {
    fn new(folder: &Path) -> io::Result<Self> {
        let mut shell = shell(include_str!("watchdog.sh"), 0);
        shell.arg("watchdog").arg(folder).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Watchdog)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its standard input. A failure leaves nothing more to try.
        self.0.wait().ok();
    }
}

/// Drains a pipe on a thread of its own. The function returned gives the end of what came through.
fn keep_tail(mut log: PipeReader) -> io::Result<impl FnOnce() -> String> {
    let (tail, (open, closed)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel::<()>());
    let shared = Arc::clone(&tail);
    std::thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = log.read(&mut buffer) {
            let mut tail = shared.lock().expect("nothing panics under the lock");
            tail.extend_from_slice(&buffer[..count]);
            let excess = tail.len().saturating_sub(TAIL_BYTES);
            tail.drain(..excess);
        }
        drop(open);
    })?;
    Ok(move || {
        closed.recv_timeout(LAST_WORDS).ok();
        String::from_utf8_lossy(&tail.lock().expect("nothing panics under the lock")).trim().to_owned()
    })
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

/// The child's status, or none if the budget runs out first.
fn wait(child: &mut Child, budget: &Budget) -> io::Result<Option<ExitStatus>> {
    while budget.poll().is_ok() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(None)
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
