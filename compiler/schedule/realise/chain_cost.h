// Whether a chain is faster than its operations apart.
#pragma once

#include "compiler/emit/chains.h"

// Its context is a CostModel, which remembers the answer for operations of the same shapes.
ChainJudge chain_pays;
