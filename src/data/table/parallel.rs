//! A parallel map over a stream, in bounded memory.

use std::collections::VecDeque;
use std::sync::mpsc;

const MAX_PENDING_ITEM_COUNT: usize = 8;

/// Applies `map` to `items` on the thread pool, and passes the results in order to `consume` on this thread.
/// Stops at the first error of `consume`.
pub(super) fn map_in_order<T: Send, U: Send, E>(
    mut items: impl Iterator<Item = T>,
    map: impl Fn(T) -> U + Sync,
    mut consume: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    // Pool threads that all wait for results would leave none to compute them.
    if rayon::current_thread_index().is_some() {
        return items.map(map).try_for_each(consume);
    }
    let (map, max_pending_count) = (&map, MAX_PENDING_ITEM_COUNT.min(2 * rayon::current_num_threads()));
    rayon::in_place_scope_fifo(|scope| {
        let mut pending = VecDeque::new();
        loop {
            for item in items.by_ref().take(max_pending_count - pending.len()) {
                let (sender, receiver) = mpsc::sync_channel(1);
                scope.spawn_fifo(move |_| drop(sender.send(map(item))));
                pending.push_back(receiver);
            }
            // If `map` panicked, the scope resumes that panic.
            let Some(Ok(result)) = pending.pop_front().map(|receiver| receiver.recv()) else { return Ok(()) };
            consume(result)?;
        }
    })
}
