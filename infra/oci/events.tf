# It carries events to the Lambda, or else unsnag's messages to whoever subscribes. The Lambda's subscription has a
# password in its URL, so it is made outside this module and its state.
resource "oci_ons_notification_topic" "this" {
  compartment_id = var.compartment_id
  name           = var.name
}

resource "oci_ons_subscription" "email" {
  for_each       = try(var.functions.emails, toset([]))
  compartment_id = var.compartment_id
  topic_id       = oci_ons_notification_topic.this.id
  protocol       = "EMAIL"
  endpoint       = each.key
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

  # A path without an OCID, such as Object Storage's, names nothing that unsnag could free.
  tasks {
    kind = "logRule"
    condition = join(" or ", [
      "(data.request.action='DELETE' and data.request.path='*/ocid1.*' and (data.response.status='409' or data.response.status='412'))",
      "(data.request.action!='GET' and data.request.path='*oadBalancers*')",
    ])
  }

  target {
    kind        = local.hosted ? "functions" : "notifications"
    function_id = one(oci_functions_function.this[*].id)
    topic_id    = local.hosted ? null : oci_ons_notification_topic.this.id
  }
}
