//! The first pass over a training file: which columns are inputs, which hold text, and what the task is.

use super::anomaly_label::{ANOMALY_CLASSES, AbsentLabel};
use super::cell::Cell;
use super::column::Column;
use super::encoder::is_anomaly;
use super::identifiers::{IdentifierKind, OrderContext, classify_text_columns};
use super::missing::{MissingMarkers, keeps_row, make_missing_cell_error, make_missing_column_error};
use super::profile::{Profile, Role};
use super::schema::SchemaFields;
use super::table::Table;
use super::target_names::is_target_name;
use super::{DataOptions, MAX_INPUTS, MAX_OUTPUTS, Schema, Task};
use crate::Result;
use crate::support::error::{ColumnError, FileError};
use crate::support::text::format_names;

pub(super) struct InferredSchema {
    /// It has no statistics yet.
    pub schema: Schema,
    pub notes: Vec<String>,
    /// The error for a cell that would set its column's scale.
    pub outlier_error: Option<Box<FileError>>,
    /// The positions of the identifier and time columns, which are not inputs.
    pub ignored: Vec<(usize, IdentifierKind)>,
}

/// The profiles of the columns that are read.
struct Profiles<'a> {
    table: &'a Table,
    inputs: Vec<Profile<'a>>,
    targets: Vec<Profile<'a>>,
    ignored: Vec<(usize, IdentifierKind)>,
    /// The positions that `--keep-column` names.
    kept: Vec<usize>,
    /// The position that `--group` names.
    group: Option<usize>,
}

pub(super) fn infer_schema(table: &Table, options: &DataOptions) -> Result<InferredSchema> {
    let is_anomaly_task = options.task == Some(Task::Anomaly);
    let absent_label = if is_anomaly_task { AbsentLabel::find(table, options)? } else { None };
    let labels = if absent_label.is_some() { &[] } else { options.label.as_slice() };
    let mut profiles = Profiles::new(table, options, labels)?;
    let last_line = profiles.read_rows(options)?;
    let (task, is_guess) =
        if is_anomaly_task { (Task::Anomaly, false) } else { profiles.targets[0].infer_task()? };
    profiles.ignore_counters(task, options.window.is_some_and(|window| window.target_lags > 0));
    profiles.check_last_row(task, last_line)?;
    let (mut notes, outlier_error) = match profiles.exclude_outliers(task, last_line, options.is_series()) {
        Ok(notes) => (notes, None),
        Err(error) => (Vec::new(), Some(error)),
    };
    let Profiles { inputs, targets, ignored, group, .. } = profiles;

    if is_guess {
        let other = if task == Task::Classify { "regress" } else { "classify" };
        notes.push(format!(
            "the task is a guess, as the target holds whole numbers; --task {other} changes it"
        ));
    }
    let has_target_name = |profile: &&Profile| is_target_name(&table.columns[profile.position].name);
    if labels.is_empty()
        && !targets.first().is_some_and(|target| has_target_name(&target))
        && let Some(input) = inputs.iter().find(has_target_name)
    {
        let (column, selector) = (table.label_column(input.position), input.format_selector());
        let roles = match task {
            Task::Anomaly => format!("{column} is an input"),
            _ => format!("the last column is the target, and {column} an input"),
        };
        notes.push(format!("{roles}; --label {selector} changes that"));
    }
    notes.extend(ignored.iter().map(|&(position, kind)| {
        let (column, selector) = (table.label_column(position), table.format_selector(position));
        format!("ignored {column} as {}; --keep-column {selector} uses it", kind.get_description())
    }));
    let create_column = |profile: &Profile, categories: Vec<String>| {
        let is_class =
            task != Task::Regress && targets.iter().any(|target| target.position == profile.position);
        if profile.range.is_some() && (is_class || !categories.is_empty()) {
            return Err(profile.make_error(ColumnError::RangeNotApplicable));
        }
        let name = table.columns[profile.position].name.clone();
        Ok(Column {
            name,
            position: profile.position,
            categories,
            range: profile.range,
            inlier_range: profile.inlier_range,
        })
    };
    let mut schema = Schema(SchemaFields {
        task,
        named: table.named,
        width: table.columns.len(),
        classes: match task {
            Task::Classify => targets[0].levels.list_sorted(),
            Task::Anomaly => ANOMALY_CLASSES.map(str::to_owned).to_vec(),
            Task::Regress => Vec::new(),
        },
        missing_values: options.missing_value.clone(),
        split: options.split,
        window: options.window.unwrap_or_default(),
        group: group.map(|position| Column::new(table.columns[position].name.clone(), position)),
        input_columns: inputs
            .iter()
            .map(|input| create_column(input, input.list_categories()?))
            .collect::<Result<_>>()?,
        target_columns: targets
            .iter()
            .map(|target| create_column(target, Vec::new()))
            .collect::<Result<_>>()?,
        input_stats: Vec::new(),
        target_stats: Vec::new(),
        row_stats: Vec::new(),
        row_scales: Vec::new(),
        scaling: None,
    });
    notes.extend(absent_label.map(|label| label.insert_into(&mut schema)));
    let coded = schema.0.input_columns.iter().filter(|column| !column.categories.is_empty());
    if coded.clone().next().is_some() {
        notes.push(format!("one-hot coded: {}", format_names(coded.map(|column| &column.name))));
    }
    Ok(InferredSchema { schema, notes, outlier_error, ignored })
}

