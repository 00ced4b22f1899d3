`default_nettype none

// Runs an online core's updates: FORGET once for each interval that has ended, COMMIT, and SOLVE.
//
// Samples are learned into the pending sums, so the sums hold still while a routine reads them. COMMIT moves the
// former into the latter. A command of the host waits for the update in progress, and gets a COMMIT of its own.
module relm_update_control #(
    parameter SAMPLE_BITS = 21
) (
    input  wire                   clk,
    input  wire                   reset,

    input  wire [SAMPLE_BITS-3:0] interval,
    input  wire [3:0]             forget_shift,
    output wire                   has_update,        // one is running, or about to
    output reg  [31:0]            updates,
    output reg  [31:0]            merged_updates,
    output wire                   updated,

    // The sample path.
    input  wire                   sample_learned,
    input  wire                   is_active,
    output reg                    blocks_samples,
    output wire                   is_draining,
    output reg                    flush,
    input  wire                   flushed,
    input  wire [2:0]             trained_count,     // samples that join the pending sums in this cycle
    output reg  [SAMPLE_BITS-2:0] pending_count,
    output wire                   is_pending_full,

    // The host's command.
    input  wire                   is_host_idle,
    input  wire                   is_host_waiting,
    input  wire                   is_host_reading,   // such a command leaves the stream running
    output reg                    is_prepared,

    // The routines.
    output wire                   owns_sequencer,
    output reg  [3:0]             command,
    output reg  [3:0]             argument,
    output wire                   start,
    output wire                   is_running,
    input  wire                   is_half_full,
    input  wire                   commits,
    input  wire                   routine_done,
    input  wire                   has_converged
);

    localparam [3:0] SOLVE = 4'd3, FORGET = 4'd6, COMMIT = 4'd15;
    localparam IDLE = 0, FLUSH = 1, DRAIN = 2, SELECT = 3, DECODE = 4, START = 5, RUN = 6;

    reg [6:0]             state, state_next;  // one-hot
    reg                   is_update, is_for_host;
    reg [SAMPLE_BITS-3:0] interval_count;
    reg                   ends_interval;
    reg [4:0]             due_count, forgets_left;

    wire is_due         = due_count != 5'd0 && interval != 0;
    wire begins_update  = state[IDLE] && is_host_idle && is_due;
    wire begins_command = state[IDLE] && is_host_waiting && !is_prepared;
    wire finishes       = state[SELECT] && command == (is_update ? SOLVE : COMMIT);
    wire forgets        = forgets_left != 5'd0 && forget_shift != 4'd0 && forget_shift != 4'd15;

    assign has_update      = is_due || owns_sequencer && is_update;
    assign is_draining     = state[DRAIN];
    assign owns_sequencer  = !state[IDLE];
    assign start           = state[START];
    assign is_running      = state[RUN];
    assign updated         = state[RUN] && command == SOLVE && routine_done && has_converged;
    assign is_pending_full = pending_count[SAMPLE_BITS-2];

    always @* begin
        state_next = 7'd0;
        if (state[IDLE])   state_next[begins_command && !is_host_reading ? DRAIN : begins_command || begins_update ? FLUSH : IDLE] = 1'b1;
        if (state[FLUSH])  state_next[flushed ? SELECT : FLUSH] = 1'b1;
        if (state[DRAIN])  state_next[!is_host_waiting ? IDLE : is_active ? DRAIN : SELECT] = 1'b1;
        if (state[SELECT]) state_next[finishes ? IDLE : DECODE] = 1'b1;
        if (state[DECODE]) state_next[START] = 1'b1;
        if (state[START])  state_next[RUN] = 1'b1;
        if (state[RUN])    state_next[routine_done ? SELECT : RUN] = 1'b1;
    end

    always @(posedge clk)
        if (reset) begin
            state          <= 7'd1 << IDLE;
            flush          <= 1'b0;
            blocks_samples <= 1'b0;
            is_prepared    <= 1'b0;
        end else begin
            state          <= state_next;
            flush          <= state[IDLE] && state_next[FLUSH];
            blocks_samples <= is_host_waiting && (blocks_samples || begins_command && !is_host_reading);
            is_prepared    <= is_host_waiting && (is_prepared || finishes && is_for_host);
        end

    // Sums that are half full are halved, whatever the shift, so that COMMIT cannot overflow them.
    always @(posedge clk) begin
        is_for_host <= begins_command || is_for_host && is_host_waiting && !state[IDLE];

        if (state[IDLE]) begin
            is_update    <= begins_update;
            forgets_left <= begins_update ? due_count : 5'd0;
            command      <= FORGET;
        end else if (state[SELECT] && !finishes) begin
            forgets_left <= forgets_left - {4'd0, forgets};
            command      <= command == COMMIT ? SOLVE : forgets || is_half_full ? FORGET : COMMIT;
            argument     <= forgets ? forget_shift : 4'd1;
        end
    end

    wire [SAMPLE_BITS-3:0] next_count  = interval_count + 1'b1;
    wire                   is_complete = next_count >= interval && interval != 0;
    wire [4:0]             still_due   = begins_update ? 5'd0 : due_count;

    always @(posedge clk)
        if (reset) begin
            interval_count <= {SAMPLE_BITS-2{1'b0}};
            ends_interval  <= 1'b0;
            due_count      <= 5'd0;
            pending_count  <= {SAMPLE_BITS-1{1'b0}};
            updates        <= 32'd0;
            merged_updates <= 32'd0;
        end else begin
            ends_interval <= sample_learned && is_complete;
            due_count     <= still_due + {4'd0, ends_interval && !(&still_due)};
            pending_count <= commits ? {SAMPLE_BITS-1{1'b0}} : pending_count + {{SAMPLE_BITS-4{1'b0}}, trained_count};
            if (sample_learned)                     interval_count <= is_complete ? {SAMPLE_BITS-2{1'b0}} : next_count;
            if (updated)                            updates        <= updates + 1'b1;
            if (ends_interval && still_due != 5'd0) merged_updates <= merged_updates + 1'b1;
        end

endmodule

`default_nettype wire
