/* The fields of Koordinator's five keys, and their rules. */
#include "slo.h"

#define AT_LEAST(number) .low = { SLO_INCLUSIVE, number }
#define ABOVE(number) .low = { SLO_EXCLUSIVE, number }
#define AT_MOST(number) .high = { SLO_INCLUSIVE, number }
#define RANGE(from, to) AT_LEAST(from), AT_MOST(to)
#define PERCENT RANGE(0, 100)

/* clang-format off */
#define FIELD(key, of, ...) { .name = key, .type = SLO_##of, __VA_ARGS__ }
#define INT(key, ...) FIELD(key, INT64, __VA_ARGS__)
#define STRUCT(key, ...) FIELD(key, STRUCT, .fields = FIELDS(__VA_ARGS__))
#define LIST_OF(key, ...) FIELD(key, STRUCT, .shape = SLO_LIST, .fields = FIELDS(__VA_ARGS__))
#define EMBEDDED(name, table) FIELD(NULL, EMBEDDED, .fields = table, .go_type = name)
#define FIELDS(...) (const struct slo_field[]){ __VA_ARGS__, { 0 } }
#define PAIR(lower, upper, ...) \
    INT(lower, __VA_ARGS__, .below = upper), INT(upper, __VA_ARGS__, .above = lower)
/* clang-format on */

static const struct slo_field selector[] = {
    FIELD("matchLabels", STRING, .shape = SLO_MAP),
    LIST_OF("matchExpressions", FIELD("key", STRING), FIELD("operator", STRING),
            FIELD("values", STRING, .shape = SLO_LIST)),
    { 0 },
};

static const struct slo_field colocation[] = {
    FIELD("enable", BOOL),
    INT("metricAggregateDurationSeconds", AT_LEAST(1)),
    INT("metricReportIntervalSeconds", AT_LEAST(1)),
    STRUCT("metricAggregatePolicy", FIELD("durations", DURATION, .shape = SLO_LIST)),
    FIELD("metricMemoryCollectPolicy", STRING),
    INT("degradeTimeMinutes", AT_LEAST(1)),
    INT("updateTimeThresholdSeconds", AT_LEAST(1)),
    FIELD("resourceDiffThreshold", FLOAT, ABOVE(0), AT_MOST(1)),
    FIELD("cpuCalculatePolicy", STRING),
    FIELD("memoryCalculatePolicy", STRING),
    INT("cpuReclaimThresholdPercent", AT_LEAST(0)),
    INT("memoryReclaimThresholdPercent", AT_LEAST(0)),
    INT("batchCPUThresholdPercent", AT_LEAST(0)),
    INT("batchMemoryThresholdPercent", AT_LEAST(0)),
    FIELD("midReclaimMode", STRING),
    INT("midCPUThresholdPercent", PERCENT),
    INT("midMemoryThresholdPercent", PERCENT),
    INT("midUnallocatedPercent", PERCENT),
    INT("midStaticCPUReservedPercent", PERCENT),
    INT("midStaticMemoryReservedPercent", PERCENT),
    FIELD("extensions", ANYTHING, .shape = SLO_MAP),
    { 0 },
};

static const struct slo_field threshold[] = {
    FIELD("enable", BOOL),
    FIELD("cpuSuppressPolicy", STRING),
    INT("cpuSuppressThresholdPercent", PERCENT),
    INT("cpuSuppressMinPercent", PERCENT),
    FIELD("cpuEvictPolicy", STRING),
    INT("cpuEvictBEUsageThresholdPercent", PERCENT),
    INT("cpuEvictTimeWindowSeconds", ABOVE(0)),
    PAIR("cpuEvictLowerPercent", "cpuEvictThresholdPercent", PERCENT),
    PAIR("cpuEvictBESatisfactionLowerPercent", "cpuEvictBESatisfactionUpperPercent", PERCENT),
    PAIR("memoryEvictLowerPercent", "memoryEvictThresholdPercent", PERCENT),
    PAIR("cpuAllocatableEvictLowerPercent", "cpuAllocatableEvictThresholdPercent", AT_LEAST(0)),
    PAIR("memoryAllocatableEvictLowerPercent", "memoryAllocatableEvictThresholdPercent",
         AT_LEAST(0)),
    FIELD("evictEnabledPriorityThreshold", INT32),
    FIELD("allocatableEvictPriorityThreshold", INT32, RANGE(0, 7999)),
    { 0 },
};

static const struct slo_field cpu_qos[] = {
    INT("groupIdentity", RANGE(-1, 2)),
    INT("schedIdle", RANGE(0, 1)),
    FIELD("coreExpeller", BOOL),
    { 0 },
};

static const struct slo_field memory_qos[] = {
    INT("minLimitPercent", PERCENT),
    INT("lowLimitPercent", PERCENT),
    INT("throttlingPercent", PERCENT),
    INT("wmarkRatio", PERCENT),
    INT("wmarkScalePermill", RANGE(1, 1000)),
    INT("wmarkMinAdj", RANGE(-25, 50)),
    INT("priorityEnable", RANGE(0, 1)),
    INT("priority", RANGE(0, 12)),
    INT("oomKillGroup", RANGE(0, 1)),
    FIELD("pageCacheEnable", BOOL),
    FIELD("pageCacheReclaimSync", BOOL),
    INT("pageCacheLimitPercent", PERCENT),
    INT("pageCacheLimitSize"),
    { 0 },
};

