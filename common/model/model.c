#include "wattle/model/model.h"

struct decoder model_decoder(const struct object *object)
{
    return (struct decoder){ .strict = *object->file != '\0', .path = "spec" };
}

int model_decode(const struct object *object, struct decoder *decoder)
{
    static decode_fn *const decoders[POLICY_KINDS] = {
        [KIND_CONFIG] = decode_config_spec,     [KIND_PROFILE] = decode_profile_spec,
        [KIND_WORKLOAD] = decode_workload_spec, [KIND_CSTATES] = decode_cstates_spec,
        [KIND_UNCORE] = decode_uncore_spec,     [KIND_TIME_OF_DAY] = decode_time_of_day_spec,
        [KIND_CRON_JOB] = decode_cron_job_spec,
    };
    union {
        struct config_spec config;
        struct profile_spec profile;
        struct workload_spec workload;
        struct cstates_spec cstates;
        struct uncore_spec uncore;
        struct schedule_spec schedule;
    } spec;

    return decoders[object->kind](object->spec, &spec, decoder);
}

int model_check(const struct object *object, struct error *err)
{
    struct decoder decoder = model_decoder(object);

    int result = model_decode(object, &decoder);
    *err = decoder.err;
    return result;
}
