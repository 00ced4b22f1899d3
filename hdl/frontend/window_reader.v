`default_nettype none

// Sends a sample as a packet of three sections: the columns' inputs, the target lags, and the targets.
// Stage 0 addresses the histories, and stage 2 holds their words. All stages stall together.
module relm_window_reader #(
    parameter COLUMNS             = 2,
    parameter COLUMN_INPUTS       = 6,  // the first section: words of the history, or band words
    parameter LAG_INPUTS          = 6,
    parameter TARGET_WORDS        = 1,
    parameter CLASSES             = 3,  // 0 unless the target is a class
    parameter HORIZON             = 1,
    parameter ONLINE              = 0,
    parameter TARGET_BITS         = 2,
    parameter INPUT_FRACTION      = 7,  // of a class lag
    parameter LAG_SHIFT           = 6,  // a regression lag is 4 * target >> LAG_SHIFT
    parameter INPUT_ADDRESS_BITS  = 3,
    parameter TARGET_ADDRESS_BITS = 2
) (
    input  wire                           clk,
    input  wire                           reset,

    input  wire                           send_unlabeled,  // only while not busy; with both, this one is sent first
    input  wire                           send_labeled,
    output wire                           is_busy,
    output wire                           starts_packet,
    output wire                           starts_labeled,  // with `starts_packet`

    output wire                           read,
    output reg  [INPUT_ADDRESS_BITS-1:0]  input_offset,
    input  wire [15:0]                    input_word,
    input  wire                           input_valid,     // low stalls the first section
    output wire                           input_ready,
    output reg  [TARGET_ADDRESS_BITS-1:0] target_offset,
    input  wire [TARGET_BITS-1:0]         target_word,

    output wire                           valid,
    input  wire                           ready,
    output wire [15:0]                    data,
    output wire                           last,
    output wire                           is_learn_only
);

    localparam SENDS_TWO  = ONLINE != 0 && HORIZON != 0;
    localparam HAS_INPUTS = COLUMN_INPUTS != 0, HAS_LAGS = LAG_INPUTS != 0, HAS_TARGETS = TARGET_WORDS != 0;
    localparam INDEX_BITS = $clog2(COLUMN_INPUTS + LAG_INPUTS + TARGET_WORDS + 1);

    localparam [31:0] LAST_INPUT  = COLUMN_INPUTS - 1;
    localparam [31:0] LAST_LAG    = LAST_INPUT + LAG_INPUTS;
    localparam [31:0] LAST_TARGET = LAST_LAG + TARGET_WORDS;

    // The latest row has age 1. Only lags make the targets' history commit before the packet.
    localparam [31:0] INPUT_START      = COLUMNS;
    localparam [31:0] PAST_INPUT_START = (1 + HORIZON) * COLUMNS;
    localparam [31:0] TARGET_START     = HAS_LAGS ? TARGET_WORDS : 0;
    localparam [31:0] LAG_START        = HAS_LAGS ? 2 * TARGET_WORDS : 0;
    localparam [31:0] PAST_LAG_START   = HAS_LAGS ? (2 + HORIZON) * TARGET_WORDS : 0;

    reg is_sending, is_labeled, has_second_packet;

    assign is_busy        = is_sending || has_second_packet;
    assign starts_packet  = send_unlabeled || send_labeled || (has_second_packet && !is_sending);
    assign starts_labeled = HAS_TARGETS && !send_unlabeled;
    assign is_learn_only  = SENDS_TWO && is_labeled;

    always @(posedge clk) begin
        is_sending        <= !reset && (starts_packet || (is_sending && !(valid && ready && last)));
        has_second_packet <= !reset && SENDS_TWO && (is_sending ? has_second_packet : send_unlabeled && send_labeled);
        if (starts_packet) is_labeled <= starts_labeled;
    end

    // Stage 0.

    reg  [INDEX_BITS-1:0] index;
    reg                   is_input_0, is_lag_0, is_target_0;
    wire                  ends_lag_word;

    wire ends_inputs  = is_input_0 && index == LAST_INPUT[INDEX_BITS-1:0];
    wire ends_lags    = is_lag_0 && index == LAST_LAG[INDEX_BITS-1:0];
    wire ends_targets = is_target_0 && index == LAST_TARGET[INDEX_BITS-1:0];
    wire ends_sample  = HAS_LAGS ? ends_lags : ends_inputs;

    // The pipeline is empty when a packet starts, so `read` is high.
    always @(posedge clk)
        if (reset) begin
            {is_input_0, is_lag_0, is_target_0} <= 3'd0;
        end else if (read) begin
            is_input_0  <= HAS_INPUTS && (starts_packet || (is_input_0 && !ends_inputs));
            is_lag_0    <= HAS_LAGS && ((HAS_INPUTS ? ends_inputs : starts_packet) || (is_lag_0 && !ends_lags));
            is_target_0 <= HAS_TARGETS && ((ends_sample && is_labeled) || (is_target_0 && !ends_targets));
        end

    always @(posedge clk)
        if (!is_sending) begin
            index         <= {INDEX_BITS{1'b0}};
            input_offset  <= starts_labeled ? PAST_INPUT_START[INPUT_ADDRESS_BITS-1:0] : INPUT_START[INPUT_ADDRESS_BITS-1:0];
            target_offset <= starts_labeled ? PAST_LAG_START[TARGET_ADDRESS_BITS-1:0] : LAG_START[TARGET_ADDRESS_BITS-1:0];
        end else if (read) begin
            index        <= index + 1'b1;
            input_offset <= input_offset + 1'b1;
            if (ends_lags)                                       target_offset <= TARGET_START[TARGET_ADDRESS_BITS-1:0];
            else if (is_target_0 || (is_lag_0 && ends_lag_word)) target_offset <= target_offset + 1'b1;
        end

    // Stages 1 and 2.

    reg valid_1, is_input_1, is_lag_1, last_1;
    reg valid_2, is_input_2, is_lag_2, last_2;

    always @(posedge clk) begin
        if (read) begin
            {valid_2, valid_1}       <= {valid_1, is_input_0 || is_lag_0 || is_target_0};
            {is_input_2, is_input_1} <= {is_input_1, is_input_0};
            {is_lag_2, is_lag_1}     <= {is_lag_1, is_lag_0};
            {last_2, last_1}         <= {last_1, ends_targets || (ends_sample && !is_labeled)};
        end
        if (reset) {valid_2, valid_1} <= 2'd0;
    end

    wire [15:0] lag_word;

    generate
        if (CLASSES != 0) begin : class_lags
            localparam [31:0] LAST_CLASS = CLASSES - 1, ONE = 1 << INPUT_FRACTION;

            reg [TARGET_BITS-1:0] class_0, class_1, class_2;

            always @(posedge clk)
                if (read) begin
                    class_0 <= is_lag_0 && !ends_lag_word ? class_0 + 1'b1 : {TARGET_BITS{1'b0}};
                    class_1 <= class_0;
                    class_2 <= class_1;
                end

            assign ends_lag_word = class_0 == LAST_CLASS[TARGET_BITS-1:0];
            assign lag_word      = target_word == class_2 ? ONE[15:0] : -ONE[15:0];
        end else begin : regression_lags
            wire signed [TARGET_BITS+1:0] shifted = $signed({target_word, 2'd0}) >>> LAG_SHIFT;
            wire                          unused_clipped;

            relm_saturate #(.IN_BITS(TARGET_BITS + 2), .OUT_BITS(16)) saturate (
                .in(shifted), .out(lag_word), .clipped(unused_clipped)
            );

            assign ends_lag_word = 1'b1;
        end
    endgenerate

    wire [TARGET_BITS+15:0] wide_target = {16'd0, target_word};

    assign valid       = valid_2 && (input_valid || !is_input_2);
    assign read        = !valid_2 || (valid && ready);
    assign input_ready = valid_2 && is_input_2 && ready;
    assign last        = last_2;
    assign data        = !(HAS_LAGS || HAS_TARGETS) || is_input_2 ? input_word : is_lag_2 ? lag_word : wide_target[15:0];

    wire unused = &{1'b0, wide_target};

endmodule

`default_nettype wire
