`default_nettype none

// Drops low bits, rounding to nearest with ties upwards, and then saturates. Two cycles, or none.
module relm_round_saturate #(
    parameter IN_BITS  = 16,
    parameter DROP     = 4,   // at least 1
    parameter OUT_BITS = 8,   // at most IN_BITS - DROP + 1
    parameter STAGE    = 1    // cycles of each step: 1 or 0
) (
    input  wire                clk,
    input  wire [IN_BITS-1:0]  in,
    output wire [OUT_BITS-1:0] out,
    output wire                clipped
);

    // One bit more than is left, since the largest value rounds up past the top.
    localparam ROUNDED_BITS = IN_BITS - DROP + 1;

    wire [ROUNDED_BITS-1:0] rounded;
    wire [OUT_BITS-1:0]     saturated;
    wire                    is_clipped;

    relm_delay #(.WIDTH(ROUNDED_BITS), .DEPTH(STAGE)) rounded_delay (
        .clk(clk), .reset(1'b0), .in({in[IN_BITS-1], in[IN_BITS-1:DROP]} + {{ROUNDED_BITS-1{1'b0}}, in[DROP-1]}), .out(rounded)
    );

    relm_saturate #(.IN_BITS(ROUNDED_BITS), .OUT_BITS(OUT_BITS)) saturate (
        .in(rounded), .out(saturated), .clipped(is_clipped)
    );

    relm_delay #(.WIDTH(OUT_BITS + 1), .DEPTH(STAGE)) out_delay (.clk(clk), .reset(1'b0), .in({is_clipped, saturated}), .out({clipped, out}));

    wire unused = &{1'b0, in[DROP-1:0]};

endmodule

`default_nettype wire
