/* The part of <stdio.h>, <stdlib.h> and <string.h> that the firmware uses. A C library for RISC-V would be a
 * gigabyte to install. */
#include <stddef.h>

/* Converts only %s and %u. */
int printf(const char *format, ...);
int puts(const char *text);
void exit(int status);
int strcmp(const char *left, const char *right);
void *memcpy(void *destination, const void *source, size_t size);
void *memset(void *destination, int value, size_t size);
