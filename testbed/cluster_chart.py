"""Stands in for Dagster's Helm chart, which tests cannot download: pods from the committed values.

The cluster has no Services or DNS, so these are bare pods that find each other by address.
"""

import json
import re

NAMESPACE = "vendorwatch"
ACCOUNT = "dagster"
_HOME = "/opt/dagster/dagster_home"
_INSTANCE = "dagster-instance"


def image_name(image):
    return f"{image['repository']}:{image['tag']}"


def code_location(values):
    [location] = values["dagster-user-deployments"]["deployments"]
    return location


def instance_settings(values):
    """The chart's dagster.yaml."""
    database, daemon = values["postgresql"], values["dagsterDaemon"]
    launcher = _snake_case(values["runLauncher"]["config"]["k8sRunLauncher"])
    launcher["run_k8s_config"] = _snake_case(launcher["run_k8s_config"])
    connection = {
        "hostname": database["postgresqlHost"],
        "port": database["service"]["port"],
        "username": database["postgresqlUsername"],
        "password": {"env": "DAGSTER_PG_PASSWORD"},
        "db_name": database["postgresqlDatabase"],
        "scheme": database.get("postgresqlScheme", "postgresql"),
    }
    return values["additionalInstanceConfig"] | {
        "storage": {"postgres": {"postgres_db": connection}},
        "run_launcher": {
            "module": "dagster_k8s",
            "class": values["runLauncher"]["type"],
            "config": launcher
            | {
                "job_namespace": NAMESPACE,
                "service_account_name": ACCOUNT,
                "dagster_home": _HOME,
                "instance_config_map": _INSTANCE,
                "postgres_password_secret": values["global"]["postgresqlSecretName"],
            },
        },
        "run_coordinator": {
            "module": "dagster.core.run_coordinator",
            "class": daemon["runCoordinator"]["type"],
            "config": _snake_case(daemon["runCoordinator"]["config"]["queuedRunCoordinator"]),
        },
        "compute_logs": {
            "module": "dagster.core.storage.noop_compute_log_manager",
            "class": values["computeLogManager"]["type"],
        },
        "run_monitoring": _snake_case(daemon["runMonitoring"]),
        "python_logs": _snake_case(values["pythonLogs"]),
        "retention": {k: _snake_case(values["retention"][k]) for k in ("schedule", "sensor")},
        "telemetry": values["telemetry"],
    }


def rights():
    rules = [
        {"apiGroups": ["batch"], "resources": ["jobs", "jobs/status"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["pods", "pods/log", "events"], "verbs": ["get", "list"]},
    ]
    group = "rbac.authorization.k8s.io"
    return [
        resource("ServiceAccount", ACCOUNT),
        resource("Role", ACCOUNT, f"{group}/v1", rules=rules),
        resource(
            "RoleBinding",
            ACCOUNT,
            f"{group}/v1",
            roleRef={"apiGroup": group, "kind": "Role", "name": ACCOUNT},
            subjects=[{"kind": "ServiceAccount", "name": ACCOUNT}],
        ),
    ]


def code_pod(values, name):
    location = code_location(values)
    assert location["includeConfigInLaunchedRuns"]["enabled"]
    for_runs = _snake_case({key: location[key] for key in ("env", "volumes", "volumeMounts")}) | {
        "env_secrets": [each["name"] for each in location["envSecrets"]],
        "resources": location["resources"],
    }
    variables = {
        "DAGSTER_CURRENT_IMAGE": image_name(location["image"]),
        "DAGSTER_CLI_API_GRPC_CONTAINER_CONTEXT": json.dumps({"k8s": for_runs}),
    }
    serve = ["dagster", "api", "grpc", "-h", "0.0.0.0", "-p", str(location["port"])]
    return _pod(values, name, location, [*serve, *location["dagsterApiGrpcArgs"]], variables)


def instance_files(values, code_address):
    location = code_location(values)
    server = {"host": code_address, "port": location["port"], "location_name": location["name"]}
    files = {
        "dagster.yaml": json.dumps(instance_settings(values)),
        "workspace.yaml": json.dumps({"load_from": [{"grpc_server": server}]}),
    }
    return resource("ConfigMap", _INSTANCE, data=files)


def daemon_pod(values):
    return _host_pod(values, "daemon", values["dagsterDaemon"], ["dagster-daemon", "run"])


def webserver_pod(values):
    settings = values["dagsterWebserver"]
    command = ["dagster-webserver", "-h", "0.0.0.0", "-p", str(settings["service"]["port"])]
    return _host_pod(values, "webserver", settings, command)


def resource(kind, name, version="v1", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def _host_pod(values, name, settings, command):
    mount = {"name": "instance", "mountPath": _HOME}
    volume = {"name": "instance", "configMap": {"name": _INSTANCE}}
    settings = settings | {
        "volumeMounts": [*settings["volumeMounts"], mount],
        "volumes": [*settings["volumes"], volume],
    }
    return _pod(values, name, settings, [*command, "-w", f"{_HOME}/workspace.yaml"], {})


def _pod(values, name, settings, arguments, variables):
    password = {"name": values["global"]["postgresqlSecretName"], "key": "postgresql-password"}
    container = {
        "name": name,
        "image": image_name(settings["image"]),
        "imagePullPolicy": settings["image"]["pullPolicy"],
        "args": arguments,
        "env": [
            {"name": "DAGSTER_PG_PASSWORD", "valueFrom": {"secretKeyRef": password}},
            *({"name": k, "value": v} for k, v in (variables | {"DAGSTER_HOME": _HOME}).items()),
            *settings.get("env", []),
        ],
        "envFrom": [{"secretRef": each} for each in settings.get("envSecrets", [])],
        "readinessProbe": settings.get("readinessProbe"),
        **{key: settings[key] for key in ("resources", "securityContext", "volumeMounts")},
    }
    spec = {
        "serviceAccountName": ACCOUNT,
        "securityContext": settings["podSecurityContext"],
        "containers": [container],
        "volumes": settings["volumes"],
    }
    return resource("Pod", name, spec=spec)


def _snake_case(mapping):
    return {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in mapping.items()}
