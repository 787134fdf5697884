// The state of each card, as one process sees it.
#pragma once

#include <atomic>
#include <cuda.h>

// A card has only its primary context, so the two are one thing here.
struct CUctx_st {
    size_t allocated_bytes = 0; // guarded by the lock in memory.cpp
    std::atomic<long> launches = 0;
    std::atomic<long> reads = 0;
    std::atomic<bool> has_faulted = false;
};
using Card = CUctx_st;

// The calling thread's card, or null if it has no context.
Card *current_card();

// Whether the switches that make launches and reads fail apply to the calling thread's card.
bool is_faulty_card();

// The error that any call on this context must return, if any.
CUresult context_error(const Card *card = current_card());
