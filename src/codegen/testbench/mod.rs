//! The self-checking testbench. A host drives the clocked model, every cycle's ports are recorded as
//! vectors, and the testbench replays them against the RTL.

mod ports;
mod stimulus;
pub mod vectors;

use askama::Template;

pub use crate::model::{Host, Recorder, Stalls};
pub(crate) use ports::list_top_ports;
pub use stimulus::{Action, StimulusGenerator};
pub use vectors::Vectors;

use crate::codegen::rtl::Module;
use crate::design::{Bus, Design, registers};
use crate::model::{Inputs, Outputs, Port};

/// A port, and its position in a packed word.
struct Field {
    name: &'static str,
    bits: u32,
    low: u32,
}

fn locate_fields(ports: &[Port]) -> Vec<Field> {
    let low = |index: usize| ports[index + 1..].iter().map(|port| port.bits).sum();
    ports
        .iter()
        .enumerate()
        .map(|(index, port)| Field { name: port.name, bits: port.bits, low: low(index) })
        .collect()
}

#[derive(Template)]
#[template(path = "testbench.v", escape = "none")]
struct Testbench<'a> {
    design: &'a Design,
    inputs: Vec<Field>,
    outputs: Vec<Field>,
    core_ports: Vec<Port>,
}

/// Returns the testbench of a design.
pub fn render_testbench(design: &Design) -> Module {
    let testbench = Testbench {
        design,
        inputs: locate_fields(Inputs::PORTS),
        outputs: locate_fields(Outputs::list_ports(design)),
        core_ports: list_top_ports(design).concat(),
    };
    Module { name: format!("{}_tb", design.spec().name), text: format!("{testbench}\n") }
}

/// Returns the vector file of the testbench's default job.
pub fn self_test_vectors(design: &Design) -> Vec<u8> {
    let vectors = StimulusGenerator::run_self_test(design, Vectors::new(design, Vec::new()));
    vectors.finish().expect("writing to memory cannot fail")
}
