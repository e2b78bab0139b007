// The front end for TFLite. Its network is a Graph.
#pragma once

#include "compiler/ir/front_end.h"

void import_tflite(Builder *builder, const void *network);
