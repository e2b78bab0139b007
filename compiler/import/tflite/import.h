// The front end for TFLite.
#pragma once

#include "common/graph/graph.h"
#include "compiler/ir/front_end.h"

SourceNetwork tflite_source(const Graph *graph);
