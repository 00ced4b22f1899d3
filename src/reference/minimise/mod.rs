//! A minimiser for any smooth function: the conjugate-gradient-and-Newton hybrid (CGNH) of Meng, Wang
//! and Hong, 2004.
//!
//! A cycle takes n conjugate-gradient steps, and then a few Newton steps whose directions come from the
//! points and gradients just visited, with no Hessian.
//!
//! On the ridge problem it usually converges before any Newton step. With one output and a very small ridge, its
//! restarts make it several times slower than plain conjugate gradient.
//!
//! ```
//! use relm_hw::reference::minimise::{Limits, Method, minimise};
//!
//! let rosenbrock = |x: &[f64], gradient: &mut [f64]| {
//!     let residual = x[1] - x[0] * x[0];
//!     gradient[0] = -400.0 * x[0] * residual - 2.0 * (1.0 - x[0]);
//!     gradient[1] = 200.0 * residual;
//!     100.0 * residual * residual + (1.0 - x[0]).powi(2)
//! };
//! let minimum = minimise(rosenbrock, vec![-1.2, 1.0], Method::default(), Limits::default())?;
//! assert!(minimum.converged);
//! assert!(minimum.point.x.iter().all(|x| (x - 1.0).abs() < 1e-5));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod newton;
mod rule;
mod search;
mod wolfe;

pub use newton::Newton;
pub use rule::Rule;
pub use search::{Method, Search};

use crate::Result;

/// A smooth function. Any `Fn(&[f64], &mut [f64]) -> f64` is one.
pub trait Objective {
    /// Returns the value at `x`, and writes every entry of the gradient.
    fn evaluate(&self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// A lower point along a direction of descent, or `None` if none is found. `guess` is the initial
    /// step length. The default looks for the strong Wolfe conditions; a function that
    /// knows its exact step can do better.
    fn line_search(&self, from: &Point, direction: &[f64], guess: f64) -> Option<Point> {
        wolfe::search_line(self, from, direction, guess)
    }
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Objective for F {
    fn evaluate(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self(x, gradient)
    }
}

/// A position, with the function's value and gradient there.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The variables.
    pub x: Vec<f64>,
    /// The value.
    pub value: f64,
    /// The gradient.
    pub gradient: Vec<f64>,
}

impl Point {
    /// Evaluates the function at `x`.
    pub fn evaluate(objective: &(impl Objective + ?Sized), x: Vec<f64>) -> Self {
        let mut gradient = vec![0.0; x.len()];
        let value = objective.evaluate(&x, &mut gradient);
        Self { x, value, gradient }
    }

    /// The Euclidean norm of the gradient.
    pub fn gradient_norm(&self) -> f64 {
        compute_dot_product(&self.gradient, &self.gradient).sqrt()
    }
}

/// When [`minimise`] stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The gradient norm that counts as converged.
    pub gradient_norm: f64,
    /// The maximum number of steps, of both kinds together.
    pub max_iterations: usize,
}

impl Default for Limits {
    /// A gradient norm of 1e-6, or 10,000 steps.
    fn default() -> Self {
        Self { gradient_norm: 1e-6, max_iterations: 10_000 }
    }
}

/// The result of [`minimise`].
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum {
    /// The last point.
    pub point: Point,
    /// Steps taken, of both kinds together.
    pub iterations: usize,
    /// Whether the gradient norm is within its limit.
    pub converged: bool,
}

/// Steps from `start` until a limit is met or no lower point can be found. To observe each step, drive a
/// [`Search`] instead.
pub fn minimise(
    objective: impl Objective,
    start: Vec<f64>,
    method: Method,
    limits: Limits,
) -> Result<Minimum> {
    let mut search = Search::new(objective, start, method)?;
    let has_converged = |point: &Point| point.gradient_norm() <= limits.gradient_norm;
    let mut iterations = 0;
    while !has_converged(search.point()) && iterations < limits.max_iterations && search.step() {
        iterations += 1;
    }
    Ok(Minimum { point: search.point().clone(), iterations, converged: has_converged(search.point()) })
}

pub(crate) fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    faer::RowRef::from_slice(a) * faer::ColRef::from_slice(b)
}

/// out += scale·a.
pub(crate) fn add_scaled(out: &mut [f64], scale: f64, a: &[f64]) {
    for (out, a) in out.iter_mut().zip(a) {
        *out += scale * a;
    }
}
