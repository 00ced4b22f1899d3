    wire                 square_valid, scores_stored, score_valid, score_ready, is_at_limit, unused_last, unused_saturated;
    wire [LANE_BITS+1:0] square_address;
    wire [31:0]          square_sum, score;

    {{ name }}_score_accumulator #(.OUTPUT_BITS(OUTPUT_BITS), .LANE_BITS(LANE_BITS)) score_accumulator (
        .clk(clk), .reset(reset), .output_valid(output_valid), .output_address(output_address), .output_word(output_word),
        .outputs_stored(results_stored), .score_valid(square_valid), .score_address(square_address), .score(square_sum),
        .scores_stored(scores_stored)
    );

    {{ name }}_result_buffer #(
        .OUTPUTS(1), .CLASSIFIES(0), .OUTPUT_BITS(1), .LANE_BITS(LANE_BITS), .DISTRIBUTED(DISTRIBUTED_RAM), .COMPACT(COMPACT)
    ) result_buffer (
        .clk(clk), .reset(reset), .write(square_valid), .write_address({1'b0, square_address}), .write_word(square_sum),
        .write_saturated(1'b0), .batch_stored(scores_stored), .bank(oldest_bank), .has_results(has_results),
        .first_lane(oldest_first_lane), .last_lane(oldest_last_lane), .batch_sent(batch_sent),
        .valid(score_valid), .ready(score_ready), .word(score), .is_last(unused_last), .is_saturated(unused_saturated)
    );

    {{ name }}_limit_queue #(.INPUT_BITS(INPUT_BITS)) limit_queue (
        .clk(clk), .reset(reset), .input_valid(scaled_valid), .is_first_input(is_first_input), .scaled(scaled_input),
        .push(sample_stored{% if !design.is_online() %} && status_predicting{% endif %}), .is_at_limit(is_at_limit), .pop(score_valid && score_ready)
    );

    {{ name }}_anomaly_monitor #(
        .COUNT_BITS({{ registers::COUNTDOWN_BITS }}), .RANK({{ crate::design::CALIBRATION_RANK }}), .RESET_THRESHOLD({{ registers::Register::Threshold.get_reset_value(design) }}),
        .RESET_WARM_UP({{ registers::Register::WarmUp.get_reset_value(design) }}), .RESET_CALIBRATION({{ registers::Register::Calibration.get_reset_value(design) }})
    ) monitor (
        .clk(clk), .reset(reset), .write(monitor_write), .write_data(write_data[30:0]),
        .threshold(threshold), .warm_up(warm_up), .calibration(calibration),
        .in_valid(score_valid), .in_ready(score_ready), .in_score(score[30:0]), .is_at_limit(is_at_limit),
        .out_valid(result_valid), .out_ready(result_ready), .out_word(result_word), .out_last(is_last_word),
        .flag_valid(flag_valid), .is_flagged(is_flagged), .alarm(alarm)
    );

    assign is_active         = is_receiving || has_batches || !score_ready;
    assign is_word_saturated = 1'b0;
    assign event_anomaly     = flag_valid && is_flagged;

    wire unused_score = &{1'b0, score[31], is_output_saturated, config_learn_flagged};
