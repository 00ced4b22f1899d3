//! Runs a program one instruction at a time, with the core's bits and cycle counts.

use std::sync::Arc;

use super::array::{FieldOperations, get_forgotten_share};
use super::instruction::{
    ArrayOperation, Broadcast, Condition, Destination, Field, Function, Instruction, Matrix, Position, Row,
    Source, VectorInstruction,
};
use super::scalar_unit::{ScalarWord, compute_reciprocal_root, evaluate_function, sign_extend};
use super::timing::FETCH_CYCLES;
use super::word_format::WordFormat;
use super::{Layout, Program, Routine, Statement};
use crate::design::SolveSettings;
use crate::design::registers::Outcome;
use crate::support::simd::run_vectorized;

/// The memories and registers of the array, the scalar unit and the sequencer.
#[derive(Clone, Debug)]
pub struct Machine {
    program: Arc<Program>,
    /// The PEs' memories: for each address, one word of every PE.
    words: Vec<i64>,
    /// Each PE's local operand.
    locals: Vec<i32>,
    vectors: Vec<i128>,
    exponents: [Vec<i32>; 2],
    accumulator: i128,
    shift: i32,
    factor: i64,
    peak: i32,
    root: i64,
    is_saturated: bool,
    has_overflow: bool,
    is_indefinite: bool,
    address: usize,
    outer: usize,
    /// The registers that a solve reads.
    pub settings: SolveSettings,
    /// Whether the sums hold no samples.
    pub is_empty: bool,
    /// The argument and the dither of FORGET.
    pub forgetting: (u32, i64),
    /// The iterations of the running solve.
    pub iterations: u32,
}

impl Machine {
    /// Returns a machine whose memories are zero.
    pub fn new(program: Arc<Program>) -> Self {
        let (layout, design) = (&program.layout, program.layout.get_design());
        Self {
            words: vec![0; layout.depth * design.spec().pes],
            locals: vec![0; design.spec().pes],
            vectors: vec![0; layout.vector_depth],
            exponents: [(); 2].map(|()| vec![0; design.spec().nodes + design.spec().outputs]),
            accumulator: 0,
            shift: 0,
            factor: 0,
            peak: 0,
            root: 0,
            is_saturated: false,
            has_overflow: false,
            is_indefinite: false,
            address: 0,
            outer: 0,
            settings: SolveSettings::new(design),
            is_empty: false,
            forgetting: (1, 0),
            iterations: 0,
            program,
        }
    }

    /// Returns the first N words of each of the first `row_count` rows of a full-width matrix.
    pub fn get_rows(&mut self, matrix: Matrix, row_count: usize) -> impl Iterator<Item = &mut [i64]> {
        let design = self.program.layout.get_design();
        let (pes, nodes) = (design.spec().pes, design.spec().nodes);
        let rows =
            self.words[matrix.base as usize * pes..].chunks_exact_mut(design.schedule().block_count * pes);
        rows.take(row_count).map(move |row| &mut row[..nodes])
    }

    /// Returns the weights that a solve has written, output after output.
    pub fn get_weights(&mut self) -> Vec<i64> {
        let program = self.program.clone();
        let design = program.layout.get_design();
        let rows = self.get_rows(program.layout.weights, design.spec().outputs);
        rows.flatten().map(|word| WordFormat::new(design.widths()).join_weight(*word)).collect()
    }

    /// Jumps to the start of a routine.
    pub fn start(&mut self, routine: Routine) {
        self.address = self.program.get_entry(routine);
    }

    /// Returns the statement that runs next.
    pub fn get_statement(&self) -> &Statement {
        &self.program.statements[self.address]
    }

    /// Returns the cycles of that statement, its fetch and its wait included.
    pub fn get_statement_cycles(&self) -> usize {
        let statement = self.get_statement();
        let issue_cycles =
            statement.instruction.get_issue_cycles(&self.program.layout, self.outer, self.forgetting.0);
        FETCH_CYCLES + statement.wait_cycles + issue_cycles
    }

    /// Runs one statement. Returns the outcome if it ends the routine.
    pub fn step(&mut self) -> Option<Outcome> {
        let instruction = self.get_statement().instruction;
        self.address += 1;
        match instruction {
            Instruction::Vector(instruction) => self.run_vector(&self.program.clone().layout, &instruction),
            Instruction::SetOuter(index) => self.outer = index,
            Instruction::Loop { last, is_descending, target } if self.outer != last => {
                self.outer = if is_descending { self.outer - 1 } else { self.outer + 1 };
                self.address = target;
            }
            Instruction::Branch { condition, target } if self.test_condition(condition) => {
                self.address = target
            }
            Instruction::Loop { .. } | Instruction::Branch { .. } => {}
            Instruction::Finish(outcome) => return Some(outcome),
        }
        None
    }

