/* The exports of the library with the Verilated core. Its other symbols are hidden, so that two cores can be loaded. */
#include <stdlib.h>

#include "relm_sim.h"

#pragma GCC visibility push(default)

const uint32_t source_crc = SOURCE_CRC;

relm_bus *open_simulation(int streams) {
    relm_bus *bus = malloc(sizeof *bus);
    if (bus) *bus = relm_sim_open(streams);
    return bus;
}

void close_simulation(relm_bus *bus) {
    relm_sim_close(bus);
    free(bus);
}

void reset_simulation(const relm_bus *bus) {
    relm_sim_reset(bus);
}
