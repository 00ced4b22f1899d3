//! The loop and the stopping test that all iterative solvers share.

use std::time::Instant;

use faer::{Mat, MatRef};

use super::linear::compute_inner_product;
use super::{Cost, Observer, Problem, Solution};
use crate::Result;
use crate::support::error::SolverError;

/// When an iterative solver stops.
#[derive(Clone, Debug)]
pub struct Stop {
    /// The solver error that counts as converged. With 0, a solver runs until `max_iterations`.
    pub tolerance: f64,
    /// The iteration limit.
    pub max_iterations: usize,
    /// The closed form. With it the solver stops as soon as the true solver error is within the
    /// tolerance. Without it the solver tests an upper bound on that error, which stops later and
    /// needs γ² > 0.
    pub exact: Option<Mat<f64>>,
}

impl Stop {
    /// Stops once the solver error is certain to be within `tolerance`.
    pub fn new(tolerance: f64, max_iterations: usize) -> Self {
        Self { tolerance, max_iterations, exact: None }
    }

    /// Measures the solver error against these weights, instead of bounding it.
    pub fn against(self, exact: Mat<f64>) -> Self {
        Self { exact: Some(exact), ..self }
    }

    fn validate(&self, problem: &Problem) -> Result<()> {
        if !(self.tolerance.is_finite() && self.tolerance >= 0.0) {
            return Err(SolverError::InvalidTolerance(self.tolerance).into());
        }
        let expected = problem.cross().shape();
        if let Some(actual) = self.exact.as_ref().map(Mat::shape)
            && actual != expected
        {
            return Err(SolverError::ExactShapeMismatch { actual, expected }.into());
        }
        Ok(())
    }
}

impl Default for Stop {
    /// A solver error of 1e-6, or 50,000 iterations.
    fn default() -> Self {
        Self::new(1e-6, 50_000)
    }
}

/// The state of an iterative method during a solve.
pub(super) trait Iteration {
    /// Runs one iteration. Returns false if rounding error prevents further progress.
    fn step(&mut self) -> Result<bool>;

    fn weights(&self) -> &Mat<f64>;

    /// The gradient at the weights, if the method already has it. That saves the stopping test a
    /// product with G. It may include accumulated rounding error, so convergence is always
    /// confirmed with a recomputed gradient.
    fn gradient(&self) -> Option<Mat<f64>> {
        None
    }

    fn cost(&self) -> Cost;
}

/// Creates a method with `start`, and iterates until `stop` is met.
pub(super) fn run_iterations<I: Iteration>(
    problem: &Problem,
    stop: &Stop,
    observer: Observer<'_>,
    start: impl FnOnce() -> Result<I>,
) -> Result<Solution> {
    stop.validate(problem)?;
    let exact =
        stop.exact.as_ref().map(|exact| (exact.as_ref(), problem.compute_output_norm(exact.as_ref())));
    let has_converged = |method: &I| match exact {
        Some((exact, norm)) => {
            problem.compute_relative_error(method.weights().as_ref(), exact, norm) <= stop.tolerance
        }
        None => {
            let meets_tolerance = |gradient: Mat<f64>| {
                compute_error_bound(problem, method.weights().as_ref(), gradient.as_ref()) <= stop.tolerance
            };
            method.gradient().is_none_or(meets_tolerance)
                && meets_tolerance(problem.compute_gradient(method.weights()))
        }
    };

    let started = Instant::now();
    let mut method = start()?;
    let mut elapsed = started.elapsed();
    let (mut iterations, mut converged) = (0, has_converged(&method));
    let mut precision_limited = false;
    while !converged && iterations < stop.max_iterations && method.weights().is_all_finite() {
        let started = Instant::now();
        precision_limited = !method.step()?;
        elapsed += started.elapsed();
        if precision_limited {
            break;
        }
        iterations += 1;
        observer(iterations, method.weights().as_ref());
        converged = has_converged(&method);
    }
    Ok(Solution {
        weights: method.weights().clone(),
        iterations,
        converged,
        precision_limited,
        cost: method.cost(),
        elapsed,
    })
}

/// An upper bound on the solver error. Each eigenvalue g of G has g/(g + γ²)² ≤ 1/4γ², so
/// ‖H(Θ − Θ\*)‖ ≤ ‖gradient‖/2γ, and ‖HΘ\*‖ is at least ‖HΘ‖ less that distance.
fn compute_error_bound(problem: &Problem, theta: MatRef<'_, f64>, gradient: MatRef<'_, f64>) -> f64 {
    let gradient_norm = gradient.norm_l2();
    if gradient_norm == 0.0 {
        return 0.0;
    }
    let gamma_squared = problem.gamma_squared();
    let distance = gradient_norm / (2.0 * gamma_squared.sqrt());
    let output_squared = compute_inner_product(theta, gradient)
        + compute_inner_product(theta, problem.cross())
        - gamma_squared * compute_inner_product(theta, theta);
    let min_norm = output_squared.sqrt() - distance;
    if min_norm.is_finite() && min_norm > 0.0 { distance / min_norm } else { f64::INFINITY }
}
