/* Converts the data's units to words and back, bit for bit as relm-hw does. */
#include "relm_private.h"

#if relm_HAS_DOUBLE

#define INPUT_LIMIT ((double)(INT32_C(1) << (relm_SENT_BITS - 1)))
#define TARGET_LIMIT (INT16_MAX + 1.0)

static int is_finite(double value) {
    return value >= -DBL_MAX && value <= DBL_MAX;
}

/* Storing each step keeps a compiler from fusing two, which would round differently. */
static double apply_scale(relm_line line, double value) {
    volatile double centred = value - line.offset;
    volatile double scaled = centred * line.gain;
    return line.gain == 0 ? 0 : scaled;
}

/* Whether `value` rounds to a word from -limit to limit - 1. */
static int is_in_range(double value, double limit) {
    return value >= -limit - 0.5 && value < limit - 0.5;
}

/* The nearest word from -limit to limit - 1, ties upwards. */
static int16_t round_saturate(double value, double limit) {
    volatile double biased = value + 0.5;
    if (!(biased >= -limit)) biased = -limit;
    if (biased > limit - 0.5) biased = limit - 0.5;
    biased = biased + limit;
    return (int16_t)((int32_t)biased - (int32_t)limit);
}

relm_line relm_input_line(double mean, double deviation) {
    relm_line line = {mean, deviation >= DBL_MIN ? 1 / deviation * (INT32_C(1) << relm_INPUT_FRACTION) : 0};
    return line;
}

relm_line relm_target_line(double mean, double extent) {
    relm_line line = {mean, extent >= DBL_MIN ? INT16_MAX / extent : 0};
    return line;
}

#if relm_RAW_INPUTS
uint32_t relm_raw_entry(relm_line line) {
    const double max_mantissa = (1 << relm_RAW_MANTISSA_BITS) - 1;
    double mantissa = line.gain > 0 ? line.gain / (1 << relm_RAW_HEADROOM) : 0;
    uint32_t shift = 0;
    for (; shift < relm_RAW_MAX_SHIFT && 2 * mantissa < max_mantissa + 0.5; shift++) mantissa *= 2;
    return (uint16_t)round_saturate(line.offset, TARGET_LIMIT) |
           (uint32_t)(mantissa < max_mantissa ? mantissa + 0.5 : max_mantissa) << relm_RAW_MANTISSA_AT |
           shift << relm_RAW_SHIFT_AT;
}
#endif

/* Sets `clipped` to whether an input saturated. */
static relm_error scale_inputs(const relm_core *core, const double *inputs, int16_t *words, int *clipped) {
    *clipped = 0;
    if (!core->scaling) return relm_ERROR_NO_SCALING;
    for (size_t index = 0; index != relm_ROW_INPUTS; index++) {
        double scaled;
        if (!is_finite(inputs[index])) return relm_ERROR_ARGUMENT;
        scaled = apply_scale(core->scaling->inputs[index], inputs[index]);
        *clipped |= !is_in_range(scaled, INPUT_LIMIT);
        words[index] = round_saturate(scaled, INPUT_LIMIT);
    }
    return relm_OK;
}

relm_error relm_scale_inputs(relm_core *core, const double *inputs, int16_t *words) {
    int clipped;
    TRY(scale_inputs(core, inputs, words, &clipped));
    if (clipped) relm_count_clipping(core);
    return relm_OK;
}

#if relm_DETECTS_ANOMALIES

static relm_error encode_targets(const relm_core *core, const relm_output *known, int16_t *words) {
    (void)core, (void)known, (void)words;
    return relm_OK;
}

static void decode_result(const relm_core *core, const int32_t *result, relm_output *output) {
    (void)core;
    output->score = result[0] / (double)(INT32_C(1) << relm_SCORE_FRACTION);
    output->is_flagged = result[1] != 0;
}

#elif relm_CLASSIFIES

static relm_error encode_targets(const relm_core *core, const unsigned *label, int16_t *words) {
    (void)core;
    *words = (int16_t)(*label % relm_OUTPUTS);
    return *label < relm_OUTPUTS ? relm_OK : relm_ERROR_ARGUMENT;
}

static void decode_result(const relm_core *core, const int32_t *result, unsigned *label) {
    (void)core;
    *label = (unsigned)result[relm_OUTPUTS];
}

