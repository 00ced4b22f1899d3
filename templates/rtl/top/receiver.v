    wire [15:0] sample_data = config_lite_samples ? write_data[15:0] : s_axis_tdata;
    wire        sample_last = config_lite_samples ? write_data[{{ registers::SAMPLE_LAST_BIT }}] : s_axis_tlast;
{%- if design.has_window() %}
    wire [15:0] packet_data;
    wire        packet_valid, packet_ready, packet_last, is_learn_only, is_window_active, is_receiver_active;
    wire        unused_errors, unused_framing_error, unused_label_error;

{% include "rtl/top/rows.v" %}

    assign is_receiving  = is_window_active || is_receiver_active;
    assign unused_errors = unused_framing_error || unused_label_error{% if !design.is_online() %} || is_learn_only{% endif %};
{%- endif %}

    wire                       input_valid, target_valid, sample_kept, may_learn, sample_stored, is_buffer_full;
    wire [WORD_INDEX_BITS-1:0] word_index;
    wire [15:0]                sample_word;
    wire [LANE_BITS+2:0]       slot;

    {{ name }}_sample_receiver #(
        .INPUTS(INPUTS), .TARGET_WORDS(TARGET_WORDS), .ONLINE(ONLINE), .CLASSES({% if design.is_classifier() %}OUTPUTS{% else %}0{% endif %}),
        .INDEX_BITS(WORD_INDEX_BITS), .SLOT_BITS(LANE_BITS + 3)
    ) receiver (
{%- if design.has_window() %}
        .clk(clk), .reset(reset), .valid(packet_valid), .ready(packet_ready), .data(packet_data), .last(packet_last),
        .enable(1'b1), .is_abort(1'b0), .is_burst(1'b0), .is_active(is_receiver_active),
        .framing_error(unused_framing_error), .label_error(unused_label_error),
{%- else %}
        .clk(clk), .reset(reset), .valid(sample_valid), .ready(sample_ready), .data(sample_data), .last(sample_last),
        .enable(accepts_samples), .is_abort(is_abort), .is_burst(config_burst), .is_active(is_receiving),
        .framing_error(event_framing), .label_error(event_bad_label),
{%- endif %}
{%- if design.is_online() %}
        .realign(1'b0), .are_sums_full(is_pending_full),
{%- else %}
        .realign(is_drained), .are_sums_full(are_sums_full),
{%- endif %}
        .is_predicting(status_predicting), .is_buffer_full(is_buffer_full), .may_learn(may_learn),
        .input_valid(input_valid), .target_valid(target_valid), .word_index(word_index), .word(sample_word), .slot(slot),
        .sample_kept(sample_kept), .sample_counted(sample_counted), .sample_refused(sample_refused)
    );
