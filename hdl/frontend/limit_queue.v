`default_nettype none

// Remembers, for each sample in flight, whether an input was at a limit of its word. It may then have been clipped,
// by the core or by the host.
module relm_limit_queue #(
    parameter INPUT_BITS = 10
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire                  input_valid,
    input  wire                  is_first_input,
    input  wire [INPUT_BITS-1:0] scaled,
    input  wire                  push,            // with the sample's last input

    output wire                  is_at_limit,     // of the oldest sample
    input  wire                  pop
);

    // Two input banks and four feature banks hold at most 24 samples.
    localparam ADDRESS_BITS = 5;

    reg [ADDRESS_BITS-1:0] write_address, read_address;
    reg                    has_limit, writes;

    wire [INPUT_BITS-2:0] magnitude = scaled[INPUT_BITS-2:0] ^ {INPUT_BITS-1{scaled[INPUT_BITS-1]}};

    always @(posedge clk) begin
        writes <= !reset && push;
        if (input_valid) has_limit <= &magnitude || has_limit && !is_first_input;

        if (reset)       write_address <= {ADDRESS_BITS{1'b0}};
        else if (writes) write_address <= write_address + 1'b1;

        if (reset)    read_address <= {ADDRESS_BITS{1'b0}};
        else if (pop) read_address <= read_address + 1'b1;
    end

    relm_ram #(.WIDTH(1), .ADDRESS_BITS(ADDRESS_BITS)) flags (
        .clk(clk), .write(writes), .write_address(write_address), .write_data(has_limit),
        .read_address(read_address), .read_data(is_at_limit)
    );

endmodule

`default_nettype wire
