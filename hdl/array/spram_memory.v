`default_nettype none

// A memory with a read port and a write port, built from the single-port RAMs of an iCE40 UltraPlus.
// A read takes two cycles. Each word has two fields with separate write enables.
//
// A field has two banks of the full depth. A write goes to the bank that is not being read, and a table in
// block RAM records which bank holds each word's latest value.
module relm_spram_memory #(
    parameter LOW_BITS     = 16,
    parameter WIDTH        = 32,
    parameter DEPTH        = 2048,
    parameter ADDRESS_BITS = 11    // $clog2(DEPTH)
) (
    input  wire                    clk,
    input  wire [1:0]              write,          // {high, low}
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0]        write_data,
    input  wire                    read,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output wire [WIDTH-1:0]        read_data
);

    (* ram_style = "block", syn_ramstyle = "block_ram", no_rw_check *)
    reg [1:0]              latest_banks [0:DEPTH-1];
    reg [1:0]              read_banks_1, read_banks_2;
    reg                    read_1;
    reg [ADDRESS_BITS-1:0] read_address_1;

    wire [1:0] write_banks = ~read_banks_1 & {2{read_1}};

    always @(posedge clk) begin
        if (write[0]) latest_banks[write_address][0] <= write_banks[0];
        if (write[1]) latest_banks[write_address][1] <= write_banks[1];
        read_banks_1   <= latest_banks[read_address];
        read_banks_2   <= read_banks_1;
        read_1         <= read;
        read_address_1 <= read_address;
    end

    genvar f, b;
    generate
        for (f = 0; f < 2; f = f + 1) begin : field
            localparam LOW  = f * LOW_BITS;
            localparam BITS = f == 0 ? LOW_BITS : WIDTH - LOW_BITS;

            for (b = 0; b < 2; b = b + 1) begin : bank
                wire                    is_writable = write_banks[f] == (b == 1);
                wire [ADDRESS_BITS-1:0] address     = is_writable ? write_address : read_address_1;

                (* ram_style = "huge" *)
                reg [BITS-1:0] words [0:DEPTH-1];
                reg [BITS-1:0] word;

                always @(posedge clk)
                    if (write[f] && is_writable) words[address] <= write_data[LOW +: BITS];
                    else                         word           <= words[address];
            end

            assign read_data[LOW +: BITS] = read_banks_2[f] ? bank[1].word : bank[0].word;
        end
    endgenerate

endmodule

`default_nettype wire
