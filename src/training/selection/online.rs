//! Selects the scaling, the gain and the direct links of an online design, test-then-train. A static fit of drifting rows
//! would favor a model that predicts nothing.

use crate::Result;
use crate::data::{Batch, Dataset, Schema, Score, Split};
use crate::design::{Design, DesignOptions, Features, OnlineSpec};
use crate::training::online_reference::OnlineReference;
use crate::training::validation::{Candidate, ERROR_TOLERANCE_DB, convert_decibels};

/// These bound the time of a run. It uses the first samples of the training split.
const MAX_SAMPLE_COUNT: usize = 16_384;
const MAX_UPDATE_COUNT: usize = 256;
/// A run with a long interval has this many updates, at a shorter one.
const MIN_UPDATE_COUNT: usize = 8;
/// Direct links lengthen the sample period, so they must reduce the squared error by this many decibels.
const MIN_LINK_GAIN_DB: f64 = 1.0;
const LINK_INPUT_BITS: u32 = 12;
/// A lower gain gives smoother features, which need fewer samples, and forgetting leaves few.
const LOW_GAIN_FACTOR: f64 = 2.0 / 3.0;

/// Consecutive training samples, in blocks of one update interval.
pub(super) struct OnlineValidation {
    blocks: Vec<Batch>,
    block_length: usize,
    online: OnlineSpec,
}

impl OnlineValidation {
    pub fn new(data: &Dataset, online: OnlineSpec) -> Result<Self> {
        let interval = online.update_interval as usize;
        let sample_count =
            data.get_row_count(Split::Train).min(MAX_SAMPLE_COUNT).min(MAX_UPDATE_COUNT * interval);
        let block_length = interval.min(sample_count / MIN_UPDATE_COUNT).max(1);
        Ok(Self { blocks: data.read_leading_blocks(sample_count, block_length)?, block_length, online })
    }

    /// The float64 score of a candidate, without the first quarter of the samples, in which it starts from zero weights.
    pub fn score_candidate(&self, Candidate { design, schema }: &Candidate) -> Score {
        let mut reference = OnlineReference::new(design, schema, self.online, self.block_length);
        let (warm_up, scored) = self.blocks.split_at(self.blocks.len().div_ceil(4));
        warm_up.iter().for_each(|block| reference.add_batch(block));
        reference.score = Score::new(schema);
        scored.iter().for_each(|block| reference.add_batch(block));
        reference.score
    }

    /// Returns `design` with the gain and the direct links that score best, of those that `options` leave unset.
    /// `fixed` holds the user's options and the shape of `design`.
    pub fn select_design(
        &self,
        mut design: Design,
        schema: &Schema,
        options: &DesignOptions,
        mut fixed: DesignOptions,
    ) -> Design {
        let compute_error = |design: &Design| {
            1.0 - self
                .score_candidate(&Candidate { design: design.clone(), schema: schema.clone() })
                .compute_value()
        };
        let choices = [
            (
                selects_gain(&design, options),
                DesignOptions { gain: Some(design.spec().gain * LOW_GAIN_FACTOR), ..Default::default() },
                ERROR_TOLERANCE_DB,
            ),
            (
                options.direct_links.is_none(),
                DesignOptions {
                    direct_links: Some(true),
                    input_bits: options.input_bits.or(Some(LINK_INPUT_BITS)),
                    ..Default::default()
                },
                MIN_LINK_GAIN_DB,
            ),
        ];
        let mut error = compute_error(&design);
        for (_, choice, min_gain_db) in choices.into_iter().filter(|(is_unset, ..)| *is_unset) {
            let changed_options = choice.or(fixed.clone());
            let Ok(changed) = Design::new(&changed_options) else { continue };
            let changed_error = compute_error(&changed);
            if changed_error * convert_decibels(min_gain_db) < error {
                (design, fixed, error) = (changed, changed_options, changed_error);
            }
        }
        design
    }
}

pub(super) fn selects_gain(design: &Design, options: &DesignOptions) -> bool {
    !design.is_classifier() && design.spec().features == Features::Random && options.gain.is_none()
}