impl<'a> Profiles<'a> {
    /// Assigns each column its role. `labels` selects the targets.
    fn new(table: &'a Table, options: &DataOptions, labels: &[String]) -> Result<Self> {
        let dropped = table.select_columns("--drop", &options.drop)?;
        let categorical = table.select_columns("--categorical", &options.categorical)?;
        let kept = table.select_columns("--keep-column", &options.keep_column)?;
        let mut targets = table.select_columns("--label", labels)?;
        let group = table.select_columns("--group", options.group.as_slice())?.pop();
        if let Some(position) =
            group.filter(|position| kept.contains(position) || categorical.contains(position))
        {
            return Err(table.make_error(ColumnError::GroupIsInput { column: table.label_column(position) }));
        }
        for (option, positions) in [("--label", &targets), ("--keep-column", &kept)] {
            if let Some(&position) = positions.iter().find(|position| dropped.contains(position)) {
                return Err(table.make_error(ColumnError::DroppedAndSelected {
                    option,
                    column: table.label_column(position),
                }));
            }
        }
        let positions: Vec<_> =
            (0..table.columns.len()).filter(|position| !dropped.contains(position)).collect();
        let kinds = classify_text_columns(table, &positions)?;
        let get_text_kind = |position: usize| kinds[positions.binary_search(&position).ok()?];
        if targets.is_empty() && options.task != Some(Task::Anomaly) {
            let candidates =
                positions.iter().filter(|&&position| get_text_kind(position) != Some(IdentifierKind::Time));
            targets.extend(candidates.rev().take(table.count_default_targets()));
            targets.reverse();
        }
        let task = match (targets.len(), options.task) {
            (0 | 1, task) => task,
            (_, Some(Task::Classify)) => {
                return Err(table.make_error(ColumnError::MultipleClassTargets));
            }
            (count, _) if count > MAX_OUTPUTS => {
                return Err(table.make_error(ColumnError::TooManyTargets { count, limit: MAX_OUTPUTS }));
            }
            _ => Some(Task::Regress),
        };

        let (mut inputs, mut ignored) = (Vec::new(), Vec::new());
        for &position in
            positions.iter().filter(|&&position| !targets.contains(&position) && Some(position) != group)
        {
            let text_kind = get_text_kind(position);
            let row_label_kind = table.columns[position].is_row_label.then_some(IdentifierKind::Identifier);
            let is_categorical = categorical.contains(&position);
            match text_kind.or(row_label_kind) {
                Some(kind) if !is_categorical && !kept.contains(&position) => ignored.push((position, kind)),
                _ if is_categorical || text_kind.is_some() => {
                    inputs.push(Profile::new(table, position, Role::Category))
                }
                _ => inputs.push(Profile::new(table, position, Role::Input)),
            }
        }
        match inputs.len() {
            0 if targets.is_empty() || options.window.is_none_or(|window| window.target_lags == 0) => {
                return Err(table.make_error(ColumnError::NoInputs { column_count: table.columns.len() }));
            }
            count if count > MAX_INPUTS => {
                return Err(table.make_error(ColumnError::TooManyInputs { count, limit: MAX_INPUTS }));
            }
            _ => {}
        }
        if targets.is_empty() && task != Some(Task::Anomaly) {
            return Err(table.make_error(ColumnError::NoTarget));
        }
        let mut targets: Vec<_> =
            targets.iter().map(|&position| Profile::new(table, position, Role::Target(task))).collect();
        for range in &options.range {
            let position = table.select_columns("--range", std::slice::from_ref(&range.column))?[0];
            let profile = inputs.iter_mut().chain(&mut targets).find(|profile| profile.position == position);
            let make_error = || table.make_column_error(position, ColumnError::RangeNotApplicable);
            profile.ok_or_else(make_error)?.range = Some(range.limits);
        }
        Ok(Self { table, inputs, targets, ignored, kept, group })
    }

