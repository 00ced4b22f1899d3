# What vivado.tcl and quartus.tcl share: the core's files and ports, the arguments and the timing constraints.

set core_directory [file dirname [file dirname [file normalize [info script]]]]
set top_module {{ "{" }}{{ name }}{{ "}" }}

set sources {}
foreach path {
{%- for file in rtl %}
    {{ file.path }}
{%- endfor %}
} {
    lappend sources [file join $core_directory $path]
}

# Each port but the clock, and its width.
set ports {
{%- for port in ports %}
    {{ port.name }} {{ port.bits }}
{%- endfor %}
}

# Returns the part, the clock in MHz and the absolute output directory, from `arguments` or else the defaults.
proc parse_arguments {arguments tool default_part} {
    set defaults [list $default_part 100 [file join $::core_directory out $tool]]
    if {[llength $arguments] > [llength $defaults]} {
        error "expected at most PART, MHZ and OUTPUT_DIRECTORY, but got [llength $arguments] arguments"
    }
    lassign [concat $arguments [lrange $defaults [llength $arguments] end]] part mhz output_directory
    if {![regexp {^[1-9][0-9]{0,3}(\.[0-9]+)?$} $mhz]} {
        error "MHZ is \"$mhz\", but must be a decimal number from 1 to 9999"
    }
    # Tcl 8 takes a leading tilde for a user's home directory.
    regsub {^~} $output_directory ./~ output_directory
    list $part $mhz [file normalize $output_directory]
}

# The core has one clock and a synchronous reset, so it needs no exception. The enclosing design times its ports.
proc write_constraints {path mhz args} {
    file mkdir [file dirname $path]
    set channel [open $path w]
    puts $channel [format {create_clock -name aclk -period %.3f [get_ports aclk]} [expr {1000.0 / $mhz}]]
    foreach command $args {
        puts $channel $command
    }
    close $channel
}

# Fails unless there is a slack, in ns, and none is negative.
proc check_slacks {slacks mhz} {
    if {[llength $slacks] == 0} {
        error "the timing analysis reported no slack"
    }
    set worst_slack [lindex [lsort -real $slacks] 0]
    if {$worst_slack < 0} {
        error "timing is not met at $mhz MHz: the worst slack is $worst_slack ns"
    }
    puts "timing is met at $mhz MHz: the worst slack is $worst_slack ns"
}
