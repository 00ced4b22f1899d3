//! The memory maps of the PEs and of the scalar unit.

use std::ops;

use super::instruction::{Blocks, Field, Matrix, Position, Vector};
use crate::design::Design;
use crate::design::widths::count_tree_levels;

/// Returns the cyclic diagonal and the column in which G(i, j) is stored.
#[inline]
pub fn locate_in_diagonals(nodes: usize, i: usize, j: usize) -> (usize, usize) {
    match i.abs_diff(j) {
        distance if 2 * distance <= nodes => (distance, i.min(j)),
        distance => (nodes - distance, i.max(j)),
    }
}

/// Where each matrix and vector is stored. N is the feature count, K the preconditioner rank and L the
/// output count.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The cyclic diagonals of G, then a row for each output's column of C.
    pub sums: Matrix,
    /// The rows of C among the sums.
    pub cross: Matrix,
    /// In an online core, twice the sums of the samples since the last update. The PE's feedback path halves them.
    pub pending: Matrix,
    /// A row of weights for each output.
    pub weights: Matrix,
    /// The first K columns of the Cholesky factor without its diagonal, then the L rows of `forward`.
    pub(super) factor: Matrix,
    /// y, the forward-substituted right-hand sides.
    pub(super) forward: Matrix,
    /// The right-hand sides during back-substitution, negated.
    pub(super) backward: Matrix,
    /// S, the equilibrated Schur complement.
    pub(super) schur: Matrix,
    /// Its right-hand sides, before equilibration.
    pub(super) schur_rhs: Matrix,
    /// Each coefficient's step size.
    pub(super) gain: Matrix,
    /// The residual, rounded to an operand.
    pub(super) residual: Matrix,
    /// The previous iteration's residual times the gain.
    pub(super) previous: Matrix,
    /// The last change of each coefficient.
    pub(super) step: Matrix,
    /// x, the exact sum of the steps.
    pub(super) coefficients: Matrix,
    /// Every word from the first solver matrix on.
    pub(super) scratch: Matrix,
    /// Words in a PE's memory.
    pub depth: usize,
    /// Words of a row that is not full width.
    pub solver_stride: usize,
    /// Distance between the two weight banks.
    pub bank_offset: usize,
    /// Words in the scalar unit's memory.
    pub vector_depth: usize,
    /// log₂ of the distance between two outputs' vectors.
    pub output_shift: u32,
    design: Design,
}

impl Layout {
    /// Allocates the matrices. Vectors are allocated as the program is built.
    pub(super) fn new(design: &Design) -> Self {
        let (spec, blocks) = (design.spec(), design.schedule().block_count);
        let (nodes, rank, outputs) = (spec.nodes, spec.preconditioner_rank, spec.outputs);
        let first_schur_block = rank / spec.pes;
        let stride = rank.div_ceil(spec.pes).max(blocks - first_schur_block);
        let full_width = |name, row: usize, field| Matrix {
            name,
            base: (row * blocks) as i32,
            is_full_width: true,
            is_banked: field == Field::Weight,
            field,
        };
        let weight_row = design.schedule().weight_row;
        let scratch = full_width("scratch", weight_row + 2 * outputs, Field::Word);
        let weights = full_width("weights", weight_row, Field::Weight);

        // Two matrices of operands share each word. Those that the PEs compute must be the high one.
        let (mut low_rows, mut high_rows) = (0, 0);
        let mut allocate = |name, row_count: usize, field: Option<Field>, first_block: usize| {
            // An anomaly core's solve works in place, in the inactive weight bank.
            let row_count = if design.is_anomaly_detector() { 0 } else { row_count };
            let field = field.unwrap_or(if low_rows <= high_rows { Field::Low } else { Field::High });
            let row = if field == Field::Low { low_rows } else { high_rows };
            low_rows += if field == Field::High { 0 } else { row_count };
            high_rows += if field == Field::Low { 0 } else { row_count };
            let base = scratch.base + (row * stride) as i32 - first_block as i32;
            Matrix { name, base, is_full_width: false, is_banked: false, field }
        };
        let factor_rows = |row_count| if rank == 0 { 0 } else { row_count };
        let coefficients = allocate("coefficients", outputs, Some(Field::Word), first_schur_block);
        let backward = allocate("backward", factor_rows(outputs), Some(Field::Word), 0);
        let [residual, previous, step] = ["residual", "previous", "step"]
            .map(|name| allocate(name, outputs, Some(Field::High), first_schur_block));
        let factor = allocate("factor", factor_rows(nodes + outputs), None, 0);
        let schur = allocate("schur", nodes - rank, None, first_schur_block);
        let schur_rhs = allocate("schur_rhs", outputs, None, first_schur_block);
        let gain = allocate("gain", 1, None, first_schur_block);
        let scratch_words = (low_rows.max(high_rows) * stride).next_multiple_of(blocks);
        Self {
            sums: full_width("sums", 0, Field::Word),
            cross: full_width("sums.cross", design.schedule().diagonal_count, Field::Word),
            pending: full_width("pending", design.schedule().pending_row, Field::Word),
            weights,
            forward: Matrix { name: "factor.forward", base: factor.base + (nodes * stride) as i32, ..factor },
            schur: Matrix { base: schur.base - (rank * stride) as i32, ..schur },
            factor: match design.is_anomaly_detector() {
                true => weights.with_field("weights.factor", Field::High),
                false => factor,
            },
            backward,
            schur_rhs,
            gain,
            residual,
            previous,
            step,
            coefficients,
            scratch,
            depth: scratch.base as usize + scratch_words,
            solver_stride: stride,
            bank_offset: outputs * blocks,
            vector_depth: 0,
            output_shift: count_tree_levels(nodes - rank),
            design: design.clone(),
        }
    }

