//! The model of the front end that turns rows into samples.

mod framing;
mod history;

use std::collections::VecDeque;

use crate::design::registers::Event;
use crate::design::{Design, WindowSchedule};
use framing::RowFramer;
use history::RowHistory;

/// Cycles from a row's last word until the event of its fault.
const FAULT_CYCLES: usize = 2;

/// The front end's inputs in a cycle.
pub(super) struct RowInputs {
    /// The word that is accepted, with its TLAST.
    pub word: Option<(u16, bool)>,
    pub aborts: bool,
    pub restarts: bool,
    pub is_predicting: bool,
    pub is_burst: bool,
    /// Whether the sample receiver can accept a word.
    pub is_packet_ready: bool,
}

/// A word that the sample receiver accepts.
#[derive(Clone, Copy, Debug)]
pub(super) struct PacketWord {
    pub data: u16,
    pub is_last: bool,
    /// With the last word: the sample is learned, and gets no result.
    pub is_learn_only: bool,
}

#[derive(Clone, Debug)]
pub(super) struct RowFrontend {
    schedule: WindowSchedule,
    framer: RowFramer,
    history: RowHistory,
    /// The row that has ended, with the cycles until it takes effect.
    ended_row: Option<(usize, Result<Vec<i16>, Event>)>,
    is_blocked: bool,
    is_restart_pending: bool,
    /// The rows that may still arrive while the packets are sent.
    overlap_rows_left: usize,
    /// The words of the packets, each with the cycles for which it waits once it is the first.
    words: VecDeque<(usize, PacketWord)>,
}

impl RowFrontend {
    pub fn new(design: &Design) -> Self {
        let schedule = design.get_window_schedule();
        Self {
            schedule,
            framer: RowFramer::default(),
            history: RowHistory::new(schedule),
            ended_row: None,
            is_blocked: false,
            is_restart_pending: false,
            overlap_rows_left: 0,
            words: VecDeque::new(),
        }
    }

    pub fn is_ready(&self, is_enabled: bool) -> bool {
        self.framer.is_in_row() || (is_enabled && !self.is_blocked)
    }

    pub fn is_active(&self) -> bool {
        self.is_row_active() || !self.words.is_empty()
    }

    fn is_row_active(&self) -> bool {
        self.framer.is_in_row() || self.is_blocked
    }

    pub fn tick(&mut self, design: &Design, inputs: &RowInputs, events: &mut u32) -> Option<PacketWord> {
        if self.is_restart_pending && !self.is_row_active() {
            self.history.restart();
            self.is_restart_pending = false;
        }
        self.is_restart_pending |= inputs.restarts;

        let is_sending = !self.words.is_empty();
        let word = self.words.pop_front_if(|(wait_cycles, _)| {
            let is_accepted = *wait_cycles == 0 && inputs.is_packet_ready;
            *wait_cycles = wait_cycles.saturating_sub(1);
            is_accepted
        });

        let ended_row = self.ended_row.take_if(|(cycles_left, _)| {
            *cycles_left -= 1;
            *cycles_left == 0
        });
        let starts_packet = match ended_row {
            Some((_, Ok(row))) => self.commit_row(design, row, inputs.is_predicting, events),
            Some((_, Err(event))) => {
                *events |= event.mask();
                self.is_restart_pending = true;
                false
            }
            None => false,
        };
        self.is_blocked &=
            self.ended_row.is_some() || starts_packet || (is_sending && self.overlap_rows_left == 0);

        let row = inputs
            .word
            .and_then(|word| self.framer.accept_word(design, word, inputs.is_predicting, inputs.is_burst));
        if let Some(row) = row {
            let cycles = if row.is_ok() { self.schedule.count_decision_cycles() } else { FAULT_CYCLES };
            (self.ended_row, self.is_blocked) = (Some((cycles, row)), true);
        }
        if inputs.aborts {
            self.framer = RowFramer::default();
        }
        word.map(|(_, word)| word)
    }

    /// Adds a row to the history, and returns whether it starts a packet.
    fn commit_row(&mut self, design: &Design, row: Vec<i16>, is_predicting: bool, events: &mut u32) -> bool {
        let horizon = self.schedule.window.horizon;
        let learns = row.len() > self.schedule.column_count && !is_predicting;
        self.history.push_row(row);
        let [ends_window, ends_past_window] = [0, horizon].map(|age| self.history.has_window(age));
        let has_sample = if is_predicting || design.is_online() { ends_window } else { ends_past_window };
        *events |= u32::from(!has_sample) << Event::NoSample as u32;

        let learns_later = design.is_online() && horizon > 0;
        let (sends_unlabeled, sends_labeled) =
            (ends_window && (!learns || learns_later), ends_past_window && learns);
        if sends_unlabeled {
            let packet = self.history.form_inputs(design, 0);
            self.queue_packet(&packet, false);
        }
        if sends_labeled {
            let mut packet = self.history.form_inputs(design, horizon);
            packet.extend(self.history.get_targets());
            self.queue_packet(&packet, learns_later);
        }
        let starts_packet = sends_unlabeled || sends_labeled;
        self.overlap_rows_left = match starts_packet {
            true => self.schedule.overlap_row_count,
            false => self.overlap_rows_left.saturating_sub(1),
        };
        starts_packet
    }

    fn queue_packet(&mut self, packet: &[i16], is_learn_only: bool) {
        for (index, &data) in packet.iter().enumerate() {
            // A second packet starts in the cycle after the first has ended.
            let start_cycles = usize::from(index == 0 && !self.words.is_empty());
            let word = PacketWord { data: data as u16, is_last: index + 1 == packet.len(), is_learn_only };
            self.words.push_back((start_cycles + self.schedule.count_word_cycles(index) - 1, word));
        }
    }
}
