//! Training, prediction and restoring on a board.

use std::sync::mpsc;
use std::{fmt, thread};

use serde::Serialize;

use super::bridge::Bridge;
use super::link::LinkCounts;
use super::port::PortOptions;
use super::session::check_equal;
use crate::Result;
use crate::data::{Dataset, Split};
use crate::design::registers::{Command, Config, Register, Status};
use crate::design::{Design, Window};
use crate::model::{BatchCore, RowWords, Scaling};
use crate::training::{Progress, TrainingJob, TrainingResult};

/// Training rows are joined into packets of about this many words, so that a short row costs no operation of its own.
const BURST_WORDS: usize = 1024;
/// The results that are queued before they are compared.
const MAX_PENDING_RESULTS: usize = 1024;

/// What a board did. All of it equalled the model, since a difference is an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BoardReport {
    /// The serial port.
    pub port: String,
    /// The sums and weights that were read back.
    pub state_words: usize,
    /// The result packets that were received.
    pub results: usize,
    /// The share of the bytes to the board that were sample words, while it trained.
    pub sample_share: Option<f64>,
    /// The traffic on the line.
    #[serde(flatten)]
    pub traffic: LinkCounts,
}

/// A connection to a board, on which every result is compared with the model's.
pub struct BoardJob {
    bridge: Bridge,
    report: BoardReport,
}

/// Follows the position of each row in its group, as the core's window does.
struct RowCounter {
    window: Window,
    row_count: usize,
}

impl RowCounter {
    /// Returns whether `row` completes a window.
    fn add_row(&mut self, row: &RowWords) -> bool {
        self.row_count = if row.starts_group { 1 } else { self.row_count + 1 };
        let offset = self.row_count.checked_sub(1 + self.window.count_leading_rows());
        offset.is_some_and(|offset| offset.is_multiple_of(self.window.stride))
    }
}

impl BoardJob {
    /// Connects to a board.
    pub fn open(options: &PortOptions) -> Result<Self> {
        Ok(Self {
            bridge: Bridge::open(options)?,
            report: BoardReport { port: options.path.clone(), ..Default::default() },
        })
    }

    /// Returns what the board has done so far.
    pub fn get_report(&self) -> BoardReport {
        BoardReport { traffic: self.bridge.get_counts(), ..self.report.clone() }
    }

    /// Resets the core, trains it, and reads its sums and weights back. An online core gets every row, and each of its
    /// updates ends before the next one.
    pub fn train(
        &mut self,
        job: &TrainingJob,
        training: &TrainingResult,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let core = &training.core;
        let design = core.design();
        if let Some(results) = &training.online_results {
            self.bridge.initialize_core(&BatchCore::with_scaling(design, &job.scaling))?;
            results.read_predictions(design, |read| {
                let get_expected = || Ok(read(1)?[0].iter_words(design).collect());
                self.stream_rows((design, &job.scaling, &job.data), None, get_expected, progress)
            })?;
            let update_count = training.report.online.as_ref().map_or(0, |online| online.updates);
            self.bridge.check_register(Register::Updates, update_count as u32)?;
            // A command adds the samples since the last update to the sums.
            self.bridge.queue_command(Command::Train)?;
        } else {
            self.bridge.initialize_core(core)?;
            self.send_training_rows(design, &job.scaling, &job.data, progress)?;
        }
        self.bridge.check_sums(core)?;
        self.bridge.run_solve(&training.solve_result)?;
        self.finish_state_check(core)
    }

    /// Resets the core, loads the sums and weights of `core`, and reads them back.
    pub fn restore(&mut self, core: &BatchCore) -> Result<()> {
        self.bridge.initialize_core(core)?;
        for register in [Register::WarmUp, Register::Calibration] {
            if register.is_present(core.design()) {
                self.bridge.queue_write(register, 0)?;
            }
        }
        self.bridge.write_state(core)?;
        self.bridge.check_sums(core)?;
        self.finish_state_check(core)
    }

    /// Predicts for the test rows of `data` on a board that holds the weights of `core`.
    pub fn predict(
        &mut self,
        core: &BatchCore,
        data: &Dataset,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let (design, scaling) = (core.design(), &Scaling::new(core.design(), data.schema()));
        self.bridge.queue_write(Register::Config, 0)?;
        self.bridge.queue_command(Command::Predict)?;
        let (sender, expected_results) = mpsc::sync_channel(MAX_PENDING_RESULTS);
        thread::scope(|scope| {
            let model = scope.spawn(move || {
                data.scan_batches(Split::Test, |batch| {
                    for prediction in core.predict(&scaling.encode_samples(batch).inputs)? {
                        // If the receiver has gone, its own error is the one to report.
                        let _ = sender.send(prediction.iter_words(design).collect());
                    }
                    Ok(())
                })
            });
            let get_expected = || Ok(expected_results.recv().unwrap_or_default());
            let result = self
                .stream_rows((design, scaling, data), Some(Split::Test), get_expected, progress)
                .and_then(|()| {
                    check_equal("the count of missing results", expected_results.iter().count(), 0)
                });
            drop(expected_results);
            model.join().expect("the model does not panic").and(result)
        })
    }

