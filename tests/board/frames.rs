//! The host's frame encoder and parser.

use proptest::collection::vec;
use proptest::prelude::*;
use relm_hw::eda::serial::{MAX_RESPONSE_PAYLOAD, Request, RequestKind, Response, ResponseParser};

use crate::support::fuzz::{Edits, run_fuzzer};
use crate::support::make_seeded_config;

/// Bytes in which the four special values of SLIP are frequent.
fn draw_bytes(max_length: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![any::<u8>(), Just(0xc0), 0xdb..=0xddu8], 0..=max_length)
}

fn draw_response() -> impl Strategy<Value = Response> {
    (any::<(u8, u8, bool)>(), 0..1024u16, draw_bytes(MAX_RESPONSE_PAYLOAD)).prop_map(
        |((tag, next_sequence, is_connected), offset, payload)| Response {
            tag,
            next_sequence,
            offset,
            is_connected,
            payload,
        },
    )
}

/// Encodes a response as templates/board/protocol.md describes it.
fn encode_response(response: &Response) -> Vec<u8> {
    let field = response.offset | u16::from(!response.is_connected) << 15;
    let mut bytes =
        [&[response.tag, response.next_sequence], &field.to_le_bytes(), &response.payload[..]].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    let escaped = bytes.into_iter().flat_map(|byte| match byte {
        0xc0 => vec![0xdb, 0xdc],
        0xdb => vec![0xdb, 0xdd],
        _ => vec![byte],
    });
    [0xc0].into_iter().chain(escaped).chain([0xc0]).collect()
}

fn parse_responses(bytes: &[u8]) -> Vec<Response> {
    let mut parser = ResponseParser::default();
    bytes.iter().filter_map(|&byte| parser.push_byte(byte)).collect()
}

proptest! {
    #![proptest_config(make_seeded_config(512))]

    #[test]
    fn a_response_is_found_between_any_noise(before in draw_bytes(400), response in draw_response(), after in draw_bytes(400)) {
        prop_assert_eq!(parse_responses(&[before, encode_response(&response), after].concat()), [response]);
    }

    #[test]
    fn a_request_adds_11_bytes_to_any_payload(payload in vec(prop_oneof![any::<u8>(), 0..2u8], 0..=240)) {
        let bytes = Request { kind: RequestKind::Data, tag: 1, sequence: 2, received_count: 1027, payload: &payload }.encode();
        prop_assert_eq!(bytes.len(), payload.len() + 11);
        let decoded = cobs::decode_vec(&bytes[1..bytes.len() - 1]).unwrap();
        prop_assert_eq!(decoded.split_at(4 + payload.len()).0, [&[1, 2, 3, 0x10], &payload[..]].concat());
    }
}

#[test]
fn a_fuzzed_response_is_never_misread_and_the_next_one_is_found() {
    let edits = Edits::draw(
        [&[][..], &[0], &[0xc0], &[0xdb], &[0xdb, 0xdc], &[0xdd], &[1; 200]].map(Vec::from).into(),
    );
    run_fuzzer((draw_response(), draw_response(), edits), |(first, second, edits)| {
        let responses = parse_responses(
            &[edits.splice_into(&encode_response(&first)), encode_response(&second)].concat(),
        );
        prop_assert!(responses == [second.clone()] || responses == [first, second]);
        Ok(())
    });
}

#[test]
fn a_response_above_the_maximum_length_is_dropped() {
    let payload = vec![1; MAX_RESPONSE_PAYLOAD + 1];
    let response = Response { tag: 0, next_sequence: 0, offset: 0, is_connected: true, payload };
    assert_eq!(parse_responses(&encode_response(&response)), []);
}
