//! The words of the two program ROMs. `hdl/array/sequencer.v` and `hdl/array/scalar_unit.v` unpack them, with
//! the same field order and codes.

use itertools::Itertools;

use super::Program;
use super::instruction::{
    ArrayOperation, Broadcast, Destination, Field, Function, Instruction, Matrix, Range, ScalarOperation,
    Source, Vector, VectorInstruction,
};
use crate::design::widths::{LOG_FRACTION, get_counter_bits, get_index_bits};

/// The widths of the fields that depend on the design.
#[derive(Clone, Copy, Debug)]
pub struct FieldWidths {
    /// A program address.
    pub program_address: u32,
    /// An address in a PE's memory.
    pub array_address: u32,
    /// An address in the scalar unit's memory. The same field holds a branch target.
    pub vector_address: u32,
    /// An inner or outer index. The same field holds a condition or an outcome.
    pub index: u32,
    /// A count of wait cycles.
    pub wait: u32,
    /// An immediate. The same field describes the matrix that receives a result.
    pub immediate: u32,
}

/// A ROM word, as a list of values and their widths with the most significant first.
pub type Fields = Vec<(i64, u32)>;

/// The words of the program's ROMs.
pub struct ProgramWords {
    /// The sequencer's half of each instruction.
    pub sequencer: Vec<Fields>,
    /// The scalar unit's half.
    pub scalar: Vec<Fields>,
    /// In a compact core, those lists hold only distinct words, and this has each instruction's index into both.
    pub indices: Option<Vec<Fields>>,
}

/// Removes the duplicates from `words`, and returns the new index of each word.
fn deduplicate_words(words: &mut Vec<Fields>) -> Vec<i64> {
    let distinct = words.iter().unique().cloned().collect_vec();
    let find_index =
        |word| distinct.iter().position(|other| other == word).expect("every word is kept") as i64;
    let indices = words.iter().map(find_index).collect();
    *words = distinct;
    indices
}

fn encode_flag(flag: bool) -> (i64, u32) {
    (flag.into(), 1)
}

/// Bit 0 selects the low operand and bit 1 the high one. A weight is neither a plain word nor one operand.
fn encode_field(field: Field) -> i64 {
    match field {
        Field::Weight => 0,
        Field::Low => 1,
        Field::High => 2,
        Field::Word => 3,
    }
}

fn encode_matrix(matrix: Option<Matrix>, widths: &FieldWidths) -> Fields {
    vec![
        encode_flag(matrix.is_some_and(|matrix| matrix.is_full_width)),
        encode_flag(matrix.is_some_and(|matrix| matrix.is_banked)),
        (matrix.map_or(0, |matrix| encode_field(matrix.field)), 2),
        (matrix.map_or(0, |matrix| matrix.base.into()), widths.array_address),
    ]
}

fn encode_vector(vector: Option<Vector>, widths: &FieldWidths) -> Fields {
    vec![
        encode_flag(vector.is_some()),
        encode_flag(vector.is_some_and(|vector| vector.is_per_output)),
        (vector.map_or(0, |vector| vector.base.into()), widths.vector_address),
    ]
}

fn get_opcode(instruction: &Instruction) -> i64 {
    match *instruction {
        Instruction::Vector(VectorInstruction { array, is_transfer, .. }) => match array {
            ArrayOperation::Idle if is_transfer => 8,
            ArrayOperation::Read { .. } if is_transfer => 9,
            ArrayOperation::Idle => 0,
            ArrayOperation::Read { .. } => 1,
            ArrayOperation::Zero { .. } => 2,
            ArrayOperation::Forget { .. } => 3,
            ArrayOperation::Commit { .. } => 15,
            ArrayOperation::Dot { .. } => 4,
            ArrayOperation::Multiply { .. } => 5,
            ArrayOperation::Scale { accumulates, .. } => 6 + i64::from(accumulates),
        },
        Instruction::SetOuter(_) => 10,
        Instruction::Loop { is_descending, .. } => 12 + i64::from(is_descending),
        Instruction::Branch { .. } => 11,
        Instruction::Finish(_) => 14,
    }
}

impl Program {
    /// Returns the widths of the ROMs' fields.
    pub fn get_field_widths(&self) -> FieldWidths {
        let (layout, design) = (&self.layout, self.layout.get_design());
        let program_address = get_index_bits(self.statements.len());
        let index_count =
            (design.spec().nodes + design.spec().outputs).max(layout.depth / design.schedule().block_count);
        let max_wait = self.statements.iter().map(|statement| statement.wait_cycles).max().unwrap_or(0);
        let index = get_index_bits(index_count).max(4);
        let array_address = get_index_bits(layout.depth).max(index);
        FieldWidths {
            program_address,
            array_address,
            vector_address: get_index_bits(layout.vector_depth).max(program_address).max(index),
            index,
            wait: get_counter_bits(max_wait),
            immediate: design.widths().operand.max(array_address + 5),
        }
    }

    /// Returns the contents of the ROMs.
    pub fn encode_words(&self) -> ProgramWords {
        let (mut sequencer, mut scalar) = (self.encode_sequencer_words(), self.encode_scalar_words());
        let indices = self.layout.get_design().spec().compact.then(|| {
            let width = self.get_field_widths().program_address;
            let pairs = deduplicate_words(&mut sequencer).into_iter().zip(deduplicate_words(&mut scalar));
            pairs.map(|(first, second)| vec![(first, width), (second, width)]).collect()
        });
        ProgramWords { sequencer, scalar, indices }
    }

