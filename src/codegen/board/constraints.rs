//! The pin and clock constraints.

use askama::Template;

use crate::design::{BoardDescription, Family};

struct Pin<'a> {
    port: String,
    site: &'a str,
    /// The level that a resistor should hold while nothing drives the input.
    idle_level: Option<bool>,
}

#[derive(Template)]
#[template(path = "board/pins.lpf", escape = "none")]
struct Lpf<'a> {
    description: &'a BoardDescription,
    pins: Vec<Pin<'a>>,
}

#[derive(Template)]
#[template(path = "board/pins.pcf", escape = "none")]
struct Pcf<'a> {
    description: &'a BoardDescription,
    pins: Vec<Pin<'a>>,
}

/// Returns the file's path and text.
pub(super) fn generate_file(description: &BoardDescription) -> (&'static str, String) {
    let sites = &description.pins;
    let ports = [
        ("oscillator", Some(&sites.oscillator), None),
        ("uart_rx", Some(&sites.uart_rx), Some(true)),
        ("uart_tx", Some(&sites.uart_tx), None),
        ("reset_button", sites.reset_button.as_ref(), Some(sites.reset_button_active_low)),
    ];
    // nextpnr names a vector of one bit without its index.
    let get_led_port =
        |index| if sites.leds.len() == 1 { "leds".to_owned() } else { format!("leds[{index}]") };
    let leds = sites.leds.iter().enumerate();
    let pins = ports
        .into_iter()
        .filter_map(|(port, site, idle_level)| Some(Pin { port: port.to_owned(), site: site?, idle_level }))
        .chain(leds.map(|(index, site)| Pin { port: get_led_port(index), site, idle_level: None }))
        .collect();
    if description.device.get_family() == Family::Ecp5 {
        ("board/pins.lpf", format!("{}\n", Lpf { description, pins }))
    } else {
        ("board/pins.pcf", format!("{}\n", Pcf { description, pins }))
    }
}
