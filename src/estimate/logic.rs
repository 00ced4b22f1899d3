//! Amounts of logic before they are mapped to a family, and those of the modules in hdl/common.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// Logic, counted in bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logic {
    /// Bits of adders and comparators.
    pub carry_bits: f64,
    /// Their carry chains, each of which costs cells to enter and leave.
    pub carry_chains: f64,
    /// Other functions of up to four inputs.
    pub gates: f64,
    /// Flip-flops that take the output of an adder or a gate.
    pub paired_ffs: f64,
    /// Flip-flops with no logic of their own.
    pub unpaired_ffs: f64,
}

impl Add for Logic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            carry_bits: self.carry_bits + other.carry_bits,
            carry_chains: self.carry_chains + other.carry_chains,
            gates: self.gates + other.gates,
            paired_ffs: self.paired_ffs + other.paired_ffs,
            unpaired_ffs: self.unpaired_ffs + other.unpaired_ffs,
        }
    }
}

impl Mul<usize> for Logic {
    type Output = Self;

    fn mul(self, copies: usize) -> Self {
        let copies = copies as f64;
        Self {
            carry_bits: self.carry_bits * copies,
            carry_chains: self.carry_chains * copies,
            gates: self.gates * copies,
            paired_ffs: self.paired_ffs * copies,
            unpaired_ffs: self.unpaired_ffs * copies,
        }
    }
}

impl Sum for Logic {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// Counts a register that only holds or delays. A synchronous clear or an enable is free.
pub fn count_register(bits: u32) -> Logic {
    Logic { unpaired_ffs: bits.into(), ..Logic::default() }
}

/// Counts logic without a register.
pub fn count_gates(gate_count: u32) -> Logic {
    Logic { gates: gate_count.into(), ..Logic::default() }
}

/// Counts a register with one gate before each bit.
pub fn count_gated_register(bits: u32) -> Logic {
    Logic { paired_ffs: bits.into(), ..count_gates(bits) }
}

/// Counts an adder and its register.
pub fn count_adder(bits: u32) -> Logic {
    Logic { carry_bits: bits.into(), carry_chains: 1.0, paired_ffs: bits.into(), ..Logic::default() }
}

pub fn count_comparator(bits: u32) -> Logic {
    Logic { paired_ffs: 1.0, ..count_adder(bits) }
}

pub fn count_multiplexer(input_count: usize, bits: u32) -> Logic {
    count_gates((input_count as u32 - 1) * bits * 3 / 4)
}

/// Counts a pipelined binary tree. `count_pair` joins two nodes at a level, and `count_single` delays an odd one.
fn count_tree(
    leaf_count: usize,
    count_pair: impl Fn(u32) -> Logic,
    count_single: impl Fn(u32) -> Logic,
) -> Logic {
    let levels = std::iter::successors(Some(leaf_count), |nodes| Some(nodes.div_ceil(2)));
    let levels = levels.take_while(|&nodes| nodes > 1).zip(0..);
    levels.map(|(nodes, level)| count_pair(level) * (nodes / 2) + count_single(level) * (nodes % 2)).sum()
}

pub fn count_adder_tree(term_count: usize, bits: u32, max_bits: u32) -> Logic {
    count_tree(
        term_count,
        |level| count_adder((bits + 1 + level).min(max_bits)),
        |level| count_register((bits + level).min(max_bits)),
    )
}

/// Counts the dot products of `lane_count` samples, which share their carry chains.
pub fn count_dot_products(lane_count: usize, term_count: usize, bits: u32) -> Logic {
    let tree = count_adder_tree(term_count, bits + 1, u32::MAX);
    Logic {
        carry_chains: tree.carry_chains,
        ..(count_gated_register(bits + 1) * term_count + tree) * lane_count
    }
}

pub fn count_logic_multiplier(wide_bits: u32, narrow_bits: u32) -> Logic {
    let count_pair = |level: u32| count_adder(wide_bits + (1 << level)) + count_register(1 << level);
    count_register(wide_bits) * narrow_bits as usize
        + count_tree(narrow_bits as usize, count_pair, |_| count_register(wide_bits))
}

pub fn count_shifter(input_bits: u32, output_bits: u32) -> Logic {
    count_gated_register(2 * output_bits + 7) + count_gates(2 * output_bits + 3 * input_bits)
}
