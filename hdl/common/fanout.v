`default_nettype none

// A register that synthesis may not merge with its copies, so that each can be placed near its loads.
module relm_fanout #(
    parameter WIDTH = 1,
    parameter DEPTH = 1   // 0 is a wire
) (
    input  wire             clk,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);

    generate
        if (DEPTH == 0) begin : direct
            wire unused = clk;
            assign out = in;
        end else begin : registered
            reg [WIDTH-1:0] copy;

            (* keep *)
            always @(posedge clk)
                copy <= in;

            assign out = copy;
        end
    endgenerate

endmodule

`default_nettype wire
