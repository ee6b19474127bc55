#include "unit.h"
#include "wattle/kube/quantity.h"

static const struct {
    const char *given, *canonical;
} quantities[] = {
    { "0", "0" },
    { "-0.0Gi", "0" },
    { "4000m", "4" },
    { "1.5", "1500m" },
    { "+.5", "500m" },
    { "5.", "5" },
    { "1000", "1k" },
    { "1e3", "1k" },
    { "12E-1", "1200m" },
    { "1E", "1E" },
    { "1.5Gi", "1536Mi" },
    { "16385Mi", "16385Mi" },
    { "0.5Ki", "512" },
    { "1000Ki", "1000Ki" },
    { "0.1Ki", "102400m" },
    { "-3Ti", "-3Ti" },
    { "0.0000000001", "1n" },
    { "-1e-400", "-1n" },
    { "0e2000000000", "0" },
    { "0.00000095367431640625Mi", "1" },
    { "9223372036854775807", "9223372036854775807" },
    { "9223372036854775806.000000001", "9223372036854775806000000001n" },
};

TEST_CASES(a_quantity_is_read_exactly_and_printed_as_the_server_would, COUNT_OF(quantities))
{
    struct quantity quantity;

    ck_assert_int_eq(quantity_parse(quantities[_i].given, &quantity), 0);
    struct quantity_text printed = quantity_text(quantity);
    ck_assert_str_eq(printed.text, quantities[_i].canonical);
}
END_TEST

TEST(what_is_no_quantity_or_too_large_is_refused)
{
    static const char *const bad[] = { "", ".", "Gi", "1K", "1gi", "1 Gi", "1e", "1e1.5", "--1" };
    static const char *const large[] = { "8Ei", "1e19", "9223372036854775808", "-1e2000000000" };
    struct quantity quantity;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(quantity_parse(bad[i], &quantity) == -EINVAL, "%s", bad[i]);
    for (size_t i = 0; i < COUNT_OF(large); i++)
        ck_assert_msg(quantity_parse(large[i], &quantity) == -ERANGE, "%s", large[i]);
}
END_TEST

TEST(a_list_of_quantities_names_its_bad_entry)
{
    AUTO_JSON json_t *map = NULL;
    struct error err;

    ck_assert_int_eq(quantity_list_parse("cpu=4,memory=8GB", &map, &err), -EINVAL);
    assert_contains(err.text, "memory: \"8GB\"");
    ck_assert_int_eq(quantity_list_parse("cpu=4,cpu=5", &map, &err), -EINVAL);
    ck_assert_int_eq(quantity_list_parse("cpu=4, example.org/nic=1", &map, &err), 0);
    ck_assert_str_eq(json_label(map, "example.org/nic"), "1");
}
END_TEST

TEST(durations_are_read_as_go_reads_them)
{
    static const char *const bad[] = { "", "5", "2d", "1h30", "s", "1.s.", "2562048h", "1 s" };
    int64_t ns;

    ck_assert(duration_parse("1h30m", &ns) && ns == 5400 * NANO_PER_UNIT);
    ck_assert(duration_parse("-1.5ms", &ns) && ns == -1500000);
    ck_assert(duration_parse("3\u00b5s.9ns", &ns) && ns == 3000);
    ck_assert(duration_parse("+0", &ns) && ns == 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!duration_parse(bad[i], &ns), "%s", bad[i]);
}
END_TEST
