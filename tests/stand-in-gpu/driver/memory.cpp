// Device memory is host memory. Pages that are never touched cost nothing, so a card can be large.
#include <cstring>
#include <map>
#include <mutex>
#include <sys/mman.h>

#include "cards.h"
#include "report.h"
#include "settings.h"

struct Allocation {
    size_t bytes;
    Card *card; // null for pinned host memory
};

static std::mutex lock;
static std::map<void *, Allocation> allocations;

static size_t free_bytes(const Card &card) {
    return settings().total_bytes - settings().used_bytes - card.allocated_bytes;
}

static CUresult allocate(void **address, size_t bytes, Card *card) {
    if (CUresult error = context_error()) return error;
    std::lock_guard guard(lock);
    *address = nullptr;
    if (bytes == 0) return CUDA_SUCCESS;
    if (card && bytes + settings().late_bytes > free_bytes(*card)) {
        trace("out-of-memory %zu", bytes);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (*address == MAP_FAILED) fail("the host would not map %zu bytes; lower STAND_IN_TOTAL_MIB", bytes);
    allocations[*address] = {bytes, card};
    if (card) trace("memory %zu", card->allocated_bytes += bytes);
    return CUDA_SUCCESS;
}

static CUresult release(void *address) {
    if (!address) return CUDA_SUCCESS;
    std::lock_guard guard(lock);
    auto entry = allocations.extract(address);
    if (!entry) return CUDA_ERROR_INVALID_VALUE;
    auto [bytes, card] = entry.mapped();
    if (card) trace("memory %zu", card->allocated_bytes -= bytes);
    munmap(address, bytes);
    return CUDA_SUCCESS;
}

static CUresult copy(void *to, const void *from, size_t bytes) {
    if (CUresult error = context_error()) return error;
    memcpy(to, from, bytes);
    return CUDA_SUCCESS;
}

static bool read_fails() {
    if (!is_faulty_card() || current_card()->reads++ != settings().failed_read) return false;
    trace("fault read");
    return true;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    if (CUresult error = context_error()) return error;
    std::lock_guard guard(lock);
    *free = free_bytes(*current_card());
    *total = settings().total_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    void *mapped = nullptr;
    CUresult result = allocate(&mapped, bytes, current_card());
    *address = CUdeviceptr(mapped);
    return result;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream) { return cuMemAlloc(address, bytes); }

CUresult cuMemAllocHost(void **address, size_t bytes) { return allocate(address, bytes, nullptr); }

CUresult cuMemFree(CUdeviceptr address) { return release((void *)address); }

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) { return release((void *)address); }

CUresult cuMemFreeHost(void *address) { return release(address); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream) {
    return copy((void *)to, from, bytes);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream) {
    if (read_fails()) return CUDA_ERROR_INVALID_VALUE;
    return copy(to, (void *)from, bytes);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *plan, CUstream) {
    if (CUresult error = context_error()) return error;
    if (plan->dstMemoryType == CU_MEMORYTYPE_HOST && read_fails()) return CUDA_ERROR_INVALID_VALUE;
    if (plan->srcPitch < plan->WidthInBytes || plan->dstPitch < plan->WidthInBytes)
        return CUDA_ERROR_INVALID_VALUE;
    auto from = plan->srcMemoryType == CU_MEMORYTYPE_HOST ? (char *)plan->srcHost : (char *)plan->srcDevice;
    auto to = plan->dstMemoryType == CU_MEMORYTYPE_HOST ? (char *)plan->dstHost : (char *)plan->dstDevice;
    for (size_t row = 0; row < plan->Height; row++)
        memcpy(to + (plan->dstY + row) * plan->dstPitch + plan->dstXInBytes,
               from + (plan->srcY + row) * plan->srcPitch + plan->srcXInBytes, plan->WidthInBytes);
    return CUDA_SUCCESS;
}
