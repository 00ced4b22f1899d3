//! The core's memories, and the block RAMs that Yosys makes of each.

use super::logic::{Logic, count_gated_register, count_gates, count_multiplexer, count_register};
use crate::design::schedule::{FEATURE_BANKS, INPUT_BANKS};
use crate::design::widths::{OUTPUT_FRACTION, STREAM_BITS, get_index_bits};
use crate::design::{Activation, CALIBRATION_RANK, Design, Family, TableShape};
use crate::microcode::encoding::Fields;
use crate::microcode::timing::get_source_stage;
use crate::microcode::{Layout, Program};

/// The size of each of the UP5K's four SPRAMs.
const SPRAM_BITS: u32 = 16;
const SPRAM_DEPTH: usize = 1 << 14;

/// Returns whether the SPRAMs hold two banks of the PEs' memories. If not, the estimate counts block RAMs.
pub(super) fn fits_spram(layout: &Layout) -> bool {
    let design = layout.get_design();
    design.spec().pes == 1 && design.widths().narrow_word <= 2 * SPRAM_BITS && layout.depth <= SPRAM_DEPTH
}

/// Returns whether a ROM is large enough to be put in block RAM.
pub fn is_block_rom(width: u32, depth: usize) -> bool {
    depth > 16 && width as usize * depth > 1024
}

/// Returns the low bits of an output that are zero unless it saturates. The result buffer does not store them.
pub fn count_zero_output_bits(design: &Design) -> u32 {
    OUTPUT_FRACTION.saturating_sub(design.widths().weight_fraction + design.widths().feature_fraction)
}

/// How the RTL asks for a memory to be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    BlockRam,
    /// A ROM in LUTs.
    Logic,
    Distributed,
    /// The synthesis tool chooses.
    Automatic,
}

/// Some equal memories of a core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// What they hold.
    pub name: &'static str,
    /// How many there are.
    pub copies: usize,
    /// Bits in a word, without those that are the same in every word of a ROM.
    pub width: usize,
    /// Words in each.
    pub depth: usize,
    /// Banks of that depth in each copy. Several have a register each, and an OR joins those.
    bank_count: usize,
    /// The bits of a word that have their own write enable, or 0.
    low_bits: usize,
    /// Whether it is a ROM.
    pub is_read_only: bool,
    style: Style,
}

impl Memory {
    pub(super) fn new_ram(name: &'static str, copies: usize, width: u32, depth: usize) -> Self {
        Self {
            name,
            copies,
            width: width as usize,
            depth,
            bank_count: 1,
            low_bits: 0,
            is_read_only: false,
            style: Style::Automatic,
        }
    }

    pub(super) fn new_rom(name: &'static str, copies: usize, width: u32, depth: usize) -> Self {
        let style = if is_block_rom(width, depth) { Style::BlockRam } else { Style::Logic };
        Self { is_read_only: true, style, ..Self::new_ram(name, copies, width, depth) }
    }

    /// Mirrors `PREFER_BLOCK` in ram.v.
    fn prefer_block_ram(self) -> Self {
        if self.depth > 16 { Self { style: Style::BlockRam, ..self } } else { self }
    }

    /// Returns one memory that the RTL places in block RAM.
    pub fn new_block_ram(name: &'static str, width: u32, depth: usize, is_read_only: bool) -> Self {
        Self { is_read_only, style: Style::BlockRam, ..Self::new_ram(name, 1, width, depth) }
    }

    /// Returns the block RAMs of all copies.
    pub fn count_block_rams(&self, family: Family) -> u64 {
        self.choose_tiling(family).map_or(0, |(tiling, kind)| {
            (self.copies * self.bank_count * tiling.blocks * kind.block_rams) as u64
        })
    }

    /// Returns the logic of all copies: the memories themselves, or the multiplexer over their slices.
    pub(super) fn count_logic(&self, family: Family) -> Logic {
        let (width, depth) = (self.width as u32, self.depth as u32);
        let logic = match self.choose_tiling(family) {
            Some((tiling, kind)) if kind.block_rams > 0 => count_multiplexer(tiling.slices, width),
            Some((tiling, kind)) => {
                count_gates(tiling.blocks as u32 * kind.luts)
                    + count_multiplexer(tiling.slices, width)
                    + count_register(width)
            }
            None if self.is_read_only => count_gated_register(width) + count_gates(width * depth / 14),
            None => {
                count_register(width * depth)
                    + count_multiplexer(self.depth, width)
                    + count_register(width)
                    + count_gates(depth)
            }
        };
        // The PE's other registers after its memory, two words in all, give way to those of the banks.
        let bank_count = self.bank_count as u32;
        let banks = count_register(bank_count.saturating_sub(2) * width)
            + count_gates(
                (bank_count - 1).div_ceil(3) * width
                    + (bank_count - 1).min(1) * width / 2
                    + 2 * (bank_count - 1),
            );
        (logic * self.bank_count + banks) * self.copies
    }

