//! The anomaly score: the squared norm of a prediction's outputs.

use super::Prediction;
use super::arithmetic::saturate_word;
use crate::design::MAX_SCORE;
use crate::design::widths::{MULTIPLIER_BITS, OUTPUT_FRACTION, SCORE_FRACTION, SCORE_TERM_FRACTION};

/// Returns whether a scaled input is at a limit of its word, where the host or the core may have clipped it.
pub fn is_at_limit(input: i16, bits: u32) -> bool {
    i32::from(input ^ input >> 15) == (1 << (bits - 1)) - 1
}

/// Returns the score word of one sample, from the rows of L⁻¹h that the array computes as outputs.
pub fn compute_score(outputs: &[i32], is_clipped: bool) -> i32 {
    let terms = outputs.iter().map(|&output| i64::from(output >> (OUTPUT_FRACTION - SCORE_TERM_FRACTION)));
    let is_saturated = terms.clone().any(|term| saturate_word(term, MULTIPLIER_BITS) != term);
    let sum: i64 = terms.map(|term| (term * term) >> (2 * SCORE_TERM_FRACTION - SCORE_FRACTION)).sum();
    if is_clipped || is_saturated { MAX_SCORE } else { sum.min(MAX_SCORE.into()) as i32 }
}

impl Prediction {
    /// Returns the result of an anomaly core. Its two outputs are the score and the flag.
    pub fn from_score(score: i32, is_flagged: bool) -> Self {
        Self { outputs: vec![score, is_flagged.into()], saturated: Vec::new() }
    }
}
