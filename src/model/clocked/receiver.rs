//! The model of `hdl/frontend/sample_receiver.v`, which checks the framing of the sample stream.

use crate::design::Design;
use crate::design::registers::Event;

/// The receiver's inputs in a cycle.
pub(super) struct ReceiverInputs {
    /// The word that is accepted, with its TLAST.
    pub word: Option<(u16, bool)>,
    pub aborts: bool,
    pub is_predicting: bool,
    pub is_burst: bool,
    pub are_sums_full: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Receiver {
    partial_sample: Vec<i16>,
    /// Whether the rest of a packet that was too long is being dropped.
    is_skipping: bool,
    /// The sample that ended in the last cycle, and whether its framing was right.
    ended_sample: Option<(Vec<i16>, bool)>,
    /// Whether a training sample was kept in the last cycle.
    pub counts_sample: bool,
}

impl Receiver {
    pub fn is_ready(&self, is_enabled: bool) -> bool {
        self.ended_sample.is_none() && (is_enabled || !self.partial_sample.is_empty())
    }

    pub fn is_active(&self) -> bool {
        !self.partial_sample.is_empty() || self.ended_sample.is_some()
    }

    /// Returns the index in its sample of the next word, unless that word will be skipped.
    pub fn get_word_index(&self) -> Option<usize> {
        (!self.is_skipping).then_some(self.partial_sample.len())
    }

    /// Returns the sample that is kept in this cycle, and whether it may be learned.
    pub fn tick(
        &mut self,
        design: &Design,
        inputs: &ReceiverInputs,
        events: &mut u32,
    ) -> Option<(Vec<i16>, bool)> {
        let kept_sample = self.ended_sample.take().and_then(|(sample, is_framed)| {
            let class = sample.last().map_or(0, |&word| usize::from(word as u16));
            let is_training = !inputs.is_predicting
                && sample.len() == design.spec().inputs + design.schedule().target_word_count;
            let event = if !is_framed {
                Event::Framing
            } else if is_training && design.is_classifier() && class >= design.spec().outputs {
                Event::BadLabel
            } else if is_training && inputs.are_sums_full {
                Event::SumsFull
            } else {
                return Some((sample, is_training));
            };
            *events |= event.mask();
            (event == Event::SumsFull && design.is_online()).then_some((sample, false))
        });
        self.counts_sample = matches!(kept_sample, Some((_, true))) && !design.is_online();
        if let Some((word, is_last)) = inputs.word {
            self.accept_word(design, inputs, word, is_last);
        }
        if inputs.aborts {
            self.partial_sample.clear();
            self.is_skipping = false;
        }
        kept_sample
    }

    fn accept_word(&mut self, design: &Design, inputs: &ReceiverInputs, word: u16, is_last: bool) {
        if self.is_skipping {
            self.is_skipping = !is_last;
            return;
        }
        self.partial_sample.push(word as i16);
        let word_count =
            design.spec().inputs + if inputs.is_predicting { 0 } else { design.schedule().target_word_count };
        let is_complete = self.partial_sample.len() == word_count
            || design.is_online() && is_last && self.partial_sample.len() == design.spec().inputs;
        if is_complete || is_last {
            let sample = std::mem::replace(&mut self.partial_sample, Vec::with_capacity(word_count));
            self.ended_sample = Some((sample, is_complete && (is_last || inputs.is_burst)));
            self.is_skipping = !is_last && !inputs.is_burst;
        }
    }
}
