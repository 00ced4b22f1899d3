`default_nettype none

// Checks the framing of a stream of rows: the inputs, and then the targets if the row has them.
// It blocks the stream after each row, until the rest of the front end can take a whole row more.
module relm_row_receiver #(
    parameter INPUTS       = 4,  // may be 0
    parameter TARGET_WORDS = 1,  // may be 0
    parameter CLASSES      = 3,  // 0 unless the target is a class
    parameter ONLINE       = 0,  // 1 makes the targets optional in training too
    parameter HAS_LAGS     = 0,  // 1 if predictions use targets, so that a burst always has them
    parameter INDEX_BITS   = 2   // of an input, or of a target word
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire                  valid,
    output wire                  ready,
    input  wire [15:0]           data,
    input  wire                  last,

    input  wire                  enable,         // a new row may start
    input  wire                  is_abort,
    input  wire                  is_predicting,
    input  wire                  is_burst,
    input  wire                  hold,           // keeps the stream blocked, from the cycle after `row_kept`
    output wire                  is_active,

    output reg                   input_valid,
    output reg                   target_valid,
    output reg  [INDEX_BITS-1:0] word_index,
    output reg  [15:0]           word,

    // One of these three is high two cycles after a row's last word.
    output reg                   row_kept,
    output reg                   framing_error,
    output reg                   label_error,
    output reg                   has_targets     // until the next row starts
);

    localparam [31:0] LAST_INPUT = INPUTS - 1, LAST_TARGET = TARGET_WORDS - 1;
    localparam [16:0] CLASS_COUNT = CLASSES[16:0];

    reg [INDEX_BITS-1:0] index;
    reg                  is_past_inputs;
    reg                  is_in_row;
    reg                  is_skipping;   // the rest of a packet that was too long
    reg                  is_blocked;
    reg                  is_deciding;
    reg                  is_framed;

    assign ready     = is_in_row || (enable && !is_blocked);
    assign is_active = is_in_row || is_blocked;

    wire accepts       = valid && ready;
    wire takes_word    = accepts && !is_skipping;
    wire is_target     = INPUTS == 0 || (TARGET_WORDS != 0 && is_past_inputs);
    wire ends_inputs   = !is_target && index == LAST_INPUT[INDEX_BITS-1:0];
    wire ends_targets  = is_target && index == LAST_TARGET[INDEX_BITS-1:0];
    wire omits_targets = TARGET_WORDS == 0
                      || (last ? is_predicting || ONLINE != 0 : is_predicting && is_burst && HAS_LAGS == 0);
    wire is_complete   = ends_targets || (ends_inputs && omits_targets);
    wire ends_row      = is_complete || last;

    always @(posedge clk)
        if (reset || is_abort) begin
            index          <= {INDEX_BITS{1'b0}};
            is_past_inputs <= 1'b0;
            is_in_row      <= 1'b0;
            is_skipping    <= 1'b0;
        end else if (accepts) begin
            index          <= is_skipping || last || ends_inputs || ends_targets ? {INDEX_BITS{1'b0}} : index + 1'b1;
            is_past_inputs <= !is_skipping && !ends_row && (is_past_inputs || ends_inputs);
            is_in_row      <= !is_skipping && !ends_row;
            is_skipping    <= !last && (is_skipping || (is_complete && !is_burst));
        end

    wire has_label = CLASSES == 0 || !has_targets || $signed({1'b0, word}) < $signed(CLASS_COUNT);

    always @(posedge clk) begin
        input_valid  <= takes_word && !is_target;
        target_valid <= takes_word && is_target;
        word_index   <= index;
        word         <= data;
        is_framed    <= is_complete && (last || is_burst);
        if (accepts) has_targets <= is_target;

        is_deciding   <= !reset && takes_word && ends_row;
        is_blocked    <= !reset && ((takes_word && ends_row) || (is_blocked && (is_deciding || row_kept || hold)));
        row_kept      <= !reset && is_deciding && is_framed && has_label;
        framing_error <= !reset && is_deciding && !is_framed;
        label_error   <= !reset && is_deciding && is_framed && !has_label;
    end

endmodule

`default_nettype wire
