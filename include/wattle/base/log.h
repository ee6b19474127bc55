/* One line a record on standard error, as logfmt or JSON. */
#pragma once

#include "wattle/base/base.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

void log_configure(enum log_level threshold, bool json);

/* Names this process in its records. The string must outlive them. */
void log_identify(const char *worker);

void log_write(enum log_level level, const char *format, ...) PRINTF(2, 3);

#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
