//! The instruction set.
//!
//! A vector instruction runs over an inner index i, inside a loop over blocks of P columns. Each element goes
//! through the array and then through the scalar unit. Control instructions run loops over an outer index o.

use crate::design::registers::Outcome;

/// Which part of a memory word holds a matrix's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The whole word.
    Word,
    /// The low operand.
    Low,
    /// The high operand, which is also the leading part of a whole word.
    High,
    /// Both operands: a weight's unsigned low part and its signed high part.
    Weight,
}

/// A matrix in the PEs' memories. Column c is in PE c mod P, at address base + row × stride + c div P.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// Its name in the listing. Matrices that share memory have the same name up to the first dot.
    pub name: &'static str,
    /// The address of row 0 and block 0. It is negative if the first stored block is a later one.
    pub base: i32,
    /// Whether a row has a word for every block, or only for those of the factor or the Schur complement.
    pub is_full_width: bool,
    /// Whether it lies in the weight bank that the running command works on.
    pub is_banked: bool,
    /// The part of each word that it uses.
    pub field: Field,
}

/// A vector in the scalar unit's memory. Element i is at base + i.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    /// Its name in the listing.
    pub name: &'static str,
    /// The address of element 0.
    pub base: i32,
    /// Whether there is one for each output, selected by the outer index.
    pub is_per_output: bool,
}

/// Which element of a matrix the scalar unit reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Row o, column i.
    Row,
    /// Row i, column o.
    Column,
    /// G(i, o) among the cyclic diagonals; for i ≥ N, element o of C's column i − N.
    Symmetric,
}

/// The row that the PEs load as their local operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// Row 0.
    First,
    /// Row i.
    Inner,
    /// Row o.
    Outer,
}

/// The values of the inner index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// From the first to before the second.
    Fixed(usize, usize),
    /// Only o.
    Outer,
    /// From o + 1 to before this.
    AfterOuter(usize),
}

/// The blocks of columns that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// One pass, for an instruction that does not work on whole rows.
    One,
    /// All N columns.
    All,
    /// The columns before K.
    Factor,
    /// The columns up to o.
    ToOuter,
    /// The columns from K on.
    Schur,
}

/// The operand that every PE receives from the scalar unit's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broadcast {
    /// Element 0.
    Scalar(Vector),
    /// Element i.
    Element(Vector),
}

/// What the PEs do for each element. `matrix` is taken at row i, and `local` is a row and its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are described above")]
pub enum ArrayOperation {
    /// Nothing.
    Idle,
    /// matrix ← 0.
    Zero { matrix: Matrix },
    /// Passes one element to the scalar unit.
    Read { matrix: Matrix, position: Position },
    /// Passes the sum over the PEs of local × matrix to the scalar unit.
    Dot { matrix: Matrix, local: (Matrix, Row) },
    /// matrix ← local × matrix.
    Multiply { matrix: Matrix, local: (Matrix, Row) },
    /// matrix ← local × broadcast, plus the matrix itself if `accumulates`.
    Scale { matrix: Matrix, local: (Matrix, Row), broadcast: Broadcast, accumulates: bool },
    /// matrix ← matrix − matrix / 2^k with dithered rounding, and the same for `second`, for the argument k of FORGET.
    Forget { matrix: Matrix, second: Matrix },
    /// matrix ← matrix + `pending` / 2, and `pending` ← 0.
    Commit { matrix: Matrix, pending: Matrix },
}

/// The first addend of the scalar unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// Zero.
    #[default]
    Zero,
    /// The adder tree's output.
    Array,
    /// The same, with a weight's two parts joined.
    Weight,
    /// The accumulator.
    Accumulator,
    /// A constant.
    Immediate(i64),
    /// The largest bit length among the tracked results. Reading it sets it to zero.
    Peak,
    /// The RIDGE register.
    Ridge,
    /// The TOLERANCE register.
    Tolerance,
    /// The mantissa of the last reciprocal square root, between 1 and 2.
    Root,
}

/// What the scalar unit makes of a sum x and a shift amount s. "Narrow" is x × 2^s, rounded and saturated to an
/// operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Function {
    /// ⌊x × 2^s⌋.
    #[default]
    Shift,
    /// The narrow value.
    Narrow,
    /// The narrow value's magnitude, in one's complement.
    Magnitude,
    /// The narrow value times the factor register, rounded to an operand.
    Multiply,
    /// The narrow value's square.
    Square,
    /// log₂ x + s, by linear interpolation between powers of two.
    Log,
    /// 2^(s − x), by the same interpolation.
    Exp,
    /// s + e, where x × 4^e is a product between ¼ and 1. It starts the reciprocal square root of that product.
    Root,
}

