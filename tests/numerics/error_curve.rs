//! The fixed-point iteration is MS-RADMM: its error falls at the rate of float64's with the documented parameters.

use relm_hw::design::widths::TOLERANCE_FRACTION;
use relm_hw::reference::solvers::{MsRadmm, Parameters, Problem, Solver, Stop};
use relm_hw::training::build_exact_problem;

use super::*;

/// Returns the parameters of src/microcode/program/iteration.rs at preconditioner rank 0.
fn compute_parameters(problem: &Problem, theta: f64) -> Parameters {
    let (nodes, gamma_squared) = (0..problem.shape().features, problem.gamma_squared());
    let get_element = |i: usize, j: usize| problem.gram()[(i, j)] + if i == j { gamma_squared } else { 0.0 };
    // The step size is proportional to 1 / τ. Equilibration changes τ little, because the diagonal is nearly constant.
    let row_sums: Vec<f64> =
        nodes.clone().map(|i| nodes.clone().map(|j| get_element(i, j).abs()).sum()).collect();
    let geometric_mean = (row_sums.iter().map(|sum| sum.ln()).sum::<f64>() / nodes.len() as f64).exp();
    let gain = 3.45 / (1.0 + 2.0 * theta);
    let delta = 2.4 * (gain * gamma_squared / geometric_mean).sqrt();
    let steps = row_sums.iter().map(|sum| gain * (1.0 - delta / 2.0) / (delta * sum)).collect();
    Parameters { steps, delta, theta, fold_ridge: true }
}

#[test]
fn the_error_follows_float64_at_the_papers_theta_and_the_default() {
    for theta in [1.0, 0.25] {
        let keys = format!("preconditioner_rank = 0, tolerance = 1e-3, theta = {theta:?}");
        let (mut core, _) =
            TrainingJob::new(Dataset::generate_waveform(1000, 1, 3), &parse_design_options(&keys))
                .unwrap()
                .fit_core(&mut |_| {})
                .unwrap();
        let problem = build_exact_problem(&core).unwrap();
        let solver = MsRadmm::with(compute_parameters(&problem, theta));
        // Each tolerance stops the core at another point of its error curve.
        for tolerance in [0.1, 0.03, 0.01, 0.003, 0.001] {
            core.settings.tolerance = (tolerance * f64::from(1 << TOLERANCE_FRACTION)).round() as u32;
            let result = core.solve();
            assert_eq!(result.outcome, Outcome::Converged);
            let error = compute_solver_error(&core).unwrap();
            let stop = Stop::new(error, 10_000).against(problem.closed_form().unwrap());
            let float_iterations = solver.solve(&problem, &stop, &mut |_, _| {}).unwrap().iterations;
            let ratio = f64::from(result.iterations) / float_iterations as f64;
            println!(
                "theta {theta}: error {error:.1e} in {} iterations, float64 {float_iterations}",
                result.iterations
            );
            assert!(
                result.iterations > 50 && (0.8..1.25).contains(&ratio),
                "theta {theta}, {tolerance}: {ratio}"
            );
        }
    }
}
