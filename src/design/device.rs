//! The FPGAs that cores are estimated and synthesized for.

use std::fmt;

use itertools::izip;
use serde::{Deserialize, Serialize};

use super::Resources;
use crate::support::error::{Shortage, ToolError};

/// An FPGA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Device {
    /// Lattice LFE5U-25F
    #[serde(rename = "ecp5-25k")]
    Ecp5_25k,
    /// Lattice LFE5U-45F
    #[serde(rename = "ecp5-45k")]
    Ecp5_45k,
    /// Lattice LFE5U-85F
    #[default]
    #[serde(rename = "ecp5-85k")]
    Ecp5_85k,
    /// Lattice iCE40 UltraPlus 5K
    #[serde(rename = "ice40-up5k")]
    Ice40Up5k,
    /// AMD 7 series, with the capacity of an Artix-7 XC7A100T
    #[serde(rename = "xc7")]
    Xc7,
}

/// Devices that share a cell library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Lattice ECP5.
    Ecp5,
    /// Lattice iCE40.
    Ice40,
    /// AMD 7 series.
    Xc7,
}

impl Family {
    /// The Yosys command that synthesizes for it. Old releases need -abc9 to map as well as new ones do by default.
    pub(crate) fn get_yosys_flow(self) -> &'static str {
        match self {
            Self::Ecp5 => "synth_ecp5 -abc9",
            // Eight cells share a clock enable, so rarely used enables leave a full device unplaceable.
            Self::Ice40 => "synth_ice40 -dsp -dffe_min_ce_use 4",
            Self::Xc7 => "synth_xilinx -abc9 -flatten -noiopad",
        }
    }
}

impl Device {
    /// Every device.
    pub const ALL: [Self; 5] = [Self::Ecp5_25k, Self::Ecp5_45k, Self::Ecp5_85k, Self::Ice40Up5k, Self::Xc7];

    /// The name in `--device` and in JSON.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Ecp5_25k => "ecp5-25k",
            Self::Ecp5_45k => "ecp5-45k",
            Self::Ecp5_85k => "ecp5-85k",
            Self::Ice40Up5k => "ice40-up5k",
            Self::Xc7 => "xc7",
        }
    }

    /// The vendor and the part.
    pub(crate) fn get_part_description(self) -> &'static str {
        match self {
            Self::Ecp5_25k => "Lattice LFE5U-25F",
            Self::Ecp5_45k => "Lattice LFE5U-45F",
            Self::Ecp5_85k => "Lattice LFE5U-85F",
            Self::Ice40Up5k => "Lattice iCE40 UltraPlus 5K",
            Self::Xc7 => "AMD 7 series, with the capacity of an Artix-7 XC7A100T",
        }
    }

    /// The device's family.
    pub fn get_family(self) -> Family {
        match self {
            Self::Ecp5_25k | Self::Ecp5_45k | Self::Ecp5_85k => Family::Ecp5,
            Self::Ice40Up5k => Family::Ice40,
            Self::Xc7 => Family::Xc7,
        }
    }

    /// The speed grades, the slowest first. Empty if the device has only one.
    pub(crate) fn get_speed_grades(self) -> &'static [u8] {
        match self.get_family() {
            Family::Ecp5 => &[6, 7, 8],
            Family::Ice40 => &[],
            Family::Xc7 => &[1, 2, 3],
        }
    }

    /// Returns `grade` if the device has it, and by default the slowest. `None` for a device that has only one.
    pub(crate) fn resolve_speed_grade(self, grade: Option<u8>) -> Result<Option<u8>, ToolError> {
        let (device, grades) = (self.get_name(), self.get_speed_grades());
        match (grade, grades) {
            (None, _) => Ok(grades.first().copied()),
            (Some(grade), _) if grades.contains(&grade) => Ok(Some(grade)),
            (Some(grade), &[slowest, .., fastest]) => {
                Err(ToolError::SpeedGradeOutOfRange { grade, device, slowest, fastest })
            }
            (Some(_), _) => Err(ToolError::SingleSpeedGrade { device }),
        }
    }

    /// The options that select the part in nextpnr. Empty for a device that it does not support.
    pub(crate) fn list_nextpnr_options(self, package: Option<&str>, speed_grade: Option<u8>) -> Vec<String> {
        let (size, default_package) = match self {
            Self::Ecp5_25k => ("--25k", "CABGA381"),
            Self::Ecp5_45k => ("--45k", "CABGA381"),
            Self::Ecp5_85k => ("--85k", "CABGA381"),
            Self::Ice40Up5k => ("--up5k", "sg48"),
            Self::Xc7 => return Vec::new(),
        };
        let part = [size, "--package", package.unwrap_or(default_package)].map(String::from);
        part.into_iter().chain(speed_grade.map(|grade| format!("--speed={grade}"))).collect()
    }

    /// The device's total resources.
    pub fn get_capacity(self) -> Resources {
        let (luts, ffs, multipliers, block_rams) = match self {
            Self::Ecp5_25k => (24_288, 24_288, 28, 56),
            Self::Ecp5_45k => (43_848, 43_848, 72, 108),
            Self::Ecp5_85k => (83_640, 83_640, 156, 208),
            Self::Ice40Up5k => (5_280, 5_280, 8, 30),
            Self::Xc7 => (63_400, 126_800, 240, 270),
        };
        Resources { luts, ffs, multipliers, block_rams }
    }

    /// The assumed clock of time estimates, and the default target of place and route. It is not measured.
    pub fn get_typical_mhz(self) -> f64 {
        match self.get_family() {
            Family::Ecp5 | Family::Xc7 => 125.0,
            Family::Ice40 => 24.0,
        }
    }

    /// Whether the device has enough of every resource.
    pub fn fits(self, required: &Resources) -> bool {
        self.list_shortages(required).is_empty()
    }

    /// The resources of which `required` exceeds the capacity.
    pub(crate) fn list_shortages(self, required: &Resources) -> Vec<Shortage> {
        izip!(Resources::NAMES, required.to_counts(), self.get_capacity().to_counts())
            .filter(|(_, required, available)| required > available)
            .map(|(resource, required, available)| Shortage { resource, required, available })
            .collect()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}
