//! The rules for the weight of the previous direction in the next one.

use super::compute_dot_product;

/// A rule for the factor β in d ← −g + βd. Below, y is the change in the gradient g.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// FR: gᵀg / g_prevᵀg_prev.
    FletcherReeves,
    /// PRP: gᵀy / g_prevᵀg_prev.
    PolakRibierePolyak,
    /// HS: gᵀy / dᵀy.
    HestenesStiefel,
    /// DY: gᵀg / dᵀy.
    DaiYuan,
    /// max(0, min(PRP, FR)).
    TouatiAhmed,
    /// max(−FR, min(PRP, FR)).
    GilbertNocedal,
    /// max(0, min(DY, HS)).
    DaiYuanHestenesStiefel,
}

impl Rule {
    /// All seven.
    pub const ALL: [Self; 7] = [
        Self::FletcherReeves,
        Self::PolakRibierePolyak,
        Self::HestenesStiefel,
        Self::DaiYuan,
        Self::TouatiAhmed,
        Self::GilbertNocedal,
        Self::DaiYuanHestenesStiefel,
    ];

    /// β, after a step along `direction` took the gradient from `previous` to `gradient`.
    pub fn compute_beta(self, gradient: &[f64], previous: &[f64], direction: &[f64]) -> f64 {
        let (squared, previous_squared) =
            (compute_dot_product(gradient, gradient), compute_dot_product(previous, previous));
        let dot_change = |v: &[f64]| compute_dot_product(v, gradient) - compute_dot_product(v, previous);
        let fr = squared / previous_squared;
        let prp = || dot_change(gradient) / previous_squared;
        let hs = || dot_change(gradient) / dot_change(direction);
        let dy = || squared / dot_change(direction);
        match self {
            Self::FletcherReeves => fr,
            Self::PolakRibierePolyak => prp(),
            Self::HestenesStiefel => hs(),
            Self::DaiYuan => dy(),
            Self::TouatiAhmed => prp().min(fr).max(0.0),
            Self::GilbertNocedal => prp().min(fr).max(-fr),
            Self::DaiYuanHestenesStiefel => dy().min(hs()).max(0.0),
        }
    }
}
