//! The guarantees of an online core, for a result sink that keeps up.
//!
//! Batches use the array in order, and wait for at most one instruction of the program.

use std::iter::repeat_n;

use super::SOLVE_OVERHEAD_CYCLES;
use super::result_stage::ResultStage;
use crate::design::CALIBRATION_RANK;
use crate::design::schedule::FEATURE_BANKS;
use crate::microcode::{Program, Routine};

/// At the stated period, samples take at most this many eighths of the array and of the hidden layer.
const MAX_LOAD_EIGHTHS: usize = 7;
/// Cycles that the arbiter takes to pass the array to a batch, apart from the gap before training.
const GRANT_CYCLES: usize = 6;
/// Cycles from one word of a result to the next.
const RESULT_WORD_CYCLES: usize = 3;
/// Cycles of the anomaly monitor for each entry of a calibration pass.
const CALIBRATION_ENTRY_CYCLES: usize = 4;

/// The cycle counts of online operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnlineTiming {
    /// If rows start at least this far apart, no word ever waits for TREADY.
    pub sample_period: u64,
    /// At such a spacing, the most cycles from a row's first word to the last word of its result.
    pub latency: u64,
    /// While no samples arrive, the most cycles that an update of one interval adds to its solve.
    pub update_overhead: u64,
    /// At any rate of samples, an upper bound of the cycles that they and the program can keep each other waiting.
    pub max_pause: u64,
    /// The parameters of the arbiter.
    pub(crate) train_gap: usize,
    pub(crate) pause_bits: u32,
}

impl OnlineTiming {
    /// Returns the counts of a program's design. They have no meaning unless it is online.
    pub fn new(program: &Program) -> Self {
        let design = program.layout.get_design();
        let (spec, schedule, train_gap) = (design.spec(), design.schedule(), program.get_train_gap());
        let hidden = spec.nodes * schedule.node_cycles;
        let [training, prediction] =
            [schedule.train_slot, schedule.predict_slot].map(|slot| schedule.block_count * slot);
        let to_array = hidden + schedule.hidden_latency + spec.pes.max(2) + GRANT_CYCLES;
        let result = RESULT_WORD_CYCLES * (design.count_result_words() + 2);
        let calibration = spec.anomaly.map_or(0, |_| CALIBRATION_ENTRY_CYCLES * CALIBRATION_RANK as usize);
        let row_words = spec.row_inputs + schedule.target_word_count + 1;
        let window = design.has_window().then(|| design.get_window_schedule());

        // An update starts with one more training batch, when no instruction is running.
        let blocking = program.get_max_issue_cycles().max(training).max(hidden) + train_gap;
        let core_latency = schedule.scale_latency
            + to_array
            + blocking
            + hidden.max(training)
            + prediction
            + ResultStage::get_store_latency(design)
            + result;

        // With a horizon, each window takes one lane to be predicted and another to be learned.
        let batch_samples = schedule.batch_size / if spec.window.horizon > 0 { 2 } else { 1 };
        let batch_load = (batch_samples * prediction + training).max((batch_samples + 1) * hidden);
        // A backlog keeps the array unless it runs out of features: if the hidden layer is the slower, or if a bank
        // takes longer to refill than the other banks take to pass. Then any batch can wait for an instruction.
        let refill =
            ResultStage::get_store_latency(design) + result + hidden + schedule.hidden_latency + GRANT_CYCLES;
        let slots: Vec<_> =
            repeat_n(schedule.predict_slot, batch_samples).chain([schedule.train_slot]).collect();
        let refills_late = |start| {
            let other_slots: Vec<_> = slots.iter().cycle().skip(start).take(FEATURE_BANKS - 1).collect();
            // The features must be ready before the last slot begins, to shift in during it.
            refill + other_slots[FEATURE_BANKS - 2]
                > schedule.block_count * other_slots.iter().copied().sum::<usize>()
        };
        let loses_array = slots.len() * hidden > batch_samples * prediction + training
            || (0..slots.len()).any(refills_late);
        let period = [
            usize::from(loses_array) * (slots.len() * core_latency).div_ceil(FEATURE_BANKS * batch_samples),
            (8 * batch_load).div_ceil(MAX_LOAD_EIGHTHS * batch_samples),
            // An input bank is free again once its training batch has found a feature bank and passed the hidden layer.
            (core_latency + hidden).div_ceil((2 * batch_samples + 1).min(8)),
            (8 * result).div_ceil(MAX_LOAD_EIGHTHS),
            // An anomaly core predicts a sample only after the previous one has its flag.
            spec.anomaly.map_or(0, |_| core_latency + calibration),
        ];
        let period = period.into_iter().max().unwrap_or(0).div_ceil(spec.window.stride);

        let forget_shift = spec.online.map_or(0, |online| online.forget_shift);
        let count_cycles = |routine: Routine, shift| match routine.is_present(design) {
            true => program.count_routine_cycles(routine, shift) + 2 * SOLVE_OVERHEAD_CYCLES,
            false => 0,
        };
        // The last sample's prediction and its batch can precede the batch that starts the update.
        let flush = to_array + train_gap + hidden.max(prediction) + 2 * hidden.max(training);
        // At the stated load, a backlog clears in seven times its length.
        let pause_bits = (8 * (blocking + training + prediction)).next_power_of_two().ilog2();
        Self {
            sample_period: period.max(window.map_or(row_words, |window| window.count_min_row_period()))
                as u64,
            latency: (row_words + window.map_or(0, |window| window.count_latency_cycles()) + core_latency)
                as u64,
            update_overhead: flush as u64
                + count_cycles(Routine::Forget, 1)
                + if forget_shift > 0 { count_cycles(Routine::Forget, forget_shift) } else { 0 }
                + count_cycles(Routine::Commit, 0)
                + SOLVE_OVERHEAD_CYCLES,
            train_gap,
            max_pause: 4 << pause_bits,
            pause_bits,
        }
    }
}
