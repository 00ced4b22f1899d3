//! The checkpoint that the C driver restores. docs/reference/formats.md gives its format.

use crate::Result;
use crate::data::Schema;
use crate::model::arithmetic::fits_in_word;
use crate::model::{BatchCore, GramAccumulators, Scaling, Weights};
use crate::support::error::FormatError;

/// The first four bytes of a checkpoint.
pub(crate) const MAGIC: u32 = u32::from_le_bytes(*b"RLCP");
/// The version of the format.
pub(crate) const VERSION: u32 = 1;

/// The name and meaning of each 32-bit field that a checkpoint starts with.
pub(crate) const HEADER: [(&str, &str); 7] = [
    ("MAGIC", "\"RLCP\" in ASCII."),
    ("VERSION", "The version of the format."),
    ("HASH", "The design hash."),
    ("SCALING", "The CRC-32 of the scaling, the labels and the raw inputs' table."),
    ("SAMPLES", "The number of samples in the sums."),
    ("SUM_WORDS", "The number of words of the sums, or 0."),
    (
        "WEIGHT_WORDS",
        "The number of words of the weights, with an anomaly core's threshold as the last, or 0.",
    ),
];

/// A core's sums and any weights, for a core that learned from data with this schema.
///
/// ```
/// use relm_hw::{data::Dataset, design::DesignOptions, formats::checkpoint, training::TrainingJob};
///
/// let options = DesignOptions { hidden: Some(8), ..Default::default() };
/// let job = TrainingJob::new(Dataset::generate_waveform(200, 50, 7), &options)?;
/// let (core, _) = job.fit_core(&mut |_| {})?;
/// assert!(checkpoint::to_bytes(&core, job.data.schema()).starts_with(b"RLCP"));
/// # Ok::<(), relm_hw::Error>(())
/// ```
pub fn to_bytes(core: &BatchCore, schema: &Schema) -> Vec<u8> {
    let sums = core.sums.words();
    let threshold = core.design().is_anomaly_detector().then_some(i64::from(core.threshold));
    let weights: Vec<_> =
        core.weights.iter().flat_map(|weights| weights.0.iter().copied().chain(threshold)).collect();
    let header: [u32; HEADER.len()] = [
        MAGIC,
        VERSION,
        core.design().compute_hash(),
        compute_fingerprint(core, schema),
        core.sums.samples as u32,
        sums.len() as u32,
        weights.len() as u32,
    ];
    let mut bytes: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    bytes.extend(sums.iter().chain(&weights).flat_map(|word| word.to_le_bytes()));
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Replaces the sums, the weights and any threshold of `core` with those that the checkpoint holds. On an error
/// `core` is unchanged.
pub fn restore_core(core: &mut BatchCore, schema: &Schema, bytes: &[u8]) -> Result<()> {
    let make_truncation_error = || FormatError::CheckpointTruncated { byte_count: bytes.len() };
    let (contents, checksum) = bytes.split_last_chunk().ok_or_else(make_truncation_error)?;
    let (header, payload) = contents.split_at_checked(4 * HEADER.len()).ok_or_else(make_truncation_error)?;
    let [magic, version, hash, fingerprint, sample_count, sum_count, weight_count] =
        std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
    check_field("MAGIC", magic, MAGIC)?;
    super::check_version(version.into(), VERSION.into())?;
    check_field("CRC-32", u32::from_le_bytes(*checksum), crc32fast::hash(contents))?;
    check_field("HASH", hash, core.design().compute_hash())?;
    check_field("SCALING", fingerprint, compute_fingerprint(core, schema))?;

    let mut sums = GramAccumulators::new(core.design());
    let (spec, has_threshold) = (core.design().spec(), core.design().is_anomaly_detector());
    if sum_count > 0 {
        check_field("SUM_WORDS", sum_count, sums.words().len() as u32)?;
    }
    if weight_count > 0 {
        check_field(
            "WEIGHT_WORDS",
            weight_count,
            (spec.nodes * spec.outputs) as u32 + u32::from(has_threshold),
        )?;
    }
    check_field("payload size", payload.len() as u32, 8 * (sum_count + weight_count))?;
    let max_samples = core.design().get_max_samples();
    if sample_count > max_samples {
        return Err(FormatError::CheckpointTooManySamples { sample_count, limit: max_samples }.into());
    }

    let mut words = payload.as_chunks().0.iter().copied().map(i64::from_le_bytes);
    for (index, word) in words.clone().enumerate() {
        let bits = match index.checked_sub(sum_count as usize) {
            None => core.design().widths().word,
            Some(weight_index) if weight_index < spec.nodes * spec.outputs => spec.state_bits,
            // The threshold is an unsigned register.
            Some(_) => u32::BITS + 1,
        };
        if !fits_in_word(word, bits) {
            return Err(FormatError::CheckpointWordOutOfRange { index, word, bits }.into());
        }
    }
    if sum_count > 0 {
        sums.add_words(core.design(), &Vec::from_iter(words.by_ref().take(sum_count as usize)));
        sums.samples = sample_count.into();
        core.sums = sums;
    }
    if weight_count > 0 {
        if has_threshold && let Some(threshold) = words.next_back() {
            core.threshold = threshold as i32;
        }
        core.weights = Some(Weights(words.collect()));
    }
    Ok(())
}

fn check_field(field: &'static str, stored: u32, expected: u32) -> Result<()> {
    if stored == expected {
        return Ok(());
    }
    Err(FormatError::CheckpointFieldMismatch { field, stored, expected }.into())
}

fn compute_fingerprint(core: &BatchCore, schema: &Schema) -> u32 {
    let scaling = Scaling::new(core.design(), schema);
    let scales = scaling.row_inputs.iter().chain(&scaling.targets);
    let mut bytes: Vec<u8> =
        scales.flat_map(|scale| [scale.offset, scale.gain]).flat_map(f64::to_le_bytes).collect();
    for class in schema.classes().iter().filter(|_| core.design().is_classifier()) {
        // The name as a C string.
        bytes.extend(class.bytes().take_while(|&byte| byte != 0).chain([0]));
    }
    if core.design().spec().raw_inputs {
        bytes.extend(core.raw_scales.iter().flat_map(|entry| entry.to_register().to_le_bytes()));
    }
    crc32fast::hash(&bytes)
}
