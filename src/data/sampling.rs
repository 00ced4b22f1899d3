//! Bounded, seeded samples of a data set's rows, in memory.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::split::count_training_rows;
use super::{Batch, Dataset, Split, Targets};
use crate::Result;

/// Wide rows make a shorter sample, of at most 32 MB.
const MAX_SAMPLE_VALUE_COUNT: usize = 1 << 22;

impl Dataset {
    /// A split's rows in file order, or a seeded sample of `max_row_count` if there are more. It omits the samples of a
    /// series that lack their targets.
    pub(crate) fn sample_rows(&self, split: Split, max_row_count: usize) -> Result<Batch> {
        let total = self.count_scored_samples(split);
        let row_count = total.min(max_row_count).min(MAX_SAMPLE_VALUE_COUNT / self.schema.count_inputs());
        let mut indices =
            rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(1), total, row_count).into_vec();
        indices.sort_unstable();

        let (mut indices, mut first_index) = (indices.into_iter().peekable(), 0);
        let mut sample = self.create_empty_batch(split);
        let needs_targets = sample.targets != Targets::Absent;
        self.scan_batches(split, |batch| {
            if needs_targets && batch.targets == Targets::Absent {
                return Ok(());
            }
            while let Some(index) = indices.next_if(|&index| index < first_index + batch.row_count) {
                sample.copy_row(batch, index - first_index);
            }
            first_index += batch.row_count;
            Ok(())
        })?;
        Ok(sample)
    }

    /// The first `max_row_count` training rows, in batches of `block_length`.
    pub(crate) fn read_leading_blocks(
        &self,
        max_row_count: usize,
        block_length: usize,
    ) -> Result<Vec<Batch>> {
        let mut remaining_count = max_row_count.min(MAX_SAMPLE_VALUE_COUNT / self.schema.count_inputs());
        let mut blocks: Vec<Batch> = Vec::new();
        self.scan_batches(Split::Train, |batch| {
            for index in 0..batch.row_count.min(remaining_count) {
                if blocks.last().is_none_or(|block| block.row_count == block_length) {
                    blocks.push(self.create_empty_batch(Split::Train));
                }
                blocks.last_mut().expect("a block was just pushed").copy_row(batch, index);
                remaining_count -= 1;
            }
            Ok(())
        })?;
        Ok(blocks)
    }

    /// A sample of the training rows, split as the test rows are: the rows to fit, and the rows to validate on.
    pub fn sample_validation_split(&self, max_row_count: usize) -> Result<[Batch; 2]> {
        if self.is_series() {
            // The rows are split before they form windows, so that the rules on overlap hold here too.
            let mut data = self.split_training_rows();
            data.count_samples(|_| {})?;
            if data.get_row_count(Split::Train) == 0 {
                return Ok([
                    self.sample_rows(Split::Train, max_row_count)?,
                    self.create_empty_batch(Split::Train),
                ]);
            }
            let max_fit_count = count_training_rows(max_row_count);
            let fit = data.sample_rows(Split::Train, max_fit_count)?;
            return Ok([fit, data.sample_rows(Split::Test, max_row_count - max_fit_count)?]);
        }
        let sample = self.sample_rows(Split::Train, max_row_count)?;
        let classes = match &sample.targets {
            Targets::Classes(classes) => classes.clone(),
            _ => vec![0; sample.row_count],
        };
        let mut class_counts = vec![0; self.schema.classes().len().max(1)];
        classes.iter().for_each(|&class| class_counts[class as usize] += 1);
        let mut assign_split = self.plan_validation_split(&class_counts).create_splitter();
        let mut splits = [(); 2].map(|()| self.create_empty_batch(Split::Train));
        for (index, &class) in classes.iter().enumerate() {
            splits[assign_split(class as usize) as usize].copy_row(&sample, index);
        }
        Ok(splits)
    }
}
