/* What is made of an advisor's messages. */
#include <stdlib.h>

#include "unit.h"
#include "workers/advisor/messages.h"

/* Protobuf, as text: "N(...)" is a message, "N'text'" a string and "N=value" a number. */
#define ENTRY(name, key, request) "1(1'" name "' 2(1(1'" key "' 2(" request ")))) "
#define POOL(name, request) ENTRY(name, "", "1'" name "' " request)
#define BLOCKS(zone, blocks) "2(1=" zone " 2(" blocks ")) "
#define SIZE(cpus) BLOCKS("-1", "2(1=" cpus ")")

static void add_varint(struct buffer *out, uint64_t number)
{
    do {
        *buffer_extend(out, 1) = (char)((number & 127) | (number > 127 ? 128 : 0));
    } while (number >>= 7);
}

/* Returns where it stopped: at the end, or after a closing bracket. */
static const char *encode(const char *text, struct buffer *out)
{
    for (char *end; *(text += strspn(text, " ")) && *text != ')';) {
        AUTO_BUFFER struct buffer inner = { 0 };
        uint64_t number = strtoull(text, &end, 10);
        char kind = *end++;

        add_varint(out, number << 3 | (kind == '=' ? 0 : 2));
        if (kind == '=') {
            add_varint(out, strtoull(end, &end, 10));
            text = end;
            continue;
        }
        if (kind == '\'')
            buffer_add(&inner, end, strcspn(end, "'"));
        text = kind == '(' ? encode(end, &inner) : end + inner.length + 1;
        add_varint(out, inner.length);
        buffer_add(out, inner.data, inner.length);
    }
    return text + (*text != '\0');
}

static struct rows view, advice;
static struct error err;

static int validate(const struct buffer *message)
{
    if (!ROW_FIRST(&view, machine)) {
        cpus_parse("0-15", &ROW_ADD(&view, machine)->present);
        struct effective_profile_row *profile = ROW_ADD(&view, effective_profile);
        TEXT_COPY(profile->name, "low");
    }
    rows_clear(&advice, ALL_ROWS);
    return advice_decode(message, &view, &advice, &err);
}

static const char whole[] = POOL("share", SIZE("10") "101=1200000 102=1400000 7'unknown'")
    POOL("reserve", SIZE("2")) POOL("reclaim", "100'low'") ENTRY("uid", "main", "1'share'");

TEST(good_advice_becomes_rows)
{
    AUTO_BUFFER struct buffer message = { 0 };

    encode(whole, &message);
    ck_assert_msg(validate(&message) == 0, "%s", err.text);
    ck_assert_uint_eq(ROW_COUNT(&advice, advice), 2);

    const struct advice_row *share = ROW_AT(&advice, advice, 0), *reclaim = share + 1;
    ck_assert(share->pool == QOS_SHARE && share->sized && share->cpus == 10);
    ck_assert(share->min_khz == 1200000 && share->max_khz == 1400000 && !*share->profile);
    ck_assert(reclaim->pool == QOS_RECLAIM && !reclaim->sized && !reclaim->max_khz);
    ck_assert_str_eq(reclaim->profile, "low");
}

#define OVERLAPPING(cpus, target) "2(1=" cpus " 2(1'" target "' 4=1) 3'id') "
#define SIZED_POD(pool) "1(1'uid' 2(1(1'' 2(1'uid' " SIZE("4") ")) 1(1'main' 2(1'" pool "')))) "

/* As Katalyst's advisor assembles them. A size of -1 is none. */
static const struct {
    const char *message;
    int share, reclaim;
} from_katalyst[] = {
    /* It takes a container's level from the pod, and so the exclusive CPUs for one more pool. */
    { POOL("share", SIZE("6")) POOL("dedicated", SIZE("2")) POOL("reclaim", SIZE("4"))
          ENTRY("uid", "main", "1'dedicated'") "3(2(1(1'cpu_numa_headroom' 2'{}')))",
      6, 4 },
    { POOL("share", SIZE("14")) POOL("reclaim", BLOCKS("-1", "")), 14, 0 },
    { SIZED_POD("dedicated") POOL("reclaim", BLOCKS("-1", "2(1=5) " OVERLAPPING("2", ""))), -1, 5 },
    { SIZED_POD("share") POOL("share", SIZE("6")), 10, -1 },
    { POOL("share", BLOCKS("-1", "2(1=10) " OVERLAPPING("4", "reclaim")))
          POOL("reclaim", BLOCKS("-1", OVERLAPPING("4", "share"))),
      14, 0 },
    { POOL("isolation-web-1", SIZE("3")) POOL("share", SIZE("6"))
          ENTRY("uid", "main", "1'isolation-web-1'"),
      9, -1 },
    { POOL("share", SIZE("6")) ENTRY("uid", "new", ""), 6, -1 },
};

