//! A temporary binary copy of a large table's encoded rows, which later passes read instead of parsing the text.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::OnceLock;

use super::file::{DataFile, create_temp_file};
use super::{Format, Table};
use crate::{Error, Result};

/// A smaller file is parsed again.
const MIN_FILE_BYTES: u64 = 8 << 20;
/// The copy is abandoned beyond this multiple of the file's size, which one-hot coding can reach,
const MAX_SIZE_RATIO: u64 = 5;
/// or beyond this size.
const MAX_SPILL_BYTES: u64 = 2 << 30;
const BLOCK_BYTES: usize = 1 << 17;
const VALUE_BYTES: usize = size_of::<f64>();
/// Stands for an empty or dropped row. No encoded value is infinite.
const SKIPPED_ROW_MARKER: f64 = f64::INFINITY;

type VisitRow<'a> = &'a mut dyn FnMut(Option<&[f64]>) -> Result<()>;

/// Set by the first complete pass, to `None` if that could not write the copy.
#[derive(Default)]
pub(in crate::data) struct RowSpill(OnceLock<Option<SpilledRows>>);

struct SpilledRows {
    file: DataFile,
    width: usize,
    notes: Vec<String>,
}

impl RowSpill {
    /// Gives the rows and notes that `encode` produces from `table`. The rows must have one width.
    pub fn for_each_row(
        &self,
        table: &Table,
        encode: impl FnOnce(VisitRow) -> Result<Vec<String>>,
        visit: VisitRow,
    ) -> Result<Vec<String>> {
        let is_text = !matches!(table.format, Format::Npy(_) | Format::Wav);
        match self.0.get() {
            Some(Some(rows)) => {
                table.file.check_unchanged()?;
                rows.read_rows(visit).map(|()| rows.notes.clone())
            }
            None if is_text && table.file.len() >= MIN_FILE_BYTES => {
                let mut writer = SpillWriter::new(MAX_SPILL_BYTES.min(MAX_SIZE_RATIO * table.file.len()));
                let notes = encode(&mut |row| {
                    writer.push_row(row);
                    visit(row)
                })?;
                self.0.get_or_init(|| writer.finish(&notes));
                Ok(notes)
            }
            _ => encode(visit),
        }
    }
}

impl SpilledRows {
    fn read_rows(&self, visit: VisitRow) -> Result<()> {
        let (mut bytes, mut values) = (vec![0; BLOCK_BYTES], Vec::new());
        for offset in (0..self.file.len()).step_by(BLOCK_BYTES) {
            bytes.truncate((self.file.len() - offset).min(BLOCK_BYTES as u64) as usize);
            self.file
                .read_from(offset)
                .read_exact(&mut bytes)
                .map_err(Error::map_read_error(&self.file.path))?;
            values.extend(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes));
            let mut index = 0;
            while let Some(&first) = values.get(index) {
                if first == SKIPPED_ROW_MARKER {
                    visit(None)?;
                    index += 1;
                } else {
                    let Some(row) = values.get(index..index + self.width) else { break };
                    visit(Some(row))?;
                    index += self.width;
                }
            }
            values.drain(..index);
        }
        Ok(())
    }
}

/// The copy only saves time, so a failure to write it, as on a full disk, is no error.
struct SpillWriter {
    file: Option<File>,
    block: Vec<[u8; VALUE_BYTES]>,
    width: usize,
    remaining_bytes: u64,
}

impl SpillWriter {
    fn new(max_bytes: u64) -> Self {
        Self { file: create_temp_file().ok(), block: Vec::new(), width: 0, remaining_bytes: max_bytes }
    }

    #[inline]
    fn push_row(&mut self, row: Option<&[f64]>) {
        if self.file.is_none() {
            return;
        }
        self.width = row.map_or(self.width, <[f64]>::len);
        self.block.extend(row.unwrap_or(&[SKIPPED_ROW_MARKER]).iter().map(|value| value.to_ne_bytes()));
        if self.block.len() * VALUE_BYTES >= BLOCK_BYTES {
            self.write_block();
        }
    }

    fn write_block(&mut self) {
        let bytes = self.block.as_flattened();
        self.file.take_if(|file| bytes.len() as u64 > self.remaining_bytes || file.write_all(bytes).is_err());
        self.remaining_bytes = self.remaining_bytes.saturating_sub(bytes.len() as u64);
        self.block.clear();
    }

    fn finish(mut self, notes: &[String]) -> Option<SpilledRows> {
        self.write_block();
        let file = DataFile::from_file(&std::env::temp_dir(), self.file?).ok()?;
        Some(SpilledRows { file, width: self.width, notes: notes.to_vec() })
    }
}
