//! Runs every sample of a job through one of the two models.

use super::results::{OnlineResults, ResultWriter};
use crate::Result;
use crate::data::Targets;
use crate::design::Design;
use crate::model::{BatchCore, Host, OnlineCore, PacedSource, Recorder, RowWords, Samples, UpdateCounts};
use crate::support::error::TrainingError;
use crate::training::{Progress, TrainingJob};

/// What an online run leaves.
pub(super) struct OnlineRun {
    /// The sums over every learned sample, and the weights and the threshold in use.
    pub core: BatchCore,
    pub results: OnlineResults,
    pub updates: UpdateCounts,
    pub stalled_row_count: u64,
}

/// Returns whether each sample is learned right after its prediction, and used by the next one's.
pub(super) fn has_no_delay(design: &Design) -> bool {
    design.spec().window.horizon == 0
        && design.spec().online.is_some_and(|online| online.sample_period.is_none())
}

/// Refuses a class of the test file that the training file lacks. The core would drop that sample.
fn check_classes(design: &Design, classes: &[i16], earlier_count: u64) -> Result<(), TrainingError> {
    let class_count = design.spec().outputs;
    match classes.iter().position(|&class| design.is_classifier() && class as usize >= class_count) {
        Some(index) => Err(TrainingError::UnseenOnlineClass { row_number: earlier_count + index as u64 + 1 }),
        None => Ok(()),
    }
}

impl TrainingJob {
    /// Streams every row into the host's online core, at the design's sample period. `on_row` runs after each row
    /// and once at the end. Returns the count of rows that had to wait.
    pub fn stream_rows<R: Recorder>(
        &self,
        host: &mut Host<R>,
        mut on_row: impl FnMut(&mut Host<R>) -> Result<()>,
    ) -> Result<u64> {
        let period = host.design().spec().online.and_then(|online| online.sample_period);
        let (mut source, mut row_count) = (PacedSource::new(host, period.map(u64::from)), 0);
        self.scaling.scan_rows(&self.data, None, |RowWords { inputs, targets, starts_group }| {
            check_classes(host.design(), targets, row_count)?;
            source.send_row(host, &[inputs, targets].concat(), starts_group && row_count > 0);
            row_count += 1;
            on_row(host)
        })?;
        source.finish(host);
        on_row(host).map(|()| source.stalled_row_count)
    }

    pub(super) fn run_online(
        &self,
        design: &Design,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<OnlineRun> {
        let (mut writer, mut completed_count) = (ResultWriter::new(), 0);
        let total_count = Some(self.data.count_all_samples() as u64);
        let mut report_progress = |count: usize| {
            completed_count += count as u64;
            progress(Progress { stage: "stream", completed_count, total_count });
            completed_count
        };
        if has_no_delay(design) {
            let mut core = OnlineCore::new(BatchCore::with_scaling(design, &self.scaling));
            self.data.scan_all(|batch, _| {
                let Samples { inputs, mut targets } = self.scaling.encode_samples(batch);
                // The labels of an anomaly job only score it.
                targets.truncate(batch.row_count * design.schedule().target_word_count);
                check_classes(design, &targets, report_progress(0))?;
                let predictions = match batch.targets == Targets::Absent && !design.is_anomaly_detector() {
                    true => core.core.predict(&inputs)?,
                    false => core.process_samples(&Samples { inputs, targets }),
                };
                report_progress(batch.row_count);
                writer.write_words(predictions.iter().flat_map(|prediction| prediction.iter_words(design)))
            })?;
            let (sums, updates, mut core) = (core.get_all_sums(), core.updates, core.core);
            core.sums = sums;
            return Ok(OnlineRun { core, results: writer.finish()?, updates, stalled_row_count: 0 });
        }
        let mut host = Host::new(design, (), 0);
        let stalled_row_count = self.stream_rows(&mut host, |host| {
            report_progress(host.results.iter().filter(|(_, is_last)| *is_last).count());
            writer.write_words(host.results.drain(..).map(|(word, _)| word as i32))
        })?;
        let (core, updates) = (host.core().to_batch_core(), host.core().get_update_counts());
        Ok(OnlineRun { core, results: writer.finish()?, updates, stalled_row_count })
    }
}
