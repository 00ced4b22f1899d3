//! A line search for the strong Wolfe conditions: expand until a minimum is bracketed, then narrow by
//! cubic interpolation.

use super::{Objective, Point, add_scaled, compute_dot_product};

/// The fraction of the decrease predicted by the slope that a step must achieve.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// The fraction of the slope that may remain. Fletcher-Reeves needs less than ½ to keep descending.
const CURVATURE: f64 = 0.1;
const MAX_TRIAL_COUNT: usize = 60;
const EXPANSION_FACTOR: f64 = 4.0;

/// The function value and slope along the line, at one step length.
#[derive(Clone, Copy)]
struct Trial {
    length: f64,
    value: f64,
    slope: f64,
}

/// Returns a point that meets both conditions, or failing that the lowest that meets the first.
pub(super) fn search_line(
    objective: &(impl Objective + ?Sized),
    from: &Point,
    direction: &[f64],
    guess: f64,
) -> Option<Point> {
    let origin =
        Trial { length: 0.0, value: from.value, slope: compute_dot_product(direction, &from.gradient) };
    let (mut low, mut high, mut best_point) = (origin, None, None);
    let mut length = guess;
    for _ in 0..MAX_TRIAL_COUNT {
        let mut x = from.x.clone();
        add_scaled(&mut x, length, direction);
        let point = Point::evaluate(objective, x);
        let trial =
            Trial { length, value: point.value, slope: compute_dot_product(direction, &point.gradient) };

        let is_lower = trial.value.is_finite()
            && trial.slope.is_finite()
            && trial.value <= origin.value + SUFFICIENT_DECREASE * length * origin.slope
            && trial.value < low.value;
        if !is_lower {
            high = Some(trial);
        } else if trial.slope.abs() <= -CURVATURE * origin.slope {
            return Some(point);
        } else {
            if trial.slope * (trial.length - low.length) > 0.0 {
                high = Some(low);
            }
            (low, best_point) = (trial, Some(point));
        }
        length = high.map_or(EXPANSION_FACTOR * length, |high| interpolate_cubic(low, high));
    }
    best_point
}

/// The minimum of the cubic through both ends, clamped away from them so that the bracket always shrinks.
fn interpolate_cubic(low: Trial, high: Trial) -> f64 {
    let span = high.length - low.length;
    let curvature_term = low.slope + high.slope - 3.0 * (high.value - low.value) / span;
    let root = (curvature_term * curvature_term - low.slope * high.slope).sqrt().copysign(span);
    let fraction = 1.0 - (high.slope + root - curvature_term) / (high.slope - low.slope + 2.0 * root);
    low.length + span * if fraction.is_finite() { fraction.clamp(0.05, 0.9) } else { 0.25 }
}
