//! The output directory that `gen` writes. It works after being moved, and without this tool.
//!
//! ```
//! use relm_hw::design::{Design, DesignOptions};
//! use relm_hw::codegen::project;
//!
//! let options = DesignOptions { inputs: Some(4), outputs: Some(3), pes: Some(4), hidden: Some(16), ..Default::default() };
//! let directory = tempfile::tempdir()?;
//! project::write_project(directory.path(), &project::generate_project(&Design::new(&options)?, None))?;
//! assert!(directory.path().join("rtl/relm.v").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod datasheet;
mod defines;
mod driver;
mod example;
mod file;
mod fusesoc;
mod integration;
mod python;
mod timing;
mod write;

use askama::Template;

pub use file::GeneratedFile;
pub use timing::Timing;
pub use write::write_project;

use crate::codegen::{board, rtl, testbench};
use crate::data::Schema;
use crate::design::Design;
use crate::formats::DesignFile;
use crate::microcode::Program;
use file::DESIGN_FILE;

/// Verilator's options for the testbench, in the generated Makefile and in `sim`.
pub(crate) const VERILATOR_FLAGS: &str = "--binary --timing -O3 --x-assign unique --x-initial unique";

#[derive(Template)]
#[template(path = "Makefile", escape = "none")]
struct Makefile<'a> {
    name: &'a str,
    rtl: &'a [GeneratedFile],
    verilator_flags: &'a str,
    has_board: bool,
}

/// The core's Verilog.
pub fn generate_rtl_files(design: &Design) -> Vec<GeneratedFile> {
    rtl::generate_modules(design)
        .into_iter()
        .map(|module| GeneratedFile::new(format!("rtl/{}", module.get_file_name()), module.text))
        .collect()
}

/// The testbench's Verilog.
pub fn generate_testbench_file(design: &Design) -> GeneratedFile {
    let module = testbench::render_testbench(design);
    GeneratedFile::new(format!("tb/{}", module.get_file_name()), module.text)
}

/// Every file of the output directory. The schema, if there is one, gives the driver its scaling and labels.
pub fn generate_project(design: &Design, schema: Option<&Schema>) -> Vec<GeneratedFile> {
    let rtl = generate_rtl_files(design);
    let board = design.spec().board.as_ref();
    let others = [
        generate_testbench_file(design),
        GeneratedFile::new("tb/vectors.hex", testbench::self_test_vectors(design)),
        GeneratedFile::new(
            "Makefile",
            format!(
                "{}\n",
                Makefile {
                    name: &design.spec().name,
                    rtl: &rtl,
                    verilator_flags: VERILATOR_FLAGS,
                    has_board: board.is_some()
                }
            ),
        ),
        GeneratedFile::new(DESIGN_FILE, DesignFile::new(design, schema).to_toml()),
        GeneratedFile::new("program.txt", Program::new(design).to_string()),
        datasheet::generate_file(design, schema.is_some()),
        fusesoc::generate_file(design, &rtl),
    ];
    let integration = integration::generate_files(design, &rtl);
    let board_files = board.into_iter().flat_map(|board| board::generate_files(design, board));
    let board_files = board_files.map(|(path, text)| GeneratedFile::new(path, text));
    let mut files = Vec::from_iter(rtl.into_iter().chain(others).chain(integration).chain(board_files));
    files.extend(driver::generate_files(design, schema));
    files.extend(python::generate_files(design, schema, &files));
    files
}
