/* Uncore: each domain's clock limits. A die's entry beats its package's, then the system's. */
#include "wattle/machine/machine.h"
#include "wattle/worker/reconcile.h"

/* The kernel's ids of a package's dies. */
static struct cpus dies_of(const struct rows *in, uint32_t package)
{
    struct cpus dies = { 0 };

    ROW_EACH (in, uncore_domain, domain)
        if (domain->package == package && domain->die < MAX_CPUS)
            cpus_add(&dies, domain->die);
    return dies;
}

/*
 * Older kernels count dies from 0 in each package, and recent ones across the machine. A number
 * that is not the kernel's id of one of the package's dies is therefore counted within the package.
 */
static bool selects(const struct rows *in, const struct die_selector *selector,
                    const struct uncore_domain_row *domain)
{
    if (selector->package != domain->package || !selector->die.set)
        return selector->package == domain->package;

    struct cpus dies = dies_of(in, domain->package);
    uint32_t position = 0;

    if (cpus_has(&dies, selector->die.value))
        return selector->die.value == domain->die;
    CPUS_EACH (&dies, die)
        if (position++ == selector->die.value)
            return die == domain->die;
    return false;
}

static struct die_selector selector_from(json_t *entry)
{
    struct die_selector selector;
    struct decoder decoder = { 0 };
    decode_die_selector(entry, &selector, &decoder);
    return selector;
}

/* The limits for a domain, 0 where none is given, and the field that gave them. */
struct limits {
    uint32_t min_khz, max_khz;
    char field[48];
};

static struct limits limits_for(const struct rows *in, const struct uncore_spec *spec,
                                const struct uncore_domain_row *domain)
{
    struct limits limits = { spec->min_khz, spec->max_khz, "sys" };
    bool by_die = false;

    JSON_EACH (spec->dies, entry) {
        struct die_selector selector = selector_from(entry);
        if (!selects(in, &selector, domain) || (by_die && !selector.die.set))
            continue;
        by_die = selector.die.set;
        limits = (struct limits){ selector.min_khz, selector.max_khz, "" };
        TEXT_PRINT(limits.field, "dieSelector[%zu].", entry_index);
    }
    return limits;
}

/* Under TPMI a die's domains may differ. A value must fit the die, and is clamped to each. */
static int check_limits(const struct rows *in, const struct uncore_domain_row *domain,
                        const struct limits *limits, struct decoder *decoder)
{
    uint32_t low_khz = domain->min_khz, high_khz = domain->max_khz;
    bool system = text_equal(limits->field, "sys");

    ROW_EACH (in, uncore_domain, sibling) {
        if (sibling->package == domain->package && sibling->die == domain->die) {
            low_khz = MIN(low_khz, sibling->min_khz);
            high_khz = MAX(high_khz, sibling->max_khz);
        }
    }

    const struct {
        const char *name;
        uint32_t khz;
    } ends[] = { { system ? "Min" : "min", limits->min_khz },
                 { system ? "Max" : "max", limits->max_khz } };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        AUTO_FREE char *field = text_format("%s%s", limits->field, ends[i].name);
        if (ends[i].khz && (ends[i].khz < low_khz || ends[i].khz > high_khz))
            return decode_fail_at(decoder, field, "%u kHz is outside %u-%u, the range of %s",
                                  ends[i].khz, low_khz, high_khz,
                                  die_text(domain->package, domain->die).text);
    }
    return 0;
}

static int validate_uncore(const struct pass *pass, const struct object *object, void *out,
                           struct decoder *decoder)
{
    const struct uncore_spec *spec = out;

    if (decode_uncore_spec(object->spec, out, decoder) < 0)
        return -EINVAL;
    if (!pass_is_addressed(pass, object, spec->node_selector))
        return NOT_FOR_THIS_NODE;

    bool asks_anything = spec->min_khz || spec->max_khz || json_array_size(spec->dies);
    if (asks_anything && ROW_COUNT(pass->in, uncore_domain) == 0)
        return decode_fail(
            decoder, "this node has no uncore frequency control: it takes an Intel CPU and %s",
            pass->options->allow_msr
                ? "the intel_uncore_frequency or msr module"
                : "the intel_uncore_frequency module, or the agent's --allow-msr");
    ROW_EACH (pass->in, uncore_domain, domain) {
        struct limits limits = limits_for(pass->in, spec, domain);
        if (check_limits(pass->in, domain, &limits, decoder) < 0)
            return -EINVAL;
    }
    return ACCEPTED;
}

static void report_absent_dies(struct pass *pass, const struct origin *origin,
                               const struct uncore_spec *spec)
{
    JSON_EACH (spec->dies, entry) {
        struct die_selector selector = selector_from(entry);
        struct cpus dies = dies_of(pass->in, selector.package);
        AUTO_FREE char *list = cpus_format(&dies);
        bool found = false;

        ROW_EACH (pass->in, uncore_domain, domain)
            found |= selects(pass->in, &selector, domain);
        if (!found && *list)
            problem_add(pass->out, origin, SEVERITY_ERROR,
                        "spec.dieSelector[%zu]: this node has no package %u die %u; that package "
                        "has die %s",
                        entry_index, selector.package, selector.die.value, list);
        else if (!found)
            problem_add(pass->out, origin, SEVERITY_ERROR,
                        "spec.dieSelector[%zu]: this node has no package %u", entry_index,
                        selector.package);
    }
}

void uncore_reconcile(struct pass *pass)
{
    struct uncore_spec spec;
    const struct object *chosen =
        pass_owns_node(pass) ? pass_choose(pass, KIND_UNCORE, validate_uncore, &spec) : NULL;

    if (!chosen)
        return;

    struct origin origin = origin_of(chosen);
    report_absent_dies(pass, &origin, &spec);
    ROW_EACH (pass->in, uncore_domain, domain) {
        struct limits limits = limits_for(pass->in, &spec, domain);
        if (!limits.min_khz && !limits.max_khz)
            continue;
        struct uncore_row *row = ROW_ADD(pass->out, uncore);
        row->origin = origin;
        row->unit = domain->unit;
        row->min_khz = limits.min_khz;
        row->max_khz = limits.max_khz ? limits.max_khz : domain->max_khz;
    }
}
