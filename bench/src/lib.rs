//! What the benchmarks share. Each prints one JSON object for each figure, for `compare.py`.

use std::hint::black_box;
use std::time::Instant;

use serde_json::json;

/// A benchmark's outcome.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The seconds that one run takes, dropping its result included.
pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    drop(black_box(work()));
    start.elapsed().as_secs_f64()
}

/// The best of several runs of each. They take turns, so that a busy machine slows both.
pub fn race<A, B>(rounds: usize, ours: impl Fn() -> A, theirs: impl Fn() -> B) -> [f64; 2] {
    (0..rounds).fold([f64::MAX; 2], |[a, b], _| [a.min(seconds(&ours)), b.min(seconds(&theirs))])
}

/// Prints our figure and the yardstick's.
pub fn report(work: &str, target: &str, [ours, yardstick]: [f64; 2]) {
    println!("{}", json!({"work": work, "target": target, "ours": ours, "yardstick": yardstick}));
}
