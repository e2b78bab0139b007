// What a model tells about itself: its target, its signatures and its tensors.
#include "compiler/api/handles.h"

#include <string.h>

const Graph *model_graph(const NpusimModel *model) {
    return model->is_compiled ? model->compiled.graph : model_entry(&model->file.model);
}

NpusimModelInfo npusim_model_info(const NpusimModel *model) {
    const Graph *graph = model_graph(model);
    NpusimModelInfo info = {.file = model->file.bytes.data,
                            .file_size = model->file.bytes.size,
                            .input_count = graph->inputs.count,
                            .output_count = graph->outputs.count,
                            .compiled = model->is_compiled};
    if (model->is_compiled) {
        info.npu = model->compiled.npu->name;
        info.platform = model->target.platform.name;
        info.clock_mhz = model->target.platform.clock_mhz;
        info.cpu_operators = model->cpu_operator_count;
        info.arena_bytes = model->compiled.arena_bytes;
        info.cache_bytes = model->compiled.cache_bytes;
    }
    return info;
}

const char *npusim_signature_key(const NpusimModel *model, int index) {
    const Model *network = &model->file.model;
    return index >= 0 && index < network->signatures.count ? network->signatures.items[index].key : NULL;
}

static NpusimTensor describe_tensor(const Tensor *tensor) {
    return (NpusimTensor){tensor->name,
                          type_name(tensor->type),
                          tensor->shape.rank,
                          tensor->shape.dims,
                          (size_t)tensor_bytes(tensor),
                          tensor_scale(tensor),
                          tensor_zero_point(tensor)};
}

static NpusimTensor tensor_info(const Graph *graph, const IntList *tensors, int index) {
    return within(index, tensors->count) ? describe_tensor(&graph->tensors.items[tensors->items[index]])
                                         : (NpusimTensor){0};
}

int model_find_tensor(const NpusimModel *model, const char *name) {
    const Graph *graph = model_graph(model);
    for (int i = 0; i < graph->tensors.count; i++)
        if (strcmp(graph->tensors.items[i].name, name) == 0)
            return i;
    return NO_TENSOR;
}

const char *npusim_tensor_name(const NpusimModel *model, int index) {
    const Graph *graph = model_graph(model);
    return within(index, graph->tensors.count) ? graph->tensors.items[index].name : NULL;
}

NpusimTensor npusim_tensor_info(const NpusimModel *model, const char *name) {
    int tensor = model_find_tensor(model, name);
    return tensor == NO_TENSOR ? (NpusimTensor){0} : describe_tensor(&model_graph(model)->tensors.items[tensor]);
}

NpusimTensor npusim_input_info(const NpusimModel *model, int index) {
    return tensor_info(model_graph(model), &model_graph(model)->inputs, index);
}

NpusimTensor npusim_output_info(const NpusimModel *model, int index) {
    return tensor_info(model_graph(model), &model_graph(model)->outputs, index);
}
