//! Batches of encoded rows.

/// One of the two splits of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// The rows to learn from.
    Train,
    /// The rows to score or predict on.
    Test,
}

/// Consecutive samples of one split. Without a window, a sample is a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The number of rows.
    pub row_count: usize,
    /// Row-major and one-hot coded, in the file's own units.
    pub inputs: Vec<f64>,
    /// The target of each row.
    pub targets: Targets,
}

/// The true or predicted targets of some rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// Indices into [`Schema::classes`](super::Schema::classes). One past the end is a class that training never saw.
    Classes(Vec<u32>),
    /// Row-major, in the targets' own units.
    Values(Vec<f64>),
    /// The samples have no targets.
    Absent,
}

impl Targets {
    /// Appends the targets of one row, a class as its index.
    #[inline]
    pub(super) fn push(&mut self, targets: &[f64]) {
        match self {
            Self::Classes(classes) => classes.push(targets[0] as u32),
            Self::Values(values) => values.extend_from_slice(targets),
            Self::Absent => {}
        }
    }

    pub(super) fn clear(&mut self) {
        match self {
            Self::Classes(classes) => classes.clear(),
            Self::Values(values) => values.clear(),
            Self::Absent => {}
        }
    }
}

fn get_row<T>(values: &[T], row_count: usize, index: usize) -> &[T] {
    let width = values.len() / row_count;
    &values[index * width..][..width]
}

impl Batch {
    pub(super) fn empty(targets: Targets) -> Self {
        Self { row_count: 0, inputs: Vec::new(), targets }
    }

    /// Appends a row that holds `inputs` inputs and then its targets, a class as its index.
    pub(super) fn push(&mut self, row: &[f64], inputs: usize) {
        self.row_count += 1;
        self.inputs.extend_from_slice(&row[..inputs]);
        self.targets.push(&row[inputs..]);
    }

    /// The targets of row `index`, a class as its index.
    pub(super) fn iter_row_targets(&self, index: usize) -> impl Iterator<Item = f64> {
        let (class, values) = match &self.targets {
            Targets::Classes(classes) => (Some(f64::from(classes[index])), &[][..]),
            Targets::Values(values) => (None, get_row(values, self.row_count, index)),
            Targets::Absent => (None, &[][..]),
        };
        class.into_iter().chain(values.iter().copied())
    }

    /// Appends row `index` of `source`.
    pub(super) fn copy_row(&mut self, source: &Self, index: usize) {
        self.row_count += 1;
        self.inputs.extend_from_slice(get_row(&source.inputs, source.row_count, index));
        match (&mut self.targets, &source.targets) {
            (Targets::Classes(classes), Targets::Classes(all)) => classes.push(all[index]),
            (Targets::Values(values), Targets::Values(all)) => {
                values.extend(get_row(all, source.row_count, index))
            }
            _ => {}
        }
    }

    pub(super) fn clear(&mut self) {
        self.row_count = 0;
        self.inputs.clear();
        self.targets.clear();
    }
}
