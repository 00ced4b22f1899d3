//! The first-pass statistics of one column, and the inference of its type.

use super::cell::{Cell, diagnose_non_numeric, resembles_number};
use super::identifiers::CounterEvidence;
use super::levels::Levels;
use super::outliers::{Extreme, Extremes, Outliers};
use super::sequence::TargetSequence;
use super::table::{DeclaredType, Row, Table};
use super::target_names::CLASS_NAMES;
use super::{MAX_NAME_BYTES, MAX_OUTPUTS, Task};
use crate::support::error::{ColumnError, FileError, Outlier};
use crate::{Error, Result};

/// With more distinct integers than this, a target is inferred to be a quantity.
const MAX_GUESSED_CLASSES: usize = 20;

/// A clipped outlier costs at most one row of accuracy, but its squared error can equal that of dozens of rows.
const CLASS_ROWS_PER_OUTLIER: usize = 1000;
const REGRESSION_ROWS_PER_OUTLIER: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// An input that is all numbers or all text.
    Input,
    /// An input that is one-hot coded whatever it holds.
    Category,
    Target(Option<Task>),
}

pub(super) struct Profile<'a> {
    table: &'a Table,
    pub position: usize,
    role: Role,
    number_count: usize,
    text_count: usize,
    first_number_line: u64,
    first_text: Option<(u64, String)>,
    has_fractions: bool,
    /// The limits of `--range`.
    pub range: Option<[f64; 2]>,
    /// The range of the values that are not outliers, if any are.
    pub inlier_range: Option<[f64; 2]>,
    pub counter: CounterEvidence,
    pub target_sequence: TargetSequence,
    pub extremes: Extremes,
    /// The line on which the newest level first occurs.
    newest_level_line: u64,
    pub levels: Levels,
    level_counts: Vec<usize>,
}

impl<'a> Profile<'a> {
    pub fn new(table: &'a Table, position: usize, role: Role) -> Self {
        let role = match (role, &table.columns[position].declared) {
            (Role::Input, DeclaredType::Nominal(_)) => Role::Category,
            (Role::Target(None), DeclaredType::Nominal(_)) => Role::Target(Some(Task::Classify)),
            (Role::Target(None), DeclaredType::Numeric) => Role::Target(Some(Task::Regress)),
            _ => role,
        };
        Self {
            table,
            position,
            role,
            number_count: 0,
            text_count: 0,
            first_number_line: 0,
            first_text: None,
            has_fractions: false,
            range: None,
            inlier_range: None,
            counter: CounterEvidence::default(),
            target_sequence: TargetSequence::default(),
            extremes: Extremes::default(),
            newest_level_line: 0,
            levels: Levels::default(),
            level_counts: Vec::new(),
        }
    }

    /// Adds this column's cell of `row`. Returns whether it is a new level.
    #[inline(always)]
    pub fn add(&mut self, row: &Row, cell: Cell) -> Result<bool> {
        if let Cell::Number(number) = cell {
            if self.number_count == 0 {
                self.first_number_line = row.line;
            }
            self.add_extreme(number, row.line);
            match self.role {
                Role::Target(_) => self.target_sequence.add(number),
                _ => self.counter.add(number),
            }
        }
        if cell.is_number() && self.is_numeric_input() { Ok(false) } else { self.check_cell(row, cell) }
    }

    /// Checks a cell against the column's type, and counts its level. Returns whether that is new.
    fn check_cell(&mut self, row: &Row, cell: Cell) -> Result<bool> {
        match cell {
            Cell::Missing => return Ok(false),
            Cell::Number(_) => {}
            Cell::Text => {
                self.text_count += 1;
                self.first_text
                    .get_or_insert_with(|| (row.line, row.get_spelling(self.position).into_owned()));
            }
        }
        match self.role {
            Role::Input | Role::Target(Some(Task::Regress)) if self.text_count == 0 => Ok(false),
            Role::Input if self.number_count > 0 => Err(self.make_non_numeric_error()),
            Role::Input if self.table.columns[self.position].declared.is_numeric() => {
                Err(self.make_non_numeric_error())
            }
            Role::Target(Some(Task::Regress)) => Err(self.make_non_numeric_error()),
            _ => self.add_level(row, cell),
        }
    }

