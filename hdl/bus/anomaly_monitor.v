`default_nettype none

// Compares each score with the threshold, and sends the score and the flag as one result.
//
// Calibration keeps the RANK largest scores in descending order, and the last of them is the threshold. Each
// score is inserted in one pass, which borrows the threshold's register and comparator.
module relm_anomaly_monitor #(
    parameter                  COUNT_BITS        = 26,
    parameter                  RANK              = 16,  // a power of two
    parameter [30:0]           RESET_THRESHOLD   = 0,
    parameter [COUNT_BITS-1:0] RESET_WARM_UP     = 0,
    parameter [COUNT_BITS-1:0] RESET_CALIBRATION = 0
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire [2:0]            write,          // {calibration, warm_up, threshold}
    input  wire [30:0]           write_data,
    output reg  [30:0]           threshold,
    output reg  [COUNT_BITS-1:0] warm_up,
    output reg  [COUNT_BITS-1:0] calibration,

    input  wire                  in_valid,
    output wire                  in_ready,
    input  wire [30:0]           in_score,
    input  wire                  is_at_limit,

    output wire                  out_valid,
    input  wire                  out_ready,
    output wire [31:0]           out_word,
    output wire                  out_last,

    output wire                  flag_valid,
    output wire                  is_flagged,     // with `flag_valid`
    output reg                   alarm           // the latest flag
);

    localparam INDEX_BITS = $clog2(RANK);
    localparam IDLE = 0, COMPARE = 1, DECIDE = 2, SCORE = 3, GAP = 4, FLAG = 5, READ = 6, LOAD = 7, TEST = 8, SWAP = 9;

    reg [9:0]            state, state_next;  // one-hot
    reg [30:0]           score;
    reg                  is_above, is_maximum, is_muted, is_warming_up, is_calibrating, is_restarting;
    reg [INDEX_BITS-1:0] index;
    reg [INDEX_BITS:0]   entry_count;
    wire [30:0]          entry;

    wire is_new_entry = {1'b0, index} == entry_count;
    wire swaps        = state[SWAP] && (is_above || is_new_entry);
    wire ends_pass    = state[SWAP] && (is_new_entry || &index);

    assign in_ready      = state[IDLE];
    assign out_valid     = state[SCORE] || state[FLAG];
    assign out_word      = state[FLAG] ? {31'd0, alarm} : {1'b0, score};
    assign out_last      = state[FLAG];
    assign flag_valid    = state[DECIDE];
    assign is_flagged    = (is_above || is_maximum) && !is_muted;

    // GAP makes the timing the same for every sink that keeps up.
    always @* begin
        state_next = 10'd0;
        if (state[IDLE])    state_next[in_valid ? COMPARE : IDLE] = 1'b1;
        if (state[COMPARE]) state_next[DECIDE] = 1'b1;
        if (state[DECIDE])  state_next[SCORE] = 1'b1;
        if (state[SCORE])   state_next[out_ready ? GAP : SCORE] = 1'b1;
        if (state[GAP])     state_next[FLAG] = 1'b1;
        if (state[FLAG])    state_next[!out_ready ? FLAG : is_calibrating ? READ : IDLE] = 1'b1;
        if (state[READ])    state_next[LOAD] = 1'b1;
        if (state[LOAD])    state_next[TEST] = 1'b1;
        if (state[TEST])    state_next[SWAP] = 1'b1;
        if (state[SWAP])    state_next[ends_pass ? IDLE : READ] = 1'b1;
    end

    always @(posedge clk) begin
        state      <= reset ? 10'd1 << IDLE : state_next;
        is_above   <= score > threshold;
        is_maximum <= &score;

        if (state[IDLE]) score <= in_score | {31{is_at_limit}};
        else if (swaps)  score <= threshold;

        if (state[COMPARE]) begin
            is_muted       <= warm_up != 0 || calibration != 0;
            is_warming_up  <= warm_up != 0;
            is_calibrating <= warm_up == 0 && calibration != 0;
        end

        if (reset)              alarm <= 1'b0;
        else if (flag_valid)    alarm <= is_flagged;
    end

    always @(posedge clk) begin
        if (reset)            threshold <= RESET_THRESHOLD;
        else if (write[0])    threshold <= write_data;
        else if (state[LOAD]) threshold <= is_new_entry ? 31'd0 : entry;
        else if (swaps)       threshold <= score;

        if (reset)                                               warm_up <= RESET_WARM_UP;
        else if (write[1])                                       warm_up <= write_data[COUNT_BITS-1:0];
        else if (state[DECIDE] && is_warming_up && warm_up != 0) warm_up <= warm_up - 1'b1;

        // A pass that a write interrupts belongs to the earlier calibration.
        if (reset)                            calibration <= RESET_CALIBRATION;
        else if (write[2])                    calibration <= write_data[COUNT_BITS-1:0];
        else if (ends_pass && !is_restarting) calibration <= calibration - 1'b1;

        is_restarting <= reset || write[2] || is_restarting && !state[COMPARE];

        if (state[COMPARE] && is_restarting)  entry_count <= {INDEX_BITS+1{1'b0}};
        else if (state[SWAP] && is_new_entry) entry_count <= entry_count + 1'b1;

        if (state[FLAG])      index <= {INDEX_BITS{1'b0}};
        else if (state[SWAP]) index <= index + 1'b1;
    end

    relm_ram #(.WIDTH(31), .ADDRESS_BITS(INDEX_BITS)) entries (
        .clk(clk), .write(swaps), .write_address(index), .write_data(score), .read_address(index), .read_data(entry)
    );

endmodule

`default_nettype wire
