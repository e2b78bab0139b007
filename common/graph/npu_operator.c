#include "common/graph/npu_operator.h"

bool model_is_compiled(const Model *model) {
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators)
            if (is_npu_operator(op))
                return true;
    // Everything may have stayed on the CPU. A plan alone does not tell, since other tools plan memory too.
    bool is_velas = model->description && strncmp(model->description, "Vela", strlen("Vela")) == 0;
    return model_metadata(model, TARGET_METADATA) || model_metadata(model, SOURCE_MAP_METADATA) ||
           (is_velas && model_metadata(model, ARENA_PLAN_METADATA));
}
