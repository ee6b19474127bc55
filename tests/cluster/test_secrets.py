"""The webhook's certificate and the metrics token, which the operator makes."""

import base64
import subprocess

import pytest

from lab.objects import GROUP, NAMESPACE, schedule
from lab.process import free_port
from lab.wait import eventually, steadily
from lab.webhook import CONFIGURATIONS

SECRETS = f"/api/v1/namespaces/{NAMESPACE}/secrets"
SERVICES = f"/api/v1/namespaces/{NAMESPACE}/services"
HOST = f"hook.{NAMESPACE}.svc"


def data_of(api, name):
    return api.attempt("GET", f"{SECRETS}/{name}")[1].get("data")


@pytest.fixture
def start(site, api):
    """Starts an operator. The API server reaches it by a Service that is a name for localhost."""
    port = free_port()
    api.call("POST", SERVICES, {"metadata": {"name": "hook"},
                                "spec": {"type": "ExternalName", "externalName": "localhost"}})
    api.call("POST", CONFIGURATIONS, {"metadata": {"name": "wattle"}, "webhooks": [{
        "name": "lab.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "failurePolicy": "Ignore",
        "clientConfig": {"service": {"name": "hook", "namespace": NAMESPACE, "port": port,
                                     "path": "/validate-power"}},
        "rules": [{"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": ["timeofdays"],
                   "operations": ["CREATE"]}]}]})
    for path in f"{SERVICES}/hook", f"{CONFIGURATIONS}/wattle", SECRETS:
        site.bench.cleanup.callback(api.attempt, "DELETE", path)
    return lambda *flags: site.operator("--webhook-addr", f"127.0.0.1:{port}",
                                        "--webhook-service", "hook", *flags)


def is_checked(api):
    return "denied" in str(api.attempt(
        "POST", f"/apis/{GROUP}/v1/namespaces/{NAMESPACE}/timeofdays?dryRun=All",
        schedule(timeZone="Nowhere")))


def test_the_certificate_is_made_once_and_again_if_it_is_lost_or_broken(api, start):
    operator = start()
    eventually(lambda: is_checked(api))
    first = data_of(api, "hook-tls")

    assert operator.stop() == 0
    operator.start()
    eventually(lambda: is_checked(api))
    assert data_of(api, "hook-tls") == first

    api.call("PATCH", f"{SECRETS}/hook-tls", {"stringData": {"tls.key": "broken"}})
    eventually(lambda: data_of(api, "hook-tls")["tls.crt"] != first["tls.crt"] and is_checked(api))
    api.call("DELETE", f"{SECRETS}/hook-tls")
    eventually(lambda: bool(data_of(api, "hook-tls")) and is_checked(api))


def test_an_old_certificate_is_renewed_and_no_review_is_missed(site, api, start):
    folder = site.bench.folder()
    subprocess.run(["faketime", "300 days ago", "openssl", "req", "-x509", "-nodes", "-days", "365",
                    "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=old",
                    "-addext", f"subjectAltName=DNS:{HOST}", "-keyout", "tls.key",
                    "-out", "tls.crt"], cwd=folder, check=True, capture_output=True)
    old = {file.name: base64.b64encode(file.read_bytes()).decode() for file in folder.iterdir()}
    api.call("POST", SECRETS, {"metadata": {"name": "hook-tls"}, "data": old})
    start()
    eventually(lambda: is_checked(api))

    def served_and_trusted():
        assert is_checked(api)
        served = base64.b64decode(data_of(api, "hook-tls")["tls.crt"])
        hook = api.call("GET", f"{CONFIGURATIONS}/wattle")["webhooks"][0]
        return served, base64.b64decode(hook["clientConfig"]["caBundle"])

    former = (folder / "tls.crt").read_bytes()
    assert served_and_trusted()[0] == former
    eventually(lambda: served_and_trusted()[0] != former)
    renewed, _ = served_and_trusted()
    steadily(served_and_trusted, (renewed, former + renewed), 2)  # for an operator that lags
    eventually(served_and_trusted, (renewed, renewed))
    assert data_of(api, "hook-tls").keys() == old.keys()
    steadily(lambda: is_checked(api), True, 1)


def test_a_token_is_made_only_where_there_is_none(site, api):
    site.bench.cleanup.callback(api.attempt, "DELETE", SECRETS)
    api.call("POST", SECRETS, {"metadata": {"name": "metrics"}, "stringData": {"token": "own"}})
    site.operator("--metrics-secret", "metrics")
    steadily(lambda: data_of(api, "metrics"), {"token": "b3du"}, 1)

    api.call("DELETE", f"{SECRETS}/metrics")
    eventually(lambda: len((data_of(api, "metrics") or {}).get("token", "")) > 40)

    first = data_of(api, "metrics")
    steadily(lambda: data_of(api, "metrics"), first, 1)
    api.call("DELETE", f"{SECRETS}/metrics")
    eventually(lambda: data_of(api, "metrics") not in (None, first))
