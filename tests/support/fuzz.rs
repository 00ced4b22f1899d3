//! A seeded mutation fuzzer. `RELM_FUZZ_SECONDS=600 tests/run fuzz` runs each parser for that long.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use super::make_seeded_config;

const ROUND_CASE_COUNT: u32 = 1000;
/// A case that takes longer counts as a hang.
const CASE_TIMEOUT: Duration = Duration::from_secs(20);

/// Replacements of byte ranges.
#[derive(Clone, Debug)]
pub struct Edits(Vec<(Index, usize, Vec<u8>)>);

impl Edits {
    /// Draws edits that mostly insert one of `tokens`.
    pub fn draw(tokens: Vec<Vec<u8>>) -> impl Strategy<Value = Self> {
        let insertion = prop_oneof![9 => select(tokens), 1 => vec(any::<u8>(), 0..4)];
        let removed_count = prop_oneof![8 => 0..3_usize, 1 => 0..80_usize];
        vec((any::<Index>(), removed_count, insertion), 1..5).prop_map(Self)
    }

    pub fn splice_into(&self, original: &[u8]) -> Vec<u8> {
        self.apply_edits(original, false)
    }

    /// As [`Edits::splice_into`], but keeps every other byte at its offset.
    pub fn overwrite_in(&self, original: &[u8]) -> Vec<u8> {
        self.apply_edits(original, true)
    }

    fn apply_edits(&self, original: &[u8], keeps_offsets: bool) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for (index, removed_count, inserted) in &self.0 {
            let start = index.index(bytes.len() + 1);
            let end = start + if keeps_offsets { inserted.len() } else { *removed_count };
            bytes.splice(start..end.min(bytes.len()), inserted.iter().copied());
        }
        bytes
    }
}

/// Checks one round of cases, and then rounds with further seeds until `RELM_FUZZ_SECONDS` have passed.
pub fn run_fuzzer<Case: Debug>(cases: impl Strategy<Value = Case>, check: impl Fn(Case) -> TestCaseResult) {
    let seconds = std::env::var("RELM_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    for seed in 1.. {
        let config = Config { rng_seed: RngSeed::Fixed(seed), ..make_seeded_config(ROUND_CASE_COUNT) };
        let result = TestRunner::new(config).run(&cases, |case| {
            let start = Instant::now();
            check(case)?;
            prop_assert!(start.elapsed() < CASE_TIMEOUT);
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        if Instant::now() >= deadline {
            return println!("{} cases", seed * u64::from(ROUND_CASE_COUNT));
        }
    }
}
