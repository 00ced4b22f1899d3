//! The register map. The RTL, the model, the C header and the datasheet all come from it.

use super::widths::{ITERATION_BITS, TOLERANCE_FRACTION};
use super::{Design, MAX_SCORE, SolveSettings};

/// The version of the register map and of the order of transferred words.
pub const VERSION: u32 = 2;
/// The upper half of the identity register: "RL" in ASCII.
pub(crate) const MAGIC: u32 = 0x524c;
/// Width of a byte address on the register bus.
pub const ADDRESS_BITS: u32 = 7;
/// Width of the WARM_UP and CALIBRATION counters.
pub const COUNTDOWN_BITS: u32 = 26;
/// An online anomaly core learns this many samples for each feature before it calibrates.
const WARM_UP_SAMPLES_PER_FEATURE: u32 = 16;

/// A name in the register map, with its number and meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct MapEntry {
    /// The name, in upper snake case.
    pub name: String,
    /// A register's index, a flag's bit, or a command's or outcome's code.
    pub number: u32,
    /// Its description, as a sentence.
    pub description: &'static str,
}

pub(crate) fn to_upper_snake_case(camel: &str) -> String {
    let letters =
        camel.char_indices().flat_map(|(index, c)| [(index > 0 && c.is_uppercase()).then_some('_'), Some(c)]);
    letters.flatten().collect::<String>().to_uppercase()
}

macro_rules! numbered {
    ($(#[doc = $about:literal])* $name:ident { $($(#[doc = $meaning:literal])+ $variant:ident $(if $condition:ident)?,)* }) => {
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[doc = $meaning])+ $variant,)* }

        impl $name {
            /// All of them, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The one with this number.
            pub fn from_number(number: u32) -> Option<Self> {
                Self::ALL.get(number as usize).copied()
            }

            /// Its one-hot mask in a register of flags.
            pub const fn mask(self) -> u32 {
                1 << self as u32
            }

            /// Its name, number and meaning.
            pub fn entry(self) -> MapEntry {
                let meaning = match self { $(Self::$variant => concat!($($meaning),+),)* };
                MapEntry { name: to_upper_snake_case(&format!("{self:?}")), number: self as u32, description: meaning.trim() }
            }

            /// The entries of all of them.
            pub fn entries() -> Vec<MapEntry> {
                Self::ALL.iter().map(|item| item.entry()).collect()
            }

            /// Whether a core of `design` has it.
            pub fn is_present(self, design: &Design) -> bool {
                let conditions: &[fn(&Design) -> bool] = match self { $(Self::$variant => &[$(Design::$condition)?],)* };
                conditions.iter().all(|condition| condition(design))
            }

            /// Those that a core of `design` has.
            pub fn list_present(design: &Design) -> Vec<Self> {
                Self::ALL.iter().copied().filter(|item| item.is_present(design)).collect()
            }

            /// The union of their masks.
            pub fn get_present_mask(design: &Design) -> u32 {
                Self::list_present(design).into_iter().map(Self::mask).sum()
            }
        }
    };
}

numbered! {
    /// The 32-bit registers, four bytes apart.
    Register {
        /// 0x524C in bits 31:16, and the version of this register map in bits 15:0.
        Identity,
        /// The design hash. Cores with the same hash can exchange sums and weights.
        Hash,
        /// Features in bits 31:16, and inputs in bits 15:0.
        Shape,
        /// PEs in bits 31:20, samples for each multiplication in bits 19:12, and outputs in bits 11:0.
        Array,
        /// A command in bits 3:0, and its argument in bits 7:4.
        Command,
        /// The status flags, and the last solve's outcome in bits 10:8.
        Status,
        /// The event flags. Each stays set until a 1 is written to it.
        Events,
        /// The events that raise the interrupt line.
        IrqEnable,
        /// The configuration flags.
        Config,
        /// The ridge, times 2^28.
        Ridge,
        /// The solver error at which a solve stops, times 2^24.
        Tolerance,
        /// The iteration count at which a solve fails.
        IterationLimit,
        /// The iterations of the last solve.
        Iterations,
        /// The number of samples in the sums.
        Samples,
        /// Cycles with training samples in flight since the sums were cleared, modulo 2^32.
        IngestCycles,
        /// Cycles of the last solve, modulo 2^32.
        SolveCycles,
        /// Cycles with samples in flight since the last PREDICT command, modulo 2^32.
        PredictCycles,
        /// Sends the word in bits 15:0 as the sample stream would, with bit 16 as TLAST.
        Sample,
        /// Pops the next word of a result. Reads 0 while RESULT_READY is clear.
        Result,
        /// Reads bits 31:0 of a transfer's current word. Writes bits 31:0 of the word for the core.
        DataLow,
        /// Reads bits 63:32 of a transfer's current word. Writes bits 63:32 of the word for the core.
        DataHigh,
        /// After a result on the stream, its checksum: from 0, for each word, rotate left by 13 bits and XOR the word.
        ResultChecksum,
        /// The learned samples from one update to the next. 0 pauses the updates, and samples are still learned.
        UpdateInterval if is_online,
        /// Each update interval multiplies the sums by 1 - 2^-k, for this k from 1 to 14. 0 and 15 forget nothing.
        ForgetShift if is_online,
        /// The updates that have converged, modulo 2^32.
        Updates if is_online,
        /// The update intervals that ended while an earlier one still waited, and were merged with it, modulo 2^32.
        MergedUpdates if is_online,
        /// The score word above which a sample is flagged. A clipped sample exceeds every threshold.
        Threshold if is_anomaly_detector,
        /// The results that remain before calibration starts. None of them is flagged.
        WarmUp if is_anomaly_detector,
        /// The results that remain to calibrate on. None is flagged, and the 16th largest score becomes the threshold.
        Calibration if is_anomaly_detector,
    }
}

