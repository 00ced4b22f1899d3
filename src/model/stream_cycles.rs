//! The cycle counts of whole streams.

use std::collections::HashMap;

use super::pipeline::{Pipeline, PipelineInputs};
use crate::Result;
use crate::data::{Dataset, Split};
use crate::design::{Design, WindowSchedule};

/// Cycles from a host's last input beat until the command that it then writes starts to drain the pipeline.
const COMMAND_LATENCY: u64 = 4;
/// Cycles between two checks of whether the pipeline has stopped changing.
const STEADY_CHECK_INTERVAL: u64 = 32;
/// The most transitions from one sample to the next that are cached.
const MAX_CACHED_STEPS: usize = 1 << 14;

/// Returns the cycles from the first input beat until a solve can start, for a source that never pauses and a
/// host that writes SOLVE as soon as its last beat is accepted. A window's rows are one group, which ends with
/// its last sample.
pub fn count_ingest_cycles(design: &Design, sample_count: u64) -> u64 {
    count_sample_cycles(design, sample_count, false)
}

/// Returns the cycles from the first input beat until the last result word is ready, if neither stream pauses.
/// The rows are as for [`count_ingest_cycles`], and have targets only if the design has target lags.
pub fn count_predict_cycles(design: &Design, sample_count: u64) -> u64 {
    count_sample_cycles(design, sample_count, true)
}

fn count_sample_cycles(design: &Design, sample_count: u64, is_predicting: bool) -> u64 {
    let mut counter = StreamCounter::new(design, is_predicting);
    if let Some(later_sample_count) = sample_count.checked_sub(1) {
        counter.add_group(
            counter.leading_row_count + 1 + later_sample_count * design.spec().window.stride as u64,
        );
    }
    counter.finish()
}

/// Counts the cycles of [`count_ingest_cycles`] or [`count_predict_cycles`] for rows in several groups. The host
/// writes RESTART between two groups, which takes no longer than the pause after every row.
pub struct StreamCounter<'a> {
    design: &'a Design,
    is_predicting: bool,
    front_end: Option<FrontEndTiming>,
    row_word_count: u64,
    /// The rows of a group that precede its first packet.
    leading_row_count: u64,

    pipeline: Pipeline,
    /// The cycle that `pipeline` is in. Between two calls, that of the last word of the latest row with a sample.
    cycle: u64,
    drain_start: u64,
    has_sample: bool,
    /// The rows since that row, or since the start.
    trailing_row_count: u64,
    /// For a state and the rows before the next sample: the state at that sample, and the cycles until then.
    cached_steps: HashMap<(Pipeline, u64), (Pipeline, u64)>,
}

#[derive(Clone, Copy)]
struct FrontEndTiming {
    /// From a row's last word until its packet starts.
    decision_cycles: u64,
    /// From then until the packet's first word, and until its last.
    first_word_cycles: u64,
    packet_cycles: u64,
    overlap_row_count: u64,
}

impl FrontEndTiming {
    fn new(schedule: &WindowSchedule, is_predicting: bool) -> Self {
        Self {
            decision_cycles: schedule.count_decision_cycles() as u64,
            first_word_cycles: schedule.count_word_cycles(0) as u64,
            packet_cycles: schedule.count_packet_cycles(!is_predicting) as u64,
            overlap_row_count: schedule.overlap_row_count as u64,
        }
    }
}

impl<'a> StreamCounter<'a> {
    /// Returns a counter of an empty stream.
    pub fn new(design: &'a Design, is_predicting: bool) -> Self {
        let window = design.spec().window;
        Self {
            design,
            is_predicting,
            front_end: design
                .has_window()
                .then(|| FrontEndTiming::new(&design.get_window_schedule(), is_predicting)),
            row_word_count: design.count_row_words(is_predicting) as u64,
            leading_row_count: (window.count_leading_rows() + if is_predicting { 0 } else { window.horizon })
                as u64,
            pipeline: Pipeline::default(),
            cycle: 0,
            drain_start: u64::MAX,
            has_sample: false,
            trailing_row_count: 0,
            cached_steps: HashMap::new(),
        }
    }

    /// Returns the cycles of ingesting the training rows of `data`, or of predicting its test rows.
    pub fn count_split_cycles(design: &Design, data: &Dataset, split: Split) -> Result<u64> {
        let (mut counter, mut row_count) = (StreamCounter::new(design, split == Split::Test), 0);
        if design.has_window() {
            data.scan_stream_rows(Some(split), |row| {
                if row.starts_group {
                    counter.add_group(std::mem::take(&mut row_count));
                }
                row_count += 1;
                Ok(())
            })?;
        } else {
            row_count = data.get_row_count(split) as u64;
        }
        counter.add_group(row_count);
        Ok(counter.finish())
    }

