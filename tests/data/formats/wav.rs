//! WAV recordings.

use crate::data::*;

/// Two frames of three channels, in 128ths of full scale.
const SAMPLES: [i32; 6] = [-128, 64, 1, 127, -3, 0];

#[test]
fn every_sample_format_gives_the_same_rows() {
    let floats = build_wav(3, 32, SampleFormat::Float, &SAMPLES.map(|sample| sample as f32 / 128.0));
    let integers =
        [8, 16, 24, 32].map(|bits| build_wav(3, bits, SampleFormat::Int, &SAMPLES.map(|x| x << (bits - 8))));
    for content in integers.into_iter().chain([floats]) {
        let data = open_whole(content, "--label 3").unwrap();
        assert_eq!(data.schema().list_input_names(), ["column 1", "column 2"]);
        let expected = (vec![-1.0, 0.5, 127.0 / 128.0, -3.0 / 128.0], vec![1.0 / 128.0, 0.0]);
        assert_eq!(collect_rows(&data, Split::Train), expected);
    }
}

#[test]
fn an_unreadable_recording_is_rejected_with_its_cause() {
    let stereo = build_wav(2, 16, SampleFormat::Int, &SAMPLES);
    let overwrite = |edits: &[(usize, u32)]| {
        let mut content = stereo.clone();
        edits
            .iter()
            .for_each(|&(offset, field)| content[offset..][..4].copy_from_slice(&field.to_le_bytes()));
        content
    };
    // The fields at 20 are the encoding and the channels, at 28 the byte rate, and at 32 the frame and sample sizes.
    let cases = [
        (stereo[..stereo.len() - 1].to_vec(), "12 bytes of samples, but the file has 11"),
        (stereo[..30].to_vec(), "not a readable WAV file"),
        (overwrite(&[(20, 2 << 16 | 7)]), "save it as PCM"),
        (overwrite(&[(20, 1 << 16 | 1), (32, 24 << 16 | 4)]), "24 bits are padded to 32"),
        (
            overwrite(&[(20, 9000 << 16 | 1), (28, 9000 * 48_000), (32, 8 << 16 | 9000), (40, 0)]),
            "9000 columns",
        ),
        (build_wav::<i32>(2, 16, SampleFormat::Int, &[]), "no rows"),
        (build_wav(2, 32, SampleFormat::Float, &[0.5, 0.25, f32::INFINITY, 0.0]), "row 2, column 1"),
    ];
    for (content, fragment) in cases {
        assert_rejected(open_whole(content, "--label 2"), &[fragment]);
    }
}
