//! Compact cores: equal to the model in every cycle, and small enough for the UP5K.

use rayon::prelude::*;
use relm_hw::design::Device;
use relm_hw::estimate;

use crate::rtl::sweep::simulate_design;
use crate::support::parse_design;

/// The iris core for the UP5K.
const SMALL_CORE: &str = "inputs=4 outputs=3 pes=1 hidden=32 matrix_bits=16 state_bits=21 feature_bits=6 \
                          input_bits=8 sample_bits=10";

#[test]
fn compact_cores_equal_the_model() {
    let designs = [
        "inputs=4 outputs=3 pes=1 hidden=6 matrix_bits=16 feature_bits=6 sample_bits=10 spram=true",
        "inputs=2 outputs=2 task='regress' pes=3 hidden=7 matrix_bits=20 feature_bits=5 update_interval=3",
        "inputs=3 task='anomaly' pes=2 hidden=5 feature_bits=4 spram=true distributed_ram=true",
    ];
    designs.par_iter().enumerate().for_each(|(seed, options)| {
        let design = parse_design(&format!("{options} compact=true"));
        let (_, has_converged) = simulate_design(&design, seed as u64).unwrap();
        assert!(has_converged, "the solve failed with {options}");
    });
}

#[test]
fn spram_is_chosen_only_if_the_core_needs_it_and_fits_it() {
    let uses_spram = |options: &str, device| {
        estimate::adapt_to_device(&parse_design(&format!("{options} compact=true")), device).spec().spram
    };
    assert!(uses_spram(SMALL_CORE, Device::Ice40Up5k));
    assert!(!uses_spram(SMALL_CORE, Device::Ecp5_25k));
    assert!(!uses_spram(&SMALL_CORE.replace("pes=1", "pes=2"), Device::Ice40Up5k));
    assert!(!uses_spram(&SMALL_CORE.replace("sample_bits=10", "sample_bits=18"), Device::Ice40Up5k));
}

mod extended {
    use relm_hw::eda::synth::{SynthesisOptions, run_synthesis};

    use super::*;

    #[test]
    #[ignore = "slow: runs Yosys and nextpnr"]
    fn a_small_core_fits_the_up5k() {
        let (design, device) =
            (parse_design(&format!("{SMALL_CORE} compact=true spram=true")), Device::Ice40Up5k);
        let options = SynthesisOptions { device, no_route: true, ..Default::default() };
        let report = run_synthesis(&design, &options, &mut |_| {}).unwrap();
        assert!(report.fits, "the core takes {}", report.used);
        let estimate = estimate::estimate_resources(&design, device);
        assert_eq!(
            (estimate.block_rams, estimate.multipliers),
            (report.used.block_rams, report.used.multipliers)
        );
        assert!(
            estimate.luts.abs_diff(report.used.luts) * 10 < report.used.luts,
            "{estimate} for {}",
            report.used
        );
    }
}
