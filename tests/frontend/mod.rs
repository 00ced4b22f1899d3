//! The front end that turns rows into samples: windows and spectra.

mod jobs;
mod rtl;
mod spectrum;
mod timing;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::codegen::testbench::{Host, Recorder};
use relm_hw::design::registers::Command;
use relm_hw::design::{Design, DesignOptions, Task, Window};

/// Returns a tiny core behind a random window.
fn draw_design(seed: u64, is_online: bool) -> Design {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let task =
        [Task::Classify, Task::Regress, Task::Classify, Task::Regress, Task::Anomaly][seed as usize % 5];
    let window = Window::draw_random(&mut random, task != Task::Anomaly);
    let options = DesignOptions {
        inputs: Some(random.random_range(usize::from(window.target_lags == 0)..=3)),
        outputs: (task != Task::Anomaly).then(|| random.random_range(1..=3)),
        task: Some(task),
        pes: Some(random.random_range(1..=2)),
        hidden: [3, 4, 9].choose(&mut random).copied(),
        input_bits: [6, 10, 15, 16].choose(&mut random).copied(),
        feature_bits: [5, 12].choose(&mut random).copied(),
        raw_inputs: Some(window.has_spectrum() || random.random_ratio(1, 4)),
        update_interval: is_online.then_some(8),
        ridge: Some(0.1),
        ..Default::default()
    };
    Design::new(&window.apply_to(options)).unwrap()
}

/// Returns a host whose core has weights, and is idle in `mode`.
fn start_core(design: &Design, mode: Command) -> Host<()> {
    let mut host = Host::new(design, (), 0);
    host.wait_idle();
    host.run_transfer(Command::WriteWeights, 0, &[]);
    host.run_command(mode, 0);
    host
}

/// Returns a row of random words with its class or targets.
fn draw_row<R: Recorder>(host: &mut Host<R>) -> Vec<i16> {
    let design = host.design().clone();
    let mut draw_word = |_| host.random.random::<i16>() >> host.random.random_range(0..12);
    let mut row: Vec<i16> = (0..design.count_row_words(false)).map(&mut draw_word).collect();
    if design.is_classifier() {
        row[design.spec().row_inputs] = host.random.random_range(0..design.spec().outputs as i16);
    }
    row
}
