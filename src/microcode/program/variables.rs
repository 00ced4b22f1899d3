//! The solver's variables in the scalar unit's memory, and the constants that its parts share.
//!
//! An operand has F fraction bits and a product 2F. A name that starts with `log` holds a base-2 logarithm with
//! [`LOG_FRACTION`] fraction bits, and one that ends in `shift` or `exponent` a whole power of two.

use crate::design::Design;
use crate::design::widths::LOG_FRACTION;
use crate::microcode::Layout;
use crate::microcode::instruction::{Range, Vector};

/// The logarithm of 2.
pub(super) const OCTAVE: i64 = 1 << LOG_FRACTION;
/// The exponent table that equilibrates A = G + γ²I.
pub(super) const ROW_EXPONENTS: usize = 0;
/// The exponent table that equilibrates the Schur complement, or both steps together.
pub(super) const SCHUR_EXPONENTS: usize = 1;
/// Keeps a tracked bit length positive under a negative shift.
pub(super) const PEAK_BIAS: i64 = 32;

/// Returns the logarithm of a constant.
pub(super) fn to_log(value: f64) -> i64 {
    (libm::log2(value) * OCTAVE as f64).round() as i64
}

/// The sizes of a design, in the types that instructions take.
pub(super) struct Sizes {
    /// F.
    pub fraction: i64,
    pub square_shift: i64,
    /// The left shift of the normalized trace of G, which leaves room for a ridge of 16.
    pub trace_shift: i64,
    pub nodes: usize,
    pub rank: usize,
    pub outputs: usize,
    pub all_nodes: Range,
    pub schur_nodes: Range,
    pub all_outputs: Range,
}

impl Sizes {
    pub fn new(design: &Design) -> Self {
        let (nodes, rank, outputs) =
            (design.spec().nodes, design.spec().preconditioner_rank, design.spec().outputs);
        let fraction = i64::from(design.widths().operand) - 1;
        Self {
            fraction,
            trace_shift: i64::from(design.widths().scalar) - 2 * fraction - 6,
            square_shift: design.widths().square_shift.into(),
            nodes,
            rank,
            outputs,
            all_nodes: Range::Fixed(0, nodes),
            schur_nodes: Range::Fixed(rank, nodes),
            all_outputs: Range::Fixed(0, outputs),
        }
    }

    /// Returns the value of the factor register that multiplies by `value`, which is below 2.
    pub fn to_factor(&self, value: f64) -> i64 {
        (value * 2f64.powi(self.fraction as i32 - 1)).round() as i64
    }
}

/// The variables of a core that balances its classes.
#[derive(Clone, Copy)]
pub(super) struct ClassWeights {
    /// Each scale's exponent.
    pub shifts: Vector,
    /// Each count, and then each scale's mantissa, from ½ to 1.
    pub factors: Vector,
    /// The index and the value of the constant feature.
    pub counting_feature: (usize, i16),
}

impl ClassWeights {
    /// Returns `None` for a core that does not balance its classes.
    fn allocate(layout: &mut Layout) -> Option<Self> {
        let (counting_feature, outputs) =
            (layout.get_design().find_counting_feature()?, layout.get_design().spec().outputs);
        let [shifts, factors] =
            ["class_shifts", "class_factors"].map(|name| layout.allocate_vector(name, 0..outputs));
        Some(Self { shifts, factors, counting_feature })
    }
}

macro_rules! variables {
    (vectors { $($(#[$vector_doc:meta])* $vector:ident,)* } scalars { $($(#[$doc:meta])* $scalar:ident,)* }) => {
        pub(super) struct Variables {
            $($(#[$vector_doc])* pub $vector: Vector,)*
            $($(#[$doc])* pub $scalar: Vector,)*
            pub class_weights: Option<ClassWeights>,
        }

        impl Variables {
            fn with_vectors(layout: &mut Layout, [$($vector),*]: [Vector; [$(stringify!($vector)),*].len()]) -> Self {
                Self { $($vector,)* $($scalar: layout.allocate_vector(stringify!($scalar), 0..1),)* class_weights: ClassWeights::allocate(layout) }
            }
        }
    };
}

variables! {
    vectors {
        /// The diagonal of A. Elimination turns its first K elements into the pivots, and then their reciprocal roots.
        diagonal,
        /// The shift that takes a sum of G to column i of A, apart from the row's exponent.
        column_shifts,
        /// The exponent of each pivot's reciprocal root, and then of each row of the Schur complement.
        pivot_exponents,
        /// Partial sums.
        column,
        /// τ: the sum of magnitudes of each row of the Schur complement. It replaces that part of `diagonal`.
        row_sums,
        /// The sum of both equilibration exponents of each row of the Schur complement.
        total_exponents,
        /// The exact residual.
        exact_residual,
    }
    scalars {
        log_ridge,
        log_tolerance,
        /// γ² and the trace of A, as products.
        log_gamma,
        log_trace,
        /// γ² is this operand over 4^`gamma_exponent`.
        gamma_mantissa,
        gamma_exponent,
        /// The left shifts of G and of C.
        gram_shift,
        cross_shift,
        /// Extra bits of range in y and x, after an overflow. In an anomaly core, the integer bits of the inverse factor.
        headroom,
        /// ‖y‖².
        forward_energy,
        log_damping,
        /// The operands of the update: −δ, the weights of this and the previous residual, −½ and the step's LSB.
        momentum_factor,
        residual_factor,
        previous_factor,
        minus_half,
        step_factor,
        /// The left shift from the exact residual to the rounded one, apart from the row's exponent.
        residual_shift,
        /// Fraction bits of x.
        coefficient_fraction,
        /// A step's LSB is 2 to the power of this, in LSBs of x.
        step_exponent,
        /// The squared residual norm that ends the iteration, for a `step_exponent` of 0.
        log_threshold,
        /// The squared residual norm below which the inner loop exits, negated.
        exit_norm,
        log_norm,
        /// The threshold over the squared residual norm.
        log_slack,
        /// Fraction bits of the solution of the equilibrated system.
        solution_fraction,
        /// Θ·C, as an operand and its exponent.
        energy,
        energy_exponent,
        /// The squared error that the tolerance allows.
        log_allowed_error,
        /// How often the iteration may still resume after a failed check.
        resume_count,
        temporary,
    }
}

impl Variables {
    pub fn allocate(layout: &mut Layout) -> Self {
        let Sizes { nodes, rank, .. } = Sizes::new(layout.get_design());
        let outputs = layout.get_design().spec().count_cross_rows();
        let diagonal = layout.allocate_vector("diagonal", 0..nodes);
        let vectors = [
            diagonal,
            layout.allocate_vector("column_shifts", 0..nodes),
            layout.allocate_vector("pivot_exponents", 0..nodes),
            layout.allocate_vector("column", 0..nodes + outputs),
            diagonal,
            layout.allocate_vector("total_exponents", rank..nodes),
            layout.allocate_output_vectors("exact_residual"),
        ];
        Self::with_vectors(layout, vectors)
    }
}
