// Following a view through a part that moves elements one for one.
#pragma once

#include "compiler/ir/program.h"

// `from` and `to` have one extent and element size, and pair their elements up. If every byte of `view` lies in
// `from`, and strides can address the partners in `to`, this changes `view` to do so.
bool relocate_view(View *view, const View *from, const View *to);
