// Networks whose obvious code a chip may run differently. A proof fails on any warning from the checker.
#include "tests/compiler/verify/proof.h"

TestSuite(unwitnessed, .fini = proof_finish);

#define POINTWISE "{'op':'CONV_2D','filters':8,'kernel':1}"
#define REVERSE(axes) "{'op':'REVERSE_V2','axes':[" axes "]}"

static const char *network(const char *input, const char *layers) {
    return arena_printf(proof_arena(), "{'inputs':[{'name':'x',%s}],'layers':[%s]}", input, layers);
}

Test(unwitnessed, a_reversal_writes_backwards_and_reads_forwards) {
    Proof *proof = proof_of("ethos-u55-128", network("'shape':[1,5,6,8]", REVERSE("1")));
    proof_holds(proof, 0);
    int backwards = 0;
    FOR_EACH (operation, &proof->compiled.streams.items[0].operations)
        backwards += operation->ofm.stride_y < 0 || operation->ofm.stride_x < 0;
    cr_assert_eq(backwards, 1);
}

Test(unwitnessed, no_neighbour_of_a_reversal_comes_to_read_backwards) {
    static const char *const layers[] = {
        REVERSE("1,2,3"),
        REVERSE("1") "," POINTWISE,
        POINTWISE "," REVERSE("2") "," POINTWISE,
        "{'op':'CONV_2D','filters':8,'kernel':1,'name':'a'}," REVERSE("1") ",{'op':'ADD','other':'a'}",
        ("{'op':'STRIDED_SLICE','begin':[0,4,0,0],'end':[1,0,6,8],'strides':[1,-2,1,1]}," POINTWISE),
    };
    for (int i = 0; i < COUNT_OF(layers); i++)
        prove_everywhere(network("'shape':[1,5,6,8]", layers[i]));
}

Test(unwitnessed, a_softmax_of_two_classes_reads_them_forwards) {
    prove_everywhere(network("'shape':[40,2],'scale':0.2", "{'op':'SOFTMAX'}"));
}

Test(unwitnessed, a_change_of_type_is_not_fused_into_an_average_pool) {
    prove_everywhere(network("'shape':[1,8,8,16],'scale':0.05,'zero_point':0",
                             "{'op':'AVERAGE_POOL_2D','kernel':2,'stride':2,'padding':'valid'},"
                             "{'op':'QUANTIZE','type':'uint8','scale':0.05,'zero_point':128}"));
}

Test(unwitnessed, a_resize_in_two_passes_widens_without_an_average_pool) {
    static const char *const sizes[] = {"[10,12]", "[20,24]", "[40,12]", "[80,96]"};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        prove_everywhere(
            network("'shape':[1,5,6,16]", arena_printf(proof_arena(), "{'op':'RESIZE_BILINEAR','size':%s}", sizes[i])));
}

Test(unwitnessed, a_product_of_computed_tensors_narrows_without_an_average_pool) {
    static const int shapes[][3] = {{4, 8, 32}, {1, 16, 64}, {16, 3, 48}}; // rows, taps and columns
    for (int i = 0; i < COUNT_OF(shapes); i++)
        prove_everywhere(arena_printf(proof_arena(),
                                      "{'inputs':[{'name':'x','shape':[1,%d,%d]},{'name':'w','shape':[1,%d,%d]}],"
                                      "'layers':[{'op':'BATCH_MATMUL','inputs':['x','w']}]}",
                                      shapes[i][0], shapes[i][1], shapes[i][1], shapes[i][2]));
}
