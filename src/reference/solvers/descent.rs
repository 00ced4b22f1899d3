//! The gradient baselines, with diagonal scaling and the best fixed constants.

use faer::Mat;

use super::iterate::{Iteration, run_iterations};
use super::linear::update_axpby;
use super::{Cost, Observer, Problem, Solution, Solver, Stop, Work};
use crate::Result;

/// Steepest descent with the optimal fixed step size, 2/(μ_min + μ_max), capped below the stability
/// bound so that the mode of μ_max does not oscillate undamped.
#[derive(Clone, Copy, Debug, Default)]
pub struct SteepestDescent;

/// Nesterov's method, with the step 1/μ_max and the momentum (√κ − 1)/(√κ + 1).
#[derive(Clone, Copy, Debug, Default)]
pub struct Nesterov;

impl Solver for SteepestDescent {
    fn name(&self) -> &'static str {
        "steepest-descent"
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        run_iterations(problem, stop, observer, || {
            let (min_eigenvalue, max_eigenvalue) = problem.compute_spectrum()?;
            Ok(State::new(problem, (2.0 / (min_eigenvalue + max_eigenvalue)).min(1.99 / max_eigenvalue), 0.0))
        })
    }
}

impl Solver for Nesterov {
    fn name(&self) -> &'static str {
        "nesterov"
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        run_iterations(problem, stop, observer, || {
            let (min_eigenvalue, max_eigenvalue) = problem.compute_spectrum()?;
            let root_condition = (max_eigenvalue / min_eigenvalue).sqrt();
            Ok(State::new(problem, 1.0 / max_eigenvalue, (root_condition - 1.0) / (root_condition + 1.0)))
        })
    }
}

struct State<'a> {
    problem: &'a Problem,
    steps: Vec<f64>,
    momentum: f64,
    x: Mat<f64>,
    /// The point at which the next gradient is evaluated.
    extrapolated: Mat<f64>,
}

impl<'a> State<'a> {
    fn new(problem: &'a Problem, step: f64, momentum: f64) -> Self {
        let steps = problem.compute_inverse_diagonal().iter().map(|inverse| step * inverse).collect();
        Self {
            problem,
            steps,
            momentum,
            x: problem.create_zero_weights(),
            extrapolated: problem.create_zero_weights(),
        }
    }
}

impl Iteration for State<'_> {
    fn step(&mut self) -> Result<bool> {
        let gradient = self.problem.compute_gradient(&self.extrapolated);
        for l in 0..gradient.ncols() {
            let derivatives = gradient.col_as_slice(l).iter().zip(&self.steps);
            for (extrapolated, (derivative, step)) in
                self.extrapolated.col_as_slice_mut(l).iter_mut().zip(derivatives)
            {
                *extrapolated -= step * derivative;
            }
        }
        std::mem::swap(&mut self.x, &mut self.extrapolated);
        update_axpby(&mut self.extrapolated, -self.momentum, 1.0 + self.momentum, &self.x);
        Ok(true)
    }

    fn weights(&self) -> &Mat<f64> {
        &self.x
    }

    fn cost(&self) -> Cost {
        let shape = self.problem.shape();
        let (per_weight, arrays) =
            if self.momentum == 0.0 { (Work::new(2, 3), 2) } else { (Work::new(3, 5), 3) };
        shape.count_gram_form_cost(per_weight, arrays).add_setup(shape.count_eigenvalue_work())
    }
}
