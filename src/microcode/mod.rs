//! The program that a core's sequencer runs, and the interpreter that the models run it on.
//!
//! ```
//! use relm_hw::design::{Design, DesignOptions};
//! use relm_hw::microcode::Program;
//!
//! let options = DesignOptions { inputs: Some(4), outputs: Some(3), ..Default::default() };
//! let program = Program::new(&Design::new(&options)?);
//! assert!(program.to_string().contains("factor_column:"));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod array;
mod assembler;
mod blocking;
pub mod encoding;
mod hazards;
pub mod instruction;
mod interpreter;
mod layout;
mod listing;
mod program;
mod scalar_unit;
pub mod timing;
mod word_format;

pub use array::{get_dither, get_forgotten_share};
pub use interpreter::Machine;
pub use layout::{Layout, locate_in_diagonals};
pub use program::{Phase, Program, Routine, SolveTiming, Statement};