/// The register that receives the scalar unit's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    /// None.
    #[default]
    None,
    /// The accumulator becomes the sum of the instruction's results.
    Sum,
    /// The results are added to the accumulator.
    Accumulate,
    /// The shift register.
    Shift,
    /// The factor register.
    Factor,
    /// Element i of this exponent table.
    Exponents(usize),
}

/// What the scalar unit does for each element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScalarOperation {
    /// The first addend.
    pub source: Source,
    /// Whether it is subtracted.
    pub negates_source: bool,
    /// The second addend. After a dot product, the sum is stored back into it, unless `vector` needs the port.
    pub operand: Option<Vector>,
    /// Whether it is subtracted. At most one addend is.
    pub negates_operand: bool,
    /// The constant part of the left shift.
    pub shift: i32,
    /// Whether the shift register is added to it.
    pub adds_shift_register: bool,
    /// The exponent table whose element i is added to it.
    pub exponents: Option<usize>,
    /// Whether that element is subtracted.
    pub negates_exponent: bool,
    /// The function of the sum and the shift.
    pub function: Function,
    /// Whether the result updates the peak and the saturation flag.
    pub is_tracked: bool,
    /// The register that receives the result.
    pub destination: Destination,
    /// The vector that receives the result.
    pub vector: Option<Vector>,
    /// The matrix that receives the result or, if its field is one operand, the narrow value.
    pub matrix: Option<(Matrix, Position)>,
}

/// An instruction that processes elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorInstruction {
    /// The inner index.
    pub range: Range,
    /// The blocks. After all but the last, the scalar unit only stores its sum.
    pub blocks: Blocks,
    /// The array's part.
    pub array: ArrayOperation,
    /// The scalar unit's part.
    pub scalar: ScalarOperation,
    /// Whether each element is first given to the host, and then stored with the host's word added.
    pub is_transfer: bool,
}

/// When a branch is taken. Testing a flag clears it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Always.
    Always,
    /// The accumulator is negative.
    Negative,
    /// It is not.
    NotNegative,
    /// Flag: a tracked result saturated.
    Saturated,
    /// Flag: a whole word in a PE left the range of a product.
    Overflow,
    /// Flag: the argument of a reciprocal square root was not positive.
    Indefinite,
    /// The sums hold no samples.
    Empty,
    /// The iteration count has reached its limit. If it has not, it is incremented.
    IterationLimit,
    /// The iteration count is one below a multiple of 64.
    Periodic,
}

/// One instruction. `target` is a label until the program is linked, and then an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are described with their variants")]
#[expect(clippy::large_enum_variant, reason = "nearly every instruction is the large variant")]
pub enum Instruction<Target = usize> {
    /// Processes elements.
    Vector(VectorInstruction),
    /// Sets the outer index.
    SetOuter(usize),
    /// Unless the outer index is `last`, increments or decrements it and jumps to `target`.
    Loop { last: usize, is_descending: bool, target: Target },
    /// Jumps to `target` if `condition` holds.
    Branch { condition: Condition, target: Target },
    /// Ends the routine.
    Finish(Outcome),
}

impl Matrix {
    /// Returns the same memory under another name, with another field.
    pub(super) fn with_field(self, name: &'static str, field: Field) -> Self {
        Self { name, field, ..self }
    }
}

impl Range {
    /// Returns the inner indices at an outer index.
    #[inline]
    pub fn get_indices(self, outer: usize) -> std::ops::Range<usize> {
        match self {
            Self::Fixed(start, end) => start..end,
            Self::Outer => outer..outer + 1,
            Self::AfterOuter(end) => outer + 1..end,
        }
    }
}

impl ArrayOperation {
    /// Returns the main operand.
    #[inline]
    pub fn get_matrix(self) -> Option<Matrix> {
        match self {
            Self::Idle => None,
            Self::Zero { matrix }
            | Self::Read { matrix, .. }
            | Self::Dot { matrix, .. }
            | Self::Multiply { matrix, .. }
            | Self::Scale { matrix, .. }
            | Self::Forget { matrix, .. }
            | Self::Commit { matrix, .. } => Some(matrix),
        }
    }

    /// Returns the local operand.
    pub fn get_local(self) -> Option<(Matrix, Row)> {
        match self {
            Self::Dot { local, .. } | Self::Multiply { local, .. } | Self::Scale { local, .. } => Some(local),
            _ => None,
        }
    }

    /// Returns whether the local operand is loaded for each element, and not once for each block.
    pub fn reloads_local(self) -> bool {
        !matches!(self, Self::Dot { local: (_, Row::Outer), .. }) && self.get_local().is_some()
    }
}