    /// Adds a number to the evidence on outliers.
    #[inline]
    pub fn add_extreme(&mut self, number: f64, line: u64) {
        self.number_count += 1;
        self.extremes.add(number, line);
    }

    fn add_level(&mut self, row: &Row, cell: Cell) -> Result<bool> {
        self.has_fractions |= matches!(cell, Cell::Number(number) if number.fract() != 0.0);
        let is_target = matches!(self.role, Role::Target(_));
        if is_target && self.level_counts.len() > MAX_OUTPUTS {
            let may_regress = self.role == Role::Target(None) && self.number_count > 0;
            return if may_regress { Ok(false) } else { Err(self.make_class_limit_error()) };
        }
        if let Some(level) = self.levels.find_exact(cell, row.get_text(self.position)) {
            self.level_counts[level] += 1;
            return Ok(false);
        }
        let name = row.get_spelling(self.position);
        let kind = match &self.table.columns[self.position].declared {
            DeclaredType::Nominal(declared) if declared.find(cell, &name).is_none() => {
                ColumnError::UndeclaredLevel { name: name.into() }
            }
            _ if name.len() > MAX_NAME_BYTES && !cell.is_number() => {
                ColumnError::LevelNameTooLong { name: name.into(), limit: MAX_NAME_BYTES }
            }
            _ => {
                self.levels.push(cell, &name);
                self.level_counts.push(1);
                self.newest_level_line = row.line;
                return Ok(true);
            }
        };
        Err(row.make_error(self.position, kind))
    }

    pub fn is_numeric_input(&self) -> bool {
        self.role == Role::Input && self.text_count == 0
    }

    /// Handles the values that would set the scale of this numeric column on their own. If they are too rare to
    /// affect the score, sets `inlier_range` and returns a note. Otherwise they are an error.
    pub fn exclude_outliers(&mut self, task: Task) -> Result<Option<String>, Box<FileError>> {
        let Some(Outliers { extreme, cell_count, inlier_range }) = self.extremes.find_outliers() else {
            return Ok(None);
        };
        let Extreme { value, count, first_line } = extreme;
        let outlier = Outlier { value, cell_count: count, inlier_range, selector: self.format_selector() };
        let rows_per_outlier =
            if task == Task::Classify { CLASS_ROWS_PER_OUTLIER } else { REGRESSION_ROWS_PER_OUTLIER };
        let location = self.table.locate(Some(first_line), self.position);
        // Unlabeled rows may hold anomalies, which should clip.
        let is_too_frequent = task != Task::Anomaly && cell_count * rows_per_outlier > self.number_count;
        if self.role != Role::Input || is_too_frequent {
            return Err(FileError::new(location, ColumnError::Outlier { outlier }));
        }
        let remedy = outlier.describe_remedy();
        self.inlier_range = Some(inlier_range);
        Ok(Some(format!("{location}: {outlier}, so the scale excludes it and it clips; {remedy}")))
    }

    /// Rejects a level that occurs only in the file's last cell and is a prefix of a repeated level.
    pub fn check_last_level(&self, last_line: u64) -> Result<()> {
        let is_last_cell =
            self.newest_level_line == last_line && self.position + 1 == self.table.columns.len();
        let Some((newest, earlier)) = self.levels.names().split_last().filter(|_| is_last_cell) else {
            return Ok(());
        };
        let mut repeated = earlier.iter().zip(&self.level_counts).filter(|&(_, &count)| count > 1);
        let Some((complete, _)) = repeated.find(|(name, _)| name.starts_with(newest)) else { return Ok(()) };
        let kind = ColumnError::TruncatedLevel { prefix: newest.clone(), name: complete.clone() };
        Err(self.table.make_cell_error(last_line, self.position, kind))
    }

