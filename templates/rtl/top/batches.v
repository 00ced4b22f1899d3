    localparam [31:0] FIRST_TARGET = INPUTS;

    wire [31:0]             target_index = { {32-WORD_INDEX_BITS{1'b0}}, word_index} - FIRST_TARGET;
    wire                    batch_valid, shift_staged, load_row, shift_column, update_gram, use_feature, accumulate;
    wire                    part_valid, is_high_part, is_first_block, is_last_block;
    wire [ADDRESS_BITS-1:0] batch_address;
    wire [LANE_BITS-1:0]    lane, part_lane;
    wire [1:0]              batch_use_operand;
    wire [2:0]              batch_pass;
    wire [OPERAND_BITS-1:0] batch_broadcast;
    wire [OUTPUT_BITS-1:0]  part_output;
    wire                    requests_array, is_computing;
{%- if design.is_online() %}
    wire                    may_start_batch, may_predict, may_train;

    {{ name }}_array_arbiter #(.TRAIN_GAP({{ online_timing.train_gap }}), .PAUSE_BITS({{ online_timing.pause_bits }})) arbiter (
        .clk(clk), .reset(reset), .is_routine_running(is_routine_running), .holds_array(holds_array), .is_claimed(is_array_claimed),
        .requests_array(requests_array), .is_computing(is_computing), .may_predict(may_predict), .may_train(may_train),
        .may_start_batch(may_start_batch)
    );
{%- else %}
    wire                    unused_requests = &{1'b0, requests_array, is_computing};

    assign is_array_claimed = 1'b0;
{%- endif %}

    {{ name }}_batch_controller #(
        .PES(PES), .NODES(NODES), .OUTPUTS(OUTPUTS), .CLASSIFIES(CLASSIFIES), .TARGET_WORDS(TARGET_WORDS), .ONLINE(ONLINE),
        .BATCH_SIZE(BATCH_SIZE), .PASSES(PASSES), .SUM_ROW({{ schedule.pending_row }}), .WEIGHT_ROW({{ schedule.weight_row }}), .CROSS_INTERVAL({{ schedule.cross_interval }}),
        .TRAIN_SLOT({{ schedule.train_slot }}), .PREDICT_SLOT({{ schedule.predict_slot }}), .FINAL_SLOT({{ schedule.final_predict_slot }}), .TARGET_FRACTION({{ design.widths().target_fraction }}),
        .OPERAND_BITS(OPERAND_BITS), .BLOCK_BITS(BLOCK_BITS), .OUTPUT_BITS(OUTPUT_BITS), .INDEX_BITS(INDEX_BITS),
        .ADDRESS_BITS(ADDRESS_BITS), .IN_BLOCK_RAM(COMPACT * (1 - DISTRIBUTED_RAM))
    ) batch_controller (
        .clk(clk), .reset(reset), .training_banks(training_banks), .weight_bank(active_bank), .is_predicting(is_predicting_batch),
{%- if design.is_online() %}
        .may_start_batch(may_start_batch), .may_predict(may_predict), .may_train(may_train),
{%- else %}
        .may_start_batch(1'b1), .may_predict(1'b1), .may_train(1'b1),
{%- endif %}
        .requests_array(requests_array), .is_computing(is_computing), .sample_lane(array_lane),
        .target_valid(target_valid), .target_slot(slot), .target_index(target_index[OUTPUT_BITS-1:0]), .target_word(sample_word),
        .batch_stored(features_stored), .bank(array_bank), .input_bank(array_input_bank), .lane_mask(array_lane_mask),
        .batch_done(batch_done), .staged_address(staged_address), .column_address(column_address),
        .command_valid(batch_valid), .address(batch_address), .shift_staged(shift_staged), .load_row(load_row),
        .shift_column(shift_column), .update_gram(update_gram), .use_feature(use_feature), .lane(lane),
        .accumulate(accumulate), .use_operand(batch_use_operand), .pass(batch_pass),
        .broadcast(batch_broadcast), .part_valid(part_valid), .is_high_part(is_high_part),
        .is_first_block(is_first_block), .is_last_block(is_last_block), .part_lane(part_lane), .output_index(part_output)
    );