numbered! {
    /// The codes of the command register.
    Command {
        /// Drops a partial sample and a command that is still waiting, and stops a solve or a transfer.
        /// Stopping MERGE_SUMS clears the sums, since they would be half merged.
        /// With LITE_RESULTS set, it also discards the rest of a result that has started on the stream.
        Abort,
        /// Treats the following samples as training samples. This is the mode after reset.
        Train,
        /// Treats the following samples as prediction inputs. Refused without weights.
        Predict,
        /// Solves for the weights.
        Solve,
        /// The same as SOLVE.
        Refine,
        /// Sets the sums to zero. The weights are unchanged.
        Clear,
        /// Multiplies every sum by 1 - 2^-k, for an argument k from 1 to 14.
        Forget,
        /// Outputs the sums, one word at a time.
        ReadSums,
        /// Adds a word to each sum in turn. Needs the design hash in DATA_LOW and the number of samples in DATA_HIGH.
        MergeSums,
        /// Outputs the weights, one word at a time. Refused without weights.
        ReadWeights,
        /// Accepts each weight in turn, and activates them after the last. Needs the design hash in DATA_LOW.
        WriteWeights,
        /// Advances a transfer to its next word, once WORD_READY is set.
        Next,
        /// With raw inputs, sets the scaling of input number DATA_HIGH. DATA_LOW holds the offset in bits 15:0,
        /// the gain's mantissa in bits 23:16 and its right shift in bits 28:24.
        SetScale,
        /// Empties the window before the next row. It takes effect at once, even while the core is busy.
        Restart if has_window,
    }
}

numbered! {
    /// How the last solve ended. Only `Converged` changes the weights.
    Outcome {
        /// No solve has ended since reset or since this one began.
        None,
        /// The weights are within the tolerance, and in use.
        Converged,
        /// The solve reached the iteration limit.
        IterationLimit,
        /// A word of the solver overflowed.
        Overflow,
        /// The ridge, the tolerance or the targets are too small for the word widths.
        Precision,
        /// The sums hold no samples.
        Empty,
        /// ABORT stopped it.
        Aborted,
    }
}

numbered! {
    /// The flags of the status register.
    Status {
        /// A command is waiting or running. Other commands and settings are refused meanwhile.
        Busy,
        /// Samples are treated as prediction inputs.
        Predicting,
        /// The core holds weights.
        WeightsValid,
        /// The SAMPLE register can accept a word, and then the rest of that sample without a wait.
        SampleReady,
        /// A word of a result is waiting in the RESULT register. No other result follows until it is read.
        ResultReady,
        /// A transfer waits for NEXT.
        WordReady,
        /// A sample or a merge did not fit in the sums since they were last cleared, or scaled down.
        SumsOverflow,
        /// An update is running. Commands wait for it, and samples do not.
        Updating if is_online,
    }
}

/// The lowest bit of the outcome in the status register.
pub const OUTCOME_SHIFT: u32 = 8;
/// The lowest bit of a command's argument.
pub(crate) const ARGUMENT_SHIFT: u32 = 4;
/// The largest argument of [`Command::Forget`].
pub const MAX_FORGET_SHIFT: u32 = 14;
/// The bit of the sample register that carries TLAST.
pub const SAMPLE_LAST_BIT: u32 = 16;
/// The left rotation in each step of [`Register::ResultChecksum`].
pub const CHECKSUM_ROTATION: u32 = 13;
/// Replaces each word of a stream packet that [`Command::Abort`] discarded.
pub const FILL_WORD: u32 = 0x8000_0000;

numbered! {
    /// The flags of the event and interrupt-enable registers.
    Event {
        /// A command has ended.
        Done,
        /// A solve has ended without converging.
        SolveFailed,
        /// The last word of a result is ready.
        Result,
        /// A sample was dropped, since TLAST was early, late or missing.
        Framing,
        /// A sample was dropped, since its class does not exist.
        BadLabel,
        /// A sample or a merge was refused, since the sums are full. They are intact.
        SumsFull,
        /// A predicted value was out of range, and saturated.
        Saturated,
        /// A command could not run, and changed nothing.
        Refused,
        /// An input word was out of range, and saturated. The core uses the sample with the saturated value.
        Clipped,
        /// A row completed no sample, since the window is not full or the row is within a stride.
        NoSample if has_window,
        /// An update has converged, and its weights are in use.
        Updated if is_online,
        /// A sample was flagged as an anomaly.
        Anomaly if is_anomaly_detector,
    }
}

