# Runs a project script with stubs for the commands of Vivado or Quartus. Any other command is an error.
#
#   tclsh vendor_stubs.tcl TOOL SCRIPT [ARGUMENT...]
#
# Each call prints a line with its words, separated by tabs. SLACK and PROGRESS in the environment are the results.

set argv [lassign $argv tool script]

proc record_call {args} {
    puts [join $args \t]
}

proc define_stub {name body} {
    proc $name {args} "record_call $name {*}\$args; $body"
}

if {$tool eq "vivado"} {
    foreach name {create_project set_property launch_runs wait_on_run open_run report_utilization report_timing_summary} {
        define_stub $name {}
    }
    # The last argument is a list of files.
    proc add_files {args} {
        foreach path [lindex $args end] {
            record_call add_files {*}[lrange $args 0 end-1] $path
        }
    }
    proc current_fileset {} {return sources_1}
    proc get_runs {name} {return $name}
    proc get_timing_paths {kind} {return path}
    proc get_property {name object} {return $::env($name)}
} else {
    set quartus(args) $argv
    foreach name {load_package set_global_assignment set_instance_assignment project_close} {
        define_stub $name {}
    }
    define_stub project_new {set ::revision [lindex $args end]}
    define_stub get_part_info {list {Cyclone V}}
    define_stub execute_flow {
        if {$::env(PROGRESS) ne "100%"} {error "the compilation failed"}
        set channel [open $::revision.sta.summary w]
        if {$::env(SLACK) ne ""} {
            puts $channel "Type  : Hold 'aclk'\nSlack : 9.000\nTNS   : 0.000\n\nType  : Setup 'aclk'\nSlack : $::env(SLACK)"
        }
        close $channel
    }
}

source $script
