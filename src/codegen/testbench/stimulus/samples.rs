//! The actions that send samples.

use rand::RngExt;

use super::StimulusGenerator;
use crate::codegen::testbench::{Host, Recorder};
use crate::design::registers::{Command, Config, Register, SAMPLE_LAST_BIT, Status};

impl<R: Recorder> StimulusGenerator<R> {
    /// Returns a row whose class or targets depend on its inputs. One input in 50 is an arbitrary word.
    pub(super) fn generate_sample(&mut self, with_target: bool) -> Vec<i16> {
        let (spec, random) = (self.design.spec(), &mut self.host.random);
        let amplitude = if spec.raw_inputs { 4000 } else { 1i32 << (spec.input_bits - 2) };
        let mut input = || {
            if random.random_ratio(1, 50) {
                random.random()
            } else {
                random.random_range(-amplitude..amplitude) as i16
            }
        };
        // A row without inputs still needs a value to derive its targets from.
        let values: Vec<i16> = (0..spec.row_inputs.max(1)).map(|_| input()).collect();
        let get_target = |output: usize| match self.design.is_classifier() {
            true => {
                (i32::from(values[0]) * spec.outputs as i32 / (2 * amplitude)).rem_euclid(spec.outputs as i32)
            }
            false => i32::from(values[output % values.len()]) * 30_000 / amplitude,
        };
        let target_count =
            if with_target || spec.row_inputs == 0 { self.design.schedule().target_word_count } else { 0 };
        values[..spec.row_inputs]
            .iter()
            .copied()
            .chain((0..target_count).map(|output| get_target(output) as i16))
            .collect()
    }

    /// Returns the rows that give exactly one prediction, after emptying any window.
    fn generate_window(&mut self, with_target: bool) -> Vec<Vec<i16>> {
        if self.design.has_window() {
            self.host.write_command(Command::Restart, 0);
        }
        (0..=self.design.spec().window.count_leading_rows())
            .map(|_| self.generate_sample(with_target))
            .collect()
    }

    /// Switches the mode. Returns whether samples need targets, as they do if prediction is refused.
    fn enter_mode(&mut self, mode: Command) -> bool {
        self.host.run_command(mode, 0);
        !self.host.read_status_flag(Status::Predicting)
    }

    pub(super) fn stream_samples(&mut self, mode: Command, count: usize) {
        let is_training = self.enter_mode(mode);
        let window = self.design.spec().window;
        let may_omit_target = self.design.is_online() || window.target_lags > 0 && !is_training;
        for _ in 0..window.count_leading_rows() + window.horizon + count * window.stride {
            let omits_target = may_omit_target && self.host.random.random_ratio(1, 4);
            let sample = self.generate_sample((is_training || window.target_lags > 0) && !omits_target);
            self.host.send_word(&sample);
        }
    }

    pub(super) fn train_full_scale(&mut self) {
        self.enter_mode(Command::Train);
        for word in [i16::MIN, i16::MIN, i16::MAX, -1] {
            let mut sample =
                vec![word; self.design.spec().row_inputs + self.design.schedule().target_word_count];
            if self.design.is_classifier() {
                sample[self.design.spec().row_inputs] = self.design.spec().outputs as i16 - 1;
            }
            self.host.send_word(&sample);
        }
    }

    pub(super) fn send_bad_packets(&mut self) {
        self.stream_samples(Command::Train, 1);
        let sample = self.generate_sample(true);
        let (inputs, invalid_class) =
            (&sample[..self.design.spec().row_inputs], self.design.spec().outputs as i16);
        let packets = [
            inputs.to_vec(),
            [&sample[..], &[1, 2]].concat(),
            [inputs, &[invalid_class]].concat(),
            [inputs, &[-1]].concat(),
        ];
        for packet in packets {
            self.host.send_word(&packet);
            self.host.wait_cycles(3);
            self.host.finish_command();
        }
        self.host.queue_packet(inputs, false);
        self.host.wait_until(u64::MAX, Host::is_queue_empty);
        // The command waits for the rest of the sample, which never comes.
        self.host.write_command(Command::Clear, 0);
        self.host.write_register(Register::DataLow, 0);
        self.host.write_register(Register::Ridge, 0);
        self.host.run_command(Command::Abort, 0);
        self.host.send_word(&sample);
    }

    pub(super) fn send_burst(&mut self) {
        self.enter_mode(Command::Train);
        self.host.write_register(Register::Config, Config::Burst.mask());
        let packet =
            [self.generate_sample(true), self.generate_sample(true), self.generate_sample(true)].concat();
        self.host.send_word(&packet);
        self.host.write_register(Register::Config, 0);
    }

    pub(super) fn flush_result(&mut self) {
        if self.enter_mode(Command::Predict) {
            return;
        }
        self.host.wait_until(u64::MAX, |host| !host.outputs().m_axis_tvalid);
        let stall_probability = std::mem::replace(&mut self.host.stalls.results, 1.0);
        self.generate_window(false).iter().for_each(|row| self.host.send_word(row));
        self.host.wait_until(u64::MAX, |host| host.outputs().m_axis_tvalid);
        self.host.write_register(Register::Config, Config::LiteResults.mask());
        self.host.run_command(Command::Abort, 0);
        self.host.run_command(Command::Train, 0);
        self.host.read_register(Register::ResultChecksum);
        self.host.write_register(Register::Config, 0);
        self.host.stalls.results = stall_probability;
        self.host.results.clear();
        self.host.wait_until(u64::MAX, |host| host.results.last().is_some_and(|&(_, is_last)| is_last));
    }

    pub(super) fn use_lite_mode(&mut self) {
        self.host.run_command(Command::Train, 0);
        self.host.wait_until(u64::MAX, |host| !host.outputs().m_axis_tvalid);
        self.host.write_register(Register::Config, Config::LiteSamples.mask() | Config::LiteResults.mask());
        for mode in [Command::Train, Command::Predict] {
            let is_training = self.enter_mode(mode);
            for row in self.generate_window(is_training) {
                while !self.host.read_status_flag(Status::SampleReady) {}
                for (index, &word) in row.iter().enumerate() {
                    let word = u32::from(word as u16) | u32::from(index + 1 == row.len()) << SAMPLE_LAST_BIT;
                    self.host.write_register(Register::Sample, word);
                }
            }
            let has_result = !is_training || self.design.is_online();
            for _ in 0..if has_result { self.design.count_result_words() } else { 0 } {
                while !self.host.read_status_flag(Status::ResultReady) {}
                self.host.read_register(Register::Result);
            }
        }
        self.host.write_register(Register::Config, 0);
    }
}
