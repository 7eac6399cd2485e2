//! Sessions of the kernel, which uses nothing of the engine but the numbers of a loaded file.

use crate::budget::{Budget, Stop};
use crate::syntax::Program;
use certensor_kernel::term::Term;
use certensor_kernel::{Array, Loader, work};
use certensor_search::Miss;

/// Runs `task` with so many units of work, for as long as the budget lasts.
pub fn session<T>(program: &Program, units: u64, budget: &Budget, task: impl FnOnce(Loader) -> T) -> Result<T, Stop> {
    let load = |span, file: &str, key: Option<&str>| {
        let (shape, numbers) = crate::array::load(&program.locate(span, file).ok()?, key, budget).ok()?;
        // Each is to be multiplied at least once.
        work::spend(8 * numbers.len());
        Some(Array::listed(
            &shape,
            numbers.into_iter().map(|z| Term::from(z.re.to_rug()) + Term::i() * z.im.to_rug()).collect(),
        ))
    };
    let watched = budget.clone();
    work::session(units, move || watched.poll().is_ok(), || task(&load)).map_err(|stop| match (stop, budget.poll()) {
        (work::Stop::TooDear, _) => Stop::Limit(Miss::TooDear.to_string()),
        (work::Stop::Interrupted, stop) => {
            stop.err().unwrap_or(Stop::Limit("written out, it is nested too deeply".into()))
        }
    })
}
