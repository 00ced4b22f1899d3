//! WAV recordings, with a column for each channel and a row for each frame.

use std::io::{BufReader, Read};

use hound::{SampleFormat, WavReader};

use super::file::{DataFile, Reader};
use super::{Column, DeclaredType, Format, Table, Visit, check_width, visit_numbers};
use crate::support::error::TableError;
use crate::{Error, Result};

pub(super) fn is_wav(file: &DataFile) -> Result<bool> {
    let prefix = file.read_prefix(12)?;
    Ok(prefix.get(8..) == Some(b"WAVE")
        && [b"RIFF", b"RIFX", b"RF64"].iter().any(|tag| prefix.starts_with(*tag)))
}

fn make_format_error(file: &DataFile, cause: hound::Error) -> Error {
    file.make_error(TableError::InvalidWav { detail: cause.to_string() })
}

fn open_reader(file: &DataFile) -> Result<WavReader<BufReader<Reader<'_>>>> {
    WavReader::new(BufReader::new(file.read_from(0))).map_err(|cause| make_format_error(file, cause))
}

pub(super) fn open_table(file: DataFile) -> Result<Table> {
    let reader = open_reader(&file)?;
    let (spec, sample_count) = (reader.spec(), u64::from(reader.len()));
    check_width(&file, spec.channels.into())?;

    // `hound` does not report the size of the data chunk, which is the last field before the samples.
    let unread = reader.into_inner();
    let data_offset = unread.get_ref().offset - unread.buffer().len() as u64;
    let mut size_field = [0; 4];
    file.read_from(data_offset - 4).read_exact(&mut size_field).map_err(Error::map_read_error(&file.path))?;
    let expected_bytes = u64::from(u32::from_le_bytes(size_field));
    let actual_bytes = file.len().saturating_sub(data_offset);
    if expected_bytes > actual_bytes {
        return Err(file.make_error(TableError::WavTruncated { expected_bytes, actual_bytes }));
    }
    // Recorders differ in which end of a larger container holds the sample.
    if 8 * expected_bytes != sample_count * u64::from(spec.bits_per_sample) {
        let container_bits = 8 * expected_bytes / sample_count;
        return Err(
            file.make_error(TableError::WavPaddedSamples { bits: spec.bits_per_sample, container_bits })
        );
    }
    let make_column = |field| Column { declared: DeclaredType::Numeric, ..Column::new(None, field) };
    Ok(Table::new(file, Format::Wav, (0..spec.channels.into()).map(make_column).collect(), false))
}

/// Full scale is ±1, so that a recording gives the same values in every sample format.
pub(super) fn for_each_row(table: &Table, visit: Visit) -> Result<()> {
    let reader = open_reader(&table.file)?;
    let (spec, frame_count) = (reader.spec(), u64::from(reader.duration()));
    let step = 0.5_f64.powi(i32::from(spec.bits_per_sample) - 1);
    let mut samples: Box<dyn Iterator<Item = hound::Result<f64>>> = match spec.sample_format {
        SampleFormat::Int => {
            Box::new(reader.into_samples::<i32>().map(|sample| Ok(step * f64::from(sample?))))
        }
        SampleFormat::Float => Box::new(reader.into_samples::<f32>().map(|sample| Ok(sample?.into()))),
    };
    let mut frame = vec![0.0; table.columns.len()];
    for line in 1..=frame_count {
        for (value, sample) in frame.iter_mut().zip(&mut samples) {
            *value = sample.map_err(|cause| make_format_error(&table.file, cause))?;
        }
        visit_numbers(table, line, &frame, visit)?;
    }
    Ok(())
}
