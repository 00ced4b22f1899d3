//! Faults that are common in such hardware. Each test asserts the right result on the clocked model, and
//! then compares the RTL with that model in every cycle of the same job.

mod arithmetic;
mod batches;
mod buses;
mod clipping;
mod restarts;
mod result_port;
mod solver;

use relm_hw::codegen::testbench::{self, Recorder, Vectors};
use relm_hw::design::Design;
use relm_hw::design::registers::{Command, Event, OUTCOME_SHIFT, Outcome, Register};
use relm_hw::eda::simulation::{CompiledTestbench, Simulator};
use relm_hw::model::{BatchCore, Inputs, Outputs, Samples};

use crate::rtl::quick_build::replay_in_verilator;
pub use arithmetic::record_negative_job;

pub const REGRESSOR: &str = "inputs=3 outputs=1 pes=2 features='external' ridge=0.1";
const CLASSIFIER: &str = "inputs=2 outputs=2 pes=2 hidden=4 ridge=1.0";

const ICARUS: &[Simulator] = &[Simulator::Icarus];
/// For jobs of more than about 10,000 cycles, where a build is quicker than Icarus.
const VERILATOR: &[Simulator] = &[Simulator::Verilator];
const BOTH: &[Simulator] = &[Simulator::Icarus, Simulator::Verilator];
const DONE: u32 = Event::Done.mask();

type Host = testbench::Host<Trace>;
/// The words of one packet.
type Sample = Vec<i16>;

/// The ports in every cycle of a job. It turns a hang into a failure.
#[derive(Default)]
struct Trace(Vec<(Inputs, Outputs)>);

impl Recorder for Trace {
    fn record(&mut self, inputs: &Inputs, outputs: &Outputs) {
        assert!(self.0.len() < 500_000, "the core hangs");
        self.0.push((*inputs, *outputs));
    }
}

impl Trace {
    fn encode_vectors(&self, design: &Design) -> Vec<u8> {
        let mut vectors = Vectors::new(design, Vec::new());
        self.0.iter().for_each(|(inputs, outputs)| vectors.record(inputs, outputs));
        vectors.finish().unwrap()
    }
}

fn replay_vectors(design: &Design, vectors: &[u8], simulators: &[Simulator]) {
    for &simulator in simulators {
        let result = match simulator {
            Simulator::Verilator => replay_in_verilator(design, vectors),
            Simulator::Icarus => CompiledTestbench::new(design, simulator, false)
                .and_then(|bench| bench.replay_vectors(vectors)),
        };
        result.unwrap_or_else(|error| panic!("{simulator:?}: {error}"));
    }
}

/// Runs a job on the model of a core that has just been reset, and returns its vectors.
fn record_job(design: &Design, job: impl FnOnce(&mut Host)) -> Vec<u8> {
    let mut host = Host::new(design, Trace::default(), 0);
    host.wait_idle();
    job(&mut host);
    host.recorder.encode_vectors(design)
}

/// Runs a job on the model, and then on the RTL.
fn check_job(options: &str, simulators: &[Simulator], job: impl FnOnce(&mut Host)) {
    let design = crate::rtl::parse_design(options);
    replay_vectors(&design, &record_job(&design, job), simulators);
}

/// Returns samples of two inputs that span their range, and a class that follows from them.
fn generate_samples(design: &Design, count: i32) -> Vec<Sample> {
    let word = |n: i32| ((n % 15 - 7) << design.spec().input_bits >> 4) as i16;
    (0..count)
        .map(|n| [word(4 * n + 1), word(7 * n + 3)])
        .map(|[a, b]| vec![a, b, i16::from(a > b)])
        .collect()
}

fn send_samples(host: &mut Host, samples: &[Sample]) {
    samples.iter().for_each(|sample| host.send_word(sample));
}

