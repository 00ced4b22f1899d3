//! The integration tests, by subject. They are one program, so that they share fixtures and compile once.
//!
//! An ignored test is slow or needs the benchmark data. CI runs those too, except in a module named `extended`.

mod anomaly;
mod board;
mod cli;
mod compare;
mod data;
mod explore;
mod frontend;
mod gpu;
mod layout;
mod numerics;
mod online;
#[cfg(target_os = "linux")]
mod python;
mod rtl;
mod series;
mod soc;
mod solvers;
mod support;
mod synth;
mod targets;
