#include "common/isa/weights/raw_slice.h"
#include "tests/compiler/verify/proof.h"

TestSuite(written_weights, .fini = proof_finish);

static Proof *streamed_product(const char *npu) {
    Proof *proof = proof_of(npu, "{'inputs': [{'name': 'a', 'shape': [40, 43]},"
                                 " {'name': 'b', 'shape': [43, 21], 'scale': 0.02, 'zero_point': 9}],"
                                 " 'layers': [{'op': 'BATCH_MATMUL', 'inputs': ['a', 'b']}]}");
    proof_compile(proof);
    cr_assert_eq(proof_count(proof, OPERATION_MUL), 0);
    proof->verify.skip_proof = false;
    return proof;
}

Test(written_weights, are_proved_on_one_core_and_on_two) {
    cr_assert(proof_verdict(streamed_product("ethos-u55-32")).proof.is_whole);
    cr_assert(proof_verdict(streamed_product("ethos-u65-512")).proof.is_whole);
}

Test(written_weights, are_not_proved_with_one_wrong_entry_in_their_table) {
    Proof *proof = streamed_product("ethos-u55-128");
    uint8_t entries[16], *found = NULL;
    for (int i = 0; i < COUNT_OF(entries); i++)
        entries[i] = raw_byte_of_weight(60 + i);
    FOR_EACH (store, &proof->compiled.stores)
        if (store->contents && !found)
            found = memmem(store->contents, (size_t)store->size, entries, sizeof entries);
    cr_assert(found);
    *found = raw_byte_of_weight(61);
    Verdict verdict = proof_verdict(proof);
    cr_assert(!verdict.proof.is_whole && !verdict_passes(&verdict));
}

Test(written_weights, must_lie_in_the_body_of_a_raw_slice) {
    enum { WEIGHTS = 16, SIZE = 48 };
    Bytes opening = raw_slice_opening(proof_arena(), (bool[WEIGHTS]){true}, WEIGHTS, -5, WEIGHTS);
    uint8_t stream[SIZE];
    memset(stream, STREAM_END_BYTE, SIZE);
    memcpy(stream, opening.data, opening.size);
    for (size_t i = 0; i < SIZE; i++) {
        bool is_marked[SIZE] = {0};
        is_marked[i] = true;
        cr_assert_eq(are_raw_weights((Bytes){stream, SIZE}, is_marked),
                     i >= opening.size && i < opening.size + WEIGHTS);
    }
    cr_assert(!are_raw_weights((Bytes){stream, opening.size + 1}, (bool[SIZE]){0}));
}