    /// The values of an input that is one-hot coded; none for a numeric one.
    pub fn list_categories(&self) -> Result<Vec<String>> {
        if self.number_count + self.text_count == 0 {
            return Err(self.make_error(ColumnError::AllCellsMissing { selector: self.format_selector() }));
        }
        if self.role == Role::Input {
            self.check_texts(Some(self.format_selector()))?;
            let (level_count, row_count) = (self.level_counts.len(), self.text_count);
            if (level_count >= 8 && level_count == row_count)
                || (level_count > 32 && 2 * level_count > row_count)
            {
                let selector = self.format_selector();
                return Err(self.make_error(ColumnError::MostlyUniqueTexts {
                    level_count,
                    row_count,
                    selector,
                }));
            }
        }
        Ok(self.levels.list_sorted())
    }

    /// The task of a target column, and whether that is only a guess.
    pub fn infer_task(&self) -> Result<(Task, bool)> {
        let (task, guessed) = match self.role {
            Role::Target(Some(task)) => (task, false),
            _ if self.text_count > self.number_count => {
                self.check_texts(None)?;
                (Task::Classify, false)
            }
            _ if self.text_count > 0 => return Err(self.make_non_numeric_error()),
            _ if self.has_fractions => (Task::Regress, false),
            _ => self.infer_task_of_integers()?,
        };
        if task == Task::Classify && self.level_counts.len() > MAX_OUTPUTS {
            return Err(self.make_class_limit_error());
        }
        Ok((task, guessed))
    }

    fn infer_task_of_integers(&self) -> Result<(Task, bool)> {
        let levels = self.level_counts.len();
        let name = self.table.columns[self.position].name.to_lowercase();
        if CLASS_NAMES.contains(&name.as_str()) || levels <= 2 {
            return Ok((Task::Classify, false));
        }
        if levels <= MAX_GUESSED_CLASSES && 2 * levels <= self.number_count {
            return Ok((Task::Classify, true));
        }
        // A quantity has rare values in its tails, and classes are often about equally common.
        let max_count = self.level_counts.iter().max().copied().unwrap_or_default();
        if levels <= MAX_OUTPUTS && self.level_counts.iter().all(|&rows| rows >= 5 && 3 * rows >= max_count) {
            return Err(self.make_error(ColumnError::AmbiguousTask { level_count: levels }));
        }
        Ok((Task::Regress, true))
    }

    /// Rejects texts that are more likely typos than categories. `selector` is `None` for a target.
    fn check_texts(&self, selector: Option<String>) -> Result<()> {
        let formatted_count = self.levels.names().iter().filter(|name| resembles_number(name)).count();
        if let Some((line, text)) = &self.first_text
            && 2 * formatted_count > self.level_counts.len()
        {
            return Err(self.table.make_cell_error(
                *line,
                self.position,
                ColumnError::FormattedNumbers { cell: diagnose_non_numeric(text), selector },
            ));
        }
        match self
            .levels
            .names()
            .iter()
            .find_map(|name| Some([self.levels.find_similar(name)?, name].map(str::to_owned)))
        {
            Some(names) => Err(self.make_error(ColumnError::SimilarLevels { names, selector })),
            None => Ok(()),
        }
    }

    fn make_non_numeric_error(&self) -> Error {
        let (line, text) = self.first_text.clone().unwrap_or_default();
        let cell = diagnose_non_numeric(&text);
        let numeric_row = (self.number_count > 0).then(|| self.table.label_row(self.first_number_line));
        let kind = match self.role {
            Role::Target(_) => ColumnError::NonNumericTarget { cell, numeric_row },
            _ => ColumnError::NonNumericInput { cell, numeric_row, selector: self.format_selector() },
        };
        self.table.make_cell_error(line, self.position, kind)
    }

    fn make_class_limit_error(&self) -> Error {
        self.make_error(ColumnError::TooManyClasses { limit: MAX_OUTPUTS })
    }

    pub fn format_selector(&self) -> String {
        self.table.format_selector(self.position)
    }

    pub fn make_error(&self, kind: ColumnError) -> Error {
        self.table.make_column_error(self.position, kind)
    }
}
