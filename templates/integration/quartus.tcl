# Creates a Quartus project, compiles the core with virtual pins, and fails unless timing is met.
# This script has run against stubs only: Quartus has not read it.
#
#   quartus_sh -t quartus.tcl [PART [MHZ [OUTPUT_DIRECTORY]]]

load_package device
load_package flow

source [file join [file dirname [info script]] project.tcl]
lassign [parse_arguments $quartus(args) quartus 5CSEBA6U23I7] part mhz output_directory

write_constraints [file join $output_directory $top_module.sdc] $mhz derive_clock_uncertainty

cd $output_directory
project_new -overwrite $top_module
set_global_assignment -name FAMILY [lindex [get_part_info -family $part] 0]
set_global_assignment -name DEVICE $part
set_global_assignment -name TOP_LEVEL_ENTITY $top_module
set_global_assignment -name SDC_FILE $top_module.sdc
foreach path $sources {
    set_global_assignment -name VERILOG_FILE $path
}
foreach {port bits} $ports {
    set_instance_assignment -name VIRTUAL_PIN ON -to [expr {$bits > 1 ? "$port\[*\]" : $port}]
}
execute_flow -compile
project_close

# A compilation that misses timing still succeeds.
set channel [open $top_module.sta.summary]
set slacks {}
foreach {line slack} [regexp -all -inline -line {^Slack\s*:\s*(\S+)} [read $channel]] {
    lappend slacks $slack
}
close $channel
check_slacks $slacks $mhz
