//! Operation counts, by formula.

use std::ops::{Add, Mul};

/// The size of a ridge problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// M.
    pub samples: usize,
    /// N.
    pub features: usize,
    /// L.
    pub outputs: usize,
}

impl Shape {
    /// The MS-RADMM paper's break-even: below min{N(3M + N)/6LM, M(M + 3N)/6LN} iterations it counts
    /// the scalarwise form as less work than the closed form. It assumes MNL multiplications an iteration, not
    /// 2MNL, so the actual break-even is half of it.
    pub fn break_even_iterations(self) -> f64 {
        let [m, n, l] = self.get_sizes().map(|size| size as f64);
        (n * (3.0 * m + n) / (6.0 * l * m)).min(m * (m + 3.0 * n) / (6.0 * l * n))
    }

    /// M, N and L.
    pub(super) fn get_sizes(self) -> [u64; 3] {
        [self.samples, self.features, self.outputs].map(|size| size as u64)
    }

    /// The work of forming G and C.
    pub(crate) fn count_gram_work(self) -> Work {
        let [m, n, l] = self.get_sizes();
        Work::multiply_adds(m * (count_triangle_entries(n) + n * l))
    }

    /// Finding the eigenvalues of G, nearly all of which is the reduction to tridiagonal form.
    pub(super) fn count_eigenvalue_work(self) -> Work {
        Work::multiply_adds(2 * (self.features as u64).pow(3) / 3)
    }

    /// The cost of a method that multiplies by G once in an iteration, does `per_weight` more for each
    /// weight, and stores `array_count` arrays of N × L beside G, C and the diagonal scaling.
    pub(super) fn count_gram_form_cost(self, per_weight: Work, array_count: u64) -> Cost {
        let [_, n, l] = self.get_sizes();
        Cost {
            setup: self.count_gram_work(),
            factorization: Work::default(),
            per_iteration: Work::multiply_adds(n * n * l) + per_weight * (n * l),
            memory_cells: n * n + n + (array_count + 1) * n * l,
        }
    }
}

/// The entries on and below the diagonal of an n × n matrix.
pub(super) fn count_triangle_entries(n: u64) -> u64 {
    n * (n + 1) / 2
}

/// Arithmetic operations. Divisions and square roots are of lower order and are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Multiplications.
    pub multiplications: u64,
    /// Additions and subtractions.
    pub additions: u64,
}

impl Work {
    pub(super) fn new(multiplications: u64, additions: u64) -> Self {
        Self { multiplications, additions }
    }

    pub(super) fn multiply_adds(count: u64) -> Self {
        Self::new(count, count)
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.multiplications + other.multiplications, self.additions + other.additions)
    }
}

impl Mul<u64> for Work {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self::new(self.multiplications * factor, self.additions * factor)
    }
}

/// The resources of a method, starting from H and T. The stopping test is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Work before the first iteration: Gram sums, factorisations and tuning.
    pub setup: Work,
    /// The part of `setup` that is Cholesky factorization.
    pub factorization: Work,
    /// Work in each iteration.
    pub per_iteration: Work,
    /// Values that the method stores, H and T among them if it needs them after the set-up.
    pub memory_cells: u64,
}

impl Cost {
    /// The work up to the end of iteration `iterations`.
    pub fn count_work_after(&self, iterations: usize) -> Work {
        self.setup + self.per_iteration * iterations as u64
    }

    pub(super) fn add_setup(self, work: Work) -> Self {
        Self { setup: self.setup + work, ..self }
    }
}
