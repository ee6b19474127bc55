#include "manager/commands/top/top.h"
#include "unit.h"

static struct claim_row *add_claim(struct rows *rows, const char *pod, const char *profile,
                                   const char *cpus)
{
    struct claim_row *claim = &ROW_ADD(rows, pool)->claim;

    claim->kind = CLAIM_CONTAINER;
    TEXT_COPY(claim->origin.namespace, "default");
    TEXT_COPY(claim->origin.name, pod);
    TEXT_COPY(claim->profile, profile);
    ck_assert_int_eq(cpus_parse(cpus, &claim->cpus), 0);
    return claim;
}

static struct pod_energy_row *add_pod(struct rows *rows, const char *name, double watts)
{
    struct pod_energy_row *pod = ROW_ADD(rows, pod_energy);

    TEXT_COPY(pod->namespace, "default");
    TEXT_COPY(pod->name, name);
    pod->used.watts = watts;
    return pod;
}

static void add_die(struct rows *rows, uint32_t die, const char *cpus, double watts)
{
    struct package_row *package = ROW_ADD(rows, package);

    package->die = die;
    cpus_parse(cpus, &package->cpus);
    *ROW_ADD(rows, meter) = (struct meter_row){
        .total_uj = 1, .limit_uw = 75000000, .watts = watts, .die = die, .live = true
    };
}

static json_t *report_of(const struct rows *rows)
{
    json_t *report = json_object();

    top_add_figures(report, rows, -1);
    return report;
}

TEST(dies_add_up_and_busy_cpus_decide_the_frequency)
{
    AUTO_ROWS struct rows rows = { 0 };

    add_die(&rows, 0, "0-1", 40.5);
    add_die(&rows, 1, "2-3", 20);
    *ROW_ADD(&rows, activity) = (struct activity_row){ 0, 3000000, 0.9, 9 };
    *ROW_ADD(&rows, activity) = (struct activity_row){ 1, 1000000, 0.1, 1 };
    *ROW_ADD(&rows, activity) = (struct activity_row){ 2, 800000, 0, 0 };
    add_claim(&rows, "app", "fast", "0");
    add_claim(&rows, "app", "slow", "1");
    add_claim(&rows, "idler", "slow", "2");
    add_pod(&rows, "app", 10);
    add_pod(&rows, "web", 12);

    AUTO_JSON json_t *report = report_of(&rows);
    AUTO_BUFFER struct buffer frame = { 0 };
    top_draw(report, &(struct window){ .columns = 80, .lines = SIZE_MAX }, &frame);
    ck_assert_str_eq(frame.data, "wattle top, 60.5 W\n\n"
                                 "SOCKET  CPUS   MHZ  BUSY  WATTS  LIMIT\n"
                                 "0       0-3   2800   33%   60.5  150.0\n\n"
                                 "POOL       PROFILE  CPUS   MHZ  BUSY  WATTS\n"
                                 "container  fast     0     3000   90%    9.0\n"
                                 "container  slow     1-2   1000    5%    1.0\n\n"
                                 "POD            PROFILE    CPUS   MHZ  WATTS\n"
                                 "default/web    -          -        -   12.0\n"
                                 "default/app    fast,slow  0-1   2800   10.0\n"
                                 "default/idler  slow       2      800      -\n");
}
END_TEST

static void random_name(uint64_t *seed, char *name)
{
    for (uint32_t left = 1 + seeded_random(seed, NAME_BYTES - 1); left > 0; left--)
        *name++ = (char)(1 + seeded_random(seed, 255));
    *name = '\0';
}

TEST_CASES(any_names_fit_any_window_as_plain_text, 40)
{
    AUTO_ROWS struct rows rows = { 0 };
    uint64_t seed = (uint64_t)_i;

    add_die(&rows, 0, "0-4095", 1e300);
    for (uint32_t pods = seeded_random(&seed, 40); pods > 0; pods--) {
        struct claim_row *claim = add_claim(&rows, "", "", "0");
        random_name(&seed, claim->origin.name);
        random_name(&seed, claim->profile);
        for (uint32_t cpus = seeded_random(&seed, 200); cpus > 0; cpus--)
            cpus_add(&claim->cpus, seeded_random(&seed, MAX_CPUS));
        random_name(&seed, add_pod(&rows, "", seeded_random(&seed, 1000))->name);
    }

    AUTO_JSON json_t *report = report_of(&rows);
    for (int round = 0; round < 10; round++) {
        AUTO_BUFFER struct buffer frame = { 0 };
        struct window window = { .columns = 1 + seeded_random(&seed, 130),
                                 .lines = 1 + seeded_random(&seed, 50),
                                 .first_pod = seeded_random(&seed, 100) };
        size_t lines = 0, column = 0;
        bool fits = true;

        top_draw(report, &window, &frame);
        for (const char *at = frame.data; *at; at++) {
            lines += *at == '\n';
            column = *at == '\n' ? 0 : column + 1;
            fits &= column <= window.columns && (*at == '\n' || (*at >= ' ' && *at <= '~'));
        }
        ck_assert_msg(fits && lines <= window.lines, "in %zu by %zu:\n%s", window.columns,
                      window.lines, frame.data);
    }
}
END_TEST
