// A stand-in for Arm's core driver, with only the calls that the self-test makes.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ethosu_driver;

int ethosu_init(struct ethosu_driver *driver); // this one is for the U55
int ethosu_invoke_async(struct ethosu_driver *driver, const void *payload, int size, const uint64_t *bases, int count);
int ethosu_invoke_v3(struct ethosu_driver *driver, const void *payload, int size, const uint64_t *bases,
                     const size_t *sizes, int count, void *user);
