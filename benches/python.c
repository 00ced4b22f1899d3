/* The job of benches/python.py in C. Standard input holds the row count, the inputs as doubles and the class indices
 * as int16_t. Prints the CPU seconds of training and of prediction, and the count of correct predictions. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "relm_sim.h"

static void require(int condition) {
    if (!condition) abort();
}

static void *read_array(size_t element_size, size_t count) {
    void *array = calloc(count, element_size);
    require(array && fread(array, element_size, count, stdin) == count);
    return array;
}

int main(void) {
    const size_t row_count = *(uint32_t *)read_array(sizeof(uint32_t), 1);
    const double *inputs = read_array(sizeof(double), row_count * relm_ROW_INPUTS);
    const int16_t *labels = read_array(sizeof(int16_t), row_count);
    int16_t *words = calloc(row_count * relm_SAMPLE_WORDS, sizeof *words);
    size_t correct_count = 0;
    relm_core core;

    const clock_t start = clock();
    const relm_bus bus = relm_sim_open(1);
    require(words && relm_init(&core, &bus, NULL) == relm_OK && relm_clear(&core) == relm_OK);
    for (size_t row = 0; row < row_count; row++) {
        int16_t *sample = words + row * relm_SAMPLE_WORDS;
        require(relm_scale_inputs(&core, inputs + row * relm_ROW_INPUTS, sample) == relm_OK);
        sample[relm_ROW_INPUTS] = labels[row];
    }
    require(relm_train_words(&core, words, row_count) == relm_OK && relm_solve(&core) == relm_OK);

    const clock_t middle = clock();
    for (size_t row = 0; row < row_count; row++) {
        unsigned label;
        require(relm_predict(&core, inputs + row * relm_ROW_INPUTS, &label) == relm_OK);
        correct_count += label == (unsigned)labels[row];
    }
    printf("%f %f %zu\n", (double)(middle - start) / CLOCKS_PER_SEC, (double)(clock() - middle) / CLOCKS_PER_SEC,
           correct_count);
    return 0;
}