    /// Allocates a vector whose elements have the given indices.
    pub(super) fn allocate_vector(&mut self, name: &'static str, indices: ops::Range<usize>) -> Vector {
        let base = self.vector_depth as i32 - indices.start as i32;
        self.vector_depth += indices.len();
        Vector { name, base, is_per_output: false }
    }

    /// Allocates a vector over the Schur complement's rows for each output.
    pub(super) fn allocate_output_vectors(&mut self, name: &'static str) -> Vector {
        let spec = self.design.spec();
        let end = (spec.count_cross_rows().saturating_sub(1) << self.output_shift) + spec.nodes;
        Vector { is_per_output: true, ..self.allocate_vector(name, spec.preconditioner_rank..end) }
    }

    /// Returns the design that this is the layout of.
    pub fn get_design(&self) -> &Design {
        &self.design
    }

    /// Returns the depth of a bank, if a PE's memory has several, each with an output register.
    ///
    /// Up to four 18-kbit block RAMs form a bank side by side. Wider words would waste part of a block in each bank.
    /// A core that must save space has no banks, since their registers congest a full device.
    pub fn get_bank_depth(&self) -> Option<usize> {
        const BLOCK_DEPTH: usize = 512;
        const BLOCK_BITS: u32 = 36;
        let bank_depth = BLOCK_DEPTH << self.depth.div_ceil(BLOCK_DEPTH).trailing_zeros().min(2);
        let spec = self.design.spec();
        let saves_space = spec.compact || spec.spram || spec.distributed_ram;
        (!saves_space && self.depth > bank_depth && self.design.widths().narrow_word <= BLOCK_BITS)
            .then_some(bank_depth)
    }

    /// Returns the indices of a set of blocks.
    pub fn get_blocks(&self, blocks: Blocks, outer: usize) -> ops::Range<usize> {
        let (spec, count) = (self.design.spec(), self.design.schedule().block_count);
        match blocks {
            Blocks::One => 0..1,
            Blocks::All => 0..count,
            Blocks::Factor => 0..spec.preconditioner_rank.div_ceil(spec.pes),
            Blocks::ToOuter => 0..outer / spec.pes + 1,
            Blocks::Schur => spec.preconditioner_rank / spec.pes..count,
        }
    }

    /// Returns the address of one block of a row, in the first weight bank.
    #[inline]
    pub fn get_address(&self, matrix: Matrix, row: usize, block: usize) -> usize {
        let stride =
            if matrix.is_full_width { self.design.schedule().block_count } else { self.solver_stride };
        (matrix.base as isize + (row * stride + block) as isize) as usize
    }

    /// Returns the indices of a block's words, if each address holds one word of every PE.
    #[inline]
    pub(super) fn locate_block(&self, matrix: Matrix, row: usize, block: usize) -> ops::Range<usize> {
        let pes = self.design.spec().pes;
        let start = self.get_address(matrix, row, block) * pes;
        start..start + pes
    }

    /// Returns the row and column of a position.
    #[inline]
    pub fn get_coordinates(&self, position: Position, inner: usize, outer: usize) -> (usize, usize) {
        let (nodes, diagonals) = (self.design.spec().nodes, self.design.schedule().diagonal_count);
        match position {
            Position::Row => (outer, inner),
            Position::Column => (inner, outer),
            Position::Symmetric if inner >= nodes => (inner - nodes + diagonals, outer),
            Position::Symmetric => locate_in_diagonals(nodes, inner, outer),
        }
    }

    /// Returns the address of a vector's element.
    #[inline]
    pub fn get_vector_address(&self, vector: Vector, inner: usize, outer: usize) -> usize {
        let offset = inner + if vector.is_per_output { outer << self.output_shift } else { 0 };
        (vector.base as isize + offset as isize) as usize
    }
}