/// Returns the sums in plain integer arithmetic, in the order of a transfer.
fn compute_exact_sums(design: &Design, samples: &[Sample]) -> Vec<i64> {
    let (core, nodes) = (BatchCore::new(design), design.spec().nodes);
    let widths = design.widths();
    let guard_bits = widths.gram_fraction - 2 * widths.feature_fraction;
    let mut sums = vec![0; design.count_sum_words()];
    for sample in samples {
        let (inputs, targets) = sample.split_at(design.spec().inputs);
        let h: Vec<i64> = core.compute_features(inputs).into_iter().map(i64::from).collect();
        for (index, sum) in sums.iter_mut().enumerate() {
            let (row, node) = (index / nodes, index % nodes);
            *sum += h[node]
                * match row.checked_sub(nodes / 2 + 1) {
                    None => h[(node + row) % nodes] << guard_bits,
                    Some(output) if design.is_classifier() => {
                        i64::from(targets[0] as usize == output) << widths.target_fraction
                    }
                    Some(output) => i64::from(targets[output]),
                };
        }
    }
    sums
}

/// Asserts that the core's sums are those of just these samples.
#[track_caller]
fn assert_sums(host: &mut Host, samples: &[Sample]) {
    assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), compute_exact_sums(host.design(), samples));
    assert_eq!(host.read_register(Register::Samples) as usize, samples.len());
}

/// Returns the batch model after these samples.
fn build_batch_core(design: &Design, samples: &[Sample]) -> BatchCore {
    let (inputs, targets): (Vec<_>, Vec<_>) =
        samples.iter().map(|sample| sample.split_at(design.spec().inputs)).unzip();
    let mut core = BatchCore::new(design);
    core.ingest_samples(&Samples { inputs: inputs.concat(), targets: targets.concat() }).unwrap();
    core
}

fn read_outcome(host: &mut Host) -> Outcome {
    Outcome::from_number(host.read_register(Register::Status) >> OUTCOME_SHIFT).unwrap()
}

/// Trains a core whose sums are empty, and leaves it predicting. Returns the batch model in the same state.
fn train_core(host: &mut Host, samples: &[Sample]) -> BatchCore {
    send_samples(host, samples);
    assert_eq!(host.run_command(Command::Solve, 0), DONE);
    assert_eq!(host.run_command(Command::Predict, 0), DONE);
    let mut core = build_batch_core(host.design(), samples);
    assert_eq!(core.solve().outcome, Outcome::Converged);
    core
}

/// Returns the result beats for one sample's inputs, each with its TLAST.
fn predict_beats(core: &BatchCore, inputs: &[i16]) -> Vec<(u32, bool)> {
    let prediction = core.predict(inputs).unwrap().remove(0);
    let mut beats: Vec<_> = prediction.outputs.iter().map(|&word| (word as u32, false)).collect();
    beats.extend(core.design().is_classifier().then(|| (prediction.get_class() as u32, false)));
    beats.last_mut().unwrap().1 = true;
    beats
}

/// Queues the inputs of `samples`, and returns the expected beats.
fn queue_predictions(host: &mut Host, core: &BatchCore, samples: &[Sample]) -> Vec<(u32, bool)> {
    host.results.clear();
    let inputs = samples.iter().map(|sample| &sample[..core.design().spec().inputs]);
    inputs.clone().for_each(|inputs| host.queue_packet(inputs, true));
    inputs.flat_map(|inputs| predict_beats(core, inputs)).collect()
}

/// Waits for `beats`, and then long enough to detect an extra beat.
#[track_caller]
fn assert_results(host: &mut Host, beats: &[(u32, bool)]) {
    host.wait_until(u64::MAX, |host| host.results.len() >= beats.len());
    host.wait_cycles(100);
    assert_eq!(host.results, beats);
}

/// Runs a whole job on a core whose sums are empty, and asserts its sums, weights and predictions.
fn assert_learns(host: &mut Host, samples: &[Sample]) {
    let core = train_core(host, samples);
    assert_sums(host, samples);
    assert_eq!(host.run_transfer(Command::ReadWeights, 0, &[]), core.weights.as_ref().unwrap().0);
    let beats = queue_predictions(host, &core, &samples[..2]);
    assert_results(host, &beats);
    host.run_command(Command::Train, 0);
}
