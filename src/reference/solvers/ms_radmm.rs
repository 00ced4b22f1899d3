//! The maximally split and relaxed ADMM, in its Gram and scalarwise forms.

use std::borrow::Cow;

use faer::Mat;

use super::iterate::{Iteration, run_iterations};
use super::linear::update_axpby;
use super::scalarwise::DualVariables;
use super::{Cost, Observer, Parameters, Problem, Solution, Solver, Stop, Work};
use crate::Result;

/// The work of updating one entry of x and of w.
pub(super) const WORK_PER_WEIGHT: Work = Work { multiplications: 4, additions: 6 };

/// MS-RADMM: [equation 8](super::Admm) of Lai et al. with one block for each weight, relaxed.
///
/// Relaxation multiplies the update of x by α. All λ_i are equal after one iteration. With δ = ρ/(N + ρ) and
/// s_n = α/(γ² + ρG_nn), that gives the scalarwise form for a column b of T:
///
/// ```text
/// x_n ← x_n − s_n (γ² x_n + a_nᵀ(2λ − λ_prev))      λ ← λ + δ(Hx − b − λ)
/// ```
///
/// Substituting w = Hᵀλ gives the Gram form of [`Parameters`].
#[derive(Clone, Debug, PartialEq)]
pub struct MsRadmm {
    /// The rule that selects the parameters.
    pub parameter_rule: ParameterRule,
    /// The operands of the iteration. Both forms give the same iterates.
    pub form: Form,
}

/// A way to choose MS-RADMM's [`Parameters`].
#[derive(Clone, Debug, PartialEq)]
pub enum ParameterRule {
    /// [`Parameters::tuned`].
    Tuned,
    /// [`Parameters::unrelaxed`], which is MS-ADMM.
    Unrelaxed,
    /// [`Parameters::blind`] at θ = 1.
    Blind,
    /// Explicit parameters, which are not checked for stability.
    Given(Parameters),
}

/// The operands of an MS-RADMM iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// G and C, for N²L multiplications an iteration.
    Gram,
    /// H and T, for 2MNL multiplications an iteration, on all of rayon's threads.
    Scalarwise,
}

impl MsRadmm {
    /// The Gram form, tuned from the true spectrum.
    pub fn tuned() -> Self {
        Self { parameter_rule: ParameterRule::Tuned, form: Form::Gram }
    }

    /// MS-ADMM in the Gram form, tuned from the true spectrum.
    pub fn unrelaxed() -> Self {
        Self { parameter_rule: ParameterRule::Unrelaxed, form: Form::Gram }
    }

    /// The Gram form, with parameters that need no eigenvalues.
    pub fn blind() -> Self {
        Self { parameter_rule: ParameterRule::Blind, form: Form::Gram }
    }

    /// The Gram form, with these parameters.
    pub fn with(parameters: Parameters) -> Self {
        Self { parameter_rule: ParameterRule::Given(parameters), form: Form::Gram }
    }

    /// The same iteration in the scalarwise form.
    pub fn scalarwise(self) -> Self {
        Self { form: Form::Scalarwise, ..self }
    }

    /// The parameters that a solve of this problem uses.
    pub fn select_parameters(&self, problem: &Problem) -> Result<Parameters> {
        let parameters = match &self.parameter_rule {
            ParameterRule::Tuned => Parameters::tuned(problem)?,
            ParameterRule::Unrelaxed => Parameters::unrelaxed(problem)?,
            ParameterRule::Blind => Parameters::blind(problem, 1.0),
            ParameterRule::Given(parameters) => parameters.clone(),
        };
        parameters.validate(problem)?;
        Ok(parameters)
    }

    pub(super) fn count_cost(&self, problem: &Problem) -> Cost {
        let shape = problem.shape();
        let [m, n, l] = shape.get_sizes();
        let tuning = match self.parameter_rule {
            ParameterRule::Tuned | ParameterRule::Unrelaxed => shape.count_eigenvalue_work(),
            ParameterRule::Blind => Work::new(2 * n * n, n * n),
            ParameterRule::Given(_) => Work::default(),
        };
        let cost = match self.form {
            Form::Gram => shape.count_gram_form_cost(WORK_PER_WEIGHT, 3),
            // This form needs G only to choose its parameters.
            Form::Scalarwise => Cost {
                setup: if tuning == Work::default() { tuning } else { shape.count_gram_work() },
                factorization: Work::default(),
                per_iteration: Work::multiply_adds(2 * m * n * l)
                    + Work::new(1, 3) * (m * l)
                    + WORK_PER_WEIGHT * (n * l),
                memory_cells: m * n + 2 * m * l + 4 * n * l + n,
            },
        };
        cost.add_setup(tuning)
    }
}

