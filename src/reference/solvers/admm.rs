//! Equation 8 of the MS-RADMM paper: ADMM over p blocks of columns.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::iterate::{Iteration, run_iterations};
use super::linear::{Cholesky, compute_eigenvalue_range, compute_product, scale_and_shift, update_axpby};
use super::work::count_triangle_entries;
use super::{Cost, Observer, Problem, Solution, Solver, Stop, Work};
use crate::Result;
use crate::support::error::SolverError;

/// ADMM with H split into blocks of columns A_i, and the constraints z_i = A_i x_i:
///
/// ```text
/// x_i ← argmin  ½γ²‖x_i‖² + ρ/2 ‖A_i x_i − z_i + λ_i/ρ‖²
/// Z   ← argmin  ½‖Σ z_i − T‖² + ρ/2 Σ ‖A_i x_i − z_i + λ_i/ρ‖²
/// λ_i ← λ_i + ρ(A_i x_i − z_i)
/// ```
///
/// It stores an M × L array for every block. For one block per column, use [`MsRadmm`](super::MsRadmm).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Admm {
    /// The number of blocks p. More than N means N.
    pub blocks: usize,
    /// The penalty ρ, or `None` to choose it from the spectrum.
    pub rho: Option<f64>,
    /// The relaxation α in x ← x + α(x̂ − x). The plain method has 1.
    pub alpha: f64,
}

impl Default for Admm {
    /// Four blocks, without relaxation.
    fn default() -> Self {
        Self { blocks: 4, rho: None, alpha: 1.0 }
    }
}

impl Admm {
    fn create_state<'a>(&self, problem: &'a Problem) -> Result<State<'a>> {
        let positive = |value: f64| value.is_finite() && value > 0.0;
        if self.blocks == 0 || !positive(self.alpha) || !self.rho.is_none_or(positive) {
            let Self { blocks, rho, alpha } = *self;
            return Err(SolverError::InvalidAdmmParameters { blocks, rho, alpha }.into());
        }
        let (h, t) = problem.samples()?;
        let (features, block_count) = (h.ncols(), self.blocks.min(h.ncols()));
        let ranges: Vec<_> =
            (0..block_count).map(|i| i * features / block_count..(i + 1) * features / block_count).collect();
        let rho = self.rho.map_or_else(|| choose_penalty(problem, &ranges), Ok)?;
        let zeros = || Mat::zeros(t.nrows(), t.ncols());
        let block = |columns: &Range<usize>| {
            Ok(Block {
                first_row: columns.start,
                a: h.get(.., columns.clone()),
                factor: factor_block(problem, columns, rho)?,
                z: zeros(),
            })
        };
        Ok(State {
            blocks: ranges.iter().map(block).collect::<Result<_>>()?,
            t,
            rho,
            alpha: self.alpha,
            x: problem.create_zero_weights(),
            lambda: zeros(),
            cost: self.count_cost(problem, &ranges),
        })
    }

    fn count_cost(&self, problem: &Problem, ranges: &[Range<usize>]) -> Cost {
        let shape = problem.shape();
        let ([m, n, l], p) = (shape.get_sizes(), ranges.len() as u64);
        let sum_over_blocks =
            |count: fn(u64) -> u64| ranges.iter().map(|range| count(range.len() as u64)).sum::<u64>();
        let (triangles, squares) =
            (sum_over_blocks(count_triangle_entries), sum_over_blocks(|size| size * size));
        let factors = Work::multiply_adds(sum_over_blocks(|size| size.pow(3) / 6));
        let sums = match self.rho {
            Some(_) => Work::multiply_adds(m * triangles),
            None => {
                shape.count_gram_work()
                    + factors
                    + (shape.count_eigenvalue_work() + Work::multiply_adds(n * squares)) * 2
            }
        };
        Cost {
            setup: sums + factors,
            factorization: factors,
            per_iteration: Work::multiply_adds((2 * m * n + squares + 2 * n) * l)
                + Work::new(p + 3, 3 * p + 3) * (m * l),
            memory_cells: m * n + (p + 2) * m * l + triangles + n * l,
        }
    }
}

impl Solver for Admm {
    fn name(&self) -> &'static str {
        "admm"
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        run_iterations(problem, stop, observer, || self.create_state(problem))
    }
}

/// The factor of γ²I + ρA_iᵀA_i.
fn factor_block(problem: &Problem, columns: &Range<usize>, rho: f64) -> Result<Cholesky> {
    let block = problem.gram().get(columns.clone(), columns.clone());
    Cholesky::new(scale_and_shift(block, rho, problem.gamma_squared()).as_ref())
}

/// The ρ that damps the slowest mode about critically: √p (√μ(G) + √μ(G + γ²I)), where μ is the smallest
/// eigenvalue after scaling by the diagonal blocks of G + γ²I.
fn choose_penalty(problem: &Problem, ranges: &[Range<usize>]) -> Result<f64> {
    let mut scaled = [0.0, problem.gamma_squared()].map(|shift| scale_and_shift(problem.gram(), 1.0, shift));
    for range in ranges {
        let factor = factor_block(problem, range, 1.0)?;
        for matrix in &mut scaled {
            factor.solve_lower(matrix.get_mut(range.clone(), ..));
            factor.solve_lower(matrix.get_mut(.., range.clone()).transpose_mut());
        }
    }
    let root = |matrix: &Mat<f64>| -> Result<f64> {
        Ok(compute_eigenvalue_range(matrix.as_ref())?.0.max(f64::EPSILON).sqrt())
    };
    Ok((ranges.len() as f64).sqrt() * (root(&scaled[0])? + root(&scaled[1])?))
}

struct Block<'a> {
    /// The block's first row of x.
    first_row: usize,
    a: MatRef<'a, f64>,
    factor: Cholesky,
    z: Mat<f64>,
}

struct State<'a> {
    blocks: Vec<Block<'a>>,
    t: &'a Mat<f64>,
    rho: f64,
    alpha: f64,
    x: Mat<f64>,
    /// The update of Z makes every λ_i equal to Σ z_i − T, so one copy serves all blocks.
    lambda: Mat<f64>,
    cost: Cost,
}

impl Iteration for State<'_> {
    fn step(&mut self) -> Result<bool> {
        let (rho, blocks) = (self.rho, self.blocks.len() as f64);
        let mut residual = -self.t;
        for block in &mut self.blocks {
            update_axpby(&mut block.z, rho, -1.0, &self.lambda);
            let mut relaxed = block.factor.solve(compute_product(block.a.transpose(), block.z.as_ref()));
            let mut x = self.x.as_mut().subrows_mut(block.first_row, block.a.ncols());
            update_axpby(&mut relaxed, self.alpha, 1.0 - self.alpha, &x.to_owned());
            x.copy_from(&relaxed);
            block.z = compute_product(block.a, relaxed.as_ref());
            update_axpby(&mut residual, 1.0, 1.0, &block.z);
        }
        // The minimum over Z is z_i = A_i x_i + correction, with one correction for all blocks.
        let mut correction = residual;
        update_axpby(&mut correction, -1.0 / (blocks + rho), 1.0 / (blocks + rho), &self.lambda);
        for block in &mut self.blocks {
            update_axpby(&mut block.z, 1.0, 1.0, &correction);
        }
        update_axpby(&mut self.lambda, 1.0, -rho, &correction);
        Ok(true)
    }

    fn weights(&self) -> &Mat<f64> {
        &self.x
    }

    fn cost(&self) -> Cost {
        self.cost
    }
}
