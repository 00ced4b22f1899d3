//! Static scheduling. The hardware has no interlocks, so each instruction waits for as many cycles as make the
//! pipelined program equal to the sequential one.

use super::instruction::{
    ArrayOperation, Broadcast, Condition, Destination, Function, Instruction, Matrix, Source,
    VectorInstruction,
};
use super::timing::{
    COMMAND_STAGE, FETCH_CYCLES, MemoryStages, SCALAR_LATENCY, get_root_latency, get_source_stage,
};
use super::{Layout, Statement};
use crate::design::Design;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Resource {
    Matrix(&'static str),
    Vector(&'static str),
    Exponents(usize),
    Accumulator,
    ShiftRegister,
    Factor,
    Peak,
    Root,
    Flag(Condition),
    /// The instruction and the indices that a compact scalar unit holds.
    ScalarInstruction,
    /// Ports count as written, so that the instructions use each in program order.
    ArrayReadPort,
    ArrayWritePort,
    VectorReadPort,
    VectorWritePort,
}

#[derive(Clone, Copy, Debug)]
struct Access {
    resource: Resource,
    stage: isize,
    is_write: bool,
}

#[derive(Default)]
struct Accesses(Vec<Access>);

impl Accesses {
    fn record_read(&mut self, resource: Resource, stage: usize) {
        self.0.push(Access { resource, stage: stage as isize, is_write: false });
    }

    fn record_write(&mut self, resource: Resource, stage: usize) {
        self.0.push(Access { resource, stage: stage as isize, is_write: true });
    }

    fn read_matrix(&mut self, matrix: Matrix, stage: usize) {
        self.record_read(get_storage(matrix), stage);
        self.record_write(Resource::ArrayReadPort, stage);
    }

    fn write_matrix(&mut self, matrix: Matrix, stage: usize) {
        self.record_write(get_storage(matrix), stage);
        self.record_write(Resource::ArrayWritePort, stage);
    }

    fn read_vector(&mut self, name: &'static str, stage: usize) {
        self.record_read(Resource::Vector(name), stage);
        self.record_write(Resource::VectorReadPort, stage);
    }

    fn write_vector(&mut self, name: &'static str, stage: usize) {
        self.record_write(Resource::Vector(name), stage);
        self.record_write(Resource::VectorWritePort, stage);
    }

    fn add_array(&mut self, design: &Design, operation: ArrayOperation) {
        let MemoryStages { operand_read, addend_read, local_write, .. } = MemoryStages::new(design);
        if let Some((local, _)) = operation.get_local() {
            self.read_matrix(local, operand_read);
        }
        match operation {
            ArrayOperation::Idle => {}
            ArrayOperation::Zero { matrix } => self.write_matrix(matrix, local_write),
            ArrayOperation::Read { matrix, .. } => self.read_matrix(matrix, addend_read),
            ArrayOperation::Dot { matrix, .. } => self.read_matrix(matrix, operand_read),
            ArrayOperation::Multiply { matrix, .. } => {
                self.read_matrix(matrix, operand_read);
                self.write_matrix(matrix, local_write);
            }
            ArrayOperation::Scale { matrix, broadcast, .. } => {
                let (Broadcast::Scalar(vector) | Broadcast::Element(vector)) = broadcast;
                self.read_vector(vector.name, COMMAND_STAGE);
                self.read_matrix(matrix, addend_read);
                self.write_matrix(matrix, local_write);
                self.record_write(Resource::Flag(Condition::Overflow), local_write + 2);
            }
            ArrayOperation::Forget { matrix, .. } | ArrayOperation::Commit { matrix, .. } => {
                self.read_matrix(matrix, addend_read);
                self.write_matrix(matrix, local_write);
            }
        }
    }

    fn add_scalar(&mut self, design: &Design, instruction: &VectorInstruction) {
        let (operation, source_stage) = (instruction.scalar, instruction.get_source_stage(design));
        let result_stage = source_stage + SCALAR_LATENCY;
        if design.spec().compact {
            self.record_write(Resource::ScalarInstruction, 1);
            self.record_read(Resource::ScalarInstruction, result_stage);
        }
        match operation.source {
            Source::Accumulator => self.record_read(Resource::Accumulator, source_stage),
            Source::Peak => self.record_write(Resource::Peak, source_stage),
            Source::Root => self.record_read(Resource::Root, source_stage),
            _ => {}
        }
        if let Some(vector) = operation.operand {
            self.read_vector(vector.name, source_stage - 2);
            if matches!(instruction.array, ArrayOperation::Dot { .. }) {
                self.write_vector(vector.name, source_stage + 2);
            }
        }
        if let Some(table) = operation.exponents {
            self.record_read(Resource::Exponents(table), source_stage - 2);
        }
        if operation.adds_shift_register {
            self.record_read(Resource::ShiftRegister, source_stage + 3);
        }
        if operation.is_tracked {
            self.record_write(Resource::Peak, source_stage + 6);
            self.record_write(Resource::Flag(Condition::Saturated), result_stage);
        }
        match operation.function {
            Function::Multiply => self.record_read(Resource::Factor, source_stage + 9),
            Function::Root => {
                self.record_write(Resource::Flag(Condition::Indefinite), source_stage + 5);
                self.record_write(Resource::Root, source_stage + 7 + get_root_latency(design));
            }
            _ => {}
        }
        match operation.destination {
            Destination::None => {}
            Destination::Sum | Destination::Accumulate => {
                self.record_write(Resource::Accumulator, result_stage)
            }
            Destination::Shift => self.record_write(Resource::ShiftRegister, result_stage),
            Destination::Factor => self.record_write(Resource::Factor, result_stage),
            Destination::Exponents(table) => self.record_write(Resource::Exponents(table), result_stage),
        }
        if let Some(vector) = operation.vector {
            self.write_vector(vector.name, result_stage);
        }
        if let Some((matrix, _)) = operation.matrix {
            self.write_matrix(matrix, result_stage + MemoryStages::new(design).store_latency);
        }
    }

    fn new(design: &Design, instruction: &Instruction) -> Self {
        let mut accesses = Self::default();
        match *instruction {
            Instruction::Vector(instruction) => {
                accesses.add_array(design, instruction.array);
                if instruction.uses_scalar_unit() {
                    accesses.add_scalar(design, &instruction);
                } else {
                    assert_eq!(
                        instruction.scalar,
                        Default::default(),
                        "{:?} gives no sum",
                        instruction.array
                    );
                }
            }
            // The sequencer registers the sign before it tests it.
            Instruction::Branch { condition: Condition::Negative | Condition::NotNegative, .. } => {
                accesses.0.push(Access { resource: Resource::Accumulator, stage: -1, is_write: false });
            }
            Instruction::Branch {
                condition: condition @ (Condition::Saturated | Condition::Overflow | Condition::Indefinite),
                ..
            } => {
                accesses.0.push(Access { resource: Resource::Flag(condition), stage: -1, is_write: true });
            }
            _ => {}
        }
        accesses
    }

    fn iter_stages(&self) -> impl Iterator<Item = isize> {
        self.0.iter().map(|access| access.stage)
    }

    /// Returns the least distance from this instruction's last element to the first element of `later`.
    fn get_min_distance(&self, later: &Self) -> isize {
        let conflicts = |a: &Access, b: &Access| {
            let is_shared = match (a.resource, b.resource) {
                (Resource::Matrix(a), Resource::Matrix(b)) => a == b || a == "scratch" || b == "scratch",
                (a, b) => a == b,
            };
            is_shared && (a.is_write || b.is_write)
        };
        let distances = self.0.iter().flat_map(|earlier| {
            later
                .0
                .iter()
                .filter(|later| conflicts(earlier, later))
                .map(|later| earlier.stage + 1 - later.stage)
        });
        distances.max().unwrap_or(0)
    }
}

fn get_storage(matrix: Matrix) -> Resource {
    Resource::Matrix(matrix.name.split('.').next().unwrap_or_default())
}

fn get_successors(address: usize, instruction: &Instruction) -> [Option<usize>; 2] {
    match *instruction {
        Instruction::Branch { condition: Condition::Always, target } => [Some(target), None],
        Instruction::Branch { target, .. } | Instruction::Loop { target, .. } => {
            [Some(target), Some(address + 1)]
        }
        Instruction::Finish(_) => [None, None],
        _ => [Some(address + 1), None],
    }
}

/// Sets each statement's wait cycles.
pub(super) fn insert_waits(layout: &Layout, statements: &mut [Statement]) {
    let design = layout.get_design();
    let accesses: Vec<_> =
        statements.iter().map(|statement| Accesses::new(design, &statement.instruction)).collect();
    let last_stages: Vec<_> =
        accesses.iter().map(|accesses| accesses.iter_stages().max().unwrap_or(0)).collect();
    let issue_cycles: Vec<_> =
        statements.iter().map(|statement| statement.instruction.get_min_issue_cycles(layout)).collect();
    let mut predecessors = vec![Vec::new(); statements.len()];
    for (address, statement) in statements.iter().enumerate() {
        for successor in get_successors(address, &statement.instruction).into_iter().flatten() {
            predecessors[successor].push(address);
        }
    }
    let drain_cycles = get_source_stage(design) + SCALAR_LATENCY + 3;
    let max_distance = drain_cycles + get_root_latency(design);
    for address in 0..statements.len() {
        // ABORT can jump to a routine's end from anywhere, and the next command must find the pipelines empty.
        if matches!(statements[address].instruction, Instruction::Finish(_)) {
            statements[address].wait_cycles = drain_cycles - FETCH_CYCLES;
            continue;
        }
        // Statements later in a loop have no wait yet, which only makes the result conservative.
        let mut stack = vec![(address, 0)];
        let (first_stage, mut wait_cycles) = (accesses[address].iter_stages().min().unwrap_or(0), 0);
        while let Some((later, distance)) = stack.pop() {
            let distance = distance + 1 + FETCH_CYCLES;
            for &earlier in &predecessors[later] {
                // Most pairs are too far apart for any conflict to add a wait.
                if last_stages[earlier] + 1 - first_stage - distance as isize > wait_cycles {
                    let min_distance = accesses[earlier].get_min_distance(&accesses[address]);
                    wait_cycles = wait_cycles.max(min_distance - distance as isize);
                }
                let distance = distance + issue_cycles[earlier] - 1 + statements[earlier].wait_cycles;
                if distance < max_distance {
                    stack.push((earlier, distance));
                }
            }
        }
        statements[address].wait_cycles = wait_cycles as usize;
    }
}
