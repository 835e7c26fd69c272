#include "instructions/cube_service.h"

#include "instructions/instruction.h"
#include "instructions/rendezvous.h"

namespace opkiln::sim {

// It lies on the stack of the vector core that sent it.
struct Letter {
    const CubeRequest& request;
    LaunchClock clock{};
    MeetingPoint sent{};
    CubeReply reply{};
    bool answered = false;
};

// It lies on the cube core's stack.
struct CubeService {
    explicit CubeService(Core& core) : cube(core) { cube.cubeRegisters.service = this; }
    ~CubeService() { cube.cubeRegisters.service = nullptr; }

    // Waits for the letters that are to be answered together. There are none once the vector cores have ended.
    std::vector<Letter*> Take(Site site) {
        std::vector<Letter*> taken;
        cube.TakeTurn("a Matmul call of its vector cores", site, [&] {
            const uint32_t senders = cube.machine->type.vector;
            uint32_t ended = 0, joint = 0;
            for (uint32_t i = 0; i < senders; ++i) {
                ended += cube.machine->VectorCoreOf(cube, i).state == Core::State::Done;
                if (letters[i] == nullptr) continue;
                joint += letters[i]->request.joint;
                if (!letters[i]->request.joint) return taken.push_back(std::exchange(letters[i], nullptr)), true;
            }
            for (uint32_t i = 0; joint == senders && i < senders; ++i)
                taken.push_back(std::exchange(letters[i], nullptr));
            return joint == senders || ended == senders;
        });
        for (const Letter* letter : taken) {
            if (cube.checks) cube.order.AcquireFrom(letter->clock);
            Await(cube, Pipe::S, letter->sent);
        }
        return taken;
    }

    void Answer(const std::vector<Letter*>& taken) {
        const auto clock = std::make_shared<LaunchClock>();
        if (cube.checks) cube.order.ReleaseTo(*clock, Pipe::All);
        for (Letter* letter : taken) {
            Arrive(cube, Pipe::All, letter->reply.point);
            letter->reply.clock = clock;
            letter->answered = true;
        }
    }

    Core& cube;
    std::array<Letter*, 2> letters{};
};

CubeReply AskCubeCore(Core& vector, const CubeRequest& request) {
    Machine& machine = *vector.machine;
    if (!machine.type.IsMixed()) Instruction(vector, request.call, Pipe::S, request.site).IsFor(CoreKind::Cube);
    Letter letter{request};
    if (vector.checks) vector.order.ReleaseTo(letter.clock, request.after);
    Core& cube = machine.CubeCoreOf(vector);
    bool sent = false;
    const char* waitsFor =
        request.joint ? "the same Matmul call on the block's other cores" : "its cube core to reach REGIST_MATMUL_OBJ";
    vector.TakeTurn(waitsFor, request.site, [&] {
        if (cube.state == Core::State::Done) return true;
        if (sent || cube.cubeRegisters.service == nullptr) return letter.answered;
        letter.sent = machine.signals.NewPoint();
        letter.reply.point = machine.signals.NewPoint();
        Arrive(vector, request.after, letter.sent);
        cube.cubeRegisters.service->letters[vector.subBlock] = &letter;
        return !(sent = true);
    });
    if (!letter.answered) {
        vector.Fail(rules::kNoService, request.site, "this %s is a request to the block's cube core, which has ended",
                    request.call);
    }
    return letter.reply;
}

void AwaitReply(Core& vector, const CubeReply& reply, Pipe pipe) {
    if (vector.checks) vector.order.AcquireFrom(reply.clock, pipe);
    Await(vector, pipe, reply.point);
}

void ServeVectorCores(Core& cube, Site site) {
    CubeService service(cube);
    for (std::vector<Letter*> taken; !(taken = service.Take(site)).empty(); service.Answer(taken)) {
        for (const Letter* letter : taken) letter->request.work(cube);
    }
}

void MeetVectorCores(Core& cube, Site site, const std::function<void(Core&)>& work) {
    CubeService service(cube);
    const std::vector<Letter*> taken = service.Take(site);
    work(cube);
    service.Answer(taken);
}

LocalRef Rebased(const LocalRef& tensor, const Core& from, Core& to) {
    if (&from == &to) return tensor;
    const OpkilnMemory memory = MemoryOf(tensor.position);
    const int64_t address = tensor.data - from.memory.Base(memory);
    if (memory != OPKILN_MEMORY_UB && tensor.bytes > 0)
        to.memory.Claim(memory, static_cast<uint64_t>(address + tensor.bytes));
    return {to.memory.Base(memory) + address, tensor.bytes, 0, 0, tensor.position, tensor.dtype};
}

void CopyThroughCubeCore(Core& vector, const LocalRef& dst, Site site,
                         const std::function<void(const LocalRef&)>& copy) {
    const auto work = [&](Core& cube) {
        PipeBarrier(Pipe::All, site);
        copy(Rebased(dst, vector, cube));
        PipeBarrier(Pipe::All, site);
    };
    AwaitReply(vector, AskCubeCore(vector, {"DataCopy to TSCM", site, Pipe::MTE3, false, work}), Pipe::MTE2);
}

}  // namespace opkiln::sim
