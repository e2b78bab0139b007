// The registers that a driver of the U85 sees.
#pragma once

#include "common/isa/device.h"

extern const DeviceRegisters u85_device;
extern const struct RegisterMap u85_register_map;
