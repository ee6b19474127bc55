#include "unit.h"

static const struct {
    const char *in, *out;
} printable[] = {
    { "Größe €", "Größe €" },
    { "a\nb\x1b[31m\x7f", "a?b?[31m?" },
    { "\xc2\x9b"
      "0m",
      "??0m" },                               /* a terminal's CSI */
    { "\xc0\xaf\xed\xa0\x80", "?????" },      /* overlong, and a surrogate */
    { "0123456789abcd€", "0123456789abcd?" }, /* cut within a character */
};

TEST_CASES(users_text_stays_text, COUNT_OF(printable))
{
    char out[16];
    TEXT_COPY(out, printable[_i].in);
    ck_assert_str_eq(out, printable[_i].out);
}
END_TEST

static const struct {
    const char *in;
    int result;
    const char *out;
} lists[] = {
    { "", 0, "" },           { "0-3,8,9,4095", 0, "0-3,8-9,4095" },
    { "63,64", 0, "63-64" }, { "4096", -ERANGE, "" },
    { "3-1", -EINVAL, "" },  { ",1", -EINVAL, "" },
    { "1-", -EINVAL, "" },   { "99999999999999999999", -EINVAL, "" },
};

TEST_CASES(cpu_lists_are_read_and_grouped, COUNT_OF(lists))
{
    struct cpus set;
    ck_assert_int_eq(cpus_parse(lists[_i].in, &set), lists[_i].result);
    AUTO_FREE char *text = cpus_format(&set);
    ck_assert_str_eq(text, lists[_i].out);
}
END_TEST

TEST(long_generated_names_are_cut_and_stay_distinct)
{
    AUTO_FREE char *first = generated_name("gold-%0250d", 1);
    AUTO_FREE char *second = generated_name("gold-%0250d", 2);
    AUTO_FREE char *plain = generated_name("%s-%s", "gold", "a.example.org");
    AUTO_FREE char *odd = generated_name("%s-%s", "My_Gold", "a");

    ck_assert(is_object_name(first) && is_object_name(second) && is_object_name(odd));
    ck_assert_str_ne(first, second);
    ck_assert_str_eq(plain, "gold-a.example.org");
}
END_TEST

TEST(projection_keeps_only_the_named_paths)
{
    static const char *const paths[] = { "a.b", "list.name", "list.deep.x", "absent.y", NULL };
    AUTO_JSON json_t *whole =
        parse("{a: {b: 1, c: 2}, list: [{name: p, env: 1}, {deep: {x: 1, z: 2}}], d: 3}");
    AUTO_JSON json_t *kept = json_project(whole, paths);
    AUTO_JSON json_t *expected = parse("{a: {b: 1}, list: [{name: p}, {deep: {x: 1}}]}");
    ck_assert(json_equal(kept, expected));
}
END_TEST

TEST(a_merge_patch_holds_only_the_difference)
{
    AUTO_JSON json_t *from = parse("{same: 1, gone: 2, map: {kept: 1, gone: 2}, list: [1, 2]}");
    AUTO_JSON json_t *to = parse("{same: 1, map: {kept: 1}, list: [1], new: 3}");
    AUTO_JSON json_t *patch = json_merge_patch(from, to);
    AUTO_JSON json_t *expected = parse("{gone: null, map: {gone: null}, list: [1], new: 3}");
    ck_assert(json_equal(patch, expected));
    ck_assert_ptr_null(json_merge_patch(to, to));
}
END_TEST
