`default_nettype none

// The CRC-32 of zlib and Ethernet, one bit in each cycle. The inputs must stay for eight cycles after `start`.
module relm_crc32 (
    input  wire        clk,
    input  wire        clear,
    input  wire        start,
    input  wire [7:0]  data,
    input  wire        shift_only,  // moves the next byte of `remainder` to its low end
    output reg  [31:0] remainder    // the complement of the CRC
);

    localparam [31:0] POLYNOMIAL = 32'hedb88320;

    reg       is_running;
    reg [2:0] bit_index;

    wire feedback = !shift_only && (remainder[0] ^ data[bit_index]);

    always @(posedge clk)
        if (clear) begin
            is_running <= 1'b0;
            bit_index  <= 3'd0;
            remainder  <= 32'hffffffff;
        end else if (is_running) begin
            is_running <= !(&bit_index);
            bit_index  <= bit_index + 1'b1;
            remainder  <= (remainder >> 1) ^ (POLYNOMIAL & {32{feedback}});
        end else begin
            is_running <= start;
        end

endmodule

`default_nettype wire
