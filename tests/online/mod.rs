//! Online operation.

mod guarantees;
mod jobs;
mod models;
mod soak;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::design::Design;
use relm_hw::model::{Host, Recorder, Samples};

/// Returns `count` rows whose class or targets follow from their first two inputs.
fn generate_rows(design: &Design, count: usize, seed: u64) -> Vec<Vec<i16>> {
    let (spec, mut random) = (design.spec(), ChaCha8Rng::seed_from_u64(seed));
    let amplitude = 1 << (spec.input_bits - 3);
    let generate_row = |_| {
        let mut row: Vec<i16> =
            (0..spec.row_inputs).map(|_| random.random_range(-amplitude..amplitude)).collect();
        let level = (f64::from(row[0]) + f64::from(row[row.len() / 2])) / f64::from(2 * amplitude);
        let target =
            if design.is_classifier() { (level + 1.0) / 2.0 * spec.outputs as f64 } else { level * 8000.0 };
        row.extend(vec![target as i16; design.schedule().target_word_count]);
        row
    };
    (0..count).map(generate_row).collect()
}

fn convert_to_samples(design: &Design, rows: &[Vec<i16>]) -> Samples {
    let parts = rows.iter().map(|row| row.split_at(design.spec().inputs));
    Samples {
        inputs: parts.clone().flat_map(|(inputs, _)| inputs).copied().collect(),
        targets: parts.flat_map(|(_, targets)| targets).copied().collect(),
    }
}

fn list_result_words<R: Recorder>(host: &Host<R>) -> Vec<i32> {
    host.results.iter().map(|&(word, _)| word as i32).collect()
}
