//! The dividers with which a PLL makes a board's clock.

use itertools::iproduct;

use super::Family;

/// The largest relative difference between a PLL's output and the stated clock.
const MAX_RELATIVE_ERROR: f64 = 1e-4;
/// The middle of the ECP5's VCO range, 400 to 800 MHz.
const ECP5_VCO_MHZ: f64 = 600.0;

/// The settings of a PLL primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are the primitives' parameters")]
pub enum Pll {
    /// EHXPLLL, with feedback from its output.
    Ecp5 { clki_div: u32, clkfb_div: u32, clkop_div: u32 },
    /// SB_PLL40, with simple feedback.
    Ice40 { divr: u32, divf: u32, divq: u32, filter_range: u32 },
}

impl Pll {
    /// Returns the settings with the highest phase detector frequency, or `None` if none gives `output_mhz`.
    pub(super) fn find_settings(family: Family, input_mhz: f64, output_mhz: f64) -> Option<Self> {
        let is_output = |mhz: f64| (mhz / output_mhz - 1.0).abs() <= MAX_RELATIVE_ERROR;
        match family {
            Family::Ecp5 => iproduct!(1..=128, 1..=80).find_map(|(clki_div, clkfb_div)| {
                let detector_mhz = input_mhz / f64::from(clki_div);
                let clkop_div = (ECP5_VCO_MHZ / output_mhz).round() as u32;
                ((3.125..=400.0).contains(&detector_mhz)
                    && clkop_div <= 128
                    && (400.0..=800.0).contains(&(output_mhz * f64::from(clkop_div)))
                    && is_output(detector_mhz * f64::from(clkfb_div)))
                .then_some(Self::Ecp5 { clki_div, clkfb_div, clkop_div })
            }),
            Family::Ice40 => iproduct!(0..16, 0..128, 1..=6).find_map(|(divr, divf, divq)| {
                let detector_mhz = input_mhz / f64::from(divr + 1);
                let vco_mhz = detector_mhz * f64::from(divf + 1);
                let filter_limits = [17.0, 26.0, 44.0, 66.0, 101.0];
                let filter_range = 1 + filter_limits.partition_point(|&mhz| mhz <= detector_mhz) as u32;
                ((10.0..=133.0).contains(&detector_mhz)
                    && (533.0..=1066.0).contains(&vco_mhz)
                    && is_output(vco_mhz / f64::from(1 << divq)))
                .then_some(Self::Ice40 { divr, divf, divq, filter_range })
            }),
            Family::Xc7 => None,
        }
    }
}
