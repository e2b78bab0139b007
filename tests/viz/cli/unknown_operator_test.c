#include "tests/viz/cli/drive.h"

TestSuite(unknown_operator, .init = sandbox_open, .fini = sandbox_close);

Test(unknown_operator, blocks_only_the_outputs_that_depend_on_it) {
    sandbox_write_network("net.json", "{'inputs':[{'shape':[1,4,4,2]}],'outputs':['decoded','features'],'layers':["
                                      "{'op':'CONV_2D','filters':4,'kernel':3,'name':'features'},"
                                      "{'op':'CUSTOM','custom_code':'Mine','name':'decoded'}]}");
    assert_contains(succeed("npusim ref net.json --output-dir a").err, "output 0 is not computed");
    assert_contains(succeed("npusim run net.json --output-dir b").err, "(Mine)");
    succeed("test ! -e a/output_0.npy && test ! -e b/output_0.npy && cmp a/output_1.npy b/output_1.npy");
    assert_contains(succeed("npusim verify net.json").err, "output 0 is not judged");
}
