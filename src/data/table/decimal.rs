//! Infers the decimal mark, and whether numbers have thousands separators.

use csv::StringRecord;

use super::file::DataFile;
use super::records::trim_cell;
use super::sample::SampleRow;
use super::short_decimal::parse_short_decimal;
use crate::Result;
use crate::data::cell::{Cell, get_marks, may_group_thousands};
use crate::data::{DataOptions, DecimalMark, Separator};
use crate::support::error::TableError;

#[derive(Clone, Copy)]
pub(super) struct NumberFormat {
    decimal: DecimalMark,
    /// Whether the other mark groups thousands. Before a decimal mark, spaces and apostrophes always may.
    allows_grouping: bool,
    /// Whether the point is only a default, in a file whose separator suggests decimal commas.
    is_unconfirmed: bool,
}

impl NumberFormat {
    /// A mark that the user states leaves no doubt that the other one groups thousands.
    pub fn infer(rows: &[SampleRow], separator: Separator, options: &DataOptions) -> Self {
        if let Some(decimal) = options.decimal {
            return Self { decimal, allows_grouping: true, is_unconfirmed: false };
        }
        let cells = rows.iter().flat_map(|row| &row.cells);
        let numbers: Vec<_> = cells.filter(|cell| Cell::parse_either(cell).is_number()).collect();
        let [point_count, comma_count] =
            ['.', ','].map(|mark| numbers.iter().filter(|number| proves_decimal_mark(number, mark)).count());
        Self {
            decimal: if comma_count > point_count { DecimalMark::Comma } else { DecimalMark::Point },
            allows_grouping: numbers.iter().any(|number| number.contains('.') && number.contains(',')),
            is_unconfirmed: point_count + comma_count == 0 && separator == Separator::Semicolon,
        }
    }

    /// The finite number that starts `text`, and its length. Always `None` with a decimal comma.
    #[inline(always)]
    pub fn parse_prefix(self, text: &[u8]) -> Option<(f64, usize)> {
        if self.decimal != DecimalMark::Point {
            return None;
        }
        parse_short_decimal(text).or_else(|| {
            fast_float2::parse_partial::<f64, _>(text).ok().filter(|(number, _)| number.is_finite())
        })
    }

    /// Whether a [`DecimalPointCheck`] must see the rows of `text`.
    pub fn needs_point_check(self, text: &[u8]) -> bool {
        self.is_unconfirmed && text.contains(&b'.')
    }

    #[inline]
    pub fn parse_cell(self, text: &str) -> Cell {
        let (mark, other_mark) = get_marks(self.decimal);
        match Cell::parse(text, self.decimal) {
            Cell::Text if self.allows_grouping || (text.contains(mark) && !text.contains(other_mark)) => {
                Cell::parse_grouped(text, self.decimal)
            }
            cell => cell,
        }
    }
}

/// `1,234` proves nothing, since its comma may group thousands.
fn proves_decimal_mark(number: &str, mark: char) -> bool {
    number.matches(['.', ',']).next_back().is_some_and(|last| last.starts_with(mark))
        && !may_group_thousands(number, mark)
}

/// Checks an unconfirmed decimal point against every row of a pass, since the sample may hold only small integers.
pub(super) struct DecimalPointCheck {
    is_pending: bool,
    first_ambiguous_cell: Option<(u64, String)>,
}

impl DecimalPointCheck {
    pub fn new(format: NumberFormat) -> Self {
        Self { is_pending: format.is_unconfirmed, first_ambiguous_cell: None }
    }

    #[inline]
    pub fn add_record(&mut self, line: u64, record: &StringRecord) {
        if !self.is_pending || !record.as_slice().contains('.') {
            return;
        }
        for cell in record.iter().map(trim_cell) {
            if may_group_thousands(cell, '.') {
                self.first_ambiguous_cell.get_or_insert_with(|| (line, cell.to_owned()));
            } else if cell.contains('.') && Cell::parse(cell, DecimalMark::Point).is_number() {
                self.is_pending = false;
            }
        }
    }

    pub fn finish(self, file: &DataFile) -> Result<()> {
        let Some((line, cell)) = self.first_ambiguous_cell.filter(|_| self.is_pending) else { return Ok(()) };
        Err(file.make_line_error(line, TableError::AmbiguousDecimalPoint { text: cell }))
    }
}
