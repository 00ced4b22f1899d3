`default_nettype none

// For each lane, the sum of signed words, each times a digit from -2 to 2, in 1 + clog2(TERMS) cycles.
//
// A digit is {negative, double, nonzero}, so a term costs one LUT a bit. It negates by inverting:
// the sum is short by the number of negative digits, which the caller knows ahead and adds once.
//
// A carry chain costs four extra cells on an ECP5, so one adder serves all lanes. The tree's values are in offset
// binary (the sign bit inverted), so no carry crosses from one lane to the next.
module relm_digit_dot_product #(
    parameter LANES     = 4,
    parameter TERMS     = 4,
    parameter WORD_BITS = 8,
    parameter SUM_BITS  = WORD_BITS + $clog2(TERMS) + 1
) (
    input  wire                             clk,
    input  wire [LANES*TERMS*WORD_BITS-1:0] words,
    input  wire [TERMS*3-1:0]               digits,
    output wire [LANES*SUM_BITS-1:0]        sums
);

    localparam LEVELS = $clog2(TERMS);

    genvar l, n, lane;
    generate
        for (l = 0; l <= LEVELS; l = l + 1) begin : level
            localparam            BITS = WORD_BITS + 1 + l;
            localparam [BITS-1:0] ZERO = {1'b1, {BITS-1{1'b0}}};

            for (n = 0; (n << l) < TERMS; n = n + 1) begin : node
                reg [LANES*BITS-1:0] values;

                if (l == 0) begin : leaf
                    wire [LANES*BITS-1:0] terms;

                    for (lane = 0; lane < LANES; lane = lane + 1) begin : sample
                        wire [WORD_BITS-1:0] word   = words[(lane*TERMS+n)*WORD_BITS +: WORD_BITS];
                        wire [BITS-1:0]      scaled = digits[3*n+1] ? {word, 1'b0} : {word[WORD_BITS-1], word};

                        assign terms[lane*BITS +: BITS] = scaled ^ {BITS{digits[3*n+2]}} ^ ZERO;
                    end

                    always @(posedge clk)
                        values <= digits[3*n] ? terms : {LANES{ZERO}};
                end else begin : branch
                    wire [LANES*BITS-1:0] left, right;

                    for (lane = 0; lane < LANES; lane = lane + 1) begin : sample
                        wire [BITS-2:0] first = level[l-1].node[2*n].values[lane*(BITS-1) +: BITS-1];

                        if (((2 * n + 1) << l) < 2 * TERMS) begin : pair
                            assign left[lane*BITS +: BITS]  = {1'b0, first};
                            assign right[lane*BITS +: BITS] = {1'b0, level[l-1].node[2*n+1].values[lane*(BITS-1) +: BITS-1]};
                        end else begin : single
                            assign left[lane*BITS +: BITS]  = {first[BITS-2], !first[BITS-2], first[BITS-3:0]};
                            assign right[lane*BITS +: BITS] = {BITS{1'b0}};
                        end
                    end

                    always @(posedge clk)
                        values <= left + right;
                end
            end
        end
    endgenerate

    assign sums = level[LEVELS].node[0].values ^ {LANES{1'b1, {SUM_BITS-1{1'b0}}}};

endmodule

`default_nettype wire