    fn finish_state_check(&mut self, core: &BatchCore) -> Result<()> {
        self.bridge.check_weights(core)?;
        self.report.state_words +=
            core.sums.words().len() + core.weights.as_ref().map_or(0, |weights| weights.0.len());
        self.bridge.check_no_fault()
    }

    fn send_training_rows(
        &mut self,
        design: &Design,
        scaling: &Scaling,
        data: &Dataset,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let bridge = &mut self.bridge;
        bridge.queue_write(Register::Config, Config::Burst.mask())?;
        bridge.read_register(Register::Status)?;
        let (first_byte, total_count) =
            (bridge.get_counts().sent_bytes, data.get_row_count(Split::Train) as u64);
        let (mut packet, mut word_count, mut row_count) = (Vec::new(), 0, 0);
        scaling.scan_rows(data, Some(Split::Train), |row| {
            let restarts = row.starts_group && design.has_window();
            if restarts || packet.len() >= BURST_WORDS {
                bridge.queue_packet(&std::mem::take(&mut packet))?;
                progress(Progress {
                    stage: "board: train",
                    completed_count: row_count,
                    total_count: Some(total_count),
                });
            }
            if restarts {
                bridge.queue_write(Register::Command, Command::Restart as u32)?;
            }
            packet.extend(row.inputs.iter().chain(row.targets));
            word_count += row.inputs.len() + row.targets.len();
            row_count = total_count.min(row_count + 1);
            Ok(())
        })?;
        bridge.queue_packet(&packet)?;
        bridge.queue_command(Command::Train)?;
        bridge.read_register(Register::Status)?;
        let byte_count = bridge.get_counts().sent_bytes - first_byte;
        self.report.sample_share = Some(2.0 * word_count as f64 / byte_count as f64);
        Ok(())
    }

    /// Sends the test rows, or with `split` as `None` every row for an online core to predict and then learn.
    /// `get_expected` returns the model's next result.
    fn stream_rows(
        &mut self,
        (design, scaling, data): (&Design, &Scaling, &Dataset),
        split: Option<Split>,
        mut get_expected: impl FnMut() -> Result<Vec<i32>>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let (window, word_count) = (design.spec().window, design.count_result_words());
        let (mut counter, mut pending) = (RowCounter { window, row_count: 0 }, Vec::new());
        let result_count = split.map_or_else(|| data.count_all_samples(), |split| data.get_row_count(split));
        scaling.scan_rows(data, split, |row| {
            if row.starts_group && design.has_window() {
                self.bridge.queue_write(Register::Command, Command::Restart as u32)?;
            }
            let mut words = [row.inputs, row.targets].concat();
            if split.is_some() {
                // A row whose targets are absent ends its group, so no lag reads the zeros that replace them.
                words.resize(design.count_row_words(true), 0);
            }
            self.bridge.queue_packet(&words)?;
            if counter.add_row(&row) {
                self.bridge.queue_receive(word_count)?;
                pending.push(get_expected()?);
                if split.is_none() {
                    self.bridge.queue_wait(Status::Updating, false)?;
                }
            }
            if pending.len() == MAX_PENDING_RESULTS {
                self.check_results(&mut pending, word_count)?;
                let (completed_count, total_count) = (self.report.results as u64, Some(result_count as u64));
                progress(Progress { stage: "board: test", completed_count, total_count });
            }
            Ok(())
        })?;
        self.check_results(&mut pending, word_count)?;
        self.bridge.check_no_fault()
    }

    fn check_results(&mut self, expected_results: &mut Vec<Vec<i32>>, word_count: usize) -> Result<()> {
        for expected in expected_results.drain(..) {
            let actual = self.bridge.take_words(word_count)?.into_iter().map(u32::cast_signed).collect();
            self.report.results += 1;
            check_equal(format_args!("result {}", self.report.results), actual, expected)?;
        }
        Ok(())
    }
}

impl fmt::Display for BoardReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { port, state_words, results, sample_share, traffic } = self;
        let LinkCounts { sent_bytes, received_bytes, retries } = traffic;
        write!(out, "line: {sent_bytes} bytes sent, {received_bytes} received, {retries} retries")?;
        if let Some(share) = sample_share {
            write!(out, "; samples were {:.0} % of the training traffic", 100.0 * share)?;
        }
        write!(
            out,
            "\nthe board on {port} equals the model in {state_words} sums and weights and {results} results"
        )
    }
}