    /// Adds every row to the profiles, and returns the line of the last row that is kept.
    fn read_rows(&mut self, options: &DataOptions) -> Result<u64> {
        let Self { table, inputs, targets, .. } = self;
        let positions: Vec<_> = inputs.iter().chain(&*targets).map(|profile| profile.position).collect();
        let markers = MissingMarkers::new(&options.missing_value);
        let input_count = inputs.len();
        let mut cells = vec![Cell::Missing; positions.len()];
        let required_count = if options.keeps_unlabeled_rows() { input_count } else { cells.len() };
        let mut coded_input_count = input_count;
        let (mut read_count, mut kept_count, mut last_line) = (0_usize, 0_usize, 0);
        let has_anomaly_label = options.task == Some(Task::Anomaly) && !targets.is_empty();
        let mut anomaly_count = 0;
        let input_fields = markers.list_unmarked_fields(table, positions[..input_count].iter().copied());
        let mut numbers = Vec::new();
        table.for_each_row(&mut |row| {
            read_count += 1;
            row.copy_leading_numbers(&input_fields, &mut numbers);
            cells.iter_mut().zip(&numbers).for_each(|(cell, &number)| *cell = Cell::Number(number));
            let first = numbers.len();
            for (cell, &position) in cells[first..].iter_mut().zip(&positions[first..]) {
                *cell = markers.read_cell(row, position);
            }
            let is_kept = keeps_row(&cells[first..required_count], input_count - first, options.missing)
                .map_err(|offset| {
                    let index = first + offset;
                    if index < input_count || options.label.is_empty() {
                        make_missing_column_error(table, &markers, row, positions[index])
                    } else {
                        make_missing_cell_error(row, positions[index])
                    }
                })?;
            if !is_kept {
                return Ok(());
            }
            (kept_count, last_line) = (kept_count + 1, row.line);
            if has_anomaly_label
                && cells[input_count] != Cell::Missing
                && is_anomaly(cells[input_count], row, positions[input_count])?
            {
                anomaly_count += 1;
                return Ok(());
            }
            for (index, &cell) in cells[..input_count].iter().enumerate() {
                if !inputs[index].add(row, cell)? {
                    continue;
                }
                coded_input_count += usize::from(inputs[index].levels.names().len() > 1);
                if coded_input_count > MAX_INPUTS {
                    let widest = inputs
                        .iter()
                        .max_by_key(|input| input.levels.names().len())
                        .unwrap_or(&inputs[index]);
                    let selector = widest.format_selector();
                    return Err(
                        widest.make_error(ColumnError::TooManyCategories { limit: MAX_INPUTS, selector })
                    );
                }
            }
            targets
                .iter_mut()
                .zip(&cells[input_count..])
                .try_for_each(|(target, &cell)| target.add(row, cell).map(drop))
        })?;
        table.check_row_counts(read_count, kept_count)?;
        if anomaly_count == kept_count {
            return Err(table.make_error(ColumnError::NoNormalRows));
        }
        Ok(last_line)
    }

    /// Removes the numeric inputs that are identifiers or timestamps, unless no other input varies.
    fn ignore_counters(&mut self, task: Task, has_target_lags: bool) {
        let targets = self.targets.iter().filter(|_| task == Task::Regress);
        let sequences = || self.inputs.iter().map(|input| &input.counter.sequence);
        let context = OrderContext {
            targets: targets.map(|target| &target.target_sequence).collect(),
            has_drifting_input: sequences().any(|sequence| sequence.is_drifting()),
            has_outer_sweep: sequences()
                .any(|sequence| sequence.is_monotonic() && !sequence.is_strictly_monotonic()),
        };
        let classify = |input: &Profile| {
            let is_exempt =
                !input.is_numeric_input() || input.range.is_some() || self.kept.contains(&input.position);
            let name = &self.table.columns[input.position].name;
            let kind = input.counter.classify(name, input.extremes.are_unique(), &context);
            kind.filter(|_| !is_exempt).map(|kind| (input.position, kind))
        };
        let counters: Vec<_> = self.inputs.iter().filter_map(classify).collect();
        let is_counter = |input: &Profile| counters.iter().any(|&(position, _)| position == input.position);
        let varies = |input: &Profile| !input.is_numeric_input() || !input.counter.sequence.is_constant();
        if has_target_lags || self.inputs.iter().any(|input| !is_counter(input) && varies(input)) {
            self.inputs.retain(|input| !is_counter(input));
            self.ignored.extend(counters);
        }
    }

    /// Rejects a truncated last row.
    fn check_last_row(&self, task: Task, last_line: u64) -> Result<()> {
        let classes = self.targets.iter().filter(|_| task == Task::Classify);
        self.inputs.iter().chain(classes).try_for_each(|profile| profile.check_last_level(last_line))
    }

    /// Rejects a totals row and outliers. Returns notes on the outliers that can stay.
    /// The outliers of a series are found later, among its training rows.
    fn exclude_outliers(
        &mut self,
        task: Task,
        last_line: u64,
        is_series: bool,
    ) -> Result<Vec<String>, Box<FileError>> {
        let numeric_inputs = self.inputs.iter_mut().filter(|input| input.is_numeric_input());
        let numeric = numeric_inputs.chain(self.targets.iter_mut().filter(|_| task == Task::Regress));
        let numeric: Vec<_> = numeric.filter(|profile| profile.range.is_none()).collect();
        let total_count = numeric.iter().filter(|profile| profile.extremes.ends_with_total()).count();
        if total_count >= 2 && 2 * total_count >= numeric.len() {
            let kind =
                ColumnError::TotalsRow { row: self.table.label_row(last_line), column_count: total_count };
            return Err(FileError::new(self.table.locate_file(), kind));
        }
        numeric
            .into_iter()
            .filter(|_| !is_series)
            .filter_map(|profile| profile.exclude_outliers(task).transpose())
            .collect()
    }
}
