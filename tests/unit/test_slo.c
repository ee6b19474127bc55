/* Admission of Koordinator's ConfigMap. In these texts, ' stands for ". */
#include "unit.h"
#include "wattle/admission/admission.h"

#define COLOCATION(text) "colocation-config", text
#define THRESHOLD(fields) "resource-threshold-config", "{'clusterStrategy':{" fields "}}"
#define QOS(text) "resource-qos-config", text
#define SYSTEM(text) "system-config", text
#define BURST(text) "cpu-burst-config", text

#define CLUSTER(fields) "{'clusterStrategy':{" fields "}}"
#define STRATEGIES(list) "{'nodeStrategies':[" list "]}"
#define ON(key, value) "'nodeSelector':{'matchLabels':{'" key "':'" value "'}}"
#define WHERE(expressions) "'nodeSelector':{'matchExpressions':[" expressions "]}"
#define NET(class, fields) "'" class "Class':{'networkQOS':{" fields "}}"
#define TOTAL(amount) "'totalNetworkBandwidth':" amount

#define ALLOWED NULL
#define UNPARSED "___{'reason':'ParseConfigFail','message':'cannot parse "
#define INVALID "___{'reason':'ConfigParamInvalid','message':"

static const struct {
    const char *denial; /* part of the denial, or of the first error if that has no reason */
    const char *data[4];
} cases[] = {
    /* Syntax */
    { UNPARSED "cpu-burst-config in ConfigMap koordinator-system/slo", { BURST("null") } },
    { UNPARSED, { BURST(" \n") } },
    { UNPARSED, { BURST("\xef\xbb\xbf{}") } },
    { UNPARSED, { BURST("{} {}") } },
    { UNPARSED, { BURST("{} x") } },
    { UNPARSED, { BURST("{/* */}") } },
    { UNPARSED, { BURST("{'a':01}") } },
    { UNPARSED, { BURST("{'a':1.}") } },
    { UNPARSED, { BURST("{'a':1e999e}") } },
    { UNPARSED, { BURST("{'a':1-99999999999999999999}") } },
    { UNPARSED, { BURST("{1.5:1}") } },
    { UNPARSED, { BURST("{'a':'\\x'}") } },
    { UNPARSED, { BURST("{'a':'\\") } },
    { UNPARSED, { BURST("{'a':'\\u12") } },
    { UNPARSED, { BURST("{'a':'\t'}") } },
    { UNPARSED, { BURST("{\f}") } },
    { UNPARSED, { BURST("1.5") } },
    { ALLOWED,
      { BURST("\r\n{'a\\u0000':['\\ud800','\\udc00\\\\',1e999,99999999999999999999]} ") } },

    /* Types */
    { UNPARSED, { BURST(CLUSTER("'cpuBurstPercent':5.0")) } },
    { UNPARSED, { BURST(CLUSTER("'cpuBurstPercent':1e2")) } },
    { UNPARSED, { BURST(CLUSTER("'cpuBurstPercent':'\\u00005'")) } },
    { UNPARSED, { BURST(CLUSTER("'cfsQuotaBurstPercent':9223372036854775808")) } },
    { ALLOWED, { BURST(CLUSTER("'cfsQuotaBurstPercent':9223372036854775807")) } },
    { UNPARSED, { BURST(CLUSTER("'policy':1.5")) } },
    { UNPARSED, { BURST("{'nodeStrategies':{}}") } },
    { UNPARSED, { THRESHOLD("'evictEnabledPriorityThreshold':2147483648") } },
    { ALLOWED, { THRESHOLD("'evictEnabledPriorityThreshold':-2147483648") } },
    { UNPARSED, { COLOCATION("{'resourceDiffThreshold':1e999}") } },
    { ALLOWED, { COLOCATION("{'resourceDiffThreshold':1,'extensions':{'a':[null,{}]}}") } },
    { UNPARSED, { COLOCATION("{'extensions':[]}") } },
    { UNPARSED, { COLOCATION("{'metricAggregatePolicy':{'durations':[null]}}") } },
    { ALLOWED, { COLOCATION("{'metricAggregatePolicy':{'durations':['0','-1.5h30m']}}") } },
    { UNPARSED, { SYSTEM(CLUSTER("'schedFeatures':{'A':1}")) } },
    { UNPARSED, { SYSTEM(CLUSTER(TOTAL("''"))) } },
    { ALLOWED, { SYSTEM(CLUSTER(TOTAL("1.5e3") "," TOTAL("'99Ei'") "," TOTAL("null"))) } },
    { UNPARSED, { QOS(CLUSTER("'beClass':{'blkioQOS':{'blocks':[{'ioCfg':{'readBPS':''}}]}}")) } },
    { ALLOWED,
      { QOS(CLUSTER("'beClass':{'blkioQOS':{'blocks':[null,{'ioCfg':{'readBPS':-1}}]}}")) } },

    /* Names that repeat, or differ in case */
    { UNPARSED, { BURST(CLUSTER("'cpuBurstPercent':'5','cpuBurstPercent':5")) } },
    { INVALID, { BURST(CLUSTER("'cpuBurstPercent':5,'CPUBURSTPERCENT':0")) } },
    { ALLOWED,
      { BURST(CLUSTER("'cpuBurstPercent':0,'cpuburstpercent':5,'cpuBurstPercent':null")) } },
    { INVALID, { SYSTEM(CLUSTER("'minFree\u212abyte\u017fFactor':0")) } },
    { INVALID, { BURST("{'clusterStrategy':{'cpuBurstPercent':0},'clusterStrategy':{}}") } },
    { ALLOWED, { BURST("{'clusterStrategy':{'cpuBurstPercent':0},'clusterStrategy':null}") } },
    { ALLOWED, { BURST("{'nodeStrategies':[{" ON("a", "1") "},{}],'nodeStrategies':[{}]}") } },
    { ALLOWED, { BURST(STRATEGIES("{" ON("a", "x") "},{" ON("A", "x") "},{" ON("a", "X") "}")) } },

    /* Fields */
    { INVALID "{'ColocationCfg.ColocationStrategy.DegradeTimeMinutes':'DegradeTimeMinutes must be "
              "1 or greater','ColocationCfg.ColocationStrategy.ResourceDiffThreshold':'"
              "ResourceDiffThreshold must be greater than 0','ColocationCfg.NodeConfigs[0]."
              "ColocationStrategy.MidCPUThresholdPercent':'MidCPUThresholdPercent must be 100 or "
              "less'}}___",
      { COLOCATION("{'nodeConfigs':[{" ON(
          "a", "1") ",'midCPUThresholdPercent':101}],"
                    "'resourceDiffThreshold':1e-999,'degradeTimeMinutes':-0}") } },
    { "'CPUBurstCfg.NodeStrategies[0].CPUBurstStrategy.CPUBurstConfig.CFSQuotaBurstPercent'",
      { BURST(STRATEGIES("{" ON("a", "1") ",'cfsQuotaBurstPercent':1}")) } },
    { "'ResourceQOSCfg.ClusterStrategy.LSRClass.ResctrlQOS.ResctrlQOS.MBAPercent'",
      { QOS(CLUSTER("'lsrClass':{'resctrlQOS':{'mbaPercent':-1}}")) } },
    { ":{'ResourceThresholdCfg.ClusterStrategy.MemoryEvictThresholdPercent':'"
      "MemoryEvictThresholdPercent must be greater than MemoryEvictLowerPercent'}}",
      { THRESHOLD("'memoryEvictThresholdPercent':70,'memoryEvictLowerPercent':null") } },
    { "'CPUEvictLowerPercent must be 100 or less','ResourceThresholdCfg.ClusterStrategy."
      "CPUEvictThresholdPercent':'CPUEvictThresholdPercent must be greater than CPUEvictLower",
      { THRESHOLD("'cpuEvictLowerPercent':101,'cpuEvictThresholdPercent':50") } },
    { ALLOWED,
      { THRESHOLD("'cpuAllocatableEvictLowerPercent':9223372036854775806,"
                  "'cpuAllocatableEvictThresholdPercent':9223372036854775807") } },

    /* Selectors, which come before fields */
    { INVALID "'strategy \\'\\' of cpu-burst-config", { BURST(STRATEGIES("null")) } },
    { INVALID "'strategy \\'\\u003cb\\u003e\\u0026\\' of",
      { BURST(STRATEGIES("{'name':'<b>&','nodeSelector':{},'cpuBurstPercent':0}")) } },
    { INVALID, { BURST(STRATEGIES("{" ON("Example.org/a", "1") "}")) } },
    { INVALID, { BURST(STRATEGIES("{" ON("a/b/c", "1") "}")) } },
    { INVALID, { BURST(STRATEGIES("{" ON("/a", "1") "}")) } },
    { INVALID, { BURST(STRATEGIES("{" ON("a", "1-") "}")) } },
    { INVALID, { BURST(STRATEGIES("{" WHERE("null") "}")) } },
    { INVALID, { BURST(STRATEGIES("{" WHERE("{'key':'a','operator':'In','values':[]}") "}")) } },
    { ALLOWED,
      { BURST(STRATEGIES("{" WHERE("{'key':'a','operator':'In','values':[null]}") "}")) } },
    { "___{'reason':'NodeStrategiesOverlap','message':{'config':'system-config','strategies':['x',"
      "'','z']}}___",
      { SYSTEM(STRATEGIES("{'name':'x'," ON("a", "1") "},{" ON("a", "1") "},{'name':'y'," ON(
          "a", "2") "},{'name':'z'," WHERE("{'key':'a','operator':'Exists'}") "}")) } },
    { "___{'reason':'ExistNodeConfict','message':{'config':'system-config','strategies':['',''],"
      "'exampleNodes':['both']}}___",
      { SYSTEM(STRATEGIES("{" ON("left", "1") "},{" ON("right", "1") "}")) } },

    /* The network */
    { ALLOWED, { QOS(CLUSTER(NET("ls", "'egressRequest':'50M','egressLimit':100"))) } },
    { UNPARSED "system-config", { QOS(CLUSTER(NET("ls", "'egressLimit':101"))), SYSTEM("[]") } },
    { UNPARSED, { QOS(CLUSTER(NET("ls", "'egressLimit':2147483648"))) } },
    { "or a quantity", { QOS(CLUSTER(NET("be", "'ingressLimit':'50%'"))) } },
    { "all percentages or",
      { QOS(CLUSTER(NET("ls", "'egressRequest':1") "," NET("be", "'ingressRequest':'1'"))) } },
    { ALLOWED,
      { QOS(CLUSTER(NET("ls", "'egressRequest':'600M'") "," NET("be", "'egressRequest':'.4G'"))),
        SYSTEM(CLUSTER(TOTAL("'1G'"))) } },
    { "over the totalNetworkBandwidth of 1G",
      { QOS(CLUSTER(NET("ls", "'egressRequest':'1G'") "," NET("be", "'egressRequest':'1m'"))),
        SYSTEM(CLUSTER(TOTAL("'1G'"))) } },
    { "over the total",
      { QOS(CLUSTER(NET("ls", "'egressRequest':'7Ei'") "," NET("be", "'egressRequest':'7Ei'"))),
        SYSTEM(CLUSTER(TOTAL("'7Ei'"))) } },
#define ASKING QOS(STRATEGIES("{" ON("a", "1") "," NET("lsr", "'ingressRequest':60") "}"))
    { "of 0 that", { ASKING } },
    { ALLOWED, { ASKING, SYSTEM(CLUSTER(TOTAL("60"))) } },
    { ALLOWED, { ASKING, SYSTEM(STRATEGIES("{" ON("a", "1") "," TOTAL("60") "}")) } },
    { "of 0 that",
      { ASKING, SYSTEM("{'clusterStrategy':{" TOTAL("60") "},'nodeStrategies':[{" ON(
                    "a", "2") "," TOTAL("60") "}]}") } },
    { "sets nothing",
      { QOS(STRATEGIES("{" ON("a", "1") "}")), SYSTEM(STRATEGIES("{" ON("a", "1") "}")) } },
    { ALLOWED,
      { QOS(STRATEGIES("{" ON("a", "1") "}")),
        SYSTEM(STRATEGIES("{" ON("a", "1") "," TOTAL("null") "}")) } },
};

