#include "api.h"

int api_output(const struct worker *worker, unsigned type)
{
    for (int output = 0; output < MAX_OUTPUTS; output++)
        if (worker->spec->writes[output] & ROW_BIT(type))
            return output;
    return -1;
}

int agent_api_main(struct worker *worker, struct error *err)
{
    return worker->options->manifests ? api_follow_folder(worker, err)
                                      : api_follow_cluster(worker, &agent_role, err);
}

int operator_api_main(struct worker *worker, struct error *err)
{
    return api_follow_cluster(worker, &operator_role, err);
}
