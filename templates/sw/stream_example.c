/* Streams synthetic rows through the simulated core, and restores a checkpoint after a reset.
 * Only the bus differs on a board. */
#include <stdio.h>
#include <stdlib.h>

#include "relm_sim.h"

/* The rows that give `samples` samples. */
#define COUNT_ROWS(samples) ({{ leading_row_count }} + (samples) * UINT32_C({{ stride }}))
#define TRAINING_ROWS COUNT_ROWS({{ training_sample_count }})
#define TEST_ROWS COUNT_ROWS(8)

{% include "sw/example_support.c" %}

/* Each column is a triangle wave of its own period, with some noise. */
static double make_value(uint32_t row, size_t column) {
    const uint32_t period = 23 + 6 * (uint32_t)column;
    const double phase = 2.0 * (row % period) / period - 1;
    return convert_to_units(column, 1.6 * (phase < 0 ? -phase : phase) - 0.8 + 0.1 * hash_to_unit_range(row, column));
}

/* Returns the row's label or targets in `known`. An anomaly core has neither. */
static void make_row(uint32_t row, double *inputs, relm_output *known) {
    for (size_t index = 0; index != relm_ROW_INPUTS; index++) inputs[index] = make_value(row, index);
#if relm_CLASSIFIES
    *known = row % 23 * relm_OUTPUTS / 23;
#elif relm_TARGET_WORDS
    for (size_t index = 0; index < relm_OUTPUTS; index++) known[index] = make_value(row, relm_ROW_INPUTS + index);
#endif
    (void)known;
}

static void train_row(relm_core *core, uint32_t row) {
    double inputs[relm_ROW_INPUT_SLOTS];
    relm_output known[relm_OUTPUTS];
    make_row(row, inputs, known);
#if relm_DETECTS_ANOMALIES
    require_ok(relm_train(core, inputs));
#elif relm_CLASSIFIES
    require_ok(relm_train(core, inputs, *known));
#else
    require_ok(relm_train(core, inputs, known));
#endif
}

/* Predicts for rows that follow the training rows, and returns the sum of the results. */
static double predict_rows(relm_core *core) {
    double sum = 0;
    unsigned result_count = 0;
#if relm_HAS_WINDOW
    require_ok(relm_restart(core));
#endif
    for (uint32_t row = TRAINING_ROWS; row < TRAINING_ROWS + TEST_ROWS; row++) {
        double inputs[relm_ROW_INPUT_SLOTS];
        relm_output known[relm_OUTPUTS], output[relm_OUTPUTS];
        relm_error error;
        make_row(row, inputs, known);
#if relm_TARGET_LAGS
        error = relm_predict_row(core, inputs, known, output);
#else
        error = relm_predict(core, inputs, output);
#endif
        if (error == relm_ERROR_NO_SAMPLE) continue;
        require_prediction(error);
        result_count++;
#if relm_DETECTS_ANOMALIES
        sum += output->score;
#else
        sum += *output;
#endif
    }
    printf("%u results, with a mean of %g\n", result_count, sum / result_count);
    return sum;
}

int main(void) {
    static uint8_t flash[relm_CHECKPOINT_BYTES(relm_SUMS | relm_WEIGHTS)];
    relm_bus bus = relm_sim_open(0);
    relm_core core;
    size_t size;
    double original_sum;

    require_ok(relm_init(&core, &bus, get_scaling()));
    for (uint32_t row = 0; row < TRAINING_ROWS; row++) train_row(&core, row);
#if relm_ONLINE
    /* The core has been solving by itself. Stopping that holds the weights still for the comparison. */
    require_ok(relm_set_updates(&core, 0, 0));
    printf("%lu updates\n", (unsigned long)relm_read(&core, relm_REGISTER_UPDATES));
#endif
    require_ok(relm_solve(&core));
    printf("the sums hold %lu samples\n", (unsigned long)relm_read(&core, relm_REGISTER_SAMPLES));
    original_sum = predict_rows(&core);

    require_ok(relm_save(&core, relm_SUMS | relm_WEIGHTS, flash, sizeof flash, &size));
    relm_sim_reset(&bus);
    require_ok(relm_init(&core, &bus, get_scaling()));
    require_ok(relm_restore(&core, relm_SUMS | relm_WEIGHTS, flash, size));
    printf("restored %lu bytes after a reset\n", (unsigned long)size);
    if (predict_rows(&core) != original_sum) {
        fprintf(stderr, "FAIL: the restored core predicts other values\n");
        return EXIT_FAILURE;
    }
    relm_sim_close(&bus);
    puts("PASS");
    return EXIT_SUCCESS;
}
