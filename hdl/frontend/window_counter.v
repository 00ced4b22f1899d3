`default_nettype none

// Selects row FIRST_ROW after a restart, counting from 0, and then every STRIDE-th row.
module relm_window_counter #(
    parameter FIRST_ROW = 3,
    parameter STRIDE    = 2
) (
    input  wire clk,
    input  wire restart,
    input  wire commit,       // counts a row
    output wire is_selected   // the row that the next `commit` counts
);

    // The count of rows to skip, less one, so that its sign is the output.
    localparam BITS = 1 + $clog2(FIRST_ROW > STRIDE ? FIRST_ROW : STRIDE);
    localparam [31:0] FIRST_COUNT = FIRST_ROW - 1, STRIDE_COUNT = STRIDE - 2;

    reg [BITS-1:0] count;

    always @(posedge clk)
        if (restart)     count <= FIRST_COUNT[BITS-1:0];
        else if (commit) count <= is_selected ? STRIDE_COUNT[BITS-1:0] : count - 1'b1;

    assign is_selected = (FIRST_ROW == 0 && STRIDE == 1) || count[BITS-1];

endmodule

`default_nettype wire
