//! The sources of each split's rows.

use std::sync::Arc;

use super::encoder::Encoder;
use super::split::SplitPlan;
use super::{Schema, Split, Task};
use crate::Result;

/// A data set of up to 32 MB stays in memory.
pub(super) const MAX_CACHE_VALUE_COUNT: usize = 1 << 22;

/// Rows of inputs followed by targets, a class as its index.
pub(super) enum Source {
    File(Box<Encoder>),
    /// `skipped` holds, for each empty or dropped line, the number of rows before it.
    Memory {
        numbers: Vec<f64>,
        width: usize,
        skipped: Vec<usize>,
    },
}

impl Source {
    pub fn from_file(encoder: Encoder) -> Arc<Self> {
        Arc::new(Self::File(Box::new(encoder)))
    }

    pub fn empty() -> Arc<Self> {
        Arc::new(Self::Memory { numbers: Vec::new(), width: 1, skipped: Vec::new() })
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Memory { numbers, .. } if numbers.is_empty())
    }

    /// Reads every row, and replaces `source` by a copy in memory unless that is too large. Returns notes for the user.
    fn cache_rows(source: &mut Arc<Self>, mut on_row: impl FnMut(&[f64])) -> Result<Vec<String>> {
        let (mut cache, mut width, mut row_count) = (Some((Vec::new(), Vec::new())), 1, 0);
        let notes = source.for_each_row(&mut |row| {
            row.into_iter().for_each(&mut on_row);
            match (&mut cache, row) {
                (Some((numbers, _)), Some(row)) => {
                    numbers.extend_from_slice(row);
                    (width, row_count) = (row.len(), row_count + 1);
                }
                (Some((_, skipped)), None) => skipped.push(row_count),
                (None, _) => {}
            }
            cache.take_if(|(numbers, skipped)| numbers.len() + skipped.len() > MAX_CACHE_VALUE_COUNT);
            Ok(())
        })?;
        if let Some((numbers, skipped)) = cache {
            *source = Arc::new(Self::Memory { numbers, width, skipped });
        }
        Ok(notes)
    }

    pub fn for_each_row(&self, visit: &mut dyn FnMut(Option<&[f64]>) -> Result<()>) -> Result<Vec<String>> {
        match self {
            Self::File(encoder) => encoder.for_each_row(visit),
            Self::Memory { numbers, width, skipped } => {
                let mut skipped = skipped.iter().peekable();
                for (index, row) in numbers.chunks(*width).enumerate() {
                    while skipped.next_if_eq(&&index).is_some() {
                        visit(None)?;
                    }
                    visit(Some(row))?;
                }
                skipped.try_for_each(|_| visit(None)).map(|()| Vec::new())
            }
        }
    }
}

/// Without `plans`, `train` holds the training rows and `test` the test rows. Otherwise each plan splits the
/// training rows of the one before, and `test` is empty unless the job is online.
#[derive(Clone)]
pub(super) struct RowSources {
    pub train: Arc<Source>,
    pub test: Arc<Source>,
    pub plans: Vec<SplitPlan>,
    /// Whether the labeled anomalies of `train` are test rows. Otherwise they are in no split.
    pub tests_anomalies: bool,
    /// Whether a test window may hold no training row.
    pub has_disjoint_windows: bool,
}

impl RowSources {
    pub fn from_sources(train: Arc<Source>, test: Arc<Source>) -> Self {
        Self { train, test, plans: Vec::new(), tests_anomalies: false, has_disjoint_windows: false }
    }

    pub fn split_training_rows(&self, plan: SplitPlan) -> Self {
        let plans = self.plans.iter().cloned().chain([plan]).collect();
        Self { test: Source::empty(), plans, tests_anomalies: false, ..self.clone() }
    }

    /// Holds out the test rows of a training file.
    pub fn hold_out_test_rows(&self, plan: SplitPlan) -> Self {
        Self { plans: vec![plan], tests_anomalies: true, ..self.clone() }
    }

    /// Reads both files, and keeps each in memory unless it is too large. Returns notes for the user.
    pub fn cache_rows(&mut self, on_training_file_row: impl FnMut(&[f64])) -> Result<Vec<String>> {
        let notes = Source::cache_rows(&mut self.train, on_training_file_row)?;
        Ok([notes, Source::cache_rows(&mut self.test, |_| {})?].concat())
    }

    /// A function that assigns each row of `train` in turn to its split, if it has one.
    pub fn create_splitter(&self, schema: &Schema) -> impl FnMut(&[f64]) -> Option<Split> {
        let mut splitters: Vec<_> = self.plans.iter().map(SplitPlan::create_splitter).collect();
        let (get_class, is_anomaly_task) = (schema.create_class_reader(), schema.task() == Task::Anomaly);
        let is_series = matches!(self.plans.first(), Some(SplitPlan::Series { .. }));
        let (starts_group, mut group) = (schema.create_group_reader(), 0);
        move |row| {
            let class = get_class(row);
            group += usize::from(starts_group(row));
            if is_anomaly_task && class == 1 {
                return self.tests_anomalies.then_some(Split::Test);
            }
            match splitters
                .iter_mut()
                .position(|assign| assign(if is_series { group } else { class }) == Split::Test)
            {
                None => Some(Split::Train),
                Some(depth) => (depth + 1 == self.plans.len()).then_some(Split::Test),
            }
        }
    }

    /// Visits the rows of `splits`, each split in file order. A row of a separate test file that is empty or dropped
    /// is visited as `None`. Returns notes for the user.
    pub fn for_each_row(
        &self,
        schema: &Schema,
        splits: &[Split],
        mut visit: impl FnMut(Split, Option<&[f64]>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if splits.contains(&Split::Train) || !self.plans.is_empty() {
            let mut assign_split = self.create_splitter(schema);
            notes = self.train.for_each_row(&mut |row| {
                let split = row.and_then(&mut assign_split).filter(|split| splits.contains(split));
                split.map_or(Ok(()), |split| visit(split, row))
            })?;
        }
        if splits.contains(&Split::Test) {
            notes.extend(self.test.for_each_row(&mut |row| visit(Split::Test, row))?);
        }
        Ok(notes)
    }
}
