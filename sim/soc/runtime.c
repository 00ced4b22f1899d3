/* Startup, the console and the core's bus, for firmware on soc.v. */
#include "runtime.h"

#include <stdarg.h>

#include "pump_sim.h"

#define CONSOLE (*(volatile uint32_t *)0x10000000)
#define EXIT (*(volatile uint32_t *)0x10000004)
#define CORE_BASE 0x43c00000

int main(void);

/* The processor sets the stack pointer at reset. */
__attribute__((section(".init"))) void _start(void) {
    exit(main());
}

pump_bus pump_sim_open(int streams) {
    const pump_bus bus = pump_MAPPED_BUS(CORE_BASE);
    if (streams) exit(1);
    return bus;
}

void exit(int status) {
    for (;;) EXIT = (uint32_t)status;
}

static void print_number(unsigned number) {
    if (number >= 10) print_number(number / 10);
    CONSOLE = '0' + number % 10;
}

int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') CONSOLE = (uint8_t)*format;
        else if (*++format == 'u') print_number(va_arg(arguments, unsigned));
        else if (*format != 's') exit(1);
        else for (const char *text = va_arg(arguments, const char *); *text; text++) CONSOLE = (uint8_t)*text;
    }
    va_end(arguments);
    return 0;
}

int puts(const char *text) {
    return printf("%s\n", text);
}

int strcmp(const char *left, const char *right) {
    while (*left && *left == *right) left++, right++;
    return (uint8_t)*left - (uint8_t)*right;
}

void *memcpy(void *destination, const void *source, size_t size) {
    while (size-- > 0) ((volatile uint8_t *)destination)[size] = ((const uint8_t *)source)[size];
    return destination;
}

void *memset(void *destination, int value, size_t size) {
    while (size-- > 0) ((volatile uint8_t *)destination)[size] = (uint8_t)value;
    return destination;
}
