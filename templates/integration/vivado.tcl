# Creates a Vivado project, routes the core out of context, and fails unless timing is met.
# This script has run against stubs only: Vivado has not read it.
#
#   vivado -mode batch -source vivado.tcl [-tclargs PART [MHZ [OUTPUT_DIRECTORY]]]

source [file join [file dirname [info script]] project.tcl]
lassign [parse_arguments $argv vivado xc7a100tcsg324-1] part mhz output_directory

set constraints [file join $output_directory $top_module.xdc]
write_constraints $constraints $mhz

create_project -force -part $part $top_module $output_directory
add_files -norecurse $sources
add_files -norecurse -fileset constrs_1 [list $constraints]
set_property top $top_module [current_fileset]
set_property -name {STEPS.SYNTH_DESIGN.ARGS.MORE OPTIONS} -value {-mode out_of_context} -objects [get_runs synth_1]

foreach run {synth_1 impl_1} {
    launch_runs $run
    wait_on_run $run
    if {[get_property PROGRESS [get_runs $run]] ne "100%"} {
        error "the run $run failed: its log is in $output_directory"
    }
}

open_run impl_1
report_utilization -file [file join $output_directory utilization.txt]
report_timing_summary -file [file join $output_directory timing.txt]
check_slacks [concat [get_property SLACK [get_timing_paths -setup]] [get_property SLACK [get_timing_paths -hold]]] $mhz
