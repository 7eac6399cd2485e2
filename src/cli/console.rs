//! Standard output for results, and standard error for messages and progress.

use super::Refusal;
use crate::report::Status;
use crate::report::text::inert;
use crate::syntax::{Diagnostic, Errors, Program, printable};
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::cell::OnceCell;
use std::io::{self, ErrorKind, IsTerminal, Write};

/// The steps of the bar.
const STEPS: u64 = 1000;

pub(super) struct Console {
    /// Whether results may be coloured.
    pub colour: bool,
    colour_messages: bool,
    bar: OnceCell<ProgressBar>,
    /// The first failure to write a result.
    failure: OnceCell<io::Error>,
}

impl Console {
    pub fn new() -> Self {
        Console {
            colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            colour_messages: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            bar: OnceCell::new(),
            failure: OnceCell::new(),
        }
    }

    /// Writes a result, in a spelling that steers neither a terminal nor a CI runner.
    pub fn print(&self, text: &str) {
        self.print_as_is(&inert(&printable(text)));
    }

    /// Writes data, which a program gets unchanged.
    pub fn print_data(&self, text: &str) {
        if io::stdout().is_terminal() { self.print(text) } else { self.print_as_is(text) }
    }

    /// Writes a result that has colours or commands of its own, and in which any text from a file is escaped already.
    ///
    /// When the reader has gone the work goes on, so that the exit code still tells the truth.
    pub fn print_as_is(&self, text: &str) {
        let written = self.without_bar(|| io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()));
        if let Some(error) = written.err() {
            self.failure.get_or_init(|| error);
        }
    }

    /// Whether every result so far could be written.
    pub fn has_reader(&self) -> bool {
        self.failure.get().is_none()
    }

    pub fn say(&self, message: &str) {
        self.say_as_is(&printable(message));
    }

    pub fn say_diagnostic(&self, program: &Program, diagnostic: &Diagnostic) {
        let render = if self.colour_messages { Program::render_styled } else { Program::render };
        self.say_as_is(&render(program, diagnostic));
    }

    pub fn say_errors(&self, errors: &Errors) {
        self.say_as_is(&if self.colour_messages { errors.styled().to_owned() } else { errors.to_string() });
    }

    fn say_as_is(&self, message: &str) {
        // A failure here has nowhere to be reported.
        self.without_bar(|| writeln!(io::stderr(), "{}", inert(message))).ok();
    }

    /// Draws the bar, if standard error is a terminal.
    pub fn show_progress(&self, share: f64, message: String) {
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{spinner} [{bar:30}] {wide_msg}").expect("a valid template");
            ProgressBar::with_draw_target(Some(STEPS), ProgressDrawTarget::stderr())
                .with_style(style.progress_chars("=> "))
        });
        bar.set_position((share * STEPS as f64) as u64);
        bar.set_message(message);
    }

    fn without_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// Clears the bar and reports what stopped the command, if anything did.
    pub fn finish(mut self, result: Result<Status, Refusal>) -> Status {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        let failure = self.failure.take().filter(|error| error.kind() != ErrorKind::BrokenPipe);
        let unwritten = failure.map(|error| format!("cannot write the results: {error}").into());
        unwritten.map_or(result, Err).unwrap_or_else(|refusal| self.refuse(refusal))
    }

    /// Says why a command could not go on.
    pub fn refuse(&self, refusal: Refusal) -> Status {
        match refusal.downcast_ref::<Errors>() {
            Some(errors) => self.say_errors(errors),
            None => self.say(&format!("error: {refusal}")),
        }
        Status::Error
    }
}
