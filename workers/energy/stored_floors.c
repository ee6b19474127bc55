/*
 * The floors in the state file, so that a restart does not forget them:
 *
 *   {"PACKAGE.DIE": {"cpus", "watts", "measured", "levels": [[index, load, watts, age], ...]}}
 */
#include "energy.h"

static struct short_text key_of(uint32_t package, uint32_t die)
{
    struct short_text key;

    TEXT_PRINT(key.text, "%u.%u", package, die);
    return key;
}

json_t *floors_encode(const struct rows *accounts)
{
    json_t *entries = json_object();

    ROW_EACH (accounts, package_energy, package) {
        const struct idle_floor *floor = &package->floor;
        json_t *levels = json_array();
        for (int i = 0; i < LOAD_LEVELS; i++)
            if (floor->levels[i].watts > 0)
                json_array_append_new(levels, json_pack("[iffI]", i, floor->levels[i].load,
                                                        floor->levels[i].watts,
                                                        (json_int_t)floor->levels[i].age));
        json_object_set_new(entries, key_of(package->package, package->die).text,
                            json_pack("{sI,sf,sb,so}", "cpus", (json_int_t)floor->cpu_count,
                                      "watts", floor->watts, "measured", floor->is_measured != 0,
                                      "levels", levels));
    }
    return entries;
}

static void decode(const json_t *stored, struct idle_floor *floor)
{
    floor->cpu_count = (uint32_t)json_integer_value(json_at(stored, "cpus"));
    floor->watts = MAX(json_number_value(json_at(stored, "watts")), 0);
    floor->is_measured = json_is_true(json_at(stored, "measured"));
    JSON_EACH (json_at(stored, "levels"), entry) {
        json_int_t index, age;
        double load, watts;
        if (json_unpack(entry, "[IFFI]", &index, &load, &watts, &age) == 0 && index >= 0 &&
            index < LOAD_LEVELS && load >= 0 && age >= 0)
            floor->levels[index] = (struct load_level){ load, watts, (uint64_t)age };
    }
}

void floors_restore(const json_t *entries, const struct rows *view, struct rows *accounts)
{
    ROW_EACH (view, meter, meter) {
        const json_t *stored = json_object_get(entries, key_of(meter->package, meter->die).text);
        struct idle_floor *floor =
            stored && !meter->dram ? &accounts_package(accounts, meter)->floor : NULL;
        if (floor && floor->cpu_count == 0)
            decode(stored, floor);
    }
}
