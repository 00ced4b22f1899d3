//! The contents of the core's read-only memories.
//!
//! A ROM is a clocked `case` statement. Its attributes, and those of hdl/common/ram.v, follow these documents:
//!
//! - Vivado (`rom_style`, `ram_style`): UG901 2023.2, "ROM Using Block RAM Resources (Verilog)"; UG901 2023.1, "RAM_STYLE".
//! - Quartus (`romstyle`, `ramstyle`, `initial`): Design Recommendations (683082), sections 1.4.2 and 1.4.1.11; Design
//!   Compilation (683283), section 3.5.6; Quartus Help, "ramstyle Verilog HDL Synthesis Attribute".
//! - Synplify (`syn_ramstyle`): Lattice answer database, articles 735 and 1048.
//! - Yosys (`ram_style`, `no_rw_check`, `initial`): the manual's "Memory handling".
//!
//! No vendor's document confirms that Synplify infers a ROM from a `case` statement and accepts
//! `syn_ramstyle = "no_rw_check"`, or that the raw inputs' table powers up as zero, which encodes pass-through, in every
//! tool. Only firmware that bypasses the driver and never writes the table depends on the latter.

use crate::design::widths::get_index_bits;
use crate::design::{Design, HiddenLayer, HiddenNode};
use crate::estimate::is_block_rom;
use crate::microcode::Program;
use crate::microcode::encoding::{Fields, ProgramWords};

/// A read-only memory.
pub struct Rom {
    /// Its module's name, without the prefix.
    pub name: &'static str,
    /// What it holds.
    pub description: &'static str,
    /// The width of a word.
    pub width: u32,
    /// The width of an address.
    pub address_bits: u32,
    /// The words, in hexadecimal.
    pub words: Vec<String>,
    /// Whether it stays out of block RAM whatever its size.
    is_distributed: bool,
    /// Whether it otherwise takes a block RAM whatever its size.
    prefers_block_ram: bool,
}

fn format_word(fields: &Fields) -> String {
    let bits_from_lsb =
        fields.iter().rev().flat_map(|&(value, width)| (0..width).map(move |bit| (value >> bit) as u32 & 1));
    let to_digit = |bits: &[u32]| char::from_digit(bits.iter().rev().fold(0, |sum, bit| 2 * sum + bit), 16);
    bits_from_lsb.collect::<Vec<_>>().chunks(4).rev().filter_map(to_digit).collect()
}

/// Returns the digits from −2 to 2 for which `weight` is low + 4 × high. A random weight has only a low one.
fn split_weight(weight: i8) -> [i8; 2] {
    let high = (weight + weight.signum()) / 4;
    [weight - 4 * high, high]
}

impl Rom {
    /// Returns all the ROMs of a design, the two halves of the program first.
    pub fn build_all(program: &Program) -> Vec<Self> {
        let design = program.layout.get_design();
        let mut roms = Self::build_program(program);
        roms[0].is_distributed = design.has_distributed_sequencer_rom();
        if let Some(layer) = design.generate_hidden_layer() {
            roms.extend([Self::build_weights, Self::build_biases, Self::build_activation].map(|build| {
                Self { is_distributed: design.spec().distributed_ram, ..build(design, &layer) }
            }));
        }
        roms
    }

    fn build_program(program: &Program) -> Vec<Self> {
        let ProgramWords { sequencer, scalar, indices } = program.encode_words();
        let halves = [
            ("sequencer_rom", "The sequencer's half of each instruction. program.txt lists them.", sequencer),
            ("scalar_rom", "The scalar unit's half of each instruction. program.txt lists them.", scalar),
        ];
        let index_description = "The addresses of each instruction's halves, whose ROMs hold no word twice.";
        let roms = halves.into_iter().chain(indices.map(|words| ("index_rom", index_description, words)));
        let address_bits = program.get_field_widths().program_address;
        roms.map(|(name, description, words)| Self { address_bits, ..Self::new(name, description, words) })
            .collect()
    }

    pub(super) fn new(
        name: &'static str,
        description: &'static str,
        words: impl IntoIterator<Item = Fields>,
    ) -> Self {
        let mut words = words.into_iter().peekable();
        let width = words.peek().map_or(0, |fields| fields.iter().map(|(_, width)| width).sum());
        let words: Vec<String> = words.map(|fields| format_word(&fields)).collect();
        Self {
            name,
            description,
            width,
            address_bits: get_index_bits(words.len()),
            words,
            is_distributed: false,
            prefers_block_ram: false,
        }
    }

    fn build_weights(design: &Design, layer: &HiddenLayer) -> Self {
        let (taps, digit_count) = (design.schedule().tap_count, design.spec().count_weight_digits() as usize);
        let encode = |digit: i8| {
            (i64::from(digit != 0) | i64::from(digit.abs() == 2) << 1 | i64::from(digit < 0) << 2, 3)
        };
        // A short chunk's inputs are in the top taps.
        let to_word = |chunk: &[i8]| {
            let to_digits = |position: usize| {
                let digits = chunk.iter().rev().map(move |&weight| split_weight(weight)[position]);
                digits.chain(std::iter::repeat(0)).take(taps)
            };
            (0..digit_count).rev().flat_map(to_digits).map(encode).collect()
        };
        let words = layer.nodes.iter().flat_map(|node| node.hidden_weights.chunks(taps).map(to_word));
        let rom = Self::new(
            "weight_rom",
            "The hidden weights, node after node: {negative, double, nonzero} for each digit of each tap.",
            words,
        );
        Self { prefers_block_ram: design.spec().compact, ..rom }
    }

    fn build_biases(design: &Design, layer: &HiddenLayer) -> Self {
        let to_word = |node: &HiddenNode| {
            let digits = node.hidden_weights.iter().map(|&weight| split_weight(weight));
            let correction: i64 =
                digits.map(|[low, high]| i64::from(low < 0) + 4 * i64::from(high < 0)).sum();
            let shift = design.spec().layer.as_ref().map(|_| (node.shift.into(), 2));
            shift.into_iter().chain([(i64::from(node.bias) + correction, design.widths().node_sum)]).collect()
        };
        let description =
            "Each node's bias, corrected for the negative digits, whose products are only inverted.";
        Self::new("bias_rom", description, layer.nodes.iter().map(to_word))
    }

    fn build_activation(design: &Design, layer: &HiddenLayer) -> Self {
        let (negative, positive) = layer.table.split_at(layer.table.len() / 2);
        let words =
            positive.iter().chain(negative).map(|&value| vec![(value.into(), design.spec().feature_bits)]);
        Self::new("activation_rom", "The activation function, for each signed sum.", words)
    }

    /// Returns whether it is large enough for block RAM.
    pub fn uses_block_ram(&self) -> bool {
        !self.is_distributed && (self.prefers_block_ram || is_block_rom(self.width, self.words.len()))
    }

    /// The synthesis attribute. Vivado has no value `logic`, so that one takes Quartus's spelling.
    pub(super) fn get_attribute(&self) -> &'static str {
        if self.uses_block_ram() { r#"(* rom_style = "block" *)"# } else { r#"(* romstyle = "logic" *)"# }
    }

    pub(super) fn has_unused_addresses(&self) -> bool {
        self.words.len() < 1 << self.address_bits
    }

    /// The addresses and words, in lines that fit the page.
    pub(super) fn split_into_lines(&self) -> Vec<Vec<(usize, &str)>> {
        let words: Vec<(usize, &str)> = self.words.iter().map(String::as_str).enumerate().collect();
        words.chunks((96 / (self.words[0].len() + 24)).max(1)).map(<[_]>::to_vec).collect()
    }
}
