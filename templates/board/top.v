`default_nettype none

// The core on the board {{ description.name }}, at {{ description.clock_mhz }} MHz, with a serial bridge at {{ description.baud_rate }} baud.
//
//   uart_rx -> UART receiver -> request decoder ---> bus manager <-> core
//   uart_tx <- UART transmitter <- response encoder <----'
module {{ name }}_board (
    input  wire       oscillator,
{%- if description.pins.reset_button.is_some() %}
    input  wire       reset_button,
{%- endif %}
{%- if !leds.is_empty() %}
    output wire [{{ leds.len() - 1 }}:0] leds,
{%- endif %}
    input  wire       uart_rx,
    output wire       uart_tx
);

    localparam CYCLES_PER_BIT = {{ board.count_cycles_per_bit() }};

    wire clk, is_locked, reset;

    {{ name }}_pll pll (.oscillator(oscillator), .clk(clk), .is_locked(is_locked));

    {{ name }}_reset_synchronizer reset_synchronizer (.clk(clk), .request(!is_locked
        {%- if description.pins.reset_button.is_some() %} || {% if description.pins.reset_button_active_low %}!{% endif %}reset_button{% endif %}), .reset(reset));

    // The serial link.

    wire       rx_valid, tx_valid, tx_ready, operation_valid, operation_ready, output_valid, output_ready;
    wire [7:0] rx_data, tx_data, operation_data, output_data, tag, next_sequence;
    wire [9:0] acknowledged;
    wire       is_connected, request_valid, rewind, reset_link, reset_core;

    {{ name }}_uart_receiver #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) uart_receiver (
        .clk(clk), .reset(reset), .line(uart_rx), .valid(rx_valid), .data(rx_data)
    );

    {{ name }}_request_decoder request_decoder (
        .clk(clk), .reset(reset), .byte_valid(rx_valid), .byte_data(rx_data),
        .operation_valid(operation_valid), .operation_ready(operation_ready), .operation_data(operation_data),
        .is_connected(is_connected), .tag(tag), .next_sequence(next_sequence), .acknowledged(acknowledged),
        .request_valid(request_valid), .rewind(rewind), .reset_link(reset_link), .reset_core(reset_core)
    );

    {{ name }}_response_encoder response_encoder (
        .clk(clk), .reset(reset_link),
        .output_valid(output_valid), .output_ready(output_ready), .output_data(output_data),
        .is_connected(is_connected), .tag(tag), .next_sequence(next_sequence), .acknowledged(acknowledged),
        .request_valid(request_valid), .rewind(rewind),
        .byte_valid(tx_valid), .byte_ready(tx_ready), .byte_data(tx_data)
    );

    {{ name }}_uart_transmitter #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) uart_transmitter (
        .clk(clk), .reset(reset), .valid(tx_valid), .ready(tx_ready), .data(tx_data), .line(uart_tx)
    );

    // The core.

    wire [4:0]  register_index;
    wire [31:0] write_data, rdata, result_data;
    wire [15:0] sample_data;
    wire [1:0]  unused_bresp, unused_rresp;
    wire        write_valid, write_ready, unused_wready, unused_bvalid, arvalid, arready, rvalid, rready;
    wire        sample_valid, sample_ready, sample_last, result_valid, result_ready, result_last;
    wire        irq{% if design.is_anomaly_detector() %}, alarm{% endif %};

    {{ name }}_bus_manager #(.STATUS_INDEX(5'd{{ status_index }})) bus_manager (
        .clk(clk), .reset(reset_link),
        .operation_valid(operation_valid), .operation_ready(operation_ready), .operation_data(operation_data),
        .output_valid(output_valid), .output_ready(output_ready), .output_data(output_data),
        .register_index(register_index), .write_valid(write_valid), .write_ready(write_ready), .write_data(write_data),
        .arvalid(arvalid), .arready(arready), .rvalid(rvalid), .rready(rready), .rdata(rdata),
        .sample_valid(sample_valid), .sample_ready(sample_ready), .sample_data(sample_data), .sample_last(sample_last),
        .result_valid(result_valid), .result_ready(result_ready), .result_data(result_data), .result_last(result_last)
    );

    {{ name }} core (
        .aclk(clk), .aresetn(!reset_core),
        .s_axis_tdata(sample_data), .s_axis_tlast(sample_last), .s_axis_tvalid(sample_valid), .s_axis_tready(sample_ready),
        .m_axis_tdata(result_data), .m_axis_tlast(result_last), .m_axis_tvalid(result_valid), .m_axis_tready(result_ready),
        .s_axi_awaddr({register_index, 2'b00}), .s_axi_awvalid(write_valid), .s_axi_awready(write_ready),
        .s_axi_wdata(write_data), .s_axi_wstrb(4'b1111), .s_axi_wvalid(write_valid), .s_axi_wready(unused_wready),
        .s_axi_bresp(unused_bresp), .s_axi_bvalid(unused_bvalid), .s_axi_bready(1'b1),
        .s_axi_araddr({register_index, 2'b00}), .s_axi_arvalid(arvalid), .s_axi_arready(arready),
        .s_axi_rdata(rdata), .s_axi_rresp(unused_rresp), .s_axi_rvalid(rvalid), .s_axi_rready(rready),
        .irq(irq){% if design.is_anomaly_detector() %}, .alarm(alarm){% endif %}
    );

    // The status LEDs.

    wire is_running = !reset;
    wire traffic    = next_sequence[6];  // toggles every 64 frames
    wire unused     = &{1'b0, is_running, traffic, irq{% if design.is_anomaly_detector() %}, alarm{% endif %}};
{%- if !leds.is_empty() %}

    assign leds = {% if description.pins.leds_active_low %}~{% endif %}{{ "{" }}{{ leds.iter().rev().join(", ") }}{{ "}" }};
{%- endif %}

endmodule

`default_nettype wire
