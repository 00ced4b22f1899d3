{%- let rows = design.get_window_schedule() -%}
{%- let has_columns = rows.column_count > 0 -%}
{%- let has_targets = rows.target_word_count > 0 -%}
{%- let has_overlap = rows.overlap_row_count > 0 %}    // Rows enter a history, and each sample is read from it as a packet.

    localparam COLUMNS             = {{ rows.column_count }};
    localparam ROW_CLASSES         = {% if design.is_classifier() %}OUTPUTS{% else %}0{% endif %};
    localparam ROW_INDEX_BITS      = {{ rows.get_word_index_bits() }};
    localparam ROW_TARGET_BITS     = {{ rows.target_bits }};
    localparam HORIZON             = {{ rows.window.horizon }};
    localparam COLUMN_HISTORY_BITS = {{ rows.get_input_address_bits() }};
    localparam TARGET_HISTORY_BITS = {{ rows.get_target_address_bits() }};

    wire [15:0]                    row_word, column_input;
    wire [ROW_INDEX_BITS-1:0]      row_word_index;
    wire [COLUMN_HISTORY_BITS-1:0] window_offset;
    wire [TARGET_HISTORY_BITS-1:0] lag_offset;
    wire [ROW_TARGET_BITS-1:0]     stored_target;
    wire                           row_input_valid, row_target_valid, row_kept, row_has_targets, is_row_active, holds_rows;
    wire                           restarts_window, send_unlabeled, send_labeled, is_sending_packet, reads_window;
    wire                           starts_packet, starts_labeled, column_input_ready;
    wire                           {% if rows.has_lags() %}commits_row, is_replaying{% else %}commits_row = row_kept{% endif %};

    assign is_window_active = is_row_active || is_sending_packet;

    {{ name }}_row_receiver #(
        .INPUTS(COLUMNS), .TARGET_WORDS(TARGET_WORDS), .CLASSES(ROW_CLASSES), .ONLINE(ONLINE), .HAS_LAGS({{ u8::from(rows.has_lags()) }}),
        .INDEX_BITS(ROW_INDEX_BITS)
    ) row_receiver (
        .clk(clk), .reset(reset), .valid(sample_valid), .ready(sample_ready), .data(sample_data), .last(sample_last),
        .enable(accepts_samples), .is_abort(is_abort), .is_predicting(status_predicting), .is_burst(config_burst),
        .hold(holds_rows{% if rows.has_lags() %} || is_replaying{% endif %}), .is_active(is_row_active),
        .input_valid(row_input_valid), .target_valid(row_target_valid), .word_index(row_word_index), .word(row_word),
        .row_kept(row_kept), .framing_error(event_framing), .label_error(event_bad_label), .has_targets(row_has_targets)
    );

    {{ name }}_window_scheduler #(
        .LEADING_ROWS({{ rows.window.count_leading_rows() }}), .STRIDE({{ rows.window.stride }}), .HORIZON(HORIZON), .HAS_TARGETS({{ u8::from(rows.target_word_count > 0) }}), .ONLINE(ONLINE), .OVERLAP_ROWS({{ rows.overlap_row_count }})
    ) window_scheduler (
        .clk(clk), .reset(reset),
        .request_restart(is_restart || event_framing || event_bad_label), .is_row_active(is_row_active), .restart(restarts_window),
        .commit(commits_row), .has_targets(row_has_targets), .is_predicting(status_predicting),
        .send_unlabeled(send_unlabeled), .send_labeled(send_labeled), .no_sample(event_no_sample),
        .is_sending(is_sending_packet), .hold(holds_rows)
    );
{%- if rows.has_spectrum() %}

    wire [COLUMN_HISTORY_BITS-1:0] spectrum_offset;
    wire [15:0]                    spectrum_input;
    wire [{{ rows.window.length.ilog2() - 3 }}:0]                     cosine_address;
    wire [14:0]                    cosine_word;
    wire                           band_valid;

    {{ name }}_cosine_rom cosine_rom (.clk(clk), .address(cosine_address), .data(cosine_word));

    {{ name }}_spectrum #(
        .LENGTH_BITS({{ rows.window.length.ilog2() }}), .BANDS({{ rows.window.band_count }}), .COLUMNS(COLUMNS), .HORIZON(HORIZON), .ENERGY_BITS({{ rows.get_energy_bits() }}), .ADDRESS_BITS(COLUMN_HISTORY_BITS)
    ) spectrum (
        .clk(clk), .reset(reset), .start(starts_packet), .is_past(starts_labeled),
        .history_offset(spectrum_offset), .history_word(spectrum_input), .rom_address(cosine_address), .rom_word(cosine_word),
        .valid(band_valid), .ready(column_input_ready), .data(column_input)
    );
{%- endif %}
{%- if has_columns %}

    {{ name }}_row_history #(
        .WIDTH(16), .ROW_WORDS(COLUMNS), .INDEX_BITS(ROW_INDEX_BITS), .ADDRESS_BITS(COLUMN_HISTORY_BITS), .HAS_ANCHOR({{ u8::from(rows.overlap_row_count > 0) }})
    ) column_history (
        .clk(clk), .reset(reset), .write(row_input_valid), .write_index(row_word_index), .write_data(row_word), .commit(commits_row),
        .set_anchor(send_unlabeled || send_labeled),
{%- if rows.has_spectrum() %} .read(1'b1), .read_offset(spectrum_offset), .read_data(spectrum_input)
{%- else %} .read(reads_window), .read_offset(window_offset), .read_data(column_input)
{%- endif %}
    );
{%- else %}

    assign column_input = 16'd0;
{%- endif %}
{%- if rows.has_lags() %}

    wire [ROW_INDEX_BITS-1:0]  replay_index;
    wire [ROW_TARGET_BITS-1:0] replay_word;
    wire                       replay_valid;

    {{ name }}_row_target_hold #(.WIDTH(ROW_TARGET_BITS), .TARGET_WORDS(TARGET_WORDS), .INDEX_BITS(ROW_INDEX_BITS)) target_hold (
        .clk(clk), .reset(reset), .restart(restarts_window),
        .target_valid(row_target_valid), .word_index(row_word_index), .word(row_word[ROW_TARGET_BITS-1:0]),
        .row_kept(row_kept), .has_targets(row_has_targets),
        .replay_valid(replay_valid), .replay_index(replay_index), .replay_word(replay_word), .replay_done(commits_row),
        .is_busy(is_replaying)
    );
{%- endif %}
{%- if has_targets %}

    {{ name }}_row_history #(
        .WIDTH(ROW_TARGET_BITS), .ROW_WORDS(TARGET_WORDS), .INDEX_BITS(ROW_INDEX_BITS), .ADDRESS_BITS(TARGET_HISTORY_BITS),
        .HAS_ANCHOR({{ u8::from(rows.overlap_row_count > 0) }})
    ) target_history (
        .clk(clk), .reset(reset),
{%- if rows.has_lags() %}
        .write(replay_valid), .write_index(replay_index), .write_data(replay_word), .commit(commits_row),
{%- else %}
        .write(row_target_valid), .write_index(row_word_index), .write_data(row_word[ROW_TARGET_BITS-1:0]), .commit({% if has_overlap %}send_labeled{% else %}1'b0{% endif %}),
{%- endif %}
        .set_anchor(send_unlabeled || send_labeled), .read(reads_window), .read_offset(lag_offset), .read_data(stored_target)
    );
{%- else %}

    assign stored_target = {ROW_TARGET_BITS{1'b0}};
{%- endif %}

    {{ name }}_window_reader #(
        .COLUMNS(COLUMNS), .COLUMN_INPUTS({{ rows.column_input_count }}), .LAG_INPUTS({{ spec.inputs - rows.column_input_count }}), .TARGET_WORDS(TARGET_WORDS), .CLASSES(ROW_CLASSES),
        .HORIZON(HORIZON), .ONLINE(ONLINE), .TARGET_BITS(ROW_TARGET_BITS), .INPUT_FRACTION({{ design.widths().input_fraction }}), .LAG_SHIFT({{ rows.lag_shift }}),
        .INPUT_ADDRESS_BITS(COLUMN_HISTORY_BITS), .TARGET_ADDRESS_BITS(TARGET_HISTORY_BITS)
    ) window_reader (
        .clk(clk), .reset(reset), .send_unlabeled(send_unlabeled), .send_labeled(send_labeled), .is_busy(is_sending_packet),
        .starts_packet(starts_packet), .starts_labeled(starts_labeled), .read(reads_window),
        .input_offset(window_offset), .input_word(column_input), .input_valid({% if rows.has_spectrum() %}band_valid{% else %}1'b1{% endif %}), .input_ready(column_input_ready),
        .target_offset(lag_offset), .target_word(stored_target),
        .valid(packet_valid), .ready(packet_ready), .data(packet_data), .last(packet_last), .is_learn_only(is_learn_only)
    );

    wire unused_row_signals = &{
        1'b0
        {%- if !rows.has_spectrum() %}, starts_packet, starts_labeled, column_input_ready{% endif %}
        {%- if rows.has_spectrum() || !has_columns %}, window_offset{% endif %}
        {%- if !has_columns %}, row_input_valid, row_word{% endif %}
        {%- if !has_targets %}, row_target_valid, lag_offset, reads_window{% endif %}
        {%- if !rows.has_lags() %}, restarts_window{% endif %}
    };
