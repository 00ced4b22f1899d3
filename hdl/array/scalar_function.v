`default_nettype none

// The scalar unit's datapath: it shifts a sum, and applies one function to it. One element enters in each cycle.
// A compact one takes an element in every fourth, so its registers hold values in place of delay lines. Its
// `sum_2` must stay for those cycles, and `function_2` until the result.
//
//   SHIFT      floor(x 2^s)                   SQUARE  the narrow value squared
//   NARROW     x 2^s, rounded and saturated   LOG     log2(x) + s, interpolated between powers of two
//   MAGNITUDE  its one's-complement size      EXP     2^(s - x), interpolated in the same way
//   MULTIPLY   it times `factor`, rounded     ROOT    s + e, where x 4^e is in [1/4, 1); starts 1 / sqrt of that
module relm_scalar_function #(
    parameter SCALAR_BITS  = 43,
    parameter OPERAND_BITS = 18,
    parameter SHIFT_BITS   = 8,
    parameter SQUARE_SHIFT = 3,   // low bits that a square drops
    parameter COMPACT      = 0
) (
    input  wire                    clk,
    input  wire                    reset,
    input  wire                    valid_2,
    input  wire [2:0]              function_2,
    input  wire [SCALAR_BITS-1:0]  sum_2,
    input  wire [SHIFT_BITS-1:0]   amount_2,        // with 7 taken off for EXP, and 1 for LOG
    input  wire [SHIFT_BITS-1:0]   extra_amount_3,
    input  wire [OPERAND_BITS-1:0] factor_9,

    output wire                    valid_5,
    output reg                     is_indefinite_5,
    output reg                     is_nonzero_5,
    output reg  [SHIFT_BITS:0]     level_5,         // the bit length of the shifted sum
    output wire [OPERAND_BITS-2:0] root,
    output wire                    valid_13,
    output reg                     is_saturated_13,
    output reg  [OPERAND_BITS-1:0] narrow_13,
    output reg  [SCALAR_BITS-1:0]  result_13
);

    localparam [2:0] NARROW = 3'd1, MAGNITUDE = 3'd2, MULTIPLY = 3'd3, SQUARE = 3'd4, LOG = 3'd5, EXP = 3'd6, ROOT = 3'd7;

    localparam PIPELINED    = 1 - COMPACT;
    localparam LOG_FRACTION = 7;
    localparam ROOT_GUARD   = 3;
    localparam FRACTION     = OPERAND_BITS - 1;
    localparam LENGTH_BITS  = $clog2(SCALAR_BITS);
    localparam RIGHT_BITS   = LENGTH_BITS + 1;
    localparam BYTES        = (SCALAR_BITS + 6) / 8;

    localparam [OPERAND_BITS-1:0]    MAX_OPERAND = {1'b0, {FRACTION{1'b1}}};
    localparam signed [SHIFT_BITS:0] MAX_LEVEL   = FRACTION[SHIFT_BITS:0];
    // The shifter's input is the sum in its highest position, so a right shift of NO_SHIFT leaves it as it is.
    localparam [SHIFT_BITS:0] NO_SHIFT    = SCALAR_BITS[SHIFT_BITS:0] - 1'b1;
    localparam [SHIFT_BITS:0] LOG_SHIFT   = NO_SHIFT - LOG_FRACTION[SHIFT_BITS:0] - 1'b1;
    localparam [SHIFT_BITS:0] ROOT_SHIFT  = NO_SHIFT - MAX_LEVEL - ROOT_GUARD[SHIFT_BITS:0];
    localparam [SHIFT_BITS:0] ROOT_LENGTH = MAX_LEVEL << 1;

    wire [2:0] function_4, function_8, function_12;
    wire       valid_4, valid_8;

    relm_delay #(.DEPTH(2)) valid_delay_4  (.clk(clk), .reset(reset), .in(valid_2), .out(valid_4));
    relm_delay #(.DEPTH(1)) valid_delay_5  (.clk(clk), .reset(reset), .in(valid_4), .out(valid_5));
    relm_delay #(.DEPTH(3)) valid_delay_8  (.clk(clk), .reset(reset), .in(valid_5), .out(valid_8));
    relm_delay #(.DEPTH(5)) valid_delay_13 (.clk(clk), .reset(reset), .in(valid_8), .out(valid_13));

    relm_delay #(.WIDTH(3), .DEPTH(2 * PIPELINED)) delay_4  (.clk(clk), .reset(1'b0), .in(function_2), .out(function_4));
    relm_delay #(.WIDTH(3), .DEPTH(4 * PIPELINED)) delay_8  (.clk(clk), .reset(1'b0), .in(function_4), .out(function_8));
    relm_delay #(.WIDTH(3), .DEPTH(4 * PIPELINED)) delay_12 (.clk(clk), .reset(1'b0), .in(function_8), .out(function_12));

    // Stages 3 and 4: the bit length, first within each byte.

    wire                   is_exp_2    = function_2 == EXP;
    wire [8*BYTES-1:0]     magnitude_2 = {{8*BYTES-SCALAR_BITS+1{1'b0}}, sum_2[SCALAR_BITS-2:0] ^ {SCALAR_BITS-1{sum_2[SCALAR_BITS-1]}}};
    wire [SCALAR_BITS-1:0] value_2     = is_exp_2 ? {{SCALAR_BITS-LOG_FRACTION-1{1'b0}}, 1'b1, ~sum_2[LOG_FRACTION-1:0]} : sum_2;
    wire [SCALAR_BITS-1:0] value_4, value_5;
    reg  [SHIFT_BITS-1:0]  amount_3, amount_4;
    reg  [BYTES-1:0]       is_byte_used_3;
    reg  [3*BYTES-1:0]     top_bits_3;
    reg                    is_exp_3;
    reg  [LENGTH_BITS-1:0] top_bit_4;
    reg                    has_top_bit_4;

    relm_delay #(.WIDTH(SCALAR_BITS), .DEPTH(2 * PIPELINED)) value_delay_4 (.clk(clk), .reset(1'b0), .in(value_2), .out(value_4));
    relm_delay #(.WIDTH(SCALAR_BITS), .DEPTH(PIPELINED)) value_delay_5 (.clk(clk), .reset(1'b0), .in(value_4), .out(value_5));

    integer byte_index, bit_index;

    always @(posedge clk) begin
        is_exp_3 <= is_exp_2;
        amount_3 <= amount_2 + (~sum_2[LOG_FRACTION +: SHIFT_BITS] & {SHIFT_BITS{is_exp_2}});
        for (byte_index = 0; byte_index < BYTES; byte_index = byte_index + 1) begin
            is_byte_used_3[byte_index]    <= |magnitude_2[8*byte_index +: 8];
            top_bits_3[3*byte_index +: 3] <= 3'd0;
            for (bit_index = 1; bit_index < 8; bit_index = bit_index + 1)
                if (magnitude_2[8*byte_index+bit_index]) top_bits_3[3*byte_index +: 3] <= bit_index[2:0];
        end

        amount_4      <= amount_3 + extra_amount_3;
        has_top_bit_4 <= is_exp_3 || |is_byte_used_3;
        top_bit_4     <= {LENGTH_BITS{1'b0}};
        for (byte_index = 0; byte_index < BYTES; byte_index = byte_index + 1)
            if (is_byte_used_3[byte_index]) top_bit_4 <= {byte_index[LENGTH_BITS-4:0], top_bits_3[3*byte_index +: 3]};
        if (is_exp_3) top_bit_4 <= LOG_FRACTION;
    end

    // Stage 5: the shift amount. LOG and ROOT normalize the sum, and add `amount` to their exponent.

    wire [SHIFT_BITS:0] top_bit       = {{SHIFT_BITS+1-LENGTH_BITS{1'b0}}, top_bit_4};
    wire [SHIFT_BITS:0] length        = top_bit + {{SHIFT_BITS{1'b0}}, has_top_bit_4};
    wire [SHIFT_BITS:0] amount        = {amount_4[SHIFT_BITS-1], amount_4};
    wire                is_negative_4 = value_4[SCALAR_BITS-1];
    reg  [SHIFT_BITS:0] right_shift_5, root_length_5, amount_5;

    always @(posedge clk) begin
        amount_5        <= amount;
        level_5         <= length + amount;
        root_length_5   <= ROOT_LENGTH - length;
        is_nonzero_5    <= has_top_bit_4 || is_negative_4;
        is_indefinite_5 <= valid_4 && function_4 == ROOT && (is_negative_4 || !has_top_bit_4);
        case (function_4)
            LOG:     right_shift_5 <= LOG_SHIFT + length;
            // The length, rounded up to an even number.
            ROOT:    right_shift_5 <= ROOT_SHIFT + {top_bit[SHIFT_BITS:1] + {{SHIFT_BITS-1{1'b0}}, has_top_bit_4}, 1'b0};
            default: right_shift_5 <= NO_SHIFT - amount;
        endcase
    end

    // Stages 6 to 8: the shifter. Its output has one bit below the result, for rounding.

    localparam OUT_BITS = SCALAR_BITS + 1;

    wire                         is_out_of_range_5 = |right_shift_5[SHIFT_BITS:RIGHT_BITS];
    wire [RIGHT_BITS-1:0]        shift_5           = right_shift_5[RIGHT_BITS-1:0] | {RIGHT_BITS{is_out_of_range_5}};
    wire [2*SCALAR_BITS-1:0]     coarse_5          = $signed({value_5, {SCALAR_BITS{1'b0}}}) >>> {shift_5[RIGHT_BITS-1:4], 4'd0};
    reg  [OUT_BITS+14:0]         shifted_6;
    reg  [OUT_BITS+2:0]          shifted_7;
    reg  [OUT_BITS-1:0]          shifted_8;
    reg  [3:0]                   shift_6;
    reg  [1:0]                   shift_7;
    wire [OUT_BITS+14:0]         middle_6          = shifted_6 >> {shift_6[3:2], 2'd0};
    wire [OUT_BITS+2:0]          fine_7            = shifted_7 >> shift_7;
    reg                          is_saturated_6, is_negative_6, is_root_5;
    reg  [SHIFT_BITS:0]          exponent_6;

    always @(posedge clk) begin
        is_root_5 <= function_4 == ROOT;
        shifted_6 <= coarse_5[OUT_BITS+14:0];
        shift_6   <= shift_5[3:0];
        shifted_7 <= middle_6[OUT_BITS+2:0];
        shift_7   <= shift_6[1:0];
        shifted_8 <= fine_7[OUT_BITS-1:0];

        if (COMPACT == 0 || valid_5) begin
            is_saturated_6 <= is_nonzero_5 && $signed(level_5) > MAX_LEVEL;
            is_negative_6  <= value_5[SCALAR_BITS-1];
            exponent_6     <= is_root_5 ? amount_5 + {root_length_5[SHIFT_BITS], root_length_5[SHIFT_BITS:1]} : level_5;
        end
    end

    wire                is_saturated_8, is_negative_8;
    wire [SHIFT_BITS:0] exponent_8;

    relm_delay #(.WIDTH(SHIFT_BITS + 3), .DEPTH(2 * PIPELINED)) exponent_delay (
        .clk(clk), .reset(1'b0), .in({is_saturated_6, is_negative_6, exponent_6}), .out({is_saturated_8, is_negative_8, exponent_8})
    );

    relm_reciprocal_root #(.ARGUMENT_BITS(FRACTION + ROOT_GUARD), .ROOT_BITS(FRACTION)) reciprocal_root (
        .clk(clk), .start(valid_8 && function_8 == ROOT), .argument(shifted_8[FRACTION+ROOT_GUARD:1]), .root(root)
    );

    // Stage 9: rounding. The largest operand is not rounded up.

    wire [OPERAND_BITS-1:0] floor_8      = shifted_8[OPERAND_BITS:1];
    wire [OPERAND_BITS-1:0] rounded_8    = floor_8 + {{FRACTION{1'b0}}, shifted_8[0]};
    wire [SCALAR_BITS-1:0]  extended_8   = {{SCALAR_BITS-SHIFT_BITS-1{exponent_8[SHIFT_BITS]}}, exponent_8};
    reg  [OPERAND_BITS-1:0] narrow_9;
    reg  [SCALAR_BITS-1:0]  wide_9;
    reg                     is_square_9;

    always @(posedge clk)
        if (COMPACT == 0 || valid_8) begin
            is_square_9 <= function_8 == SQUARE;

            if (is_saturated_8)              narrow_9 <= MAX_OPERAND ^ {OPERAND_BITS{is_negative_8}};
            else if (floor_8 == MAX_OPERAND) narrow_9 <= MAX_OPERAND;
            else                             narrow_9 <= rounded_8;

            case (function_8)
                LOG:     wide_9 <= {extended_8[SCALAR_BITS-LOG_FRACTION-1:0], shifted_8[LOG_FRACTION:1]};
                ROOT:    wide_9 <= extended_8;
                default: wide_9 <= shifted_8[SCALAR_BITS:1];
            endcase
        end

    // Stages 10 to 13: the multiplier. `factor` has two integer bits.

    localparam PRODUCT_BITS = 2 * OPERAND_BITS;

    reg signed [OPERAND_BITS-1:0] a_10, b_10;
    reg signed [PRODUCT_BITS-1:0] product_11;
    wire [PRODUCT_BITS-1:0]       square_12;
    reg [OPERAND_BITS+1:0]        scaled_12;
    wire [OPERAND_BITS-1:0]       narrow_12, clamped_12;
    wire [SCALAR_BITS-1:0]        wide_12;
    wire                          is_saturated_12, is_clamped_12;

    always @(posedge clk) begin
        a_10       <= narrow_9;
        b_10       <= is_square_9 ? narrow_9 : factor_9;
        product_11 <= a_10 * b_10;
        scaled_12  <= product_11[PRODUCT_BITS-1:FRACTION-1] + {{OPERAND_BITS+1{1'b0}}, product_11[FRACTION-2]};
    end

    relm_delay #(.WIDTH(PRODUCT_BITS), .DEPTH(PIPELINED)) square_delay (
        .clk(clk), .reset(1'b0), .in(product_11 >> SQUARE_SHIFT), .out(square_12)
    );

    relm_delay #(.WIDTH(OPERAND_BITS + SCALAR_BITS), .DEPTH(3 * PIPELINED)) value_delay (
        .clk(clk), .reset(1'b0), .in({narrow_9, wide_9}), .out({narrow_12, wide_12})
    );

    relm_delay #(.DEPTH(4)) saturation_delay (.clk(clk), .reset(1'b0), .in(is_saturated_8), .out(is_saturated_12));

    relm_saturate #(.IN_BITS(OPERAND_BITS + 2), .OUT_BITS(OPERAND_BITS)) saturate (
        .in(scaled_12), .out(clamped_12), .clipped(is_clamped_12)
    );

    wire                    is_multiply_12 = function_12 == MULTIPLY;
    wire [OPERAND_BITS-1:0] operand_12     = is_multiply_12 ? clamped_12 : narrow_12;
    wire [SCALAR_BITS-1:0]  extended_12    = {{SCALAR_BITS-OPERAND_BITS{operand_12[FRACTION]}}, operand_12};

    always @(posedge clk) begin
        narrow_13       <= operand_12;
        is_saturated_13 <= is_saturated_12 || is_multiply_12 && is_clamped_12;
        case (function_12)
            NARROW, MULTIPLY: result_13 <= extended_12;
            MAGNITUDE:        result_13 <= {{SCALAR_BITS-OPERAND_BITS{1'b0}}, narrow_12 ^ {OPERAND_BITS{narrow_12[FRACTION]}}};
            SQUARE:           result_13 <= {{SCALAR_BITS-PRODUCT_BITS{1'b0}}, square_12};
            default:          result_13 <= wide_12;
        endcase
    end

    wire unused = &{1'b0, coarse_5, middle_6, fine_7};

endmodule

`default_nettype wire
