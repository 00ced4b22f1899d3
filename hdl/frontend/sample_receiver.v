`default_nettype none

// Checks the framing of the sample stream, and assigns each valid sample a slot of the input buffer.
// It pauses for a cycle after each sample, in which it decides whether to keep it.
module relm_sample_receiver #(
    parameter INPUTS       = 4,
    parameter TARGET_WORDS = 1,  // 0 for anomaly detection
    parameter CLASSES      = 3,  // 0 for regression
    parameter ONLINE       = 0,  // a sample may omit its target, and one that cannot be learned is still kept
    parameter INDEX_BITS   = 3,  // of a word in a sample
    parameter SLOT_BITS    = 5
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire                  valid,
    output wire                  ready,
    input  wire [15:0]           data,
    input  wire                  last,

    input  wire                  enable,         // a new sample may start
    input  wire                  is_abort,
    input  wire                  realign,        // the next sample takes slot 0
    input  wire                  is_predicting,
    input  wire                  is_burst,
    input  wire                  is_buffer_full,
    input  wire                  are_sums_full,
    output wire                  is_active,

    output wire                  input_valid,
    output wire                  target_valid,
    output reg  [INDEX_BITS-1:0] word_index,
    output reg  [15:0]           word,
    output reg  [SLOT_BITS-1:0]  slot,
    output wire                  sample_kept,
    output wire                  may_learn,      // with `sample_kept`
    output reg                   sample_counted,

    output wire                  framing_error,
    output wire                  label_error,
    output wire                  sample_refused
);

    localparam [31:0] LAST_INPUT = INPUTS - 1, FIRST_TARGET = INPUTS, LAST_WORD = INPUTS + TARGET_WORDS - 1;
    localparam [16:0] CLASS_COUNT = CLASSES[16:0];

    reg [INDEX_BITS-1:0] index;
    reg                  is_in_sample;
    reg                  is_skipping;   // the rest of a packet that was too long
    reg                  is_deciding;
    reg                  is_framed;
    reg                  word_valid, is_target;

    assign ready     = !is_deciding && !is_buffer_full && (enable || is_in_sample);
    assign is_active = is_in_sample || is_deciding;

    wire accepts     = valid && ready;
    wire takes_word  = accepts && !is_skipping;
    wire ends_inputs = index == LAST_INPUT[INDEX_BITS-1:0];
    wire is_complete = is_predicting ? ends_inputs : index == LAST_WORD[INDEX_BITS-1:0] || ONLINE != 0 && ends_inputs && last;
    wire ends_sample = is_complete || last;

    always @(posedge clk)
        if (reset || is_abort) begin
            index        <= {INDEX_BITS{1'b0}};
            is_in_sample <= 1'b0;
            is_skipping  <= 1'b0;
        end else if (accepts) begin
            index        <= is_skipping || ends_sample ? {INDEX_BITS{1'b0}} : index + 1'b1;
            is_in_sample <= !is_skipping && !ends_sample;
            is_skipping  <= !last && (is_skipping || (is_complete && !is_burst));
        end

    always @(posedge clk) begin
        word_valid  <= !reset && takes_word;
        is_deciding <= !reset && takes_word && ends_sample;
        is_framed   <= is_complete && (last || is_burst);
        is_target   <= TARGET_WORDS != 0 && {1'b0, index} >= FIRST_TARGET[INDEX_BITS:0];
        word        <= data;
        word_index  <= index;
    end

    wire is_training = TARGET_WORDS != 0 ? is_target : !is_predicting;
    wire has_label   = CLASSES == 0 || !is_training || $signed({1'b0, word}) < $signed(CLASS_COUNT);
    wire has_room    = !is_training || !are_sums_full;

    assign input_valid    = word_valid && !is_target;
    assign target_valid   = word_valid && is_target;
    assign framing_error  = is_deciding && !is_framed;
    assign label_error    = is_deciding && is_framed && !has_label;
    assign sample_refused = is_deciding && is_framed && has_label && !has_room;
    assign sample_kept    = is_deciding && is_framed && has_label && (has_room || ONLINE != 0);
    assign may_learn      = is_training && !are_sums_full;

    always @(posedge clk) begin
        sample_counted <= !reset && sample_kept && is_training && ONLINE == 0;

        if (reset || realign) slot <= {SLOT_BITS{1'b0}};
        else if (sample_kept) slot <= slot + 1'b1;
    end

endmodule

`default_nettype wire
