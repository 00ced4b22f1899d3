//! MS-RADMM on the Schur complement that a partial Cholesky factorization leaves.

use std::borrow::Cow;
use std::cell::OnceCell;

use faer::{Mat, MatRef};

use super::iterate::{Iteration, run_iterations};
use super::linear::{Cholesky, compute_gram, compute_product, scale_and_shift, update_axpby};
use super::ms_radmm::{MsRadmmState, WORK_PER_WEIGHT};
use super::work::count_triangle_entries;
use super::{ClosedForm, Cost, Observer, Parameters, Problem, Solution, Solver, Stop, Work};
use crate::Result;
use crate::support::error::SolverError;

/// Eliminates the first k features exactly, and runs MS-RADMM on the other N − k. That removes the
/// few large eigenvalues of G that limit the step size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PreconditionedMsRadmm {
    /// k, from 0 (no factorization) to N (the closed form). `None` selects N/2.
    pub rank: Option<usize>,
}

impl PreconditionedMsRadmm {
    /// The value of [`Solver::name`].
    pub const NAME: &str = "ms-radmm-preconditioned";

    /// k for a problem with `feature_count` features.
    pub(crate) fn resolve_rank(self, feature_count: usize) -> Result<usize> {
        let rank = self.rank.unwrap_or(feature_count / 2);
        if rank > feature_count {
            return Err(SolverError::RankOutOfRange { rank, feature_count }.into());
        }
        Ok(rank)
    }
}

impl Solver for PreconditionedMsRadmm {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        let feature_count = problem.shape().features;
        let rank = self.resolve_rank(feature_count)?;
        if rank == feature_count {
            return ClosedForm::Primal.solve(problem, stop, observer);
        }
        run_iterations(problem, stop, observer, || {
            let factor = PartialFactor::new(problem, rank)?;
            let reduced = factor.reduce_problem(problem)?;
            let parameters = Parameters::for_schur_complement(&reduced, problem.gamma_squared())?;
            let mut reduced = MsRadmmState::new(Cow::Owned(reduced), parameters, count_cost(problem, rank));
            // The iteration from x = w = 0 only initializes w, so it belongs to the setup.
            reduced.step()?;
            // The observer and the stopping test need every iterate, but the method back-substitutes
            // only once. Doing that here puts exactly one back-substitution into the elapsed time.
            let weights = factor.back_substitute(reduced.weights()).into();
            Ok(PreconditionedState { factor, reduced, weights })
        })
    }
}

/// The first k columns of the Cholesky factor L of A = G + γ²I.
struct PartialFactor {
    /// L₁₁.
    leading_block: Cholesky,
    /// L₂₁ᵀ, k × (N − k).
    coupling: Mat<f64>,
    /// y = L₁₁⁻¹c₁.
    forward_solution: Mat<f64>,
}

impl PartialFactor {
    fn new(problem: &Problem, rank: usize) -> Result<Self> {
        let (leading, coupling, ..) = problem.gram().split_at(rank, rank);
        let leading_block = Cholesky::new(scale_and_shift(leading, 1.0, problem.gamma_squared()).as_ref())?;
        let [coupling, forward_solution] = [coupling, problem.cross().subrows(0, rank)].map(|block| {
            let mut solution = block.to_owned();
            leading_block.solve_lower(solution.as_mut());
            solution
        });
        Ok(Self { leading_block, coupling, forward_solution })
    }

    /// The system (A₂₂ − L₂₁L₂₁ᵀ) x₂ = c₂ − L₂₁y, whose matrix includes the ridge.
    fn reduce_problem(&self, problem: &Problem) -> Result<Problem> {
        let rank = self.coupling.nrows();
        let mut matrix = scale_and_shift(problem.gram().get(rank.., rank..), 1.0, problem.gamma_squared());
        update_axpby(&mut matrix, 1.0, -1.0, &compute_gram(self.coupling.as_ref()));
        if matrix.diagonal().column_vector().iter().any(|&entry| entry <= 0.0) {
            return Err(SolverError::Singular.into());
        }
        let rhs = subtract_product(
            problem.cross().get(rank.., ..),
            self.coupling.transpose(),
            &self.forward_solution,
        );
        Problem::new(matrix, rhs, 0.0)
    }

    /// All N rows of the weights, given x₂: x₁ = L₁₁⁻ᵀ(y − L₂₁ᵀx₂).
    fn back_substitute(&self, trailing: &Mat<f64>) -> Mat<f64> {
        let mut leading = subtract_product(self.forward_solution.as_ref(), self.coupling.as_ref(), trailing);
        self.leading_block.solve_upper(leading.as_mut());
        let rank = leading.nrows();
        Mat::from_fn(rank + trailing.nrows(), trailing.ncols(), |row, output| {
            if row < rank { leading[(row, output)] } else { trailing[(row - rank, output)] }
        })
    }
}

/// minuend − a·b.
fn subtract_product(minuend: MatRef<'_, f64>, a: MatRef<'_, f64>, b: &Mat<f64>) -> Mat<f64> {
    minuend - compute_product(a, b.as_ref())
}

fn count_cost(problem: &Problem, rank: usize) -> Cost {
    let shape = problem.shape();
    let ([_, n, l], k) = (shape.get_sizes(), rank as u64);
    let (reduced, factor_entries) = (n - k, count_triangle_entries(n) - count_triangle_entries(n - k));
    let factorization = Work::multiply_adds((n.pow(3) - reduced.pow(3)) / 6);
    let substitutions = Work::multiply_adds(2 * factor_entries * l);
    let row_sums = Work::multiply_adds(reduced * reduced);
    Cost {
        setup: shape.count_gram_work() + factorization + substitutions + row_sums,
        factorization,
        per_iteration: Work::multiply_adds(reduced * reduced * l) + WORK_PER_WEIGHT * (reduced * l),
        memory_cells: factor_entries + reduced * reduced + reduced + (n + 3 * reduced) * l,
    }
}

struct PreconditionedState<'a> {
    factor: PartialFactor,
    reduced: MsRadmmState<'a>,
    /// The back-substituted iterate, computed on first use.
    weights: OnceCell<Mat<f64>>,
}

impl Iteration for PreconditionedState<'_> {
    fn step(&mut self) -> Result<bool> {
        self.weights.take();
        self.reduced.step()
    }

    fn weights(&self) -> &Mat<f64> {
        self.weights.get_or_init(|| self.factor.back_substitute(self.reduced.weights()))
    }

    fn cost(&self) -> Cost {
        self.reduced.cost()
    }
}