    /// Returns the words that the sequencer fetches.
    fn encode_sequencer_words(&self) -> Vec<Fields> {
        let (widths, design) = (self.get_field_widths(), self.layout.get_design());
        let encode = |statement: &super::Statement| {
            let vector =
                if let Instruction::Vector(vector) = statement.instruction { Some(vector) } else { None };
            let array = vector.map_or(ArrayOperation::Idle, |vector| vector.array);
            let (range_mode, first, last) = match statement.instruction {
                Instruction::Vector(vector) => match vector.range {
                    Range::Fixed(start, end) => (0, start, end - 1),
                    Range::Outer => (1, 0, 0),
                    Range::AfterOuter(end) => (2, 0, end - 1),
                },
                Instruction::SetOuter(index) => (0, index, 0),
                Instruction::Loop { last, .. } => (0, 0, last),
                Instruction::Branch { condition, .. } => (0, condition as usize, 0),
                Instruction::Finish(outcome) => (0, outcome as usize, 0),
            };
            let (is_indexed, reference) = match (statement.instruction, array) {
                (Instruction::Loop { target, .. } | Instruction::Branch { target, .. }, _) => {
                    (false, target as i64)
                }
                (_, ArrayOperation::Scale { broadcast: Broadcast::Scalar(vector), .. }) => {
                    (false, vector.base.into())
                }
                (_, ArrayOperation::Scale { broadcast: Broadcast::Element(vector), .. }) => {
                    (true, vector.base.into())
                }
                _ => (false, 0),
            };
            let local = array.get_local();
            let second_base = match array {
                ArrayOperation::Forget { second, .. } | ArrayOperation::Commit { pending: second, .. } => {
                    second.base
                }
                _ => local.map_or(0, |(matrix, _)| matrix.base),
            };
            let selector = match array {
                ArrayOperation::Read { position, .. } => position as i64,
                _ => local.map_or(0, |(_, row)| row as i64),
            };
            let mut fields = vec![
                (get_opcode(&statement.instruction), 4),
                (statement.wait_cycles as i64, widths.wait),
                (range_mode, 2),
                (first as i64, widths.index),
                (last as i64, widths.index),
                (vector.map_or(0, |vector| vector.blocks as i64), 3),
                encode_flag(vector.is_some_and(|vector| vector.get_block_gap(design) > 0)),
                (selector, 2),
                encode_flag(local.is_some_and(|(matrix, _)| matrix.is_banked)),
                encode_flag(local.is_some_and(|(matrix, _)| matrix.field == Field::High)),
                (second_base.into(), widths.array_address),
                encode_flag(is_indexed),
                (reference, widths.vector_address),
            ];
            fields.extend(encode_matrix(array.get_matrix(), &widths));
            fields
        };
        self.statements.iter().map(encode).collect()
    }

    /// Returns the words that the scalar unit fetches when an element reaches it.
    fn encode_scalar_words(&self) -> Vec<Fields> {
        let (widths, design) = (self.get_field_widths(), self.layout.get_design());
        let encode = |statement: &super::Statement| {
            let (operation, is_dot, is_transfer) = match statement.instruction {
                Instruction::Vector(vector) => {
                    (vector.scalar, matches!(vector.array, ArrayOperation::Dot { .. }), vector.is_transfer)
                }
                _ => (ScalarOperation::default(), false, false),
            };
            let source = match operation.source {
                Source::Zero => 0,
                Source::Array => 1,
                Source::Weight => 2,
                Source::Accumulator => 3,
                Source::Immediate(_) => 4,
                Source::Peak => 5,
                Source::Ridge => 6,
                Source::Tolerance => 7,
                Source::Root => 8,
            };
            let destination = match operation.destination {
                // The host reads a transfer's word from the accumulator.
                _ if is_transfer => 1,
                Destination::None => 0,
                Destination::Sum => 1,
                Destination::Accumulate => 2,
                Destination::Shift => 3,
                Destination::Factor => 4,
                Destination::Exponents(table) => 6 + table as i64,
            };
            // These functions' constant offsets cost no adder here.
            let shift = i64::from(operation.shift)
                - match operation.function {
                    Function::Exp => i64::from(LOG_FRACTION),
                    Function::Log => 1,
                    _ => 0,
                };
            let mut fields = vec![
                (source, 4),
                encode_flag(operation.negates_source),
                encode_flag(operation.negates_operand),
                encode_flag(is_dot),
                (shift, design.widths().shift),
                encode_flag(operation.adds_shift_register),
                (operation.exponents.map_or(0, |table| 2 + table as i64), 2),
                encode_flag(operation.negates_exponent),
                (operation.function as i64, 3),
                encode_flag(operation.is_tracked),
                (destination, 3),
            ];
            fields.extend(encode_vector(operation.operand, &widths));
            fields.extend(encode_vector(operation.vector, &widths));
            fields.push(encode_flag(operation.matrix.is_some()));
            match (operation.matrix, operation.source) {
                (Some((matrix, position)), _) => {
                    fields.push((position as i64, widths.immediate - widths.array_address - 4));
                    fields.extend(encode_matrix(Some(matrix), &widths));
                }
                (None, Source::Immediate(value)) => {
                    assert!(
                        matches!(value >> (widths.immediate - 1), 0 | -1),
                        "immediate {value} exceeds its field"
                    );
                    fields.push((value, widths.immediate));
                }
                _ => fields.push((0, widths.immediate)),
            }
            fields
        };
        self.statements.iter().map(encode).collect()
    }
}
