//! Recognizes identifier, row-number, date and time columns. In a sorted file they leak the target.
//!
//! These are ignored:
//!
//! - an unnamed first column under a header;
//! - dates and times as text, and sorted numbers that are Unix time or YYYYMMDD, or have a name such as `time`;
//! - text with at least 8 cells and no repeat in the first 256 rows;
//! - integers that strictly rise or fall, or count by one with rare restarts;
//! - sorted or unique integers whose name contains the word `id`, `recording`, `session` or `trial`.
//!
//! Numeric columns are tested from 20 rows on, and a counter named `id`, `index` or `row` from 3.

use std::collections::HashSet;

use jiff::fmt::strtime::BrokenDownTime;

use super::cell::{Cell, resembles_number};
use super::sequence::{MIN_STEP_COUNT, SequenceStats, TargetSequence};
use super::table::{DeclaredType, Table};
use crate::Result;

/// Text columns are classified from this many leading rows.
const SAMPLE_ROW_COUNT: usize = 256;
/// This many texts without a repeat are identifiers.
const MIN_UNIQUE_TEXT_COUNT: usize = 8;
/// The first fields of a date or time, after every separator has become `-`.
const TIME_FORMATS: [&str; 13] = [
    "%Y-%m-%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y-%b-%d",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%b-%d-%Y",
    "%B-%d-%Y",
    "%a-%b-%d",
    "%a-%d-%b",
    "%H-%M-%S",
    "%Y%m%dT%H",
    "%H:%M",
];
/// Unix time from 1990 to 2040, in seconds.
const UNIX_SECONDS: std::ops::Range<f64> = 6.3e8..2.21e9;

const IDENTIFIER_WORDS: &str =
    "id idx index row rowid no nr # record serial seq sequence key recording session trial";
/// The identifier words that need no counter: their values may repeat in a sorted column, or be shuffled.
const GROUP_WORDS: &str = "id recording session trial";
const TIME_WORDS: &str = "time timestamp datetime date epoch ts uptime millis";
const QUANTITY_WORDS: &str = "x adc altitude amplitude angle code concentration current dac depth distance dose duty \
    flow force freq frequency gain height hz input length level load mass mv position power pressure pwm rpm \
    setpoint speed sweep temp temperature throttle torque velocity volt voltage volts wavelength weight";

/// Why a column is not an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IdentifierKind {
    Identifier,
    Time,
}

impl IdentifierKind {
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Identifier => "an identifier or row number",
            Self::Time => "a date or time",
        }
    }
}

