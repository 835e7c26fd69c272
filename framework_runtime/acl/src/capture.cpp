// Recording the work of streams, and running it again.
#include <cstdio>

#include "streams.h"

namespace opkiln::acl {
namespace {

Capture& RequireModel(aclmdlRI handle) { return *Handles<Capture>::All().Require(handle, "the model"); }

}  // namespace
}  // namespace opkiln::acl

using namespace opkiln::acl;

aclError aclmdlRICaptureBegin(aclrtStream handle, aclmdlRICaptureMode) {
    return Call(__func__, [&] {
        if (handle == nullptr) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the default stream cannot be captured");
        Stream& stream = RequireStream(handle);
        RequireUncaptured(stream, "begin another capture");
        stream.place = {std::make_shared<Capture>(Capture{&stream}), {}};
    });
}

aclError aclmdlRICaptureEnd(aclrtStream handle, aclmdlRI* model) {
    return Call(__func__, [&] {
        Stream& stream = RequireStream(handle);
        NotNull(model, "modelRI") = nullptr;
        if (!stream.place.IsOpen() || stream.place.capture->origin != &stream)
            Refuse(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "no capture was begun on this stream");
        Capture& capture = *stream.place.capture;
        capture.origin = nullptr;
        std::vector<Task> tasks = std::exchange(capture.tasks, {});
        size_t unjoined = tasks.size();
        for (const auto& [other, count] : stream.place.follows) unjoined -= count;
        if (unjoined != 0) {
            Refuse(ACL_ERROR_RT_STREAM_UNJOINED, "this stream does not wait for %zu of the %zu captured tasks",
                   unjoined, tasks.size());
        }
        *model = &Handles<Capture>::All().Add({nullptr, std::move(tasks)});
    });
}

aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream handle) {
    return Call(__func__, [&] {
        Stream& stream = RequireStream(handle);
        RequireUncaptured(stream, "run a model");
        const std::vector<Task>& tasks = RequireModel(model).tasks;
        for (const Task& task : tasks) {
            for (const Use& use : task.uses) {
                if (use.allocation != nullptr && Allocation::Find(use.allocation->data) != use.allocation)
                    Refuse(ACL_ERROR_RT_PARAM_INVALID, "%s of a captured task has been freed", use.role.c_str());
            }
        }
        for (const Task& task : tasks) Enqueue(stream, task);
    });
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI model, const char* path, uint32_t) {
    return Call(__func__, [&] {
        std::string text;
        for (const Task& task : RequireModel(model).tasks) {
            const bool launch = task.site.file != nullptr;
            text += Text("%s{\"name\": \"%s\"}", text.empty() ? "" : ", ", launch ? "launch" : task.what.c_str());
        }
        std::FILE* file = std::fopen(&NotNull(path, "path"), "w");
        const bool written = file != nullptr && std::fprintf(file, "[%s]\n", text.c_str()) > 0;
        if (file == nullptr || std::fclose(file) != 0 || !written)
            Refuse(ACL_ERROR_INVALID_PARAM, "%s cannot be written", path);
    });
}

aclError aclmdlRIDestroy(aclmdlRI model) {
    return Call(__func__, [&] { Handles<Capture>::All().erase(&RequireModel(model)); });
}