static const struct slo_field resctrl_qos[] = {
    PAIR("catRangeStartPercent", "catRangeEndPercent", PERCENT),
    INT("mbaPercent", PERCENT),
    { 0 },
};

static const struct slo_field block[] = {
    FIELD("name", STRING),
    FIELD("type", STRING),
    STRUCT("ioCfg", INT("readIOPS"), INT("writeIOPS"), INT("readBPS"), INT("writeBPS"),
           INT("readLatency"), INT("writeLatency"), INT("readLatencyPercent"),
           INT("writeLatencyPercent"), INT("ioWeightPercent"), FIELD("enableUserModel", BOOL),
           INT("modelReadBPS"), INT("modelWriteBPS"), INT("modelReadSeqIOPS"),
           INT("modelWriteSeqIOPS"), INT("modelReadRandIOPS"), INT("modelWriteRandIOPS")),
    { 0 },
};

static const struct slo_field qos_class[] = {
    STRUCT("cpuQOS", FIELD("enable", BOOL), EMBEDDED("CPUQOS", cpu_qos)),
    STRUCT("memoryQOS", FIELD("enable", BOOL), EMBEDDED("MemoryQOS", memory_qos)),
    STRUCT("resctrlQOS", FIELD("enable", BOOL), EMBEDDED("ResctrlQOS", resctrl_qos)),
    STRUCT("blkioQOS", FIELD("enable", BOOL),
           FIELD("blocks", STRUCT, .shape = SLO_LIST, .fields = block)),
    STRUCT("networkQOS", FIELD("enable", BOOL), FIELD("ingressRequest", INT32_OR_STRING),
           FIELD("ingressLimit", INT32_OR_STRING), FIELD("egressRequest", INT32_OR_STRING),
           FIELD("egressLimit", INT32_OR_STRING)),
    { 0 },
};

static const struct slo_field qos[] = {
    STRUCT("policies", FIELD("cpuPolicy", STRING), FIELD("netQOSPolicy", STRING)),
    FIELD("lsrClass", STRUCT, .fields = qos_class),
    FIELD("lsClass", STRUCT, .fields = qos_class),
    FIELD("beClass", STRUCT, .fields = qos_class),
    FIELD("systemClass", STRUCT, .fields = qos_class),
    FIELD("cgroupRoot", STRUCT, .fields = qos_class),
    { 0 },
};

static const struct slo_field system_settings[] = {
    INT("minFreeKbytesFactor", ABOVE(0)),
    INT("watermarkScaleFactor", ABOVE(0), AT_MOST(400)),
    INT("memcgReapBackGround", RANGE(0, 1)),
    INT("pageCacheLimitEnabled", RANGE(0, 1)),
    INT("schedGroupIdentityEnabled"),
    INT("schedIdleSaverWmark"),
    FIELD("schedFeatures", BOOL, .shape = SLO_MAP),
    FIELD("totalNetworkBandwidth", QUANTITY),
    { 0 },
};

static const struct slo_field burst_config[] = {
    FIELD("policy", STRING),
    INT("cpuBurstPercent", RANGE(1, 10000)),
    INT("cfsQuotaBurstPercent", AT_LEAST(100)),
    INT("cfsQuotaBurstPeriodSeconds", AT_LEAST(-1)),
    { 0 },
};

static const struct slo_field burst[] = {
    EMBEDDED("CPUBurstConfig", burst_config),
    INT("sharePoolThresholdPercent", PERCENT),
    { 0 },
};

#define STRATEGIES(key, go_type, table)                                                    \
    LIST_OF(key, FIELD("name", STRING), FIELD("nodeSelector", STRUCT, .fields = selector), \
            EMBEDDED(go_type, table))
#define LAYERS(go_type, table)                                                  \
    "nodeStrategies", FIELDS(FIELD("clusterStrategy", STRUCT, .fields = table), \
                             STRATEGIES("nodeStrategies", go_type, table))

const struct slo_key slo_keys[SLO_KEYS] = {
    [SLO_COLOCATION] = { "colocation-config", "ColocationCfg", "nodeConfigs",
                         FIELDS(EMBEDDED("ColocationStrategy", colocation),
                                STRATEGIES("nodeConfigs", "ColocationStrategy", colocation)) },
    [SLO_THRESHOLD] = { "resource-threshold-config", "ResourceThresholdCfg",
                        LAYERS("ResourceThresholdStrategy", threshold) },
    [SLO_QOS] = { "resource-qos-config", "ResourceQOSCfg", LAYERS("ResourceQOSStrategy", qos) },
    [SLO_SYSTEM] = { "system-config", "SystemCfg", LAYERS("SystemStrategy", system_settings) },
    [SLO_BURST] = { "cpu-burst-config", "CPUBurstCfg", LAYERS("CPUBurstStrategy", burst) },
};