    fn test_condition(&mut self, condition: Condition) -> bool {
        match condition {
            Condition::Always => true,
            Condition::Negative => self.accumulator < 0,
            Condition::NotNegative => self.accumulator >= 0,
            Condition::Saturated => std::mem::take(&mut self.is_saturated),
            Condition::Overflow => std::mem::take(&mut self.has_overflow),
            Condition::Indefinite => std::mem::take(&mut self.is_indefinite),
            Condition::Empty => self.is_empty,
            Condition::Periodic => self.iterations % 64 == 63,
            Condition::IterationLimit => {
                let is_at_limit = self.iterations == self.settings.iteration_limit;
                self.iterations += u32::from(!is_at_limit);
                is_at_limit
            }
        }
    }

    fn run_vector(&mut self, layout: &Layout, instruction: &VectorInstruction) {
        // The shifter's output has one bit more than a scalar word.
        if layout.get_design().widths().scalar + 1 >= i64::BITS {
            return self.run_elements::<i128>(layout, instruction);
        }
        run_vectorized(
            #[inline(always)]
            || self.run_elements::<i64>(layout, instruction),
        )
    }

    /// Each operation has a loop of its own, so that it is decoded once for all its elements.
    #[inline(always)]
    fn run_elements<Word: ScalarWord>(&mut self, layout: &Layout, instruction: &VectorInstruction) {
        let (pes, format) = (self.locals.len(), WordFormat::new(layout.get_design().widths()));
        let field = instruction.array.get_matrix().map_or(Field::Word, |matrix| matrix.field);
        let operations = FieldOperations::new(format, field);
        let blocks = layout.get_blocks(instruction.blocks, self.outer);
        for block in blocks.clone() {
            let indices = instruction.range.get_indices(self.outer);
            let (first_index, is_last_block) = (indices.start, block + 1 == blocks.end);
            let locate_words = |matrix, inner| layout.locate_block(matrix, inner, block);
            match instruction.array {
                ArrayOperation::Idle => {
                    for inner in indices {
                        self.run_scalar(layout, instruction, Word::zero(), inner, is_last_block);
                    }
                }
                ArrayOperation::Read { matrix, position } => {
                    for inner in indices {
                        let word = self.words[self.get_word_index(layout, matrix, position, inner)];
                        let tree_sum = Word::wrap(word & format.get_mask(field));
                        self.run_scalar(layout, instruction, tree_sum, inner, is_last_block);
                    }
                }
                ArrayOperation::Dot { matrix, local } => {
                    for inner in indices {
                        self.load_locals(layout, local, inner, first_index, block);
                        let words = &self.words[locate_words(matrix, inner)];
                        let tree_sum: Word = operations.compute_dot_product(words, &self.locals);
                        self.run_scalar(layout, instruction, tree_sum, inner, is_last_block);
                    }
                }
                ArrayOperation::Multiply { matrix, local } => {
                    for inner in indices {
                        self.load_locals(layout, local, inner, first_index, block);
                        operations.multiply_words(&mut self.words[locate_words(matrix, inner)], &self.locals);
                    }
                }
                ArrayOperation::Scale { matrix, local, broadcast, accumulates } => {
                    for inner in indices {
                        self.load_locals(layout, local, inner, first_index, block);
                        let address = match broadcast {
                            Broadcast::Scalar(vector) => layout.get_vector_address(vector, 0, 0),
                            Broadcast::Element(vector) => layout.get_vector_address(vector, inner, 0),
                        };
                        let factor = sign_extend(self.vectors[address] as i64, format.operand) as i32;
                        let words = &mut self.words[locate_words(matrix, inner)];
                        self.has_overflow |= operations.scale_words(words, &self.locals, factor, accumulates);
                    }
                }
                ArrayOperation::Zero { matrix } => {
                    indices.for_each(|inner| self.words[locate_words(matrix, inner)].fill(0));
                }
                ArrayOperation::Forget { matrix, second } => {
                    let (shift, dither) = self.forgetting;
                    for (inner, matrix) in itertools::iproduct!(indices, [matrix, second]) {
                        let words = self.words[locate_words(matrix, inner)].iter_mut();
                        words.for_each(|word| *word -= get_forgotten_share(*word, shift, dither));
                    }
                }
                ArrayOperation::Commit { matrix, pending } => {
                    for inner in indices {
                        let [sums, pending] =
                            [matrix, pending].map(|matrix| locate_words(matrix, inner).start);
                        for pe in 0..pes {
                            self.words[sums + pe] += std::mem::take(&mut self.words[pending + pe]) >> 1;
                        }
                    }
                }
            }
        }
    }

