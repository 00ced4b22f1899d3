//! The groups of a time series, and its chronological split.

use itertools::Itertools;

use super::cell::Cell;
use super::split::{SplitPlan, count_training_rows};
use super::table::Row;

/// Of each 10 rows of an online job, the scaling and the validation may use this many.
const ONLINE_TRAINING_ROWS_IN_TEN: usize = 3;

/// Detects the changes of the `--group` column.
#[derive(Default)]
pub(super) struct GroupTracker {
    number: Option<f64>,
    text: String,
    has_value: bool,
}

impl GroupTracker {
    /// Whether the cell at `position` differs from the last one. A missing cell continues the group.
    pub fn starts_group(&mut self, row: &Row, position: usize) -> bool {
        let (number, text) = match row.get_cell(position) {
            Cell::Missing => return false,
            Cell::Number(number) => (Some(number), ""),
            Cell::Text => (None, row.get_text(position)),
        };
        let has_changed = (number, text) != (self.number, self.text.as_str());
        if has_changed {
            (self.number, self.text) = (number, text.to_owned());
        }
        std::mem::replace(&mut self.has_value, true) && has_changed
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Group {
    row_count: usize,
    class: Option<usize>,
}

/// The size of each group, in file order.
#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    groups: Vec<Group>,
    has_mixed_classes: bool,
    /// Whether `--group` is the label.
    is_label: bool,
}

impl Groups {
    pub fn new(is_label: bool) -> Self {
        Self { groups: vec![Group::default()], has_mixed_classes: false, is_label }
    }

    pub fn start_group(&mut self) {
        self.groups.push(Group::default());
    }

    /// Counts a row of the last group. `class` is `None` unless the task is classification.
    pub fn add_row(&mut self, class: Option<usize>) {
        let group = self.groups.last_mut().expect("there is always a group");
        self.has_mixed_classes |= class.is_none() || group.row_count > 0 && group.class != class;
        *group = Group { row_count: group.row_count + 1, class };
    }

    /// Whether the label is constant within each group, so that a test window that overlaps a training window
    /// would reveal it.
    pub fn have_constant_labels(&self) -> bool {
        self.is_label || !self.has_mixed_classes
    }

    /// The groups of the rows that `plan` trains on.
    pub fn keep_training_rows(&self, plan: &SplitPlan) -> Self {
        let SplitPlan::Series { train_counts, .. } = plan else { return self.clone() };
        let groups =
            self.groups.iter().zip(train_counts).map(|(&group, &row_count)| Group { row_count, ..group });
        Self { groups: groups.collect(), ..*self }
    }

    /// Holds out the end of each group if the groups are the label, and otherwise the last groups or rows: those of
    /// each class, if each group has one class.
    pub fn plan_split(&self) -> SplitPlan {
        let get_stratum = |&index: &usize| match self.groups[index].class {
            _ if self.is_label => index,
            Some(class) if !self.has_mixed_classes => class,
            _ => 0,
        };
        let mut train_counts = vec![0; self.groups.len()];
        let mut has_whole_groups = true;
        for indices in (0..self.groups.len()).into_group_map_by(get_stratum).into_values() {
            let row_counts: Vec<_> = indices.iter().map(|&index| self.groups[index].row_count).collect();
            let boundary = find_group_boundary(&row_counts);
            has_whole_groups &= boundary.is_some();
            let train_count = boundary.unwrap_or_else(|| count_training_rows(row_counts.iter().sum()));
            for (&index, count) in indices.iter().zip(distribute_rows(train_count, row_counts)) {
                train_counts[index] = count;
            }
        }
        let description = match has_whole_groups {
            true => "a chronological split of whole groups",
            false if self.is_label => "a chronological split of each group",
            false => "a chronological split",
        };
        SplitPlan::Series { train_counts, description }
    }

    /// Gives the first rows to the scaling and the validation of an online job.
    pub fn plan_online_split(&self) -> SplitPlan {
        let row_counts: Vec<_> = self.groups.iter().map(|group| group.row_count).collect();
        let train_count = row_counts.iter().sum::<usize>() * ONLINE_TRAINING_ROWS_IN_TEN / 10;
        let train_counts = distribute_rows(train_count, row_counts).collect();
        SplitPlan::Series { train_counts, description: "the first 30 % of the rows" }
    }
}

/// The share of each group in the first `total_count` rows.
fn distribute_rows(mut total_count: usize, row_counts: Vec<usize>) -> impl Iterator<Item = usize> {
    row_counts.into_iter().map(move |row_count| {
        let count = row_count.min(total_count);
        total_count -= count;
        count
    })
}

/// The row count at the end of a group that is nearest to the usual split, if it holds out 10 % to 50 % of the rows.
fn find_group_boundary(row_counts: &[usize]) -> Option<usize> {
    let total_count: usize = row_counts.iter().sum();
    let ends = row_counts.iter().scan(0, |end, row_count| {
        *end += row_count;
        Some(*end)
    });
    ends.filter(|end| (5 * total_count..=9 * total_count).contains(&(10 * end)))
        .min_by_key(|end| end.abs_diff(count_training_rows(total_count)))
}
