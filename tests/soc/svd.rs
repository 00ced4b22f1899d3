//! The CMSIS-SVD file, through svd-parser and against the C header and the clocked model.

use std::collections::BTreeMap;

use relm_hw::codegen::project;
use relm_hw::codegen::testbench::Host;
use relm_hw::design::Design;
use svd_parser::svd::{Access, ModifiedWriteValues, Peripheral, ReadAction, ValidateLevel};

use crate::support::parse_design;

const SMALL_CORE: &str = "inputs=2 outputs=2 pes=1 hidden=2";

/// Returns the SVD file's peripheral, and the C header's hexadecimal constants without their prefix.
fn parse_descriptions(design: &Design) -> (Peripheral, BTreeMap<String, u32>) {
    let (name, files) = (&design.spec().name, project::generate_project(design, None));
    let get_text = |path: String| {
        str::from_utf8(&files.iter().find(|file| file.path == path).unwrap().contents).unwrap()
    };
    let config = svd_parser::Config::default().validate_level(ValidateLevel::Strict);
    let mut device =
        svd_parser::parse_with_config(get_text(format!("integration/{name}.svd")), &config).unwrap();
    let prefix = format!("#define {name}_");
    let parse_constant = |line: &str| {
        let (name, value) = line.strip_prefix(&prefix)?.split_once(" 0x")?;
        Some((name.to_owned(), u32::from_str_radix(value.strip_suffix('u')?, 16).unwrap()))
    };
    let constants = get_text(format!("sw/{name}_registers.h")).lines().filter_map(parse_constant).collect();
    (device.peripherals.remove(0), constants)
}

#[test]
fn the_svd_file_and_the_c_header_list_the_same_registers_flags_and_codes() {
    // The name is also an element's.
    let (peripheral, mut constants) =
        parse_descriptions(&parse_design(&format!("name='register' {SMALL_CORE}")));
    assert_eq!(peripheral.name, "register");
    let mut described = BTreeMap::new();
    for register in peripheral.registers() {
        described.insert(format!("REGISTER_{}", register.name), register.address_offset);
        for field in register.fields() {
            let values = field.enumerated_values.iter().flat_map(|list| &list.values);
            let codes = |prefix| {
                values.map(move |value| (format!("{prefix}_{}", value.name), value.value.unwrap() as u32))
            };
            match (register.name.as_str(), field.name.as_str()) {
                (_, "OUTCOME") => described.extend(codes("OUTCOME")),
                (_, "CODE") => described.extend(codes("COMMAND")),
                (group @ ("STATUS" | "EVENTS" | "CONFIG"), flag) => {
                    described.insert(
                        format!("{}_{flag}", group.replace("EVENTS", "EVENT")),
                        field.bitmask() as u32,
                    );
                }
                _ => {}
            }
        }
    }
    let outcome = peripheral.get_register("STATUS").unwrap().get_field("OUTCOME").unwrap();
    described.insert("OUTCOME_MASK".to_owned(), outcome.bitmask() as u32);
    let groups = ["REGISTER_", "COMMAND_", "STATUS_", "OUTCOME_", "EVENT_", "CONFIG_"];
    constants.retain(|name, _| groups.iter().any(|group| name.starts_with(group)));
    assert_eq!(described, constants);
    assert!(described.contains_key("EVENT_CLIPPED") && !described.contains_key("EVENT_ANOMALY"));

    // A debugger must not read RESULT, or write EVENTS back.
    assert_eq!(peripheral.get_register("RESULT").unwrap().read_action, Some(ReadAction::Modify));
    let events = peripheral.get_register("EVENTS").unwrap();
    assert_eq!(events.modified_write_values, Some(ModifiedWriteValues::OneToClear));
}

#[test]
fn each_address_access_and_reset_value_is_the_clocked_models() {
    let design = parse_design(SMALL_CORE);
    let (peripheral, mut host) = (parse_descriptions(&design).0, Host::new(&design, (), 0));
    for address in (0..peripheral.address_block.as_ref().unwrap()[0].size).step_by(4) {
        host.apply_reset();
        host.wait_idle();
        let value = host.read_address(address as u8);
        let register = peripheral.registers().find(|register| register.address_offset == address);
        assert_eq!(value.is_some(), register.is_some(), "address {address}");
        let Some((value, register)) = value.zip(register) else { continue };
        let properties = register.properties;
        assert_eq!(
            Some(u64::from(value) & properties.reset_mask.unwrap()),
            properties.reset_value,
            "{}",
            register.name
        );
        let is_writable = host.write_address(address as u8, 0, 0xf);
        assert_eq!(is_writable, properties.access != Some(Access::ReadOnly), "{}", register.name);
    }
}