static char *with_quotes(const char *text)
{
    char *copy = text_format("%s", text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static json_t *config_map(const char *const data[4])
{
    json_t *keys = json_object();

    for (size_t i = 0; i < 4 && data[i]; i += 2) {
        AUTO_FREE char *text = with_quotes(data[i + 1]);
        json_object_set_new(keys, data[i], json_string(text));
    }
    return json_pack("{s{ss},so}", "metadata", "name", "slo", "data", keys);
}

/* NULL if it is allowed. */
static char *denial_for(json_t *json, bool nodes_unknown)
{
    static const struct options options = { .slo_namespace = "koordinator-system" };
    struct object object = object_wrap(KIND_CONFIG_MAP, json);
    AUTO_JSON json_t *findings = json_array();
    AUTO_ROWS struct rows rows = { 0 };

    rows_add_document(&rows, KIND_NODE,
                      parse("metadata: {name: both, labels: {left: '1', right: '1'}}"));
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view = cluster_view_new(&options, &rows, NULL);
    cluster_view.nodes_unknown = nodes_unknown;
    admit_slo_config(&cluster_view, &object, NULL, findings);

    json_t *error = findings_first_error(findings, 0);
    ck_assert(!json_at(error, "denial") == !json_at(error, "reason"));
    return error ? text_format("%s",
                               json_text(error, json_at(error, "denial") ? "denial" : "message"))
                 : NULL;
}

TEST_CASES(the_verdict_is_koordinators, COUNT_OF(cases))
{
    AUTO_JSON json_t *json = config_map(cases[_i].data);
    AUTO_FREE char *denial = denial_for(json, false);

    ck_assert_msg(!denial == !cases[_i].denial, "%s: %s", cases[_i].data[1],
                  denial ? denial : "allowed");
    if (denial) {
        AUTO_FREE char *expected = with_quotes(cases[_i].denial);
        assert_contains(denial, expected);
    }
}
END_TEST

TEST(without_a_list_of_nodes_only_two_strategies_are_denied)
{
    AUTO_JSON json_t *one =
        config_map((const char *[4]){ BURST(STRATEGIES("{" ON("a", "1") "}")) });
    AUTO_JSON json_t *two =
        config_map((const char *[4]){ BURST(STRATEGIES("{" ON("a", "1") "},{" ON("a", "2") "}")) });

    ck_assert_ptr_null(denial_for(one, true));
    AUTO_FREE char *denial = denial_for(two, true);
    assert_contains(denial, "could not be listed");
}
END_TEST
