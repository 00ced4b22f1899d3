//! MS-RADMM's parameters: selection rules, stability and predicted convergence.
//!
//! Each eigenvector of the scaled Gram matrix evolves independently, with the characteristic equation
//! z² − (a + β − (1 + θ)σ)z + aβ − θσ = 0. Here β = 1 − δ, a = 1 − sγ² (or 1 with the ridge folded in),
//! and σ is sδ times the eigenvalue. These rules are our reconstruction from the paper's equation 8.
//!
//! The rules fold γ² into G, and set s_n = S/(δ(G_nn + γ²)). The gain S is stable below 2(2 − δ)/((1 + 2θ)μ), where μ is
//! the largest eigenvalue at a unit diagonal.

use super::Problem;
use super::linear::compute_eigenvalue_range;
use crate::Result;
use crate::support::error::SolverError;

/// The fraction of the largest stable step size that tuning may use. At the bound, the mode of the
/// largest eigenvalue, which dominates the solution, would decay as slowly as the slowest mode.
const TUNED_LOAD: f64 = 15.0 / 16.0;
/// The same fraction for the blind rule, whose bound on the spectrum is already conservative.
const BLIND_LOAD: f64 = 0.975;
/// δ over √(S · ridge) in the blind choice. 2 is critical damping when G is singular.
const BLIND_DAMPING: f64 = 2.4;
/// The fraction of the largest stable step size used on a Schur complement.
const SCHUR_LOAD: f64 = 0.9;
/// θ on a Schur complement. It doubles the stable step size of θ = 1.
const SCHUR_THETA: f64 = 0.25;

/// The constants of the iteration, from x = w = 0:
///
/// ```text
/// x_n ← x_n − s_n (γ² x_n + w_n + θ(w_n − w_prev_n))      w ← w + δ(Gx − c − w)
/// ```
///
/// The first iteration therefore moves only w.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    /// The step size s_n of each row.
    pub steps: Vec<f64>,
    /// The damping δ = 1 − β, in (0, 1].
    pub delta: f64,
    /// The extrapolation θ. The paper's iteration has 1.
    pub theta: f64,
    /// Use G + γ²I for G, and drop the term γ² x_n, as the hardware does. This is the same method on
    /// the stacked matrix [H; γI].
    pub fold_ridge: bool,
}

impl Parameters {
    /// Equation 8 split maximally, with penalty ρ and relaxation α; α = 1 is MS-ADMM.
    pub fn from_penalty(problem: &Problem, rho: f64, alpha: f64) -> Self {
        let (gram, features) = (problem.gram(), problem.shape().features);
        Self {
            steps: (0..features).map(|n| alpha / (problem.gamma_squared() + rho * gram[(n, n)])).collect(),
            delta: rho / (features as f64 + rho),
            theta: 1.0,
            fold_ridge: false,
        }
    }

    /// The step and damping with the minimum predicted ratio, from the true spectrum, at θ = 1.
    pub fn tuned(problem: &Problem) -> Result<Self> {
        let spectrum = problem.compute_spectrum()?;
        Ok(Self::with_best_damping(problem, spectrum, |delta| {
            let upper_bound = TUNED_LOAD * compute_max_stable_gain(delta, 1.0) / spectrum.1;
            find_argmin(upper_bound, |gain| compute_folded_ratio(spectrum, gain, delta))
        }))
    }

    /// Tuned MS-ADMM: α = 1, which ties the step to ρ and leaves only ρ to choose.
    pub fn unrelaxed(problem: &Problem) -> Result<Self> {
        let features = problem.shape().features as f64;
        Ok(Self::with_best_damping(problem, problem.compute_spectrum()?, |delta| (1.0 - delta) / features))
    }

    /// A choice that always converges, for N² operations: a row sum bounds the largest
    /// eigenvalue, and the ridge estimates the smallest.
    pub fn blind(problem: &Problem, theta: f64) -> Self {
        let scaled =
            problem.compute_scaled_gram(&problem.compute_inverse_diagonal(), problem.gamma_squared());
        let row_sum =
            scaled.col_iter().map(|row| row.iter().map(|entry| entry.abs()).sum()).fold(1.0, f64::max);
        let (gram, features) = (problem.gram(), problem.shape().features);
        let mean_diagonal = (0..features).map(|n| gram[(n, n)]).sum::<f64>() / features as f64;
        let ridge = problem.gamma_squared() / mean_diagonal;

        let gain = |delta| BLIND_LOAD * compute_max_stable_gain(delta, theta) / row_sum;
        let delta = (BLIND_DAMPING * (gain(0.0) * ridge).sqrt()).min(1.0);
        Self::folded(problem, gain(delta), delta, theta)
    }

    /// The rule of the preconditioned solver, for a problem whose matrix includes the ridge
    /// `gamma_squared`. Powers of two scale the diagonal into [¼, 1), as in the hardware. Each row's
    /// step size is then inversely proportional to its absolute row sum τ_n, which guarantees
    /// convergence, and the geometric mean of γ²/τ_n estimates the smallest eigenvalue.
    pub(super) fn for_schur_complement(reduced: &Problem, gamma_squared: f64) -> Result<Self> {
        let diagonal = reduced.gram().diagonal().column_vector();
        let squared_scales: Vec<_> =
            diagonal.iter().map(|entry| 0.25f64.powf((entry.log2() / 2.0).floor() + 1.0)).collect();
        let scaled = reduced.compute_scaled_gram(&squared_scales, 0.0);
        let inverse_row_sums: Vec<_> =
            scaled.col_iter().zip(&squared_scales).map(|(row, scale)| scale / row.norm_l1()).collect();
        let log_sum: f64 = inverse_row_sums.iter().map(|inverse| inverse.ln()).sum();
        let min_eigenvalue = gamma_squared * (log_sum / inverse_row_sums.len() as f64).exp();

        let gain = |delta| SCHUR_LOAD * compute_max_stable_gain(delta, SCHUR_THETA);
        let delta = (BLIND_DAMPING * (gain(0.0) * min_eigenvalue).sqrt()).min(1.0);
        let steps = inverse_row_sums.iter().map(|inverse| gain(delta) * inverse / delta).collect();
        let parameters = Self { steps, delta, theta: SCHUR_THETA, fold_ridge: true };
        parameters.validate(reduced)?;
        Ok(parameters)
    }

