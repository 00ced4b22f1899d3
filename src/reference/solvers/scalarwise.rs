//! The dual variables λ of MS-RADMM's scalarwise form, updated on all threads.

use faer::{Accum, Mat, MatRef};
use rayon::prelude::*;

use super::Problem;
use super::linear::{multiply_matrices, update_axpby};
use crate::Result;

/// Entries of H in a block: few enough to stay in a core's cache between the block's two products.
const BLOCK_ENTRY_COUNT: usize = 1 << 15;
const MIN_BLOCK_ROW_COUNT: usize = 64;

/// λ, one row per sample, partitioned into blocks of rows. The blocks do not depend on the number of threads,
/// so neither does any bit of the result.
pub(super) struct DualVariables<'a> {
    blocks: Vec<RowBlock<'a>>,
    /// The rows γI of the stacked matrix [H; γI] have dual variables too. This is their term of w.
    ridge_term: Mat<f64>,
}

struct RowBlock<'a> {
    /// A packed copy, since a block of the caller's H is scattered over many pages.
    h: Mat<f64>,
    t: MatRef<'a, f64>,
    lambda: Mat<f64>,
    /// T − Hx.
    residual: Mat<f64>,
    /// This block's part of Hᵀλ.
    partial_sum: Mat<f64>,
}

impl<'a> DualVariables<'a> {
    pub fn new(problem: &'a Problem) -> Result<Self> {
        let (h, t) = problem.samples()?;
        let row_count = (BLOCK_ENTRY_COUNT / h.ncols()).max(MIN_BLOCK_ROW_COUNT);
        let block = |(h, t): (MatRef<'_, f64>, MatRef<'a, f64>)| RowBlock {
            h: h.to_owned(),
            t,
            lambda: Mat::zeros(t.nrows(), t.ncols()),
            residual: Mat::zeros(t.nrows(), t.ncols()),
            partial_sum: problem.create_zero_weights(),
        };
        let blocks = h.par_row_chunks(row_count).zip(t.par_row_chunks(row_count)).map(block).collect();
        Ok(Self { blocks, ridge_term: problem.create_zero_weights() })
    }

    /// λ ← λ + δ(Hx − T − λ), in one pass over H. Returns w = Hᵀλ.
    pub fn update_duals(&mut self, x: &Mat<f64>, delta: f64, folded_ridge: f64) -> Mat<f64> {
        let negated = -x;
        self.blocks.par_iter_mut().for_each(|block| {
            block.residual.copy_from(block.t);
            multiply_matrices(block.residual.as_mut(), Accum::Add, block.h.as_ref(), negated.as_ref());
            update_axpby(&mut block.lambda, 1.0 - delta, -delta, &block.residual);
            multiply_matrices(
                block.partial_sum.as_mut(),
                Accum::Replace,
                block.h.transpose(),
                block.lambda.as_ref(),
            );
        });
        update_axpby(&mut self.ridge_term, 1.0 - delta, delta * folded_ridge, x);
        let mut w = self.ridge_term.clone();
        for block in &self.blocks {
            update_axpby(&mut w, 1.0, 1.0, &block.partial_sum);
        }
        w
    }
}
