`default_nettype none

// The register file. The datasheet describes each register.
module {{ name }}_registers #(
    parameter SAMPLE_BITS = 21,
    parameter WORD_BITS   = 36   // of a transfer
) (
    input  wire                      clk,
    input  wire                      reset,

    input  wire                      write,
    input  wire [{{ index_bits - 1 }}:0]                write_index,
    input  wire [31:0]               write_data,
    output reg                       write_error,
    input  wire                      read,
    input  wire [{{ index_bits - 1 }}:0]                read_index,  // a cycle before the strobe
    output reg  [31:0]               read_data,
    output reg                       read_error,

    input  wire [{{ Status::get_present_mask(design).ilog2() }}:0]                status,
    input  wire [2:0]                outcome,
    input  wire [{{ self.get_bits(Register::IrqEnable) - 1 }}:0]                raised,
    input  wire                      is_draining,
    input  wire [19:0]               iterations,
    input  wire [SAMPLE_BITS-1:0]    samples,
    input  wire [31:0]               ingest_cycles,
    input  wire [31:0]               solve_cycles,
    input  wire [31:0]               predict_cycles,
    input  wire [31:0]               result,      // a result word, or the checksum
    input  wire [WORD_BITS-1:0]      offered,

    output reg  [{{ self.get_bits(Register::Config) - 1 }}:0]                flags,
    output reg  [31:0]               ridge,
    output reg  [23:0]               tolerance,
    output reg  [19:0]               iteration_limit,
    output reg  [63:0]               data,
{%- if design.is_online() %}
    output reg  [SAMPLE_BITS-3:0]    update_interval,
    output reg  [3:0]                forget_shift,
    input  wire [31:0]               updates,
    input  wire [31:0]               merged_updates,
{%- endif %}
{%- if design.is_anomaly_detector() %}
    input  wire [30:0]               threshold,
    input  wire [{{ registers::COUNTDOWN_BITS - 1 }}:0]               warm_up,
    input  wire [{{ registers::COUNTDOWN_BITS - 1 }}:0]               calibration,
    output wire [2:0]                monitor_write,   // {calibration, warm_up, threshold}
{%- endif %}
    output reg                       command_valid,   // the command is in write_data
    output reg                       sample_written,  // the sample word is in write_data
    output wire                      result_read,
    output reg                       irq
);
{% for register in registers %}
    localparam [{{ index_bits - 1 }}:0] {{ "REGISTER_{:<15}"|format(register.entry().name) }} = {{ index_bits }}'d{{ register.entry().number }};
{%- endfor %}

    localparam REGISTER_COUNT      = {{ Register::get_present_mask(design).ilog2() + 1 }};
    localparam PRESENT_REGISTERS   = 32'h{{ "{:08x}"|format(Register::get_present_mask(design)) }};
    localparam EVENT_COUNT         = {{ self.get_bits(Register::IrqEnable) }};
    localparam STATUS_BUSY         = {{ Status::Busy.entry().number }};
{%- if design.is_online() %}
    localparam STATUS_UPDATING     = {{ Status::Updating.entry().number }};
{%- endif %}
    localparam STATUS_RESULT_READY = {{ Status::ResultReady.entry().number }};
    localparam STATUS_WORD_READY   = {{ Status::WordReady.entry().number }};

    reg [EVENT_COUNT-1:0] irq_enable, events, raised_1;

    wire busy = status[STATUS_BUSY]{% if design.is_online() %} || status[STATUS_UPDATING]{% endif %};

    // What a command depends on cannot change under it.
    always @*
        case (write_index)
{%- for register in self.list_write_errors() %}
            REGISTER_{{ register.name }}: write_error = {{ register.expression }};
{%- endfor %}
            default: write_error = 1'b1;
        endcase
{% for setting in self.list_settings() %}
    always @(posedge clk)
        if (reset)
            {{ setting.signal }} <= {{ setting.reset }};
        else if (write && write_index == REGISTER_{{ setting.name }}{% if setting.is_locked %} && !busy{% endif %})
            {{ setting.signal }} <= write_data[{{ setting.bits - 1 }}:0];
{% endfor %}
    always @(posedge clk)
        if (reset) begin
            data <= 64'd0;
        end else if (write && !is_draining) begin
            if (write_index == REGISTER_DATA_LOW)  data[31:0]  <= write_data;
            if (write_index == REGISTER_DATA_HIGH) data[63:32] <= write_data;
        end

    wire [EVENT_COUNT-1:0] cleared = write_data[EVENT_COUNT-1:0] & {EVENT_COUNT{write && write_index == REGISTER_EVENTS}};

    always @(posedge clk)
        if (reset) begin
            raised_1 <= {EVENT_COUNT{1'b0}};
            events   <= {EVENT_COUNT{1'b0}};
            irq      <= 1'b0;
            command_valid <= 1'b0;
            sample_written <= 1'b0;
        end else begin
            raised_1 <= raised;
            events   <= events & ~cleared | raised_1;
            irq      <= |(events & irq_enable);
            command_valid <= write && write_index == REGISTER_COMMAND;
            sample_written <= write && write_index == REGISTER_SAMPLE;
        end

    // Decoding ahead leaves the read only an AND and an OR.
    reg [REGISTER_COUNT-1:0] is_selected;

    always @(posedge clk) begin
        is_selected <= { {REGISTER_COUNT-1{1'b0}}, 1'b1 } << read_index;
        read_error  <= !PRESENT_REGISTERS[read_index];
    end

    assign result_read = read && is_selected[REGISTER_RESULT];
{%- if design.is_anomaly_detector() %}

    assign monitor_write = {3{write}} & {write_index == REGISTER_CALIBRATION, write_index == REGISTER_WARM_UP, write_index == REGISTER_THRESHOLD};
{%- endif %}

    wire [63:0] offered_word = status[STATUS_WORD_READY] ? { {64-WORD_BITS{offered[WORD_BITS-1]}}, offered } : 64'd0;
    wire [31:0] result_word  = status[STATUS_RESULT_READY] ? result : 32'd0;

    always @* begin
        read_data = 32'd0;
        if (is_selected[REGISTER_STATUS]) begin
            read_data[{{ Status::get_present_mask(design).ilog2() }}:0]    = status;
            read_data[{{ registers::OUTCOME_SHIFT }} +: 3] = outcome;
        end
{%- for register in self.list_read_values() %}
        if (is_selected[REGISTER_{{ register.name }}]) {{ register.expression }};
{%- endfor %}
    end

endmodule

`default_nettype wire
