// What the reductions share with the searches for an extreme's place.
#pragma once

#include "compiler/import/tflite/importer.h"
#include "compiler/legalise/reduction.h"

bool reduction_describe(Builder *builder, const Operator *op, Reduction *reduction);
