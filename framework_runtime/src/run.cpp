// The second half of a call: memory and the launch.
#include <algorithm>
#include <cstring>
#include <forward_list>

#include "initial_value.h"
#include "opkiln/engine/address_sanitizer.h"
#include "opkiln/runtime/call.h"
#include "opkiln/runtime/failure.h"
#include "workspace.h"

namespace opkiln::runtime {
namespace {

bool IsWritable(const OpkilnBuffer& buffer) { return (buffer.flags & OPKILN_BUFFER_WRITABLE) != 0; }

// Lays out what the kernel is given. The first buffers are the inputs', in order.
class LaunchMemory {
public:
    LaunchMemory(const OpkilnOpDef& definition, const Plan& plan, const Tensors& tensors, const Options& options)
        : definition_(definition), plan_(plan), tensors_(tensors), options_(options) {
        constexpr size_t kWorkspaceAndTiling = 2;
        buffers.reserve(tensors.inputs.size() + tensors.outputs.size() + kWorkspaceAndTiling);
        arguments.reserve(definition.input_count + definition.output_count + kWorkspaceAndTiling);
        sources_.reserve(buffers.capacity());
        outputBuffers_.reserve(tensors.outputs.size());
        for (const Tensor& input : tensors.inputs) AddBuffer(input, *definition.inputs[input.param]);
        for (size_t i = 0; i < tensors.outputs.size(); ++i) AddOutput(tensors.outputs[i], plan.outputs[i]);
        SeparateOverlaps();
        if (sim::HasAddressSanitizer()) StageAll();
        for (size_t i = 0; i < tensors.outputs.size(); ++i) Initialise(tensors.outputs[i], i);
        AddArguments(definition.inputs, definition.input_count, tensors.inputs, [](size_t i) { return i; });
        AddArguments(definition.outputs, definition.output_count, tensors.outputs,
                     [this](size_t i) { return outputBuffers_[i]; });
    }

    void AddArgument(const OpkilnBuffer& buffer) {
        buffers.push_back(buffer);
        arguments.push_back(buffer.data);
    }

    void CopyBackStagedOutputs() const {
        for (const auto& [buffer, staged] : staged_) {
            if (IsWritable(buffers[buffer])) staged.CopyBack();
        }
    }

    std::vector<OpkilnBuffer> buffers;
    std::vector<void*> arguments;

private:
    struct Extent {
        uintptr_t begin;
        uintptr_t end;
        size_t buffer;
    };

    void AddBuffer(const Tensor& tensor, const OpkilnParamDef& param) {
        const char* name = param.name;
        if (param.kind == OPKILN_DYNAMIC) {
            member_ = &param == lastList_ ? member_ + 1 : 0;
            lastList_ = &param;
            name = names_.emplace_front(std::string(name) + "[" + std::to_string(member_) + "]").c_str();
        }
        buffers.push_back({tensor.data, static_cast<uint64_t>(ByteSize(tensor)), name, 0});
        if (tensor.data == nullptr && buffers.back().bytes > 0) Refuse(name, "has no memory");
        sources_.push_back(&tensor);
        if (tensor.strided) Stage(buffers.size() - 1);
    }

    bool IsStaged(size_t buffer) const { return buffers[buffer].data != sources_[buffer]->data; }

    void Stage(size_t buffer) {
        buffers[buffer].data = staged_.emplace_back(buffer, StagedTensor(*sources_[buffer])).second.Data();
    }

    void AddOutput(const Tensor& output, const Plan::Output& planned) {
        if (planned.input < 0) AddBuffer(output, *definition_.outputs[output.param]);
        const size_t index = outputBuffers_.emplace_back(planned.input < 0 ? buffers.size() - 1 : planned.input);
        if (planned.use == OPKILN_OUTPUT_UNTOUCHED) return;
        const Tensor& tensor = *sources_[index];
        OpkilnBuffer& buffer = buffers[index];
        if (!tensor.writable) Refuse(buffer.name, "is written by this call, but it is read-only");
        for (int axis = 0; tensor.strided && axis < tensor.rank; ++axis) {
            if (tensor.dims[axis] > 1 && tensor.byteStrides[axis] == 0) {
                Refuse(buffer.name, "is written by this call, but it is a broadcast view, whose elements share memory");
            }
        }
        buffer.flags = OPKILN_BUFFER_WRITABLE | OPKILN_BUFFER_RESULT;
        if (planned.use == OPKILN_OUTPUT_WHOLE) buffer.flags |= OPKILN_BUFFER_WHOLE;
    }

