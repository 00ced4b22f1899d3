//! Runs the simulators, the synthesis tools, and jobs on a board.

pub mod serial;
pub mod simulation;
pub mod synth;
