// The registers that a driver of the U55 or U65 sees.
#pragma once

#include "common/isa/device.h"

extern const DeviceRegisters u55_device;
extern const struct RegisterMap u55_register_map;
