//! The cycle of conjugate-gradient and Newton steps.

use std::collections::VecDeque;

use super::newton::StepRecord;
use super::{Newton, Objective, Point, Rule, add_scaled, compute_dot_product};
use crate::Result;
use crate::support::error::SolverError;

/// The maximum history length times the number of variables. Above 1,024 variables a Newton step therefore uses only
/// the latest steps of its cycle, and memory stays near 24 MB instead of growing as n².
const MAX_HISTORY_ENTRY_COUNT: usize = 1 << 20;

/// The choices that make one member of the CGNH family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// The conjugate-gradient rule.
    pub rule: Rule,
    /// The Newton direction.
    pub newton: Newton,
    /// Newton steps in a cycle: the paper's `NDsteps`.
    pub newton_steps: usize,
    /// Conjugate-gradient steps in a cycle, or `None` for as many as there are variables. Each cycle
    /// restarts from steepest descent.
    pub cycle: Option<usize>,
}

impl Method {
    /// Plain conjugate gradient, restarted every n steps.
    pub fn conjugate_gradient(rule: Rule) -> Self {
        Self { rule, newton_steps: 0, ..Self::default() }
    }
}

impl Default for Method {
    /// The paper's setting: DY-HS, and three simplified Newton steps.
    fn default() -> Self {
        Self { rule: Rule::DaiYuanHestenesStiefel, newton: Newton::Simplified, newton_steps: 3, cycle: None }
    }
}

/// A minimisation in progress.
#[derive(Clone, Debug)]
pub struct Search<F> {
    objective: F,
    method: Method,
    point: Point,
    /// The latest conjugate-gradient steps of this cycle.
    history: VecDeque<StepRecord>,
    max_history_length: usize,
    conjugate_steps: usize,
    newton_steps: usize,
    /// Where this cycle's conjugate-gradient steps ended.
    end: Vec<f64>,
    /// gᵀΔx of the last step, which sets the initial length of the next one.
    last_descent: Option<f64>,
}

impl<F: Objective> Search<F> {
    /// Begins at `start`, where the value and the gradient must be finite.
    pub fn new(objective: F, start: Vec<f64>, method: Method) -> Result<Self> {
        if start.is_empty() || method.cycle == Some(0) {
            return Err(SolverError::EmptyMinimization.into());
        }
        let point = Point::evaluate(&objective, start);
        if !(point.value.is_finite() && point.gradient_norm().is_finite()) {
            return Err(SolverError::NonFiniteStart.into());
        }
        Ok(Self {
            objective,
            method,
            point,
            history: VecDeque::new(),
            max_history_length: 0,
            conjugate_steps: 0,
            newton_steps: 0,
            end: Vec::new(),
            last_descent: None,
        })
    }

    /// The latest point.
    pub fn point(&self) -> &Point {
        &self.point
    }

    /// The peak number of length-n vectors in the history.
    pub(crate) fn max_stored_vector_count(&self) -> usize {
        3 * self.max_history_length
    }

    /// Takes one step of either kind. A direction that leads to no lower point restarts the cycle.
    /// Returns false, without moving, if even steepest descent leads to none.
    pub fn step(&mut self) -> bool {
        let stepped = if self.conjugate_steps < self.method.cycle.unwrap_or(self.point.x.len()) {
            self.take_conjugate_step()
        } else {
            self.newton_steps < self.method.newton_steps && self.take_newton_step()
        };
        stepped || {
            self.history.clear();
            (self.conjugate_steps, self.newton_steps, self.last_descent) = (0, 0, None);
            self.take_conjugate_step()
        }
    }

    fn take_conjugate_step(&mut self) -> bool {
        let gradient = &self.point.gradient;
        let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        if let Some(last) = self.history.back() {
            let factor = self.method.rule.compute_beta(gradient, &last.point.gradient, &last.direction);
            add_scaled(&mut direction, factor, &last.direction);
        }
        let Some(point) = self.search_along(&direction) else { return false };

        let capacity =
            if self.method.newton_steps == 0 { 1 } else { MAX_HISTORY_ENTRY_COUNT.div_ceil(direction.len()) };
        if self.history.len() == capacity {
            self.history.pop_front();
        }
        self.history.push_back(StepRecord { point, direction });
        self.max_history_length = self.max_history_length.max(self.history.len());
        self.conjugate_steps += 1;
        true
    }

    fn take_newton_step(&mut self) -> bool {
        if self.newton_steps == 0 {
            self.end.clone_from(&self.point.x);
        }
        self.newton_steps += 1;
        let direction = self.method.newton.compute_direction(&self.history, &self.end, &self.point.gradient);
        self.search_along(&direction).is_some()
    }

    /// Moves to the line search's result, and returns the previous point.
    fn search_along(&mut self, direction: &[f64]) -> Option<Point> {
        let slope = compute_dot_product(direction, &self.point.gradient);
        if !(slope.is_finite() && slope < 0.0) {
            return None;
        }
        let squared_length = compute_dot_product(direction, direction);
        let guess = self.last_descent.map_or(squared_length.sqrt().recip(), |descent| descent / slope);
        let next = self.objective.line_search(&self.point, direction, guess)?;
        let mut displacement = next.x.clone();
        add_scaled(&mut displacement, -1.0, &self.point.x);
        self.last_descent =
            Some(compute_dot_product(&displacement, &self.point.gradient)).filter(|descent| *descent < 0.0);
        Some(std::mem::replace(&mut self.point, next))
    }
}
