`default_nettype none

// Computes the features of every sample of a batch, node after node: TAPS inputs in each cycle.
// The weights, the biases and the activation function are ROMs outside this module, which take one cycle.
//
// A random weight is one digit from -2 to 2. A trained one is low + 4 high, and its node also has a right shift.
// The first LINKS nodes bypass the activation function. Their weights select one input, or none for the intercept.
module relm_hidden_layer #(
    parameter BATCH_SIZE      = 4,
    parameter TAPS            = 4,
    parameter CHUNKS          = 2,
    parameter IS_TRAINED      = 0,
    parameter LINKS           = 0,
    parameter INPUT_BITS      = 10,
    parameter SUM_BITS        = 16,
    parameter TABLE_SHIFT     = 3,   // low bits of a sum that the activation table ignores
    parameter TABLE_BITS      = 7,
    parameter ACTIVATION_BITS = 5,
    parameter HIDDEN_SHIFT    = 0,   // an activation lies this many bits below the top of its feature
    parameter FEATURE_BITS    = 5,
    parameter NODE_INDEX_BITS = 7
) (
    input  wire                                  clk,
    input  wire                                  starts_batch,
    input  wire                                  starts_node,
    input  wire [BATCH_SIZE-1:0]                 lane_mask,        // the lanes that hold a sample

    input  wire [BATCH_SIZE*TAPS*INPUT_BITS-1:0] inputs_1,
    input  wire [3*TAPS*(1+IS_TRAINED)-1:0]      weights_1,        // {high digits, low digits}
    output reg  [NODE_INDEX_BITS-1:0]            bias_address,
    input  wire [2*IS_TRAINED+SUM_BITS-1:0]      bias_data,        // {shift, bias}
    output wire [BATCH_SIZE*TABLE_BITS-1:0]      table_addresses,
    input  wire [BATCH_SIZE*ACTIVATION_BITS-1:0] table_data,
    output wire [BATCH_SIZE*FEATURE_BITS-1:0]    features          // 6 + LEVELS cycles after a node's last chunk
);

    localparam LEVELS       = $clog2(TAPS) + IS_TRAINED;
    localparam DIGIT_BITS   = INPUT_BITS + $clog2(TAPS) + 1;  // of the dot product with one digit of each weight
    localparam DOT_BITS     = DIGIT_BITS + 3 * IS_TRAINED;
    localparam WORD_BITS    = TAPS * INPUT_BITS;
    localparam ADDRESS_BITS = SUM_BITS - TABLE_SHIFT;         // before saturation

    reg  [BATCH_SIZE*WORD_BITS-1:0]  inputs_2;
    reg  [3*TAPS*(1+IS_TRAINED)-1:0] weights_2;
    reg  [2*IS_TRAINED+SUM_BITS-1:0] bias_word;
    wire                             is_first_node, is_next_node, adds_bias;
    wire [1:0]                       node_shift;  // belongs to `sum`
    wire                             is_link;     // belongs to `table_data`

    relm_delay #(.WIDTH(2), .DEPTH(LEVELS)) node_delay (
        .clk(clk), .reset(1'b0), .in({starts_batch, starts_node}), .out({is_first_node, is_next_node})
    );

    relm_delay #(.DEPTH(3)) bias_delay (.clk(clk), .reset(1'b0), .in(is_next_node), .out(adds_bias));

    always @(posedge clk) begin
        weights_2 <= weights_1;
        bias_word <= bias_data;

        if (is_first_node)     bias_address <= {NODE_INDEX_BITS{1'b0}};
        else if (is_next_node) bias_address <= bias_address + 1'b1;
    end

    // The lanes share adders, so in simulation an X in a lane that was never written would spread to all of them.
    reg [BATCH_SIZE-1:0] clears_lane_1;
    integer              lane;

    always @(posedge clk) begin
        clears_lane_1 <= ~lane_mask;
        for (lane = 0; lane < BATCH_SIZE; lane = lane + 1)
            if (TAPS > 1 && clears_lane_1[lane]) inputs_2[lane*WORD_BITS +: WORD_BITS] <= {WORD_BITS{1'b0}};
            else                                 inputs_2[lane*WORD_BITS +: WORD_BITS] <= inputs_1[lane*WORD_BITS +: WORD_BITS];
    end

    wire [BATCH_SIZE*DIGIT_BITS-1:0] digit_dots [0:IS_TRAINED];  // with the low digits, and the high ones

    genvar n;
    generate
        for (n = 0; n <= IS_TRAINED; n = n + 1) begin : digit
            relm_digit_dot_product #(.LANES(BATCH_SIZE), .TERMS(TAPS), .WORD_BITS(INPUT_BITS)) product (
                .clk(clk), .words(inputs_2), .digits(weights_2[3*TAPS*n +: 3*TAPS]), .sums(digit_dots[n])
            );
        end

        if (IS_TRAINED != 0) begin : shifted
            reg [1:0] shift;

            always @(posedge clk)
                if (adds_bias) shift <= bias_word[SUM_BITS +: 2];

            assign node_shift = shift;
        end else begin : unshifted
            assign node_shift = 2'd0;
        end

        if (LINKS > 0) begin : linked
            relm_delay #(.DEPTH(5)) link_delay (
                .clk(clk), .reset(1'b0), .in(bias_address < LINKS[NODE_INDEX_BITS-1:0]), .out(is_link)
            );
        end else begin : unlinked
            assign is_link = 1'b0;

            wire unused = is_link;
        end

        for (n = 0; n < BATCH_SIZE; n = n + 1) begin : sample
            wire [DIGIT_BITS-1:0]   low_dot = digit_dots[0][n*DIGIT_BITS +: DIGIT_BITS];
            wire [DOT_BITS-1:0]     dot;
            reg  [SUM_BITS-1:0]     sum;
            wire [ADDRESS_BITS-1:0] shifted_sum = $signed(sum[SUM_BITS-1:TABLE_SHIFT]) >>> node_shift;
            wire [TABLE_BITS-1:0]   saturated;
            reg  [TABLE_BITS-1:0]   table_address;
            wire                    unused_clipped;

            if (IS_TRAINED != 0) begin : two_digits
                wire [DIGIT_BITS-1:0] high_dot = digit_dots[1][n*DIGIT_BITS +: DIGIT_BITS];
                reg  [DOT_BITS-1:0]   total;

                always @(posedge clk)
                    total <= {high_dot[DIGIT_BITS-1], high_dot, 2'b00} + {{3{low_dot[DIGIT_BITS-1]}}, low_dot};

                assign dot = total;
            end else begin : one_digit
                assign dot = low_dot;
            end

            relm_saturate #(.IN_BITS(ADDRESS_BITS), .OUT_BITS(TABLE_BITS)) saturate (
                .in(shifted_sum), .out(saturated), .clipped(unused_clipped)
            );

            always @(posedge clk) begin
                sum           <= (CHUNKS == 1 || adds_bias ? bias_word[SUM_BITS-1:0] : sum)
                               + {{SUM_BITS-DOT_BITS{dot[DOT_BITS-1]}}, dot};
                table_address <= saturated;
            end

            assign table_addresses[n*TABLE_BITS +: TABLE_BITS] = table_address;

            wire [ACTIVATION_BITS-1:0] activation = table_data[n*ACTIVATION_BITS +: ACTIVATION_BITS];

            if (LINKS > 0) begin : with_bypass
                wire [INPUT_BITS-1:0] link;

                relm_delay #(.WIDTH(INPUT_BITS), .DEPTH(2)) bypass (
                    .clk(clk), .reset(1'b0), .in(sum[INPUT_BITS-1:0]), .out(link)
                );

                assign features[n*FEATURE_BITS +: FEATURE_BITS] = is_link
                    ? {link, {FEATURE_BITS-INPUT_BITS{1'b0}}}
                    : {{HIDDEN_SHIFT{activation[ACTIVATION_BITS-1]}}, activation, {FEATURE_BITS-ACTIVATION_BITS-HIDDEN_SHIFT{1'b0}}};
            end else begin : without_bypass
                assign features[n*FEATURE_BITS +: FEATURE_BITS] = activation;
            end
        end
    endgenerate

endmodule

`default_nettype wire
