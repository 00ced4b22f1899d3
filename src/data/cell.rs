//! Parses a cell as a number, text or a missing value.

use super::DecimalMark;
use crate::support::error::{NonNumericCell, NonNumericReason};

const MISSING_MARKS: [&str; 8] = ["", "?", "NA", "N/A", "#N/A", "<NA>", "NaN", "null"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Missing,
    /// Always finite.
    Number(f64),
    Text,
}

impl Cell {
    /// Reads trimmed text.
    #[inline]
    pub fn parse(text: &str, decimal: DecimalMark) -> Self {
        let number = match decimal {
            DecimalMark::Point => text.parse().ok(),
            DecimalMark::Comma => parse_with_comma(text),
        };
        match number {
            Some(number) => Self::from_number(number),
            None if MISSING_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text)) => Self::Missing,
            None => Self::Text,
        }
    }

    /// Reads trimmed text whose decimal mark is not known.
    pub fn parse_either(text: &str) -> Self {
        let decimal = if text.rfind(',') > text.rfind('.') { DecimalMark::Comma } else { DecimalMark::Point };
        match Self::parse(text, decimal) {
            Self::Text if text.contains(['.', ',']) => Self::parse_grouped(text, decimal),
            cell => cell,
        }
    }

    /// Reads trimmed text with thousands separators, such as `1,234.5` or `1 234,5`. Anything else is text.
    pub fn parse_grouped(text: &str, decimal: DecimalMark) -> Self {
        let (decimal_mark, other_mark) = get_marks(decimal);
        let is_separator = |c: char| c == other_mark || " \u{a0}\u{202f}'’".contains(c);
        let (integer_part, fraction) = text.split_once(decimal_mark).unwrap_or((text, "0"));
        if !has_digit_groups(integer_part, is_separator) {
            return Self::Text;
        }
        format!("{}.{fraction}", integer_part.replace(is_separator, ""))
            .parse()
            .map_or(Self::Text, Self::from_number)
    }

    #[inline]
    pub fn from_number(number: f64) -> Self {
        match number {
            _ if number.is_finite() => Self::Number(number),
            _ if number.is_nan() => Self::Missing,
            _ => Self::Text,
        }
    }

    /// The inverse of [`Cell::from_number`].
    #[inline]
    pub fn to_number(self) -> f64 {
        match self {
            Self::Missing => f64::NAN,
            Self::Number(number) => number,
            Self::Text => f64::INFINITY,
        }
    }

    pub fn as_number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }
}

/// The decimal mark, and the other mark, which may group thousands.
pub(super) fn get_marks(decimal: DecimalMark) -> (char, char) {
    if decimal == DecimalMark::Point { ('.', ',') } else { (',', '.') }
}

/// Whether `integer` is one to three digits and then one or more groups of three.
fn has_digit_groups(integer: &str, is_separator: impl Fn(char) -> bool + Copy) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    integer.strip_prefix(['+', '-']).unwrap_or(integer).split_once(is_separator).is_some_and(
        |(first, rest)| {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && is_digits(first)
                && rest.split(is_separator).all(|group| group.len() == 3 && is_digits(group))
        },
    )
}

/// Whether `text` is an integer if `mark` is a thousands separator.
pub(super) fn may_group_thousands(text: &str, mark: char) -> bool {
    has_digit_groups(text, |character| character == mark)
}

fn parse_with_comma(text: &str) -> Option<f64> {
    let mut buffer = [0; 128];
    let swapped = buffer.get_mut(..text.len())?;
    for (swapped, byte) in swapped.iter_mut().zip(text.bytes()) {
        *swapped = match byte {
            b'.' => return None,
            b',' => b'.',
            other => other,
        };
    }
    str::from_utf8(swapped).ok()?.parse().ok()
}

/// Whether text is a formatted quantity, such as `1,200`, `$5`, `40%`, `3 kg` or `inf`, and so no category.
pub(super) fn resembles_number(text: &str) -> bool {
    let without_unit = text.split(|c: char| c.is_alphabetic()).next().unwrap_or_default();
    let has_unit = without_unit.ends_with([' ', '\u{a0}', '°']);
    let amount = if has_unit { without_unit } else { text };
    let digits = amount.trim_matches(|c: char| !c.is_alphanumeric() && !"<>=".contains(c));
    let is_digit_or_mark = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'’_".contains(c);
    text.parse::<f64>().is_ok()
        || digits.replace(',', ".").parse::<f64>().is_ok()
        || (!digits.is_empty() && digits.chars().all(is_digit_or_mark))
}

/// Determines why `text` is not parsed as a number.
pub(super) fn diagnose_non_numeric(text: &str) -> NonNumericCell {
    let is_number_with =
        |decimal| Cell::parse(text, decimal).is_number() || Cell::parse_grouped(text, decimal).is_number();
    let reason = match [DecimalMark::Point, DecimalMark::Comma].map(is_number_with) {
        [true, true] => NonNumericReason::NeedsDecimalMark,
        [true, false] => NonNumericReason::NeedsDecimalPoint,
        [false, true] => NonNumericReason::NeedsDecimalComma,
        _ if text.parse::<f64>().is_ok() => NonNumericReason::Infinite,
        _ if resembles_number(text) => NonNumericReason::HasSymbols,
        _ => NonNumericReason::Text,
    };
    NonNumericCell { text: text.to_owned(), reason }
}