    /// Appends a group of rows.
    pub fn add_group(&mut self, row_count: u64) {
        let Some(later_row_count) = row_count.checked_sub(self.leading_row_count + 1) else {
            self.trailing_row_count += row_count;
            return;
        };
        let stride = self.design.spec().window.stride as u64;
        self.add_sample(self.trailing_row_count + self.leading_row_count);
        self.trailing_row_count = later_row_count % stride;

        let (mut samples_left, mut visited) = (later_row_count / stride, HashMap::new());
        while samples_left > 0 {
            self.add_sample(stride - 1);
            samples_left -= 1;
            // A state that recurs starts a period, and all whole periods can be skipped.
            if let Some((earlier_samples_left, earlier_cycle)) =
                visited.insert(self.pipeline.clone(), (samples_left, self.cycle))
            {
                let period_count = samples_left / (earlier_samples_left - samples_left);
                self.cycle += period_count * (self.cycle - earlier_cycle);
                samples_left %= earlier_samples_left - samples_left;
                visited.clear();
            }
        }
    }

    /// Returns the cycles of the whole stream.
    pub fn finish(mut self) -> u64 {
        let (row_count, row_cycles) = (self.trailing_row_count, self.count_row_cycles());
        if !self.has_sample {
            return row_count * row_cycles;
        }
        let mut end_cycle = 0;
        match self.front_end {
            Some(timing) if row_count > timing.overlap_row_count => {
                end_cycle = self.complete_sample(row_count);
                self.drain_start = end_cycle - timing.decision_cycles - 1 + COMMAND_LATENCY;
            }
            timing => {
                // No row waits for the last packet, so the command can precede its end.
                let last_beat = self.cycle + row_count * row_cycles + u64::from(row_count > 0);
                self.drain_start = last_beat + COMMAND_LATENCY;
                self.send_packet();
                if let Some(timing) = timing {
                    end_cycle = last_beat + timing.decision_cycles + 1;
                }
            }
        }
        self.run_until(end_cycle);
        while self.pipeline.is_active() {
            self.tick(false);
        }
        self.cycle
    }

    /// Returns the cycles of a row that ends no sample.
    fn count_row_cycles(&self) -> u64 {
        self.row_word_count + self.front_end.map_or(0, |timing| timing.decision_cycles)
    }

    /// Appends `row_count` rows that end no sample, and then one that does.
    fn add_sample(&mut self, row_count: u64) {
        if !std::mem::replace(&mut self.has_sample, true) {
            self.cycle = row_count * self.count_row_cycles() + self.row_word_count - 1;
            return;
        }
        let (key, first_cycle) = ((self.pipeline.clone(), row_count), self.cycle);
        if let Some((pipeline, cycles)) = self.cached_steps.get(&key) {
            (self.pipeline, self.cycle) = (pipeline.clone(), first_cycle + cycles);
            return;
        }
        let row_start = self.complete_sample(row_count);
        self.run_until(row_start + self.row_word_count - 1);
        if self.cached_steps.len() == MAX_CACHED_STEPS {
            self.cached_steps.clear();
        }
        self.cached_steps.insert(key, (self.pipeline.clone(), self.cycle - first_cycle));
    }

    /// Sends the latest sample. Returns the cycle in which a row can start after `row_count` more.
    fn complete_sample(&mut self, row_count: u64) -> u64 {
        let (last_beat, row_cycles) = (self.cycle, self.count_row_cycles());
        self.send_packet();
        let Some(timing) = self.front_end else {
            self.wait_for_room();
            return self.cycle;
        };
        let overlap_end = last_beat + timing.decision_cycles + 2 + timing.overlap_row_count * row_cycles;
        overlap_end.max(self.cycle) + (row_count - timing.overlap_row_count) * row_cycles
    }

    /// Runs from the last word of a row until the receiver has kept its sample, in the cycle after its packet.
    fn send_packet(&mut self) {
        if let Some(timing) = self.front_end {
            self.run_until(self.cycle + timing.decision_cycles + timing.first_word_cycles);
            self.wait_for_room();
            self.run_until(self.cycle + timing.packet_cycles - timing.first_word_cycles);
        }
        self.tick(false);
        self.tick(true);
    }

    fn wait_for_room(&mut self) {
        while self.pipeline.is_full(self.design) {
            self.tick(false);
        }
    }

    /// Runs without samples, and skips the cycles in which the pipeline only waits.
    fn run_until(&mut self, end_cycle: u64) {
        while self.cycle < end_cycle {
            let skip_end =
                if self.cycle < self.drain_start { end_cycle.min(self.drain_start) } else { end_cycle };
            let earlier = self.cycle.is_multiple_of(STEADY_CHECK_INTERVAL).then(|| self.pipeline.clone());
            self.tick(false);
            if earlier.as_ref() == Some(&self.pipeline) {
                self.cycle = skip_end;
            }
        }
    }

    fn tick(&mut self, has_sample: bool) {
        let (is_predicting, is_draining) = (self.is_predicting, self.cycle >= self.drain_start);
        self.pipeline.tick(
            self.design,
            &PipelineInputs { has_sample, is_predicting, is_draining, is_port_ready: true },
        );
        self.cycle += 1;
    }
}