    /// Loads each PE's local operand for a block's first element, and again if its row is the inner index.
    #[inline(always)]
    fn load_locals(
        &mut self,
        layout: &Layout,
        (matrix, row): (Matrix, Row),
        inner: usize,
        first_index: usize,
        block: usize,
    ) {
        if inner == first_index || row == Row::Inner {
            let words = &self.words[layout.locate_block(matrix, [0, inner, self.outer][row as usize], block)];
            let format = WordFormat::new(layout.get_design().widths());
            FieldOperations::new(format, matrix.field).load_operands(&mut self.locals, words);
        }
    }

    #[inline(always)]
    fn get_word_index(&self, layout: &Layout, matrix: Matrix, position: Position, inner: usize) -> usize {
        let (row, column) = layout.get_coordinates(position, inner, self.outer);
        layout.get_address(matrix, row, 0).wrapping_mul(self.locals.len()).wrapping_add(column)
    }

    #[inline(always)]
    fn run_scalar<Word: ScalarWord>(
        &mut self,
        layout: &Layout,
        instruction: &VectorInstruction,
        tree_sum: Word,
        inner: usize,
        is_last_block: bool,
    ) {
        let (widths, operation) = (layout.get_design().widths(), &instruction.scalar);
        let format = WordFormat::new(widths);
        let source = match operation.source {
            Source::Zero => Word::zero(),
            Source::Array => tree_sum,
            Source::Weight => Word::wrap(format.join_weight(tree_sum.as_())),
            Source::Accumulator => Word::wrap(self.accumulator),
            Source::Immediate(value) => Word::wrap(value),
            Source::Peak => Word::wrap(std::mem::take(&mut self.peak)),
            Source::Ridge => Word::wrap(self.settings.ridge),
            Source::Tolerance => Word::wrap(self.settings.tolerance),
            Source::Root => Word::wrap(self.root),
        };
        let with_sign = |value: Word, is_negated: bool| if is_negated { -value } else { value };
        let operand_address =
            operation.operand.map(|vector| layout.get_vector_address(vector, inner, self.outer));
        let operand = operand_address.map_or(Word::zero(), |address| Word::wrap(self.vectors[address]));
        let sum = with_sign(source, operation.negates_source) + with_sign(operand, operation.negates_operand);
        let sum = sign_extend(sum, widths.scalar);
        if let (ArrayOperation::Dot { .. }, Some(address)) = (instruction.array, operand_address)
            && !(is_last_block && operation.vector.is_some())
        {
            self.vectors[address] = sum.into();
        }
        if !is_last_block {
            return;
        }

        let exponent = operation.exponents.map_or(0, |table| self.exponents[table][inner]);
        let amount = operation.shift
            + if operation.adds_shift_register { self.shift } else { 0 }
            + if operation.negates_exponent { -exponent } else { exponent };
        let evaluation = evaluate_function(widths, operation.function, sum, amount, self.factor);
        let (result, low_word): (Word, i64) = (evaluation.result, evaluation.result.as_());
        if operation.is_tracked {
            self.peak = self.peak.max(evaluation.level);
            self.is_saturated |= evaluation.is_saturated;
        }
        if operation.function == Function::Root {
            self.is_indefinite |= sum <= Word::zero();
            self.root = compute_reciprocal_root(widths, evaluation.shifted.as_());
        }
        match operation.destination {
            Destination::None => {}
            Destination::Sum if inner == instruction.range.get_indices(self.outer).start => {
                self.accumulator = result.into()
            }
            Destination::Sum | Destination::Accumulate => {
                self.accumulator = sign_extend(Word::wrap(self.accumulator) + result, widths.scalar).into();
            }
            Destination::Shift => self.shift = sign_extend(low_word, widths.shift) as i32,
            Destination::Factor => self.factor = sign_extend(low_word, widths.operand),
            Destination::Exponents(table) => {
                self.exponents[table][inner] = sign_extend(low_word, widths.shift) as i32
            }
        }
        if let Some(vector) = operation.vector {
            self.vectors[layout.get_vector_address(vector, inner, self.outer)] = result.into();
        }
        if let Some((matrix, position)) = operation.matrix {
            let aligned_value = match matrix.field {
                Field::Word => low_word,
                Field::Low => evaluation.narrow,
                Field::High => evaluation.narrow << widths.operand,
                Field::Weight => {
                    format.split_weight(sign_extend(low_word, layout.get_design().spec().state_bits))
                }
            };
            let index = self.get_word_index(layout, matrix, position, inner);
            self.words[index] =
                format.replace_bits(self.words[index], format.get_mask(matrix.field), aligned_value);
        }
    }
}
