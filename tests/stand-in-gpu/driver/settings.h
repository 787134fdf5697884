// The switches, read once from the environment. README.md describes them.
#pragma once

#include <cstddef>

constexpr int MOST_CARDS = 16;

struct Settings {
    int cards;
    size_t total_bytes;
    size_t used_bytes;
    size_t late_bytes;
    int refusing_card;  // -1 for none
    int init_error;     // 0 for none
    long fault_after;   // -1 for never
    int faulty_card;    // -1 for all
    long failed_launch; // -1 for none
    long failed_read;   // -1 for none
    int capability;     // 90 is 9.0
    int driver_version; // 13000 is 13.0
    bool skip_arithmetic;
    bool reverse_threads;
};

const Settings &settings();
