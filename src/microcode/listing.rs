//! The program as readable text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::Program;
use super::instruction::{
    ArrayOperation, Blocks, Broadcast, Destination, Function, Instruction, Matrix, Position, Range, Row,
    ScalarOperation, Source, Vector, VectorInstruction,
};

fn format_element(matrix: Matrix, position: Position) -> String {
    match position {
        Position::Row => format!("{}[o][i]", matrix.name),
        Position::Column => format!("{}[i][o]", matrix.name),
        Position::Symmetric => "G(i, o)".to_owned(),
    }
}

fn format_row((matrix, row): (Matrix, Row)) -> String {
    format!("{}[{}]", matrix.name, ["0", "i", "o"][row as usize])
}

fn format_vector(vector: Vector, range: Range) -> String {
    let suffix = if vector.is_per_output {
        "[o][i]"
    } else if range == Range::Fixed(0, 1) {
        ""
    } else {
        "[i]"
    };
    format!("{}{suffix}", vector.name)
}

fn format_array_operation(operation: ArrayOperation) -> String {
    let main = operation.get_matrix().map(|matrix| format_row((matrix, Row::Inner))).unwrap_or_default();
    match operation {
        ArrayOperation::Idle => "0".to_owned(),
        ArrayOperation::Zero { .. } => format!("{main} = 0"),
        ArrayOperation::Read { matrix, position } => format_element(matrix, position),
        ArrayOperation::Dot { local, .. } => format!("dot({main}, {})", format_row(local)),
        ArrayOperation::Multiply { local, .. } => format!("{main} *= {}", format_row(local)),
        ArrayOperation::Scale { local, broadcast, accumulates, .. } => {
            let factor = match broadcast {
                Broadcast::Scalar(vector) => vector.name.to_owned(),
                Broadcast::Element(vector) => format!("{}[i]", vector.name),
            };
            format!("{main} {} {} * {factor}", if accumulates { "+=" } else { "=" }, format_row(local))
        }
        ArrayOperation::Commit { pending, .. } => format!("{main} += {0}[i] / 2, {0}[i] = 0", pending.name),
        ArrayOperation::Forget { second, .. } => {
            format!("{main} -= {main} >> k, and so for {}[i]", second.name)
        }
    }
}

/// Joins the terms that are present, each with whether it is subtracted.
fn format_terms<const N: usize>(terms: [Option<(bool, String)>; N]) -> String {
    let signed = terms
        .into_iter()
        .flatten()
        .map(|(is_negated, term)| format!("{} {term}", if is_negated { '-' } else { '+' }));
    signed.collect_vec().join(" ").trim_start_matches("+ ").to_owned()
}

fn format_scalar_operation(instruction: &VectorInstruction) -> String {
    let (operation, range) = (instruction.scalar, instruction.range);
    let source = match operation.source {
        Source::Zero => None,
        Source::Array | Source::Weight => Some(format_array_operation(instruction.array)),
        Source::Immediate(value) => Some(value.to_string()),
        register => Some(format!("{register:?}").to_uppercase()),
    };
    let sum = format_terms([
        source.map(|source| (operation.negates_source, source)),
        operation.operand.map(|vector| (operation.negates_operand, format_vector(vector, range))),
        instruction.is_transfer.then(|| (false, "HOST".to_owned())),
    ]);
    let amount = format_terms([
        (operation.shift != 0).then(|| (false, operation.shift.to_string())),
        operation.adds_shift_register.then(|| (false, "SHIFT".to_owned())),
        operation.exponents.map(|table| (operation.negates_exponent, format!("EXPONENTS{table}[i]"))),
    ]);
    let sum = if sum.is_empty() { "0".to_owned() } else { sum };
    let shifted = if amount.is_empty() { sum } else { format!("({sum}) << ({amount})") };
    let value = match operation.function {
        Function::Shift => shifted,
        function => format!("{}({shifted})", format!("{function:?}").to_lowercase()),
    };
    let register = match operation.destination {
        Destination::None => None,
        Destination::Sum => Some("ACCUMULATOR = sum".to_owned()),
        Destination::Accumulate => Some("ACCUMULATOR += sum".to_owned()),
        Destination::Exponents(table) => Some(format!("EXPONENTS{table}[i]")),
        register => Some(format!("{register:?}").to_uppercase()),
    };
    let destinations = [
        operation.vector.map(|vector| format_vector(vector, range)),
        operation.matrix.map(|(matrix, position)| format_element(matrix, position)),
        register,
        operation.is_tracked.then(|| "PEAK".to_owned()),
    ];
    let destinations = destinations.into_iter().flatten().join(", ");
    if destinations.is_empty() { value } else { format!("{value} -> {destinations}") }
}

impl Display for VectorInstruction {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        if self.blocks != Blocks::One {
            write!(formatter, "blocks {:?}, ", self.blocks)?;
        }
        match self.range {
            Range::Fixed(0, 1) => Ok(()),
            Range::Fixed(start, end) => write!(formatter, "i in {start}..{end}: "),
            Range::Outer => write!(formatter, "i = o: "),
            Range::AfterOuter(end) => write!(formatter, "i in o+1..{end}: "),
        }?;
        formatter.write_str(&match self.scalar == ScalarOperation::default() {
            true => format_array_operation(self.array),
            false => format_scalar_operation(self),
        })
    }
}

impl Program {
    /// Returns the text of the instruction at an address.
    pub fn format_instruction(&self, address: usize) -> String {
        let get_label = |target: usize| self.statements[target].label.unwrap_or_default();
        match self.statements[address].instruction {
            Instruction::Vector(instruction) => instruction.to_string(),
            Instruction::SetOuter(index) => format!("o = {index}"),
            Instruction::Loop { last, is_descending, target } => {
                format!(
                    "until o = {last}: o {}= 1, goto {}",
                    if is_descending { '-' } else { '+' },
                    get_label(target)
                )
            }
            Instruction::Branch { condition, target } => {
                format!("if {condition:?} goto {}", get_label(target))
            }
            Instruction::Finish(outcome) => format!("finish {outcome:?}"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        writeln!(formatter, "; The sequencer's program. Columns: address, wait cycles, instruction.")?;
        writeln!(
            formatter,
            "; i is the inner index and o the outer one. Names in capitals are registers of the scalar unit."
        )?;
        for (address, statement) in self.statements.iter().enumerate() {
            if let Some(label) = statement.label {
                writeln!(formatter, "{label}:")?;
            }
            if let Some(comment) = statement.comment {
                writeln!(formatter, "            ; {comment}")?;
            }
            writeln!(
                formatter,
                "  {address:3}  {:3}  {}",
                statement.wait_cycles,
                self.format_instruction(address)
            )?;
        }
        Ok(())
    }
}
