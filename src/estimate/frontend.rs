//! The logic and the memories of the front end that turns rows into samples.

use super::logic::{Logic, count_adder, count_gated_register, count_gates, count_register};
use super::memories::Memory;
use crate::data::Spectrum;
use crate::design::widths::{STREAM_BITS, get_counter_bits};
use crate::design::{Design, WindowSchedule};

/// Returns the front end's logic, without its memories.
pub fn count_row_front_end(design: &Design) -> Logic {
    let schedule = design.get_window_schedule();
    let WindowSchedule { window, target_bits, overlap_row_count, .. } = schedule;
    let count_counter = |bits: u32| count_adder(bits) + count_gates(bits);
    // The head, the two addresses and the reader's offset.
    let count_history = |width: u32, address_bits: u32| {
        count_adder(address_bits) * 3
            + count_counter(address_bits)
            + count_register(width + address_bits * u32::from(overlap_row_count > 0))
    };
    let receiver =
        count_counter(schedule.get_word_index_bits()) + count_register(STREAM_BITS) + count_gates(30);
    let row_bits = 1 + get_counter_bits(window.stride.max(window.count_leading_rows() + window.horizon));
    let scheduler = count_counter(row_bits) * (1 + usize::from(window.horizon > 0))
        + count_counter(get_counter_bits(overlap_row_count)) * (overlap_row_count > 0).into();
    let reader = count_counter(get_counter_bits(design.spec().inputs))
        + count_gated_register(20)
        + count_gates(STREAM_BITS);
    let lags = count_history(target_bits, 1 + schedule.get_word_index_bits()) + count_gates(3 * target_bits);
    let logic = receiver
        + scheduler
        + reader
        + count_history(STREAM_BITS, schedule.get_input_address_bits()) * (schedule.column_count > 0).into()
        + count_history(target_bits, schedule.get_target_address_bits())
            * (schedule.target_word_count > 0).into()
        + lags * schedule.has_lags().into()
        + if schedule.has_spectrum() { count_spectrum(&schedule) } else { Logic::default() };
    logic * design.has_window().into()
}

fn count_spectrum(schedule: &WindowSchedule) -> Logic {
    let (address, energy) = (schedule.window.length.ilog2(), schedule.get_energy_bits());
    let control =
        count_adder(address) * 5 + count_gates(8 * address + 50) + count_gated_register(4 * address + 20);
    let cosine = count_adder(STREAM_BITS) + count_gates(STREAM_BITS) + count_register(STREAM_BITS);
    let butterfly = count_adder(31) + count_adder(18) + count_gated_register(4 * STREAM_BITS);
    let logarithm = count_adder(energy) + count_gates(energy + 12) + count_adder(15) + count_adder(7);
    control + cosine + butterfly + logarithm + count_register(6 * address + 5 * STREAM_BITS + 2 * 31 + 12)
}

/// Returns the front end's memories.
pub fn list_row_memories(design: &Design) -> Vec<Memory> {
    let schedule = design.get_window_schedule();
    let WindowSchedule { window, column_count, target_word_count, target_bits, .. } = schedule;
    let memories = [
        (
            column_count > 0,
            Memory::new_ram("column history", 1, STREAM_BITS, 1 << schedule.get_input_address_bits()),
        ),
        (
            target_word_count > 0,
            Memory::new_ram("target history", 1, target_bits, 1 << schedule.get_target_address_bits()),
        ),
        (
            schedule.has_lags(),
            Memory::new_ram("latest targets", 1, target_bits, (2 * target_word_count).next_power_of_two()),
        ),
        (
            schedule.has_spectrum(),
            Memory::new_block_ram("spectrum points", STREAM_BITS, window.length, false),
        ),
        (schedule.has_spectrum(), Memory::new_rom("cosines", 1, Spectrum::COSINE_BITS, window.length / 4)),
    ];
    memories
        .into_iter()
        .filter(|(is_used, _)| *is_used && design.has_window())
        .map(|(_, memory)| memory)
        .collect()
}
