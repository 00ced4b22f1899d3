`default_nettype none

// The increment of G(i, j) for one batch: a field of the product of relm_gram_operands, plus the correction terms
// of both nodes. A signal's suffix is its stage in the PE.
module relm_gram_increment #(
    parameter BATCH_SIZE   = 4,
    parameter TERM_BITS    = 10,
    parameter PARTIAL_BITS = 24,
    parameter GRAM_BITS    = 12,
    parameter COMPACT      = 0    // 1 registers the sum instead of its operands, which takes half the flip-flops
) (
    input  wire                    clk,
    input  wire [TERM_BITS-1:0]    row_term_1,
    input  wire [TERM_BITS-1:0]    column_term_1,
    input  wire                    enable_5,       // otherwise the increment is zero
    input  wire [PARTIAL_BITS-1:0] partial_5,      // the low bits of the product
    output wire [GRAM_BITS-1:0]    increment_6
);

    // Four external features of -8 give a term of +128, which is stored as -128. No term is below -112.
    localparam TERM_WRAPS = BATCH_SIZE == 4 && TERM_BITS == 8 ? 1 : 0;
    localparam PAIR_BITS  = TERM_BITS + 1 + TERM_WRAPS;

    function [PAIR_BITS-1:0] extend_term(input [TERM_BITS-1:0] term);
        extend_term = {{1+TERM_WRAPS{term[TERM_BITS-1] && (TERM_WRAPS == 0 || |term[TERM_BITS-2:0])}}, term};
    endfunction

    wire [PAIR_BITS-1:0] correction_5, correction;
    wire [GRAM_BITS-1:0] field;
    wire                 carry;

    relm_delay #(.WIDTH(PAIR_BITS), .DEPTH(4)) correction_delay (
        .clk(clk), .reset(1'b0), .in(extend_term(row_term_1) + extend_term(column_term_1)), .out(correction_5)
    );

    // With only registers as its loads, the product's register can be placed next to the hard multiplier.
    relm_delay #(.WIDTH(GRAM_BITS + 1 + PAIR_BITS), .DEPTH(1 - COMPACT)) operand_delay (
        .clk(clk), .reset(!enable_5),
        .in({partial_5[PARTIAL_BITS-1 -: GRAM_BITS], BATCH_SIZE == 4 && partial_5[PARTIAL_BITS/2-1], correction_5}),
        .out({field, carry, correction})
    );

    wire [GRAM_BITS-1:0] sum = field + {{GRAM_BITS-PAIR_BITS{correction[PAIR_BITS-1]}}, correction} + {{GRAM_BITS-1{1'b0}}, carry};

    relm_delay #(.WIDTH(GRAM_BITS), .DEPTH(COMPACT)) sum_delay (.clk(clk), .reset(!enable_5), .in(sum), .out(increment_6));

    wire unused = &{1'b0, partial_5};

endmodule

`default_nettype wire
