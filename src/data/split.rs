//! How rows are held out: at random within each class, or from the end of a time series.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::sequence::{SequenceStats, TargetSequence};
use super::{Schema, Split, SplitMethod, Task};

const SPLIT_SEED: u64 = 0x5eed;
/// Of each 10 rows, this many are held out.
const TEST_ROWS_IN_TEN: usize = 3;

/// A split of rows whose number is known. Regression rows are all of class 0.
#[derive(Clone, Debug)]
pub(super) enum SplitPlan {
    /// Nested splits need different seeds.
    Random { seed_offset: u64 },
    /// The first rows are for training.
    Chronological { train_count: usize },
    /// The first rows of each class are for training.
    ChronologicalByClass { train_counts: Vec<usize> },
    /// The first rows of each group are for training.
    Series { train_counts: Vec<usize>, description: &'static str },
}

/// The rows, of `row_count`, that a chronological split trains on.
pub(super) fn count_training_rows(row_count: usize) -> usize {
    if row_count < 2 { row_count } else { row_count - (row_count * TEST_ROWS_IN_TEN / 10).max(1) }
}

impl SplitPlan {
    /// `is_grouped` is whether each class is one block of rows, so that the last rows would all be of one class.
    pub fn new(method: SplitMethod, class_counts: &[usize], is_grouped: bool, seed_offset: u64) -> Self {
        match method {
            SplitMethod::Random => Self::Random { seed_offset },
            SplitMethod::Chronological if is_grouped => Self::ChronologicalByClass {
                train_counts: class_counts.iter().copied().map(count_training_rows).collect(),
            },
            SplitMethod::Chronological => {
                Self::Chronological { train_count: count_training_rows(class_counts.iter().sum()) }
            }
        }
    }

    pub fn get_description(&self) -> &'static str {
        match self {
            Self::Random { .. } => "a seeded random split",
            Self::Chronological { .. } => "a chronological split",
            Self::ChronologicalByClass { .. } => "a chronological split of each class",
            Self::Series { description, .. } => description,
        }
    }

    /// A function that assigns each row in turn to a split, given its class, or in a series its group.
    pub fn create_splitter(&self) -> Box<dyn FnMut(usize) -> Split> {
        let count_down = |remaining: &mut usize| {
            let split = if *remaining > 0 { Split::Train } else { Split::Test };
            *remaining = remaining.saturating_sub(1);
            split
        };
        match self.clone() {
            Self::Random { seed_offset } => {
                let random = ChaCha8Rng::seed_from_u64(SPLIT_SEED + seed_offset);
                let mut splitter = StratifiedSplitter { random, classes: Vec::new() };
                Box::new(move |class| splitter.assign_split(class))
            }
            Self::Chronological { mut train_count } => Box::new(move |_| count_down(&mut train_count)),
            Self::ChronologicalByClass { mut train_counts } | Self::Series { mut train_counts, .. } => {
                Box::new(move |class| train_counts.get_mut(class).map_or(Split::Test, count_down))
            }
        }
    }
}

/// Sends 3 of every 10 rows of each class to the test split, without knowing how many rows will come.
struct StratifiedSplitter {
    random: ChaCha8Rng,
    classes: Vec<ClassSplitState>,
}

#[derive(Clone, Default)]
struct ClassSplitState {
    row_count: usize,
    /// The test rows that the current group of 10 rows has yet to supply.
    remaining_test_count: usize,
}

impl StratifiedSplitter {
    fn assign_split(&mut self, class: usize) -> Split {
        if class >= self.classes.len() {
            self.classes.resize(class + 1, ClassSplitState::default());
        }
        let state = &mut self.classes[class];
        let index = state.row_count % 10;
        if index == 0 {
            state.remaining_test_count = TEST_ROWS_IN_TEN;
        }
        // The first ten are fixed, so that every class is trained on and a class of two rows is also tested.
        let is_test = match state.row_count {
            0..10 => [1, 5, 8].contains(&index),
            _ => self.random.next_u32() as usize % (10 - index) < state.remaining_test_count,
        };
        state.row_count += 1;
        state.remaining_test_count -= usize::from(is_test);
        if is_test { Split::Test } else { Split::Train }
    }
}

/// What the order of a file's rows shows. Each change of class starts a new run, so that the differences between
/// the classes of a sorted file do not count as autocorrelation.
pub(super) struct RowOrder {
    inputs: Vec<SequenceStats>,
    targets: Vec<TargetSequence>,
    pub class_counts: Vec<usize>,
    current_class: Option<usize>,
    run_count: usize,
}

impl RowOrder {
    pub fn new(schema: &Schema) -> Self {
        let target_count = if schema.task() == Task::Regress { schema.count_outputs() } else { 0 };
        Self {
            inputs: vec![SequenceStats::default(); schema.count_inputs()],
            targets: vec![TargetSequence::default(); target_count],
            class_counts: vec![0; schema.classes().len().max(1)],
            current_class: None,
            run_count: 0,
        }
    }

    /// Appends a row of inputs followed by targets.
    pub fn add(&mut self, row: &[f64], class: usize) {
        self.class_counts[class] += 1;
        if self.current_class.replace(class) != Some(class) {
            self.run_count += 1;
            self.inputs.iter_mut().for_each(SequenceStats::start_run);
        }
        for (input, &value) in self.inputs.iter_mut().zip(row).filter(|(_, value)| !value.is_nan()) {
            input.add(value);
        }
        self.targets.iter_mut().zip(&row[self.inputs.len()..]).for_each(|(target, &value)| target.add(value));
    }

    /// Whether there are several classes, and each is one block of rows.
    pub fn is_grouped(&self) -> bool {
        self.run_count > 1 && self.run_count == self.class_counts.iter().filter(|&&count| count > 0).count()
    }

    /// A random split leaks when neighboring rows are near duplicates. A chronological split of a sweep, or of a
    /// file sorted by its target, would instead test only extrapolation.
    pub fn infer_split_method(&self, has_time_column: bool) -> SplitMethod {
        let has_drifting_input = self.inputs.iter().any(SequenceStats::is_drifting);
        let has_drifting_target = if self.targets.is_empty() {
            // Classes show no drift of their own, so an input must show it more clearly.
            self.inputs.iter().any(|input| input.has_autocorrelation_above(0.8))
        } else {
            self.targets.iter().any(|target| target.values.is_drifting())
        };
        let is_sweep = self.inputs.iter().any(SequenceStats::is_strictly_monotonic)
            || !has_time_column && self.inputs.iter().any(SequenceStats::is_monotonic);
        let is_sorted_by_target = self.targets.iter().any(TargetSequence::is_sort_key);
        let is_time_series = self.targets.iter().any(TargetSequence::is_random_walk)
            || !is_sweep
                && !is_sorted_by_target
                && (has_time_column || has_drifting_input && has_drifting_target);
        if is_time_series { SplitMethod::Chronological } else { SplitMethod::Random }
    }
}
