//! Rows in batches, so that running out of time costs only those that were not reached.

use super::{Reference, Refusal};
use crate::budget::{Budget, Stop};
use std::collections::VecDeque;
use std::time::Instant;

/// How much longer a batch may be than the one before it. A batch has costs of its own, such as the tables of a sweep.
const GROWTH: f64 = 64.0;
/// How much shorter batches are kept after one has run out of time.
const RETREAT: usize = 8;

/// What `work` finds for each of `count` rows of `width` outputs. It starts at the row `first`, with a batch of `length`.
///
/// A batch is sized to take a quarter of the time that is left, and is given half. The rows that it leaves open are tried
/// again in shorter batches, and one that runs out of time alone goes last. So a hard row does not hold up the others.
pub(super) fn references(
    [count, width]: [usize; 2],
    first: usize,
    mut length: usize,
    budget: &Budget,
    work: impl Fn(&[usize], &Budget) -> Result<Vec<Reference>, Refusal>,
) -> Result<Vec<Reference>, Refusal> {
    let mut queue: VecDeque<usize> = (first..count).chain(0..first).collect();
    let mut found: Vec<Option<Reference>> = vec![None; count * width];
    let mut longest = usize::MAX;
    while !queue.is_empty() && budget.poll().is_ok() {
        let share = budget.lasting(budget.remaining() / if queue.len() == 1 { 1 } else { 2 });
        let (batch, start) = (Vec::from_iter(queue.drain(..length.min(queue.len()))), Instant::now());
        let mut references = match work(&batch, &share) {
            Err(Refusal::Stop(Stop::Time)) => vec![Reference::Open(Stop::Time.to_string()); batch.len() * width],
            other => other?,
        };
        let is_late = share.remaining().is_zero();
        for &row in batch.iter().rev() {
            let own = references.drain(references.len() - width..);
            match own.as_slice().iter().any(|reference| matches!(reference, Reference::Open(_))) {
                true if is_late && batch.len() == 1 => queue.push_back(row),
                true if is_late => queue.push_front(row),
                _ => found[row * width..].iter_mut().zip(own).for_each(|(place, reference)| *place = Some(reference)),
            }
        }
        if is_late {
            (length, longest) = (1, if batch.len() == 1 { usize::MAX } else { batch.len().div_ceil(RETREAT) });
        } else {
            let growth = budget.remaining().div_duration_f64(start.elapsed()) / 4.0;
            length = ((batch.len() as f64 * growth.min(GROWTH)) as usize).clamp(1, longest);
        }
    }
    let reason = budget.poll().err().unwrap_or(Stop::Time).to_string();
    Ok(found.into_iter().map(|reference| reference.unwrap_or_else(|| Reference::Open(reason.clone()))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn rows_that_were_done_outlast_the_budget() {
        let budget = Budget::generous();
        let work = |batch: &[usize], _: &Budget| {
            if batch.contains(&3) {
                budget.interrupt();
                return Err(Stop::Time.into());
            }
            Ok(vec![Reference::Excused; batch.len()])
        };
        let found = references([6, 1], 4, 2, &budget, work).unwrap();
        let done = Vec::from_iter((0..6).filter(|&row| matches!(found[row], Reference::Excused)));
        assert_eq!(done, [4, 5]);
    }

    #[test]
    fn an_endless_row_holds_up_no_other() {
        let work = |batch: &[usize], budget: &Budget| {
            while batch.contains(&0) {
                budget.poll()?;
                std::thread::sleep(Duration::from_millis(10));
            }
            Ok(vec![Reference::Excused; batch.len()])
        };
        let found = references([3, 1], 0, 3, &Budget::new(Duration::from_secs(4), 1 << 30), work).unwrap();
        assert!(matches!(found[..], [Reference::Open(_), Reference::Excused, Reference::Excused]));
    }
}
