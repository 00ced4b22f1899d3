`default_nettype none

// Decides which packets each row causes: the current window without targets, and the window that ended HORIZON rows
// ago with this row's targets.
module relm_window_scheduler #(
    parameter LEADING_ROWS = 3,  // before the first sample
    parameter STRIDE       = 2,
    parameter HORIZON      = 1,
    parameter HAS_TARGETS  = 1,
    parameter ONLINE       = 0,
    parameter OVERLAP_ROWS = 1   // rows that may arrive while packets are sent; none of them can cause a packet
) (
    input  wire clk,
    input  wire reset,

    input  wire request_restart,
    input  wire is_row_active,
    output wire restart,

    input  wire commit,            // a row enters the history
    input  wire has_targets,
    input  wire is_predicting,

    // High in the cycle after `commit`.
    output reg  send_unlabeled,
    output reg  send_labeled,
    output reg  no_sample,

    input  wire is_sending,
    output wire hold               // the next row must wait
);

    localparam OVERLAP_BITS = 1 + $clog2(OVERLAP_ROWS);
    localparam [31:0] OVERLAP_COUNT = OVERLAP_ROWS - 1;

    reg  is_restart_pending;
    wire ends_window, ends_past_window;

    assign restart = is_restart_pending && !is_row_active;

    relm_window_counter #(.FIRST_ROW(LEADING_ROWS), .STRIDE(STRIDE)) current_counter (
        .clk(clk), .restart(restart), .commit(commit), .is_selected(ends_window)
    );

    generate
        if (HORIZON == 0) begin : without_horizon
            assign ends_past_window = ends_window;
        end else begin : with_horizon
            relm_window_counter #(.FIRST_ROW(LEADING_ROWS + HORIZON), .STRIDE(STRIDE)) past_counter (
                .clk(clk), .restart(restart), .commit(commit), .is_selected(ends_past_window)
            );
        end
    endgenerate

    wire learns      = HAS_TARGETS != 0 && has_targets && !is_predicting;
    wire gets_result = is_predicting || ONLINE != 0;

    always @(posedge clk) begin
        is_restart_pending <= reset || request_restart || (is_restart_pending && is_row_active);

        // Online and without a horizon, one packet is both predicted and learned.
        send_unlabeled <= !reset && commit && ends_window && (!learns || (ONLINE != 0 && HORIZON != 0));
        send_labeled   <= !reset && commit && ends_past_window && learns;
        no_sample      <= !reset && commit && !(gets_result ? ends_window : ends_past_window);
    end

    wire starts_sending = send_unlabeled || send_labeled;

    // The rows that may still overlap, less one. It has no meaning while nothing is sent.
    reg [OVERLAP_BITS-1:0] overlap_count;

    always @(posedge clk)
        if (starts_sending) overlap_count <= OVERLAP_COUNT[OVERLAP_BITS-1:0];
        else if (commit)    overlap_count <= overlap_count - 1'b1;

    assign hold = starts_sending || (is_sending && (OVERLAP_ROWS == 0 || overlap_count[OVERLAP_BITS-1]));

endmodule

`default_nettype wire
