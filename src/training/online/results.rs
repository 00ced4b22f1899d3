//! The result words of an online run. They spill to a temporary file, so memory stays flat in the rows.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use crate::design::Design;
use crate::model::Prediction;
use crate::{Error, Result};

const MAX_MEMORY_BYTES: usize = 8 << 20;

fn map_error(error: io::Error) -> Error {
    Error::map_write_error(&std::env::temp_dir())(error)
}

pub(super) struct ResultWriter(BufWriter<SpooledTempFile>);

impl ResultWriter {
    pub fn new() -> Self {
        Self(BufWriter::new(SpooledTempFile::new(MAX_MEMORY_BYTES)))
    }

    pub fn write_words(&mut self, mut words: impl Iterator<Item = i32>) -> Result<()> {
        words.try_for_each(|word| self.0.write_all(&word.to_le_bytes())).map_err(map_error)
    }

    pub fn finish(self) -> Result<OnlineResults> {
        let file = self.0.into_inner().map_err(|error| map_error(error.into_error()))?;
        Ok(OnlineResults(Arc::new(Mutex::new(file))))
    }
}

/// The result of each sample of an online run, in order.
#[derive(Clone, Debug)]
pub struct OnlineResults(Arc<Mutex<SpooledTempFile>>);

impl OnlineResults {
    /// Calls `read` with a function that returns the next results, as many as it is asked for.
    pub fn read_predictions<T>(
        &self,
        design: &Design,
        read: impl FnOnce(&mut dyn FnMut(usize) -> Result<Vec<Prediction>>) -> Result<T>,
    ) -> Result<T> {
        let mut file = self.0.lock().expect("no reader panics");
        file.rewind().map_err(map_error)?;
        let (mut reader, mut bytes) = (BufReader::new(&mut *file), vec![0; 4 * design.count_result_words()]);
        let mut read_prediction = |_| {
            reader.read_exact(&mut bytes).map_err(map_error)?;
            let mut outputs: Vec<i32> = bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect();
            outputs.truncate(outputs.len() - usize::from(design.is_classifier()));
            let is_saturated = |&index: &usize| {
                matches!(outputs[index], i32::MIN | i32::MAX) && !design.is_anomaly_detector()
            };
            let saturated = (0..outputs.len()).filter(is_saturated).collect();
            Ok(Prediction { outputs, saturated })
        };
        read(&mut |count| (0..count).map(&mut read_prediction).collect())
    }
}
