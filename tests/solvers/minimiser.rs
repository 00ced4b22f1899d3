//! The general minimiser, on standard functions with known minima.

use proptest::prelude::*;
use relm_hw::reference::minimise::{Limits, Method, Newton, Objective, Point, Rule, Search, minimise};

use crate::solvers::make_seeded_config;

type Function = fn(&[f64], &mut [f64]) -> f64;

fn evaluate_rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    let pair = |(x, gradient): (&[f64], &mut [f64])| {
        let (residual, offset) = (x[1] - x[0] * x[0], x[0] - 1.0);
        gradient.copy_from_slice(&[2.0 * offset - 400.0 * x[0] * residual, 200.0 * residual]);
        100.0 * residual * residual + offset * offset
    };
    x.chunks(2).zip(gradient.chunks_mut(2)).map(pair).sum()
}

fn evaluate_beale(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.fill(0.0);
    let term = |(constant, power): (f64, i32)| {
        let residual = constant - x[0] * (1.0 - x[1].powi(power));
        gradient[0] -= 2.0 * residual * (1.0 - x[1].powi(power));
        gradient[1] += 2.0 * residual * x[0] * f64::from(power) * x[1].powi(power - 1);
        residual * residual
    };
    [(1.5, 1), (2.25, 2), (2.625, 3)].map(term).iter().sum()
}

/// Its Hessian is singular at the minimum.
fn evaluate_powell(x: &[f64], gradient: &mut [f64]) -> f64 {
    let [a, b, c, d] = [x[0] + 10.0 * x[1], x[2] - x[3], x[1] - 2.0 * x[2], x[0] - x[3]];
    let (dc, dd) = (4.0 * c.powi(3), 40.0 * d.powi(3));
    gradient.copy_from_slice(&[2.0 * a + dd, 20.0 * a + dc, 10.0 * b - 2.0 * dc, -10.0 * b - dd]);
    a * a + 5.0 * b * b + c.powi(4) + 10.0 * d.powi(4)
}

/// Undefined below zero, which a long step reaches.
fn evaluate_barrier(x: &[f64], gradient: &mut [f64]) -> f64 {
    let term = |(x, slope): (&f64, &mut f64)| {
        *slope = 1.0 - 1.0 / x;
        x - x.ln() - 1.0
    };
    x.iter().zip(gradient).map(term).sum()
}

fn list_methods() -> impl Iterator<Item = Method> {
    let hybrids =
        |rule| [Newton::Simplified, Newton::Full].map(|newton| Method { rule, newton, ..Method::default() });
    Rule::ALL
        .into_iter()
        .flat_map(move |rule| hybrids(rule).into_iter().chain([Method::conjugate_gradient(rule)]))
}

#[test]
fn every_method_finds_the_known_minima() {
    let cases = [
        ("Rosenbrock", evaluate_rosenbrock as Function, vec![-1.2, 1.0], vec![1.0; 2], 1e-5),
        (
            "extended Rosenbrock",
            evaluate_rosenbrock,
            (0..20).map(|i| f64::from(i).cos()).collect(),
            vec![1.0; 20],
            1e-5,
        ),
        ("Beale", evaluate_beale, vec![1.0, 1.0], vec![3.0, 0.5], 1e-5),
        ("Powell", evaluate_powell, vec![3.0, -1.0, 0.0, 1.0], vec![0.0; 4], 1e-2),
        ("barrier", evaluate_barrier, vec![40.0, 0.01, 7.0], vec![1.0; 3], 1e-5),
    ];
    for (name, function, start, expected, tolerance) in cases {
        for method in list_methods() {
            let minimum = minimise(function, start.clone(), method, Limits::default()).unwrap();
            let distance =
                minimum.point.x.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(minimum.converged && distance < tolerance, "{name}, {method:?}: {minimum:?}");
        }
    }
}

#[test]
fn the_rules_follow_their_formulas() {
    let factors =
        |gradient: [f64; 2]| Rule::ALL.map(|rule| rule.compute_beta(&gradient, &[2.0, 0.0], &[-2.0, 2.0]));
    assert_eq!(factors([1.0, 3.0]), [2.5, 2.0, 1.0, 1.25, 2.0, 2.0, 1.0]);
    assert_eq!(factors([-1.0, 1.0]), [0.5, 1.0, 0.5, 0.25, 0.5, 0.5, 0.25]);
    assert_eq!(factors([0.5, 0.0]), [0.0625, -0.1875, -0.25, 0.25 / 3.0, 0.0, -0.0625, 0.0]);
}

#[test]
fn a_cycle_is_n_conjugate_steps_then_the_newton_steps_then_steepest_descent() {
    for newton_steps in [0, 1, 3] {
        let method = Method { newton_steps, ..Method::conjugate_gradient(Rule::FletcherReeves) };
        let mut search = Search::new(evaluate_powell, vec![3.0, -1.0, 0.0, 1.0], method).unwrap();
        for step in 0..2 * (4 + newton_steps) {
            let from = search.point().clone();
            assert!(search.step());
            let displacement: Vec<_> =
                from.x.iter().zip(&search.point().x).map(|(from, to)| from - to).collect();
            let cosine = compute_dot_product(&displacement, &from.gradient)
                / (compute_dot_product(&displacement, &displacement).sqrt() * from.gradient_norm());
            assert_eq!(cosine > 1.0 - 1e-12, step % (4 + newton_steps) == 0, "step {step}: {cosine}");
        }
    }
}

#[test]
fn unbounded_and_inconsistent_objectives_do_not_converge() {
    let unbounded: Function = |x, gradient| {
        gradient[0] = 1.0;
        x[0]
    };
    let wrong_gradient: Function = |x, gradient| {
        gradient[0] = -2.0 * x[0];
        x[0] * x[0]
    };
    for function in [unbounded, wrong_gradient] {
        assert!(!minimise(function, vec![1.0], Method::default(), Limits::default()).unwrap().converged);
    }
    let undefined = minimise(evaluate_barrier, vec![-1.0], Method::default(), Limits::default());
    assert!(undefined.unwrap_err().to_string().contains("not finite at the starting point"));
}

fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

proptest! {
    #![proptest_config(make_seeded_config(256))]

    #[test]
    fn the_line_search_meets_the_strong_wolfe_conditions(x in [-3.0..3.0f64, -3.0..3.0], log10_guess in -9.0..6.0f64) {
        let from = Point::evaluate(&evaluate_rosenbrock, x.to_vec());
        let direction = [-from.gradient[0], -0.1 * from.gradient[1]];
        let to = evaluate_rosenbrock.line_search(&from, &direction, 10f64.powf(log10_guess)).unwrap();
        let displacement = [to.x[0] - x[0], to.x[1] - x[1]];
        prop_assert!(to.value <= from.value + 1e-4 * compute_dot_product(&displacement, &from.gradient));
        prop_assert!(compute_dot_product(&direction, &to.gradient).abs() <= -0.1 * compute_dot_product(&direction, &from.gradient));
    }
}
