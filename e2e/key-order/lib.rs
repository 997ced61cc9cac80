//! Cargo turns a feature on for all the packages that it builds together, so this one proves its
//! point only alone: `cargo test -p toolwire-key-order`.
#![doc = include_str!("../../docs/library.md")]