TEST_CASES(katalysts_advice_sizes_the_two_pools, COUNT_OF(from_katalyst))
{
    AUTO_BUFFER struct buffer message = { 0 };
    int sizes[] = { [QOS_SHARE] = -1, [QOS_RECLAIM] = -1 };

    encode(from_katalyst[_i].message, &message);
    ck_assert_msg(validate(&message) == 0, "%s", err.text);
    ROW_EACH (&advice, advice, row)
        sizes[row->pool] = row->sized ? (int)row->cpus : -1;
    ck_assert_int_eq(sizes[QOS_SHARE], from_katalyst[_i].share);
    ck_assert_int_eq(sizes[QOS_RECLAIM], from_katalyst[_i].reclaim);
}

static const struct {
    const char *message, *reason;
} refusals[] = {
    { POOL("batch", SIZE("2")), "pool \"batch\": the pools are" },
    { POOL("dedicated", "102=1000000"), "take no advice" },
    { POOL("isolation-a", "100'low'"), "take no advice" },
    { POOL("reclaim", SIZE("2")), "given twice" },
    { POOL("share", ""), "expected a size, a profile or a limit" },
    { ENTRY("share", "", "1'reclaim'" SIZE("2")), "owner_pool_name" },
    { ENTRY("share", "main", "1'share'"), "expected the key \"\"" },
    { POOL("share", SIZE("17")), "17 CPUs, on a node that has 16" },
    { POOL("share", SIZE("4294967298")), "4294967298 CPUs" },
    { POOL("share", BLOCKS("0", "2(1=2)")), "only the key -1" },
    { POOL("share", BLOCKS("-1", "2(1=9) 2(1=9)")), "18 CPUs" },
    { POOL("share", "2(1=-1)"), "expected a block" },
    { POOL("share", SIZE("2") BLOCKS("1", "2(1=2)")), "only the key -1" },
    { POOL("share", "100'gone'"), "power_profile: \"gone\" does not exist" },
    { POOL("share", "101=2 102=1"), "min_khz: 2 is above" },
    { POOL("reserve", "102=1000000"), "take no advice" },
    { ENTRY("uid", "main", "1'flink'"), "container \"main\" of pod \"uid\": owner_pool_name" },
    { ENTRY("uid", "main", "1'share' 102=1"), "only a pool's name" },
    { "1(1'share')", "is empty" },
    { "1(1'share' 2(1()))", "owner_pool_name" },
    { "1=1", "does not decode" },
};

TEST_CASES(one_fault_refuses_the_whole_message, COUNT_OF(refusals))
{
    AUTO_BUFFER struct buffer message = { 0 };

    encode(POOL("reclaim", SIZE("4")), &message);
    encode(refusals[_i].message, &message);
    ck_assert_int_lt(validate(&message), 0);
    assert_contains(err.text, refusals[_i].reason);
    ck_assert_uint_eq(ROW_COUNT(&advice, advice), 0);
}

TEST(a_field_that_recurs_without_end_is_not_merged)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_BUFFER struct buffer message = { 0 };

    buffer_printf(&text, "1(");
    for (unsigned i = 0; i < 200000; i++)
        buffer_add(&text, "2(1())", 6);
    encode(text.data, &message);
    ck_assert_int_eq(validate(&message), -EBADMSG);
}

TEST(a_message_about_a_full_node_is_within_the_budget)
{
    AUTO_BUFFER struct buffer message = { 0 };

    for (unsigned i = 0; i < 4 * MAX_PODS; i++)
        encode(ENTRY("u", "c", "1'share'"), &message);
    ck_assert_int_eq(validate(&message), 0);
}

TEST_CASES(damaged_messages_give_sound_rows_or_none, 4)
{
    uint64_t seed = (uint64_t)_i;

    for (unsigned round = 0; round < 2000; round++) {
        AUTO_BUFFER struct buffer message = { 0 };
        AUTO_BUFFER struct buffer bytes = { 0 };
        encode(whole, &message);
        char *data = check_alloc(message.data);
        for (unsigned flips = 1 + seeded_random(&seed, 3); flips > 0; flips--)
            data[seeded_random(&seed, message.length)] = (char)seeded_random(&seed, 256);

        if (validate(&message) < 0)
            ck_assert_uint_eq(ROW_COUNT(&advice, advice), 0);
        rows_encode(&advice, ALL_ROWS, &bytes);
        ck_assert_int_eq(rows_check(&bytes, ROWS(advice), &err), 0);
    }
}

TEST(advice_is_dropped_row_by_row_as_it_expires)
{
    for (int64_t ms = 30; ms > 0; ms -= 10)
        ROW_ADD(&advice, advice)->expires_ms = ms;
    ck_assert(!rows_expire(&advice, 9));
    ck_assert(rows_expire(&advice, 10));
    ck_assert_int_eq(rows_expiry_ms(&advice), 20);
    ck_assert(rows_expire(&advice, 99));
    ck_assert_int_eq(rows_expiry_ms(&advice), NEVER_MS);
}
