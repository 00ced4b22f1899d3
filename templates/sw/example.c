/* Trains the simulated core on synthetic samples, predicts, and restores a checkpoint after a reset.
 * Only the bus differs on a board. */
#include <stdio.h>
#include <stdlib.h>

#include "relm_sim.h"

#define TRAINING_SAMPLES (relm_MAX_SAMPLES < 400 ? relm_MAX_SAMPLES : 400)
#define TEST_SAMPLES 50

{% include "sw/example_support.c" %}
{% if classifies %}
/* Each class is a cluster around its own centre. */
static unsigned make_sample(uint32_t row, double *inputs) {
    unsigned label = row % relm_OUTPUTS;
    for (uint32_t index = 0; index < relm_INPUTS; index++)
        inputs[index] = convert_to_units(index, 1.5 * hash_to_unit_range(label, index) +
                                                    0.4 * hash_to_unit_range(relm_OUTPUTS + row, index));
    return label;
}

static void train_sample(relm_core *core, uint32_t row) {
    double inputs[relm_INPUTS];
    unsigned label = make_sample(row, inputs);
    require_ok(relm_train(core, inputs, label));
}

static double evaluate_core(relm_core *core) {
    unsigned correct_count = 0, predicted = 0;
    for (uint32_t row = TRAINING_SAMPLES; row < TRAINING_SAMPLES + TEST_SAMPLES; row++) {
        double inputs[relm_INPUTS];
        unsigned label = make_sample(row, inputs);
        require_prediction(relm_predict(core, inputs, &predicted));
        correct_count += predicted == label;
    }
    printf("accuracy: %.2f\n", (double)correct_count / TEST_SAMPLES);
    if (relm_label(core, predicted)) printf("last prediction: %s\n", relm_label(core, predicted));
    return correct_count;
}
{% else %}
/* Each target follows one input. */
static void make_sample(uint32_t row, double *inputs, double *targets) {
    for (uint32_t index = 0; index < relm_INPUTS; index++)
        inputs[index] = convert_to_units(index, 1.5 * hash_to_unit_range(row, index));
    for (uint32_t index = 0; index < relm_OUTPUTS; index++)
        targets[index] = convert_to_units(relm_INPUTS + index, 0.9 * hash_to_unit_range(row, index % relm_INPUTS));
}

static void train_sample(relm_core *core, uint32_t row) {
    double inputs[relm_INPUTS], targets[relm_OUTPUTS];
    make_sample(row, inputs, targets);
    require_ok(relm_train(core, inputs, targets));
}

static double evaluate_core(relm_core *core) {
    double squared_error = 0, squared_deviation = 0;
    for (uint32_t row = TRAINING_SAMPLES; row < TRAINING_SAMPLES + TEST_SAMPLES; row++) {
        double inputs[relm_INPUTS], targets[relm_OUTPUTS], predicted[relm_OUTPUTS];
        make_sample(row, inputs, targets);
        require_prediction(relm_predict(core, inputs, predicted));
        for (size_t index = 0; index < relm_OUTPUTS; index++) {
            double error = predicted[index] - targets[index];
            double centred = targets[index] - columns[relm_INPUTS + index].mean;
            squared_error += error * error;
            squared_deviation += centred * centred;
        }
    }
    printf("R2: %.2f\n", squared_deviation > 0 ? 1 - squared_error / squared_deviation : 1);
    return squared_error;
}
{% endif %}
int main(void) {
    static uint8_t flash[relm_CHECKPOINT_BYTES(relm_SUMS | relm_WEIGHTS)];
    relm_bus bus = relm_sim_open(0);
    relm_core core;
    size_t size;
    double original_score;

    require_ok(relm_init(&core, &bus, get_scaling()));
    for (uint32_t row = 0; row < TRAINING_SAMPLES; row++) train_sample(&core, row);
    require_ok(relm_solve(&core));
    printf("learned %lu samples in %lu iterations\n", (unsigned long)relm_read(&core, relm_REGISTER_SAMPLES),
           (unsigned long)relm_read(&core, relm_REGISTER_ITERATIONS));
    original_score = evaluate_core(&core);
    printf("calls with a clipped input: %lu\n", (unsigned long)relm_get_clip_count(&core));

    require_ok(relm_save(&core, relm_SUMS | relm_WEIGHTS, flash, sizeof flash, &size));
    relm_sim_reset(&bus);
    require_ok(relm_init(&core, &bus, get_scaling()));
    require_ok(relm_restore(&core, relm_SUMS | relm_WEIGHTS, flash, size));
    printf("restored %lu bytes after a reset\n", (unsigned long)size);
    if (evaluate_core(&core) != original_score) {
        fprintf(stderr, "FAIL: the restored core predicts differently\n");
        return EXIT_FAILURE;
    }
    relm_sim_close(&bus);
    puts("PASS");
    return EXIT_SUCCESS;
}