#else

static int is_near(double value, double expected) {
    const double tolerance = 1e-12 * (expected < 0 ? -expected : expected);
    return value >= expected - tolerance && value <= expected + tolerance;
}

static relm_error encode_targets(const relm_core *core, const double *targets, int16_t *words) {
    for (size_t index = 0; index < relm_OUTPUTS; index++) {
        const relm_line line = core->scaling->targets[index];
        double scaled = apply_scale(line, targets[index]);
        if (!is_finite(targets[index])) return relm_ERROR_ARGUMENT;
        if (!is_in_range(scaled, TARGET_LIMIT)) return relm_ERROR_TARGET_RANGE;
        /* A gain of 0 represents only the offset, up to the rounding error of a mean. */
        if (line.gain == 0 && !is_near(targets[index], line.offset)) return relm_ERROR_TARGET_RANGE;
        words[index] = round_saturate(scaled, TARGET_LIMIT);
    }
    return relm_OK;
}

relm_error relm_scale_targets(const relm_core *core, const double *targets, int16_t *words) {
    return core->scaling ? encode_targets(core, targets, words) : relm_ERROR_NO_SCALING;
}

static void decode_result(const relm_core *core, const int32_t *result, double *targets) {
    const double lsb = TARGET_LIMIT / (INT32_C(1) << relm_OUTPUT_FRACTION);
    for (size_t index = 0; index < relm_OUTPUTS; index++) {
        relm_line line = core->scaling->targets[index];
        targets[index] = line.offset + (line.gain == 0 ? 0 : result[index] * lsb / line.gain);
    }
}

#endif

/* `known` is the row's label or targets, or NULL. */
static relm_error encode_row(const relm_core *core, const double *inputs, const relm_output *known, int16_t *words,
                             int *clipped) {
    TRY(scale_inputs(core, inputs, words, clipped));
    return known ? encode_targets(core, known, words + relm_ROW_INPUTS) : relm_OK;
}

static relm_error train_row(relm_core *core, const double *inputs, const relm_output *known) {
    int16_t words[relm_SAMPLE_WORDS];
    int clipped;
    TRY(encode_row(core, inputs, known, words, &clipped));
    return relm_run_training(core, words, 1, clipped);
}

static relm_error predict_row(relm_core *core, const double *inputs, const relm_output *known, int is_learned,
                              relm_output *output) {
    const size_t word_count = known ? relm_SAMPLE_WORDS : relm_ROW_INPUTS;
    int16_t words[relm_SAMPLE_WORDS] = {0};
    int32_t result[relm_RESULT_WORDS];
    int clipped;
    relm_error error;
    TRY(encode_row(core, inputs, known, words, &clipped));
    error = is_learned ? relm_run_prediction(core, relm_COMMAND_TRAIN, words, word_count, result, clipped)
                       : relm_predict_only(core, words, word_count, result, clipped);
    if (error == relm_OK || error == relm_ERROR_CLIPPED) decode_result(core, result, output);
    return error;
}

#if relm_DETECTS_ANOMALIES
relm_error relm_train(relm_core *core, const double *inputs) {
    return train_row(core, inputs, NULL);
}
#elif relm_CLASSIFIES
relm_error relm_train(relm_core *core, const double *inputs, unsigned label) {
    return train_row(core, inputs, &label);
}
#else
relm_error relm_train(relm_core *core, const double *inputs, const double *targets) {
    return targets ? train_row(core, inputs, targets) : relm_ERROR_ARGUMENT;
}
#endif

relm_error relm_predict(relm_core *core, const double *inputs, relm_output *output) {
    return predict_row(core, inputs, NULL, 0, output);
}

#if relm_TARGET_LAGS
relm_error relm_predict_row(relm_core *core, const double *inputs, const relm_output *known, relm_output *output) {
    return predict_row(core, inputs, known, 0, output);
}
#endif

#if relm_ONLINE && relm_DETECTS_ANOMALIES
relm_error relm_step(relm_core *core, const double *inputs, relm_output *output) {
    return predict_row(core, inputs, NULL, 1, output);
}
#elif relm_ONLINE
relm_error relm_step(relm_core *core, const double *inputs, const relm_output *known, relm_output *output) {
    return predict_row(core, inputs, known, 1, output);
}
#endif

#endif
