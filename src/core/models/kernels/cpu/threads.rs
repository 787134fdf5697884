//! Spreading chunks of one operation over this process's share of the cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

static THREADS: AtomicUsize = AtomicUsize::new(1);

/// May change at any moment: it affects speed and never results.
pub fn set_threads(threads: usize) {
    THREADS.store(threads, Ordering::Relaxed);
}

/// The results are in the order of the chunks.
pub fn map_chunks<T: Send, R: Send>(
    chunks: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let chunks = Vec::from_iter(chunks);
    let threads = THREADS.load(Ordering::Relaxed).min(chunks.len());
    if threads <= 1 {
        return chunks.into_iter().map(work).collect();
    }
    let mut results: Vec<Option<R>> = chunks.iter().map(|_| None).collect();
    let queue = Mutex::new(chunks.into_iter().zip(&mut results));
    let next = || queue.lock().expect("no work is done under the lock").next();
    let drain = || {
        while let Some((chunk, result)) = next() {
            *result = Some(work(chunk));
        }
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| drain());
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
