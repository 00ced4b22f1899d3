//! The description of a board: its FPGA, clocks and pins.

use std::str::FromStr;
use std::sync::Arc;
use std::{fs, io};

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::pll::Pll;
use super::{Bus, DesignOptions, Device, Family};
use crate::support::error::BoardError;

const BUILT_IN: [&str; 3] = [
    include_str!("boards/ulx3s-25f.toml"),
    include_str!("boards/ulx3s-85f.toml"),
    include_str!("boards/icebreaker.toml"),
];
/// The bridge samples each bit near its middle, and takes eight cycles for a byte's CRC.
const MIN_CYCLES_PER_BIT: f64 = 8.0;
/// The largest relative error of the UART's bit time.
const MAX_BAUD_ERROR: f64 = 0.02;

/// A board file, such as boards/icebreaker.toml.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoardDescription {
    /// The name in messages and comments.
    pub name: String,
    /// The FPGA.
    pub device: Device,
    /// Its package, as nextpnr names it.
    pub package: String,
    /// Its speed grade; by default the slowest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed_grade: Option<u8>,
    /// The board, as openFPGALoader names it.
    pub programmer: String,
    /// The frequency at the oscillator's pin.
    pub oscillator_mhz: f64,
    /// The frequency of the core.
    pub clock_mhz: f64,
    /// The UART's bits per second.
    pub baud_rate: u32,
    /// The pins.
    pub pins: Pins,
}

/// The FPGA's pins, all at 3.3 V.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    /// The clock input.
    pub oscillator: String,
    /// The line from the host.
    pub uart_rx: String,
    /// The line to the host.
    pub uart_tx: String,
    /// A button that resets the core and the bridge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_button: Option<String>,
    /// Whether pressing it drives the pin low.
    #[serde(default)]
    pub reset_button_active_low: bool,
    /// The status LEDs.
    #[serde(default)]
    pub leds: Vec<String>,
    /// Whether a low pin lights its LED.
    #[serde(default)]
    pub leds_active_low: bool,
}

/// A validated board. It is parsed from a built-in name or the path of a board file, and is stored as that name or
/// as the whole description, so a design file needs no other file.
#[derive(Clone, Debug, PartialEq)]
pub struct Board {
    description: Arc<BoardDescription>,
    pll: Pll,
}

impl Pins {
    fn list_all(&self) -> Vec<&String> {
        let required = [&self.oscillator, &self.uart_rx, &self.uart_tx];
        required.into_iter().chain(&self.reset_button).chain(&self.leds).collect()
    }
}

/// These values become words of a Makefile and of constraint files, in which they must have no other meaning.
fn check_word(key: &'static str, value: &str) -> Result<(), BoardError> {
    let is_valid = value.starts_with(|c: char| c.is_ascii_alphanumeric())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_valid { Ok(()) } else { Err(BoardError::InvalidWord { key, value: value.to_owned() }) }
}

impl Board {
    /// Validates a description.
    pub fn new(description: BoardDescription) -> Result<Self, BoardError> {
        let BoardDescription { device, speed_grade, oscillator_mhz, clock_mhz, baud_rate, .. } = description;
        check_word("name", &description.name)?;
        check_word("package", &description.package)?;
        check_word("programmer", &description.programmer)?;
        let pins = description.pins.list_all();
        pins.iter().try_for_each(|pin| check_word("pin", pin))?;
        if let Some(pin) = pins.into_iter().duplicates().next() {
            return Err(BoardError::DuplicatePin { pin: pin.clone() });
        }
        if device.get_family() == Family::Xc7 {
            return Err(BoardError::UnsupportedDevice { device: device.get_name() });
        }
        device.resolve_speed_grade(speed_grade).map_err(Box::new)?;
        let pll = Pll::find_settings(device.get_family(), oscillator_mhz, clock_mhz)
            .ok_or(BoardError::UnreachableClock { oscillator_mhz, clock_mhz })?;
        let bit_cycles = 1e6 * clock_mhz / f64::from(baud_rate);
        if bit_cycles.round() < MIN_CYCLES_PER_BIT
            || !(0.0..=MAX_BAUD_ERROR).contains(&(bit_cycles.round() / bit_cycles - 1.0).abs())
        {
            return Err(BoardError::UnreachableBaudRate { baud_rate, clock_mhz });
        }
        Ok(Self { description: Arc::new(description), pll })
    }

    /// Returns the built-in boards.
    pub fn list_built_in() -> [Self; BUILT_IN.len()] {
        BUILT_IN.map(|text| Self::from_toml(text).expect("the built-in boards are valid"))
    }

    fn from_toml(text: &str) -> Result<Self, BoardError> {
        Self::new(toml::from_str(text).map_err(Box::new)?)
    }

    fn find_built_in(name: &str) -> Result<Self, BoardError> {
        let boards = Self::list_built_in();
        boards.iter().find(|board| board.description.name == name).cloned().ok_or_else(|| {
            let built_in_names = boards.iter().map(|board| &board.description.name).join(", ");
            BoardError::UnknownName { name: name.to_owned(), built_in_names }
        })
    }

    /// Returns the board of `options`, if the other options allow it.
    pub fn from_options(options: &DesignOptions) -> Result<Option<Self>, BoardError> {
        let Some(board) = &options.board else { return Ok(None) };
        if options.bus == Some(Bus::Wishbone) {
            return Err(BoardError::NeedsAxi);
        }
        board.get_device().resolve_speed_grade(options.speed_grade).map_err(Box::new)?;
        if let Some((requested, actual)) = options.speed_grade.zip(board.description.speed_grade)
            && requested != actual
        {
            return Err(BoardError::OtherSpeedGrade {
                requested,
                actual,
                board: board.description.name.clone(),
            });
        }
        Ok(Some(board.clone()))
    }

    /// The board file's contents.
    pub fn description(&self) -> &BoardDescription {
        &self.description
    }

    /// Returns the FPGA.
    pub fn get_device(&self) -> Device {
        self.description.device
    }

    /// Returns `requested`, or else the board's speed grade, or else the slowest. `None` if the device has only one.
    pub fn get_speed_grade(&self, requested: Option<u8>) -> Option<u8> {
        self.get_device().resolve_speed_grade(requested.or(self.description.speed_grade)).ok().flatten()
    }

    /// Returns the settings of the PLL.
    pub fn get_pll(&self) -> Pll {
        self.pll
    }

    /// Returns the clock cycles in one bit of the UART.
    pub fn count_cycles_per_bit(&self) -> u32 {
        (1e6 * self.description.clock_mhz / f64::from(self.description.baud_rate)).round() as u32
    }
}

impl FromStr for Board {
    type Err = BoardError;

    fn from_str(name_or_path: &str) -> Result<Self, BoardError> {
        Self::find_built_in(name_or_path).or_else(|unknown_name| match fs::read_to_string(name_or_path) {
            Ok(text) => Self::from_toml(&text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown_name),
            Err(source) => Err(BoardError::Read { source }),
        })
    }
}

impl Serialize for Board {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if Self::list_built_in().contains(self) {
            self.description.name.serialize(serializer)
        } else {
            self.description().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Board {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(name) => Self::find_built_in(&name),
            table => Self::new(table.try_into().map_err(de::Error::custom)?),
        }
        .map_err(de::Error::custom)
    }
}