    // The caller's bytes that a buffer certainly stands for. Of a strided tensor, that is the first element.
    Extent CertainBytes(size_t buffer) const {
        const auto begin = reinterpret_cast<uintptr_t>(sources_[buffer]->data);
        return {begin, begin + (IsStaged(buffer) ? 1 : buffers[buffer].bytes), buffer};
    }

    // In address order. Refuses two that overlap.
    std::vector<Extent> WrittenBytes() const {
        std::vector<Extent> written;
        for (size_t i = 0; i < buffers.size(); ++i) {
            if (IsWritable(buffers[i]) && buffers[i].bytes > 0) written.push_back(CertainBytes(i));
        }
        std::sort(written.begin(), written.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
        for (size_t i = 1; i < written.size(); ++i) {
            if (written[i - 1].end <= written[i].begin) continue;
            const auto [first, second] = std::minmax(written[i - 1].buffer, written[i].buffer);
            Refuse(buffers[first].name,
                   std::string("shares memory with '") + buffers[second].name + "', and this call writes both");
        }
        return written;
    }

    // An input that shares memory with an output is copied, so the result is the one that separate tensors would give.
    void SeparateOverlaps() {
        std::vector<Extent> written = WrittenBytes();
        const auto isWrittenLater = [&](const Extent& extent) { return IsStaged(extent.buffer); };
        written.erase(std::remove_if(written.begin(), written.end(), isWrittenLater), written.end());
        for (size_t i = 0; i < tensors_.inputs.size(); ++i) {
            if (IsWritable(buffers[i]) || IsStaged(i) || buffers[i].bytes == 0) continue;
            const Extent read = CertainBytes(i);
            const auto next = std::partition_point(written.begin(), written.end(),
                                                   [&](auto& each) { return each.end <= read.begin; });
            if (next != written.end() && next->begin < read.end) Stage(i);
        }
    }

    // A tensor may be a view of a larger array. Only an allocation of its own has ends that the sanitizer guards.
    void StageAll() {
        for (size_t i = 0; i < buffers.size(); ++i) {
            if (!IsStaged(i) && buffers[i].bytes > 0) Stage(i);
        }
    }

    void Initialise(const Tensor& output, size_t index) {
        const Plan::Output& planned = plan_.outputs[index];
        const OpkilnParamDef& param = *definition_.outputs[output.param];
        if (planned.input >= 0) return;
        OpkilnBuffer& buffer = buffers[outputBuffers_[index]];
        const bool ours = output.contents != Contents::kCallers;
        if (param.has_initial_value && (ours || IsWritable(buffer))) {
            FillWithValue(buffer.data, buffer.bytes, output.dtype, param.initial_value);
        } else if (ours) {
            buffer.flags |= OPKILN_BUFFER_UNDEFINED;
            if (options_.check) std::memset(buffer.data, OPKILN_POISON_BYTE, buffer.bytes);
            if (StartsAsZeros(planned, options_) && output.contents != Contents::kZeroed) {
                std::memset(buffer.data, 0, buffer.bytes);
            }
        }
    }

    template <typename BufferOf>
    void AddArguments(const OpkilnParamDef* const* params, uint32_t count, const std::vector<Tensor>& tensors,
                      BufferOf bufferOf) {
        size_t end = 0;
        for (uint32_t param = 0; param < count; ++param) {
            const size_t first = end;
            while (end < tensors.size() && tensors[end].param == param) ++end;
            if (first == end) {
                arguments.push_back(nullptr);
            } else if (params[param]->kind != OPKILN_DYNAMIC) {
                arguments.push_back(buffers[bufferOf(first)].data);
            } else {
                std::vector<uint64_t>& list = lists_.emplace_front(ListHeader(&tensors[first], end - first));
                for (size_t i = first; i < end; ++i)
                    list.push_back(reinterpret_cast<uintptr_t>(buffers[bufferOf(i)].data));
                AddArgument({list.data(), list.size() * sizeof(uint64_t), params[param]->name, 0});
            }
        }
    }

    // What ListTensorDesc reads ahead of the addresses: their byte offset, then for each tensor a word with its rank
    // and index (the count, for the first) and its dimensions. All have one rank, so shorter shapes get leading ones.
    static std::vector<uint64_t> ListHeader(const Tensor* members, size_t count) {
        int32_t rank = 1;
        for (size_t i = 0; i < count; ++i) rank = std::max(rank, members[i].rank);
        std::vector<uint64_t> words{(1 + count * (1 + rank)) * sizeof(uint64_t)};
        for (size_t i = 0; i < count; ++i) {
            words.push_back(uint64_t{i == 0 ? count : i} << 32 | static_cast<uint32_t>(rank));
            words.insert(words.end(), rank - members[i].rank, 1);
            words.insert(words.end(), members[i].dims, members[i].dims + members[i].rank);
        }
        return words;
    }

    [[noreturn]] static void Refuse(const char* name, const std::string& reason) {
        throw Failure(Failure::Kind::kArgument, std::string("'") + name + "' " + reason);
    }

    const OpkilnOpDef& definition_;
    const Plan& plan_;
    const Tensors& tensors_;
    const Options& options_;
    std::vector<const Tensor*> sources_;                   // by buffer
    std::vector<size_t> outputBuffers_;                    // by output
    std::vector<std::pair<size_t, StagedTensor>> staged_;  // by buffer
    std::forward_list<std::vector<uint64_t>> lists_;
    std::forward_list<std::string> names_;
    const OpkilnParamDef* lastList_ = nullptr;
    size_t member_ = 0;
};

}  // namespace

void WithContiguousMemory(const Operator& op, const Plan& plan, const Tensors& tensors, const Options& options,
                          const std::function<void(const std::vector<OpkilnBuffer>&)>& launch) {
    const LaunchMemory memory(op.Definition(), plan, tensors, options);
    launch(memory.buffers);
    memory.CopyBackStagedOutputs();
}

std::string Run(const Operator& op, const KernelLibrary& kernels, const Plan& plan, const Tensors& tensors,
                const Options& options) {
    const OpkilnTiling& tiling = plan.tiling;
    if (tiling.blocks == 0) {
        if (std::all_of(tensors.outputs.begin(), tensors.outputs.end(), [](auto& t) { return ByteSize(t) == 0; })) {
            return {};
        }
        throw Failure(Failure::Kind::kTiling, "tiling asks for 0 blocks; SetBlockDim needs at least 1");
    }
    if (tiling.workspace_bytes > op.GetSoc()->memory_bytes) {
        throw Failure(Failure::Kind::kTiling, "tiling asks for a workspace of " +
                                                  std::to_string(tiling.workspace_bytes) + " bytes, but the SoC has " +
                                                  std::to_string(op.GetSoc()->memory_bytes));
    }
    LaunchMemory memory(op.Definition(), plan, tensors, options);
    Workspace workspace(tiling.workspace_bytes);
    options.check ? workspace.Poison(op.GetSoc()->system_workspace_bytes)
                  : workspace.NoteWrite(0, tiling.workspace_bytes);

    OpkilnLaunch launch = {};
    launch.workspace_buffer = static_cast<int32_t>(memory.buffers.size());
    memory.AddArgument(
        {workspace.Data(), tiling.workspace_bytes, "workspace", OPKILN_BUFFER_WRITABLE | OPKILN_BUFFER_UNDEFINED});
    memory.AddArgument({const_cast<char*>(plan.tilingData.data()), plan.tilingData.size(), "tiling", 0});
    launch.entry = plan.combination;
    launch.blocks = tiling.blocks;
    launch.arguments = memory.arguments.data();
    launch.argument_count = static_cast<uint32_t>(memory.arguments.size());
    launch.buffers = memory.buffers.data();
    launch.buffer_count = static_cast<uint32_t>(memory.buffers.size());
    launch.schedule_mode = tiling.schedule_mode;
    launch.tiling_key = tiling.key;
    launch.local_memory_bytes = tiling.local_memory_bytes;
    auto noteWrite = [&](const OpkilnContent& content) {
        if (static_cast<int32_t>(content.buffer) == launch.workspace_buffer)
            workspace.NoteWrite(content.first_byte, content.end_byte);
    };
    launch.keep_context = &noteWrite;
    launch.keep = [](void* note, const OpkilnContent* content) {
        (*static_cast<decltype(noteWrite)*>(note))(*content);
    };
    std::string output = kernels.Launch(launch, options, op.Definition().type);
    memory.CopyBackStagedOutputs();
    return output;
}

}  // namespace opkiln::runtime