numbered! {
    /// The flags of the configuration register.
    Config {
        /// Samples come through the SAMPLE register, and the sample stream is stalled.
        LiteSamples,
        /// Results go to the RESULT register instead of the stream. A result that has started keeps its destination.
        LiteResults,
        /// A packet may hold many samples. A lost word is then not detected until the packet ends.
        Burst,
        /// Online, flagged samples are learned too.
        LearnFlagged if is_anomaly_detector,
    }
}

/// What a register does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterKind {
    /// Always reads this value.
    Constant(u32),
    /// Reads a value that the core drives.
    ReadOnly,
    /// Stores the low bits of the written value.
    Setting {
        /// Its width.
        bits: u32,
        /// Its value after reset.
        reset: u32,
        /// Whether writing is refused while the core is busy.
        locked: bool,
    },
    /// Stores the low bits of the written value, and the core changes it too.
    Shared {
        /// Its width.
        bits: u32,
        /// Its value after reset.
        reset: u32,
    },
    /// A write triggers an operation. Reads 0.
    Trigger,
    /// A read and a write have different functions.
    ReadWrite,
}

impl RegisterKind {
    /// "R", "W" or "RW".
    pub(crate) fn get_access(self) -> &'static str {
        match self {
            Self::Constant(_) | Self::ReadOnly => "R",
            Self::Trigger => "W",
            Self::Setting { .. } | Self::Shared { .. } | Self::ReadWrite => "RW",
        }
    }
}

impl Register {
    /// The byte address.
    pub fn get_address(self) -> u32 {
        4 * self as u32
    }

    /// The value after reset of a register that holds one; otherwise 0.
    pub fn get_reset_value(self, design: &Design) -> u32 {
        match self.get_kind(design) {
            RegisterKind::Constant(reset)
            | RegisterKind::Setting { reset, .. }
            | RegisterKind::Shared { reset, .. } => reset,
            _ => 0,
        }
    }

    /// What the register does in a design.
    pub fn get_kind(self, design: &Design) -> RegisterKind {
        let spec = design.spec();
        let setting = |bits, reset| RegisterKind::Setting { bits, reset, locked: true };
        let unlocked = |bits, reset| RegisterKind::Setting { bits, reset, locked: false };
        let flags = |mask: u32| unlocked(mask.ilog2() + 1, 0);
        let (interval, forget_shift) =
            spec.online.map_or((0, 0), |online| (online.update_interval, online.forget_shift));
        let online_anomaly = spec.anomaly.filter(|_| design.is_online());
        match self {
            Self::UpdateInterval => unlocked(spec.sample_bits - 2, interval),
            Self::ForgetShift => unlocked(4, forget_shift),
            Self::Threshold => {
                let threshold = spec.anomaly.and_then(|anomaly| anomaly.threshold).unwrap_or(MAX_SCORE - 1);
                RegisterKind::Shared { bits: 31, reset: threshold as u32 }
            }
            Self::WarmUp => {
                let count =
                    (WARM_UP_SAMPLES_PER_FEATURE * spec.nodes as u32).next_multiple_of(interval.max(1));
                RegisterKind::Shared { bits: COUNTDOWN_BITS, reset: online_anomaly.map_or(0, |_| count) }
            }
            Self::Calibration => {
                let uncalibrated = online_anomaly.filter(|anomaly| anomaly.threshold.is_none());
                RegisterKind::Shared {
                    bits: COUNTDOWN_BITS,
                    reset: uncalibrated.map_or(0, |anomaly| anomaly.count_calibration_samples()),
                }
            }
            Self::Identity => RegisterKind::Constant(MAGIC << 16 | VERSION),
            Self::Hash => RegisterKind::Constant(design.compute_hash()),
            Self::Shape => RegisterKind::Constant((spec.nodes << 16 | spec.inputs) as u32),
            Self::Array => RegisterKind::Constant(
                (spec.pes << 20 | design.schedule().batch_size << 12 | spec.outputs) as u32,
            ),
            Self::Command | Self::Sample => RegisterKind::Trigger,
            Self::Events | Self::DataLow | Self::DataHigh => RegisterKind::ReadWrite,
            Self::IrqEnable => flags(Event::get_present_mask(design)),
            Self::Config => flags(Config::get_present_mask(design)),
            Self::Ridge => setting(32, SolveSettings::new(design).ridge),
            Self::Tolerance => setting(TOLERANCE_FRACTION, SolveSettings::new(design).tolerance),
            Self::IterationLimit => setting(ITERATION_BITS, spec.iteration_limit),
            Self::Status
            | Self::Iterations
            | Self::Samples
            | Self::IngestCycles
            | Self::SolveCycles
            | Self::PredictCycles
            | Self::Result
            | Self::Updates
            | Self::MergedUpdates
            | Self::ResultChecksum => RegisterKind::ReadOnly,
        }
    }
}
