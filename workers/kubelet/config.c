/* From the text of the kubelet's files to its settings. */
#include "config.h"

#include "wattle/json/decode.h"
#include "wattle/json/yaml.h"
#include "wattle/model/settings.h"

#define AT(member) offsetof(struct kubelet_config_row, member)

enum { DEFAULT_MAX_NUMA_NODES = 8 };

static int decode_word(json_t *value, void *out, struct decoder *decoder)
{
    const char *text = "";
    int result = decode_text(value, (void *)&text, decoder);

    if (*text)
        text_copy(memset(out, 0, LABEL_BYTES), LABEL_BYTES, text);
    return result;
}

static int decode_is_static(json_t *value, void *out, struct decoder *decoder)
{
    const char *policy = "";
    int result = decode_text(value, (void *)&policy, decoder);

    *(bool *)out = *policy && !text_equal(policy, "none");
    return result;
}

/* Accepts numbers too, because YAML parses an unquoted `0` as one. */
static char *as_text(const json_t *value)
{
    return json_is_string(value) ? text_format("%s", json_string_value(value))
                                 : json_compact(value);
}

static int decode_system_cpus(json_t *value, void *out, struct decoder *decoder)
{
    struct kubelet_config_row *config = out;
    AUTO_FREE char *list = as_text(value);

    if (strlen(list) >= sizeof config->reserved_cpus_text ||
        cpus_parse(list, &config->reserved_cpus) < 0)
        return decode_fail(decoder, "\"%.60s\" is not a list of CPUs such as 0-1,56", list);
    TEXT_COPY(config->reserved_cpus_text, list);
    if (*list)
        config->reserved_millicpus = 1000 * (int64_t)cpus_count(&config->reserved_cpus);
    return 0;
}

static int decode_reservation(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "cpu", decode_millis, AT(reserved_millicpus), OPTIONAL },
        { "memory", decode_units, AT(reserved_memory_bytes), OPTIONAL },
        { "ephemeral-storage", decode_units, AT(reserved_storage_bytes), OPTIONAL },
        { "pid", decode_millis, AT(reserved_millipids), OPTIONAL },
        { 0 },
    };
    struct kubelet_config_row part = { 0 };

    decoder->strict = true;
    int result = decode_fields(value, fields, &part, decoder);
    decoder->strict = false;
    for (const struct field *field = fields; result == 0 && field->key; field++)
        *(int64_t *)((char *)out + field->offset) += *(int64_t *)((char *)&part + field->offset);
    return result;
}

static int decode_count(json_t *value, void *out, struct decoder *decoder)
{
    AUTO_FREE char *text = as_text(value);
    return text_to_u32(text, out) ? 0 : decode_fail(decoder, "\"%.60s\" is not a number", text);
}

static int decode_topology_options(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "max-allowable-numa-nodes", decode_count, AT(max_numa_nodes), OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

/* The kubelet reads its options with Go's ParseBool. */
static int decode_option_switch(json_t *value, void *out, struct decoder *decoder)
{
    AUTO_FREE char *text = as_text(value);

    (void)decoder;
    *(bool *)out = text_has_word("1 t T true True TRUE", text);
    return 0;
}

static int decode_cpu_options(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "strict-cpu-reservation", decode_option_switch, AT(strict_reservation), OPTIONAL },
        { 0 },
    };
    return decode_fields(value, fields, out, decoder);
}

int kubelet_config_decode(json_t *settings, struct kubelet_config_row *out, struct error *err)
{
    static const struct field fields[] = {
        { "cpuManagerPolicy", decode_is_static, AT(static_cpus), OPTIONAL },
        { "cpuManagerPolicyOptions", decode_cpu_options, 0, OPTIONAL },
        { "topologyManagerPolicy", decode_word, AT(topology_policy), OPTIONAL },
        { "topologyManagerScope", decode_word, AT(topology_scope), OPTIONAL },
        { "topologyManagerPolicyOptions", decode_topology_options, 0, OPTIONAL },
        { "kubeReserved", decode_reservation, 0, OPTIONAL },
        { "systemReserved", decode_reservation, 0, OPTIONAL },
        { "reservedSystemCPUs", decode_system_cpus, 0, OPTIONAL }, /* overrides `cpu` above */
        { 0 },
    };
    struct decoder decoder = { 0 };

    memset(out, 0, sizeof *out); /* padding too: rows are compared as bytes */
    out->max_numa_nodes = DEFAULT_MAX_NUMA_NODES;
    TEXT_COPY(out->topology_policy, "none");
    TEXT_COPY(out->topology_scope, "container");
    return decode_fields(settings, fields, out, &decoder) < 0
               ? error_set(err, EINVAL, "%s", decoder.err.text)
               : 0;
}

int kubelet_config_merge_file(json_t *settings, int fd, struct error *err)
{
    AUTO_JSON json_t *documents = NULL;

    if (yaml_read(fd, &documents, err) < 0)
        return -err->code;
    if (json_array_size(documents) > 0 &&
        json_object_update_recursive(settings, json_array_get(documents, 0)) < 0)
        return error_set(err, EINVAL, "expected a KubeletConfiguration");
    return 0;
}

/* "cpu=1,memory=2Gi" */
static json_t *parse_map(char *text)
{
    json_t *map = json_object();

    for (char *value; (value = strsep(&text, ","));) {
        const char *key = strsep(&value, "=");
        if (value)
            json_object_set_new(map, key, json_string(value));
    }
    return map;
}

static void merge_line(json_t *settings, char *line)
{
    static const struct {
        const char *flag, *key;
        bool is_map;
    } known[] = {
        { "--cpu-manager-policy", "cpuManagerPolicy", false },
        { "--cpu-manager-policy-options", "cpuManagerPolicyOptions", true },
        { "--topology-manager-policy", "topologyManagerPolicy", false },
        { "--topology-manager-scope", "topologyManagerScope", false },
        { "--topology-manager-policy-options", "topologyManagerPolicyOptions", true },
        { "--kube-reserved", "kubeReserved", true },
        { "--system-reserved", "systemReserved", true },
        { "--reserved-cpus", "reservedSystemCPUs", false },
    };
    static const char blanks[] = " \t\r";
    char *rest, *kept = line;

    for (const char *at = line; *at; at++)
        if (*at != '"' && *at != '\'')
            *kept++ = *at;
    *kept = '\0';

    for (char *word = strtok_r(line, blanks, &rest); word && *word != '#';
         word = strtok_r(NULL, blanks, &rest)) {
        char *value = strstr(word, "--"); /* which may follow the name of a shell's variable */
        const char *flag = strsep(&value, "=");

        for (size_t i = 0; flag && i < COUNT_OF(known); i++)
            if (text_equal(flag, known[i].flag) &&
                (value || (value = strtok_r(NULL, blanks, &rest))))
                json_object_set_new(settings, known[i].key,
                                    known[i].is_map ? parse_map(value) : json_string(value));
    }
}

int kubelet_config_merge_flags(json_t *settings, int fd, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    int result = buffer_read(&text, fd, MAX_DOCUMENT_BYTES);

    if (result < 0)
        return error_system(err, -result, "read");
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        merge_line(settings, line);
    return 0;
}
