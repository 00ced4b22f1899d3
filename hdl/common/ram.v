`default_nettype none

// A memory with one write port and one read port. A read takes one cycle.
// The core never uses a word that it reads while writing it, so no bypass logic is needed.
// The attributes are for Vivado and Yosys (ram_style), Quartus (ramstyle) and Synplify (syn_ramstyle).
module relm_ram #(
    parameter WIDTH        = 8,
    parameter ADDRESS_BITS = 8,
    parameter DEPTH        = 1 << ADDRESS_BITS,  // at least 2
    parameter DISTRIBUTED  = 0,                  // 1 keeps it out of block RAM
    parameter PREFER_BLOCK = 0,                  // 1 otherwise puts it there, unless it is shallow
    parameter FORCE_BLOCK  = 0                   // 1 puts it there in any case
) (
    input  wire                    clk,
    input  wire                    write,
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0]        write_data,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output reg  [WIDTH-1:0]        read_data
);

    wire [$clog2(DEPTH)-1:0] write_index = write_address[$clog2(DEPTH)-1:0];
    wire [$clog2(DEPTH)-1:0] read_index  = read_address[$clog2(DEPTH)-1:0];
    wire                     unused      = &{1'b0, write_address, read_address};

    generate
        if (FORCE_BLOCK != 0 || PREFER_BLOCK != 0 && DISTRIBUTED == 0 && DEPTH > 16) begin : in_block_ram
            (* ram_style = "block", ramstyle = "no_rw_check", syn_ramstyle = "block_ram", no_rw_check *)
            reg [WIDTH-1:0] words [0:DEPTH-1];

            always @(posedge clk) begin
                if (write) words[write_index] <= write_data;
                read_data <= words[read_index];
            end
        end else if (DISTRIBUTED != 0) begin : in_luts
            (* ram_style = "distributed", ramstyle = "MLAB, no_rw_check", syn_ramstyle = "distributed", no_rw_check *)
            reg [WIDTH-1:0] words [0:DEPTH-1];

            always @(posedge clk) begin
                if (write) words[write_index] <= write_data;
                read_data <= words[read_index];
            end
        end else begin : as_the_tool_chooses
            (* ramstyle = "no_rw_check", syn_ramstyle = "no_rw_check", no_rw_check *)
            reg [WIDTH-1:0] words [0:DEPTH-1];

            always @(posedge clk) begin
                if (write) words[write_index] <= write_data;
                read_data <= words[read_index];
            end
        end
    endgenerate

endmodule

`default_nettype wire
