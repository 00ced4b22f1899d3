    wire                             output_valid, is_output_saturated, results_stored;
    wire [OUTPUT_BITS+LANE_BITS+1:0] output_address;
    wire [31:0]                      output_word, result_word;
    wire                             result_valid, result_ready, is_last_word, is_word_saturated;

    {{ name }}_prediction_accumulator #(
        .SUM_LATENCY(SUM_STAGE), .BLOCKS(BLOCKS), .SUM_BITS(SCALAR_BITS), .PART_BITS(OPERAND_BITS + FEATURE_BITS + $clog2(PES)),
        .HIGH_SHIFT(OPERAND_BITS - 1), .PREDICTION_BITS(WEIGHT_BITS + FEATURE_BITS + NODE_INDEX_BITS),
        .FRACTION({{ design.widths().weight_fraction + design.widths().feature_fraction }}), .DISTRIBUTED(DISTRIBUTED_RAM), .COMPACT(COMPACT),
        .INDEX_BITS(OUTPUT_BITS + LANE_BITS)
    ) prediction_accumulator (
        .clk(clk), .reset(reset), .part_valid(part_valid), .is_high_part(is_high_part), .is_first_block(is_first_block),
        .is_last_block(is_last_block), .index({part_output, part_lane}), .bank(array_bank),
        .batch_done(batch_done && is_predicting_batch), .array_sum(array_sum), .output_valid(output_valid),
        .output_address(output_address), .output_word(output_word), .is_saturated(is_output_saturated),
        .batch_stored(results_stored)
    );

    wire has_results = {% if design.is_online() %}!training_banks[oldest_bank]{% else %}1'b1{% endif %};
{% if design.is_anomaly_detector() %}
{% include "rtl/top/anomaly.v" %}
{%- else %}
    {{ name }}_result_buffer #(
        .OUTPUTS(OUTPUTS), .CLASSIFIES(CLASSIFIES), .OUTPUT_BITS(OUTPUT_BITS), .LANE_BITS(LANE_BITS), .DISTRIBUTED(DISTRIBUTED_RAM),
        .COMPACT(COMPACT), .ZERO_BITS({{ crate::estimate::count_zero_output_bits(design) }})
    ) result_buffer (
        .clk(clk), .reset(reset), .write(output_valid), .write_address(output_address), .write_word(output_word),
        .write_saturated(is_output_saturated), .batch_stored(results_stored), .bank(oldest_bank), .has_results(has_results),
        .first_lane(oldest_first_lane), .last_lane(oldest_last_lane), .batch_sent(batch_sent),
        .valid(result_valid), .ready(result_ready), .word(result_word), .is_last(is_last_word), .is_saturated(is_word_saturated)
    );

    assign is_active = is_receiving || has_batches;

    wire unused_inputs = &{1'b0, scaled_valid, is_first_input};
{%- endif %}

    assign event_result    = result_valid && result_ready && is_last_word;
    assign event_saturated = result_valid && result_ready && is_word_saturated;

    {{ name }}_result_port #(
        .COUNT_BITS(OUTPUT_BITS + 1), .ROTATION({{ registers::CHECKSUM_ROTATION }}), .FILL_WORD(32'h{{ "{:08x}"|format(registers::FILL_WORD) }})
    ) result_port (
        .clk(clk), .reset(reset), .select_register(config_lite_results), .flush(is_abort && config_lite_results),
        .in_valid(result_valid), .in_ready(result_ready), .in_data(result_word), .in_last(is_last_word),
        .tvalid(m_axis_tvalid), .tready(m_axis_tready), .tdata(m_axis_tdata), .tlast(m_axis_tlast),
        .register_valid(status_result_ready), .register_read(result_read), .register_data(result)
    );
