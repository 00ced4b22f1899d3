//! A whole training job on the RTL. The clocked model drives it, and the batch model checks its outputs.

use std::io::Write;

use serde::Serialize;

use super::{CompiledTestbench, PortEvent, Simulator, TestbenchOutput};
use crate::Result;
use crate::codegen::testbench::{Host, Recorder, Vectors};
use crate::data::{Score, Split};
use crate::design::registers::{Command, Register};
use crate::model::{Prediction, RowWords};
use crate::support::error::ToolError;
use crate::training::anomaly::{Detection, decode_scores};
use crate::training::{CycleCounts, OnlineResults, Progress, TrainingJob, TrainingResult};

/// The RTL's results for a job.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RtlReport {
    /// The simulator.
    pub simulator: Simulator,
    /// Differences from the model. The testbench stops at the first difference at a port.
    pub mismatches: usize,
    /// The first of them.
    pub first_mismatch: Option<String>,
    /// The core's own cycle counters.
    pub cycles: CycleCounts,
    /// The core's own iteration count.
    pub iterations: u32,
    /// The score of the core's own predictions.
    pub score: Option<f64>,
    /// The cycles simulated, in each of which every port was compared.
    pub simulated: u64,
}

/// Acts as the host of a job: trains, solves and predicts without a pause. `is_alive` is polled
/// periodically, and the job ends when it returns false.
pub fn drive_job<R: Recorder>(
    host: &mut Host<R>,
    job: &TrainingJob,
    training: &TrainingResult,
    progress: &mut dyn FnMut(Progress),
    is_alive: fn(&R) -> bool,
) -> Result<()> {
    let design = training.design();
    let CycleCounts { ingest, solve, predict } = training.report.cycles;
    let predicts = training.core.weights.is_some();
    let update_cycles =
        training.report.online.as_ref().map_or(0, |online| online.updates * online.update_cycles);
    let total = ingest + solve + update_cycles + if predicts { predict } else { 0 };
    let mut report_and_poll = |host: &Host<R>| -> Result<()> {
        progress(Progress {
            stage: "simulating",
            completed_count: host.cycles.min(total),
            total_count: Some(total),
        });
        if is_alive(&host.recorder) {
            Ok(())
        } else {
            Err(ToolError::SimulatorStopped { cycle: host.cycles }.into())
        }
    };

    if design.is_online() {
        return job.stream_rows(host, |host| report_and_poll(host).map(|()| host.results.clear())).map(drop);
    }
    host.enable_done_interrupt();
    host.wait_idle();
    for (input, entry) in job.scaling.table.iter().enumerate() {
        host.write_data_registers((input as u64) << 32 | u64::from(entry.to_register()));
        host.run_command(Command::SetScale, 0);
    }
    for (split, command) in [(Split::Train, Command::Solve), (Split::Test, Command::Train)] {
        if split == Split::Test && !predicts {
            break;
        } else if split == Split::Test {
            host.run_command(Command::Predict, 0);
        }
        let mut words = Vec::new();
        job.scaling.scan_rows(&job.data, Some(split), |RowWords { inputs, targets, starts_group }| {
            if starts_group && design.has_window() {
                host.write_command(Command::Restart, 0);
            }
            // A row whose targets are absent ends its group, so no lag reads the zeros that replace them.
            words.clear();
            words.extend(inputs.iter().chain(targets));
            words.resize(design.count_row_words(split == Split::Test), 0);
            host.send_word(&words);
            host.results.clear();
            report_and_poll(host)
        })?;
        // Either command first waits for the samples in flight.
        host.write_command(command, 0);
        while !host.wait_until(1000, |host| host.outputs().irq) {
            report_and_poll(host)?;
        }
        host.finish_command();
    }
    for register in
        [Register::Iterations, Register::IngestCycles, Register::SolveCycles, Register::PredictCycles]
    {
        host.read_register(register);
    }
    Ok(())
}

impl RtlReport {
    fn record_mismatch(&mut self, describe: impl FnOnce() -> String) {
        self.mismatches += 1;
        self.first_mismatch.get_or_insert_with(describe);
    }

    /// Scores the RTL's predictions, and compares them with the batch model's.
    fn check_predictions(
        &mut self,
        job: &TrainingJob,
        training: &TrainingResult,
        output: &mut TestbenchOutput,
    ) -> Result<()> {
        let design = training.design();
        let mut words = output
            .filter_map(|item| if let PortEvent::Result(word) = item { Some(word as i32) } else { None });
        let (mut score, mut detection) = (Score::new(job.data.schema()), Detection::default());
        let mut result_count = 0;
        job.data.scan_batches(Split::Test, |batch| {
            let mut predictions = Vec::new();
            for expected in training.core.predict(&job.scaling.encode_samples(batch).inputs)? {
                let mut outputs: Vec<i32> = words.by_ref().take(design.count_result_words()).collect();
                if outputs.len() < design.count_result_words() {
                    return Ok(());
                }
                result_count += 1;
                let class = design.is_classifier().then(|| expected.get_class() as i32);
                let expected_words: Vec<i32> = expected.outputs.iter().copied().chain(class).collect();
                if outputs != expected_words {
                    self.record_mismatch(|| {
                        format!("test sample {result_count} gives {outputs:?}, and the batch model {expected_words:?}")
                    });
                }
                outputs.truncate(expected.outputs.len());
                predictions.push(Prediction { outputs, saturated: Vec::new() });
            }
            match design.is_anomaly_detector() {
                true => detection.add(&decode_scores(&predictions), &batch.targets),
                false => score.add(&job.scaling.decode_predictions(&predictions), &batch.targets),
            }
            Ok(())
        })?;
        let sample_count = job.data.get_row_count(Split::Test);
        if result_count < sample_count {
            self.record_mismatch(|| format!("only {result_count} of {sample_count} results arrived"));
        } else if design.is_anomaly_detector() {
            self.score = detection.compute_auc();
        } else {
            self.score = (score.row_count() > 0).then(|| score.compute_value());
        }
        Ok(())
    }

