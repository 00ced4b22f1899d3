//! The faer calls that the solvers share. Each is instantiated once, which keeps builds short.

use faer::linalg::matmul::{matmul, triangular, triangular::BlockStructure};
use faer::linalg::solvers::{Llt, Solve};
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};

use crate::Result;
use crate::support::error::SolverError;

/// out = a·b or out += a·b, on this thread.
pub fn multiply_matrices(out: MatMut<'_, f64>, accumulate: Accum, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(out, accumulate, a, b, 1.0, Par::Seq);
}

pub fn compute_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    multiply_matrices(out.as_mut(), Accum::Replace, a, b);
    out
}

/// Adds aᵀa to the lower triangle of `out`.
pub fn add_lower_gram(out: MatMut<'_, f64>, a: MatRef<'_, f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(out, lower, Accum::Add, a.transpose(), full, a, full, 1.0, Par::Seq);
}

/// Copies the lower triangle over the upper.
pub fn mirror_lower(mut lower: Mat<f64>) -> Mat<f64> {
    for j in 0..lower.ncols() {
        for i in 0..j {
            lower[(i, j)] = lower[(j, i)];
        }
    }
    lower
}

/// aᵀa.
pub fn compute_gram(a: MatRef<'_, f64>) -> Mat<f64> {
    let mut lower = Mat::zeros(a.ncols(), a.ncols());
    add_lower_gram(lower.as_mut(), a);
    mirror_lower(lower)
}

/// scale·a + shift·I.
pub fn scale_and_shift(a: MatRef<'_, f64>, scale: f64, shift: f64) -> Mat<f64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| scale * a[(i, j)] + if i == j { shift } else { 0.0 })
}

/// out = out_scale·out + scale·a.
pub fn update_axpby(out: &mut Mat<f64>, out_scale: f64, scale: f64, a: &Mat<f64>) {
    for j in 0..out.ncols() {
        for (out, a) in out.col_as_slice_mut(j).iter_mut().zip(a.col_as_slice(j)) {
            *out = out_scale * *out + scale * a;
        }
    }
}

/// The Frobenius inner product.
pub fn compute_inner_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> f64 {
    a.col_iter().zip(b.col_iter()).map(|(a, b)| a.transpose() * b).sum()
}

/// The smallest and largest eigenvalues of a symmetric matrix.
pub fn compute_eigenvalue_range(a: MatRef<'_, f64>) -> Result<(f64, f64)> {
    let ascending =
        a.self_adjoint_eigenvalues(Side::Lower).map_err(|_| SolverError::EigenvaluesNotConverged)?;
    Ok((ascending[0], ascending[ascending.len() - 1]))
}

/// The factor of a positive definite matrix.
pub struct Cholesky(Llt<f64>);

impl Cholesky {
    /// Fails if a pivot is below the rounding error, since the solution would have no correct digit.
    pub fn new(a: MatRef<'_, f64>) -> Result<Self> {
        let min_relative_pivot = 16.0 * f64::EPSILON * a.nrows() as f64;
        a.llt(Side::Lower)
            .ok()
            .filter(|llt| (0..a.nrows()).all(|n| llt.L()[(n, n)].powi(2) > min_relative_pivot * a[(n, n)]))
            .map(Self)
            .ok_or_else(|| SolverError::Singular.into())
    }

    pub fn solve(&self, mut rhs: Mat<f64>) -> Mat<f64> {
        self.0.solve_in_place(rhs.as_mut());
        rhs
    }

    /// b ← L⁻¹b, where the matrix is LLᵀ.
    pub fn solve_lower(&self, b: MatMut<'_, f64>) {
        self.0.L().solve_lower_triangular_in_place(b);
    }

    /// b ← L⁻ᵀb.
    pub fn solve_upper(&self, b: MatMut<'_, f64>) {
        self.0.L().transpose().solve_upper_triangular_in_place(b);
    }
}
