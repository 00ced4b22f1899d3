/* The distribution of each column. */
static const struct {
    double mean, deviation;
} columns[] = {
{%- for column in columns %}
    {{ column }},
{%- endfor %}
};

static void require_ok(relm_error error) {
    if (error == relm_OK) return;
    fprintf(stderr, "FAIL: %s\n", relm_error_text(error));
    exit(EXIT_FAILURE);
}

/* A prediction for a saturated input is still written, and main reports how many calls clipped. */
static void require_prediction(relm_error error) {
    if (error != relm_ERROR_CLIPPED) require_ok(error);
}

/* A fixed, pseudorandom number from -1 to 1 for each pair. */
static double hash_to_unit_range(uint32_t row, uint32_t column) {
    uint32_t bits = row * 8191 + column + 1;
    for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 15) * UINT32_C(2654435761);
    return bits / 2147483648.0 - 1;
}

static double convert_to_units(size_t column, double deviations) {
    return columns[column].mean + deviations * columns[column].deviation;
}

static const relm_scaling *get_scaling(void) {
{%- if has_data %}
    return &relm_data_scaling;
{%- else %}
    /* The core was made without data, so the firmware supplies the scaling. */
    static relm_scaling custom_scaling;
{%- if raw_inputs %}
    for (size_t index = 0; index != relm_ROW_INPUTS; index++) custom_scaling.inputs[index] = (relm_line){0, 1};
    for (size_t index = 0; index < relm_INPUTS; index++)
        custom_scaling.table[index] = relm_raw_entry(relm_input_line({{ raw_statistics }}));
{%- else %}
    for (size_t index = 0; index != relm_ROW_INPUTS; index++)
        custom_scaling.inputs[index] = relm_input_line(columns[index].mean, columns[index].deviation);
{%- endif %}
{%- if has_target_values %}
    for (size_t index = 0; index < relm_OUTPUTS; index++)
        custom_scaling.targets[index] =
            relm_target_line(columns[relm_ROW_INPUTS + index].mean, columns[relm_ROW_INPUTS + index].deviation);
{%- endif %}
    return &custom_scaling;
{%- endif %}
}
