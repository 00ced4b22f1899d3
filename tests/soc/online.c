/* Runs test-then-train on rows of one input and one target from standard input, and prints each prediction. Then it
 * starts another update, and saves a checkpoint through a second handle while that update runs. */
#include <stdio.h>

#include "relm_sim.h"

#define REQUIRE(condition) \
    if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1

int main(void) {
    static uint8_t checkpoint[relm_CHECKPOINT_BYTES(relm_SUMS | relm_WEIGHTS)];
    relm_bus bus = relm_sim_open(0);
    relm_core core, observer;
    double input, target, output;
    size_t size;
    FILE *file = fopen("checkpoint", "wb");

    REQUIRE(relm_init(&core, &bus, NULL) == relm_OK && scanf("%*s") == 0);
    while (scanf("%lf,%lf", &input, &target) == 2) {
        relm_error error;
        REQUIRE(relm_finish_update(&core) == relm_OK);
        error = relm_step(&core, &input, &target, &output);
        REQUIRE(error == relm_OK || error == relm_ERROR_NO_SAMPLE);
        if (error == relm_OK) printf("%.17g\n", output);
    }

    REQUIRE(relm_attach(&observer, &bus, NULL) == relm_OK);
    REQUIRE(relm_read(&observer, relm_REGISTER_STATUS) & relm_STATUS_UPDATING);
    REQUIRE(relm_step(&observer, &input, &target, &output) == relm_ERROR_REFUSED);
    REQUIRE(relm_save(&observer, relm_SUMS | relm_WEIGHTS, checkpoint, sizeof checkpoint, &size) == relm_OK);
    REQUIRE(file && fwrite(checkpoint, 1, size, file) == size && fclose(file) == 0);

    /* The window and the updates go on. */
    REQUIRE(relm_read(&core, relm_REGISTER_UPDATE_INTERVAL) == 16);
    REQUIRE(relm_step(&core, &input, &target, &output) == relm_OK);
    return 0;
}
