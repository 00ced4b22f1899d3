//! The framing rules of `hdl/frontend/row_receiver.v`.

use crate::design::Design;
use crate::design::registers::Event;

#[derive(Clone, Debug, Default)]
pub(super) struct RowFramer {
    partial_row: Vec<i16>,
    /// Whether the rest of a packet that was too long is being dropped.
    is_skipping: bool,
}

impl RowFramer {
    pub fn is_in_row(&self) -> bool {
        !self.partial_row.is_empty()
    }

    /// Returns the row that the word ends, or the event that its fault raises.
    pub fn accept_word(
        &mut self,
        design: &Design,
        (word, is_last): (u16, bool),
        is_predicting: bool,
        is_burst: bool,
    ) -> Option<Result<Vec<i16>, Event>> {
        if self.is_skipping {
            self.is_skipping = !is_last;
            return None;
        }
        self.partial_row.push(word as i16);
        let (spec, word_count) = (design.spec(), self.partial_row.len());
        let is_full = word_count == spec.row_inputs + design.schedule().target_word_count;
        let omits_targets = match is_last {
            true => is_predicting || design.is_online(),
            false => is_predicting && is_burst && spec.window.target_lags == 0,
        };
        let is_complete = is_full || (word_count == spec.row_inputs && omits_targets);
        if !is_complete && !is_last {
            return None;
        }
        self.is_skipping = !is_last && !is_burst;
        let row = std::mem::take(&mut self.partial_row);
        Some(if !is_complete || self.is_skipping {
            Err(Event::Framing)
        } else if is_full && design.is_classifier() && usize::from(word) >= spec.outputs {
            Err(Event::BadLabel)
        } else {
            Ok(row)
        })
    }
}
