`default_nettype none

// Runs the host's commands. Each first waits until the samples in flight have drained, and most then start a
// routine of the program. In an online core, relm_update_control does that waiting, and starts routines too.
module relm_command_control #(
    parameter [31:0] DESIGN_HASH          = 32'd0,
    parameter        SAMPLE_BITS          = 21,
    parameter        SCALED_INPUTS        = 0,   // entries of the raw inputs' table
    parameter        ONLINE               = 0,
    parameter        PROGRAM_ADDRESS_BITS = 9,
    // The routines' addresses.
    parameter [PROGRAM_ADDRESS_BITS-1:0] RESET_ENTRY = 1, CLEAR_ENTRY = 3, FORGET_ENTRY = 5, READ_SUMS_ENTRY = 7,
        MERGE_SUMS_ENTRY = 11, READ_WEIGHTS_ENTRY = 15, WRITE_WEIGHTS_ENTRY = 19, SOLVE_ENTRY = 23, COMMIT_ENTRY = 0
) (
    input  wire                            clk,
    input  wire                            reset,

    input  wire                            command_valid,
    input  wire [7:0]                      command_word,     // {argument, command}
    input  wire [63:0]                     data,

    // The sample path.
    input  wire                            is_active,
    input  wire                            accepts_word,
    input  wire                            sample_counted,
    input  wire                            sample_refused,
    output reg                             are_sums_full,
    output wire                            is_idle,
    output wire                            is_draining,
    output wire                            is_drained,
    output reg                             is_predicting,
    output wire                            is_abort,
    output wire                            set_scale,

    // The update control. Offline, only the outputs matter.
    output reg                             is_initialized,   // low during the routine that follows reset
    output wire                            is_waiting,
    output wire                            is_reading,
    input  wire                            is_prepared,
    input  wire                            is_updating,
    input  wire [3:0]                      update_command,
    input  wire [3:0]                      update_argument,
    input  wire                            update_start,
    input  wire                            is_update_running,
    input  wire                            commits,
    input  wire [SAMPLE_BITS-2:0]          pending_count,

    // The sequencer.
    output wire                            is_routine_running,
    output reg                             start,
    output reg  [PROGRAM_ADDRESS_BITS-1:0] entry,
    output wire                            starts_solve,
    output reg                             aborts_routine,
    output wire [3:0]                      argument,
    output reg  [13:0]                     forget_count,
    output reg                             is_empty,
    output reg                             active_bank,      // the weights in use
    output reg                             routine_bank,     // the weights that a routine reads or writes
    input  wire                            word_ready,
    output wire                            advance,
    input  wire                            routine_done,
    input  wire [2:0]                      routine_outcome,

    // Registers and events.
    output reg                             has_weights,
    output reg                             has_overflow,
    output reg  [2:0]                      outcome,
    output reg  [SAMPLE_BITS-1:0]          samples,
    output reg  [31:0]                     ingest_cycles,
    output reg  [31:0]                     solve_cycles,
    output reg  [31:0]                     predict_cycles,
    output wire                            done,
    output wire                            solve_failed,
    output wire                            command_refused,
    output wire                            merge_refused
);

    localparam [3:0] ABORT = 4'd0, TRAIN = 4'd1, PREDICT = 4'd2, SOLVE = 4'd3, REFINE = 4'd4, CLEAR = 4'd5,
                     FORGET = 4'd6, READ_SUMS = 4'd7, MERGE_SUMS = 4'd8, READ_WEIGHTS = 4'd9, WRITE_WEIGHTS = 4'd10,
                     NEXT = 4'd11, SET_SCALE = 4'd12, COMMIT = 4'd15;
    localparam [2:0] OUTCOME_NONE = 3'd0, OUTCOME_CONVERGED = 3'd1;
    localparam [3:0] MAX_FORGET_SHIFT = 4'd14;
    localparam [31:0] SCALE_COUNT = SCALED_INPUTS;
    localparam IDLE = 0, DRAIN = 1, CHECK = 2, RUN = 3;

    reg [3:0] state, state_next;  // one-hot
    reg [3:0] command, host_argument;
    reg       is_aborting;

    assign is_idle     = state[IDLE];
    assign is_draining = state[DRAIN] || state[CHECK];
    assign is_drained  = state[CHECK];
    assign is_abort    = command_valid && command_word[3:0] == ABORT;
    assign advance     = command_valid && command_word[3:0] == NEXT;
    assign is_waiting  = state[DRAIN];
    assign is_reading  = command == READ_SUMS || command == READ_WEIGHTS;

    wire [3:0] routine = is_updating ? update_command : command;

    assign argument           = is_updating ? update_argument : host_argument;
    assign is_routine_running = state[RUN] || is_update_running;

    wire is_queued = command_valid && !is_abort && !advance;

    // Nothing that these depend on changes in the last cycles of draining.
    reg has_key, does_merge_fit, is_allowed, has_routine, is_solve, is_merge, is_forget, is_weight_write, is_commit;

    wire [32:0] merged_count = {1'b0, data[63:32]} + {{33-SAMPLE_BITS{1'b0}}, samples};

    always @(posedge clk) begin
        has_key         <= data[31:0] == DESIGN_HASH;
        does_merge_fit  <= merged_count >> SAMPLE_BITS == 33'd0;
        has_routine     <= command >= SOLVE && command <= WRITE_WEIGHTS;
        is_solve        <= !reset && (routine == SOLVE || routine == REFINE);
        is_merge        <= !reset && routine == MERGE_SUMS;
        is_forget       <= !reset && routine == FORGET;
        is_weight_write <= !reset && routine == WRITE_WEIGHTS;
        is_commit       <= !reset && routine == COMMIT && ONLINE != 0;
        routine_bank    <= active_bank ^ (routine != READ_WEIGHTS);
        case (command)
            TRAIN, SOLVE, REFINE, CLEAR, READ_SUMS: is_allowed <= 1'b1;
            PREDICT, READ_WEIGHTS:                  is_allowed <= has_weights;
            FORGET:                                 is_allowed <= host_argument != 4'd0 && host_argument <= MAX_FORGET_SHIFT;
            MERGE_SUMS:                             is_allowed <= has_key && does_merge_fit;
            WRITE_WEIGHTS:                          is_allowed <= has_key;
            SET_SCALE:                              is_allowed <= $signed({1'b0, data[63:32]}) < $signed({1'b0, SCALE_COUNT});
            default:                                is_allowed <= 1'b0;
        endcase
    end

    wire begins       = state[CHECK] && is_allowed;
    wire completes    = routine_done && routine_outcome == OUTCOME_CONVERGED;
    // Half merged sums are useless, so an aborted merge goes on as CLEAR.
    wire aborts_merge = routine_done && is_merge && !completes;
    wire clears       = start && routine == CLEAR;

    assign starts_solve = start && is_solve;

    always @* begin
        state_next = 4'd0;
        if (state[IDLE])  state_next[is_queued ? DRAIN : IDLE] = 1'b1;
        if (state[DRAIN]) state_next[is_abort ? IDLE : (ONLINE != 0 ? is_prepared : !is_active) ? CHECK : DRAIN] = 1'b1;
        if (state[CHECK]) state_next[is_allowed && has_routine ? RUN : IDLE] = 1'b1;
        if (state[RUN])   state_next[routine_done && !aborts_merge ? IDLE : RUN] = 1'b1;
    end

    assign done            = is_initialized && !is_idle && state_next[IDLE];
    assign solve_failed    = routine_done && is_solve && !completes;
    assign command_refused = (is_queued && !is_idle) || (advance && !word_ready) || (state[CHECK] && !is_allowed);
    assign merge_refused   = state[CHECK] && is_merge && has_key && !does_merge_fit;
    assign set_scale       = begins && command == SET_SCALE;

    wire is_aborting_next = (is_updating ? is_update_running : !is_idle) && (is_aborting || is_abort);

    always @(posedge clk)
        if (reset) begin
            state          <= 4'd1 << RUN;
            start          <= 1'b1;
            is_initialized <= 1'b0;
            is_aborting    <= 1'b0;
            aborts_routine <= 1'b0;
            is_predicting  <= 1'b0;
            active_bank    <= 1'b0;
            has_weights    <= 1'b0;
            outcome        <= OUTCOME_NONE;
        end else begin
            state          <= state_next;
            start          <= begins && has_routine || aborts_merge || update_start;
            is_initialized <= is_initialized || is_idle;
            is_aborting    <= is_aborting_next;
            aborts_routine <= is_aborting_next && routine != CLEAR && routine != FORGET && !(is_updating && routine == COMMIT);

            if (begins && (command == TRAIN || command == PREDICT)) is_predicting <= command == PREDICT;

            if (completes && (is_solve || is_weight_write)) begin
                active_bank <= !active_bank;
                has_weights <= 1'b1;
            end

            if (starts_solve)                  outcome <= OUTCOME_NONE;
            else if (routine_done && is_solve) outcome <= routine_outcome;
        end

    always @(posedge clk)
        if (reset || aborts_merge) command <= CLEAR;
        else if (is_idle)          command <= command_word[3:0];

    always @(posedge clk) begin
        if (is_idle) host_argument <= command_word[7:4];

        if (reset)             entry <= RESET_ENTRY;
        else if (aborts_merge) entry <= CLEAR_ENTRY;
        else
            case (routine)
                CLEAR:         entry <= CLEAR_ENTRY;
                FORGET:        entry <= FORGET_ENTRY;
                READ_SUMS:     entry <= READ_SUMS_ENTRY;
                MERGE_SUMS:    entry <= MERGE_SUMS_ENTRY;
                READ_WEIGHTS:  entry <= READ_WEIGHTS_ENTRY;
                WRITE_WEIGHTS: entry <= WRITE_WEIGHTS_ENTRY;
                COMMIT:        entry <= ONLINE != 0 ? COMMIT_ENTRY : SOLVE_ENTRY;
                default:       entry <= SOLVE_ENTRY;
            endcase
    end

    // The sample count follows the sums through MERGE_SUMS, FORGET and COMMIT.

    reg [SAMPLE_BITS-1:0] change;
    reg [3:0]             shifts_left;

    wire forgot = routine_done && is_forget;

    always @(posedge clk) begin
        if (!is_routine_running) begin
            change      <= is_forget ? samples : data[32 +: SAMPLE_BITS];
            shifts_left <= is_forget ? argument : 4'd0;
        end else if (commits) begin
            change      <= {1'b0, pending_count};
        end else if (shifts_left != 4'd0) begin
            change      <= change >> 1;
            shifts_left <= shifts_left - 1'b1;
        end
        are_sums_full <= &samples;
        is_empty      <= samples == {SAMPLE_BITS{1'b0}};
    end

    // One adder serves every change: a - b is a + ~b + 1.
    wire [SAMPLE_BITS-1:0] addend = routine_done ? change ^ {SAMPLE_BITS{is_forget}} : {SAMPLE_BITS{1'b0}};

    always @(posedge clk)
        if (reset || clears)
            samples <= {SAMPLE_BITS{1'b0}};
        else if (sample_counted || forgot || completes && (is_merge || is_commit))
            samples <= samples + addend + {{SAMPLE_BITS-1{1'b0}}, !(routine_done && (is_merge || is_commit))};

    always @(posedge clk) begin
        if (reset || clears || forgot)            has_overflow <= 1'b0;
        else if (sample_refused || merge_refused) has_overflow <= 1'b1;

        if (clears)                  forget_count <= 14'd0;
        else if (start && is_forget) forget_count <= forget_count + 1'b1;
    end

    // Counting a cycle late keeps the counters' enables off the handshake's path.

    reg counts_ingest, counts_predict, counts_solve, clears_predict_count;

    always @(posedge clk) begin
        counts_ingest        <= !reset && !is_predicting && (is_active || accepts_word);
        counts_predict       <= !reset && is_predicting && (is_active || accepts_word);
        counts_solve         <= !reset && is_routine_running && is_solve;
        clears_predict_count <= begins && command == PREDICT;

        if (reset || clears)    ingest_cycles <= 32'd0;
        else if (counts_ingest) ingest_cycles <= ingest_cycles + 1'b1;

        if (reset || clears_predict_count) predict_cycles <= 32'd0;
        else if (counts_predict)           predict_cycles <= predict_cycles + 1'b1;

        // The solve began when the samples had drained, two cycles before its routine.
        if (reset)             solve_cycles <= 32'd0;
        else if (starts_solve) solve_cycles <= 32'd2;
        else if (counts_solve) solve_cycles <= solve_cycles + 1'b1;
    end

endmodule

`default_nettype wire