    /// s_n = S/(δ(G_nn + γ²)), for the gain S.
    fn folded(problem: &Problem, gain: f64, delta: f64, theta: f64) -> Self {
        let steps = problem.compute_inverse_diagonal().iter().map(|inverse| gain * inverse / delta).collect();
        Self { steps, delta, theta, fold_ridge: true }
    }

    fn with_best_damping(problem: &Problem, spectrum: (f64, f64), gain: impl Fn(f64) -> f64) -> Self {
        let delta = find_argmin(1.0, |delta| compute_folded_ratio(spectrum, gain(delta), delta));
        Self::folded(problem, gain(delta), delta, 1.0)
    }

    /// The steps as a multiple of the largest stable ones: the iteration converges from every start
    /// exactly when this is below 1. For equal steps and θ = 1 that is 3σ_max < (1 + a)(1 + β).
    pub fn load(&self, problem: &Problem) -> Result<f64> {
        self.validate(problem)?;
        let gram_weight = self.delta / compute_max_stable_gain(self.delta, self.theta);
        let (folded, unfolded) = self.split_ridge(problem);
        let scaled = problem.compute_scaled_gram(&self.steps, folded + unfolded / (2.0 * gram_weight));
        Ok(gram_weight * compute_eigenvalue_range(scaled.as_ref())?.1)
    }

    /// The factor by which the error shrinks in each iteration, asymptotically. It is exact with the
    /// ridge folded in or with equal steps, and otherwise an estimate that takes a from the mean step.
    pub fn predicted_ratio(&self, problem: &Problem) -> Result<f64> {
        self.validate(problem)?;
        let (folded, unfolded) = self.split_ridge(problem);
        let (min_eigenvalue, max_eigenvalue) =
            compute_eigenvalue_range(problem.compute_scaled_gram(&self.steps, folded).as_ref())?;
        let a = 1.0 - unfolded * self.steps.iter().sum::<f64>() / self.steps.len() as f64;
        Ok(compute_spectral_radius(
            [min_eigenvalue, max_eigenvalue].map(|value| self.delta * value),
            a,
            self.delta,
            self.theta,
        ))
    }

    /// The part of γ² that is folded into G, and the part that is not.
    pub(super) fn split_ridge(&self, problem: &Problem) -> (f64, f64) {
        if self.fold_ridge { (problem.gamma_squared(), 0.0) } else { (0.0, problem.gamma_squared()) }
    }

    pub(super) fn validate(&self, problem: &Problem) -> Result<()> {
        let Self { steps, delta, theta, .. } = self;
        let features = problem.shape().features;
        let error = if !(*delta > 0.0 && *delta <= 1.0) {
            SolverError::InvalidDelta(*delta)
        } else if !(theta.is_finite() && *theta >= 0.0) {
            SolverError::InvalidTheta(*theta)
        } else if steps.len() != features {
            SolverError::StepCountMismatch { step_count: steps.len(), feature_count: features }
        } else if let Some(n) = steps.iter().position(|step| !(step.is_finite() && *step > 0.0)) {
            SolverError::InvalidStep { step: steps[n], row: n + 1 }
        } else {
            return Ok(());
        };
        Err(error.into())
    }
}

/// The σ at which a root reaches −1, when a = 1.
fn compute_max_stable_gain(delta: f64, theta: f64) -> f64 {
    2.0 * (2.0 - delta) / (1.0 + 2.0 * theta)
}

fn compute_folded_ratio((min_eigenvalue, max_eigenvalue): (f64, f64), gain: f64, delta: f64) -> f64 {
    compute_spectral_radius([gain * min_eigenvalue, gain * max_eigenvalue], 1.0, delta, 1.0)
}

/// The largest |z| over a range of σ. The σ that keep both roots inside any circle form an interval,
/// so only the ends of the range matter.
fn compute_spectral_radius(sigmas: [f64; 2], a: f64, delta: f64, theta: f64) -> f64 {
    let beta = 1.0 - delta;
    let [low, high] = sigmas.map(|sigma| {
        let (half_sum, product) = ((a + beta - (1.0 + theta) * sigma) / 2.0, a * beta - theta * sigma);
        let discriminant = half_sum * half_sum - product;
        if discriminant < 0.0 { product.sqrt() } else { half_sum.abs() + discriminant.sqrt() }
    });
    low.max(high)
}

/// Ternary search, on a logarithmic scale, of the nine decades below `upper_bound`.
fn find_argmin(upper_bound: f64, f: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (upper_bound * 1e-9, upper_bound);
    for _ in 0..40 {
        let third = (high / low).cbrt();
        if f(low * third) < f(high / third) {
            high /= third;
        } else {
            low *= third;
        }
    }
    (low * high).sqrt()
}
