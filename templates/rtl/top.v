`default_nettype none

// Trains a regularized extreme learning machine, and predicts with it. README.md is its datasheet.
//
//   samples -> receiver -> hidden layer -> feature buffer -> PE array -> results
//                                                             ^    |
//                             program ROM -> sequencer -------+    v
//                                            scalar unit <----------
//
// {{ spec.inputs }} inputs, {{ spec.nodes }} features, {{ spec.outputs }} outputs and {{ spec.pes }} PEs. Design hash {{ "{:#010x}"|format(design.compute_hash()) }}.
module {{ name }} (
    input  wire        aclk,
    input  wire        aresetn,        // synchronous, active low

    // Samples: the inputs in order{% if !design.is_anomaly_detector() %}, then the class or the targets{% endif %}, with TLAST on the last word.
    input  wire [15:0] s_axis_tdata,
    input  wire        s_axis_tlast,
    input  wire        s_axis_tvalid,
    output wire        s_axis_tready,

    // Results: {% if design.is_anomaly_detector() %}the score, then the flag{% else %}the outputs in order{% endif %}{% if design.is_classifier() %}, then the class{% endif %}, with TLAST on the last word.
    output wire [31:0] m_axis_tdata,
    output wire        m_axis_tlast,
    output wire        m_axis_tvalid,
    input  wire        m_axis_tready,

{% include "rtl/top/bus_ports.v" %}
{%- if design.is_anomaly_detector() %}

    output wire        alarm,          // the flag of the latest result
{%- else %}
{% endif %}
    output wire        irq             // high while an enabled event is set
);

    // The design. The ROMs' contents depend on these values, so change them with `relm-hw gen`.
{%- for (parameter, value) in parameters %}
    localparam {{ "{:<20}"|format(parameter) }} = {{ value }};
{%- endfor %}

    localparam LANE_BITS       = $clog2(BATCH_SIZE);
    localparam NODE_INDEX_BITS = $clog2(NODES);
    localparam NODE_BITS       = (BATCH_SIZE + 2) * FEATURE_BITS;

    wire clk   = aclk;
    wire reset = !aresetn;

    // Registers and commands.

{% include "rtl/top/bus.v" %}

{% include "rtl/top/control.v" %}

    // From samples to features.

{% include "rtl/top/receiver.v" %}

{% include "rtl/top/features.v" %}

    // The array, and its two sources of commands: batches of samples, and the program. Only one is active at a time.

{% include "rtl/top/batches.v" %}

{% include "rtl/top/program.v" %}

{% include "rtl/top/array.v" %}

    // From the array's sums to results.

{% include "rtl/top/results.v" %}

    wire unused = &{1'b0, target_index, accumulator};

endmodule

`default_nettype wire