    /// Returns the tiling that Yosys finds cheapest, or `None` for logic and flip-flops.
    fn choose_tiling(&self, family: Family) -> Option<(Tiling, &'static RamKind)> {
        let kinds: &[RamKind] = match family {
            Family::Ecp5 => &[RamKind { cost: 128, ..EIGHTEEN_KBIT }, ECP5_DISTRIBUTED],
            Family::Ice40 => {
                &[RamKind { depth: 2048, widths: &[2, 4, 8, 16], byte: 1, cost: 64, ..EIGHTEEN_KBIT }]
            }
            Family::Xc7 => &[EIGHTEEN_KBIT, THIRTY_SIX_KBIT, XC7_DISTRIBUTED],
        };
        let kinds = kinds.iter().filter(|kind| match self.style {
            Style::BlockRam => kind.block_rams > 0,
            Style::Distributed => kind.block_rams == 0,
            style => style == Style::Automatic,
        });
        let shapes = kinds.flat_map(|kind| kind.widths.iter().zip(0..).map(move |shape| (kind, shape)));
        let tile = |(kind, (&width, halvings)): (&'static RamKind, (&usize, u32))| {
            // A deep memory is cut into slices, which lie side by side and share blocks where enables allow.
            let slices = self.depth.div_ceil(kind.depth >> halvings);
            let enable_bits = if self.is_read_only { 1 } else { kind.byte.min(width) };
            let padded = self.low_bits.next_multiple_of(enable_bits)
                + (self.width - self.low_bits).next_multiple_of(enable_bits);
            let blocks = (slices * padded).div_ceil(width);
            let enables = if self.is_read_only || slices == 1 { 0 } else { slices };
            (2 * kind.cost * blocks + (slices - 1) * self.width + enables, (Tiling { blocks, slices }, kind))
        };
        let (cost, choice) = shapes.map(tile).min_by_key(|(cost, _)| *cost)?;
        (self.style != Style::Automatic || cost < 2 * self.width * self.depth).then_some(choice)
    }
}

/// A kind of RAM cell, as Yosys's memory library describes it.
struct RamKind {
    /// Words at the first width. Each further width halves them.
    depth: usize,
    widths: &'static [usize],
    /// The bits that one write enable covers.
    byte: usize,
    /// What Yosys weighs it by, against a half for each bit of a multiplexer.
    cost: usize,
    /// What it counts for in [`Resources`](crate::design::Resources).
    block_rams: usize,
    luts: u32,
}

const EIGHTEEN_KBIT: RamKind =
    RamKind { depth: 16384, widths: &[1, 2, 4, 9, 18, 36], byte: 9, cost: 129, block_rams: 1, luts: 0 };
const THIRTY_SIX_KBIT: RamKind =
    RamKind { depth: 32768, widths: &[1, 2, 4, 9, 18, 36, 72], cost: 257, block_rams: 2, ..EIGHTEEN_KBIT };
const ECP5_DISTRIBUTED: RamKind =
    RamKind { depth: 16, widths: &[4], byte: 4, cost: 4, block_rams: 0, luts: 6 };
const XC7_DISTRIBUTED: RamKind =
    RamKind { depth: 64, widths: &[3, 6], byte: 6, cost: 8, block_rams: 0, luts: 4 };

struct Tiling {
    blocks: usize,
    slices: usize,
}

/// Returns a program ROM, without the bits that are the same in every word.
fn describe_program_rom(name: &'static str, words: &[Fields]) -> Memory {
    let to_bits = |word: &Fields| {
        word.iter().fold(0u128, |bits, &(value, width)| bits << width | (value & !(-1 << width)) as u128)
    };
    let varying = words.iter().fold(0, |varying, word| varying | to_bits(word) ^ to_bits(&words[0]));
    Memory::new_rom(name, 1, varying.count_ones(), words.len())
}

