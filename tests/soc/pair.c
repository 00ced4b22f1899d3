/* Two drivers in one program, for two cores behind one bus. They take turns. */
#include <stdio.h>
#include <stdlib.h>

#include "Left_sim.h"
#include "left_driver.h"

#define SECOND_BASE 0x80
#define MUST(call) ((call) == 0 ? (void)0 : (void)(puts(#call), exit(EXIT_FAILURE)))

static Left_bus bus;

static uint32_t read_second(void *context, uint32_t address) {
    return bus.read(context, SECOND_BASE + address);
}

static void write_second(void *context, uint32_t address, uint32_t value) {
    bus.write(context, SECOND_BASE + address, value);
}

#include "rows.h"

int main(void) {
    Left_core first;
    left_core second;
    int32_t classes[Left_RESULT_WORDS], values[left_RESULT_WORDS];

    bus = Left_sim_open(0);
    MUST(left_init(&second, &(left_bus){bus.context, bus.read, bus.write, NULL, NULL}, NULL) !=
         left_ERROR_OTHER_DESIGN);
    MUST(Left_init(&first, &bus, NULL));
    MUST(left_init(&second, &(left_bus){bus.context, read_second, write_second, NULL, NULL}, NULL));
    for (size_t row = 0; row < ROWS; row++) {
        MUST(Left_train_words(&first, Left_rows + row * Left_SAMPLE_WORDS, 1));
        MUST(left_train_words(&second, left_rows + row * left_SAMPLE_WORDS, 1));
    }
    MUST(Left_solve_start(&first, 0));
    MUST(left_solve(&second));
    MUST(Left_solve_finish(&first));
    MUST(Left_predict_words(&first, Left_rows, classes));
    MUST(left_predict_words(&second, left_rows, values));
    for (size_t at = 0; at < Left_RESULT_WORDS; at++) printf("%ld ", (long)classes[at]);
    for (size_t at = 0; at < left_RESULT_WORDS; at++) printf("%ld ", (long)values[at]);
    return EXIT_SUCCESS;
}