    /// Compares the RTL's results with those that an online job scored.
    fn check_stream(
        &mut self,
        job: &TrainingJob,
        training: &TrainingResult,
        results: &OnlineResults,
        output: &mut TestbenchOutput,
    ) -> Result<()> {
        let design = training.design();
        let mut words = output
            .filter_map(|item| if let PortEvent::Result(word) = item { Some(word as i32) } else { None });
        results.read_predictions(design, |read| {
            for number in 1..=job.data.count_all_samples() {
                let expected: Vec<i32> = read(1)?[0].iter_words(design).collect();
                let actual: Vec<i32> = words.by_ref().take(expected.len()).collect();
                if actual != expected {
                    self.record_mismatch(|| {
                        format!("sample {number} gives {actual:?}, and the model {expected:?}")
                    });
                }
            }
            Ok(())
        })?;
        if words.count() > 0 {
            self.record_mismatch(|| "there are more results than samples".to_owned());
        }
        // Equal results at equal cycles have equal figures.
        if self.mismatches == 0 {
            let report = &training.report;
            (self.score, self.cycles, self.iterations) =
                (report.score.fixed, report.cycles, report.iterations);
        }
        Ok(())
    }

    /// Takes the core's counters, which are 32 bits wide, and compares them with the batch model's.
    fn check_counters(&mut self, training: &TrainingResult, output: &mut TestbenchOutput) {
        let mut values = [0; Register::ALL.len()];
        for item in output {
            if let PortEvent::Read(address, value) = item {
                values[address as usize / 4] = value;
            }
        }
        let report = &training.report;
        let mut check_counter = |register: Register, expected: u64| {
            let value = values[register as usize];
            if value != expected as u32 {
                self.record_mismatch(|| {
                    format!("{} reads {value}, and the batch model has {expected}", register.entry().name)
                });
            }
            expected >> 32 << 32 | u64::from(value)
        };
        let iterations = check_counter(Register::Iterations, report.iterations.into()) as u32;
        let predict = if training.core.weights.is_some() { report.cycles.predict } else { 0 };
        let cycles = CycleCounts {
            ingest: check_counter(Register::IngestCycles, report.cycles.ingest),
            solve: check_counter(Register::SolveCycles, report.cycles.solve),
            predict: check_counter(Register::PredictCycles, predict),
        };
        (self.iterations, self.cycles) = (iterations, cycles);
    }

    fn check_output(
        &mut self,
        job: &TrainingJob,
        training: &TrainingResult,
        mut output: TestbenchOutput,
    ) -> Result<()> {
        if let Some(results) = &training.online_results {
            self.check_stream(job, training, results, &mut output)?;
        } else {
            if training.core.weights.is_some() {
                self.check_predictions(job, training, &mut output)?;
            }
            self.check_counters(training, &mut output);
        }
        match output.wait_for_result() {
            Ok(cycles) => self.simulated = cycles,
            // Every later mismatch is a consequence of this one.
            Err(failure) => (self.mismatches, self.first_mismatch) = (1, Some(failure.to_string())),
        }
        Ok(())
    }

    /// Fails unless the RTL equalled the model.
    pub fn check_no_mismatch(&self) -> Result<()> {
        self.first_mismatch.as_ref().map_or(Ok(()), |first| {
            Err(ToolError::RtlMismatch { mismatch_count: self.mismatches, first_mismatch: first.clone() }
                .into())
        })
    }
}

/// Runs a job that the model has trained on a testbench of `training.design()`, with further plusargs.
pub fn simulate_job(
    job: &TrainingJob,
    training: &TrainingResult,
    testbench: &CompiledTestbench,
    arguments: &[String],
    progress: &mut dyn FnMut(Progress),
) -> Result<RtlReport> {
    let (pipe, output) = testbench.start_simulation(&[arguments, &["+report".to_owned()]].concat())?;
    let mut report = RtlReport {
        simulator: testbench.simulator,
        mismatches: 0,
        first_mismatch: None,
        cycles: CycleCounts::default(),
        iterations: 0,
        score: None,
        simulated: 0,
    };
    let (drive_result, observe_result) = std::thread::scope(|scope| {
        let observer = scope.spawn(|| report.check_output(job, training, output));
        let mut host = Host::new(training.design(), Vectors::new(training.design(), pipe), 0);
        let drive_result = drive_job(&mut host, job, training, progress, |vectors| !vectors.has_failed());
        // If the pipe has broken, the testbench's output has the cause.
        let drive_result = if host.recorder.has_failed() { Ok(()) } else { drive_result };
        let _ = host.recorder.finish().and_then(|mut pipe| pipe.flush());
        (drive_result, observer.join().expect("the observer does not panic"))
    });
    drive_result.and(observe_result).map(|()| report)
}
