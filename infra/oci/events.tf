# It carries events to the Lambda, or else unsnag's messages to whoever subscribes.
resource "oci_ons_notification_topic" "this" {
  compartment_id = var.compartment_id
  name           = var.name
}

# Notifications takes a password only inside the URL, so this one does reach the state.
data "oci_secrets_secretbundle" "password" {
  count     = var.lambda == null ? 0 : 1
  secret_id = var.lambda.password_secret_id
}

resource "oci_ons_subscription" "lambda" {
  count          = var.lambda == null ? 0 : 1
  compartment_id = var.compartment_id
  topic_id       = oci_ons_notification_topic.this.id
  protocol       = "CUSTOM_HTTPS"
  endpoint = sensitive(format(
    "https://unsnag:%s@%s/oci",
    urlencode(trimspace(base64decode(data.oci_secrets_secretbundle.password[0].secret_bundle_content[0].content))),
    trimsuffix(trimprefix(var.lambda.ingress_url, "https://"), "/"),
  ))
}

resource "oci_events_rule" "cluster_deleted" {
  compartment_id = var.compartment_id
  display_name   = var.name
  is_enabled     = true
  condition      = jsonencode({ eventType = ["com.oraclecloud.clustersapi.deletecluster.end"] })

  actions {
    actions {
      is_enabled  = true
      action_type = local.hosted ? "FAAS" : "ONS"
      function_id = one(oci_functions_function.this[*].id)
      topic_id    = local.hosted ? null : oci_ons_notification_topic.this.id
    }
  }
}

# Refused deletions and load balancers' changes raise no Events: only Audit has them.
resource "oci_sch_service_connector" "audit" {
  compartment_id = var.compartment_id
  display_name   = var.name

  source {
    kind = "logging"
    log_sources {
      compartment_id = var.compartment_id
      log_group_id   = "_Audit_Include_Subcompartment"
    }
  }

  tasks {
    kind = "logRule"
    condition = join(" or ", [
      "(data.request.action='DELETE' and (data.response.status='409' or data.response.status='412'))",
      "(data.request.action!='GET' and data.request.path='*oadBalancers*')",
    ])
  }

  target {
    kind        = local.hosted ? "functions" : "notifications"
    function_id = one(oci_functions_function.this[*].id)
    topic_id    = local.hosted ? null : oci_ons_notification_topic.this.id
  }
}
