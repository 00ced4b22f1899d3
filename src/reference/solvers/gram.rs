//! Streaming sums G = HᵀH and C = HᵀT.

use faer::{Accum, Mat, MatRef};

use super::linear::{add_lower_gram, mirror_lower, multiply_matrices, update_axpby};
use super::problem::{Problem, compute_gamma_squared};
use crate::Result;

/// Rows in one matrix product.
const BLOCK_ROW_COUNT: usize = 256;

/// The sums that define a ridge problem, accumulated one batch at a time. No sample is stored.
#[derive(Clone, Debug)]
pub struct Gram {
    /// G; only its lower triangle is kept up to date.
    lower: Mat<f64>,
    cross: Mat<f64>,
    samples: usize,
}

impl Gram {
    /// Empty sums.
    pub fn new(features: usize, outputs: usize) -> Self {
        Self::from_sums(Mat::zeros(features, features), Mat::zeros(features, outputs), 0)
    }

    /// Takes sums made elsewhere: G (N × N, of which only the lower triangle is read) and C (N × L).
    ///
    /// # Panics
    /// If the shapes disagree.
    pub fn from_sums(g: Mat<f64>, c: Mat<f64>, samples: usize) -> Self {
        assert_eq!(g.shape(), (c.nrows(), c.nrows()), "G must be square, with as many rows as C");
        Self { lower: g, cross: c, samples }
    }

    /// Adds a batch, one sample per row, on the calling thread. Column-major batches of a few
    /// hundred rows or more are the fastest.
    ///
    /// # Panics
    /// If the shapes disagree with each other or with the sums.
    pub fn add(&mut self, h: MatRef<'_, f64>, t: MatRef<'_, f64>) {
        assert_eq!(h.nrows(), t.nrows(), "H and T must have a row for each sample");
        assert_eq!((h.ncols(), t.ncols()), self.cross.shape(), "the batch must have the sums' shape");
        for first in (0..h.nrows()).step_by(BLOCK_ROW_COUNT) {
            let rows = BLOCK_ROW_COUNT.min(h.nrows() - first);
            let (h, t) = (h.subrows(first, rows), t.subrows(first, rows));
            // The products are faster on contiguous columns, which outweighs the copy when H is wide.
            let copy = (h.row_stride() != 1).then(|| h.to_owned());
            let h = copy.as_ref().map_or(h, Mat::as_ref);
            add_lower_gram(self.lower.as_mut(), h);
            multiply_matrices(self.cross.as_mut(), Accum::Add, h.transpose(), t);
        }
        self.samples += h.nrows();
    }

    /// Adds the sums of `other`.
    ///
    /// # Panics
    /// If the shapes disagree.
    pub fn merge(&mut self, other: &Gram) {
        assert_eq!(other.cross.shape(), self.cross.shape(), "both sums must have one shape");
        update_axpby(&mut self.lower, 1.0, 1.0, &other.lower);
        update_axpby(&mut self.cross, 1.0, 1.0, &other.cross);
        self.samples += other.samples;
    }

    /// Multiplies the sums by `factor`, which forgets a share of every sample.
    pub fn scale(&mut self, factor: f64) {
        self.lower *= factor;
        self.cross *= factor;
    }

    /// The number of accumulated samples.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The problem with γ² = `ridge` × the mean of G's diagonal.
    pub fn problem(&self, ridge: f64) -> Result<Problem> {
        let features = self.lower.nrows();
        let trace = (0..features).map(|n| self.lower[(n, n)]).sum();
        let gamma_squared = compute_gamma_squared(ridge, trace, features, self.samples)?;
        let problem = Problem::new(mirror_lower(self.lower.clone()), self.cross.clone(), gamma_squared)?;
        Ok(problem.with_sample_count(self.samples))
    }
}
