//! The modules that turn rows into samples.

use super::Rom;
use crate::data::Spectrum;
use crate::design::Design;

const WINDOW_MODULES: &[(&str, &str)] = library! { "frontend": "row_receiver", "row_history", "window_counter", "window_scheduler", "window_reader"; };
const LAG_MODULES: &[(&str, &str)] = library! { "frontend": "row_target_hold"; };
const SPECTRUM_MODULES: &[(&str, &str)] =
    library! { "frontend": "spectrum", "fft_butterfly", "fft_cosine", "band_logarithm"; };

/// Returns the name and the text of each module of hdl/ that the design's window needs.
pub(super) fn list_modules(design: &Design) -> Vec<(&'static str, &'static str)> {
    let schedule = design.get_window_schedule();
    let groups = [
        (true, WINDOW_MODULES),
        (schedule.has_lags(), LAG_MODULES),
        (schedule.has_spectrum(), SPECTRUM_MODULES),
    ];
    groups.into_iter().filter(|(is_used, _)| *is_used).flat_map(|(_, modules)| modules).copied().collect()
}

/// Returns the ROMs that it needs.
pub(super) fn build_roms(design: &Design) -> Vec<Rom> {
    let build_cosine_rom = || {
        let cosines = Spectrum::compute_quarter_cosine(design.spec().window.length);
        let words = cosines.into_iter().map(|cosine| vec![(cosine.into(), Spectrum::COSINE_BITS)]);
        Rom::new("cosine_rom", "The first quadrant of the spectrum's cosine, with 14 fraction bits.", words)
    };
    Vec::from_iter(design.get_window_schedule().has_spectrum().then(build_cosine_rom))
}
