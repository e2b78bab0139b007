#pragma once

#include "common/isa/dialect.h"

extern const Dialect u85_dialect;
