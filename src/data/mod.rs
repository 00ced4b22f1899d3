//! Reads users' tables, and provides them as batches of numbers.
//!
//! ```
//! use relm_hw::data::{DataOptions, Dataset, Split, Task};
//!
//! let directory = tempfile::tempdir()?;
//! let file = directory.path().join("fruit.csv");
//! std::fs::write(&file, "mass;skin;kind\n0,15;red;apple\n0,12;green;pear\n0,17;green;apple\n")?;
//!
//! let data = Dataset::open(&DataOptions { data: Some(file), ..Default::default() })?;
//! assert_eq!(data.schema().task(), Task::Classify);
//! assert_eq!(data.schema().list_input_names(), ["mass", "skin=green", "skin=red"]);
//! data.scan_batches(Split::Train, |batch| {
//!     assert_eq!(batch.inputs[..3], [0.15, 0.0, 1.0]);
//!     Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod affine_scale;
mod anomaly_label;
mod baseline;
mod batch;
mod cell;
mod column;
mod dataset;
mod describe;
mod encoder;
mod groups;
mod history;
mod identifiers;
mod levels;
mod matching;
mod missing;
mod open;
mod options;
mod outliers;
mod profile;
mod range_check;
mod rows;
mod sampling;
mod scale;
mod schema;
mod schema_inference;
mod schema_scaling;
mod schema_window;
mod score;
mod sequence;
mod series;
mod shape;
mod spectrum;
mod split;
mod stats;
mod stored_schema;
mod table;
mod target_names;
mod training_stats;
mod waveform;
mod windowing;

pub use affine_scale::AffineScale;
pub use batch::{Batch, Split, Targets};
pub use dataset::Dataset;
pub use options::{ColumnRange, DataOptions, DecimalMark, MissingPolicy, Separator, SplitMethod, Task};
pub(crate) use scale::{LAG_GAIN, WORD_RANGE};
pub use scale::{Scale, ScalingRule};
pub use schema::Schema;
pub use score::Score;
pub use spectrum::Spectrum;
pub use stats::Stats;
pub(crate) use table::NpzArray;

pub use crate::design::{MAX_INPUTS, MAX_OUTPUTS};

/// The maximum number of columns in a file, dropped ones included.
pub const MAX_COLUMNS: usize = 8192;
/// The longest line of a text file, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The longest name of a class or category, in bytes.
pub const MAX_NAME_BYTES: usize = 256;