impl Solver for MsRadmm {
    fn name(&self) -> &'static str {
        match (&self.parameter_rule, self.form) {
            (ParameterRule::Unrelaxed, Form::Gram) => "ms-admm",
            (ParameterRule::Unrelaxed, Form::Scalarwise) => "ms-admm-scalarwise",
            (ParameterRule::Blind, Form::Gram) => "ms-radmm-blind",
            (ParameterRule::Blind, Form::Scalarwise) => "ms-radmm-blind-scalarwise",
            (_, Form::Gram) => "ms-radmm",
            (_, Form::Scalarwise) => "ms-radmm-scalarwise",
        }
    }

    fn solve(&self, problem: &Problem, stop: &Stop, observer: Observer<'_>) -> Result<Solution> {
        run_iterations(problem, stop, observer, || {
            let dual = match self.form {
                Form::Gram => Dual::Gram { residual: None },
                Form::Scalarwise => Dual::Scalarwise(DualVariables::new(problem)?),
            };
            let (parameters, cost) = (self.select_parameters(problem)?, self.count_cost(problem));
            Ok(MsRadmmState { dual, ..MsRadmmState::new(Cow::Borrowed(problem), parameters, cost) })
        })
    }
}

/// The state for the update of w = Hᵀλ.
enum Dual<'a> {
    Gram { residual: Option<Mat<f64>> },
    Scalarwise(DualVariables<'a>),
}

pub(super) struct MsRadmmState<'a> {
    problem: Cow<'a, Problem>,
    parameters: Parameters,

    cost: Cost,
    x: Mat<f64>,
    w: Mat<f64>,
    w_previous: Mat<f64>,
    dual: Dual<'a>,
}

impl<'a> MsRadmmState<'a> {
    /// The Gram form at x = w = 0.
    pub fn new(problem: Cow<'a, Problem>, parameters: Parameters, cost: Cost) -> Self {
        let [x, w, w_previous] = [(); 3].map(|()| problem.create_zero_weights());
        Self { problem, parameters, cost, x, w, w_previous, dual: Dual::Gram { residual: None } }
    }
}

impl Iteration for MsRadmmState<'_> {
    fn step(&mut self) -> Result<bool> {
        let Parameters { ref steps, theta, .. } = self.parameters;
        let (folded, unfolded) = self.parameters.split_ridge(&self.problem);
        for l in 0..self.x.ncols() {
            let duals = self.w.col_as_slice(l).iter().zip(self.w_previous.col_as_slice(l));
            for ((x, step), (w, w_previous)) in self.x.col_as_slice_mut(l).iter_mut().zip(steps).zip(duals) {
                *x -= step * (unfolded * *x + w + theta * (w - w_previous));
            }
        }

        let delta = self.parameters.delta;
        self.w_previous.copy_from(&self.w);
        match &mut self.dual {
            Dual::Gram { residual } => {
                let residual = residual.insert(self.problem.compute_residual(&self.x));
                update_axpby(&mut self.w, 1.0 - delta, delta, residual);
                update_axpby(&mut self.w, 1.0, delta * folded, &self.x);
            }
            Dual::Scalarwise(dual_variables) => self.w = dual_variables.update_duals(&self.x, delta, folded),
        }
        Ok(true)
    }

    fn weights(&self) -> &Mat<f64> {
        &self.x
    }

    fn gradient(&self) -> Option<Mat<f64>> {
        let Dual::Gram { residual } = &self.dual else { return None };
        let mut gradient = residual.clone()?;
        update_axpby(&mut gradient, 1.0, self.problem.gamma_squared(), &self.x);
        Some(gradient)
    }

    fn cost(&self) -> Cost {
        self.cost
    }
}
