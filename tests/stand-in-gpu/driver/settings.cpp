#include "settings.h"

#include <climits>
#include <cstdlib>

#include "report.h"

static long number(const char *name, long otherwise, long most = INT_MAX) {
    const char *text = getenv(name);
    if (!text || !*text) return otherwise;
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 0 || value > most)
        fail("%s must be a whole number from 0 to %ld, not `%s`", name, most, text);
    return value;
}

static Settings read_settings() {
    long total_mib = number("STAND_IN_TOTAL_MIB", 81000);
    return {
        .cards = int(number("STAND_IN_CARDS", 1, MOST_CARDS)),
        .total_bytes = size_t(total_mib) << 20,
        .used_bytes = size_t(number("STAND_IN_USED_MIB", 0, total_mib)) << 20,
        .late_bytes = size_t(number("STAND_IN_LATE_MIB", 0, total_mib)) << 20,
        .refusing_card = int(number("STAND_IN_REFUSING_CARD", -1, MOST_CARDS - 1)),
        .init_error = int(number("STAND_IN_INIT_ERROR", 0, 999)),
        .fault_after = number("STAND_IN_FAULT_AFTER", -1),
        .faulty_card = int(number("STAND_IN_FAULTY_CARD", -1, MOST_CARDS - 1)),
        .failed_launch = number("STAND_IN_FAILED_LAUNCH", -1),
        .failed_read = number("STAND_IN_FAILED_READ", -1),
        .capability = int(number("STAND_IN_CAPABILITY", 90)),
        .driver_version = int(number("STAND_IN_DRIVER_VERSION", 13000)),
        .skip_arithmetic = number("STAND_IN_SKIP_ARITHMETIC", 0, 1) == 1,
        .reverse_threads = number("STAND_IN_REVERSE_THREADS", 0, 1) == 1,
    };
}

const Settings &settings() {
    static const Settings read = read_settings();
    return read;
}
