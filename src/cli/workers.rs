//! The options that limit every command, and the engine that keeps them.

use super::Refusal;
use super::console::Console;
use crate::api::{Engine, Finished};
use crate::budget::Budget;
use std::num::NonZeroU16;
use std::ops::ControlFlow;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct Limits {
    /// Threads to use [default: all cores]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Time for each claim or value [default: 60, and no limit on a whole fit or sample]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Memory for each claim or value, and for reading, such as 2GiB [default: half of what there is]
    #[arg(long, global = true, value_name = "SIZE", value_parser = crate::Limits::size)]
    memory: Option<u64>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    crate::Limits::seconds(text.parse().unwrap_or(f64::NAN))
}

impl Limits {
    pub fn chosen(&self) -> crate::Limits {
        let timeout = self.timeout.unwrap_or(crate::Limits::default().timeout);
        crate::Limits { jobs: self.jobs, timeout, memory: self.memory }
    }

    /// An engine that draws its progress.
    pub fn engine<'a>(&self, console: &'a Console) -> Engine<'a> {
        Engine::new(self.chosen()).watched_by(|progress| {
            console.show_progress(progress.share, progress.message.clone());
            ControlFlow::Continue(())
        })
    }

    /// A budget whose clock starts now.
    pub fn budget(&self) -> Budget {
        self.chosen().budget()
    }

    /// The same, with no deadline unless one was asked for.
    pub fn budget_if_given(&self) -> Budget {
        self.budget().lasting(self.timeout.unwrap_or(Duration::MAX))
    }

    /// Runs one piece of work that keeps its own budgets.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Refusal> {
        Ok(Engine::new(self.chosen()).install(work)?)
    }

    /// Runs `work` on the index of each name, and calls `deliver` on this thread in the order of the names.
    pub fn run<T: Send + 'static>(
        &self,
        console: &Console,
        names: &[&str],
        work: impl Fn(usize, &Budget) -> T + Send + Sync + 'static,
        deliver: impl FnMut(usize, Finished<T>),
    ) -> Result<(), Refusal> {
        Ok(self.engine(console).run(names, work, deliver)?)
    }
}
