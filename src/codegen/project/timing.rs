//! The cycle counts of the datasheet and of the driver's timeouts.

use crate::design::Design;
use crate::design::registers::MAX_FORGET_SHIFT;
use crate::design::schedule::{FEATURE_BANKS, INPUT_BANKS};
use crate::microcode::{Program, Routine, SolveTiming};
use crate::model::{OnlineTiming, SOLVE_OVERHEAD_CYCLES, count_ingest_cycles, count_predict_cycles};
use crate::training::count_latency_cycles;

/// A sample count that fills the pipeline and is a multiple of every batch size.
const STEADY_SAMPLE_COUNT: u64 = 1024;

/// The program keeps a ninth of the cycles, and loses part of those to the arbiter.
const MAX_SLOWDOWN: u64 = 32;
/// An update forgets for at most 31 intervals, and it and a command can each halve the sums twice.
const MAX_FORGET_COUNT: u64 = 35;

/// The cycles of each operation, if the host never stalls the core.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// From one training sample to the next in a long stream.
    pub sample: f64,
    /// From one prediction to the next in a long stream.
    pub prediction: f64,
    /// From the first word of a single sample to the last word of its result, inclusive.
    pub latency: u64,
    /// The guarantees of an online core, which replace the three counts above.
    pub online: Option<OnlineTiming>,
    /// A solve that neither restarts nor resumes.
    pub typical_solve: SolveTiming,
    /// An upper bound of every solve.
    pub max_solve: SolveTiming,
    /// The routine that follows a reset.
    pub reset: u64,
    /// CLEAR.
    pub clear: u64,
    /// FORGET with the minimum and the maximum shift.
    pub forget: [u64; 2],
    /// An upper bound of any wait for a word, for the samples in flight, for CLEAR or for a reset.
    pub wait: u64,
    /// The most that samples can multiply the cycles of a routine by.
    pub slowdown: u64,
    /// An upper bound of an update without its solve; 0 offline.
    pub max_update_overhead: u64,
}

impl Timing {
    /// Returns the counts of a design.
    pub fn new(design: &Design) -> Self {
        let program = Program::new(design);
        let get_interval = |count_cycles: fn(&Design, u64) -> u64| {
            let cycles =
                count_cycles(design, 2 * STEADY_SAMPLE_COUNT) - count_cycles(design, STEADY_SAMPLE_COUNT);
            cycles as f64 / STEADY_SAMPLE_COUNT as f64
        };
        let max_in_flight = (design.schedule().batch_size * (INPUT_BANKS + FEATURE_BANKS)) as u64;
        let drain = count_ingest_cycles(design, max_in_flight) + count_predict_cycles(design, max_in_flight);
        let [reset, clear] =
            [Routine::Reset, Routine::Clear].map(|routine| program.count_routine_cycles(routine, 0));
        let max_solve = program.get_max_solve_timing();
        let forget = [1, MAX_FORGET_SHIFT].map(|shift| program.count_routine_cycles(Routine::Forget, shift));
        let window_cycles =
            if design.has_window() { 2 * design.get_window_schedule().count_busy_cycles() as u64 } else { 0 };
        let slowdown = if design.is_online() { MAX_SLOWDOWN } else { 1 };
        let online = design.is_online().then(|| OnlineTiming::new(&program));
        Self {
            sample: get_interval(count_ingest_cycles),
            prediction: get_interval(count_predict_cycles),
            latency: count_latency_cycles(design),
            online,
            typical_solve: program.estimate_solve_timing(),
            max_solve: SolveTiming { setup: max_solve.setup + SOLVE_OVERHEAD_CYCLES, ..max_solve },
            reset,
            clear,
            forget,
            wait: drain
                + window_cycles
                + reset
                + slowdown * program.get_max_word_cycles()
                + online.map_or(0, |online| online.max_pause),
            slowdown,
            max_update_overhead: online.map_or(0, |online| {
                slowdown * (online.update_overhead + MAX_FORGET_COUNT * forget[1]) + online.max_pause
            }),
        }
    }
}
