`default_nettype none

// Decodes and checks the COBS frames from the host. Each payload is written to a queue as it arrives, and becomes
// visible only if its frame is intact and next in sequence, so a repeated frame is never executed twice.
module relm_request_decoder (
    input  wire       clk,
    input  wire       reset,

    input  wire       byte_valid,        // at most once in 16 cycles
    input  wire [7:0] byte_data,

    output reg        operation_valid,
    input  wire       operation_ready,
    output wire [7:0] operation_data,

    output reg        is_connected,
    output reg  [7:0] tag,
    output reg  [7:0] next_sequence,
    output reg  [9:0] acknowledged,      // output bytes that the host has received
    output reg        request_valid,
    output wire       rewind,
    output reg        reset_link,
    output reg        reset_core
);

    localparam [31:0] CRC_RESIDUE = 32'hdebb20e3;
    localparam [8:0]  CRC_BYTES   = 9'd4;

    // COBS. Each code byte but the first stands for a zero. No frame is long enough for the code 255.

    reg       is_in_frame, valid, ends_frame;
    reg [7:0] run_length, data;

    wire is_delimiter = byte_data == 8'd0;
    wire is_code      = !is_in_frame || run_length == 8'd1;

    always @(posedge clk) begin
        valid      <= !reset && byte_valid && !is_delimiter && is_in_frame;
        ends_frame <= reset || (byte_valid && is_delimiter);

        if (reset)           is_in_frame <= 1'b0;
        else if (byte_valid) is_in_frame <= !is_delimiter;

        if (byte_valid) begin
            run_length <= is_code ? byte_data : run_length - 1'b1;
            data       <= is_code ? 8'd0 : byte_data;
        end
    end

    // The header, and the frame's check.

    wire [31:0] remainder;

    relm_crc32 crc (.clk(clk), .clear(ends_frame), .start(valid), .data(data), .shift_only(1'b0), .remainder(remainder));

    reg [3:0] byte_count;  // saturates at 8, the length of a frame without a payload
    reg [7:0] header_tag;
    reg [9:0] header_acknowledged;
    reg       is_in_sequence, has_data, has_rewind, has_reset, has_reset_core, is_intact;

    wire is_header = byte_count[3:2] == 2'd0;
    wire completes = !reset && ends_frame && is_intact;

    assign rewind = request_valid && has_rewind;

    always @(posedge clk) begin
        if (ends_frame)                   byte_count <= 4'd0;
        else if (valid && !byte_count[3]) byte_count <= byte_count + 1'b1;

        if (valid && is_header)
            case (byte_count[1:0])
                2'd0: header_tag               <= data;
                2'd1: is_in_sequence           <= data == next_sequence;
                2'd2: header_acknowledged[7:0] <= data;
                2'd3: {has_reset_core, has_reset, has_rewind, has_data, header_acknowledged[9:8]} <= {data[7:4], data[1:0]};
            endcase

        is_intact     <= !ends_frame && byte_count[3] && remainder == CRC_RESIDUE;
        request_valid <= completes;
        reset_link    <= reset || (completes && has_reset);
        reset_core    <= reset || (completes && has_reset && has_reset_core);

        if (request_valid) tag <= header_tag;

        if (reset_link)         acknowledged <= 10'd0;
        else if (request_valid) acknowledged <= header_acknowledged;

        if (reset)                       is_connected <= 1'b0;
        else if (completes && has_reset) is_connected <= 1'b1;
    end

    // The queue. The bytes from `commit_index` to `write_index` are those of the frame in progress.

    reg [8:0] write_index, commit_index, read_index;
    reg       is_full, has_overflow, commits, ends_delayed, rolls_back;

    wire [8:0] write_index_next = write_index + 1'b1;
    wire       pushes           = valid && !is_header;
    wire       pops             = operation_valid && operation_ready;

    relm_ram #(.WIDTH(8), .ADDRESS_BITS(9), .PREFER_BLOCK(1)) queue (
        .clk(clk), .write(pushes), .write_address(write_index), .write_data(data),
        .read_address(read_index), .read_data(operation_data)
    );

    always @(posedge clk) begin
        is_full      <= write_index_next == read_index;
        has_overflow <= !ends_frame && (has_overflow || (pushes && is_full));
        commits      <= completes && is_connected && has_data && is_in_sequence && !has_overflow;
        ends_delayed <= ends_frame;
        rolls_back   <= ends_delayed;
    end

    always @(posedge clk)
        if (reset_link) begin
            next_sequence   <= 8'd0;
            write_index     <= 9'd0;
            commit_index    <= 9'd0;
            read_index      <= 9'd0;
            operation_valid <= 1'b0;
        end else begin
            if (commits) begin
                next_sequence <= next_sequence + 1'b1;
                commit_index  <= write_index - CRC_BYTES;
            end

            if (rolls_back)              write_index <= commit_index;
            else if (pushes && !is_full) write_index <= write_index_next;

            if (pops) read_index <= read_index + 1'b1;
            operation_valid <= !pops && read_index != commit_index;
        end

endmodule

`default_nettype wire
