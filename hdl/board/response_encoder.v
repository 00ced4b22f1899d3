`default_nettype none

// Sends the bridge's output to the host in SLIP frames, and keeps it until the host has acknowledged it.
module relm_response_encoder (
    input  wire       clk,
    input  wire       reset,

    input  wire       output_valid,   // only in the cycle after `output_ready`, and never twice in a row
    output reg        output_ready,
    input  wire [7:0] output_data,

    input  wire       is_connected,
    input  wire [7:0] tag,
    input  wire [7:0] next_sequence,
    input  wire [9:0] acknowledged,
    input  wire       request_valid,  // counts during `reset` too
    input  wire       rewind,

    output reg        byte_valid,
    input  wire       byte_ready,     // low for at least 16 cycles after each byte
    output wire [7:0] byte_data
);

    localparam [7:0] SLIP_END = 8'hc0, SLIP_ESC = 8'hdb, SLIP_ESC_END = 8'hdc, SLIP_ESC_ESC = 8'hdd;
    localparam [9:0] CAPACITY = 10'd512;
    localparam [3:0] OPEN = 4'd0, TAG = 4'd1, SEQUENCE = 4'd2, OFFSET_LOW = 4'd3, OFFSET_HIGH = 4'd4, PAYLOAD = 4'd5,
                     CLOSE = 4'd10;  // the four fields between PAYLOAD and CLOSE are the CRC

    reg  [9:0]  write_offset, send_offset;
    reg         has_output, needs_response, needs_rewind;
    reg  [3:0]  field;  // the next to load
    reg  [7:0]  data;
    reg         is_delimiter, is_crc, is_escaped, loaded, advances;
    wire [7:0]  payload;
    wire [31:0] remainder;

    relm_ram #(.WIDTH(8), .ADDRESS_BITS(9), .PREFER_BLOCK(1)) queue (
        .clk(clk), .write(output_valid), .write_address(write_offset[8:0]), .write_data(output_data),
        .read_address(send_offset[8:0]), .read_data(payload)
    );

    relm_crc32 crc (.clk(clk), .clear(is_delimiter), .start(loaded), .data(data), .shift_only(is_crc), .remainder(remainder));

    wire unused = &{1'b0, remainder[31:8]};

    // A payload ends where the output does, or at a multiple of 128 bytes.
    wire has_byte    = field == OPEN ? needs_response || has_output : field != PAYLOAD || has_output;
    wire keeps_field = field == OPEN ? !has_byte : field == PAYLOAD && has_output && !(&send_offset[6:0]);
    // A rewind takes effect with its tag, so the host can tell the responses before it from those after it.
    wire loads_tag   = advances && field == TAG;

    wire needs_escape = !is_delimiter && (data == SLIP_END || data == SLIP_ESC);
    wire sends        = byte_valid && byte_ready;

    assign byte_data = is_delimiter ? SLIP_END
                     : is_escaped   ? (data[0] == SLIP_END[0] ? SLIP_ESC_END : SLIP_ESC_ESC)
                     : needs_escape ? SLIP_ESC : data;

    always @(posedge clk) begin
        output_ready   <= !output_valid && (write_offset ^ acknowledged) != CAPACITY;
        has_output     <= !reset && send_offset != write_offset;
        needs_response <= request_valid || (needs_response && !reset && !loads_tag);
        needs_rewind   <= !reset && (rewind || (needs_rewind && !loads_tag));
        advances       <= !reset && byte_ready && !byte_valid && !advances;
        loaded         <= advances && has_byte;

        if (advances) begin
            is_crc <= field > PAYLOAD;
            case (field)
                TAG:         data <= tag;
                SEQUENCE:    data <= next_sequence;
                OFFSET_LOW:  data <= send_offset[7:0];
                OFFSET_HIGH: data <= {!is_connected, 5'd0, send_offset[9:8]};
                PAYLOAD:     data <= payload;
                default:     data <= ~remainder[7:0];
            endcase
        end
    end

    always @(posedge clk)
        if (reset) begin
            write_offset <= 10'd0;
            send_offset  <= 10'd0;
            field        <= OPEN;
            byte_valid   <= 1'b0;
            is_escaped   <= 1'b0;
            is_delimiter <= 1'b1;
        end else begin
            if (output_valid) write_offset <= write_offset + 1'b1;

            if (loads_tag && needs_rewind)                       send_offset <= acknowledged;
            else if (advances && field == PAYLOAD && has_output) send_offset <= send_offset + 1'b1;

            if (advances) begin
                if (!keeps_field) field <= field == CLOSE ? OPEN : field + 1'b1;
                byte_valid   <= has_byte;
                is_delimiter <= field == OPEN || field == CLOSE;
            end else if (sends) begin
                byte_valid <= needs_escape && !is_escaped;
                is_escaped <= needs_escape && !is_escaped;
            end
        end

endmodule

`default_nettype wire
