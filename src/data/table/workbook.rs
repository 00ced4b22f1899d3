//! Converts an `.xlsx` worksheet to CSV, so that it gets the same layout inference as text.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Seek};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use csv::{ByteRecord, QuoteStyle, ReaderBuilder, WriterBuilder};
use zip::ZipArchive;

use super::archive::check_expansion;
use super::check_width;
use super::file::{DataFile, create_temp_file, make_temp_file_error};
use crate::data::DecimalMark;
use crate::support::error::TableError;
use crate::support::text::{format_names, quote_text};
use crate::{Error, Result};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Excel's serial numbers of dates end with the year 9999.
const DATE_SERIALS: std::ops::Range<f64> = 0.0..2_958_466.0;

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn is_workbook(file: &DataFile) -> Result<bool> {
    file.starts_with(ZIP_MAGIC)
}

/// The first visible worksheet that has cells, with row `n` on line `n`, and a note if there are other worksheets.
pub(super) fn convert_to_csv(
    file: &DataFile,
    decimal: Option<DecimalMark>,
) -> Result<(DataFile, Option<String>)> {
    let expanded_bytes =
        sum_entry_sizes(file.clone_handle()?).map_err(|error| make_format_error(file, error))?;
    check_expansion(file, file.stored_bytes, expanded_bytes)?;
    let mut workbook: Workbook =
        Xlsx::new(BufReader::new(file.clone_handle()?)).map_err(|error| make_format_error(file, error))?;
    let sheets = workbook.sheets_metadata().iter();
    let sheet_names: Vec<_> = sheets
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    for name in &sheet_names {
        let ragged = create_temp_file()?;
        let width = write_ragged_rows(file, &mut workbook, name, decimal, &ragged)?;
        if width > 0 {
            let padded = create_temp_file()?;
            pad_rows(&ragged, width, &padded).map_err(make_temp_file_error)?;
            let note = (sheet_names.len() > 1).then(|| {
                format!("read only the worksheet {} of {}", quote_text(name), format_names(&sheet_names))
            });
            return Ok((DataFile::from_file(&file.path, padded)?, note));
        }
    }
    Err(file.make_error(TableError::NoRows))
}

/// The declared sizes are binding: `zip` fails on an entry that exceeds its own.
fn sum_entry_sizes(handle: File) -> zip::result::ZipResult<u64> {
    let mut archive = ZipArchive::new(BufReader::new(handle))?;
    (0..archive.len())
        .try_fold(0_u64, |sum, index| Ok(sum.saturating_add(archive.by_index_raw(index)?.size())))
}

fn make_format_error(file: &DataFile, cause: impl Display) -> Error {
    file.make_error(TableError::InvalidWorkbook { detail: cause.to_string() })
}

/// Streams the cells, so that memory does not grow with the rows. Returns the width of the widest row.
fn write_ragged_rows(
    file: &DataFile,
    workbook: &mut Workbook,
    sheet_name: &str,
    decimal: Option<DecimalMark>,
    output: &File,
) -> Result<usize> {
    let mut cells =
        workbook.worksheet_cells_reader(sheet_name).map_err(|error| make_format_error(file, error))?;
    let mut writer = WriterBuilder::new().flexible(true).from_writer(output);
    let mut record = ByteRecord::new();
    let (mut row_index, mut width, mut text_bytes) = (0, 0, 0);
    while let Some(cell) = cells.next_cell().map_err(|error| make_format_error(file, error))? {
        let (text, (row, column)) = (format_cell(cell.get_value(), decimal), cell.get_position());
        if text.is_empty() {
            continue;
        }
        if (row, column as usize) < (row_index, record.len()) {
            return Err(file.make_error(TableError::UnorderedWorksheetCells { row: row + 1 }));
        }
        width = width.max(column as usize + 1);
        text_bytes += text.len() as u64;
        check_width(file, width)?;
        check_expansion(file, file.stored_bytes, text_bytes + 3 * u64::from(row) * width as u64)?;
        while row_index < row {
            writer.write_byte_record(&record).map_err(make_temp_file_error)?;
            record.clear();
            row_index += 1;
        }
        (record.len()..column as usize).for_each(|_| record.push_field(b""));
        record.push_field(text.as_bytes());
    }
    writer.write_byte_record(&record).and_then(|()| Ok(writer.flush()?)).map_err(make_temp_file_error)?;
    Ok(width)
}

/// Every cell is quoted, so that none starts a comment.
fn pad_rows(mut input: &File, width: usize, output: &File) -> csv::Result<()> {
    input.rewind()?;
    let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).from_reader(input);
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(output);
    let mut record = ByteRecord::new();
    while reader.read_byte_record(&mut record)? {
        (record.len()..width).for_each(|_| record.push_field(b""));
        writer.write_byte_record(&record)?;
    }
    Ok(writer.flush()?)
}

fn format_cell(value: &DataRef, decimal: Option<DecimalMark>) -> String {
    let format_text = |text: &str| text.replace("\r\n", " ").replace(['\r', '\n'], " ");
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if decimal == Some(DecimalMark::Comma) => number.to_string().replace('.', ","),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => format_text(text),
        DataRef::SharedString(text) => format_text(text),
        DataRef::DateTime(date) if DATE_SERIALS.contains(&date.as_f64()) => format_date(date),
        DataRef::DateTime(date) => format_cell(&DataRef::Float(date.as_f64()), decimal),
        DataRef::Error(error) => error.to_string(),
    }
}

fn format_date(date: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, millisecond) = date.to_ymd_hms_milli();
    let fraction = if millisecond > 0 { format!(".{millisecond:03}") } else { String::new() };
    let time = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    if date.as_f64() < 1.0 { time } else { format!("{year:04}-{month:02}-{day:02} {time}") }
}
