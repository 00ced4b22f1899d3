`default_nettype none

// A ring buffer of rows. It fills downwards, so ascending offsets go back in time: word `index` of the row that was
// committed `age` commits ago is at the offset age * ROW_WORDS + index. The row being written has age 0.
module relm_row_history #(
    parameter WIDTH        = 16,
    parameter ROW_WORDS    = 3,
    parameter INDEX_BITS   = 2,
    parameter ADDRESS_BITS = 4,
    parameter HAS_ANCHOR   = 0   // 1 measures ages from the last `set_anchor`, so that rows can arrive during reads
) (
    input  wire                    clk,
    input  wire                    reset,

    input  wire                    write,
    input  wire [INDEX_BITS-1:0]   write_index,
    input  wire [WIDTH-1:0]        write_data,
    input  wire                    commit,

    input  wire                    set_anchor,
    input  wire                    read,         // advances both stages of the read pipeline
    input  wire [ADDRESS_BITS-1:0] read_offset,
    output reg  [WIDTH-1:0]        read_data     // two reads later
);

    localparam [31:0] ROW_STEP = ROW_WORDS;

    (* ramstyle = "no_rw_check", syn_ramstyle = "no_rw_check", no_rw_check *)
    reg [WIDTH-1:0] words [0:(1 << ADDRESS_BITS)-1];

    reg [ADDRESS_BITS-1:0] head, anchor;
    reg [WIDTH-1:0]        word_1;

    wire [ADDRESS_BITS+INDEX_BITS-1:0] write_offset = {{ADDRESS_BITS{1'b0}}, write_index};

    wire [ADDRESS_BITS-1:0] write_address = ROW_WORDS == 1 ? head : head + write_offset[ADDRESS_BITS-1:0];
    wire [ADDRESS_BITS-1:0] read_address  = (HAS_ANCHOR != 0 ? anchor : head) + read_offset;

    always @(posedge clk) begin
        if (reset)       head <= {ADDRESS_BITS{1'b0}};
        else if (commit) head <= head - ROW_STEP[ADDRESS_BITS-1:0];

        if (set_anchor) anchor <= head;
    end

    always @(posedge clk) begin
        if (write) words[write_address] <= write_data;
        if (read) begin
            word_1    <= words[read_address];
            read_data <= word_1;
        end
    end

    wire unused = &{1'b0, write_offset};

endmodule

`default_nettype wire