/// Returns the memories of a design, apart from those of its row front end.
pub(super) fn list_memories(design: &Design) -> Vec<Memory> {
    let (spec, widths, schedule) = (design.spec(), design.widths(), design.schedule());
    let (program, lanes, taps) = (Program::new(design), schedule.batch_size, schedule.tap_count as u32);
    let target_bits = if design.is_classifier() { get_index_bits(spec.outputs) } else { STREAM_BITS };
    let array = if spec.spram && fits_spram(&program.layout) {
        Memory { low_bits: 1, ..Memory::new_ram("SPRAM bank tables", spec.pes, 2, program.layout.depth) }
    } else {
        let depth = program.layout.get_bank_depth().unwrap_or(program.layout.depth);
        let words = Memory::new_ram("PE memories", spec.pes, widths.narrow_word, depth);
        Memory {
            low_bits: widths.operand as usize,
            bank_count: program.layout.depth.div_ceil(depth),
            ..words
        }
    };
    let stored_features = lanes as u32 + if spec.compact { 0 } else { 2 };
    // An anomaly core stores one score, which never saturates.
    let (result_bits, result_count) = if design.is_anomaly_detector() {
        (i32::BITS - 1, 1)
    } else {
        (i32::BITS + 1 - count_zero_output_bits(design), spec.outputs)
    };
    let prefers_block_ram = spec.compact && !spec.distributed_ram;
    let words = program.encode_words();
    let mut memories = vec![
        Memory { style: Style::BlockRam, ..array },
        describe_program_rom("sequencer program", &words.sequencer),
        describe_program_rom("scalar program", &words.scalar),
        Memory::new_ram("vectors", 1, widths.scalar, program.layout.vector_depth),
        Memory::new_ram("exponents", 1, widths.shift, 2 * (spec.nodes + spec.outputs)).prefer_block_ram(),
        Memory::new_ram("features", 2, stored_features * widths.feature, FEATURE_BANKS * spec.nodes),
        Memory::new_ram("results", 1, result_bits, FEATURE_BANKS * lanes * result_count),
    ];
    memories.extend(words.indices.map(|indices| describe_program_rom("program indices", &indices)));
    if design.is_anomaly_detector() {
        memories.push(Memory::new_ram("largest scores", 1, i32::BITS - 1, CALIBRATION_RANK as usize));
        memories.push(Memory::new_ram("inputs at their limit", 1, 1, 32));
    } else {
        let depth = 8 * lanes * schedule.target_word_count.next_power_of_two();
        memories.push(Memory::new_ram("targets", 1, target_bits, depth));
    }
    if prefers_block_ram {
        let part_bits = get_index_bits(spec.outputs) + get_index_bits(lanes) + 5;
        memories.extend([
            Memory::new_block_ram("delayed writes", get_index_bits(program.layout.depth) + 3, 8, false),
            Memory::new_block_ram(
                "delayed parts",
                part_bits,
                get_source_stage(design).next_power_of_two(),
                false,
            ),
        ]);
    }
    if widths.word > widths.narrow_word {
        let depth = 1 << get_index_bits(schedule.wide_depth);
        memories.push(Memory::new_ram("high bits of C", spec.pes, widths.word - widths.narrow_word, depth));
    }
    if !schedule.queues_inputs() {
        let (width, depth) = (taps * spec.input_bits, INPUT_BANKS * schedule.chunk_count);
        memories.push(if prefers_block_ram {
            Memory::new_ram("inputs", 1, lanes as u32 * width, depth.next_power_of_two())
        } else {
            Memory::new_ram("inputs", lanes, width, depth)
        });
    }
    if schedule.block_count > 1 {
        let depth = lanes << get_index_bits(spec.outputs);
        memories.push(Memory::new_ram("partial predictions", 1, widths.prediction, depth).prefer_block_ram());
    }
    if spec.has_hidden_layer() {
        let table =
            Memory::new_rom("activation", lanes, spec.feature_bits, 1 << TableShape::new(design).bits);
        let constant_sign = usize::from(spec.activation != Activation::Tanh);
        memories.extend([
            Memory::new_rom(
                "hidden weights",
                1,
                3 * taps * spec.count_weight_digits(),
                spec.nodes * schedule.chunk_count,
            ),
            Memory::new_rom("biases", 1, widths.node_sum + 2 * u32::from(spec.layer.is_some()), spec.nodes),
            Memory { width: table.width - constant_sign, ..table },
        ]);
    }
    if spec.raw_inputs {
        let depth = 1 << get_index_bits(spec.inputs + schedule.target_word_count);
        memories.push(Memory::new_block_ram("input scales", 29, depth, false));
    }
    let small = ["inputs", "targets", "hidden weights"];
    for memory in memories.iter_mut().filter(|memory| prefers_block_ram && small.contains(&memory.name)) {
        memory.style = Style::BlockRam;
    }
    let is_distributed = |memory: &&mut Memory| match memory.name {
        "features" => design.has_distributed_features(),
        "sequencer program" => design.has_distributed_sequencer_rom(),
        "exponents" | "partial predictions" | "results" | "hidden weights" | "biases" | "activation" => {
            spec.distributed_ram
        }
        _ => false,
    };
    for memory in memories.iter_mut().filter(is_distributed) {
        memory.style = if memory.is_read_only { Style::Logic } else { Style::Distributed };
    }
    memories
}
