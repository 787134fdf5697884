// Launching a kernel: its blocks run one after another, on the calling thread.
#include <algorithm>
#include <vector>

#include "cards.h"
#include "fibres.h"
#include "modules.h"
#include "report.h"
#include "settings.h"

struct Counts {
    uint64_t instructions = 0, warp_instructions = 0, bytes_loaded = 0, bytes_stored = 0;

    // A warp counts as its longest thread, which is too few where its threads take different branches.
    void add(const std::vector<Thread> &threads) {
        uint64_t longest = 0;
        for (const Thread &thread : threads) {
            instructions += thread.instructions;
            bytes_loaded += thread.bytes_loaded;
            bytes_stored += thread.bytes_stored;
            longest = std::max(longest, thread.instructions);
            if (thread.index % 32 == 31 || &thread == &threads.back()) {
                warp_instructions += longest;
                longest = 0;
            }
        }
    }
};

static uint64_t volume(const uint32_t size[3]) { return uint64_t(size[0]) * size[1] * size[2]; }

static void set_position(uint32_t position[3], uint64_t index, const uint32_t size[3]) {
    position[0] = index % size[0];
    position[1] = index / size[0] % size[1];
    position[2] = index / size[0] / size[1];
}

static bool is_within_limits(const Block &block) {
    bool grid_fits = block.nctaid[0] <= INT32_MAX && block.nctaid[1] <= 65535 && block.nctaid[2] <= 65535;
    bool block_fits = volume(block.ntid) <= 1024 && block.ntid[2] <= 64 && block.shared_bytes <= 232448;
    return volume(block.nctaid) > 0 && volume(block.ntid) > 0 && grid_fits && block_fits;
}

static void fail_in_kernel(Thread *thread, const char *problem) {
    fail("%s: %s, in thread %u", thread->block->kernel_name, problem, thread->index);
}

static Counts run_grid(const Kernel &kernel, Block block) {
    bool reverse = settings().reverse_threads;
    std::vector<char> shared(block.shared_bytes);
    block.shared = shared.data();

    std::vector<Thread> threads(volume(block.ntid));
    std::vector<Thread *> order;
    for (Thread &thread : threads) {
        thread.block = &block;
        thread.index = order.size();
        set_position(thread.tid, thread.index, block.ntid);
        order.push_back(&thread);
    }
    if (reverse) std::ranges::reverse(order);

    Counts counts;
    for (uint64_t done = 0, blocks = volume(block.nctaid); done < blocks; done++) {
        set_position(block.ctaid, reverse ? blocks - 1 - done : done, block.nctaid);
        // All ones is a NaN, so reading what was never written shows in the result.
        std::ranges::fill(shared, char(0xff));
        if (kernel.synchronises) {
            run_as_fibres(kernel, order);
        } else {
            for (Thread *thread : order) kernel.run(thread);
        }
        counts.add(threads);
    }
    return counts;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared_bytes,
                        CUstream, void **parameters, void **extra) {
    if (CUresult error = context_error()) return error;
    if (extra) fail("cuLaunchKernel's `extra` is not supported");
    const Kernel *kernel = function->kernel;
    Block block = {
        .kernel_name = function->name.c_str(),
        .parameters = parameters,
        .ntid = {block_x, block_y, block_z},
        .ctaid = {},
        .nctaid = {grid_x, grid_y, grid_z},
        .shared = nullptr,
        .shared_bytes = (kernel ? kernel->static_shared_bytes : 0) + dynamic_shared_bytes,
        .wait_for_block = wait_for_block,
        .exchange_in_warp = exchange_in_warp,
        .fail = fail_in_kernel,
    };
    if (!is_within_limits(block)) return CUDA_ERROR_INVALID_VALUE;

    long number = current_card()->launches++;
    if (is_faulty_card() && number == settings().failed_launch) {
        trace("fault %s", block.kernel_name);
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    }
    // As on a card, the launch that faults succeeds, and every later call fails.
    if (is_faulty_card() && number == settings().fault_after) {
        current_card()->has_faulted = true;
        trace("fault %s", block.kernel_name);
        return CUDA_SUCCESS;
    }
    Counts counts = kernel ? run_grid(*kernel, block) : Counts{};
    trace("launch %s %lu %lu %lu %lu", block.kernel_name, counts.instructions, counts.warp_instructions,
          counts.bytes_loaded, counts.bytes_stored);
    return CUDA_SUCCESS;
}
