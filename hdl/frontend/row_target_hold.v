`default_nettype none

// Replays the latest targets after every row, so that a row without targets repeats them in the history of lags.
// They are zero until a row after the restart has had any.
module relm_row_target_hold #(
    parameter WIDTH        = 16,
    parameter TARGET_WORDS = 2,
    parameter INDEX_BITS   = 2   // holds the index of a target word
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  restart,

    input  wire                  target_valid,
    input  wire [INDEX_BITS-1:0] word_index,
    input  wire [WIDTH-1:0]      word,
    input  wire                  row_kept,
    input  wire                  has_targets,

    output wire                  replay_valid,
    output wire [INDEX_BITS-1:0] replay_index,
    output wire [WIDTH-1:0]      replay_word,
    output wire                  replay_done,   // with the last word, TARGET_WORDS + 2 cycles after `row_kept`
    output reg                   is_busy
);

    localparam ADDRESS_BITS = $clog2(2 * TARGET_WORDS);
    localparam [31:0] FIRST_OFFSET = TARGET_WORDS, LAST_OFFSET = 2 * TARGET_WORDS - 1, LAST_INDEX = TARGET_WORDS - 1;

    reg  [ADDRESS_BITS-1:0] offset;
    reg  [INDEX_BITS-1:0]   index;
    reg                     is_reading, has_latest;
    wire [WIDTH-1:0]        latest_word;

    // An aborted row may have overwritten some words, so the latest targets need a row of their own.
    relm_row_history #(.WIDTH(WIDTH), .ROW_WORDS(TARGET_WORDS), .INDEX_BITS(INDEX_BITS), .ADDRESS_BITS(ADDRESS_BITS)) latest (
        .clk(clk), .reset(reset),
        .write(target_valid), .write_index(word_index), .write_data(word), .commit(row_kept && has_targets),
        .set_anchor(1'b0), .read(1'b1), .read_offset(offset), .read_data(latest_word)
    );

    relm_delay #(.WIDTH(1), .DEPTH(2)) valid_delay (.clk(clk), .reset(reset), .in(is_reading), .out(replay_valid));

    assign replay_index = TARGET_WORDS == 1 ? {INDEX_BITS{1'b0}} : index;
    assign replay_word  = has_latest ? latest_word : {WIDTH{1'b0}};
    assign replay_done  = replay_valid && replay_index == LAST_INDEX[INDEX_BITS-1:0];

    always @(posedge clk) begin
        is_busy    <= !reset && (row_kept || (is_busy && !replay_done));
        is_reading <= !reset && (row_kept || (is_reading && offset != LAST_OFFSET[ADDRESS_BITS-1:0]));
        has_latest <= !restart && (has_latest || (row_kept && has_targets));
        offset     <= is_reading ? offset + 1'b1 : FIRST_OFFSET[ADDRESS_BITS-1:0];
        index      <= replay_valid ? index + 1'b1 : {INDEX_BITS{1'b0}};
    end

endmodule

`default_nettype wire
