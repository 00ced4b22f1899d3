`default_nettype none

// Brings the core's ports to four pins, so that it can be measured in a small package.
// Every input has a register of its own and every output reaches a pin, so nothing is optimized away.
module {{ name }} (
    input  wire clk,
    input  wire shift,
    input  wire serial_in,
    output wire serial_out
);

    localparam INPUTS = {{ input_bits }}, STAGES = {{ stages }};

    reg  [INPUTS-1:0]   inputs;
    wire [3*STAGES-1:0] outputs;
    reg  [STAGES-1:0]   signature;

    // The enable keeps these registers from merging with the core's own.
    always @(posedge clk)
        if (shift) inputs <= {inputs[INPUTS-2:0], serial_in};

    always @(posedge clk)
        signature <= (signature << 1) ^ outputs[0 +: STAGES] ^ outputs[STAGES +: STAGES] ^ outputs[2*STAGES +: STAGES];

    assign serial_out = signature[STAGES-1];
{%- if spare > 0 %}
    assign outputs[3*STAGES-1 -: {{ spare }}] = {{ spare }}'d0;
{%- endif %}

    {{ core }} core (
{%- for port in ports %}
        .{{ port.name }}({{ port.bus }}[{{ port.low }} +: {{ port.bits }}]),
{%- endfor %}
        .aclk(clk)
    );

endmodule

`default_nettype wire
