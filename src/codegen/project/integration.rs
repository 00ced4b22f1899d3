//! The output directory's `integration/`: a LiteX wrapper, a CMSIS-SVD file, and scripts for Vivado and Quartus.
//! The only text of the user's in them is the core's name, which is an identifier.

mod svd;

use askama::Template;

use super::file::{GeneratedFile, NOTICE};
use crate::codegen::testbench::list_top_ports;
use crate::design::{Bus, Design, registers};
use crate::model::Port;

#[derive(Template)]
#[template(path = "integration/litex.py.jinja", escape = "none")]
struct LitexWrapper<'a> {
    name: &'a str,
    bus: Bus,
    rtl: &'a [GeneratedFile],
    /// The outputs that belong to no bus.
    pins: Vec<&'static str>,
}

#[derive(Template)]
#[template(path = "integration/project.tcl", escape = "none")]
struct VendorProject<'a> {
    name: &'a str,
    rtl: &'a [GeneratedFile],
    ports: Vec<Port>,
}

pub(super) fn generate_files(design: &Design, rtl: &[GeneratedFile]) -> Vec<GeneratedFile> {
    let (name, bus) = (&design.spec().name, design.spec().bus);
    let [inputs, outputs] = list_top_ports(design);
    let is_pin = |name: &&str| !name.starts_with("s_") && !name.starts_with("m_");
    let pins = outputs.iter().map(|port| port.name).filter(is_pin).collect();
    let scripts = [
        (&*format!("{name}_litex.py"), &*LitexWrapper { name, bus, rtl, pins }.to_string()),
        ("project.tcl", &VendorProject { name, rtl, ports: [inputs, outputs].concat() }.to_string()),
        ("vivado.tcl", include_str!("../../../templates/integration/vivado.tcl")),
        ("quartus.tcl", include_str!("../../../templates/integration/quartus.tcl")),
    ]
    .map(|(file_name, text)| {
        GeneratedFile::new(format!("integration/{file_name}"), format!("# {NOTICE}\n{}\n", text.trim_end()))
    });
    let svd = GeneratedFile::new(format!("integration/{name}.svd"), svd::render_device(design));
    scripts.into_iter().chain([svd]).collect()
}
