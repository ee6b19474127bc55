/* A budget's errors and its Ready condition. Their texts hold no figure that follows the load. */
#include "budget.h"

enum { MAX_ERRORS = 10 };

/* NULL if there is nothing to say of the member. */
static json_t *remark_on(const struct budget_member *member)
{
    char cause[MESSAGE_BYTES / 2];

    TEXT_COPY(cause, member->is_unmanaged   ? "the PowerConfig does not select the node"
                     : member->report.error ? member->report.error
                                            : "");
    if (member->standing == STANDING_UNLIMITED)
        return json_sprintf("cannot be limited, and is charged %s: %s",
                            member->declared_watts || member->entry.rated_watts
                                ? "its rated power"
                                : "the highest rating among the members until its Node has the "
                                  "label " LABEL_RATED_WATTS,
                            cause);
    if (member->standing == STANDING_SILENT)
        return json_string(WARNING_PREFIX "does not confirm a limit, and keeps its watts until it "
                                          "does or spec.releasedNodes names it");
    if (member->standing == STANDING_DELETED)
        return json_string(WARNING_PREFIX "has been deleted, and keeps its watts until "
                                          "spec.releasedNodes names it");
    if (member->standing == STANDING_CONFIRMED && member->is_released)
        return json_string(WARNING_PREFIX
                           "is alive, and is held at its floor until it is taken out "
                           "of spec.releasedNodes");
    return NULL;
}

static void add_remarks(const struct roll *roll, json_t *errors)
{
    AUTO_JSON json_t *nodes_by_remark = json_object();

    for (size_t i = 0; i < roll->count; i++) {
        AUTO_JSON json_t *remark = remark_on(&roll->members[i]);
        if (remark)
            json_array_append_new(
                json_ensure(nodes_by_remark, json_string_value(remark), json_array),
                json_string(roll->names[i]));
    }
    status_add_grouped(errors, nodes_by_remark, MAX_ERRORS);
}

/* A new sentence about the members that have yet to confirm, or NULL. */
static json_t *awaited_members(const struct roll *roll, bool *is_overdue)
{
    AUTO_JSON json_t *names = json_array();

    for (size_t i = 0; i < roll->count; i++) {
        enum standing standing = roll->members[i].standing;
        *is_overdue |= standing == STANDING_SILENT;
        if (standing == STANDING_JOINING || standing == STANDING_SILENT)
            json_array_append_new(names, json_string(roll->names[i]));
    }
    return json_array_size(names) ? message_with_nodes("a limit has yet to be confirmed", names)
                                  : NULL;
}

/* Adds the errors, and returns the reason that goes with the first. */
static const char *add_errors(const struct budget *budget, const struct roll *roll, json_t *errors)
{
    const char *reason = "CannotLimit";

    if (budget->in_force && roll->tally.least_watts > budget->spec.watts) {
        json_array_append_new(
            errors,
            json_sprintf("spec.watts: %u W is less than the %lld W that the members' floors "
                         "and the watts held for them come to; the floors apply",
                         budget->spec.watts, (long long)roll->tally.least_watts));
        reason = "Infeasible";
    }
    if (budget->refusal.code) {
        json_array_insert_new(
            errors, 0,
            json_sprintf("%s%s", budget->refusal.text,
                         budget->in_force ? "; the last good version stays in force" : ""));
        reason = "Refused";
    }
    add_remarks(roll, errors);
    return reason;
}

void budget_describe(struct budget *budget, const struct roll *roll, json_t *status, int64_t now_ms)
{
    const struct object *ledger = &budget->ledger;
    AUTO_JSON json_t *errors = json_array();
    bool is_overdue = false;
    AUTO_JSON json_t *awaited = awaited_members(roll, &is_overdue);
    const char *reason = add_errors(budget, roll, errors), *error = status_first_error(errors);
    struct condition ready = { "True", "Accepted", "The members' limits are within the budget." };

    if (error)
        ready = (struct condition){ "False", reason, error };
    else if (awaited)
        ready = (struct condition){ "Unknown", is_overdue ? "Unconfirmed" : REASON_PROGRESSING,
                                    json_string_value(awaited) };
    else if (roll->tally.charged_watts > budget->spec.watts)
        ready = (struct condition){ "Unknown", REASON_PROGRESSING, "Limits are being lowered." };
    else if (roll->count == 0)
        ready.message = "It selects no node.";
    json_set_unless_empty(status, "errors", json_incref(errors));
    status_set_ready(status, ledger, ready, now_ms / 1000);

    struct origin origin = origin_of(ledger);
    if ((error || is_overdue) &&
        !text_equal(json_text(ready_condition(ledger->json), "message"), ready.message))
        request_event(&budget->out, &origin, "Warning", ready.reason, ready.message, "");
}
