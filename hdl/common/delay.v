`default_nettype none

// Delays a word by DEPTH cycles. A depth of 0 is a wire.
module relm_delay #(
    parameter WIDTH        = 1,
    parameter DEPTH        = 1,
    parameter IN_BLOCK_RAM = 0   // 1 makes a ring buffer. It needs DEPTH > 1 and `reset`, which does not clear its data.
) (
    input  wire             clk,
    input  wire             reset,  // tie low for data, which needs none
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);

    generate
        if (DEPTH == 0) begin : direct
            wire unused = &{1'b0, clk, reset};
            assign out = in;
        end else if (IN_BLOCK_RAM != 0) begin : ring
            localparam        BITS     = $clog2(DEPTH);
            localparam [31:0] DISTANCE = DEPTH - 1;

            reg [BITS-1:0] position;

            always @(posedge clk)
                position <= reset ? {BITS{1'b0}} : position + 1'b1;

            relm_ram #(.WIDTH(WIDTH), .ADDRESS_BITS(BITS), .FORCE_BLOCK(1)) memory (
                .clk(clk), .write(1'b1), .write_address(position), .write_data(in),
                .read_address(position - DISTANCE[BITS-1:0]), .read_data(out)
            );
        end else begin : line
            reg  [WIDTH*DEPTH-1:0]     stages;
            wire [WIDTH*(DEPTH+1)-1:0] taps = {stages, in};

            always @(posedge clk)
                if (reset) stages <= {WIDTH*DEPTH{1'b0}};
                else       stages <= taps[WIDTH*DEPTH-1:0];

            assign out = taps[WIDTH*DEPTH +: WIDTH];
        end
    endgenerate

endmodule

`default_nettype wire
