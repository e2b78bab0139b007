#include "compiler/ir/search_memo.h"

const void *memo_find(const SearchMemo *memo, MemoTopic topic, Bytes key) {
    for (; memo; memo = memo->base) {
        int index = map_find(&memo->indices[topic], key);
        if (index >= 0)
            return memo->answers.items[index];
    }
    return NULL;
}

void memo_keep(SearchMemo *memo, MemoTopic topic, Bytes key, const void *answer, size_t size) {
    if (!memo)
        return;
    *map_slot(memo->arena, &memo->indices[topic], key) = memo->answers.count;
    PUSH(memo->arena, &memo->answers, arena_copy(memo->arena, answer, size));
}
