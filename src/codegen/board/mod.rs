//! The files of `board/`: the top module and its serial bridge, the constraints, and the Makefile's targets.

mod constraints;

use askama::Template;
use itertools::Itertools;

use super::rtl::{HEADER, LIBRARY_PREFIX};
use crate::design::registers::Register;
use crate::design::{Board, BoardDescription, Design, Family, Pll};

/// The UP5K's pin that is the PLL's own pad. A PLL in use takes that pad over.
const UP5K_PLL_PIN: &str = "35";

macro_rules! library {
    ($($module:literal),+) => {
        [$(($module, include_str!(concat!("../../../hdl/board/", $module, ".v")))),+]
    };
}

const BRIDGE_MODULES: [(&str, &str); 7] = library![
    "reset_synchronizer",
    "uart_receiver",
    "uart_transmitter",
    "crc32",
    "request_decoder",
    "response_encoder",
    "bus_manager"
];

#[derive(Template)]
#[template(path = "board/top.v", escape = "none")]
struct Top<'a> {
    name: &'a str,
    design: &'a Design,
    board: &'a Board,
    description: &'a BoardDescription,
    status_index: u32,
    leds: Vec<&'static str>,
}

#[derive(Template)]
#[template(path = "board/pll.v", escape = "none")]
struct PllModule<'a> {
    name: &'a str,
    board: &'a Board,
    description: &'a BoardDescription,
    is_pll_pad: bool,
}

#[derive(Template)]
#[template(path = "board/board.mk", escape = "none")]
struct Targets<'a> {
    board: &'a Board,
    description: &'a BoardDescription,
    sources: Vec<&'a str>,
    pins_path: &'a str,
    is_ecp5: bool,
    family: &'static str,
    yosys_flow: &'static str,
    part: String,
}

/// Returns the signal of each LED.
fn list_led_signals(design: &Design, led_count: usize) -> Vec<&'static str> {
    let alarm = design.is_anomaly_detector().then_some("alarm");
    let signals = ["is_running"].into_iter().chain(alarm).chain(["is_connected", "traffic", "irq"]);
    signals.chain(std::iter::repeat("1'b0")).take(led_count).collect()
}

/// Returns the path and the text of each file.
pub(super) fn generate_files(design: &Design, board: &Board) -> Vec<(String, String)> {
    let (name, description, device) = (&design.spec().name, board.description(), board.get_device());
    let leds = list_led_signals(design, description.pins.leds.len());
    let top = Top { name, design, board, description, status_index: Register::Status as u32, leds };
    let pll = PllModule { name, board, description, is_pll_pad: description.pins.oscillator == UP5K_PLL_PIN };
    let modules = [("board", top.to_string()), ("pll", pll.to_string())]
        .into_iter()
        .chain(
            BRIDGE_MODULES.map(|(module, text)| (module, text.replace(LIBRARY_PREFIX, &format!("{name}_")))),
        )
        .map(|(module, text)| {
            (format!("board/{name}_{module}.v"), format!("{HEADER}\n{}\n", text.trim_end()))
        })
        .collect_vec();

    let (pins_path, pins) = constraints::generate_file(description);
    let is_ecp5 = device.get_family() == Family::Ecp5;
    let speed_grade = board.get_speed_grade(design.spec().speed_grade);
    let targets = Targets {
        board,
        description,
        sources: modules.iter().map(|(path, _)| path.as_str()).collect(),
        pins_path,
        is_ecp5,
        family: if is_ecp5 { "ecp5" } else { "ice40" },
        yosys_flow: device.get_family().get_yosys_flow(),
        part: device.list_nextpnr_options(Some(&description.package), speed_grade).join(" "),
    };
    let others = [
        ("board/board.mk", format!("{targets}\n")),
        (pins_path, pins),
        ("board/protocol.md", include_str!("../../../templates/board/protocol.md").to_owned()),
        ("board/simulation.cpp", include_str!("../../../sim/board.cpp").to_owned()),
    ];
    let timing_check = (!is_ecp5)
        .then(|| ("board/check_timing.py", include_str!("../../../sim/board_timing.py").to_owned()));
    let others = others.into_iter().chain(timing_check).map(|(path, text)| (path.to_owned(), text));
    modules.into_iter().chain(others).collect()
}
