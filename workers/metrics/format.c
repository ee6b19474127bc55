/* Prometheus's text format. */
#include "metrics.h"

void add_family(struct buffer *out, const char *name, const char *help)
{
    const char *type = text_ends_with(name, "_total") ? "counter" : "gauge";
    buffer_printf(out, "# HELP wattle_%s %s\n# TYPE wattle_%s %s\n", name, help, name, type);
}

void add_single(struct buffer *out, const char *name, const char *help, uint64_t value)
{
    add_family(out, name, help);
    buffer_printf(out, "wattle_%s %llu\n", name, (unsigned long long)value);
}

/* Rows hold no control characters, so only quotes and backslashes need escaping. */
void add_label(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, "%s%s=\"", out->length ? "," : "", name);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            buffer_add(out, "\\", 1);
        buffer_add(out, value, 1);
    }
    buffer_add(out, "\"", 1);
}

void add_sample(struct family *family, const char *labels, double value)
{
    if (!family->introduced)
        add_family(family->out, family->name, family->help);
    family->introduced = true;
    buffer_printf(family->out, "wattle_%s{%s} %.15g\n", family->name, labels, value);
}
