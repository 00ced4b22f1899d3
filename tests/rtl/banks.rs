//! Cores whose PEs' memories are too deep for one block RAM.

use rayon::prelude::*;
use relm_hw::microcode::Program;

use super::sweep::{lint_design, simulate_design};
use crate::support::parse_design;

#[test]
#[ignore = "slow: simulates long solves on one PE"]
fn cores_with_banks_lint_clean_and_equal_the_model() {
    let designs = [
        ("inputs=2 outputs=2 pes=1 hidden=32 feature_bits=5", 512),
        ("inputs=1 outputs=1 pes=1 hidden=40 feature_bits=5 update_interval=8", 1024),
    ];
    designs.par_iter().for_each(|&(options, bank_depth)| {
        let design = parse_design(options);
        assert_eq!(Program::new(&design).layout.get_bank_depth(), Some(bank_depth), "{options}");
        lint_design(&design).unwrap();
        let (_, has_converged) = simulate_design(&design, 0).unwrap();
        assert!(has_converged, "the solve failed with {options}");
    });
}
