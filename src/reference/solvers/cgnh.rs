//! The general minimiser on the ridge problem, with an exact line search.

use faer::{Accum, Mat, MatMut, MatRef};

use super::iterate::{Iteration, run_iterations};
use super::linear::multiply_matrices;
use super::{Cost, Observer, Problem, Solution, Solver, Stop, Work};
use crate::Result;
use crate::reference::minimise::{Method, Objective, Point, Rule, Search, add_scaled, compute_dot_product};

/// The conjugate-gradient-and-Newton hybrid of [`crate::reference::minimise`], over all N·L weights at once.
/// It usually converges before its first Newton step, and is then plain conjugate gradient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cgnh {
    /// The rule, the Newton direction and the length of a cycle.
    pub method: Method,
}

/// Conjugate gradient with diagonal scaling: [`Cgnh`] without restarts or Newton steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConjugateGradient;

impl Solver for Cgnh {
    fn name(&self) -> &'static str {
        "cgnh"
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        let scales: Vec<_> =
            problem.compute_inverse_diagonal().iter().map(|inverse| inverse.sqrt()).collect();
        run_iterations(problem, stop, observer, || {
            let cross = problem.cross();
            let target = cross.col_iter().flat_map(|column| column.iter().zip(&scales).map(|(c, s)| c * s));
            let objective = Quadratic { problem, scales: &scales, target: target.collect() };
            let start = vec![0.0; objective.target.len()];
            let search = Search::new(objective, start, self.method)?;
            Ok(State { problem, scales: &scales, search, weights: problem.create_zero_weights() })
        })
    }
}

impl Solver for ConjugateGradient {
    fn name(&self) -> &'static str {
        "cg"
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        let method = Method { cycle: Some(usize::MAX), ..Method::conjugate_gradient(Rule::FletcherReeves) };
        Cgnh { method }.solve(problem, stop, observer)
    }
}

/// ½yᵀE(G + γ²I)Ey − yᵀEC, where Θ = Ey and the diagonal E scales the matrix to a unit diagonal.
/// y is in column-major order.
struct Quadratic<'a> {
    problem: &'a Problem,
    scales: &'a [f64],
    /// EC.
    target: Vec<f64>,
}

impl Quadratic<'_> {
    fn multiply_hessian(&self, y: &[f64]) -> Vec<f64> {
        let (rows, columns) = self.problem.cross().shape();
        let scale = |v: &[f64]| -> Vec<f64> {
            v.iter().zip(self.scales.iter().cycle()).map(|(v, s)| v * s).collect()
        };
        let theta = scale(y);
        let mut product: Vec<_> = theta.iter().map(|theta| self.problem.gamma_squared() * theta).collect();
        multiply_matrices(
            MatMut::from_column_major_slice_mut(&mut product, rows, columns),
            Accum::Add,
            self.problem.gram(),
            MatRef::from_column_major_slice(&theta, rows, columns),
        );
        scale(&product)
    }
}

impl Objective for Quadratic<'_> {
    fn evaluate(&self, y: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.copy_from_slice(&self.multiply_hessian(y));
        add_scaled(gradient, -1.0, &self.target);
        (compute_dot_product(y, gradient) - compute_dot_product(y, &self.target)) / 2.0
    }

    fn line_search(&self, from: &Point, direction: &[f64], _guess: f64) -> Option<Point> {
        let change = self.multiply_hessian(direction);
        let slope = compute_dot_product(direction, &from.gradient);
        let length = -slope / compute_dot_product(direction, &change);
        (length.is_finite() && length > 0.0).then(|| {
            let mut to = from.clone();
            add_scaled(&mut to.x, length, direction);
            add_scaled(&mut to.gradient, length, &change);
            to.value += length * slope / 2.0;
            to
        })
    }
}

struct State<'a> {
    problem: &'a Problem,
    scales: &'a [f64],
    search: Search<Quadratic<'a>>,
    weights: Mat<f64>,
}

impl State<'_> {
    /// Reshapes a vector of the search to N × L, with `convert` applied to each entry and its scale.
    fn reshape_vector(&self, vector: &[f64], convert: impl Fn(f64, f64) -> f64) -> Mat<f64> {
        let (rows, columns) = self.weights.shape();
        Mat::from_fn(rows, columns, |n, l| convert(vector[l * rows + n], self.scales[n]))
    }
}

impl Iteration for State<'_> {
    fn step(&mut self) -> Result<bool> {
        let stepped = self.search.step();
        self.weights = self.reshape_vector(&self.search.point().x, |y, scale| y * scale);
        Ok(stepped)
    }

    fn weights(&self) -> &Mat<f64> {
        &self.weights
    }

    fn gradient(&self) -> Option<Mat<f64>> {
        Some(self.reshape_vector(&self.search.point().gradient, |slope, scale| slope / scale))
    }

    /// The rare Newton steps are counted as conjugate-gradient ones.
    fn cost(&self) -> Cost {
        self.problem
            .shape()
            .count_gram_form_cost(Work::new(9, 7), 4 + self.search.max_stored_vector_count() as u64)
    }
}
