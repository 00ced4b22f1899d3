    wire [INPUT_BITS-1:0] scaled_input;
    wire                  is_input_saturated;
{% if spec.raw_inputs %}
    {{ name }}_input_scaler #(
        .INPUT_BITS(INPUT_BITS), .INDEX_BITS(WORD_INDEX_BITS)
{%- if design.saturates_full_scale_words() %}, .SATURATES_FULL_SCALE(1){% endif %}
{%- if let Some(entries) = spec.input_table %}, .INITIAL_COUNT(INPUTS),
        .INITIAL_ENTRIES({ {{- self::join_entries(entries) -}} })
{%- endif %}
    ) scaler (
        .clk(clk), .write(set_scale), .write_index(data[32 +: WORD_INDEX_BITS]), .write_entry(data[28:0]),
        .word_index(word_index), .word(sample_word), .scaled(scaled_input), .clipped(is_input_saturated)
    );
{%- else %}
    wire [INPUT_BITS:0] saturated_word;
    wire                unused_set_scale = set_scale;

    {{ name }}_saturate #(.IN_BITS(16), .OUT_BITS(INPUT_BITS)) saturate (
        .in(sample_word), .out(saturated_word[INPUT_BITS-1:0]), .clipped(saturated_word[INPUT_BITS])
    );

    {{ name }}_delay #(.WIDTH(INPUT_BITS + 1)) input_register (
        .clk(clk), .reset(1'b0), .in(saturated_word), .out({is_input_saturated, scaled_input})
    );
{%- endif %}

    wire                                        starts_hidden, is_running, is_last_cycle, is_last_chunk, read_bank;
    wire                                        scaled_valid, is_first_input;
    wire [$clog2(HIDDEN_CYCLES)-1:0]            hidden_cycle;
    wire [CHUNK_BITS-1:0]                       chunk;
    wire [BATCH_SIZE-1:0]                       lane_mask, released_mask, array_lane_mask;
    wire [3:0]                                  training_banks;
    wire [1:0]                                  array_bank, oldest_bank;
    wire [2:0]                                  array_input_bank;
    wire [LANE_BITS-1:0]                        array_lane, oldest_first_lane, oldest_last_lane;
    wire                                        batch_done, batch_sent, is_predicting_batch;
    wire [BATCH_SIZE*TAPS*INPUT_BITS-1:0]       inputs;
    wire [BATCH_SIZE*FEATURE_BITS-1:0]          features;

    {{ name }}_input_buffer #(
        .INPUTS(INPUTS), .INPUT_BITS(INPUT_BITS), .INDEX_BITS(WORD_INDEX_BITS), .BATCH_SIZE(BATCH_SIZE), .TAPS(TAPS),
        .CHUNK_BITS(CHUNK_BITS), .SCALE_LATENCY({{ schedule.scale_latency }}), .IN_BLOCK_RAM(COMPACT * (1 - DISTRIBUTED_RAM))
    ) input_buffer (
        .clk(clk), .reset(reset), .input_valid(input_valid), .word_index(word_index), .slot(slot[LANE_BITS:0]),
        .sample_kept(sample_kept), .scaled(scaled_input), .is_saturated(is_input_saturated), .clipped(event_clipped),
        .sample_stored(sample_stored), .scaled_valid(scaled_valid), .is_first(is_first_input),
        .released_lanes(released_mask & {BATCH_SIZE{is_last_cycle}}),
        .read_bank(read_bank), .read_chunk(chunk), .read_data(inputs)
    );

    {{ name }}_hidden_counter #(.CYCLES(HIDDEN_CYCLES), .CHUNKS(CHUNKS), .CHUNK_BITS(CHUNK_BITS)) hidden_counter (
        .clk(clk), .reset(reset), .start(starts_hidden), .is_running(is_running), .is_last_cycle(is_last_cycle),
        .cycle(hidden_cycle), .chunk(chunk), .is_last_chunk(is_last_chunk)
    );
{%- if design.is_anomaly_detector() %}

    wire flag_valid, is_flagged;
{%- endif %}
{%- if design.is_online() %}
{%- if design.has_window() %}

    reg needs_result;

    always @(posedge clk)
        needs_result <= !is_learn_only;
{%- endif %}

    {{ name }}_online_scheduler #(.BATCH_SIZE(BATCH_SIZE){% if design.is_anomaly_detector() %}, .AWAITS_FLAG(1){% endif %}) scheduler (
        .clk(clk), .reset(reset), .sample_kept(sample_kept), .kept_slot(slot[LANE_BITS:0]), .needs_result({% if design.has_window() %}needs_result{% else %}1'b1{% endif %}),
        .may_learn(may_learn), .sample_stored(sample_stored), .is_buffer_full(is_buffer_full), .is_active(has_batches),
{%- if design.is_anomaly_detector() %}
        .flag_valid(flag_valid), .allows_learning(!is_flagged || config_learn_flagged),
{%- else %}
        .flag_valid(1'b0), .allows_learning(1'b0),
{%- endif %}
        .sample_learned(sample_learned), .is_draining(is_path_draining), .flush(flush), .flushed(flushed),
        .start(starts_hidden), .is_running(is_running), .is_last_cycle(is_last_cycle), .read_bank(read_bank),
        .lane_mask(lane_mask), .released_mask(released_mask),
        .training_banks(training_banks), .array_bank(array_bank), .array_input_bank(array_input_bank),
        .array_lane_mask(array_lane_mask), .array_lane(array_lane),
        .batch_trained(batch_done && !is_predicting_batch), .trained_count(trained_count),
        .oldest_bank(oldest_bank), .oldest_lane(oldest_first_lane), .batch_sent(batch_sent)
    );

    assign oldest_last_lane = oldest_first_lane;
{%- else %}

    {{ name }}_batch_scheduler #(.BATCH_SIZE(BATCH_SIZE)) scheduler (
        .clk(clk), .reset(reset), .realign(is_drained), .is_predicting(status_predicting), .is_draining(is_draining),
        .sample_kept(sample_kept), .sample_stored(sample_stored), .is_buffer_full(is_buffer_full), .is_active(has_batches),
        .start(starts_hidden), .is_running(is_running), .is_last_cycle(is_last_cycle), .read_bank(read_bank), .lane_mask(lane_mask),
        .array_bank(array_bank), .array_input_bank(array_input_bank), .array_lane_mask(array_lane_mask),
        .oldest_bank(oldest_bank), .oldest_first_lane(oldest_first_lane), .oldest_last_lane(oldest_last_lane),
        .release_bank(status_predicting ? batch_sent : batch_done)
    );

    assign released_mask  = lane_mask;
    assign training_banks = {4{!status_predicting}};
    assign array_lane     = {LANE_BITS{1'b0}};

    wire unused_may_learn = may_learn;
{%- endif %}
{% if let Some(table) = table %}
    localparam IS_TRAINED      = {{ spec.count_weight_digits() - 1 }};
    localparam NODE_SUM_BITS   = {{ design.widths().node_sum }};
    localparam TABLE_BITS      = {{ table.bits }};
    localparam ACTIVATION_BITS = {{ spec.feature_bits }};

    wire [3*TAPS*(1+IS_TRAINED)-1:0]      hidden_weights;
    wire [NODE_INDEX_BITS-1:0]            bias_address;
    wire [2*IS_TRAINED+NODE_SUM_BITS-1:0] bias;
    wire [BATCH_SIZE*TABLE_BITS-1:0]      table_addresses;
    wire [BATCH_SIZE*ACTIVATION_BITS-1:0] activations;

    {{ name }}_hidden_layer #(
        .BATCH_SIZE(BATCH_SIZE), .TAPS(TAPS), .CHUNKS(CHUNKS), .IS_TRAINED(IS_TRAINED), .INPUT_BITS(INPUT_BITS),
{%- if spec.direct_links %}
        .LINKS({{ spec.count_links() }}), .HIDDEN_SHIFT({{ spec.hidden_shift }}),
{%- endif %}
        .SUM_BITS(NODE_SUM_BITS), .TABLE_SHIFT({{ table.shift }}), .TABLE_BITS(TABLE_BITS), .ACTIVATION_BITS(ACTIVATION_BITS),
        .FEATURE_BITS(FEATURE_BITS), .NODE_INDEX_BITS(NODE_INDEX_BITS)
    ) hidden_layer (
        .clk(clk), .starts_batch(hidden_cycle == 0), .starts_node(is_running && chunk == 0), .lane_mask(lane_mask), .inputs_1(inputs),
        .weights_1(hidden_weights), .bias_address(bias_address), .bias_data(bias), .table_addresses(table_addresses),
        .table_data(activations), .features(features)
    );

    {{ name }}_weight_rom weight_rom (.clk(clk), .address(hidden_cycle), .data(hidden_weights));
    {{ name }}_bias_rom bias_rom (.clk(clk), .address(bias_address), .data(bias));

    genvar n;
    generate
        for (n = 0; n < BATCH_SIZE; n = n + 1) begin : activation
            {{ name }}_activation_rom rom (
                .clk(clk), .address(table_addresses[n*TABLE_BITS +: TABLE_BITS]),
                .data(activations[n*ACTIVATION_BITS +: ACTIVATION_BITS])
            );
        end
    endgenerate
{%- else %}
    // The inputs are the features, and the feature buffer appends the intercept.
    assign features = inputs;

    wire unused_position = &{1'b0, hidden_cycle, is_last_chunk};
{%- endif %}

    wire [NODE_INDEX_BITS+1:0] staged_address, column_address;
    wire [NODE_BITS-1:0]       staged_node, column_node;
    wire                       features_stored;

    {{ name }}_feature_buffer #(
        .NODES(NODES), .BATCH_SIZE(BATCH_SIZE), .FEATURE_BITS(FEATURE_BITS), .COMPACT(COMPACT),
        .DISTRIBUTED({% if design.has_distributed_features() %}1{% else %}0{% endif %}), .FEATURE_LATENCY({{ schedule.feature_latency }}){% if table.is_none() %}, .INTERCEPT({{ design.get_intercept() }}){% endif %}
    ) feature_buffer (
        .clk(clk), .reset(reset), .ends_node(is_running{% if table.is_some() %} && is_last_chunk{% endif %}), .ends_batch(is_last_cycle),
        .lane_mask(lane_mask), .features(features), .batch_stored(features_stored),
        .staged_address(staged_address), .column_address(column_address), .staged_node(staged_node), .column_node(column_node)
    );