/// Whether a word of `name`, in any case style, is among the space-separated `words`.
fn has_word(name: &str, words: &str) -> bool {
    let mut spaced = String::new();
    for (previous, character) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((previous.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    let mut name_words = spaced.split(|character: char| !character.is_alphanumeric() && character != '#');
    name_words.any(|name_word| words.split_whitespace().any(|word| word == name_word))
}

fn is_time_text(text: &str) -> bool {
    let normalized = text.replace(", ", "-").replace(['/', '.', ' '], "-");
    let has_prefix = |format: &&str| BrokenDownTime::parse_prefix(format, &normalized).is_ok();
    let is_month = || text.len() == 7 && BrokenDownTime::parse("%Y-%m", &normalized).is_ok();
    // The length excludes section numbers such as 1.2.3, and ratios such as 1:2.
    text.len() >= if text.contains(':') { 4 } else { 6 }
        && (TIME_FORMATS.iter().any(has_prefix) || is_month())
}

/// The kind of each of the columns at `positions` that holds dates, times or unique texts.
pub(super) fn classify_text_columns(
    table: &Table,
    positions: &[usize],
) -> Result<Vec<Option<IdentifierKind>>> {
    struct TextColumnStats {
        text_hashes: HashSet<u32>,
        text_count: usize,
        is_time: bool,
        is_unique: bool,
    }
    let mut columns: Vec<_> = positions
        .iter()
        .map(|&position| {
            let is_undeclared = !matches!(table.columns[position].declared, DeclaredType::Nominal(_));
            TextColumnStats {
                text_hashes: HashSet::new(),
                text_count: 0,
                is_time: is_undeclared,
                is_unique: is_undeclared,
            }
        })
        .collect();
    table.for_each_leading_row(SAMPLE_ROW_COUNT, |row| {
        for (column, &position) in columns.iter_mut().zip(positions) {
            let (cell, text) = (row.get_cell(position), row.get_text(position));
            if cell != Cell::Missing {
                column.text_count += 1;
                column.is_time = column.is_time && !cell.is_number() && is_time_text(text);
                column.is_unique = column.is_unique
                    && !cell.is_number()
                    && !resembles_number(text)
                    && column.text_hashes.insert(crc32fast::hash(text.as_bytes()));
            }
        }
    })?;
    let classify = |column: &TextColumnStats| match column.text_count {
        1.. if column.is_time => Some(IdentifierKind::Time),
        MIN_UNIQUE_TEXT_COUNT.. if column.is_unique => Some(IdentifierKind::Identifier),
        _ => None,
    };
    Ok(columns.iter().map(classify).collect())
}

/// What the other columns show about the order of the rows.
pub(super) struct OrderContext<'a> {
    /// Empty for classification.
    pub targets: Vec<&'a TargetSequence>,
    pub has_drifting_input: bool,
    /// Whether an input is sorted and repeats its values, as the outer variable of a nested sweep does.
    pub has_outer_sweep: bool,
}

/// The statistics that distinguish a numeric identifier or timestamp from a measured input.
#[derive(Clone, Debug, Default)]
pub(super) struct CounterEvidence {
    pub sequence: SequenceStats,
    has_fractions: bool,
    first_value: Option<f64>,
    first_step: Option<f64>,
    has_irregular_steps: bool,
    unit_step_count: usize,
}

impl CounterEvidence {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.first_value.get_or_insert(value);
        self.has_fractions = self.has_fractions || value.fract() != 0.0;
        if let Some(step) = self.sequence.add(value) {
            self.has_irregular_steps |= step != *self.first_step.get_or_insert(step);
            self.unit_step_count += usize::from(step == 1.0);
        }
    }

    /// Whether the values are integers that count up or down, with gaps or with rare restarts.
    fn is_counter(&self, context: &OrderContext) -> bool {
        let counts_by_one = 20 * self.unit_step_count >= 19 * self.sequence.step_count;
        !self.has_fractions
            && (self.sequence.is_strictly_monotonic() || counts_by_one && !context.has_outer_sweep)
    }

    /// Whether the values are sorted and start at a Unix time in s, ms, µs or ns, or at a date written YYYYMMDD.
    fn is_timestamp(&self) -> bool {
        let first = self.first_value.unwrap_or_default();
        let is_unix_time = [1.0, 1e3, 1e6, 1e9].iter().any(|unit| UNIX_SECONDS.contains(&(first / unit)));
        let is_date =
            (1.97e7..2.1e7).contains(&first) && BrokenDownTime::parse("%Y%m%d", first.to_string()).is_ok();
        self.sequence.is_monotonic() && (is_unix_time || is_date)
    }

    /// Classifies a numeric input column. `has_unique_extremes` is whether none of its extreme values repeats.
    pub fn classify(
        &self,
        name: &str,
        has_unique_extremes: bool,
        context: &OrderContext,
    ) -> Option<IdentifierKind> {
        let targets = &context.targets;
        let is_long = self.sequence.step_count >= MIN_STEP_COUNT;
        let is_sorted = self.sequence.is_monotonic();
        // An integer sweep can have the very values of a counter, and then only its name distinguishes it.
        if has_word(name, QUANTITY_WORDS) && !has_word(name, IDENTIFIER_WORDS) && !has_word(name, TIME_WORDS)
        {
            return None;
        }
        if is_long && (self.is_timestamp() || is_sorted && has_word(name, TIME_WORDS)) {
            return Some(IdentifierKind::Time);
        }
        let is_named_identifier = has_word(name, IDENTIFIER_WORDS)
            && !self.has_fractions
            && (is_sorted && self.is_counter(context)
                || is_long && has_word(name, GROUP_WORDS) && (is_sorted || has_unique_extremes));
        let leaks_target = || targets.iter().any(|target| target.is_random_walk() || target.is_sort_key());
        let is_sweep = || {
            let has_regular_stride =
                !self.has_irregular_steps && self.first_step.is_some_and(|step| step.abs() > 1.0);
            let explains = |target: &&TargetSequence| target.values.has_autocorrelation_above(0.2);
            !targets.is_empty()
                && (has_regular_stride || !context.has_drifting_input && targets.iter().any(explains))
        };
        let is_counter = is_long && self.is_counter(context) && (leaks_target() || !is_sweep());
        (is_named_identifier || is_counter).then_some(IdentifierKind::Identifier)
    }
}
