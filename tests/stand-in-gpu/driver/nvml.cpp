// The few calls of NVIDIA's management library that meters make. Card N is N+1 tenths busy.
#include <cstdint>
#include <cstdio>

#include "settings.h"

constexpr int SUCCESS = 0, NOT_FOUND = 6;

struct Memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct Utilization {
    unsigned gpu, memory;
};

extern "C" {

int nvmlInit_v2() { return SUCCESS; }

int nvmlShutdown() { return SUCCESS; }

// A handle is the byte that fills the card's UUID, which is its index plus one.
int nvmlDeviceGetHandleByUUID(const char *uuid, uintptr_t *card) {
    unsigned byte;
    if (sscanf(uuid, "GPU-%2x", &byte) != 1 || byte < 1 || int(byte) > settings().cards) return NOT_FOUND;
    *card = byte;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(uintptr_t, Memory *memory) {
    memory->total = settings().total_bytes;
    memory->reserved = 0;
    memory->used = settings().used_bytes;
    memory->free = memory->total - memory->used;
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(uintptr_t card, Utilization *rates) {
    *rates = {unsigned(10 * card), 0};
    return SUCCESS;
}
}
