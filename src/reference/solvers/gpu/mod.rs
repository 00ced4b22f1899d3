//! Scalarwise MS-RADMM and MS-ADMM on a GPU, in float32. It needs the Cargo feature `gpu`.
//!
//! The device iterates in batches. The host tests each iterate of a batch in float64, exactly as for
//! the other solvers, so `converged` means the same here.

mod device;
mod iteration;
mod layout;

use std::collections::VecDeque;

use faer::Mat;

pub use device::Gpu;
pub use iteration::GpuIteration;
pub use layout::BATCH_ITERATION_COUNT;

use super::iterate::{Iteration, run_iterations};
use super::linear::compute_inner_product;
use super::{Cost, MsRadmm, Observer, Problem, Solution, Solver, Stop, Work};
use crate::Result;

/// The stall timeout in iterations, times δ. In exact arithmetic, any oscillation decays by e⁻⁸ in that
/// time, so the objective must reach a new minimum.
const STALL_TIMEOUT_FACTOR: f64 = 16.0;

/// The scalarwise form on a GPU. It needs a problem made by [`Problem::from_samples`].
#[derive(Clone, Debug)]
pub struct GpuMsRadmm {
    gpu: Gpu,
    name: &'static str,
    /// The float64 solver whose parameters it uses.
    reference: MsRadmm,
}

impl GpuMsRadmm {
    /// The iterates of [`MsRadmm::tuned`].
    pub fn tuned(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), name: "ms-radmm-gpu", reference: MsRadmm::tuned().scalarwise() }
    }

    /// The iterates of [`MsRadmm::unrelaxed`], which is MS-ADMM.
    pub fn unrelaxed(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), name: "ms-admm-gpu", reference: MsRadmm::unrelaxed().scalarwise() }
    }

    /// The device keeps w = Hᵀλ instead of λ, which saves the storage and the update of λ.
    fn count_cost(&self, problem: &Problem) -> Cost {
        let (cost, [m, n, l]) = (self.reference.count_cost(problem), problem.shape().get_sizes());
        let per_iteration = Work::multiply_adds(2 * m * n * l) + super::ms_radmm::WORK_PER_WEIGHT * (n * l);
        Cost { per_iteration, memory_cells: m * (n + l) + 2 * n * l + n, ..cost }
    }
}

impl Solver for GpuMsRadmm {
    fn name(&self) -> &'static str {
        self.name
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        run_iterations(problem, stop, observer, || {
            let parameters = self.reference.select_parameters(problem)?;
            Ok(GpuState {
                problem,
                iteration: GpuIteration::new(&self.gpu, problem, &parameters)?,
                cost: self.count_cost(problem),
                weights: problem.create_zero_weights(),
                // The float64 solvers count the initialization of w as an iteration that leaves x = 0.
                pending: [problem.create_zero_weights()].into(),
                min_objective: f64::INFINITY,
                stalled_batch_count: 0,
                max_stalled_batch_count: 1
                    + (STALL_TIMEOUT_FACTOR / parameters.delta) as usize / BATCH_ITERATION_COUNT,
            })
        })
    }
}

struct GpuState<'a> {
    problem: &'a Problem,
    iteration: GpuIteration,
    cost: Cost,
    weights: Mat<f64>,
    /// Iterates that the device has computed and the stopping test has not yet seen.
    pending: VecDeque<Mat<f64>>,
    min_objective: f64,
    /// Batches since the objective last reached a new minimum.
    stalled_batch_count: usize,
    max_stalled_batch_count: usize,
}

impl GpuState<'_> {
    /// Records the float64 objective at the end of a batch. Returns whether the stall timeout expired.
    fn detect_stall(&mut self) -> bool {
        let gradient = self.problem.compute_gradient(&self.weights);
        let objective =
            compute_inner_product(self.weights.as_ref(), (gradient - self.problem.cross()).as_ref()) / 2.0;
        self.stalled_batch_count =
            if objective < self.min_objective { 0 } else { self.stalled_batch_count + 1 };
        self.min_objective = self.min_objective.min(objective);
        self.stalled_batch_count > self.max_stalled_batch_count
    }
}

impl Iteration for GpuState<'_> {
    fn step(&mut self) -> Result<bool> {
        if self.pending.is_empty() {
            if self.detect_stall() {
                return Ok(false);
            }
            self.pending = self.iteration.run_batch()?.into();
        }
        self.weights = self.pending.pop_front().expect("a batch is never empty");
        Ok(true)
    }

    fn weights(&self) -> &Mat<f64> {
        &self.weights
    }

    fn cost(&self) -> Cost {
        self.cost
    }
}
