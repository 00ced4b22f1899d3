//! Newton directions from the points that conjugate gradient has visited.
//!
//! Near a minimum the Hessian takes x_end − x_i to g_end − g_i. So writing the current gradient as
//! Σ z_i g_i gives the Hessian's inverse times it, without the Hessian.

use std::collections::VecDeque;

use super::{Point, add_scaled, compute_dot_product};

/// How the coefficients z are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Newton {
    /// Takes the g_i as orthogonal: z_i = g_iᵀg / g_iᵀg_i (the paper's equation 17).
    Simplified,
    /// Solves the triangular system Σ_{i≤k} z_i d_kᵀg_i = d_kᵀg (its equations 10, 12 and 15).
    Full,
}

/// One conjugate-gradient step: its starting point and direction.
#[derive(Clone, Debug)]
pub(super) struct StepRecord {
    pub point: Point,
    pub direction: Vec<f64>,
}

impl Newton {
    /// The direction at a point with this gradient, negated if it ascends (equation 18). `end` is the
    /// point after the last step of `history`.
    pub(super) fn compute_direction(
        self,
        history: &VecDeque<StepRecord>,
        end: &[f64],
        gradient: &[f64],
    ) -> Vec<f64> {
        let weights = match self {
            Self::Simplified => {
                let project = |g: &[f64]| compute_dot_product(g, gradient) / compute_dot_product(g, g);
                history.iter().map(|record| project(&record.point.gradient)).collect()
            }
            Self::Full => compute_full_weights(history, gradient),
        };
        let mut direction = vec![0.0; end.len()];
        for (record, weight) in history.iter().zip(weights) {
            for ((entry, end), x) in direction.iter_mut().zip(end).zip(&record.point.x) {
                *entry += weight * (end - x);
            }
        }
        if compute_dot_product(&direction, gradient) > 0.0 {
            direction.iter_mut().for_each(|entry| *entry = -*entry);
        }
        direction
    }
}

/// −z_i/(Σz − 1), with z by forward substitution.
fn compute_full_weights(history: &VecDeque<StepRecord>, gradient: &[f64]) -> Vec<f64> {
    let mut remainder = gradient.to_vec();
    let coefficient = |StepRecord { point, direction }: &StepRecord| {
        let z = compute_dot_product(direction, &remainder) / compute_dot_product(direction, &point.gradient);
        add_scaled(&mut remainder, -z, &point.gradient);
        z
    };
    let z: Vec<f64> = history.iter().map(coefficient).collect();
    let divisor = 1.0 - z.iter().sum::<f64>();
    z.iter().map(|z| z / divisor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Exact conjugate-gradient steps on ½(x₁² + 4x₂² + 9x₃²) span the space, so from any point the
    /// Newton direction must lead straight to the origin.
    #[test]
    fn both_directions_are_newtons_on_a_quadratic() {
        let multiply_hessian = |x: &[f64]| vec![x[0], 4.0 * x[1], 9.0 * x[2]];
        let mut x = vec![3.0, -1.0, 0.5];
        let mut history = VecDeque::<StepRecord>::new();
        for _ in 0..3 {
            let gradient = multiply_hessian(&x);
            let mut direction: Vec<_> = gradient.iter().map(|g| -g).collect();
            if let Some(last) = history.back() {
                let beta = compute_dot_product(&gradient, &gradient) / last.point.gradient_norm().powi(2);
                add_scaled(&mut direction, beta, &last.direction);
            }
            let length = -compute_dot_product(&gradient, &direction)
                / compute_dot_product(&direction, &multiply_hessian(&direction));
            let point = Point { x: x.clone(), value: 0.0, gradient };
            add_scaled(&mut x, length, &direction);
            history.push_back(StepRecord { point, direction });
        }

        let position = [0.2, 0.3, -0.1];
        for newton in [Newton::Simplified, Newton::Full] {
            let direction = newton.compute_direction(&history, &x, &multiply_hessian(&position));
            let cosine = compute_dot_product(&direction, &position)
                / (compute_dot_product(&direction, &direction) * compute_dot_product(&position, &position))
                    .sqrt();
            assert!((cosine + 1.0).abs() < 1e-12, "{newton:?}: {cosine}");
        }
    }
}
