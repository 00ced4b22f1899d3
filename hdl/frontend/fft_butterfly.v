`default_nettype none

// A Hartley butterfly in four cycles, on one 16 x 16 multiplier. A suffix is the cycle of a signal's first value,
// counted from slot 0.
//
//   word_4        C      A      D      B          p = C k0 + D k2
//   factor_4      k0     k1     k2     k3         q = C k1 + D k3
//   result_12     A + p  A - p  B + q  B - q
//
// With `squares`, the factors are the words themselves, so that p = C^2 + D^2.
module relm_fft_butterfly (
    input  wire        clk,
    input  wire [1:0]  slot,       // the cycle, modulo 4
    input  wire        squares,
    input  wire        halves,     // the results

    input  wire [15:0] word_4,
    input  wire [15:0] factor_4,   // 14 fraction bits

    output reg  [30:0] pair_9,     // p, and then q for three cycles
    output reg  [15:0] result_12
);

    reg signed [15:0] operand_5, factor_5;
    reg signed [30:0] product_6, product_7, product_8;
    reg        [15:0] addend_6, addend_8, addend_10;
    reg        [17:0] term_10, sum_11;  // one fraction bit

    always @(posedge clk) begin
        if (!slot[0]) operand_5 <= word_4;
        if (slot[0])  {addend_10, addend_8, addend_6} <= {addend_8, addend_6, word_4};
        factor_5 <= squares ? word_4 : factor_4;

        product_6 <= operand_5 * factor_5;
        product_7 <= product_6;
        product_8 <= product_7;
        if (!slot[1]) pair_9 <= product_6 + product_8;

        // The term is truncated, so inverting it is negation. The two ones are half of the result's LSB.
        term_10   <= slot[0] ? pair_9[30:13] : ~term_10;
        sum_11    <= {addend_10[15], addend_10, 1'b1} + term_10 + {17'd0, halves};
        result_12 <= halves ? sum_11[17:2] : sum_11[16:1];
    end

    wire unused = &{1'b0, sum_11[0]};

endmodule

`default_nettype wire
