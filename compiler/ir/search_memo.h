// The answers of long searches, by all that they depend on. The variants of a network mostly ask the same questions. An
// answer is a pure function of its key, so neither the order of the questions nor who shares a memo changes any result.
#pragma once

#include "common/base/list.h"
#include "common/base/map.h"

typedef enum { MEMO_BLOCKS, MEMO_PACKINGS, MEMO_ADDS, MEMO_TOPICS } MemoTopic;

typedef struct SearchMemo {
    Arena *arena;
    const struct SearchMemo *base; // is read and never written, so that several threads can share it; or NULL
    Map indices[MEMO_TOPICS];
    LIST(const void *) answers;
} SearchMemo;

// A NULL memo knows nothing and keeps nothing. The first gives NULL for a new question, and the second copies.
const void *memo_find(const SearchMemo *memo, MemoTopic topic, Bytes key);
void memo_keep(SearchMemo *memo, MemoTopic topic, Bytes key, const void *answer, size_t size);
